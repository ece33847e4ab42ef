//! Groups the accesses that differ only by a constant in their first index, such as `x[i * n + 3]` and `x[i * n + 4]`.

use std::mem::discriminant;

use super::accesses::{Access, Mode};
use super::disjointness::Subscript;
use super::pairs::chunks;
use crate::analysis::prover::Facts;
use crate::hash::HashMap;
use crate::ir::{Step, Values};

/// Accesses of one mode, in the order of the source.
pub type Family = Vec<usize>;

pub fn group(values: &Values, accesses: &[Access]) -> Vec<Family> {
    let mut families = Vec::<Family>::new();
    let mut known = HashMap::default();
    for (position, access) in accesses.iter().enumerate() {
        // The path, with a gap where the first index is.
        let mut path = Vec::from_iter(access.place.path.iter().copied().map(Some));
        if let Some(first) = path
            .iter_mut()
            .find(|step| matches!(step, Some(Step::Index(_))))
        {
            *first = None;
        }
        let index = access.subscript.as_ref();
        let key = (
            access.place.root,
            path,
            index.map(|index| {
                (
                    index.modular.without_constant(),
                    chunks(values, index.value),
                )
            }),
            discriminant(&access.mode),
            Some(access.mode).filter(|mode| !matches!(mode, Mode::Write(_))),
        );
        let family = *known.entry(key).or_insert_with(|| {
            families.push(Vec::new());
            families.len() - 1
        });
        families[family].push(position);
    }
    families
}

/// Some members of a family, as if they were one access whose first index takes any of a range of values.
pub struct Hull<'a> {
    /// The member with the least index.
    pub lowest: &'a Access,
    pub subscript: Option<Subscript>,
    /// What is known at every member.
    pub facts: Facts,
}

impl<'a> Hull<'a> {
    pub fn of(values: &Values, accesses: &'a [Access], members: &[usize]) -> Hull<'a> {
        let [lowest, highest] = extremes(accesses, members).map(|member| &accesses[member]);
        let last = &accesses[members[members.len() - 1]];
        let mut facts = accesses[members[0]].facts_until(last).clone();
        let subscript = lowest.subscript.clone().map(|low| {
            let is_exact = |member: &usize| {
                let own = accesses[*member].subscript.as_ref();
                own.is_some_and(|own| own.exactly_above(&low))
            };
            let exact = low.exact.clone().filter(|_| members.iter().all(is_exact));
            // The members' atoms may first have come up further in.
            for atom in exact
                .iter()
                .chain([&low.modular])
                .flat_map(|poly| poly.atoms())
            {
                facts.poly(values, atom);
            }
            Subscript {
                exact,
                spread: offset(highest) - offset(lowest),
                ..low
            }
        });
        Hull {
            lowest,
            subscript,
            facts,
        }
    }
}

/// The members with the least and the greatest index.
pub fn extremes(accesses: &[Access], members: &[usize]) -> [usize; 2] {
    let mut found = [members[0]; 2];
    for &member in members {
        let own = offset(&accesses[member]);
        if own < offset(&accesses[found[0]]) {
            found[0] = member;
        } else if own > offset(&accesses[found[1]]) {
            found[1] = member;
        }
    }
    found
}

fn offset(access: &Access) -> i128 {
    let index = access.subscript.as_ref();
    index.map_or(0, |index| index.modular.constant())
}
