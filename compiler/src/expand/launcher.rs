//! A kernel's public face: the function that launches it, and the type of the same name with `start`, `cpu` and `KERNEL`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};

use super::gather::Marked;
use super::groups::{Passing, ungrouped};
use super::item::HostLoops;
use super::{gather, generated, private, runtime};
use crate::frontend::typeck::UnitId;
use crate::frontend::{ast, parse};

/// Even if the function has an error, callers still find all that they name.
pub fn expand(
    function: &syn::ItemFn,
    instances: &[Vec<syn::GenericArgument>],
    marked: &Marked,
) -> TokenStream {
    let (runtime, visibility, name) = (runtime(), &function.vis, &function.sig.ident);
    let mut cpu = function.clone();
    cpu.attrs.retain(|it| {
        ["allow", "expect", "warn", "deny", "inline", "rustfmt"]
            .iter()
            .any(|kept| it.path().segments[0].ident == kept)
    });
    cpu.sig.ident = Ident::new("cpu", Span::call_site().located_at(name.span()));
    if let Some(unit) = marked.unit() {
        CallKernelsOnHost(unit).visit_block_mut(&mut cpu.block);
    }
    HostLoops.visit_block_mut(&mut cpu.block);
    let (private, kernels, generics) = (
        private(),
        marked.chain(),
        of_instances(&mut cpu.sig.generics),
    );
    let (params, arguments, bounds) = generics.split_for_impl();
    let ((launcher, start), about) = (
        launchers(function, &arguments, marked.id),
        format!("The parts of the kernel [`{name}()`]."),
    );
    let docs = quote!(#[doc = "What the compiler made of the kernel: its tasks, their GLSL and their bindings."]);
    let (variants, kernel) = if generics.params.is_empty() {
        (
            None,
            quote!(impl #name { #docs #visibility const KERNEL: &'static #runtime::Kernel = #kernels[0]; }),
        )
    } else {
        let (types, count) = (generics.type_params().map(|it| &it.ident), instances.len());
        let positions = 0..count;
        let (given, instances) = (
            bounds.into_iter().flat_map(|it| &it.predicates),
            instances.iter().map(|it| quote!(#(#it),*)),
        );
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
    let (type_name, about_cpu) = (generated(name), about_cpu(function));
    let use_of_cpu = marked
        .unit()
        .and_then(|_| use_of_cpu(&function.sig, instances));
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

/// Keeps `cpu` from counting as dead code where the kernel is never launched.
fn use_of_cpu(
    signature: &syn::Signature,
    instances: &[Vec<syn::GenericArgument>],
) -> Option<TokenStream> {
    let (name, is_generic) = (
        &signature.ident,
        signature.generics.params.len() > signature.generics.lifetimes().count(),
    );
    let arguments = if is_generic {
        Some(instances.first()?)
    } else {
        None
    }
    .map(|it| quote!(<#(#it),*>));
    // Such a parameter is an error, and would cause another here.
    let is_impl = |it: &syn::FnArg| matches!(it, syn::FnArg::Typed(it) if matches!(*it.ty, syn::Type::ImplTrait(_)));
    (!signature.inputs.iter().any(is_impl))
        .then(|| quote!(const _: () = { let _ = <#name #arguments>::cpu; };))
}

/// What clippy asks of a public function, and the user has no place to write.
fn about_cpu(syn::ItemFn { vis, sig, .. }: &syn::ItemFn) -> TokenStream {
    let is_mutable = |input: &syn::FnArg| match input {
        syn::FnArg::Typed(it) => {
            matches!(ungrouped(&it.ty), syn::Type::Reference(it) if it.mutability.is_some())
        }
        syn::FnArg::Receiver(_) => true,
    };
    let is_for_result =
        matches!(sig.output, syn::ReturnType::Type(..)) && !sig.inputs.iter().any(is_mutable);
    let must_use =
        (is_for_result && matches!(vis, syn::Visibility::Public(_))).then(|| quote!(#[must_use]));
    // It reads only documentation that has the user's span.
    let docs =
        "The function as it was written.\n\n# Panics\n\nWhere a launch gives `Error::Panic`.";
    quote_spanned!(sig.ident.span()=> #[doc = #docs] #must_use)
}

/// Takes out all but the lifetimes, for the kernel's type.
fn of_instances(generics: &mut syn::Generics) -> syn::Generics {
    let (lifetimes, params) = std::mem::take(&mut generics.params)
        .into_iter()
        .partition(|it| matches!(it, syn::GenericParam::Lifetime(_)));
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
    let (runtime, private, syn::ItemFn { vis, sig, .. }) = (runtime(), private(), function);
    let (name, generics, device) = (
        &generated(&sig.ident),
        &sig.generics,
        Ident::new("device", Span::mixed_site()),
    );
    let entry = |span| quote_spanned!(span=> <#private::Unit<#id> as #private::Compiled<_>>::ENTRY);
    let (mut params, mut values, mut buffers, mut on_host) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (mut bounds, mut has_groups, mut settling) = (
        vec![quote!(#name #instance: #private::Instance)],
        false,
        Vec::new(),
    );
    for (index, input) in sig.inputs.iter().enumerate() {
        let syn::FnArg::Typed(syn::PatType { pat, ty, .. }) = input else {
            continue;
        };
        let param = match &**pat {
            syn::Pat::Ident(it) if it.ident != "device" => Ident::new(
                &it.ident.to_string().replace("r#", "raw_"),
                Span::mixed_site(),
            ),
            _ => Ident::new(&format!("argument_{index}"), Span::mixed_site()),
        };
        let passing = Passing::of(ty);
        let passed = passing.on_device(ty);
        params.push(quote!(#param: #passed));
        match passing {
            Passing::Slice { element, reference } => {
                let (span, slice) = (
                    element.span(),
                    if reference.mutability.is_some() {
                        "slice_mut"
                    } else {
                        "slice"
                    },
                );
                let (entry, slice) = (entry(span), Ident::new(slice, span));
                buffers.push((
                    quote_spanned!(span=> #entry.buffer::<#element>(#param)),
                    false,
                ));
                on_host.push(quote_spanned!(span=> #entry.#slice::<#element>(#param)));
                bounds.push(bound(element, quote!(Element)));
            }
            Passing::Group(group, reference) => {
                let (entry, borrow) = (entry(ty.span()), reference.is_none().then(|| quote!(&)));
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
                let types = generics.type_params().map(|it| &it.ident);
                bounds.extend(types.map(|it| bound(it, quote!(Element))));
                has_groups = true;
            }
            Passing::Value => {
                let (borrow, value) = match ungrouped(ty) {
                    syn::Type::Reference(reference) => (None, &*reference.elem),
                    value => (Some(quote!(&)), value),
                };
                let entry = entry(ty.span());
                values.push(quote_spanned!(ty.span()=> #entry.value(#borrow #param)));
                if matches!(ungrouped(ty), syn::Type::Reference(it) if it.mutability.is_some()) {
                    settling.push(quote_spanned!(ty.span()=> #entry.settle(#param);));
                }
                on_host.push(param.into_token_stream());
                bounds.push(bound(value, quote!(Value)));
            }
        }
    }
    let buffers = buffers.into_iter().map(|(it, is_group)| {
        if has_groups && !is_group {
            quote!(::std::vec![#it])
        } else {
            it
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
    let (done, entry) = (
        Ident::new("result", Span::mixed_site()),
        entry(Span::call_site()),
    );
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
    let given = Vec::from_iter(generics.where_clause.iter().flat_map(|it| &it.predicates));
    let bounds = (generics.params.len() > generics.lifetimes().count())
        .then(|| bound(&result, quote!(Value)))
        .map(|last| quote!(#(for<'vitric> #bounds,)* for<'vitric> #last));
    // With the device, these are more than clippy likes.
    let allowed = (params.len() >= 7).then(|| quote!(#[allow(clippy::too_many_arguments)]));
    // A reference as the result is an error, and could not even be written beside the device's.
    let returns_reference = matches!(&sig.output, syn::ReturnType::Type(_, ty) if matches!(ungrouped(ty), syn::Type::Reference(_)));
    let can_run = !returns_reference && sig.asyncness.is_none();
    let start = (can_run && matches!(sig.output, syn::ReturnType::Type(..))).then(|| {
        let (lifetimes, body) = (
            generics.lifetimes(),
            body(quote!(start), quote!(start_on_host)),
        );
        let (bounds, inherited) = (
            bounds.iter(),
            function
                .attrs
                .iter()
                .filter(|it| it.path().is_ident("allow") || it.path().is_ident("deprecated")),
        );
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
    let for_launcher = |it: &&syn::Attribute| {
        matches!(it.style, syn::AttrStyle::Outer)
            && !it.path().is_ident("expect")
            && parse::loop_mark(it).is_none()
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

/// Outside a kernel's parallel loops, `other(..)` may name a kernel, and then means `other::cpu(..)`.
struct CallKernelsOnHost<'a>(&'a ast::Unit);

impl VisitMut for CallKernelsOnHost<'_> {
    fn visit_expr_for_loop_mut(&mut self, it: &mut syn::ExprForLoop) {
        self.visit_expr_mut(&mut it.expr);
        if it
            .attrs
            .iter()
            .any(|attribute| parse::loop_mark(attribute) == Some(ast::LoopMark::Serial))
        {
            self.visit_block_mut(&mut it.body);
        }
    }

    fn visit_expr_call_mut(&mut self, call: &mut syn::ExprCall) {
        visit_mut::visit_expr_call_mut(self, call);
        let syn::Expr::Path(path) = &*call.func else {
            return;
        };
        // No kernel takes a closure, and rustc infers a closure's parameters only from a callee that is a plain path.
        if call
            .args
            .iter()
            .any(|it| matches!(it, syn::Expr::Closure(_)))
        {
            return;
        }
        let mut plain = path.path.clone();
        plain
            .segments
            .iter_mut()
            .for_each(|segment| segment.arguments = syn::PathArguments::None);
        let written = plain.to_token_stream().to_string();
        // A tuple struct starts with a capital, and cannot be a kernel.
        let is_it = |import: &&ast::Import| {
            import.called
                && !import.name.text.starts_with(char::is_uppercase)
                && [import.path.to_string(), import.name.text.clone()].contains(&written)
        };
        if let Some(import) = self.0.imports.iter().find(is_it) {
            *call.func = syn::Expr::Verbatim(gather::callee(path, &import.path));
        }
    }
}
