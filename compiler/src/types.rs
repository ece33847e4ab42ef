//! The types of the subset, shared by the type checker and the IR.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

pub use crate::scalar::Scalar;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Scalar(Scalar),
    Vector(Scalar, u32),
    /// Square, of `f32` columns.
    Matrix(u32),
    Array(Rc<Ty>, u32),
    Tuple(Rc<[Ty]>),
    /// A struct or an enum.
    Struct(Rc<Struct>),
    /// Laid out as an enum.
    Option(Rc<Ty>),
    // The rest exist at compile time only: no IR value has one.
    Slice(Rc<Ty>),
    Vec(Rc<Ty>),
    Ref(Rc<Ty>),
    Iter(Rc<Ty>),
    /// The parameters, then the result.
    Closure(Rc<[Ty]>),
    /// A const generic argument.
    Const(i128),
    Infer(u32),
    /// An array of a length that is still being inferred.
    Unsized(Rc<Ty>, Rc<Ty>),
}

#[derive(Debug)]
pub struct Struct {
    pub definition: Rc<Definition>,
    pub arguments: Vec<Ty>,
    /// For an enum: the variant's index as a `u32`, and then the fields of all variants.
    pub fields: Vec<(String, Ty)>,
    words: u32,
    is_data: bool,
}

/// What all instances of a struct or enum share. Each is made once, so its address is its identity.
#[derive(Debug)]
pub struct Definition {
    pub name: String,
    pub variants: Vec<Variant>,
    pub derives: Derives,
}

/// The traits that are known to work field by field.
#[derive(Clone, Copy, Debug)]
pub struct Derives {
    pub eq: bool,
    pub ord: bool,
    pub clone: bool,
    pub default: bool,
    pub debug: bool,
    /// Whether helpers that take or return it are inlined, so that what is constant in it stays visible.
    pub inlines: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Variant {
    pub name: String,
    pub discriminant: i32,
    /// Each field's name, and its index among the enum's parts.
    pub fields: Vec<(String, u32)>,
    pub is_default: bool,
}

/// The variants of `Option`.
pub const NONE: u32 = 0;
pub const SOME: u32 = 1;

impl Struct {
    pub fn instance(
        definition: Rc<Definition>,
        arguments: Vec<Ty>,
        fields: Vec<(String, Ty)>,
    ) -> Ty {
        let words = fields
            .iter()
            .map(|(_, ty)| ty.words())
            .fold(0, u32::saturating_add);
        let is_data = fields.iter().all(|(_, ty)| ty.is_data());
        Ty::Struct(Rc::new(Struct {
            definition,
            arguments,
            fields,
            words,
            is_data,
        }))
    }
}

impl PartialEq for Struct {
    fn eq(&self, other: &Struct) -> bool {
        Rc::ptr_eq(&self.definition, &other.definition) && self.arguments == other.arguments
    }
}

impl Eq for Struct {}

impl Hash for Struct {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Rc::as_ptr(&self.definition).hash(state);
    }
}

pub const LANES: [&str; 4] = ["x", "y", "z", "w"];
pub const COLUMNS: [&str; 4] = ["x_axis", "y_axis", "z_axis", "w_axis"];

impl Ty {
    pub const BOOL: Ty = Ty::Scalar(Scalar::Bool);
    pub const I32: Ty = Ty::Scalar(Scalar::I32);
    pub const U32: Ty = Ty::Scalar(Scalar::U32);
    pub const USIZE: Ty = Ty::Scalar(Scalar::Usize);
    pub const F32: Ty = Ty::Scalar(Scalar::F32);

    pub fn unit() -> Ty {
        Ty::Tuple(Rc::new([]))
    }

    pub fn is_unit(&self) -> bool {
        matches!(self, Ty::Tuple(parts) if parts.is_empty())
    }

    /// The glam type of this name.
    pub fn glam(name: &str) -> Option<Ty> {
        let name = if name == "BVec4A" { "BVec4" } else { name };
        let (family, size) = name.split_at_checked(name.len().checked_sub(1)?)?;
        let size = size.parse().ok().filter(|size| (2..=4).contains(size))?;
        Some(match family {
            "Vec" => Ty::Vector(Scalar::F32, size),
            "IVec" => Ty::Vector(Scalar::I32, size),
            "UVec" => Ty::Vector(Scalar::U32, size),
            "BVec" => Ty::Vector(Scalar::Bool, size),
            "Mat" => Ty::Matrix(size),
            _ => return None,
        })
    }

