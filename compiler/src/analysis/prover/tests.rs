//! Holds the prover to brute force: whatever it proves from some conditions is true wherever they are.

use super::Facts;
use crate::ir::{Kind, Message, Op, Substitution, Value, Values};
use crate::types::{Scalar, Ty};

struct Case {
    values: Values,
    scalar: Scalar,
    variables: [Value; 2],
    seed: u64,
}

impl Case {
    fn below(&mut self, bound: usize) -> usize {
        self.seed = self
            .seed
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.seed >> 33) as usize % bound
    }

    fn number(&mut self, depth: u32) -> Value {
        let small = self.below(4) as u32;
        match self.below(if depth == 0 { 3 } else { 11 }) {
            choice @ 0..2 => self.variables[choice],
            2 => self.values.number(self.scalar, small),
            choice @ 3..6 => {
                let (dividend, divisor) = (
                    self.number(depth - 1),
                    self.values.number(self.scalar, small + 1),
                );
                self.values.binary(
                    [Op::Div, Op::Rem, Op::And][choice - 3].clone(),
                    dividend,
                    divisor,
                )
            }
            choice => {
                let (a, b) = (self.number(depth - 1), self.number(depth - 1));
                self.values.binary(
                    [Op::Add, Op::Sub, Op::Mul, Op::Min, Op::Max][choice - 6].clone(),
                    a,
                    b,
                )
            }
        }
    }

    fn condition(&mut self, depth: u32) -> Value {
        let (a, b, op) = (
            self.number(depth),
            self.number(depth),
            [Op::Lt, Op::Le, Op::Eq][self.below(3)].clone(),
        );
        let test = self.values.test(op, a, b);
        if self.below(2) == 0 {
            test
        } else {
            self.values.unary(Op::Not, test)
        }
    }

    fn holds(&mut self, condition: Value, at: [u32; 2]) -> bool {
        let constants = at.map(|bits| self.values.number(self.scalar, bits));
        let folded = self.values.substitute(
            condition,
            &mut Substitution::from_iter(self.variables.into_iter().zip(constants)),
        );
        self.values
            .bits(folded)
            .expect("it is made of constants now")
            == 1
    }
}

#[test]
fn nothing_false_is_proved() {
    // Small numbers, and those at which arithmetic wraps.
    let samples = [
        0,
        1,
        2,
        3,
        4,
        5,
        9,
        128,
        32_767,
        65_536,
        i32::MAX as u32,
        i32::MIN as u32,
        u32::MAX - 1,
        u32::MAX,
    ];
    let (mut values, mut proved) = (Values::default(), 0);
    let scalars = [Scalar::U32, Scalar::I32, Scalar::U8, Scalar::I16];
    let variables = scalars.map(|scalar| [(); 2].map(|()| values.bind(Ty::Scalar(scalar))));
    let mut case = Case {
        values,
        scalar: Scalar::U32,
        variables: variables[0],
        seed: 1,
    };
    for round in 0..4000 {
        (case.scalar, case.variables) = (scalars[round % 4], variables[round % 4]);
        let (given, claim) = (
            [0, 0, 1].map(|depth| case.condition(depth)),
            case.condition(2),
        );
        let mut facts = Facts::default();
        given
            .iter()
            .for_each(|fact| facts.pass(&case.values, &Kind::Check(*fact, Message::new(""))));
        if case.values.bits(claim).is_some() || !facts.proves(&case.values, claim) {
            continue;
        }
        proved += 1;
        for at in samples.into_iter().flat_map(|a| samples.map(|b| [a, b])) {
            assert!(
                !given.iter().all(|fact| case.holds(*fact, at)) || case.holds(claim, at),
                "round {round} at {at:?}"
            );
        }
    }
    assert!(proved > 400, "only {proved} claims were proved");
}
