//! A kernel panics where its Rust would, and only there, and the error has Rust's message and place.
#![allow(
    clippy::needless_range_loop,
    clippy::manual_memcpy,
    reason = "kernels loop over indices"
)]

use std::fmt::Debug;

use vitric::glam::IVec2;
use vitric::{Backend, Device, Error, View, device, kernel};

use crate::compare::{assert_returns, assert_writes};
use crate::harness::{Outcome, each_backend, each_gl_backend, options};

const DIVISION_BY_ZERO: &str = "attempt to divide by zero";

fn out_of_bounds(len: usize, index: usize) -> String {
    format!("index out of bounds: the len is {len} but the index is {index}")
}

/// Asserts that `result` is a panic on a line of this file that holds `code`, and returns the message.
#[track_caller]
fn panic_at(code: &str, result: Result<impl Debug, Error>) -> String {
    let Err(Error::Panic {
        message,
        file,
        line,
        ..
    }) = result
    else {
        panic!("no panic at `{code}`: {result:?}")
    };
    assert_eq!(file, file!());
    let source = include_str!("panics.rs")
        .lines()
        .nth(line as usize - 1)
        .unwrap_or_default();
    assert!(
        source.contains(code),
        "`{message}` is reported at `{source}`, not at `{code}`"
    );
    message
}

/// Asserts, for each input, that `kernel` with four zeros as its output panics at that code with that message.
fn assert_panics(
    kernel: impl Fn(&Device, &View<i32>, &mut View<i32>) -> Outcome,
    cases: &[(&[i32], &str, &str)],
) {
    each_backend(|gpu| {
        for &(input, code, message) in cases {
            let (a, mut o) = (gpu.upload(input)?, gpu.zeros(4)?);
            kernel(gpu, &a, &mut o)?;
            assert_eq!(panic_at(code, gpu.sync()), message);
        }
        Ok(())
    });
}

#[kernel]
fn gather(a: &[i32], o: &mut [i32]) {
    for i in 0..a.len() {
        let value = a[a[i] as usize];
        o[i] = value;
    }
}

#[test]
fn a_read_or_a_write_past_the_end_panics() {
    assert_panics(
        gather,
        &[
            (&[0, 3, 1], "a[a[i] as usize]", &out_of_bounds(3, 3)),
            (
                &[i32::MAX],
                "a[a[i] as usize]",
                &out_of_bounds(1, i32::MAX as usize),
            ),
            // Four times this index wraps to zero in 32 bits.
            (&[1 << 30], "a[a[i] as usize]", &out_of_bounds(1, 1 << 30)),
            (&[0; 5], "o[i] = value", &out_of_bounds(4, 4)),
        ],
    );
}

#[test]
fn a_negative_index_panics() {
    each_backend(|gpu| {
        let (a, mut o) = (gpu.upload(&[0, -1])?, gpu.zeros(2)?);
        gather(gpu, &a, &mut o)?;
        panic_at("a[a[i] as usize]", gpu.sync());
        Ok(())
    });
}

#[test]
fn serial_code_atomics_and_unused_reads_are_checked() {
    #[kernel]
    fn count(a: &[i32], o: &mut [i32]) {
        let start = a[0] as usize;
        let _unused = a[start];
        for i in 1..a.len() {
            o[a[i] as usize] += 1;
        }
    }
    assert_panics(
        count,
        &[
            (&[], "a[0]", &out_of_bounds(0, 0)),
            (&[7], "a[start]", &out_of_bounds(1, 7)),
            (&[0, 3, 4, 3], "+= 1", &out_of_bounds(4, 4)),
        ],
    );
}

#[test]
fn local_arrays_are_checked() {
    #[kernel]
    fn look_up(a: &[i32], o: &mut [i32]) {
        for i in 0..o.len() {
            let mut table = [[1, 2, 3], [4, 5, 6]];
            table[a[0] as usize][0] = 9;
            o[i] = table[0][a[1] as usize];
        }
    }
    assert_panics(
        look_up,
        &[
            (&[2, 0], "= 9", &out_of_bounds(2, 2)),
            (&[1, 3], "table[0]", &out_of_bounds(3, 3)),
        ],
    );
}

