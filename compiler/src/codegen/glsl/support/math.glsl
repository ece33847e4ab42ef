// Rust's float functions. GLSL promises little of its own: sin and cos to 2^-11 and only within pi of zero, no relative
// accuracy for log near 1, and nothing outside a function's domain. These keep to a few ulp everywhere, and treat
// zeros, infinities and NaN as Rust does. The polynomials are minimax fits for relative error.

float rs_nan() {
    return uintBitsToFloat(0x7fc00000u);
}

float rs_infinity() {
    return uintBitsToFloat(0x7f800000u);
}

bool rs_is_finite(float x) {
    return rs_abs_bits(x) < 0x7f800000u;
}

float rs_copysign(float magnitude, float signSource) {
    return uintBitsToFloat(rs_abs_bits(magnitude) | (rs_to_bits(signSource) & 0x80000000u));
}

// Returns a finite x unchanged. Drivers regroup sums and products, and ES has no `precise`, but none can regroup across
// a min.
float rs_fence(float x) {
    return min(x, uintBitsToFloat(0x7f7fffffu));
}

// The leading 12 bits of x. The product of two such floats is exact.
float rs_head(float x) {
    return uintBitsToFloat(rs_to_bits(x) & 0xfffff000u);
}

// Splits |x| into a significand in [1, 2) and a power of two. GLSL's frexp may flush denormals.
float rs_frexp(float x, out int exponent) {
    uint bits = rs_abs_bits(x);
    bool denormal = bits < 0x00800000u;
    if (denormal) bits = rs_to_bits(float(bits));
    exponent = int(bits >> 23) - (denormal ? 276 : 127);
    return uintBitsToFloat((bits & 0x007fffffu) | 0x3f800000u);
}

// A positive normal x times 2^exponent, or infinity or zero where GLSL's ldexp is undefined.
float rs_ldexp(float x, int exponent) {
    int bits = int(rs_to_bits(x));
    int biased = (bits >> 23) + exponent;
    return intBitsToFloat(biased > 254 ? 0x7f800000 : biased < 1 ? 0 : bits + (exponent << 23));
}

// GLSL's round takes halves either way; Rust's takes them away from zero.
float rs_round(float x) {
    float whole = trunc(abs(x));
    return rs_copysign(abs(x) - whole >= 0.5 ? whole + 1.0 : whole, x);
}

// Halves large operands first, so that their sum cannot overflow.
float rs_midpoint(float a, float b) {
    uint larger = max(rs_abs_bits(a), rs_abs_bits(b));
    if (larger < 0x7f000000u || larger >= 0x7f800000u) return 0.5 * (a + b);
    return rs_fence(0.5 * a) + rs_fence(0.5 * b);
}

// a / b, correctly rounded with the help of the integer remainder. A GPU's own 6.0 / 3.0 may be just under 2.
float rs_rounded_quotient(float a, float b) {
    if (rs_is_nan(a) || rs_is_nan(b)) return rs_nan();
    float signSource = uintBitsToFloat(rs_to_bits(a) ^ rs_to_bits(b));
    bool vanishes = rs_abs_bits(a) == 0u || !rs_is_finite(b), explodes = rs_abs_bits(b) == 0u || !rs_is_finite(a);
    if (vanishes && explodes) return rs_nan();
    if (vanishes || explodes) return rs_copysign(vanishes ? 0.0 : rs_infinity(), signSource);
    int aExponent, bExponent;
    uint top = uint(rs_frexp(a, aExponent) * 8388608.0), bottom = uint(rs_frexp(b, bExponent) * 8388608.0);
    int shift = top < bottom ? 24 : 23;
    uint quotient = uint(rs_ldexp(float(top) / float(bottom), shift)) - 16u;
    quotient += ((top << shift) - quotient * bottom + bottom / 2u) / bottom;
    return rs_copysign(rs_ldexp(float(quotient), aExponent - bExponent - shift), signSource);
}

float rs_div_euclid(float a, float b) {
    float quotient = trunc(rs_rounded_quotient(a, b));
    return rs_lt(rs_fmod(a, b), 0.0) ? quotient - rs_copysign(1.0, b) : quotient;
}

