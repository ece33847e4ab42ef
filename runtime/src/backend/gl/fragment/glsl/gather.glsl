// Each slot of the stage looks through the records for its own, and combines them. Its last word says if there were any.
layout(location = 0) out uvec4 rs_out;

void main() {
    uint head = rs_pass[3].x + rs_fragment() + 1u;
    uvec4 all_so_far = uvec4(0u);
    for (uint number = 0u; number < rs_pass[3].w; number++) {
        uvec4 record = rs_section_record(rs_pass[3].z + number);
        if (record.x != head) continue;
        uvec3 a = all_so_far.xyz, b = record.yzw;
#if RS_WIDTH == 64
        uvec3 both = uvec3(rs_add_wide(a.xy, b.xy), 0u);
#else
        uvec3 both = uvec3(rs_combine(a.x, b.x), rs_combine(a.y, b.y), rs_combine(a.z, b.z));
#endif
        all_so_far = uvec4(all_so_far.w == 0u ? b : both, 1u);
    }
    rs_out = all_so_far;
}
