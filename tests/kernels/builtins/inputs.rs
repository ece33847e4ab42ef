//! Edge values and seeded random values to try the built-ins on.

use std::f32::consts::{FRAC_PI_2, PI};
use std::iter::repeat_with;

use vitric::bytemuck::{Pod, Zeroable, cast_slice_mut};

use crate::harness::Random;

const DRAWS: usize = 500;

/// Ties, the ends of integer types, and where functions overflow or change their method. Each stands for both signs.
#[rustfmt::skip]
const FLOAT_EDGES: [f32; 32] = [
    0.0, 1e-45, 1e-40, f32::MIN_POSITIVE, 1e-8, 0.1, 0.49999997, 0.5, 0.99999994, 1.0, 1.0000001, 1.5, FRAC_PI_2, 2.0,
    2.5, 3.0, PI, 6.0, 88.5, 89.0, 252.89821, 1e4, 8388607.5, 8388609.0, 2147483520.0, 2147483648.0, 4294967040.0,
    4294967296.0, 1e20, f32::MAX, f32::INFINITY, f32::NAN,
];

/// Each stands for its wrapping negation too.
const INTEGER_EDGES: [u32; 14] = [0, 1, 2, 3, 7, 31, 32, 33, 46_340, 46_341, 65_535, 65_536, 0x7fff_ffff, 0x8000_0000];

fn pairs<T: Copy>(values: Vec<T>) -> Vec<[T; 2]> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])).collect()
}

/// Values whose 32-bit lanes each come from `lane`.
fn drawn<T: Pod, L: Pod>(mut lane: impl FnMut(&mut Random) -> L) -> Vec<T> {
    let mut random = Random(size_of::<T>() as u64);
    let mut values = vec![Zeroable::zeroed(); DRAWS];
    cast_slice_mut(&mut values).fill_with(|| lane(&mut random));
    values
}

fn any_float(random: &mut Random) -> f32 {
    let value = f32::from_bits(random.bits());
    // Rust leaves `min` and `powf` of a signalling NaN open.
    if value.is_nan() { f32::NAN } else { value }
}

fn any_integer(random: &mut Random) -> u32 {
    (random.bits().cast_signed() >> (random.bits() % 32)).cast_unsigned()
}

/// Every pair of edge values, and random pairs at several scales.
pub fn float_pairs() -> Vec<[f32; 2]> {
    let mut all = pairs(FLOAT_EDGES.iter().flat_map(|&edge| [edge, -edge]).collect());
    all.extend(drawn::<[f32; 2], _>(any_float));
    for scale in [1.0, 10.0, 100.0, 1e4] {
        all.extend(between::<[f32; 2]>(-scale, scale));
    }
    all
}

/// `float_pairs` without denormals, which arithmetic may flush.
pub fn flush_free_pairs() -> impl Iterator<Item = [f32; 2]> {
    float_pairs().into_iter().filter(|pair| !pair.iter().any(|value| value.is_subnormal()))
}

/// Every pair of edge values, and random pairs of all lengths.
pub fn integer_pairs<T: Pod>() -> impl Iterator<Item = [T; 2]> {
    let mut all = pairs(INTEGER_EDGES.iter().flat_map(|&edge| [edge, edge.wrapping_neg()]).collect());
    all.extend(any_integers::<[u32; 2]>());
    all.into_iter().map(vitric::bytemuck::cast)
}

pub fn any_integers<T: Pod>() -> Vec<T> {
    drawn(any_integer)
}

/// Integer lanes in `low..=high`.
pub fn small_integers<T: Pod>(low: i32, high: i32) -> Vec<T> {
    drawn(|random| low + (random.bits() % (high - low + 1).cast_unsigned()).cast_signed())
}

/// Float lanes in `low..high`.
pub fn between<T: Pod>(low: f32, high: f32) -> Vec<T> {
    drawn(|random| random.between(low, high))
}

/// Float lanes that are multiples of a half up to 4, on which sums and products are exact in any order.
pub fn halves<T: Pod>() -> Vec<T> {
    drawn(|random| (random.bits() % 17) as f32 / 2.0 - 4.0)
}

/// Float lanes that are often equal, zero, infinite or NaN.
pub fn special<T: Pod>() -> Vec<T> {
    let values = [0.0, -0.0, 0.5, 1.0, 1.0, -1.5, 2.5, -7.25, 3e9, -3e9, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    drawn(|random| values[random.bits() as usize % values.len()])
}

/// Bases near 1, with exponents so large that the powers span all floats.
pub fn steep_powers() -> Vec<[f32; 2]> {
    let mut random = Random(1);
    let draw = || {
        let base = 1.0 + random.between(-0.5, 0.5) * random.between(-12.0, 0.0).exp2();
        [base, random.between(-87.0, 87.0) / base.ln()]
    };
    repeat_with(draw).take(DRAWS).collect()
}
