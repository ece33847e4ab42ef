//! What the host does with a [`SparseField`]: making it, looking into it, and growing it.

use std::array::from_fn;
use std::fmt;

use super::directory::{Directory, FIRST_SLOT, LIST, REBUILDS, Shape, USED};
use super::{SparseField, Storage};
use crate::buffer::zeroed_vec;
use crate::grid::host::check;
use crate::grid::mirror::Mirror;
use crate::grid::{Element, Grid};
use crate::launch::function;
use crate::launch::{Held, Settle};
use crate::{Device, Error};

/// How much of a [`SparseField`] is in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// The active cells.
    pub cells: usize,
    /// The blocks that hold them. After [`Error::Full`], the blocks that were needed.
    pub blocks: usize,
    /// The blocks that there is room for.
    pub capacity: usize,
    /// The memory that it takes on the device.
    pub bytes: usize,
    /// How often a kernel has had to rebuild its list of blocks.
    pub rebuilds: u32,
}

/// A block in use.
struct Block<const D: usize> {
    at: [u32; D],
    slot: u32,
    /// In the list of blocks in use.
    place: u32,
    bits: Vec<u32>,
}

impl<T: Element, const D: usize, S: Storage> SparseField<T, D, S> {
    /// Makes a field with no active cell, and room for all.
    ///
    /// # Errors
    ///
    /// As for [`Field::new`](crate::grid::Field::new).
    pub fn new(device: &Device, grid: Grid<D>) -> Result<Self, Error> {
        Self::with_capacity(device, grid, usize::MAX)
    }

    /// Makes one with a pool of so many blocks, each of 256, 16 x 16 or 8 x 8 x 8 cells. A bitmasked field has room for
    /// all regardless.
    ///
    /// # Errors
    ///
    /// As for [`Field::new`](crate::grid::Field::new).
    pub fn with_capacity(device: &Device, grid: Grid<D>, blocks: usize) -> Result<Self, Error> {
        const { assert!(1 <= D && D <= 3, "a field has 1, 2 or 3 dimensions") };
        const {
            assert!(
                T::DENSE,
                "a field's struct must be #[repr(C)], as #[device(pod)] makes it"
            )
        };
        check(grid)?;
        let max_len = device.limits().buffer_len();
        let fitting = |len: u128, element_size: usize| match usize::try_from(len) {
            Ok(len) if len <= max_len => Ok(len),
            len => Err(Error::TooLarge {
                len: len.unwrap_or(usize::MAX),
                max_len,
                element_size,
            }),
        };
        grid.finest
            .iter()
            .try_for_each(|cells| fitting(*cells as u128, size_of::<T>()).map(drop))?;
        let along = grid
            .size()
            .map(|cells| cells.div_ceil(1 << Shape::<D>::SIDE_BITS) as u32);
        let all = fitting(
            along.iter().map(|blocks| u128::from(*blocks)).product(),
            size_of::<u32>(),
        )?;
        let room = if S::IS_PAGED { blocks.min(all) } else { all };
        // With a slot for every block, each finds its own at the first try.
        let slots = if S::IS_PAGED {
            next_prime((room + room / 8 + 2).min(all.max(2)))
        } else {
            all
        };

        let with_fixed = slots as u128 + u128::from(FIRST_SLOT);
        let bits = u128::from(LIST) + room as u128 * u128::from(Shape::<D>::ENTRY);
        let places = bits + with_fixed * u128::from(Shape::<D>::WORDS);
        let owners = places + with_fixed;
        let table = places + 2 * with_fixed;
        let words = Mirror::zeros(device, fitting(table + all as u128 + 1, size_of::<u32>())?)?;
        let elements = Mirror::zeros(
            device,
            fitting(with_fixed * u128::from(Shape::<D>::CELLS), size_of::<T>())?,
        )?;
        let [bits, places, owners, table] = [bits, places, owners, table].map(|size| size as u32);
        let room = room as u32;
        let shape = Shape {
            grid,
            blocks: along,
            capacity: room,
            room,
            slots: slots as u32,
            bits,
            places,
            owners,
            table,
        };
        Ok(Self {
            elements,
            activity: Directory { words, shape },
            storage: Default::default(),
            room_on_gpu: Default::default(),
        })
    }

