//! Fuel: what the runtime allows an invocation in one round, and what each lap takes of it.

use super::{Pauses, Toll};
use crate::analysis::work::{Cost, Estimate};
use crate::diagnostic::Span;
use crate::ir::{Block, Kind, Op, Program, Space, Value, Var};
use crate::types::Ty;

/// The four uniform words that the runtime appends for a resumable shader.
pub struct Round {
    /// The word of the state buffer at which the first group of the whole task would spill.
    pub spill: Value,
    /// The operations after which an invocation pauses, and how many of them a lap counts for besides its own.
    pub fuel: Value,
    pub lap_price: Value,
    /// Zero in the first round.
    pub number: Value,
}

impl Round {
    pub fn append_to(program: &mut Program, uniforms: &mut Vec<Value>) -> Round {
        let values = &mut program.values;
        let taken: u32 = uniforms.iter().map(|value| values[*value].ty.words()).sum();
        let first = taken.next_multiple_of(4);
        uniforms.extend((taken..first + 4).map(|_| values.word(0)));
        let [spill, fuel, lap_price, number] = [0, 1, 2, 3].map(|word| {
            let address = values.usize(first + word);
            values.op(Op::Read(Space::Uniforms, None), Ty::U32, &[address])
        });
        Round {
            spill,
            fuel,
            lap_price,
            number,
        }
    }

    /// Has each long loop take from `fuel`.
    pub fn pauses(&self, program: &mut Program, estimate: &Estimate, fuel: Var) -> Pauses {
        let loops = estimate.long_loops.iter();
        let tolls = loops.map(|(label, lap)| (*label, vec![self.toll(program, fuel, *lap)]));
        Pauses {
            tolls: tolls.collect(),
            vote: None,
        }
    }

    /// The toll for a lap. The runtime keeps its price within 32 bits by these limits.
    pub fn toll(&self, program: &mut Program, fuel: Var, lap: Cost) -> Toll {
        let values = &mut program.values;
        let laps = values.word((lap.laps as u32).min(1 << 16));
        let operations = values.word((lap.operations as u32).min(1 << 30));
        let for_laps = values.binary(Op::Mul, self.lap_price, laps);
        Toll {
            budget: fuel,
            price: values.binary(Op::Add, for_laps, operations),
        }
    }
}

/// Takes a price from a budget, down to zero.
pub fn pay(program: &mut Program, Toll { budget, price }: Toll, span: Span, block: &mut Block) {
    if program.values.fixed(price) != Some(0) {
        let held = program.load(budget.into(), span, block);
        let paid = program.values.binary(Op::Min, held, price);
        let left = program.values.binary(Op::Sub, held, paid);
        block.push(Kind::Store(budget.into(), left).at(span));
    }
}
