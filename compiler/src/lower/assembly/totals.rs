//! Brings the groups' shares of each reduction together: in the serial task after the loop, or in the last group to end.
//!
//! ```text
//! each group:   partials[group] = tree(accumulator)
//! one group:    for g in (i..groups).step_by(128) { accumulator += partials[g] }; total = tree(accumulator)
//! ```
//!
//! Whichever group gathers, it takes the shares in the same order, so timing cannot show in a float sum.

use std::ops::Range;

use super::Assembler;
use super::trees::with_rows;
use crate::ir::{
    Barrier, Combine, Feature, Kind, Op, Place, Position, Reduction, Space, Value, Var,
};
use crate::lower::bits;
use crate::lower::finish::FINISHING_GROUPS;
use crate::lower::state::ENDED_GROUPS_WORD;
use crate::target::GROUP_SIZE;
use crate::types::{Scalar, Ty};

/// Partial results that an invocation loads at once. A group's worth of them divides every `max_groups`.
const GATHERED_AT_ONCE: u32 = 8;

/// What an invocation's iterations have contributed to a reduction.
#[derive(Clone, Copy)]
pub struct Accumulator {
    pub var: Var,
    pub op: Combine,
    pub scalar: Scalar,
}

impl Accumulator {
    pub(super) fn words(&self) -> u32 {
        Ty::Scalar(self.scalar).words()
    }
}

/// The reductions of a task.
pub(super) struct Totals {
    pub accumulators: Vec<Accumulator>,
    /// The function that combines them within a group.
    pub trees: usize,
    /// In the state buffer, each word of each reduction has `max_groups` words from here, one for each group.
    pub partials: u32,
    pub max_groups: u32,
}

/// When the shares are read.
#[derive(Clone, Copy)]
pub(super) enum Moment {
    NextTask,
    /// Atomics then carry them from group to group, so that the other words of the state buffer can stay cached.
    SameTask,
}

