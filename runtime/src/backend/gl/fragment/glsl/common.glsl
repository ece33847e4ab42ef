// What every shader of the fragment back end starts with.
#ifdef GL_ES
precision highp float;
precision highp int;
precision highp sampler2D;
precision highp usampler2D;
precision highp usampler2DArray;
#endif

// 0: the output's shift, mask and height, and the number of its first texel. 1: the shape of rs_target. 2: the pages of
// a unit in rs_store_buffer, the first record and the size of a section, and the units. 7: whether rs_panic may be set,
// and the pass's stamp. Each shader says what lies between.
uniform uvec4 rs_pass[8];
uniform usampler2DArray rs_store_buffer;
// What the pass changes, as it was before.
uniform usampler2D rs_target;

const uint rs_ones = 0xffffffffu;

// A shape is the logarithm of a texture's width, that width less one, the first texel and the last.
uvec4 rs_texel(usampler2D from, uvec4 shape, uint texel) {
    uint at = min(shape.z + texel, shape.w);
    return texelFetch(from, ivec2(at & shape.y, at >> shape.x), 0);
}

uint rs_pick(uvec4 words, uint k) {
    uvec2 pair = (k & 2u) == 0u ? words.xy : words.zw;
    return (k & 1u) == 0u ? pair.x : pair.y;
}

uint rs_word(usampler2D from, uvec4 shape, uint word) {
    return rs_pick(rs_texel(from, shape, word >> 2), word);
}

// Up to four words from any address on.
uvec4 rs_words(usampler2D from, uvec4 shape, uint word, uint count) {
    uint skip = word & 3u;
    uvec4 a = rs_texel(from, shape, word >> 2), b = a;
    if (skip == 0u) return a;
    if (skip + count > 4u) b = rs_texel(from, shape, (word + 4u) >> 2);
    return skip == 1u ? uvec4(a.yzw, b.x) : skip == 2u ? uvec4(a.zw, b.xy) : uvec4(a.w, b.xyz);
}

// A page is one texel in each of four layers, which are 512 wide.
uvec4 rs_record(uint unit, uint record) {
    uint at = unit * rs_pass[2].x + (record >> 2);
    return texelFetch(rs_store_buffer, ivec3(at & 511u, at >> 9, record & 3u), 0);
}

// Counts through one section of all units, in the order of the iterations.
uvec4 rs_section_record(uint number) {
    uint unit = number / rs_pass[2].z;
    return rs_record(unit, rs_pass[2].y + number - unit * rs_pass[2].z);
}

#ifdef RS_FRAGMENT
// The number of the texel that is being drawn.
uint rs_fragment() {
#ifdef RS_STRICT_MATHS
    // It never is. ANGLE sees the call, and then has Metal compile the whole shader without fast maths.
    if (isnan(gl_FragCoord.x)) return 0u;
#endif
    uvec2 at = uvec2(ivec2(gl_FragCoord.xy));
    return (at.y << rs_pass[0].x | at.x) + rs_pass[0].w;
}
#endif
