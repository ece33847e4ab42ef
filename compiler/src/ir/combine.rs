//! The operations by which iterations update a place that they share.

use super::Op;
use crate::types::Scalar;

/// The operation of a reduction or of an atomic update.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Combine {
    Add,
    Mul,
    Min,
    Max,
    And,
    Or,
    Xor,
    /// Only for `exchange`.
    Exchange,
    /// Stores the value in a word that holds zero. Only for the directories of sparse fields.
    Claim,
}

impl Combine {
    /// Whether two such updates leave the same value in either order.
    pub fn commutes(self) -> bool {
        !matches!(self, Combine::Exchange | Combine::Claim)
    }

    pub fn op(self) -> Op {
        match self {
            Combine::Add => Op::Add,
            Combine::Mul => Op::Mul,
            Combine::Min => Op::Min,
            Combine::Max => Op::Max,
            Combine::And => Op::And,
            Combine::Or => Op::Or,
            Combine::Xor => Op::Xor,
            Combine::Exchange | Combine::Claim => Op::Exchange,
        }
    }

    /// The bits of what changes nothing when it is combined with any value.
    pub fn identity(self, scalar: Scalar) -> u64 {
        match (self, scalar.is_float()) {
            (Combine::Add, true) => scalar.round(-0.0),
            (Combine::Mul, true) => scalar.round(1.0),
            (_, true) => scalar.round(f64::NAN),
            (Combine::Add | Combine::Or | Combine::Xor | Combine::Exchange | Combine::Claim, _) => {
                0
            }
            (Combine::Mul, _) => 1,
            (Combine::And, _) if scalar == Scalar::Bool => 1,
            (Combine::And, _) => scalar.wrap(-1),
            (Combine::Min, _) => scalar.wrap(scalar.range().1),
            (Combine::Max, _) => scalar.wrap(scalar.range().0),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Combine::Add => "add",
            Combine::Mul => "mul",
            Combine::Min => "min",
            Combine::Max => "max",
            Combine::And => "and",
            Combine::Or => "or",
            Combine::Xor => "xor",
            Combine::Exchange => "exchange",
            Combine::Claim => "claim",
        }
    }
}
