//! The entry point of a task's resumable shader, which the runtime dispatches until no invocation has paused.
//!
//! ```text
//! body   =>   if round > 0 { restore }; if round == 0 || place != 0 { body }; save; if place != 0 { paused += 1 }
//! ```
//!
//! Each group of a dispatch has an area past the kernel's own words of the state buffer. It holds the frame of each
//! invocation, and then the group's shared memory.
//!
//! After a panic the runtime gives the rounds up, as iterations that Rust never reaches may never end. But those before the
//! panic still have to print their lines, so a task that prints also reports its [`Ranks`].

use std::collections::BTreeSet;

use super::Assembler;
use crate::analysis::work::{Cost, Estimate};
use crate::ir::{
    self, Barrier, Block, Combine, Kind, Op, Place, Position, Root, Space, Statement, Value, Var,
};
use crate::lower::resume::spill::{MOST_WORDS, Spill};
use crate::lower::resume::{Frame, Pauses, Round, make_resumable};
use crate::lower::{Resumable, Shader, SpillSize, Word};
use crate::target::GROUP_SIZE;
use crate::types::{Scalar, Ty};

/// A group's means to agree on a pause.
struct Voting {
    function: usize,
    /// Has to run before the first vote, and be followed by a barrier.
    opening: Block,
}

/// An invocation's place in Rust's order. An iteration's *rank* is the complement of its number, so earlier ones rank higher,
/// and zero stands for none.
#[derive(Clone, Copy)]
pub(super) struct Ranks {
    current: Var,
    /// That of its first iteration to panic.
    failed: Var,
}

