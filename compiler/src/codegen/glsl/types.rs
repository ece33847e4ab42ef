//! Types, and how their values are put together and taken apart.
//!
//! WebGL lets structs nest only four deep. In a shader that would exceed that, each struct within a struct is *inlined*:
//!
//! ```text
//! struct Hit { Ray ray; float t; };   =>   struct Hit { vec3 ray_from; vec3 ray_to; float t; };
//! ```

use super::Writer;
use super::literals::literal;
use super::names::Namer;
use super::text::Text;
use crate::types::{LANES, Scalar, Ty};

/// A struct or a tuple, which becomes one.
pub struct Struct {
    name: String,
    fields: Vec<String>,
    /// How deeply structs nest in it, counting itself.
    depth: u32,
}

/// A part of a value or of a variable.
pub enum Selection {
    Whole(Text),
    /// An inlined struct, as those fields of the struct around it that stand for its own.
    Fields(Vec<Text>),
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
        self.note_type(ty);
        match ty {
            Ty::Scalar(scalar) => scalar_name(*scalar).into(),
            Ty::Vector(..) => ty.to_string().to_lowercase(),
            Ty::Matrix(size) => format!("mat{size}"),
            Ty::Array(_, len) => {
                let mut name = self.type_name(&self.element(ty));
                name.insert_str(name.find('[').unwrap_or(name.len()), &format!("[{len}]"));
                name
            }
            _ => self.structure(ty).name.clone(),
        }
    }

    /// A part of `whole`, which has the type `ty`. The text of `whole` is repeated if that part is inlined.
    pub fn select(&mut self, whole: Selection, ty: &Ty, index: u32) -> Selection {
        let fields = match (whole, ty) {
            (Selection::Fields(fields), _) => fields,
            (Selection::Whole(whole), Ty::Vector(..)) => {
                return Selection::Whole(whole.field(LANES[index as usize]));
            }
            (Selection::Whole(whole), Ty::Matrix(_) | Ty::Array(..)) => {
                return Selection::Whole(self.element_at(whole, ty, Text::atom(index.to_string())));
            }
            (Selection::Whole(whole), _) if !self.inlines_structs => {
                return Selection::Whole(whole.field(&self.structure(ty).fields[index as usize]));
            }
            (Selection::Whole(whole), _) => self.fields(whole, ty),
        };
        let before = (0..index).map(|earlier| self.members_for(ty, earlier).len());
        let start = before.sum::<usize>();
        if self.is_inlined(ty, index) {
            Selection::Fields(fields[start..][..self.members_for(ty, index).len()].into())
        } else {
            Selection::Whole(fields[start].clone())
        }
    }

    pub fn element_at(&self, whole: Text, ty: &Ty, index: Text) -> Text {
        let element = whole.indexed(index);
        if self.wraps_rows(ty) {
            element.field("v0")
        } else {
            element
        }
    }

    /// The value of what has been selected.
    pub fn selected(&mut self, selection: Selection, ty: &Ty) -> Text {
        match selection {
            Selection::Whole(whole) => whole,
            Selection::Fields(fields) => self.constructor(ty, fields),
        }
    }

    /// Each field that a struct has in GLSL.
    pub fn fields(&mut self, whole: Text, ty: &Ty) -> Vec<Text> {
        let names = self.structure(ty).fields.iter();
        names.map(|name| whole.clone().field(name)).collect()
    }

    pub fn construct(&mut self, ty: &Ty, parts: impl IntoIterator<Item = Text>) -> Text {
        let mut arguments = Vec::new();
        for (part, index) in parts.into_iter().zip(0..) {
            if self.is_inlined(ty, index) {
                let inner = ty.part(index);
                let name = self.temporary(&inner, &ty.part_name(index), Some(part));
                arguments.extend(self.fields(name, &inner));
            } else {
                arguments.push(part);
            }
        }
        self.constructor(ty, arguments)
    }

    /// Makes a value of its lanes, columns or elements, or of the fields that it has in GLSL.
    fn constructor(&mut self, ty: &Ty, mut arguments: Vec<Text>) -> Text {
        if arguments.is_empty() {
            arguments.push(literal(Scalar::Bool, 0));
        } else if let [only] = &arguments[..]
            && self.sole_member(ty).is_some_and(|ty| ty.lane().is_none())
        {
            // NVIDIA's compiler takes a constructor with one such argument for a cast.
            let name = self.temporary(ty, "wrapped", None);
            let member = match ty {
                Ty::Array(..) => self.element_at(name.clone(), ty, Text::atom("0")),
                _ => self.fields(name.clone(), ty).remove(0),
            };
            self.line(format!("{member} = {only};"));
            return name;
        }
        if self.wraps_rows(ty) {
            let wrapper = self.type_name(&self.element(ty));
            arguments = arguments
                .into_iter()
                .map(|row| Text::call(&wrapper, [row, literal(Scalar::Bool, 0)]))
                .collect();
        }
        Text::call(&self.type_name(ty), arguments)
    }

    fn sole_member(&self, ty: &Ty) -> Option<Ty> {
        match is_struct(ty) {
            true => self.members(ty).pop().map(|(_, member)| member),
            false => Some(ty.part(0)),
        }
    }

    /// Declares a variable that stands for no value of the IR.
    fn temporary(&mut self, ty: &Ty, wish: &str, start: Option<Text>) -> Text {
        let type_name = self.declared_type(ty);
        let name = self.namer.local(wish);
        let start = start.map_or(String::new(), |start| format!(" = {start}"));
        self.line(format!("{type_name} {name}{start};"));
        Text::atom(name)
    }

    /// The fragment dialects have no arrays of arrays, so there each row lies in a struct.
    fn wraps_rows(&self, ty: &Ty) -> bool {
        self.drawing.is_some() && matches!(ty, Ty::Array(row, _) if matches!(**row, Ty::Array(..)))
    }

    /// What an array is made of in GLSL.
    pub fn element(&self, array: &Ty) -> Ty {
        match self.wraps_rows(array) {
            // With a second field, since NVIDIA's compiler takes a constructor of one array for a cast.
            true => Ty::Tuple([array.part(0), Ty::BOOL].into()),
            false => array.part(0),
        }
    }

    pub fn is_inlined(&self, whole: &Ty, index: u32) -> bool {
        self.inlines_structs && is_struct(whole) && is_struct(&whole.part(index))
    }

    /// The fields that a struct has in GLSL, with the names that they wish for.
    pub fn members(&self, ty: &Ty) -> Vec<(String, Ty)> {
        let parts = (0..ty.arity()).flat_map(|index| self.members_for(ty, index));
        parts.collect()
    }

    fn members_for(&self, whole: &Ty, index: u32) -> Vec<(String, Ty)> {
        let name = whole.part_name(index);
        if !self.is_inlined(whole, index) {
            return vec![(name, whole.part(index))];
        }
        let inner = self.members(&whole.part(index)).into_iter();
        inner
            .map(|(field, ty)| (format!("{name}_{field}"), ty))
            .collect()
    }

    fn structure(&mut self, ty: &Ty) -> &Struct {
        if !self.structs.contains_key(ty) {
            let mut namer = Namer::default();
            let mut fields = Vec::new();
            let mut members = String::new();
            let mut depth = 1;
            for (wish, member) in self.members(ty) {
                let field = namer.global(&wish);
                members += &format!(" {} {field};", self.type_name(&member));
                fields.push(field);
                depth = depth.max(1 + self.depth_of(&member));
            }
            // GLSL has no empty struct.
            if fields.is_empty() {
                members += " bool unused;";
            }
            let name = self.namer.global(match ty {
                Ty::Struct(instance) => &instance.definition.name,
                Ty::Option(_) => "Option",
                _ => "Tuple",
            });
            self.note_struct(depth);
            self.needs.declarations += &format!("struct {name} {{{members} }};\n");
            let declared = Struct {
                name,
                fields,
                depth,
            };
            self.structs.insert(ty.clone(), declared);
        }
        &self.structs[ty]
    }

    fn depth_of(&mut self, ty: &Ty) -> u32 {
        match ty {
            Ty::Array(..) => self.depth_of(&self.element(ty)),
            _ if is_struct(ty) => self.structure(ty).depth,
            _ => 0,
        }
    }
}

fn is_struct(ty: &Ty) -> bool {
    matches!(ty, Ty::Struct(_) | Ty::Tuple(_) | Ty::Option(_))
}
