//! Dependences within one iteration: whether two places, as they stand at one time, may share a scalar.

use crate::analysis::prover::Facts;
use crate::ir::{Place, Step, Values};

/// Sharper than `Place::may_overlap`, which ignores indices: it also tells `a[i]` from `a[i + 1]`.
pub fn may_alias(values: &Values, facts: &mut Facts, a: &Place, b: &Place) -> bool {
    let mut differ = |steps: (&Step, &Step)| match steps {
        (Step::Index(a), Step::Index(b)) if a != b => {
            let gap = facts.poly(values, *a).above(&facts.poly(values, *b));
            gap.is_some_and(|gap| gap != 0)
        }
        _ => false,
    };
    a.may_overlap(b) && !a.path.iter().zip(&b.path).any(&mut differ)
}
