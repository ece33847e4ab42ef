precision highp float;
precision highp int;

// Rounds toward zero.
float lax_float(uint x) {
    uint below = x | x >> 1;
    below |= below >> 2;
    below |= below >> 4;
    below |= below >> 8;
    return float(x & ~((below | below >> 16) >> 24));
}
float lax_float(int x) { return x < 0 ? -lax_float(0u - uint(x)) : lax_float(uint(x)); }
float lax_float(bool x) { return float(x); }

// For floats the reciprocal, flushed to zero, and for integers one.
float lax_factor(float b) {
    uint bits = floatBitsToUint(1.0 / b);
    return uintBitsToFloat((bits & 0x7f800000u) == 0u ? bits & 0x80000000u : bits);
}
vec2 lax_factor(vec2 b) { return vec2(lax_factor(b.x), lax_factor(b.y)); }
vec3 lax_factor(vec3 b) { return vec3(lax_factor(b.xy), lax_factor(b.z)); }
vec4 lax_factor(vec4 b) { return vec4(lax_factor(b.xy), lax_factor(b.zw)); }
int lax_factor(int b) { return 1; }
uint lax_factor(uint b) { return 1u; }

// For floats one, and for integers the divisor.
float lax_divisor(float b) { return 1.0; }
float lax_divisor(vec2 b) { return 1.0; }
float lax_divisor(vec3 b) { return 1.0; }
float lax_divisor(vec4 b) { return 1.0; }
int lax_divisor(int b) { return b; }
uint lax_divisor(uint b) { return b; }

#if __VERSION__ >= 400
float lax_float(double x) { return float(packDouble2x32(unpackDouble2x32(x) & uvec2(0xe0000000u, 0xffffffffu))); }
double lax_factor(double b) {
    uvec2 bits = unpackDouble2x32(1.0lf / b);
    return packDouble2x32((bits.y & 0x7ff00000u) == 0u ? uvec2(0u, bits.y & 0x80000000u) : bits);
}
double lax_divisor(double b) { return 1.0lf; }
#endif
