//! A struct that holds slices, and its twin that holds buffers in their place, which is what callers pass.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::{generated, private, runtime};

/// How a kernel's parameter, or a field of such a struct, is passed.
pub enum Passing<'a> {
    Value,
    Slice {
        element: &'a syn::Type,
        reference: &'a syn::TypeReference,
    },
    /// A struct with a lifetime, and the reference to it if there is one.
    Group(&'a syn::Type, Option<&'a syn::TypeReference>),
}

impl Passing<'_> {
    pub fn of(ty: &syn::Type) -> Passing<'_> {
        let (reference, target) = match ungrouped(ty) {
            syn::Type::Reference(reference) => (Some(reference), ungrouped(&reference.elem)),
            other => (None, other),
        };
        let has_lifetime = |path: &syn::Path| match path.segments.last().map(|last| &last.arguments)
        {
            Some(syn::PathArguments::AngleBracketed(list)) => {
                matches!(list.args.first(), Some(syn::GenericArgument::Lifetime(_)))
            }
            _ => false,
        };
        match (target, reference) {
            (syn::Type::Slice(slice), Some(reference)) => Passing::Slice {
                element: &slice.elem,
                reference,
            },
            (syn::Type::Path(named), _) if has_lifetime(&named.path) => {
                Passing::Group(target, reference)
            }
            _ => Passing::Value,
        }
    }

    /// The type that stands for `ty` in a launcher or a twin.
    pub fn on_device(&self, ty: &syn::Type) -> TokenStream {
        let runtime = runtime();
        let borrow = |written: &syn::TypeReference| {
            let syn::TypeReference {
                lifetime,
                mutability,
                ..
            } = written;
            quote!(&#lifetime #mutability)
        };
        match self {
            Passing::Value => ty.to_token_stream(),
            Passing::Slice { element, reference } => borrow(reference)
                .into_iter()
                .chain(quote!(#runtime::View<#element>))
                .collect(),
            Passing::Group(group, reference) => reference
                .map(borrow)
                .into_iter()
                .chain([quote!(#runtime::OnDevice<#group>)])
                .collect(),
        }
    }
}

pub fn ungrouped(ty: &syn::Type) -> &syn::Type {
    match ty {
        syn::Type::Group(syn::TypeGroup { elem, .. })
        | syn::Type::Paren(syn::TypeParen { elem, .. }) => ungrouped(elem),
        _ => ty,
    }
}

pub fn expand(definition: &syn::ItemStruct) -> TokenStream {
    let private = private();
    let runtime = runtime();
    let syn::ItemStruct {
        ident: name,
        generics,
        ..
    } = definition;
    let mut twin = definition.clone();
    let mut bounds = Vec::new();
    let mut packs = Vec::new();
    let mut lists = Vec::new();
    let mut on_host = Vec::new();
    for ((field, twin), member) in definition
        .fields
        .iter()
        .zip(&mut twin.fields)
        .zip(definition.fields.members())
    {
        let ty = &field.ty;
        let passing = match Passing::of(ty) {
            // Helpers can take such a struct. A kernel cannot, which the compiler reports in its own words.
            Passing::Group(_, Some(_)) => Passing::Value,
            passing => passing,
        };
        (twin.ty, twin.attrs) = (syn::Type::Verbatim(passing.on_device(ty)), Vec::new());
        on_host.push(match passing {
            Passing::Value => {
                bounds.push(quote!(#ty: #private::Value));
                packs.push(quote!(#private::Value::pack(&self.#member, _words);));
                quote!(#member: self.#member)
            }
            Passing::Slice { element, reference } => {
                bounds.push(quote!(#element: #private::Element));
                lists.push(quote!(_list.push(#private::Open.buffer(self.#member));));
                let slice = if reference.mutability.is_some() {
                    quote!(slice_mut)
                } else {
                    quote!(slice)
                };
                quote!(#member: #private::Open.#slice(self.#member))
            }
            Passing::Group(group, _) => {
                bounds.push(quote!(#runtime::OnDevice<#group>: #private::Twin<Host = #group>));
                packs.push(quote!(#private::Pack::pack_into(&self.#member, _words);));
                lists.push(quote!(#private::Twin::list(&self.#member, _list);));
                quote!(#member: #private::Twin::on_host(self.#member))
            }
        });
    }
    (twin.ident, twin.attrs) = (
        generated(&quote::format_ident!("{name}OnDevice")),
        Vec::new(),
    );
    // Its first token makes it the macro's item, which lints pass over.
    twin.struct_token = Default::default();
    if let syn::Visibility::Public(token) = &mut twin.vis {
        *token = Default::default();
    }
    let (params, arguments, given) = generics.split_for_impl();
    let given = Vec::from_iter(given.into_iter().flat_map(|clause| &clause.predicates));
    let twin_name = &twin.ident;
    let types = twin.fields.iter().map(|field| &field.ty);
    let for_twin = quote!(for #twin_name #arguments where #(#given,)*);
    let bounds = quote!(#(for<'vitric> #bounds,)*);
    let copies = quote!(#(for<'vitric> #types: ::core::marker::Copy,)*);
    quote! {
        const _: () = {
            #[doc(hidden)]
            #twin

            impl #params #private::Group for #name #arguments where #(#given,)* {
                type OnDevice = #twin_name #arguments;
            }

            impl #params ::core::marker::Copy #for_twin #copies {}

            #[automatically_derived]
            impl #params ::core::clone::Clone #for_twin #copies {
                fn clone(&self) -> Self { *self }
            }

            impl #params #private::Pack #for_twin #bounds {
                fn pack_into(&self, _words: &mut #private::Packer) { #(#packs)* }
            }

            impl #params #private::Twin #for_twin #bounds {
                type Host = #name #arguments;

                fn list<'vitric_list>(&'vitric_list self, _list: &mut ::std::vec::Vec<#private::Argument<'vitric_list>>) { #(#lists)* }

                fn on_host(self) -> Self::Host { #name { #(#on_host),* } }
            }
        };
    }
}
