
// What stands after a task's own code, and calls its `iterate`.

// After a panic no task does anything, as Rust would not get there.
bool rs_is_calm() {
#if defined(RS_PRINTS) && defined(RS_SAVED)
    // An iteration that has begun goes on, as its lines may come before the panic. The host leaves out those after it.
    if (rs_pass[4].z == rs_later_round) return true;
#endif
    return rs_pass[7].x == 0u || texelFetch(rs_panic, ivec2(0), 0).x == 0u;
}

void rs_iterate(uint i, uvec3 digits, uint k) {
    rs_k = k;
    iterate(i, digits);
}

void rs_fetch_ahead(uint anchor) {
#if defined(RS_STREAMS) && defined(RS_STREAMING)
    rs_prefetch(anchor, false);
#endif
}

#ifdef RS_TARGET
layout(location = 0) out uvec4 rs_out;

// Finds the iteration that owns an element. 3: each digit's radix, and the count. 4: the strides from the least up, and
// the first element. 5: each digit's place in that order. 6: whether it counts down.
bool rs_find_owner(uint element, out uint i, out uvec3 digits) {
    uvec3 radices = rs_pass[3].xyz, strides = rs_pass[4].xyz, places = uvec3(0u);
    uint rest = element - rs_pass[4].w;
#if RS_DIGITS > 2
    places.z = rest / strides.z;
    rest -= places.z * strides.z;
#endif
#if RS_DIGITS > 1
    places.y = rest / strides.y;
    rest -= places.y * strides.y;
#endif
#ifdef RS_IN_ORDER
    digits = uvec3(rest, places.yz);
    rest = 0u;
#else
    places.x = rest / strides.x;
    rest -= places.x * strides.x;
    uvec4 all_places = uvec4(places, 0u), order = rs_pass[5];
    places = uvec3(rs_pick(all_places, order.x), rs_pick(all_places, order.y), rs_pick(all_places, order.z));
    digits = places + rs_pass[6].xyz * (radices - 1u - 2u * places);
#endif
    i = digits.x + radices.x * (digits.y + radices.y * digits.z);
#if RS_DIGITS > 1
    return rest < RS_SPAN && all(lessThan(digits, radices)) && i < rs_pass[3].w;
#else
    return rest < RS_SPAN && i < rs_pass[3].w;
#endif
}

// A grain divides both a texel and an element. At most RS_ELEMENTS elements touch a texel.
void main() {
    rs_here = rs_fragment();
    rs_begin();
    uint first = rs_here * RS_TEXEL_GRAINS / RS_ELEMENT_GRAINS;
    uint last = (rs_here * RS_TEXEL_GRAINS + RS_TEXEL_GRAINS - 1u) / RS_ELEMENT_GRAINS, done = rs_ones;
    if (rs_is_calm()) {
        rs_fetch_ahead(first);
        for (uint k = 0u; k < RS_ELEMENTS; k++) {
            uint i;
            uvec3 digits;
            bool is_owned = rs_find_owner(first + k, i, digits);
            if (is_owned && (RS_ELEMENT_GRAINS == 1u || first + k <= last) && (RS_SPAN == 1u || i != done)) {
                done = i;
                rs_iterate(i, digits, k);
            }
        }
    }
    if (rs_mask != uvec4(rs_ones)) rs_bits |= rs_texel(rs_target, rs_pass[1], rs_here) & ~rs_mask;
    rs_out = rs_bits;
}
#else
layout(location = 0) out uvec4 rs_out0;
layout(location = 1) out uvec4 rs_out1;
layout(location = 2) out uvec4 rs_out2;
layout(location = 3) out uvec4 rs_out3;

// 3: the first iteration and their number, the pages of a unit, and the units. 4: two radices, the step, and the
// runs in a row of the input.
void rs_iterate_in_batch(uint number, uint k) {
    uint i = rs_pass[3].x + number;
    uvec3 digits = uvec3(i, 0u, 0u);
#if RS_DIGITS > 1
    digits = uvec3(i % rs_pass[4].x, i / rs_pass[4].x, 0u);
#endif
#if RS_DIGITS > 2
    digits.yz = uvec2(digits.y % rs_pass[4].y, digits.y / rs_pass[4].y);
#endif
    rs_iterate(i, digits, k);
}

#ifdef RS_MANY
// Renumbers the units in each whole block of this shape, from row by row to column by column.
uint rs_transposed(uint unit, uint rows, uint columns) {
    uint within = unit % (rows * columns), start = unit - within;
    return start + rows * columns <= rs_pass[3].w ? start + within % columns * rows + within / columns : unit;
}

// A GPU shades squares of fragments and caches squares of texels. So in a band of 16 rows, units that lie above one
// another get runs that do. On an H100 that halves the time of a sum.
uint rs_first_run() {
    return rs_transposed(rs_transposed(rs_unit, 16u, max(512u / rs_pass[3].z, 1u)), rs_pass[4].w, 16u);
}
#endif

// A unit is one iteration, or with RS_MANY, where only totals and panics are kept, several runs of four.
void rs_run_unit() {
#ifdef RS_MANY
    uint number = 4u * rs_first_run(), stride = 4u * rs_pass[3].w, count = rs_pass[3].y;
#if defined(RS_STREAMS) && defined(RS_STREAMING)
    // With no test between them, the fetches of four runs are in flight together.
    for (; (RS_DISTANCE_BITS & 3u) == 0u && number + 3u * stride + 4u <= count; number += 4u * stride) {
        for (uint run = 0u; run < 4u; run++) {
            rs_prefetch(rs_pass[3].x + number + run * stride, true);
            for (uint k = 0u; k < 4u; k++) rs_iterate_in_batch(number + run * stride + k, k);
        }
    }
#endif
    for (; number < count; number += stride) {
        rs_fetch_ahead(rs_pass[3].x + number);
        for (uint k = 0u; k < 4u; k++) {
            if (number + k < count) rs_iterate_in_batch(number + k, k);
        }
    }
#else
#ifdef RS_SAVED
    if (rs_pass[4].z == rs_later_round && rs_saved(RS_SAVED).x == 0u) return;
#endif
    if (rs_unit < rs_pass[3].y) rs_iterate_in_batch(rs_unit, 0u);
#endif
#ifdef LOOP_LIMIT
    rs_end();
#endif
}

void main() {
    uint at = rs_fragment(), pages = rs_pass[3].z, step_ = rs_pass[4].z;
    rs_unit = at / pages;
    rs_page = (at - rs_unit * pages) * 4u;
    if (rs_unit < rs_pass[3].w) {
        rs_begin();
#ifdef RS_TOTALS
        rs_source = rs_ones;
        if (step_ == rs_root) rs_add_totals();
        if (step_ != rs_first_round) {
            for (rs_source = rs_unit; rs_source < rs_pass[2].w; rs_source += rs_pass[3].w) rs_add_totals();
        }
#endif
        if (step_ < rs_tree && rs_is_calm()) rs_run_unit();
#ifdef RS_TOTALS
        rs_put_totals();
#endif
    }
    rs_out0 = rs_kept0;
    rs_out1 = rs_kept1;
    rs_out2 = rs_kept2;
    rs_out3 = rs_kept3;
}
#endif
