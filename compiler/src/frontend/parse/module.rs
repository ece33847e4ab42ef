//! A `#[device] mod`: one unit, so that its items can name each other in any pattern, with their `impl` blocks.

use super::Parser;

/// Whether an item of a module belongs to the module's unit. Kernels and inner modules are units of their own.
pub fn is_member(item: &syn::Item) -> bool {
    let attributes = match item {
        syn::Item::Fn(item) => &item.attrs,
        syn::Item::Const(item) => &item.attrs,
        syn::Item::Struct(item) => &item.attrs,
        syn::Item::Type(item) => &item.attrs,
        syn::Item::Enum(item) => &item.attrs,
        syn::Item::Trait(item) => &item.attrs,
        _ => return false,
    };
    is_always_there(attributes)
}

pub fn is_always_there(attributes: &[syn::Attribute]) -> bool {
    !attributes.iter().any(|attribute| {
        ["cfg", "kernel", "test"]
            .iter()
            .any(|name| ends_in(attribute.path(), name))
    })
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
            {
                self.impl_block(block, item);
            }
        }
    }
}