// Scales first, so that the squares neither overflow nor vanish.
float rs_hypot(float a, float b) {
    if (rs_abs_bits(a) == 0x7f800000u || rs_abs_bits(b) == 0x7f800000u) return rs_infinity();
    uint larger = max(rs_abs_bits(a), rs_abs_bits(b));
    if (larger == 0u || larger > 0x7f800000u) return uintBitsToFloat(larger);
    int aExponent, bExponent;
    float x = rs_frexp(a, aExponent), y = rs_frexp(b, bExponent);
    if (abs(aExponent - bExponent) > 12) return uintBitsToFloat(larger);
    int exponent = max(aExponent, bExponent);
    x = rs_ldexp(x, aExponent - exponent);
    y = rs_ldexp(y, bExponent - exponent);
    return rs_ldexp(sqrt(x * x + y * y), exponent);
}

// The driver's estimate, refined by one step of Newton's method.
float rs_cbrt(float x) {
    if (rs_abs_bits(x) == 0u || !rs_is_finite(x)) return x;
    int exponent;
    float cube = rs_frexp(x, exponent);
    int third = (exponent + 150) / 3 - 50;
    cube = rs_ldexp(cube, exponent - 3 * third);
    float root = exp2(log2(cube) / 3.0);
    root -= rs_fence(root * root * root - cube) / (3.0 * root * root);
    return rs_copysign(rs_ldexp(root, third), x);
}

// e^r - 1 for |r| <= ln(2) / 2.
float rs_exp_m1_reduced(float r) {
    float series = 0.5 + r * (0.16666543 + r * (0.04166642 + r * (0.008366561 + r * 0.001393929)));
    return rs_fence(r + r * r * series);
}

// Splits e^x into (1 + result) * 2^exponent. ln(2) comes in two parts, of which the first multiplies exactly.
float rs_exp_split(float x, out int exponent) {
    float bounded = clamp(x, -100.0, 100.0);
    float doublings = roundEven(bounded * 1.442695);
    exponent = int(doublings);
    return rs_exp_m1_reduced(rs_fence(rs_fence(bounded - doublings * 0.69311523) - doublings * 3.1946183e-5));
}

// GLSL's exp loses two ulp for each unit of x.
float rs_exp(float x) {
    int exponent;
    float excess = rs_exp_split(x, exponent);
    return rs_is_nan(x) ? x : rs_ldexp(1.0 + excess, exponent);
}

float rs_exp2(float x) {
    float bounded = clamp(x, -150.0, 150.0);
    float whole = roundEven(bounded);
    return rs_is_nan(x) ? x : rs_ldexp(1.0 + rs_exp_m1_reduced((bounded - whole) * 0.6931472), int(whole));
}

float rs_exp_m1(float x) {
    if (rs_abs_bits(x) < 0x33000000u || rs_is_nan(x)) return x;
    int exponent;
    float excess = rs_exp_split(x, exponent);
    if (exponent > 30) return rs_ldexp(1.0 + excess, exponent);
    float scale = rs_ldexp(1.0, exponent);
    return scale * excess + rs_fence(scale - 1.0);
}

// Splits |x| into a power of two and a factor between sqrt(1/2) and sqrt(2), whose logarithm is small.
float rs_log_split(float x, out float exponent) {
    int whole;
    float significand = rs_frexp(x, whole);
    bool halve = significand > 1.4142135;
    exponent = float(halve ? whole + 1 : whole);
    return halve ? 0.5 * significand : significand;
}

// ln(m) for m between sqrt(1/2) and sqrt(2).
float rs_ln_reduced(float m) {
    float f = rs_fence(m - 1.0);
    float series = -0.16610748 + f * (0.14171056 + f * (-0.13216278 + f * (0.1296948 + f * -0.07772205)));
    series = -0.49999988 + f * (0.33333322 + f * (-0.25001547 + f * (0.20002457 + f * series)));
    return rs_fence(f + f * f * series);
}

// `logarithm` if x is positive and finite, and otherwise what a logarithm in any base gives.
float rs_log_result(float x, float logarithm) {
    uint bits = rs_to_bits(x);
    if (bits - 1u < 0x7f7fffffu) return logarithm;
    return uintBitsToFloat(rs_abs_bits(x) == 0u ? 0xff800000u : bits == 0x7f800000u ? bits : 0x7fc00000u);
}

float rs_ln(float x) {
    float exponent;
    float rest = rs_ln_reduced(rs_log_split(x, exponent));
    return rs_log_result(x, exponent * 0.69311523 + rs_fence(exponent * 3.1946183e-5 + rest));
}

float rs_log2(float x) {
    float exponent;
    float rest = rs_ln_reduced(rs_log_split(x, exponent));
    return rs_log_result(x, exponent + rest * 1.442695);
}

