// Integers of 64 bits, each a uvec2 with its low word first. As in operators.glsl, all is exact and nothing loops.

uvec2 rs_sign_extend(int x) {
    return uvec2(uint(x), uint(x >> 31));
}

uvec2 rs_add_u64(uvec2 a, uvec2 b) {
    uint low = a.x + b.x;
    return uvec2(low, a.y + b.y + uint(low < a.x));
}

uvec2 rs_sub_u64(uvec2 a, uvec2 b) {
    return uvec2(a.x - b.x, a.y - b.y - uint(a.x < b.x));
}

uvec2 rs_neg_u64(uvec2 a) {
    return rs_sub_u64(uvec2(0u), a);
}

uvec2 rs_mul_u64(uvec2 a, uvec2 b) {
    return uvec2(a.x * b.x, rs_mul_high(a.x, b.x) + a.x * b.y + a.y * b.x);
}

// A shift by 32 is undefined, so what crosses between the words is shifted in two steps.
uvec2 rs_shl_u64(uvec2 a, uint n) {
    uint k = n & 31u;
    return n < 32u ? uvec2(a.x << k, a.y << k | a.x >> 1 >> (31u - k)) : uvec2(0u, a.x << k);
}

uvec2 rs_shr_u64(uvec2 a, uint n) {
    uint k = n & 31u;
    return n < 32u ? uvec2(a.x >> k | a.y << 1 << (31u - k), a.y >> k) : uvec2(a.y >> k, 0u);
}

uvec2 rs_shr_i64(uvec2 a, uint n) {
    uint signs = uint(int(a.y) >> 31);
    return rs_shr_u64(a ^ signs, n) ^ signs;
}

bool rs_lt_u64(uvec2 a, uvec2 b) {
    return a.y == b.y ? a.x < b.x : a.y < b.y;
}

bool rs_lt_i64(uvec2 a, uvec2 b) {
    return a.y == b.y ? a.x < b.x : int(a.y) < int(b.y);
}

bool rs_le_u64(uvec2 a, uvec2 b) {
    return !rs_lt_u64(b, a);
}

bool rs_le_i64(uvec2 a, uvec2 b) {
    return !rs_lt_i64(b, a);
}

uvec2 rs_min_u64(uvec2 a, uvec2 b) {
    return rs_lt_u64(b, a) ? b : a;
}

uvec2 rs_min_i64(uvec2 a, uvec2 b) {
    return rs_lt_i64(b, a) ? b : a;
}

uvec2 rs_max_u64(uvec2 a, uvec2 b) {
    return rs_lt_u64(a, b) ? b : a;
}

uvec2 rs_max_i64(uvec2 a, uvec2 b) {
    return rs_lt_i64(a, b) ? b : a;
}

// One step of long division in base 2^16, for rest < divisor and a divisor whose top bit is set. The guess from the
// divisor's upper half is too high by two at most.
uint rs_next_digit(inout uint rest, uint next, uint divisor) {
    uint upper = divisor >> 16, lower = divisor & 0xffffu;
    uint digit = min(rest / upper, 0xffffu), over = rest - digit * upper;
    if (over <= 0xffffu && digit * lower > (over << 16 | next)) { digit--; over += upper; }
    if (over <= 0xffffu && digit * lower > (over << 16 | next)) digit--;
    rest = (rest << 16 | next) - digit * divisor;
    return digit;
}

// a / divisor, where that fits one word.
uint rs_div_by_word(uvec2 a, uint divisor) {
    uint shift = rs_leading_zeros(divisor) & 31u;
    uvec2 rest = rs_shl_u64(a, shift);
    uint first = rs_next_digit(rest.y, rest.x >> 16, divisor << shift);
    return first << 16 | rs_next_digit(rest.y, rest.x & 0xffffu, divisor << shift);
}

// For a divisor of two words, its leading 32 bits give the quotient to within one.
uvec2 rs_div_u64(uvec2 a, uvec2 b) {
    if (b.y == 0u) return uvec2(rs_div_by_word(uvec2(a.x, a.y % b.x), b.x), a.y / b.x);
    uint shift = rs_leading_zeros(b.y);
    uint guess = rs_div_by_word(rs_shr_u64(a, 1u), rs_shl_u64(b, shift).y) >> (31u - shift);
    uvec2 below = uvec2(max(guess, 1u) - 1u, 0u);
    return uvec2(below.x + uint(rs_le_u64(b, rs_sub_u64(a, rs_mul_u64(below, b)))), 0u);
}

