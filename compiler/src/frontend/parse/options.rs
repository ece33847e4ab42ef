//! The options of `#[kernel(..)]`. They travel with the item, as an attribute of it.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser as _};
use syn::punctuated::Punctuated;
use syn::{GenericArgument, Meta, MetaList, Token};

use super::{Parser, span_of};
use crate::diagnostic::{Diagnostic, Result};
use crate::frontend::ast::Options;

pub fn with_options(function: &syn::ItemFn, options: &TokenStream) -> syn::Item {
    let mut function = function.clone();
    function.attrs.push(syn::parse_quote!(#[kernel(#options)]));
    syn::Item::Fn(function)
}

/// The generic arguments of each instance that the options name. After an error, callers still find the rest.
pub fn instances(function: &syn::ItemFn, options: &TokenStream) -> Vec<Vec<GenericArgument>> {
    read(function, options).instances
}

impl Parser {
    pub(super) fn options(&mut self, item: &syn::Item) -> Result<Options> {
        let syn::Item::Fn(function) = item else {
            return Ok(Options::default());
        };
        let attribute = function
            .attrs
            .last()
            .filter(|attribute| attribute.path().is_ident("kernel"));
        let Some(list) = attribute.and_then(|attribute| attribute.meta.require_list().ok()) else {
            return Ok(Options::default());
        };
        let Written {
            precise,
            requires_fragment,
            instances,
            errors,
        } = read(function, &list.tokens);
        errors.into_iter().next().map_or(Ok(()), Err)?;
        let generic = self.items[0]
            .as_ref()
            .map_or(0, |item| item.generics.params.len());
        if generic > 0 && instances.first().is_none_or(|first| first.len() != generic) {
            let help = "shaders are made at build time, so list its types, as in #[kernel(instances(f32, u32))]";
            return Err(Diagnostic::new(
                function.sig.ident.span(),
                "a generic kernel has to name its instances",
                help,
            ));
        }
        let instances = instances
            .iter()
            .map(|arguments| self.generic_arguments(arguments))
            .collect::<Result<_>>()?;
        Ok(Options {
            precise,
            requires_fragment,
            instances,
        })
    }
}

#[derive(Default)]
struct Written {
    precise: bool,
    requires_fragment: bool,
    instances: Vec<Vec<GenericArgument>>,
    errors: Vec<Diagnostic>,
}

fn read(function: &syn::ItemFn, options: &TokenStream) -> Written {
    let params = function.sig.generics.params.len() - function.sig.generics.lifetimes().count();
    let unknown = |option: &dyn ToTokens| {
        let help =
            "#[kernel] takes `precise`, `require(fragment)`, and if it is generic `instances(..)`";
        Diagnostic::new(span_of(&option), "this option does not apply here", help)
    };
    let mut written = Written::default();
    let Ok(list) = Punctuated::<Meta, Token![,]>::parse_terminated.parse2(options.clone()) else {
        return Written {
            errors: vec![unknown(options)],
            ..written
        };
    };
    for option in &list {
        match option {
            Meta::Path(path) if path.is_ident("precise") => written.precise = true,
            Meta::List(list)
                if list.path.is_ident("require") && list.tokens.to_string() == "fragment" =>
            {
                written.requires_fragment = true;
            }
            Meta::List(list) if list.path.is_ident("instances") && params > 0 => {
                written.add_instances(list, params)
            }
            _ => written.errors.push(unknown(option)),
        }
    }
    written
}

impl Written {
    fn add_instances(&mut self, list: &MetaList, params: usize) {
        let instance = if params == 1 { one } else { several };
        let found =
            list.parse_args_with(|input: ParseStream| input.parse_terminated(instance, Token![,]));
        let Some(found) = found
            .ok()
            .filter(|found| found.iter().all(|arguments| arguments.len() == params))
        else {
            let message = "each instance needs one argument for each generic parameter";
            let help = "write `instances(f32, u32)` for one parameter, and `instances((f32, 2), (u32, 3))` for several";
            return self
                .errors
                .push(Diagnostic::new(span_of(list), message, help));
        };
        let tokens = |arguments: &[GenericArgument]| quote!(#(#arguments),*);
        for arguments in found {
            if self
                .instances
                .iter()
                .any(|other| tokens(other).to_string() == tokens(&arguments).to_string())
            {
                self.errors.push(Diagnostic::new(
                    span_of(&tokens(&arguments)),
                    "this instance is named twice",
                    "remove one",
                ));
            } else {
                self.instances.push(arguments);
            }
        }
    }
}

fn one(input: ParseStream) -> syn::Result<Vec<GenericArgument>> {
    Ok(vec![input.parse()?])
}

fn several(input: ParseStream) -> syn::Result<Vec<GenericArgument>> {
    let list;
    syn::parenthesized!(list in input);
    Ok(Vec::from_iter(
        Punctuated::<GenericArgument, Token![,]>::parse_terminated(&list)?,
    ))
}
