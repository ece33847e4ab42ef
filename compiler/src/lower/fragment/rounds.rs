//! Lets an iteration take several rounds, if it has more records than a store buffer holds, or has to see them applied.
//!
//! ```text
//! a = f(i)                       if running { a = f(i) } else { a = saved }
//! loop { x[..] = a; .. }    =>   loop { if written >= quota { save 1, a; return }; x[..] = a; written += 1; .. }
//! ```
//!
//! A round ends at a barrier, or at the head of a loop that writes if the iteration has its quota of records by then.
//! The iteration saves the number of that point and all that it still needs, and returns. In the next round it passes
//! over every statement on the way there, and takes from the store buffer what they had defined.
//!
//! It is sound because each statement still runs once and in its order, and no iteration depends on how far another has
//! come.

use super::Role;
use super::records::append;
use super::survey::{records, section_of};
use crate::diagnostic::Span;
use crate::hash::HashSet;
use crate::ir::builder::words;
use crate::ir::{
    self, Block, For, Kind, Op, Place, Program, Root, Space, Statement, Substitution, Value, Var,
};
use crate::lower::bits::words_of;
use crate::types::Ty;

/// With more records, an iteration takes rounds. Every four of them cost one more run of it.
const MOST_RECORDS: u32 = 128;
/// A serial task's rounds cost more in draws than in work, so they are longer.
const PARALLEL_QUOTA: u32 = 16;
const SERIAL_QUOTA: u32 = 48;

/// If the body needs rounds, returns the records after which one ends.
pub fn split(
    program: &mut Program,
    body: &mut Block,
    roles: &mut Vec<Role>,
    is_parallel: bool,
) -> Option<u32> {
    let span = body.first()?.span;
    let overflows = records(program, body) > MOST_RECORDS && ir::any(body, pauses);
    if !overflows && !ir::any(body, is_barrier) {
        return None;
    }
    let [bound_for, written] = ["bound_for", "written"].map(|name| program.new_var(name, Ty::U32));
    let quota = if is_parallel {
        PARALLEL_QUOTA
    } else {
        SERIAL_QUOTA
    };
    let mut rounds = Rounds {
        program,
        section: roles.len(),
        bound_for,
        written,
        quota,
        points: 0,
        kept: Vec::new(),
    };
    roles.push(Role::Saved);
    ir::rewrite(body, &mut |statement, block| {
        rounds.spell_out(statement, block)
    });
    rounds.block(body);

    let saved = rounds.program.values.bind(Ty::U32);
    let zero = rounds.program.values.word(0);
    let start = [
        Kind::Load(saved, rounds.saved_word(0)),
        Kind::Declare(bound_for),
        Kind::Store(bound_for.into(), saved),
        Kind::Declare(written),
        Kind::Store(written.into(), zero),
    ];
    body.splice(..0, start.map(|kind| kind.at(span)));
    Some(quota)
}

/// Whether a round can end here: at a barrier, or at the head of a loop.
fn pauses(kind: &Kind) -> bool {
    let fills_round = |inner: &Kind| section_of(inner).is_some() || is_barrier(inner);
    is_barrier(kind) || (kind.is_loop() && ir::any(kind.blocks()[0], fills_round))
}

fn is_barrier(kind: &Kind) -> bool {
    matches!(kind, Kind::Barrier(_))
}

struct Rounds<'a> {
    program: &'a mut Program,
    section: usize,
    /// The number of the point that the iteration is on its way to, or zero once it is running.
    bound_for: Var,
    written: Var,
    quota: u32,
    /// How many there are so far at which a round can end.
    points: u32,
    /// The variables in scope that have to be saved, in order. They follow the point's number.
    kept: Vec<Var>,
}

/// What the code from some point on reads.
struct Needs {
    values: HashSet<Value>,
    vars: HashSet<Var>,
}

impl Needs {
    fn of(program: &Program, block: &[Statement]) -> Needs {
        let mut roots = Vec::new();
        let mut vars = HashSet::default();
        ir::visit(block, &mut |Statement { kind, .. }| {
            roots.extend(kind.operands());
            if let Some(Place {
                root: Root::Var(var),
                ..
            }) = kind.place()
            {
                vars.insert(*var);
            }
        });
        Needs {
            values: program
                .values
                .reachable(roots, |_| false)
                .into_iter()
                .collect(),
            vars,
        }
    }
}

