// Rust's operators, casts and integer methods, where GLSL's differ or are undefined. All but the division of floats are
// exact. None has a loop, because llvmpipe allows an invocation only 65,535 iterations, and those belong to the kernel.

// NVIDIA's driver makes `b - a` the negation of an `a - b` nearby, and may carry that past a bit cast, where it negates
// as the other type. A choice ends the negation first. The stage that has the fault cannot see through this condition,
// and a later one can, so it costs next to nothing. Other spellings of it made loops a third slower.
uint rs_to_bits(float x) {
#ifdef SETTLE_NEGATIONS
    x = (args[0].y & 1u) < 2u ? x : 0.0;
#endif
    return floatBitsToUint(x);
}

// Likewise. The uniform is always 2.
float rs_from_bits(uint bits) {
#ifdef SETTLE_NEGATIONS
    bits ^= args[0].y >> 2;
#endif
    return uintBitsToFloat(bits);
}

// Drivers may assume that no float is NaN or infinite, so every test for them reads the bits.
uint rs_abs_bits(float x) {
    return rs_to_bits(x) & 0x7fffffffu;
}

bool rs_is_nan(float x) {
    return rs_abs_bits(x) > 0x7f800000u;
}

// An integer that sorts as x does. Both zeros give 0, and NaNs lie beyond the infinities, which give +-0x7f800000.
int rs_rank(float x) {
    int bits = int(rs_to_bits(x)), size = bits & 0x7fffffff;
    return bits < 0 ? -size : size;
}

// Mesa turns a choice between -1.0 and 0.0, or 1.0 and -0.0, into arithmetic that gives the zero the wrong sign. This
// hides a constant from it. The uniform is always 2.
float rs_hidden(float x) {
    return uintBitsToFloat(rs_to_bits(x) ^ (args[0].y >> 2));
}

// Likewise, for bits that a driver would not keep in a constant.
float rs_hidden_bits(uint bits) {
    return uintBitsToFloat(bits ^ (args[0].y >> 2));
}

// GLSL defines division only for divisors from 2^-126 to 2^126, as most GPUs multiply by the reciprocal. Scaling is
// exact where the quotient is finite and not zero. The products are hidden, or a constant scale would go back into the
// reciprocal, and llvmpipe would take a quotient by a constant zero for undefined.
float rs_div_f32(float a, float b) {
#ifdef RS_SCALE_DIVISORS
    float scale = mix(mix(1.0, 16777216.0, abs(b) < 1e-30), 5.9604645e-8, abs(b) > 1e30);
    return rs_hidden(a * scale) / rs_hidden(b * scale);
#else
    return a / b;
#endif
}

// Drivers turn !(a < b) into a >= b, which is wrong for NaN, and may compare denormals as zero.
bool rs_lt(float a, float b) {
    int low = rs_rank(a), high = rs_rank(b);
    return low < high && low >= -0x7f800000 && high <= 0x7f800000;
}

bool rs_le(float a, float b) {
    int low = rs_rank(a), high = rs_rank(b);
    return low <= high && low >= -0x7f800000 && high <= 0x7f800000;
}

bool rs_gt(float a, float b) {
    return rs_lt(b, a);
}

bool rs_ge(float a, float b) {
    return rs_le(b, a);
}

bool rs_eq(float a, float b) {
    return rs_rank(a) == rs_rank(b) && !rs_is_nan(b);
}

// GLSL's min and max may return a NaN operand; Rust's return the other.
float rs_min(float a, float b) {
    return rs_lt(b, a) || rs_is_nan(a) ? b : a;
}

float rs_max(float a, float b) {
    return rs_lt(a, b) || rs_is_nan(a) ? b : a;
}

// Unlike abs, right for the most negative int whatever the driver assumes about overflow.
uint rs_unsigned_abs(int x) {
    return x < 0 ? 0u - uint(x) : uint(x);
}

// GLSL does not say how division rounds negative operands. The caller rules out a zero divisor and overflow.
int rs_div(int a, int b) {
    int quotient = int(rs_unsigned_abs(a) / rs_unsigned_abs(b));
    return (a ^ b) < 0 ? -quotient : quotient;
}

// GLSL's % is undefined for negative operands; Rust's takes the sign of the dividend.
int rs_rem(int a, int b) {
    int remainder = int(rs_unsigned_abs(a) % rs_unsigned_abs(b));
    return a < 0 ? -remainder : remainder;
}

// a * b % m for a, b < m < 2^24. Floats find the quotient to within 16, so the rest fits in 32 bits.
uint rs_mul_mod(uint a, uint b, uint m) {
    uint quotient = uint(float(a) * float(b) / float(m));
    return (a * b - (quotient - 16u) * m) % m;
}

