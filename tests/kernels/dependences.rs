//! Loops whose accesses must keep their order, on the drivers. The compiler's own tests have many more of each kind.
#![allow(clippy::needless_range_loop, reason = "kernels loop over indices")]

use vitric::{device, fetch_add, kernel};

use crate::compare::{assert_returns, assert_same, assert_updates, assert_writes};
use crate::harness::{each_backend, each_backend_but_fragment};

#[test]
fn a_row_is_changed_only_after_its_first_element_is_read() {
    #[kernel]
    fn from_first(width: usize, rows: &mut [i32]) {
        for row in rows.chunks_mut(width) {
            let first = row[0];
            for x in row {
                *x -= first;
            }
        }
    }
    for width in [7, 128, 1000] {
        let before = Vec::from_iter((0..3 * width).map(|i| 2 * i + 9));
        let after = Vec::from_iter((0..3 * width).map(|i| 2 * (i % width)));
        assert_updates(
            |gpu, rows| from_first(gpu, width as usize, rows),
            &before,
            &after,
        );
    }
}

#[test]
fn an_iteration_sees_the_updates_of_its_own_element() {
    #[kernel]
    fn running(stride: usize, a: &[u32], out: &mut [u32]) {
        for row in 0..2 {
            let total = row * stride;
            for column in 0..40 {
                out[total] += a[row * 40 + column];
                out[total + 1 + column] = out[total];
            }
            out[total] = 10 * fetch_add(&mut out[total], 1) + out[total];
        }
    }
    let row = || [441].into_iter().chain(1..=40);
    assert_writes(
        |gpu, a, out| running(gpu, 41, a, out),
        &[1; 80],
        &Vec::from_iter(row().chain(row())),
    );
}

#[test]
fn updates_that_do_not_commute_keep_their_order() {
    #[kernel]
    fn add_and_flip(stride: usize, cells: &mut [u32]) {
        for i in 0..2 {
            for step in 0..4 {
                cells[i * stride + step / 2] += 5;
                cells[i * stride + step / 2] ^= 6;
            }
        }
    }
    assert_updates(
        |gpu, cells| add_and_flip(gpu, 2, cells),
        &[0, 1, 2, 3],
        &[14, 3, 0, 21],
    );
}

#[test]
fn an_iteration_may_do_anything_in_its_own_chunk() {
    #[kernel]
    fn fold_rows(width: usize, rows: &mut [u32]) {
        for row in rows.chunks_exact_mut(width) {
            let mut half = width / 2;
            while half > 0 {
                for i in 0..half {
                    row[i] += row[i + half];
                }
                half /= 2;
            }
        }
    }
    assert_updates(
        |gpu, rows| fold_rows(gpu, 4, rows),
        &[1, 2, 3, 4, 5, 6, 7, 8],
        &[10, 6, 3, 4, 26, 14, 7, 8],
    );
}

#[test]
fn independent_keeps_the_atomics_of_sums_that_all_iterations_share() {
    #[kernel]
    fn column_sums(a: &[u32], sums: &mut [u32]) {
        #[independent]
        for row in a.chunks_exact(sums.len()) {
            for (sum, x) in sums.iter_mut().zip(row) {
                *sum += x;
            }
        }
    }
    assert_writes(column_sums, &[1, 2, 3].repeat(900), &[900, 1800, 2700]);
}

#[test]
fn the_last_writer_wins_where_the_arguments_cannot_keep_stores_apart() {
    #[kernel]
    fn jitter(stride: usize, by: &[u32], out: &mut [u32]) {
        for i in 0..by.len() {
            let pair = &mut out[i * stride + by[i] as usize % 3..][..2];
            pair[0] = 10 + i as u32;
            pair[1] = 20 + i as u32;
        }
    }
    assert_writes(
        |gpu, by, out| jitter(gpu, 1, by, out),
        &[2, 0, 1],
        &[0, 11, 21, 12, 22],
    );
    assert_writes(
        |gpu, by, out| jitter(gpu, 4, by, out),
        &[2, 0],
        &[0, 0, 10, 20, 11, 21],
    );
}