impl Rounds<'_> {
    /// Counts the records, and gives each `for` that pauses a variable for its counter.
    fn spell_out(&mut self, Statement { kind, span }: Statement, block: &mut Block) {
        let is_record = section_of(&kind).is_some();
        let is_pausing = pauses(&kind);
        match kind {
            // The values that they name may be gone after a pause.
            Kind::Let(_) => {}
            Kind::For(For {
                label,
                counter,
                count,
                body,
                ..
            }) if is_pausing => {
                let next = self.program.new_var("next", Ty::USIZE);
                let values = &mut self.program.values;
                let zero = values.usize(0);
                let one = values.usize(1);
                let is_over = values.test(Op::Le, count, counter);
                let head = [
                    Kind::Load(counter, next.into()),
                    Kind::If(is_over, vec![Kind::Break(label).at(span)], Vec::new()),
                    Kind::Store(next.into(), values.binary(Op::Add, counter, one)),
                ];
                let body = head
                    .into_iter()
                    .map(|kind| kind.at(span))
                    .chain(body)
                    .collect();
                let steps = [
                    Kind::Declare(next),
                    Kind::Store(next.into(), zero),
                    Kind::Loop(label, body),
                ];
                block.extend(steps.map(|kind| kind.at(span)));
            }
            _ => block.push(kind.at(span)),
        }
        if is_record {
            let before = self.load(self.written, span, block);
            let one = self.program.values.word(1);
            block.push(
                Kind::Store(
                    self.written.into(),
                    self.program.values.binary(Op::Add, before, one),
                )
                .at(span),
            );
        }
    }

    fn block(&mut self, block: &mut Block) {
        let mut rest = std::mem::take(block);
        let outer = self.kept.len();
        let has_pause = |statement: &Statement| ir::any(std::slice::from_ref(statement), pauses);
        while let Some(position) = rest.iter().position(has_pause) {
            let before = Vec::from_iter(rest.drain(..position));
            self.pass_over(before, &mut rest, block);
            let statement = rest.remove(0);
            let span = statement.span;
            let entered = self.enter(statement);
            if rest.iter().any(has_pause) {
                let bound_for = self.load(self.bound_for, span, block);
                let last = self.program.values.word(self.points);
                let is_on_the_way = self.program.values.test(Op::Le, bound_for, last);
                block.push(Kind::If(is_on_the_way, entered, Vec::new()).at(span));
            } else {
                block.extend(entered);
            }
        }
        block.extend(rest);
        self.kept.truncate(outer);
    }

    /// Runs `plain` only if the iteration is running, and else restores what `rest` needs of it.
    fn pass_over(&mut self, plain: Block, rest: &mut Block, block: &mut Block) {
        let Some(span) = plain.first().map(|statement| statement.span) else {
            return;
        };
        let needs = Needs::of(self.program, rest);
        let outer = self.kept.len();
        let mut running = Vec::new();
        let mut after = Vec::new();
        let mut renamed = Substitution::default();
        for statement in plain {
            let bound = statement.kind.bound();
            match statement.kind {
                Kind::Declare(var) if needs.vars.contains(&var) => self.kept.push(var),
                _ => running.push(statement),
            }
            for value in bound
                .into_iter()
                .filter(|value| needs.values.contains(value))
            {
                let ty = self.program.values[value].ty.clone();
                let name = self.program.values.name(value);
                let name = name.unwrap_or("kept").to_owned();
                let var = self.program.new_var(&name, ty);
                self.kept.push(var);
                running.push(Kind::Store(var.into(), value).at(span));
                renamed.insert(value, self.load(var, span, &mut after));
            }
        }
        self.program.values.substitute_in(rest, &mut renamed);

        let mut word = 1;
        let mut restoring = Vec::new();
        for (position, &var) in self.kept.clone().iter().enumerate() {
            let ty = self.program.vars[var.0].ty.clone();
            if position >= outer {
                let value = self.program.values.bind(ty.clone());
                block.push(Kind::Declare(var).at(span));
                restoring.push(Kind::Load(value, self.saved_word(word)).at(span));
                restoring.push(Kind::Store(var.into(), value).at(span));
            }
            word += ty.words();
        }
        let is_running = self.is_bound_for(0, span, block);
        block.push(Kind::If(is_running, running, restoring).at(span));
        block.extend(after);
    }

    fn enter(&mut self, Statement { mut kind, span }: Statement) -> Block {
        if is_barrier(&kind) {
            return self.barrier(span);
        }
        let head = kind.is_loop().then(|| self.loop_head(span));
        for inner in kind.blocks_mut() {
            self.block(inner);
        }
        kind.blocks_mut()[0].splice(..0, head.unwrap_or_default());
        vec![kind.at(span)]
    }

    fn barrier(&mut self, span: Span) -> Block {
        self.points += 1;
        let saving = self.save(span);
        self.arrive(saving, span)
    }

    fn loop_head(&mut self, span: Span) -> Block {
        self.points += 1;
        let mut head = self.arrive(Vec::new(), span);
        // On its way, an iteration has written nothing.
        let written = self.load(self.written, span, &mut head);
        let quota = self.program.values.word(self.quota);
        let is_full = self.program.values.test(Op::Le, quota, written);
        head.push(Kind::If(is_full, self.save(span), Vec::new()).at(span));
        head
    }

    /// Has an iteration that is bound for the latest point run from here on.
    fn arrive(&mut self, otherwise: Block, span: Span) -> Block {
        let mut block = Vec::new();
        let has_arrived = self.is_bound_for(self.points, span, &mut block);
        let run = Kind::Store(self.bound_for.into(), self.program.values.word(0)).at(span);
        block.push(Kind::If(has_arrived, vec![run], otherwise).at(span));
        block
    }

    /// Ends the round at the latest point.
    fn save(&mut self, span: Span) -> Block {
        let mut block = Vec::new();
        let mut saved = vec![self.program.values.word(self.points)];
        for var in self.kept.clone() {
            let value = self.load(var, span, &mut block);
            saved.extend(words_of(&mut self.program.values, value));
        }
        for record in saved.chunks(4) {
            block.push(append(&mut self.program.values, self.section, record, span));
        }
        block.push(Kind::Return(None).at(span));
        block
    }

    fn is_bound_for(&mut self, number: u32, span: Span, block: &mut Block) -> Value {
        let bound_for = self.load(self.bound_for, span, block);
        let number = self.program.values.word(number);
        self.program.values.test(Op::Eq, bound_for, number)
    }

    fn load(&mut self, var: Var, span: Span, block: &mut Block) -> Value {
        self.program.load(var.into(), span, block)
    }

    fn saved_word(&mut self, word: u32) -> Place {
        words(
            Space::StoreBuffer(self.section),
            self.program.values.usize(word),
        )
    }
}
