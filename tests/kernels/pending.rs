//! Results and elements that are collected later.

use std::time::{Duration, Instant};

use vitric::glam::Vec2;
use vitric::{Device, Error, OnDevice, Pending, device, kernel};

use crate::harness::{each_backend, each_gl_backend, options};

#[kernel]
fn step(x: &mut [u32]) -> u32 {
    let mut total = 0;
    for x in x {
        *x += 1;
        total += *x;
    }
    total
}

#[kernel]
fn pick(x: &[u32], picks: &[u32]) -> u32 {
    picks.iter().map(|at| x[*at as usize]).sum()
}

#[kernel]
fn poke(x: &mut [u32], at: &[u32]) {
    x[at[0] as usize] = 1;
}

#[kernel]
fn divide(a: u32, b: u32) -> u32 {
    a / b
}

/// Queues a kernel that panics on the device, and names `index`.
fn fail(gpu: &Device, index: u32) -> Result<(), Error> {
    poke(gpu, &mut gpu.zeros(1)?, &gpu.upload(&[index])?)
}

fn out_of_bounds(index: u32) -> String {
    format!("index out of bounds: the len is 1 but the index is {index}")
}

#[track_caller]
fn panic_of<T: std::fmt::Debug>(outcome: Result<T, Error>) -> String {
    match outcome {
        Err(Error::Panic { message, .. }) => message,
        other => panic!("expected a panic, not {other:?}"),
    }
}

#[test]
fn each_value_is_as_of_its_start_in_whatever_order_it_is_collected() {
    each_backend(|gpu| {
        let (mut x, mut started) = (gpu.zeros(1000)?, Vec::new());
        for round in 1..=100 {
            started.push((
                round,
                step::start(gpu, &mut x)?,
                x.slice(998..)?.start_to_vec()?,
            ));
        }
        drop(x);
        for (round, total, tail) in started.into_iter().rev() {
            assert_eq!(
                (tail.wait()?, total.wait()?),
                (vec![round; 2], 1000 * round)
            );
        }
        Ok(())
    });
}

#[test]
fn polling_alone_gets_there_and_a_value_outlives_its_device() {
    each_backend(|other| {
        let total = {
            let gpu = options(other.backend()).open()?;
            step::start(&gpu, &mut gpu.zeros(1 << 20)?)?
        };
        let start = Instant::now();
        while !total.is_ready() {
            assert!(
                start.elapsed() < Duration::from_secs(60),
                "it never became ready"
            );
            std::thread::yield_now();
        }
        assert_eq!(other.upload(&[7])?.get(0)?, 7);
        assert_eq!(total.wait()?, 1 << 20);
        Ok(())
    });
}

#[test]
fn the_host_s_share_of_a_result_uses_the_arguments_of_its_own_call() {
    const BIAS: f32 = 0.5;

    #[kernel]
    fn summary(x: &[f32], scale: Vec2, rounds: u32) -> (Vec2, usize, Option<u64>) {
        let mut offset = BIAS;
        #[serial]
        for _ in 0..rounds {
            offset *= 2.0;
        }
        let total: f32 = x.iter().sum();
        (
            scale * (total / x.len() as f32) + offset,
            x.len(),
            Some(total as u64 + u64::from(rounds)),
        )
    }

    each_backend(|gpu| {
        let x = gpu.upload(&[1.0, 3.0, 4.0, 8.0])?;
        let first = summary::start(gpu, &x, Vec2::new(1.0, 2.0), 1)?;
        let second = summary::start(gpu, x.slice(2..)?, Vec2::X, 3)?;
        assert_eq!(
            summary(gpu, x.slice(..1)?, Vec2::Y, 0)?,
            (Vec2::new(0.5, 1.5), 1, Some(1))
        );
        assert_eq!(first.wait()?, (Vec2::new(5.0, 9.0), 4, Some(17)));
        assert_eq!(second.wait()?, (Vec2::new(10.0, 4.0), 2, Some(15)));
        Ok(())
    });
}

#[test]
fn kernels_of_every_kind_can_be_started() {
    #[kernel(instances(u32, f32))]
    fn last<T: Copy>(x: &[T]) -> T {
        x[x.len() - 1]
    }

    #[kernel]
    fn rounds_until(limit: u32, x: &mut [u32]) -> u32 {
        let mut rounds = 0;
        while step(x) < limit {
            rounds += 1;
        }
        rounds + x[0]
    }

    #[device]
    struct Four<'a> {
        a: &'a [u32],
        b: &'a [u32],
        c: &'a [u32],
        d: &'a mut [u32],
    }

    #[kernel]
    fn pooled<'a>(four: Four<'a>) -> u32 {
        let mut total = 0;
        for i in 0..four.d.len() {
            four.d[i] = four.a[i] + four.b[i] + four.c[i];
            total += four.d[i];
        }
        total
    }

    each_backend(|gpu| {
        let gpu = &options(gpu.backend()).storage_blocks(4).open()?;
        let (x, mut y) = (gpu.upload(&[1, 2])?, gpu.zeros(2)?);
        let started: [Pending<u32>; 4] = [
            last::start(gpu, &x)?,
            divide::start(gpu, 7, 2)?,
            rounds_until::start(gpu, 10, &mut y)?,
            pooled::start(
                gpu,
                OnDevice::<Four> {
                    a: &x,
                    b: &x,
                    c: &x,
                    d: &mut y,
                },
            )?,
        ];
        assert_eq!(started.map(Pending::wait), [Ok(2), Ok(3), Ok(4 + 5), Ok(9)]);
        assert_eq!(y.to_vec()?, [3, 6]);
        Ok(())
    });
}

