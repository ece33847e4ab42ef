// Writes what a point carries.
flat in uvec4 rs_carried;

#ifdef RS_BLENDS
layout(location = 0) out vec4 rs_out;

void main() { rs_out = uintBitsToFloat(rs_carried); }
#else
layout(location = 0) out uvec4 rs_out;

void main() { rs_out = rs_carried; }
#endif
