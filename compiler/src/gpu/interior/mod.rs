//! Index-set splitting for stencils on fields: in the interior of the grid, no load has to ask whether it crosses a
//! wall.
//!
//! ```text
//! parallel for c { v = if is_inside(c + d) { a[c + d] } else { beyond(..) }; .. }
//!   =>   parallel for n { if on the rim { the iteration as it was } else { several, each with v = a[c + d] } }
//! ```
//!
//! `extent` finds the interior. `mapping` gives each iteration on the rim an invocation, and several in the interior
//! one. A GPU runs both kinds in one dispatch. A software renderer goes through both sides of every branch, so there
//! the interior is a loop of its own.
//!
//! Sound because each iteration still runs once, and a test is dropped only where the host finds from ranges that it is
//! true. The loop needs an axis for each of the grid's, with extents that the host knows.

mod extent;
mod mapping;

use self::extent::Interior;
use self::mapping::{Mapping, Position};
use super::inner_loops::combine;
use crate::analysis::placement::Placement;
use crate::diagnostic::Span;
use crate::ir::builder::only_if;
use crate::ir::loops::{in_step, note, rewrite_plain_loops};
use crate::ir::{self, Block, Copier, For, Kind, Op, Program, Reduction, Statement, Value};
use crate::types::Ty;

/// The rows that a band of the interior may have, from the most.
const HEIGHTS: [u32; 3] = [8, 4, 2];
/// For all the loads and other statements of an invocation's iterations in the interior.
const BUDGET: usize = 64;

pub fn split_interiors(program: &mut Program) {
    if !program.has_fields() {
        return;
    }
    let mut placement = Placement::of(program);
    rewrite_plain_loops(program, |program, repeat, span, block| {
        match Interior::of(program, &mut placement, &repeat, height(&repeat.body)) {
            Some(interior) => block.extend(split(program, &repeat, &interior, span)),
            None => block.push(Kind::For(repeat).at(span)),
        }
    });
}

/// How many iterations an invocation takes in the interior. They advance together, so they must have no jump.
fn height(body: &[Statement]) -> u32 {
    if body.iter().any(|statement| statement.kind.escapes()) || ir::any(body, Kind::is_loop) {
        return 1;
    }
    let mut statements = 0;
    ir::visit(body, &mut |statement| {
        statements += usize::from(!matches!(statement.kind, Kind::Let(_)))
    });
    let fits = |height: &u32| *height as usize * statements <= BUDGET;
    HEIGHTS.into_iter().find(fits).unwrap_or(1)
}

fn split(program: &mut Program, repeat: &For, interior: &Interior, span: Span) -> Block {
    let is_software = program.values.op(Op::IsSoftware, Ty::BOOL, &[]);
    let [first_counter, second_counter] = [(); 2].map(|()| program.values.bind(Ty::USIZE));
    let mapping = Mapping::new(program, interior);
    let mixed = mapping.mixed(program, first_counter, repeat.count, is_software);
    let alone = mapping.alone(program, second_counter);
    let like_original = |counter, count, body| For {
        label: repeat.label,
        counter,
        count,
        body,
        parallel: repeat.parallel.clone(),
    };

    let on_rim = Copier::with([(repeat.counter, mixed.on_rim)]).block(program, &repeat.body);
    let inside = in_interior(program, &repeat.body, &mapping, mixed.inside);
    let inside = vec![only_if(mixed.is_inside, inside, span)];
    let choice = Kind::If(mixed.is_on_rim, on_rim, inside).at(span);
    let mut first = like_original(first_counter, mixed.count, vec![choice]);
    let mut text =
        "boundaries are applied on the rim alone; the interior has plain loads".to_owned();
    if let height @ 2.. = interior.height {
        text += &format!(", and each invocation there takes {height} iterations");
    }
    note(&mut first, span, text);

    let inside = in_interior(program, &repeat.body, &mapping, alone.inside);
    let mut second = like_original(second_counter, alone.count, inside);
    let text = "on a software renderer, the interior is left to this task";
    note(&mut second, span, text.into());
    in_turn(program, first, is_software, second, span)
}

/// The iterations of the invocation at this position in the interior.
fn in_interior(
    program: &mut Program,
    body: &[Statement],
    mapping: &Mapping,
    position: Position,
) -> Block {
    let interior = mapping.interior;
    let yes = program.values.bool(true);
    let copiers = Vec::from_iter((0..interior.height).map(|below| {
        let coordinates = mapping.coordinates(program, position, below);
        let mut known = interior
            .axes
            .substitution(&mut program.values, &coordinates);
        known.extend(interior.certain.iter().map(|is_inside| (*is_inside, yes)));
        Copier::with(known)
    }));
    in_step(program, body, copiers)
}

/// A loop and perhaps its second part, each with totals of its own, and then what those come to together.
fn in_turn(
    program: &mut Program,
    mut first: For,
    has_second: Value,
    mut second: For,
    span: Span,
) -> Block {
    let mut after_first = Vec::new();
    let mut after_second = Vec::new();
    let mut at_end = Vec::new();
    for Reduction { op, total } in first.reductions().to_owned() {
        let ty = program.values[total].ty.clone();
        let of_first = with_own_total(program, &mut first, total);
        let of_second = with_own_total(program, &mut second, total);
        let sum = program.declare("total", ty, span, &mut after_first);
        after_first.push(Kind::Store(sum.clone(), of_first).at(span));
        combine(program, &sum, op, of_second, span, &mut after_second);
        at_end.push(Kind::Load(total, sum).at(span));
    }
    let second = [vec![Kind::For(second).at(span)], after_second].concat();
    let first = vec![Kind::For(first).at(span)];
    let second = vec![only_if(has_second, second, span)];
    [first, after_first, second, at_end].concat()
}

/// Has the loop reduce into a new total in place of this one.
fn with_own_total(program: &mut Program, repeat: &mut For, total: Value) -> Value {
    let own = program.values.bind(program.values[total].ty.clone());
    let parallel = repeat.parallel.iter_mut();
    for reduction in parallel.flat_map(|parallel| &mut parallel.reductions) {
        if reduction.total == total {
            reduction.total = own;
        }
    }
    ir::rewrite(&mut repeat.body, &mut |mut statement, block| {
        if let Kind::Reduce(into, _) = &mut statement.kind
            && *into == total
        {
            *into = own;
        }
        block.push(statement);
    });
    own
}
