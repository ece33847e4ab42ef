//! Generic parameters, their bounds, and generic arguments.

use syn::punctuated::Punctuated;

use super::impls::OPERATORS;
use super::names::{Meaning, Role};
use super::refusals::refuse;
use super::{Parser, ends_in, name, span_of};
use crate::diagnostic::Result;
use crate::frontend::ast::{Associated, Bound, Generics, Param, PathRoot, Said, Type, TypeKind};

/// The traits of std and bytemuck. What they offer does not depend on any item being marked.
pub const KNOWN_TRAITS: &str = "Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not Copy Clone Sized Send Sync Default \
    PartialEq Eq PartialOrd Ord From Into TryFrom TryInto Sum Product Debug Display Error Hash FromStr AsRef AsMut Drop \
    Deref DerefMut Index IndexMut Iterator IntoIterator FromIterator Pod Zeroable";

const ITERATORS: &str = "Iterator IntoIterator ExactSizeIterator DoubleEndedIterator";

pub type Bounds = Punctuated<syn::TypeParamBound, syn::Token![+]>;

pub fn is_among(path: &syn::Path, names: &str) -> bool {
    names
        .split(' ')
        .any(|name| ends_in(path, name) || ends_in(path, &format!("{name}Assign")))
}

fn is_operator(path: &syn::Path) -> bool {
    is_among(path, OPERATORS) || ends_in(path, "Index")
}

impl Parser {
    /// Reads an item or an `impl` that has generics of its own, numbered on from `inherited`.
    pub(super) fn with_generics<T>(
        &mut self,
        inherited: usize,
        read: impl FnOnce(&mut Parser) -> Result<T>,
    ) -> Result<(T, Generics)> {
        let outer = (
            std::mem::take(&mut self.generics),
            std::mem::replace(&mut self.inherited, inherited),
        );
        let result = self.with_header(|parser| parser.scoped(read));
        self.inherited = outer.1;
        let generics = std::mem::replace(&mut self.generics, outer.0);
        Ok((result?, generics))
    }

    pub(super) fn param_count(&self) -> usize {
        self.inherited + self.generics.params.len()
    }

