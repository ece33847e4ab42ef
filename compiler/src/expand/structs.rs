//! What a `#[device]` struct or enum gains: a way in and out of kernels, and with `pod` a layout for buffers.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};

use super::{groups, private, report, runtime};
use crate::diagnostic::Diagnostic;
use crate::frontend::parse;
use crate::types::Scalar;

/// The option of a struct's `#[device]`.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Plain,
    Pod,
    /// For Vitric's own containers: the struct implements the runtime's `Settle`.
    Settles,
}

/// `in_subset` is false if the struct has an error, which the traits would only repeat.
pub fn expand(definition: &syn::ItemStruct, mark: Mark, in_subset: bool) -> TokenStream {
    let has_lifetime = definition.generics.lifetimes().next().is_some();
    let value = in_subset.then(|| {
        if has_lifetime {
            groups::expand(definition)
        } else {
            value_impl(definition, mark)
        }
    });
    if mark != Mark::Pod {
        return quote!(#definition #value);
    }
    let has_repr = reprs(definition).any(|repr| !repr.contains("align"));
    let repr = (!has_repr).then(|| quote!(#[repr(C)]));
    let lacks = |name| !parse::derives(&definition.attrs, name);
    let clone = lacks("Clone").then(|| quote!(#[derive(::core::clone::Clone)]));
    let copy = lacks("Copy").then(|| quote!(#[derive(::core::marker::Copy)]));
    // A module's members come here unchecked.
    let padding = check_generic_pod(definition)
        .filter(|_| in_subset)
        .map(|error| report(&[error], definition.ident.span()));
    let pod = lacks("Pod").then(|| pod_impl(definition, lacks("Zeroable"), in_subset));
    quote!(#repr #clone #copy #definition #value #padding #pod)
}

/// Refuses, where they stand, the fields that no buffer can hold.
pub fn check_pod_fields(definition: &syn::ItemStruct) -> Option<Diagnostic> {
    let unfit = |ty: &syn::Type| {
        let syn::Type::Path(path) = ty else {
            return None;
        };
        let scalar = Scalar::named(&path.path.get_ident()?.to_string())?;
        let message = format!("a #[device(pod)] struct cannot hold `{}`", scalar.name());
        scalar
            .unfit_for_buffers()
            .map(|help| Diagnostic::new(parse::span_of(ty), message, help))
    };
    check_generic_pod(definition).or_else(|| elements(definition).find_map(unfit))
}

/// No constant can check the layout of every instance, so the definition has to rule padding out.
fn check_generic_pod(definition: &syn::ItemStruct) -> Option<Diagnostic> {
    let types = Vec::from_iter(elements(definition).map(|ty| ty.to_token_stream().to_string()));
    let may_pad = types.iter().any(|ty| *ty != types[0])
        || reprs(definition).any(|repr| repr.contains("align"));
    (may_pad && !definition.generics.params.is_empty()).then(|| {
        let help =
            "give all its fields one type, or arrays of it; or write one struct for each type";
        Diagnostic::new(
            definition.ident.span(),
            "this generic struct could have padding, so it cannot be `pod`",
            help,
        )
    })
}

/// The type of each field, or of its elements if it is an array.
fn elements(definition: &syn::ItemStruct) -> impl Iterator<Item = &syn::Type> {
    definition.fields.iter().map(|field| {
        let mut ty = &field.ty;
        while let syn::Type::Array(syn::TypeArray { elem, .. })
        | syn::Type::Group(syn::TypeGroup { elem, .. }) = ty
        {
            ty = elem;
        }
        ty
    })
}

fn reprs(definition: &syn::ItemStruct) -> impl Iterator<Item = String> {
    definition
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("repr"))
        .map(|attribute| attribute.to_token_stream().to_string())
}

/// The start of an `impl` of a trait, for a type whose fields all have it.
fn header(
    generics: &syn::Generics,
    of: TokenStream,
    name: &syn::Ident,
    fields: &[&syn::Type],
) -> TokenStream {
    let (params, arguments, bounds) = generics.split_for_impl();
    let bounds = bounds.into_iter().flat_map(|clause| &clause.predicates);
    // Behind `for`, a bound that fails is no error here. The compiler reports such a field in its own words.
    quote!(impl #params #of for #name #arguments where #(#bounds,)* #(for<'vitric> #fields: #of),*)
}

fn value_impl(definition: &syn::ItemStruct, mark: Mark) -> TokenStream {
    let private = private();
    let name = &definition.ident;
    let members = Vec::from_iter(definition.fields.members());
    let types = Vec::from_iter(definition.fields.iter().map(|field| &field.ty));
    let header = header(&definition.generics, quote!(#private::Value), name, &types);
    // The fields of a packed struct cannot be borrowed where they are.
    let is_packed = reprs(definition).any(|repr| repr.contains("packed"));
    let fields = members.iter().map(|member| {
        if is_packed {
            quote!({ self.#member })
        } else {
            quote!(self.#member)
        }
    });
    let own = (mark == Mark::Settles).then(|| quote!(#private::Settle::settle_own(self);));
    let has_own = own.is_some().then(|| quote!(, Self: #private::Settle));
    let holding = (mark != Mark::Pod && !is_packed).then(|| {
        quote! {
            fn list_held<'vitric_held>(&'vitric_held self, _held: &mut ::std::vec::Vec<&'vitric_held dyn #private::Held>) {
                #(#private::Value::list_held(&self.#members, _held);)*
            }

            fn settle(&mut self) { #(#private::Value::settle(&mut self.#members);)* #own }
        }
    });
    quote! {
        #[automatically_derived]
        #header #has_own {
            const WORDS: ::core::primitive::usize = 0 #(+ <#types as #private::Value>::WORDS)*;
            const DENSE: ::core::primitive::bool = #private::is_dense(::core::mem::size_of::<Self>(), &[#((
                ::core::mem::offset_of!(Self, #members),
                ::core::mem::size_of::<#types>(),
                <#types as #private::Value>::DENSE,
            )),*]);

            fn pack(&self, _words: &mut #private::Packer) {
                #(#private::Value::pack(&#fields, _words);)*
            }

            fn unpack(_words: &mut #private::Unpacker<'_>) -> Self {
                Self { #(#members: #private::Value::unpack(_words)),* }
            }

            #[inline]
            fn lanes(_see: &mut impl ::core::ops::FnMut(#private::Lanes, ::core::primitive::usize)) {
                #(<#types as #private::Value>::lanes(_see);)*
            }

            #holding
        }
    }
}

/// An enum travels as its variant's index, and then the fields of all variants, zero in those that it lacks.
pub fn expand_enum(definition: &syn::ItemEnum, in_subset: bool) -> TokenStream {
    if !in_subset
        || definition.generics.lifetimes().next().is_some()
        || definition.variants.is_empty()
    {
        return definition.to_token_stream();
    }
    let private = private();
    let name = &definition.ident;
    let mut types = Vec::new();
    let mut packing = Vec::new();
    let mut unpacking = Vec::new();
    for (variant, index) in definition.variants.iter().zip(0u32..) {
        let ident = &variant.ident;
        let members = Vec::from_iter(variant.fields.members());
        let names =
            Vec::from_iter((0..members.len()).map(|position| format_ident!("__vitric_{position}")));
        let start = types.len();
        types.extend(variant.fields.iter().map(|field| &field.ty));
        let end = types.len();
        let around = quote!(_sizes.split_at(#start).0, _sizes.split_at(#end).1);
        packing.push(quote!(Self::#ident { #(#members: #names),* } => {
            _words.variant(#index, #around, &[#(#names),*]);
        }));
        unpacking.push(quote!(#index => _words.variant(#around, |_words| {
            Self::#ident { #(#members: #private::Value::unpack(_words)),* }
        }),));
    }
    let sizes = quote!(let _sizes: &[::core::primitive::usize] = &[#(<#types as #private::Value>::WORDS),*];);
    let header = header(&definition.generics, quote!(#private::Value), name, &types);
    quote! {
        #definition

        #[automatically_derived]
        #header {
            const WORDS: ::core::primitive::usize = 1 #(+ <#types as #private::Value>::WORDS)*;
            const DENSE: ::core::primitive::bool = false;

            fn pack(&self, _words: &mut #private::Packer) {
                #sizes
                match self { #(#packing)* }
            }

            fn unpack(_words: &mut #private::Unpacker<'_>) -> Self {
                #sizes
                match <::core::primitive::u32 as #private::Value>::unpack(_words) {
                    #(#unpacking)*
                    _ => ::core::unreachable!(),
                }
            }
        }
    }
}

fn pod_impl(definition: &syn::ItemStruct, needs_zeroable: bool, in_subset: bool) -> TokenStream {
    let private = private();
    let runtime = runtime();
    let name = &definition.ident;
    let members = Vec::from_iter(definition.fields.members());
    let types = definition.fields.iter().map(|field| &field.ty);
    if !definition.generics.params.is_empty() {
        // Sound because all fields are `Pod` and, as `check_generic_pod` saw, of one type, so no byte lies between them.
        let [zeroable, pod] = [quote!(Zeroable), quote!(Pod)].map(|marker| {
            header(
                &definition.generics,
                quote!(#runtime::bytemuck::#marker),
                name,
                &Vec::from_iter(types.clone()),
            )
        });
        let zeroable = needs_zeroable.then(|| quote!(unsafe #zeroable {}));
        return quote!(#zeroable unsafe #pod, Self: ::core::marker::Copy + 'static {});
    }
    let labels = members
        .iter()
        .map(|member| member.to_token_stream().to_string());
    let sizes = types.clone();
    let label = name.to_string();
    let no_padding = quote_spanned! {name.span()=>
        #private::check_no_padding(
            #label,
            ::core::mem::size_of::<#name>(),
            &[#((#labels, ::core::mem::offset_of!(#name, #members), ::core::mem::size_of::<#sizes>())),*],
        )
    };
    let zeroable =
        needs_zeroable.then(|| quote!(unsafe impl #runtime::bytemuck::Zeroable for #name {}));
    // Sound because the constant fails to compile unless every field is `Pod` and no byte lies between them. Outside
    // the subset, the build fails already.
    let proof =
        in_subset.then(|| quote!(const _: () = { #(#private::is_pod::<#types>();)* #no_padding };));
    quote! {
        #proof
        #zeroable
        unsafe impl #runtime::bytemuck::Pod for #name {}
    }
}
