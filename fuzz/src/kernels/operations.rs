//! The operators, casts and methods that expressions are made of. A new one is a new line here.
//!
//! A line reads `owners -> result: expression; ...`. `T` is the owner, `S` its scalar, and `B`, `I`, `U` and `F` have
//! its shape with `bool`, `i32`, `u32` and `f32`. `$T` is a random operand of a type, and `#T` the type's name.
//!
//! Every `f32` is a multiple of one half, and what could grow is clamped, so that no sum or product is rounded.

use crate::types::Ty;

/// These never panic, except that a `usize` may outgrow a GPU's.
pub const TOTAL: &str = "
    i32 u32 usize IVec UVec -> T: ($T + $T); ($T & $T); ($T ^ $T); $T.min($T); $T.max($T)
    i32 u32 usize IVec UVec bool BVec -> T: ($T | $T)
    i32 u32 IVec UVec -> T: ($T - $T); ($T * $T); (!$T); ($T << $u32); ($T >> $i32); ($T >> 3u32); ($T << 31i32)
    i32 u32 IVec UVec -> T: $T.wrapping_mul($T); $T.saturating_add($T); $T.saturating_sub($T); $T.saturating_mul($T)
    i32 u32 usize -> T: ($T + 1); ($T / 3); ($T % 5); ($T / 4); ($T % 8); ($T & 7); ($T >> $usize); $T.clamp(2, 9)
    i32 u32 usize -> T: ($T / $T.max(1)); ($T % $T.max(1)); $T.rem_euclid(7); $T.div_euclid(2); $T.midpoint($T)
    i32 u32 -> T: ($T - 1); ($T * 2); $T.rotate_left($u32); $T.pow($u32 % 6); $T.swap_bytes(); $T.reverse_bits()
    i32 u32 -> T: $T.wrapping_neg(); $T.wrapping_div($T | 1); $T.wrapping_rem($T | 1); $T.overflowing_add($T).0
    i32 u32 -> u32: $T.leading_zeros(); $T.trailing_zeros(); $T.count_ones(); $T.abs_diff($T)
    i32 u32 -> bool: $T.overflowing_sub($T).1
    i32 IVec -> T: (-$T); $T.abs(); $T.signum(); ($T / -3i32); ($T % -4i32)
    u32 usize -> T: $T.div_ceil(3); $T.isqrt(); $T.abs_diff($T); $T.saturating_sub($T)
    usize -> T: ($T * 3); ($T % 100 * ($T % 100)); ($T.max(2) - 2); (($T % 64) << ($u32 % 8))
    i32 u32 usize f32 bool -> i32: ($T as i32)
    i32 u32 usize f32 bool -> u32: ($T as u32)
    i32 u32 -> usize: (($T & 63) as usize); ($T.clamp(0, 20) as usize); (($T as usize) & 15); ($T as usize).min(9)
    f32 bool -> usize: ($T as usize)
    i32 -> bool: (($T as usize) < $usize); ($usize.wrapping_add($T as usize) >= $usize)
    usize -> bool: ($T.wrapping_sub($T) < $T)
    usize -> u32: (($T * 2654435761) as u32); ($T.wrapping_sub($T) as u32)
    i32 u32 usize -> f32: (($T % 32) as f32); (($T & 15) as f32 * 0.5)
    i32 u32 -> T: ($T as f32 as #T); (($f32 * 1073741824.0) as #T)
    i32 u32 usize f32 bool -> bool: ($T < $T); ($T <= $T); ($T > $T); ($T >= $T); ($T == $T); ($T != $T)
    i32 u32 usize -> bool: ($T % 2 == 0); ($T < 4); ($T > 0)
    bool -> T: ($T && $T); ($T && $T); ($T || $T); ($T || $T); ($T && !$T); (!($T || $T))
    bool BVec -> T: (!$T); ($T & $T); ($T ^ $T)
    f32 Vec -> T: (-$T); $T.abs(); $T.floor(); $T.ceil(); $T.round(); $T.trunc(); $T.min($T); $T.max($T)
    f32 -> T: ($T + $T).clamp(-64.0, 64.0); ($T - $T).clamp(-64.0, 64.0); ($T * $T).floor().clamp(-64.0, 64.0)
    f32 -> T: ($T.trunc() * 0.5); $T.fract(); $T.round_ties_even(); ($T % 4.0)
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
";

/// These may panic.
pub const PARTIAL: &str = "
    i32 u32 usize IVec UVec -> T: ($T / $T); ($T % $T)
    i32 u32 usize -> T: $T.rem_euclid($T); $T.clamp($T, $T)
    i32 u32 usize -> u32: $T.ilog2()
    usize -> T: ($T - $T); ($T * $T); ($u32 as usize); ($T << $u32)
    f32 -> T: $T.clamp($T, $T)
    IVec UVec Vec -> S: ({ $T })[$usize]
";

/// An expression with holes, and the type of each.
pub struct Operation {
    pub result: Ty,
    pub text: String,
    pub operands: Vec<Ty>,
}

pub fn parse(table: &str) -> Vec<Operation> {
    let mut operations = Vec::new();
    for line in table.trim().lines() {
        let (owners, rest) = line.split_once(" -> ").expect("a line has a result");
        let (result, expressions) = rest.split_once(": ").expect("a line has expressions");
        for owner in owners.split_whitespace().flat_map(family) {
            // The masks of `Vec4` are `BVec4A` where glam uses SIMD.
            let is_portable = |it: &&str| owner != Ty::F32.vector(4) || !(result == "B" || it.contains("$B"));
            operations.extend(expressions.split("; ").filter(is_portable).map(|it| instantiate(&owner, result, it)));
        }
    }
    operations
}

fn family(name: &str) -> Vec<Ty> {
    let is_named = |ty: &Ty| [name.to_owned(), format!("{name}2")].contains(&ty.to_string());
    let mut types = Vec::from_iter(Ty::SCALARS.into_iter().filter(is_named));
    for scalar in [Ty::Bool, Ty::I32, Ty::U32, Ty::F32].into_iter().filter(|it| is_named(&it.clone().vector(2))) {
        types.extend((2..5).map(|len| scalar.clone().vector(len)));
    }
    types
}

fn instantiate(owner: &Ty, result: &str, expression: &str) -> Operation {
    let resolve = |name: &str| match name {
        "T" => owner.clone(),
        "S" => owner.scalar().clone(),
        "B" => owner.with_scalar(Ty::Bool),
        "I" => owner.with_scalar(Ty::I32),
        "U" => owner.with_scalar(Ty::U32),
        "F" => owner.with_scalar(Ty::F32),
        scalar => family(scalar).remove(0),
    };
    let expression = expression.replace("#T", &owner.to_string()).replace("#S", &owner.scalar().to_string());
    let expression = expression.replace("#t", &owner.to_string().to_lowercase());
    let mut pieces = expression.split('$');
    let (mut text, mut operands) = (pieces.next().unwrap_or_default().to_owned(), Vec::new());
    for piece in pieces {
        let (name, rest) = piece.split_at(piece.find(|it: char| !it.is_alphanumeric()).unwrap_or(piece.len()));
        operands.push(resolve(name));
        text += &format!("@{rest}");
    }
    Operation { result: resolve(result), text, operands }
}
