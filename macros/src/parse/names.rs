//! Resolves a path to a local, an item of the same unit, or an import.

use std::collections::HashMap;

use proc_macro2::Ident;
use quote::{quote, quote_spanned};

use super::{Parser, name, refusals, span_of};
use crate::ast::{Import, LocalId, Path, PathRoot};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::types::Scalar;

/// Names of the prelude's macros, attributes and primitive types, which an import of the bare name would find too.
const PRELUDE_NAMES: &str = "allow assert cfg cold column concat dbg deny derive doc env expect feature file forbid \
    format ignore include inline line link matches panic path print repr test todo used vec warn write \
    bool char str f16 f32 f64 f128 i8 i16 i32 i64 i128 u8 u16 u32 u64 u128";

#[derive(Clone)]
pub enum Meaning {
    Local(LocalId, proc_macro2::Span),
    Item(usize),
    /// Brought in by a `use` in the body.
    Use(Vec<Ident>),
}

#[derive(Default)]
pub struct Scopes {
    meanings: HashMap<String, Vec<Meaning>>,
    declared: Vec<String>,
    imports: HashMap<String, usize>,
}

impl Scopes {
    pub fn declare(&mut self, name: String, meaning: Meaning) {
        self.meanings.entry(name.clone()).or_default().push(meaning);
        self.declared.push(name);
    }

    fn visible(&self, ident: &Ident) -> impl Iterator<Item = &Meaning> + Clone + use<'_> {
        self.meanings.get(&name(ident).text).into_iter().flat_map(|meanings| meanings.iter().rev())
    }

    pub fn local(&self, ident: &Ident) -> Option<LocalId> {
        let mut locals = self.visible(ident).map_while(|meaning| match meaning {
            Meaning::Local(local, declared) => Some((*local, *declared)),
            _ => None,
        });
        let (nearest, _) = locals.clone().next()?;
        let wanted = hygiene(ident.span());
        Some(locals.find(|(_, declared)| hygiene(*declared) == wanted).map_or(nearest, |(local, _)| local))
    }
}

/// Tells a `macro_rules!` body's `x` from its caller's. Stable Rust shows that only in a span's `Debug` form.
fn hygiene(span: proc_macro2::Span) -> String {
    let mut text = format!("{span:?}");
    text.truncate(text.find("bytes").unwrap_or(0));
    text
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Value,
    Callee,
    Type,
}

impl Parser {
    pub(super) fn scoped<T>(&mut self, read: impl FnOnce(&mut Parser) -> T) -> T {
        let outer = self.scopes.declared.len();
        let result = read(self);
        for name in self.scopes.declared.split_off(outer) {
            self.scopes.meanings.get_mut(&name).and_then(Vec::pop);
        }
        result
    }

    pub(super) fn declare_use(&mut self, mut prefix: Vec<Ident>, tree: &syn::UseTree) -> Result<()> {
        let (ident, alias) = match tree {
            syn::UseTree::Path(path) => {
                prefix.push(path.ident.clone());
                return self.declare_use(prefix, &path.tree);
            }
            syn::UseTree::Group(group) => {
                return group.items.iter().try_for_each(|tree| self.declare_use(prefix.clone(), tree));
            }
            syn::UseTree::Glob(glob) => {
                let help = "name what it brings in, or move the `use` out of the function";
                return Err(Diagnostic::new(span_of(glob), "a kernel cannot see through a glob in its body", help));
            }
            syn::UseTree::Name(plain) => (&plain.ident, None),
            syn::UseTree::Rename(renamed) => (&renamed.ident, Some(&renamed.rename)),
        };
        if ident != "self" {
            prefix.push(ident.clone());
        }
        if let Some(alias) = alias.or(prefix.last()) {
            self.scopes.declare(name(alias).text, Meaning::Use(prefix));
        }
        Ok(())
    }

