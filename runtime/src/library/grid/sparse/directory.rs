//! Which blocks of a sparse field are in use, where they lie, and which of their cells are active.
//!
//! A block's elements and bits lie in a *slot*. The table gives each block's slot, and the list has an entry for each
//! block in use, to which allocation appends. So a loop needs no scan of the domain, and the list is rebuilt only after
//! cells were deactivated. Inactive cells hold zeros, and so does the slot of absent blocks: a read never asks.

pub(super) use self::marked::*;

#[crate::device]
mod marked {
    use std::array::from_fn;

    use crate::grid::intrinsics::{Along, Elements, Landing, Visit, unrolled};
    use crate::grid::sparse::Storage;
    use crate::grid::sparse::intrinsics::{
        Change, change_watched_word, change_word, snapshot, watched_word, word,
    };
    use crate::grid::{Cell, Grid};

    /// Two slots of zeros: for blocks that are not in use, and for those that a full pool could not serve.
    pub const ABSENT: u32 = 0;
    pub const REFUSED: u32 = 1;
    /// Takes the writes to the latter.
    const SPILL: u32 = 2;
    pub const FIRST_SLOT: u32 = 3;

    /// The first words. `USED` counts the refused blocks too.
    pub const USED: u32 = 0;
    const HAS_LOST_CELLS: u32 = 1;
    pub const REBUILDS: u32 = 2;
    pub const LIST: u32 = 4;

    /// What the dependence test takes for the cells' bits, for those of whole blocks, and for what never changes in a loop.
    const CELL_BITS: usize = 0;
    const BLOCK_BITS: usize = 1;
    const SETTLED: usize = 2;

    /// Shaders rely on these places lying within the words, and the slots within the elements.
    #[derive(Clone, Copy)]
    pub struct Shape<const D: usize> {
        pub grid: Grid<D>,
        pub blocks: [u32; D],
        /// The blocks that it may use, and the most that it can. Only the host goes past the first.
        pub capacity: u32,
        pub room: u32,
        /// A prime above `room` in a paged field, which keeps the search for a free slot short.
        pub slots: u32,
        /// Where the words start that hold each slot's bits, its place in the list, and its block's number plus one.
        pub bits: u32,
        pub places: u32,
        pub owners: u32,
        /// After the last block's entry comes one for all cells outside the grid.
        pub table: u32,
    }

    pub struct Directory<const D: usize> {
        pub words: Elements<u32>,
        pub shape: Shape<D>,
    }

    /// A cell, as the directory finds it.
    #[derive(Clone, Copy)]
    pub struct Address<const D: usize> {
        pub cell: Cell<D>,
        pub is_inside: bool,
        pub block: [u32; D],
        /// The block's number, and the cell's in the block.
        pub number: u32,
        pub within: u32,
    }

    impl<const D: usize> Shape<D> {
        /// A block has 256 cells, or 16 x 16, or 8 x 8 x 8.
        pub const SIDE_BITS: u32 = if D == 1 {
            8
        } else if D == 2 {
            4
        } else {
            3
        };
        pub const CELLS: u32 = 1 << (Self::SIDE_BITS * D as u32);
        pub const WORDS: u32 = Self::CELLS / 32;
        /// An entry of the list is a slot, and then its block's coordinates.
        pub const ENTRY: u32 = 1 + D as u32;

        #[inline(always)]
        pub fn number(self, block: [u32; D]) -> u32 {
            unrolled(D).rev().fold(0, |above: u32, axis| {
                above
                    .wrapping_mul(self.blocks[axis])
                    .wrapping_add(block[axis])
            })
        }

        #[inline(always)]
        pub fn all_blocks(self) -> u32 {
            unrolled(D).fold(1, |all, axis| all * self.blocks[axis])
        }

