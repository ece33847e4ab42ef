// Combines each scalar of rs_target with what the stage has for it.
uniform usampler2D rs_textures[1];
layout(location = 0) out uvec4 rs_out;

// Three values, or a wide one, and whether there are any.
uvec4 rs_staged(uint slot) {
#if defined(RS_EXACT)
    return rs_texel(rs_textures[0], rs_pass[6], slot);
#elif defined(RS_SUMS)
    vec4 sums = rs_sums_at(rs_sums[0], slot);
    return uvec4(floatBitsToUint(sums.xyz), sums.w > 0.0 ? 1u : 0u);
#elif defined(RS_LIMBS)
    uvec4 sums = uvec4(rs_sums_at(rs_sums[0], slot)), starts = rs_limb_starts();
    uvec2 total = uvec2(0u);
    for (int k = 0; k < 4; k++) {
        uint limb = RS_OP == rs_add ? sums[k] : RS_OP == rs_xor ? sums[k] & 1u : min(sums[k], 1u), start = starts[k] & 31u;
        uvec2 shifted = uvec2(limb << start, limb >> 1 >> (31u - start));
        total = rs_add_wide(total, starts[k] < 32u ? shifted : uvec2(0u, shifted.x));
    }
    return uvec4(RS_OP == rs_and ? ~total : total, 0u, sums != uvec4(0u) ? 1u : 0u);
#else
    uint upper = uint(rs_sums_at(rs_sums[0], slot).x), lower = uint(rs_sums_at(rs_sums[1], slot).x);
    return uvec4(rs_from_key((upper - 1u) << 16 | lower), 0u, 0u, upper);
#endif
}

// The two words for a scalar that starts at this byte, and whether there is one. If not, all is zero.
uvec3 rs_operand(uint byte) {
    uint slot = byte / rs_pass[4].w, offset = byte - slot * rs_pass[4].w;
    slot -= rs_pass[3].x;
    if (slot >= rs_pass[3].y || !any(equal(uvec3(offset), rs_pass[4].xyz))) return uvec3(0u);
    uvec4 staged = rs_staged(slot);
    return offset == rs_pass[4].x ? staged.xyw : offset == rs_pass[4].y ? staged.yzw : staged.zzw;
}

uint rs_merged(uint word, uint bits) {
#if RS_WIDTH == 64
    uvec2 below = uvec2(rs_word(rs_target, rs_pass[1], word - 1u), bits);
    return rs_add_wide(below, rs_operand(4u * word - 4u).xy).y + rs_operand(4u * word).x;
#else
    for (uint shift = 0u; shift + rs_width <= 32u; shift += 8u) {
        uvec3 operand = rs_operand(4u * word + shift / 8u);
        uint combined = rs_combine(bits >> shift & rs_all, operand.x) & rs_all;
        if (operand.z != 0u) bits = bits & ~(rs_all << shift) | combined << shift;
    }
    return bits;
#endif
}

void main() {
    uint texel = rs_fragment(), word = 4u * texel;
    uvec4 old = rs_texel(rs_target, rs_pass[1], texel);
    rs_out = uvec4(rs_merged(word, old.x), rs_merged(word + 1u, old.y), rs_merged(word + 2u, old.z), rs_merged(word + 3u, old.w));
}
