//! Finds methods, associated functions and associated constants, in the order in which rustc does.

use std::rc::Rc;

use super::body::Checker;
use super::claims::Fact;
use super::receivers::{Receiver, Taking};
use super::{Def, Origin, World};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{ImplRole, Name, Type};
use crate::frontend::builtins;
use crate::types::Ty;

pub const IMPL_HELP: &str = "put the `impl` into a #[device] mod from which the kernel names something, such as its type or trait";

/// What std's traits give to a generic parameter, and the library has.
pub const OF_STD_TRAITS: [&str; 5] = ["min", "max", "clamp", "cmp", "partial_cmp"];

impl World {
    /// A member of a trait, or of one that it builds on.
    pub(super) fn trait_member(&mut self, of: &Def, name: &str) -> Option<Def> {
        let mut traits = self.with_supertraits(of).into_iter();
        traits.find_map(|of| of.member_of(of.declaration()?, name))
    }

    pub(super) fn with_supertraits(&mut self, of: &Def) -> Vec<Def> {
        let mut traits = vec![of.clone()];
        let mut next = 0;
        while let Some(current) = traits.get(next).cloned() {
            let above = current
                .declaration()
                .map(|block| self.supertraits(&current, block));
            for parent in above.into_iter().flatten() {
                if !traits.contains(&parent) {
                    traits.push(parent);
                }
            }
            next += 1;
        }
        traits
    }
}

impl Checker<'_> {
    /// A method has a `receiver`, which is the owner or a reference to it.
    pub fn member(
        &mut self,
        owner: &Ty,
        name: &Name,
        arguments: &[Type],
        receiver: Option<&Ty>,
    ) -> Result<Def> {
        let span = name.span;
        let ty = match self.unknowns.traits(owner) {
            // The made-up argument has no order.
            Some(_) if self.is_sampling && name.text == "cmp" => Ty::I32,
            _ => self.unknowns.deep(owner),
        };
        if let Some(member) = self.of_bounds(owner, name) {
            return self.of_trait(&member, owner, &[], arguments, span);
        } else if self.unknowns.traits(owner).is_some()
            && !(ty.lane().is_some() && OF_STD_TRAITS.contains(&&*name.text))
        {
            return Err(self.not_in_bounds(name));
        }
        let own = match self.inherent(owner, name).pop() {
            Some(def) => Some(self.for_owner(&def, owner, arguments, span)?),
            None => self.world.built_in(&ty, name)?,
        };
        let mut offered = self.offered_by_traits(owner, name);
        // What only the kernel names must not change what a helper means.
        let is_near = |member: &Def| self.world.reaches(&self.def, member);
        if own.is_some() || offered.iter().any(is_near) {
            offered.retain(is_near);
        }
        let of_glam = builtins::trait_of(&ty, &name.text);
        let on_reference = receiver.map(|ty| matches!(self.unknowns.shallow(ty), Ty::Ref(_)));
        // rustc tries each way of taking the receiver in turn, with the methods of traits too.
        let precedes = |way: Receiver, own: &Def| {
            on_reference
                .is_some_and(|is_reference| way.may_precede(Receiver::of(own), is_reference))
        };
        // Of two traits only one can be in scope. In generic code, no claim would tell which.
        let is_rival =
            |own: &Def, other: &Def| of_glam.is_some() || precedes(Receiver::of(other), own);
        let subject = std::slice::from_ref(owner);
        Ok(match (own, &offered[..]) {
            (Some(own), others) if !others.iter().any(|other| is_rival(&own, other)) => {
                match (&own.unit.origin, of_glam) {
                    (_, Some(of)) => self.claim(subject, name, Fact::OfTrait(of), None),
                    (Origin::Marked(unit), _) if self.may_not_apply(&own) => {
                        self.claim(subject, name, Fact::Inherent(*unit), Some(&own))
                    }
                    (Origin::BuiltIn { .. }, _) if self.unknowns.traits(owner).is_some() => {
                        let of = if name.text == "partial_cmp" {
                            "cmp::PartialOrd"
                        } else {
                            "cmp::Ord"
                        };
                        self.claim_of_std(subject, name, of)
                    }
                    _ => {}
                }
                own
            }
            (own, [member])
                if own.is_none() || (of_glam.is_some() && self.def.arguments.is_empty()) =>
            {
                let chosen = self.of_trait(member, owner, &[], arguments, span)?;
                if let Some((unit, index)) = member.declaring_trait().and_then(|of| of.address()) {
                    let types = &chosen.arguments[..chosen.inherited()];
                    self.claim(types, name, Fact::InScope(unit, index), Some(&chosen));
                }
                self.claim_not_inherent(owner, name);
                chosen
            }
            (None, []) => return Err(no_member(&ty, name)),
            _ => {
                let message = format!("`{ty}` has more than one `{}`", name.text);
                let help = format!("name its trait or type, as in `Trait::{}(..)`", name.text);
                return Err(Diagnostic::new(span, message, help));
            }
        })
    }

    /// Whether rustc may pass over a type's own member: for being private, or for the bounds of its `impl`.
    fn may_not_apply(&self, member: &Def) -> bool {
        member.inherited() > 0 || !Rc::ptr_eq(&member.unit, &self.def.unit)
    }

    /// How a method that `member` has found takes its receiver.
    pub fn taking(&self, method: &Def, owner: &Ty, name: &Name) -> Taking {
        let is_ordered = self
            .unknowns
            .shallow(owner)
            .as_scalar()
            .is_some_and(|scalar| !scalar.is_float());
        let is_of_trait =
            is_ordered || self.unknowns.traits(owner).is_some() || name.text == "partial_cmp";
        match Receiver::of(method) {
            way if !method.is_marked() && is_of_trait && OF_STD_TRAITS.contains(&&*name.text) => {
                Taking::AnyReference(way)
            }
            way => Taking::Own(way),
        }
    }

    pub fn not_in_bounds(&self, name: &Name) -> Diagnostic {
        let message = format!(
            "`{}` belongs to no #[device] trait among this type's bounds",
            name.text
        );
        Diagnostic {
            // With no bounds but std's, a bound is missing, and rustc says so.
            reported_elsewhere: !self.has_other_bounds(),
            ..Diagnostic::new(
                name.span,
                message,
                "mark the trait, in a #[device] mod with its `impl`s",
            )
        }
    }

    /// Whether the user has given the type a member that hides one of std's.
    pub fn has_own(&mut self, owner: &Ty, name: &Name) -> bool {
        self.of_bounds(owner, name).is_some()
            || (self.unknowns.class(owner).is_none()
                && self.unknowns.traits(owner).is_none()
                && !self.inherent(owner, name).is_empty())
    }

    /// In generic code, an `impl` for one argument alone does not count.
    fn inherent(&mut self, owner: &Ty, name: &Name) -> Vec<Def> {
        let mut members = self.fitting(owner, name, |role| matches!(role, ImplRole::Inherent));
        members.retain(|member| {
            self.would(|checker| {
                let def = checker.instantiate(member, Vec::new(), &[], false, name.span)?;
                let written = checker.owner(&def, name.span)?;
                Ok(!checker.is_narrower(&written, owner))
            })
        });
        members
    }

    pub fn of_bounds(&mut self, owner: &Ty, name: &Name) -> Option<Def> {
        self.unknowns
            .traits(owner)?
            .iter()
            .find_map(|of| self.world.trait_member(of, &name.text))
    }

    fn offered_by_traits(&mut self, owner: &Ty, name: &Name) -> Vec<Def> {
        let mut members = self.members_named(name);
        members.retain(|member| {
            member.declaring_trait().is_some_and(|of| {
                !self
                    .impls_for(&of, std::slice::from_ref(owner), name.span)
                    .is_empty()
            })
        });
        members
    }

    fn members_named(&mut self, name: &Name) -> Vec<Def> {
        let _ = self.world.load_all(name.span);
        self.world
            .members
            .get(&name.text)
            .cloned()
            .unwrap_or_default()
    }

    /// The members of this name in the `impl`s that could be for this type.
    pub fn fitting(
        &mut self,
        owner: &Ty,
        name: &Name,
        role: impl Fn(&ImplRole) -> bool,
    ) -> Vec<Def> {
        let mut members = self.members_named(name);
        members.retain(|member| {
            member.block().is_some_and(|block| role(&block.role))
                && self.would(|checker| {
                    checker
                        .for_owner(member, owner, &[], name.span)
                        .map(|_| true)
                })
        });
        members
    }

    /// A member of an `impl`, with the arguments that make that `impl` one for this type.
    pub fn for_owner(
        &mut self,
        member: &Def,
        owner: &Ty,
        arguments: &[Type],
        span: Span,
    ) -> Result<Def> {
        let inherited = (0..member.inherited()).map(|_| self.fresh(span)).collect();
        let def = self.instantiate(member, inherited, arguments, false, span)?;
        let found = self.owner(&def, span)?;
        self.unknowns.unify(&found, owner, span).map(|()| def)
    }

    /// The type that `Self` stands for.
    pub fn owner(&mut self, def: &Def, span: Span) -> Result<Ty> {
        let block = def
            .block()
            .ok_or_else(|| Diagnostic::new(span, "a kernel cannot use `Self` here", IMPL_HELP))?;
        self.within(def, span, |checker| checker.written(&block.owner))
    }
}

