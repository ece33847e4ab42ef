//! Finds the float variables that cannot be NaN. Here a "number" is any float but NaN.

use super::effects;
use crate::hash::{HashMap, HashSet};
use crate::ir::{self, For, Kind, Math, Op, Place, Root, Statement, Step, Value, Values};

/// Shared operands could make a deeper search exponential.
const DEPTH: u32 = 8;

/// The stores to a kernel's variables.
pub struct Numbers {
    stores: HashMap<Root, Vec<Store>>,
}

struct Store {
    place: Place,
    value: Value,
    /// The counters of the parallel loops around it.
    within: Vec<Value>,
}

impl Numbers {
    pub fn of(body: &[Statement]) -> Numbers {
        let mut numbers = Numbers {
            stores: HashMap::default(),
        };
        numbers.note(body, &mut Vec::new());
        numbers
    }

    fn note(&mut self, block: &[Statement], within: &mut Vec<Value>) {
        for Statement { kind, .. } in block {
            let around = within.len();
            match kind {
                Kind::Store(place, value) if matches!(place.root, Root::Var(_)) => {
                    self.stores.entry(place.root).or_default().push(Store {
                        place: place.clone(),
                        value: *value,
                        within: within.clone(),
                    });
                }
                Kind::For(repeat) if kind.is_parallel() => within.push(repeat.counter),
                _ => {}
            }
            for inner in kind.blocks() {
                self.note(inner, within);
            }
            within.truncate(around);
        }
    }

    /// Whether all that is stored to the place outside this parallel loop is a number.
    pub fn enters_as_number(&self, values: &Values, place: &Place, repeat: &For) -> bool {
        let stores = self.stores.get(&place.root).into_iter().flatten();
        let mut outside = stores.filter(|store| {
            store.place.may_overlap(place) && !store.within.contains(&repeat.counter)
        });
        outside.all(|store| {
            stores_number(
                values,
                &store.place,
                store.value,
                place,
                &HashSet::default(),
            )
        })
    }
}

/// Whether the block leaves a number in the place whenever it finds one there.
pub fn stays_a_number(values: &Values, block: &[Statement], place: &Place) -> bool {
    let mut held = HashSet::default();
    ir::visit(block, &mut |statement| match &statement.kind {
        Kind::Load(value, from) if from == place => _ = held.insert(*value),
        _ => {}
    });
    !ir::any(block, |kind| match kind {
        Kind::Store(to, value) => {
            to.may_overlap(place) && !stores_number(values, to, *value, place, &held)
        }
        _ => effects::written(kind).is_some_and(|to| to.may_overlap(place)),
    })
}

/// Whether storing `value` in `whole` leaves a number in a part of that, if the `known` values are numbers.
fn stores_number(
    values: &Values,
    whole: &Place,
    value: Value,
    part: &Place,
    known: &HashSet<Value>,
) -> bool {
    let mut rest = part.path.iter().skip(whole.path.len());
    let stored = rest.try_fold(value, |outer, step| match (&values[outer].op, step) {
        (Op::Compose, Step::Part(index)) => Some(values[outer].operands[*index as usize]),
        (Op::Repeat, _) => Some(values[outer].operands[0]),
        _ => None,
    });
    stored.is_some_and(|stored| is_number(values, stored, known, DEPTH))
}

fn is_number(values: &Values, value: Value, known: &HashSet<Value>, depth: u32) -> bool {
    let node = &values[value];
    let is = |operand: Value| depth > 0 && is_number(values, operand, known, depth - 1);
    let has_bits_of_number = |bits| {
        node.ty
            .as_scalar()
            .is_some_and(|scalar| !scalar.float(bits).is_nan())
    };
    match (&node.op, &node.operands[..]) {
        (Op::Const(bits), _) => has_bits_of_number(*bits),
        (Op::Math(Math::FromBits), &[bits]) => values.bits(bits).is_some_and(has_bits_of_number),
        (Op::Cast, &[from]) => {
            values[from]
                .ty
                .lane()
                .is_some_and(|scalar| !scalar.is_float())
                || is(from)
        }
        (Op::Neg, &[operand]) => is(operand),
        (Op::Min | Op::Max, &[a, b]) => is(a) || is(b),
        (Op::Select, &[_, a, b]) => is(a) && is(b),
        _ => known.contains(&value),
    }
}
