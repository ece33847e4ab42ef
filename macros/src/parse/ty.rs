//! Types as written.

use super::names::Role;
use super::{Parser, refusals};
use crate::ast::{Type, TypeKind};
use crate::diagnostic::{Result, Span};

impl Parser {
    pub(super) fn ty(&mut self, ty: &syn::Type) -> Result<Type> {
        let (kind, span) = match ty {
            syn::Type::Group(group) => return self.ty(&group.elem),
            syn::Type::Paren(paren) => return self.ty(&paren.elem),
            syn::Type::Infer(infer) => (TypeKind::Infer, infer.underscore_token.span.into()),
            syn::Type::Path(path) => {
                if let Some(payload) = option_payload(&path.path) {
                    return Ok(Type { kind: TypeKind::Option(self.ty(payload)?.into()), span: super::span_of(ty) });
                }
                let path = self.path(&path.qself, &path.path, Role::Type)?;
                (TypeKind::Path(path.clone()), path.span)
            }
            syn::Type::Array(array) => {
                let kind = TypeKind::Array(Box::new(self.ty(&array.elem)?), Box::new(self.expr(&array.len)?));
                (kind, array.bracket_token.span.join().into())
            }
            syn::Type::Slice(slice) => {
                (TypeKind::Slice(Box::new(self.ty(&slice.elem)?)), slice.bracket_token.span.join().into())
            }
            syn::Type::Tuple(tuple) => {
                let parts = tuple.elems.iter().map(|part| self.ty(part)).collect::<Result<_>>()?;
                (TypeKind::Tuple(parts), tuple.paren_token.span.join().into())
            }
            syn::Type::Reference(reference) => {
                let target = Box::new(self.ty(&reference.elem)?);
                let span = Span::from(reference.and_token.span).to(target.span);
                (TypeKind::Ref { mutable: reference.mutability.is_some(), target }, span)
            }
            _ => return Err(refusals::ty(ty)),
        };
        Ok(Type { kind, span })
    }
}

fn option_payload(path: &syn::Path) -> Option<&syn::Type> {
    let last = path.segments.last().filter(|last| last.ident == "Option")?;
    let syn::PathArguments::AngleBracketed(list) = &last.arguments else { return None };
    if let syn::GenericArgument::Type(payload) = list.args.first()? { Some(payload) } else { None }
}
