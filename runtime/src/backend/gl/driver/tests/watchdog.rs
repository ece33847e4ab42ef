//! What reaches the driver where there is a watchdog: long work in pieces with flushes between, and short work as it is.

use std::time::Duration;

use super::{BACKENDS, spy, square};
use crate::backend::engine::Renderers;
use crate::backend::gl::open_context;
use crate::launch::tests::each_of;
use crate::{Device, Error, kernel};

#[kernel]
fn mix(rounds: u32, x: &mut [u32]) {
    for x in x {
        for round in 0..rounds {
            *x = x.wrapping_mul(*x) ^ round;
        }
    }
}

/// Runs `test` with a spy, on devices that have a millisecond for each submission.
fn each_hasty(test: impl Fn(&Device) -> Result<(), Error>) {
    each_of(&BACKENDS[1..3], |gpu| {
        spy::start();
        let options = Device::options().backend(gpu.backend());
        test(&options.watchdog(Duration::from_millis(1)).open()?)?;
        spy::stop();
        Ok(())
    });
}

/// How many times as much as llvmpipe the device is taken to do within a limit.
fn speed(gpu: &Device) -> u32 {
    match gpu.limits().loop_iterations() {
        Some(_) => 1,
        None => 32,
    }
}

/// The calls that `launch` makes once its programs are linked: `w` for work, `f` for a flush and `r` for a read.
fn calls(mut launch: impl FnMut() -> Result<(), Error>, gpu: &Device) -> Result<String, Error> {
    launch()?;
    gpu.sync()?;
    spy::with(|spy| spy.begin(None));
    launch()?;
    let log = spy::with(|spy| spy.log.take()).unwrap_or_default();
    let letter = |name: &&str| match *name {
        "glDispatchCompute" | "glDrawArrays" => Some('w'),
        "glFlush" => Some('f'),
        "glMapBufferRange" | "glReadPixels" => Some('r'),
        _ => None,
    };
    Ok(log.iter().filter_map(letter).collect())
}

#[test]
fn a_short_launch_is_not_cut_and_waits_for_nothing() {
    each_hasty(|gpu| {
        let (x, mut y) = (gpu.zeros(64)?, gpu.zeros(64)?);
        assert_eq!(calls(|| square(gpu, &x, &mut y), gpu)?, "w");
        let short_loop = calls(|| mix(gpu, 3, &mut y), gpu)?;
        assert!(!short_loop.contains(['f', 'r']), "{short_loop}");
        Ok(())
    });
}

#[test]
fn many_iterations_go_in_submissions_of_their_own() {
    each_hasty(|gpu| {
        let len = 100_000 * speed(gpu) as usize;
        let (x, mut y) = (gpu.upload(&vec![3; len])?, gpu.zeros(len)?);
        let calls = calls(|| square(gpu, &x, &mut y), gpu)?;
        assert!(
            calls.starts_with("wfwfwfwf") && !calls.contains('r'),
            "{calls}"
        );
        assert!(y.to_vec()? == vec![9; len]);
        Ok(())
    });
}

#[test]
fn a_queue_of_short_launches_is_flushed_now_and_then() {
    each_hasty(|gpu| {
        let (x, mut y) = (gpu.zeros(64)?, gpu.zeros(64)?);
        let calls = calls(|| (0..100).try_for_each(|_| square(gpu, &x, &mut y)), gpu)?;
        assert!((3..40).contains(&calls.matches('f').count()), "{calls}");
        Ok(())
    });
}

#[test]
fn a_long_iteration_goes_in_rounds() {
    each_hasty(|gpu| {
        let mut x = gpu.upload(&[3])?;
        let calls = calls(|| mix(gpu, 5000, &mut x), gpu)?;
        assert!(calls.matches('r').count() >= 3, "{calls}");
        let mut right = [3];
        mix::cpu(5000, &mut right);
        mix::cpu(5000, &mut right);
        assert_eq!(x.to_vec()?, right);
        Ok(())
    });
}

#[test]
fn a_texel_does_not_take_more_iterations_than_it_has_time_for() {
    #[kernel]
    fn stir(x: &mut [u32]) {
        for x in x {
            let mut y = *x;
            for round in 0..400 {
                y = y.wrapping_mul(y) ^ round;
            }
            *x = y;
        }
    }
    each_hasty(|gpu| {
        let mut x = gpu.upload(&[3; 4])?;
        let calls = calls(|| stir(gpu, &mut x), gpu)?;
        // The store buffer, in which each iteration has its own fragment, and a draw for each channel.
        let expected = if gpu.backend() == BACKENDS[2] { 5 } else { 1 };
        assert_eq!(calls.matches('w').count(), expected, "{calls}");
        let mut right = [3; 4];
        stir::cpu(&mut right);
        stir::cpu(&mut right);
        assert_eq!(x.to_vec()?, right);
        Ok(())
    });
}

#[test]
fn a_store_is_proved_once_and_its_check_is_cut() {
    #[kernel]
    fn poke(at: usize, x: &mut [u32]) {
        x[at] = 1;
    }
    each_of(&BACKENDS[2..3], |gpu| {
        spy::start();
        let mut counts = Vec::new();
        for limit in [Duration::MAX, Duration::from_millis(1) / speed(gpu)] {
            let options = Device::options().backend(gpu.backend());
            let gpu = options.guarantees_only(true).watchdog(limit).open()?;
            let mut x = gpu.zeros(1 << 20)?;
            let calls = calls(|| poke(&gpu, 7, &mut x), &gpu)?;
            counts.push(['w', 'f'].map(|letter| calls.matches(letter).count()));
            assert_eq!(x.slice(6..8)?.to_vec()?, [0, 1]);
        }
        spy::stop();
        // A proof for each channel would make twelve draws of the store alone.
        assert!(counts[0][0] < 12 && counts[1][1] >= 6, "{counts:?}");
        Ok(())
    });
}

#[test]
fn work_proves_itself_only_under_a_watchdog() {
    each_of(&BACKENDS[1..2], |gpu| {
        let proves = |limit, guarantees_only| {
            let mut gl = open_context(gpu.backend(), Renderers::Any).unwrap();
            gl.capabilities.quirks.kills_silently = true;
            let options = Device::options().watchdog(limit);
            let settings = options.guarantees_only(guarantees_only).settings;
            settings.lower(gpu.backend(), &mut gl.capabilities);
            gl.capabilities.quirks.kills_silently
        };
        assert!(proves(Duration::from_secs(2), false));
        assert!(!proves(Duration::MAX, false));
        assert!(proves(Duration::MAX, true));
        Ok(())
    });
}
