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

/// Stands among the keys of a unit in a block. Only that block can name the unit, so the kernels that use it see
/// the same private members, and can probe its instances.
const IN_BLOCK: u64 = u64::MAX;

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
    confirmed.extend((unit.has_generics() && !gathered.is_in_module).then_some(IN_BLOCK));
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
            Fact::NotInherent if !claim.is_sampled => Parameters::Arguments,
            _ => Parameters::Named(regions::parameters_at(&unit.regions, claim.site)),
        };
        let is_for_all_instances =
            !matches!(parameters, Parameters::Arguments) || claim.within.arguments.is_empty();
        let speller = Speller {
            world,
            claim,
            parameters,
        };
        let mut regions = unit.regions.iter();
        let region = regions.position(|region| is_own && region.ids.contains(&claim.site));
        let content = (
            claim.unit,
            region,
            &claim.name.text,
            &claim.fact,
            &claim.types,
            &claim.parameters,
            claim.is_sampled,
        );
        if !written.contains(&content) {
            let is_not_inherent = claim.fact == Fact::NotInherent;
            let can_probe = is_own
                || (is_not_inherent && gathered.has_confirmed(claim.unit, IN_BLOCK) == Some(true));
            let probe = can_probe.then(|| probes::write(&speller, unit, gathered.is_in_module));
            let Some(probe) = probe.flatten() else {
                errors
                    .extend((gathered.is_kernel && !claim.is_sampled).then(|| unconfirmed(claim)));
                continue;
            };
            pending.push(Probe {
                // That probe is a module, and stands outside all regions.
                site: if is_not_inherent { 0 } else { claim.site },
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
