//! Keeps a serial task's variables in the shader, so that a loop which updates one does not write to a texture each
//! time.
//!
//! ```text
//! for i { sum += x[i] }    =>    copy = sum; for i { copy += x[i] }; sum = copy
//! ```
//!
//! It is sound because nothing else runs meanwhile, and only a panic keeps such a task from its end.

use std::collections::BTreeMap;

use crate::analysis::effects::written;
use crate::diagnostic::Span;
use crate::ir::{self, Block, Kind, Place, Program, Root};
use crate::lower::state::State;

/// A larger variable is cheaper to reach where it lies.
const MOST_WORDS: u32 = 64;

/// Loads the variables of the state that the task changes when it starts, and stores them when it ends.
pub fn keep_variables_near(program: &mut Program, state: &State, body: &mut Block, span: Span) {
    let mut copies = BTreeMap::new();
    ir::visit(body, &mut |statement| {
        if let Some(Root::Var(var)) = written(&statement.kind).map(|place| place.root)
            && state.vars.contains_key(&var)
            && program.vars[var.0].ty.words() <= MOST_WORDS
        {
            let ir::Variable { name, ty, .. } = program.vars[var.0].clone();
            copies
                .entry(var)
                .or_insert_with(|| program.new_var(&name, ty));
        }
    });
    let mut declared = Vec::new();
    ir::rewrite(body, &mut |mut statement, block| {
        if let Kind::Declare(var) = statement.kind {
            declared.push(var);
        } else if let Some(Place {
            root: Root::Var(var),
            ..
        }) = statement.kind.place_mut()
        {
            *var = copies.get(var).copied().unwrap_or(*var);
        }
        block.push(statement);
    });
    for (var, copy) in copies {
        let [first, last] = [(); 2].map(|()| program.values.bind(program.vars[var.0].ty.clone()));
        let mut start = vec![Kind::Declare(copy)];
        if !declared.contains(&var) {
            start.extend([
                Kind::Load(first, var.into()),
                Kind::Store(copy.into(), first),
            ]);
        }
        body.splice(..0, start.into_iter().map(|kind| kind.at(span)));
        body.extend([
            Kind::Load(last, copy.into()).at(span),
            Kind::Store(var.into(), last).at(span),
        ]);
    }
}
