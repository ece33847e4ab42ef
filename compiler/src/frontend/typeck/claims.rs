//! What the choice of a method or an associated constant takes for granted.
//!
//! A macro sees neither which traits are in scope nor the `impl`s outside marked modules, and either can make rustc
//! choose another member. So each choice leaves claims, which `expand::probes` has rustc confirm. Only a unit's own
//! expansion can probe its scope. It hands on the keys of what it has probed, and a kernel that relies on any other
//! claim about that unit is refused.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use super::body::Checker;
use super::parameters::Parameter;
use super::receivers::Step;
use super::{Def, Origin, UnitId, World};
use crate::frontend::ast::{ImplRole, Name};
use crate::types::{Struct, Ty};

pub struct Claim {
    /// The unit in whose scope the member is named, and the id of the call or path that names it.
    pub unit: UnitId,
    pub site: u32,
    pub name: Name,
    pub fact: Fact,
    /// The type that has the member, and the arguments of its trait. `Ty::Infer` is an index into `parameters`.
    pub types: Vec<Ty>,
    /// Each with the argument that it had.
    pub parameters: Vec<(Parameter, Ty)>,
    /// The item that makes the call, with its arguments.
    pub within: Def,
    /// The `impl` that was chosen, as an item of its unit and its index there.
    pub block: Option<(Def, usize)>,
    /// Whether those arguments are made up.
    pub is_sampled: bool,
    /// The same for all arguments that lead to the same choice.
    pub key: u64,
}

#[derive(Clone, Hash, PartialEq, Eq)]
pub enum Fact {
    /// The type has no member of its own by this name.
    NotInherent,
    /// The type's own member from this unit is not private here, and the bounds of its `impl` hold.
    Inherent(UnitId),
    /// The member is that of the trait with this path, in `core` or `glam`.
    OfTrait(&'static str),
    /// This item of this unit is a trait in scope, and the type has it.
    InScope(UnitId, usize),
    /// The receiver is a generic parameter, and a bound gives it the method. Only a sample claims this, and needs no probe.
    OfBound,
    /// The receiver in an instance of generic code is no such parameter. It has the key of the claim that refutes it.
    NotOfBound,
    /// No trait in scope has a method of this name that takes any of these. For an iterator, the name of the method or
    /// range that made it may be known.
    NoRival(Vec<Step>, Option<String>),
}

/// A claim about types that may not be fully known yet.
pub struct Pending {
    site: u32,
    name: Name,
    fact: Fact,
    types: Vec<Ty>,
    chosen: Option<Def>,
}

impl Checker<'_> {
    /// About the member that is named at `self.site`.
    pub fn claim(&mut self, types: &[Ty], name: &Name, fact: Fact, chosen: Option<&Def>) {
        // What the signatures and types of other units name is for those units to claim.
        if !self.def.is_marked() || !Rc::ptr_eq(&self.def.unit, &self.checked.unit) {
            return;
        }
        let pending = Pending {
            site: self.site,
            name: name.clone(),
            fact,
            types: types.to_vec(),
            chosen: chosen.cloned(),
        };
        if self.is_open(&pending) {
            self.claims.push(pending)
        } else {
            self.file(pending)
        }
    }

    /// Claims that the member which this trait of std's gives to a type is not hidden by one of that type's own.
    pub fn claim_of_std(&mut self, types: &[Ty], name: &Name, of: &'static str) {
        if self.unknowns.parameter_of(&types[0]).is_none() {
            self.claim_not_inherent(&types[0], name);
        } else if self.has_other_bounds() {
            // The members of its bounds are to a generic parameter what its own are to a struct.
            self.claim(types, name, Fact::OfTrait(of), None);
        }
    }

    /// An instance can lose track of a parameter, and would then take its argument's method for that of its bound.
    pub fn claim_about_bounds(&mut self, receiver: &Ty, name: &Name) {
        let is_parameter = self.unknowns.traits(receiver).is_some();
        let fact = match (self.is_sampling, is_parameter) {
            (true, true)
                if self.of_bounds(receiver, name).is_some() || self.has_unmarked_bounds() =>
            {
                Fact::OfBound
            }
            (false, false) if !self.checked.arguments.is_empty() => Fact::NotOfBound,
            _ => return,
        };
        self.claim(&[Ty::unit()], name, fact, None);
    }

