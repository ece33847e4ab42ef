//! Copies of code that can stand beside the original: each with values, variables and labels of its own.

use super::loops::one_round;
use super::{Block, Kind, Label, Place, Program, Root, Statement, Step, Substitution, Value, Var};
use crate::diagnostic::Span;
use crate::hash::HashMap;

/// It remembers what it has renamed, so each further copy of the same code needs a clone of it.
#[derive(Clone, Default)]
pub struct Copier {
    pub values: Substitution,
    /// What stands for each variable. One that is here beforehand loses its declaration.
    pub places: HashMap<Var, Place>,
    labels: HashMap<Label, Label>,
}

impl Copier {
    pub fn with(values: impl IntoIterator<Item = (Value, Value)>) -> Copier {
        Copier {
            values: values.into_iter().collect(),
            ..Copier::default()
        }
    }

    pub fn value(&mut self, program: &mut Program, value: Value) -> Value {
        program.values.substitute(value, &mut self.values)
    }

    /// The place with each of its indices replaced.
    pub fn indices(&mut self, program: &mut Program, place: &Place) -> Place {
        let mut copy = place.clone();
        for step in &mut copy.path {
            if let Step::Index(index) = step {
                *index = self.value(program, *index);
            }
        }
        copy
    }

    pub fn block(&mut self, program: &mut Program, block: &[Statement]) -> Block {
        let mut copy = block.to_vec();
        self.rename(program, &mut copy);
        copy
    }

    /// One round of the loop with this label, outside that loop.
    pub fn round(
        &mut self,
        program: &mut Program,
        label: Label,
        body: &[Statement],
        span: Span,
    ) -> Block {
        let copy = self.block(program, body);
        one_round(program, label, copy, span)
    }

    fn rename(&mut self, program: &mut Program, block: &mut Block) {
        let has_stand_in = |var| self.places.contains_key(&var);
        block
            .retain(|statement| !matches!(statement.kind, Kind::Declare(var) if has_stand_in(var)));
        for Statement { kind, .. } in block {
            kind.map_operands(&mut |value| self.value(program, value));
            if let Some(place) = kind.place_mut()
                && let Root::Var(var) = place.root
                && let Some(stand_in) = self.places.get(&var)
            {
                *place = Place {
                    root: stand_in.root,
                    path: [&stand_in.path[..], &place.path].concat(),
                };
            }
            if let Some(result) = kind.result_mut() {
                self.rebind(program, result);
            }
            match kind {
                Kind::Declare(var) => {
                    program.vars.push(program.vars[var.0].clone());
                    let original = std::mem::replace(var, Var(program.vars.len() - 1));
                    self.places.insert(original, (*var).into());
                }
                Kind::Loop(label, _) | Kind::Block(label, _) => self.relabel(program, label),
                Kind::For(repeat) | Kind::Strided(repeat, _) => {
                    self.relabel(program, &mut repeat.label);
                    self.rebind(program, &mut repeat.counter);
                }
                Kind::Break(label) | Kind::Continue(label) => {
                    *label = self.labels.get(label).copied().unwrap_or(*label)
                }
                _ => {}
            }
            for inner in kind.blocks_mut() {
                self.rename(program, inner);
            }
        }
    }

    fn rebind(&mut self, program: &mut Program, bound: &mut Value) {
        let values = &mut program.values;
        let fresh = values.bind(values[*bound].ty.clone());
        values.copy_name(*bound, fresh);
        self.values.insert(std::mem::replace(bound, fresh), fresh);
    }

    fn relabel(&mut self, program: &mut Program, label: &mut Label) {
        let fresh = program.new_label();
        self.labels.insert(std::mem::replace(label, fresh), fresh);
    }
}