float rs_log10(float x) {
    float exponent;
    float rest = rs_ln_reduced(rs_log_split(x, exponent));
    return rs_log_result(x, exponent * 0.3010254 + rs_fence(exponent * 4.605039e-6 + rest * 0.4342945));
}

// Adds back what rounding 1 + x lost.
float rs_ln_1p(float x) {
    if (rs_abs_bits(x) < 0x33000000u || rs_is_nan(x)) return x;
    if (!rs_is_finite(x)) return rs_log_result(x, x);
    float sum = rs_fence(1.0 + x);
    float lost = rs_fence(x - rs_fence(sum - 1.0));
    return sum > 0.0 ? rs_ln(sum) + rs_div_f32(lost, sum) : rs_ln(sum);
}

// log2|x| to about 30 bits, as a 12-bit head and a tail, from the series for atanh((m - 1) / (m + 1)).
float rs_log2_wide(float x, out float tail) {
    float exponent;
    float m = rs_log_split(x, exponent);
    float top = rs_fence(m - 1.0), bottom = m + 1.0;
    float bottomHead = rs_head(bottom), bottomTail = rs_fence(m - rs_fence(bottomHead - 1.0));
    float sHead = rs_head(top / bottom);
    float sTail = rs_fence((rs_fence(top - sHead * bottomHead) - sHead * bottomTail) / bottom);
    float s = rs_fence(sHead + sTail), z = s * s;
    sTail += s * z * (0.3333333 + z * (0.20000486 + z * (0.14249396 + z * 0.12139409)));
    float large = rs_fence(2.8857422 * sHead), small = rs_fence(-0.0003521057 * sHead + 2.88539 * sTail);
    float head = rs_head(exponent + large + small);
    tail = rs_fence(rs_fence(rs_fence(exponent - head) + large) + small);
    return head;
}

// |x|^y for a finite, non-zero x. y multiplies the logarithm's error, so that needs more bits than a float has.
float rs_pow_magnitude(float x, float y) {
    float logTail;
    float logHead = rs_log2_wide(x, logTail);
    float bounded = clamp(y, -1e20, 1e20), yHead = rs_head(bounded);
    float head = rs_fence(yHead * logHead), tail = rs_fence(rs_fence(bounded - yHead) * logHead + bounded * logTail);
    float whole = roundEven(head + tail);
    if (abs(whole) > 150.0) return whole > 0.0 ? rs_infinity() : 0.0;
    return rs_ldexp(1.0 + rs_exp_m1_reduced((rs_fence(head - whole) + tail) * 0.6931472), int(whole));
}

// GLSL's pow is undefined for a negative base, and for zero to the power of zero or less.
float rs_powf(float x, float y) {
    if (rs_abs_bits(y) == 0u || rs_to_bits(x) == 0x3f800000u) return 1.0;
    if (rs_is_nan(x) || rs_is_nan(y)) return rs_nan();
    bool whole = rs_eq(trunc(y), y);
    bool odd = whole && rs_abs_bits(y) < 0x4b800000u && (int(y) & 1) == 1;
    float magnitude;
    if (rs_abs_bits(x) == 0u || !rs_is_finite(x)) {
        magnitude = rs_is_finite(x) == (int(rs_to_bits(y)) < 0) ? rs_infinity() : 0.0;
    } else {
        if (int(rs_to_bits(x)) < 0 && !whole) return rs_nan();
        magnitude = rs_pow_magnitude(x, y);
    }
    return odd ? rs_copysign(magnitude, x) : magnitude;
}

// Small powers multiply in Rust's order, and a constant n leaves only the products that it needs.
float rs_powi(float x, int n) {
    uint count = rs_unsigned_abs(n);
    if (count >= 32u) return rs_copysign(rs_powf(abs(x), rs_i32_to_f32(n)), (n & 1) == 1 ? x : 1.0);
    float x2 = x * x, x4 = x2 * x2, x8 = x4 * x4;
    float power = (count & 1u) != 0u ? x : 1.0;
    if ((count & 2u) != 0u) power *= x2;
    if ((count & 4u) != 0u) power *= x4;
    if ((count & 8u) != 0u) power *= x8;
    if ((count & 16u) != 0u) power *= x8 * x8;
    return n < 0 ? rs_div_f32(1.0, power) : power;
}

