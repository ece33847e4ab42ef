//! What a kernel is run on and what it is held to, through the interpreter and on drivers alike.
//!
//! Each batch has this module built in, so it uses nothing else of the fuzzer.

mod inputs;

use std::fmt::Display;

pub use self::inputs::*;

/// The first word of a message from code that runs once, and of one from a parallel loop.
pub const ORDERED: &str = "ordered";
pub const UNORDERED: &str = "unordered";

/// The word for a run that the host refuses, although the kernel is not wild and the arguments are in order.
pub const HARMLESS_OVERLAP: &str = "overlap, though harmless";

/// The sizes of one launch.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// It picks all the other arguments.
    pub seed: u64,
    pub h: usize,
    pub w: usize,
    pub d: usize,
    pub stride: usize,
    /// The lengths of the long buffers and of the short ones.
    pub long: usize,
    pub short: usize,
    /// Whether a size is zero, or the stride or the long buffers are too short.
    pub is_degenerate: bool,
    pub scale: Scale,
}

/// How much work a launch is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    Small,
    Middling,
    /// Enough for the versions of a loop that the host takes at large sizes.
    Large,
}

/// What the generator knows of a kernel.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    /// Its float inputs may be NaN.
    pub has_nan: bool,
    /// It may compute a `usize` below zero or beyond 32 bits.
    pub may_outgrow_usize: bool,
    /// The iterations of a loop may depend on each other.
    pub may_conflict: bool,
    pub pushes_in_parallel: bool,
    /// Its statements that push, unless one of them may be launched several times.
    pub pushes: Option<u32>,
}

/// What a buffer is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Long,
    Short,
    /// Each index of a long buffer, once.
    Order,
    /// A long buffer of indices into a short one.
    Keys,
    /// Up to six elements.
    Few,
    /// Sixteen checksums.
    Log,
}

/// The panics that a GPU may have where Rust has none.
#[derive(Clone, Copy)]
pub struct Excuses {
    /// The arguments do not show that a loop's iterations stay apart.
    pub overlap: bool,
    /// A `usize` leaves 32 bits, or goes below zero.
    pub narrow_usize: bool,
}

impl Excuses {
    /// Each needs a cause in the kernel or its arguments.
    pub fn of(traits: Traits, run: Run) -> Excuses {
        Excuses {
            overlap: traits.may_conflict || run.is_degenerate,
            narrow_usize: traits.may_outgrow_usize || run.is_degenerate,
        }
    }
}

/// What is wrong with a kernel.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The way in which it fails, which shrinking keeps.
    pub kind: String,
    /// The arguments and values, or the compiler's message.
    pub details: String,
}

impl Failure {
    pub(crate) fn new(kind: impl Into<String>, details: impl Display) -> Failure {
        Failure {
            kind: kind.into(),
            details: details.to_string(),
        }
    }

    /// Says first where it happened.
    pub(crate) fn at(self, place: impl Display) -> Failure {
        Failure::new(self.kind, format!("{place}: {}", self.details))
    }
}
