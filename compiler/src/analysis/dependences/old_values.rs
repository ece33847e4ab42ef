//! Indices made from the old value of a `fetch_add`, which owns as many places as the call added.
//!
//! That keeps iterations apart only while no old value comes up twice. It is proved for a counter that goes up by one,
//! once in an iteration. Any other such index leaves an edge, which [`Guards`] can check while the loop runs.

use super::accesses::{Access, Mode};
use super::families::Hull;
use super::{Dependence, Dependences, Edge};
use crate::analysis::prover::Facts;
use crate::ir::usize_totals::only_once;
use crate::ir::{Combine, Kind, Place, Poly, Value};
use crate::types::Ty;

/// What has to be checked while the loop runs, before each access that relies on it.
#[derive(Clone, Default, PartialEq)]
pub struct Guards {
    /// The calls that must not take their counter past the end of its type.
    pub counters: Vec<Fetch>,
    /// The elements whose index multiplies an old value by this stride, which must not wrap around.
    pub products: Vec<(Place, Fetch, u32)>,
    /// For each slot, its elements, of which no two iterations may reach the same one.
    exclusive: Vec<(Slot, Vec<Place>)>,
}

/// A call of `fetch_add`.
#[derive(Clone, Copy, PartialEq)]
pub struct Fetch {
    pub old: Value,
    pub amount: Value,
}

/// An index of the form `base + stride * old + offset`, whose offset stays within what the old value owns.
#[derive(Clone, PartialEq)]
struct Slot {
    array: Place,
    counter: Place,
    stride: i128,
    base: Poly,
}

/// Why two iterations might have the same slot.
#[derive(PartialEq)]
enum Doubt {
    None,
    /// The counter, or its product with the stride, may wrap around.
    Wraps,
    /// Each key has a counter and a base of its own, as in a counting sort, or the counter may count down.
    Repeats,
}

/// Whether accesses from different iterations are sure to have different old values in their first index.
pub fn keep_apart(dependences: &Dependences, hulls: &[Hull; 2]) -> bool {
    common_slot(dependences, hulls)
        .is_some_and(|(slot, _)| doubt(dependences, &slot) == Doubt::None)
}

impl Guards {
    pub fn is_empty(&self) -> bool {
        *self == Guards::default()
    }

    /// Lists of elements. No two iterations may reach the same one by way of one list.
    pub fn exclusive(&self) -> impl Iterator<Item = &[Place]> {
        self.exclusive.iter().map(|(_, elements)| &elements[..])
    }

    /// Whether the place lies in an element that only one iteration may reach.
    pub fn is_exclusive(&self, place: &Place) -> bool {
        self.exclusive()
            .flatten()
            .any(|element| place.lies_in(element))
    }

    /// Adds the checks that remove the edge, if there are any. Updates that can be atomic are right without them.
    pub(super) fn remove(&mut self, dependences: &Dependences, edge: &Edge) -> bool {
        let Dependences {
            program, accesses, ..
        } = dependences;
        let sides = [&edge.writes, &edge.others];
        let hulls = sides.map(|members| Hull::of(&program.values, accesses, members));
        let Some((slot, calls)) = common_slot(dependences, &hulls) else {
            return false;
        };
        let elements = |members: &[usize]| {
            Vec::from_iter(
                members
                    .iter()
                    .map(|member| element(&accesses[*member].place)),
            )
        };
        if doubt(dependences, &slot) == Doubt::Repeats {
            let is_known = |access: usize| self.is_exclusive(&accesses[access].place);
            if edge.kind == Dependence::Reduction
                && dependences.has_atomic(hulls[0].lowest)
                && !edge.accesses().all(is_known)
            {
                return false;
            }
            if !self.exclusive.iter().any(|(known, _)| *known == slot) {
                self.exclusive.push((slot.clone(), Vec::new()));
            }
            for (_, known) in self.exclusive.iter_mut().filter(|(own, _)| *own == slot) {
                add(known, sides.into_iter().flat_map(|side| elements(side)));
            }
            return true;
        }
        // Every sum of `usize`s is checked already.
        if program.type_of(&slot.counter) != Ty::USIZE {
            let calls = fetches(dependences, &slot.counter).filter_map(fetch);
            add(&mut self.counters, calls);
        }
        let stride = u32::try_from(slot.stride.abs()).unwrap_or(u32::MAX);
        for ((hull, members), call) in hulls.iter().zip(sides).zip(calls) {
            let index = hull.subscript.as_ref();
            if stride > 1 && index.is_none_or(|index| index.exact.as_ref() != Some(&index.modular))
            {
                let products = elements(members).into_iter();
                add(&mut self.products, products.map(|at| (at, call, stride)));
            }
        }
        true
    }
}

