//! Gives each group its own copy of a small target of atomic updates.
//!
//! ```text
//! for i { atomic bins[k] += 1 }   =>   copy = zeros; for i { atomic copy[k] += 1 }
//!                                      for threads t { if copy[t] != 0 { atomic bins[t] += copy[t] } }
//! ```
//!
//! `gpu::privatisation` asks for this only where the updates commute and nothing else touches the target.

use super::assembly::Parts;
use super::groups::fill;
use crate::diagnostic::Span;
use crate::ir::builder::{at, threads};
use crate::ir::scratch::extent;
use crate::ir::{self, Barrier, Block, Combine, Kind, Op, Place, Program, Root, Step, Value};
use crate::types::Ty;

/// Sends the iterations' updates of `target` to a copy of the type `ty`.
pub fn redirect(program: &mut Program, parts: &mut Parts, target: Root, ty: Ty, span: Span) {
    let name = program.describe(&Place {
        root: target,
        path: Vec::new(),
    });
    let copy = program.new_var(&format!("{name}_copy"), ty.clone());
    program.vars[copy.0].is_shared = true;
    let mut operation = Combine::Add;
    ir::rewrite(&mut parts.iteration, &mut |mut statement, block| {
        if let Kind::Atomic { place, op, .. } = &mut statement.kind
            && place.root == target
        {
            place.root = Root::Var(copy);
            operation = *op;
        }
        block.push(statement);
    });

    let barrier = Kind::Barrier(Barrier::Shared).at(span);
    let blank = identity(program, operation, &ty);
    parts
        .before
        .extend([fill(program, &copy.into(), blank, span), barrier.clone()]);
    let len = extent(program, target, &program.root_type(target));
    let merge = threads(program, len, span, |program, index| {
        merge(program, at(&copy.into(), index), target, operation, span)
    });
    parts.after.extend([barrier, merge]);
}

/// Adds a part of the copy to the same part of the target, scalar by scalar.
fn merge(program: &mut Program, from: Place, target: Root, op: Combine, span: Span) -> Block {
    let ty = program.type_of(&from);
    if ty.as_scalar().is_none() {
        let parts = (0..ty.arity()).map(|index| from.then(Step::Part(index)));
        return parts
            .flat_map(|part| merge(program, part, target, op, span))
            .collect();
    }
    let mut steps = Vec::new();
    let value = program.load(from.clone(), span, &mut steps);
    let blank = identity(program, op, &ty);
    let is_blank = program.values.test(Op::Eq, value, blank);
    let update = Kind::Atomic {
        place: Place {
            root: target,
            ..from
        },
        op,
        value,
        previous: program.values.bind(ty),
    };
    steps.push(Kind::If(is_blank, Vec::new(), vec![update.at(span)]).at(span));
    steps
}

fn identity(program: &mut Program, op: Combine, ty: &Ty) -> Value {
    let (shape, parts) = match ty {
        Ty::Scalar(scalar) => return program.values.constant(*scalar, op.identity(*scalar)),
        Ty::Array(..) => (Op::Repeat, 1),
        _ => (Op::Compose, ty.arity()),
    };
    let parts = Vec::from_iter((0..parts).map(|index| identity(program, op, &ty.part(index))));
    program.values.op(shape, ty.clone(), &parts)
}
