//! Combines the accumulators of a group's invocations, so that each invocation holds what all come to.
//!
//! ```text
//! shares[i] = a
//! for half in [64, 32, .., 1] { barrier; if i < half { a += shares[i + half]; shares[i] = a } }
//! barrier; a = shares[0]; barrier
//! ```
//!
//! The order is fixed, so a float sum has the same bits in every run. Where the device has subgroups, each combines its
//! own in one instruction, and only their results go through shared memory.
//!
//! One tree carries several accumulators, as many as there is shared memory for. The time that llvmpipe takes to compile a
//! tree grows quickly with its width, so without subgroups a loop sends them through a narrow one in rounds.

use std::collections::BTreeMap;

use super::{Accumulator, Assembler};
use crate::ir::builder::at;
use crate::ir::{
    Barrier, Collective, Combine, Feature, Op, Place, Position, Space, Step, Value, Var,
};
use crate::target::{GROUP_SIZE, SHARED_MEMORY_WORDS};
use crate::types::{Scalar, Ty};

/// The words that one tree carries at most. More would take shared memory that lets further groups run at once.
const MOST_ROWS: u32 = 8;

/// The words that a tree of halves carries, if rounds can make it so narrow.
const ROWS_IN_A_ROUND: u32 = 3;

/// The shared words that the entry point may yet add.
const ENTRY_WORDS: u32 = 3;

/// Accumulators of one operation and type, which take turns in the same rows of a tree.
type Queue<'a> = &'a [Accumulator];

impl Assembler<'_> {
    /// A function that all invocations have to call in step.
    pub(super) fn define_trees(&mut self, accumulators: &[Accumulator]) -> usize {
        let name = match accumulators {
            [only] => format!("reduce_{}", self.program.vars[only.var.0].name),
            _ => "reduce_group".into(),
        };
        let rows = self.free_rows();
        let (native, other): (Vec<Accumulator>, Vec<Accumulator>) = accumulators
            .iter()
            .partition(|accumulator| accumulator.is_native());
        let has_subgroups = match native.is_empty() {
            true => self.program.values.bool(false),
            false => self.has(Feature::Subgroups),
        };
        let with_subgroups = |code: &mut Self| {
            for batch in native.chunks(rows as usize) {
                code.tree_of_subgroups(batch);
            }
            code.trees_of_halves(&other, rows);
        };
        self.procedure(&name, &[], |code| {
            code.branch(has_subgroups, with_subgroups, |code| {
                code.trees_of_halves(accumulators, rows)
            });
        })
    }

    fn trees_of_halves(&mut self, accumulators: &[Accumulator], rows: u32) {
        let mut kinds = BTreeMap::<_, Vec<Accumulator>>::new();
        for accumulator in accumulators {
            kinds
                .entry((accumulator.op, accumulator.scalar))
                .or_default()
                .push(*accumulator);
        }
        let kinds = Vec::from_iter(kinds.into_values());
        let rounds = fewest_rounds(&kinds, rows.min(ROWS_IN_A_ROUND));
        for queues in pack(queues(&kinds, rounds), rows) {
            self.tree_in_rounds(&queues);
        }
    }

    /// The rows of shares that fit beside all else that the group shares. `SHARED_WORDS` leaves room for two.
    fn free_rows(&self) -> u32 {
        let size = |space: &Space| match *space {
            Space::Shared(var) if self.shares != Some(Var(var)) => {
                self.program.vars[var].ty.words()
            }
            _ => 0,
        };
        let taken = ENTRY_WORDS + self.storage.keys().map(size).sum::<u32>();
        (SHARED_MEMORY_WORDS.saturating_sub(taken) / GROUP_SIZE).clamp(2, MOST_ROWS)
    }

    fn tree_in_rounds(&mut self, queues: &[Queue]) {
        let rounds = queues
            .iter()
            .map(|queue| queue.len() as u32)
            .max()
            .unwrap_or(0);
        if rounds == 1 {
            return self.tree_of_halves(&queues.concat());
        }
        let arrays = Vec::from_iter(queues.iter().map(|queue| self.line_up(queue, rounds)));
        let all = self.range(0, rounds);
        self.strided("round", all, 1, |code, round| {
            let mut current = Vec::new();
            for (queue, array) in queues.iter().zip(&arrays) {
                let value = code.get(at(array, round));
                current.push(Accumulator {
                    var: code.declare("value", value),
                    ..queue[0]
                });
            }
            code.tree_of_halves(&current);
            for (accumulator, array) in current.iter().zip(&arrays) {
                let value = code.get(accumulator.var);
                code.set(at(array, round), value);
            }
        });
        for (queue, array) in queues.iter().zip(&arrays) {
            for (accumulator, position) in queue.iter().zip(0..) {
                let value = self.get(array.then(Step::Part(position)));
                self.set(accumulator.var, value);
            }
        }
    }

    /// Copies the accumulators into an array with an element for each round.
    fn line_up(&mut self, queue: Queue, rounds: u32) -> Place {
        let Accumulator { op, scalar, .. } = queue[0];
        let mut elements =
            Vec::from_iter(queue.iter().map(|accumulator| self.get(accumulator.var)));
        elements.resize(rounds as usize, self.identity(op, scalar));
        let ty = Ty::Array(Ty::Scalar(scalar).into(), rounds);
        let array = self.program.values.op(Op::Compose, ty, &elements);
        self.declare("queue", array).into()
    }

    fn tree_of_subgroups(&mut self, accumulators: &[Accumulator]) {
        for accumulator in accumulators {
            let own = self.get(accumulator.var);
            let all = self.subgroup(Collective::Reduce(accumulator.op, own));
            self.set(accumulator.var, all);
        }
        let is_elected = self.subgroup(Collective::Elect);
        self.when(is_elected, |code| {
            code.publish(accumulators, Position::Subgroup)
        });
        self.barrier(Barrier::Control);
        self.take_first(accumulators);
        let subgroups = self.position(Position::Subgroups);
        let others = self.range(1, subgroups);
        self.strided("k", others, 1, |code, k| code.absorb(accumulators, k));
        self.barrier(Barrier::Control);
    }

    fn tree_of_halves(&mut self, accumulators: &[Accumulator]) {
        let invocation = self.position(Position::Invocation);
        self.publish(accumulators, Position::Invocation);
        for level in (0..GROUP_SIZE.ilog2()).rev() {
            let half = 1 << level;
            self.barrier(Barrier::Control);
            let is_active = self.program.apply(Op::Lt, invocation, half);
            let partner = self.program.apply(Op::Add, invocation, half);
            self.when(is_active, |code| {
                code.absorb(accumulators, partner);
                code.publish(accumulators, Position::Invocation);
            });
        }
        self.barrier(Barrier::Control);
        self.take_first(accumulators);
        self.barrier(Barrier::Control);
    }

    fn publish(&mut self, accumulators: &[Accumulator], column: Position) {
        let column = self.position(column);
        for (row, accumulator) in with_rows(accumulators) {
            let value = self.get(accumulator.var);
            self.write_share(row, column, value);
        }
    }

    fn absorb(&mut self, accumulators: &[Accumulator], column: Value) {
        for (row, accumulator) in with_rows(accumulators) {
            let share = self.read_share(row, column, accumulator.scalar);
            self.accumulate(accumulator.var, accumulator.op, share);
        }
    }

    fn take_first(&mut self, accumulators: &[Accumulator]) {
        let first = self.program.values.usize(0);
        for (row, accumulator) in with_rows(accumulators) {
            let share = self.read_share(row, first, accumulator.scalar);
            self.set(accumulator.var, share);
        }
    }
}

