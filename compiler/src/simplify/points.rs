//! Turns the points of fields into plain indices, and a load that may be outside into a branch that goes beyond the
//! walls. The race check has seen such a load as one, with its offset.

use crate::diagnostic::Span;
use crate::ir::{
    self, Block, Copier, Kind, Op, Place, Point, Program, Statement, Step, Substitution, Value,
};
use crate::types::Ty;

pub fn expand_points(program: &mut Program) {
    if !program.has_fields() {
        return;
    }
    let (mut body, mut roots) = (std::mem::take(&mut program.body), Vec::new());
    ir::rewrite(&mut body, &mut |statement, block| match &statement.kind {
        Kind::Load(value, place) if may_be_outside(program, place) => {
            load(program, *value, place, statement.span, block)
        }
        _ => block.push(statement),
    });
    ir::visit(&body, &mut |statement| {
        roots.extend(statement.kind.operands())
    });

    let (values, mut indices) = (&mut program.values, Substitution::default());
    for value in values.reachable(roots, |_| false) {
        let Some(Point {
            buffer,
            index,
            is_inside,
            ..
        }) = Point::of(values, value)
        else {
            continue;
        };
        // Only the checking mode still looks at a point outside. It gets the last element, which no kernel writes.
        let (len, one) = (values.op(Op::Len(buffer), Ty::USIZE, &[]), values.usize(1));
        let last = values.binary(Op::Sub, len, one);
        indices.insert(value, values.select(is_inside, index, last));
    }
    values.substitute_in(&mut body, &mut indices);
    program.body = body;
}

fn may_be_outside(program: &Program, place: &Place) -> bool {
    Point::at(&program.values, place)
        .is_some_and(|point| program.values.bits(point.is_inside) != Some(1))
}

fn load(program: &mut Program, value: Value, place: &Place, span: Span, block: &mut Block) {
    let Some(Point {
        buffer,
        index,
        is_inside,
        beyond: Some((beyond, trip)),
        ..
    }) = Point::at(&program.values, place)
    else {
        unreachable!("a point that may be outside has a way there")
    };
    let ty = program.values[value].ty.clone();
    let (found, direct) = (
        program.new_var(&program.buffers[buffer].name.clone(), ty.clone()),
        program.values.bind(ty),
    );
    let path = [&[Step::Index(index)], &place.path[1..]].concat();
    let inside = vec![
        Kind::Load(direct, Place { path, ..*place }).at(span),
        Kind::Store(found.into(), direct).at(span),
    ];

    let mut copier = Copier::with([(program.functions[beyond].params[0], trip)]);
    let mut outside = copier.block(program, &program.functions[beyond].body.clone());
    let Some(Statement {
        kind: Kind::Return(Some(element)),
        ..
    }) = outside.pop()
    else {
        unreachable!("that way ends in its result")
    };
    let values = &mut program.values;
    let part = place.path[1..]
        .iter()
        .fold(element, |whole, step| match *step {
            Step::Part(index) => values.part(whole, index),
            Step::Index(index) => values.op(Op::Index, values[whole].ty.part(0), &[whole, index]),
        });
    outside.push(Kind::Store(found.into(), part).at(span));
    let steps = [
        Kind::Declare(found),
        Kind::If(is_inside, inside, outside),
        Kind::Load(value, found.into()),
    ];
    block.extend(steps.map(|kind| kind.at(span)));
}
