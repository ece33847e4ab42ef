//! Code that compiles only if rustc chooses the same methods and associated constants as the type checker did.
//!
//! Most probes offer rustc a decoy, a trait that gives every type a member of the name in question, and see whether
//! the decoy is what it finds.

use proc_macro2::{Group, Ident, Literal, Span, TokenStream, TokenTree};
use quote::{format_ident, quote};

use super::{private, runtime};
use crate::frontend::ast::{Param, Path, PathRoot, TypeKind};
use crate::frontend::typeck::{Claim, Fact, Origin, UnitId, World};
use crate::types::{Scalar, Struct, Ty};

pub fn confirm(world: &World, id: UnitId) -> Option<TokenStream> {
    let claims = world.claims.iter().filter(|claim| claim.unit == id);
    let probes = Vec::from_iter(
        claims.filter_map(|claim| Some(placed(probe(world, claim)?, claim.name.span.first))),
    );
    let uses = &world.loaded(id)?.unit.ast.uses;
    (!probes.is_empty())
        .then(|| quote!(#[allow(warnings)] const _: () = { #(use #uses as _;)* #({ #probes })* };))
}

fn probe(
    world: &World,
    Claim {
        owner, name, fact, ..
    }: &Claim,
) -> Option<TokenStream> {
    let private = private();
    let runtime = runtime();
    let ty = spelt(world, owner)?;
    let name = &name.text;
    let member = Ident::new_raw(name, Span::call_site());
    Some(match *fact {
        Fact::NotInherent => {
            let same = same(
                format!("a kernel cannot see the `impl` that gives `{owner}` this `{name}`"),
                "put that `impl` into the #[device] mod of the type",
            );
            // Inside, no other trait is in scope.
            quote!(mod probe {
                #same
                #[no_implicit_prelude]
                mod alone {
                    trait Decoy { const #member: [(); 0] = []; }
                    impl<T> Decoy for T {}
                    fn probe() { super::same(<#ty>::#member, [(); 0]); }
                }
            })
        }
        Fact::OfGlam(of) => {
            let (of, same) = (
                format_ident!("{of}"),
                same(
                    format!(
                        "a kernel takes this `{name}` for that of glam's `{of}`, and it is another"
                    ),
                    "mark the trait, in a #[device] mod with its `impl`s, and name it, as in `Trait::method(x)`",
                ),
            );
            quote!(#same fn probe() { same(<#ty>::#member, <#ty as #runtime::glam::#of>::#member); })
        }
        Fact::InScope(unit, index) => {
            let sign = sign(unit, index);
            let same = same(
                format!(
                    "a kernel takes this `{name}` for that of a #[device] trait, which is not in scope"
                ),
                "name the trait that you mean, as in `Trait::method(x)`, and mark it #[device]",
            );
            quote! {
                trait Decoy { fn #sign(&mut self) -> u8 { 0 } }
                impl<T> Decoy for T {}
                #same fn probe() { same(#private::any::<#ty>().#sign(), ()); }
            }
        }
        Fact::NoRival(receiver) => {
            let receiver = &[quote!(#ty), quote!(&#ty), quote!(&mut #ty)][receiver as usize];
            // A rival makes the call ambiguous, and rustc's error lists both traits. Clippy wants an iterator of `iter`.
            quote! {
                trait WhatTheKernelWouldCall: ::core::marker::Sized {
                    fn #member(self) -> ::core::iter::Empty<()> { ::core::iter::empty() }
                }
                impl<T> WhatTheKernelWouldCall for T {}
                fn probe() { let _ = #private::any::<#receiver>().#member(); }
            }
        }
    })
}

/// Defines a function `same`, which reports this error unless its two arguments have one type.
fn same(message: String, note: &str) -> TokenStream {
    // With one implementation alone, rustc would infer from it, and report a mismatch in words of its own.
    quote! {
        #[diagnostic::on_unimplemented(message = #message, label = "rustc takes another", note = #note)]
        trait Same<T> {}
        impl<T> Same<T> for T {}
        impl<T> Same<(T,)> for T {}
        fn same<Found: Same<T>, T>(_: Found, _: T) {}
    }
}

/// Makes every error in the tokens point at the user's. Each item's keyword and name stay the macro's, for lints' sake.
fn placed(tokens: TokenStream, span: Span) -> TokenStream {
    let mut is_name = false;
    let place = |mut token| {
        if let TokenTree::Group(group) = &mut token {
            *group = Group::new(group.delimiter(), placed(group.stream(), span));
        }
        let is_keyword = matches!(&token, TokenTree::Ident(word) if ["const", "fn", "impl", "mod", "trait"].iter().any(|keyword| word == keyword));
        let is_of_macro = std::mem::replace(&mut is_name, is_keyword) || is_keyword;
        token.set_span(if is_of_macro {
            Span::call_site().located_at(span)
        } else {
            span
        });
        token
    };
    tokens.into_iter().map(place).collect()
}

/// The method by which a marked trait shows that it is in scope.
fn sign(unit: UnitId, index: usize) -> Ident {
    format_ident!("__vitric_{unit:x}_{index}")
}

/// Gives a trait its sign. For a type, returns what lets probes name it from anywhere.
pub fn prepare(item: &mut syn::Item, unit: UnitId, index: usize) -> Option<TokenStream> {
    let (name, generics, attributes) = match item {
        syn::Item::Struct(item) => (&item.ident, &item.generics, &item.attrs),
        syn::Item::Enum(item) => (&item.ident, &item.generics, &item.attrs),
        syn::Item::Trait(declared) => {
            let sign = sign(unit, index);
            declared
                .items
                .push(syn::parse_quote!(#[doc(hidden)] fn #sign(&self) {}));
            return None;
        }
        _ => return None,
    };
    let keys = generics.params.iter().filter_map(|param| match param {
        syn::GenericParam::Type(syn::TypeParam { ident, .. }) => Some(quote!(*const #ident)),
        syn::GenericParam::Const(syn::ConstParam {
            ident,
            ty: syn::Type::Path(ty),
            ..
        }) => ty.path.is_ident("usize").then(|| quote!([(); #ident])),
        _ => None,
    });
    let private = private();
    let (params, arguments, bounds) = generics.split_for_impl();
    let allowed = attributes
        .iter()
        .any(|attribute| attribute.path().is_ident("deprecated"))
        .then(|| quote!(#[allow(deprecated)]));
    Some(quote! {
        #[doc(hidden)]
        #allowed
        impl #params #private::Defines<#name #arguments, #index, (#(#keys,)*)> for #private::Unit<#unit> #bounds {
            type It = #name #arguments;
        }
    })
}

/// The type, as it can be written in any expression.
fn spelt(world: &World, ty: &Ty) -> Option<TokenStream> {
    Some(match ty {
        Ty::Scalar(scalar) => {
            let name = format_ident!("{}", scalar.name());
            quote!(::core::primitive::#name)
        }
        Ty::Vector(..) | Ty::Matrix(_) => library_type(&ty.to_string()),
        Ty::Array(element, len) => {
            let element = spelt(world, element)?;
            let len = Literal::u32_unsuffixed(*len);
            quote!([#element; #len])
        }
        Ty::Tuple(parts) => {
            let parts = parts
                .iter()
                .map(|part| spelt(world, part))
                .collect::<Option<Vec<_>>>()?;
            quote!((#(#parts,)*))
        }
        Ty::Option(payload) => {
            spelt(world, payload).map(|payload| quote!(::core::option::Option<#payload>))?
        }
        Ty::Struct(own) => spelt_struct(world, own)?,
        _ => return None,
    })
}

fn spelt_struct(world: &World, ty: &Struct) -> Option<TokenStream> {
    let private = private();
    let def = world.definition_of(ty)?;
    if let Origin::Prelude = def.unit.origin {
        return Some(library_type(&ty.definition.name));
    }
    let (unit, index) = def.address()?;
    let mut keys = Vec::new();
    let is_length = |param: &Param| {
        let kind = param.constant.as_ref().map(|constant| &constant.kind);
        matches!(
            kind,
            Some(TypeKind::Path(Path {
                root: PathRoot::Scalar(Scalar::Usize),
                ..
            }))
        )
    };
    for (param, argument) in def.item().generics.params.iter().zip(&ty.arguments) {
        keys.push(match argument {
            Ty::Const(len) => is_length(param)
                .then(|| Literal::i128_unsuffixed(*len))
                .map(|len| quote!([(); #len]))?,
            _ => spelt(world, argument).map(|spelling| quote!(*const #spelling))?,
        });
    }
    Some(quote!(<#private::Unit<#unit> as #private::Defines<_, #index, (#(#keys,)*)>>::It))
}

/// The type of glam or std that the compiler knows by this name.
pub fn library_type(name: &str) -> TokenStream {
    let runtime = runtime();
    let name = format_ident!("{name}");
    if name == "Ordering" {
        quote!(::core::cmp::#name)
    } else {
        quote!(#runtime::glam::#name)
    }
}
