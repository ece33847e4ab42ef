//! Types as written.

use super::generics::{Bounds, angle_arguments};
use super::names::Role;
use super::{Parser, ends_in, refusals, span_of};
use crate::diagnostic::{Result, Span};
use crate::frontend::ast::{Param, PathRoot, Type, TypeKind};

impl Parser {
    pub(super) fn ty(&mut self, ty: &syn::Type) -> Result<Type> {
        let (kind, span) = match ty {
            syn::Type::Group(group) => return self.ty(&group.elem),
            syn::Type::Paren(paren) => return self.ty(&paren.elem),
            syn::Type::Infer(infer) => (TypeKind::Infer, infer.underscore_token.span.into()),
            syn::Type::Path(path) => {
                if let Some(payload) = sole_argument(&path.path, "Option") {
                    (TypeKind::Option(self.ty(payload)?.into()), span_of(ty))
                } else if let Some(element) = sole_argument(&path.path, "Vec") {
                    (TypeKind::Vec(self.ty(element)?.into()), span_of(ty))
                } else {
                    let path = self.path(&path.qself, &path.path, Role::Type)?;
                    return Ok(Type {
                        span: path.span,
                        kind: TypeKind::Path(path),
                    });
                }
            }
            syn::Type::FnPtr(pointer) => {
                return self.closure_type(
                    pointer.inputs.iter().map(|input| &input.ty),
                    &pointer.output,
                    span_of(ty),
                );
            }
            syn::Type::ImplTrait(syn::TypeImplTrait { bounds, .. })
            | syn::Type::TraitObject(syn::TypeTraitObject { bounds, .. }) => {
                return self.by_bounds(ty, bounds);
            }
            syn::Type::Array(array) => {
                let kind = TypeKind::Array(
                    Box::new(self.ty(&array.elem)?),
                    Box::new(self.expr(&array.len)?),
                );
                (kind, array.bracket_token.span.join().into())
            }
            syn::Type::Slice(slice) => (
                TypeKind::Slice(Box::new(self.ty(&slice.elem)?)),
                slice.bracket_token.span.join().into(),
            ),
            syn::Type::Tuple(tuple) => {
                let parts = tuple
                    .elems
                    .iter()
                    .map(|part| self.ty(part))
                    .collect::<Result<_>>()?;
                (TypeKind::Tuple(parts), tuple.paren_token.span.join().into())
            }
            syn::Type::Reference(reference) => {
                let target = Box::new(self.ty(&reference.elem)?);
                let span = Span::from(reference.and_token.span).to(target.span);
                (
                    TypeKind::Ref {
                        mutable: reference.mutability.is_some(),
                        target,
                    },
                    span,
                )
            }
            _ => return Err(refusals::ty(ty)),
        };
        Ok(Type { kind, span })
    }

    /// `impl Trait` or `dyn Trait`. Which closure or iterator it is, is known at each call.
    fn by_bounds(&mut self, ty: &syn::Type, bounds: &Bounds) -> Result<Type> {
        let span = span_of(ty);
        for bound in bounds {
            let syn::TypeParamBound::Trait(syn::TraitBound { path, .. }) = bound else {
                continue;
            };
            if let Some(closure) = self.closure_bound(path)? {
                return Ok(closure);
            } else if let Some(item) = self
                .item_bound(path)?
                .filter(|_| !ends_in(path, "IntoIterator"))
            {
                return Ok(Type {
                    kind: TypeKind::Iter(item.into()),
                    span,
                });
            }
        }
        if !self.in_parameter || matches!(ty, syn::Type::TraitObject(_)) {
            return Err(refusals::ty(ty));
        }
        let param = PathRoot::Param(self.param_count());
        self.generics.params.push(Param::default());
        self.header.anonymous.push(quote::quote!(#bounds));
        self.bounds(param, bounds)
            .map(|()| self.plain_type(param, span))
    }

    pub(super) fn closure_type<'a>(
        &mut self,
        inputs: impl Iterator<Item = &'a syn::Type>,
        output: &syn::ReturnType,
        span: Span,
    ) -> Result<Type> {
        let mut parts = inputs
            .map(|input| self.ty(input))
            .collect::<Result<Vec<_>>>()?;
        parts.push(match output {
            syn::ReturnType::Type(_, result) => self.ty(result)?,
            syn::ReturnType::Default => Type {
                kind: TypeKind::Tuple(Vec::new()),
                span,
            },
        });
        Ok(Type {
            kind: TypeKind::Closure(parts),
            span,
        })
    }

    pub(super) fn plain_type(&mut self, root: PathRoot, span: Span) -> Type {
        Type {
            kind: TypeKind::Path(self.plain_path(root, span)),
            span,
        }
    }
}

/// The `T` of `Name<T>`.
fn sole_argument<'a>(path: &'a syn::Path, name: &str) -> Option<&'a syn::Type> {
    let last = path.segments.last().filter(|last| last.ident == name)?;
    if let syn::GenericArgument::Type(argument) = angle_arguments(&last.arguments).next()? {
        Some(argument)
    } else {
        None
    }
}
