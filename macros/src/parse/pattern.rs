//! Patterns, which declare the locals that they bind.

use syn::punctuated::Punctuated;

use super::names::{Meaning, Role};
use super::{Parser, member_name, name, refusals, span_of};
use crate::ast::{LocalId, Path, Pattern, PatternKind};
use crate::diagnostic::Result;

impl Parser {
    pub(super) fn bind(&mut self, ident: &syn::Ident, mutable: bool, by_ref: bool) -> Pattern {
        let (local, name) = (LocalId(self.next_id()), name(ident));
        self.scopes.declare(name.text.clone(), Meaning::Local(local, ident.span()));
        Pattern { kind: PatternKind::Bind { local, name: name.text, mutable, by_ref }, span: name.span }
    }

    pub(super) fn pattern(&mut self, pattern: &syn::Pat) -> Result<Pattern> {
        let kind = match pattern {
            syn::Pat::Paren(paren) => return self.pattern(&paren.pat),
            syn::Pat::Ident(it) if it.subpat.is_none() => {
                return Ok(self.bind(&it.ident, it.mutability.is_some(), it.by_ref.is_some()));
            }
            syn::Pat::Ident(_) => {
                return Err(refusals::refuse(
                    span_of(pattern),
                    "`@` in a pattern",
                    "bind the parts with a second `let`",
                ));
            }
            syn::Pat::Wild(_) => PatternKind::Wild,
            syn::Pat::Reference(reference) => PatternKind::Deref(Box::new(self.pattern(&reference.pat)?)),
            syn::Pat::Tuple(tuple) => self.positional(None, &tuple.elems)?,
            syn::Pat::Slice(array) => self.positional(None, &array.elems)?,
            syn::Pat::TupleStruct(it) => {
                let path = self.path(&it.qself, &it.path, Role::Type)?;
                self.positional(Some(path), &it.elems)?
            }
            syn::Pat::Struct(it) => {
                let path = self.path(&it.qself, &it.path, Role::Type)?;
                let fields = it.fields.iter().map(|field| Ok((member_name(&field.member), self.pattern(&field.pat)?)));
                PatternKind::Struct { path, fields: fields.collect::<Result<_>>()? }
            }
            _ => return Err(refusals::refutable(span_of(pattern))),
        };
        Ok(Pattern { kind, span: span_of(pattern) })
    }

    fn positional(&mut self, path: Option<Path>, parts: &Punctuated<syn::Pat, syn::Token![,]>) -> Result<PatternKind> {
        let is_rest = |part: &syn::Pat| matches!(part, syn::Pat::Rest(_));
        let rest = parts.iter().position(is_rest);
        let parts = parts.iter().filter(|part| !is_rest(part)).map(|part| self.pattern(part)).collect::<Result<_>>()?;
        Ok(PatternKind::Positional { path, parts, rest })
    }
}
