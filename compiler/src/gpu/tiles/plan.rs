//! Whether a loop can be tiled, what its groups then stage, and how many iterations each thread takes.

use super::{Cut, FEWEST_ROUNDS, Side, Staged, Tiling, VECTOR, block_size};
use crate::analysis::axes::Axis;
use crate::analysis::cost::size_in;
use crate::analysis::effects::Effects;
use crate::analysis::invariance::Invariance;
use crate::analysis::strides;
use crate::diagnostic::Span;
use crate::gpu::thread_state::{State, unnamed};
use crate::ir::{For, Kind, Place, Program, Statement, Values};
use crate::target::GROUP_SIZE;

/// Shared words for all tiles, which leaves room for a private copy of a histogram.
const TILE_WORDS: u32 = 2240;
/// The fewest rounds that a tile with two sides serves, and the most that any does.
const LEAST_DEPTH_OF_TWO: u32 = 4;
const MOST_DEPTH: u32 = 512;
/// A group's threads along the outer of two sides, and the most iterations along either.
const THREADS_DOWN: u32 = 8;
const LONGEST_SIDE: u32 = 64;
/// What the inner loop may grow to by blocking and unrolling, as `size` counts.
const BUDGET: usize = 2200;
/// The words that all iterations of a thread may keep in registers.
const MOST_KEPT_WORDS: u32 = 40;

/// What is known of the loop that is to be tiled.
struct Candidate<'a> {
    program: &'a Program,
    axes: &'a [Axis],
    cut: &'a Cut,
    invariance: Invariance,
    iteration: Effects,
}

impl<'a> Tiling<'a> {
    /// `body` is the loop's, in terms of `axes`. With two of those, a thread takes the first of `blocks` that fits.
    pub(super) fn plan(
        program: &Program,
        original: &'a For,
        axes: &[Axis],
        body: &[Statement],
        blocks: &[[u32; 2]],
        span: Span,
    ) -> Option<Tiling<'a>> {
        let values = &program.values;
        let body = unnamed(body);
        let cut = cut(values, &body)?;
        let counters = Vec::from_iter(axes.iter().map(|axis| axis.coordinate));
        let candidate = Candidate {
            program,
            axes,
            cut: &cut,
            invariance: Invariance::within(values, &counters, &body),
            iteration: Effects::of_iteration(program, original),
        };
        if !candidate.is_sound() {
            return None;
        }
        let (staged, words) = candidate.staged();
        let depth = 1 << TILE_WORDS.checked_div(words)?.min(MOST_DEPTH).ilog2();

        let round_size = size_in(values, &cut.inner.body, &candidate.invariance);
        let body_size = size_in(values, &body, &candidate.invariance);
        let kept = State::words(program, &cut.pieces(span));
        let sides = sides(axes, blocks, |iterations| {
            iterations * kept <= MOST_KEPT_WORDS
                && iterations as usize * (round_size + body_size) <= BUDGET
        })?;
        let unrolled = match program.reaches(&cut.inner.body, Kind::is_loop) {
            true => 1,
            false => unrolled(block_size(&sides), round_size, depth),
        };
        Some(Tiling {
            original,
            sides,
            cut,
            staged,
            depth,
            unrolled,
            span,
        })
    }
}

fn cut(values: &Values, body: &[Statement]) -> Option<Cut> {
    let is_long = |inner: &For| {
        let count = values.fixed(inner.count);
        count.is_none_or(|count| count >= FEWEST_ROUNDS)
    };
    let mut statements = body.iter().enumerate();
    statements.find_map(|(position, statement)| match &statement.kind {
        Kind::For(inner) if is_long(inner) => Some(Cut {
            before: body[..position].to_vec(),
            inner: inner.clone(),
            after: body[position + 1..].to_vec(),
        }),
        _ => None,
    })
}

impl Candidate<'_> {
    fn is_sound(&self) -> bool {
        let Cut { before, inner, .. } = self.cut;
        let before = Effects::of(self.program, before);
        let mut round = Effects::of_iteration(self.program, inner);
        round.reductions.clear();
        let shows = |part: &Effects| part.escapes || part.are_visible_outside(&self.iteration);
        self.invariance.holds(&self.program.values, inner.count)
            && !shows(&before)
            && !shows(&round)
    }

    /// The loads to stage, and the shared words that they take for one round.
    fn staged(&self) -> (Vec<Staged>, u32) {
        let Cut { before, inner, .. } = self.cut;
        let certain = match Effects::of(self.program, before).can_fail() {
            true => Vec::new(),
            false => strides::certain_loads(self.program, &inner.body),
        };
        let least_depth = match self.axes {
            [_] => FEWEST_ROUNDS,
            _ => LEAST_DEPTH_OF_TWO,
        };
        let mut staged = Vec::new();
        let mut words = 0;
        for place in strides::loads(&inner.body) {
            let side = self.side_of(&place);
            let is_certain = certain.contains(&place);
            let elements = side.map_or(1, |_| LONGEST_SIDE + VECTOR);
            let more = words + self.program.type_of(&place).words() * elements;
            // An element that no round loads may be one that another group stores to.
            let may_race = !is_certain && self.iteration.changes(place.root);
            if self.is_common(&place, side) && !may_race && more * least_depth <= TILE_WORDS {
                words = more;
                staged.push(Staged {
                    place,
                    side,
                    is_certain,
                });
            }
        }
        (staged, words)
    }

    /// Of two sides, the first along which the place moves.
    fn side_of(&self, place: &Place) -> Option<usize> {
        let moves = |axis: &Axis| strides::moves_with(&self.program.values, place, axis.coordinate);
        let side = self.axes.iter().position(moves);
        side.filter(|_| self.axes.len() == 2)
    }

    /// Whether the place moves with the inner loop, and else along this side at most.
    fn is_common(&self, place: &Place, side: Option<usize>) -> bool {
        let values = &self.program.values;
        let mut counters = vec![self.cut.inner.counter];
        counters.extend(side.map(|side| self.axes[side].coordinate));
        strides::moves_with(values, place, self.cut.inner.counter)
            && strides::is_known_from(values, place, &counters, &self.invariance)
            && place.indices().count() == 1
    }
}

/// `fits` tells whether a thread has room for so many iterations.
fn sides(axes: &[Axis], blocks: &[[u32; 2]], fits: impl Fn(u32) -> bool) -> Option<Vec<Side>> {
    let side = |axis, threads, per_thread| Side {
        axis,
        threads,
        per_thread,
    };
    let &[down, across] = axes else {
        return Some(vec![side(axes[0], GROUP_SIZE, 1)]);
    };
    let &[rows, columns] = blocks.iter().find(|[rows, columns]| fits(rows * columns))?;
    Some(vec![
        side(down, THREADS_DOWN, rows),
        side(across, GROUP_SIZE / THREADS_DOWN, columns),
    ])
}

/// The rounds to write out at once, for a thread of so many iterations.
fn unrolled(iterations: u32, round_size: usize, depth: u32) -> u32 {
    let budget = if iterations > 1 { BUDGET } else { BUDGET / 4 };
    let fits =
        |rounds: &u32| *rounds < depth && (rounds * iterations) as usize * round_size <= budget;
    [16, 8, 4, 2].into_iter().find(fits).unwrap_or(1)
}
