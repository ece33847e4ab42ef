//! The form in which a program runs: the IR's tree of statements, with its expressions spelt out on scalars.

use std::rc::Rc;

use crate::diagnostic::Span;
use crate::ir::{Combine, Label, Level, Math, MessageKind, Op, Stream, Value};
use crate::types::{Scalar, Ty};

/// Holds one scalar. No function calls itself, so one set of registers serves the whole program.
pub type Register = usize;

/// The scalars of a value, in memory order.
pub type Registers = Rc<[Register]>;

pub type Block = Vec<Instruction>;

/// A program that is ready to run.
#[derive(Default)]
pub struct Code {
    /// For each register, whether an instruction reads it.
    pub(super) is_read: Vec<bool>,
    /// Computes all that depends on the inputs alone.
    pub(super) prologue: Block,
    pub(super) body: Block,
    pub(super) functions: Vec<Block>,
    pub(super) tasks: Vec<Task>,
    /// The program's buffers under their own numbers, and then the variables.
    pub(super) regions: Vec<Region>,
    /// Whether groups wait only where a barrier stands, and not around every loop over threads.
    pub(super) has_barriers: bool,
    /// The counters of the parallel loops in which it shows in what order the iterations make their atomic updates.
    pub order_shows_in: Vec<Value>,
}

pub struct Task {
    pub body: Block,
    /// The region of a batched loop's phase, and the last phase in which the task runs.
    pub predicate: Option<(usize, u64)>,
}

/// A buffer or a variable.
pub struct Region {
    pub name: String,
    /// Those of one element of a buffer. A variable lists none.
    pub scalars: Vec<Scalar>,
    /// The number of scalars in one element of a buffer, or in a variable.
    pub width: usize,
    pub storage: Storage,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Argument,
    Scratch,
    Variable,
    /// A variable of which each invocation of a group has a copy.
    PerInvocation,
}

#[derive(Clone, Copy)]
pub enum Input {
    Constant(u64),
    /// The scalar that starts at this word of the arguments.
    Argument(u32, Scalar),
    Len(usize),
    Offset(usize),
    IsSoftware,
    DebugAssertions,
    Unmarked(Scalar),
    Undefined,
}

/// A result of several scalars goes to the registers from the one that is named.
pub enum Instruction {
    Input(Register, Input),
    Apply {
        result: Register,
        op: Op,
        from: Scalar,
        to: Scalar,
        operands: [Register; 2],
    },
    Math(Register, Box<MathCall>),
    Select {
        result: Register,
        condition: Register,
        sides: [Registers; 2],
    },
    /// Takes one of the table's elements, each of `width` scalars.
    Index {
        result: Register,
        table: Registers,
        width: usize,
        index: Register,
    },
    Copy(Register, Registers),

    Declare(usize),
    Allocate {
        region: usize,
        len: Register,
        result: Register,
        span: Span,
    },
    Load(Register, Access),
    Store(Access, Registers),
    Atomic(Access, Update),
    Reduce {
        total: Register,
        op: Op,
        scalar: Scalar,
        value: Register,
    },

    Check(Register, Box<Message>),
    Require(Vec<Vec<Polynomial>>, Box<Message>),
    Print(Stream, Box<Message>),

    Call(usize),
    If(Register, [Block; 2], Span),
    Loop(Label, Block),
    For(Box<For>),
    Block(Label, Block),
    Break(Label),
    Continue(Label),
    /// A function's result has been copied by now.
    Return,
    Finish(Vec<(Scalar, Register)>),
    /// With `true`, it also orders accesses to buffers.
    Barrier(bool),
    Launch(usize),
}

/// Each term has its factors and its coefficient.
pub type Polynomial = Vec<(Vec<(Scalar, Register)>, i128)>;

pub struct MathCall {
    pub function: Math,
    pub from: Ty,
    pub to: Ty,
    pub operands: Vec<Vec<(Scalar, Register)>>,
}

pub struct Message {
    pub kind: MessageKind,
    pub format: Rc<str>,
    pub arguments: Vec<(Scalar, Register)>,
    pub span: Span,
}

/// The scalars that a place comes to.
pub struct Access {
    pub region: usize,
    /// The first of them, if all indices are zero.
    pub start: usize,
    pub indices: Vec<Subscript>,
    pub width: usize,
    /// Whether its one index counts the words of the buffer, and not the elements of the view.
    pub is_word: bool,
    pub sharing: Sharing,
    pub span: Span,
}

pub struct Subscript {
    pub index: Register,
    pub stride: usize,
    /// That of a buffer is known only in a run.
    pub extent: Option<usize>,
}

/// Who else may reach a place at the same time.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    /// Nobody, or nobody who writes to it.
    Private,
    Group,
    Launch,
}

#[derive(Clone, Copy)]
pub struct Update {
    pub op: Combine,
    pub scalar: Scalar,
    pub value: Register,
    pub old: Register,
    /// Whether it matters which iteration comes first: the old value is used, or the last value stays.
    pub shows_order: bool,
}

pub struct For {
    pub label: Label,
    pub counter: Register,
    pub count: Register,
    pub body: Block,
    pub manner: Manner,
    /// Each with the bits that it starts from.
    pub totals: Vec<(Register, u64)>,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Manner {
    InOrder,
    /// It is to become parallel, but that has not been proved safe yet.
    Candidate,
    Parallel {
        level: Level,
        /// Whether it is parallel on the author's word.
        is_promised: bool,
        /// Whether a group may go on to another iteration with no barrier but those in the body.
        strides: bool,
    },
    /// Threads that take their turns at a running total.
    Scan,
}
