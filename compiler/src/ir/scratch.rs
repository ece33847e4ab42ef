//! Scratch that a pass adds, with an entry for each piece of a buffer or variable.

use super::builder::counted;
use super::{
    Block, Demand, Kind, Level, Op, Parallel, Place, Program, Root, Statement, Step, Value,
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
    (span, note): (Span, &str),
    body: impl FnOnce(&mut Program, Value) -> Vec<Kind>,
) -> Statement {
    counted(
        program,
        count,
        noted((span, note)),
        span,
        |program, counter| {
            let kinds = body(program, counter).into_iter();
            kinds.map(|kind| kind.at(span)).collect()
        },
    )
}

/// The mark of a parallel loop that needs no proof, with a note on what it is for.
pub fn noted((span, note): (Span, &str)) -> Option<Parallel> {
    Some(Parallel {
        notes: vec![(span, note.into())],
        ..Parallel::new(Level::Invocations, Demand::Nothing)
    })
}

/// A place's indices as one, and how many values that can take.
pub fn flattened(program: &mut Program, place: &Place) -> (Value, Value) {
    let mut ty = program.root_type(place.root);
    let mut index = program.values.usize(0);
    let mut len = program.values.usize(1);
    for step in &place.path {
        if let Step::Index(next) = *step {
            let extent = extent(program, place.root, &ty);
            index = program.affine(index, extent, next);
            len = program.apply(Op::Mul, len, extent);
        }
        ty = step.within(&ty);
    }
    (index, len)
}
