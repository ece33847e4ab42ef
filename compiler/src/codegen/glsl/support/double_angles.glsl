// The trigonometric functions of f64, made as those in double_powers.glsl are.

double rs_half_pi() {
    return 1.5707963267948966lf;
}

// The bits of 2 / pi, after a word of zeros.
const uint rs_two_over_pi_f64[38] = uint[38](
    0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu, 0xdebbc561u,
    0xb7246e3au, 0x424dd2e0u, 0x06492eeau, 0x09d1921cu, 0xfe1deb1cu, 0xb129a73eu, 0xe88235f5u, 0x2ebb4484u,
    0xe99c7026u, 0xb45f7e41u, 0x3991d639u, 0x835339f4u, 0x9c845f8bu, 0xbdf9283bu, 0x1ff897ffu, 0xde05980fu,
    0xef2f118bu, 0x5a0a6d1fu, 0x6d367ecfu, 0x27cb09b7u, 0x4f463f66u, 0x9e5fea2du, 0x7527bac7u, 0xebe5f17bu,
    0x3d0739f7u, 0x8a5292eau, 0x6bfb5fb1u, 0x1f8d5d08u, 0x56033046u
);

// The 64 bits of rs_two_over_pi_f64 from bit `start` on.
uvec2 rs_two_over_pi_at_f64(uint start) {
    uint word = start >> 5, shift = start & 31u;
    uvec3 words = uvec3(rs_two_over_pi_f64[word + 2u], rs_two_over_pi_f64[word + 1u], rs_two_over_pi_f64[word]);
    return (words.yz << shift) | (words.xy >> 1 >> (31u - shift));
}

// rs_reduce_angle_f64 for large x. It multiplies the significand by just those 192 bits of 2 / pi that decide
// |x| * 2 / pi modulo 4, and keeps two bits before the point and 126 after it.
double rs_reduce_large_angle_f64(double x, out uint quadrant) {
    uint start = uint(clamp(rs_exponent_f64(x), 22, 1023) - 22);
    uvec2 significand = rs_significand_f64(x), middle = rs_two_over_pi_at_f64(start + 64u);
    uvec2 below = rs_mul_high_u64(significand, rs_two_over_pi_at_f64(start + 128u));
    uvec2 low = rs_add_u64(rs_mul_u64(significand, middle), below);
    uvec2 high = rs_mul_u64(significand, rs_two_over_pi_at_f64(start));
    high = rs_add_u64(high, rs_mul_high_u64(significand, middle));
    // The low half is read as signed, so that the sum below does not cancel.
    high = rs_add_u64(high, uvec2(uint(rs_lt_u64(low, below)) + (low.y >> 31), 0u));
    quadrant = (high.y + 0x20000000u) >> 30;
    high.y -= quadrant << 30;
    return (rs_i64_to_f64(high) + rs_i64_to_f64(low) * 5.421010862427522e-20lf) * 3.4061215800865545e-19lf;
}

// Splits |x| into quadrant * pi / 2 and a result within pi / 4 of zero. pi / 2 comes in four parts, of which the first
// three multiply exactly by a count below 2^22.
double rs_reduce_angle_f64(double x, out uint quadrant) {
    if (rs_exponent_f64(x) >= 22) return rs_reduce_large_angle_f64(x, quadrant);
    double count = roundEven(abs(x) * 0.6366197723675814lf);
    quadrant = uint(count);
    precise double rest = abs(x) - count * 1.5707963267341256lf - count * 6.077100509014471e-11lf;
    rest = rest + count * 2.5082788063426444e-20lf - count * 8.4784276603689e-32lf;
    return rest;
}

// sin(quadrant * pi / 2 + r) for |r| <= pi / 4.
double rs_sin_reduced_f64(double r, uint quadrant) {
    double z = r * r;
    double odd = 2.7557316222483122e-6lf + z * (-2.5051151184630282e-8lf + z * 1.5919263271589534e-10lf);
    odd = -0.16666666666666666lf + z * (0.008333333333331309lf + z * (-0.0001984126983708394lf + z * odd));
    double even = -2.7557317158288904e-7lf + z * (2.0876127829049367e-9lf + z * -1.1381542350818266e-11lf);
    even = 0.041666666666666664lf + z * (-0.0013888888888887061lf + z * (2.4801587298460276e-5lf + z * even));
    double sine = r + r * z * odd, cosine = 1.0lf + z * (-0.5lf + z * even);
    return rs_flip_f64((quadrant & 1u) == 0u ? sine : cosine, (quadrant & 2u) != 0u);
}

