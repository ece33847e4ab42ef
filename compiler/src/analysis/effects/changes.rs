//! What a block may change, field by field.

use super::{Effect, effect, written};
use crate::hash::HashMap;
use crate::ir::{self, Place, Root, Statement};

/// The places that a block writes or declares.
pub struct Changes(HashMap<Root, Vec<Place>>);

impl Changes {
    pub fn of(block: &[Statement]) -> Changes {
        let mut changed = HashMap::<Root, Vec<Place>>::default();
        ir::visit(block, &mut |Statement { kind, .. }| {
            let place = match effect(kind) {
                Some(Effect::Declare(var)) => Some(var.into()),
                _ => written(kind).cloned(),
            };
            if let Some(place) = place {
                changed.entry(place.root).or_default().push(place);
            }
        });
        Changes(changed)
    }

    /// Whether any of them may share a scalar with the place, whatever the indices are.
    pub fn may_reach(&self, place: &Place) -> bool {
        let mut changes = self.0.get(&place.root).into_iter().flatten();
        changes.any(|change| change.may_overlap(place))
    }
}