fn add<T: PartialEq>(known: &mut Vec<T>, more: impl Iterator<Item = T>) {
    for item in more {
        if !known.contains(&item) {
            known.push(item);
        }
    }
}

/// The place up to and with its first index.
fn element(place: &Place) -> Place {
    let steps = place.first_index().map_or(0, |position| position + 1);
    Place {
        root: place.root,
        path: place.path[..steps].to_vec(),
    }
}

fn doubt(dependences: &Dependences, slot: &Slot) -> Doubt {
    let values = &dependences.program.values;
    let calls = Vec::from_iter(fetches(dependences, &slot.counter).map(fetch));
    // An unsigned counter counts down by amounts near 2^32.
    let counts_up = |call: &Option<Fetch>| {
        call.is_some_and(|Fetch { amount, .. }| {
            let mut facts = Facts::default();
            let poly = facts.poly(values, amount);
            facts.holds(values, &poly) && values.integer(amount) < Some(1 << 31)
        })
    };
    if !dependences.invariance.holds_for(values, &slot.counter) || !calls.iter().all(counts_up) {
        return Doubt::Repeats;
    }
    // A loop has fewer than 2^32 iterations.
    let is_made_once = |old: Value| {
        let loads_it = |kind: &Kind| matches!(kind, Kind::Load(loaded, _) if *loaded == old);
        only_once(&dependences.repeat.body, loads_it).is_some()
    };
    match calls[..] {
        [Some(Fetch { old, amount })]
            if values.integer(amount) == Some(1) && slot.stride.abs() == 1 && is_made_once(old) =>
        {
            Doubt::None
        }
        _ => Doubt::Wraps,
    }
}

/// The slot that both have, and the call that each has its old value from.
fn common_slot(dependences: &Dependences, [a, b]: &[Hull; 2]) -> Option<(Slot, [Fetch; 2])> {
    let (first, first_call) = slot(dependences, a)?;
    let (second, second_call) = slot(dependences, b)?;
    (first == second).then_some((first, [first_call, second_call]))
}

fn slot(dependences: &Dependences, hull: &Hull) -> Option<(Slot, Fetch)> {
    let values = &dependences.program.values;
    let index = hull.subscript.as_ref()?;
    let mut loads = index
        .modular
        .atoms()
        .filter(|atom| values[*atom].is_bound() && !dependences.is_counter(*atom));
    let (counter, call) = loads.find_map(|atom| {
        let mut accesses = dependences.accesses.iter();
        accesses.find_map(|access| {
            Some((
                &access.place,
                fetch(access).filter(|call| call.old == atom)?,
            ))
        })
    })?;
    let (stride, rest) = index.modular.split(call.old);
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
    let owned = facts.poly(values, call.amount) * stride.abs();
    let claims = [owned - 1 - index.spread - &offset, offset];
    // Counting down, the constant belongs to the base, and members with other constants have other bases.
    let is_owned =
        (stride > 0 || index.spread == 0) && claims.iter().all(|claim| facts.holds(values, claim));
    let mut array = element(&hull.lowest.place);
    array.path.pop();
    let slot = Slot {
        array,
        counter: counter.clone(),
        stride,
        base,
    };
    is_owned.then_some((slot, call))
}

/// The accesses that may add to the counter. Any other change to it is an edge of its own.
fn fetches<'a>(
    dependences: &'a Dependences,
    counter: &'a Place,
) -> impl Iterator<Item = &'a Access> {
    let accesses = dependences.accesses.iter();
    accesses.filter(|access| {
        access.mode == Mode::Fetch(Combine::Add) && access.place.may_overlap(counter)
    })
}

fn fetch(access: &Access) -> Option<Fetch> {
    let update = access.update.as_ref()?;
    (access.mode == Mode::Fetch(Combine::Add)).then(|| Fetch {
        old: update.old,
        amount: update.terms[0].0,
    })
}
