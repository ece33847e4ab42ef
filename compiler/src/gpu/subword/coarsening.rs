//! Thread coarsening for narrow stores: an invocation takes a period of neighbouring iterations, whose stores fill
//! whole words and so need no atomics.
//!
//! ```text
//! parallel for i { b[i] = f(i) }   =>   parallel for p { i = head + 4 * p; the word at b[i] = f(i), .., f(i + 3) }
//! ```
//!
//! A period starts where a word of the destination does, wherever the view starts. The iterations before a row's first
//! period and after its last keep an invocation each, in the same dispatch. So do all, if the host finds that no start
//! suits every destination.
//!
//! Sound because the iterations are independent, and in a body without jumps they can advance together. It pays if the
//! body is light and has no loop.

use super::neighbours::merge;
use super::streams::{self, Stream};
use crate::analysis::addresses::{Locator, evaluate, has_narrow_buffers};
use crate::analysis::axes::Axes;
use crate::analysis::cost::size;
use crate::analysis::placement::Placement;
use crate::diagnostic::Span;
use crate::ir::loops::{in_step, note, rewrite_plain_loops};
use crate::ir::{
    Block, Copier, For, Kind, Op, Poly, Program, Statement, Substitution, Value, Values,
};
use crate::types::{Scalar, Ty};

/// For all iterations of a period, as `size` counts.
const BUDGET: usize = 1024;
/// An invocation takes several light periods, up to this many words, so that their loads are in flight together.
const WORDS_IN_FLIGHT: u32 = 8;
const LIGHT: usize = 256;

pub fn coarsen_narrow_stores(program: &mut Program) {
    if !has_narrow_buffers(program) {
        return;
    }
    let mut placement = Placement::of(program);
    rewrite_plain_loops(program, |program, mut repeat, span, block| {
        if let Some(periods) = Periods::of(program, &mut placement, &repeat) {
            periods.map_to_threads(program, &mut repeat, span);
        }
        block.push(Kind::For(repeat).at(span));
    });
}

struct Periods {
    /// Along a row, and across the rows unless there is only one.
    axes: Axes,
    /// The first decides where periods start.
    streams: Vec<Stream>,
    /// The iterations of a period, and the periods of an invocation.
    len: u32,
    at_once: u32,
}

impl Periods {
    fn of(program: &mut Program, placement: &mut Placement, repeat: &For) -> Option<Periods> {
        let jumps = repeat.body.iter().any(|statement| statement.kind.escapes());
        if jumps || program.reaches(&repeat.body, Kind::is_loop) {
            return None;
        }
        let (streams, axes) = streams::find(program, placement, repeat)?;
        let len = streams[0].period();
        let words_of = |stream: &Stream| stream.step.unsigned_abs() as u32 * len / 4;
        let words: u32 = streams.iter().map(words_of).sum();
        let size = len as usize * size(&program.values, &repeat.body, &[repeat.counter]);
        let is_light = |periods: &u32| {
            axes.len() == 1
                && periods * words <= WORDS_IN_FLIGHT
                && *periods as usize * size <= LIGHT
        };
        let at_once = [8, 4, 2].into_iter().find(is_light).unwrap_or(1);
        let width = program.values.fixed(axes[0].extent);
        let is_wide = width.is_none_or(|width| width >= len * (at_once + 1));
        (size <= BUDGET && is_wide).then_some(Periods {
            axes,
            streams,
            len,
            at_once,
        })
    }

    /// Makes the loop's first iterations the owners of periods, and the others those that take the rest.
    fn map_to_threads(&self, program: &mut Program, repeat: &mut For, span: Span) {
        let share = self.len * self.at_once;
        let one = program.values.usize(1);
        let rows = self.axes.get(1).map_or(one, |axis| axis.extent);
        let owners = self.owners_in_row(program);
        let owned = program.apply(Op::Mul, owners, share);
        let left = program.apply(Op::Sub, self.axes[0].extent, owned);
        let all_owners = program.apply(Op::Mul, rows, owners);
        let all_left = program.apply(Op::Mul, rows, left);
        program.values.set_name(all_owners, "owners");
        program.values.set_name(owned, "owned");

        let counter = program.values.bind(Ty::USIZE);
        let owner = self.in_rows(program, counter, owners);
        let (periods, merges) = self.of_owner(program, &repeat.body, owner, owners);
        let later = program.apply(Op::Sub, counter, all_owners);
        let other = self.in_rows(program, later, left);
        let rest = self.left_over(program, &repeat.body, other, owned);

        let is_owner = program.apply(Op::Lt, counter, all_owners);
        repeat.counter = counter;
        repeat.count = program.apply(Op::Add, all_owners, all_left);
        repeat.body = vec![Kind::If(is_owner, periods, rest).at(span)];
        for stream in &self.streams {
            let text = format!(
                "an invocation owns the whole words of {share} iterations; only the ends use atomics"
            );
            note(repeat, stream.span, text);
        }
        for (at, text) in merges {
            note(repeat, at, text);
        }
    }

