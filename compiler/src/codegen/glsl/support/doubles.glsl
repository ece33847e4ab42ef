// The exact operations on f64. As for f32, they read the bits, because drivers may assume that no float is NaN, and may
// flush denormals.

uvec2 rs_abs_bits_f64(double x) {
    return unpackDouble2x32(x) & uvec2(0xffffffffu, 0x7fffffffu);
}

bool rs_is_nan_f64(double x) {
    return rs_lt_u64(uvec2(0u, 0x7ff00000u), rs_abs_bits_f64(x));
}

// An i64 that sorts as x does.
uvec2 rs_rank_f64(double x) {
    return rs_with_sign_u64(rs_abs_bits_f64(x), unpackDouble2x32(x).y);
}

bool rs_lt_f64(double a, double b) {
    return rs_lt_i64(rs_rank_f64(a), rs_rank_f64(b)) && !rs_is_nan_f64(a) && !rs_is_nan_f64(b);
}

bool rs_le_f64(double a, double b) {
    return rs_le_i64(rs_rank_f64(a), rs_rank_f64(b)) && !rs_is_nan_f64(a) && !rs_is_nan_f64(b);
}

bool rs_eq_f64(double a, double b) {
    return rs_rank_f64(a) == rs_rank_f64(b) && !rs_is_nan_f64(b);
}

double rs_min_f64(double a, double b) {
    return rs_lt_f64(b, a) || rs_is_nan_f64(a) ? b : a;
}

double rs_max_f64(double a, double b) {
    return rs_lt_f64(a, b) || rs_is_nan_f64(a) ? b : a;
}

uvec2 rs_f64_to_u64(double x) {
    uvec2 bits = unpackDouble2x32(x);
    if (rs_lt_u64(uvec2(0u, 0x7ff00000u), bits)) return uvec2(0u);
    return rs_truncate(rs_shl_u64(bits, 11u) | uvec2(0u, 0x80000000u), int(bits.y >> 20) - 1023);
}

uvec2 rs_f64_to_i64(double x) {
    return rs_saturate_i64(rs_f64_to_u64(packDouble2x32(rs_abs_bits_f64(x))), unpackDouble2x32(x).y);
}

uint rs_f64_to_u32(double x) {
    return rs_min_u64(rs_f64_to_u64(x), uvec2(0xffffffffu, 0u)).x;
}

int rs_f64_to_i32(double x) {
    return int(rs_max_i64(rs_min_i64(rs_f64_to_i64(x), uvec2(0x7fffffffu, 0u)), uvec2(0x80000000u, 0xffffffffu)).x);
}

double rs_i32_to_f64(int x) {
    double size = double(rs_unsigned_abs(x));
    return x < 0 ? -size : size;
}

// Only the sum rounds, and no driver may regroup it with what follows.
double rs_u64_to_f64(uvec2 a) {
    precise double sum = fma(double(a.y), 4294967296.0lf, double(a.x));
    return sum;
}

double rs_i64_to_f64(uvec2 a) {
    double size = rs_u64_to_f64(rs_with_sign_u64(a, a.y));
    return int(a.y) < 0 ? -size : size;
}

// Unlike double(x), it keeps denormals, and no driver can cancel it against the cast that made x.
double rs_f32_to_f64(float x) {
    int exponent;
    uint fraction = rs_to_bits(rs_frexp(x, exponent)) & 0x007fffffu;
    uint biased = rs_abs_bits(x) == 0u ? 0u : rs_is_finite(x) ? uint(exponent + 1023) : 2047u;
    return packDouble2x32(uvec2(fraction << 29, (rs_to_bits(x) & 0x80000000u) | biased << 20 | fraction >> 3));
}

// GLSL does not say how float(x) rounds. This rounds the leading 31 bits, with the last set if anything lies below.
float rs_f64_to_f32(double x) {
    uvec2 bits = unpackDouble2x32(x);
    uint top = 0x40000000u | (bits.y & 0xfffffu) << 10 | bits.x >> 22 | uint(bits.x << 10 != 0u);
    int biased = int(bits.y << 1 >> 21) - 896;
    uint dropped = uint(clamp(8 - biased, 7, 31));
    uint rounded = (top + (1u << (dropped - 1u)) - 1u + (top >> dropped & 1u)) >> dropped;
    uint size = biased > 254 ? 0x7f800000u : biased < -23 ? 0u : (uint(max(biased - 1, 0)) << 23) + rounded;
    return uintBitsToFloat((rs_is_nan_f64(x) ? 0x7fc00000u : size) | (bits.y & 0x80000000u));
}