    pub fn claim_not_inherent(&mut self, owner: &Ty, name: &Name) {
        // Generic code passes over an `impl` for this instance alone, which leaves no room for one for all instances.
        let is_own = |role: &ImplRole| matches!(role, ImplRole::Inherent);
        if let (Ty::Struct(_), None) = (self.unknowns.shallow(owner), self.unknowns.traits(owner))
            && (self.is_sampling || self.fitting(owner, name, is_own).is_empty())
        {
            self.claim(std::slice::from_ref(owner), name, Fact::NotInherent, None);
        }
    }

    /// Hands the claims whose types are known by now to the world.
    pub fn file_claims(&mut self) {
        for pending in std::mem::take(&mut self.claims) {
            if !self.is_open(&pending) {
                self.file(pending);
            }
        }
    }

    fn is_open(&self, pending: &Pending) -> bool {
        let is_unknown = |ty: &Ty| self.unknowns.class(ty).is_some();
        let mut types = pending.types.iter();
        types.any(|ty| self.holds_any(ty, &is_unknown))
    }

    pub fn holds_any(&self, ty: &Ty, test: &dyn Fn(&Ty) -> bool) -> bool {
        let mut found = test(ty);
        self.unknowns.shallow(ty).map_inner(|inner| {
            found |= self.holds_any(inner, test);
            inner.clone()
        });
        found
    }

    fn file(&mut self, pending: Pending) {
        let Origin::Marked(unit) = self.checked.unit.origin else {
            return;
        };
        let key = self.key_of(&pending);
        let is_new = self
            .world
            .claimed
            .insert((unit, key, pending.fact == Fact::NotOfBound));
        // Where generic code cannot be probed for that fact, each of its instances is.
        if !is_new && pending.fact != Fact::NotInherent {
            return;
        }
        let mut parameters = Vec::new();
        let types = pending.types.iter();
        let types = Vec::from_iter(types.map(|ty| self.with_marks(ty, &mut parameters)));
        let block = pending
            .chosen
            .and_then(|chosen| match chosen.declaring_trait() {
                Some(of) => self.impls_for(&of, &pending.types, pending.name.span).pop(),
                None => chosen.item().within.map(|index| (chosen, index)),
            });
        let within = self.resolved(&self.checked);
        self.world.claims.push(Claim {
            unit,
            site: pending.site,
            name: pending.name,
            fact: pending.fact,
            types,
            parameters,
            within,
            block,
            is_sampled: self.is_sampling,
            key,
        });
    }

    fn key_of(&self, pending: &Pending) -> u64 {
        let mut hasher = DefaultHasher::new();
        if matches!(pending.fact, Fact::OfBound | Fact::NotOfBound) {
            return u64::from(pending.site);
        }
        (pending.site, &pending.fact).hash(&mut hasher);
        let owner = &pending.types[0];
        match self.unknowns.shallow(owner) {
            _ if self.unknowns.parameter_of(owner).is_some() => {}
            Ty::Struct(own) => own.definition.name.hash(&mut hasher),
            plain @ (Ty::Scalar(_) | Ty::Vector(..) | Ty::Matrix(_)) => plain.hash(&mut hasher),
            other => std::mem::discriminant(&other).hash(&mut hasher),
        }
        hasher.finish()
    }

    /// The type, resolved but for its generic parameters.
    fn with_marks(&self, ty: &Ty, parameters: &mut Vec<(Parameter, Ty)>) -> Ty {
        let Some(parameter) = self.unknowns.parameter_of(ty) else {
            let ty = self.unknowns.shallow(ty);
            return ty.map_inner(|inner| self.with_marks(inner, parameters));
        };
        let known = parameters.iter().position(|(known, _)| *known == parameter);
        Ty::Infer(known.unwrap_or_else(|| {
            parameters.push((parameter, self.unknowns.deep(ty)));
            parameters.len() - 1
        }) as u32)
    }
}

impl World {
    /// The item that defines a struct or an enum.
    pub fn definition_of(&self, ty: &Struct) -> Option<&Def> {
        self.definitions
            .iter()
            .find(|(_, definition)| Rc::ptr_eq(definition, &ty.definition))
            .map(|(def, _)| def)
    }
}