    /// Waits for queued kernels, and counts what is in use. It moves none of the elements.
    ///
    /// # Errors
    ///
    /// [`Error::Panic`] or [`Error::Full`] if a kernel has failed so.
    pub fn usage(&self) -> Result<Usage, Error> {
        let Directory { words, shape } = &self.activity;
        let mut head = [0; LIST as usize];
        words.read(0, &mut head)?;
        Ok(Usage {
            cells: self
                .blocks(Mirror::read)?
                .iter()
                .map(|block| self.active_in(block).count())
                .sum(),
            blocks: head[USED as usize] as usize,
            capacity: shape.capacity as usize,
            bytes: words.bytes() + self.elements.bytes(),
            rebuilds: head[REBUILDS as usize],
        })
    }

    /// Waits for queued kernels, and lists the active cells with their values, in the order of a dense field's cells.
    ///
    /// # Errors
    ///
    /// As for [`usage`](Self::usage), and [`Error::OutOfMemory`].
    pub fn to_vec(&self) -> Result<Vec<([usize; D], T)>, Error> {
        let blocks = self.blocks(Mirror::read)?;
        let elements = self.elements.fetch()?;
        let mut cells = Vec::new();
        for block in &blocks {
            let value = |within: u32| elements[(block.slot * Shape::<D>::CELLS + within) as usize];
            cells.extend(
                self.active_in(block)
                    .map(|(index, within)| (index, value(within))),
            );
        }
        cells.sort_unstable_by(|(a, _), (b, _)| a.iter().rev().cmp(b.iter().rev()));
        Ok(cells)
    }

    /// Makes room for at least so many blocks, and for those that a kernel has needed. It keeps the contents,
    /// which pass through the host.
    ///
    /// # Errors
    ///
    /// As for [`usage`](Self::usage) and [`new`](Self::new). The field is then as it was.
    pub fn grow_to(&mut self, blocks: usize) -> Result<(), Error> {
        let shape = self.activity.shape;
        let mut used = [0];
        self.activity.words.read(USED as usize, &mut used)?;
        let blocks = blocks
            .max(used[0] as usize)
            .min(shape.all_blocks() as usize);
        if blocks > shape.capacity as usize {
            self.elements.fetch()?;
            *self = self.in_pool(blocks, &self.blocks(Mirror::read)?)?;
        }
        Ok(())
    }

    /// Makes another with the same grid, capacity and contents, which pass through the host.
    ///
    /// # Errors
    ///
    /// As for [`grow_to`](Self::grow_to).
    pub fn try_clone(&self) -> Result<Self, Error> {
        let blocks = self.blocks(Mirror::read)?;
        let _ = self.elements.fetch()?;
        self.in_pool(
            blocks.len().max(self.activity.shape.capacity as usize),
            &blocks,
        )
    }

    /// The device that it was made on.
    pub fn device(&self) -> &Device {
        self.elements.device()
    }

    /// Before the host changes anything. A kernel on `Cpu` keeps its capacity, and `settle_own` trims what it adds beyond.
    #[inline]
    #[track_caller]
    pub(super) fn make_room(&mut self, is_for_more: bool) {
        let shape = self.activity.shape;
        let used = self.activity.words[USED as usize];
        let wanted = (used + u32::from(is_for_more)).min(shape.all_blocks());
        if wanted > shape.room {
            if used > shape.room {
                self.check_pool();
            }
            let room_on_gpu = self.room_on_gpu.0.unwrap_or(shape.room);
            self.move_to_pool(2 * used as usize + 1);
            self.room_on_gpu.0 = function::is_in_kernel().then_some(room_on_gpu);
        }
        if !function::is_in_kernel() {
            let shape = &mut self.activity.shape;
            shape.capacity = shape.capacity.max(wanted.min(shape.room));
        }
    }

    /// Changes the room, and not the capacity.
    fn move_to_pool(&mut self, room: usize) {
        let from_host = |words: &Mirror<u32>, start: usize, out: &mut [u32]| {
            out.copy_from_slice(&words[start..][..out.len()]);
            Ok(())
        };
        let moved = self
            .blocks(from_host)
            .and_then(|blocks| self.in_pool(room, &blocks));
        let mut moved = moved.unwrap_or_else(|error| panic!("cannot grow the field: {error}"));
        moved.activity.shape.capacity = self.activity.shape.capacity;
        moved
            .activity
            .words
            .set_position(self.activity.words.position());
        *self = moved;
    }