// As rs_hidden.
double rs_hidden_f64(double x) {
    return packDouble2x32(unpackDouble2x32(x) ^ (args[0].y >> 2));
}

// As rs_div_f32.
double rs_div_f64(double a, double b) {
#ifdef RS_SCALE_DIVISORS
    double scale = mix(mix(1.0lf, 18446744073709551616.0lf, abs(b) < 1e-270lf), 5.421010862427522e-20lf, abs(b) > 1e270lf);
    return rs_hidden_f64(a * scale) / rs_hidden_f64(b * scale);
#else
    return a / b;
#endif
}

double rs_nan_f64() {
    return packDouble2x32(uvec2(0u, 0x7ff80000u));
}

double rs_infinity_f64() {
    return packDouble2x32(uvec2(0u, 0x7ff00000u));
}

// floor(log2|x|) of a normal x. Zero and denormals give -1023, and infinities and NaN 1024.
int rs_exponent_f64(double x) {
    return int(rs_abs_bits_f64(x).y >> 20) - 1023;
}

bool rs_is_finite_f64(double x) {
    return rs_exponent_f64(x) < 1024;
}

bool rs_is_infinite_f64(double x) {
    return rs_abs_bits_f64(x) == uvec2(0u, 0x7ff00000u);
}

bool rs_is_zero_f64(double x) {
    return rs_abs_bits_f64(x) == uvec2(0u);
}

bool rs_is_negative_f64(double x) {
    return int(unpackDouble2x32(x).y) < 0;
}

// x, negated if `negate` is true.
double rs_flip_f64(double x, bool negate) {
    return packDouble2x32(unpackDouble2x32(x) ^ uvec2(0u, uint(negate) << 31));
}

double rs_copysign_f64(double magnitude, double signSource) {
    return packDouble2x32(rs_abs_bits_f64(magnitude) | (unpackDouble2x32(signSource) & uvec2(0u, 0x80000000u)));
}

// The 53 bits of a normal x's significand, as an integer.
uvec2 rs_significand_f64(double x) {
    return (unpackDouble2x32(x) & uvec2(0xffffffffu, 0xfffffu)) | uvec2(0u, 0x100000u);
}

// Splits |x| into a significand in [1, 2) and a power of two.
double rs_frexp_f64(double x, out int exponent) {
    bool denormal = rs_exponent_f64(x) == -1023;
    double normal = denormal ? rs_u64_to_f64(rs_abs_bits_f64(x)) : x;
    exponent = rs_exponent_f64(normal) - (denormal ? 1074 : 0);
    return packDouble2x32(rs_significand_f64(normal) | uvec2(0u, 0x3ff00000u));
}

// A positive normal x times 2^exponent. It overflows to infinity, and rounds the halves of denormals up.
double rs_ldexp_f64(double x, int exponent) {
    int total = rs_exponent_f64(x) + exponent;
    if (total > 1023) return rs_infinity_f64();
    if (total > -1023) return packDouble2x32(unpackDouble2x32(x) + uvec2(0u, uint(exponent) << 20));
    uvec2 halves = rs_shr_u64(rs_significand_f64(x), uint(min(-1023 - total, 63)));
    return packDouble2x32(rs_shr_u64(rs_add_u64(halves, uvec2(1u, 0u)), 1u));
}

// Mesa makes trunc, floor, ceil and roundEven of doubles out of fract, which loses the sign of zero.
double rs_trunc_f64(double x) {
    int exponent = rs_exponent_f64(x);
    uvec2 kept = rs_shl_u64(uvec2(0xffffffffu), uint(exponent < 0 ? 63 : max(52 - exponent, 0)));
    return packDouble2x32(unpackDouble2x32(x) & kept);
}

double rs_floor_f64(double x) {
    double whole = rs_trunc_f64(x);
    return rs_lt_f64(x, whole) ? whole - 1.0lf : whole;
}

double rs_ceil_f64(double x) {
    double whole = rs_trunc_f64(x);
    return rs_lt_f64(whole, x) ? whole + 1.0lf : whole;
}

// A sum with 2^52 has no room for a fraction.
double rs_round_ties_even_f64(double x) {
    precise double whole = abs(x) + 4503599627370496.0lf - 4503599627370496.0lf;
    return rs_exponent_f64(x) < 52 ? rs_copysign_f64(whole, x) : x;
}

double rs_round_f64(double x) {
    double whole = rs_trunc_f64(abs(x));
    return rs_copysign_f64(abs(x) - whole >= 0.5lf ? whole + 1.0lf : whole, x);
}

