//! Takes the generic parameters and bounds that hold at a call into a module in which no trait is in scope.
//!
//! A trait that a bound names by its path does not come into scope. So `T: Norm` becomes a path through a module
//! `names`, which hands on what the unit's module calls `Norm`. No path leads to the names of a block.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};

use super::regions;
use crate::frontend::ast::{Opening, Unit};
use crate::frontend::parse;
use crate::frontend::typeck::{Claim, World};
use crate::types::Scalar;

/// For a module within a module, which may stand in any block of the unit's.
#[derive(Default)]
pub struct Apart {
    /// An item for the outer module.
    pub names: TokenStream,
    /// For a function of the inner one.
    pub generics: syn::Generics,
}

/// `None` if a block may have declared a name in the bounds.
pub fn header(world: &World, unit: &Unit, claim: &Claim, is_in_module: bool) -> Option<Apart> {
    let around = unit
        .regions
        .iter()
        .filter(|region| region.ids.contains(&claim.site));
    let mut around = around
        .map(|region| &region.opening)
        .skip_while(|opening| matches!(opening, Opening::Block(_)));
    let Some(Opening::Generic(header)) = around.next() else {
        return Some(Apart::default());
    };
    let mut generics = regions::generics(header);
    let mut rerouted = Rerouted {
        parameters: regions::parameters_at(&unit.regions, claim.site),
        roots: BTreeMap::new(),
        traits: BTreeSet::new(),
    };
    rerouted.visit_generics_mut(&mut generics);
    let Rerouted { roots, traits, .. } = rerouted;
    if roots.is_empty() {
        let names = TokenStream::new();
        return Some(Apart { names, generics });
    }
    let is_local = around.any(|opening| match opening {
        Opening::Block(items) => items
            .iter()
            .any(|(_, item)| roots.values().any(|root| declares(item, root))),
        Opening::Generic(_) => false,
    });
    if is_local || !is_in_module {
        return None;
    }
    // A bare name may also be the prelude's. That of a marked item is not, and may hide one there.
    let imports = roots.iter().map(|(alias, root)| {
        let module = is_marked(world, unit, claim, root).then(|| quote!(self::));
        // This leaves out the macros of that name, of which there may be two.
        let only_type = traits.contains(root).then(|| quote!(::{self as #alias}));
        let import = only_type.unwrap_or_else(|| quote!(as #alias));
        quote!(pub(super) use #module #root #import;)
    });
    let names = quote!(mod names { pub(super) use super::super::*; #(#imports)* });
    Some(Apart { names, generics })
}

fn is_marked(world: &World, unit: &Unit, claim: &Claim, name: &Ident) -> bool {
    let mut imports = unit.imports.iter().zip(world.imports_of(claim.unit));
    let mut items = unit.items.iter().filter(|item| item.within.is_none());
    imports.any(|(import, found)| found.is_some() && *name == import.path.to_string())
        || items.any(|item| name.unraw() == item.name.text)
}

fn declares(item: &syn::Item, name: &Ident) -> bool {
    fn imports(tree: &syn::UseTree, parent: Option<&Ident>, name: &Ident) -> bool {
        match tree {
            syn::UseTree::Path(path) => imports(&path.tree, Some(&path.ident), name),
            syn::UseTree::Group(group) => {
                group.items.iter().any(|tree| imports(tree, parent, name))
            }
            syn::UseTree::Name(last) if last.ident == "self" => parent == Some(name),
            syn::UseTree::Name(last) => last.ident == *name,
            syn::UseTree::Rename(last) => last.rename == *name,
            syn::UseTree::Glob(_) => true,
        }
    }
    match item {
        syn::Item::Use(import) => imports(&import.tree, None, name),
        _ => parse::identifier(item) == Some(name),
    }
}

/// Makes each path mean in the inner module what it meant in the unit's.
struct Rerouted {
    parameters: Vec<Ident>,
    /// The names that paths began with, by their aliases in `names`.
    roots: BTreeMap<Ident, Ident>,
    /// Those that began the path of a bound.
    traits: BTreeSet<Ident>,
}

impl Rerouted {
    /// `<T as Trait>::Item` notes how many segments are the trait's.
    fn qualified(&mut self, qself: &mut Option<syn::QSelf>, path: &mut syn::Path) {
        let before = path.segments.len();
        self.visit_path_mut(path);
        if let Some(qself) = qself {
            qself.position += path.segments.len() - before;
            self.visit_type_mut(&mut qself.ty);
        }
    }
}

impl VisitMut for Rerouted {
    fn visit_trait_bound_mut(&mut self, bound: &mut syn::TraitBound) {
        let root = bound.path.segments.first();
        self.traits.extend(root.map(|root| root.ident.clone()));
        visit_mut::visit_trait_bound_mut(self, bound);
    }

    fn visit_type_path_mut(&mut self, ty: &mut syn::TypePath) {
        self.qualified(&mut ty.qself, &mut ty.path);
    }

    fn visit_expr_path_mut(&mut self, expr: &mut syn::ExprPath) {
        self.qualified(&mut expr.qself, &mut expr.path);
    }

    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        visit_mut::visit_path_mut(self, path);
        let (None, Some(first)) = (&path.leading_colon, path.segments.first_mut()) else {
            return;
        };
        let root = &mut first.ident;
        let prefix: &[&str] = match root.to_string().as_str() {
            "crate" | "$crate" => &[],
            name if Scalar::named(name).is_some() || self.parameters.contains(root) => &[],
            "self" => {
                *root = Ident::new("super", root.span());
                &["super"]
            }
            "super" => &["super", "super"],
            _ => {
                let alias = format_ident!("__vitric_{}", root);
                self.roots
                    .insert(alias.clone(), std::mem::replace(root, alias));
                &["super", "names"]
            }
        };
        for (position, name) in prefix.iter().enumerate() {
            let segment = Ident::new(name, Span::call_site()).into();
            path.segments.insert(position, segment);
        }
    }
}
