//! Finds methods, associated functions and associated constants, in the order in which rustc does.

use super::body::Checker;
use super::claims::{Fact, Receiver};
use super::{Def, World};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{Bound, ImplRole, Name, Type};
use crate::frontend::builtins;
use crate::types::{Scalar, Ty};

pub const IMPL_HELP: &str = "put the `impl` into a #[device] mod from which the kernel names something, such as its type or trait";

/// What std's traits give to a generic parameter, and the library has.
const OF_STD_TRAITS: [&str; 5] = ["min", "max", "clamp", "cmp", "partial_cmp"];

impl World {
    /// A member of a trait, or of one that it builds on.
    pub(super) fn trait_member(&mut self, of: &Def, name: &str) -> Option<Def> {
        let mut traits = vec![of.clone()];
        for next in 0.. {
            let current = traits.get(next)?.clone();
            let block = current.declaration()?;
            if let Some(member) = current.member_of(block, name) {
                return Some(member);
            }
            let above = self.supertraits(&current, block);
            traits.extend(Vec::from_iter(
                above.into_iter().filter(|parent| !traits.contains(parent)),
            ));
        }
        None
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
        let ty = self.unknowns.deep(owner);
        if let Some(member) = self.of_bounds(owner, name) {
            return self.of_trait(&member, owner, &[], arguments, span);
        } else if self.unknowns.traits(owner).is_some()
            && !(ty.lane().is_some() && OF_STD_TRAITS.contains(&&*name.text))
        {
            let message = format!(
                "`{}` belongs to no #[device] trait among this type's bounds",
                name.text
            );
            let error = Diagnostic::new(
                span,
                message,
                "mark the trait, in a #[device] mod with its `impl`s",
            );
            // With no bounds but std's, a bound is missing, and rustc says so.
            let reported_elsewhere = !self
                .def
                .bounds()
                .any(|(_, bound)| matches!(bound, Bound::Trait(_)));
            return Err(Diagnostic {
                reported_elsewhere,
                ..error
            });
        }
        let own = match self
            .fitting(owner, name, |role| matches!(role, ImplRole::Inherent))
            .pop()
        {
            Some(def) => Some(self.for_owner(&def, owner, arguments, span)?),
            None => self.world.built_in(&ty, name)?,
        };
        let offered = self.offered_by_traits(owner, name);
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
        let chosen = match (own, &offered[..]) {
            (Some(own), others) if !others.iter().any(|other| is_rival(&own, other)) => {
                of_glam
                    .into_iter()
                    .for_each(|of| self.claim(owner, name, Fact::OfGlam(of)));
                own
            }
            (own, [member])
                if own.is_none() || (of_glam.is_some() && self.def.arguments.is_empty()) =>
            {
                // A trait with parameters may have several `impl`s for the type, between which no probe could choose.
                let of = member
                    .declaring_trait()
                    .filter(|_| member.inherited() == 1)
                    .and_then(|of| of.address());
                of.into_iter()
                    .for_each(|(unit, index)| self.claim(owner, name, Fact::InScope(unit, index)));
                self.claim_not_inherent(owner, name);
                self.of_trait(member, owner, &[], arguments, span)?
            }
            (None, []) => return Err(no_member(&ty, name)),
            _ => {
                let message = format!("`{ty}` has more than one `{}`", name.text);
                let help = format!("name its trait or type, as in `Trait::{}(..)`", name.text);
                return Err(Diagnostic::new(span, message, help));
            }
        };
        // std gives these to references too, with the same meaning.
        if chosen.is_marked()
            || !OF_STD_TRAITS.contains(&&*name.text)
            || ty.lane().is_some_and(Scalar::is_float)
        {
            let earlier = Receiver::ALL
                .into_iter()
                .filter(|way| precedes(*way, &chosen));
            earlier.for_each(|way| self.claim(owner, name, Fact::NoRival(way)));
        }
        Ok(chosen)
    }

    /// Whether the user has given the type a member that hides one of std's.
    pub fn has_own(&mut self, owner: &Ty, name: &Name) -> bool {
        self.of_bounds(owner, name).is_some()
            || (self.unknowns.class(owner).is_none()
                && self.unknowns.traits(owner).is_none()
                && !self
                    .fitting(owner, name, |role| matches!(role, ImplRole::Inherent))
                    .is_empty())
    }

    fn of_bounds(&mut self, owner: &Ty, name: &Name) -> Option<Def> {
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
