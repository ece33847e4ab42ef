//! A group's own copy of a small target of atomic updates: it is cleared, updated, and at last added to the target.

use super::groups::fill;
use crate::diagnostic::Span;
use crate::ir::builder::threads;
use crate::ir::scratch::extent;
use crate::ir::{self, Barrier, Block, Combine, Kind, Op, Place, Program, Root, Step, Value};
use crate::types::Ty;

/// Sends the body's updates of `target` to a copy. Returns what a group does before and after its iterations.
pub fn redirect(
    program: &mut Program,
    body: &mut Block,
    (target, room): (Root, u32),
    span: Span,
) -> (Block, Block) {
    let (whole, name) = (
        program.root_type(target),
        program.describe(&Place {
            root: target,
            path: Vec::new(),
        }),
    );
    let ty = Ty::Array(whole.part(0).into(), room);
    let (copy, mut operation) = (
        program.new_var(&format!("{name}_copy"), ty.clone()),
        Combine::Add,
    );
    program.vars[copy.0].is_shared = true;
    ir::rewrite(body, &mut |mut statement, block| {
        if let Kind::Atomic { place, op, .. } = &mut statement.kind
            && place.root == target
        {
            (place.root, operation) = (Root::Var(copy), *op);
        }
        block.push(statement);
    });

    let (blank, len) = (
        identity(program, operation, &ty),
        extent(program, target, &whole),
    );
    let merge = threads(program, len, span, |program, index| {
        let mut steps = Vec::new();
        merge(
            program,
            Place {
                root: Root::Var(copy),
                path: vec![Step::Index(index)],
            },
            target,
            operation,
            span,
            &mut steps,
        );
        steps
    });
    let barrier = Kind::Barrier(Barrier::Shared).at(span);
    (
        vec![fill(program, &copy.into(), blank, span), barrier.clone()],
        vec![barrier, merge],
    )
}

fn merge(
    program: &mut Program,
    from: Place,
    target: Root,
    op: Combine,
    span: Span,
    steps: &mut Block,
) {
    let ty = program.type_of(&from);
    if ty.as_scalar().is_none() {
        return (0..ty.arity()).for_each(|index| {
            merge(
                program,
                from.then(Step::Part(index)),
                target,
                op,
                span,
                steps,
            )
        });
    }
    let ([value, previous], blank) = (
        [(); 2].map(|()| program.values.bind(ty.clone())),
        identity(program, op, &ty),
    );
    let is_blank = program.values.test(Op::Eq, value, blank);
    let update = Kind::Atomic {
        place: Place {
            root: target,
            ..from.clone()
        },
        op,
        value,
        previous,
    }
    .at(span);
    steps.extend([
        Kind::Load(value, from).at(span),
        Kind::If(is_blank, Vec::new(), vec![update]).at(span),
    ]);
}

fn identity(program: &mut Program, op: Combine, ty: &Ty) -> Value {
    if let Ty::Scalar(scalar) = ty {
        return program.values.constant(*scalar, op.identity(*scalar));
    }
    let (shape, parts) = if let Ty::Array(..) = ty {
        (Op::Repeat, 1)
    } else {
        (Op::Compose, ty.arity())
    };
    let parts = Vec::from_iter((0..parts).map(|index| identity(program, op, &ty.part(index))));
    program.values.op(shape, ty.clone(), &parts)
}
