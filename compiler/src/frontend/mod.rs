//! From a kernel's tokens to its IR: plain loops in Rust's order, with Rust's checks and no decisions.
//!
//! Where Rust's order allows a simpler loop only if nothing would show, as for a search, `analysis::effects` is asked.
//!
//! `parse` makes the `ast`, `typeck` gives it types, and `irgen` turns it into IR. `builtins` is the table of what a
//! kernel may call from std and glam.

pub mod ast;
pub mod builtins;
pub mod irgen;
pub mod parse;
#[cfg(test)]
mod tests;
pub mod typeck;
