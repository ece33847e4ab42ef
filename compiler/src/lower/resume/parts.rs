//! Divides a block at the statements that can pause, and finds what lives from one part to a later one.

use std::slice::from_ref;

use super::Resumer;
use crate::diagnostic::Span;
use crate::hash::HashSet;
use crate::ir::{self, Block, Kind, Program, Root, Statement, Value, Var};

pub enum Part {
    /// Statements that run without a pause.
    Plain(Block),
    /// With whether a whole group runs it in step.
    Pausing(Statement, bool),
    /// Where a group learns whether one of its invocations has paused alone.
    Vote(Span),
}

/// What a part defines, and later parts need.
#[derive(Default)]
pub struct Outliving {
    pub vars: HashSet<Var>,
    pub results: HashSet<Value>,
    /// The expressions that it names, in their order.
    pub named: Vec<Value>,
}

/// What the parts from some point on read.
#[derive(Default)]
struct Needs {
    vars: HashSet<Var>,
    values: HashSet<Value>,
}

impl Part {
    pub fn is_plain(&self) -> bool {
        matches!(self, Part::Plain(_))
    }

    pub fn span(&self) -> Span {
        match self {
            Part::Plain(block) => block[0].span,
            Part::Pausing(Statement { span, .. }, _) | Part::Vote(span) => *span,
        }
    }

    fn statements(&self) -> &[Statement] {
        match self {
            Part::Plain(block) => block,
            Part::Pausing(statement, _) => from_ref(statement),
            Part::Vote(_) => &[],
        }
    }
}

impl Resumer<'_> {
    pub(super) fn divide(&self, block: Block, in_step: bool) -> Vec<(Part, Outliving)> {
        let mut parts = Vec::new();
        // Set from a statement in which invocations pause alone, until they have voted.
        let mut vote = None;
        for statement in block {
            let own = from_ref(&statement);
            // A jump that some invocations took before a pause would carry them past the vote.
            let is_joint = in_step && (self.meets(own) || statement.kind.escapes());
            parts.extend(vote.take_if(|_| is_joint));
            if self.can_pause(own) {
                if in_step && !is_joint {
                    vote = Some(Part::Vote(statement.span));
                }
                parts.push(Part::Pausing(statement, is_joint));
            } else if let Some(Part::Plain(plain)) = parts.last_mut() {
                plain.push(statement);
            } else {
                parts.push(Part::Plain(vec![statement]));
            }
        }
        parts.extend(vote);

        let mut needs = Needs::default();
        let mut divided = Vec::new();
        for part in parts.into_iter().rev() {
            let outliving = needs.defined_by(part.statements());
            needs.add(self.program, part.statements());
            divided.push((part, outliving));
        }
        divided.reverse();
        divided
    }
}

impl Needs {
    fn defined_by(&self, block: &[Statement]) -> Outliving {
        let mut outliving = Outliving::default();
        for Statement { kind, .. } in block {
            match *kind {
                Kind::Declare(var) if self.vars.contains(&var) => _ = outliving.vars.insert(var),
                Kind::Let(value) if self.values.contains(&value) => outliving.named.push(value),
                _ => {
                    let results = kind.bound().into_iter();
                    let needed = results.filter(|result| self.values.contains(result));
                    outliving.results.extend(needed);
                }
            }
        }
        outliving
    }

    fn add(&mut self, program: &Program, block: &[Statement]) {
        let mut roots = Vec::new();
        ir::visit(block, &mut |Statement { kind, .. }| {
            roots.extend(kind.operands());
            match (kind, kind.place().map(|place| place.root)) {
                (_, Some(Root::Var(var))) => _ = self.vars.insert(var),
                (Kind::Let(value), _) => roots.push(*value),
                (Kind::Call { function, .. }, _) => {
                    self.vars.extend(&program.functions[*function].captures)
                }
                _ => {}
            }
        });
        let is_known = |value| self.values.contains(&value);
        let found = program.values.reachable(roots, is_known);
        self.values.extend(found);
    }
}
