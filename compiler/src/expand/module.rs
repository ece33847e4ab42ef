//! A `#[device] mod`. Each member gets a handle, and the one chain stands inside, where the module's names hold.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::gather::Marked;
use super::structs::{self, Mark};
use super::{item, runtime, signs};
use crate::diagnostic::Diagnostic;
use crate::frontend::parse;

pub fn expand(module: &syn::ItemMod, items: &[syn::Item], marked: &Marked) -> TokenStream {
    let mut content = TokenStream::new();
    let mut members = 0..;
    for mut item in items.iter().cloned() {
        let is_member = parse::is_member(&item);
        let member = is_member.then(|| members.next()).flatten();
        content.extend(
            member.and_then(|member| signs::prepare(&mut item, marked.id, member as usize)),
        );
        content.extend(match &mut item {
            syn::Item::Mod(inner)
                if inner.content.is_some() && parse::is_always_there(&inner.attrs) =>
            {
                let runtime = runtime();
                let _ = take_mark(&mut inner.attrs);
                quote!(#[#runtime::device] #inner)
            }
            syn::Item::Struct(definition) if is_member => {
                let mark = take_mark(&mut definition.attrs);
                structs::expand(definition, mark, marked.unit().is_some())
            }
            syn::Item::Enum(definition) if is_member => {
                take_mark(&mut definition.attrs);
                structs::expand_enum(definition, marked.unit().is_some())
            }
            syn::Item::Fn(syn::ItemFn { attrs, .. })
            | syn::Item::Const(syn::ItemConst { attrs, .. })
            | syn::Item::Trait(syn::ItemTrait { attrs, .. })
            | syn::Item::Type(syn::ItemType { attrs, .. })
                if is_member =>
            {
                take_mark(attrs);
                item::for_host(item.clone())
            }
            syn::Item::Impl(block) => {
                signs::sign_members(block, marked.id);
                item::for_host(item.clone())
            }
            _ => item.to_token_stream(),
        });
        if let (Some(member), Some(name), Some(visibility)) =
            (member, parse::identifier(&item), item::visibility(&item))
        {
            content.extend(marked.handle(member, name, visibility));
        }
    }
    let chain = marked.chain();
    let landmark = marked.landmark();
    let content = vec![syn::Item::Verbatim(
        quote!(#content #landmark const _: () = #chain;),
    )];
    syn::ItemMod {
        content: Some((Default::default(), content)),
        ..module.clone()
    }
    .into_token_stream()
}

/// Intrinsics reach buffers unchecked, so no other crate may declare one.
pub fn check_intrinsics(items: &[syn::Item]) -> Option<Diagnostic> {
    let is_intrinsic = |item: &&syn::Item| match item {
        syn::Item::Fn(syn::ItemFn { attrs, .. })
        | syn::Item::Struct(syn::ItemStruct { attrs, .. })
        | syn::Item::Enum(syn::ItemEnum { attrs, .. })
        | syn::Item::Type(syn::ItemType { attrs, .. }) => parse::is_intrinsic(attrs),
        _ => false,
    };
    let found = items
        .iter()
        .find(is_intrinsic)
        .filter(|_| std::env::var("CARGO_PKG_NAME").as_deref() != Ok("vitric"))?;
    Some(Diagnostic::new(
        item::head(found),
        "this option does not apply here",
        "the only option is `pod`, on a struct",
    ))
}

/// Removes a member's own `#[device]`.
fn take_mark(attributes: &mut Vec<syn::Attribute>) -> Mark {
    let mut marks =
        attributes.extract_if(.., |attribute| parse::ends_in(attribute.path(), "device"));
    let option = marks
        .next()
        .and_then(|mark| Some(mark.meta.require_list().ok()?.tokens.to_string()));
    match option.as_deref() {
        Some("pod") => Mark::Pod,
        Some("settles") => Mark::Settles,
        _ => Mark::Plain,
    }
}
