//! The least and greatest value that an integer takes in a parallel loop, as expressions for the host.
//!
//! This is interval arithmetic in `i64`. It covers what the prover's polynomials do not, such as shifts, masks and
//! clamps, but it takes operands for unrelated, so a range may be wider than the truth. `intervals` has the rule for
//! each operation, and `conditions` decides comparisons by them.

mod conditions;
mod intervals;

use super::placement::Placement;
use super::prover::is_integer;
use crate::hash::HashMap;
use crate::ir::{Value, Values};
use crate::types::Scalar;

/// A constant bound beyond this says no more than the type does, and no length will be above it.
const VAGUE: i128 = 1 << 24;

/// Both ends belong to it.
#[derive(Clone, Copy)]
struct Range {
    low: Value,
    high: Value,
}

pub struct Ranges<'a> {
    values: &'a mut Values,
    placement: &'a mut Placement,
    /// The count of each loop, under its counter.
    counts: HashMap<Value, Value>,
    known: HashMap<Value, Range>,
}

impl<'a> Ranges<'a> {
    pub fn new(
        values: &'a mut Values,
        placement: &'a mut Placement,
        counts: HashMap<Value, Value>,
    ) -> Ranges<'a> {
        Ranges {
            values,
            placement,
            counts,
            known: HashMap::default(),
        }
    }

    /// The least and the greatest, as `i64`s for the host.
    pub fn bounds(&mut self, value: Value) -> Option<[Value; 2]> {
        self.definite(value).map(|Range { low, high }| [low, high])
    }

    fn of(&mut self, value: Value) -> Range {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let range = if self.is_on_host(value) {
            let exact = self.values.cast(value, Scalar::I64);
            Range {
                low: exact,
                high: exact,
            }
        } else {
            self.derived(value).unwrap_or_else(|| self.of_type(value))
        };
        self.known.insert(value, range);
        range
    }

    /// The range, unless it is much like that of any 32 bits.
    fn definite(&mut self, value: Value) -> Option<Range> {
        let range = is_integer(&self.values[value].ty).then(|| self.of(value))?;
        (!self.is_vague(value, range.low) && !self.is_vague(value, range.high)).then_some(range)
    }

    fn of_type(&mut self, value: Value) -> Range {
        let scalar = self.values[value].ty.as_scalar().unwrap_or(Scalar::U32);
        let (least, greatest) = scalar.range();
        Range {
            low: self.values.number(Scalar::I64, least),
            high: self.values.number(Scalar::I64, greatest),
        }
    }

    /// Whether this bound on the value is of no use. A constant is its own bound, however large.
    fn is_vague(&self, value: Value, bound: Value) -> bool {
        let bound = self.values.integer(bound);
        self.values.bits(value).is_none() && bound.is_some_and(|bound| bound.abs() >= VAGUE)
    }

    fn is_on_host(&mut self, value: Value) -> bool {
        !self.placement.is_on_device(self.values, value)
    }
}
