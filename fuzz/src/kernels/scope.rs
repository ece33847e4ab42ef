//! What generated code may name and do at some point, so that it passes the borrow checker and has no races.

use crate::types::Ty;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// Iterations share it, and may only combine it with a value by this operator or method.
    Update(&'static str),
}

/// A variable, a slice's elements, or a part of either.
#[derive(Clone)]
pub struct Place {
    /// The variable that using it borrows.
    pub root: String,
    /// For a slice, this has an `@` for the index.
    pub text: String,
    pub ty: Ty,
    pub access: Access,
}

impl Place {
    pub fn variable(name: &str, ty: &Ty, access: Access) -> Place {
        Place { root: name.into(), text: name.into(), ty: ty.clone(), access }
    }

    pub fn slice(name: &str, element: &Ty, access: Access) -> Place {
        Place { text: format!("{name}[@]"), ..Place::variable(name, element, access) }
    }

    pub fn is_indexed(&self) -> bool {
        self.text.contains('@')
    }

    pub fn is_whole_slice(&self) -> bool {
        self.text == format!("{}[@]", self.root)
    }

    pub fn is_readable(&self) -> bool {
        !matches!(self.access, Access::Update(_))
    }

    pub fn is_writable(&self) -> bool {
        self.access == Access::Write
    }

    pub fn parts(&self) -> Vec<Place> {
        let part = |(selector, ty): (String, Ty)| Place { text: self.text.clone() + &selector, ty, ..self.clone() };
        self.ty.parts().into_iter().map(part).collect()
    }
}

#[derive(Clone, Default)]
pub struct Scope {
    pub places: Vec<Place>,
    /// Such as `break 'l1`, each with the type of the value that it takes.
    pub jumps: Vec<(String, Option<Ty>)>,
    /// Whether a `for` here runs in order, because it is inside a parallel one.
    pub sequential: bool,
    pub in_kernel: bool,
    pub loop_depth: u32,
}

impl Scope {
    pub fn hide(&mut self, root: &str) {
        self.places.retain(|place| place.root != root);
    }
}
