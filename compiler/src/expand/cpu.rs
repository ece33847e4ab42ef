//! `k::cpu`: the kernel as the plain function that its author wrote.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};

use super::gather;
use super::groups::ungrouped;
use super::item::HostLoops;
use crate::frontend::{ast, parse};

/// `unit` is what the kernel parsed to, unless it has an error.
pub fn function(kernel: &syn::ItemFn, unit: Option<&ast::Unit>) -> syn::ItemFn {
    let mut cpu = kernel.clone();
    cpu.attrs.retain(|attribute| {
        ["allow", "expect", "warn", "deny", "inline", "rustfmt"]
            .iter()
            .any(|kept| attribute.path().segments[0].ident == kept)
    });
    cpu.sig.ident = Ident::new("cpu", Span::call_site().located_at(kernel.sig.ident.span()));
    if let Some(unit) = unit {
        CallKernelsOnHost(unit).visit_block_mut(&mut cpu.block);
    }
    HostLoops.visit_block_mut(&mut cpu.block);
    cpu
}

/// Keeps `cpu` from counting as dead code where the kernel is never launched.
pub fn mention(
    signature: &syn::Signature,
    instances: &[Vec<syn::GenericArgument>],
) -> Option<TokenStream> {
    let name = &signature.ident;
    let is_generic = signature.generics.params.len() > signature.generics.lifetimes().count();
    let arguments = if is_generic {
        Some(instances.first()?)
    } else {
        None
    }
    .map(|arguments| quote!(<#(#arguments),*>));
    // Such a parameter is an error, and would cause another here.
    let is_impl = |input: &syn::FnArg| matches!(input, syn::FnArg::Typed(input) if matches!(*input.ty, syn::Type::ImplTrait(_)));
    (!signature.inputs.iter().any(is_impl))
        .then(|| quote!(const _: () = { let _ = <#name #arguments>::cpu; };))
}

/// What clippy asks of a public function, and the user has no place to write.
pub fn attributes(syn::ItemFn { vis, sig, .. }: &syn::ItemFn) -> TokenStream {
    let is_mutable = |input: &syn::FnArg| match input {
        syn::FnArg::Typed(typed) => {
            matches!(ungrouped(&typed.ty), syn::Type::Reference(borrow) if borrow.mutability.is_some())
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

/// Outside a kernel's parallel loops, `other(..)` may name a kernel, and then means `other::cpu(..)`.
struct CallKernelsOnHost<'a>(&'a ast::Unit);

impl VisitMut for CallKernelsOnHost<'_> {
    fn visit_expr_for_loop_mut(&mut self, repeat: &mut syn::ExprForLoop) {
        self.visit_expr_mut(&mut repeat.expr);
        if repeat
            .attrs
            .iter()
            .any(|attribute| parse::loop_mark(attribute) == Some(ast::LoopMark::Serial))
        {
            self.visit_block_mut(&mut repeat.body);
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
            .any(|argument| matches!(argument, syn::Expr::Closure(_)))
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
