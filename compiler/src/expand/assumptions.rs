//! Has rustc confirm what the compiler took an unmarked name for, and hands on the values of unmarked constants.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};

use super::gather::alias;
use super::spelling::library_type;
use super::{private, runtime};
use crate::frontend::ast::Import;
use crate::frontend::typeck::{Assumption, FreeFunction, UnitId, World};

pub fn confirm(world: &World, id: UnitId) -> TokenStream {
    let Some(def) = world.loaded(id) else {
        return TokenStream::new();
    };
    let private = private();
    let runtime = runtime();
    let imports = &def.unit.ast.imports;
    let mut checks = TokenStream::new();
    let mut constants = BTreeMap::new();
    for (_, index, assumption) in world.assumptions.iter().filter(|(unit, ..)| *unit == id) {
        let alias = alias(*index, &imports[*index]);
        let span = imports[*index].name.span.first;
        let same_item =
            |found, expected| quote_spanned!(span=> #private::is_function(&#found, &#expected););
        checks.extend(match assumption {
            Assumption::Type(name) => {
                let expected = library_type(name);
                quote_spanned!(span=> #private::is_glam::<#alias, #expected>();)
            }
            Assumption::Function(FreeFunction::Constructor(ty)) => {
                let name = format_ident!("{}", ty.to_string().to_lowercase());
                same_item(quote!(#alias), quote!(#runtime::glam::#name))
            }
            Assumption::Function(FreeFunction::FromFn) => {
                let arguments = quote!(::<u32, 1, fn(usize) -> u32>);
                same_item(quote!(#alias #arguments), quote!(::core::array::from_fn #arguments))
            }
            Assumption::Function(function) => {
                let expected = match function {
                    FreeFunction::Min => quote!(::core::cmp::min),
                    FreeFunction::Max => quote!(::core::cmp::max),
                    FreeFunction::Swap => quote!(::core::mem::swap),
                    FreeFunction::Replace => quote!(::core::mem::replace),
                    FreeFunction::FetchAdd => quote!(#runtime::fetch_add),
                    _ => quote!(#runtime::exchange),
                };
                same_item(quote!(#alias::<u32>), quote!(#expected::<u32>))
            }
            Assumption::Constant(ty) => {
                let scalar = ty.as_ref().and_then(|ty| ty.as_scalar()).map(|scalar| format_ident!("{}", scalar.name()));
                let typed =
                    scalar.map(|name| quote_spanned!(span=> #private::has_type::<::core::primitive::#name, _>(#alias)));
                if typed.is_some() || !constants.contains_key(index) {
                    let constant = typed.unwrap_or_else(|| quote!(#alias));
                    constants.insert(*index, quote_spanned!(span=> #private::Constant::of(#constant)));
                }
                continue;
            }
        });
    }
    let registry = (!constants.is_empty()).then(|| {
        let indices = constants.keys();
        let values = constants.values();
        let in_generic = |(index, import): (usize, &Import)| match (
            import.in_generic && constants.contains_key(&index),
            alias(index, import),
        ) {
            (true, alias) => quote!(#private::type_name(#alias)),
            _ => quote!(""),
        };
        let types = imports.iter().enumerate().map(in_generic);
        quote! {
            pub struct Here;
            impl #private::Constants<Here> for #private::Unit<#id> {
                const TYPES: &'static [&'static ::core::primitive::str] = &[#(#types),*];

                fn get(__vitric_import: ::core::primitive::usize) -> #private::Constant {
                    match __vitric_import { #(#indices => #values,)* _ => ::core::unreachable!() }
                }
            }
        }
    });
    let checks = (!checks.is_empty()).then(|| quote!(const _: fn() = || { #checks };));
    // rustc reports the chain's import of an unmarked trait as unused once a probe names one of its methods.
    let found = imports.iter().zip(world.imports_of(id)).enumerate();
    let traits = found
        .filter(|(_, (import, marked))| import.is_trait && marked.is_none())
        .map(|(index, (import, _))| alias(index, import));
    quote!({ #(use #traits as _;)* #checks #registry })
}

/// The types that the instances of generic code took its unmarked constants for.
pub fn confirm_in_generics(world: &World) -> TokenStream {
    let private = private();
    let confirm = |(unit, index, assumption): &(UnitId, usize, Assumption)| {
        let (import, Assumption::Constant(Some(ty))) =
            (&world.loaded(*unit)?.unit.ast.imports[*index], assumption)
        else {
            return None;
        };
        let message = format!(
            "from how it is used, a kernel took `{}` to have the type `{ty}`, but it has another; mark it #[device]",
            import.name.text
        );
        let ty = ty.to_string();
        let types = quote!(<#private::Unit<#unit> as #private::Constants<_>>::TYPES);
        import.in_generic.then(|| quote_spanned!(import.name.span.first=> const _: () = ::core::assert!(#private::same_text(#types[#index], #ty), #message);))
    };
    world.assumptions.iter().filter_map(confirm).collect()
}
