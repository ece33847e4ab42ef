//! What generated code may name and do at some point, so that it passes the borrow checker and has no races.

use std::collections::BTreeSet;

use super::calls::Helper;
use crate::types::Ty;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// Iterations share it, and may only combine it with a value by this operator or method. With `=` they
    /// may only store to it.
    Update(&'static str),
}

impl Access {
    pub fn borrow(self) -> &'static str {
        if self == Access::Write { "&mut " } else { "&" }
    }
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
        Place {
            root: name.into(),
            text: name.into(),
            ty: ty.clone(),
            access,
        }
    }

    pub fn reference(name: &str, ty: &Ty, access: Access) -> Place {
        Place {
            text: format!("(*{name})"),
            ..Place::variable(name, ty, access)
        }
    }

    pub fn slice(name: &str, element: &Ty, access: Access) -> Place {
        Place {
            text: format!("{name}[@]"),
            ..Place::variable(name, element, access)
        }
    }

    pub fn is_indexed(&self) -> bool {
        self.text.contains('@')
    }

    pub fn is_whole_slice(&self) -> bool {
        self.text == format!("{}[@]", self.root)
    }

    pub fn is_array(&self) -> bool {
        !self.is_indexed() && matches!(self.ty, Ty::Array(..))
    }

    /// The type of the elements of a whole slice or an array.
    pub fn element(&self) -> Ty {
        if self.is_array() {
            self.ty.parts().remove(0).1
        } else {
            self.ty.clone()
        }
    }

    pub fn is_frozen(&self) -> bool {
        self.access == Access::Read
    }

    pub fn is_readable(&self) -> bool {
        !matches!(self.access, Access::Update(_))
    }

    pub fn is_writable(&self) -> bool {
        self.access == Access::Write
    }

    pub fn parts(&self) -> Vec<Place> {
        let part = |(selector, ty): (String, Ty)| Place {
            text: self.text.clone() + &selector,
            ty,
            ..self.clone()
        };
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
    pub closures: Vec<Helper>,
    /// The checksum that variables are mixed into.
    pub witness: Option<String>,
    /// A `usize` that differs between the iterations of the parallel loop.
    pub position: Option<String>,
    pub in_kernel: bool,
    pub loop_depth: u32,
}

impl Scope {
    pub fn roots(&self) -> BTreeSet<String> {
        self.places.iter().map(|place| place.root.clone()).collect()
    }

    /// Leaves these variables as a shared borrow of them would.
    pub fn freeze(&mut self, is_borrowed: impl Fn(&str) -> bool) {
        self.places
            .retain(|place| place.is_readable() || !is_borrowed(&place.root));
        self.places
            .iter_mut()
            .filter(|it| is_borrowed(&it.root))
            .for_each(|place| place.access = Access::Read);
    }

    pub fn lend(&mut self, root: &str, access: Access) {
        if access == Access::Read {
            self.freeze(|it| it == root)
        } else {
            self.hide(root)
        }
    }

    pub fn hide(&mut self, root: &str) {
        self.places.retain(|place| place.root != root);
    }
}
