//! Splits, inside a parallel loop, the loads and stores of an outer tuple or struct into those of its fields.
//!
//! `sums = (sums.0 + x, sums.1 + y)` and a `fold` over a pair then show as one update for each field.

use crate::analysis::effects::Effects;
use crate::diagnostic::Span;
use crate::ir::{self, Block, For, Kind, Op, Place, Program, Root, Step, Substitution, Value};
use crate::types::Ty;

pub fn split_fields(program: &mut Program) {
    program.for_each_body(|program, body| {
        ir::rewrite(body, &mut |mut statement, block| {
            if let Kind::For(
                it @ For {
                    parallel: Some(_), ..
                },
            ) = &mut statement.kind
            {
                split_in(program, it);
            }
            block.push(statement);
        });
    });
}

fn split_in(program: &mut Program, it: &mut For) {
    let iteration = Effects::of_iteration(program, it);
    let is_carried =
        |place: &Place| matches!(place.root, Root::Var(_)) && iteration.changes(place.root);
    let (body, mut loaded) = (&mut it.body, Substitution::default());
    ir::rewrite(body, &mut |statement, block| match &statement.kind {
        Kind::Load(value, place) if is_carried(place) && has_fields(&program.type_of(place)) => {
            loaded.insert(*value, load(program, place, statement.span, block));
        }
        Kind::Store(place, value) if is_carried(place) => {
            store(program, place, *value, statement.span, block)
        }
        _ => block.push(statement),
    });
    if !loaded.is_empty() {
        program.values.substitute_in(body, &mut loaded);
    }
}

fn has_fields(ty: &Ty) -> bool {
    matches!(ty, Ty::Tuple(_) | Ty::Struct(_)) && ty.variants().is_empty()
}

fn load(program: &mut Program, place: &Place, span: Span, block: &mut Block) -> Value {
    let ty = program.type_of(place);
    if has_fields(&ty) {
        let fields = Vec::from_iter(
            (0..ty.arity()).map(|it| load(program, &place.then(Step::Part(it)), span, block)),
        );
        return program.values.op(Op::Compose, ty, &fields);
    }
    let value = program.values.bind(ty);
    block.push(Kind::Load(value, place.clone()).at(span));
    value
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