uvec2 rs_rem_u64(uvec2 a, uvec2 b) {
    return rs_sub_u64(a, rs_mul_u64(rs_div_u64(a, b), b));
}

uint rs_leading_zeros_u64(uvec2 a) {
    return a.y == 0u ? 32u + rs_leading_zeros(a.x) : rs_leading_zeros(a.y);
}

// One step of Newton's method from just above the root of the leading word, which leaves it too high by one at most.
uvec2 rs_isqrt_u64(uvec2 a) {
    if (a.y == 0u) return uvec2(rs_isqrt(a.x), 0u);
    uint spare = rs_leading_zeros(a.y) / 2u;
    uint above = (rs_isqrt(rs_shl_u64(a, 2u * spare).y) << 16 | 0xffffu) >> spare;
    uvec2 sum = rs_add_u64(uvec2(above, 0u), rs_div_u64(a, uvec2(above, 0u)));
    uvec2 root = rs_min_u64(rs_shr_u64(sum, 1u), uvec2(0xffffffffu, 0u));
    return uvec2(root.x - uint(rs_lt_u64(a, rs_mul_u64(root, root))), 0u);
}

// The upper 64 bits of a * b.
uvec2 rs_mul_high_u64(uvec2 a, uvec2 b) {
    uvec2 inner = rs_add_u64(rs_mul_u64(uvec2(a.y, 0u), uvec2(b.x, 0u)), uvec2(rs_mul_high(a.x, b.x), 0u));
    uvec2 outer = rs_add_u64(rs_mul_u64(uvec2(a.x, 0u), uvec2(b.y, 0u)), uvec2(inner.x, 0u));
    return rs_add_u64(rs_add_u64(rs_mul_u64(uvec2(a.y, 0u), uvec2(b.y, 0u)), uvec2(inner.y, 0u)), uvec2(outer.y, 0u));
}

// a, negated if the top bit of `signs` is set.
uvec2 rs_with_sign_u64(uvec2 a, uint signs) {
    return int(signs) < 0 ? rs_neg_u64(a) : a;
}

uvec2 rs_div_i64(uvec2 a, uvec2 b) {
    return rs_with_sign_u64(rs_div_u64(rs_with_sign_u64(a, a.y), rs_with_sign_u64(b, b.y)), a.y ^ b.y);
}

uvec2 rs_rem_i64(uvec2 a, uvec2 b) {
    return rs_sub_u64(a, rs_mul_u64(rs_div_i64(a, b), b));
}

// Rounds once: the leading 32 bits, with the last set if anything lies below them.
float rs_u64_to_f32(uvec2 a) {
    if (a.y == 0u) return rs_u32_to_f32(a.x);
    uint shift = rs_leading_zeros(a.y);
    uvec2 top = rs_shl_u64(a, shift);
    return uintBitsToFloat(rs_to_bits(rs_u32_to_f32(top.y | uint(top.x != 0u))) + ((32u - shift) << 23));
}

float rs_i64_to_f32(uvec2 a) {
    return uintBitsToFloat(rs_to_bits(rs_u64_to_f32(rs_with_sign_u64(a, a.y))) | (a.y & 0x80000000u));
}

// The whole part of a float's size, from its significand with the leading bit at the top. It saturates.
uvec2 rs_truncate(uvec2 significand, int exponent) {
    return exponent < 0 ? uvec2(0u) : exponent > 63 ? uvec2(0xffffffffu) : rs_shr_u64(significand, uint(63 - exponent));
}

// A size with the sign in the top bit of `signs`, as the nearest i64.
uvec2 rs_saturate_i64(uvec2 size, uint signs) {
    return int(size.y) < 0 ? uvec2(0xffffffffu, 0x7fffffffu) ^ uint(int(signs) >> 31) : rs_with_sign_u64(size, signs);
}

uvec2 rs_f32_to_u64(float x) {
    uint bits = rs_to_bits(x);
    return bits > 0x7f800000u ? uvec2(0u) : rs_truncate(uvec2(0u, bits << 8 | 0x80000000u), int(bits >> 23) - 127);
}

uvec2 rs_f32_to_i64(float x) {
    return rs_saturate_i64(rs_f32_to_u64(uintBitsToFloat(rs_abs_bits(x))), rs_to_bits(x));
}
