//! Sees to it that each claim about a method is confirmed: by a probe here, or by one in the unit that makes it.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::quote;

use super::gather::Gathered;
use super::regions::Probe;
use super::spelling::{Parameters, Speller};
use super::{probes, regions};
use crate::diagnostic::Diagnostic;
use crate::frontend::typeck::{Claim, Fact, World};
use crate::hash::HashSet;

pub struct Probes {
    pub code: TokenStream,
    /// The keys of the unit's own claims that the code confirms.
    pub confirmed: BTreeSet<u64>,
    /// For each call that a kernel makes and nothing confirms.
    pub errors: Vec<Diagnostic>,
}

pub fn confirm(world: &World, gathered: &Gathered) -> Option<Probes> {
    let id = gathered.id;
    let unit = &world.loaded(id)?.unit.ast;
    let mut pending = Vec::new();
    let mut written = HashSet::default();
    let mut confirmed = BTreeSet::new();
    let mut errors = Vec::new();
    for claim in &world.claims {
        let is_own = claim.unit == id;
        let is_confirmed = match is_own {
            true => Some(confirmed.contains(&claim.key)),
            false => gathered
                .has_confirmed(claim.unit, claim.key)
                .filter(|_| gathered.is_kernel),
        };
        match (&claim.fact, is_confirmed) {
            (Fact::NotOfBound, Some(true)) if gathered.is_kernel => {
                errors.push(unconfirmed(claim));
                continue;
            }
            (Fact::NotOfBound, _) | (_, Some(true) | None) => continue,
            (Fact::OfBound, _) => {
                confirmed.insert(claim.key);
                continue;
            }
            _ => {}
        }
        let parameters = match claim.fact {
            Fact::NotInherent if claim.is_sampled => Parameters::Unbounded,
            Fact::NotInherent => Parameters::Arguments,
            _ => Parameters::Named(regions::parameters_at(&unit.regions, claim.site)),
        };
        let is_for_all_instances =
            !matches!(parameters, Parameters::Arguments) || claim.within.arguments.is_empty();
        let speller = Speller {
            world,
            claim,
            parameters,
        };
        // That probe names no region's `use`s or parameters, and stands outside them all.
        let site = if claim.fact == Fact::NotInherent {
            0
        } else {
            claim.site
        };
        let region = unit
            .regions
            .iter()
            .position(|region| region.ids.contains(&site));
        let content = (
            region,
            &claim.name.text,
            &claim.fact,
            &claim.types,
            &claim.parameters,
            claim.is_sampled,
        );
        if !written.contains(&content) {
            let can_probe = is_own || claim.fact == Fact::NotInherent;
            let Some(probe) = can_probe.then(|| probes::write(&speller, unit)).flatten() else {
                errors
                    .extend((gathered.is_kernel && !claim.is_sampled).then(|| unconfirmed(claim)));
                continue;
            };
            pending.push(Probe {
                site,
                statements: probe,
                bound: probes::bound(&speller),
            });
            written.insert(content);
        }
        confirmed.extend((is_own && is_for_all_instances).then_some(claim.key));
    }
    let nested = regions::nest(&unit.regions, id, pending);
    let code = (!nested.is_empty())
        .then(|| quote!(#[allow(warnings)] const _: () = { fn probes() { #nested } };));
    Some(Probes {
        code: code.unwrap_or_default(),
        confirmed,
        errors,
    })
}

fn unconfirmed(claim: &Claim) -> Diagnostic {
    let name = &claim.name.text;
    Diagnostic::new(
        claim.name.span,
        format!("a kernel cannot make sure that this is the `{name}` that rustc takes"),
        format!(
            "name its trait, as in `Trait::{name}(..)`, or give the receiver's type in a `let`"
        ),
    )
}
