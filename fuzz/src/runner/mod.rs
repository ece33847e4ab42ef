//! The program that each batch is: it runs its kernels on the drivers, and compares them with their `cpu`.
//!
//! It prints a line for each kernel: its number and seed, then `ok` and what became of its runs, or `failed`, the kind
//! of failure and the details, with tabs between.

mod drivers;
mod launch;
mod supervisor;
mod verdict;

pub use self::launch::Launch;
pub use self::supervisor::main;
use crate::case::{Run, Traits};

/// A kernel of the batch.
pub struct Case {
    pub number: usize,
    pub seed: u64,
    pub traits: Traits,
    pub runs: &'static [Run],
    /// Draws the arguments, calls the kernel, and notes what it left.
    pub call: fn(&mut Launch) -> Result<(), vitric::Error>,
}
