//! Simplifies each expression as it is built. Every rule gives the very bits that Rust would.

use super::values::Node;
use super::{Op, Value, Values, evaluate};
use crate::types::{Scalar, Ty};

impl Values {
    pub(super) fn fold(&mut self, node: &Node) -> Option<Value> {
        if let Some(constant) = self.fold_constants(node) {
            return Some(constant);
        }
        match (&node.op, node.operands.as_slice()) {
            (Op::Part(index), &[whole]) => self.fold_part(whole, *index, &node.ty),
            (Op::Index, &[whole, index]) => self.fold_index(whole, index, &node.ty),
            (Op::Cast, &[value]) => self.fold_cast(value, node.ty.as_scalar()?),
            (Op::Half(1), &[value]) => self.is_widened(value).then(|| self.word(0)),
            (Op::Chunk, &[start, ..]) if self.bits(start).is_some() => Some(start),
            (Op::Not, &[value]) if self[value].op == Op::Not => Some(self[value].operands[0]),
            (Op::Select, &[condition, then, otherwise]) => {
                self.fold_select(condition, then, otherwise)
            }
            (op, &[left, right]) => self.fold_integer(op, left, right),
            _ => None,
        }
    }

    fn fold_constants(&mut self, node: &Node) -> Option<Value> {
        let operands = node.operands.iter().map(|operand| self.bits(*operand));
        let bits = operands.collect::<Option<Vec<_>>>()?;
        let from = self[*node.operands.first()?].ty.as_scalar()?;
        let to = node.ty.as_scalar()?;
        Some(self.constant(to, evaluate(&node.op, from, to, &bits)?))
    }

    /// Whether it is an integer that was cast from an unsigned one of 32 bits at most.
    fn is_widened(&self, value: Value) -> bool {
        let node = &self[value];
        let is_small = |from: Scalar| from.is_integer() && !from.is_signed() && !from.is_wide();
        node.op == Op::Cast
            && node.ty.as_scalar().is_some_and(Scalar::is_integer)
            && self[node.operands[0]].ty.as_scalar().is_some_and(is_small)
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
        let stride = self.usize(ty.words());
        let last = self.usize(self[whole].ty.arity() - 1);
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
        let from = self[inner].ty.as_scalar()?;
        let via = self[value].ty.as_scalar()?;
        // The cast between makes no difference if it keeps the value, or all the bits that are wanted.
        let keeps_value = via.range().0 <= from.range().0 && from.range().1 <= via.range().1;
        let are_integers = [from, via, to].iter().all(|scalar| scalar.is_integer());
        (are_integers && (keeps_value || via.width() >= to.width())).then(|| self.cast(inner, to))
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
                .map(|operands| operands[0])
                .filter(|from| self[*from].ty == Ty::USIZE)
        };
        let &[row, width] = under(Op::Mul, rows)? else {
            return None;
        };
        let quotient = under(Op::Div, uncast(row)?)?;
        let remainder = under(Op::Rem, uncast(column)?)?;
        (quotient == remainder && uncast(width)? == quotient[1]).then_some(quotient[0])
    }

    fn fold_integer(&mut self, op: &Op, left: Value, right: Value) -> Option<Value> {
        let scalar = self[left]
            .ty
            .as_scalar()
            .filter(|scalar| !scalar.is_float())?;
        let boolean = scalar == Scalar::Bool;
        let unsigned = !scalar.is_signed();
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
            (Op::Add, None, None) if scalar == Scalar::I32 => self
                .undivided(left, right)
                .map(|whole| self.cast(whole, scalar)),
            (Op::Eq, _, Some(_)) if self[left].op == Op::Select => {
                let [condition, then, otherwise] = self[left].operands[..] else {
                    return None;
                };
                self.bits(then).and(self.bits(otherwise))?;
                let [then, otherwise] =
                    [then, otherwise].map(|side| self.test(Op::Eq, side, right));
                Some(self.select(condition, then, otherwise))
            }
            _ => None,
        }
    }
}