impl Assembler<'_> {
    /// Has to come before [`parallel`](Self::parallel).
    pub fn rank_iterations(&mut self) {
        self.ranks = Some(Ranks {
            current: self.global("rank", Ty::U32),
            failed: self.global("failed_rank", Ty::U32),
        });
    }

    pub(super) fn before_all_iterations(&mut self) {
        if let Some(Ranks { current, failed }) = self.ranks {
            let [none, first] = [0, u32::MAX].map(|rank| self.program.values.word(rank));
            self.set(current, first);
            self.set(failed, none);
        }
    }

    pub(super) fn enter_iteration(&mut self, counter: Value) {
        if let Some(ranks) = self.ranks {
            let values = &mut self.program.values;
            let number = values.cast(counter, Scalar::U32);
            let rank = values.unary(Op::Not, number);
            self.set(ranks.current, rank);
        }
    }

    pub(super) fn note_failed_iteration(&mut self) {
        if let Some(Ranks { current, failed }) = self.ranks {
            let rank = self.get(current);
            self.accumulate(failed, Combine::Max, rank);
        }
    }

    pub(super) fn after_all_iterations(&mut self) {
        if let Some(ranks) = self.ranks {
            let none = self.program.values.word(0);
            self.set(ranks.current, none);
        }
    }

    /// In a task that prints, the report lies a million words in. NVIDIA's compiler does not finish with so large a constant
    /// index, so this adds the group's third coordinate, which is zero.
    fn report_word(&mut self, word: u32) -> Place {
        let zero = self.position(Position::Group(2));
        let address = self.program.apply(Op::Add, zero, word);
        self.word(Space::State, address)
    }

    /// Raises a word of the state buffer to a rank, if iterations have any.
    fn report_rank(&mut self, word: u32, choose: fn(Ranks) -> Var) {
        if let Some(ranks) = self.ranks {
            let rank = self.get(choose(ranks));
            let highest = self.report_word(word);
            self.update(highest, Combine::Max, rank);
        }
    }

    /// Takes a shader that still lacks its ending, and the estimate for one iteration. `paused` is the word of the state
    /// buffer that counts the invocations which have paused. The next has their highest rank, and the one after it the
    /// highest that has failed. Gives nothing if the frame is too large.
    pub(super) fn resumable(
        &mut self,
        mut shader: Shader,
        estimate: &Estimate,
        paused: u32,
    ) -> Option<Resumable> {
        let round = &Round::append_to(self.program, &mut shader.uniforms);
        let plain = &std::mem::take(&mut shader.body);
        let unchanged = self.storage.clone();
        // No pause falls within a tree or a scan.
        let lasts =
            |space: &Space| matches!(*space, Space::Shared(var) if self.shares != Some(Var(var)));
        let shared = Vec::from_iter(unchanged.keys().copied().filter(lasts));
        let meets = |kind: &Kind| matches!(kind, Kind::Barrier(_));
        let voting = self.program.reaches(plain, meets).then(|| self.voting());

        let fuel = self.global("fuel", Ty::U32);
        let mut pauses = round.pauses(self.program, estimate, fuel);
        let entry_lap = Cost {
            laps: self.iteration_loops.len() as f32,
            operations: 4.0,
        };
        let toll = round.toll(self.program, fuel, estimate.work.straight + entry_lap);
        (pauses.tolls).extend(
            self.iteration_loops
                .iter()
                .map(|label| (*label, vec![toll])),
        );
        let pauses = Pauses {
            vote: voting.as_ref().map(|voting| voting.function),
            ..pauses
        };
        let mut body = plain.clone();
        let mut frame = make_resumable(self.program, &mut body, &pauses);
        frame.kept.extend(self.globals_of(plain));
        shader.storage.clone_from(self.storage);

        let words = frame.words(self.program);
        let resumable = (words <= MOST_WORDS).then(|| {
            let frames = words * shader.padded_group_size;
            let area = frames + shared.iter().map(|space| self.size_of(*space)).sum::<u32>();
            let go_on = self.procedure("go_on", &[], |code| code.block.extend(body));
            shader.body = self.collect(|code| {
                let start = code.area_start(round, area);
                let invocation = code.position(Position::Invocation);
                let own = code.program.affine(invocation, words, start);
                let spill = Spill {
                    space: Space::State,
                    start: code.named("frame", own),
                    span: code.span,
                };
                let common = code.program.apply(Op::Add, start, frames);
                let zero = code.program.values.word(0);
                let is_first = code.program.values.test(Op::Eq, round.number, zero);

                code.set(fuel, round.fuel);
                code.block.extend(frame.clear(code.program, code.span));
                code.unless(is_first, |code| {
                    code.block.extend(frame.restore(code.program, spill));
                    code.copy_shared(&shared, common, false);
                });
                if let Some(voting) = voting {
                    code.block.extend(voting.opening);
                    code.barrier(Barrier::Shared);
                }
                let has_paused = code.has_paused(&frame);
                let has_work = code.program.values.binary(Op::Or, is_first, has_paused);
                code.when(has_work, |code| {
                    code.call(go_on, &[]);
                    code.report_rank(paused + 2, |ranks| ranks.failed);
                });

                code.block.extend(frame.save(code.program, spill));
                let has_paused = code.has_paused(&frame);
                code.when(has_paused, |code| {
                    code.copy_shared(&shared, common, true);
                    let counter = code.report_word(paused);
                    let one = code.program.values.word(1);
                    code.update(counter, Combine::Add, one);
                    code.report_rank(paused + 1, |ranks| ranks.current);
                });
            });
            Resumable {
                shader,
                drawing: None,
                spill: SpillSize {
                    words: area,
                    laps: frame.laps(self.program),
                },
            }
        });
        *self.storage = unchanged;
        resumable
    }

    /// One barrier is enough for a vote, as each has its own number, and none follows one that has passed.
    fn voting(&mut self) -> Voting {
        let votes = self.global("votes", Ty::U32);
        let passed = self.shared_word("passed_vote");
        let is_due = self.param("is_due", Ty::BOOL);
        let [zero, one] = [0, 1].map(|bits| self.program.values.word(bits));
        let function = self.function("vote_to_pause", &[is_due], |code| {
            code.accumulate(votes, Combine::Add, one);
            let number = code.get(votes);
            code.when(is_due, |code| code.set(passed.clone(), number));
            code.barrier(Barrier::Shared);
            let latest = code.read(passed.clone(), Scalar::U32);
            Some(code.program.values.test(Op::Eq, latest, number))
        });
        let opening = self.collect(|code| {
            code.set(votes, zero);
            code.once(|code| code.set(passed, zero));
        });
        Voting { function, opening }
    }

    fn globals_of(&self, entry: &Block) -> BTreeSet<Var> {
        let mut globals = BTreeSet::new();
        let functions = self.program.functions_of(entry).into_iter();
        let bodies = functions.map(|index| &self.program.functions[index].body);
        for body in bodies.chain([entry]) {
            ir::visit(body, &mut |Statement { kind, .. }| {
                if let Some(Root::Var(var)) = kind.place().map(|place| place.root) {
                    globals.extend(self.program.vars[var.0].is_global.then_some(var));
                }
            });
        }
        globals
    }

    /// The areas of earlier batches would lie before the buffer's start, so this wraps.
    fn area_start(&mut self, round: &Round, area: u32) -> Value {
        let group = self.position(Position::Group(0));
        let values = &mut self.program.values;
        let group = values.cast(group, Scalar::U32);
        let area = values.word(area);
        let offset = values.binary(Op::Mul, group, area);
        let start = values.binary(Op::Add, round.spill, offset);
        let start = values.cast(start, Scalar::Usize);
        self.named("area", start)
    }

    fn has_paused(&mut self, frame: &Frame) -> Value {
        frame.has_paused(self.program, self.span, &mut self.block)
    }

    fn size_of(&self, shared: Space) -> u32 {
        match shared {
            Space::Shared(var) => self.program.vars[var].ty.words(),
            _ => 0,
        }
    }

    /// The whole group copies its shared memory to the words from `start` on if it `saves`, and else back.
    fn copy_shared(&mut self, shared: &[Space], mut start: Value, saves: bool) {
        let invocation = self.position(Position::Invocation);
        for &space in shared {
            let scalar = match self.storage[&space].word {
                Word::Uint => Scalar::U32,
                Word::Int => Scalar::I32,
                Word::Float | Word::AtomicFloat => Scalar::F32,
            };
            let words = self.range(invocation, self.size_of(space));
            let end = words.end;
            self.strided("k", words, GROUP_SIZE, |code, k| {
                let spilled = code.program.apply(Op::Add, start, k);
                let mut ends = [code.word(Space::State, spilled), code.word(space, k)];
                if saves {
                    ends.reverse();
                }
                let [from, to] = ends;
                let value = code.read(from, scalar);
                code.set(to, value);
            });
            start = self.program.apply(Op::Add, start, end);
        }
    }
}
