//! Resolves a path to a local, an item of the same unit, or an import.

use std::sync::LazyLock;

use proc_macro2::Ident;
use quote::{quote, quote_spanned};

use super::generics::{KNOWN_TRAITS, angle_arguments, is_among};
use super::{Parser, name, refusals, span_of};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{Import, LocalId, Path, PathId, PathRoot};
use crate::hash::{HashMap, HashSet};
use crate::types::Scalar;

/// Names of the prelude's macros, attributes and primitive types, which an import of the bare name would find too.
const PRELUDE_NAMES: &str = "allow assert cfg cold column concat dbg deny derive doc env expect feature file forbid \
    format ignore include inline line link matches panic path print repr test todo used vec warn write \
    bool char str f16 f32 f64 f128 i8 i16 i32 i64 i128 u8 u16 u32 u64 u128";

#[derive(Clone)]
pub enum Meaning {
    Local(LocalId, proc_macro2::Span),
    Item(usize),
    Param(usize),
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
        self.meanings
            .get(&name(ident).text)
            .into_iter()
            .flat_map(|meanings| meanings.iter().rev())
    }

    pub fn local(&self, ident: &Ident) -> Option<LocalId> {
        let mut locals = self.visible(ident).map_while(|meaning| match meaning {
            Meaning::Local(local, declared) => Some((*local, *declared)),
            _ => None,
        });
        let (nearest, _) = locals.clone().next()?;
        if locals.clone().nth(1).is_none() {
            return Some(nearest);
        }
        let wanted = hygiene(ident.span());
        Some(
            locals
                .find(|(_, declared)| hygiene(*declared) == wanted)
                .map_or(nearest, |(local, _)| local),
        )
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
    Trait,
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

    pub(super) fn declare_use(
        &mut self,
        mut prefix: Vec<Ident>,
        tree: &syn::UseTree,
    ) -> Result<()> {
        let (ident, alias) = match tree {
            syn::UseTree::Path(path) => {
                prefix.push(path.ident.clone());
                return self.declare_use(prefix, &path.tree);
            }
            syn::UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .try_for_each(|tree| self.declare_use(prefix.clone(), tree));
            }
            syn::UseTree::Glob(glob) => {
                let help = "name what it brings in, or move the `use` out of the function";
                return Err(Diagnostic::new(
                    span_of(glob),
                    "a kernel cannot see through a glob in its body",
                    help,
                ));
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

    pub(super) fn plain_path(&mut self, root: PathRoot, span: Span) -> Path {
        let id = PathId(self.next_id());
        Path {
            id,
            root,
            arguments: Vec::new(),
            has_lifetime: false,
            member: None,
            qualifier: None,
            of_std_trait: false,
            span,
        }
    }

    pub(super) fn path(
        &mut self,
        qself: &Option<syn::QSelf>,
        path: &syn::Path,
        role: Role,
    ) -> Result<Path> {
        let written = Vec::from_iter(&path.segments);
        let span = Span::from(written[0].ident.span()).to(written[written.len() - 1].ident.span());
        let idents = Vec::from_iter(written.iter().map(|segment| segment.ident.clone()));
        let owner = syn::Path {
            leading_colon: None,
            segments: written
                .iter()
                .rev()
                .skip(1)
                .take(1)
                .copied()
                .cloned()
                .collect(),
        };
        let is_implied = (qself.is_some()
            && (written.len() == 1 || is_among(&owner, KNOWN_TRAITS)))
            || is_among(&owner, "Default");
        let (root, has_member) = match is_implied {
            true => (PathRoot::Implied, true),
            false => self.root(path.leading_colon, idents, role, span)?,
        };
        let mut result = Path {
            of_std_trait: is_implied && written.len() > 1,
            ..self.plain_path(root, span)
        };
        let mut from_end = written.into_iter().rev();
        if let Some(member) = has_member.then(|| from_end.next()).flatten() {
            result.member = Some((
                name(&member.ident),
                self.generic_arguments(angle_arguments(&member.arguments))?,
            ));
        }
        if let Some(last) = from_end.next().filter(|_| !is_implied) {
            result.has_lifetime = angle_arguments(&last.arguments)
                .any(|argument| matches!(argument, syn::GenericArgument::Lifetime(_)));
            result.arguments = self.generic_arguments(angle_arguments(&last.arguments))?;
        }
        result.qualifier = qself
            .as_ref()
            .map(|qself| self.ty(&qself.ty).map(Box::new))
            .transpose()?;
        Ok(result)
    }

    /// What a path starts from, and whether its last segment is a member of that.
    fn root(
        &mut self,
        colons: Option<syn::Token![::]>,
        mut segments: Vec<Ident>,
        role: Role,
        span: Span,
    ) -> Result<(PathRoot, bool)> {
        let member_named = |ident| self.scopes.visible(ident).last().cloned();
        let through_self = match segments
            .get(1)
            .filter(|_| segments[0] == "self")
            .and_then(member_named)
        {
            Some(Meaning::Item(index)) if index < self.members => Some(index),
            _ => None,
        };
        let in_body = self
            .scopes
            .visible(&segments[0])
            .find(|meaning| !matches!(meaning, Meaning::Local(..)));
        let mut item = through_self;
        match in_body.filter(|_| colons.is_none()) {
            _ if through_self.is_some() => drop(segments.remove(0)),
            Some(Meaning::Use(prefix)) => drop(segments.splice(..1, prefix.iter().cloned())),
            Some(Meaning::Item(index)) => item = Some(*index),
            Some(Meaning::Param(index)) if segments.len() <= 2 => {
                return Ok((PathRoot::Param(*index), segments.len() == 2));
            }
            _ => {}
        }

        if let ([last] | [_, last], None) = (&segments[..], item)
            && let Some(variant) = ["None", "Some"].iter().position(|name| last == name)
            && (segments.len() == 1 || segments[0] == "Option")
        {
            return Ok((PathRoot::OptionVariant(variant as u32), false));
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
                if role == Role::Value
                    && !is_type
                    && segments.len() == 1
                    && !last.text.contains(char::is_uppercase)
                {
                    let message = "a kernel cannot use a function as a value, nor a constant named in lower case";
                    return Err(Diagnostic::reported_elsewhere(span, message));
                }
                PathRoot::Import(self.import(
                    colons,
                    &segments,
                    if is_type { Role::Type } else { role },
                ))
            }
        };
        Ok((root, member.is_some()))
    }

    pub(super) fn forget_imports(&mut self, kept: usize) {
        self.imports.truncate(kept);
        self.scopes.imports.retain(|_, index| *index < kept);
    }

    fn import(&mut self, colons: Option<syn::Token![::]>, segments: &[Ident], role: Role) -> usize {
        let last = name(&segments[segments.len() - 1]);
        static TAKEN: LazyLock<HashSet<&str>> =
            LazyLock::new(|| PRELUDE_NAMES.split_whitespace().collect());
        let path = match segments {
            [only] if TAKEN.contains(last.text.as_str()) => {
                quote_spanned!(only.span()=> self::#only)
            }
            _ => quote!(#colons #(#segments)::*),
        };
        let index = *self
            .scopes
            .imports
            .entry(path.to_string())
            .or_insert_with(|| {
                self.imports.push(Import {
                    path,
                    name: last,
                    called: false,
                    is_type: false,
                    is_trait: false,
                    in_generic: false,
                });
                self.imports.len() - 1
            });
        let in_generic = self.param_count() > 0;
        let import = &mut self.imports[index];
        import.is_type |= role == Role::Type;
        import.is_trait |= role == Role::Trait;
        import.called |= role == Role::Callee;
        import.in_generic |= in_generic;
        index
    }
}
