//! Neighbouring parallel loops become one where that changes no value and no panic, and costs nothing.
#![allow(
    clippy::needless_range_loop,
    clippy::manual_memcpy,
    reason = "kernels loop over indices"
)]
#![allow(
    clippy::too_many_arguments,
    reason = "one kernel needs more buffers than a task can bind"
)]

use std::fmt::Debug;

use vitric::glam::Vec3;
use vitric::{Backend, Device, Error, Kernel, View, device, fetch_add, kernel};

use crate::compare::{
    LENGTHS, assert_returns, assert_same, assert_updates, assert_writes, assert_writes_as_cpu,
};
use crate::harness::{each_backend, each_gl_backend};

/// A letter for each task: `P` if it is parallel, and `s` if not.
pub fn tasks(kernel: &Kernel) -> String {
    kernel
        .tasks()
        .iter()
        .map(|task| if task.is_parallel() { 'P' } else { 's' })
        .collect()
}

pub fn notes(kernel: &Kernel, text: &str) -> usize {
    kernel
        .tasks()
        .iter()
        .flat_map(|task| task.notes())
        .filter(|(_, note)| note.contains(text))
        .count()
}

/// Asserts that `gpu` gives what `Cpu` does, and returns that. A panic is given as its line and message.
#[track_caller]
pub fn agreed<T: Debug + PartialEq>(
    gpu: &Device,
    run: impl Fn(&Device) -> Result<T, Error>,
) -> Result<T, String> {
    let outcome = |gpu: &Device| {
        run(gpu).map_err(|error| match error {
            Error::Panic { message, line, .. } => format!("line {line}: {message}"),
            other => panic!("{other}"),
        })
    };
    let right = outcome(&Device::open(Backend::Cpu).expect("the host is always there"));
    assert_eq!(outcome(gpu), right);
    right
}

#[track_caller]
pub fn assert_panic(outcome: Result<impl Debug, String>, text: &str) {
    assert!(
        outcome
            .as_ref()
            .is_err_and(|message| message.contains(text)),
        "{outcome:?} is not `{text}`"
    );
}

fn numbers(len: usize) -> Vec<i32> {
    (0..len as i32).map(|i| i * 7 % 23 - 9).collect()
}

/// What the kernel returns and leaves in `len` ones, which is as on `Cpu`.
#[track_caller]
fn run<R: Debug + PartialEq>(
    gpu: &Device,
    kernel: impl Fn(&Device, &View<i32>, &mut View<i32>) -> Result<R, Error>,
    input: &[i32],
    len: usize,
) -> Result<(R, Vec<i32>), String> {
    agreed(gpu, |gpu| {
        let (input, mut output) = (gpu.upload(input)?, gpu.upload(&vec![1; len])?);
        Ok((kernel(gpu, &input, &mut output)?, output.to_vec()?))
    })
}

#[test]
fn a_chain_is_one_task_that_moves_each_element_once() {
    #[kernel]
    fn chain(x: &[i32], y: &mut [i32]) {
        for i in 0..y.len() {
            y[i] = 3 * x[i];
        }
        for value in y.iter_mut() {
            *value = (*value - 2).max(0);
        }
        for i in 0..y.len() {
            y[i] += x[i];
        }
    }
    assert_eq!(
        (tasks(chain::KERNEL), notes(chain::KERNEL, "fused")),
        ("P".into(), 2)
    );
    assert_eq!(
        notes(chain::KERNEL, "saves 3 of the loads and 2 of the stores"),
        1
    );
    assert_eq!(
        chain::KERNEL.tasks()[0].bindings()[1].access(),
        vitric::Access::Write
    );
    each_backend(|gpu| {
        for len in LENGTHS {
            let (x, mut y) = (gpu.upload(&numbers(len + 2))?, gpu.zeros(len)?);
            chain(gpu, &x, &mut y)?;
            assert_same(
                &y.to_vec()?,
                &Vec::from_iter(numbers(len).iter().map(|x| (3 * x - 2).max(0) + x)),
            );
        }
        Ok(())
    });
    each_gl_backend(|gpu| {
        assert_panic(
            run(gpu, chain, &[1, 2], 3),
            "the len is 2 but the index is 2",
        );
        Ok(())
    });
}

