//! The methods, functions and constants of std and glam that kernels may use. Each is one [`Entry`].
//!
//! In an entry's Rust, `Self` is the type that has it, `Scalar` that type's lane, `Signed` and `Unsigned` the
//! integers of its width, `Wider` the integer of twice its width, `Mask` the `BVec` of its size and `Column` a matrix's
//! column. `@(TEXT; SEPARATOR)` repeats the text for each lane, or each byte of a number, with `$` for the lane's name
//! and `#` for its number.

mod bits;
mod doubles;
mod floats;
mod integers;
mod matrices;
mod overflow;
mod vectors;

use std::borrow::Cow;

use crate::ir::Math;
use crate::types::{COLUMNS, LANES, Scalar, Ty};

/// A set of types, one bit each.
type Owners = u32;

const fn scalar(scalar: Scalar) -> Owners {
    1 << scalar as u32
}

const BOOL: Owners = scalar(Scalar::Bool);
const I8: Owners = scalar(Scalar::I8);
const U8: Owners = scalar(Scalar::U8);
const I16: Owners = scalar(Scalar::I16);
const U16: Owners = scalar(Scalar::U16);
const I32: Owners = scalar(Scalar::I32);
const U32: Owners = scalar(Scalar::U32);
const I64: Owners = scalar(Scalar::I64);
const U64: Owners = scalar(Scalar::U64);
const USIZE: Owners = scalar(Scalar::Usize);
const F32: Owners = scalar(Scalar::F32);
const F64: Owners = scalar(Scalar::F64);
// Each family's sizes follow one another.
const BVEC2: Owners = 1 << Scalar::ALL.len();
const BVEC3: Owners = BVEC2 << 1;
const BVEC4: Owners = BVEC2 << 2;
const IVEC2: Owners = BVEC2 << 3;
const IVEC3: Owners = IVEC2 << 1;
const IVEC4: Owners = IVEC2 << 2;
const UVEC2: Owners = IVEC2 << 3;
const UVEC3: Owners = UVEC2 << 1;
const UVEC4: Owners = UVEC2 << 2;
const VEC2: Owners = UVEC2 << 3;
const VEC3: Owners = VEC2 << 1;
const VEC4: Owners = VEC2 << 2;
const MAT2: Owners = VEC2 << 3;
const MAT3: Owners = MAT2 << 1;
const MAT4: Owners = MAT2 << 2;

const SINTS: Owners = I8 | I16 | I32 | I64;
const UINTS: Owners = U8 | U16 | U32 | U64;
/// `usize` has 32 bits on a GPU, so it is left out of these, and gets only what gives the 64-bit result or panics.
const SIZED: Owners = SINTS | UINTS;
const INTS: Owners = SIZED | USIZE;
const UNSIGNED: Owners = UINTS | USIZE;
const NARROW: Owners = I8 | U8 | I16 | U16;
const WORDS: Owners = I32 | U32;
const WIDE: Owners = I64 | U64;
const FLOATS: Owners = F32 | F64;
const VECS: Owners = VEC2 | VEC3 | VEC4;
const IVECS: Owners = IVEC2 | IVEC3 | IVEC4;
const UVECS: Owners = UVEC2 | UVEC3 | UVEC4;
const BVECS: Owners = BVEC2 | BVEC3 | BVEC4;
const MATS: Owners = MAT2 | MAT3 | MAT4;
const VECS2: Owners = VEC2 | IVEC2 | UVEC2;
const VECS3: Owners = VEC3 | IVEC3 | UVEC3;
const VECS4: Owners = VEC4 | IVEC4 | UVEC4;

pub struct Entry {
    owners: Owners,
    source: &'static str,
    meaning: Meaning,
}

#[derive(Clone, Copy)]
pub enum Meaning {
    /// Its source has a body in the subset, which is inlined, so a panic in it points at the caller.
    Rust,
    /// One operation of the IR. If a device may round it more than once, the source has a body too, for
    /// `#[kernel(precise)]`.
    Math(Math),
    /// An operation that the IR has itself, because passes reason about it.
    Core(Core),
}

#[derive(Clone, Copy)]
pub enum Core {
    Compose,
    Min,
    Max,
    WrappingAdd,
    WrappingSub,
    WrappingMul,
}

