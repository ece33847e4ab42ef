//! Copies of statements, each with values, variables and labels of its own.

use std::collections::HashMap;

use crate::ir::{Block, Kind, Label, Program, Root, Statement, Step, Substitution, Value, Var};

/// Makes one copy of a block, a statement at a time.
#[derive(Default)]
pub struct Copier {
    values: Substitution,
    vars: HashMap<Var, Var>,
    labels: HashMap<Label, Label>,
    /// How many fewer loops stand around the copy.
    lifted: u32,
}

impl Copier {
    pub fn with(replacements: impl IntoIterator<Item = (Value, Value)>) -> Copier {
        Copier { values: replacements.into_iter().collect(), ..Copier::default() }
    }

    pub fn out_of_its_loop(self) -> Copier {
        Copier { lifted: 1, ..self }
    }

    pub fn block(&mut self, program: &mut Program, block: &[Statement]) -> Block {
        let mut copy = Vec::new();
        block.iter().for_each(|statement| self.adopt(program, statement.clone(), &mut copy));
        copy
    }

    /// Makes a clone this copy's own, and leaves out what the replacements decide.
    fn adopt(&mut self, program: &mut Program, Statement { mut kind, span }: Statement, block: &mut Block) {
        kind.map_operands(&mut |value| program.values.substitute(value, &mut self.values));
        self.rename(program, &mut kind);
        for inner in kind.blocks_mut() {
            std::mem::take(inner).into_iter().for_each(|statement| self.adopt(program, statement, inner));
        }
        match kind {
            Kind::Check(ok, _) if program.values.bits(ok) == Some(1) => {}
            Kind::If(condition, then, otherwise) if program.values.bits(condition).is_some() => {
                block.extend(if program.values.bits(condition) == Some(1) { then } else { otherwise });
            }
            _ => block.push(kind.at(span)),
        }
    }

    fn rename(&mut self, program: &mut Program, kind: &mut Kind) {
        if let Kind::Load(_, place) | Kind::Store(place, _) | Kind::Atomic { place, .. } = kind {
            if let Root::Var(var) = &mut place.root {
                *var = *self.vars.get(var).unwrap_or(var);
            }
            let mut ty = program.root_type(place.root);
            for step in &mut place.path {
                if let Step::Index(index) = *step {
                    *step = program.values.fixed(index).filter(|it| *it < ty.arity()).map_or(*step, Step::Part);
                }
                ty = step.within(&ty);
            }
        }
        match kind {
            Kind::Load(bound, _) | Kind::Atomic { previous: bound, .. } | Kind::Call { result: Some(bound), .. } => {
                self.rebind(program, bound);
            }
            Kind::Declare(var) => {
                let variable = program.vars[var.0].clone();
                let fresh = program.new_var(&variable.name, variable.ty);
                self.vars.insert(std::mem::replace(var, fresh), fresh);
            }
            Kind::For(it) => {
                self.rebind(program, &mut it.counter);
                self.relabel(program, &mut it.label);
            }
            Kind::Loop(label, _) | Kind::Block(label, _) => self.relabel(program, label),
            Kind::Break(label) | Kind::Continue(label) => *label = *self.labels.get(label).unwrap_or(label),
            _ => {}
        }
    }

    fn rebind(&mut self, program: &mut Program, bound: &mut Value) {
        let values = &mut program.values;
        let fresh = values.bind(values[*bound].ty.clone(), values.loop_depth(*bound).saturating_sub(self.lifted));
        values.copy_name(*bound, fresh);
        self.values.insert(std::mem::replace(bound, fresh), fresh);
    }

    fn relabel(&mut self, program: &mut Program, label: &mut Label) {
        let fresh = program.new_label();
        self.labels.insert(std::mem::replace(label, fresh), fresh);
    }
}

/// Copies of a block that advance together, statement by statement. They must not depend on each other.
pub fn in_step(program: &mut Program, block: &[Statement], mut copiers: Vec<Copier>) -> Block {
    let mut together = Vec::new();
    for statement in block {
        copiers.iter_mut().for_each(|copier| copier.adopt(program, statement.clone(), &mut together));
    }
    together
}
