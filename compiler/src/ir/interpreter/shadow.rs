//! Finds races. Iterations run one after another, so a clock tells which earlier accesses nothing orders before this one.
//!
//! Those are the accesses of the launch's other iterations, and those that other invocations of this group have made
//! since its last barrier. Each scalar remembers, for loads, stores and updates, the first in the launch and the first
//! since that barrier.

use super::FaultKind;
use super::code::Sharing;
use crate::ir::Combine;

/// The times at which the things began that the running code is part of.
#[derive(Clone, Copy, Default)]
pub struct Clock {
    now: u32,
    launch: u32,
    iteration: u32,
    threads: u32,
    /// The last barrier, and the last that orders buffers too.
    barrier: u32,
    buffer_barrier: u32,
    /// Which invocation of the group is running. `None` stands for all of them, in step.
    pub invocation: Option<u32>,
    /// Whether the author has promised that the iterations are independent, and that the threads are.
    is_promised: bool,
    are_threads_promised: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Touch {
    Load,
    /// Storing what another iteration has stored does no harm.
    Store {
        changes: bool,
    },
    Update {
        op: Combine,
        shows_order: bool,
    },
}

#[derive(Clone, Copy, Default)]
pub struct Shadow {
    loads: Trace,
    stores: Trace,
    updates: Trace,
    /// The operation of those updates, and whether any of them shows their order.
    op: Option<Combine>,
    shows_order: bool,
}

#[derive(Clone, Copy, Default)]
struct Trace {
    first_in_launch: u32,
    first_since_barrier: u32,
    /// Who made those since the barrier, if it was one invocation.
    invocation: Option<u32>,
}

impl Clock {
    fn tick(&mut self) -> u32 {
        self.now += 1;
        self.now
    }

    pub fn start_launch(&mut self, is_promised: bool) {
        self.launch = self.tick();
        self.is_promised = is_promised;
        self.barrier(true);
    }

    pub fn start_iteration(&mut self) {
        self.barrier(true);
        self.iteration = self.now;
        self.invocation = Some(0);
    }

    /// A group that strides finds its shared memory as its last iteration left it.
    pub fn start_group(&mut self, has_barriers: bool, strides: bool) {
        let barrier = self.barrier;
        self.start_iteration();
        if has_barriers {
            self.invocation = None;
            self.barrier = if strides { barrier } else { self.barrier };
        }
    }

    pub fn start_threads(&mut self, is_promised: bool, has_barriers: bool) {
        if !has_barriers {
            self.barrier(true);
        }
        self.threads = self.tick();
        self.are_threads_promised = is_promised;
    }

    pub fn end_threads(&mut self, outer: &Clock, has_barriers: bool) {
        self.start_threads(false, has_barriers);
        self.invocation = outer.invocation;
    }

    pub fn barrier(&mut self, orders_buffers: bool) {
        self.barrier = self.tick();
        if orders_buffers {
            self.buffer_barrier = self.barrier;
        }
    }

    /// Why the accesses of a trace may happen at the same time as this one, if they may.
    fn meets(&self, trace: Trace, sharing: Sharing, barrier: u32) -> Option<FaultKind> {
        let race = |is_promised| {
            if is_promised {
                FaultKind::FalsePromise
            } else {
                FaultKind::Race
            }
        };
        if trace.first_since_barrier >= barrier
            && (trace.invocation != self.invocation || self.invocation.is_none())
        {
            let is_same_loop = trace.first_since_barrier >= self.threads;
            return Some(if is_same_loop {
                race(self.are_threads_promised)
            } else {
                FaultKind::MissingBarrier
            });
        }
        let is_other_iteration =
            self.launch <= trace.first_in_launch && trace.first_in_launch < self.iteration;
        (sharing == Sharing::Launch && is_other_iteration).then(|| race(self.is_promised))
    }

    fn note(&self, trace: &mut Trace, barrier: u32) {
        if trace.first_in_launch < self.launch {
            trace.first_in_launch = self.now;
        }
        if trace.first_since_barrier < barrier {
            trace.first_since_barrier = self.now;
            trace.invocation = self.invocation;
        } else if trace.invocation != self.invocation {
            trace.invocation = None;
        }
    }
}

impl Shadow {
    /// Notes an access. If it conflicts with an earlier one, gives the kind of fault and what that one did.
    pub fn touch(
        &mut self,
        touch: Touch,
        sharing: Sharing,
        clock: &Clock,
    ) -> Option<(FaultKind, &'static str)> {
        // A load has its value by the time of any barrier, but a store to a buffer may not be visible after it.
        let write_barrier = if sharing == Sharing::Launch {
            clock.buffer_barrier
        } else {
            clock.barrier
        };
        let mut conflict = None;
        if touch != Touch::Load {
            conflict = clock
                .meets(self.loads, sharing, clock.barrier)
                .map(|kind| (kind, "loads"));
        }
        if conflict.is_none() && touch != (Touch::Store { changes: false }) {
            conflict = clock
                .meets(self.stores, sharing, write_barrier)
                .map(|kind| (kind, "stores to"));
        }
        if let Some(kind) = clock.meets(self.updates, sharing, write_barrier) {
            // The order of one loop's updates is unspecified, but not that of two loops'.
            let commutes = matches!(touch, Touch::Update { op, shows_order }
                if self.op == Some(op) && !(kind == FaultKind::MissingBarrier && (shows_order || self.shows_order)));
            conflict = conflict.or((!commutes).then_some((kind, "updates")));
        }
        match touch {
            Touch::Load => clock.note(&mut self.loads, clock.barrier),
            Touch::Store { .. } => clock.note(&mut self.stores, write_barrier),
            Touch::Update { op, shows_order } => {
                self.shows_order = shows_order
                    || (self.shows_order && self.updates.first_since_barrier >= write_barrier);
                self.op = Some(op);
                clock.note(&mut self.updates, write_barrier);
            }
        }
        conflict
    }
}
