//! Splits, inside a parallel loop, the loads and stores of an outer tuple or struct into those of its fields.
//!
//! ```text
//! sums = (sums.0 + x, sums.1 + y)   =>   sums.0 = sums.0 + x; sums.1 = sums.1 + y
//! ```
//!
//! A `fold` over a pair then shows as one update for each field. Sound because the loads stay where they were, and the
//! stored value was computed from those: no field sees the store to another.

use crate::analysis::effects::Effects;
use crate::diagnostic::Span;
use crate::ir::{self, Block, For, Kind, Op, Place, Program, Root, Step, Substitution, Value};
use crate::types::Ty;

pub fn split_fields(program: &mut Program) {
    program.for_each_body(|program, body| {
        ir::edit(body, &mut |kind| match kind {
            Kind::For(repeat) if repeat.parallel.is_some() => split_in(program, repeat),
            _ => {}
        });
    });
}

fn split_in(program: &mut Program, repeat: &mut For) {
    let iteration = Effects::of_iteration(program, repeat);
    let is_carried =
        |place: &Place| matches!(place.root, Root::Var(_)) && iteration.changes(place.root);
    let mut loaded = Substitution::default();
    ir::rewrite(
        &mut repeat.body,
        &mut |statement, block| match &statement.kind {
            Kind::Load(value, place)
                if is_carried(place) && has_fields(&program.type_of(place)) =>
            {
                loaded.insert(*value, load(program, place, statement.span, block));
            }
            Kind::Store(place, value) if is_carried(place) => {
                store(program, place, *value, statement.span, block)
            }
            _ => block.push(statement),
        },
    );
    if !loaded.is_empty() {
        program.values.substitute_in(&mut repeat.body, &mut loaded);
    }
}

fn has_fields(ty: &Ty) -> bool {
    matches!(ty, Ty::Tuple(_) | Ty::Struct(_)) && ty.variants().is_empty()
}

fn load(program: &mut Program, place: &Place, span: Span, block: &mut Block) -> Value {
    let ty = program.type_of(place);
    if !has_fields(&ty) {
        return program.load(place.clone(), span, block);
    }
    let field = |index| load(program, &place.then(Step::Part(index)), span, block);
    let fields = Vec::from_iter((0..ty.arity()).map(field));
    program.values.op(Op::Compose, ty, &fields)
}

fn store(program: &mut Program, place: &Place, value: Value, span: Span, block: &mut Block) {
    let ty = program.type_of(place);
    if !has_fields(&ty) {
        return block.push(Kind::Store(place.clone(), value).at(span));
    }
    for index in 0..ty.arity() {
        let field = program.values.part(value, index);
        store(program, &place.then(Step::Part(index)), field, span, block);
    }
}
