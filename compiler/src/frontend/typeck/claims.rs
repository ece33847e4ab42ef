//! What the choice of a method or an associated constant takes for granted.
//!
//! A macro sees neither which traits are in scope nor the `impl`s outside marked modules, and either can make rustc
//! choose another member. So each choice leaves claims, which `expand::probes` has rustc confirm.

use super::body::Checker;
use super::{Def, Origin, UnitId, World};
use crate::frontend::ast::{Name, TypeKind};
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
        match method
            .function()
            .and_then(|function| function.params.first())
            .map(|(_, ty)| &ty.kind)
        {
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
        let (Origin::Marked(unit), None) = (&self.def.unit.origin, self.unknowns.traits(owner))
        else {
            return;
        };
        let claim = Claim {
            unit: *unit,
            owner: owner.clone(),
            name: name.clone(),
            fact,
        };
        if self.holds_any(owner, &|ty| self.unknowns.class(ty).is_some()) {
            self.claims.push(claim)
        } else {
            self.file(claim)
        }
    }

    /// Hands a claim about a type that is fully known to the world.
    pub fn file(&mut self, claim: Claim) {
        if self.world.is_sampling
            && self.holds_any(&claim.owner, &|ty| self.unknowns.traits(ty).is_some())
        {
            return;
        }
        let new = Claim {
            owner: self.unknowns.deep(&claim.owner),
            ..claim
        };
        let is_same = |other: &Claim| {
            (other.unit, &other.owner, &other.name.text, other.fact)
                == (new.unit, &new.owner, &new.name.text, new.fact)
        };
        if !self.world.claims.iter().any(is_same) {
            self.world.claims.push(new);
        }
    }

    fn holds_any(&self, ty: &Ty, test: &dyn Fn(&Ty) -> bool) -> bool {
        let mut found = test(ty);
        self.unknowns.shallow(ty).map_inner(|inner| {
            found |= self.holds_any(inner, test);
            inner.clone()
        });
        found
    }

    /// Claims that the member which a trait gives to a struct or enum is not hidden by one of its own.
    pub fn claim_not_inherent(&mut self, owner: &Ty, name: &Name) {
        if let Ty::Struct(_) = self.unknowns.shallow(owner) {
            self.claim(owner, name, Fact::NotInherent);
        }
    }
}

impl World {
    /// Generic code is checked where it is used, but only its own unit can probe its scope. So it is tried here with
    /// arbitrary arguments, for the claims that do not depend on them. It may not type with those, which is no error.
    pub fn sample_generics(&mut self, unit: &Def) {
        self.is_sampling = true;
        for def in unit
            .siblings()
            .filter(|sibling| sibling.function().is_some() && sibling.params().next().is_some())
        {
            let span = def.item().name.span;
            let mut checker = Checker::new(self, &def);
            let Ok(sample) = checker.instantiate(&def, Vec::new(), &[], false, span) else {
                continue;
            };
            for (param, argument) in def.params().zip(sample.arguments.iter()) {
                checker.unknowns.merge(
                    argument,
                    &if param.constant.is_some() {
                        Ty::Const(1)
                    } else {
                        Ty::F32
                    },
                );
            }
            if !sample.arguments.iter().any(|argument| {
                checker.holds_any(argument, &|ty| checker.unknowns.class(ty).is_some())
            }) {
                let sample = checker.resolved(&sample);
                let _ = self.body(&sample);
            }
        }
    }

    /// The item that defines a struct or an enum.
    pub fn definition_of(&self, ty: &Struct) -> Option<&Def> {
        self.definitions
            .iter()
            .find(|(_, definition)| std::rc::Rc::ptr_eq(definition, &ty.definition))
            .map(|(def, _)| def)
    }
}