// GLSL's mod floors and rounds. This takes the remainder of the significands, a's times 2^gap, in integers.
float rs_fmod(float a, float b) {
    uint aBits = rs_abs_bits(a), bBits = rs_abs_bits(b);
    if (aBits >= 0x7f800000u || bBits > 0x7f800000u || bBits == 0u) return uintBitsToFloat(0x7fc00000u);
    if (aBits < bBits) return a;
    uint aScale = max(aBits >> 23, 1u) - 1u, bScale = max(bBits >> 23, 1u) - 1u;
    uint gap = aScale - bScale;
    uint modulus = bBits - (bScale << 23);
    uint rest = ((aBits - (aScale << 23)) << (gap & 7u)) % modulus;
    if (gap >= 8u) {
        uint power = (1u << (gap >> 3)) % modulus;
        power = rs_mul_mod(power, power, modulus);
        power = rs_mul_mod(power, power, modulus);
        power = rs_mul_mod(power, power, modulus);
        rest = rs_mul_mod(rest, power, modulus);
    }
    uint shift = min(uint(23 - findMSB(rest)), bScale);
    uint bits = rest == 0u ? 0u : (rest << shift) + ((bScale - shift) << 23);
    return uintBitsToFloat(bits | (rs_to_bits(a) & 0x80000000u));
}

// GLSL's conversions are undefined out of range; Rust's saturate, and take NaN to 0. Going by way of the bits
// also stops Mesa from turning int(float(n)) into n, which skips the rounding.
int rs_f32_to_i32(float x) {
    int size = int(uintBitsToFloat(rs_abs_bits(x)));
    if (rs_abs_bits(x) < 0x4f000000u) return int(rs_to_bits(x)) < 0 ? -size : size;
    return rs_is_nan(x) ? 0 : 0x7fffffff ^ (int(rs_to_bits(x)) >> 31);
}

uint rs_f32_to_u32(float x) {
    uint bits = rs_to_bits(x);
    if (bits < 0x4f800000u) return uint(uintBitsToFloat(rs_abs_bits(x)));
    return bits <= 0x7f800000u ? 0xffffffffu : 0u;
}

// GLSL does not say how float(x) rounds, so this rounds to 24 bits first.
float rs_u32_to_f32(uint x) {
#ifdef RS_ROUND_INTEGERS
    uint dropped = (rs_to_bits(float(x >> 23 | 1u)) >> 23) - 127u;
    uint kept = x >> dropped, rest = x - (kept << dropped);
    kept += uint(2u * rest + (kept & 1u) > 1u << dropped);
    return uintBitsToFloat(rs_to_bits(float(kept)) + (dropped << 23));
#else
    return float(x);
#endif
}

// NVIDIA's compiler takes float(n) and float(uint(n)) for one expression, so only the second is ever written.
float rs_i32_to_f32(int x) {
    float size = rs_u32_to_f32(rs_unsigned_abs(x));
    return x < 0 ? -size : size;
}

// The upper 32 bits of a * b. Mesa folds umulExtended of constants wrongly.
uint rs_mul_high(uint a, uint b) {
    uint inner = (a >> 16) * (b & 0xffffu) + ((a & 0xffffu) * (b & 0xffffu) >> 16);
    uint outer = (a & 0xffffu) * (b >> 16) + (inner & 0xffffu);
    return (a >> 16) * (b >> 16) + (inner >> 16) + (outer >> 16);
}

bool rs_mul_fits(uint a, uint b) {
    return (a | b) < 0x10000u || rs_mul_high(a, b) == 0u;
}

uint rs_saturating_mul_uint(uint a, uint b) {
    return rs_mul_fits(a, b) ? a * b : 0xffffffffu;
}

int rs_saturating_mul_int(int a, int b) {
    int low = a * b, high = int(rs_mul_high(uint(a), uint(b))) - (a < 0 ? b : 0) - (b < 0 ? a : 0);
    return high == low >> 31 ? low : 0x7fffffff ^ (high >> 31);
}

// On ES bitCount and findMSB return lowp, which would spread to the arithmetic around the call.
uint rs_count_ones(uint x) {
    int count = bitCount(x);
    return uint(count);
}

uint rs_leading_zeros(uint x) {
    int highest = findMSB(x);
    return uint(31 - highest);
}

// The float root is off by at most one.
uint rs_isqrt(uint x) {
    uint root = min(uint(sqrt(float(x))), 65535u);
    if (root * root > x) return root - 1u;
    return x - root * root > 2u * root ? root + 1u : root;
}

// In GLSL ES 3.10, barrier does not wait for stores to shared memory.
void rs_barrier() {
#ifdef RS_FENCE_MEMORY
    memoryBarrierShared();
#endif
    barrier();
}

uint rs_div_ceil(uint a, uint b) {
    return a == 0u ? 0u : (a - 1u) / b + 1u;
}
