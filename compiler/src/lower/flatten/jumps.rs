//! Replaces the jumps out of each segment with stores of the number of the next one that may run.

use super::segments::Segments;
use crate::diagnostic::Span;
use crate::hash::HashMap;
use crate::ir::builder::only_if;
use crate::ir::{Block, Kind, Label, Op, Program, Statement, Value, Var};
use crate::types::Ty;

/// A jump, less the value that a `return` carries.
#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Break(Label),
    Continue(Label),
    Return,
}

/// Whether some statements jump out of their segment.
#[derive(Clone, Copy, PartialEq)]
enum Leaves {
    Never,
    Sometimes,
    Always,
}

pub struct Jumps<'a> {
    program: &'a mut Program,
    next: Var,
    starts: HashMap<Label, usize>,
    /// The jumps out of the whole region, whose numbers follow those of the segments. The first needs no code.
    exits: Vec<Exit>,
    segments: usize,
    /// What a `return` has carried.
    returned: Option<Var>,
    /// The segment at hand, and the loops in it around the statement at hand.
    here: usize,
    loops: Vec<Label>,
}

impl Jumps<'_> {
    /// The region's whole code.
    pub fn resolve(program: &mut Program, mut segments: Segments, end: Exit, span: Span) -> Block {
        let starts = std::mem::take(&mut segments.starts);
        let (mut code, segments) = segments.finish(program);
        let mut jumps = Jumps {
            next: program.new_var("next", Ty::USIZE),
            program,
            starts,
            exits: vec![end],
            segments: segments.len(),
            returned: None,
            here: 0,
            loops: Vec::new(),
        };
        code.push(Kind::Declare(jumps.next).at(span));
        code.push(jumps.go_to(0, span));
        for (number, segment) in segments.into_iter().enumerate() {
            jumps.here = number;
            if number == 0 {
                jumps.block(segment.statements, &mut code);
            } else if segment.is_predicated {
                jumps.pass_condition(segment.statements, &mut code);
            } else {
                jumps.unless_left(segment.statements, &mut code);
            }
        }
        jumps.take_exits(span, &mut code);
        code.splice(..0, jumps.returned.map(|var| Kind::Declare(var).at(span)));
        code
    }

    fn take_exits(&mut self, span: Span, code: &mut Block) {
        for (position, exit) in self.exits.clone().into_iter().enumerate().rev() {
            let mut jump = Vec::new();
            let kind = match exit {
                Exit::Break(label) => Kind::Break(label),
                Exit::Continue(label) => Kind::Continue(label),
                Exit::Return => Kind::Return(
                    self.returned
                        .map(|var| self.program.load(var.into(), span, &mut jump)),
                ),
            };
            let has_value = matches!(kind, Kind::Return(Some(_)));
            jump.push(kind.at(span));
            if position > 0 {
                let is_taken = self.compare_next(Op::Eq, self.segments + position, span, code);
                code.push(only_if(is_taken, jump, span));
            } else if has_value {
                code.extend(jump);
            }
        }
    }

    fn block(&mut self, block: Block, out: &mut Block) -> Leaves {
        let mut leaves = Leaves::Never;
        let mut statements = block.into_iter();
        while let Some(Statement { mut kind, span }) = statements.next() {
            if self.jump(&kind, span, out) {
                return Leaves::Always;
            }
            let label = kind.label();
            self.loops.extend(label);
            let inner = Vec::from_iter(
                kind.blocks_mut()
                    .into_iter()
                    .map(|inner| self.block(std::mem::take(inner), inner)),
            );
            self.loops
                .truncate(self.loops.len() - usize::from(label.is_some()));
            if inner.iter().all(|leaves| *leaves == Leaves::Never) {
                out.push(kind.at(span));
            } else if let Some(&innermost) = self.loops.last() {
                // Within a loop a jump still ends in `break`, which each loop passes on to the next.
                leaves = Leaves::Sometimes;
                out.push(kind.at(span));
                if label.is_some() {
                    let stays = self.compare_next(Op::Le, self.here, span, out);
                    out.push(
                        Kind::If(stays, Vec::new(), vec![Kind::Break(innermost).at(span)]).at(span),
                    );
                }
            } else {
                return self.nest(kind.at(span), &inner, statements.collect(), out);
            }
        }
        leaves
    }

    /// Puts the `rest` of a block where it runs only if `first`, whose blocks leave so, has not.
    fn nest(
        &mut self,
        mut first: Statement,
        inner: &[Leaves],
        rest: Block,
        out: &mut Block,
    ) -> Leaves {
        let leaves = match (&mut first.kind, inner) {
            (_, [Leaves::Always, Leaves::Always]) => Leaves::Always,
            (Kind::If(_, _, staying), [Leaves::Always, Leaves::Never])
            | (Kind::If(_, staying, _), [Leaves::Never, Leaves::Always]) => {
                self.block(rest, staying)
            }
            _ => {
                out.push(first);
                self.unless_left(rest, out);
                return Leaves::Sometimes;
            }
        };
        out.push(first);
        match leaves {
            Leaves::Always => Leaves::Always,
            _ => Leaves::Sometimes,
        }
    }

    /// All else in such a segment only fills variables that nothing reads unless it runs.
    fn pass_condition(&mut self, block: Block, out: &mut Block) {
        for mut statement in block {
            if let Kind::Call { arguments, .. } = &mut statement.kind {
                arguments.push(self.compare_next(Op::Le, self.here, statement.span, out));
            }
            out.push(statement);
        }
    }

    fn unless_left(&mut self, block: Block, out: &mut Block) {
        if let Some(span) = block.first().map(|first| first.span) {
            let runs = self.compare_next(Op::Le, self.here, span, out);
            let mut guarded = Vec::new();
            self.block(block, &mut guarded);
            out.push(only_if(runs, guarded, span));
        }
    }

    /// If the statement jumps out of the segment, writes what stands for it.
    fn jump(&mut self, kind: &Kind, span: Span, out: &mut Block) -> bool {
        let target = match *kind {
            Kind::Break(label) | Kind::Continue(label) if self.loops.contains(&label) => {
                return false;
            }
            Kind::Break(label) => self
                .starts
                .get(&label)
                .copied()
                .unwrap_or_else(|| self.number(Exit::Break(label))),
            Kind::Continue(label) => self.number(Exit::Continue(label)),
            Kind::Return(value) => {
                out.extend(value.map(|value| self.keep_result(value).at(span)));
                self.number(Exit::Return)
            }
            _ => return false,
        };
        out.push(self.go_to(target, span));
        out.extend(
            self.loops
                .last()
                .map(|innermost| Kind::Break(*innermost).at(span)),
        );
        true
    }

    fn keep_result(&mut self, value: Value) -> Kind {
        let program = &mut *self.program;
        let var = self
            .returned
            .get_or_insert_with(|| program.new_var("result", program.values[value].ty.clone()));
        Kind::Store((*var).into(), value)
    }

    fn number(&mut self, exit: Exit) -> usize {
        let position = self
            .exits
            .iter()
            .position(|known| *known == exit)
            .unwrap_or_else(|| {
                self.exits.push(exit);
                self.exits.len() - 1
            });
        self.segments + position
    }

    fn go_to(&mut self, segment: usize, span: Span) -> Statement {
        Kind::Store(self.next.into(), self.program.values.usize(segment as u32)).at(span)
    }

    fn compare_next(&mut self, op: Op, number: usize, span: Span, out: &mut Block) -> Value {
        let next = self.program.load(self.next.into(), span, out);
        self.program.apply(op, next, number as u32)
    }
}
