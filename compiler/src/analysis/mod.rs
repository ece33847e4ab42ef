//! Answers questions about the IR, and changes no statement.

pub mod addresses;
pub mod axes;
pub mod cost;
pub mod dependences;
pub mod effects;
pub mod footprint;
pub mod fresh_loads;
pub mod invariance;
pub mod nests;
pub mod numbers;
pub mod own_writes;
pub mod placement;
pub mod prover;
pub mod ranges;
pub mod reach;
pub mod reductions;
pub mod storage;
pub mod strides;
pub mod uses;
