//! Division of floats, which GLSL defines only for divisors whose reciprocal is a normal number.

use super::Writer;
use super::text::Text;
use crate::ir::{Math, Op, Value};
use crate::types::Ty;

/// Sizes of divisors that every driver takes, as `f32` and as `f64`.
const MODERATE: std::ops::Range<f64> = 1e-37..1e37;

impl Writer<'_> {
    /// Whether this is a float that may be too large or too small to divide by.
    pub fn needs_scaling(&self, divisor: Value) -> bool {
        let values = &self.program.values;
        let node = &values[divisor];
        let Some(float) = node.ty.lane().filter(|lane| lane.is_float()) else {
            return false;
        };
        match (&node.op, &node.operands[..]) {
            (Op::Const(bits), _) => !MODERATE.contains(&float.float(*bits).abs()),
            (Op::Cast, &[from]) => values[from].ty.lane().is_some_and(|from| from.is_float()),
            (Op::Math(Math::Sqrt), _) => false,
            (Op::Compose, parts) => parts.iter().any(|part| self.needs_scaling(*part)),
            _ => true,
        }
    }

    /// `a / b` of the type `ty`. Either may be a scalar beside a vector or a matrix.
    pub fn scaled_quotient(&mut self, ty: &Ty, a: Value, b: Value) -> Text {
        let operands = [a, b].map(|operand| {
            let text = match ty {
                Ty::Scalar(_) => self.operand(operand),
                _ => self.stable(operand),
            };
            (text, self.program.values[operand].ty.as_scalar().is_some())
        });
        self.quotients(ty, operands)
    }

    /// Each operand comes with whether it is a scalar.
    fn quotients(&mut self, ty: &Ty, operands: [(Text, bool); 2]) -> Text {
        if let Ty::Scalar(float) = ty {
            let function = format!("rs_div_{}", float.name());
            return Text::call(&function, operands.map(|(text, _)| text));
        }
        let parts = Vec::from_iter((0..ty.arity()).map(|index| {
            let parts = operands.clone().map(|(text, is_scalar)| match is_scalar {
                true => (text, true),
                false => (self.part(text, ty, index), false),
            });
            self.quotients(&ty.part(index), parts)
        }));
        self.construct(ty, parts)
    }
}