impl Assembler<'_> {
    pub(super) fn accumulators_for(&mut self, reductions: &[Reduction]) -> Vec<Accumulator> {
        let mut accumulators = Vec::new();
        for &Reduction { op, total } in reductions {
            let scalar = self.scalar_of(total);
            let name = self
                .program
                .values
                .name(total)
                .unwrap_or("total")
                .to_owned();
            let var = self.global(&name, Ty::Scalar(scalar));
            let accumulator = Accumulator { var, op, scalar };
            self.accumulators.insert(total, accumulator);
            accumulators.push(accumulator);
        }
        accumulators
    }

    pub(super) fn clear(&mut self, accumulators: &[Accumulator]) {
        for accumulator in accumulators {
            let identity = self.identity(accumulator.op, accumulator.scalar);
            self.set(accumulator.var, identity);
        }
    }

    /// Defines each total as what its accumulator now holds.
    pub(super) fn bind_totals(&mut self, reductions: &[Reduction]) {
        for Reduction { total, .. } in reductions {
            self.emit(Kind::Load(*total, self.accumulators[total].var.into()));
        }
    }

    /// Leaves the group's share of each reduction in the state buffer.
    pub(super) fn hand_in(&mut self, totals: &Totals, moment: Moment) {
        let group = self.position(Position::Group(0));
        for (row, accumulator) in with_rows(&totals.accumulators) {
            let share = self.get(accumulator.var);
            for (row, bits) in (row..).zip(bits::words_of(&mut self.program.values, share)) {
                let word = self.partial(totals, row, group);
                match moment {
                    Moment::NextTask => self.set(word, bits),
                    Moment::SameTask => _ = self.update(word, Combine::Exchange, bits),
                }
            }
        }
    }

    /// The groups count themselves off, and the last one gathers. Gives whether this group now holds the totals.
    pub(super) fn gather_in_last_group(&mut self, totals: &Totals) -> Value {
        let groups = self.position(Position::Groups(0));
        let is_alone = self.program.apply(Op::Eq, groups, 1);
        let is_last = self.declare("is_last", is_alone);
        self.unless(is_alone, |code| {
            code.once(|code| code.hand_in(totals, Moment::SameTask));
            let are_few = code.program.apply(Op::Le, groups, FINISHING_GROUPS);
            code.when(are_few, |code| {
                let counter = code.word(Space::State, ENDED_GROUPS_WORD);
                let ended = code.count_off(counter.clone());
                let are_all_ended = code.program.apply(Op::Eq, ended, groups);
                code.set(is_last, are_all_ended);
                code.when(are_all_ended, |code| {
                    code.barrier(Barrier::Fence);
                    let zero = code.program.values.word(0);
                    code.once(|code| _ = code.update(counter, Combine::Exchange, zero));
                    code.gather(totals, groups, Moment::SameTask);
                });
            });
        });
        self.get(is_last)
    }

    /// Gives how many groups have ended, with this one.
    fn count_off(&mut self, counter: Place) -> Value {
        let ended = self.shared_word("ended");
        self.once(|code| {
            code.barrier(Barrier::Fence);
            let one = code.program.values.word(1);
            let earlier = code.update(counter, Combine::Add, one);
            code.set(ended.clone(), earlier);
        });
        self.barrier(Barrier::Control);
        let earlier = self.read(ended, Scalar::Usize);
        self.program.apply(Op::Add, earlier, 1)
    }

    /// Combines the shares of so many groups into the accumulators.
    pub(super) fn gather(&mut self, totals: &Totals, groups: Value, moment: Moment) {
        self.clear(&totals.accumulators);
        // Both forms add in the same order. llvmpipe would write out the inner loop, and be slow to compile so many loads.
        let is_slow_to_compile = match totals.accumulators.len() {
            1 => self.program.values.bool(false),
            _ => self.has(Feature::LoopLimit),
        };
        let all = self.range(0, groups);
        let one_by_one = |code: &mut Self| {
            code.strided("first", all.clone(), GROUP_SIZE, |code, first| {
                code.add_partials(totals, first..groups, moment)
            });
        };
        let in_batches = |code: &mut Self| {
            let batch = GROUP_SIZE * GATHERED_AT_ONCE;
            code.strided("first", all.clone(), batch, |code, first| {
                let within = code.range(0, batch);
                code.strided("k", within, GROUP_SIZE, |code, k| {
                    let first = code.program.apply(Op::Add, first, k);
                    code.add_partials(totals, first..groups, moment);
                });
            });
        };
        self.branch(is_slow_to_compile, one_by_one, in_batches);
        self.call(totals.trees, &[]);
    }

    /// Each invocation adds the shares of one of these groups, the first invocation those of the first.
    fn add_partials(&mut self, totals: &Totals, groups: Range<Value>, moment: Moment) {
        let invocation = self.position(Position::Invocation);
        let group = self.program.apply(Op::Add, groups.start, invocation);
        let group = self.named("group", group);
        let exists = self.program.apply(Op::Lt, group, groups.end);
        for (row, accumulator) in with_rows(&totals.accumulators) {
            // It is read even past the end, where it is ignored, so that no load has to wait for a branch.
            let share = self.read_partial(totals, row, group, accumulator.scalar, moment);
            let share = self.named("partial", share);
            let identity = self.identity(accumulator.op, accumulator.scalar);
            let counted = self.program.values.select(exists, share, identity);
            self.accumulate(accumulator.var, accumulator.op, counted);
        }
    }

    fn read_partial(
        &mut self,
        totals: &Totals,
        row: u32,
        group: Value,
        scalar: Scalar,
        moment: Moment,
    ) -> Value {
        if let Moment::NextTask = moment {
            return self.read_words(scalar, |code, half| code.partial(totals, row + half, group));
        }
        let zero = self.program.values.word(0);
        let words = Vec::from_iter((0..Ty::Scalar(scalar).words()).map(|half| {
            let word = self.partial(totals, row + half, group);
            self.update(word, Combine::Or, zero)
        }));
        bits::from_words(&mut self.program.values, scalar, &words)
    }

    fn partial(&mut self, totals: &Totals, row: u32, group: Value) -> Place {
        let address = self
            .program
            .apply(Op::Add, totals.partials + row * totals.max_groups, group);
        self.word(Space::State, address)
    }
}
