// Comparisons and casts of f64. As for f32, they read the bits, because drivers may assume that no float is NaN.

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

double rs_u64_to_f64(uvec2 a) {
    return double(a.y) * 4294967296.0lf + double(a.x);
}

double rs_i64_to_f64(uvec2 a) {
    double size = rs_u64_to_f64(rs_with_sign_u64(a, a.y));
    return int(a.y) < 0 ? -size : size;
}

double rs_f32_to_f64(float x) {
    return double(x);
}

float rs_f64_to_f32(double x) {
    return float(x);
}
