// Roots, exponentials and logarithms of f64, of which GLSL has none but sqrt. They follow those of f32 in math.glsl.
// The polynomials are fitted at Chebyshev's nodes. Every GLSL that has doubles has `precise` to stop regrouping.

// Scales first, so that the squares neither overflow nor vanish.
double rs_hypot_f64(double a, double b) {
    if (rs_is_infinite_f64(a) || rs_is_infinite_f64(b)) return rs_infinity_f64();
    double larger = packDouble2x32(rs_max_u64(rs_abs_bits_f64(a), rs_abs_bits_f64(b)));
    if (rs_is_zero_f64(larger) || rs_is_nan_f64(larger)) return larger;
    int aExponent, bExponent;
    double x = rs_frexp_f64(a, aExponent), y = rs_frexp_f64(b, bExponent);
    if (abs(aExponent - bExponent) > 26) return larger;
    int exponent = max(aExponent, bExponent);
    x = rs_ldexp_f64(x, aExponent - exponent);
    y = rs_ldexp_f64(y, bExponent - exponent);
    return rs_ldexp_f64(sqrt(x * x + y * y), exponent);
}

// The driver's estimate as a float, refined by two steps of Newton's method.
double rs_cbrt_f64(double x) {
    if (rs_is_zero_f64(x) || !rs_is_finite_f64(x)) return x;
    int exponent;
    double cube = rs_frexp_f64(x, exponent);
    int third = (exponent + 1080) / 3 - 360;
    cube = rs_ldexp_f64(cube, exponent - 3 * third);
    precise double root = double(exp2(log2(float(cube)) / 3.0));
    root -= (root * root * root - cube) / (3.0lf * root * root);
    root -= (root * root * root - cube) / (3.0lf * root * root);
    return rs_copysign_f64(rs_ldexp_f64(root, third), x);
}

// e^r - 1 for |r| <= ln(2) / 2.
double rs_exp_m1_reduced_f64(double r) {
    double series = 2.5105504347588206e-8lf + r * 2.0916428782936125e-9lf;
    series = 2.480158733011622e-5lf + r * (2.755725461890456e-6lf + r * (2.755726878254333e-7lf + r * series));
    series = 0.008333333333325869lf + r * (0.0013888888888882137lf + r * (0.000198412698755492lf + r * series));
    series = 0.5lf + r * (0.1666666666666667lf + r * (0.04166666666666667lf + r * series));
    return r + r * r * series;
}

// ln(2), as a head of 40 bits, which multiplies exactly by any exponent, and a tail.
dvec2 rs_ln_2() {
    return dvec2(0.6931471805601177lf, -1.7239444525614835e-13lf);
}

// Splits e^(x + tail) into (1 + result) * 2^exponent.
double rs_exp_split_f64(double x, double tail, out int exponent) {
    double bounded = clamp(x, -800.0lf, 800.0lf);
    double doublings = roundEven(bounded * 1.4426950408889634lf);
    exponent = int(doublings);
    precise double r = (bounded - doublings * rs_ln_2().x) + (tail - doublings * rs_ln_2().y);
    return rs_exp_m1_reduced_f64(r);
}

double rs_exp_f64(double x) {
    int exponent;
    double excess = rs_exp_split_f64(x, 0.0lf, exponent);
    return rs_is_nan_f64(x) ? x : rs_ldexp_f64(1.0lf + excess, exponent);
}

double rs_exp2_f64(double x) {
    double bounded = clamp(x, -1100.0lf, 1100.0lf), whole = roundEven(bounded);
    precise double r = (bounded - whole) * 0.6931471805599453lf;
    return rs_is_nan_f64(x) ? x : rs_ldexp_f64(1.0lf + rs_exp_m1_reduced_f64(r), int(whole));
}

double rs_exp_m1_f64(double x) {
    if (rs_exponent_f64(x) < -54 || rs_is_nan_f64(x)) return x;
    int exponent;
    double excess = rs_exp_split_f64(x, 0.0lf, exponent);
    if (exponent > 60) return rs_ldexp_f64(1.0lf + excess, exponent);
    double scale = rs_ldexp_f64(1.0lf, exponent);
    precise double result = scale * excess + (scale - 1.0lf);
    return result;
}

// Splits |x| into a power of two and a factor between sqrt(1/2) and sqrt(2), whose logarithm is small.
double rs_log_split_f64(double x, out double exponent) {
    int whole;
    double significand = rs_frexp_f64(x, whole);
    bool halve = significand > 1.4142135623730951lf;
    exponent = double(halve ? whole + 1 : whole);
    return halve ? 0.5lf * significand : significand;
}

