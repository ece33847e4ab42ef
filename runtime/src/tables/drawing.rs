//! The part of the tables that only fragment shaders have. Only generated code builds it.
//!
//! An iteration's writes are *records* of four words, in the *sections* of its store buffer.

use super::Source;

/// One of the kernel's buffers, or else the state.
pub type Memory = Option<usize>;

#[derive(Debug)]
pub struct Drawing {
    /// What the task reads, in the order of its textures.
    pub textures: &'static [Memory],
    pub sections: &'static [Section],
    pub targets: &'static [Target],
    /// How many the counter is read as.
    pub digits: usize,
    /// The word of the uniforms with the count. Two radices follow, and then each target's base and three strides.
    pub geometry: usize,
    pub has_checks: bool,
    /// Whether an iteration may loop for long.
    pub is_long: bool,
    /// A line that exceeds a limit of some browsers, and what it needs.
    pub beyond_webgl: Option<(Source, &'static str)>,
}

/// A buffer whose elements may tell which iteration stores to them: its index, the elements that an iteration owns, and
/// whether that is one word.
#[derive(Clone, Copy, Debug)]
pub struct Target(pub usize, pub u32, pub bool);

#[derive(Debug)]
pub struct Section {
    pub role: Role,
    /// Where it starts among an iteration's records, and how many it has.
    pub first: u32,
    pub records: u32,
    /// Whether it stores to a target. Such sections come last.
    pub is_owned: bool,
}

/// What a section's records mean. One that starts with zero is empty.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// As `Words` for the state, with a record for each reduction. It comes first.
    Totals,
    /// The panic record.
    Panic,
    /// What an iteration needs to go on in another round.
    Saved,
    /// A one, and then the next words of a printed line, the first of which is its site.
    Lines,
    /// A word's address times four, plus the number of words that follow.
    Words(Memory),
    /// A slot plus one, and then values for the scalars at the bytes `slot * stride + offset`.
    Update(Memory, Operation, u32, &'static [u32]),
}

/// On scalars of so many bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Operation(pub Combine, pub Number, pub u32);

/// In the order of `update.glsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Combine {
    Add,
    Mul,
    Min,
    Max,
    And,
    Or,
    Xor,
    Exchange,
}

/// Likewise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Number {
    Unsigned,
    Signed,
    Float,
}

impl Drawing {
    pub(crate) fn section(&self, role: Role) -> Option<&'static Section> {
        self.sections.iter().find(|section| section.role == role)
    }

    pub(crate) fn sections(
        &self,
        without_targets: bool,
    ) -> impl Iterator<Item = &'static Section> + use<> {
        self.sections
            .iter()
            .filter(move |section| !(without_targets && section.is_owned))
    }

    pub(crate) fn records(&self, without_targets: bool) -> u32 {
        self.sections(without_targets)
            .map(|section| section.records)
            .sum()
    }
}
