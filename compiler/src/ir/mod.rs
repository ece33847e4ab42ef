//! The one typed, structured representation that every pass works on.
//!
//! Expressions are pure, cannot fail and live in an arena ([`Values`]), so they can be shared, compared, and
//! evaluated anywhere: on the host, or again in another task. Everything with an effect or an order is a
//! [`Statement`] in a tree: memory access, checks, calls and control flow. This file has the statements, and a
//! [`Program`] holds both halves.

pub mod builder;
mod combine;
mod copy;
mod evaluate;
mod fold;
mod form;
pub mod interpreter;
pub mod loops;
mod math;
mod message;
pub mod nesting;
mod op;
mod operands;
mod parallel;
mod place;
mod plan;
mod point;
mod poly;
mod predication;
mod primitives;
mod print;
mod program;
pub mod scratch;
mod sites;
mod statements;
pub mod updates;
pub mod usize_totals;
mod values;
mod verify;
mod walk;

use crate::diagnostic::Span;

pub use combine::Combine;
pub use copy::Copier;
pub use evaluate::evaluate;
pub use form::Form;
pub use math::Math;
pub use message::{Message, MessageKind, escaped};
pub use op::{Op, Space};
pub use operands::operands;
pub use parallel::{Demand, Level, Parallel, Reduction};
pub use place::{Place, Root, Step};
pub use plan::{Plan, Task};
pub use point::{Along, Landing, Point, counts_in};
pub use poly::Poly;
pub use predication::{Phase, Predicate, Predication};
pub use primitives::{Barrier, Collective, Feature, Position, Stride};
pub use program::{Buffer, Function, Program, Var, Variable};
pub use sites::{Site, Sites};
pub use values::{Substitution, Value, Values};
pub use verify::{verify_kernel, verify_shader};
pub use walk::{any, edit, retain, rewrite, visit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

pub type Block = Vec<Statement>;

#[derive(Clone)]
pub struct Statement {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone)]
pub enum Kind {
    /// The author named this value here. It has no effect; it keeps the GLSL in the author's order.
    Let(Value),
    /// Starts a variable's life, with no value.
    Declare(Var),
    Load(Value, Place),
    Store(Place, Value),
    /// Updates a scalar that other iterations update too, and gives what it held before.
    Atomic {
        place: Place,
        op: Combine,
        value: Value,
        previous: Value,
    },
    /// Adds a scalar, the second value, to the reduction of an enclosing loop that has the first as its total.
    Reduce(Value, Value),
    Call {
        result: Option<Value>,
        function: usize,
        arguments: Vec<Value>,
    },
    /// Panics unless the value is true.
    Check(Value, Message),
    /// Panics unless all polynomials of some alternative are at least zero, in exact arithmetic on the host.
    Require(Vec<Vec<Poly>>, Message),
    Print(Stream, Message),
    /// Gives a scratch buffer so many elements, which have no values yet.
    Allocate(usize, Value),
    If(Value, Block, Block),
    Loop(Label, Block),
    For(For),
    /// Runs once; `Break` leaves it.
    Block(Label, Block),
    Break(Label),
    Continue(Label),
    /// Ends a function, the kernel, or (after `shorten_jumps`) one iteration of a parallel loop. After `lower`, a
    /// function that has panicked returns no value, whatever its type.
    Return(Option<Value>),
    /// Only after `lower`, as are the next three.
    Barrier(Barrier),
    /// A loop in order, whose counter goes by steps for as long as it is below `count`.
    Strided(For, Stride),
    /// Stores `value` in a word if that holds `expected`, atomically, and gives what it held before.
    CompareExchange {
        place: Place,
        expected: Value,
        value: Value,
        previous: Value,
    },
    Subgroup(Value, Collective),
    /// The host queues a task. Only after `tasks::split`.
    Launch(usize),
    /// The host waits for values that tasks computed. Only after `tasks::split`.
    Fetch(Vec<Value>),
}

/// Every `for` counts from 0 up to `count`; the author's variable is computed from the counter.
#[derive(Clone)]
pub struct For {
    pub label: Label,
    pub counter: Value,
    pub count: Value,
    pub body: Block,
    pub parallel: Option<Parallel>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Kind {
    pub fn at(self, span: Span) -> Statement {
        Statement { kind: self, span }
    }
}
