//! A kernel's public face: the function that launches it, and the type of the same name with `start`, `cpu` and `KERNEL`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;

use super::gather::Marked;
use super::groups::{Passing, ungrouped};
use super::{cpu, generated, private, runtime};
use crate::frontend::parse;
use crate::frontend::typeck::UnitId;

/// Even if the function has an error, callers still find all that they name.
pub fn expand(
    function: &syn::ItemFn,
    instances: &[Vec<syn::GenericArgument>],
    marked: &Marked,
) -> TokenStream {
    let runtime = runtime();
    let visibility = &function.vis;
    let name = &function.sig.ident;
    let mut cpu = cpu::function(function, marked.unit());
    let private = private();
    let kernels = marked.chain();
    let generics = of_instances(&mut cpu.sig.generics);
    let (params, arguments, bounds) = generics.split_for_impl();
    let (launcher, start) = launchers(function, &arguments, marked.id);
    let about = format!("The parts of the kernel [`{name}()`].");
    let docs = quote!(#[doc = "What the compiler made of the kernel: its tasks, their GLSL and their bindings."]);
    let (variants, kernel) = if generics.params.is_empty() {
        (
            None,
            quote!(impl #name { #docs #visibility const KERNEL: &'static #runtime::Kernel = #kernels[0]; }),
        )
    } else {
        let types = generics.type_params().map(|param| &param.ident);
        let count = instances.len();
        let positions = 0..count;
        let given = bounds.into_iter().flat_map(|clause| &clause.predicates);
        let instances = instances.iter().map(|instance| quote!(#(#instance),*));
        let never = quote!(#[doc(hidden)] __Never(::core::convert::Infallible, ::core::marker::PhantomData<(#(#types,)*)>));
        (
            Some(never),
            quote! {
                const _: () = {
                    const __VITRIC_KERNELS: [&#runtime::Kernel; #count] = #private::instances(#kernels);
                    #(impl #private::Instance for #name<#instances> {
                        const KERNEL: &'static #runtime::Kernel = __VITRIC_KERNELS[#positions];
                    })*
                };

                impl #params #name #arguments where #(#given,)* Self: #private::Instance {
                    #docs #visibility const KERNEL: &'static #runtime::Kernel = <Self as #private::Instance>::KERNEL;
                }
            },
        )
    };
    let type_name = generated(name);
    let about_cpu = cpu::attributes(function);
    let use_of_cpu = marked
        .unit()
        .and_then(|_| cpu::mention(&function.sig, instances));
    quote! {
        #launcher

        #[doc = #about]
        #visibility enum #type_name #params #bounds { #variants }

        #kernel

        impl #params #name #arguments #bounds {
            #start

            #about_cpu
            #cpu
        }

        #use_of_cpu
    }
}

/// Takes out all but the lifetimes, for the kernel's type.
fn of_instances(generics: &mut syn::Generics) -> syn::Generics {
    let (lifetimes, params) = std::mem::take(&mut generics.params)
        .into_iter()
        .partition(|param| matches!(param, syn::GenericParam::Lifetime(_)));
    generics.params = lifetimes;
    let taken = syn::Generics {
        params,
        ..generics.clone()
    };
    let is_generic = !taken.params.is_empty();
    syn::Generics {
        where_clause: generics.where_clause.take_if(|_| is_generic),
        ..taken
    }
}

/// The function that waits for the result, and if there is one the method `start`, which does not.
fn launchers(
    function: &syn::ItemFn,
    instance: &syn::TypeGenerics,
    id: UnitId,
) -> (TokenStream, Option<TokenStream>) {
    let runtime = runtime();
    let private = private();
    let syn::ItemFn { vis, sig, .. } = function;
    let name = &generated(&sig.ident);
    let generics = &sig.generics;
    let device = Ident::new("device", Span::mixed_site());
    let entry = |span| quote_spanned!(span=> <#private::Unit<#id> as #private::Compiled<_>>::ENTRY);
    let mut params = Vec::new();
    let mut values = Vec::new();
    let mut buffers = Vec::new();
    let mut on_host = Vec::new();
    let mut bounds = vec![quote!(#name #instance: #private::Instance)];
    let mut has_groups = false;
    let mut settling = Vec::new();
    for (index, input) in sig.inputs.iter().enumerate() {
        let syn::FnArg::Typed(syn::PatType { pat, ty, .. }) = input else {
            continue;
        };
        let param = match &**pat {
            syn::Pat::Ident(binding) if binding.ident != "device" => Ident::new(
                &binding.ident.to_string().replace("r#", "raw_"),
                Span::mixed_site(),
            ),
            _ => Ident::new(&format!("argument_{index}"), Span::mixed_site()),
        };
        let passing = Passing::of(ty);
        let passed = passing.on_device(ty);
        params.push(quote!(#param: #passed));
        match passing {
            Passing::Slice { element, reference } => {
                let span = element.span();
                let slice = if reference.mutability.is_some() {
                    "slice_mut"
                } else {
                    "slice"
                };
                let entry = entry(span);
                let slice = Ident::new(slice, span);
                buffers.push((
                    quote_spanned!(span=> #entry.buffer::<#element>(#param)),
                    false,
                ));
                on_host.push(quote_spanned!(span=> #entry.#slice::<#element>(#param)));
                bounds.push(bound(element, quote!(Element)));
            }
            Passing::Group(group, reference) => {
                let entry = entry(ty.span());
                let borrow = reference.is_none().then(|| quote!(&));
                values.push(quote_spanned!(ty.span()=> #entry.group_values(#borrow #param)));
                buffers.push((
                    quote_spanned!(ty.span()=> #entry.group_buffers(#borrow #param)),
                    true,
                ));
                on_host.push(match reference {
                    Some(syn::TypeReference { mutability, .. }) => {
                        quote_spanned!(ty.span()=> &#mutability #entry.shared_group::<#group>(#param))
                    }
                    None => quote_spanned!(ty.span()=> #entry.group::<#group>(#param)),
                });
                let types = generics.type_params().map(|param| &param.ident);
                bounds.extend(types.map(|name| bound(name, quote!(Element))));
                has_groups = true;
            }
            Passing::Value => {
                let (borrow, value) = match ungrouped(ty) {
                    syn::Type::Reference(reference) => (None, &*reference.elem),
                    value => (Some(quote!(&)), value),
                };
                let entry = entry(ty.span());
                values.push(quote_spanned!(ty.span()=> #entry.value(#borrow #param)));
                if matches!(ungrouped(ty), syn::Type::Reference(borrow) if borrow.mutability.is_some())
                {
                    settling.push(quote_spanned!(ty.span()=> #entry.settle(#param);));
                }
                on_host.push(param.into_token_stream());
                bounds.push(bound(value, quote!(Value)));
            }
        }
    }
    let buffers = buffers.into_iter().map(|(buffer, is_group)| {
        if has_groups && !is_group {
            quote!(::std::vec![#buffer])
        } else {
            buffer
        }
    });
    let buffers = if has_groups {
        quote!([#(#buffers),*].concat())
    } else {
        quote!([#(#buffers),*])
    };
    let result = match &sig.output {
        syn::ReturnType::Default => quote!(()),
        syn::ReturnType::Type(_, ty) => ty.to_token_stream(),
    };
    let done = Ident::new("result", Span::mixed_site());
    let entry = entry(Span::call_site());
    let kernel = instance.as_turbofish();
    let body = |launch: TokenStream, run_on_host: TokenStream| {
        let call = quote!(#name #kernel::cpu(#(#on_host),*));
        let on_cpu = match settling.is_empty() {
            true => quote!(#entry.#run_on_host(#device, #name #kernel::KERNEL, move || #call)),
            false => quote!({
                let #done = #entry.#run_on_host(#device, #name #kernel::KERNEL, || #call);
                #(#settling)*
                #done
            }),
        };
        quote! {
            let #done = #entry.#launch(#device, #name #kernel::KERNEL, &[#(#values),*], &#buffers);
            #(#settling)*
            match #done? {
                ::core::option::Option::Some(#done) => ::core::result::Result::Ok(#done),
                ::core::option::Option::None => #on_cpu,
            }
        }
    };
    let given = Vec::from_iter(
        generics
            .where_clause
            .iter()
            .flat_map(|clause| &clause.predicates),
    );
    let bounds = (generics.params.len() > generics.lifetimes().count())
        .then(|| bound(&result, quote!(Value)))
        .map(|last| quote!(#(for<'vitric> #bounds,)* for<'vitric> #last));
    // With the device, these are more than clippy likes.
    let allowed = (params.len() >= 7).then(|| quote!(#[allow(clippy::too_many_arguments)]));
    // A reference as the result is an error, and could not even be written beside the device's.
    let returns_reference = matches!(&sig.output, syn::ReturnType::Type(_, ty) if matches!(ungrouped(ty), syn::Type::Reference(_)));
    let can_run = !returns_reference && sig.asyncness.is_none();
    let start = (can_run && matches!(sig.output, syn::ReturnType::Type(..))).then(|| {
        let lifetimes = generics.lifetimes();
        let body = body(quote!(start), quote!(start_on_host));
        let bounds = bounds.iter();
        let inherited = function.attrs.iter().filter(|attribute| {
            attribute.path().is_ident("allow") || attribute.path().is_ident("deprecated")
        });
        quote! {
            /// Queues the kernel, and leaves its result to be collected later.
            #(#inherited)*
            #allowed
            #vis fn start<#(#lifetimes),*>(#device: &#runtime::Device, #(#params),*)
                -> ::core::result::Result<#runtime::Pending<#result>, #runtime::Error>
            where #(#given,)* #(#bounds + 'static)* {
                #body
            }
        }
    });
    let result = if returns_reference {
        quote!(())
    } else {
        result
    };
    let body = if can_run {
        body(quote!(launch), quote!(run_on_host))
    } else {
        quote!(loop {})
    };
    let for_launcher = |attribute: &&syn::Attribute| {
        matches!(attribute.style, syn::AttrStyle::Outer)
            && !attribute.path().is_ident("expect")
            && parse::loop_mark(attribute).is_none()
    };
    let attributes = function.attrs.iter().filter(for_launcher);
    let name = &sig.ident;
    let launcher = quote! {
        #(#attributes)*
        #allowed
        #vis fn #name #generics (#device: &#runtime::Device, #(#params),*) -> ::core::result::Result<#result, #runtime::Error>
        where #(#given,)* #bounds {
            #body
        }
    };
    (launcher, start)
}

/// The brackets keep clippy from taking it for a second place in which the user bounds a parameter.
fn bound(ty: &impl ToTokens, of: TokenStream) -> TokenStream {
    let private = private();
    quote!((#ty): #private::#of)
}
