//! Puts each probe where rustc sees what it sees at the call: the same `use`s, local types, generic parameters and bounds.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::{self, VisitMut};

use super::{item, signs};
use crate::frontend::ast::{Around, Header, Opening, Region};
use crate::frontend::parse;
use crate::frontend::typeck::UnitId;

/// The names of the type and const parameters that are in force at a site, by their index.
pub fn parameters_at(regions: &[Region], site: u32) -> Vec<Ident> {
    let header = regions.iter().find_map(|region| match &region.opening {
        Opening::Generic(header) if region.ids.contains(&site) => Some(header),
        _ => None,
    });
    let Some(header) = header else {
        return Vec::new();
    };
    let name = |param: syn::GenericParam| match param {
        syn::GenericParam::Type(param) => Some(param.ident),
        syn::GenericParam::Const(param) => Some(param.ident),
        _ => None,
    };
    generics(header)
        .params
        .into_iter()
        .filter_map(name)
        .collect()
}

pub struct Probe {
    pub site: u32,
    pub statements: TokenStream,
    /// A bound that it needs, beside those that hold at the site.
    pub bound: Option<syn::WherePredicate>,
}

/// Each region comes before those around it.
pub fn nest(regions: &[Region], unit: UnitId, mut probes: Vec<Probe>) -> TokenStream {
    let is_type = |item: &syn::Item| {
        !matches!(
            item,
            syn::Item::Use(_) | syn::Item::Const(_) | syn::Item::Fn(_)
        )
    };
    let has_types = regions.iter().any(|region| {
        matches!(&region.opening, Opening::Block(items) if items.iter().any(|(_, item)| is_type(item)))
    });
    for Region { ids, opening } in regions {
        let inside = Vec::from_iter(probes.extract_if(.., |probe| ids.contains(&probe.site)));
        let (bounded, plain): (Vec<_>, Vec<_>) =
            inside.into_iter().partition(|probe| probe.bound.is_some());
        let together = Probe {
            site: ids.start,
            statements: plain.into_iter().map(|probe| probe.statements).collect(),
            bound: None,
        };
        match opening {
            Opening::Block(items) => {
                probes.extend(bounded);
                // A local type may be needed beyond its block.
                if has_types || !together.statements.is_empty() {
                    let needed = items
                        .iter()
                        .filter(|(index, _)| has_types || index.is_none());
                    let copies = needed.map(|(index, item)| copy(item.clone(), unit, *index));
                    let inside = &together.statements;
                    let statements = quote!({ #(#copies)* #inside });
                    probes.push(Probe {
                        statements,
                        ..together
                    });
                }
            }
            Opening::Generic(header) => {
                let all = bounded.into_iter().chain([together]);
                let all = all.filter(|probe| !probe.statements.is_empty());
                probes.extend(all.map(|probe| in_function(header, probe)));
            }
        }
    }
    probes.into_iter().map(|probe| probe.statements).collect()
}

fn in_function(
    header: &Header,
    Probe {
        site,
        statements,
        bound,
    }: Probe,
) -> Probe {
    let mut generics = generics(header);
    generics.make_where_clause().predicates.extend(bound);
    let bounds = &generics.where_clause;
    Probe {
        site,
        statements: quote!({ fn probes #generics() #bounds { #statements } }),
        bound: None,
    }
}

fn copy(mut item: syn::Item, unit: UnitId, index: Option<usize>) -> TokenStream {
    if let syn::Item::Struct(syn::ItemStruct { attrs, .. })
    | syn::Item::Enum(syn::ItemEnum { attrs, .. })
    | syn::Item::Trait(syn::ItemTrait { attrs, .. })
    | syn::Item::Type(syn::ItemType { attrs, .. })
    | syn::Item::Const(syn::ItemConst { attrs, .. })
    | syn::Item::Fn(syn::ItemFn { attrs, .. })
    | syn::Item::Use(syn::ItemUse { attrs, .. }) = &mut item
    {
        let is_pod = parse::has_option(attrs, "device", "pod");
        attrs.retain(|attribute| attribute.path().is_ident("derive"));
        attrs.extend(
            is_pod
                .then(|| syn::parse_quote!(#[derive(::core::clone::Clone, ::core::marker::Copy)])),
        );
    }
    let prepared = index.and_then(|index| signs::prepare(&mut item, unit, index));
    let item = item::for_host(item);
    of_macro(quote!(#item #prepared))
}

/// Has lints pass over the tokens. `$crate` means what its own span says.
pub fn of_macro(tokens: TokenStream) -> TokenStream {
    let respan = |mut token: TokenTree| {
        let span = Span::call_site().located_at(token.span());
        if let TokenTree::Group(group) = &mut token {
            *group = Group::new(group.delimiter(), of_macro(group.stream()));
        }
        if !matches!(&token, TokenTree::Ident(word) if word == "$crate") {
            token.set_span(span);
        }
        token
    };
    tokens.into_iter().map(respan).collect()
}

/// All parameters and bounds of a header, as those of a free function.
pub fn generics(header: &Header) -> syn::Generics {
    let mut all: syn::Generics = syn::parse_quote!(<'vitric>);
    let mut bounds = Vec::<syn::WherePredicate>::new();
    if let Some(Around::Trait(name)) = header.around.as_deref() {
        let (_, arguments, _) = header.lists[0].split_for_impl();
        all.params
            .push(syn::parse_quote!(VitricSelf: #name #arguments));
    }
    for list in &header.lists {
        all.params.extend(list.params.iter().cloned());
        bounds.extend(
            list.where_clause
                .iter()
                .flat_map(|clause| clause.predicates.clone()),
        );
    }
    for (position, of) in header.anonymous.iter().enumerate() {
        let name = format_ident!("VitricParameter{position}");
        all.params.push(syn::parse_quote!(#name: #of));
    }
    for param in &mut all.params {
        match param {
            // A probe takes it by value. The brackets are for clippy.
            syn::GenericParam::Type(param) => {
                let name = &param.ident;
                param.default = None;
                bounds.push(syn::parse_quote!((#name): ::core::marker::Sized));
            }
            syn::GenericParam::Const(param) => param.default = None,
            syn::GenericParam::Lifetime(param) => param.lifetime.set_span(Span::call_site()),
        }
    }
    all.make_where_clause().predicates.extend(bounds);
    Detach(header.around.as_deref()).visit_generics_mut(&mut all);
    all
}

/// Replaces what only an `impl`, a trait or a list of parameters can say.
struct Detach<'a>(Option<&'a Around>);

impl Detach<'_> {
    /// What a path that starts with `Self` comes to.
    fn without_self(&self, path: &syn::Path) -> Option<TokenStream> {
        let mut segments = path.segments.iter();
        segments.next().filter(|first| first.ident == "Self")?;
        Some(match (self.0?, path.segments.len()) {
            (Around::Trait(_), _) => quote!(VitricSelf #(::#segments)*),
            (Around::Impl(owner, _), 1) => owner.to_token_stream(),
            (Around::Impl(owner, None), _) => quote!(<#owner> #(::#segments)*),
            (Around::Impl(owner, Some(of)), _) => quote!(<#owner as #of> #(::#segments)*),
        })
    }
}

impl VisitMut for Detach<'_> {
    fn visit_type_mut(&mut self, ty: &mut syn::Type) {
        if let syn::Type::Path(syn::TypePath {
            qself: None, path, ..
        }) = ty
            && let Some(Ok(detached)) = self.without_self(path).map(syn::parse2)
        {
            *ty = detached;
        }
        visit_mut::visit_type_mut(self, ty);
    }

    fn visit_expr_path_mut(&mut self, expr: &mut syn::ExprPath) {
        if let Some(Ok(detached)) = self.without_self(&expr.path).map(syn::parse2) {
            *expr = detached;
        }
        visit_mut::visit_expr_path_mut(self, expr);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = syn::parse_quote!('vitric);
        }
    }
}
