//! Simplifies each expression as it is built. Every rule gives the very bits that Rust would.

use super::values::Node;
use super::{Op, Value, Values};
use crate::types::{Scalar, Ty};

impl Values {
    pub(super) fn fold(&mut self, node: &Node) -> Option<Value> {
        let constants: Option<Vec<u64>> = node
            .operands
            .iter()
            .map(|operand| self.bits(*operand))
            .collect();
        if let (Some(bits), Some(to), Some(&first)) =
            (constants, node.ty.as_scalar(), node.operands.first())
            && let Some(folded) = evaluate(&node.op, self[first].ty.as_scalar()?, to, &bits)
        {
            return Some(self.constant(to, folded));
        }
        match (&node.op, node.operands.as_slice()) {
            (Op::Part(index), &[whole]) => self.fold_part(whole, *index, &node.ty),
            (Op::Index, &[whole, index]) => self.fold_index(whole, index, &node.ty),
            (Op::Cast, &[value]) => self.fold_cast(value, node.ty.as_scalar()?),
            (Op::Half(1), &[value]) if self[value].op == Op::Cast => {
                let from = self[self[value].operands[0]].ty.as_scalar()?;
                let is_small = from.is_integer() && !from.is_signed() && !from.is_wide();
                (is_small && self[value].ty.as_scalar()?.is_integer()).then(|| self.word(0))
            }
            (Op::Chunk, &[start, ..]) if self.bits(start).is_some() => Some(start),
            (Op::Not, &[value]) if self[value].op == Op::Not => Some(self[value].operands[0]),
            (Op::Select, &[condition, then, otherwise]) => {
                self.fold_select(condition, then, otherwise)
            }
            (op, &[left, right])
                if self[left]
                    .ty
                    .as_scalar()
                    .is_some_and(|scalar| !scalar.is_float()) =>
            {
                self.fold_integer(op, left, right)
            }
            _ => None,
        }
    }

    fn fold_part(&mut self, whole: Value, index: u32, ty: &Ty) -> Option<Value> {
        let Node {
            op,
            ty: whole_ty,
            operands,
        } = self[whole].clone();
        match op {
            Op::Compose => Some(operands[index as usize]),
            Op::Repeat => Some(operands[0]),
            Op::Argument(word) => {
                Some(self.op(Op::Argument(word + whole_ty.offset(index)), ty.clone(), &[]))
            }
            _ => None,
        }
    }

    fn fold_index(&mut self, whole: Value, index: Value, ty: &Ty) -> Option<Value> {
        if let Some(index) = self.fixed(index) {
            // Past the end, the check before it has panicked.
            return Some(self.part(whole, index.min(self[whole].ty.arity() - 1)));
        }
        let Op::Read(space, _) = self[whole].op else {
            return None;
        };
        // Kept in range for the driver, which rejects an index that it can work out to be past the end.
        let (stride, last) = (
            self.usize(ty.words()),
            self.usize(self[whole].ty.arity() - 1),
        );
        let index = self.binary(Op::Min, index, last);
        let offset = self.binary(Op::Mul, index, stride);
        let address = self.binary(Op::Add, self[whole].operands[0], offset);
        Some(self.op(Op::Read(space, None), ty.clone(), &[address]))
    }

    fn fold_cast(&mut self, value: Value, to: Scalar) -> Option<Value> {
        if self[value].ty == Ty::Scalar(to) {
            return Some(value);
        }
        let inner = *self[value]
            .operands
            .first()
            .filter(|_| self[value].op == Op::Cast)?;
        let (from, via) = (self[inner].ty.as_scalar()?, self[value].ty.as_scalar()?);
        // The cast between makes no difference if it keeps the value, or all the bits that are wanted.
        let keeps_value = via.range().0 <= from.range().0 && from.range().1 <= via.range().1;
        ([from, via, to].iter().all(|it| it.is_integer())
            && (keeps_value || via.width() >= to.width()))
        .then(|| self.cast(inner, to))
    }

    fn fold_select(&mut self, condition: Value, then: Value, otherwise: Value) -> Option<Value> {
        if then == otherwise || self.bits(condition).is_some() {
            return Some(if self.bits(condition) == Some(0) {
                otherwise
            } else {
                then
            });
        }
        match (&self[then].ty, self.bits(then), self.bits(otherwise)) {
            (&Ty::BOOL, Some(0), Some(1)) => Some(self.unary(Op::Not, condition)),
            (&Ty::BOOL, _, Some(0)) => Some(self.binary(Op::And, condition, then)),
            (&Ty::BOOL, Some(1), _) => Some(self.binary(Op::Or, condition, otherwise)),
            _ => None,
        }
    }

    /// The `n` of `(n / w) as i32 * w as i32 + (n % w) as i32`, which is how a grid's loop comes to an element.
    fn undivided(&self, rows: Value, column: Value) -> Option<Value> {
        let under =
            |op: Op, value: Value| (self[value].op == op).then(|| &self[value].operands[..]);
        let uncast = |value: Value| {
            under(Op::Cast, value)
                .map(|it| it[0])
                .filter(|it| self[*it].ty == Ty::USIZE)
        };
        let &[row, width] = under(Op::Mul, rows)? else {
            return None;
        };
        let (quotient, remainder) = (
            under(Op::Div, uncast(row)?)?,
            under(Op::Rem, uncast(column)?)?,
        );
        (quotient == remainder && uncast(width)? == quotient[1]).then_some(quotient[0])
    }

