//! The types of generated code, their parts and their literals.

use std::fmt;

use fastrand::Rng;

use crate::Choose;

#[derive(Clone, PartialEq)]
pub enum Ty {
    Bool,
    I32,
    U32,
    Usize,
    F32,
    Vector(Box<Ty>, usize),
    Array(Box<Ty>, usize),
    Tuple(Vec<Ty>),
    /// One of those in `runner::structs`.
    Struct(&'static str),
}

impl Ty {
    pub const SCALARS: [Ty; 5] = [Ty::Bool, Ty::I32, Ty::U32, Ty::Usize, Ty::F32];

    pub fn random(rng: &mut Rng, depth: u32) -> Ty {
        match rng.u32(..if depth == 0 { 8 } else { 13 }) {
            0..6 => rng.pick(&[Ty::Bool, Ty::I32, Ty::I32, Ty::U32, Ty::U32, Ty::Usize, Ty::F32]),
            6..8 => rng.pick(&[Ty::I32, Ty::I32, Ty::U32, Ty::U32, Ty::F32, Ty::F32, Ty::Bool]).vector(rng.usize(2..5)),
            8 => Ty::Array(rng.pick(&[Ty::I32, Ty::U32, Ty::F32]).into(), rng.usize(2..6)),
            9 => Ty::Array(Ty::random(rng, depth - 1).into(), rng.usize(1..4)),
            10 => Ty::Tuple((0..rng.usize(2..4)).map(|_| Ty::random(rng, depth - 1)).collect()),
            _ => Ty::Struct(rng.pick(&["Cell", "Pair", "Body"])),
        }
    }

    pub fn vector(self, len: usize) -> Ty {
        Ty::Vector(self.into(), len)
    }

    /// A vector's scalar, or the type itself.
    pub fn scalar(&self) -> &Ty {
        if let Ty::Vector(scalar, _) = self { scalar } else { self }
    }

    /// The type of this one's shape, made of another scalar.
    pub fn with_scalar(&self, scalar: Ty) -> Ty {
        if let Ty::Vector(_, len) = self { scalar.vector(*len) } else { scalar }
    }

    /// Each field or element, with the text that selects it.
    pub fn parts(&self) -> Vec<(String, Ty)> {
        let named = |names: &[&str], types: Vec<Ty>| names.iter().map(|name| format!(".{name}")).zip(types).collect();
        match self {
            Ty::Vector(scalar, len) => named(&["x", "y", "z", "w"], vec![(**scalar).clone(); *len]),
            Ty::Array(element, len) => (0..*len).map(|index| (format!("[{index}]"), (**element).clone())).collect(),
            Ty::Tuple(types) => named(&["0", "1", "2"], types.clone()),
            Ty::Struct("Cell") => named(
                &["id", "mass", "at", "marks"],
                vec![Ty::I32, Ty::F32, Ty::I32.vector(3), Ty::Array(Ty::U32.into(), 2)],
            ),
            Ty::Struct("Pair") => named(&["0", "1"], vec![Ty::Bool, Ty::Usize]),
            Ty::Struct(_) => named(&["at", "pair", "age"], vec![Ty::F32.vector(2), Ty::Struct("Pair"), Ty::U32]),
            _ => Vec::new(),
        }
    }

    pub fn contains(&self, other: &Ty) -> bool {
        self == other || self.parts().iter().any(|(_, part)| part.contains(other))
    }

    /// The expression or pattern that is made of these parts.
    pub fn assemble(&self, parts: &[String]) -> String {
        let list = parts.join(", ");
        match self {
            Ty::Vector(..) => format!("{self}::new({list})"),
            Ty::Array(..) => format!("[{list}]"),
            Ty::Struct("Pair") => format!("Pair({list})"),
            Ty::Struct(name) => {
                let fields =
                    self.parts().into_iter().zip(parts).map(|((field, _), it)| format!("{}: {it}", &field[1..]));
                format!("({name} {{ {} }})", Vec::from_iter(fields).join(", "))
            }
            _ => format!("({list})"),
        }
    }

    /// The literal that has `number` in every scalar.
    pub fn filled_with(&self, number: u32) -> String {
        match self {
            Ty::Bool => (number != 0).to_string(),
            Ty::I32 | Ty::U32 | Ty::Usize | Ty::F32 => format!("{number}{self}"),
            _ => self.assemble(&Vec::from_iter(self.parts().iter().map(|(_, part)| part.filled_with(number)))),
        }
    }

    pub fn literal(&self, rng: &mut Rng) -> String {
        match self {
            Ty::Bool => rng.bool().to_string(),
            Ty::I32 if rng.percent(20) => {
                rng.pick(&["i32::MIN", "i32::MAX", "(-1i32)", "0x4000_0000i32", "65537i32"]).into()
            }
            Ty::U32 if rng.percent(20) => rng.pick(&["u32::MAX", "0x8000_0000u32", "0x9e37_79b9u32", "32u32"]).into(),
            Ty::I32 if rng.percent(30) => format!("(-{}i32)", rng.u32(1..9)),
            Ty::F32 => format!("({:?}f32)", rng.i32(-8..9) as f32 / 2.0),
            Ty::I32 | Ty::U32 | Ty::Usize => self.filled_with(rng.u32(..9)),
            _ => self.assemble(&Vec::from_iter(self.parts().iter().map(|(_, part)| part.literal(rng)))),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ty::Bool => f.write_str("bool"),
            Ty::I32 => f.write_str("i32"),
            Ty::U32 => f.write_str("u32"),
            Ty::Usize => f.write_str("usize"),
            Ty::F32 => f.write_str("f32"),
            Ty::Vector(scalar, len) if **scalar == Ty::F32 => write!(f, "Vec{len}"),
            Ty::Vector(scalar, len) => write!(f, "{}Vec{len}", scalar.to_string()[..1].to_uppercase()),
            Ty::Array(element, len) => write!(f, "[{element}; {len}]"),
            Ty::Tuple(types) => write!(f, "({})", Vec::from_iter(types.iter().map(Ty::to_string)).join(", ")),
            Ty::Struct(name) => f.write_str(name),
        }
    }
}
