//! Lists what a loop does to the memory that its iterations share and write.

use super::prover::Facts;
use super::reductions;
use super::uses::{PartsRead, Uses};
use crate::diagnostic::Span;
use crate::hash::{HashMap, HashSet};
use crate::ir::updates::Update;
use crate::ir::{
    self, Combine, For, Kind, Op, Place, Point, Poly, Program, Root, Statement, Value,
};

pub struct Access {
    pub place: Place,
    pub effect: Effect,
    pub span: Span,
    /// Its first index, or zero if it has none.
    pub index: Poly,
    /// What is known where it happens.
    pub facts: Facts,
}

/// A write is known by the value that it stores.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Read,
    Write(Value),
    Update(Value, Combine),
    Ticket(Value, Combine),
    /// Activates or deactivates a sparse field's cell, atomically.
    Mark(Combine),
}

pub struct Accesses {
    pub list: Vec<Access>,
    pub updates: HashMap<Value, Update>,
}

/// `facts` are those at the start of an iteration.
pub fn of_loop(program: &Program, it: &For, facts: &mut Facts) -> Accesses {
    let uses = Uses::of(program, &it.body);
    let updates = reductions::find(program, &uses, &it.body);
    let mut marked = HashSet::default();
    ir::visit(&it.body, &mut |statement| match &statement.kind {
        Kind::Atomic { place, .. } if program.is_directory(place.root) => {
            _ = marked.insert(place.root)
        }
        _ => {}
    });
    let mut lister = Lister {
        marked,
        program,
        uses,
        parts_read: PartsRead::default(),
        watched: it.outer_writes(),
        olds: updates.values().map(|update| update.old).collect(),
        found: Accesses {
            list: Vec::new(),
            updates,
        },
    };
    lister.block(&it.body, facts);
    lister.found
}

struct Lister<'a> {
    program: &'a Program,
    uses: Uses,
    parts_read: PartsRead,
    watched: HashSet<Root>,
    /// The directories that the loop changes. Of these only the points count.
    marked: HashSet<Root>,
    /// The loads that are part of an update.
    olds: HashSet<Value>,
    found: Accesses,
}

impl Lister<'_> {
    fn block(&mut self, block: &[Statement], facts: &mut Facts) {
        let values = &self.program.values;
        for Statement { kind, span } in block {
            let mut note = |place: Place, effect| {
                let index = place
                    .indices()
                    .next()
                    .map(|index| facts.poly(values, index))
                    .unwrap_or_default();
                self.found.list.push(Access {
                    place,
                    effect,
                    span: *span,
                    index,
                    facts: facts.clone(),
                });
            };
            let is_marked = |place: &Place| {
                self.marked.contains(&place.root) && Point::at(values, place).is_some()
            };
            match kind {
                Kind::Load(_, place) if is_marked(place) => note(place.clone(), Effect::Read),
                Kind::Atomic { place, op, .. } if is_marked(place) => {
                    note(place.clone(), Effect::Mark(*op))
                }
                Kind::Load(value, place)
                    if self.watched.contains(&place.root) && !self.olds.contains(value) =>
                {
                    for part in self
                        .uses
                        .parts_read(self.program, *value, &mut self.parts_read)
                    {
                        note(
                            Place {
                                root: place.root,
                                path: [&place.path[..], &part].concat(),
                            },
                            Effect::Read,
                        );
                    }
                }
                Kind::Store(place, value) if self.watched.contains(&place.root) => {
                    let update = self.found.updates.get(value).map(|update| {
                        if update.is_ticket {
                            Effect::Ticket(*value, update.op)
                        } else {
                            Effect::Update(*value, update.op)
                        }
                    });
                    note(place.clone(), update.unwrap_or(Effect::Write(*value)));
                }
                _ => {}
            }
            for (index, inner) in kind.blocks().into_iter().enumerate() {
                facts.scoped(|facts| {
                    facts.enter(values, kind, index);
                    self.block(inner, facts);
                });
            }
            // That an index lies within its buffer tells nothing about which iterations share it.
            let is_len = |value: &Value| matches!(values[*value].op, Op::Len(_));
            if !matches!(kind, Kind::Check(_, panic) if panic.arguments.iter().any(is_len)) {
                facts.pass(values, kind);
            }
        }
    }
}
