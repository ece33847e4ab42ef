//! `min_by`, `max_by`, `find` and `reduce`.

use std::cmp::Ordering;

use vitric::{Error, kernel};

use crate::compare::{LENGTHS, assert_returns, assert_writes_as_cpu};
use crate::harness::{Random, each_backend};

type Place = Option<usize>;

#[kernel]
fn places(a: &[f32]) -> [Option<usize>; 6] {
    [
        a.iter()
            .enumerate()
            .min_by(|(_, x), (_, y)| x.total_cmp(y))
            .map(|(i, _)| i),
        a.iter()
            .enumerate()
            .max_by(|x, y| x.1.partial_cmp(y.1).unwrap())
            .map(|(i, _)| i),
        (0..a.len()).min_by(|&i, &j| a[j].abs().total_cmp(&a[i].abs())),
        (0..a.len()).rev().max_by_key(|&i| a[i] as i32 % 3),
        (0..a.len())
            .filter(|i| i % 2 == 1)
            .min_by_key(|&i| a[i] as i8),
        (0..a.len()).find(|&i| a[i] > 3.0),
    ]
}

#[test]
fn ties_go_as_in_rust_and_the_search_is_parallel() {
    let mut random = Random(4);
    let inputs =
        LENGTHS.map(|len| Vec::from_iter((0..len).map(|_| random.between(-4.0, 4.0).round())));
    let cases: Vec<(&[f32], [Place; 6])> =
        inputs.iter().map(|a| (&a[..], places::cpu(a))).collect();
    assert_returns(places, &cases);
    assert_returns(
        places,
        &[(&[1.0, 4.0, 1.0, 4.0], [0, 3, 1, 0, 1, 1].map(Some))],
    );
}

#[kernel]
fn largest(a: &[f32]) -> Option<f32> {
    a.iter().copied().max_by(|x, y| x.partial_cmp(y).unwrap())
}

#[test]
fn nan_panics_only_where_it_is_compared() {
    assert_returns(largest, &[(&[f32::NAN], Some(f32::NAN))]);
    each_backend(|gpu| {
        assert!(matches!(
            largest(gpu, &gpu.upload(&[1.0, f32::NAN])?),
            Err(Error::Panic { .. })
        ));
        Ok(())
    });
}

#[kernel]
fn in_order(a: &[f32]) -> (Option<f32>, Option<usize>, Option<f32>, Option<f32>, u32) {
    let mut calls = 0;
    let found = a.iter().map(|x| x * 2.0).find(|&x| {
        calls += 1;
        x > 5.0
    });
    (
        a.iter()
            .copied()
            .min_by(|x, y| x.partial_cmp(y).unwrap_or(Ordering::Equal)),
        (0..a.len()).max_by(|&i, &j| {
            (i % 2)
                .cmp(&(j % 2))
                .then_with(|| a[i].total_cmp(&a[j]).reverse())
        }),
        a.iter().copied().reduce(f32::max),
        found,
        calls,
    )
}

#[test]
fn any_comparison_gives_rusts_answer() {
    let inputs: [&[f32]; 3] = [&[], &[2.0, f32::NAN, 3.0, 1.0, 5.0, 1.0], &[f32::NAN, 1.0]];
    assert_returns(in_order, &inputs.map(|a| (a, in_order::cpu(a))));
}

#[kernel]
fn nearest(a: &[i32], out: &mut [i32]) {
    for (i, out) in out.iter_mut().enumerate() {
        *out = *a
            .iter()
            .min_by_key(|&&x| ((x - i as i32).abs(), x % 2))
            .unwrap();
    }
}

#[test]
fn a_search_inside_a_loop_may_have_a_tuple_as_its_key() {
    assert_writes_as_cpu(nearest, nearest::cpu, &[3, 9, 6, 12, 5], 14);
}

#[kernel]
fn by_conditions(start: f32, a: &[f32]) -> (f32, i32, u32) {
    let (mut highest, mut lowest, mut marked) = (start, 0, 0);
    for i in 0..a.len() {
        if a[i] > highest {
            highest = a[i];
        }
        let whole = a[i] as i32;
        if whole <= lowest {
            lowest = whole;
        }
        let mut first = usize::MAX;
        for k in 0..i {
            if first == usize::MAX && a[k] == a[i] {
                first = k;
            }
        }
        marked += u32::from(first < i);
    }
    (highest, lowest, marked)
}

#[test]
fn an_if_that_keeps_an_extreme_is_a_reduction_and_usize_max_a_marker() {
    let a = [3.0, f32::NAN, -7.5, 3.0, 9.0];
    assert_returns(
        |gpu, a| by_conditions(gpu, 0.0, a),
        &[(&a, (9.0, -7, 1)), (&[], (0.0, 0, 0))],
    );
    assert_returns(
        |gpu, a| by_conditions(gpu, f32::NAN, a),
        &[(&a, (f32::NAN, -7, 1))],
    );
}