#[device]
fn axpy(a: i32, x: &[i32], y: &mut [i32]) {
    y.iter_mut().zip(x).for_each(|(y, x)| *y += a * x);
}

#[device]
fn dot(x: &[i32], y: &[i32]) -> i32 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

#[test]
fn counts_that_may_differ_give_one_choice_on_the_host() {
    #[kernel]
    fn update(x: &[i32], y: &mut [i32]) -> i32 {
        y.fill(2);
        axpy(3, x, y);
        dot(y, y) + 1
    }
    // The fused loop or the three, and in both cases one serial task.
    assert_eq!(tasks(update::KERNEL), "PsPPPs");
    each_gl_backend(|gpu| {
        assert_eq!(run(gpu, update, &[1, 2], 2), Ok((90, vec![5, 8])));
        assert_eq!(run(gpu, update, &[1], 2), Ok((30, vec![5, 2])));
        for (x, y) in [
            (0, 0),
            (0, 3),
            (3, 0),
            (5, 2),
            (1025, 1025),
            (1024, 1025),
            (4097, 4096),
        ] {
            assert!(run(gpu, update, &numbers(x), y).is_ok());
        }
        Ok(())
    });
}

#[test]
fn counts_that_are_provably_equal_need_no_choice() {
    #[kernel]
    fn update(x: &[i32], y: &mut [i32]) -> i32 {
        assert_eq!(x.len(), y.len());
        y.fill(2);
        axpy(3, x, y);
        dot(y, x)
    }
    assert_eq!(tasks(update::KERNEL), "Ps");
    each_gl_backend(|gpu| {
        assert_eq!(run(gpu, update, &[1, 2], 2), Ok((21, vec![5, 8])));
        Ok(())
    });
}

#[test]
fn reductions_share_a_loop_unless_one_needs_another() {
    #[kernel]
    fn survey(a: &[i32]) -> (i32, usize, usize, i32, i32) {
        let sum: i32 = a.iter().sum();
        let positive = a.iter().filter(|x| **x > 0).count();
        let even = a.iter().filter(|x| **x % 2 == 0).count();
        let highest = a.iter().fold(0, |m, x| m.max(*x));
        (
            sum,
            positive,
            even,
            highest,
            a.iter().map(|x| highest - x).sum(),
        )
    }
    assert_eq!(tasks(survey::KERNEL), "PsPs");
    assert_returns(
        survey,
        &[(&[], (0, 0, 0, 0, 0)), (&[3, -4, 6, 1], (6, 3, 2, 6, 18))],
    );
}

#[test]
fn nests_are_fused_at_their_depth_and_stay_collapsed() {
    #[kernel]
    fn shade(a: &[i32], o: &mut [i32]) {
        let (w, h) = (a.len() / 3, o.len() / 20);
        for y in 0..h {
            for x in 0..w {
                o[y * w + x] = a[x] + y as i32;
            }
        }
        for y in 0..h {
            for x in 0..w {
                o[y * w + x] *= 2;
            }
        }
    }
    assert_eq!(
        (
            notes(shade::KERNEL, "fused"),
            notes(shade::KERNEL, "saves 1 of the loads")
        ),
        (1, 1)
    );
    assert_eq!(
        notes(shade::KERNEL, "merged with the one around it"),
        tasks(shade::KERNEL).len()
    );
    assert_writes_as_cpu(shade, shade::cpu, &numbers(57), 700);
}

