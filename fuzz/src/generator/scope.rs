//! What generated code may name and do at some point, so that it passes the borrow checker and has no races.

use std::collections::BTreeSet;

use super::calls::Helper;
use super::sizes::{Size, Volume};
use crate::types::Ty;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// Iterations share it, and may only combine it with a value by this operator or method.
    Update(&'static str),
    /// They may only store to it, at computed indices.
    Scatter,
    /// They may only take old values from it: by `fetch_add` of one amount, or by `exchange` if there is none. Which
    /// of them gets which is open, so all are hashed alike, with the salt, and added up.
    OldValues {
        amount: Option<u32>,
        salt: u32,
    },
}

impl Access {
    pub fn borrow(self) -> &'static str {
        if self == Access::Write { "&mut " } else { "&" }
    }
}

/// What is known of how many elements a place has.
#[derive(Clone, PartialEq)]
pub enum Extent {
    /// It has no index.
    One,
    /// Enough for every affine index of the kernel.
    Long,
    /// More than any of the kernel's `keys`.
    Short,
    AtMost(Size),
    /// The product of these.
    Exactly(Vec<Size>),
    /// A long buffer whose indices are chosen with no care for conflicts.
    Wild,
}

/// A variable, a slice's elements, those that an iteration owns, or a part of any of them.
#[derive(Clone)]
pub struct Place {
    /// The variable that using it borrows.
    pub root: String,
    /// It has an `@` for the index, if it takes one.
    pub text: String,
    pub ty: Ty,
    pub access: Access,
    pub extent: Extent,
}

impl Place {
    pub fn variable(name: &str, ty: &Ty, access: Access) -> Place {
        Place {
            root: name.into(),
            text: name.into(),
            ty: ty.clone(),
            access,
            extent: Extent::One,
        }
    }

    pub fn reference(name: &str, ty: &Ty, access: Access) -> Place {
        Place {
            text: format!("(*{name})"),
            ..Place::variable(name, ty, access)
        }
    }

    pub fn slice(name: &str, element: &Ty, access: Access, extent: Extent) -> Place {
        Place {
            text: format!("{name}[@]"),
            extent,
            ..Place::variable(name, element, access)
        }
    }

    pub fn with_access(self, access: Access) -> Place {
        Place { access, ..self }
    }

    /// The elements at an index, which has an `@` of its own if they are several.
    pub fn at(self, index: &str, extent: Extent) -> Place {
        Place {
            text: self.text.replace('@', index),
            extent,
            ..self
        }
    }

    pub fn is_indexed(&self) -> bool {
        self.extent != Extent::One
    }

    /// Whether it is reached through an index or a reference, and so outlives the code that names it.
    pub fn is_in_memory(&self) -> bool {
        self.text.contains(['[', '*'])
    }

    pub fn is_whole_slice(&self) -> bool {
        self.text.strip_prefix(&self.root) == Some("[@]") && self.extent != Extent::Wild
    }

    /// The elements as a slice, if they lie side by side.
    pub fn as_slice(&self) -> Option<String> {
        if self.is_whole_slice() || self.is_array() {
            return Some(self.text.trim_end_matches("[@]").into());
        }
        let start = self.text.strip_suffix(" + @]")?;
        Some(format!("{start}..][..{}]", self.len()))
    }

    /// The expression for the number of elements.
    pub fn len(&self) -> String {
        match &self.extent {
            Extent::One => format!("{}usize", self.ty.parts().len()),
            Extent::Exactly(sizes) => Size::product(sizes).to_string(),
            _ => format!("{}.len()", self.root),
        }
    }

    /// A bound on that number.
    pub fn bound(&self) -> Size {
        match &self.extent {
            Extent::One => Size::constant(self.ty.parts().len()),
            Extent::Long | Extent::Wild => Size::long(),
            Extent::Short => Size::short(),
            Extent::AtMost(size) => size.clone(),
            Extent::Exactly(sizes) => Size::product(sizes),
        }
    }

