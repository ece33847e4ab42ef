//! A loop that ends on a value from the device is queued in batches, and the rounds past its end leave no trace.
#![allow(clippy::needless_range_loop, reason = "kernels loop over indices")]

use std::fmt::Debug;

use vitric::{Device, Error, Kernel, Timing, View, device, kernel};

use crate::fusion::{agreed, assert_panic, notes, tasks};
use crate::harness::{each_compute_backend, each_gl_backend, options};

/// Numbers of rounds on both sides of where the first batches end.
const ROUNDS: [u32; 11] = [0, 1, 2, 3, 5, 6, 7, 11, 12, 13, 40];

fn is_batched(kernel: &Kernel) -> bool {
    notes(kernel, "queued in batches") > 0
}

#[device]
fn highest(a: &[u32]) -> u32 {
    a.iter().fold(0, |highest, x| highest.max(*x))
}

#[device]
fn lower(a: &mut [u32]) {
    a.iter_mut().for_each(|x| *x = x.saturating_sub(1));
}

/// Runs a kernel on 300 numbers up to `top`, and on `len` zeros. Gives its result and the latter.
#[track_caller]
fn run<R: Debug + PartialEq>(
    gpu: &Device,
    kernel: impl Fn(&Device, &mut View<u32>, &mut View<u32>) -> Result<R, Error>,
    top: u32,
    len: usize,
) -> Result<(R, Vec<u32>), String> {
    let outcome = agreed(gpu, |gpu| {
        let (mut a, mut o) = (
            gpu.upload(&Vec::from_iter((0..300).map(|i| i % (top + 1))))?,
            gpu.zeros(len)?,
        );
        Ok((kernel(gpu, &mut a, &mut o)?, o.to_vec()?, a.to_vec()?))
    });
    outcome.map(|(result, o, _)| (result, o))
}

#[kernel]
fn drain(a: &mut [u32], o: &mut [u32]) -> u32 {
    let (mut left, mut rounds) = (highest(a), 0);
    while rounds < 30 && left > 0 {
        lower(a);
        left = highest(a);
        o.iter_mut().for_each(|x| *x += left + 1);
        rounds += 1;
    }
    rounds
}

#[test]
fn a_while_ends_with_its_counter_and_its_last_loop_as_in_rust() {
    // A round is the two fused loops, one serial task, and the last loop.
    assert!(is_batched(drain::KERNEL));
    assert_eq!(tasks(drain::KERNEL), "PssPsP");
    each_gl_backend(|gpu| {
        for top in ROUNDS {
            assert_eq!(
                run(gpu, drain, top, 2),
                Ok((top.min(30), vec![(1..=top).rev().take(30).sum(); 2]))
            );
        }
        Ok(())
    });
}

#[test]
fn the_host_waits_once_for_each_batch() {
    each_compute_backend(|gpu| {
        let gpu = options(gpu.backend()).profile(true).open()?;
        // The host learns of the end only by waiting, so the rounds that it queued show where it waited.
        for (top, queued) in [
            (1, 2),
            (2, 2),
            (3, 2 + 4),
            (7, 2 + 4 + 6),
            (21, 2 + 4 + 6 + 8 + 10),
        ] {
            assert_eq!(
                drain(&gpu, &mut gpu.upload(&[top])?, &mut gpu.zeros(1)?)?,
                top
            );
            let mut calls = Vec::from_iter(gpu.take_profile()?.timings().iter().map(Timing::calls));
            calls.sort();
            assert_eq!(calls, [1, 1, 1, queued, queued, queued]);
        }
        Ok(())
    });
}