    /// So many fit into every row, wherever its first period starts.
    fn owners_in_row(&self, program: &mut Program) -> Value {
        let width = self.axes[0].extent;
        let longest_head = program.apply(Op::Min, self.len - 1, width);
        let room = program.apply(Op::Sub, width, longest_head);
        let shares = program.apply(Op::Div, room, self.len * self.at_once);
        let values = &mut program.values;
        let are_aligned = self.are_aligned(values);
        let none = values.usize(0);
        values.select(are_aligned, shares, none)
    }

    /// The row of a number, and its position there, with so many in a row.
    fn in_rows(&self, program: &mut Program, number: Value, in_a_row: Value) -> [Value; 2] {
        match self.axes.len() {
            1 => [program.values.usize(0), number],
            _ => program.div_rem(number, in_a_row),
        }
    }

    /// The periods of the invocation at this position among a row's owners, with notes on the accesses that they merge.
    /// They lie as far apart as there are owners, so that neighbouring invocations touch neighbouring words.
    fn of_owner(
        &self,
        program: &mut Program,
        body: &[Statement],
        [row, position]: [Value; 2],
        owners: Value,
    ) -> (Block, Vec<(Span, String)>) {
        let period = program.values.bind(Ty::USIZE);
        let head = self.head(&mut program.values, row);
        let skipped = program.apply(Op::Mul, period, self.len);
        let first = program.apply(Op::Add, head, skipped);
        let iterations = Vec::from_iter((0..self.len).map(|step| {
            let column = program.apply(Op::Add, first, step);
            self.axes.copier(&mut program.values, &[column, row])
        }));
        let aligned = Vec::from_iter(self.streams.iter().map(|stream| {
            let start = self.lowest_address(&mut program.values, stream, row, first);
            Locator::default().poly(&program.values, start)
        }));
        let mut one_period = in_step(program, body, iterations);
        let notes = merge(program, &mut one_period, &aligned);
        let periods = Vec::from_iter((0..self.at_once).map(|index| {
            let distance = program.apply(Op::Mul, owners, index);
            Copier::with([(period, program.apply(Op::Add, position, distance))])
        }));
        (in_step(program, &one_period, periods), notes)
    }

    /// The iteration at this position among those that a row's periods leave over.
    fn left_over(
        &self,
        program: &mut Program,
        body: &[Statement],
        [row, position]: [Value; 2],
        owned: Value,
    ) -> Block {
        let head = self.head(&mut program.values, row);
        let is_before = program.apply(Op::Lt, position, head);
        let after = program.apply(Op::Add, position, owned);
        let column = program.values.select(is_before, position, after);
        let mut copier = self.axes.copier(&mut program.values, &[column, row]);
        copier.block(program, body)
    }

    /// The lowest address that a period from this column on stores to.
    fn lowest_address(
        &self,
        values: &mut Values,
        stream: &Stream,
        row: Value,
        column: Value,
    ) -> Value {
        let lowest = stream.start.clone() + (stream.step * i128::from(self.len - 1)).min(0);
        let lowest = evaluate(values, &lowest);
        let in_row = self.axes.get(1).map(|axis| (axis.coordinate, row));
        let lowest = values.substitute(lowest, &mut Substitution::from_iter(in_row));
        let distance = evaluate(values, &(Poly::from(column) * stream.step));
        values.binary(Op::Add, lowest, distance)
    }

    /// The column of a row's first period.
    fn head(&self, values: &mut Values, row: Value) -> Value {
        let leader = &self.streams[0];
        let zero = values.usize(0);
        let start = self.lowest_address(values, leader, row, zero);
        // Modulo 4 an odd step is its own inverse. An even one moves by half a word, or not at all.
        let (op, by) = match self.len {
            4 => (Op::Mul, (-leader.step).rem_euclid(4) as u32),
            _ => (Op::Shr, 1),
        };
        let [by, mask] = [by, self.len - 1].map(|bits| values.word(bits));
        let steps = values.binary(op, start, by);
        let head = values.binary(Op::And, steps, mask);
        values.cast(head, Scalar::Usize)
    }

    /// Whether every stream has a word's start where a period starts. The answer repeats after four rows.
    fn are_aligned(&self, values: &mut Values) -> Value {
        let [mut misses, zero, three] = [0, 0, 3].map(|bits| values.word(bits));
        let rows = if self.axes.len() > 1 { 4 } else { 1 };
        // A leader with an odd step comes to a word's start from anywhere.
        let doubtful = &self.streams[usize::from(self.len == 4)..];
        for row in 0..rows {
            let row = values.usize(row);
            let head = self.head(values, row);
            for stream in doubtful {
                let start = self.lowest_address(values, stream, row, head);
                misses = values.binary(Op::Or, misses, start);
            }
        }
        let misses = values.binary(Op::And, misses, three);
        values.test(Op::Eq, misses, zero)
    }
}
