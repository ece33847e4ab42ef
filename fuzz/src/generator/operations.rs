//! The operators, casts and methods that expressions are made of. A new one is a new line here.
//!
//! A line reads `owners -> result: expression; ...`. `T` is the owner, `S` its scalar and `O` its `Option`. `B`, `I`,
//! `U` and `F` have its shape with `bool`, `i32`, `u32` and `f32`. `$T` is a random operand of a type, and `#T` the
//! type's name. `int` is each integer but `usize`, as an owner or an operand.
//!
//! Every float is a multiple of one half, and what could grow is clamped, so that no sum or product is rounded.
//! The lines with `match` put a value beside its negation, which NVIDIA's driver has carried past a bit cast.

use std::sync::LazyLock;

use crate::types::Ty;

type Table = LazyLock<Vec<Operation>>;

/// What the body of an everyday loop is made of.
pub static PLAIN: Table = LazyLock::new(|| {
    parse("
    int -> T: ($T + $T); ($T * $T); ($T - $T); ($T ^ $T); $T.max($T)
    float -> T: ($T * $T).floor().min(64.0).max(-64.0); ($T - $T).min(64.0).max(-64.0); $T.max($T); $T.min($T)
    int usize float -> bool: ($T < $T); ($T > $T)
    int -> usize: (($T & 63) as usize)
")
});

/// These make `usize`s that only just fit a GPU's, or do not.
pub static WIDE: Table = LazyLock::new(|| {
    parse(
        "
    u32 -> usize: ($T as usize); ($T as usize); (($T as usize) / 2)
    usize -> T: ($T + $T); $T.max($T)
",
    )
});

/// These never panic, and no `usize` outgrows a GPU's by them.
pub static TOTAL: Table = LazyLock::new(|| parse(TOTAL_LINES));

const TOTAL_LINES: &str = "
    int IVec UVec -> T: ($T + $T)
    int usize IVec UVec -> T: ($T & $T); ($T ^ $T); $T.min($T); $T.max($T)
    int usize IVec UVec bool BVec -> T: ($T | $T)
    int IVec UVec -> T: ($T - $T); ($T * $T); (!$T); ($T << $u32); ($T >> $i32); ($T >> 3u32); ($T << 31i32)
    int IVec UVec -> T: $T.wrapping_mul($T); $T.saturating_add($T); $T.saturating_sub($T); $T.saturating_mul($T)
    int usize -> T: ($T + 1); ($T / 3); ($T % 5); ($T / 4); ($T % 8); ($T & 7); ($T >> $usize); $T.clamp(2, 9)
    int usize -> T: ($T / $T.max(1)); ($T % $T.max(1)); $T.rem_euclid(7); $T.div_euclid(2); $T.midpoint($T)
    int -> T: ($T - 1); ($T * 2); $T.rotate_left($u32); $T.pow($u32 % 6); $T.swap_bytes(); $T.reverse_bits()
    int -> T: $T.wrapping_neg(); $T.wrapping_div($T | 1); $T.wrapping_rem($T | 1); $T.overflowing_add($T).0
    int -> T: ($T << $int); ($T >> $int); ($T.abs_diff($T) as #T)
    int -> u32: $T.leading_zeros(); $T.trailing_zeros(); $T.count_ones()
    int -> bool: $T.overflowing_sub($T).1
    int -> O: $T.checked_add($T); $T.checked_sub($T); $T.checked_mul($T); $T.checked_div($T)
    usize -> O: $T.checked_sub($T); $T.checked_div($T)
    int usize float bool -> O: (if $bool { Some($T) } else { None })
    signed IVec -> T: (-$T); $T.abs(); $T.signum(); ($T / (-3 as #S)); ($T % (-4 as #S))
    unsigned usize -> T: $T.div_ceil(3); $T.isqrt(); $T.abs_diff($T); $T.saturating_sub($T)
    usize -> T: ($T + $T % 64); ($T % 1000 * 3); ($T % 100 * ($T % 100)); ($T.max(2) - 2); (($T % 64) << ($u32 % 8))
    int -> T: ($int as #T); ($int as #T); ($usize as #T); ($f32 as #T); ($f64 as #T); ($bool as #T)
    int -> usize: (($T & 63) as usize); ($T.clamp(0, 20) as usize); (($T as usize) & 15); ($T as usize).min(9)
    bool -> usize: ($T as usize)
    float -> usize: ($T.min(99.0) as usize)
    int -> bool: (($T as usize) < $usize); ($usize.wrapping_add($T as usize) >= $usize)
    usize -> bool: ($T.wrapping_sub($T) < $T)
    usize -> u32: (($T * 2654435761) as u32); ($T.wrapping_sub($T) as u32)
    float -> T: (($int % 32) as #T); (($int & 15) as #T * 0.5); (($usize % 32) as #T); ($f32 as #T); ($f64 as #T)
    int -> T: ($T as f32 as #T); (($f32 * 1073741824.0) as #T); (($f32 * 1152921504606846976.0) as #T)
    f64 -> bool: ((($int as f64) as i64 % 3 == 0) == ($T < 0.0))
    int usize float bool -> bool: ($T < $T); ($T <= $T); ($T > $T); ($T >= $T); ($T == $T); ($T != $T)
    int usize -> bool: ($T % 2 == 0); ($T < 4); ($T > 0)
    bool -> T: ($T && $T); ($T && $T); ($T || $T); ($T || $T); ($T && !$T); (!($T || $T))
    bool BVec -> T: (!$T); ($T & $T); ($T ^ $T)
    float Vec -> T: (-$T); $T.abs(); $T.floor(); $T.ceil(); $T.round(); $T.trunc(); $T.min($T); $T.max($T)
    float -> T: ($T + $T).clamp(-64.0, 64.0); ($T - $T).clamp(-64.0, 64.0); ($T * $T).floor().clamp(-64.0, 64.0)
    float -> T: ($T.trunc() * 0.5); $T.fract(); $T.round_ties_even(); ($T % 4.0)
    Vec -> T: ($T + $T).clamp(#T::splat(-64.0), #T::splat(64.0)); ($T * $S).floor().clamp(#T::NEG_ONE, #T::splat(9.0))
    IVec UVec -> T: ($T * $S); ($S - $T); ($T / $T.max(#T::ONE)); ($T % (7 as #S)); ($T & $S); ($T << $U)
    IVec UVec -> S: $T.dot($T); $T.element_product()
    IVec UVec Vec -> S: $T.min_element(); $T.max_element(); ({ $T })[$usize % 2]; $T.to_array()[1]; $T.y
    IVec UVec Vec -> T: #T::splat($S); #T::select($B, $T, $T); $T.with_y($S); #T::from_array($T.to_array())
    IVec UVec Vec -> B: $T.cmplt($T); $T.cmpeq($T); $T.cmpge($T)
    IVec UVec Vec -> usize: $T.max_position()
    IVec UVec Vec BVec -> bool: (({ $T }) == $T); (({ $T }) != $T)
    BVec -> bool: $T.any(); $T.all()
    BVec -> u32: $T.bitmask()
    IVec -> T: $U.as_#t(); $F.as_#t()
    UVec -> T: $I.as_#t(); $F.as_#t()
    Vec -> T: ($I % 16).as_#t()
    float -> bool: (match ($T, $T) { (a, b) => (a - b < 1.5) != (b - a < -2.5) })
    float -> bool: (match ($T, $T) { (a, b) => (a * b < 2.0) ^ (-a * b <= 3.0) })
    float -> T: (match ($T, $T) { (a, b) => (a - b).clamp(-3.0, 9.0) + (b - a).min(2.0).max(-8.0) })
    Vec -> T: (match ($T, $T) { (a, b) => (a - b).clamp(#T::ZERO, #T::ONE) - (b - a).clamp(#T::NEG_ONE, #T::ONE) })
    f32 -> u32: (match ($T + 0.25, $T) { (a, b) => (a - b).to_bits() ^ (b - a).to_bits().rotate_left(7) })
    f64 -> u64: (match ($T + 0.25, $T) { (a, b) => (a - b).to_bits() ^ (b - a).to_bits().rotate_left(7) })
    u32 -> f32: (match ($T & 1 << 23 | 1 << 30, $T & 1 << 23) { (a, b) => f32::from_bits(a - b) + f32::from_bits(b - a) })
";

/// These may panic.
pub static PARTIAL: Table = LazyLock::new(|| {
    parse(
        "
    int usize IVec UVec -> T: ($T / $T); ($T % $T)
    int usize -> T: $T.rem_euclid($T); $T.clamp($T, $T)
    int usize -> u32: $T.ilog2()
    usize -> T: ($T - $T); ($T * $T); ($int as usize); ($T << $u32)
    float -> T: $T.clamp($T, $T)
    IVec UVec Vec -> S: ({ $T })[$usize]
",
    )
});

/// An expression with holes, and the type of each.
pub struct Operation {
    pub result: Ty,
    pub text: String,
    pub operands: Vec<Ty>,
    /// Drivers may cut corners in arithmetic on NaN, and glam's `min` and `max` differ from machine to machine.
    pub is_exact_on_nan: bool,
}

fn parse(table: &str) -> Vec<Operation> {
    let mut operations = Vec::new();
    for line in table.trim().lines() {
        let (owners, rest) = line.split_once(" -> ").expect("a line has a result");
        let (result, expressions) = rest.split_once(": ").expect("a line has expressions");
        for owner in owners.split_whitespace().flat_map(family) {
            // The masks of `Vec4` are `BVec4A` where glam uses SIMD.
            let is_portable =
                |text: &&str| owner != Ty::F32.vector(4) || !(result == "B" || text.contains("$B"));
            for expression in expressions.split("; ").filter(is_portable) {
                let others = if expression.contains("$int") {
                    family("int")
                } else {
                    vec![Ty::I32]
                };
                let with = |other| {
                    instantiate(
                        &owner,
                        result,
                        &expression.replace("$int", &format!("${other}")),
                    )
                };
                operations.extend(others.iter().map(with));
            }
        }
    }
    operations
}

fn family(name: &str) -> Vec<Ty> {
    let is_named = |ty: &Ty| match name {
        "int" => ty.wraps(),
        "signed" => ty.is_signed(),
        "unsigned" => ty.wraps() && !ty.is_signed(),
        "float" => ty.is_float(),
        _ => [name.to_owned(), format!("{name}2")].contains(&ty.to_string()),
    };
    let mut types = Vec::from_iter(
        Ty::SCALARS
            .into_iter()
            .chain(Ty::other_widths())
            .filter(is_named),
    );
    for scalar in [Ty::Bool, Ty::I32, Ty::U32, Ty::F32]
        .into_iter()
        .filter(|scalar| is_named(&scalar.clone().vector(2)))
    {
        types.extend((2..5).map(|len| scalar.clone().vector(len)));
    }
    types
}

fn instantiate(owner: &Ty, result: &str, expression: &str) -> Operation {
    let resolve = |name: &str| match name {
        "T" => owner.clone(),
        "O" => owner.clone().optional(),
        "S" => owner.scalar().clone(),
        "B" => owner.with_scalar(Ty::Bool),
        "I" => owner.with_scalar(Ty::I32),
        "U" => owner.with_scalar(Ty::U32),
        "F" => owner.with_scalar(Ty::F32),
        scalar => family(scalar).remove(0),
    };
    let expression = expression
        .replace("#T", &owner.to_string())
        .replace("#S", &owner.scalar().to_string());
    let expression = expression.replace("#t", &owner.to_string().to_lowercase());
    let mut pieces = expression.split('$');
    let (mut text, mut operands) = (pieces.next().unwrap_or_default().to_owned(), Vec::new());
    for piece in pieces {
        let (name, rest) = piece.split_at(
            piece
                .find(|letter: char| !letter.is_alphanumeric())
                .unwrap_or(piece.len()),
        );
        operands.push(resolve(name));
        text += &format!("@{rest}");
    }
    let has_arithmetic = [" + ", " - ", " * ", "fract"]
        .iter()
        .any(|word| text.contains(word));
    let is_exact =
        |operand: &Ty| !operand.scalar().is_float() || (operand.is_float() && !has_arithmetic);
    Operation {
        is_exact_on_nan: operands.iter().all(is_exact),
        result: resolve(result),
        text,
        operands,
    }
}
