// What the passes of an update share. It is RS_OP, on an RS_NUMBER of RS_WIDTH bits. A stage has a texel for each slot.
// 3: the stage's first slot and their number, the first record and their number. 4: three offsets, and the stride.
// 5: the first limb's lowest bit, and the bits of a limb. 6: the stage's shape.
const int rs_add = 0, rs_mul = 1, rs_min = 2, rs_max = 3, rs_and = 4, rs_or = 5, rs_xor = 6, rs_exchange = 7;
const int rs_unsigned = 0, rs_signed = 1, rs_float = 2;
const uint rs_width = uint(min(RS_WIDTH, 32)), rs_all = rs_ones >> (32u - rs_width), rs_top = 1u << (rs_width - 1u);

uniform sampler2D rs_sums[2];

vec4 rs_sums_at(sampler2D stage, uint slot) {
    return texelFetch(stage, ivec2(slot & rs_pass[6].y, slot >> rs_pass[6].x), 0);
}

uvec4 rs_limb_starts() {
    return rs_pass[5].x + uvec4(0u, 1u, 2u, 3u) * rs_pass[5].y;
}

// Rust's min and max pass over a NaN.
bool rs_loses_to_all(uint bits) {
    return RS_NUMBER == rs_float && (bits & 0x7fffffffu) > 0x7f800000u;
}

// Of two operands of min or max, the one with the greater key wins.
uint rs_key(uint bits) {
    if (RS_NUMBER == rs_float) bits ^= bits >= rs_top ? rs_ones : rs_top;
    if (RS_NUMBER == rs_signed) bits ^= rs_top;
    return (RS_OP == rs_min ? ~bits : bits) & rs_all;
}

uint rs_from_key(uint key) {
    uint bits = RS_OP == rs_min ? ~key : key;
    if (RS_NUMBER == rs_float) bits ^= bits >= rs_top ? rs_top : rs_ones;
    return RS_NUMBER == rs_signed ? bits ^ rs_top : bits;
}

uint rs_combine(uint a, uint b) {
    if (RS_OP == rs_min || RS_OP == rs_max) {
        return !rs_loses_to_all(b) && (rs_loses_to_all(a) || rs_key(b) > rs_key(a)) ? b : a;
    }
    if (RS_OP > rs_max) return RS_OP == rs_and ? a & b : RS_OP == rs_or ? a | b : RS_OP == rs_xor ? a ^ b : b;
    float x = uintBitsToFloat(a), y = uintBitsToFloat(b);
    if (RS_NUMBER == rs_float) return floatBitsToUint(RS_OP == rs_add ? x + y : x * y);
    return RS_OP == rs_add ? a + b : a * b;
}

uvec2 rs_add_wide(uvec2 a, uvec2 b) {
    return a + b + uvec2(0u, a.x + b.x < a.x ? 1u : 0u);
}
