//! The GLSL for each operation and cast.
//!
//! A narrow integer is kept in an `int` or `uint`, wrapped after each step. One of 64 bits is a `uvec2`, low word first.

use super::literals::literal;
use super::memory::to_words;
use super::text::Text;
use super::types::scalar_name;
use crate::ir::Op;
use crate::types::Scalar::{self, Bool, F32, F64, I32, U32, U64, Usize};

/// An operation on operands made of `from`, with a result made of `to`.
pub fn operation(op: &Op, from: Scalar, to: Scalar, mut operands: Vec<Text>) -> Text {
    let is_native = matches!(
        op,
        Op::And | Op::Or | Op::Xor | Op::Not | Op::Eq | Op::Select
    );
    let support = |scalar: Scalar| format!("rs_{op:?}_{}", scalar.name()).to_lowercase();
    match op {
        Op::FetchAdd => plain(&Op::Add, from, operands),
        Op::Exchange => operands.remove(1),
        Op::Cast => cast(from, to, operands.remove(0)),
        Op::Half(index) => to_words(from, operands.remove(0)).swap_remove(*index as usize),
        Op::Eq | Op::Lt | Op::Le | Op::Min | Op::Max | Op::Rem if from == F64 => {
            Text::call(&support(F64), operands)
        }
        _ if from == F64 || (from.is_wide() && is_native) => plain(op, from, operands),
        Op::Add | Op::Sub | Op::Mul | Op::Neg | Op::Shl if from.is_wide() => {
            Text::call(&support(U64), operands)
        }
        _ if from.is_wide() => Text::call(&support(from), operands),
        Op::Add | Op::Sub | Op::Mul | Op::Neg | Op::Not | Op::Shl => {
            wrapped(to, plain(op, from.promoted(), operands))
        }
        _ => plain(op, from.promoted(), operands),
    }
}

fn plain(op: &Op, from: Scalar, operands: Vec<Text>) -> Text {
    let function = |name| (Some(name), "");
    let operator = |symbol| (None, symbol);
    let (name, symbol) = match (op, from) {
        (Op::Eq, F32) => function("rs_eq"),
        (Op::Lt, F32) => function("rs_lt"),
        (Op::Le, F32) => function("rs_le"),
        (Op::Min, F32) => function("rs_min"),
        (Op::Max, F32) => function("rs_max"),
        (Op::Rem, F32) => function("rs_fmod"),
        (Op::Div, I32) => function("rs_div"),
        (Op::Rem, I32) => function("rs_rem"),
        (Op::Not, Bool) => function("not"),
        (Op::Min, _) => function("min"),
        (Op::Max, _) => function("max"),
        (Op::ProductFits, _) => function("rs_mul_fits"),
        (Op::DivCeil, _) => function("rs_div_ceil"),
        (Op::And, Bool) => operator("&&"),
        (Op::Or, Bool) => operator("||"),
        (Op::Xor, Bool) => operator("!="),
        (Op::Add, _) => operator("+"),
        (Op::Sub | Op::Neg, _) => operator("-"),
        (Op::Mul, _) => operator("*"),
        (Op::Div, _) => operator("/"),
        (Op::Rem, _) => operator("%"),
        (Op::Not, _) => operator("~"),
        (Op::And, _) => operator("&"),
        (Op::Or, _) => operator("|"),
        (Op::Xor, _) => operator("^"),
        (Op::Shl, _) => operator("<<"),
        (Op::Shr, _) => operator(">>"),
        (Op::Eq, _) => operator("=="),
        (Op::Lt, _) => operator("<"),
        (Op::Le | Op::SumFits, _) => operator("<="),
        (Op::Select, _) => operator("?"),
        _ => unreachable!("{op:?} has no place in a shader"),
    };
    let mut operands = operands.into_iter();
    if let Some(name) = name {
        return Text::call(name, operands);
    }
    match (operands.next(), operands.next(), operands.next()) {
        (Some(condition), Some(then), Some(otherwise)) => {
            Text::conditional(condition, then, otherwise)
        }
        (Some(a), Some(b), _) if *op == Op::SumFits => Text::infix(a, symbol, Text::prefix("~", b)),
        (Some(a), Some(b), _) => Text::infix(a, symbol, b),
        (Some(a), ..) => Text::prefix(symbol, a),
        _ => unreachable!("{op:?} has operands"),
    }
}

fn cast(from: Scalar, to: Scalar, value: Text) -> Text {
    let convert = |scalar, value| Text::call(scalar_name(scalar), [value]);
    let support = |from: Scalar, to: Scalar, value| {
        let name = |scalar: Scalar| {
            if scalar == Usize {
                "u32"
            } else {
                scalar.name()
            }
        };
        Text::call(&format!("rs_{}_to_{}", name(from), name(to)), [value])
    };
    match (from.promoted(), to) {
        (Bool, _) if to.is_wide() => cast(U32, to, convert(U32, value)),
        (F32 | F64, _) if to.is_narrow() => {
            let [least, greatest] =
                <[_; 2]>::from(to.range()).map(|bound| literal(to, to.wrap(bound)));
            Text::call("clamp", [cast(from, to.promoted(), value), least, greatest])
        }
        // Nothing is rounded.
        (U32 | Usize, F32 | F64) if from.is_narrow() || to == F64 => convert(to, value),
        (promoted, _) if from.is_float() || (to.is_float() && from != Bool) => {
            support(promoted, to, value)
        }
        _ if from.is_wide() && to.is_wide() => value,
        _ if from.is_wide() => cast(U32, to, value.field("x")),
        (I32, _) if to.is_wide() => Text::call("rs_sign_extend", [value]),
        _ if to.is_wide() => Text::call("uvec2", [value, literal(U32, 0)]),
        _ => {
            let fits = to.range().0 <= from.range().0 && from.range().1 <= to.range().1;
            let value = if scalar_name(from) == scalar_name(to) {
                value
            } else {
                convert(to, value)
            };
            if fits { value } else { wrapped(to, value) }
        }
    }
}

/// Brings a narrow integer back into its range.
pub fn wrapped(scalar: Scalar, value: Text) -> Text {
    let spare = Text::atom(32u32.saturating_sub(scalar.width()).to_string());
    match scalar.is_narrow() {
        true if scalar.is_signed() => {
            Text::infix(Text::infix(value, "<<", spare.clone()), ">>", spare)
        }
        true => Text::infix(value, "&", Text::atom(format!("{:#x}u", scalar.wrap(-1)))),
        false => value,
    }
}

/// The bits of a 64-bit scalar, as a `uvec2`.
pub fn halves(scalar: Scalar, value: Text) -> Text {
    if scalar == F64 {
        Text::call("unpackDouble2x32", [value])
    } else {
        value
    }
}

pub fn from_halves(scalar: Scalar, halves: impl IntoIterator<Item = Text>) -> Text {
    let bits = Text::call("uvec2", halves);
    if scalar == F64 {
        Text::call("packDouble2x32", [bits])
    } else {
        bits
    }
}
