//! The functions that turn the words of a panic or a printed line into its text, with Rust's own formatting.

use super::values::{selector, unpack};
use crate::ir::Site;
use crate::types::Ty;

/// A function from words to a `String`.
pub fn formatter(name: &str, site: &Site) -> String {
    let mut arguments = String::new();
    let mut at = 0;
    for ty in &site.types {
        let value = unpack(ty, &|word| format!("words[{word}]"), &at.to_string());
        arguments += &format!(", {{ let it = {value}; {} }}", shown(ty, "it"));
        at += ty.words();
    }
    format!(
        "fn {name}(words: &[u32]) -> String {{ format!({:?}{arguments}) }}",
        site.format
    )
}

/// On the host a struct or an enum is a tuple. This gives what shows as it does with a derived `Debug`.
fn shown(ty: &Ty, value: &str) -> String {
    let part = |index: u32| shown(&ty.part(index), &format!("{value}{}", selector(ty, index)));
    let fields = |name: &str, variant| {
        let fields = ty.fields_of(variant);
        let is_tuple = fields.first().is_none_or(|(name, _)| name == "0");
        let field = |(name, index): &(String, u32)| {
            format!(
                ".field({}&{})",
                if is_tuple {
                    String::new()
                } else {
                    format!("{name:?}, ")
                },
                part(*index)
            )
        };
        format!(
            "f.debug_{}({name:?}){}.finish()",
            if is_tuple { "tuple" } else { "struct" },
            String::from_iter(fields.iter().map(field))
        )
    };
    match ty {
        Ty::Array(element, _) => format!("{value}.map(|it| {})", shown(element, "it")),
        Ty::Tuple(_) => format!(
            "({})",
            String::from_iter((0..ty.arity()).map(|index| part(index) + ","))
        ),
        Ty::Option(_) => format!("({value}.0 == 1).then(|| {})", part(1)),
        Ty::Struct(structure) if structure.definition.variants.is_empty() => {
            format!(
                "shown(move |f| {})",
                fields(&structure.definition.name, None)
            )
        }
        Ty::Struct(structure) => {
            let arms = structure
                .definition
                .variants
                .iter()
                .zip(0..)
                .map(|(variant, index)| {
                    format!("{index} => {},", fields(&variant.name, Some(index)))
                });
            format!(
                "shown(move |f| match {value}.0 {{ {} _ => Ok(()) }})",
                String::from_iter(arms)
            )
        }
        _ => value.into(),
    }
}
