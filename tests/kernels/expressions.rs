//! Expressions have Rust's values and evaluate their parts in Rust's order.
#![allow(clippy::needless_range_loop, reason = "kernels loop over indices")]

use vitric::glam::{
    IVec2, IVec3, Mat2, Mat3, Mat4, UVec2, Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles, vec2, vec3,
};
use vitric::{device, kernel};

use crate::compare::{assert_returns, assert_updates, assert_writes, assert_writes_as_cpu};

#[device]
#[derive(Clone, Copy)]
struct Pair {
    first: i32,
    second: i32,
}

/// Counts its calls, which shows when each was made.
#[device]
fn next(calls: &mut i32) -> i32 {
    *calls += 1;
    *calls
}

#[test]
fn operands_arguments_elements_and_fields_are_evaluated_as_written() {
    #[device]
    fn digits(tens: i32, ones: i32) -> i32 {
        10 * tens + ones
    }
    #[kernel]
    fn order(a: &[i32], o: &mut [[i32; 7]]) {
        for i in 0..a.len() {
            let mut n = a[i];
            let operands = next(&mut n) - next(&mut n) * next(&mut n);
            let arguments = digits(next(&mut n), next(&mut n));
            let pair = Pair {
                second: next(&mut n),
                first: next(&mut n),
            };
            let tuple = (n, next(&mut n));
            let repeated = [next(&mut n); 3];
            let _ = next(&mut n);
            o[i] = [
                operands,
                arguments,
                digits(pair.first, pair.second),
                tuple.0,
                tuple.1,
                repeated[2],
                n,
            ];
        }
    }
    assert_writes(order, &[0], &[[-5, 45, 76, 7, 8, 9, 10]]);
}

#[test]
fn an_operand_keeps_the_value_it_had_before_a_later_one_changed_it() {
    #[kernel]
    fn snapshots(o: &mut [[i32; 4]]) {
        for i in 0..o.len() {
            let mut n = o[i][0];
            let sum = n + next(&mut n) * 10;
            let least = n.min(next(&mut n));
            let vector = IVec2::new(n, next(&mut n));
            let loaded = o[i][1] + next(&mut o[i][1]) * 10;
            o[i] = [sum, least, vector.y - vector.x, loaded];
        }
    }
    assert_updates(snapshots, &[[1, 5, 0, 0]], &[[21, 2, 1, 65]]);
}

#[test]
fn an_assignment_evaluates_its_value_first_unless_the_operator_is_a_method() {
    #[kernel]
    fn assign(a: &[i32]) -> ([i32; 3], [i32; 3], [IVec2; 3], i32) {
        let (mut stored, mut added, mut vectors) = ([0i32; 3], [0i32; 3], [IVec2::ZERO; 3]);
        let mut n = a[0];
        stored[next(&mut n) as usize] = next(&mut n);
        n = a[0];
        added[next(&mut n) as usize] += next(&mut n);
        n = a[0];
        vectors[next(&mut n) as usize] += IVec2::splat(next(&mut n));
        n += next(&mut n);
        (stored, added, vectors, n)
    }
    assert_returns(
        assign,
        &[(
            &[0],
            (
                [0, 0, 1],
                [0, 0, 1],
                [IVec2::ZERO, IVec2::splat(2), IVec2::ZERO],
                6,
            ),
        )],
    );
}

#[test]
fn only_short_circuits_and_branches_skip_side_effects() {
    #[kernel]
    fn skip(a: &[i32], o: &mut [[i32; 6]]) {
        for i in 0..a.len() {
            let on = a[i] > 0;
            let mut calls = [0; 5];
            let and = on && next(&mut calls[0]) > 0;
            let or = on || next(&mut calls[1]) > 5;
            let eager = (on & (next(&mut calls[2]) > 0)) | (next(&mut calls[2]) > 5);
            let picked = if on {
                next(&mut calls[3])
            } else if next(&mut calls[4]) > 5 {
                2
            } else {
                3
            };
            o[i] = [
                calls[0],
                calls[1],
                calls[2],
                calls[3],
                calls[4],
                picked + (and ^ or ^ eager) as i32 * 10,
            ];
        }
    }
    assert_writes(skip, &[1, 0], &[[1, 0, 2, 1, 0, 11], [0, 1, 2, 0, 1, 3]]);
}