#[test]
fn a_counter_on_the_device_needs_no_task_of_its_own() {
    #[kernel]
    fn count(a: &mut [u32], o: &mut [u32]) -> u32 {
        let (mut left, mut rounds) = (highest(a), 0);
        while left > 0 && rounds < 30 {
            left = highest(a) - 1;
            a.iter_mut().for_each(|x| *x = left.min(*x));
            rounds += 1;
        }
        o.fill(rounds);
        rounds
    }
    assert!(is_batched(count::KERNEL));
    assert_eq!(tasks(count::KERNEL), "PssPsPsPs");
    each_gl_backend(|gpu| {
        for top in ROUNDS {
            assert_eq!(
                run(gpu, count, top, 1),
                Ok((top.min(30), vec![top.min(30)]))
            );
        }
        Ok(())
    });
}

#[test]
fn each_way_out_keeps_its_own_values() {
    #[kernel]
    fn ways(a: &mut [u32], o: &mut [u32]) -> (usize, u32) {
        let (mut rounds, mut pair) = (0, [1u32, 0]);
        let why = loop {
            rounds += 1;
            let left = highest(a);
            if left == 0 {
                break 1000;
            }
            pair[rounds % 2] += 3;
            lower(a);
            if rounds == 12 {
                return (rounds, left);
            }
            o[0] += left;
            if o[0] == 22 {
                break 2000;
            }
            pair[0] += 1;
        };
        (rounds, why + 10 * pair[0] + pair[1])
    }
    assert!(is_batched(ways::KERNEL));
    each_gl_backend(|gpu| {
        assert_eq!(run(gpu, ways, 1, 1), Ok(((2, 1023), vec![1])));
        assert_eq!(run(gpu, ways, 7, 1), Ok(((4, 2106), vec![22])));
        assert_eq!(run(gpu, ways, 40, 1), Ok(((12, 29), vec![385])));
        assert!(ROUNDS.iter().all(|top| run(gpu, ways, *top, 1).is_ok()));
        Ok(())
    });
}

#[test]
fn a_serial_for_may_break_or_run_out() {
    #[kernel]
    fn limited(a: &mut [u32], o: &mut [u32]) -> usize {
        let mut done = 0;
        #[serial]
        for round in 0..o.len() {
            if round % 2 == 0 {
                lower(a);
            } else {
                a.iter_mut().for_each(|x| *x -= (*x).min(1));
            }
            o[round] = highest(a) + 1;
            if o[round] == 1 {
                break;
            }
            done = round + 1;
        }
        done
    }
    assert!(is_batched(limited::KERNEL));
    each_gl_backend(|gpu| {
        assert_eq!(run(gpu, limited, 3, 5), Ok((2, vec![3, 2, 1, 0, 0])));
        for (top, len) in ROUNDS
            .into_iter()
            .flat_map(|top| [(top, 0), (top, 4), (top, 12)])
        {
            assert_eq!(
                run(gpu, limited, top, len).map(|outcome| outcome.0),
                Ok(len.min(top.saturating_sub(1) as usize))
            );
        }
        Ok(())
    });
}

#[test]
fn the_host_panics_only_in_rounds_that_are_real() {
    #[kernel]
    fn logged(a: &mut [u32], log: &mut [u32]) -> usize {
        let (mut left, mut rounds) = (highest(a), 0);
        while left > 0 {
            lower(a);
            left = highest(a);
            log[rounds] = left;
            rounds += 1;
        }
        rounds
    }
    assert!(is_batched(logged::KERNEL));
    each_gl_backend(|gpu| {
        for top in ROUNDS {
            assert_eq!(
                run(gpu, logged, top, top as usize),
                Ok((top as usize, (0..top).rev().collect()))
            );
        }
        assert_panic(run(gpu, logged, 9, 8), "the len is 8 but the index is 8");
        Ok(())
    });

    #[kernel]
    fn copied(a: &mut [u32], o: &mut [u32]) {
        while a[1] > 0 {
            for i in 0..a.len() {
                o[i] += a[i];
            }
            lower(a);
        }
    }
    assert!(is_batched(copied::KERNEL));
    each_gl_backend(|gpu| {
        assert_eq!(run(gpu, copied, 0, 299), Ok(((), vec![0; 299])));
        assert_panic(
            run(gpu, copied, 1, 299),
            "the len is 299 but the index is 299",
        );
        Ok(())
    });
}

