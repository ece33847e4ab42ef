//! Rough measures of code, for the passes that weigh copying it.

use super::invariance::Invariance;
use crate::ir::{self, Kind, Statement, Value, Values};

/// The statements and operations that one more copy of a body adds, where the copies differ in `counters`.
pub fn size(values: &Values, body: &[Statement], counters: &[Value]) -> usize {
    size_in(values, body, &Invariance::within(values, counters, body))
}

/// The same for a part of a loop's body.
pub fn size_in(values: &Values, part: &[Statement], invariance: &Invariance) -> usize {
    let mut statements = 0;
    let mut operands = Vec::new();
    ir::visit(part, &mut |Statement { kind, .. }| {
        statements += usize::from(!matches!(kind, Kind::Let(_) | Kind::Load(..)));
        operands.extend(kind.operands());
    });
    statements + invariance.varying(values, operands).len()
}
