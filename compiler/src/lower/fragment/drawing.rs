//! What the printer and the runtime have to know of a fragment shader: its textures, and its store buffer's layout.

use std::collections::BTreeSet;

use super::Owners;
use crate::ir::{Block, Combine, Space, Value};
use crate::types::Scalar;

/// The words of a record after the one that says where they go.
pub const PAYLOAD: usize = 3;

/// What a task's fragment shader has besides its `Shader`.
#[derive(Clone)]
pub struct Drawing {
    /// The memory that it reads, in the order of its textures.
    pub textures: Vec<Space>,
    /// The memory of which an iteration may read what it has stored itself, and how many stores it has to remember.
    pub recalled: BTreeSet<Space>,
    pub remembered: u32,
    /// By the number in [`Space::StoreBuffer`].
    pub sections: Vec<Section>,
    pub owners: Owners,
    /// The iteration's number, and its digits.
    pub counter: Value,
    pub digits: Value,
    /// The uniform word at which the count lies, followed by [`Owners::geometry`].
    pub geometry: u32,
    /// Each reduction's word in the state.
    pub totals: Vec<Option<u32>>,
    pub has_checks: bool,
    /// Whether an iteration may loop for long.
    pub is_long: bool,
    /// What the runtime calls besides the iteration, each with its name.
    pub entry_points: Vec<(&'static str, Block)>,
}

#[derive(Clone)]
pub struct Section {
    pub role: Role,
    /// Where it starts among an iteration's records, and how many it has room for.
    pub first: u32,
    pub records: u32,
    /// The position of its buffer among [`Owners::targets`].
    pub target: Option<usize>,
}

/// What a section's records mean. One that starts with zero is empty.
#[derive(Clone, PartialEq)]
pub enum Role {
    /// As `Words` for the state, with a record for each reduction.
    Totals,
    /// The panic record.
    Panic,
    /// The frame with which an iteration goes on in the next round. It is written and read by the word.
    Saved,
    /// A one, and then the next words of a printed line.
    Lines,
    /// A word's address times four, plus the number of words that follow.
    Words(Space),
    /// A slot plus one, and then a value for each offset.
    Update(Update),
}

/// Combines values with the scalars at the bytes `slot * stride + offset`.
#[derive(Clone, PartialEq)]
pub struct Update {
    pub space: Space,
    /// `Exchange` for the store of a narrow scalar.
    pub op: Combine,
    pub scalar: Scalar,
    pub stride: u32,
    pub offsets: Vec<u32>,
}

impl Update {
    fn is_narrow_store(&self) -> bool {
        self.op == Combine::Exchange && self.scalar.is_narrow()
    }
}

impl Role {
    /// The bits of each scalar that it writes.
    pub fn width(&self) -> u32 {
        match self {
            Role::Update(update) => update.scalar.width(),
            _ => 32,
        }
    }

    /// The memory that it writes.
    pub fn space(&self) -> Option<Space> {
        match self {
            Role::Words(space) | Role::Update(Update { space, .. }) => Some(*space),
            _ => None,
        }
    }
}

impl Drawing {
    /// The number of the section that has this role.
    pub fn section(&self, role: &Role) -> Option<usize> {
        self.sections
            .iter()
            .position(|section| section.role == *role)
    }

    /// Has all stores go through the store buffer, as they must if iterations take rounds.
    pub fn forget_targets(&mut self) {
        self.owners.targets.clear();
        self.owners.streams.clear();
        self.owners.streamed.clear();
        (self.sections.iter_mut()).for_each(|section| section.target = None);
    }

    /// Whether such records are stores that the iteration may read again.
    pub fn remembers(&self, role: &Role) -> bool {
        let is_store = match role {
            Role::Words(_) => true,
            Role::Update(update) => update.is_narrow_store(),
            _ => false,
        };
        is_store
            && role
                .space()
                .is_some_and(|space| self.recalled.contains(&space))
    }
}