#[test]
fn sub_slices_are_checked_when_made_and_against_their_own_length() {
    #[device]
    fn second(of: &[i32]) -> i32 {
        of[1]
    }
    #[kernel]
    fn cut(a: &[i32], o: &mut [i32]) {
        for i in 0..o.len() {
            let part = &a[a[0] as usize..a[1] as usize];
            let tail = &a[a[2] as usize..];
            o[i] = second(part) + tail.len() as i32;
        }
    }
    assert_panics(
        cut,
        &[
            (
                &[0, 4, 0],
                "let part",
                "range end index 4 out of range for slice of length 3",
            ),
            (
                &[2, 1, 0],
                "let part",
                "slice index starts at 2 but ends at 1",
            ),
            (
                &[0, 2, 4],
                "let tail",
                "range start index 4 out of range for slice of length 3",
            ),
            (&[1, 2, 3], "of[1]", &out_of_bounds(1, 1)),
        ],
    );
}

#[test]
fn a_view_is_checked_against_its_own_length() {
    each_backend(|gpu| {
        let (a, mut o) = (gpu.upload(&[0, 0, 0, 2, 0])?, gpu.upload(&[7; 4])?);
        gather(gpu, a.slice(2..4)?, &mut o)?;
        assert_eq!(
            panic_at("a[a[i] as usize]", gpu.sync()),
            out_of_bounds(2, 2)
        );
        gather(gpu, a.slice(0..3)?, o.slice_mut(1..3)?)?;
        assert_eq!(panic_at("o[i] = value", gpu.sync()), out_of_bounds(2, 2));
        assert_eq!(o.get(3)?, 7);
        Ok(())
    });
}

#[test]
fn division_by_zero_and_overflowing_division_panic() {
    #[kernel]
    fn divide(a: &[i32], o: &mut [i32]) {
        for i in 0..o.len() {
            o[i] = a[0] / a[1];
            o[i] ^= a[0] % a[2];
            o[i] ^= (a[0] as u32 / a[3] as u32) as i32;
            o[i] ^= (i % a[4] as usize) as i32;
        }
    }
    let remainder_by_zero = "attempt to calculate the remainder with a divisor of zero";
    assert_panics(
        divide,
        &[
            (&[5, 0, 0, 0, 0], "a[0] / a[1]", DIVISION_BY_ZERO),
            (
                &[i32::MIN, -1, 1, 1, 1],
                "a[0] / a[1]",
                "attempt to divide with overflow",
            ),
            (&[5, 1, 0, 1, 1], "a[0] % a[2]", remainder_by_zero),
            (
                &[i32::MIN, 1, -1, 1, 1],
                "a[0] % a[2]",
                "attempt to calculate the remainder with overflow",
            ),
            (&[5, 1, 1, 0, 1], "a[3]", DIVISION_BY_ZERO),
            (&[5, 1, 1, 1, 0], "a[4]", remainder_by_zero),
        ],
    );
}

#[test]
fn dividing_a_vector_by_a_zero_component_panics() {
    #[kernel]
    fn divide(a: &[IVec2]) -> IVec2 {
        a[0] / a[1]
    }
    each_backend(|gpu| {
        let a = gpu.upload(&[IVec2::ONE, IVec2::X])?;
        // On `Cpu` the place is inside glam.
        let result = divide(gpu, &a);
        assert!(
            matches!(&result, Err(Error::Panic { message, .. }) if message == DIVISION_BY_ZERO),
            "{result:?}"
        );
        Ok(())
    });
}

#[test]
fn arithmetic_on_arguments_panics_only_if_it_is_reached() {
    #[kernel]
    fn share(total: i32, among: i32, a: &[i32], o: &mut [i32]) {
        for i in 0..a.len() {
            if a[i] > 0 {
                o[i] = total / among;
            }
        }
    }
    assert_panics(
        |gpu, a, o| share(gpu, 6, 0, a, o),
        &[(&[0, 1], "total / among", DIVISION_BY_ZERO)],
    );
    each_backend(|gpu| {
        let (a, mut o) = (gpu.upload(&[0, 0, 0])?, gpu.upload(&[7])?);
        share(gpu, 6, 0, &a, &mut o)?;
        share(gpu, 6, 0, a.slice(0..0)?, &mut o)?;
        assert_eq!(o.to_vec()?, [7]);
        Ok(())
    });
}

#[test]
fn guarded_indices_and_divisions_do_not_panic() {
    #[device]
    fn get_or(a: &[i32], i: usize, otherwise: i32) -> i32 {
        if i >= a.len() {
            return otherwise;
        }
        a[i]
    }
    #[kernel]
    fn guarded(a: &[i32], o: &mut [[i32; 4]]) {
        for i in 0..o.len() + 3 {
            if i >= o.len() {
                continue;
            }
            let x = if i < a.len() { a[i] } else { 0 };
            let mut end = i;
            while end < a.len() && a[end] != 0 {
                end += 1;
            }
            o[i] = [
                get_or(a, i + 1, -1),
                if x != 0 { 12 / x } else { 99 },
                (x == 0 || 12 % x == 0) as i32,
                end as i32,
            ];
        }
        for i in a.len()..1 {
            o[i + 100][0] = a[100];
        }
    }
    assert_writes(
        guarded,
        &[5, 0, 4],
        &[[0, 2, 0, 1], [4, 99, 1, 1], [-1, 3, 1, 3], [-1, 99, 1, 3]],
    );
}

