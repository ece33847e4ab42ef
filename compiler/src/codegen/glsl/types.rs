//! Types and literals.

use super::Writer;
use super::names::Namer;
use super::operations::from_halves;
use super::text::Text;
use crate::types::{LANES, Scalar, Ty};

/// A struct or a tuple, which becomes one.
pub struct Struct {
    name: String,
    fields: Vec<String>,
}

pub fn scalar_name(scalar: Scalar) -> &'static str {
    match scalar.promoted() {
        Scalar::Bool => "bool",
        Scalar::I32 => "int",
        Scalar::I64 | Scalar::U64 => "uvec2",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
        _ => "uint",
    }
}

impl Writer<'_> {
    pub fn type_name(&mut self, ty: &Ty) -> String {
        self.needs.f64 |= *ty == Ty::Scalar(Scalar::F64);
        match ty {
            Ty::Scalar(scalar) => scalar_name(*scalar).into(),
            Ty::Vector(..) => ty.to_string().to_lowercase(),
            Ty::Matrix(size) => format!("mat{size}"),
            Ty::Array(row, len) if self.wraps_rows(ty) => {
                format!("{}[{len}]", self.type_name(&wrapped(row)))
            }
            Ty::Array(element, len) => {
                let mut name = self.type_name(element);
                name.insert_str(name.find('[').unwrap_or(name.len()), &format!("[{len}]"));
                name
            }
            _ => self.structure(ty).name.clone(),
        }
    }

    /// What follows a value to get a part of it.
    pub fn selector(&mut self, whole: &Ty, index: u32) -> String {
        match whole {
            Ty::Vector(..) => format!(".{}", LANES[index as usize]),
            Ty::Matrix(_) | Ty::Array(..) => format!("[{index}]{}", self.unwrapping(whole)),
            _ => format!(".{}", self.structure(whole).fields[index as usize]),
        }
    }

    pub fn construct(&mut self, ty: &Ty, parts: impl IntoIterator<Item = Text>) -> Text {
        let mut parts = Vec::from_iter(parts);
        if parts.is_empty() {
            parts.push(literal(Scalar::Bool, 0));
        } else if ty.arity() == 1 && ty.part(0).lane().is_none() {
            // NVIDIA's compiler takes a constructor with one such argument for a cast.
            let type_name = self.type_name(ty);
            let name = self.namer.local("wrapped");
            let part = self.selector(ty, 0);
            self.line(format!("{type_name} {name};"));
            self.line(format!("{name}{part} = {};", parts[0]));
            return Text::atom(name);
        }
        if self.wraps_rows(ty) {
            let wrapper = self.type_name(&wrapped(&ty.part(0)));
            parts = parts
                .into_iter()
                .map(|row| Text::call(&wrapper, [row, literal(Scalar::Bool, 0)]))
                .collect();
        }
        Text::call(&self.type_name(ty), parts)
    }

    /// The fragment dialects have no arrays of arrays, so there each row lies in a struct.
    fn wraps_rows(&self, ty: &Ty) -> bool {
        self.drawing.is_some() && matches!(ty, Ty::Array(row, _) if matches!(**row, Ty::Array(..)))
    }

    /// What follows a subscript of this type to get the element.
    pub fn unwrapping(&self, whole: &Ty) -> &'static str {
        if self.wraps_rows(whole) { ".v0" } else { "" }
    }

    fn structure(&mut self, ty: &Ty) -> &Struct {
        if !self.structs.contains_key(ty) {
            let mut namer = Namer::default();
            let fields =
                Vec::from_iter((0..ty.arity()).map(|index| namer.global(&ty.part_name(index))));
            let members = ty
                .parts()
                .zip(&fields)
                .map(|(part, field)| format!(" {} {field};", self.type_name(&part)));
            // GLSL has no empty struct.
            let members = Some(members.collect::<String>())
                .filter(|members| !members.is_empty())
                .unwrap_or(" bool unused;".into());
            let name = self.namer.global(match ty {
                Ty::Struct(instance) => &instance.definition.name,
                Ty::Option(_) => "Option",
                _ => "Tuple",
            });
            self.needs.declarations += &format!("struct {name} {{{members} }};\n");
            self.structs.insert(ty.clone(), Struct { name, fields });
        }
        &self.structs[ty]
    }
}

/// With a second field, since NVIDIA's compiler takes a constructor of one array for a cast.
fn wrapped(row: &Ty) -> Ty {
    Ty::Tuple([row.clone(), Ty::BOOL].into())
}

pub fn literal(scalar: Scalar, bits: u64) -> Text {
    let single = f32::from_bits(bits as u32);
    let double = f64::from_bits(bits);
    // A driver may read the digits as a double first, and round twice.
    let reads_back = || {
        format!("{single:?}")
            .parse()
            .is_ok_and(|read: f64| read as f32 == single)
    };
    let halves = || {
        from_halves(
            scalar,
            [bits, bits >> 32].map(|half| Text::atom(format!("{}u", half as u32))),
        )
    };
    let text = match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::F32 if bits == 0 || (single.is_normal() && reads_back()) => format!("{single:?}"),
        Scalar::F32 => format!("uintBitsToFloat({bits:#010x}u)"),
        // NVIDIA's compiler reads longer digits with an error in the last bit.
        Scalar::F64 if bits != 1 << 63 && (double * 4.0).fract() == 0.0 && double.abs() < 1e10 => {
            format!("{double:?}lf")
        }
        Scalar::F64 => format!("{} /* {double:?} */", halves()),
        _ if scalar.is_wide() => return halves(),
        Scalar::I32 if bits == 1 << 31 => "int(0x80000000u)".into(),
        _ if scalar.is_signed() => scalar.integer(bits).to_string(),
        _ => format!("{bits}u"),
    };
    match text.strip_prefix('-') {
        Some(size) => Text::prefix("-", Text::atom(size)),
        None => Text::atom(text),
    }
}
