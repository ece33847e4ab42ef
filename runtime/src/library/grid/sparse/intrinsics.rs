//! What sparse fields need of the compiler, beyond what `grid::intrinsics` has.

pub(super) use self::marked::*;

#[crate::device]
mod marked {
    use crate::grid::intrinsics::{Elements, Visit};

    /// The compiler's `irgen::directories` lists these in the same order.
    #[derive(Clone, Copy)]
    pub enum Change {
        Add,
        And,
        Or,
        Set,
        SetIfZero,
    }

    /// The index is not checked on a GPU.
    #[device(intrinsic)]
    #[inline]
    pub fn word(words: &[u32], index: u32) -> u32 {
        words[index as usize]
    }

    /// The same, in sight of the dependence test.
    #[device(intrinsic)]
    #[inline]
    pub fn watched_word<const D: usize>(words: &[u32], visit: Visit<D>) -> u32 {
        words[visit.index]
    }

    /// Changes a word atomically, and returns what it held. The dependence test does not see this.
    #[device(intrinsic)]
    #[inline]
    pub fn change_word(words: &mut Elements<u32>, index: u32, change: Change, value: u32) -> u32 {
        let word = &mut words[index as usize];
        let new = match change {
            Change::Add => word.wrapping_add(value),
            Change::And => *word & value,
            Change::Or => *word | value,
            Change::SetIfZero if *word != 0 => *word,
            Change::Set | Change::SetIfZero => value,
        };
        std::mem::replace(word, new)
    }

    /// The same, but the dependence test keeps it apart from watched reads, and from changes of another kind.
    #[device(intrinsic)]
    #[inline]
    pub fn change_watched_word<const D: usize>(
        words: &mut Elements<u32>,
        visit: Visit<D>,
        change: Change,
        value: u32,
    ) {
        change_word(words, visit.index as u32, change, value);
    }

    /// The first `len` words as they are now, of which only `count` are copied on a GPU: those that `index` gives. The
    /// compiler drops the copy where it would make no difference, and makes none inside a parallel loop.
    #[device(intrinsic)]
    pub fn snapshot(
        words: &Elements<u32>,
        len: u32,
        count: u32,
        index: impl Fn(u32) -> u32,
    ) -> Vec<u32> {
        let mut copy = vec![0; len as usize];
        (0..count)
            .map(|number| index(number) as usize)
            .for_each(|index| copy[index] = words[index]);
        copy
    }

    /// A compile error inside a parallel loop.
    #[device(intrinsic)]
    #[inline]
    pub fn outside_parallel_loops() {}
}