#[test]
fn a_panic_ends_loops_that_only_it_can_end() {
    #[kernel]
    fn search(a: &[i32], o: &mut [i32]) {
        for i in 0..o.len() {
            let mut at = 0;
            while a[at] != 7 {
                at += 1;
            }
            o[i] = at as i32;
        }
        let mut round = 0;
        while o[0] != 9 {
            for i in 0..o.len() {
                o[i] = a[round];
            }
            round += 1;
        }
    }
    assert_panics(
        search,
        &[
            (&[1, 2], "a[at]", &out_of_bounds(2, 2)),
            (&[7, 1, 2], "a[round]", &out_of_bounds(3, 3)),
        ],
    );
}

#[kernel]
fn total(a: &[i32]) -> i32 {
    let mut sum = 0;
    for i in 0..a.len() {
        sum += 100 / a[i];
    }
    sum
}

#[test]
fn one_failing_iteration_among_many_fails_a_reduction() {
    each_backend(|gpu| {
        let a = gpu.upload(&[vec![50; 70_000], vec![0]].concat())?;
        assert_eq!(panic_at("100 / a[i]", total(gpu, &a)), DIVISION_BY_ZERO);
        assert_eq!(total(gpu, a.slice(0..70_000)?)?, 140_000);
        Ok(())
    });
}

#[test]
fn the_next_call_that_waits_delivers_a_panic_once() {
    each_backend(|gpu| {
        let (bad, good, mut o) = (gpu.upload(&[9])?, gpu.upload(&[1, 1])?, gpu.zeros(2)?);
        let waits: [&dyn Fn() -> Outcome; 4] = [
            &|| gpu.sync(),
            &|| good.to_vec().map(drop),
            &|| good.get(0).map(drop),
            &|| total(gpu, &good).map(drop),
        ];
        for wait in waits {
            gather(gpu, &bad, &mut o)?;
            gather(gpu, &good, &mut o)?;
            assert_eq!(panic_at("a[a[i] as usize]", wait()), out_of_bounds(1, 9));
            wait()?;
        }
        Ok(())
    });
}

#[test]
fn of_two_queued_panics_the_first_is_delivered() {
    each_backend(|gpu| {
        let (first, second, mut o) = (gpu.upload(&[9])?, gpu.upload(&[0])?, gpu.zeros(1)?);
        gather(gpu, &first, &mut o)?;
        assert_eq!(
            panic_at("a[a[i] as usize]", total(gpu, &second)),
            out_of_bounds(1, 9)
        );
        Ok(())
    });
}

#[test]
fn the_device_and_other_buffers_survive_a_panic() {
    each_backend(|gpu| {
        let (before, mut short, after) =
            (gpu.upload(&[1, 2])?, gpu.zeros(2)?, gpu.upload(&[1, 0])?);
        let long = gpu.upload(&[5; 10_000])?;
        gather(gpu, &long, &mut short)?;
        assert!(
            panic_at("o[i] = value", gpu.sync())
                .starts_with("index out of bounds: the len is 2 but")
        );
        assert_eq!(
            [before.to_vec()?, after.to_vec()?, long.to_vec()?],
            [vec![1, 2], vec![1, 0], vec![5; 10_000]]
        );
        gather(gpu, &after, &mut short)?;
        assert_eq!(short.to_vec()?, [0, 1]);
        Ok(())
    });
}

#[test]
fn a_buffer_of_another_device_is_refused() {
    each_backend(|gpu| {
        for backend in [gpu.backend(), Backend::Cpu] {
            let other = options(backend).open()?;
            let (mut ours, mut theirs) = (gpu.upload(&[1, 0])?, other.upload(&[1, 1])?);
            for result in [
                gather(gpu, &theirs, &mut ours),
                gather(gpu, &ours, &mut theirs),
            ] {
                let error = result.expect_err("the buffer is another device's");
                assert!(error.to_string().contains("device"), "{error}");
            }
            assert_eq!([ours.to_vec()?, theirs.to_vec()?], [[1, 0], [1, 1]]);
        }
        Ok(())
    });
}

