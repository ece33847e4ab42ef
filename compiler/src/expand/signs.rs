//! What marked items get, so that probes can name them, or see whether they apply.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::private;
use crate::frontend::typeck::UnitId;
use crate::types::Scalar;

/// The method by which a marked trait shows that it is in scope.
pub fn of_trait(unit: UnitId, index: usize) -> Ident {
    format_ident!("__vitric_{unit:x}_{index}")
}

/// The constant that stands beside a type's own member, and is as visible as that.
pub fn of_member(unit: UnitId, name: &str) -> Ident {
    format_ident!("__vitric_{unit:x}_{name}")
}

/// The type that stands for a const argument of this type.
pub fn constant_key(scalar: Scalar, value: impl quote::ToTokens) -> TokenStream {
    let private = private();
    let (initial, rest) = scalar.name().split_at(1);
    let name = format_ident!("{}{rest}", initial.to_uppercase());
    quote!(#private::constant_keys::#name<#value>)
}

/// A tuple that tells the generic arguments apart.
fn key(generics: &syn::Generics) -> TokenStream {
    let keys = generics.params.iter().filter_map(|param| match param {
        syn::GenericParam::Type(syn::TypeParam { ident, .. }) => Some(quote!(*const #ident)),
        syn::GenericParam::Const(syn::ConstParam {
            ident,
            ty: syn::Type::Path(ty),
            ..
        }) => Scalar::named(&ty.path.segments.last()?.ident.to_string())
            .map(|scalar| constant_key(scalar, ident)),
        _ => None,
    });
    quote!((#(#keys,)*))
}

/// Gives a trait its sign. For a type, returns what lets probes name it from anywhere.
pub fn prepare(item: &mut syn::Item, unit: UnitId, index: usize) -> Option<TokenStream> {
    let (name, generics, attributes) = match item {
        syn::Item::Struct(item) => (&item.ident, &item.generics, &item.attrs),
        syn::Item::Enum(item) => (&item.ident, &item.generics, &item.attrs),
        syn::Item::Trait(declared) => {
            let sign = of_trait(unit, index);
            let key = key(&declared.generics);
            declared.items.push(syn::parse_quote! {
                #[doc(hidden)]
                fn #sign(&self, _: ::core::marker::PhantomData<#key>) {}
            });
            return None;
        }
        _ => return None,
    };
    let key = key(generics);
    let private = private();
    let (params, arguments, bounds) = generics.split_for_impl();
    let allowed = attributes
        .iter()
        .any(|attribute| attribute.path().is_ident("deprecated"))
        .then(|| quote!(#[allow(deprecated)]));
    Some(quote! {
        #[doc(hidden)]
        #allowed
        impl #params #private::Defines<#name #arguments, #index, #key> for #private::Unit<#unit> #bounds {
            type It = #name #arguments;
        }
    })
}

/// Gives the members of a type's own `impl` their signs.
pub fn sign_members(block: &mut syn::ItemImpl, unit: UnitId) {
    let sign = |member: &syn::ImplItem| {
        let (visibility, name, attributes) = match member {
            syn::ImplItem::Fn(method) => (&method.vis, &method.sig.ident, &method.attrs),
            syn::ImplItem::Const(constant) => (&constant.vis, &constant.ident, &constant.attrs),
            _ => return None,
        };
        let conditions = attributes
            .iter()
            .filter(|attribute| attribute.path().is_ident("cfg"));
        let sign = of_member(unit, &syn::ext::IdentExt::unraw(name).to_string());
        let visibility = super::regions::of_macro(quote!(#visibility));
        Some(syn::ImplItem::Verbatim(
            quote!(#(#conditions)* #[doc(hidden)] #visibility const #sign: () = ();),
        ))
    };
    if block.trait_.is_none() {
        let signs = Vec::from_iter(block.items.iter().filter_map(sign));
        block.items.extend(signs);
    }
}
