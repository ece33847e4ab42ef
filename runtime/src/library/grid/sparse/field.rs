//! [`SparseField`], as kernels know it. `host` has the rest of its methods.

pub use self::marked::*;

#[crate::device]
mod marked {
    use std::ops::{Index, IndexMut};

    use crate::grid::intrinsics::{
        Aside, Elements, Nothing, afterwards, check_room, check_room_soon, element, element_mut,
        is_in_order, zeroed,
    };
    use crate::grid::sparse::directory::{Address, Directory, Shape, USED, entry, visit};
    use crate::grid::sparse::intrinsics::{Change, change_word, outside_parallel_loops, word};
    use crate::grid::{Bitmasked, Cell, Element, Grid, Paged, PagedBlocks, Storage};

    /// A field whose cells are active or not, and whose loops go over the active ones. It is indexed as a
    /// [`Field`](crate::grid::Field) is, and like one it is the same type in a kernel and on the host.
    ///
    /// A write activates its cell. An inactive cell reads as zero, and so does one outside the grid.
    ///
    /// ```
    /// use vitric::grid::{Axis, Grid, PagedField};
    ///
    /// #[vitric::kernel]
    /// fn spread(from: &PagedField<f32, 2>, to: &mut PagedField<f32, 2>) {
    ///     for c in from.cells() {
    ///         to[c - Axis::X] += 0.5 * from[c];
    ///         to[c + Axis::X] += 0.5 * from[c];
    ///     }
    /// }
    ///
    /// let (gpu, grid) = (vitric::Device::new()?, Grid::new([10_000, 10_000]));
    /// let (mut from, mut to) = (PagedField::with_capacity(&gpu, grid, 8)?, PagedField::with_capacity(&gpu, grid, 8)?);
    /// from[[5000, 7]] = 3.0;
    /// spread(&gpu, &from, &mut to)?;
    /// assert_eq!(to.to_vec()?, [([4999, 7], 1.5), ([5001, 7], 1.5)]);
    /// # Ok::<(), vitric::Error>(())
    /// ```
    #[device(settles)]
    pub struct SparseField<T, const D: usize, S> {
        pub(in crate::library::grid::sparse) elements: Elements<T>,
        pub(in crate::library::grid::sparse) activity: Directory<D>,
        pub(in crate::library::grid::sparse) storage: Nothing<S>,
        /// If a kernel on `Cpu` has grown the pool, the room that it had before.
        pub(in crate::library::grid::sparse) room_on_gpu: Aside<u32>,
    }

    /// A sparse field with memory for every cell.
    pub type BitmaskedField<T, const D: usize> = SparseField<T, D, Bitmasked>;
    /// A sparse field whose memory is a pool of blocks.
    pub type PagedField<T, const D: usize> = SparseField<T, D, Paged>;
    /// The same, but a write activates all the cells of its block.
    pub type PagedBlockField<T, const D: usize> = SparseField<T, D, PagedBlocks>;

    /// The host's pool grows before it would overflow, so `cpu` loses no write.
    #[device(intrinsic)]
    #[inline]
    #[track_caller]
    fn make_room<T: Element, const D: usize, S: Storage>(
        field: &mut SparseField<T, D, S>,
        is_for_more: bool,
    ) {
        field.make_room(is_for_more);
    }

    impl<T: Element, const D: usize, S: Storage> Index<Cell<D>> for SparseField<T, D, S> {
        type Output = T;

        #[inline]
        fn index(&self, cell: Cell<D>) -> &T {
            let address = self.activity.shape.address(cell);
            element(
                &self.elements,
                visit(
                    cell,
                    self.activity.slot::<S>(address) * Shape::<D>::CELLS + address.within,
                    0,
                    true,
                ),
            )
        }
    }

    impl<T: Element, const D: usize, S: Storage> IndexMut<Cell<D>> for SparseField<T, D, S> {
        #[inline]
        fn index_mut(&mut self, cell: Cell<D>) -> &mut T {
            let index = self.activated(cell);
            element_mut(&mut self.elements, visit(cell, index, 0, true))
        }
    }

    /// The cell with this index, which has to be inside.
    impl<T: Element, const D: usize, S: Storage> Index<[usize; D]> for SparseField<T, D, S> {
        type Output = T;

        #[inline]
        fn index(&self, index: [usize; D]) -> &T {
            &self[self.grid().checked_cell(index)]
        }
    }

    impl<T: Element, const D: usize, S: Storage> IndexMut<[usize; D]> for SparseField<T, D, S> {
        #[inline]
        fn index_mut(&mut self, index: [usize; D]) -> &mut T {
            let cell = self.grid().checked_cell(index);
            &mut self[cell]
        }
    }

    impl<T: Element, const D: usize, S: Storage> SparseField<T, D, S> {
        /// The grid that it was made on.
        #[inline]
        pub fn grid(&self) -> Grid<D> {
            self.activity.shape.grid
        }

        /// The cells that are active at this call, each once, whatever is activated or deactivated afterwards. Their
        /// order is unspecified.
        #[track_caller]
        pub fn cells(&self) -> impl Iterator<Item = Cell<D>> + use<T, D, S> {
            self.check_pool();
            self.activity.cells::<S>()
        }