        #[inline]
        #[track_caller]
        pub fn address(self, cell: Cell<D>) -> Address<D> {
            self.grid.check_owns(cell);
            assert!(
                cell.level == self.grid.level,
                "the field has no level {}",
                cell.level
            );
            let at = cell.index().map(|index| index as u32);
            let size = self.grid.size();
            let is_inside =
                unrolled(D).all(|axis| cell.is_home(axis) || at[axis] < size[axis] as u32);
            let block = at.map(|index| index >> Self::SIDE_BITS);
            let within = |above: u32, axis: usize| {
                above << Self::SIDE_BITS | at[axis] & ((1 << Self::SIDE_BITS) - 1)
            };
            let number = if is_inside {
                self.number(block)
            } else {
                self.all_blocks()
            };
            Address {
                cell,
                is_inside,
                block,
                number,
                within: unrolled(D).rev().fold(0, within),
            }
        }

        /// The index of a cell of a block.
        #[inline(always)]
        pub fn index(block: [u32; D], within: u32) -> [usize; D] {
            let step = |axis: usize| {
                within >> (Self::SIDE_BITS * axis as u32) & ((1 << Self::SIDE_BITS) - 1)
            };
            from_fn(|axis| (block[axis] << Self::SIDE_BITS | step(axis)) as usize)
        }

        /// The word that holds a cell's bit, and that bit. Whole blocks use the first.
        #[inline(always)]
        pub fn bit<S: Storage>(self, slot: u32, within: u32) -> (u32, u32) {
            let within = if S::HAS_BITS { within } else { 0 };
            (
                self.bits + slot * Self::WORDS + within / 32,
                1 << (within % 32),
            )
        }
    }

    /// A visit of this cell, or with `is_exact` false, of any.
    #[inline]
    pub fn visit<const D: usize>(
        cell: Cell<D>,
        index: u32,
        sheet: usize,
        is_exact: bool,
    ) -> Visit<D> {
        let along = |axis: usize| Along {
            home: cell.home[axis],
            offset: cell.offset[axis],
            first: 0,
            end: 0,
            has_slack: cell.may_be_last[axis],
            landing: if is_exact {
                Landing::Inside
            } else {
                Landing::Anywhere
            },
            clashes: false,
            mirrors: false,
        };
        let is_swept = cell.is_swept && is_exact;
        let is_black = cell.is_black;
        Visit {
            index: index as usize,
            is_inside: true,
            sheet,
            serial: cell.serial,
            is_swept,
            is_black,
            along: from_fn(along),
        }
    }

    #[inline]
    fn visit_bit<const D: usize, S: Storage>(cell: Cell<D>, index: u32) -> Visit<D> {
        visit(
            cell,
            index,
            if S::HAS_BITS { CELL_BITS } else { BLOCK_BITS },
            S::HAS_BITS,
        )
    }

    impl<const D: usize> Directory<D> {
        #[inline]
        #[track_caller]
        pub fn slot<S: Storage>(&self, address: Address<D>) -> u32 {
            match S::IS_PAGED {
                true => word(&self.words, self.shape.table + address.number),
                false if address.is_inside => FIRST_SLOT + address.number,
                false => ABSENT,
            }
        }

        #[inline]
        #[track_caller]
        pub fn is_active<S: Storage>(&self, address: Address<D>) -> bool {
            let (index, bit) = self.shape.bit::<S>(self.slot::<S>(address), address.within);
            watched_word(&self.words, visit_bit::<D, S>(address.cell, index)) & bit != 0
        }

        /// Returns the slot to write to.
        #[inline]
        #[track_caller]
        pub fn activate<S: Storage>(&mut self, address: Address<D>) -> u32 {
            let mut slot = self.slot::<S>(address);
            if S::IS_PAGED && slot <= REFUSED {
                let drawn = if slot == ABSENT {
                    self.draw(address.number)
                } else {
                    REFUSED
                };
                let given = self.enter(address, drawn);
                slot = if given == REFUSED { SPILL } else { given };
            }
            let slot = slot;
            let (index, bit) = self.shape.bit::<S>(slot, address.within);
            if word(&self.words, index) & bit == 0 {
                change_watched_word(
                    &mut self.words,
                    visit_bit::<D, S>(address.cell, index),
                    Change::Or,
                    bit,
                );
                if !S::IS_PAGED && word(&self.words, self.shape.table + address.number) == ABSENT {
                    self.enter(address, slot);
                }
            }
            slot
        }

