//! Prints the host's share of a kernel as Rust.

pub mod host;
pub mod messages;
pub mod values;
