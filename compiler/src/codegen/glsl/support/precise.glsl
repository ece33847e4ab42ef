// Makes a result be rounded here, so that the driver cannot fuse it with the next operation or regroup across it. ES
// has no `precise`. The uniform is always 2.

float rs_rounded(float x) { return uintBitsToFloat(rs_to_bits(x) ^ (args[0].y >> 2)); }
vec2 rs_rounded(vec2 v) { return vec2(rs_rounded(v.x), rs_rounded(v.y)); }
vec3 rs_rounded(vec3 v) { return vec3(rs_rounded(v.x), rs_rounded(v.y), rs_rounded(v.z)); }
vec4 rs_rounded(vec4 v) { return vec4(rs_rounded(v.x), rs_rounded(v.y), rs_rounded(v.z), rs_rounded(v.w)); }

mat2 rs_rounded_matrix(mat2 m) { return mat2(rs_rounded(m[0]), rs_rounded(m[1])); }
mat3 rs_rounded_matrix(mat3 m) { return mat3(rs_rounded(m[0]), rs_rounded(m[1]), rs_rounded(m[2])); }
mat4 rs_rounded_matrix(mat4 m) { return mat4(rs_rounded(m[0]), rs_rounded(m[1]), rs_rounded(m[2]), rs_rounded(m[3])); }

double rs_rounded_f64(double x) { return packDouble2x32(unpackDouble2x32(x) ^ (args[0].y >> 2)); }