        /// Finds a block a slot, and waits for nobody. All who want the block try the same slots in the same order, and
        /// no slot is freed while they do. So they come to the same one, and none is wasted.
        #[inline]
        #[track_caller]
        pub fn draw(&mut self, number: u32) -> u32 {
            let Shape {
                slots,
                room,
                owners,
                ..
            } = self.shape;
            let step = 1 + number.wrapping_mul(0x9e37_79b9) % (slots - 1).max(1);
            let mut candidate = number % slots.max(1);
            let mut tried = 0;
            loop {
                // Only once the pool has overflowed for certain. A stale count is a lower one, and will do at first: all
                // who activate would queue for an atomic read of that one word.
                let used = match tried % 8 {
                    7 => change_word(&mut self.words, USED, Change::Or, 0),
                    _ => word(&self.words, USED),
                };
                if tried == slots || used > room {
                    break REFUSED;
                }
                let owner = change_word(
                    &mut self.words,
                    owners + FIRST_SLOT + candidate,
                    Change::SetIfZero,
                    number + 1,
                );
                if owner == 0 || owner == number + 1 {
                    break FIRST_SLOT + candidate;
                }
                candidate = if candidate + step >= slots {
                    candidate + step - slots
                } else {
                    candidate + step
                };
                tried += 1;
            }
        }

        /// Puts a block into the table and the list, unless another has. Returns the slot that the table then gives.
        #[inline]
        #[track_caller]
        pub fn enter(&mut self, address: Address<D>, slot: u32) -> u32 {
            let known = change_word(
                &mut self.words,
                self.shape.table + address.number,
                Change::SetIfZero,
                slot,
            );
            if known == ABSENT {
                self.append(slot, address.block);
            }
            if known == ABSENT { slot } else { known }
        }

        #[inline]
        #[track_caller]
        fn append(&mut self, slot: u32, block: [u32; D]) {
            let place = change_word(&mut self.words, USED, Change::Add, 1);
            if place < self.shape.room {
                self.set_entry(place, slot, block);
            }
        }

        #[inline]
        #[track_caller]
        fn set_entry(&mut self, place: u32, slot: u32, block: [u32; D]) {
            let start = LIST + place * Shape::<D>::ENTRY;
            change_word(&mut self.words, start, Change::Set, slot);
            for axis in unrolled(D) {
                change_word(
                    &mut self.words,
                    start + 1 + axis as u32,
                    Change::Set,
                    block[axis],
                );
            }
            change_word(
                &mut self.words,
                self.shape.places + slot,
                Change::Set,
                place,
            );
        }

        /// Clears a cell's bit. Its block stays until `release` or `sweep`.
        #[inline]
        #[track_caller]
        pub fn unset<S: Storage>(&mut self, address: Address<D>, slot: u32) {
            let (index, bit) = self.shape.bit::<S>(slot, address.within);
            change_watched_word(
                &mut self.words,
                visit_bit::<D, S>(address.cell, index),
                Change::And,
                !bit,
            );
        }

        #[inline]
        #[track_caller]
        pub fn is_empty<S: Storage>(&self, slot: u32) -> bool {
            let words = if S::HAS_BITS { Shape::<D>::WORDS } else { 1 };
            let start = self.shape.bit::<S>(slot, 0).0;
            unrolled(words as usize).fold(0, |all, offset| {
                all | word(&self.words, start + offset as u32)
            }) == 0
        }

        /// Takes an empty block out of the table, and frees its slot.
        #[inline]
        #[track_caller]
        pub fn forget(&mut self, slot: u32, block: [u32; D]) {
            change_word(
                &mut self.words,
                self.shape.table + self.shape.number(block),
                Change::Set,
                ABSENT,
            );
            change_word(&mut self.words, self.shape.owners + slot, Change::Set, 0);
        }

        /// The same with its entry, whose place the last one takes. It is for code that runs in order.
        #[inline]
        #[track_caller]
        pub fn release(&mut self, slot: u32, block: [u32; D]) {
            let last = change_word(&mut self.words, USED, Change::Add, u32::MAX) - 1;
            let (moved, its_block) = entry::<D>(&self.words, last);
            self.set_entry(
                word(&self.words, self.shape.places + slot),
                moved,
                its_block,
            );
            self.forget(slot, block);
        }