    /// Blocks that find no room are lost, as in a kernel.
    fn in_pool(&self, capacity: usize, blocks: &[Block<D>]) -> Result<Self, Error> {
        let mut new = Self::with_capacity(self.elements.device(), self.grid(), capacity)?;
        let shape = new.activity.shape;
        let cells = Shape::<D>::CELLS as usize;
        for block in blocks {
            let address = shape.address(shape.grid.checked_cell(Shape::<D>::index(block.at, 0)));
            let slot = new.activity.activate::<S>(address) as usize;
            new.activity.words[shape.bits as usize + slot * block.bits.len()..][..block.bits.len()]
                .copy_from_slice(&block.bits);
            new.elements[slot * cells..][..cells]
                .copy_from_slice(&self.elements[block.slot as usize * cells..][..cells]);
        }
        Ok(new)
    }

    /// The blocks in use, the oldest first. It goes by the slots and not by the list, which lacks some after an overflow.
    fn blocks(
        &self,
        read: impl Fn(&Mirror<u32>, usize, &mut [u32]) -> Result<(), Error>,
    ) -> Result<Vec<Block<D>>, Error> {
        let Directory { words, shape } = &self.activity;
        let mut of_slots = zeroed_vec((shape.table - shape.bits) as usize)?;
        read(words, shape.bits as usize, &mut of_slots)?;
        let block = |slot: u32| {
            let bits =
                &of_slots[(slot * Shape::<D>::WORDS) as usize..][..Shape::<D>::WORDS as usize];
            let owner = of_slots[(shape.owners - shape.bits + slot) as usize];
            let mut number = if S::IS_PAGED {
                owner.checked_sub(1)?
            } else {
                slot - FIRST_SLOT
            };
            let at = from_fn(|axis| {
                let along = number % shape.blocks[axis];
                number /= shape.blocks[axis];
                along
            });
            bits.iter().any(|word| *word != 0).then(|| Block {
                at,
                slot,
                place: of_slots[(shape.places - shape.bits + slot) as usize],
                bits: bits.to_vec(),
            })
        };
        let mut blocks = Vec::from_iter((FIRST_SLOT..FIRST_SLOT + shape.slots).filter_map(block));
        blocks.sort_unstable_by_key(|block| block.place);
        Ok(blocks)
    }

    /// The index of each active cell, and its number in the block.
    fn active_in(&self, block: &Block<D>) -> impl Iterator<Item = ([usize; D], u32)> {
        let size = self.grid().size();
        let is_set = |within: &u32| {
            !S::HAS_BITS || block.bits[*within as usize / 32] >> (within % 32) & 1 == 1
        };
        let cells = (0..Shape::<D>::CELLS)
            .filter(is_set)
            .map(|within| (Shape::<D>::index(block.at, within), within));
        cells.filter(move |(index, _)| index.iter().zip(size).all(|(index, len)| *index < len))
    }
}

impl<T: Element, const D: usize, S: Storage> Settle for SparseField<T, D, S> {
    /// If a kernel on `Cpu` has run out, this drops the blocks that a GPU would have had no room for.
    fn settle_own(&mut self) {
        let Some(room) = self.room_on_gpu.0 else {
            return;
        };
        let room = room.max(self.activity.shape.capacity);
        let used = self.activity.words[USED as usize];
        if used > room {
            self.move_to_pool(room as usize);
            self.activity.words[USED as usize] = used;
        }
    }
}

fn next_prime(from: usize) -> usize {
    let is_prime =
        |number: &usize| (2..=number.isqrt()).all(|factor| !number.is_multiple_of(factor));
    (from..).find(is_prime).expect("there is always another")
}

/// Shows the grid and the device. It reads no elements, because that would wait.
impl<T: Element, const D: usize, S: Storage> fmt::Debug for SparseField<T, D, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let grid = self.grid();
        let device = self.elements.device();
        f.debug_struct("SparseField")
            .field("grid", &grid)
            .field("device", device)
            .finish_non_exhaustive()
    }
}
