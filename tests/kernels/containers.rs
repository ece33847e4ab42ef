//! Comparing, searching, reversing and sorting slices and arrays.

use vitric::kernel;

use crate::compare::{assert_returns, assert_updates, assert_writes, assert_writes_as_cpu};
use crate::harness::Random;

#[test]
fn slices_are_compared_and_searched() {
    #[kernel]
    fn compare(x: &[u8]) -> [bool; 7] {
        let (front, back) = x.split_at(x.len() / 2);
        let copy = front.to_vec();
        [
            front == back,
            x[..2] != x[2..4],
            x == b"abab",
            copy.as_slice() == x,
            x.contains(&b'c'),
            x.starts_with(b"ab"),
            x.ends_with(b"ababc"),
        ]
    }
    let cases: [(&[u8], _); 3] = [
        (b"abab", [true, false, true, false, false, true, false]),
        (b"ababc", [false, false, false, false, true, true, true]),
        (b"baab", [false, true, false, false, false, false, false]),
    ];
    assert_returns(compare, &cases);
}

#[test]
fn a_slice_is_reversed_outside_and_inside_a_loop() {
    #[kernel]
    fn turn(x: &mut [u32]) {
        x.reverse();
        for row in x.chunks_exact_mut(3) {
            row.reverse();
        }
    }
    assert_updates(turn, &[1, 2, 3, 4, 5, 6, 7], &[5, 6, 7, 2, 3, 4, 1]);
    assert_updates(turn, &[], &[]);
}

#[test]
fn a_partition_point_is_stds_even_in_disorder() {
    #[kernel]
    fn rank(x: &[u32], y: &mut [u32]) {
        for i in 0..y.len() {
            y[i] = x[..i].partition_point(|&item| item < 50) as u32;
        }
    }
    assert_writes(rank, &[10, 20, 50, 60, 70], &[0, 1, 2, 2, 2]);
    let mut random = Random(1);
    assert_writes_as_cpu(
        rank,
        rank::cpu,
        &Vec::from_iter((0..200).map(|_| random.bits() % 100)),
        200,
    );
}

#[test]
fn arrays_are_sorted_stably() {
    #[kernel]
    fn order(x: &[[i32; 5]], y: &mut [[[i32; 5]; 3]]) {
        for (&row, sorted) in x.iter().zip(y) {
            let [mut rising, mut falling, mut by_tens] = [row; 3];
            rising.sort_unstable();
            falling.sort_by(|a, b| b.cmp(a));
            by_tens.sort_by_key(|item| item / 10);
            *sorted = [rising, falling, by_tens];
        }
    }
    assert_writes(
        order,
        &[[15, -20, 12, 3, 1]],
        &[[
            [-20, 1, 3, 12, 15],
            [15, 12, 3, 1, -20],
            [-20, 3, 1, 15, 12],
        ]],
    );
}

#[test]
fn options_are_taken_and_filtered() {
    #[kernel]
    fn excess(x: &[u32]) -> (u32, Option<u32>, Option<u32>) {
        let mut first = x
            .iter()
            .filter_map(|item| item.checked_sub(10))
            .find(|item| *item > 1);
        (
            x.iter().filter_map(|item| item.checked_sub(10)).sum(),
            first.take().map(u32::to_be),
            first,
        )
    }
    assert_returns(
        excess,
        &[
            (&[3, 11, 15, 9, 20], (16, Some(5 << 24), None)),
            (&[], (0, None, None)),
        ],
    );
}