#[test]
fn collecting_delivers_a_panic_from_the_device_or_the_host() {
    each_backend(|gpu| {
        let x = gpu.upload(&[5])?;
        let starts: [&dyn Fn() -> Result<(), Error>; 5] = [
            &|| x.start_to_vec().unwrap().wait().map(drop),
            &|| x.slice(..0)?.start_to_vec().unwrap().wait().map(drop),
            &|| {
                step::start(gpu, &mut gpu.zeros(1)?)
                    .unwrap()
                    .wait()
                    .map(drop)
            },
            &|| divide::start(gpu, 1, 1).unwrap().wait().map(drop),
            &|| x.read(0, &mut [0]),
        ];
        for collect in starts {
            fail(gpu, 3)?;
            assert_eq!(panic_of(collect()), out_of_bounds(3));
            collect()?;
            drop(divide::start(gpu, 1, 0)?);
            assert_eq!(panic_of(collect()), "attempt to divide by zero");
            gpu.sync()?;
        }
        assert_eq!(
            panic_of(pick::start(gpu, &x, &gpu.upload(&[4])?)?.wait()),
            out_of_bounds(4)
        );
        assert_eq!(
            panic_of(divide::start(gpu, 1, 0)?.wait()),
            "attempt to divide by zero"
        );
        Ok(())
    });
}

#[test]
fn a_later_panic_neither_spoils_a_value_nor_is_lost() {
    each_backend(|gpu| {
        let before = step::start(gpu, &mut gpu.zeros(3)?)?;
        fail(gpu, 3)?;
        assert_eq!(before.wait()?, 3);
        assert_eq!(panic_of(gpu.sync()), out_of_bounds(3));
        Ok(())
    });
}

#[test]
fn a_spoilt_value_stays_an_error_after_the_delivery_and_hides_no_new_panic() {
    each_backend(|gpu| {
        let mut x = gpu.zeros(3)?;
        fail(gpu, 3)?;
        let (total, elements) = (step::start(gpu, &mut x)?, x.start_to_vec()?);
        assert_eq!(panic_of(gpu.sync()), out_of_bounds(3));
        fail(gpu, 4)?;
        assert_eq!(
            [panic_of(total.wait()), panic_of(elements.wait())],
            [3, 3].map(out_of_bounds)
        );
        assert_eq!(panic_of(gpu.sync()), out_of_bounds(4));
        Ok(())
    });
}

#[test]
fn the_earliest_panic_wins_and_the_others_are_forgotten() {
    each_backend(|gpu| {
        fail(gpu, 3)?;
        let quotient = divide::start(gpu, 1, 0)?;
        fail(gpu, 4)?;
        assert_eq!(panic_of(quotient.wait()), out_of_bounds(3));
        gpu.sync()
    });
}

#[test]
fn a_long_read_delivers_a_panic_once() {
    each_backend(|gpu| {
        let x = gpu.zeros::<u8>(7 << 20)?;
        fail(gpu, 3)?;
        assert_eq!(panic_of(x.to_vec().map(drop)), out_of_bounds(3));
        assert!(x.to_vec()? == vec![0; 7 << 20]);
        Ok(())
    });
}

#[test]
fn starting_does_not_wait_for_the_device() {
    #[kernel]
    fn churn(x: &mut [u32]) -> u32 {
        for x in &mut *x {
            for _ in 0..50_000 {
                *x = (*x ^ *x >> 7).wrapping_mul(0x9e37_79b9) | 1;
            }
        }
        x[0] % 2 + x.len() as u32
    }

    each_gl_backend(|gpu| {
        // A software renderer runs each task inside the call that queues it.
        if gpu.limits().loop_iterations().is_none() {
            let mut x = gpu.zeros(1 << 21)?;
            let result = churn(gpu, &mut x)?;
            // Another test's thread can hold the driver for longer than the kernel runs, so one try does not decide.
            for _ in 0..50 {
                let (again, head) = (churn::start(gpu, &mut x)?, x.slice(..1)?.start_to_vec()?);
                let is_running = !again.is_ready() && !head.is_ready();
                assert_eq!((again.wait()?, head.wait()?[0] % 2), (result, 1));
                if is_running {
                    return Ok(());
                }
            }
            panic!("the kernel had always finished when `start` returned");
        }
        Ok(())
    });
}

fn block_on<T: 'static>(pending: Pending<T>) -> Result<T, Error> {
    let (mut future, mut context) = (
        pending.into_future(),
        std::task::Context::from_waker(std::task::Waker::noop()),
    );
    loop {
        if let std::task::Poll::Ready(outcome) = future.as_mut().poll(&mut context) {
            return outcome;
        }
    }
}

#[test]
fn results_and_syncs_can_be_awaited() {
    each_backend(|gpu| {
        assert_eq!(block_on(step::start(gpu, &mut gpu.upload(&[1, 2])?)?)?, 5);
        fail(gpu, 7)?;
        let outcome = block_on(gpu.start_sync()?);
        assert!(
            matches!(&outcome, Err(Error::Panic { message, .. }) if *message == out_of_bounds(7)),
            "{outcome:?}"
        );
        block_on(gpu.start_sync()?)
    });
}
