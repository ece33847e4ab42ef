//! What a `#[device]` struct gains: a way in and out of kernels, and with `pod` a layout for buffers.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};

use super::{private, runtime};
use crate::parse;

/// `in_subset` is false if the struct has an error, which the traits would only repeat.
pub fn expand(definition: &syn::ItemStruct, pod: bool, in_subset: bool) -> TokenStream {
    let value = (in_subset && definition.generics.params.is_empty()).then(|| value_impl(definition));
    if !pod {
        return quote!(#definition #value);
    }
    let has_repr = definition
        .attrs
        .iter()
        .any(|it| it.path().is_ident("repr") && !it.to_token_stream().to_string().contains("align"));
    let repr = (!has_repr).then(|| quote!(#[repr(C)]));
    let lacks = |name| !parse::derives(&definition.attrs, name);
    let clone = lacks("Clone").then(|| quote!(#[derive(::core::clone::Clone)]));
    let copy = lacks("Copy").then(|| quote!(#[derive(::core::marker::Copy)]));
    let pod = (lacks("Pod") && definition.generics.params.is_empty()).then(|| pod_impl(definition, lacks("Zeroable")));
    quote!(#repr #clone #copy #definition #value #pod)
}

fn value_impl(definition: &syn::ItemStruct) -> TokenStream {
    let (private, name) = (private(), &definition.ident);
    let (members, types) =
        (Vec::from_iter(definition.fields.members()), Vec::from_iter(definition.fields.iter().map(|it| &it.ty)));
    // Behind `for`, a bound that fails is no error here. The compiler reports such a field in its own words.
    quote! {
        #[automatically_derived]
        impl #private::Value for #name where #(for<'vitric> #types: #private::Value),* {
            const WORDS: ::core::primitive::usize = 0 #(+ <#types as #private::Value>::WORDS)*;
            const DENSE: ::core::primitive::bool = #private::is_dense(::core::mem::size_of::<Self>(), &[#((
                ::core::mem::offset_of!(Self, #members),
                <#types as #private::Value>::WORDS,
                <#types as #private::Value>::DENSE,
            )),*]);

            fn pack(&self, _words: &mut #private::Packer) {
                #(#private::Value::pack(&self.#members, _words);)*
            }

            fn unpack(_words: &mut #private::Unpacker<'_>) -> Self {
                Self { #(#members: #private::Value::unpack(_words)),* }
            }
        }
    }
}

fn pod_impl(definition: &syn::ItemStruct, needs_zeroable: bool) -> TokenStream {
    let (private, runtime, name) = (private(), runtime(), &definition.ident);
    let (members, types) = (Vec::from_iter(definition.fields.members()), definition.fields.iter().map(|it| &it.ty));
    let (labels, sizes) = (members.iter().map(|member| member.to_token_stream().to_string()), types.clone());
    let label = name.to_string();
    let no_padding = quote_spanned! {name.span()=>
        #private::check_no_padding(
            #label,
            ::core::mem::size_of::<#name>(),
            &[#((#labels, ::core::mem::offset_of!(#name, #members), ::core::mem::size_of::<#sizes>())),*],
        )
    };
    let zeroable = needs_zeroable.then(|| quote!(unsafe impl #runtime::bytemuck::Zeroable for #name {}));
    // Sound because the constant fails to compile unless every field is `Pod` and no byte lies between them.
    quote! {
        const _: () = { #(#private::is_pod::<#types>();)* #no_padding };
        #zeroable
        unsafe impl #runtime::bytemuck::Pod for #name {}
    }
}
