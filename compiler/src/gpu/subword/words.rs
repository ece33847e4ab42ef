//! Gives an invocation a run of neighbouring iterations whose narrow stores fill whole words, which need no atomics.
//!
//! A run starts where a word of the destination does, wherever the view starts. The iterations before a row's first
//! run and after its last keep an invocation each, in the same dispatch. So do all, if the host finds that no start
//! suits every destination. A loop that stores one unbroken stretch is a single row.
//!
//! Condition: the body is light and has no loop or jump, and each iteration of a row stores all the bytes between
//! those of its two neighbours.

use super::neighbours::{WIDEST, merge};
use crate::analysis::addresses::{Bytes, Locator, evaluate, has_narrow_scalars, within_word};
use crate::analysis::cost::size;
use crate::analysis::grid::Grid;
use crate::analysis::placement::Placement;
use crate::diagnostic::Span;
use crate::ir::loops::{in_step, note, rewrite_plain_loops};
use crate::ir::{Block, Copier, For, Kind, Op, Poly, Program, Substitution, Value, Values};
use crate::types::{Scalar, Ty};

/// For all iterations of an invocation, as `size` counts.
const BUDGET: usize = 1024;
/// An invocation takes several light runs, up to this many words, so that their loads are in flight together.
const WORDS_IN_FLIGHT: u32 = 8;
const LIGHT: usize = 256;

/// Bytes that a row stores without a gap.
struct Stream {
    /// The address of the lowest that its first iteration stores, and how far the next one's are from that.
    start: Poly,
    step: i128,
    span: Span,
}

pub fn own_words(program: &mut Program) {
    if !(0..program.buffers.len()).any(|buffer| has_narrow_scalars(program, buffer)) {
        return;
    }
    let mut placement = Placement::of(program);
    rewrite_plain_loops(program, |program, mut it, span, block| {
        if let Some(runs) = Runs::of(program, &mut placement, &it) {
            runs.deal(program, &mut it, span);
        }
        block.push(Kind::For(it).at(span));
    });
}

struct Runs {
    grid: Grid,
    /// The first decides where runs start.
    streams: Vec<Stream>,
    /// The iterations of a run, and the runs of an invocation.
    len: u32,
    at_once: u32,
}

impl Runs {
    fn of(program: &mut Program, placement: &mut Placement, it: &For) -> Option<Runs> {
        if program.reaches(&it.body, Kind::is_loop)
            || it.body.iter().any(|statement| statement.kind.escapes())
        {
            return None;
        }
        let (mut locator, mut stores) = (Locator::default(), Vec::new());
        for statement in &it.body {
            if let Kind::Store(place, _) = &statement.kind {
                stores.extend(
                    locator
                        .locate(program, place)
                        .filter(|it| it.is_narrow)
                        .map(|it| (it, statement.span)),
                );
            }
        }
        let values = &mut program.values;
        let has_column = |grid: &Grid| {
            stores
                .iter()
                .any(|(it, _)| it.base.atoms().any(|atom| atom == grid.column))
        };
        let rows = if stores.is_empty() {
            None
        } else {
            Grid::of(values, it).filter(has_column)
        };
        let grid = rows.unwrap_or(Grid {
            row: None,
            column: it.counter,
            width: it.count,
        });
        let mut streams = streams(stores, grid, |atom| !placement.is_on_device(values, atom));
        streams.sort_by_key(|stream| std::cmp::Reverse(stream.period()));

        let len = streams.first()?.period();
        let words = streams
            .iter()
            .map(|it| it.step.unsigned_abs() as u32 * len / 4)
            .sum::<u32>();
        let size = len as usize * size(values, &it.body, &[it.counter]);
        let is_light = |runs: &u32| {
            grid.row.is_none() && runs * words <= WORDS_IN_FLIGHT && *runs as usize * size <= LIGHT
        };
        let at_once = [8, 4, 2].into_iter().find(is_light).unwrap_or(1);
        let is_long = values
            .fixed(grid.width)
            .is_none_or(|width| width >= len * (at_once + 1));
        (size <= BUDGET && is_long).then_some(Runs {
            grid,
            streams,
            len,
            at_once,
        })
    }

    /// Makes the loop's first iterations those that take runs, and the others those that take the rest.
    fn deal(&self, program: &mut Program, it: &mut For, span: Span) {
        let (values, Grid { row, width, .. }) = (&mut program.values, self.grid);
        let [zero, one, lead, share] =
            [0, 1, self.len - 1, self.len * self.at_once].map(|it| values.usize(it));
        let rows = if row.is_some() {
            values.binary(Op::Div, it.count, width)
        } else {
            one
        };
        let lead = values.binary(Op::Min, lead, width);
        let room = values.binary(Op::Sub, width, lead);
        let (shares, aligned) = (values.binary(Op::Div, room, share), self.all_align(values));
        let owners = values.select(aligned, shares, zero);
        let owned = values.binary(Op::Mul, owners, share);
        let left = values.binary(Op::Sub, width, owned);
        let [all_owners, all_left] = [owners, left].map(|it| values.binary(Op::Mul, rows, it));
        [(all_owners, "owners"), (owned, "owned")]
            .into_iter()
            .for_each(|(it, name)| values.set_name(it, name));

        let counter = values.bind(Ty::USIZE);
        let (row, position) = self.grid.split(values, counter, owners);
        let (runs, notes) = self.runs(program, it, row, position, owners);

        let values = &mut program.values;
        let later = values.binary(Op::Sub, counter, all_owners);
        let (row, position) = self.grid.split(values, later, left);
        let head = self.head(values, row);
        let (is_before, after) = (
            values.test(Op::Lt, position, head),
            values.binary(Op::Add, position, owned),
        );
        let column = values.select(is_before, position, after);
        let rest = self
            .grid
            .copier(values, it.counter, row, column)
            .block(program, &it.body);

        it.body =
            vec![Kind::If(program.values.test(Op::Lt, counter, all_owners), runs, rest).at(span)];
        (it.counter, it.count) = (
            counter,
            program.values.binary(Op::Add, all_owners, all_left),
        );
        let text = format!(
            "an invocation owns the whole words of {} iterations; only the ends use atomics",
            self.len * self.at_once
        );
        self.streams
            .iter()
            .for_each(|stream| note(it, stream.span, text.clone()));
        notes.into_iter().for_each(|(at, text)| note(it, at, text));
    }