#[test]
fn the_host_does_not_run_into_what_an_exit_keeps_it_from() {
    #[kernel]
    fn tally(a: &mut [u32], o: &mut [u32]) -> [u32; 3] {
        let (mut seen, n) = ([0; 3], o.len());
        #[serial]
        for round in 0..100 {
            let left = highest(a);
            if round >= 3 || round > n || left == 0 {
                break;
            }
            seen[round] += 1 + round as u32;
            for i in 0..n - round {
                o[i] += left;
            }
            lower(a);
        }
        seen
    }
    assert!(is_batched(tally::KERNEL));
    each_gl_backend(|gpu| {
        assert_eq!(run(gpu, tally, 9, 3), Ok(([1, 2, 3], vec![24, 17, 9])));
        assert_eq!(run(gpu, tally, 2, 3), Ok(([1, 2, 0], vec![3, 3, 2])));
        assert_eq!(run(gpu, tally, 9, 0), Ok(([1, 0, 0], vec![])));
        Ok(())
    });

    #[kernel]
    fn all_but_last(a: &mut [u32], o: &mut [u32]) {
        let (n, mut left) = (o.len(), highest(a));
        loop {
            if (n == 0) | (left == 0) {
                break;
            }
            lower(a);
            left = highest(a);
            for i in 0..n - 1 {
                o[i] += 1;
            }
        }
    }
    each_gl_backend(|gpu| {
        assert_eq!(run(gpu, all_but_last, 5, 2), Ok(((), vec![5, 0])));
        let gpu = options(gpu.backend()).profile(true).open()?;
        all_but_last(&gpu, &mut gpu.upload(&[5])?, &mut gpu.zeros(0)?)?;
        // The first maximum, the end of that reduction, and the test.
        assert_eq!(
            gpu.take_profile()?
                .timings()
                .iter()
                .map(Timing::calls)
                .sum::<u64>(),
            3
        );
        Ok(())
    });
}

#[test]
fn the_device_panics_only_in_rounds_that_are_real() {
    #[kernel]
    fn divide(a: &mut [u32], o: &mut [u32]) {
        let mut left = highest(a);
        while left != 4 {
            o.iter_mut().for_each(|x| *x += 60 / (left + *x / 1000));
            lower(a);
            left = highest(a);
            assert!(left != 3);
        }
    }
    assert!(is_batched(divide::KERNEL));
    each_gl_backend(|gpu| {
        assert_eq!(run(gpu, divide, 6, 1), Ok(((), vec![22])));
        assert_panic(run(gpu, divide, 3, 1), "divide by zero");
        Ok(())
    });
}

#[test]
fn a_test_in_two_parts_does_not_cut_the_last_round_short() {
    #[kernel]
    fn two_tests(a: &mut [u32], o: &mut [u32]) -> usize {
        let mut rounds = 0;
        loop {
            let left = highest(a);
            lower(a);
            if left == 1 {
                break;
            }
            rounds += 12 / o.len();
            if left == 0 {
                break;
            }
        }
        rounds
    }
    assert!(is_batched(two_tests::KERNEL));
    each_gl_backend(|gpu| {
        assert_eq!(run(gpu, two_tests, 1, 0), Ok((0, vec![])));
        assert_eq!(run(gpu, two_tests, 4, 1), Ok((36, vec![0])));
        assert_panic(run(gpu, two_tests, 2, 0), "divide by zero");
        Ok(())
    });
}

