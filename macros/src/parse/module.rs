//! A `#[device] mod`: one unit, so that its items can name each other in any pattern, with their `impl` blocks.

use super::Parser;
use super::refusals;
use crate::ast::{Impl, Item, ItemKind};
use crate::diagnostic::Result;

/// The traits whose `impl`s kernels see. Those of all others are for the host alone.
const OPERATORS: &str = "Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not";

/// Whether an item of a module belongs to the module's unit. Kernels and inner modules are units of their own.
pub fn is_member(item: &syn::Item) -> bool {
    let attributes = match item {
        syn::Item::Fn(it) => &it.attrs,
        syn::Item::Const(it) => &it.attrs,
        syn::Item::Struct(it) => &it.attrs,
        syn::Item::Type(it) => &it.attrs,
        syn::Item::Enum(it) => &it.attrs,
        _ => return false,
    };
    is_always_there(attributes)
}

pub fn is_always_there(attributes: &[syn::Attribute]) -> bool {
    !attributes.iter().any(|it| ["cfg", "kernel", "test"].iter().any(|name| ends_in(it.path(), name)))
}

pub fn ends_in(path: &syn::Path, name: &str) -> bool {
    path.segments.last().is_some_and(|last| last.ident == name)
}

impl Parser {
    /// The members come first among the unit's items, in their order.
    pub(super) fn module(&mut self, items: &[syn::Item]) {
        let members = items.iter().filter(|item| is_member(item));
        self.declare_items(members.clone());
        self.members = self.items.len();
        self.define_items(members.clone(), 0);
        members.for_each(|member| self.check_attributes(member));
        for item in items {
            if let syn::Item::Impl(block) = item
                && is_always_there(&block.attrs)
                && block.trait_.as_ref().is_none_or(|(path, _)| is_operator(path))
            {
                let read = self.impl_block(block);
                self.recover(read);
                self.check_attributes(item);
            }
        }
    }

    fn impl_block(&mut self, block: &syn::ItemImpl) -> Result<()> {
        refusals::check_generics(&block.generics)?;
        let owner = self.ty(&block.self_ty)?;
        self.impls.push(Impl { owner, is_operator: block.trait_.is_some() });
        for member in &block.items {
            let item = self.scoped(|parser| parser.impl_item(member));
            let item = self.recover(item);
            self.items.push(item);
        }
        Ok(())
    }

    fn impl_item(&mut self, member: &syn::ImplItem) -> Result<Item> {
        let (ident, kind) = match member {
            syn::ImplItem::Fn(it) => (&it.sig.ident, ItemKind::Function(self.function(&it.sig, &it.block)?)),
            syn::ImplItem::Const(it) => {
                (&it.ident, ItemKind::Const { ty: self.ty(&it.ty)?, value: self.expr(&it.expr)? })
            }
            syn::ImplItem::Type(it) => (&it.ident, ItemKind::Alias(self.ty(&it.ty)?)),
            _ => return Err(refusals::refuse(super::span_of(member), "a macro in an `impl`", "write the items out")),
        };
        Ok(Item { name: super::name(ident), kind, within: Some(self.impls.len() - 1) })
    }
}

fn is_operator(path: &syn::Path) -> bool {
    OPERATORS.split(' ').any(|name| ends_in(path, name) || ends_in(path, &format!("{name}Assign")))
}
