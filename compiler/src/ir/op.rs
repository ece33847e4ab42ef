//! The operations that expressions are made of.

use super::{Feature, Math, Position, Value};

/// Integer arithmetic wraps. On `usize` it never does: a check comes first wherever it could.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A scalar's bits.
    Const(u64),
    /// Defined by a statement: a load, a call, a loop or a parameter list.
    Bound(u32),

    // Known to the host when the kernel is called.
    /// The kernel's argument that starts at this word.
    Argument(u32),
    Len(usize),
    /// Where a view starts in its buffer, in elements.
    Offset(usize),
    KernelId,
    /// Whether the driver runs shaders on the CPU.
    IsSoftware,
    DebugAssertions,
    /// An unmarked constant, cast to this value's type. With `high`, the upper half of it as a `usize`.
    Plain {
        unit: u64,
        import: usize,
        high: bool,
    },

    /// Words at an address that do not change while a task runs. Only after `lower`. The value that they stand for
    /// keeps apart the reads of one address in different tasks.
    Read(Space, Option<Value>),
    /// Only after `lower`, as are the next two.
    Position(Position),
    Has(Feature),
    /// The scalar whose bits are one or two `u32`s, the low one first.
    FromWords,

    // On scalars, or lane by lane. With floats, as in glam, a scalar may meet a vector and `Mul` a matrix.
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Neg,
    Not,
    And,
    Or,
    Xor,
    Min,
    Max,

    // On scalars only.
    /// By a `u32` below the width.
    Shl,
    Shr,
    Eq,
    Lt,
    Le,
    /// Rust's `as`, with `usize` taken for `u32`.
    Cast,
    /// The low (0) or high (1) word of a scalar's bits.
    Half(u32),
    /// Whether the sum of two `usize`s fits.
    SumFits,
    ProductFits,
    /// The number of items in `start..end`, or `start..=end`.
    Count {
        inclusive: bool,
    },
    DivCeil,
    /// Its first operand, which is where a piece of `chunks` starts. The others tell the dependence test which piece: its
    /// position, the pieces' size, and where the whole slice starts. Only until `expand_chunks`.
    Chunk,
    /// What `fetch_add` and `exchange` store, from the old value and their argument.
    FetchAdd,
    Exchange,

    /// A condition and two scalars, vectors or matrices.
    Select,
    Compose,
    /// An array with one value in every element.
    Repeat,
    Part(u32),
    Index,
    Math(Math),
    /// The index of a field's element, with all that is known of it: see [`super::Point`]. Only until `expand_points`.
    Point {
        buffer: usize,
        beyond: Option<usize>,
    },
}

/// Memory that a task can address by the word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Space {
    /// What the host computed for the task.
    Uniforms,
    Buffer(usize),
    /// The variable of this index, which a group shares.
    Shared(usize),
    /// The device's panic record, and what crosses from one task to another.
    State,
    /// The panic record as earlier tasks have left it. It is read as a uniform, which takes no storage block and no wait
    /// for memory. A task may or may not see its own panic there.
    EarlierPanic,
    /// A section of an iteration's store buffer in a fragment shader. A store appends a record, until `assembly` has given
    /// it its place among all records. The frame of a round is stored by the word, and every load reads the last pass's words.
    StoreBuffer(usize),
}