    /// The runs of the invocation at this position among a row's owners. They lie as far apart as there are owners, so
    /// that neighbouring invocations touch neighbouring words.
    fn runs(
        &self,
        program: &mut Program,
        it: &For,
        row: Value,
        position: Value,
        owners: Value,
    ) -> (Block, Vec<(Span, String)>) {
        let values = &mut program.values;
        let (run, len) = (values.bind(Ty::USIZE), values.usize(self.len));
        let (head, skipped) = (self.head(values, row), values.binary(Op::Mul, run, len));
        let first = values.binary(Op::Add, head, skipped);
        let lanes = Vec::from_iter((0..self.len).map(|lane| {
            let lane = values.usize(lane);
            let column = values.binary(Op::Add, first, lane);
            self.grid.copier(values, it.counter, row, column)
        }));
        let starts = Vec::from_iter(self.streams.iter().map(|stream| {
            let start = self.run_start(values, stream, row, first);
            Locator::default().poly(values, start)
        }));
        let mut one_run = in_step(program, &it.body, lanes);
        let notes = merge(program, &mut one_run, &starts);
        let copiers = Vec::from_iter((0..self.at_once).map(|index| {
            let index = program.values.usize(index);
            let distance = program.values.binary(Op::Mul, owners, index);
            Copier::with([(run, program.values.binary(Op::Add, position, distance))])
        }));
        (in_step(program, &one_run, copiers), notes)
    }

    /// The lowest address that the run from this column stores to.
    fn run_start(&self, values: &mut Values, stream: &Stream, row: Value, column: Value) -> Value {
        let lowest = stream.start.clone() + (stream.step * i128::from(self.len - 1)).min(0);
        let lowest = evaluate(values, &lowest);
        let lowest = values.substitute(
            lowest,
            &mut Substitution::from_iter(self.grid.row.map(|it| (it, row))),
        );
        let distance = evaluate(values, &(Poly::from(column) * stream.step));
        values.binary(Op::Add, lowest, distance)
    }

    /// The column of a row's first run.
    fn head(&self, values: &mut Values, row: Value) -> Value {
        let (leader, zero) = (&self.streams[0], values.usize(0));
        let start = self.run_start(values, leader, row, zero);
        // Modulo 4 an odd step is its own inverse. An even one moves by half a word, or not at all.
        let (op, by) = if self.len == 4 {
            (Op::Mul, (-leader.step).rem_euclid(4) as u32)
        } else {
            (Op::Shr, 1)
        };
        let [by, mask] = [by, self.len - 1].map(|it| values.word(it));
        let steps = values.binary(op, start, by);
        let head = values.binary(Op::And, steps, mask);
        values.cast(head, Scalar::Usize)
    }

    /// Whether every stream has a word's start where a run starts. The answer repeats after four rows.
    fn all_align(&self, values: &mut Values) -> Value {
        let [mut misses, zero, three] = [0, 0, 3].map(|it| values.word(it));
        for row in 0..if self.grid.row.is_some() { 4 } else { 1 } {
            let row = values.usize(row);
            let head = self.head(values, row);
            for stream in self.streams.iter().skip(usize::from(self.len == 4)) {
                let start = self.run_start(values, stream, row, head);
                misses = values.binary(Op::Or, misses, start);
            }
        }
        let misses = values.binary(Op::And, misses, three);
        values.test(Op::Eq, misses, zero)
    }
}

impl Stream {
    /// The fewest iterations that store whole words.
    fn period(&self) -> u32 {
        4 >> self.step.trailing_zeros().min(2)
    }
}

/// Those among the stores that are not whole words already.
fn streams(
    mut stores: Vec<(Bytes, Span)>,
    grid: Grid,
    mut host_knows: impl FnMut(Value) -> bool,
) -> Vec<Stream> {
    stores.sort_by_key(|(it, _)| (it.buffer, it.base.clone(), it.start));
    let joins = |(a, _): &(Bytes, Span), (b, _): &(Bytes, Span)| {
        (a.buffer, &a.base, a.end) == (b.buffer, &b.base, b.start)
    };
    let stream = |stretch: &[(Bytes, Span)]| {
        let ((first, span), (last, _)) = (stretch.first()?, stretch.last()?);
        let (step, start) = first.base.split(grid.column);
        let step = step
            .as_constant()
            .filter(|step| step.abs() == last.end - first.start && 4 * step.abs() <= WIDEST)?;
        let is_known = start
            .atoms()
            .all(|atom| Some(atom) == grid.row || host_knows(atom));
        let is_aligned = within_word(&first.base).as_constant().is_some();
        (is_known && !is_aligned).then(|| Stream {
            start: start + first.start,
            step,
            span: *span,
        })
    };
    stores.chunk_by(joins).filter_map(stream).collect()
}
