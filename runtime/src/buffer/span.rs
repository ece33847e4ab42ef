//! How a reference to a view says which elements it means, in the one `usize` of metadata that it has: its key.
//!
//! With 64 bits the key is the span itself. With fewer it is an index into a table that the buffer keeps. Both kinds
//! have the same methods, and both are compiled and tested where they can be.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

#[cfg(target_pointer_width = "64")]
pub(super) type Spans = Packed;
#[cfg(not(target_pointer_width = "64"))]
pub(super) type Spans = Table;

/// A run of a buffer's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Span {
    pub(super) offset: u32,
    pub(super) len: u32,
}

impl Span {
    /// The range lies inside a buffer, so it fits.
    pub(super) fn new(range: Range<usize>) -> Self {
        Self {
            offset: range.start as u32,
            len: range.len() as u32,
        }
    }

    #[inline]
    pub(super) fn range(self) -> Range<usize> {
        self.offset as usize..(self.offset + self.len) as usize
    }
}

#[cfg(target_pointer_width = "64")]
pub(super) struct Packed {
    whole: Span,
}

#[cfg(target_pointer_width = "64")]
impl Packed {
    pub(super) fn new(whole: Span) -> Self {
        Self { whole }
    }

    #[inline]
    pub(super) fn whole(&self) -> usize {
        self.key(self.whole)
    }

    #[inline]
    pub(super) fn key(&self, span: Span) -> usize {
        (span.offset as usize) << 32 | span.len as usize
    }

    #[inline]
    pub(super) fn span(&self, key: usize) -> Span {
        Span {
            offset: (key >> 32) as u32,
            len: key as u32,
        }
    }

    #[inline]
    pub(super) fn key_mut(&mut self, _parent: usize, span: Span) -> usize {
        self.key(span)
    }

    #[inline]
    pub(super) fn forget_after(&mut self, _key: usize) {}
}

#[cfg_attr(target_pointer_width = "64", allow(dead_code))]
pub(super) struct Table {
    spans: RefCell<Vec<Span>>,
    /// The keys of shared views, so that taking the same view again and again does not grow the table.
    keys: RefCell<HashMap<Span, usize>>,
}

#[cfg_attr(target_pointer_width = "64", allow(dead_code))]
impl Table {
    pub(super) fn new(whole: Span) -> Self {
        Self {
            spans: RefCell::new(vec![whole]),
            keys: RefCell::new(HashMap::from([(whole, 0)])),
        }
    }

    pub(super) fn whole(&self) -> usize {
        0
    }

    pub(super) fn key(&self, span: Span) -> usize {
        let mut spans = self.spans.borrow_mut();
        *self.keys.borrow_mut().entry(span).or_insert_with(|| {
            spans.push(span);
            spans.len() - 1
        })
    }

    pub(super) fn span(&self, key: usize) -> Span {
        self.spans.borrow()[key]
    }

    /// The key for a `&mut` view that is cut from the `&mut` view `parent`. It is always a new one, above `parent`.
    pub(super) fn key_mut(&mut self, parent: usize, span: Span) -> usize {
        self.forget_after(parent);
        self.spans.get_mut().push(span);
        parent + 1
    }

    /// Called through a `&mut` view, when the only other views still alive are those that it was cut from, whose keys
    /// are lower.
    pub(super) fn forget_after(&mut self, key: usize) {
        for span in self.spans.get_mut().drain(key + 1..) {
            if self
                .keys
                .get_mut()
                .get(&span)
                .is_some_and(|&known| known > key)
            {
                self.keys.get_mut().remove(&span);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Span, Spans, Table};

    #[test]
    fn the_largest_spans_come_back_from_their_keys() {
        let most = i32::MAX as usize;
        let spans = Spans::new(Span::new(0..most));
        assert_eq!(spans.span(spans.whole()).range(), 0..most);
        for range in [0..0, most..most, 1..most, most - 1..most] {
            assert_eq!(
                spans.span(spans.key(Span::new(range.clone()))).range(),
                range
            );
        }
    }

    #[test]
    fn shared_views_stay_valid_together_and_repeats_take_no_room() {
        let table = Table::new(Span::new(0..100));
        let keys: Vec<_> = (0..1000)
            .map(|round| table.key(Span::new(round % 10..50)))
            .collect();
        for (round, key) in keys.into_iter().enumerate() {
            assert_eq!(table.span(key).range(), round % 10..50);
        }
        assert_eq!(table.spans.borrow().len(), 11);
    }

    #[test]
    fn exclusive_access_clears_all_but_the_views_that_it_came_through() {
        let mut table = Table::new(Span::new(0..100));
        table.key(Span::new(1..2));
        let outer = table.key_mut(table.whole(), Span::new(10..90));
        for start in 10..90 {
            table.key(Span::new(start..start));
            let inner = table.key_mut(outer, Span::new(start..90));
            assert_eq!(table.span(inner).range(), start..90);
        }
        assert_eq!(table.span(outer).range(), 10..90);
        assert_eq!(table.spans.borrow().len(), 3);

        table.forget_after(table.whole());
        assert_eq!(
            (table.spans.borrow().len(), table.keys.borrow().len()),
            (1, 1)
        );
        assert_eq!(table.span(table.key(Span::new(1..2))).range(), 1..2);
    }

    #[test]
    fn a_view_of_the_same_elements_does_not_unseat_its_parents() {
        let mut table = Table::new(Span::new(0..100));
        let outer = table.key_mut(table.whole(), Span::new(0..100));
        let inner = table.key_mut(outer, Span::new(0..100));
        table.key_mut(inner, Span::new(5..6));
        assert_eq!(
            [outer, inner].map(|key| table.span(key).range()),
            [0..100, 0..100]
        );
    }
}
