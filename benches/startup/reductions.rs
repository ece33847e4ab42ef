//! How the first call grows with the number of reductions in one loop.

use std::time::Instant;

use anyhow::{Result, ensure};
use vitric::{Device, Error, View, kernel};

macro_rules! sums {
    ($name:ident, $count:literal: $($bit:literal)*) => {
        #[kernel]
        fn $name(x: &[u32]) -> [u32; $count] {
            let mut sums = [0; $count];
            for value in x {
                $(sums[$bit] += value ^ $bit;)*
            }
            sums
        }
    };
}

sums!(six, 6: 0 1 2 3 4 5);
sums!(sixty, 60:
    0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29
    30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59
);

/// The ways to run this, each in a process of its own.
pub const WAYS: [&str; 2] = ["6 reductions", "60 reductions"];

/// Prints the milliseconds of the first call.
pub fn run(way: &str) -> Result<()> {
    match way == WAYS[0] {
        true => first_call(six, six::cpu),
        false => first_call(sixty, sixty::cpu),
    }
}

fn first_call<const N: usize>(
    launch: fn(&Device, &View<u32>) -> Result<[u32; N], Error>,
    cpu: fn(&[u32]) -> [u32; N],
) -> Result<()> {
    let gpu = Device::new()?;
    let numbers = Vec::from_iter(0..10_000);
    let input = gpu.upload(&numbers)?;
    let start = Instant::now();
    let sums = launch(&gpu, &input)?;
    println!("{}", 1e3 * start.elapsed().as_secs_f64());
    ensure!(sums == cpu(&numbers), "the sums are wrong: {sums:?}");
    Ok(())
}
