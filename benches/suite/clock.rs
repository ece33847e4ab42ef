//! The one way in which kernels and their peers are timed.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;

const BATCHES: usize = 5;
/// Long enough to hide the wait that ends a batch.
const BATCH_MS: f64 = 10.0;
/// A call that takes longer is timed once.
const SLOW_CALL_MS: f64 = 250.0;

#[derive(Clone, Copy)]
pub struct Clock {
    warm_up: Duration,
}

impl Clock {
    /// A GPU slows down while the host prepares and checks. An H100 fell from 1980 to 345 MHz in four idle seconds,
    /// and took up to 0.3 s of steady work to recover.
    pub const STEADY: Self = Self {
        warm_up: Duration::from_millis(350),
    };
    pub const QUICK: Self = Self {
        warm_up: Duration::ZERO,
    };

    /// Milliseconds a call, once the device is warm.
    pub fn time<T>(
        self,
        mut call: impl FnMut() -> Result<T>,
        wait: impl Fn() -> Result<()>,
    ) -> Result<f64> {
        let each = self.warm_up(&mut call, &wait)?;
        if each > SLOW_CALL_MS {
            Ok(each)
        } else {
            median((BATCH_MS / each).ceil() as u32, call, wait)
        }
    }

    /// Keeps the device busy until it is at full speed, and returns the milliseconds of a call in the last batch.
    pub fn warm_up<T>(
        self,
        mut call: impl FnMut() -> Result<T>,
        wait: impl Fn() -> Result<()>,
    ) -> Result<f64> {
        // The first call may compile shaders.
        batch(1, &mut call, &wait)?;
        let (start, mut calls) = (Instant::now(), 1);
        loop {
            let each = batch(calls, &mut call, &wait)?;
            if each * f64::from(calls) < BATCH_MS {
                calls *= 2;
            } else if start.elapsed() >= self.warm_up {
                return Ok(each);
            }
        }
    }
}

/// Milliseconds a call: the median over batches of `calls` calls.
pub fn median<T>(
    calls: u32,
    mut call: impl FnMut() -> Result<T>,
    wait: impl Fn() -> Result<()>,
) -> Result<f64> {
    let mut times = (0..BATCHES)
        .map(|_| batch(calls, &mut call, &wait))
        .collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[BATCHES / 2])
}

fn batch<T>(
    calls: u32,
    mut call: impl FnMut() -> Result<T>,
    wait: impl Fn() -> Result<()>,
) -> Result<f64> {
    let start = Instant::now();
    for _ in 0..calls {
        black_box(call()?);
    }
    wait()?;
    Ok(1e3 * start.elapsed().as_secs_f64() / f64::from(calls))
}
