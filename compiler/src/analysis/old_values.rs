//! Indices made from the tickets of `fetch_add`, each of which owns as many places as it added.

use super::accesses::{Access, Accesses, Effect};
use crate::analysis::invariance::Invariance;
use crate::hash::HashMap;
use crate::ir::{Combine, Place, Poly, Value, Values};

/// An index of the form `base + stride * ticket + offset`, whose offset stays within what the ticket owns.
#[derive(PartialEq)]
struct Slot<'a> {
    counter: &'a Place,
    stride: i128,
    base: Poly,
}

/// Whether two accesses from different iterations have different tickets of one counter as their first index. Where
/// each key has a counter and a base of its own, as in a counting sort, those are taken to keep the keys apart.
pub fn keep_apart(
    values: &Values,
    accesses: &Accesses,
    counters: &[Value],
    invariance: &Invariance,
    pair: [&Access; 2],
) -> bool {
    let drawn = HashMap::from_iter(
        accesses
            .list
            .iter()
            .filter_map(|access| match access.effect {
                Effect::Ticket(stored, Combine::Add) => Some((
                    accesses.updates[&stored].old,
                    (&access.place, accesses.updates[&stored].terms[0].0),
                )),
                _ => None,
            }),
    );
    !drawn.is_empty()
        && matches!(pair.map(|access| slot(values, &drawn, counters, invariance, access)), [Some(a), Some(b)] if a == b)
}

/// `drawn` has each ticket's counter and amount. `counters` are those of the parallel loop and the loops inside it.
fn slot<'a>(
    values: &Values,
    drawn: &HashMap<Value, (&'a Place, Value)>,
    counters: &[Value],
    invariance: &Invariance,
    access: &Access,
) -> Option<Slot<'a>> {
    let mut facts = access.facts.clone();
    let index = facts.modular(values, access.place.indices().next()?, invariance);
    let (ticket, &(counter, amount)) = index.atoms().find_map(|atom| drawn.get_key_value(&atom))?;
    let (stride, rest) = index.split(*ticket);
    let (stride, amount) = (stride.as_constant()?, facts.poly(values, amount));

    let is_steady = |value: Value| invariance.holds(values, value);
    let has_keys = !counter.indices().all(is_steady);
    let in_base = |atom: &Value| is_steady(*atom) || (has_keys && !counters.contains(atom));
    let base = Poly::from_iter(
        rest.terms()
            .filter(|(atoms, _)| (!atoms.is_empty() || stride < 0) && atoms.iter().all(in_base)),
    );
    let offset = (rest - &base) * stride.signum();
    let claims = [amount * stride.abs() - 1 - &offset, offset];
    claims
        .iter()
        .all(|claim| facts.holds(values, claim))
        .then_some(Slot {
            counter,
            stride,
            base,
        })
}
