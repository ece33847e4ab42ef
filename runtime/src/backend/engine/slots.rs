//! [`Slots`]: where an engine keeps the objects whose ids it hands out.

use std::ops::{Index, IndexMut};

const STALE: &str = "an id is used only with its own engine, and only until its object is removed";

/// An object keeps its position until it is removed. Positions are then used again.
pub(crate) struct Slots<T> {
    slots: Vec<Option<T>>,
    vacant: Vec<usize>,
}

impl<T> Slots<T> {
    pub(crate) fn insert(&mut self, object: T) -> usize {
        let position = self.vacant.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        self.slots[position] = Some(object);
        position
    }

    pub(crate) fn remove(&mut self, position: usize) -> T {
        let object = self.slots[position].take().expect(STALE);
        self.vacant.push(position);
        object
    }
}

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self {
            slots: Vec::new(),
            vacant: Vec::new(),
        }
    }
}

impl<T> Index<usize> for Slots<T> {
    type Output = T;

    #[inline]
    fn index(&self, position: usize) -> &T {
        self.slots[position].as_ref().expect(STALE)
    }
}

impl<T> IndexMut<usize> for Slots<T> {
    #[inline]
    fn index_mut(&mut self, position: usize) -> &mut T {
        self.slots[position].as_mut().expect(STALE)
    }
}

#[cfg(test)]
mod tests {
    use super::Slots;

    #[test]
    fn objects_stay_put_and_the_table_grows_only_with_those_alive_at_once() {
        let mut slots = Slots::default();
        let mut passing = slots.insert(0);
        let lasting = slots.insert(-1);
        for round in 1..100 {
            let next = slots.insert(round);
            assert_eq!(slots.remove(passing), round - 1);
            passing = next;
        }
        assert_eq!((slots[lasting], slots[passing]), (-1, 99));
        assert_eq!(slots.slots.len(), 3);
    }
}