    pub(super) fn declare_generics(&mut self, list: &syn::Generics) -> Result<()> {
        self.header.add(list);
        let first = self.generics.params.len();
        let params = list
            .params
            .iter()
            .filter(|param| !matches!(param, syn::GenericParam::Lifetime(_)));
        for param in params.clone() {
            let (syn::GenericParam::Type(syn::TypeParam { ident, .. })
            | syn::GenericParam::Const(syn::ConstParam { ident, .. })) = param
            else {
                continue;
            };
            self.scopes
                .declare(name(ident).text, Meaning::Param(self.param_count()));
            self.generics.params.push(Param::default());
        }
        for (param, position) in params.zip(first..) {
            self.generics.params[position] = match param {
                syn::GenericParam::Const(declared) => {
                    let default = declared
                        .default
                        .as_ref()
                        .map(|(_, value)| self.const_argument(value))
                        .transpose()?;
                    Param {
                        constant: Some(self.ty(&declared.ty)?),
                        default,
                    }
                }
                syn::GenericParam::Type(declared) => {
                    self.bounds(PathRoot::Param(self.inherited + position), &declared.bounds)?;
                    Param {
                        constant: None,
                        default: declared
                            .default
                            .as_ref()
                            .map(|(_, ty)| self.ty(ty))
                            .transpose()?,
                    }
                }
                _ => continue,
            };
        }
        for predicate in list
            .where_clause
            .iter()
            .flat_map(|clause| &clause.predicates)
        {
            if let syn::WherePredicate::Type(bounded) = predicate
                && let Ok(Type {
                    kind: TypeKind::Path(path),
                    ..
                }) = self.ty(&bounded.bounded_ty)
                && matches!(path.root, PathRoot::Param(_) | PathRoot::SelfType)
            {
                match &path.member {
                    None => self.bounds(path.root, &bounded.bounds)?,
                    Some((name, _)) => {
                        self.associated_bounds(path.root, &name.text, &bounded.bounds)
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) fn bounds(&mut self, subject: PathRoot, bounds: &Bounds) -> Result<()> {
        for bound in bounds {
            let syn::TypeParamBound::Trait(syn::TraitBound { path, .. }) = bound else {
                continue;
            };
            let bound = match (self.closure_bound(path)?, self.item_bound(path)?) {
                (Some(closure), _) => Bound::Closure(closure),
                (_, Some(item)) => Bound::Yields(item),
                _ if is_among(path, ITERATORS) => {
                    self.constraints(subject, path);
                    let span = span_of(path);
                    Bound::Yields(Type {
                        kind: TypeKind::Infer,
                        span,
                    })
                }
                _ if is_operator(path) => {
                    self.constraints(subject, path);
                    continue;
                }
                _ if is_among(path, KNOWN_TRAITS) => continue,
                _ => {
                    self.constraints(subject, path);
                    Bound::Trait(self.path(&None, path, Role::Trait)?)
                }
            };
            let subject = self.plain_type(subject, span_of(path));
            self.generics.bounds.push((subject, bound));
        }
        Ok(())
    }

    /// Reads the `Item = T` and `Item: Trait` among a trait's arguments. One outside the subset tells nothing.
    fn constraints(&mut self, of: PathRoot, path: &syn::Path) {
        let last = &path.segments[path.segments.len() - 1];
        for argument in angle_arguments(&last.arguments) {
            match argument {
                syn::GenericArgument::AssocType(binding) => {
                    let said = self.ty(&binding.ty).ok().map(Said::Is);
                    let name = match is_operator(path) {
                        true => name(&last.ident).text.to_lowercase(),
                        false => name(&binding.ident).text,
                    };
                    self.generics
                        .associated
                        .extend(said.map(|said| Associated { of, name, said }));
                }
                syn::GenericArgument::Constraint(constraint) => {
                    self.associated_bounds(of, &name(&constraint.ident).text, &constraint.bounds)
                }
                _ => {}
            }
        }
    }

    pub(super) fn associated_bounds(&mut self, of: PathRoot, name: &str, bounds: &Bounds) {
        for bound in bounds {
            if let syn::TypeParamBound::Trait(syn::TraitBound { path, .. }) = bound
                && !is_among(path, KNOWN_TRAITS)
                && let Ok(path) = self.path(&None, path, Role::Trait)
            {
                let name = name.into();
                let said = Said::Has(path);
                self.generics.associated.push(Associated { of, name, said });
            }
        }
    }

    /// The closure that `Fn(A) -> R` stands for.
    pub(super) fn closure_bound(&mut self, path: &syn::Path) -> Result<Option<Type>> {
        let Some(syn::PathArguments::Parenthesized(signature)) =
            path.segments.last().map(|last| &last.arguments)
        else {
            return Ok(None);
        };
        self.closure_type(
            signature.inputs.iter().map(|input| &input.ty),
            &signature.output,
            span_of(path),
        )
        .map(Some)
    }

    /// The `T` of `Iterator<Item = T>`.
    pub(super) fn item_bound(&mut self, path: &syn::Path) -> Result<Option<Type>> {
        let iterates = is_among(path, ITERATORS);
        let item = angle_arguments(&path.segments[path.segments.len() - 1].arguments).find_map(
            |argument| match argument {
                syn::GenericArgument::AssocType(binding) if iterates => Some(&binding.ty),
                _ => None,
            },
        );
        item.map(|item| self.ty(item)).transpose()
    }

    pub(super) fn generic_arguments<'a>(
        &mut self,
        list: impl IntoIterator<Item = &'a syn::GenericArgument>,
    ) -> Result<Vec<Type>> {
        let read = |argument: &syn::GenericArgument| match argument {
            syn::GenericArgument::Type(ty) => Some(self.ty(ty)),
            syn::GenericArgument::Const(value) => Some(self.const_argument(value)),
            syn::GenericArgument::Lifetime(_) | syn::GenericArgument::AssocType(_) => None,
            _ => Some(Err(refuse(
                span_of(argument),
                "this generic argument",
                "name a type or a number",
            ))),
        };
        list.into_iter().filter_map(read).collect()
    }

    fn const_argument(&mut self, value: &syn::Expr) -> Result<Type> {
        self.boxed(value).map(|value| Type {
            span: value.span,
            kind: TypeKind::Const(value),
        })
    }
}

pub fn angle_arguments(
    arguments: &syn::PathArguments,
) -> impl Iterator<Item = &syn::GenericArgument> {
    let list = if let syn::PathArguments::AngleBracketed(list) = arguments {
        Some(&list.args)
    } else {
        None
    };
    list.into_iter().flatten()
}
