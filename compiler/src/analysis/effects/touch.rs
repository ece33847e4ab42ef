//! What statements do to one buffer or variable, and whether their order shows in it.

use crate::ir::Combine;

/// What is done to one buffer or variable.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Touch {
    pub loads: bool,
    pub stores: bool,
    pub atomics: Atomics,
    /// Whether it is declared or allocated, which ends what it held.
    pub creates: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Atomics {
    #[default]
    None,
    /// All have this operation and nothing uses their old values, so their order cannot be seen.
    Commuting(Combine),
    Ordered,
}

impl Touch {
    pub fn changes(self) -> bool {
        self.stores || self.creates || self.is_atomic()
    }

    pub fn is_atomic(self) -> bool {
        self.atomics != Atomics::None
    }

    /// The operation, if nothing is done but atomic updates whose order cannot be seen.
    pub fn only_updates(self) -> Option<Combine> {
        match self.atomics {
            Atomics::Commuting(op) if !self.loads && !self.stores && !self.creates => Some(op),
            _ => None,
        }
    }

    pub fn commutes_with(self, other: Touch) -> bool {
        let both = self.join(other);
        self == Touch::default()
            || other == Touch::default()
            || !both.changes()
            || both.only_updates().is_some()
    }

    pub fn join(self, other: Touch) -> Touch {
        Touch {
            loads: self.loads || other.loads,
            stores: self.stores || other.stores,
            atomics: self.atomics.join(other.atomics),
            creates: self.creates || other.creates,
        }
    }
}

impl Atomics {
    pub(super) fn join(self, other: Atomics) -> Atomics {
        match (self, other) {
            (Atomics::None, only) | (only, Atomics::None) => only,
            _ if self == other => self,
            _ => Atomics::Ordered,
        }
    }
}