    pub fn as_scalar(&self) -> Option<Scalar> {
        if let Ty::Scalar(scalar) = self {
            Some(*scalar)
        } else {
            None
        }
    }

    /// What a scalar, vector or matrix is made of.
    pub fn lane(&self) -> Option<Scalar> {
        match self {
            Ty::Scalar(scalar) | Ty::Vector(scalar, _) => Some(*scalar),
            Ty::Matrix(_) => Some(Scalar::F32),
            _ => None,
        }
    }

    /// Whether values of this type exist at run time.
    pub fn is_data(&self) -> bool {
        match self {
            Ty::Scalar(_) | Ty::Vector(..) | Ty::Matrix(_) => true,
            Ty::Struct(instance) => instance.is_data,
            Ty::Array(element, _) | Ty::Option(element) => element.is_data(),
            Ty::Tuple(parts) => !parts.is_empty() && parts.iter().all(Ty::is_data),
            _ => false,
        }
    }

    /// Whether it owns buffers, as a field does.
    pub fn holds_buffers(&self) -> bool {
        match self {
            _ if self.is_data() => false,
            Ty::Slice(_) => true,
            Ty::Struct(instance) if instance.definition.variants.is_empty() => {
                self.parts().any(|part| part.holds_buffers())
            }
            Ty::Tuple(parts) => parts.iter().any(Ty::holds_buffers),
            Ty::Array(element, _) => element.holds_buffers(),
            _ => false,
        }
    }

    pub fn without_refs(&self) -> &Ty {
        if let Ty::Ref(target) = self {
            target.without_refs()
        } else {
            self
        }
    }

    /// The number of lanes, columns, elements or fields.
    pub fn arity(&self) -> u32 {
        match self {
            Ty::Vector(_, size) | Ty::Matrix(size) | Ty::Array(_, size) => *size,
            Ty::Tuple(parts) => parts.len() as u32,
            Ty::Struct(definition) => definition.fields.len() as u32,
            Ty::Option(_) => 2,
            _ => 0,
        }
    }

    /// The type of a lane, column, element or field.
    pub fn part(&self, index: u32) -> Ty {
        match self {
            Ty::Vector(scalar, _) => Ty::Scalar(*scalar),
            Ty::Matrix(size) => Ty::Vector(Scalar::F32, *size),
            Ty::Array(element, _) | Ty::Slice(element) | Ty::Vec(element) => Ty::clone(element),
            Ty::Tuple(parts) => parts[index as usize].clone(),
            Ty::Struct(definition) => definition.fields[index as usize].1.clone(),
            Ty::Option(_) if index == 0 => Ty::U32,
            Ty::Option(payload) => Ty::clone(payload),
            _ => unreachable!("`{self}` has no parts"),
        }
    }

    pub fn parts(&self) -> impl Iterator<Item = Ty> {
        (0..self.arity()).map(|index| self.part(index))
    }

    pub fn part_name(&self, index: u32) -> String {
        match self {
            Ty::Vector(..) => LANES[index as usize].into(),
            Ty::Matrix(_) => COLUMNS[index as usize].into(),
            Ty::Struct(definition) => definition.fields[index as usize].0.clone(),
            Ty::Option(_) => ["is_some", "value"][index as usize].into(),
            _ => index.to_string(),
        }
    }

    pub fn field(&self, name: &str) -> Option<u32> {
        let fields = if matches!(self, Ty::Array(..)) {
            0
        } else {
            self.arity()
        };
        (0..fields).find(|&index| self.part_name(index) == name)
    }

