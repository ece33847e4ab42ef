//! Patterns, which declare the locals that they bind.

use syn::punctuated::Punctuated;

use super::names::{Meaning, Role};
use super::refusals::refuse;
use super::{Parser, member_name, name, span_of};
use crate::diagnostic::Result;
use crate::frontend::ast::{LocalId, Path, Pattern, PatternKind, Type};

impl Parser {
    pub(super) fn bind(&mut self, ident: &syn::Ident, mutable: bool, by_ref: bool) -> Pattern {
        let name = name(ident);
        // The alternatives of an or-pattern bind the same locals.
        let earlier = self
            .scopes
            .local(ident)
            .filter(|local| self.alternatives_from.is_some_and(|from| local.0 > from));
        let local = earlier.unwrap_or_else(|| LocalId(self.next_id()));
        self.scopes
            .declare(name.text.clone(), Meaning::Local(local, ident.span()));
        Pattern {
            kind: PatternKind::Bind {
                local,
                name: name.text,
                mutable,
                by_ref,
            },
            span: name.span,
        }
    }

    pub(super) fn typed_pattern(&mut self, pattern: &syn::Pat) -> Result<(Pattern, Option<Type>)> {
        let syn::Pat::Type(typed) = pattern else {
            return Ok((self.pattern(pattern)?, None));
        };
        let ty = self.ty(&typed.ty);
        Ok((self.pattern(&typed.pat)?, Some(ty?)))
    }

    /// A pattern that may fail to match. In it, a name that starts with a capital is a constant or a variant.
    pub(super) fn refutable(&mut self, pattern: &syn::Pat) -> Result<Pattern> {
        self.may_fail = true;
        let pattern = self.pattern(pattern);
        self.may_fail = false;
        pattern
    }

    pub(super) fn pattern(&mut self, pattern: &syn::Pat) -> Result<Pattern> {
        let kind = match pattern {
            syn::Pat::Paren(paren) => return self.pattern(&paren.pat),
            syn::Pat::Ident(binding)
                if self.may_fail && name(&binding.ident).text.starts_with(char::is_uppercase) =>
            {
                let ident = &binding.ident;
                PatternKind::Equal(self.boxed(&syn::parse_quote!(#ident))?)
            }
            syn::Pat::Ident(binding) => {
                let bound = self.bind(
                    &binding.ident,
                    binding.mutability.is_some(),
                    binding.by_ref.is_some(),
                );
                let Some((_, inner)) = &binding.subpat else {
                    return Ok(bound);
                };
                PatternKind::Both(Box::new([bound, self.pattern(inner)?]))
            }
            syn::Pat::Wild(_) => PatternKind::Wild,
            syn::Pat::Lit(literal) => {
                PatternKind::Equal(self.boxed(&syn::Expr::Lit(literal.clone()))?)
            }
            syn::Pat::Path(path) => PatternKind::Equal(self.boxed(&syn::Expr::Path(path.clone()))?),
            syn::Pat::Range(range) => {
                let inclusive = matches!(range.limits, syn::RangeLimits::Closed(_));
                PatternKind::Range {
                    start: self.optional(&range.start)?,
                    end: self.optional(&range.end)?,
                    inclusive,
                }
            }
            syn::Pat::Or(choice) => {
                let outer = self.alternatives_from;
                self.alternatives_from.get_or_insert(self.ids);
                let cases = choice
                    .cases
                    .iter()
                    .map(|case| self.pattern(case))
                    .collect::<Result<_>>();
                self.alternatives_from = outer;
                PatternKind::Or(cases?)
            }
            syn::Pat::Reference(reference) => {
                PatternKind::Deref(Box::new(self.pattern(&reference.pat)?))
            }
            syn::Pat::Tuple(tuple) => self.positional(None, &tuple.elems)?,
            syn::Pat::Slice(array) => self.positional(None, &array.elems)?,
            syn::Pat::TupleStruct(tuple) => {
                let path = self.path(&tuple.qself, &tuple.path, Role::Type)?;
                self.positional(Some(path), &tuple.elems)?
            }
            syn::Pat::Struct(record) => {
                let path = self.path(&record.qself, &record.path, Role::Type)?;
                let fields = record
                    .fields
                    .iter()
                    .map(|field| Ok((member_name(&field.member), self.pattern(&field.pat)?)));
                PatternKind::Struct {
                    path,
                    fields: fields.collect::<Result<_>>()?,
                }
            }
            _ => {
                return Err(refuse(
                    span_of(pattern),
                    "this kind of pattern",
                    "take the value apart by index or field",
                ));
            }
        };
        Ok(Pattern {
            kind,
            span: span_of(pattern),
        })
    }

    fn positional(
        &mut self,
        path: Option<Path>,
        parts: &Punctuated<syn::Pat, syn::Token![,]>,
    ) -> Result<PatternKind> {
        let is_rest = |part: &syn::Pat| matches!(part, syn::Pat::Rest(_));
        let rest = parts.iter().position(is_rest);
        let parts = parts
            .iter()
            .filter(|part| !is_rest(part))
            .map(|part| self.pattern(part))
            .collect::<Result<_>>()?;
        Ok(PatternKind::Positional { path, parts, rest })
    }
}
