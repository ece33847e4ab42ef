// Makes a point of each record of a section.
flat out uvec4 rs_carried;

void rs_send(uint texel, uvec4 bits) {
    vec2 centre = vec2(texel & rs_pass[0].y, texel >> rs_pass[0].x) + 0.5;
    gl_Position = vec4(2.0 * centre / vec2(rs_pass[0].y + 1u, rs_pass[0].z) - 1.0, 0.0, 1.0);
    rs_carried = bits;
}

#if defined(RS_WORDS)
// 3: the one channel that this draw writes.
void rs_aim(uint vertex) {
    uvec4 record = rs_section_record(vertex);
    uint first = record.x >> 2, k = (rs_pass[3].x - first) & 3u;
    if (k < (record.x & 3u)) rs_send((first + k) >> 2, uvec4(rs_pick(record, k + 1u)));
}
#elif defined(RS_FIRST)
// Copies the section of the first unit that has anything in it. Points are drawn in order, so the search goes backwards.
// 3: the units that one vertex looks through, the number of such runs, and whether to send the unit's number plus one.
void rs_aim(uint vertex) {
    uint size = rs_pass[2].z, start = (rs_pass[3].y - 1u - vertex / size) * rs_pass[3].x, found = rs_ones;
    for (uint unit = min(start + rs_pass[3].x, rs_pass[2].w); unit > start; unit--) {
        if (rs_record(unit - 1u, rs_pass[2].y).x != 0u) found = unit - 1u;
    }
    if (found == rs_ones) return;
    rs_send(vertex % size, rs_pass[3].z != 0u ? uvec4(found + 1u) : rs_record(found, rs_pass[2].y + vertex % size));
}
#else
// What the record adds to its slot on the stage, or nothing.
void rs_aim(uint vertex) {
    uvec4 record = rs_section_record(rs_pass[3].z + vertex);
    uint slot = record.x - 1u - rs_pass[3].x;
    if (record.x == 0u || slot >= rs_pass[3].y) return;
#if defined(RS_EXACT)
    rs_send(slot, uvec4(record.yzw, 1u));
#elif defined(RS_SUMS)
    rs_send(slot, uvec4(record.yzw, floatBitsToUint(1.0)));
#elif defined(RS_LIMBS)
    uint bits = RS_OP == rs_and ? ~record.y : rs_pass[5].x < 32u ? record.y : record.z;
    uvec4 limbs = uvec4(bits) >> (rs_limb_starts() & 31u) & (1u << rs_pass[5].y) - 1u;
    if (limbs != uvec4(0u)) rs_send(slot, floatBitsToUint(vec4(limbs)));
#else
    // The upper half of the best key first, and then the best lower half among those that have it.
    uint key = rs_key(record.y);
    float upper = float((key >> 16) + 1u);
    if (rs_loses_to_all(record.y)) return;
#ifdef RS_LOWER
    if (upper == rs_sums_at(rs_sums[0], slot).x) rs_send(slot, uvec4(floatBitsToUint(float(key & 0xffffu))));
#else
    rs_send(slot, uvec4(floatBitsToUint(upper)));
#endif
#endif
}
#endif

void main() {
    gl_PointSize = 1.0;
    gl_Position = vec4(4.0, 4.0, 4.0, 1.0);
    rs_carried = uvec4(0u);
    rs_aim(uint(gl_VertexID));
}
