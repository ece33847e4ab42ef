//! `impl` blocks and traits.

use super::attributes::calling;
use super::generics::{KNOWN_TRAITS, is_among};
use super::names::Role;
use super::refusals::refuse;
use super::{Parser, name, span_of};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{
    Around, Bound, Calling, Expr, ExprId, ExprKind, Impl, ImplRole, Item, ItemKind, Param,
    PathRoot, Type, TypeKind,
};

pub const OPERATORS: &str = "Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not";

impl Parser {
    pub(super) fn impl_block(&mut self, block: &syn::ItemImpl, whole: &syn::Item) {
        let of = block.trait_.as_ref().map(|(path, _)| path);
        let is_sure = of.is_none_or(|path| is_among(path, OPERATORS));
        if !is_sure
            && of.is_some_and(|path| {
                is_among(path, KNOWN_TRAITS) && !is_among(path, "Clone Default From Index IndexMut")
            })
        {
            return;
        }
        // What may be for the host alone is read on trial, and leaves no trace if it is outside the subset.
        let index = self.impls.len();
        let items = self.items.len();
        let errors = self.errors.len();
        let regions = self.regions.len();
        let range_tests = self.range_tests.len();
        let mut imports = self.imports.len();
        let read = self.with_generics(0, |parser| {
            parser.header.around = Some(Around::Impl(block.self_ty.clone(), of.cloned()).into());
            parser.declare_generics(&block.generics)?;
            let owner = parser.ty(&block.self_ty)?;
            let role = parser.role(of)?;
            parser.impls.push(Impl {
                generics: Default::default(),
                owner,
                role,
                error: None,
            });
            imports = parser.imports.len();
            block
                .items
                .iter()
                .for_each(|member| parser.member(index, |parser| parser.impl_item(member, of)));
            Ok(())
        });
        if let Some(((), generics)) = self.recover(read) {
            self.impls[index].generics = generics;
        }
        self.check_attributes(whole);
        if !is_sure && self.errors.len() > errors {
            let error = self.errors.drain(errors..).next();
            self.items.truncate(items);
            self.impls.truncate(index + 1);
            self.regions.truncate(regions);
            self.range_tests.truncate(range_tests);
            self.forget_imports(imports);
            self.impls[index..]
                .iter_mut()
                .for_each(|block| block.error = error.clone());
        }
    }

    fn role(&mut self, of: Option<&syn::Path>) -> Result<ImplRole> {
        Ok(match of {
            None => ImplRole::Inherent,
            Some(path) if is_among(path, OPERATORS) => ImplRole::Operator,
            Some(path) if is_among(path, KNOWN_TRAITS) => ImplRole::Std,
            Some(path) => ImplRole::Implements(self.path(&None, path, Role::Trait)?),
        })
    }

    /// The members of the trait that is the item at `position`.
    pub(super) fn trait_block(
        &mut self,
        definition: &syn::ItemTrait,
        position: usize,
    ) -> Result<()> {
        let index = self.impls.len();
        let span = Span::from(definition.ident.span());
        let ((), generics) = self.with_generics(0, |parser| {
            parser.header.around = Some(Around::Trait(definition.ident.clone()).into());
            parser.generics.params.push(Param::default());
            let owner = parser.plain_type(PathRoot::Param(0), span);
            let subject = parser.plain_type(PathRoot::Param(0), span);
            let itself = parser.plain_path(PathRoot::Item(position), span);
            parser.generics.bounds.push((subject, Bound::Trait(itself)));
            parser.impls.push(Impl {
                generics: Default::default(),
                owner,
                role: ImplRole::Declares(position),
                error: None,
            });
            parser.declare_generics(&definition.generics)?;
            parser.bounds(PathRoot::Param(0), &definition.supertraits)?;
            definition
                .items
                .iter()
                .for_each(|member| parser.member(index, |parser| parser.trait_item(member)));
            Ok(())
        })?;
        self.impls[index].generics = generics;
        Ok(())
    }

    fn member<'a>(&mut self, within: usize, read: impl FnOnce(&mut Parser) -> Result<Member<'a>>) {
        let around = self.header.clone();
        let read = |parser: &mut Parser| {
            parser.header = around;
            read(parser)
        };
        let item = self.with_generics(self.param_count(), read).map(
            |((ident, kind, is_required), generics)| Item {
                name: name(ident),
                kind,
                generics,
                within: Some(within),
                is_required,
            },
        );
        let item = self.recover(item);
        self.items.push(item);
    }

    fn impl_item<'a>(
        &mut self,
        member: &'a syn::ImplItem,
        of: Option<&syn::Path>,
    ) -> Result<Member<'a>> {
        Ok(match member {
            syn::ImplItem::Fn(method) => {
                let is_index = of.is_some_and(|path| is_among(path, "Index IndexMut"));
                let calling = if is_index {
                    Calling::Tracked
                } else {
                    calling(&method.attrs)
                };
                (
                    &method.sig.ident,
                    ItemKind::Function(self.function(&method.sig, Some(&method.block), calling)?),
                    false,
                )
            }
            syn::ImplItem::Const(constant) => (
                &constant.ident,
                ItemKind::Const {
                    ty: self.ty(&constant.ty)?,
                    value: self.expr(&constant.expr)?,
                },
                false,
            ),
            syn::ImplItem::Type(alias) => {
                (&alias.ident, ItemKind::Alias(self.ty(&alias.ty)?), false)
            }
            _ => return Err(unwritten(member)),
        })
    }

    fn trait_item<'a>(&mut self, member: &'a syn::TraitItem) -> Result<Member<'a>> {
        Ok(match member {
            syn::TraitItem::Fn(method) => {
                let function =
                    self.function(&method.sig, method.default.as_ref(), calling(&method.attrs))?;
                (
                    &method.sig.ident,
                    ItemKind::Function(function),
                    method.default.is_none(),
                )
            }
            syn::TraitItem::Const(constant) => {
                let value = constant
                    .default
                    .as_ref()
                    .map(|(_, value)| self.expr(value))
                    .transpose()?;
                let is_required = value.is_none();
                let value = value.unwrap_or_else(|| self.nothing(&constant.ident));
                (
                    &constant.ident,
                    ItemKind::Const {
                        ty: self.ty(&constant.ty)?,
                        value,
                    },
                    is_required,
                )
            }
            syn::TraitItem::Type(alias) => {
                let name = name(&alias.ident);
                self.associated_bounds(PathRoot::Param(0), &name.text, &alias.bounds);
                let unknown = Type {
                    kind: TypeKind::Infer,
                    span: name.span,
                };
                (&alias.ident, ItemKind::Alias(unknown), true)
            }
            _ => return Err(unwritten(member)),
        })
    }

    /// Stands where a required member has no body.
    pub(super) fn nothing(&mut self, at: &syn::Ident) -> Expr {
        Expr {
            id: ExprId(self.next_id()),
            kind: ExprKind::Discard,
            span: at.span().into(),
        }
    }
}

/// A name, what it names, and whether each `impl` has to give it.
type Member<'a> = (&'a syn::Ident, ItemKind, bool);

fn unwritten(member: &impl quote::ToTokens) -> Diagnostic {
    refuse(
        span_of(member),
        "a macro in an `impl` or a trait",
        "write the items out",
    )
}
