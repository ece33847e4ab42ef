// Copies texels of rs_target, or the records of a section. 3: the first texel to write, their number, and the first to
// read. 4 and 5: a mask, and bits to put under it.
layout(location = 0) out uvec4 rs_out;

void main() {
    uint number = rs_fragment() - rs_pass[3].x;
    if (number >= rs_pass[3].y) discard;
#ifdef RS_FROM_SECTION
    rs_out = rs_section_record(number);
#else
    rs_out = rs_texel(rs_target, rs_pass[1], rs_pass[3].z + number) & ~rs_pass[4] | rs_pass[5];
#endif
}
