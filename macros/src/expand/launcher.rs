//! A kernel's public face: the function that launches it, and the type of the same name with `cpu` and `KERNEL`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};

use super::gather::Marked;
use super::item::{StripMarks, allowed_lints};
use super::{gather, private, runtime};
use crate::typeck::UnitId;
use crate::{ast, parse};

/// Even if the function has an error, callers still find all that they name.
pub fn expand(function: &syn::ItemFn, marked: &Marked) -> TokenStream {
    let (runtime, lints, visibility, name) = (runtime(), allowed_lints(), &function.vis, &function.sig.ident);
    let mut cpu = function.clone();
    cpu.attrs.retain(|it| {
        ["allow", "expect", "warn", "deny", "inline", "rustfmt"].iter().any(|kept| it.path().segments[0].ident == kept)
    });
    cpu.sig.ident = Ident::new("cpu", Span::call_site().located_at(name.span()));
    if let Some(unit) = marked.unit() {
        CallKernelsOnHost(unit).visit_block_mut(&mut cpu.block);
    }
    StripMarks.visit_block_mut(&mut cpu.block);
    let kernel = marked.chain();
    let (launcher, about) = (launcher(function, marked.id), format!("The parts of the kernel [`{name}()`]."));
    quote! {
        #launcher

        #[doc = #about]
        #[allow(non_camel_case_types, dead_code)]
        #visibility enum #name {}

        impl #name {
            /// What the compiler made of the kernel: its tasks, their GLSL and their bindings.
            #visibility const KERNEL: &'static #runtime::Kernel = #kernel;

            /// The function as it was written.
            #[allow(dead_code)]
            #lints
            #cpu
        }
    }
}

fn launcher(function: &syn::ItemFn, id: UnitId) -> TokenStream {
    let (runtime, private, syn::ItemFn { vis, sig, .. }) = (runtime(), private(), function);
    let (name, generics, device) = (&sig.ident, &sig.generics, Ident::new("device", Span::mixed_site()));
    let gate = |span| quote_spanned!(span=> <#private::Unit<#id> as #private::Compiled<_>>::GATE);
    let (mut params, mut values, mut buffers, mut on_host) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (index, input) in sig.inputs.iter().enumerate() {
        let syn::FnArg::Typed(syn::PatType { pat, ty, .. }) = input else { continue };
        let param = match &**pat {
            syn::Pat::Ident(it) if it.ident != "device" => {
                Ident::new(&it.ident.to_string().replace("r#", "raw_"), Span::mixed_site())
            }
            _ => Ident::new(&format!("argument_{index}"), Span::mixed_site()),
        };
        match slice_of(ty) {
            Some((element, mutable)) => {
                params.push(quote!(#param: &#mutable #runtime::View<#element>));
                let (span, slice) = (element.span(), if mutable.is_some() { "slice_mut" } else { "slice" });
                let (gate, slice) = (gate(span), Ident::new(slice, span));
                buffers.push(quote_spanned!(span=> #gate.buffer::<#element>(#param)));
                on_host.push(quote_spanned!(span=> #gate.#slice::<#element>(#param)));
            }
            None => {
                params.push(quote!(#param: #ty));
                let borrow = (!matches!(ungrouped(ty), syn::Type::Reference(_))).then(|| quote!(&));
                let gate = gate(ty.span());
                values.push(quote_spanned!(ty.span()=> #gate.value(#borrow #param)));
                on_host.push(param.into_token_stream());
            }
        }
    }
    let result = match &sig.output {
        syn::ReturnType::Default => quote!(()),
        syn::ReturnType::Type(_, ty) => ty.to_token_stream(),
    };
    let (done, gate) = (Ident::new("result", Span::mixed_site()), gate(Span::call_site()));
    let body = quote! {
        match #gate.launch(#device, #name::KERNEL, &[#(#values),*], &[#(#buffers),*])? {
            ::core::option::Option::Some(#done) => ::core::result::Result::Ok(#done),
            ::core::option::Option::None => #gate.run_on_host(#device, #name::KERNEL, move || #name::cpu(#(#on_host),*)),
        }
    };
    // A reference as the result is an error, and could not even be written beside the device's.
    let (result, body) = match &sig.output {
        syn::ReturnType::Type(_, ty) if matches!(ungrouped(ty), syn::Type::Reference(_)) => {
            (quote!(()), quote!(loop {}))
        }
        _ if sig.asyncness.is_some() => (result, quote!(loop {})),
        _ => (result, body),
    };
    let for_launcher = |it: &&syn::Attribute| {
        matches!(it.style, syn::AttrStyle::Outer) && !it.path().is_ident("expect") && parse::loop_mark(it).is_none()
    };
    let attributes = function.attrs.iter().filter(for_launcher);
    quote! {
        #(#attributes)*
        #[allow(clippy::too_many_arguments, clippy::missing_errors_doc, unused_variables)]
        #vis fn #name #generics (#device: &#runtime::Device, #(#params),*) -> ::core::result::Result<#result, #runtime::Error> {
            #body
        }
    }
}

fn ungrouped(ty: &syn::Type) -> &syn::Type {
    match ty {
        syn::Type::Group(syn::TypeGroup { elem, .. }) | syn::Type::Paren(syn::TypeParen { elem, .. }) => {
            ungrouped(elem)
        }
        _ => ty,
    }
}

fn slice_of(ty: &syn::Type) -> Option<(&syn::Type, Option<syn::Token![mut]>)> {
    let syn::Type::Reference(reference) = ungrouped(ty) else { return None };
    let syn::Type::Slice(slice) = ungrouped(&reference.elem) else { return None };
    Some((&slice.elem, reference.mutability))
}

/// Outside a kernel's parallel loops, `other(..)` may name a kernel, and then means `other::cpu(..)`.
struct CallKernelsOnHost<'a>(&'a ast::Unit);

impl VisitMut for CallKernelsOnHost<'_> {
    fn visit_expr_for_loop_mut(&mut self, it: &mut syn::ExprForLoop) {
        self.visit_expr_mut(&mut it.expr);
        if it.attrs.iter().any(|attribute| parse::loop_mark(attribute) == Some(ast::LoopMark::Serial)) {
            self.visit_block_mut(&mut it.body);
        }
    }

    fn visit_expr_call_mut(&mut self, call: &mut syn::ExprCall) {
        visit_mut::visit_expr_call_mut(self, call);
        let syn::Expr::Path(path) = &*call.func else { return };
        let written = path.path.to_token_stream().to_string();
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