// sin or tan of x, given that of |x|.
double rs_odd_result_f64(double x, double result) {
    return rs_is_finite_f64(x) ? rs_flip_f64(result, rs_is_negative_f64(x)) : rs_nan_f64();
}

double rs_sin_f64(double x) {
    uint quadrant;
    double r = rs_reduce_angle_f64(x, quadrant);
    return rs_odd_result_f64(x, rs_sin_reduced_f64(r, quadrant));
}

double rs_cos_f64(double x) {
    uint quadrant;
    double r = rs_reduce_angle_f64(x, quadrant);
    return rs_is_finite_f64(x) ? rs_sin_reduced_f64(r, quadrant + 1u) : rs_nan_f64();
}

double rs_tan_f64(double x) {
    uint quadrant;
    double r = rs_reduce_angle_f64(x, quadrant);
    return rs_odd_result_f64(x, rs_sin_reduced_f64(r, quadrant) / rs_sin_reduced_f64(r, quadrant + 1u));
}

// asin|x| up to 1/2. Beyond that, where the polynomial would not do, acos|x| / 2.
double rs_asin_reduced_f64(double x) {
    bool near = abs(x) <= 0.5lf;
    double z = near ? x * x : 0.5lf - 0.5lf * abs(x);
    double r = near ? abs(x) : sqrt(z);
    double series = 0.01613712582525651lf + z * (-0.010920082008251874lf + z * 0.028293574320220397lf);
    series = 0.013928696279880406lf + z * (0.01188261934034106lf + z * (0.007768817096614251lf + z * series));
    series = 0.030381947509092802lf + z * (0.022372043162478265lf + z * (0.017355342614464708lf + z * series));
    series = 0.16666666666666646lf + z * (0.07500000000022355lf + z * (0.04464285710107235lf + z * series));
    return r + r * z * series;
}

double rs_asin_f64(double x) {
    if (!rs_le_f64(abs(x), 1.0lf)) return rs_nan_f64();
    double angle = rs_asin_reduced_f64(x);
    return rs_copysign_f64(abs(x) <= 0.5lf ? angle : rs_half_pi() - 2.0lf * angle, x);
}

double rs_acos_f64(double x) {
    if (!rs_le_f64(abs(x), 1.0lf)) return rs_nan_f64();
    double angle = rs_asin_reduced_f64(x);
    if (abs(x) <= 0.5lf) return rs_half_pi() - rs_copysign_f64(angle, x);
    return 2.0lf * (x > 0.0lf ? angle : rs_half_pi() - angle);
}

// atan(r) for r in [0, 1]. Beyond tan(pi / 8) it is measured from pi / 4.
double rs_atan_reduced_f64(double r) {
    bool near = r < 0.41421356lf;
    double t = near ? r : (r - 1.0lf) / (r + 1.0lf), z = t * t;
    double series = 0.03927635308611883lf + z * -0.01922745297369022lf;
    series = -0.06664557090167057lf + z * (0.05858504239296258lf + z * (-0.05087137517416028lf + z * series));
    series = 0.11111111020751631lf + z * (-0.09090904762519719lf + z * (0.07692186870056927lf + z * series));
    series = -0.3333333333333333lf + z * (0.19999999999996163lf + z * (-0.14285714284755213lf + z * series));
    double angle = t + t * z * series;
    return near ? angle : 0.5lf * rs_half_pi() + angle;
}

double rs_atan_f64(double x) {
    bool steep = abs(x) > 1.0lf;
    double angle = rs_atan_reduced_f64(steep ? 1.0lf / min(abs(x), 1e30lf) : abs(x));
    return rs_is_nan_f64(x) ? x : rs_copysign_f64(steep ? rs_half_pi() - angle : angle, x);
}

double rs_atan2_f64(double y, double x) {
    if (rs_is_nan_f64(x) || rs_is_nan_f64(y)) return rs_nan_f64();
    bool steep = rs_lt_u64(rs_abs_bits_f64(x), rs_abs_bits_f64(y));
    double smaller = steep ? x : y, larger = steep ? y : x;
    int topExponent, bottomExponent;
    double ratio = rs_frexp_f64(smaller, topExponent) / rs_frexp_f64(larger, bottomExponent);
    bool level = rs_is_zero_f64(smaller) || rs_is_finite_f64(smaller) != rs_is_finite_f64(larger);
    double angle = level ? 0.0lf : rs_atan_reduced_f64(rs_ldexp_f64(ratio, topExponent - bottomExponent));
    if (steep) return rs_copysign_f64(rs_half_pi() - rs_copysign_f64(angle, x), y);
    return rs_copysign_f64(rs_is_negative_f64(x) ? 2.0lf * rs_half_pi() - angle : angle, y);
}