    fn fold_integer(&mut self, op: &Op, left: Value, right: Value) -> Option<Value> {
        let scalar = self[left].ty.as_scalar()?;
        let (boolean, unsigned) = (scalar == Scalar::Bool, !scalar.is_signed());
        match (op, self.integer(left), self.integer(right)) {
            // The loaded operand stays, or `all &= false` would no longer look like an update.
            (Op::Mul | Op::And, None, Some(0)) if self[left].is_bound() => None,
            (Op::Or, None, Some(1)) if self[left].is_bound() => None,
            (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::Shr, _, Some(0)) => Some(left),
            (Op::Mul | Op::Div | Op::DivCeil, _, Some(1)) | (Op::Mul | Op::And, Some(0), _) => {
                Some(left)
            }
            (Op::Add | Op::Or | Op::Xor, Some(0), _) | (Op::Mul, Some(1), _) => Some(right),
            (Op::Mul | Op::And, _, Some(0)) => Some(right),
            (Op::And, _, Some(1)) | (Op::Or, Some(1), _) if boolean => Some(left),
            (Op::And, Some(1), _) | (Op::Or, _, Some(1)) if boolean => Some(right),
            (Op::Min | Op::Max | Op::And | Op::Or, ..) if left == right => Some(left),
            (Op::Eq | Op::Le | Op::Lt, ..) if left == right => Some(self.bool(*op != Op::Lt)),
            (Op::Lt, _, Some(0)) | (Op::Le, Some(0), _) if unsigned => {
                Some(self.bool(*op == Op::Le))
            }
            (Op::Count { inclusive: false }, Some(0), _) if unsigned => {
                Some(self.cast(right, Scalar::Usize))
            }
            (Op::Add, None, None) if scalar == Scalar::I32 => {
                self.undivided(left, right).map(|it| self.cast(it, scalar))
            }
            (Op::Eq, _, Some(_)) if self[left].op == Op::Select => {
                let [condition, then, otherwise] = self[left].operands[..] else {
                    return None;
                };
                self.bits(then).and(self.bits(otherwise))?;
                let (then, otherwise) = (
                    self.test(Op::Eq, then, right),
                    self.test(Op::Eq, otherwise, right),
                );
                Some(self.select(condition, then, otherwise))
            }
            _ => None,
        }
    }
}

/// An operation on the bits of scalars of the type `from`.
pub fn evaluate(op: &Op, from: Scalar, to: Scalar, operands: &[u64]) -> Option<u64> {
    if let Op::Half(index) = op {
        return Some(to.wrap((operands[0] >> (32 * index)).into()));
    } else if from.is_float() {
        return evaluate_float(
            op,
            to,
            from.float(operands[0]),
            operands.get(1).map(|bits| from.float(*bits)),
        );
    }
    let (a, b) = (
        from.integer(operands[0]),
        operands.get(1).map(|bits| from.integer(*bits)),
    );
    let fits = |number: i128| i128::from(number <= u32::MAX.into());
    let exact = match op {
        Op::Cast if to == Scalar::F32 => return Some((a as f32).to_bits().into()),
        Op::Cast if to == Scalar::F64 => return Some((a as f64).to_bits()),
        Op::Cast | Op::Chunk => a,
        Op::FromWords if to.is_wide() => a | b? << 32,
        Op::FromWords if to == Scalar::Bool => (a != 0).into(),
        Op::FromWords => a,
        Op::Not if from == Scalar::Bool => 1 - a,
        Op::Not => !a,
        Op::Neg => -a,
        Op::Add => a + b?,
        Op::Sub => a - b?,
        Op::Mul => a.wrapping_mul(b?),
        Op::Div => a.checked_div(b?)?,
        Op::Rem => a.checked_rem(b?)?,
        Op::DivCeil => (a + b? - 1).checked_div(b?)?,
        Op::And => a & b?,
        Op::Or => a | b?,
        Op::Xor => a ^ b?,
        Op::Shl => a << (b? & 63),
        Op::Shr => a >> (b? & 63),
        Op::Min => a.min(b?),
        Op::Max => a.max(b?),
        Op::Eq => (a == b?).into(),
        Op::Lt => (a < b?).into(),
        Op::Le => (a <= b?).into(),
        Op::SumFits => fits(a + b?),
        Op::ProductFits => fits(a * b?),
        Op::Count { inclusive } => (b? - a + i128::from(*inclusive)).max(0),
        _ => return None,
    };
    Some(to.wrap(exact))
}

/// An `f64` has over twice the digits of an `f32`, so rounding by way of it changes no result of these operations.
fn evaluate_float(op: &Op, to: Scalar, a: f64, b: Option<f64>) -> Option<u64> {
    let float = match op {
        Op::Cast if to.is_float() => a,
        Op::Cast => return Some(to.wrap((a as i128).clamp(to.range().0, to.range().1))),
        Op::Eq => return Some((a == b?).into()),
        Op::Lt => return Some((a < b?).into()),
        Op::Le => return Some((a <= b?).into()),
        Op::Neg => -a,
        Op::Add => a + b?,
        Op::Sub => a - b?,
        Op::Mul => a * b?,
        Op::Div => a / b?,
        Op::Rem => a % b?,
        _ => return None,
    };
    Some(to.round(float))
}
