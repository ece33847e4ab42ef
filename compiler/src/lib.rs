//! The compiler behind Vitric's attributes. Depend on `vitric`, which re-exports them.
//!
//! This crate has no stable interface. It is a library so that tests and the fuzzer can link it.

// `pipeline` lists the passes, and `docs/architecture.md` explains the folders. Imports run one way, which
// `tests/layout.rs` checks.

// `testing` shows much of the IR, whose plain parts need no words.
#![cfg_attr(any(test, feature = "testing"), allow(missing_docs))]

extern crate proc_macro;

mod analysis;
mod codegen;
mod diagnostic;
pub mod expand;
mod frontend;
mod gpu;
mod hash;
mod ir;
mod limits;
mod lower;
#[cfg(test)]
mod mutation;
mod pipeline;
mod scalar;
mod schedule;
mod simplify;
mod target;
mod tasks;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
mod types;

pub use pipeline::Options;
