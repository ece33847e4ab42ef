//! Compiles a source text without rustc, for the tests of passes and for the fuzzer.
//!
//! ```text
//! let stages = Stages::of("#[kernel] fn k(a: &mut [f32]) { for x in a.iter_mut() { *x += 1.0; } }");
//! assert!(stages.acts("parallelise"));
//! assert_eq!(stages.after("parallelise").count(Kind::is_parallel), 1, "{}", stages.after("parallelise"));
//! assert!(stages.shaders()[0].contains("void main()"));
//! ```
//!
//! A source is a file of items as a user writes it: `#[kernel]` and `#[device]` items, modules and `use`s, also of
//! `vitric::{grid, linalg, random, slices}`. If it has no `#[kernel]`, its last function is taken for one, and all its
//! other items for `#[device]` ones. glam's types need no import. Nothing checks that the source is valid Rust.
//!
//! A pass goes by its name in `pipeline.rs`. Before them all stands `"irgen"`, and after them `"split"`. A name means
//! the pass on the way to compute shaders if there is one, and `"fragment/promote_elements"` asks for the other.

mod names;
mod sources;
mod stages;
#[cfg(test)]
mod tests;

pub use self::sources::Sources;
pub use self::stages::{Stage, Stages};
pub use crate::pipeline::Branch;
