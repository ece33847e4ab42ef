//! The methods, functions and constants of std and glam that kernels may use. Each is one [`Entry`].
//!
//! In an entry's Rust, `Self` is the type that has it, `Scalar` that type's lane, `Mask` the `BVec` of its size and
//! `Column` a matrix's column. `@(TEXT; SEPARATOR)` repeats the text for each lane, with `$` for the lane's name and
//! `#` for its number.

mod floats;
mod integers;
mod matrices;
mod vectors;

use std::borrow::Cow;

use crate::types::{COLUMNS, LANES, Scalar, Ty};

/// A set of types, one bit each.
type Owners = u32;

const BOOL: Owners = 1;
const I32: Owners = 1 << 1;
const U32: Owners = 1 << 2;
const USIZE: Owners = 1 << 3;
const F32: Owners = 1 << 4;
const BVEC2: Owners = BOOL << 5;
const BVEC3: Owners = BOOL << 10;
const BVEC4: Owners = BOOL << 15;
const IVEC2: Owners = I32 << 5;
const IVEC3: Owners = I32 << 10;
const IVEC4: Owners = I32 << 15;
const UVEC2: Owners = U32 << 5;
const UVEC3: Owners = U32 << 10;
const UVEC4: Owners = U32 << 15;
const VEC2: Owners = F32 << 5;
const VEC3: Owners = F32 << 10;
const VEC4: Owners = F32 << 15;
const MAT2: Owners = 1 << 22;
const MAT3: Owners = 1 << 23;
const MAT4: Owners = 1 << 24;

const INTS: Owners = I32 | U32 | USIZE;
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
    /// One GLSL expression that mentions each parameter once. The host calls the real method, which cannot panic.
    Glsl(&'static str),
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
    Entry { owners, source, meaning: Meaning::Rust }
}

const fn glsl(owners: Owners, signature: &'static str, code: &'static str) -> Entry {
    Entry { owners, source: signature, meaning: Meaning::Glsl(code) }
}

const fn core(owners: Owners, signature: &'static str, operation: Core) -> Entry {
    Entry { owners, source: signature, meaning: Meaning::Core(operation) }
}

const CORE: &[Entry] = &[
    core(VECS | IVECS | UVECS | BVECS, "fn new(@($: Scalar; ,)) -> Self", Core::Compose),
    rust(VECS | IVECS | UVECS | BVECS, "fn splat(v: Scalar) -> Self { Self::new(@(v; ,)) }"),
    core(MATS, "fn from_cols(@($: Column; ,)) -> Self", Core::Compose),
    core(BOOL | INTS | F32 | VECS | IVECS | UVECS, "fn min(self, other: Self) -> Self", Core::Min),
    core(BOOL | INTS | F32 | VECS | IVECS | UVECS, "fn max(self, other: Self) -> Self", Core::Max),
    core(INTS | IVECS | UVECS, "fn wrapping_add(self, rhs: Self) -> Self", Core::WrappingAdd),
    core(INTS | IVECS | UVECS, "fn wrapping_sub(self, rhs: Self) -> Self", Core::WrappingSub),
    core(INTS | IVECS | UVECS, "fn wrapping_mul(self, rhs: Self) -> Self", Core::WrappingMul),
    rust(USIZE, "const MAX: Self = !0;"),
];

/// An entry, written out for one type.
pub struct Found {
    pub source: String,
    pub meaning: Meaning,
}

pub fn find(owner: &Ty, name: &str) -> Option<Found> {
    let (source, meaning) = match entries(owner).find(|entry| entry.name() == name) {
        Some(entry) => (Cow::from(entry.source), entry.meaning),
        None => (swizzle(owner, name)?.into(), Meaning::Rust),
    };
    let body = if matches!(meaning, Meaning::Rust) { "" } else { " {}" };
    Some(Found { source: for_each_lane(&source, owner) + body, meaning })
}

pub fn names(owner: &Ty) -> impl Iterator<Item = &'static str> {
    entries(owner).map(Entry::name)
}

/// What a name in an entry's Rust stands for.
pub fn type_named(name: &str, owner: &Ty) -> Option<Ty> {
    match name {
        "Scalar" => owner.lane().map(Ty::Scalar),
        "Mask" => Some(Ty::Vector(Scalar::Bool, owner.arity())),
        "Column" => Some(Ty::Vector(Scalar::F32, owner.arity())),
        _ => Ty::glam(name),
    }
}

fn entries(owner: &Ty) -> impl Iterator<Item = &'static Entry> + use<> {
    let bit: Owners = match *owner {
        Ty::Scalar(scalar) => 1 << scalar as u32,
        Ty::Vector(scalar, size) => 1 << (scalar as u32 + 5 * (size - 1)),
        Ty::Matrix(size) => 1 << (20 + size),
        _ => 0,
    };
    let tables = [CORE, floats::ENTRIES, integers::ENTRIES, vectors::ENTRIES, matrices::ENTRIES];
    tables.into_iter().flatten().filter(move |entry| entry.owners & bit != 0)
}

impl Entry {
    fn name(&self) -> &'static str {
        self.source.split([' ', '(', ':']).nth(1).unwrap_or_default()
    }
}

fn swizzle(owner: &Ty, name: &str) -> Option<String> {
    let Ty::Vector(scalar, size) = *owner else { return None };
    let is_lane = |letter: char| LANES[..size as usize].iter().any(|lane| lane.starts_with(letter));
    (name.chars().all(is_lane) && (2..=4).contains(&name.len())).then(|| {
        let result = Ty::Vector(scalar, name.len() as u32);
        let lanes: Vec<_> = name.chars().map(|lane| format!("self.{lane}")).collect();
        format!("fn {name}(self) -> {result} {{ {result}::new({}) }}", lanes.join(", "))
    })
}

fn for_each_lane(source: &str, owner: &Ty) -> String {
    let Some((before, rest)) = source.split_once("@(") else { return source.into() };
    let mut depth = 0;
    let end = rest.find(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth < 0
    });
    let (inside, after) = rest.split_at(end.expect("an entry's parentheses balance"));
    let (text, separator) = inside.rsplit_once("; ").expect("a repetition has a separator");
    let names = if matches!(owner, Ty::Matrix(_)) { COLUMNS } else { LANES };
    let lane = |index: usize| text.replace('$', names[index]).replace('#', &index.to_string());
    let lanes: Vec<_> = (0..owner.arity() as usize).map(lane).collect();
    format!("{before}{}{}", lanes.join(&format!(" {separator} ")), for_each_lane(&after[1..], owner))
}