#[test]
fn every_compound_assignment_applies_its_operator_to_the_whole_right_side() {
    #[kernel]
    fn compound(o: &mut [[i32; 10]]) {
        for i in 0..o.len() {
            let one = o[i][0] / o[i][1];
            o[i][0] += one + 2;
            o[i][1] -= one + 2;
            o[i][2] *= one + 2;
            o[i][3] /= one + 2;
            o[i][4] %= one + 2;
            o[i][5] &= one + 2;
            o[i][6] |= one + 2;
            o[i][7] ^= one + 2;
            o[i][8] <<= one + 2;
            o[i][9] >>= one + 2;
        }
    }
    assert_updates(
        compound,
        &[[14; 10], [-14; 10]],
        &[
            [17, 11, 42, 4, 2, 2, 15, 13, 112, 1],
            [-11, -17, -42, -4, -2, 2, -13, -15, -112, -2],
        ],
    );
}

#[test]
#[allow(
    clippy::precedence,
    clippy::nonminimal_bool,
    clippy::bool_comparison,
    reason = "the grouping is under test"
)]
fn operators_group_as_in_rust_and_not_as_in_c() {
    #[kernel]
    fn group(a: &[i32]) -> ([i32; 8], [bool; 4]) {
        let (x, y, z) = (a[0], a[1], a[2]);
        let ints = [
            x - (y - z),
            x / (y / z),
            x * (y % z),
            x - -y,
            -(-x),
            !x & y,
            x << z + 1,
            x | y ^ z & x,
        ];
        (
            ints,
            [
                x & 1 == 0,
                x | 1 != y,
                (x < y) == (y < z),
                !(x < y) & (z < y) > (x < z),
            ],
        )
    }
    assert_returns(
        group,
        &[(
            &[12, 7, 2],
            ([7, 4, 12, 19, 12, 3, 96, 15], [true, true, true, true]),
        )],
    );
}

#[test]
fn a_binding_ends_with_its_block() {
    #[kernel]
    fn scopes(a: &[i32], o: &mut [[i32; 3]]) {
        for i in 0..a.len() {
            let (x, x_1) = (a[i], 1000);
            let mut total = 0;
            for x in x..x + 2 {
                let i = x * 2;
                total += i;
            }
            if x > 1 {
                let mut total = total * 100;
                total += x;
                let a = total;
                o[i][2] = a;
            }
            let (x, total) = (total, x + x_1);
            o[i][0] = x;
            o[i][1] = total;
        }
    }
    assert_writes(scopes, &[1, 2], &[[6, 1001, 0], [10, 1002, 1002]]);
}

#[test]
fn patterns_take_apart_tuples_structs_and_arrays() {
    #[device]
    struct Tagged(Pair, [i32; 2]);
    #[device]
    fn cross((x, y): (i32, i32), Pair { first, second }: Pair) -> i32 {
        x * second - y * first
    }
    #[kernel]
    fn unpack(a: &[[i32; 5]], o: &mut [[i32; 6]]) {
        for i in 0..a.len() {
            let [head, _, middle, .., tail] = a[i];
            let nested = ((head, (middle, tail)), true);
            let ((_, inner), ..) = nested;
            let tagged = Tagged(
                Pair {
                    first: head,
                    second: tail,
                },
                [nested.0.1.0, 7],
            );
            let Tagged(
                Pair {
                    second: mut renamed,
                    ..
                },
                [low, high],
            ) = tagged;
            renamed += 10;
            let IVec2 { y, x } = IVec2::new(low, high);
            let (single,) = (tagged.0.second,);
            o[i] = [renamed, x, y, single, tagged.1[1], cross(inner, tagged.0)];
        }
    }
    assert_writes(unpack, &[[1, 2, 3, 4, 5]], &[[15, 3, 7, 5, 7, 10]]);
}