// e^|x| / 2, which is finite for some x whose e^|x| is not.
float rs_half_exp(float x) {
    int exponent;
    float excess = rs_exp_split(abs(x), exponent);
    return rs_ldexp(1.0 + excess, exponent - 1);
}

// GLSL defines the hyperbolic functions by formulas that cancel near zero and overflow early.
float rs_sinh(float x) {
    if (rs_abs_bits(x) < 0x39000000u || rs_is_nan(x)) return x;
    if (abs(x) > 10.0) return rs_copysign(rs_half_exp(x), x);
    float grown = rs_fence(rs_exp_m1(abs(x)));
    return rs_copysign(0.5 * (grown + grown / (grown + 1.0)), x);
}

float rs_cosh(float x) {
    if (rs_abs_bits(x) < 0x39000000u) return 1.0;
    float rising = rs_half_exp(x);
    return rs_is_nan(x) ? x : max(rising + rs_div_f32(0.25, rising), 1.0);
}

float rs_tanh(float x) {
    if (rs_abs_bits(x) < 0x39000000u || rs_is_nan(x)) return x;
    float grown = rs_fence(rs_exp_m1(2.0 * min(abs(x), 10.0)));
    return rs_copysign(grown < 2.0 ? grown / (grown + 2.0) : 1.0 - 2.0 / (grown + 2.0), x);
}

float rs_asinh(float x) {
    if (rs_abs_bits(x) < 0x39000000u || !rs_is_finite(x)) return x;
    if (abs(x) > 4096.0) return rs_copysign(rs_ln(abs(x)) + 0.6931472, x);
    return rs_copysign(rs_ln_1p(abs(x) + x * x / (1.0 + sqrt(x * x + 1.0))), x);
}

float rs_acosh(float x) {
    if (!rs_ge(x, 1.0)) return rs_nan();
    if (rs_gt(x, 4096.0)) return rs_ln(x) + 0.6931472;
    float excess = rs_fence(x - 1.0);
    return rs_ln_1p(excess + sqrt(excess * (excess + 2.0)));
}

float rs_atanh(float x) {
    if (rs_abs_bits(x) < 0x39000000u) return x;
    if (rs_abs_bits(x) >= 0x3f800000u) return rs_abs_bits(x) == 0x3f800000u ? rs_copysign(rs_infinity(), x) : rs_nan();
    return rs_copysign(0.5 * rs_ln_1p(2.0 * abs(x) / (1.0 - abs(x))), x);
}

// The bits of 2 / pi, after a word of zeros.
const uint rs_two_over_pi[8] = uint[8](
    0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu
);

// The 32 bits of rs_two_over_pi from bit `start` on.
uint rs_two_over_pi_at(uint start) {
    uint word = start >> 5, shift = start & 31u;
    return (rs_two_over_pi[word] << shift) | (rs_two_over_pi[word + 1u] >> 1 >> (31u - shift));
}

// rs_reduce_angle for large x. It multiplies the significand by just those 96 bits of 2 / pi that decide |x| * 2 / pi
// modulo 4, and keeps two bits before the point and 62 after it.
float rs_reduce_large_angle(float x, out uint quadrant) {
    uint bits = rs_abs_bits(x);
    uint significand = (bits & 0x007fffffu) | 0x00800000u, start = (bits >> 23) - 120u;
    uint middle = rs_two_over_pi_at(start + 32u), below = rs_mul_high(significand, rs_two_over_pi_at(start + 64u));
    uint high = rs_mul_high(significand, middle), low = significand * middle + below;
    high += significand * rs_two_over_pi_at(start) + uint(low < below);
    // The low word is read as signed, so that the sum below does not cancel.
    high += low >> 31;
    quadrant = (high + 0x20000000u) >> 30;
    return (rs_i32_to_f32(int(high << 2) >> 2) + float(int(low)) * 2.3283064e-10) * 1.4629181e-9;
}

// Splits |x| into quadrant * pi / 2 and a result within pi / 4 of zero. pi / 2 comes in four parts, of which the first
// three multiply exactly by a count below 2^12.
float rs_reduce_angle(float x, out uint quadrant) {
    if (rs_abs_bits(x) >= 0x45c00000u) return rs_reduce_large_angle(x, quadrant);
    float count = roundEven(abs(x) * 0.63661975);
    quadrant = uint(count);
    float rest = rs_fence(abs(x) - count * 1.5708008);
    rest = rs_fence(rest + count * 4.4535846e-6);
    rest = rs_fence(rest + count * 8.706138e-10);
    return rs_fence(rest - count * 6.223372e-14);
}

