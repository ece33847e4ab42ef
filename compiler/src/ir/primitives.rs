//! What a shading language has and Rust lacks. `lower` builds its algorithms from these, and no earlier pass sees one.

use super::{Combine, Value};

/// Where an invocation stands in its dispatch. Each is a `usize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Position {
    /// The invocation's number in its group.
    Invocation,
    /// The group's number along an axis, and how many groups there are along it.
    Group(u8),
    Groups(u8),
    /// The subgroup's number in its group, and how many subgroups that has.
    Subgroup,
    Subgroups,
}

/// What only some devices have. It is known when the shader is compiled, and only an `If` may ask for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Feature {
    Subgroups,
    FloatAtomics,
    /// The driver ends all loops once an invocation has run too many iterations, as llvmpipe does.
    LoopLimit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Barrier {
    /// A group's invocations wait for each other, and for their writes to shared memory.
    Control,
    /// The same, with a fence for shared memory spelled out. A matrix product that fetches ahead is 14% slower on an H100
    /// without it.
    Shared,
    /// They also wait for their writes to buffers.
    Buffers,
    /// Nobody waits. Other groups see this invocation's earlier writes to buffers before its later ones.
    Fence,
}

/// What the active invocations of a subgroup compute together.
#[derive(Clone, Copy, Debug)]
pub enum Collective {
    /// True in one of them.
    Elect,
    Reduce(Combine, Value),
    ExclusiveScan(Combine, Value),
}

/// How a strided loop's counter goes.
#[derive(Clone, Copy)]
pub struct Stride {
    pub start: Value,
    pub step: Value,
}
