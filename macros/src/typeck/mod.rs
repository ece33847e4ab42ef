//! Gives every expression its type, as rustc does.
//!
//! rustc checks the same code, so this stage need not find faults in it: it only has to agree with rustc on valid
//! Rust. Items are read and checked on demand, once each.

mod body;
mod calls;
mod constants;
mod expr;
mod generic;
mod impls;
mod infer;
mod items;
mod operators;
mod patterns;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use proc_macro2::TokenStream;

use crate::ast::{self, ExprId, LocalId};
use crate::diagnostic::{Diagnostic, Span};
use crate::library;
use crate::types::Ty;

pub use calls::{Callee, Intrinsic};
pub use generic::{Adaptor, Consumer, OptionMethod, SliceMethod};
pub use items::{FreeFunction, Named};

/// Identifies a marked item in every crate.
pub type UnitId = u64;

/// A marked item, as its macro delivered it.
#[derive(Clone)]
pub struct Source {
    /// `None` if it has an error, which was reported at its definition.
    pub tokens: Option<TokenStream>,
    /// For each import, the marked item that it names: a unit, and an index among its items.
    pub imports: Vec<Option<(UnitId, usize)>>,
}

/// Everything that one marked item can reach.
#[derive(Default)]
pub struct World {
    sources: HashMap<UnitId, Source>,
    units: HashMap<UnitId, Def>,
    built_ins: HashMap<(Ty, String), Option<Def>>,
    types: HashMap<Def, Ty>,
    /// The definition of each struct.
    homes: HashMap<Ty, Def>,
    signatures: HashMap<Def, Rc<Signature>>,
    bodies: HashMap<Def, Rc<Body>>,
    /// What was taken for granted about each unmarked import, for rustc to confirm.
    pub assumptions: Vec<(UnitId, usize, Assumption)>,
    depth: usize,
}

#[derive(Clone, PartialEq)]
pub enum Assumption {
    GlamType(String),
    Function(FreeFunction),
    /// A scalar constant. One that is only cast may have any scalar type.
    Constant(Option<Ty>),
}

pub struct Unit {
    pub ast: ast::Unit,
    pub origin: Origin,
}

pub enum Origin {
    Marked(UnitId),
    BuiltIn { owner: Ty, meaning: library::Meaning },
}

/// An item.
#[derive(Clone)]
pub struct Def {
    pub unit: Rc<Unit>,
    index: usize,
}

pub struct Signature {
    pub params: Vec<Ty>,
    pub result: Ty,
}

/// The types in a function's body or a constant's value.
#[derive(Default)]
pub struct Body {
    pub exprs: HashMap<ExprId, Ty>,
    pub locals: HashMap<LocalId, Ty>,
    /// The type of each `for` loop's items.
    pub items: HashMap<ExprId, Ty>,
    pub callees: HashMap<ExprId, Callee>,
}

impl World {
    pub fn new(sources: HashMap<UnitId, Source>) -> World {
        World { sources, ..World::default() }
    }

    pub fn loaded(&self, id: UnitId) -> Option<&Def> {
        self.units.get(&id)
    }

    /// Checks every item of a unit, used or not.
    pub fn check_unit(&mut self, def: &Def) -> Result<(), Diagnostic> {
        for index in 0..def.unit.ast.items.len() {
            let def = def.sibling(index);
            match def.item().kind {
                ast::ItemKind::Function(_) | ast::ItemKind::Const { .. } => drop(self.body(&def)?),
                _ => drop(self.defined_type(&def)?),
            }
        }
        Ok(())
    }
}

impl Def {
    pub fn item(&self) -> &ast::Item {
        &self.unit.ast.items[self.index]
    }

    pub fn function(&self) -> Option<&ast::Function> {
        if let ast::ItemKind::Function(function) = &self.item().kind { Some(function) } else { None }
    }

    fn sibling(&self, index: usize) -> Def {
        Def { unit: self.unit.clone(), index }
    }
}

impl PartialEq for Def {
    fn eq(&self, other: &Def) -> bool {
        Rc::ptr_eq(&self.unit, &other.unit) && self.index == other.index
    }
}

impl Eq for Def {}

impl Hash for Def {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (Rc::as_ptr(&self.unit), self.index).hash(state);
    }
}

/// An error that rustc finds too, and words better.
fn invalid(span: Span, what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::reported_elsewhere(span, format!("Vitric cannot type this code: {what}; try a type annotation"))
}