#[test]
fn a_branch_keeps_a_nan_until_max_replaces_it() {
    #[kernel]
    fn either(pairs: &[[f32; 2]]) -> f32 {
        let mut peak = f32::NAN;
        for &[by_max, by_branch] in pairs {
            peak = peak.max(by_max);
            if by_branch > peak {
                peak = by_branch;
            }
        }
        peak
    }
    let nan = f32::NAN;
    assert_returns(
        either,
        &[
            (&[[1.0, 4.0], [2.0, 0.0]], 4.0),
            (&[[nan, 9.0], [2.0, 3.0], [1.0, 5.0]], 5.0),
            (&[[nan, 9.0]], nan),
        ],
    );

    #[device]
    fn sticky_peak(hole: f32) -> f32 {
        let mut peak = 0.0;
        for i in 0..40 {
            let x = if i as f32 == hole { f32::NAN } else { i as f32 };
            if x.is_nan() {
                peak = x;
            }
            if x > peak {
                peak = x;
            }
        }
        peak
    }
    #[kernel]
    fn sticky(hole: &[f32]) -> f32 {
        sticky_peak(hole[0])
    }
    assert_returns(sticky, &[(&[7.0], nan), (&[-1.0], 39.0)]);
}

#[test]
fn a_running_maximum_in_a_group_keeps_a_nan() {
    #[kernel]
    fn running_peaks(a: &[f32], peaks: &mut [f32]) {
        #[groups]
        for group in 0..a.len() / 128 {
            let mut peak = a[group * 128];
            #[threads]
            for thread in 0..128 {
                let x = a[group * 128 + thread];
                if x > peak {
                    peak = x;
                }
                peaks[group * 128 + thread] = peak;
            }
        }
    }
    let a = Vec::from_iter((0..256).map(|i| if i % 100 == 0 { f32::NAN } else { i as f32 }));
    let right = Vec::from_iter((0..256).map(|i| match i {
        ..128 => f32::NAN,
        200 => 199.0,
        _ => i as f32,
    }));
    each_backend_but_fragment(|gpu| {
        let mut peaks = gpu.zeros(256)?;
        running_peaks(gpu, &gpu.upload(&a)?, &mut peaks)?;
        assert_same(&peaks.to_vec()?, &right);
        Ok(())
    });
}

#[test]
fn old_values_of_one_loop_over_threads_come_before_those_of_the_next() {
    #[kernel]
    fn evens_first(places: &mut [u32]) {
        #[groups]
        for group in 0..places.len() / 128 {
            let mut next = 0;
            #[threads]
            for thread in 0..64 {
                places[group * 128 + 2 * thread] = fetch_add(&mut next, 1);
            }
            #[threads]
            for thread in 0..64 {
                places[group * 128 + 2 * thread + 1] = fetch_add(&mut next, 1);
            }
        }
    }
    each_backend_but_fragment(|gpu| {
        let mut places = gpu.zeros(256)?;
        evens_first(gpu, &mut places)?;
        let halves = Vec::from_iter(places.to_vec()?.iter().map(|place| place / 64));
        assert_eq!(halves, [0, 1].repeat(128));
        Ok(())
    });
}

#[test]
fn a_transpose_compiles_beside_a_histogram() {
    #[kernel]
    fn turn_and_count(side: usize, a: &[u32], turned: &mut [u32], bins: &mut [u32]) {
        for row in 0..side {
            for column in 0..side {
                let x = a[row * side + column];
                turned[column * side + row] = x;
                bins[x as usize] += 1;
            }
        }
    }
    let a = Vec::from_iter((0..150 * 150).map(|i| i % 1500));
    let mut right = vec![0; a.len()];
    turn_and_count::cpu(150, &a, &mut right, &mut [0; 1500]);
    each_backend(|gpu| {
        let mut turned = gpu.zeros(a.len())?;
        let mut bins = gpu.zeros(1500)?;
        turn_and_count(gpu, 150, &gpu.upload(&a)?, &mut turned, &mut bins)?;
        assert_same(&turned.to_vec()?, &right);
        assert_same(&bins.to_vec()?, &[15; 1500]);
        Ok(())
    });
}
