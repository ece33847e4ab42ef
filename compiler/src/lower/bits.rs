//! Values as the 32-bit words that memory holds.

use crate::ir::{Op, Value, Values};
use crate::types::{Scalar, Ty};

/// The bits of a value, a word for each scalar and two for a wide one.
pub fn words_of(values: &mut Values, value: Value) -> Vec<Value> {
    let mut bits = Vec::new();
    for scalar in values.scalars(value) {
        match values[scalar].ty {
            Ty::U32 | Ty::USIZE => bits.push(values.cast(scalar, Scalar::U32)),
            _ => bits.extend((0..values[scalar].ty.words()).map(|half| values.half(scalar, half))),
        }
    }
    bits
}

/// The scalar that has these words, the low one first.
pub fn from_words(values: &mut Values, scalar: Scalar, words: &[Value]) -> Value {
    match words {
        &[word] if scalar.is_integer() => values.cast(word, scalar),
        _ => values.op(Op::FromWords, Ty::Scalar(scalar), words),
    }
}
