//! Scratch that holds a note for each piece of a buffer or variable, and the loops that go over it.

use super::{
    Block, Demand, For, Kind, Level, Op, Parallel, Place, Program, Root, Statement, Step, Value,
};
use crate::diagnostic::Span;
use crate::types::Ty;

/// How many things a step into this type can choose from.
pub fn extent(program: &mut Program, root: Root, ty: &Ty) -> Value {
    match (root, ty) {
        (Root::Buffer(buffer), Ty::Slice(_)) => program.values.op(Op::Len(buffer), Ty::USIZE, &[]),
        _ => program.values.usize(ty.arity()),
    }
}

/// Allocates scratch, and returns its root.
pub fn allocate(
    program: &mut Program,
    name: &str,
    element: Ty,
    len: Value,
    span: Span,
    before: &mut Block,
) -> Root {
    let buffer = program.new_buffer(name, element, true);
    before.push(Kind::Allocate(buffer, len).at(span));
    Root::Buffer(buffer)
}

pub fn element(root: Root, index: Value) -> Place {
    Place {
        root,
        path: vec![Step::Index(index)],
    }
}

/// A parallel loop that needs no proof.
pub fn each(
    program: &mut Program,
    count: Value,
    note: (Span, &str),
    body: impl FnOnce(&mut Program, Value) -> Vec<Kind>,
) -> Statement {
    let counter = program.values.bind(Ty::USIZE);
    let body = body(program, counter)
        .into_iter()
        .map(|kind| kind.at(note.0))
        .collect();
    Kind::For(For {
        label: program.new_label(),
        counter,
        count,
        body,
        parallel: noted(note),
    })
    .at(note.0)
}

pub fn noted((span, note): (Span, &str)) -> Option<Parallel> {
    Some(Parallel {
        notes: vec![(span, note.into())],
        ..Parallel::new(Level::Invocations, Demand::Nothing)
    })
}
