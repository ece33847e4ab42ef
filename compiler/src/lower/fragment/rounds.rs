//! Lets an iteration with more records than a store buffer holds take several rounds.
//!
//! At the head of each loop that writes, it looks whether it has its quota of records. If so it saves the number of
//! that loop and all that it still needs, and returns. In the next round it passes over every statement on the way to
//! that loop, and takes from the store buffer what they had defined.

use super::Role;
use super::records::{append, words_of};
use super::survey::{records, section_of};
use crate::diagnostic::Span;
use crate::hash::HashSet;
use crate::ir::builder::words;
use crate::ir::{
    self, Block, For, Kind, Op, Place, Program, Root, Space, Statement, Substitution, Value, Var,
};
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
    if records(program, body) <= MOST_RECORDS || !ir::any(body, pauses) {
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
        loops: 0,
        kept: Vec::new(),
    };
    roles.push(Role::Saved);
    ir::rewrite(body, &mut |statement, block| {
        rounds.spell_out(statement, block)
    });
    rounds.block(body);

    let (saved, zero) = (
        rounds.program.values.bind(Ty::U32),
        rounds.program.values.word(0),
    );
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

/// Whether it is a loop at whose head a round can end.
fn pauses(kind: &Kind) -> bool {
    kind.is_loop() && ir::any(kind.blocks()[0], |inner| section_of(inner).is_some())
}

struct Rounds<'a> {
    program: &'a mut Program,
    section: usize,
    /// The number of the loop that the iteration is on its way to, or zero once it is running.
    bound_for: Var,
    written: Var,
    quota: u32,
    loops: u32,
    /// The variables in scope that have to be saved, in order. They follow the loop's number.
    kept: Vec<Var>,
}

/// What the code from some point on reads.
struct Needs {
    values: HashSet<Value>,
    vars: HashSet<Var>,
}

impl Needs {
    fn of(program: &Program, block: &[Statement]) -> Needs {
        let (mut roots, mut vars) = (Vec::new(), HashSet::default());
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
        let (is_record, is_pausing) = (section_of(&kind).is_some(), pauses(&kind));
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
                let (next, values) = (
                    self.program.new_var("next", Ty::USIZE),
                    &mut self.program.values,
                );
                let (zero, one, is_over) = (
                    values.usize(0),
                    values.usize(1),
                    values.test(Op::Le, count, counter),
                );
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
            let (before, one) = (
                self.load(self.written, span, block),
                self.program.values.word(1),
            );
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
        let (mut rest, outer) = (std::mem::take(block), self.kept.len());
        let has_pause = |it: &Statement| ir::any(std::slice::from_ref(it), pauses);
        while let Some(position) = rest.iter().position(has_pause) {
            let before = Vec::from_iter(rest.drain(..position));
            self.pass_over(before, &mut rest, block);
            let mut statement = rest.remove(0);
            let span = statement.span;
            self.enter(&mut statement);
            if rest.iter().any(has_pause) {
                let (bound_for, last) = (
                    self.load(self.bound_for, span, block),
                    self.program.values.word(self.loops),
                );
                statement = Kind::If(
                    self.program.values.test(Op::Le, bound_for, last),
                    vec![statement],
                    Vec::new(),
                )
                .at(span);
            }
            block.push(statement);
        }
        block.extend(rest);
        self.kept.truncate(outer);
    }

    /// Runs `plain` only if the iteration is running, and else restores what `rest` needs of it.
    fn pass_over(&mut self, plain: Block, rest: &mut Block, block: &mut Block) {
        let Some(span) = plain.first().map(|it| it.span) else {
            return;
        };
        let (needs, outer) = (Needs::of(self.program, rest), self.kept.len());
        let (mut running, mut after, mut renamed) =
            (Vec::new(), Vec::new(), Substitution::default());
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
                let (ty, name) = (
                    self.program.values[value].ty.clone(),
                    self.program.values.name(value),
                );
                let name = name.unwrap_or("kept").to_owned();
                let var = self.program.new_var(&name, ty);
                self.kept.push(var);
                running.push(Kind::Store(var.into(), value).at(span));
                renamed.insert(value, self.load(var, span, &mut after));
            }
        }
        self.program.values.substitute_in(rest, &mut renamed);

        let (mut word, mut restoring) = (1, Vec::new());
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

    fn enter(&mut self, Statement { kind, span }: &mut Statement) {
        let head = if kind.is_loop() {
            self.head(*span)
        } else {
            Vec::new()
        };
        kind.blocks_mut()
            .into_iter()
            .for_each(|inner| self.block(inner));
        kind.blocks_mut()[0].splice(..0, head);
    }

    /// Where a round starts and ends.
    fn head(&mut self, span: Span) -> Block {
        self.loops += 1;
        let (mut head, mut saving, mut saved) = (
            Vec::new(),
            Vec::new(),
            vec![self.program.values.word(self.loops)],
        );
        let (has_arrived, zero) = (
            self.is_bound_for(self.loops, span, &mut head),
            self.program.values.word(0),
        );
        head.push(
            Kind::If(
                has_arrived,
                vec![Kind::Store(self.bound_for.into(), zero).at(span)],
                Vec::new(),
            )
            .at(span),
        );
        for var in self.kept.clone() {
            let value = self.load(var, span, &mut saving);
            saved.extend(words_of(&mut self.program.values, value));
        }
        saving.extend(
            saved
                .chunks(4)
                .map(|record| append(&mut self.program.values, self.section, record, span)),
        );
        saving.push(Kind::Return(None).at(span));
        // On its way, an iteration has written nothing.
        let (written, quota) = (
            self.load(self.written, span, &mut head),
            self.program.values.word(self.quota),
        );
        head.push(
            Kind::If(
                self.program.values.test(Op::Le, quota, written),
                saving,
                Vec::new(),
            )
            .at(span),
        );
        head
    }

    fn is_bound_for(&mut self, number: u32, span: Span, block: &mut Block) -> Value {
        let (bound_for, number) = (
            self.load(self.bound_for, span, block),
            self.program.values.word(number),
        );
        self.program.values.test(Op::Eq, bound_for, number)
    }

    fn load(&mut self, var: Var, span: Span, block: &mut Block) -> Value {
        let value = self
            .program
            .values
            .bind(self.program.vars[var.0].ty.clone());
        block.push(Kind::Load(value, var.into()).at(span));
        value
    }

    fn saved_word(&mut self, word: u32) -> Place {
        words(
            Space::StoreBuffer(self.section),
            self.program.values.usize(word),
        )
    }
}
