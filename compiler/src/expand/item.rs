//! A marked item as ordinary Rust for the host.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};

use crate::diagnostic::Result;
use crate::frontend::parse;

pub fn read(tokens: &TokenStream) -> Result<syn::Item> {
    let mut item = parse::item(tokens.clone())?;
    KeepGrouping.visit_item_mut(&mut item);
    Ok(item)
}

/// rustc ignores the invisible brackets around a `$x:expr` once a procedural macro has handled them, which would
/// turn `a * $x` with `1 + 2` into `a * 1 + 2`.
struct KeepGrouping;

impl VisitMut for KeepGrouping {
    fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let syn::Expr::Group(group) = expr
            && !matches!(
                *group.expr,
                syn::Expr::Path(_) | syn::Expr::Block(_) | syn::Expr::ForLoop(_) | syn::Expr::If(_)
            )
        {
            let attrs = std::mem::take(&mut group.attrs);
            let inner = std::mem::replace(&mut *group.expr, syn::Expr::PLACEHOLDER);
            *expr = syn::Expr::Paren(syn::ExprParen {
                attrs,
                paren_token: Default::default(),
                expr: Box::new(inner),
            });
        }
    }
}

pub fn visibility(item: &syn::Item) -> Option<&syn::Visibility> {
    match item {
        syn::Item::Fn(item) => Some(&item.vis),
        syn::Item::Const(item) => Some(&item.vis),
        syn::Item::Struct(item) => Some(&item.vis),
        syn::Item::Type(item) => Some(&item.vis),
        syn::Item::Enum(item) => Some(&item.vis),
        syn::Item::Trait(item) => Some(&item.vis),
        syn::Item::Static(item) => Some(&item.vis),
        _ => None,
    }
}

pub fn for_host(mut item: syn::Item) -> TokenStream {
    HostLoops.visit_item_mut(&mut item);
    item.into_token_stream()
}

/// Readies loops for rustc and clippy.
pub struct HostLoops;

impl VisitMut for HostLoops {
    /// rustc does not know `#[serial]` and the other marks.
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<syn::Attribute>) {
        attributes.retain(|attribute| parse::loop_mark(attribute).is_none());
    }

    /// A loop over indices is how a kernel says what is parallel, so clippy should not ask for an iterator. It leaves
    /// a loop alone whose braces a macro wrote, and still lints what is between them.
    fn visit_expr_for_loop_mut(&mut self, repeat: &mut syn::ExprForLoop) {
        visit_mut::visit_expr_for_loop_mut(self, repeat);
        if matches!(*repeat.expr, syn::Expr::Range(_)) {
            repeat.body.brace_token = syn::token::Brace(
                Span::call_site().located_at(repeat.body.brace_token.span.join()),
            );
        }
    }
}

/// Where an error about a whole item points.
pub fn head(item: &syn::Item) -> Span {
    match item {
        syn::Item::Impl(block) => block.impl_token.span,
        _ => parse::identifier(item).map_or_else(|| parse::span_of(item).first, syn::Ident::span),
    }
}