// Halves large operands first, so that their sum cannot overflow.
double rs_midpoint_f64(double a, double b) {
    bool large = max(rs_exponent_f64(a), rs_exponent_f64(b)) == 1023;
    precise double middle = large ? 0.5lf * a + 0.5lf * b : 0.5lf * (a + b);
    return middle;
}

// a * b / m and its remainder, for an m of 53 bits and a quotient of no more. Doubles find the quotient to within 32,
// so the rest fits in 64 bits, and the upper words tell how often m goes into that, to within one.
uvec2 rs_mul_div_u64(uvec2 a, uvec2 b, uvec2 m, out uvec2 rest) {
    uvec2 quotient = rs_f64_to_u64(rs_u64_to_f64(a) * rs_u64_to_f64(b) / rs_u64_to_f64(m));
    quotient = rs_sub_u64(quotient, uvec2(32u, 0u));
    rest = rs_sub_u64(rs_mul_u64(a, b), rs_mul_u64(quotient, m));
    uint more = rest.y / (m.y + 1u);
    rest = rs_sub_u64(rest, rs_mul_u64(uvec2(more, 0u), m));
    if (rs_le_u64(m, rest)) {
        rest = rs_sub_u64(rest, m);
        more++;
    }
    return rs_add_u64(quotient, uvec2(more, 0u));
}

uvec2 rs_mul_mod_u64(uvec2 a, uvec2 b, uvec2 m) {
    uvec2 rest;
    rs_mul_div_u64(a, b, m, rest);
    return rest;
}

// The remainder of the significands, a's times 2^gap. Squaring reaches any power of two in six steps.
double rs_rem_f64(double a, double b) {
    if (!rs_is_finite_f64(a) || rs_is_nan_f64(b) || rs_is_zero_f64(b)) return rs_nan_f64();
    if (rs_lt_u64(rs_abs_bits_f64(a), rs_abs_bits_f64(b))) return a;
    int aExponent, bExponent;
    uvec2 rest = rs_significand_f64(rs_frexp_f64(a, aExponent));
    uvec2 modulus = rs_significand_f64(rs_frexp_f64(b, bExponent));
    uint gap = uint(aExponent - bExponent);
    rest = rs_mul_mod_u64(rest, uvec2(1u << (gap & 31u), 0u), modulus);
    if (gap >= 32u) {
        uvec2 power = rs_shl_u64(uvec2(1u, 0u), gap >> 6);
        power = rs_mul_mod_u64(power, rs_shl_u64(power, gap >> 5 & 1u), modulus);
        power = rs_mul_mod_u64(power, power, modulus);
        power = rs_mul_mod_u64(power, power, modulus);
        power = rs_mul_mod_u64(power, power, modulus);
        power = rs_mul_mod_u64(power, power, modulus);
        power = rs_mul_mod_u64(power, power, modulus);
        rest = rs_mul_mod_u64(rest, power, modulus);
    }
    return rs_copysign_f64(rest == uvec2(0u) ? 0.0lf : rs_ldexp_f64(rs_u64_to_f64(rest), bExponent - 52), a);
}

// |a / b|, correctly rounded unless it is denormal. A GPU's own 6.0 / 3.0 may be just under 2.
double rs_rounded_quotient_f64(double a, double b) {
    bool vanishes = rs_is_zero_f64(a) || !rs_is_finite_f64(b), explodes = rs_is_zero_f64(b) || !rs_is_finite_f64(a);
    if (rs_is_nan_f64(a) || rs_is_nan_f64(b) || (vanishes && explodes)) return rs_nan_f64();
    if (vanishes || explodes) return vanishes ? 0.0lf : rs_infinity_f64();
    int aExponent, bExponent;
    uvec2 top = rs_significand_f64(rs_frexp_f64(a, aExponent)), bottom = rs_significand_f64(rs_frexp_f64(b, bExponent));
    int shift = rs_lt_u64(top, bottom) ? 53 : 52;
    uvec2 rest, quotient = rs_mul_div_u64(top, rs_shl_u64(uvec2(1u, 0u), uint(shift)), bottom, rest);
    quotient = rs_add_u64(quotient, uvec2(uint(rs_lt_u64(bottom, rs_shl_u64(rest, 1u))), 0u));
    return rs_ldexp_f64(rs_u64_to_f64(quotient), aExponent - bExponent - shift);
}

double rs_div_euclid_f64(double a, double b) {
    double size = rs_trunc_f64(rs_rounded_quotient_f64(a, b));
    if (rs_lt_f64(rs_rem_f64(a, b), 0.0lf)) size += 1.0lf;
    return rs_flip_f64(size, rs_is_negative_f64(a) != rs_is_negative_f64(b));
}
