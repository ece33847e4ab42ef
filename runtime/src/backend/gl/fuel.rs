//! When a task needs its resumable shader, and how far an invocation of that may go in a round.

use super::driver::Quirks;
use crate::Task;
use crate::tables::{KernelTable, Load, Resumable, ShaderId, measure};

/// The laps that an entry point takes for itself, at most.
const RESERVED_LAPS: u32 = 1024;
/// llvmpipe counts the laps of up to so many invocations together, and each may spend its own in another loop.
const WIDEST_VECTOR: u32 = 16;
/// Where only laps are limited, a lap counts for so many operations.
const HIGHEST_LAP_PRICE: u32 = 1 << 12;
/// With less fuel, a round would cost more than it gets done.
pub(super) const LEAST_FUEL: f32 = 8192.0;

/// What a resumable shader is told in each round.
#[derive(Clone, Copy, Default)]
pub(super) struct Round {
    /// The word of the state buffer at which the task's first group would spill.
    pub(super) spill: u32,
    pub(super) fuel: u32,
    lap_price: u32,
    pub(super) is_later: bool,
}

impl Round {
    /// They follow the task's own uniforms.
    pub(super) fn words(self) -> [u32; 4] {
        [self.spill, self.fuel, self.lap_price, self.is_later.into()]
    }
}

impl KernelTable {
    /// The shaders that this driver may need.
    pub(super) fn shaders_for(&self, quirks: &Quirks) -> Vec<ShaderId> {
        let ends_loops = quirks.loop_limit.is_some() || quirks.watchdog.is_some();
        let mut shaders = Vec::new();
        for (task, plain) in self.tasks.iter().enumerate() {
            let id = |is_resumable| ShaderId { task, is_resumable };
            shaders.push(id(false));
            if ends_loops && plain.resumable().is_some() {
                shaders.push(id(true));
            }
        }
        shaders
    }
}

impl Task {
    #[inline]
    fn resumable(&self) -> Option<&'static Resumable> {
        self.table.resumable.filter(|resumable| {
            !cfg!(target_family = "wasm") || resumable.task.drawing().beyond_webgl.is_none()
        })
    }

    /// Its resumable shader, if the driver could end the plain one with these uniforms and lengths of buffers.
    #[inline]
    pub(super) fn resumable_for(
        &self,
        quirks: &Quirks,
        args: &[u32],
        len: &dyn Fn(usize) -> u32,
    ) -> Option<&'static Resumable> {
        self.resumable()
            .filter(|_| self.table.load.may_be_ended(quirks, args, len))
    }
}

impl Load {
    fn may_be_ended(&self, quirks: &Quirks, args: &[u32], len: &dyn Fn(usize) -> u32) -> bool {
        let most_laps = (quirks.loop_limit).map(|limit| (limit - RESERVED_LAPS) as f32);
        let most_operations = quirks.watchdog.map(|watchdog| watchdog.serial_budget());
        [(self.laps, most_laps), (self.operations, most_operations)]
            .into_iter()
            .any(|(terms, most)| most.is_some_and(|most| measure(terms, args, len) > most))
    }
}

impl Resumable {
    /// A first round with the fuel that is `wanted`, unless the driver allows less.
    pub(super) fn round(&self, quirks: &Quirks, wanted: f32) -> Round {
        let in_time = quirks.watchdog.map(|watchdog| watchdog.serial_budget());
        let fuel = in_time.map_or(u32::MAX, |most| wanted.min(most).max(1.0) as u32);
        let Some(limit) = quirks.loop_limit else {
            return Round {
                fuel,
                ..Round::default()
            };
        };
        // A lone invocation needs room only for its last lap, which it may begin with hardly any fuel.
        let sharers = if self.task.is_parallel() {
            WIDEST_VECTOR
        } else {
            2
        };
        let laps = (limit - RESERVED_LAPS).saturating_sub(self.spill_laps) / sharers + 1;
        let fuel = fuel.min(laps * HIGHEST_LAP_PRICE);
        Round {
            fuel,
            lap_price: fuel.div_ceil(laps),
            ..Round::default()
        }
    }
}
