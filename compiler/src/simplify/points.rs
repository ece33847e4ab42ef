//! Turns the points of fields into plain indices, and a load that may be outside into a branch.
//!
//! ```text
//! x = f[Point(index, is_inside, ..)]   =>   x = if is_inside { f[index] } else { what lies beyond the walls }
//! ```
//!
//! Sound because that is what a point means. It stays whole until here so that the dependence test sees such a load as
//! one access, with its offset.

use crate::diagnostic::Span;
use crate::ir::{
    self, Block, Copier, Kind, Op, Place, Point, Program, Step, Substitution, Value, Values,
};
use crate::types::Ty;

pub fn expand_points(program: &mut Program) {
    if !program.has_fields() {
        return;
    }
    program.with_body(|program, body| {
        ir::rewrite(body, &mut |statement, block| {
            if let Kind::Load(value, place) = &statement.kind
                && let Some(point) = Point::at(&program.values, place)
                && program.values.bits(point.is_inside) != Some(1)
            {
                let found = load_anywhere(program, &point, place, statement.span, block);
                block.push(Kind::Load(*value, found).at(statement.span));
            } else {
                block.push(statement);
            }
        });
        replace_with_indices(&mut program.values, body);
    });
}

/// Returns the variable that it loads into.
fn load_anywhere(
    program: &mut Program,
    point: &Point,
    place: &Place,
    span: Span,
    block: &mut Block,
) -> Place {
    let name = program.buffers[point.buffer].name.clone();
    let found = program.declare(&name, program.type_of(place), span, block);

    let mut inside = Vec::new();
    let mut direct = place.clone();
    direct.path[0] = Step::Index(point.index);
    program.transfer(direct, found.clone(), span, &mut inside);

    let (mut outside, element) = go_beyond(program, point);
    let values = &mut program.values;
    let part = place.path[1..]
        .iter()
        .fold(element, |whole, step| match *step {
            Step::Part(index) => values.part(whole, index),
            Step::Index(index) => values.op(Op::Index, values[whole].ty.part(0), &[whole, index]),
        });
    outside.push(Kind::Store(found.clone(), part).at(span));

    block.push(Kind::If(point.is_inside, inside, outside).at(span));
    found
}

/// The code that finds the element at a point outside, and that element.
fn go_beyond(program: &mut Program, point: &Point) -> (Block, Value) {
    let (function, argument) = point
        .beyond
        .expect("a point that may be outside has a way there");
    let function = program.functions[function].clone();
    let mut code = Copier::with([(function.params[0], argument)]).block(program, &function.body);
    let Some(Kind::Return(Some(element))) = code.pop().map(|last| last.kind) else {
        unreachable!("that way ends in its result")
    };
    (code, element)
}

fn replace_with_indices(values: &mut Values, body: &mut Block) {
    let operands = ir::operands(body);
    let mut indices = Substitution::default();
    for value in values.reachable(operands, |_| false) {
        if let Some(point) = Point::of(values, value) {
            // Only the checking mode still looks at a point outside. It gets the last element, which no kernel writes.
            let len = values.op(Op::Len(point.buffer), Ty::USIZE, &[]);
            let one = values.usize(1);
            let last = values.binary(Op::Sub, len, one);
            indices.insert(value, values.select(point.is_inside, point.index, last));
        }
    }
    values.substitute_in(body, &mut indices);
}