    pub(super) fn path(&mut self, qself: &Option<syn::QSelf>, path: &syn::Path, role: Role) -> Result<Path> {
        let mut segments: Vec<Ident> = path.segments.iter().map(|segment| segment.ident.clone()).collect();
        let span = Span::from(segments[0].span()).to(segments[segments.len() - 1].span());
        if let Some(qself) = qself {
            return match (&*qself.ty, qself.position, segments.as_slice()) {
                (syn::Type::Path(ty), 0, [member]) => {
                    Ok(Path { member: Some(name(member)), ..self.path(&ty.qself, &ty.path, Role::Type)? })
                }
                _ => Err(refusals::traits(span)),
            };
        }

        let member_named = |ident| self.scopes.visible(ident).last().cloned();
        let through_self = match segments.get(1).filter(|_| segments[0] == "self").and_then(member_named) {
            Some(Meaning::Item(index)) if index < self.members => Some(index),
            _ => None,
        };
        let in_body = self.scopes.visible(&segments[0]).find(|meaning| !matches!(meaning, Meaning::Local(..)));
        let mut item = through_self;
        match in_body.filter(|_| path.leading_colon.is_none()) {
            _ if through_self.is_some() => drop(segments.remove(0)),
            Some(Meaning::Use(prefix)) => drop(segments.splice(..1, prefix.iter().cloned())),
            Some(Meaning::Item(index)) => item = Some(*index),
            _ => {}
        }

        if let ([last] | [_, last], None) = (&segments[..], item)
            && let Some(variant) = ["None", "Some"].iter().position(|name| last == name)
            && (segments.len() == 1 || segments[0] == "Option")
        {
            return Ok(Path { root: PathRoot::OptionVariant(variant as u32), member: None, span });
        }
        let member = match segments.as_slice() {
            [.., _, last] if last == "cpu" && role == Role::Callee => segments.pop(),
            [owner, _] if Scalar::named(&owner.to_string()).is_some() => segments.pop(),
            [.., owner, _] if owner.to_string().starts_with(char::is_uppercase) => segments.pop(),
            [owner, _] if refusals::unsupported_type(&name(owner)).is_some() => segments.pop(),
            _ => None,
        };
        let last = name(&segments[segments.len() - 1]);
        let is_type = role == Role::Type || member.as_ref().is_some_and(|member| member != "cpu");
        let root = match (item, Scalar::named(&last.text)) {
            (Some(index), _) if segments.len() == 1 => PathRoot::Item(index),
            (_, Some(scalar)) if is_type => PathRoot::Scalar(scalar),
            _ if last.text == "Self" => PathRoot::SelfType,
            _ => {
                refusals::check_prelude_name(&last, is_type)?;
                // Most likely a misspelt local, which an import would only report a second time.
                if role == Role::Value && !is_type && segments.len() == 1 && !last.text.contains(char::is_uppercase) {
                    let message = "a kernel cannot use a function as a value, nor a constant named in lower case";
                    return Err(Diagnostic::reported_elsewhere(span, message));
                }
                PathRoot::Import(self.import(path.leading_colon, &segments, is_type, role == Role::Callee))
            }
        };
        if let Some(generic) = path.segments.iter().find(|segment| !segment.arguments.is_none()) {
            return Err(match last.text.as_str() {
                "Buffer" | "View" => refusals::refuse(
                    last.span,
                    "a buffer by that name",
                    "take `&[T]` or `&mut [T]`; callers pass the buffer",
                ),
                _ => refusals::generics(span_of(generic)),
            });
        }
        Ok(Path { root, member: member.as_ref().map(name), span })
    }

    fn import(&mut self, colons: Option<syn::Token![::]>, segments: &[Ident], is_type: bool, called: bool) -> usize {
        let last = name(&segments[segments.len() - 1]);
        let path = match segments {
            [only] if PRELUDE_NAMES.split_whitespace().any(|taken| taken == last.text) => {
                quote_spanned!(only.span()=> self::#only)
            }
            _ => quote!(#colons #(#segments)::*),
        };
        let index = *self.scopes.imports.entry(path.to_string()).or_insert_with(|| {
            self.imports.push(Import { path, name: last, called: false, is_type: false });
            self.imports.len() - 1
        });
        self.imports[index].is_type |= is_type;
        self.imports[index].called |= called && !is_type;
        index
    }
}