const fn rust(owners: Owners, source: &'static str) -> Entry {
    Entry {
        owners,
        source,
        meaning: Meaning::Rust,
    }
}

const fn math(owners: Owners, signature: &'static str, function: Math) -> Entry {
    Entry {
        owners,
        source: signature,
        meaning: Meaning::Math(function),
    }
}

const fn core(owners: Owners, signature: &'static str, operation: Core) -> Entry {
    Entry {
        owners,
        source: signature,
        meaning: Meaning::Core(operation),
    }
}

#[rustfmt::skip]
const CORE: &[Entry] = &[
    core(VECS | IVECS | UVECS | BVECS, "fn new(@($: Scalar; ,)) -> Self", Core::Compose),
    rust(VECS | IVECS | UVECS | BVECS, "fn splat(v: Scalar) -> Self { Self::new(@(v; ,)) }"),
    core(MATS, "fn from_cols(@($: Column; ,)) -> Self", Core::Compose),
    core(BOOL | INTS | FLOATS | VECS | IVECS | UVECS, "fn min(self, other: Self) -> Self", Core::Min),
    core(BOOL | INTS | FLOATS | VECS | IVECS | UVECS, "fn max(self, other: Self) -> Self", Core::Max),
    core(INTS | IVECS | UVECS, "fn wrapping_add(self, rhs: Self) -> Self", Core::WrappingAdd),
    core(INTS | IVECS | UVECS, "fn wrapping_sub(self, rhs: Self) -> Self", Core::WrappingSub),
    core(INTS | IVECS | UVECS, "fn wrapping_mul(self, rhs: Self) -> Self", Core::WrappingMul),
    rust(USIZE, "const MAX: Self = !0;"),
    rust(BOOL | INTS, "fn cmp(&self, other: &Self) -> Ordering {
        if *self < *other { Ordering::Less } else if *self == *other { Ordering::Equal } else { Ordering::Greater }
    }"),
    rust(BOOL | INTS, "fn partial_cmp(&self, other: &Self) -> Option<Ordering> { Some(self.cmp(other)) }"),
    rust(FLOATS, "fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (*self <= *other || *other < *self).then_some((*self > *other).cmp(&(*self < *other)))
    }"),
    rust(FLOATS, "fn total_cmp(&self, other: &Self) -> Ordering { self.total_rank().cmp(&other.total_rank()) }"),
    // No method of std: an integer that sorts as `total_cmp` does.
    rust(FLOATS, "fn total_rank(self) -> Signed {
        let bits = self.to_bits() as Signed;
        if bits < 0 { bits ^ Signed::MAX } else { bits }
    }"),
];

const TABLES: [&[Entry]; 8] = [
    CORE,
    integers::ENTRIES,
    overflow::ENTRIES,
    bits::ENTRIES,
    floats::ENTRIES,
    doubles::ENTRIES,
    vectors::ENTRIES,
    matrices::ENTRIES,
];

/// Types that are written in the subset, with their `impl`s. Each is the first item of its file.
pub const TYPES: [(&str, &str); 2] = [
    ("Ordering", include_str!("types/ordering.rs")),
    ("Quat", include_str!("types/quat.rs")),
];

pub const CONTAINERS: &str = include_str!("types/containers.rs");

/// An entry, written out for one type.
pub struct Found {
    pub source: String,
    pub meaning: Meaning,
}

pub fn find(owner: &Ty, name: &str) -> Option<Found> {
    let (source, meaning) = match entries(owner).find(|entry| entry.is_named(name)) {
        Some(entry) => (Cow::from(entry.source), entry.meaning),
        None => (swizzle(owner, name)?.into(), Meaning::Rust),
    };
    let body = if source.ends_with(['}', ';']) {
        ""
    } else {
        " {}"
    };
    Some(Found {
        source: for_each_lane(&source, owner) + body,
        meaning,
    })
}

pub fn names(owner: &Ty) -> impl Iterator<Item = &'static str> {
    entries(owner).map(Entry::name)
}

