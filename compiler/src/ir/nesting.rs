//! How deeply a shader's control flow nests, as a driver sees it.
//!
//! Mesa inlines every call. It has no `return`, and where it can it does without `break` and `continue`: it moves all that
//! follows a conditional jump into a branch. So ten checks in a row nest ten deep. See [`crate::target::NESTING`].

use super::{Kind, Label, Program, Statement};
use crate::diagnostic::Span;
use crate::hash::HashMap;
use crate::target::Nesting;

/// What some statements add to the nesting around them.
#[derive(Clone, Copy)]
pub struct Extent {
    /// At their deepest.
    pub deepest: Nesting,
    /// The branches that the code after them ends up in.
    pub after: u32,
    /// How many of the labels around them their furthest jump stays within.
    within: usize,
}

impl Extent {
    const NONE: Extent = Extent {
        deepest: Nesting::NONE,
        after: 0,
        within: usize::MAX,
    };
}

/// Measures code that calls the functions which it has noted.
#[derive(Default)]
pub struct Gauge {
    functions: HashMap<usize, Nesting>,
    labels: Vec<Label>,
}

impl Gauge {
    /// Fails at the first statement of a shader's entry point that nests more deeply than `room`, or whose callee does.
    pub fn check(program: &Program, entry: &[Statement], room: Nesting) -> Result<Nesting, Span> {
        let mut gauge = Gauge::default();
        for function in program.functions_of(entry) {
            gauge.note(function, &program.functions[function].body, room)?;
        }
        Ok(gauge.block(entry, room)?.deepest)
    }

    pub fn note(&mut self, function: usize, body: &[Statement], room: Nesting) -> Result<(), Span> {
        let extent = self.block(body, room)?;
        self.functions.insert(function, extent.deepest);
        Ok(())
    }

    /// It stops at the first statement that does not fit, so its cost does not grow with what lies deeper.
    pub fn block(&mut self, block: &[Statement], room: Nesting) -> Result<Extent, Span> {
        let mut all = Extent::NONE;
        for statement in block {
            let around = Nesting::branches(all.after);
            let own = self.statement(statement, room.less(around).ok_or(statement.span)?)?;
            all = Extent {
                deepest: all.deepest.max(own.deepest + around),
                after: all.after + own.after,
                within: all.within.min(own.within),
            };
        }
        Ok(all)
    }

    pub fn statement(&mut self, statement: &Statement, room: Nesting) -> Result<Extent, Span> {
        let Statement { kind, span } = statement;
        let jump = |within| Extent {
            within,
            ..Extent::NONE
        };
        let extent = match kind {
            Kind::If(_, then, otherwise) => self.branches(
                [then, otherwise],
                room.less(Nesting::branches(1)).ok_or(*span)?,
            )?,
            Kind::Call { function, .. } => Extent {
                deepest: self.functions[function],
                ..Extent::NONE
            },
            Kind::Return(_) => jump(0),
            Kind::Break(label) | Kind::Continue(label) => jump(
                self.labels
                    .iter()
                    .position(|around| around == label)
                    .map_or(0, |outer| outer + 1),
            ),
            _ => match kind.label() {
                Some(label) => self.labelled(
                    label,
                    kind.blocks()[0],
                    room.less(Nesting::LOOP).ok_or(*span)?,
                )?,
                None => Extent::NONE,
            },
        };
        room.less(extent.deepest).map(|_| extent).ok_or(*span)
    }

    fn branches(&mut self, legs: [&[Statement]; 2], room: Nesting) -> Result<Extent, Span> {
        let then = self.block(legs[0], room)?;
        let otherwise = self.block(legs[1], room)?;
        let within = then.within.min(otherwise.within);
        // If one leg ends in a jump, what follows goes to the end of the other.
        let after = match legs.map(|leg| leg.last().is_some_and(|last| last.kind.is_jump())) {
            _ if within > self.labels.len() => 0,
            [true, _] => 1 + otherwise.after,
            [_, true] => 1 + then.after,
            _ => 1,
        };
        let deepest = then.deepest.max(otherwise.deepest) + Nesting::branches(1);
        Ok(Extent {
            deepest,
            after,
            within,
        })
    }

    /// A block with a label is a loop to the driver too.
    fn labelled(
        &mut self,
        label: Label,
        body: &[Statement],
        room: Nesting,
    ) -> Result<Extent, Span> {
        self.labels.push(label);
        let inner = self.block(body, room);
        self.labels.pop();
        let Extent {
            deepest, within, ..
        } = inner?;
        let after = u32::from(within <= self.labels.len());
        let deepest = (deepest + Nesting::LOOP).max(Nesting::branches(after));
        Ok(Extent {
            deepest,
            after,
            within,
        })
    }
}
