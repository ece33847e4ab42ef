//! Splits a kernel into tasks for the device and a host program that launches them.

mod batching;
mod predication;
mod rounds;
mod speculation;
mod split;
#[cfg(test)]
mod tests;

pub use self::batching::batch_rounds;
pub use self::split::split;
use crate::ir::{Kind, Var};

/// Whether the statement stands for a `break` out of the batched loop that has this phase.
fn is_exit(phase: Var, kind: &Kind) -> bool {
    matches!(kind, Kind::Store(place, _) if *place == phase.into())
}