// sin(quadrant * pi / 2 + r) for |r| <= pi / 4.
float rs_sin_reduced(float r, uint quadrant) {
    float z = r * r;
    float sine = r + r * z * (-0.16666655 + z * (0.008332188 + z * -0.00019517995));
    float cosine = 1.0 + z * (-0.5 + z * (0.041666646 + z * (-0.0013887301 + z * 2.4430661e-5)));
    return uintBitsToFloat(rs_to_bits((quadrant & 1u) == 0u ? sine : cosine) ^ (quadrant >> 1 << 31));
}

// sin or tan of x, given that of |x|.
float rs_odd_result(float x, float result) {
    return rs_is_finite(x) ? uintBitsToFloat(rs_to_bits(result) ^ (rs_to_bits(x) & 0x80000000u)) : rs_nan();
}

float rs_sin(float x) {
    uint quadrant;
    float r = rs_reduce_angle(x, quadrant);
    return rs_odd_result(x, rs_sin_reduced(r, quadrant));
}

float rs_cos(float x) {
    uint quadrant;
    float r = rs_reduce_angle(x, quadrant);
    return rs_is_finite(x) ? rs_sin_reduced(r, quadrant + 1u) : rs_nan();
}

float rs_tan(float x) {
    uint quadrant;
    float r = rs_reduce_angle(x, quadrant);
    return rs_odd_result(x, rs_sin_reduced(r, quadrant) / rs_sin_reduced(r, quadrant + 1u));
}

// asin|x| up to 1/2. Beyond that, where the polynomial would not do, acos|x| / 2.
float rs_asin_reduced(float x) {
    bool near = abs(x) <= 0.5;
    float z = near ? x * x : rs_fence(0.5 - 0.5 * abs(x));
    float r = near ? abs(x) : sqrt(z);
    float series = 0.16666754 + z * (0.07495252 + z * (0.04547604 + z * (0.024152093 + z * 0.042211797)));
    return rs_fence(r + r * z * series);
}

// GLSL sets no bound for its inverse trigonometric functions, and Mesa's asin is off by thousands of ulp.
float rs_asin(float x) {
    if (rs_abs_bits(x) > 0x3f800000u) return rs_nan();
    float angle = rs_asin_reduced(x);
    return rs_copysign(abs(x) <= 0.5 ? angle : 1.5707964 - 2.0 * angle, x);
}

float rs_acos(float x) {
    if (rs_abs_bits(x) > 0x3f800000u) return rs_nan();
    float angle = rs_asin_reduced(x);
    if (abs(x) <= 0.5) return 1.5707964 - rs_copysign(angle, x);
    return x > 0.0 ? 2.0 * angle : 3.1415927 - 2.0 * angle;
}

// atan(r) for r in [0, 1].
float rs_atan_reduced(float r) {
    float z = r * r;
    float series = -0.07581154 + z * (0.04356009 + z * (-0.016585084 + z * 0.002975537));
    series = -0.33333167 + z * (0.19994147 + z * (-0.14214285 + z * (0.10679223 + z * series)));
    return rs_fence(r + r * z * series);
}

float rs_atan(float x) {
    bool steep = abs(x) > 1.0;
    float angle = rs_atan_reduced(steep ? 1.0 / min(abs(x), 1e30) : abs(x));
    return rs_is_nan(x) ? x : rs_copysign(steep ? 1.5707964 - angle : angle, x);
}

// GLSL's is undefined at the origin. Divides significands, because a GPU's division fails for divisors above 2^126.
float rs_atan2(float y, float x) {
    uint smaller = min(rs_abs_bits(x), rs_abs_bits(y)), larger = max(rs_abs_bits(x), rs_abs_bits(y));
    if (larger > 0x7f800000u) return rs_nan();
    int topExponent, bottomExponent;
    float ratio = rs_frexp(uintBitsToFloat(smaller), topExponent) / rs_frexp(uintBitsToFloat(larger), bottomExponent);
    bool level = smaller == 0u || (larger == 0x7f800000u && smaller != larger);
    float angle = level ? 0.0 : rs_atan_reduced(rs_ldexp(ratio, topExponent - bottomExponent));
    if (rs_abs_bits(y) > rs_abs_bits(x)) return rs_copysign(1.5707964 - rs_copysign(angle, x), y);
    return rs_copysign(int(rs_to_bits(x)) < 0 ? 3.1415927 - angle : angle, y);
}