#[test]
fn a_value_is_built_whole_before_it_replaces_its_own_source() {
    #[kernel]
    fn rotate(o: &mut [[i32; 3]]) {
        for i in 0..o.len() {
            o[i] = [o[i][1], o[i][2], o[i][0]];
            let mut pair = Pair {
                first: o[i][0],
                second: o[i][1],
            };
            let before = pair;
            pair = Pair {
                first: pair.second,
                second: pair.first,
            };
            let (mut x, mut y) = (pair.first, pair.second);
            (x, y) = (y, x + y);
            o[i] = [x, y, before.first * 10 + o[i][2]];
        }
    }
    assert_updates(rotate, &[[1, 2, 3]], &[[2, 5, 21]]);
}

#[test]
fn a_reference_stays_with_the_place_it_was_taken_from() {
    #[kernel]
    fn borrow(o: &mut [[i32; 3]]) {
        for i in 0..o.len() {
            let mut k = o[i][0] as usize;
            let row = &mut o[i];
            let copy = *row;
            let cell = &mut row[k];
            k += 1;
            *cell *= 10;
            let again = &mut *cell;
            *again += 1;
            let shared = &copy[k];
            row[0] = *shared + shared * 2 + copy[k - 1];
        }
    }
    assert_updates(borrow, &[[1, 5, 7]], &[[26, 51, 7]]);
}

#[test]
#[allow(
    clippy::needless_late_init,
    reason = "deferred initialisation is under test"
)]
fn blocks_branches_and_loops_are_values_and_may_initialise_a_variable() {
    #[kernel]
    fn values(a: &[i32], o: &mut [[i32; 4]]) {
        for i in 0..a.len() {
            let x = a[i];
            let (sign, size);
            if x < 0 {
                sign = -1;
                size = -x;
            } else {
                size = x;
                sign = if x == 0 { 0 } else { 1 };
            }
            let (mut power, last): (i32, i32);
            power = 1;
            let sum = 100
                + loop {
                    if power > size {
                        last = power / 2;
                        break power;
                    }
                    power *= 2;
                };
            let chosen = (if x > 0 { [1, 2] } else { [3, 4] })[i % 2] * {
                let twice = sign * 2;
                twice + 1
            };
            o[i] = [sign, sum, last, chosen];
        }
    }
    assert_writes(
        values,
        &[5, -8, 0],
        &[[1, 108, 4, 3], [-1, 116, 8, -4], [0, 101, 0, 3]],
    );
}

#[test]
#[allow(
    clippy::neg_cmp_op_on_partial_ord,
    clippy::nonminimal_bool,
    clippy::eq_op,
    reason = "NaN tells them apart"
)]
fn a_negated_comparison_with_nan_is_not_the_opposite_comparison() {
    #[kernel]
    fn compare(a: &[[f32; 2]], o: &mut [[u32; 9]]) {
        for i in 0..a.len() {
            let [x, y] = a[i];
            let mut rounds = 0;
            while !(x >= y) && rounds < 3 {
                rounds += 1;
            }
            let otherwise = if x <= y { 0 } else { 1 };
            o[i] = [
                (x < y) as u32,
                !(x < y) as u32,
                (x >= y) as u32,
                !(x > y) as u32,
                (x != y) as u32,
                (x == x) as u32,
                !(x < y || x >= y) as u32,
                otherwise,
                rounds,
            ];
        }
    }
    assert_writes(
        compare,
        &[[f32::NAN, 1.0], [1.0, f32::NAN], [1.0, 2.0], [0.0, -0.0]],
        &[
            [0, 1, 0, 1, 1, 0, 1, 1, 3],
            [0, 1, 0, 1, 1, 1, 1, 1, 3],
            [1, 0, 0, 1, 1, 1, 0, 0, 3],
            [0, 1, 1, 1, 0, 1, 0, 0, 0],
        ],
    );
}