#[test]
fn a_continue_skips_only_its_own_loop() {
    #[kernel]
    fn skip(o: &mut [i32]) {
        for x in o.iter_mut() {
            *x += 10;
            if *x % 2 == 0 {
                continue;
            }
            *x = -*x;
        }
        for x in o.iter_mut() {
            *x += 1;
            if *x > 12 {
                continue;
            }
            *x *= 2;
        }
        o.iter_mut().for_each(|x| *x += 100);
    }
    assert_eq!(tasks(skip::KERNEL), "P");
    assert_updates(skip, &[0, 1, 2], &[122, 80, 113]);
}

#[test]
fn fields_and_neighbouring_elements_are_told_apart() {
    #[device(pod)]
    #[derive(Debug)]
    struct Body {
        at: Vec3,
        speed: Vec3,
    }
    #[kernel]
    fn step(bodies: &mut [Body]) {
        bodies.iter_mut().for_each(|body| {
            *body = Body {
                at: body.speed,
                speed: body.at,
            }
        });
        bodies.iter_mut().for_each(|body| body.speed.y -= 1.0);
        bodies.iter_mut().for_each(|body| body.at += body.speed);
    }
    assert_eq!(tasks(step::KERNEL), "P");
    let before = Body {
        at: Vec3::new(1.0, 2.0, 3.0),
        speed: Vec3::X,
    };
    assert_updates(
        step,
        &[before],
        &[Body {
            at: Vec3::new(2.0, 1.0, 3.0),
            speed: Vec3::new(1.0, 1.0, 3.0),
        }],
    );

    #[kernel]
    fn pairs(o: &mut [u8]) {
        let half = o.len() / 2;
        for i in 0..half {
            o[2 * i] = o[2 * i].wrapping_add(200);
            o[2 * i + 1] /= 2;
        }
        for i in 0..half {
            o[2 * i] = o[2 * i] / 2 + o[2 * i + 1];
        }
    }
    assert_eq!(tasks(pairs::KERNEL), "P");
    assert_updates(pairs, &[100, 8, 2, 4, 9], &[26, 4, 103, 2, 9]);
}

#[test]
fn a_store_is_forwarded_only_where_nothing_may_come_between() {
    #[kernel]
    fn rows(a: &[i32], o: &mut [i32]) {
        for i in 0..a.len() {
            let row = &mut o[4 * i..4 * i + 4];
            row[0] = 5;
            row[1] = 6;
            row[a[i] as usize % 4] += 1;
            row[1] = row[0];
            row[2] = 1;
            for _ in 0..a[i] {
                row[3] += row[2];
                row[2] += 1;
            }
            row[2] = row[3] * 2;
        }
    }
    assert_writes(rows, &[0, 1, 3], &[6, 6, 0, 0, 5, 5, 2, 1, 5, 5, 14, 7]);
}

#[test]
fn scratch_that_lives_within_the_fused_loop_is_never_stored() {
    #[kernel]
    fn squares(a: &[i32]) -> i32 {
        let doubled: Vec<i32> = a.iter().map(|x| 2 * x).collect();
        let mut shifted = vec![1; a.len()];
        axpy(1, &doubled, &mut shifted);
        dot(&shifted, &doubled)
    }
    assert_eq!(
        (
            tasks(squares::KERNEL),
            squares::KERNEL.tasks()[0].bindings().len()
        ),
        ("Ps".into(), 1)
    );
    assert_returns(squares, &[(&[], 0), (&[1, 2], 26)]);

    #[kernel]
    fn recur(a: &[i32], o: &mut [i32]) {
        let mut last = a.to_vec();
        #[serial]
        for _ in 0..3 {
            axpy(1, &last, o);
            last.iter_mut().for_each(|x| *x *= 2);
        }
    }
    assert_writes(recur, &[1, 2], &[7, 14]);
}

