//! The options of `#[kernel(..)]`. They travel with the item, as an attribute of it.

use proc_macro2::TokenStream;
use syn::parse::{ParseStream, Parser as _};
use syn::punctuated::Punctuated;
use syn::{GenericArgument, Token};

use super::{Parser, span_of};
use crate::ast::Options;
use crate::diagnostic::{Diagnostic, Result};

pub fn with_options(function: &syn::ItemFn, options: &TokenStream) -> syn::Item {
    let mut function = function.clone();
    function.attrs.push(syn::parse_quote!(#[kernel(#options)]));
    syn::Item::Fn(function)
}

/// The generic arguments of each instance that the options name. Options that have an error name none.
pub fn instances(function: &syn::ItemFn, options: &TokenStream) -> Vec<Vec<GenericArgument>> {
    read(function, options).map(|(_, instances)| instances).unwrap_or_default()
}

impl Parser {
    pub(super) fn options(&mut self, item: &syn::Item) -> Result<Options> {
        let syn::Item::Fn(function) = item else { return Ok(Options::default()) };
        let attribute = function.attrs.last().filter(|it| it.path().is_ident("kernel"));
        let Some(list) = attribute.and_then(|it| it.meta.require_list().ok()) else { return Ok(Options::default()) };
        let (precise, instances) = read(function, &list.tokens)?;
        let generic = self.items[0].as_ref().map_or(0, |item| item.generics.params.len());
        if generic > 0 && instances.first().is_none_or(|first| first.len() != generic) {
            let help = "shaders are made at build time, so list its types, as in #[kernel(instances(f32, u32))]";
            return Err(Diagnostic::new(function.sig.ident.span(), "a generic kernel has to name its instances", help));
        }
        let instances = instances.iter().map(|arguments| self.generic_arguments(arguments)).collect::<Result<_>>()?;
        Ok(Options { precise, instances })
    }
}

fn read(function: &syn::ItemFn, options: &TokenStream) -> Result<(bool, Vec<Vec<GenericArgument>>)> {
    let params = function.sig.generics.params.len() - function.sig.generics.lifetimes().count();
    let (mut precise, mut instances) = (false, Vec::new());
    let option = syn::meta::parser(|option| {
        if option.path.is_ident("precise") {
            precise = true;
        } else if option.path.is_ident("instances") && params > 0 {
            let list;
            syn::parenthesized!(list in option.input);
            instances.extend(list.parse_terminated(if params == 1 { one } else { several }, Token![,])?);
        } else {
            return Err(option.error("unknown"));
        }
        Ok(())
    });
    let is_read = option.parse2(options.clone()).is_ok();
    if !is_read || instances.iter().any(|arguments| arguments.len() != params) {
        let help = "#[kernel] takes `precise`, and if it is generic `instances(A, B)`, or `instances((A, 2), (B, 3))` for several parameters";
        return Err(Diagnostic::new(span_of(options), "this option does not apply here", help));
    }
    Ok((precise, instances))
}

fn one(input: ParseStream) -> syn::Result<Vec<GenericArgument>> {
    Ok(vec![input.parse()?])
}

fn several(input: ParseStream) -> syn::Result<Vec<GenericArgument>> {
    let list;
    syn::parenthesized!(list in input);
    Ok(Vec::from_iter(Punctuated::<GenericArgument, Token![,]>::parse_terminated(&list)?))
}
