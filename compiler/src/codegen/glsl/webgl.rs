//! Measures a fragment shader against the limits that WebGL adds to those of GLSL. Other drivers run what exceeds them.

use super::Writer;
use crate::diagnostic::Span;
use crate::target::webgl;
use crate::types::Ty;

/// A place where a shader exceeds a limit.
#[derive(Clone, Copy)]
pub struct Excess {
    pub span: Span,
    pub limit: Limit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    StructDepth,
    VariableSize,
    TotalSize,
    Parameters,
    CallDepth,
}

/// What a shader has used so far.
#[derive(Default)]
pub struct Usage {
    /// The first for each limit.
    pub excesses: Vec<Excess>,
    variable_bytes: u64,
}

/// A type's size and alignment in the layout `std140`, and its size without padding.
struct Size {
    padded: u64,
    alignment: u64,
    packed: u64,
}

impl Limit {
    /// What a device would have to have.
    pub fn needs(self) -> &'static str {
        match self {
            Limit::StructDepth => "deeper nesting of arrays and structs",
            Limit::VariableSize => "room for so large a value",
            Limit::TotalSize => "room for so many large values",
            Limit::Parameters => "longer lists of parameters",
            Limit::CallDepth => "longer chains of calls",
        }
    }

    pub fn way_out(self) -> &'static str {
        match self {
            Limit::StructDepth => "nest fewer arrays in each other",
            Limit::VariableSize => {
                "keep it in a buffer, or under 64 KiB, where each element of an array counts as at least 16 bytes"
            }
            Limit::TotalSize => "keep some of them in buffers",
            Limit::Parameters => "pass them in an array or a struct",
            Limit::CallDepth => "merge some of the helpers",
        }
    }
}

impl Usage {
    pub fn exceeds(&self, limit: Limit) -> bool {
        self.excesses.iter().any(|excess| excess.limit == limit)
    }
}

impl Writer<'_> {
    /// Browsers make variables of their own for values that have none, so every type counts.
    pub fn note_type(&mut self, ty: &Ty) {
        if let Some(size) = self.size_if_large(ty) {
            let limit = webgl::VARIABLE_BYTES;
            self.keep_to(
                Limit::VariableSize,
                size.padded <= limit && size.packed < limit,
            );
        }
    }

    /// The name of the type of a variable that is about to be declared.
    pub fn declared_type(&mut self, ty: &Ty) -> String {
        if let Some(size) = self.size_if_large(ty) {
            self.webgl.variable_bytes += size.padded;
            let fits = self.webgl.variable_bytes <= webgl::ALL_VARIABLES_BYTES;
            self.keep_to(Limit::TotalSize, fits);
        }
        self.type_name(ty)
    }

    pub fn note_struct(&mut self, depth: u32) {
        self.keep_to(Limit::StructDepth, depth <= webgl::STRUCT_DEPTH);
    }

    /// `depth` is the length of the longest chain of calls that this one starts.
    pub fn note_call(&mut self, arguments: usize, depth: u32) {
        self.keep_to(Limit::Parameters, arguments <= webgl::PARAMETERS);
        self.keep_to(Limit::CallDepth, depth <= webgl::CALL_DEPTH);
    }

    fn keep_to(&mut self, limit: Limit, fits: bool) {
        if !fits && !self.webgl.exceeds(limit) {
            let span = self.span;
            self.webgl.excesses.push(Excess { span, limit });
        }
    }

    fn size_if_large(&self, ty: &Ty) -> Option<Size> {
        (self.drawing.is_some() && ty.lane().is_none()).then(|| self.size(ty))
    }

    fn size(&self, ty: &Ty) -> Size {
        const VECTOR: u64 = 16;
        let (padded, packed) = match ty {
            Ty::Scalar(_) | Ty::Vector(..) => {
                let bytes = 4 * u64::from(ty.words());
                return Size {
                    padded: bytes,
                    alignment: bytes.next_power_of_two(),
                    packed: bytes,
                };
            }
            Ty::Matrix(len) | Ty::Array(_, len) => {
                let element = self.size(&self.element(ty));
                let len = u64::from(*len);
                let stride = element.padded.next_multiple_of(VECTOR);
                (len * stride, len * element.packed)
            }
            _ => {
                let members = self.members(ty).into_iter();
                members.fold((0u64, 0), |(padded, packed), (_, member)| {
                    let size = self.size(&member);
                    let start = padded.next_multiple_of(size.alignment);
                    (start + size.padded, packed + size.packed)
                })
            }
        };
        Size {
            padded: padded.next_multiple_of(VECTOR),
            alignment: VECTOR,
            packed,
        }
    }
}