    pub fn variants(&self) -> Cow<'_, [Variant]> {
        let variant = |name: &str, index, fields| Variant {
            name: name.into(),
            discriminant: index as i32,
            fields,
            is_default: index == NONE,
        };
        match self {
            Ty::Struct(own) => Cow::Borrowed(&own.definition.variants),
            Ty::Option(_) => Cow::Owned(vec![
                variant("None", NONE, Vec::new()),
                variant("Some", SOME, vec![("0".into(), 1)]),
            ]),
            _ => Cow::Borrowed(&[]),
        }
    }

    /// The name and the index among the parts of each field of a variant, or else of each part.
    pub fn fields_of(&self, variant: Option<u32>) -> Vec<(String, u32)> {
        match variant {
            Some(variant) => self.variants()[variant as usize].fields.clone(),
            None => (0..self.arity())
                .map(|index| (self.part_name(index), index))
                .collect(),
        }
    }

    /// The same type with each type directly inside it replaced.
    pub fn map_inner(&self, mut map: impl FnMut(&Ty) -> Ty) -> Ty {
        match self {
            Ty::Array(element, len) => Ty::Array(map(element).into(), *len),
            Ty::Tuple(parts) => Ty::Tuple(parts.iter().map(map).collect()),
            Ty::Closure(parts) => Ty::Closure(parts.iter().map(map).collect()),
            Ty::Option(payload) => Ty::Option(map(payload).into()),
            Ty::Slice(element) => Ty::Slice(map(element).into()),
            Ty::Ref(target) => Ty::Ref(map(target).into()),
            Ty::Iter(item) => Ty::Iter(map(item).into()),
            Ty::Vec(element) => Ty::Vec(map(element).into()),
            Ty::Unsized(element, len) => Ty::Unsized(map(element).into(), map(len).into()),
            Ty::Struct(instance) if !instance.arguments.is_empty() => {
                let arguments = Vec::from_iter(instance.arguments.iter().map(&mut map));
                if arguments == instance.arguments {
                    return self.clone();
                }
                let fields = instance
                    .fields
                    .iter()
                    .map(|(name, ty)| (name.clone(), map(ty)));
                Struct::instance(instance.definition.clone(), arguments, fields.collect())
            }
            other => other.clone(),
        }
    }

    /// The size in uniforms and in the state buffer, where no two scalars share a 32-bit word.
    pub fn words(&self) -> u32 {
        match self {
            Ty::Scalar(scalar) => scalar.width().div_ceil(32),
            Ty::Struct(definition) => definition.words,
            Ty::Array(element, len) => element.words().saturating_mul(*len),
            _ => self
                .parts()
                .map(|part| part.words())
                .fold(0, u32::saturating_add),
        }
    }

    /// The words before a part.
    pub fn offset(&self, index: u32) -> u32 {
        match self {
            Ty::Tuple(_) | Ty::Struct(_) | Ty::Option(_) => {
                (0..index).map(|before| self.part(before).words()).sum()
            }
            _ => index * self.part(0).words(),
        }
    }

    /// The size in a buffer, which holds the host's bytes.
    pub fn bytes(&self) -> u32 {
        match self {
            Ty::Scalar(scalar) => scalar.width() / 8,
            Ty::Array(element, len) => element.bytes() * len,
            _ => self.parts().map(|part| part.bytes()).sum(),
        }
    }

    /// The bytes before a part.
    pub fn byte_offset(&self, index: u32) -> u32 {
        match self {
            Ty::Array(element, _) => index * element.bytes(),
            _ => self
                .parts()
                .take(index as usize)
                .map(|part| part.bytes())
                .sum(),
        }
    }

    /// Every scalar, in memory order.
    pub fn scalars(&self) -> Vec<Scalar> {
        match self {
            Ty::Scalar(scalar) => vec![*scalar],
            _ => self.parts().flat_map(|part| part.scalars()).collect(),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ty::Scalar(scalar) => f.write_str(scalar.name()),
            Ty::Vector(scalar, size) => {
                let family = if scalar.is_float() {
                    ""
                } else {
                    &scalar.name()[..1]
                };
                write!(f, "{}Vec{size}", family.to_uppercase())
            }
            Ty::Matrix(size) => write!(f, "Mat{size}"),
            Ty::Array(element, len) => write!(f, "[{element}; {len}]"),
            Ty::Tuple(parts) => write!(f, "({})", list(parts)),
            Ty::Struct(instance) if instance.arguments.is_empty() => {
                f.write_str(&instance.definition.name)
            }
            Ty::Struct(instance) => write!(
                f,
                "{}<{}>",
                instance.definition.name,
                list(&instance.arguments)
            ),
            Ty::Vec(element) => write!(f, "Vec<{element}>"),
            Ty::Const(number) => write!(f, "{number}"),
            Ty::Unsized(element, len) => write!(f, "[{element}; {len}]"),
            Ty::Slice(element) => write!(f, "[{element}]"),
            Ty::Ref(target) => write!(f, "&{target}"),
            Ty::Iter(item) => write!(f, "impl Iterator<Item = {item}>"),
            Ty::Option(payload) => write!(f, "Option<{payload}>"),
            Ty::Closure(_) => f.write_str("a closure"),
            Ty::Infer(_) => f.write_str("_"),
        }
    }
}

pub fn list(types: &[Ty]) -> String {
    Vec::from_iter(types.iter().map(Ty::to_string)).join(", ")
}
