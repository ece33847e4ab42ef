//! Edge values and seeded random values to try the built-ins on.

use std::f32::consts::{FRAC_PI_2, PI};
use std::iter::repeat_with;

use vitric::bytemuck::{Pod, Zeroable, cast_slice_mut, pod_read_unaligned};

use crate::harness::Random;

/// How many random values each set has. `VITRIC_DRAWS` asks for more, to measure errors.
fn draws() -> usize {
    std::env::var("VITRIC_DRAWS")
        .map_or(500, |count| count.parse().expect("VITRIC_DRAWS is a count"))
}

/// Ties, the ends of integer types, and where functions overflow or change their method. Each stands for both signs.
#[rustfmt::skip]
const FLOAT_EDGES: [f32; 32] = [
    0.0, 1e-45, 1e-40, f32::MIN_POSITIVE, 1e-8, 0.1, 0.49999997, 0.5, 0.99999994, 1.0, 1.0000001, 1.5, FRAC_PI_2, 2.0,
    2.5, 3.0, PI, 6.0, 88.5, 89.0, 252.89821, 1e4, 8388607.5, 8388609.0, 2147483520.0, 2147483648.0, 4294967040.0,
    4294967296.0, 1e20, f32::MAX, f32::INFINITY, f32::NAN,
];

/// As `FLOAT_EDGES`, and the edges of `f32` as `f64` sees them.
#[rustfmt::skip]
const DOUBLE_EDGES: [f64; 36] = [
    0.0, 5e-324, 1e-310, f64::MIN_POSITIVE, 7.006492321624085e-46, 2.1019476964872256e-45, 1.1754943e-38, 1e-17, 0.1,
    0.49999999999999994, 0.5, 0.9999999999999999, 1.0, 1.0000000000000002, 1.5, std::f64::consts::FRAC_PI_2, 2.0, 2.5,
    3.0, std::f64::consts::PI, 6.0, 45.553093477052, 709.7, 710.4, 4194304.0, 2147483647.5, 4294967296.0,
    4503599627370495.5, 4503599627370497.0, 9223372036854775808.0, 18446744073709551616.0, 3.4028235677973366e38,
    1e300, f64::MAX, f64::INFINITY, f64::NAN,
];

fn pairs<T: Copy>(values: Vec<T>) -> Vec<[T; 2]> {
    values
        .iter()
        .flat_map(|&a| values.iter().map(move |&b| [a, b]))
        .collect()
}

/// Values whose lanes each come from `lane`.
fn drawn<T: Pod, L: Pod>(mut lane: impl FnMut(&mut Random) -> L) -> Vec<T> {
    let mut random = Random(size_of::<T>() as u64);
    let mut values = vec![Zeroable::zeroed(); draws()];
    cast_slice_mut(&mut values).fill_with(|| lane(&mut random));
    values
}

fn any_float(random: &mut Random) -> f32 {
    let value = f32::from_bits(random.bits());
    // Rust leaves `min` and `powf` of a signalling NaN open.
    if value.is_nan() { f32::NAN } else { value }
}

fn long_bits(random: &mut Random) -> u64 {
    u64::from(random.bits()) << 32 | u64::from(random.bits())
}

/// In `-1.0..1.0`, with every digit random.
fn fraction(random: &mut Random) -> f64 {
    long_bits(random).cast_signed() as f64 / 2f64.powi(63)
}

/// Near zero, near 1 or at a multiple of pi / 2, where a float of so many digits is most at risk of cancelling.
fn hard_double(random: &mut Random, digits: u32) -> f64 {
    let (fraction, scale) = (fraction(random), f64::from(random.bits() % digits).exp2());
    [
        fraction / scale,
        1.0 + fraction / scale,
        (fraction * scale).round() * std::f64::consts::FRAC_PI_2,
    ][random.bits() as usize % 3]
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
    all.extend(drawn::<[f32; 2], _>(|random| {
        hard_double(random, 24) as f32
    }));
    all
}

/// `float_pairs` without denormals, which arithmetic may flush.
pub fn flush_free_pairs() -> impl Iterator<Item = [f32; 2]> {
    float_pairs()
        .into_iter()
        .filter(|pair| !pair.iter().any(|value| value.is_subnormal()))
}

/// Normal floats of every size, and more from the largest and the smallest.
pub fn divisions() -> Vec<[f32; 2]> {
    let mut all = float_pairs();
    all.extend(drawn::<[f32; 2], _>(|random| {
        let exponent = [1, 2, 24, 127, 230, 252, 253, 254][random.bits() as usize % 8];
        f32::from_bits(random.bits() & 0x807f_ffff | exponent << 23)
    }));
    all.retain(|pair| pair.iter().all(|value| value.is_normal()));
    all
}

/// As `divisions`, of doubles.
pub fn double_divisions() -> Vec<[f64; 2]> {
    let mut all = double_pairs();
    all.extend(drawn::<[f64; 2], _>(|random| {
        let exponent = [1, 2, 53, 1023, 1993, 2044, 2045, 2046][random.bits() as usize % 8];
        f64::from_bits(long_bits(random) & 0x800f_ffff_ffff_ffff | exponent << 52)
    }));
    all.retain(|pair| pair.iter().all(|value| value.is_normal()));
    all
}