/// For a member that the source names as std's, where the type or its bounds have another of that name.
pub fn not_of_std(name: &Name) -> Diagnostic {
    let message = format!(
        "a kernel cannot use std's `{}` for a type that has another",
        name.text
    );
    Diagnostic::new(name.span, message, "write it with operators")
}

fn no_member(owner: &Ty, name: &Name) -> Diagnostic {
    let similar =
        |known: &&str| known.contains(&name.text) || name.text.ends_with(&format!("_{known}"));
    let help = match (owner, builtins::names(owner).filter(similar).min_by_key(|known| known.len())) {
        (Ty::Slice(_) | Ty::Vec(_), _) if ["push", "pop", "insert", "remove", "extend", "resize", "clear"].contains(&&*name.text) => {
            "a `Vec` keeps its length here; make it long enough, and count the elements in use (in a parallel loop, with `fetch_add`)".into()
        }
        (Ty::Slice(_) | Ty::Vec(_) | Ty::Array(..), _) if name.text.starts_with("sort") => {
            "a kernel sorts only arrays, with `sort`, `sort_unstable`, `sort_by` or `sort_by_key`".into()
        }
        (Ty::Slice(_) | Ty::Vec(_) | Ty::Array(..), _) => "write it with indices, or in a `for` loop".into(),
        (Ty::Iter(_), _) if ["sum", "product"].contains(&&*name.text) => "a kernel does not see `impl`s of `Sum` or `Product`; use `fold`".into(),
        (Ty::Iter(_), _) => "write a `for` loop".into(),
        (Ty::Option(_), _) => "use `match`".into(),
        (Ty::Struct(own), _) if builtins::TYPES.iter().all(|(known, _)| *known != own.definition.name) => IMPL_HELP.into(),
        (_, known) => {
            let known = known.map_or(String::new(), |known| format!("there is `{known}`; or "));
            format!("{known}write it as a #[device] function; or, if a #[device] trait has it, call `Trait::{}(..)`", name.text)
        }
    };
    Diagnostic::new(
        name.span,
        format!("a kernel cannot use `{}` of `{owner}`", name.text),
        help,
    )
}
