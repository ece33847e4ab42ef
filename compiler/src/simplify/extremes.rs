//! Turns the branch that keeps a maximum or minimum into an update, which iterations can share.
//!
//! ```text
//! if x > m { m = x }   =>   m = m.max(x)
//! ```
//!
//! Sound for integers, and for a float `m` that is a number: both then ignore an `x` that is NaN. But the branch leaves
//! a NaN in `m`, and `max` replaces it. So a float is converted only where no writer can turn a number into NaN, and a NaN
//! at the start is handled as [`StartingNan`] says.

use crate::analysis::dependences::{Collisions, Dependences};
use crate::analysis::effects::{self, Effects};
use crate::analysis::fresh_loads::{fresh_loads, still_holds};
use crate::analysis::never_nan::{self, Numbers};
use crate::analysis::prover::Facts;
use crate::diagnostic::Span;
use crate::ir::builder::only_if;
use crate::ir::loops::keep_in_order;
use crate::ir::{
    self, Block, Copier, Demand, For, Kind, Level, Op, Place, Program, Root, Statement,
    Substitution, Value,
};
use crate::types::Ty;

/// `if new > old { place = new }`, or the same with `<`.
struct Extreme {
    place: Place,
    op: Op,
    old: Value,
    new: Value,
}

#[derive(Clone, Copy, PartialEq)]
enum StartingNan {
    Impossible,
    /// Nothing but such branches touches the variable, so a NaN is put back after the loop.
    Restored,
    /// Other code sees or replaces it. Iterations run in order, as written, until it is a number.
    Peeled,
}

pub fn name_extremes(program: &mut Program) {
    if ir::any(&program.body, Kind::is_parallel) {
        let numbers = Numbers::of(&program.body);
        program.with_body(|program, body| convert_in(program, &numbers, body));
    }
}

/// Outer loops come first, since a variable's start is that of the outermost loop that shares it.
fn convert_in(program: &mut Program, numbers: &Numbers, block: &mut Block) {
    for Statement { mut kind, span } in std::mem::take(block) {
        let after = match &mut kind {
            Kind::For(repeat) if repeat.parallel.is_some() => {
                convert(program, numbers, repeat, span, block)
            }
            _ => Vec::new(),
        };
        for inner in kind.blocks_mut() {
            convert_in(program, numbers, inner);
        }
        block.push(kind.at(span));
        block.extend(after);
    }
}

/// Returns the statements that have to follow the loop.
fn convert(
    program: &mut Program,
    numbers: &Numbers,
    repeat: &mut For,
    span: Span,
    before: &mut Block,
) -> Block {
    let mut places = candidates(program, repeat);
    let mut after = Vec::new();
    let mut peeled = Vec::new();
    places.retain(|place| {
        let found = starting_nan(program, numbers, repeat, place);
        match found {
            Some(StartingNan::Restored) => {
                let start = program.load(place.clone(), span, before);
                let restore = vec![Kind::Store(place.clone(), start).at(span)];
                let is_number = program.values.test(Op::Eq, start, start);
                after.push(Kind::If(is_number, Vec::new(), restore).at(span));
            }
            Some(StartingNan::Peeled) => peeled.push(place.clone()),
            Some(StartingNan::Impossible) | None => {}
        }
        found.is_some()
    });
    if !peeled.is_empty() {
        peel(program, repeat, &peeled, span, before);
    }
    replace_branches(program, &mut repeat.body, &places);
    after
}

/// The places outside the loop that such a branch stores to.
fn candidates(program: &mut Program, repeat: &For) -> Vec<Place> {
    let mut places = Vec::new();
    each_extreme(program, &repeat.body, &mut |extreme| {
        if !places.contains(&extreme.place) {
            places.push(extreme.place);
        }
    });
    if places.is_empty() {
        return places;
    }
    let iteration = Effects::of_iteration(program, repeat);
    places.retain(|place| !iteration.escapes && iteration.uses(place.root));
    // An update also stores where the branch would not, and `#[independent]` does not vouch for that store.
    let is_trusted =
        |kind: &Kind| matches!(kind, Kind::For(inner) if inner.demand() == Some(Demand::Trust));
    if repeat.demand() == Some(Demand::Trust) || ir::any(&repeat.body, is_trusted) {
        let dependences = Dependences::of(program, repeat, &Facts::default());
        let collisions = Collisions::of(&dependences);
        places.retain(|place| collisions.is_transparent(place));
    }
    places
}