/// Integers of every length and both signs, halfway between two floats or two doubles, and next to that.
pub fn wide_ties() -> Vec<[u64; 1]> {
    let mut all = Vec::from_iter(integer_pairs::<u64>().into_iter().map(|[a, _]| a));
    for digits in [f32::MANTISSA_DIGITS, f64::MANTISSA_DIGITS] {
        let least = 1u64 << digits;
        for shift in 0..64 - digits {
            let ties = [least + 1, least + 3, 2 * least - 1].map(|odd| odd << shift);
            all.extend(ties.into_iter().flat_map(|tie| [tie - 1, tie, tie + 1]));
        }
    }
    let both_signs = all.into_iter().flat_map(|n| [[n], [n.wrapping_neg()]]);
    both_signs.collect()
}

/// As `float_pairs`, with doubles that lie halfway between two floats, or next to that.
pub fn double_pairs() -> Vec<[f64; 2]> {
    let mut all = pairs(
        DOUBLE_EDGES
            .iter()
            .flat_map(|&edge| [edge, -edge])
            .collect(),
    );
    let any_double = |random: &mut Random| {
        Some(f64::from_bits(long_bits(random))).filter(|float| !float.is_nan())
    };
    all.extend(drawn::<[f64; 2], _>(|random| {
        any_double(random).unwrap_or(f64::NAN)
    }));
    for scale in [1.0, 10.0, 800.0, 1e7] {
        all.extend(drawn::<[f64; 2], _>(|random| fraction(random) * scale));
    }
    all.extend(drawn::<[f64; 2], _>(|random| hard_double(random, 53)));
    all.extend(drawn::<[f64; 2], _>(|random| {
        let single = f32::from_bits((random.bits() % 0x7f7f_ffff) >> (random.bits() % 2 * 10));
        let tie = f64::from(single).midpoint(single.next_up().into());
        [tie, -tie, tie.next_up(), tie.next_down()][random.bits() as usize % 4]
    }));
    all
}

/// `double_pairs` without denormals.
pub fn flush_free_double_pairs() -> impl Iterator<Item = [f64; 2]> {
    double_pairs()
        .into_iter()
        .filter(|pair| !pair.iter().any(|value| value.is_subnormal()))
}

/// Double lanes in `-1.0..1.0`.
pub fn fractions<T: Pod>() -> Vec<T> {
    drawn(fraction)
}

/// Every pair of bytes. Of wider types, every pair of edge values of either sign, and random pairs of all lengths.
pub fn integer_pairs<T: Pod>() -> Vec<[T; 2]> {
    let width = 8 * size_of::<T>() as u64;
    let narrowed = |bits: u64| pod_read_unaligned::<T>(&bits.to_le_bytes()[..size_of::<T>()]);
    if width == 8 {
        return pairs((0..256).map(narrowed).collect());
    }
    let (top, half) = (1u64 << (width - 1), 1 << (width / 2));
    let edges = [
        0,
        1,
        2,
        3,
        7,
        width - 1,
        width,
        width + 1,
        top.isqrt(),
        top.isqrt() + 1,
        half - 1,
        half,
        top - 1,
        top,
    ];
    let mut all = pairs(
        edges
            .into_iter()
            .flat_map(|edge| [edge, edge.wrapping_neg()])
            .map(narrowed)
            .collect(),
    );
    all.extend(drawn::<[T; 2], T>(|random| {
        narrowed(
            (long_bits(random).cast_signed() >> (63 - u64::from(random.bits()) % width))
                .cast_unsigned(),
        )
    }));
    all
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
    let values = [
        0.0,
        -0.0,
        0.5,
        1.0,
        1.0,
        -1.5,
        2.5,
        -7.25,
        3e9,
        -3e9,
        f32::INFINITY,
        f32::NEG_INFINITY,
        f32::NAN,
    ];
    drawn(|random| values[random.bits() as usize % values.len()])
}

/// Bases near 1, with exponents so large that the powers span all floats.
pub fn steep_powers() -> Vec<[f32; 2]> {
    let mut random = Random(1);
    let draw = || {
        let base = 1.0 + random.between(-0.5, 0.5) * random.between(-12.0, 0.0).exp2();
        [base, random.between(-87.0, 87.0) / base.ln()]
    };
    repeat_with(draw).take(draws()).collect()
}

/// As `steep_powers`, over all doubles.
pub fn steep_double_powers() -> Vec<[f64; 2]> {
    let mut random = Random(1);
    let draw = || {
        let base =
            1.0 + fraction(&mut random) * (-0.5 - 40.0 * fraction(&mut random).powi(6)).exp2();
        [base, 708.0 * fraction(&mut random) / base.ln()]
    };
    repeat_with(draw).take(draws()).collect()
}