#[test]
fn integer_division_truncates_for_every_sign_and_size() {
    #[kernel]
    fn divide(a: &[[i32; 2]], o: &mut [[i32; 6]]) {
        for i in 0..a.len() {
            let [x, y] = a[i];
            o[i] = [
                x / y,
                x % y,
                x / 4,
                x % 4,
                (x as u32 / y as u32) as i32,
                (x as u32 % y as u32) as i32,
            ];
        }
    }
    let (min, max) = (i32::MIN, i32::MAX);
    assert_writes(
        divide,
        &[
            [-7, 2],
            [7, -2],
            [-7, -2],
            [min, 3],
            [min, min],
            [max, min],
            [max, -1],
        ],
        &[
            [-3, -1, -1, -3, max - 3, 1],
            [-3, 1, 1, 3, 0, 7],
            [3, -1, -1, -3, 0, -7],
            [-715_827_882, -2, min / 4, 0, 715_827_882, 2],
            [1, 0, min / 4, 0, 1, 0],
            [0, max, max / 4, 3, 0, max],
            [-max, 0, max / 4, 3, 0, max],
        ],
    );
}

#[test]
fn casts_keep_bits_between_integers_and_round_to_the_nearest_float() {
    #[kernel]
    fn cast(a: &[u32], o: &mut [[f32; 5]]) {
        for i in 0..a.len() {
            let x = a[i];
            let negative = (x as i32) < 0;
            o[i] = [
                x as f32,
                x as i32 as f32,
                negative as usize as f32,
                (x as usize / 2) as u32 as f32,
                (x as f32 as u32 % 4) as f32,
            ];
        }
    }
    assert_writes(
        cast,
        &[u32::MAX, 16_777_217, 16_777_219],
        &[
            [4_294_967_296.0, -1.0, 1.0, 2_147_483_648.0, 3.0],
            [16_777_216.0, 16_777_216.0, 0.0, 8_388_608.0, 0.0],
            [16_777_220.0, 16_777_220.0, 0.0, 8_388_609.0, 0.0],
        ],
    );
}

#[test]
fn signed_and_unsigned_operations_on_the_same_bits_stay_apart() {
    #[kernel]
    fn both(a: &[[u32; 2]], o: &mut [[[u32; 2]; 9]]) {
        for i in 0..a.len() {
            let [x, y] = a[i];
            let (p, q) = (x as i32, y as i32);
            o[i] = [
                [(x as f32).to_bits(), (p as f32).to_bits()],
                [x >> 3, (p >> 3) as u32],
                [x >> (y % 32), (p >> (y % 32)) as u32],
                [(x < y) as u32, (p < q) as u32],
                [x.min(y), p.min(q) as u32],
                [x.max(y), p.max(q) as u32],
                [x / y, (p / q) as u32],
                [x % y, (p % q) as u32],
                [(y as f32 * 2.0) as u32, (y as f32 * 2.0) as i32 as u32],
            ];
        }
    }
    assert_writes_as_cpu(
        both,
        both::cpu,
        &[
            [u32::MAX - 77, 5],
            [5, u32::MAX - 77],
            [1 << 31, 2_000_000_000],
            [9, 4],
        ],
        4,
    );
}

#[test]
fn vector_operators_work_by_component_with_a_scalar_on_either_side() {
    #[kernel]
    fn operate(a: &[Vec2]) -> [Vec2; 8] {
        let (u, v) = (a[0], a[1]);
        let mut w = u;
        w *= v;
        w -= 1.0;
        w /= 2.0;
        w.y += w.x;
        w[0] = v[1];
        [u + v, -u - v, u / v, u % v, 8.0 / v, 1.0 - u, u % 2.0, w]
    }
    let right = [
        (-5.0, 9.0),
        (5.0, -9.0),
        (-3.5, 1.25),
        (-1.0, 1.0),
        (4.0, 2.0),
        (8.0, -4.0),
        (-1.0, 1.0),
        (4.0, 2.0),
    ];
    assert_returns(
        operate,
        &[(&[vec2(-7.0, 5.0), vec2(2.0, 4.0)], right.map(Vec2::from))],
    );
}