// With s = (m - 1) / (m + 1) and z = s^2, ln(m) is 2 * s + s * z * (2 / 3 + result).
double rs_ln_series_f64(double z) {
    double series = 0.1328578010064624lf + z * 0.12915515057343452lf;
    series = 0.2222222227198573lf + z * (0.18181808139603908lf + z * (0.15385581135881113lf + z * series));
    series = 0.4000000000000003lf + z * (0.2857142857133546lf + z * series);
    return z * series;
}

// ln(m) for m between sqrt(1/2) and sqrt(2). 2 * s is f - s * f, which leaves the division's error in a small term.
double rs_ln_reduced_f64(double m) {
    double f = m - 1.0lf, s = f / (m + 1.0lf), z = s * s;
    precise double result = f - s * (f - z * (0.6666666666666666lf + rs_ln_series_f64(z)));
    return result;
}

// `logarithm` if x is positive and finite, and otherwise what a logarithm in any base gives.
double rs_log_result_f64(double x, double logarithm) {
    if (rs_is_zero_f64(x)) return rs_flip_f64(rs_infinity_f64(), true);
    return rs_is_negative_f64(x) ? rs_nan_f64() : rs_is_finite_f64(x) ? logarithm : x;
}

double rs_ln_f64(double x) {
    double exponent, rest = rs_ln_reduced_f64(rs_log_split_f64(x, exponent));
    precise double logarithm = exponent * rs_ln_2().x + (exponent * rs_ln_2().y + rest);
    return rs_log_result_f64(x, logarithm);
}

double rs_log2_f64(double x) {
    double exponent, rest = rs_ln_reduced_f64(rs_log_split_f64(x, exponent));
    return rs_log_result_f64(x, exponent + rest * 1.4426950408889634lf);
}

double rs_log10_f64(double x) {
    double exponent, rest = rs_ln_reduced_f64(rs_log_split_f64(x, exponent));
    precise double small = exponent * -8.532344317057107e-14lf + rest * 0.4342944819032518lf;
    return rs_log_result_f64(x, exponent * 0.3010299956640665lf + small);
}

// A pair is a double and a much smaller one to add to it. This one is exactly a + b.
dvec2 rs_sum_pair(double a, double b) {
    precise double sum = a + b, fromB = sum - a, lost = (a - (sum - fromB)) + (b - fromB);
    return dvec2(sum, lost);
}

// Adds back what rounding 1 + x lost.
double rs_ln_1p_f64(double x) {
    if (rs_exponent_f64(x) < -54) return x;
    if (!rs_is_finite_f64(x)) return rs_log_result_f64(x, x);
    dvec2 sum = rs_sum_pair(1.0lf, x);
    double logarithm = rs_ln_f64(sum.x);
    return sum.x > 0.0lf ? logarithm + rs_div_f64(sum.y, sum.x) : logarithm;
}

dvec2 rs_add_pairs(dvec2 a, dvec2 b) {
    dvec2 sum = rs_sum_pair(a.x, b.x);
    precise double small = sum.y + (a.y + b.y);
    return rs_sum_pair(sum.x, small);
}

// The leading 26 bits of x. The product of two such doubles is exact.
double rs_head_f64(double x) {
    return packDouble2x32(unpackDouble2x32(x) & uvec2(0xf8000000u, 0xffffffffu));
}

// To about 75 bits. `fma` would be shorter, but need not fuse.
dvec2 rs_mul_pairs(dvec2 a, dvec2 b) {
    double aHead = rs_head_f64(a.x), bHead = rs_head_f64(b.x);
    precise double small = ((a.x - aHead) + a.y) * b.x + aHead * ((b.x - bHead) + b.y);
    return rs_sum_pair(aHead * bHead, small);
}

// ln|x| to about 63 bits.
dvec2 rs_ln_pair(double x) {
    double exponent, m = rs_log_split_f64(x, exponent);
    dvec2 bottom = rs_sum_pair(m, 1.0lf);
    precise double top = m - 1.0lf, rough = top / bottom.x;
    dvec2 back = rs_mul_pairs(dvec2(rough, 0.0lf), bottom);
    precise dvec2 s = dvec2(rough, ((top - back.x) - back.y) / bottom.x);
    dvec2 z = rs_mul_pairs(s, s);
    dvec2 twoThirds = dvec2(0.6666666666666666lf, 3.700743415417188e-17lf);
    dvec2 series = rs_add_pairs(twoThirds, dvec2(rs_ln_series_f64(z.x), 0.0lf));
    return rs_add_pairs(exponent * rs_ln_2(), rs_add_pairs(2.0lf * s, rs_mul_pairs(rs_mul_pairs(s, z), series)));
}

