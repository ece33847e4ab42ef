//! The types of generated code, their parts and their literals.

use std::fmt;

use fastrand::Rng;

use crate::Choose;
use crate::tree::filled;

#[derive(Clone, PartialEq)]
pub enum Ty {
    Bool,
    I32,
    U32,
    Usize,
    F32,
    F64,
    /// An integer that has fewer than 32 bits, or more.
    Integer(&'static str),
    Vector(Box<Ty>, usize),
    Array(Box<Ty>, usize),
    Tuple(Vec<Ty>),
    Option(Box<Ty>),
    /// One of those in `runner::items`.
    Struct(&'static str),
    /// The enum there.
    Shape,
}

impl Ty {
    pub const SCALARS: [Ty; 5] = [Ty::Bool, Ty::I32, Ty::U32, Ty::Usize, Ty::F32];

    /// The scalars that a GPU does not hold in one word.
    pub fn other_widths() -> Vec<Ty> {
        ["u8", "i8", "u16", "i16", "u64", "i64"]
            .map(Ty::Integer)
            .into_iter()
            .chain([Ty::F64])
            .collect()
    }

    /// A struct for buffers. It has fields of other widths only if `scalars` has any.
    pub fn pod(rng: &mut Rng, scalars: &[Ty]) -> Ty {
        let has_other_widths = scalars
            .iter()
            .any(|scalar| matches!(scalar, Ty::Integer(_)));
        Ty::Struct(if has_other_widths {
            rng.pick(&["Cell", "Pixel", "Pixel", "Sample", "Record"])
        } else {
            "Cell"
        })
    }

    /// A type that is made of these scalars.
    pub fn random(rng: &mut Rng, scalars: &[Ty], depth: u32) -> Ty {
        match rng.u32(..if depth == 0 { 8 } else { 16 }) {
            0..7 => rng.pick(scalars),
            7..9 => rng
                .pick(&[
                    Ty::I32,
                    Ty::I32,
                    Ty::U32,
                    Ty::U32,
                    Ty::F32,
                    Ty::F32,
                    Ty::Bool,
                ])
                .vector(rng.usize(2..5)),
            9 => Ty::Array(rng.pick(scalars).into(), rng.usize(2..6)),
            10 => Ty::Array(Ty::random(rng, scalars, depth - 1).into(), rng.usize(1..4)),
            11 => Ty::Tuple(
                (0..rng.usize(2..4))
                    .map(|_| Ty::random(rng, scalars, depth - 1))
                    .collect(),
            ),
            12..14 => Ty::random(rng, scalars, depth - 1).optional(),
            14 => Ty::Shape,
            _ if rng.bool() => Ty::pod(rng, scalars),
            _ => Ty::Struct(rng.pick(&["Pair", "Body"])),
        }
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Ty::I32 | Ty::U32 | Ty::Usize | Ty::Integer(_))
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Ty::F32 | Ty::F64)
    }

    /// Whether it is an integer that wraps at the same width everywhere, as `usize` does not.
    pub fn wraps(&self) -> bool {
        self.is_integer() && *self != Ty::Usize
    }

    pub fn bits(&self) -> u32 {
        self.to_string()[1..].parse().unwrap_or(32)
    }

    pub fn is_signed(&self) -> bool {
        self.to_string().starts_with('i')
    }

    pub fn optional(self) -> Ty {
        Ty::Option(self.into())
    }

    pub fn vector(self, len: usize) -> Ty {
        Ty::Vector(self.into(), len)
    }

    /// A vector's scalar, or the type itself.
    pub fn scalar(&self) -> &Ty {
        if let Ty::Vector(scalar, _) = self {
            scalar
        } else {
            self
        }
    }

    /// The type of this one's shape, made of another scalar.
    pub fn with_scalar(&self, scalar: Ty) -> Ty {
        if let Ty::Vector(_, len) = self {
            scalar.vector(*len)
        } else {
            scalar
        }
    }

    /// Each field or element, with the text that selects it.
    pub fn parts(&self) -> Vec<(String, Ty)> {
        let named = |names: &[&str], types: Vec<Ty>| {
            names
                .iter()
                .map(|name| format!(".{name}"))
                .zip(types)
                .collect()
        };
        match self {
            Ty::Vector(scalar, len) => named(&["x", "y", "z", "w"], vec![(**scalar).clone(); *len]),
            Ty::Array(element, len) => (0..*len)
                .map(|index| (format!("[{index}]"), (**element).clone()))
                .collect(),
            Ty::Tuple(types) => named(&["0", "1", "2"], types.clone()),
            Ty::Struct("Cell") => named(
                &["id", "mass", "at", "marks"],
                vec![
                    Ty::I32,
                    Ty::F32,
                    Ty::I32.vector(3),
                    Ty::Array(Ty::U32.into(), 2),
                ],
            ),
            Ty::Struct("Pixel") => {
                named(&["r", "g", "b"], ["u8", "i8", "u8"].map(Ty::Integer).into())
            }
            Ty::Struct("Sample") => named(
                &["level", "pixel", "tag"],
                vec![Ty::Integer("i16"), Ty::Struct("Pixel"), Ty::Integer("u8")],
            ),
            Ty::Struct("Record") => named(
                &["key", "counts", "id", "total"],
                vec![
                    Ty::Integer("u64"),
                    Ty::Array(Ty::Integer("u16").into(), 2),
                    Ty::I32,
                    Ty::Integer("i64"),
                ],
            ),
            Ty::Struct("Pair") => named(&["0", "1"], vec![Ty::Bool, Ty::Usize]),
            Ty::Struct(_) => named(
                &["at", "pair", "age"],
                vec![Ty::F32.vector(2), Ty::Struct("Pair"), Ty::U32],
            ),
            _ => Vec::new(),
        }
    }