#[test]
fn integer_vectors_divide_and_shift_as_their_components_do() {
    #[kernel]
    fn operate(a: &[IVec2]) -> ([IVec2; 8], UVec2) {
        let (u, v) = (a[0], a[1]);
        (
            [
                u / v,
                u % v,
                u % 4,
                -9 / v,
                u >> 1u32,
                u << v.x,
                !u & 15,
                (u | v) ^ v,
            ],
            u.as_uvec2() >> 28u32,
        )
    }
    let right = [
        (-3, -2),
        (-1, 1),
        (-3, 3),
        (-4, 3),
        (-4, 3),
        (-28, 28),
        (6, 8),
        (-7, 2),
    ]
    .map(IVec2::from);
    assert_returns(
        operate,
        &[(
            &[IVec2::new(-7, 7), IVec2::new(2, -3)],
            (right, UVec2::new(15, 0)),
        )],
    );
}

#[test]
fn equality_compares_every_part() {
    #[kernel]
    fn equal(a: &[[f32; 4]], o: &mut [[u32; 5]]) {
        for i in 0..a.len() {
            let [x, y, z, w] = a[i];
            let (u, v) = (vec2(x, y), vec2(z, w));
            let matrices = Mat2::from_cols(Vec2::X, u) == Mat2::from_cols(Vec2::X, v);
            o[i] = [
                (u == v) as u32,
                (u != v) as u32,
                matrices as u32,
                ([x, y] == [z, w]) as u32,
                ((x, y) != (z, w)) as u32,
            ];
        }
    }
    let (same, other) = ([1, 0, 1, 1, 0], [0, 1, 0, 0, 1]);
    let input = [
        [1.0, 2.0, 1.0, 2.0],
        [1.0, 2.0, 1.0, 3.0],
        [0.0, 2.0, -0.0, 2.0],
        [1.0, f32::NAN, 1.0, f32::NAN],
    ];
    assert_writes(equal, &input, &[same, other, same, other]);
}

#[test]
fn matrices_are_columns_and_multiply_in_order() {
    #[kernel]
    fn operate(a: &[Mat2]) -> ([Mat2; 5], Vec2) {
        let (m, n) = (a[0], a[1]);
        let mut p = m;
        p *= n;
        p += m;
        p.y_axis.x = m.x_axis.y;
        ([m * n, n * m, 2.0 * m - n, -m * 0.5, p], m * n.y_axis)
    }
    let matrix = |columns| Mat2::from_cols_array(&columns);
    let right = [
        [23.0, 34.0, 31.0, 46.0],
        [19.0, 22.0, 43.0, 50.0],
        [-3.0, -2.0, -1.0, 0.0],
        [-0.5, -1.0, -1.5, -2.0],
        [24.0, 36.0, 2.0, 50.0],
    ];
    let input = [[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]].map(matrix);
    assert_returns(operate, &[(&input, (right.map(matrix), vec2(31.0, 46.0)))]);
}

#[test]
fn larger_matrices_keep_their_layout_in_buffers_and_arguments() {
    #[kernel]
    fn transform(lift: Mat4, a: &[Mat3], o: &mut [Vec4]) {
        for i in 0..a.len() {
            o[i] = lift * (a[i] * vec3(1.0, 10.0, 100.0)).extend(1.0);
        }
    }
    let m = Mat3::from_cols_array(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0]);
    let lift = Mat4::from_translation(vec3(0.5, 0.25, 0.0));
    let right = [
        Vec4::new(741.5, 852.25, 963.0, 1.0),
        Vec4::new(321.5, 654.25, 987.0, 1.0),
    ];
    assert_writes(
        |gpu, a, o| transform(gpu, lift, a, o),
        &[m, m.transpose()],
        &right,
    );
}

