// Lets an iteration of a fragment shader read what it has stored, which no texture holds yet. Each entry of the list
// has a texture's number, a word's address, its new bits and their mask.

void rs_remember(uint memory, uint word, uint bits, uint mask) {
    rs_stores[rs_stored++] = uvec4(memory, word, bits & mask, mask);
}

void rs_remember_record(uint memory, uint width, uvec4 record) {
    if (width < 32u) {
        uint byte = record.x - 1u, shift = (byte & 3u) * 8u;
        rs_remember(memory, byte >> 2, record.y << shift, (0xffffffffu >> (32u - width)) << shift);
        return;
    }
    rs_remember(memory, record.x >> 2, record.y, 0xffffffffu);
    if ((record.x & 3u) > 1u) rs_remember(memory, (record.x >> 2) + 1u, record.z, 0xffffffffu);
    if ((record.x & 3u) > 2u) rs_remember(memory, (record.x >> 2) + 2u, record.w, 0xffffffffu);
}

uint rs_recall(uint memory, usampler2D from, uvec4 shape, uint word) {
    uint bits = rs_word(from, shape, word);
    for (uint k = 0u; k < rs_stored; k++) {
        uvec4 store = rs_stores[k];
        if (store.x == memory && store.y == word) bits = bits & ~store.w | store.z;
    }
    return bits;
}

// A word of an iteration's frame, counted from the start of its store buffer.
void rs_save(uint word, uint bits) {
    uvec4 record = uvec4(equal(uvec4(word & 3u), uvec4(0u, 1u, 2u, 3u))) * bits;
    uint at = (word >> 2) - rs_page;
    if (at == 0u) rs_kept0 |= record;
    if (at == 1u) rs_kept1 |= record;
    if (at == 2u) rs_kept2 |= record;
    if (at == 3u) rs_kept3 |= record;
}

uint rs_restore(uint word) {
    return rs_pick(rs_saved(word >> 2), word);
}