    /// Each variant of an enum, as text with a hole for each field.
    pub fn variants(&self) -> Vec<(&'static str, Vec<Ty>)> {
        match self {
            Ty::Option(of) => vec![("Some(@)", vec![(**of).clone()]), ("None", vec![])],
            Ty::Shape => vec![
                ("Shape::Line(@)", vec![Ty::I32]),
                ("Shape::Dot", vec![]),
                ("Shape::Disc(@, @)", vec![Ty::F32, Ty::U32.optional()]),
                (
                    "(Shape::Grid { side: @, pair: @ })",
                    vec![Ty::I32, Ty::Struct("Pair")],
                ),
            ],
            _ => Vec::new(),
        }
    }

    /// The value, made small enough to be added up many times over without rounding or outgrowing a `usize`.
    pub fn summable(&self, value: &str) -> String {
        match self {
            Ty::Usize => format!("({value} % 16)"),
            _ if self.is_float() => format!("{value}.clamp(-8.0, 8.0)"),
            _ if self.scalar().is_float() => {
                format!("{value}.clamp({self}::NEG_ONE, {self}::splat(8.0))")
            }
            _ => value.into(),
        }
    }

    /// The scalars of a type without enums, in the order of memory.
    pub fn scalars(&self) -> Vec<Ty> {
        match self.parts() {
            parts if parts.is_empty() => vec![self.clone()],
            parts => parts.iter().flat_map(|(_, part)| part.scalars()).collect(),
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
                let fields = self
                    .parts()
                    .into_iter()
                    .zip(parts)
                    .map(|((field, _), part)| format!("{}: {part}", &field[1..]));
                format!("({name} {{ {} }})", Vec::from_iter(fields).join(", "))
            }
            _ => format!("({list})"),
        }
    }

    /// The literal that has `number` in every scalar.
    pub fn filled_with(&self, number: u32) -> String {
        match self {
            Ty::Bool => (number != 0).to_string(),
            Ty::Option(of) => format!("{}.then_some({})", number != 0, of.filled_with(number)),
            Ty::Shape => format!("Shape::Line({number})"),
            _ if self.parts().is_empty() => format!("{number}{self}"),
            _ => self.assemble(&Vec::from_iter(
                self.parts()
                    .iter()
                    .map(|(_, part)| part.filled_with(number)),
            )),
        }
    }

    pub fn literal(&self, rng: &mut Rng) -> String {
        match self {
            Ty::Bool => rng.bool().to_string(),
            _ if self.wraps() && rng.percent(25) => {
                let (top, unused) = (
                    self.bits() - 1 - u32::from(self.is_signed()),
                    64 - self.bits(),
                );
                match rng.u32(..5) {
                    0 => format!("{self}::MIN"),
                    1 => format!("{self}::MAX"),
                    2 => format!(
                        "{:#x}{self}",
                        rng.u64(..) >> unused >> u32::from(self.is_signed())
                    ),
                    3 => format!("{:#x}{self}", 1u64 << top),
                    _ => format!("{}{self}", (1u64 << rng.u32(1..=top)) - 1 + rng.u64(..3)),
                }
            }
            _ if self.is_signed() && rng.percent(30) => format!("(-{}{self})", rng.u32(1..9)),
            _ if self.is_float() => format!("({:?}{self})", rng.i32(-8..9) as f32 / 2.0),
            _ if self.is_integer() => self.filled_with(rng.u32(..9)),
            // A bare `None` would leave the type open.
            Ty::Option(of) if rng.percent(30) => format!("false.then_some({})", of.filled_with(0)),
            Ty::Option(of) => format!("Some({})", of.literal(rng)),
            Ty::Shape => {
                let (text, fields) = rng.pick(&self.variants());
                filled(text, fields.iter().map(|field| field.literal(rng)))
            }
            _ => self.assemble(&Vec::from_iter(
                self.parts().iter().map(|(_, part)| part.literal(rng)),
            )),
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
            Ty::F64 => f.write_str("f64"),
            Ty::Vector(scalar, len) if **scalar == Ty::F32 => write!(f, "Vec{len}"),
            Ty::Vector(scalar, len) => {
                write!(f, "{}Vec{len}", scalar.to_string()[..1].to_uppercase())
            }
            Ty::Array(element, len) => write!(f, "[{element}; {len}]"),
            Ty::Tuple(types) => write!(
                f,
                "({})",
                Vec::from_iter(types.iter().map(Ty::to_string)).join(", ")
            ),
            Ty::Option(of) => write!(f, "Option<{of}>"),
            Ty::Integer(name) | Ty::Struct(name) => f.write_str(name),
            Ty::Shape => f.write_str("Shape"),
        }
    }
}