        #[inline]
        #[track_caller]
        pub fn note_lost_cells(&mut self) {
            if word(&self.words, HAS_LOST_CELLS) == 0 {
                change_word(&mut self.words, HAS_LOST_CELLS, Change::Set, 1);
            }
        }

        /// How many blocks a sweep has to look at: all or none.
        #[inline]
        #[track_caller]
        pub fn blocks_to_sweep(&self) -> u32 {
            word(&self.words, HAS_LOST_CELLS) * self.listed()
        }

        /// Rebuilds the list without the blocks that a parallel loop has emptied, if it has deactivated anything.
        #[track_caller]
        pub fn sweep<S: Storage>(&mut self, blocks: u32) {
            let old = snapshot(
                &self.words,
                self.shape.bits,
                blocks * Shape::<D>::ENTRY,
                |number| LIST + number,
            );
            change_word(&mut self.words, USED, Change::Add, blocks.wrapping_neg());
            let has_lost_cells = change_word(&mut self.words, HAS_LOST_CELLS, Change::Set, 0);
            change_word(&mut self.words, REBUILDS, Change::Add, has_lost_cells);
            for place in 0..blocks {
                let (slot, block) = entry::<D>(&old, place);
                if self.is_empty::<S>(slot) {
                    self.forget(slot, block)
                } else {
                    self.append(slot, block)
                }
            }
        }

        #[inline]
        #[track_caller]
        pub fn listed(&self) -> u32 {
            word(&self.words, USED).min(self.shape.room)
        }

        /// The cells that are active now, block by block.
        #[track_caller]
        pub fn cells<S: Storage>(&self) -> impl Iterator<Item = Cell<D>> + use<D, S> {
            let shape = self.shape;
            let anywhere = self.shape.grid.cell([0; D]);
            let used = visit(
                anywhere,
                USED,
                if S::HAS_BITS { CELL_BITS } else { BLOCK_BITS },
                false,
            );
            let blocks = watched_word(&self.words, used).min(shape.room);
            let each = Shape::<D>::ENTRY + if S::HAS_BITS { Shape::<D>::WORDS } else { 0 };
            let words = snapshot(&self.words, shape.places, blocks * each, |number| {
                let start = LIST + number / each * Shape::<D>::ENTRY;
                let part = number % each;
                let bits = shape.bits + word(&self.words, start) * Shape::<D>::WORDS;
                if part < Shape::<D>::ENTRY {
                    start + part
                } else {
                    bits + (part - Shape::<D>::ENTRY)
                }
            });
            let candidate = move |serial: usize| {
                let place = serial as u32 / Shape::<D>::CELLS;
                let within = serial as u32 % Shape::<D>::CELLS;
                let (slot, block) = entry::<D>(&words, place);
                let cell = Cell {
                    home: Shape::<D>::index(block, within),
                    serial,
                    ..anywhere
                };
                let (index, bit) = shape.bit::<S>(slot, within);
                let is_active = match S::HAS_BITS {
                    true => watched_word(&words, visit(cell, index, CELL_BITS, true)) & bit != 0,
                    false => {
                        watched_word(
                            &words,
                            visit(cell, LIST + place * Shape::<D>::ENTRY, SETTLED, true),
                        ) != REFUSED
                    }
                };
                (
                    cell,
                    unrolled(D).fold(is_active, |all, axis| {
                        all & (cell.home[axis] < shape.grid.size()[axis])
                    }),
                )
            };
            let candidates = (0..(blocks * Shape::<D>::CELLS) as usize).map(candidate);
            candidates
                .filter(|(_, is_active)| *is_active)
                .map(|(cell, _)| cell)
        }
    }

    #[inline]
    #[track_caller]
    pub fn entry<const D: usize>(words: &[u32], place: u32) -> (u32, [u32; D]) {
        let start = LIST + place * Shape::<D>::ENTRY;
        (
            word(words, start),
            from_fn(|axis| word(words, start + 1 + axis as u32)),
        )
    }
}