#[test]
fn swizzles_and_computed_indices_pick_components() {
    #[kernel]
    fn pick(a: &[Vec4], o: &mut [[Vec3; 4]]) {
        for i in 0..a.len() {
            let mut v = a[i].wzx();
            v = v.yzx();
            let mut marked = v.xxz();
            marked[i + 1] = a[i][3 - i] * 10.0;
            o[i] = [
                v,
                marked,
                (v + Vec3::X).zy().extend(0.5),
                v.zzyx().truncate(),
            ];
        }
    }
    let [v, extended, cut] = [
        vec3(3.0, 1.0, 4.0),
        vec3(4.0, 1.0, 0.5),
        vec3(4.0, 4.0, 1.0),
    ];
    let right = [
        [v, vec3(3.0, 40.0, 4.0), extended, cut],
        [v, vec3(3.0, 3.0, 30.0), extended, cut],
    ];
    assert_writes(pick, &[Vec4::new(1.0, 2.0, 3.0, 4.0); 2], &right);
}

#[test]
fn from_and_into_convert_between_vectors_arrays_and_tuples() {
    #[device]
    fn sum(v: Vec3) -> f32 {
        v.x + v.y + v.z
    }
    #[kernel]
    fn convert(a: &[[f32; 3]]) -> (Vec3, [f32; 2], (i32, i32, i32), Vec4, f32, u32) {
        let v = Vec3::from(a[0]);
        let (x, y, z) = v.into();
        let flat: Vec2 = (z, x).into();
        let cell = IVec3::from((x as i32, y as i32, 9));
        (
            Vec3::from((flat, y)),
            flat.into(),
            cell.into(),
            (v, 4.0).into(),
            sum(a[0].into()),
            u32::from(x < y),
        )
    }
    let right = (
        vec3(3.0, 1.0, 2.0),
        [3.0, 1.0],
        (1, 2, 9),
        Vec4::new(1.0, 2.0, 3.0, 4.0),
        6.0,
        1,
    );
    assert_returns(convert, &[(&[[1.0, 2.0, 3.0]], right)]);
}

#[test]
fn nested_arrays_are_copied_and_indexed_at_run_time() {
    #[kernel]
    fn nest(a: &[u32], o: &mut [[[i32; 3]; 2]]) {
        for i in 0..a.len() {
            let k = a[i] as usize;
            let mut cells = [[(
                Pair {
                    first: 1,
                    second: 2,
                },
                [false; 2],
            ); 3]; 2];
            let untouched = cells;
            cells[i][k].0.second += 5;
            cells[1 - i][k].1[i] = true;
            for r in 0..cells.len() {
                for c in 0..cells[r].len() {
                    let (pair, flags) = cells[r][c];
                    o[i][r][c] = if flags[i] {
                        -untouched[i][k].0.second
                    } else {
                        pair.second
                    };
                }
            }
        }
    }
    assert_writes(
        nest,
        &[2, 0],
        &[[[2, 2, 7], [2, 2, -2]], [[-2, 2, 2], [7, 2, 2]]],
    );
}

#[test]
fn aggregates_of_one_part_nest() {
    #[vitric::device]
    #[derive(Debug)]
    struct Row([i32; 2]);
    #[kernel]
    fn wrap(a: &[[[i32; 2]; 1]]) -> ([[i32; 2]; 1], (Row,), [[i32; 2]; 1]) {
        let row = a[0][0];
        ([row; 1], (Row(row),), a[1])
    }
    assert_returns(
        wrap,
        &[(&[[[1, 2]], [[3, 4]]], ([[1, 2]], (Row([1, 2]),), [[3, 4]]))],
    );
}
