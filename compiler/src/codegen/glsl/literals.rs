//! Constants, spelled so that every driver reads the same bits.

use super::operations::from_halves;
use super::text::Text;
use crate::types::Scalar;

/// How far from a decimal number a driver's own reading of it as a double may lie. ANGLE multiplies by a power of ten.
const READING_ERROR: f64 = 1e-14;

pub fn literal(scalar: Scalar, bits: u64) -> Text {
    let text = match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::F32 => return float(f32::from_bits(bits as u32)),
        Scalar::F64 => return double(f64::from_bits(bits)),
        _ if scalar.is_wide() => return halves(scalar, bits),
        Scalar::I32 if bits == 1 << 31 => "int(0x80000000u)".into(),
        _ if scalar.is_signed() => scalar.integer(bits).to_string(),
        _ => format!("{bits}u"),
    };
    signed(text)
}

fn float(number: f32) -> Text {
    let digits = format!("{number:?}");
    let bits = number.to_bits();
    if bits == 0 || is_unmistakable(&digits) {
        return signed(digits);
    }
    // A browser folds a constant, and prints its digits for the next compiler, which may flush or drop them.
    let is_fragile = number.is_subnormal() || (number.is_nan() && bits != f32::NAN.to_bits());
    let function = if is_fragile {
        "rs_hidden_bits"
    } else {
        "uintBitsToFloat"
    };
    Text::call(function, [Text::atom(format!("{bits:#010x}u"))])
}

/// Whether these digits give one normal `f32`, even to a driver that first reads them as a slightly wrong double, and
/// takes whatever lies beyond the normal range for infinity or zero before it rounds.
pub fn is_unmistakable(digits: &str) -> bool {
    let (Ok(single), Ok(double)) = (digits.parse::<f32>(), digits.parse::<f64>()) else {
        return false;
    };
    let normal = f64::from(f32::MIN_POSITIVE)..=f64::from(f32::MAX);
    [1.0 - READING_ERROR, 1.0 + READING_ERROR]
        .map(|error| double * error)
        .iter()
        .all(|read| normal.contains(&read.abs()) && *read as f32 == single)
}

fn double(number: f64) -> Text {
    let bits = number.to_bits();
    // NVIDIA's compiler reads longer digits with an error in the last bit.
    if bits != 1 << 63 && (number * 4.0).fract() == 0.0 && number.abs() < 1e10 {
        signed(format!("{number:?}lf"))
    } else {
        Text::atom(format!("{} /* {number:?} */", halves(Scalar::F64, bits)))
    }
}

fn halves(scalar: Scalar, bits: u64) -> Text {
    let words = [bits, bits >> 32].map(|half| Text::atom(format!("{}u", half as u32)));
    from_halves(scalar, words)
}

fn signed(digits: String) -> Text {
    match digits.strip_prefix('-') {
        Some(size) => Text::prefix("-", Text::atom(size)),
        None => Text::atom(digits),
    }
}