#[test]
fn a_usize_that_outgrows_32_bits_panics_on_a_gpu() {
    #[kernel]
    fn grow(a: &[u32], o: &mut [u32]) {
        for i in 0..o.len() {
            o[i] = (i * i % 1000) as u32;
        }
        o[0] = ((a[0] as usize + a[1] as usize) / 2) as u32;
        o[1] = (((a[2] as usize) << 4) >> 8) as u32;
    }
    each_gl_backend(|gpu| {
        for (input, len, code) in [
            ([0; 3], 70_000, "i * i"),
            ([u32::MAX, 1, 0], 2, "/ 2"),
            ([0, 0, 1 << 28], 2, "<< 4"),
        ] {
            let (a, mut o) = (gpu.upload(&input)?, gpu.zeros(len)?);
            grow(gpu, &a, &mut o)?;
            let message = panic_at(code, gpu.sync());
            assert!(
                message.contains("usize") && message.contains("32"),
                "{message}"
            );
        }
        let (a, mut o) = (
            gpu.upload(&[u32::MAX - 1, 1, (1 << 28) - 1])?,
            gpu.zeros(65_536)?,
        );
        grow(gpu, &a, &mut o)?;
        assert_eq!(
            [o.get(0)?, o.get(1)?, o.get(65_535)?],
            [u32::MAX / 2, (1 << 24) - 1, 225]
        );
        Ok(())
    });
}

#[test]
fn an_index_that_wraps_below_zero_may_be_compared_with_a_length() {
    #[kernel]
    fn previous(a: &[i32], o: &mut [[i32; 2]]) {
        let n = a.len();
        for i in 0..n {
            if ((i as i32 - 1) as usize) < n {
                o[i][0] = a[(i as i32 - 1) as usize];
            }
            let left = i.wrapping_sub(1);
            o[i][1] = if left < n { a[left] } else { -1 };
        }
    }
    assert_writes(previous, &[4, 5, 6], &[[0, -1], [4, 4], [5, 5]]);
}

#[test]
fn a_long_loop_gives_the_right_answer() {
    #[device]
    fn churn(mut x: u32, rounds: u32) -> u32 {
        let mut round = 0;
        while round < rounds {
            x = x.wrapping_mul(1_664_525).wrapping_add(round);
            round += 1;
        }
        x
    }
    #[kernel]
    fn long(a: &[u32]) -> u32 {
        let mut mixed = churn(1, a[0]);
        for i in 0..3 {
            let mut x = i;
            for _ in 0..a[1] {
                x = churn(x, a[2]);
            }
            mixed ^= x;
        }
        mixed
    }
    assert_returns(long, &[(&[1000, 30, 30], long::cpu(&[1000, 30, 30]))]);
    each_backend(|gpu| {
        for input in [
            [1_000_000, 0, 0],
            [0, 1, 1_000_000],
            [0, 1_000_000, 1],
            [0, 1000, 1000],
            [65_535, 0, 0],
            [65_536, 0, 0],
        ] {
            let a = gpu.upload(&input)?;
            assert_eq!(long(gpu, &a)?, long::cpu(&input), "{input:?}");
        }
        Ok(())
    });
}

#[test]
fn a_constant_index_past_the_end_panics_only_when_it_is_reached() {
    #[kernel]
    fn pick(a: &[u32]) -> u32 {
        let (mut v, w) = ([a[0]; 2], [a[0]; 2]);
        if a[0] > 0 {
            v[2usize.wrapping_add(5)] = w[vitric::glam::UVec2::splat(3)
                .max(vitric::glam::UVec2::ONE)
                .x as usize];
        }
        v[1]
    }
    each_backend(|gpu| {
        assert_eq!(pick(gpu, &gpu.upload(&[0])?)?, 0);
        assert!(matches!(
            pick(gpu, &gpu.upload(&[1])?),
            Err(vitric::Error::Panic { .. })
        ));
        Ok(())
    });
}

#[test]
fn an_index_beyond_32_bits_is_shown_whole() {
    #[kernel]
    fn look_up(at: &[i32], out: &mut [i32]) {
        for i in 0..out.len() {
            out[i] = at[at[i] as usize];
        }
    }
    each_backend(|gpu| {
        let result =
            look_up(gpu, &gpu.upload(&[-2])?, &mut gpu.zeros(1)?).and_then(|()| gpu.sync());
        assert_eq!(
            panic_at("at[at[i] as usize]", result),
            out_of_bounds(1, usize::MAX - 1)
        );
        Ok(())
    });
}