// |x|^y for a finite, non-zero x. y multiplies the logarithm's error, so that needs more bits than a double has.
double rs_pow_magnitude_f64(double x, double y) {
    dvec2 logarithm = rs_mul_pairs(rs_ln_pair(x), dvec2(clamp(y, -1e20lf, 1e20lf), 0.0lf));
    if (abs(logarithm.x) > 800.0lf) return logarithm.x > 0.0lf ? rs_infinity_f64() : 0.0lf;
    int exponent;
    double excess = rs_exp_split_f64(logarithm.x, logarithm.y, exponent);
    return rs_ldexp_f64(1.0lf + excess, exponent);
}

double rs_powf_f64(double x, double y) {
    if (rs_is_zero_f64(y) || rs_eq_f64(x, 1.0lf)) return 1.0lf;
    if (rs_is_nan_f64(x) || rs_is_nan_f64(y)) return rs_nan_f64();
    bool whole = rs_eq_f64(rs_trunc_f64(y), y);
    bool odd = whole && rs_exponent_f64(y) < 53 && (rs_f64_to_u64(abs(y)).x & 1u) == 1u;
    double magnitude;
    if (rs_is_zero_f64(x) || !rs_is_finite_f64(x)) {
        magnitude = rs_is_finite_f64(x) == rs_is_negative_f64(y) ? rs_infinity_f64() : 0.0lf;
    } else {
        if (rs_is_negative_f64(x) && !whole) return rs_nan_f64();
        magnitude = rs_pow_magnitude_f64(x, y);
    }
    return rs_flip_f64(magnitude, odd && rs_is_negative_f64(x));
}

// Small powers multiply in Rust's order, and a constant n leaves only the products that it needs.
double rs_powi_f64(double x, int n) {
    uint count = rs_unsigned_abs(n);
    if (count >= 32u) return rs_powf_f64(x, rs_i32_to_f64(n));
    double x2 = x * x, x4 = x2 * x2, x8 = x4 * x4;
    double power = (count & 1u) != 0u ? x : 1.0lf;
    if ((count & 2u) != 0u) power *= x2;
    if ((count & 4u) != 0u) power *= x4;
    if ((count & 8u) != 0u) power *= x8;
    if ((count & 16u) != 0u) power *= x8 * x8;
    return n < 0 ? rs_div_f64(1.0lf, power) : power;
}

// e^|x| / 2, which is finite for some x whose e^|x| is not.
double rs_half_exp_f64(double x) {
    int exponent;
    double excess = rs_exp_split_f64(abs(x), 0.0lf, exponent);
    return rs_ldexp_f64(1.0lf + excess, exponent - 1);
}

double rs_sinh_f64(double x) {
    if (rs_exponent_f64(x) < -27 || rs_is_nan_f64(x)) return x;
    if (abs(x) > 20.0lf) return rs_copysign_f64(rs_half_exp_f64(x), x);
    double grown = rs_exp_m1_f64(abs(x));
    return rs_copysign_f64(0.5lf * (grown + grown / (grown + 1.0lf)), x);
}

double rs_cosh_f64(double x) {
    if (rs_exponent_f64(x) < -27) return 1.0lf;
    double rising = rs_half_exp_f64(x);
    return rs_is_nan_f64(x) ? x : abs(x) > 20.0lf ? rising : max(rising + 0.25lf / rising, 1.0lf);
}

double rs_tanh_f64(double x) {
    if (rs_exponent_f64(x) < -27 || rs_is_nan_f64(x)) return x;
    double grown = rs_exp_m1_f64(2.0lf * min(abs(x), 20.0lf));
    return rs_copysign_f64(grown < 2.0lf ? grown / (grown + 2.0lf) : 1.0lf - 2.0lf / (grown + 2.0lf), x);
}

double rs_asinh_f64(double x) {
    if (rs_exponent_f64(x) < -27 || !rs_is_finite_f64(x)) return x;
    if (rs_exponent_f64(x) > 27) return rs_copysign_f64(rs_ln_f64(abs(x)) + 0.6931471805599453lf, x);
    return rs_copysign_f64(rs_ln_1p_f64(abs(x) + x * x / (1.0lf + sqrt(x * x + 1.0lf))), x);
}

double rs_acosh_f64(double x) {
    if (!rs_le_f64(1.0lf, x)) return rs_nan_f64();
    if (rs_exponent_f64(x) > 27) return rs_ln_f64(x) + 0.6931471805599453lf;
    precise double excess = x - 1.0lf;
    return rs_ln_1p_f64(excess + sqrt(excess * (excess + 2.0lf)));
}

double rs_atanh_f64(double x) {
    if (rs_exponent_f64(x) < -27) return x;
    if (rs_exponent_f64(x) >= 0) return rs_eq_f64(abs(x), 1.0lf) ? rs_copysign_f64(rs_infinity_f64(), x) : rs_nan_f64();
    return rs_copysign_f64(0.5lf * rs_ln_1p_f64(2.0lf * abs(x) / (1.0lf - abs(x))), x);
}
