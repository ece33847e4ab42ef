use super::World;
use crate::frontend::ast::Name;
use crate::frontend::builtins;
use crate::types::{Scalar, Ty};

#[test]
fn every_built_in_is_well_typed_for_every_type_that_has_it() {
    let glam = ["Vec", "IVec", "UVec", "BVec", "Mat"]
        .map(|family| (2..=4).filter_map(move |n| Ty::glam(&format!("{family}{n}"))));
    let mut world = World::default();
    for owner in Scalar::ALL
        .map(Ty::Scalar)
        .into_iter()
        .chain(glam.into_iter().flatten())
    {
        let names = Vec::from_iter(builtins::names(&owner));
        for (position, text) in names.iter().enumerate() {
            assert!(
                !names[..position].contains(text),
                "`{owner}::{text}` is in the table twice"
            );
            let name = Name {
                text: text.to_string(),
                span: proc_macro2::Span::call_site().into(),
            };
            let has_body = builtins::find(&owner, text)
                .is_some_and(|entry| matches!(entry.meaning, builtins::Meaning::Rust));
            let checked = world
                .built_in(&owner, &name)
                .map(Option::unwrap)
                .and_then(|def| match has_body {
                    true => world.check_unit(&def),
                    false => world.signature(&def, name.span).map(drop),
                });
            assert!(checked.is_ok(), "`{owner}::{text}`: {checked:?}");
        }
    }
}

#[test]
fn every_type_of_the_library_is_well_typed() {
    let mut world = World::default();
    for (text, _) in builtins::TYPES {
        let name = Name {
            text: text.into(),
            span: proc_macro2::Span::call_site().into(),
        };
        let checked = world
            .prelude(&name)
            .map(Option::unwrap)
            .and_then(|def| world.check_unit(&def));
        assert!(checked.is_ok(), "`{text}`: {checked:?}");
    }
}