        /// Whether a cell is active. One outside the grid is not.
        #[inline]
        #[track_caller]
        pub fn is_active(&self, cell: Cell<D>) -> bool {
            self.activity
                .is_active::<S>(self.activity.shape.address(cell))
        }

        /// Activates a cell, and leaves its value as it is.
        ///
        /// # Panics
        ///
        /// If it lies outside the grid.
        #[inline]
        #[track_caller]
        pub fn activate(&mut self, cell: Cell<D>) {
            self.activated(cell);
        }

        /// Makes a cell inactive, and so zero. With [`PagedBlocks`] it does that to its whole block.
        ///
        /// A block with no active cell left returns to the pool: at once, or when the parallel loop ends.
        #[inline]
        #[track_caller]
        pub fn deactivate(&mut self, cell: Cell<D>) {
            make_room(self, false);
            let address = self.activity.shape.address(cell);
            let slot = self.activity.slot::<S>(address);
            let (index, bit) = self.activity.shape.bit::<S>(slot, address.within);
            if word(&self.activity.words, index) & bit != 0 {
                let first = slot * Shape::<D>::CELLS;
                *element_mut(
                    &mut self.elements,
                    visit(cell, first + address.within, 0, S::HAS_BITS),
                ) = zeroed();
                self.activity.unset::<S>(address, slot);
                if is_in_order() {
                    self.release_if_empty(address, slot);
                } else {
                    self.activity.note_lost_cells();
                    afterwards(self, Self::sweep);
                }
            }
            if is_in_order() {
                self.check_pool_soon();
            }
        }

        /// Deactivates every cell. It holds a parallel loop, whose time follows the blocks in use.
        #[track_caller]
        pub fn clear(&mut self) {
            outside_parallel_loops();
            make_room(self, false);
            self.check_pool();
            let blocks = self.activity.listed();
            for serial in 0..(blocks * Shape::<D>::CELLS) as usize {
                let (slot, block) =
                    entry::<D>(&self.activity.words, serial as u32 / Shape::<D>::CELLS);
                let within = serial as u32 % Shape::<D>::CELLS;
                self.zero(serial, slot);
                if within < Shape::<D>::WORDS {
                    let first = self.activity.shape.bit::<S>(slot, 0).0;
                    change_word(&mut self.activity.words, first + within, Change::Set, 0);
                }
                if within == 0 {
                    self.activity.forget(slot, block);
                }
            }
            change_word(&mut self.activity.words, USED, Change::Set, 0);
        }

        /// Returns the index of the cell's element.
        #[inline]
        #[track_caller]
        fn activated(&mut self, cell: Cell<D>) -> u32 {
            let address = self.activity.shape.address(cell);
            assert!(
                address.is_inside,
                "cannot write at {:?}, outside a grid of {:?} cells",
                cell.index(),
                self.grid().size()
            );
            make_room(self, true);
            let slot = self.activity.activate::<S>(address);
            if is_in_order() {
                self.check_pool_soon();
            } else if S::IS_PAGED {
                afterwards(self, Self::check_pool_soon);
            }
            slot * Shape::<D>::CELLS + address.within
        }

        #[inline]
        #[track_caller]
        pub(in crate::library::grid::sparse) fn check_pool(&self) {
            if S::IS_PAGED && is_in_order() {
                check_room(&self.activity.words, USED, self.activity.shape.capacity);
            }
        }

        #[inline]
        #[track_caller]
        fn check_pool_soon(&mut self) {
            if S::IS_PAGED {
                check_room_soon(
                    &self.activity.words,
                    USED,
                    self.activity.shape.capacity,
                    &self.elements,
                );
            }
        }

        /// A pool that has run out releases nothing, as its list lacks some blocks.
        #[track_caller]
        fn release_if_empty(&mut self, address: Address<D>, slot: u32) {
            let is_whole =
                !S::IS_PAGED || word(&self.activity.words, USED) <= self.activity.shape.capacity;
            if is_whole && self.activity.is_empty::<S>(slot) {
                if !S::HAS_BITS {
                    #[serial]
                    for within in 0..Shape::<D>::CELLS as usize {
                        self.zero(within, slot);
                    }
                }
                self.activity.release(slot, address.block);
            }
        }

        #[track_caller]
        fn sweep(&mut self) {
            self.check_pool();
            let blocks = self.activity.blocks_to_sweep();
            if !S::HAS_BITS {
                for serial in 0..(blocks * Shape::<D>::CELLS) as usize {
                    let (slot, _) =
                        entry::<D>(&self.activity.words, serial as u32 / Shape::<D>::CELLS);
                    if self.activity.is_empty::<S>(slot) {
                        self.zero(serial, slot);
                    }
                }
            }
            self.activity.sweep::<S>(blocks);
        }

        /// Clears one element of a slot. `serial` counts the elements of distinct slots.
        #[inline]
        #[track_caller]
        fn zero(&mut self, serial: usize, slot: u32) {
            let anywhere = self.grid().cell([0; D]);
            let index = slot * Shape::<D>::CELLS + serial as u32 % Shape::<D>::CELLS;
            *element_mut(
                &mut self.elements,
                visit(Cell { serial, ..anywhere }, index, 0, true),
            ) = zeroed();
        }
    }
}
