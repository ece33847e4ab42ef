//! Runs the IR: a constant at build time, and in tests a whole kernel as any pass has left it.
//!
//! A program is first translated to [`Code`], in which every operation is on scalars in numbered registers. That can
//! then run many times. Parallel iterations run one after another, in an order that a seed picks, while shadow memory
//! looks for two that touch one scalar. So a race is reported whichever order was picked.
//!
//! Expressions cannot fail. One that has no meaning, such as an index past an array's end or a load of what nothing has stored,
//! gives an undefined value. That is a fault only once it decides a branch, a count or an address.

#![cfg_attr(not(any(test, feature = "testing")), allow(dead_code))]

mod code;
mod datum;
mod expressions;
mod machine;
mod memory;
mod outcome;
mod parallel;
mod shadow;
#[cfg(test)]
mod tests;
mod translate;

use super::{Form, Plan, Program, Statement, Value};

pub use self::code::Code;
pub use self::datum::Datum;
#[cfg_attr(not(any(test, feature = "testing")), allow(unused_imports))]
pub use self::outcome::{Ending, Fault, FaultKind, Line, Outcome, Panic, all_agree};

/// A kernel at some point of the pipeline.
#[derive(Clone, Copy)]
pub struct Kernel<'a> {
    pub program: &'a Program,
    pub form: Form,
    /// From `split` on, this holds the statements.
    pub plan: Option<&'a Plan>,
    /// Once groups have their barriers, an invocation's number in its group. Until then a barrier is implied before and
    /// after each loop over threads.
    pub invocation: Option<Value>,
}

/// What a kernel is called with.
#[derive(Clone, Default)]
pub struct Inputs {
    /// The values among the arguments, as the runtime packs them.
    pub words: Vec<u32>,
    pub buffers: Vec<View>,
    /// What the kernel learns of its surroundings. Without it, all that is undefined.
    pub environment: Option<Environment>,
}

/// A slice among the arguments.
#[derive(Clone, Default)]
pub struct View {
    /// The elements of its buffer that come before it, which decide how it lies in words.
    pub offset: u32,
    /// The bits of each scalar of each element.
    pub scalars: Vec<u64>,
}

#[derive(Clone, Copy)]
pub struct Environment {
    pub is_software: bool,
    pub has_debug_assertions: bool,
    /// The value of every constant that is not marked `#[device]`.
    pub unmarked: u8,
}

/// How to run a kernel.
#[derive(Clone, Copy)]
pub struct Settings {
    /// Picks the order of parallel iterations. Without it they run in the order of their counters.
    pub shuffle: Option<u64>,
    /// Whether an atomic's old value counts as depending on that order.
    pub old_values_vary: bool,
    /// Whether iterations may store different values to one scalar, as they may where points are drawn in order.
    pub last_store_wins: bool,
    /// The run ends after about so many operations.
    pub steps: u64,
}

impl Settings {
    /// Everything in the order that Rust runs it in.
    pub fn in_order(steps: u64) -> Settings {
        Settings {
            shuffle: None,
            old_values_vary: false,
            last_store_wins: false,
            steps,
        }
    }
}

/// Runs a block that reads no argument and no buffer. The outcome's result is what `result` then comes to.
pub fn constant(program: &Program, block: &[Statement], result: Value, steps: u64) -> Outcome {
    Code::of_constant(program, block, result).run(&Inputs::default(), Settings::in_order(steps))
}
