//! The ways in which a sparse field keeps its cells.

pub use self::marked::*;

pub(super) mod sealed {
    pub trait Sealed {}

    impl Sealed for super::Bitmasked {}
    impl Sealed for super::Paged {}
    impl Sealed for super::PagedBlocks {}
}

#[crate::device]
mod marked {
    use super::sealed::Sealed;

    /// How a [`SparseField`](crate::grid::SparseField) keeps its cells: [`Bitmasked`], [`Paged`] or [`PagedBlocks`].
    pub trait Storage: Sealed {
        #[doc(hidden)]
        const IS_PAGED: bool;
        #[doc(hidden)]
        const HAS_BITS: bool;
    }

    /// Memory for every cell, and a bit for each.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Bitmasked;

    /// Blocks from a pool, with a bit for each cell.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Paged;

    /// Blocks from a pool, whose cells are activated and deactivated all together.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct PagedBlocks;

    impl Storage for Bitmasked {
        const IS_PAGED: bool = false;
        const HAS_BITS: bool = true;
    }

    impl Storage for Paged {
        const IS_PAGED: bool = true;
        const HAS_BITS: bool = true;
    }

    impl Storage for PagedBlocks {
        const IS_PAGED: bool = true;
        const HAS_BITS: bool = false;
    }
}