#[test]
fn rounds_may_allocate_and_take_their_counts_from_the_device() {
    #[kernel]
    fn shrink(len: usize, a: &mut [u32], o: &mut [u32]) {
        let mut left = highest(a);
        while left > 0 {
            let ones = vec![1; len];
            for i in 0..left as usize {
                o[i] += ones[len - 1 - i];
            }
            lower(a);
            left = highest(a);
        }
    }
    assert!(is_batched(shrink::KERNEL));
    each_gl_backend(|gpu| {
        assert_eq!(
            run(gpu, |gpu, a, o| shrink(gpu, 9, a, o), 3, 4),
            Ok(((), vec![3, 2, 1, 0]))
        );
        // No device has a buffer this long.
        assert_eq!(
            run(gpu, |gpu, a, o| shrink(gpu, u32::MAX as usize, a, o), 0, 1),
            Ok(((), vec![0]))
        );
        Ok(())
    });
}

#[test]
fn sizes_that_would_overlap_matter_only_in_a_real_round() {
    #[kernel]
    fn strided(stride: usize, a: &mut [u32], o: &mut [u32]) {
        while highest(a) > 0 {
            for y in 0..o.len() / 3 {
                for x in 0..2 {
                    o[y * stride + x] = o[y * stride + x] * 2 + 1;
                }
            }
            lower(a);
        }
    }
    assert!(is_batched(strided::KERNEL) && notes(strided::KERNEL, "keep iterations apart") > 0);
    each_gl_backend(|gpu| {
        assert_eq!(
            run(gpu, |gpu, a, o| strided(gpu, 3, a, o), 3, 6),
            Ok(((), vec![7, 7, 0, 7, 7, 0]))
        );
        assert_eq!(
            run(gpu, |gpu, a, o| strided(gpu, 1, a, o), 0, 6),
            Ok(((), vec![0; 6]))
        );
        Ok(())
    });
}

#[test]
fn a_batched_loop_starts_afresh_within_another() {
    #[kernel]
    fn refill(a: &mut [u32], o: &mut [u32]) -> u32 {
        let mut total = 0;
        #[serial]
        for pass in 0..o.len() {
            while highest(a) > 0 {
                lower(a);
                total += 1;
            }
            o[pass] = total;
            a.fill(pass as u32);
        }
        // This takes `total` to the device, which the loop above cannot have.
        loop {
            if highest(a) == 0 {
                total += 100;
                break total;
            }
            lower(a);
        }
    }
    assert!(is_batched(refill::KERNEL));
    each_gl_backend(|gpu| {
        assert_eq!(run(gpu, refill, 7, 4), Ok((110, vec![7, 7, 8, 10])));
        Ok(())
    });
}

#[test]
fn other_loops_wait_in_each_round() {
    #[kernel]
    fn prints(a: &mut [u32], _o: &mut [u32]) {
        while highest(a) > 0 {
            println!("once more");
            lower(a);
        }
    }
    #[kernel]
    fn branches(a: &mut [u32], o: &mut [u32]) {
        while highest(a) > 0 {
            if a[2] > 0 {
                o.iter_mut().for_each(|x| *x += 1);
            }
            lower(a);
        }
    }
    #[kernel]
    fn grows(a: &mut [u32], o: &mut [u32]) {
        let mut len = 1;
        while highest(a) > 0 {
            let ones = vec![1; len];
            o[0] += ones[len - 1] * len as u32;
            len *= 2;
            lower(a);
        }
    }
    #[kernel]
    fn in_doubles(a: &mut [u32], _o: &mut [u32]) {
        while (highest(a) as f64) > 0.5 {
            lower(a);
        }
    }
    assert!(
        ![
            prints::KERNEL,
            branches::KERNEL,
            grows::KERNEL,
            in_doubles::KERNEL
        ]
        .into_iter()
        .any(is_batched)
    );
    assert!(!in_doubles::KERNEL.needs_f64());
    each_gl_backend(|gpu| {
        assert_eq!(run(gpu, branches, 5, 1), Ok(((), vec![2])));
        assert_eq!(run(gpu, grows, 5, 1), Ok(((), vec![31])));
        Ok(())
    });
}
