//! Decides which memory barriers a command needs. It makes no GL call.
//!
//! GL orders everything by itself but the accesses of shaders. So a command needs a barrier if a dispatch since the
//! last barrier of its kind wrote a buffer that the command uses, or read one that it writes.

use std::cell::Cell;

use crate::Access;

/// A way to use a buffer. Each has a barrier bit of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Consumer {
    Shader,
    /// A shader, through a uniform block.
    Uniform,
    /// An indirect dispatch, which reads its group counts.
    Command,
    /// A copy or a write from the host.
    Transfer,
    /// The program that shares the context, in any way.
    Foreign,
}

impl Consumer {
    const ALL: [Self; 5] = [
        Self::Shader,
        Self::Uniform,
        Self::Command,
        Self::Transfer,
        Self::Foreign,
    ];

    fn bit(self) -> u32 {
        match self {
            Self::Shader => glow::SHADER_STORAGE_BARRIER_BIT,
            Self::Uniform => glow::UNIFORM_BARRIER_BIT,
            Self::Command => glow::COMMAND_BARRIER_BIT,
            Self::Transfer => glow::BUFFER_UPDATE_BARRIER_BIT,
            Self::Foreign => glow::ALL_BARRIER_BITS,
        }
    }
}

/// The numbers of the last dispatches that used and that wrote one buffer. They count from 1.
#[derive(Default)]
pub(super) struct History {
    used: Cell<u64>,
    written: Cell<u64>,
    /// Whether the program has its name, and so may use it in shaders of its own.
    pub(super) is_shared: Cell<bool>,
}

#[derive(Default)]
pub(super) struct Hazards {
    dispatches: Cell<u64>,
    /// The number that stands for all that the program has done with the context so far.
    foreign: Cell<u64>,
    /// For each consumer, how many dispatches came before its last barrier.
    ordered: [Cell<u64>; Consumer::ALL.len()],
}

impl Hazards {
    /// The barrier bit that this use of a buffer needs first, or 0.
    #[inline]
    pub(super) fn barrier_for(&self, consumer: Consumer, buffer: &History, access: Access) -> u32 {
        let own = if access == Access::Read {
            &buffer.written
        } else {
            &buffer.used
        };
        let foreign = if buffer.is_shared.get() && consumer != Consumer::Foreign {
            self.foreign.get()
        } else {
            0
        };
        if own.get().max(foreign) > self.ordered[consumer as usize].get() {
            consumer.bit()
        } else {
            0
        }
    }

    #[inline]
    pub(super) fn note_barrier(&self, bits: u32) {
        for consumer in Consumer::ALL
            .into_iter()
            .filter(|consumer| bits & consumer.bit() == consumer.bit())
        {
            self.ordered[consumer as usize].set(self.dispatches.get());
        }
    }

    pub(super) fn forget_barriers(&self) {
        self.ordered.iter().for_each(|ordered| ordered.set(0));
    }

    #[cfg(not(target_family = "wasm"))]
    pub(super) fn note_foreign_work(&self) {
        self.dispatches.update(|count| count + 1);
        self.foreign.set(self.dispatches.get());
    }

    #[inline]
    pub(super) fn note_dispatch<'a>(&self, buffers: impl Iterator<Item = (&'a History, Access)>) {
        let number = self.dispatches.get() + 1;
        self.dispatches.set(number);
        for (buffer, access) in buffers {
            buffer.used.set(number);
            if access != Access::Read {
                buffer.written.set(number);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    enum Call {
        Barrier(u32),
        Dispatch(Vec<(usize, Access)>),
    }

    /// The specification's rule, by a search back through every call.
    fn races(calls: &[Call], consumer: Consumer, buffer: usize, access: Access) -> bool {
        let conflicts =
            |&(other, how): &(usize, Access)| other == buffer && [how, access] != [Access::Read; 2];
        let mut unordered = calls
            .iter()
            .rev()
            .take_while(|call| !matches!(call, Call::Barrier(bits) if bits & consumer.bit() != 0));
        unordered.any(|call| matches!(call, Call::Dispatch(uses) if uses.iter().any(conflicts)))
    }

    #[test]
    fn random_commands_get_a_barrier_exactly_where_they_would_race() {
        let hazards = Hazards::default();
        let buffers = [(); 6].map(|()| History::default());
        let mut calls = Vec::new();
        let mut barriers = 0;
        let mut seed = 1u64;
        let mut below = |end: usize| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 33) as usize % end
        };
        for _ in 0..10_000 {
            let consumer = Consumer::ALL[below(4)];
            let accesses = [Access::Read, Access::Read, Access::Write, Access::ReadWrite];
            let uses = Vec::from_iter(
                (0..1 + below(2)).map(|_| (below(buffers.len()), accesses[below(4)])),
            );
            let mut bits = 0;
            for &(buffer, access) in &uses {
                let needed = hazards.barrier_for(consumer, &buffers[buffer], access);
                assert_eq!(
                    needed,
                    if races(&calls, consumer, buffer, access) {
                        consumer.bit()
                    } else {
                        0
                    }
                );
                bits |= needed;
            }
            barriers += usize::from(bits != 0);
            hazards.note_barrier(bits);
            calls.push(Call::Barrier(bits));
            if consumer == Consumer::Shader {
                hazards.note_dispatch(
                    uses.iter()
                        .map(|&(buffer, access)| (&buffers[buffer], access)),
                );
                calls.push(Call::Dispatch(uses));
            }
        }
        assert!(
            (2000..8000).contains(&barriers),
            "both answers have to be common, but {barriers} had a barrier"
        );
    }
}