/// The trait of glam's that gives the type this member, unless it is the type's own.
pub fn trait_of(owner: &Ty, name: &str) -> Option<&'static str> {
    match owner {
        Ty::Scalar(scalar) => {
            (scalar.is_float() && floats::OF_FLOAT_EXT.contains(&name)).then_some("FloatExt")
        }
        _ => swizzle(owner, name)
            .map(|_| ["Vec2Swizzles", "Vec3Swizzles", "Vec4Swizzles"][owner.arity() as usize - 2]),
    }
}

/// What a name in an entry's Rust stands for.
pub fn type_named(name: &str, owner: &Ty) -> Option<Ty> {
    match name {
        "Scalar" => owner.lane().map(Ty::Scalar),
        "Signed" | "Unsigned" => owner
            .lane()
            .map(|lane| Ty::Scalar(lane.with_sign(name == "Signed"))),
        "Wider" => {
            let lane = owner.lane()?;
            let is_wider = |wider: &Scalar| {
                wider.width() == 2 * lane.width() && wider.is_signed() == lane.is_signed()
            };
            Scalar::ALL
                .into_iter()
                .filter(|scalar| *scalar != Scalar::Bool)
                .find(is_wider)
                .map(Ty::Scalar)
        }
        "Mask" => Some(Ty::Vector(Scalar::Bool, owner.arity())),
        "Column" => Some(Ty::Vector(Scalar::F32, owner.arity())),
        _ => Ty::glam(name),
    }
}

fn entries(owner: &Ty) -> impl Iterator<Item = &'static Entry> + use<> {
    let bit: Owners = match *owner {
        Ty::Scalar(lane) => scalar(lane),
        Ty::Vector(Scalar::Bool, size) => BVEC2 << (size - 2),
        Ty::Vector(Scalar::I32, size) => IVEC2 << (size - 2),
        Ty::Vector(Scalar::U32, size) => UVEC2 << (size - 2),
        Ty::Vector(_, size) => VEC2 << (size - 2),
        Ty::Matrix(size) => MAT2 << (size - 2),
        _ => 0,
    };
    TABLES
        .into_iter()
        .flatten()
        .filter(move |entry| entry.owners & bit != 0)
}

impl Entry {
    fn name(&self) -> &'static str {
        self.source
            .split([' ', '(', ':'])
            .nth(1)
            .unwrap_or_default()
    }

    /// Far quicker than to take `name` from every entry.
    fn is_named(&self, name: &str) -> bool {
        let source = self.source.as_bytes();
        let start = if self.source.as_bytes()[0] == b'f' {
            "fn ".len()
        } else {
            "const ".len()
        };
        source.len() > start + name.len()
            && matches!(source[start + name.len()], b' ' | b'(' | b':')
            && self.name() == name
    }
}

fn swizzle(owner: &Ty, name: &str) -> Option<String> {
    let Ty::Vector(scalar, size) = *owner else {
        return None;
    };
    let is_lane = |letter: char| {
        LANES[..size as usize]
            .iter()
            .any(|lane| lane.starts_with(letter))
    };
    (name.chars().all(is_lane) && (2..=4).contains(&name.len())).then(|| {
        let result = Ty::Vector(scalar, name.len() as u32);
        let lanes: Vec<_> = name.chars().map(|lane| format!("self.{lane}")).collect();
        format!(
            "fn {name}(self) -> {result} {{ {result}::new({}) }}",
            lanes.join(", ")
        )
    })
}

fn for_each_lane(source: &str, owner: &Ty) -> String {
    let Some((before, rest)) = source.split_once("@(") else {
        return source.into();
    };
    let mut depth = 0;
    let end = rest.find(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth < 0
    });
    let (inside, after) = rest.split_at(end.expect("an entry's parentheses balance"));
    let (text, separator) = inside
        .rsplit_once("; ")
        .expect("a repetition has a separator");
    let names = if matches!(owner, Ty::Matrix(_)) {
        COLUMNS
    } else {
        LANES
    };
    let lane = |index: usize| {
        text.replace('$', names.get(index).unwrap_or(&""))
            .replace('#', &index.to_string())
    };
    let count = owner
        .as_scalar()
        .map_or(owner.arity(), |number| number.width() / 8);
    let lanes: Vec<_> = (0..count as usize).map(lane).collect();
    format!(
        "{before}{}{}",
        lanes.join(&format!(" {separator} ")),
        for_each_lane(&after[1..], owner)
    )
}
