//! Indices made from the old value of a `fetch_add`, which owns as many places as the call added.

use super::Dependences;
use super::accesses::{Access, Mode};
use super::families::Hull;
use crate::analysis::prover::Facts;
use crate::ir::{Combine, Place, Poly, Value};

/// An index of the form `base + stride * old + offset`, whose offset stays within what the old value owns.
#[derive(PartialEq)]
struct Slot<'a> {
    counter: &'a Place,
    stride: i128,
    base: Poly,
}

/// Whether accesses from different iterations have different old values of one counter in their first index. Where
/// each key has a counter and a base of its own, as in a counting sort, those are taken to keep the keys apart.
pub fn keep_apart(dependences: &Dependences, [a, b]: &[Hull; 2]) -> bool {
    let Some(first) = slot(dependences, a) else {
        return false;
    };
    // An update that may as well be atomic is right even where old values repeat.
    let can_be_atomic = matches!(a.lowest.mode, Mode::Update(_))
        && a.lowest.mode == b.lowest.mode
        && dependences.has_atomic(a.lowest);
    a.lowest.place.first_index() == b.lowest.place.first_index()
        && !(can_be_atomic && may_repeat(dependences, first.counter))
        && Some(first) == slot(dependences, b)
}

/// Whether an old value may come up twice: from the counters of two keys, or from one that may also count down.
fn may_repeat(dependences: &Dependences, counter: &Place) -> bool {
    let values = &dependences.program.values;
    let may_count_down = |access: &Access| {
        let mut amounts = access.update.iter().flat_map(|update| &update.terms);
        let mut facts = Facts::default();
        let is_never_negative = |(amount, _): &(Value, bool)| {
            let amount = facts.poly(values, *amount);
            facts.holds(values, &amount)
        };
        matches!(access.mode, Mode::Fetch(_))
            && access.place.may_overlap(counter)
            && !amounts.all(is_never_negative)
    };
    !dependences.invariance.holds_for(values, counter)
        || dependences.accesses.iter().any(may_count_down)
}

fn slot<'a>(dependences: &'a Dependences, hull: &Hull) -> Option<Slot<'a>> {
    let values = &dependences.program.values;
    let index = hull.subscript.as_ref()?;
    let mut loads = index
        .modular
        .atoms()
        .filter(|atom| values[*atom].is_bound() && !dependences.is_counter(*atom));
    let (old, (counter, amount)) =
        loads.find_map(|atom| Some((atom, fetch_add(dependences, atom)?)))?;
    let (stride, rest) = index.modular.split(old);
    let stride = stride.as_constant()?;

    let invariance = &dependences.invariance;
    let has_keys = !invariance.holds_for(values, counter);
    let in_base = |atom: &Value| {
        invariance.holds(values, *atom) || (has_keys && !dependences.is_counter(*atom))
    };
    let is_base = |(atoms, _): &(Vec<Value>, i128)| {
        (!atoms.is_empty() || stride < 0) && atoms.iter().all(in_base)
    };
    let base = Poly::from_iter(rest.terms().filter(is_base));
    let offset = (rest - &base) * stride.signum();

    let mut facts = hull.facts.clone();
    let owned = facts.poly(values, amount) * stride.abs();
    let claims = [owned - 1 - index.spread - &offset, offset];
    // Counting down, the constant belongs to the base, and members with other constants have other bases.
    let is_owned =
        (stride > 0 || index.spread == 0) && claims.iter().all(|claim| facts.holds(values, claim));
    is_owned.then_some(Slot {
        counter,
        stride,
        base,
    })
}

/// The counter and the amount of the `fetch_add` that gave this old value.
fn fetch_add<'a>(dependences: &'a Dependences, old: Value) -> Option<(&'a Place, Value)> {
    dependences.accesses.iter().find_map(|access| {
        let update = access.update.as_ref()?;
        (access.mode == Mode::Fetch(Combine::Add) && update.old == old)
            .then(|| (&access.place, update.terms[0].0))
    })
}
