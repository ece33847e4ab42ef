//! Gives a stencil a way for the interior of its grid, where no load has to ask whether it crosses a wall.
//!
//! `extent` finds the interior. `dealing` gives each iteration on the rim an invocation, and several in the interior
//! one. A GPU runs both kinds in one dispatch. A software renderer goes through both sides of every branch, so there
//! the interior is a loop of its own.
//!
//! Condition: the loop's counter is cut into a coordinate for each axis, the host knows their extents, and no reduction
//! is a sum or product of `usize`s.

mod extent;
mod mapping;

use self::extent::Interior;
use self::mapping::Dealing;
use crate::analysis::placement::Placement;
use crate::diagnostic::Span;
use crate::ir::loops::{in_step, note, rewrite_plain_loops};
use crate::ir::{self, Block, Copier, For, Kind, Op, Program, Reduction, Value};
use crate::types::Ty;

/// For all the loads and other statements of an invocation's iterations in the interior.
const BUDGET: usize = 64;

pub fn split_interiors(program: &mut Program) {
    if !program.has_fields() {
        return;
    }
    let mut placement = Placement::of(program);
    rewrite_plain_loops(program, |program, it, span, block| {
        let parts = split(program, &mut placement, &it, span);
        block.extend(parts.unwrap_or_else(|| vec![Kind::For(it).at(span)]));
    });
}

fn split(program: &mut Program, placement: &mut Placement, it: &For, span: Span) -> Option<Block> {
    let (values, down) = (&mut program.values, together(it));
    let interior = Interior::of(values, placement, it, down)?;
    let is_software = values.op(Op::IsSoftware, Ty::BOOL, &[]);
    let [mixed, inner] = [(); 2].map(|()| values.bind(Ty::USIZE));
    let dealing = Dealing::new(values, &interior.digits, down);
    let (both, alone) = (
        dealing.mixed(values, mixed, it.count, is_software),
        dealing.alone(values, inner),
    );

    let general = Copier::with([(it.counter, both.on_rim)]).block(program, &it.body);
    let [quick, body] =
        [both.inside, alone.inside].map(|place| plain(program, it, (&interior, &dealing), place));
    let choice = Kind::If(
        both.is_on_rim,
        general,
        vec![Kind::If(both.is_inside, quick, Vec::new()).at(span)],
    );
    let mut first = For {
        counter: mixed,
        count: both.count,
        body: vec![choice.at(span)],
        parallel: it.parallel.clone(),
        ..*it
    };
    let mut second = For {
        counter: inner,
        count: alone.count,
        body,
        parallel: it.parallel.clone(),
        ..*it
    };
    let each = if down > 1 {
        format!(", and each invocation there takes {down} iterations")
    } else {
        String::new()
    };
    note(
        &mut first,
        span,
        format!("boundaries are applied on the rim alone; the interior has plain loads{each}"),
    );
    note(
        &mut second,
        span,
        "on a software renderer, the interior is left to this task".into(),
    );
    Some(in_turn(program, first, (is_software, second), span))
}

/// How many iterations an invocation takes in the interior.
fn together(it: &For) -> u32 {
    let mut statements = 0;
    ir::visit(&it.body, &mut |statement| {
        statements += usize::from(!matches!(statement.kind, Kind::Let(_)))
    });
    let is_straight = !it.body.iter().any(|statement| statement.kind.escapes())
        && !ir::any(&it.body, Kind::is_loop);
    [8, 4, 2]
        .into_iter()
        .find(|down| is_straight && *down as usize * statements <= BUDGET)
        .unwrap_or(1)
}

/// An invocation's iterations in the interior.
fn plain(
    program: &mut Program,
    it: &For,
    (interior, dealing): (&Interior, &Dealing),
    place: [Value; 2],
) -> Block {
    let values = &mut program.values;
    let yes = values.bool(true);
    let copiers = Vec::from_iter((0..dealing.down).map(|below| {
        let below = values.usize(below);
        let coordinates = dealing.coordinates(values, place, below);
        let counter = (it.counter, dealing.counter_at(values, &coordinates));
        let sure = interior.sure.iter().map(|is_inside| (*is_inside, yes));
        Copier::with(
            interior
                .digits
                .iter()
                .map(|digit| digit.value)
                .zip(coordinates)
                .chain(sure)
                .chain([counter]),
        )
    }));
    in_step(program, &it.body, copiers)
}

/// A loop and perhaps its second part, each with totals of its own, and then what those come to together.
fn in_turn(
    program: &mut Program,
    mut first: For,
    (has_second, mut second): (Value, For),
    span: Span,
) -> Block {
    let [mut after_first, mut after_second, mut at_end] = [(); 3].map(|()| Vec::new());
    for Reduction { op, total } in first
        .parallel
        .as_ref()
        .map_or(Vec::new(), |it| it.reductions.clone())
    {
        let ty = program.values[total].ty.clone();
        let var = program.new_var("total", ty.clone());
        let [of_first, of_second, so_far] = [(); 3].map(|()| program.values.bind(ty.clone()));
        redirect(&mut first, total, of_first);
        redirect(&mut second, total, of_second);
        after_first.extend([Kind::Declare(var), Kind::Store(var.into(), of_first)]);
        let both = program.values.binary(op.op(), so_far, of_second);
        after_second.extend([
            Kind::Load(so_far, var.into()),
            Kind::Store(var.into(), both),
        ]);
        at_end.push(Kind::Load(total, var.into()));
    }
    let second = [Kind::For(second)]
        .into_iter()
        .chain(after_second)
        .map(|kind| kind.at(span))
        .collect();
    let all = [Kind::For(first)]
        .into_iter()
        .chain(after_first)
        .chain([Kind::If(has_second, second, Vec::new())]);
    all.chain(at_end).map(|kind| kind.at(span)).collect()
}

fn redirect(it: &mut For, total: Value, to: Value) {
    let reductions = it.parallel.iter_mut().flat_map(|it| &mut it.reductions);
    reductions
        .filter(|it| it.total == total)
        .for_each(|it| it.total = to);
    ir::rewrite(&mut it.body, &mut |statement, block| match statement.kind {
        Kind::Reduce(into, value) if into == total => {
            block.push(Kind::Reduce(to, value).at(statement.span))
        }
        _ => block.push(statement),
    });
}