    pub fn is_array(&self) -> bool {
        !self.is_indexed() && matches!(self.ty, Ty::Array(..))
    }

    /// The type of the elements of a slice or an array.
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
        matches!(self.access, Access::Read | Access::Write)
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

/// A `usize` that a loop around the code runs through.
#[derive(Clone)]
pub struct Axis {
    pub text: String,
    /// It is less than this.
    pub bound: Size,
    /// A slice whose length it is less than.
    pub within: Option<String>,
    /// Whether it leaves out the first and the last below its bound.
    pub has_margin: bool,
}

impl Axis {
    pub fn new(text: impl Into<String>, bound: &Size) -> Axis {
        Axis {
            text: text.into(),
            bound: bound.clone(),
            within: None,
            has_margin: false,
        }
    }
}

/// How the code at some point is run.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Level {
    /// Once. A `for` here is parallel.
    #[default]
    Outer,
    /// Once for each group.
    Group,
    /// By one iteration or thread, in order.
    Inner,
}

#[derive(Clone)]
pub struct Scope {
    pub places: Vec<Place>,
    /// From the outermost.
    pub axes: Vec<Axis>,
    /// The sizes that loops further in should run to, as the places here were laid out for them.
    pub plan: Vec<Size>,
    /// The sizes that an assertion has shown not to be zero.
    pub positive: Vec<Size>,
    /// Such as `break 'l1`, each with the type of the value that it takes.
    pub jumps: Vec<(String, Option<Ty>)>,
    /// Statements that add the `u32` in their hole to a collection.
    pub sinks: Vec<String>,
    pub closures: Vec<Helper>,
    /// The checksum that variables are mixed into.
    pub witness: Option<String>,
    /// A `usize` that differs between the iterations of the parallel loop.
    pub position: Option<String>,
    /// Within an `#[independent]` loop, how many of the axes are its own or further out.
    pub trusted_axes: Option<usize>,
    pub level: Level,
    /// Whether the kernel's parameters can be named.
    pub in_kernel: bool,
    pub in_closure: bool,
    pub loop_depth: u32,
    /// How often the code runs.
    pub volume: Volume,
}

impl Default for Scope {
    fn default() -> Scope {
        Scope {
            places: Vec::new(),
            axes: Vec::new(),
            plan: Vec::new(),
            positive: Vec::new(),
            jumps: Vec::new(),
            sinks: Vec::new(),
            closures: Vec::new(),
            witness: None,
            position: None,
            trusted_axes: None,
            level: Level::Outer,
            in_kernel: false,
            in_closure: false,
            loop_depth: 0,
            volume: Volume::ONE,
        }
    }
}

impl Scope {
    pub fn is_outer(&self) -> bool {
        self.level == Level::Outer
    }

    /// Whether code here may print, push and write to the kernel's log.
    pub fn is_kernel_body(&self) -> bool {
        self.in_kernel && !self.in_closure
    }

    pub fn enter_closure(&mut self, result: &Ty) {
        self.jumps = vec![("return".into(), Some(result.clone()))];
        self.in_closure = true;
        if self.level == Level::Group {
            self.level = Level::Inner;
        }
    }

    pub fn roots(&self) -> BTreeSet<String> {
        self.places.iter().map(|place| place.root.clone()).collect()
    }

    /// Leaves these variables as a shared borrow of them would.
    pub fn freeze(&mut self, is_borrowed: impl Fn(&str) -> bool) {
        self.places
            .retain(|place| place.is_readable() || !is_borrowed(&place.root));
        self.places
            .iter_mut()
            .filter(|place| is_borrowed(&place.root))
            .for_each(|place| place.access = Access::Read);
    }

    pub fn lend(&mut self, root: &str, access: Access) {
        if access == Access::Read {
            self.freeze(|other| other == root)
        } else {
            self.hide(root)
        }
    }

    pub fn hide(&mut self, root: &str) {
        self.places.retain(|place| place.root != root);
    }
}
