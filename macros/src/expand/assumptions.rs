//! Has rustc confirm what the compiler took an unmarked name for, and hands on the values of unmarked constants.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};

use super::gather::alias;
use super::{private, runtime};
use crate::typeck::{Assumption, FreeFunction, UnitId, World};

pub fn confirm(world: &World, id: UnitId) -> TokenStream {
    let Some(def) = world.loaded(id) else { return TokenStream::new() };
    let (private, runtime, imports) = (private(), runtime(), &def.unit.ast.imports);
    let (mut checks, mut constants) = (TokenStream::new(), BTreeMap::new());
    for (_, index, assumption) in world.assumptions.iter().filter(|(unit, ..)| *unit == id) {
        let (alias, span) = (alias(*index, &imports[*index]), imports[*index].name.span.first);
        let same_item = |found, expected| quote_spanned!(span=> #private::is_function(&#found, &#expected););
        checks.extend(match assumption {
            Assumption::GlamType(name) => {
                let name = format_ident!("{name}");
                quote_spanned!(span=> #private::is_glam::<#alias, #runtime::glam::#name>();)
            }
            Assumption::Function(FreeFunction::Constructor(ty)) => {
                let name = format_ident!("{}", ty.to_string().to_lowercase());
                same_item(quote!(#alias), quote!(#runtime::glam::#name))
            }
            Assumption::Function(FreeFunction::Min) => {
                same_item(quote!(#alias::<u32>), quote!(::core::cmp::min::<u32>))
            }
            Assumption::Function(FreeFunction::Max) => {
                same_item(quote!(#alias::<u32>), quote!(::core::cmp::max::<u32>))
            }
            Assumption::Function(FreeFunction::Swap) => {
                same_item(quote!(#alias::<u32>), quote!(::core::mem::swap::<u32>))
            }
            Assumption::Constant(ty) => {
                let scalar = ty.as_ref().and_then(|ty| ty.as_scalar()).map(|it| format_ident!("{}", it.name()));
                let typed =
                    scalar.map(|it| quote_spanned!(span=> #private::has_type::<::core::primitive::#it, _>(#alias)));
                if typed.is_some() || !constants.contains_key(index) {
                    let constant = typed.unwrap_or_else(|| quote!(#alias));
                    constants.insert(*index, quote_spanned!(span=> #private::Constant::of(#constant)));
                }
                continue;
            }
        });
    }
    let registry = (!constants.is_empty()).then(|| {
        let (indices, values) = (constants.keys(), constants.values());
        quote! {
            pub struct Here;
            #[allow(non_local_definitions)]
            impl #private::Constants<Here> for #private::Unit<#id> {
                fn get(__vitric_import: ::core::primitive::usize) -> #private::Constant {
                    match __vitric_import { #(#indices => #values,)* _ => ::core::unreachable!() }
                }
            }
        }
    });
    let checks = (!checks.is_empty()).then(|| quote!(const _: fn() = || { #checks };));
    quote!({ #checks #registry })
}
