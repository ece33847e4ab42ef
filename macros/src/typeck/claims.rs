//! What the choice of a method or an associated constant takes for granted.
//!
//! A macro sees neither which traits are in scope nor the `impl`s outside marked modules, and either can make rustc
//! choose another member. So each choice leaves claims, which `expand::probes` has rustc confirm.

use super::body::Checker;
use super::{Def, Origin, UnitId, World};
use crate::ast::{Name, TypeKind};
use crate::types::{Struct, Ty};

pub struct Claim {
    /// The unit in whose scope the member is named.
    pub unit: UnitId,
    pub owner: Ty,
    pub name: Name,
    pub fact: Fact,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fact {
    /// The type has no member of its own by this name.
    NotInherent,
    /// The member is that of this trait of glam's.
    OfGlam(&'static str),
    /// This item of this unit is a trait in scope.
    InScope(UnitId, usize),
    /// No trait in scope has a method of this name that takes the type in this way.
    NoRival(Receiver),
}

/// How a method takes `self`, in the order in which rustc tries them on a value.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Receiver {
    Value,
    Shared,
    Mutable,
}

impl Receiver {
    pub const ALL: [Receiver; 3] = [Receiver::Value, Receiver::Shared, Receiver::Mutable];

    pub fn of(method: &Def) -> Receiver {
        match method.function().and_then(|it| it.params.first()).map(|(_, ty)| &ty.kind) {
            Some(TypeKind::Ref { mutable: true, .. }) => Receiver::Mutable,
            Some(TypeKind::Ref { .. }) => Receiver::Shared,
            _ => Receiver::Value,
        }
    }

    /// Whether rustc may try it before the other. A reference is tried as it is, and our types do not show its kind.
    pub fn may_precede(self, other: Receiver, on_reference: bool) -> bool {
        self < other || (on_reference && self != other && self != Receiver::Value)
    }
}

impl Checker<'_> {
    pub fn claim(&mut self, owner: &Ty, name: &Name, fact: Fact) {
        // A generic parameter has the members of its bounds, whatever its argument has.
        let (Origin::Marked(unit), None) = (&self.def.unit.origin, self.unknowns.traits(owner)) else { return };
        let claim = Claim { unit: *unit, owner: self.unknowns.deep(owner), name: name.clone(), fact };
        if is_open(&claim.owner) { self.claims.push(claim) } else { self.world.claim(claim) }
    }

    /// Claims that the member which a trait gives to a struct or enum is not hidden by one of its own.
    pub fn claim_not_inherent(&mut self, owner: &Ty, name: &Name) {
        if let Ty::Struct(_) = self.unknowns.shallow(owner) {
            self.claim(owner, name, Fact::NotInherent);
        }
    }
}

impl World {
    pub(super) fn claim(&mut self, new: Claim) {
        let is_same = |it: &Claim| {
            (it.unit, &it.owner, &it.name.text, it.fact) == (new.unit, &new.owner, &new.name.text, new.fact)
        };
        if !self.claims.iter().any(is_same) {
            self.claims.push(new);
        }
    }

    /// The item that defines a struct or an enum.
    pub fn definition_of(&self, ty: &Struct) -> Option<&Def> {
        self.definitions.iter().find(|(_, it)| std::rc::Rc::ptr_eq(it, &ty.definition)).map(|(def, _)| def)
    }
}

fn is_open(ty: &Ty) -> bool {
    let mut found = matches!(ty, Ty::Infer(_));
    ty.map_inner(|inner| {
        found |= is_open(inner);
        inner.clone()
    });
    found
}
