//! What a case is, and what it is given to measure with.

use std::panic::resume_unwind;
use std::thread;

use anyhow::{Context, Result};
use vitric::{Backend, Device, Kernel};

use crate::clock::Clock;
use crate::gl::Gl;
use crate::{check, random};

/// One row of the table.
pub struct Case {
    pub name: &'static str,
    pub kernel: Option<&'static Kernel>,
    /// What the kernel is compared with, in a word.
    pub peer: &'static str,
    /// The most that the ratio to the peer's time should be.
    pub target: Option<f64>,
    pub run: fn(&Bench) -> Result<Times>,
}

/// Milliseconds a call.
pub struct Times {
    pub size: String,
    pub vitric: f64,
    pub peer: Option<f64>,
}

pub struct Bench {
    pub gpu: Device,
    pub small: bool,
}

impl Bench {
    pub fn size<T>(&self, full: T, small: T) -> T {
        if self.small { small } else { full }
    }

    pub fn clock(&self) -> Clock {
        if self.small {
            Clock::QUICK
        } else {
            Clock::STEADY
        }
    }

    /// The milliseconds that a call on `gpu` takes.
    pub fn time<T>(&self, mut call: impl FnMut() -> Result<T, vitric::Error>) -> Result<f64> {
        self.clock().time(|| Ok(call()?), || Ok(self.gpu.sync()?))
    }

    /// Runs `measure` on a new context of the same renderer. `Cpu` has no peer.
    pub fn peer(&self, measure: impl FnOnce(&Gl) -> Result<f64> + Send) -> Result<Option<f64>> {
        if self.gpu.backend() == Backend::Cpu {
            return Ok(None);
        }
        let (device, clock) = (self.gpu.to_string(), self.clock());
        // Here each of Vitric's calls would have to switch contexts.
        let outcome =
            thread::scope(|scope| scope.spawn(|| measure(&Gl::open(&device, clock)?)).join());
        outcome
            .unwrap_or_else(|panic| resume_unwind(panic))
            .map(Some)
            .context("the peer")
    }

    /// The peer of a kernel that must move `bytes`: a shader that reads half as many and writes them again.
    pub fn copy(&self, bytes: usize) -> Result<Option<f64>> {
        const WORDS_IN_GROUP: usize = 2048;
        let groups = (bytes / 2).div_ceil(WORDS_IN_GROUP * size_of::<u32>());
        let words = random::values(groups * WORDS_IN_GROUP, 1, |random| random.u32(..));
        self.peer(|gl| {
            let (from, to) = (gl.upload(&words)?, gl.zeros::<u32>(words.len())?);
            // SAFETY: both buffers hold `WORDS_IN_GROUP` words for each group.
            let time =
                unsafe { gl.bind(include_str!("copy.glsl"), &[], &[&from, &to], [groups, 1]) }?
                    .time()?;
            check::equal(&gl.read(&to)?, |i| words[i])?;
            Ok(time)
        })
    }
}
