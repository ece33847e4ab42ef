//! Inputs that are the same in every run.

use std::thread;

use fastrand::Rng;
use vitric::bytemuck::{Pod, zeroed_vec};

/// Fixed, so that the values do not depend on the number of cores.
const THREADS: usize = 8;

pub fn values<T: Pod + Send>(len: usize, seed: u64, draw: impl Fn(&mut Rng) -> T + Sync) -> Vec<T> {
    let (mut values, mut seeds, draw) = (zeroed_vec(len), Rng::with_seed(seed), &draw);
    thread::scope(|scope| {
        for stretch in values.chunks_mut(len.div_ceil(THREADS)) {
            let mut random = seeds.fork();
            scope.spawn(move || stretch.fill_with(|| draw(&mut random)));
        }
    });
    values
}

/// Floats from 0 to 1.
pub fn floats(len: usize, seed: u64) -> Vec<f32> {
    values(len, seed, Rng::f32)
}

/// Whole numbers around zero. Their partial sums stay below 2^24, so a sum is exact in whichever order it is taken.
pub fn whole_floats(len: usize, seed: u64) -> Vec<f32> {
    values(len, seed, |random| random.i32(-100..=100) as f32)
}