impl Accumulator {
    /// Whether a subgroup's instruction computes what Rust does.
    fn is_native(&self) -> bool {
        match self.scalar {
            Scalar::I32 | Scalar::U32 | Scalar::Usize => true,
            Scalar::F32 => matches!(self.op, Combine::Add | Combine::Mul),
            _ => false,
        }
    }
}

/// Each accumulator with the words of those before it.
pub(super) fn with_rows(accumulators: &[Accumulator]) -> impl Iterator<Item = (u32, Accumulator)> {
    accumulators.iter().scan(0, |next, accumulator| {
        let row = *next;
        *next += accumulator.words();
        Some((row, *accumulator))
    })
}

fn words<'a>(accumulators: impl Iterator<Item = &'a Accumulator>) -> u32 {
    accumulators.map(Accumulator::words).sum()
}

fn queues(kinds: &[Vec<Accumulator>], rounds: usize) -> impl Iterator<Item = Queue<'_>> {
    kinds.iter().flat_map(move |kind| kind.chunks(rounds))
}

/// The rounds in which one tree carries them all. If the kinds alone are too many for that, each gets one queue.
fn fewest_rounds(kinds: &[Vec<Accumulator>], rows: u32) -> usize {
    let most = kinds.iter().map(Vec::len).max().unwrap_or(1);
    let fits = |rounds: &usize| words(queues(kinds, *rounds).map(|queue| &queue[0])) <= rows;
    (1..most).find(fits).unwrap_or(most)
}

/// Divides the queues among trees of so many rows.
fn pack<'a>(queues: impl Iterator<Item = Queue<'a>>, rows: u32) -> Vec<Vec<Queue<'a>>> {
    let mut trees: Vec<Vec<Queue>> = Vec::new();
    for queue in queues {
        match trees.last_mut() {
            Some(tree) if words(tree.iter().chain([&queue]).map(|queue| &queue[0])) <= rows => {
                tree.push(queue)
            }
            _ => trees.push(vec![queue]),
        }
    }
    trees
}