#[test]
fn loops_that_see_each_other_or_would_cost_more_stay_apart() {
    #[kernel]
    fn mirror(o: &mut [i32]) -> i32 {
        let (n, mut sum) = (o.len(), 0);
        o.iter_mut().for_each(|x| *x += 1);
        for i in 0..n {
            sum += o[n - 1 - i] * i as i32;
        }
        sum
    }
    #[kernel]
    fn shifted(a: &[i32], o: &mut [i32]) {
        for i in 0..a.len() {
            o[i] += a[i];
        }
        for i in 0..a.len() {
            o[i + 1] += a[i];
        }
    }
    #[kernel]
    fn overwritten(a: &[i32], o: &mut [i32]) {
        for i in 0..a.len() {
            o[i + 1] = a[i];
        }
        for i in 0..a.len() {
            o[i] = -a[i];
        }
    }
    #[kernel]
    fn sorted(a: &[i32], o: &mut [i32]) {
        let mut next = 0usize;
        for &x in a {
            if x < 0 {
                o[fetch_add(&mut next, 1)] = -1;
            }
        }
        for &x in a {
            if x > 0 {
                o[fetch_add(&mut next, 1)] = 1;
            }
        }
    }
    #[kernel]
    fn many(
        a: &[i32],
        b: &[i32],
        c: &[i32],
        d: &[i32],
        e: &[i32],
        f: &[i32],
        x: &mut [i32],
        y: &mut [i32],
    ) {
        for i in 0..x.len() {
            x[i] = a[i] + b[i] + c[i];
        }
        for i in 0..x.len() {
            y[i] = d[i] + e[i] + f[i];
        }
    }
    for kernel in [
        mirror::KERNEL,
        shifted::KERNEL,
        overwritten::KERNEL,
        sorted::KERNEL,
        many::KERNEL,
    ] {
        assert_eq!(notes(kernel, "fused"), 0, "{}", kernel.name());
    }
    assert_writes(shifted, &[1, 2], &[1, 3, 2]);
    assert_writes(overwritten, &[1, 2], &[-1, -2, 2]);
    assert_writes(sorted, &[1, -1, 1, -1], &[-1, -1, 1, 1]);
}

#[test]
fn the_first_panic_stays_the_first() {
    #[kernel]
    fn check_between(a: &[i32], o: &mut [i32]) {
        for i in 0..o.len() {
            o[i] = 100 / (i as i32 - a.len() as i32 - 2);
        }
        for i in 0..o.len() {
            o[i] += a[i];
        }
    }
    assert!(
        notes(
            check_between::KERNEL,
            "fused with the one before it, if the host finds"
        ) > 0
    );
    each_gl_backend(|gpu| {
        assert_eq!(
            run(gpu, check_between, &[1, 2], 2),
            Ok(((), vec![-24, -31]))
        );
        assert_panic(
            run(gpu, check_between, &[1, 2], 3),
            "the len is 2 but the index is 2",
        );
        assert_panic(run(gpu, check_between, &[1, 2], 5), "divide by zero");
        Ok(())
    });

    #[kernel]
    fn both_fail(a: &[i32], o: &mut [i32]) {
        for i in 0..a.len() {
            o[i] = 100 / a[i];
        }
        for i in 0..a.len() {
            assert!(o[i] > 0);
        }
    }
    assert_eq!(notes(both_fail::KERNEL, "fused"), 0);
    each_gl_backend(|gpu| {
        assert_panic(
            run(gpu, both_fail, &[vec![-1; 3000], vec![0]].concat(), 3001),
            "divide by zero",
        );
        Ok(())
    });

    #[kernel]
    fn load_between(a: &[i32], o: &mut [i32]) {
        o.iter_mut().for_each(|x| *x = 6 / (*x - a.len() as i32));
        let step = a[1];
        o.iter_mut().for_each(|x| *x += step);
    }
    each_gl_backend(|gpu| {
        assert_eq!(run(gpu, load_between, &[0, 10, 0], 1), Ok(((), vec![7])));
        assert_panic(run(gpu, load_between, &[0], 1), "divide by zero");
        assert_panic(
            run(gpu, load_between, &[], 1),
            "the len is 0 but the index is 1",
        );
        Ok(())
    });
}
