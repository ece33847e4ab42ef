// What stands before a task's own code. With RS_TARGET the pass draws that target's texels, and else store buffers.
uniform usampler2D rs_panic;

// Of the iterations that share a texel or a stream, which one this is.
uint rs_k = 0u;
uint rs_unit = 0u;

#ifdef RS_TARGET
uint rs_here;
uvec4 rs_bits = uvec4(0u), rs_mask = uvec4(0u);

// `word` counts from this texel's first.
void rs_paint(uint word, uint bits, uint mask) {
    uvec4 hit = uvec4(word == 0u ? mask : 0u, word == 1u ? mask : 0u, word == 2u ? mask : 0u, word == 3u ? mask : 0u);
    rs_bits = rs_bits & ~hit | bits & hit;
    rs_mask |= hit;
}

void rs_put(uint at, uvec4 record) {}

void rs_own(int target, uint width, uint at, uvec4 record) {
    if (target != RS_TARGET) return;
#ifdef RS_ONE_WORD
    rs_paint(rs_k, record.y, rs_ones);
#else
    if (width < 32u) {
        uint byte = record.x - 1u, shift = (byte & 3u) * 8u;
        rs_paint((byte >> 2) - 4u * rs_here, record.y << shift, (rs_ones >> (32u - width)) << shift);
        return;
    }
    uint word = (record.x >> 2) - 4u * rs_here;
    rs_paint(word, record.y, rs_ones);
    if ((record.x & 3u) > 1u) rs_paint(word + 1u, record.z, rs_ones);
    if ((record.x & 3u) > 2u) rs_paint(word + 2u, record.w, rs_ones);
#endif
}
#else
// The first of the four records that this fragment keeps.
uint rs_page;
uvec4 rs_kept0 = uvec4(0u), rs_kept1 = uvec4(0u), rs_kept2 = uvec4(0u), rs_kept3 = uvec4(0u);

void rs_put(uint at, uvec4 record) {
    if (at == rs_page) rs_kept0 = record;
    if (at == rs_page + 1u) rs_kept1 = record;
    if (at == rs_page + 2u) rs_kept2 = record;
    if (at == rs_page + 3u) rs_kept3 = record;
}

// A word of an iteration's frame, counted from the start of its store buffer.
void rs_save(uint word, uint bits) {
    uvec4 record = uvec4(equal(uvec4(word & 3u), uvec4(0u, 1u, 2u, 3u))) * bits;
    uint at = (word >> 2) - rs_page;
    if (at == 0u) rs_kept0 |= record;
    if (at == 1u) rs_kept1 |= record;
    if (at == 2u) rs_kept2 |= record;
    if (at == 3u) rs_kept3 |= record;
}

void rs_own(int target, uint width, uint at, uvec4 record) {
#ifndef RS_TARGETS_ARE_DRAWN
    rs_put(at, record);
#endif
}
#endif

// The steps of a pass over store buffers.
const uint rs_first_round = 0u, rs_later_round = 1u, rs_tree = 2u, rs_root = 3u;

uvec4 rs_saved(uint record) {
    return rs_pass[4].z == rs_later_round ? rs_record(rs_unit, record) : uvec4(0u);
}

uint rs_restore(uint word) {
    return rs_pick(rs_saved(word >> 2), word);
}

// The unit whose totals are being added, or rs_ones for what earlier batches have left in the state.
uint rs_source;

// That unit's record of a reduction. Every unit's starts with the total's place in the state.
uvec4 rs_partial(uint record) {
    if (rs_source != rs_ones) return rs_record(rs_source, record);
    return rs_words(rs_target, rs_pass[1], rs_record(0u, record).x >> 2, 2u).xxyy;
}

uvec4 rs_stream(usampler2D from, uvec4 shape, uint word, bool is_aligned) {
    return is_aligned ? rs_texel(from, shape, word >> 2) : rs_words(from, shape, word, 4u);
}

uint rs_streamed(uvec4 stream, usampler2D from, uvec4 shape, uint word) {
#ifdef RS_STREAMING
    return rs_pick(stream, rs_k);
#else
    return rs_word(from, shape, word);
#endif
}

// Functions that came with later versions of GLSL.
#define bitCount rs_bit_count
#define findMSB rs_find_msb
#define bitfieldReverse rs_reverse

int rs_bit_count(uint x) {
    x -= x >> 1 & 0x55555555u;
    x = (x & 0x33333333u) + (x >> 2 & 0x33333333u);
    return int(((x + (x >> 4) & 0x0f0f0f0fu) * 0x01010101u) >> 24);
}

int rs_find_msb(uint x) {
    x |= x >> 1;
    x |= x >> 2;
    x |= x >> 4;
    x |= x >> 8;
    return rs_bit_count(x | x >> 16) - 1;
}

uint rs_reverse(uint x) {
    x = x >> 1 & 0x55555555u | (x & 0x55555555u) << 1;
    x = x >> 2 & 0x33333333u | (x & 0x33333333u) << 2;
    x = x >> 4 & 0x0f0f0f0fu | (x & 0x0f0f0f0fu) << 4;
    x = x >> 8 & 0x00ff00ffu | (x & 0x00ff00ffu) << 8;
    return x >> 16 | x << 16;
}

int rs_reverse(int x) { return int(rs_reverse(uint(x))); }
uvec2 rs_reverse(uvec2 x) { return uvec2(rs_reverse(x.x), rs_reverse(x.y)); }

