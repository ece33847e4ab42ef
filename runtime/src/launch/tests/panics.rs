//! Which panic comes back, and from which call.

use super::kernels::{LINES_PRINTED, REVERSE, divide, poke, poke_and_print, reverse, sum};
use super::{Outcome, each_gl_backend, panic_of};
use crate::buffer::{host_slice, host_slice_mut};
use crate::launch::{launch, run_on_host};
use crate::{Backend, Device, Error};

fn poked(len: u32, index: u32) -> (&'static str, String, u32) {
    (
        "poke",
        format!("index out of bounds: the len is {len} but the index is {index}"),
        20,
    )
}

fn divided_by_zero() -> (&'static str, String, u32) {
    ("divide", "attempt to divide by zero".to_owned(), 30)
}

#[test]
fn every_call_that_waits_delivers_a_panic_once() {
    each_gl_backend(|gpu| {
        let mut x = gpu.zeros(3)?;
        let other = gpu.upload(&[7])?;
        let empty = gpu.zeros::<u32>(0)?;
        let waits: [&dyn Fn() -> Outcome; 6] = [
            &|| gpu.sync(),
            &|| other.to_vec().map(drop),
            &|| empty.to_vec().map(drop),
            &|| other.get(0).map(drop),
            &|| sum::<u32>(gpu, &other).map(drop),
            &|| divide::<u32>(gpu, 6, 3).map(drop),
        ];
        for wait in waits {
            poke(gpu, 5, &mut x)?;
            assert_eq!(panic_of(wait()), poked(3, 5));
            wait()?;
            divide::<()>(gpu, 1, 0)?;
            assert_eq!(panic_of(wait()), divided_by_zero());
            wait()?;
        }
        poke(gpu, 1, &mut x)?;
        assert_eq!((x.to_vec()?, other.to_vec()?), (vec![0, 1, 0], vec![7]));
        Ok(())
    });
}

#[test]
fn the_host_prints_nothing_after_a_task_has_panicked() {
    each_gl_backend(|gpu| {
        let mut x = gpu.zeros(3)?;
        poke_and_print(gpu, 1, &mut x)?;
        assert_eq!(LINES_PRINTED.take(), 1);
        poke_and_print(gpu, 5, &mut x)?;
        assert_eq!(
            (LINES_PRINTED.take(), panic_of(gpu.sync())),
            (0, poked(3, 5))
        );
        Ok(())
    });
}

#[test]
fn a_kernel_with_a_result_delivers_its_own_panic() {
    each_gl_backend(|gpu| {
        assert_eq!(panic_of(divide::<u32>(gpu, 1, 0)), divided_by_zero());
        assert_eq!(divide::<u32>(gpu, 6, 3)?, 2);
        Ok(())
    });
}

#[test]
fn the_earliest_panic_wins_and_the_others_are_forgotten() {
    each_gl_backend(|gpu| {
        let mut x = gpu.zeros(3)?;
        poke(gpu, 5, &mut x)?;
        poke(gpu, 6, &mut x)?;
        assert_eq!(panic_of(divide::<u32>(gpu, 1, 0)), poked(3, 5));
        gpu.sync()?;

        divide::<()>(gpu, 1, 0)?;
        poke(gpu, 0, &mut x)?;
        poke(gpu, 5, &mut x)?;
        assert_eq!(panic_of(gpu.sync()), divided_by_zero());
        assert_eq!(
            x.to_vec()?,
            [0, 0, 0],
            "kernels are skipped while a panic is pending"
        );
        Ok(())
    });
}

#[test]
fn a_panic_outlasts_the_state_buffer_s_growth_and_a_read_without_a_result() {
    each_gl_backend(|gpu| {
        let mut x = gpu.zeros(3)?;
        poke(gpu, 5, &mut x)?;
        sum::<()>(gpu, &x)?;
        assert_eq!(panic_of(gpu.sync()), poked(3, 5));
        Ok(())
    });
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_usize_past_32_bits_is_a_panic() {
    each_gl_backend(|gpu| {
        let x = gpu.upload(&[0])?;
        let mut y = gpu.zeros(1)?;
        reverse(gpu, 1 << 32, &x, &mut y)?;
        let message = "a usize argument does not fit the 32 bits that usize has on a GPU";
        assert_eq!(panic_of(gpu.sync()), ("reverse", message.to_owned(), 1));
        reverse(gpu, u32::MAX as usize, &x, &mut y)?;
        assert_eq!(y.get(0)?, u32::MAX);
        Ok(())
    });
}

#[test]
fn the_host_delivers_panics_at_the_same_calls() -> Outcome {
    let cpu = Device::open(Backend::Cpu)?;
    let mut x = cpu.upload(&[1u32, 2, 3])?;
    assert_eq!(launch::<()>(&cpu, &REVERSE, &[], &[])?, None);

    let tail = x.slice_mut(1..)?;
    let line = line!() + 1;
    run_on_host(&cpu, &REVERSE, || host_slice_mut(tail)[2] = 0)?;
    run_on_host(&cpu, &REVERSE, || host_slice_mut(tail)[0] = 0)?;
    let Err(Error::Panic {
        message,
        file,
        line: reported,
        ..
    }) = x.get(0)
    else {
        panic!("expected a panic")
    };
    assert_eq!(
        (&*message, &*file, reported),
        (
            "index out of bounds: the len is 2 but the index is 2",
            file!(),
            line
        )
    );

    let line = line!() + 1;
    let outcome = run_on_host::<u32>(&cpu, &REVERSE, || panic!("a literal"));
    assert_eq!(panic_of(outcome), ("reverse", "a literal".to_owned(), line));
    assert_eq!(run_on_host(&cpu, &REVERSE, || host_slice(&x)[1])?, 2);
    Ok(())
}