/// `None` if the branches have to stay.
fn starting_nan(
    program: &mut Program,
    numbers: &Numbers,
    repeat: &For,
    place: &Place,
) -> Option<StartingNan> {
    if !program.type_of(place).lane()?.is_float() {
        return Some(StartingNan::Impossible);
    } else if !matches!(place.root, Root::Var(_)) || place.first_index().is_some() {
        return None;
    }
    let mut converted = repeat.body.clone();
    let updates = replace_branches(program, &mut converted, std::slice::from_ref(place));
    if !never_nan::stays_a_number(&program.values, &converted, place) {
        return None;
    } else if numbers.enters_as_number(&program.values, place, repeat) {
        return Some(StartingNan::Impossible);
    }

    let mut has_other_writers = false;
    let mut loaded = Vec::new();
    ir::rewrite(&mut converted, &mut |statement, block| {
        let overlaps = statement
            .kind
            .place()
            .is_some_and(|other| other.may_overlap(place));
        match statement.kind {
            Kind::Store(_, value) if overlaps && updates.contains(&value) => return,
            Kind::Load(value, _) if overlaps => loaded.push(value),
            _ => has_other_writers |= overlaps,
        }
        block.push(statement);
    });
    let used = effects::used_values(program, &converted);
    let is_seen = loaded.iter().any(|value| used.contains(value));
    if !has_other_writers && !is_seen {
        Some(StartingNan::Restored)
    } else {
        // Only threads can have a running total. Any other loop that looks at its maximum is not parallel anyway.
        (has_other_writers || repeat.level() == Some(Level::Threads)).then_some(StartingNan::Peeled)
    }
}

/// Runs the first iterations in order, before the loop, until all `places` hold numbers. The loop then skips those.
fn peel(program: &mut Program, repeat: &mut For, places: &[Place], span: Span, before: &mut Block) {
    let done = program.declare("peeled", Ty::USIZE, span, before);
    before.push(Kind::Store(done.clone(), program.values.usize(0)).at(span));
    let mut in_order = Copier::default().block(program, &[Kind::For(repeat.clone()).at(span)]);
    keep_in_order(&mut in_order);
    if let Kind::For(first) = &mut in_order[0].kind {
        let mut head = Vec::new();
        let mut are_numbers = program.values.bool(true);
        for place in places {
            let held = program.load(place.clone(), span, &mut head);
            let is_number = program.values.test(Op::Eq, held, held);
            are_numbers = program.values.binary(Op::And, are_numbers, is_number);
        }
        head.push(only_if(
            are_numbers,
            vec![Kind::Break(first.label).at(span)],
            span,
        ));
        head.push(Kind::Store(done.clone(), program.apply(Op::Add, first.counter, 1)).at(span));
        first.body.splice(..0, head);
    }
    before.extend(in_order);
    let done = program.load(done, span, before);
    let is_left = program.apply(Op::Le, done, repeat.counter);
    repeat.body = vec![only_if(is_left, std::mem::take(&mut repeat.body), span)];
}

/// Returns the values that the new updates store.
fn replace_branches(program: &mut Program, body: &mut Block, places: &[Place]) -> Vec<Value> {
    let mut updates = Vec::new();
    ir::rewrite(
        body,
        &mut |statement, block| match as_extreme(program, &statement.kind, block) {
            Some(extreme) if places.contains(&extreme.place) => {
                let update = program.values.binary(extreme.op, extreme.old, extreme.new);
                updates.push(update);
                block.push(Kind::Store(extreme.place, update).at(statement.span));
            }
            _ => block.push(statement),
        },
    );
    updates
}

fn each_extreme(program: &mut Program, block: &[Statement], see: &mut impl FnMut(Extreme)) {
    for (position, statement) in block.iter().enumerate() {
        as_extreme(program, &statement.kind, &block[..position])
            .into_iter()
            .for_each(&mut *see);
        for inner in statement.kind.blocks() {
            each_extreme(program, inner, see);
        }
    }
}

/// `before` is the block up to the statement.
fn as_extreme(program: &mut Program, kind: &Kind, before: &[Statement]) -> Option<Extreme> {
    let Kind::If(condition, then, otherwise) = kind else {
        return None;
    };
    let (last, reloads) = then.split_last().filter(|_| otherwise.is_empty())?;
    let Kind::Store(place, stored) = &last.kind else {
        return None;
    };
    let test = &program.values[*condition];
    let (Op::Lt | Op::Le, &[lesser, greater]) = (&test.op, &test.operands[..]) else {
        return None;
    };
    let (op, old, new) = if still_holds(before, place, lesser) {
        (Op::Max, lesser, greater)
    } else {
        (Op::Min, greater, lesser)
    };
    // The branch may load again what the condition did.
    let mut same = Substitution::default();
    for statement in reloads {
        let Kind::Load(again, from) = &statement.kind else {
            return None;
        };
        same.insert(*again, fresh_loads(before, from).next()?);
    }
    let is_update =
        still_holds(before, place, old) && program.values.substitute(*stored, &mut same) == new;
    is_update.then(|| Extreme {
        place: place.clone(),
        op,
        old,
        new,
    })
}
