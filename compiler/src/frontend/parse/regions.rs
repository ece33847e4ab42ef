//! Keeps what rustc sees from within a stretch of code, so that `expand::regions` can put probes in the same light.

use std::rc::Rc;

use super::Parser;
use crate::frontend::ast::{Header, Opening, Region};

impl Parser {
    /// Reads an item, an `impl` or a member, and keeps its header if that has parameters.
    pub(super) fn with_header<T>(&mut self, read: impl FnOnce(&mut Parser) -> T) -> T {
        let outer = std::mem::take(&mut self.header);
        let start = self.ids + 1;
        let result = read(self);
        let header = std::mem::replace(&mut self.header, outer);
        if self.param_count() > 0 {
            self.close_region(start, Opening::Generic(header));
        }
        result
    }

    /// Keeps the items of a block that began at the id `start`. They are the unit's from `first` on, but for `use`s.
    pub(super) fn close_block<'a>(
        &mut self,
        start: u32,
        items: impl Iterator<Item = &'a syn::Item>,
        first: usize,
    ) {
        let mut indices = first..;
        let mut kept = Vec::new();
        for item in items {
            let index = (!matches!(item, syn::Item::Use(_))).then(|| indices.next());
            // No type depends on a function that is not `const`.
            if !matches!(item, syn::Item::Fn(function) if function.sig.constness.is_none()) {
                kept.push((index.flatten(), item.clone()));
            }
        }
        if !kept.is_empty() {
            self.close_region(start, Opening::Block(kept));
        }
    }

    fn close_region(&mut self, start: u32, opening: Opening) {
        let ids = start..self.next_id() + 1;
        self.regions.push(Region { ids, opening });
    }
}

impl Header {
    pub(super) fn add(&mut self, list: &syn::Generics) {
        self.lists.push(Rc::new(list.clone()));
    }
}
