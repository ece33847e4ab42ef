//! Sparse fields and lists.

use std::collections::HashMap;

use vitric::grid::{
    Axis, Bitmasked, Field, Grid, List, Paged, PagedBlocks, PagedField, SparseField, Storage,
};
use vitric::{Device, Error, View, device, kernel};

use super::assert_panics;
use crate::harness::{Outcome, Random, each_backend};

#[device(pod)]
#[derive(Debug)]
struct Order {
    at: [i32; 3],
    value: u32,
}

const OPERATIONS: u32 = 11;

/// Does one operation, and returns a sum over what it has seen.
#[kernel(instances((2, Paged), (3, Bitmasked), (1, PagedBlocks)))]
fn apply<const D: usize, S: Storage>(
    operation: u32,
    orders: &[Order],
    field: &mut SparseField<u32, D, S>,
) -> u32 {
    let grid = field.grid();
    let cell = |order: &Order| grid.cell(std::array::from_fn(|axis| order.at[axis]));
    let mut seen = 0;
    match operation {
        0 => orders
            .iter()
            .for_each(|order| field[cell(order)] += order.value),
        1 => orders
            .iter()
            .for_each(|order| field[cell(order)] = order.value),
        2 => orders.iter().for_each(|order| field.activate(cell(order))),
        3 | 4 => orders
            .iter()
            .for_each(|order| field.deactivate(cell(order))),
        5 => {
            seen = orders
                .iter()
                .map(|order| {
                    field[cell(order) - Axis::X] + 1000 * field.is_active(cell(order)) as u32
                })
                .sum()
        }
        6 => {
            for c in field.cells() {
                seen += field[c] + c.index()[D - 1] as u32;
                field[c] = field[c] % 7 + 1;
            }
        }
        7 => {
            for c in field.cells() {
                seen += 1;
                if c.index()[0] >= 5 {
                    field[c.moved(Axis::X, -5)] += 1;
                }
            }
        }
        8 => field
            .cells()
            .filter(|c| c.index()[0] % 3 != 0)
            .for_each(|c| field.deactivate(c)),
        9 =>
        {
            #[serial]
            for order in orders {
                if field.is_active(cell(order)) {
                    field.deactivate(cell(order))
                } else {
                    field[cell(order)] = order.value
                }
            }
        }
        _ => field.clear(),
    }
    seen
}

/// What a sparse field should hold. `side` is that of the cells that are active together.
struct Model<const D: usize> {
    cells: HashMap<[usize; D], u32>,
    size: [usize; D],
    side: usize,
}

impl<const D: usize> Model<D> {
    fn with(&self, at: [usize; D]) -> Vec<[usize; D]> {
        let start = at.map(|index| index - index % self.side);
        let end = std::array::from_fn(|axis| self.size[axis].min(start[axis] + self.side));
        Grid::new(self.size)
            .cells_in(start, end)
            .map(|c| c.index().map(|index| index as usize))
            .collect()
    }

    fn entry(&mut self, at: [usize; D]) -> &mut u32 {
        if !self.cells.contains_key(&at) {
            self.with(at)
                .into_iter()
                .for_each(|at| _ = self.cells.insert(at, 0));
        }
        self.cells.entry(at).or_default()
    }

    fn remove(&mut self, at: [usize; D]) {
        if self.cells.contains_key(&at) {
            self.with(at)
                .iter()
                .for_each(|at| _ = self.cells.remove(at));
        }
    }

    fn apply(&mut self, operation: u32, orders: &[Order]) -> u32 {
        let orders = orders.iter().map(|order| {
            (
                std::array::from_fn::<_, D, _>(|axis| order.at[axis] as usize),
                order.value,
            )
        });
        let (active, mut seen) = (Vec::from_iter(self.cells.keys().copied()), 0);
        let left =
            |mut at: [usize; D], steps: usize| at[0].checked_sub(steps).map(|x| (at[0] = x, at).1);
        match operation {
            0 => orders.for_each(|(at, value)| *self.entry(at) += value),
            1 => orders.for_each(|(at, value)| *self.entry(at) = value),
            2 => orders.for_each(|(at, _)| _ = self.entry(at)),
            3 | 4 => orders.for_each(|(at, _)| self.remove(at)),
            5 => orders.for_each(|(at, _)| {
                seen += left(at, 1)
                    .and_then(|cell| self.cells.get(&cell))
                    .unwrap_or(&0)
                    + 1000 * u32::from(self.cells.contains_key(&at));
            }),
            6 => self.cells.iter_mut().for_each(|(at, value)| {
                (seen, *value) = (seen + *value + at[D - 1] as u32, *value % 7 + 1)
            }),
            7 => {
                seen = active.len() as u32;
                active
                    .into_iter()
                    .filter_map(|at| left(at, 5))
                    .for_each(|at| *self.entry(at) += 1);
            }
            8 => active
                .into_iter()
                .filter(|at| at[0] % 3 != 0)
                .for_each(|at| self.remove(at)),
            9 => orders.for_each(|(at, value)| {
                if self.cells.contains_key(&at) {
                    self.remove(at)
                } else {
                    *self.entry(at) = value
                }
            }),
            _ => self.cells.clear(),
        }
        seen
    }
}

fn follows_a_hash_map<const D: usize, S: Storage>(
    gpu: &Device,
    (size, side, capacity): ([usize; D], usize, usize),
    apply: impl Fn(&Device, u32, &View<Order>, &mut SparseField<u32, D, S>) -> Result<u32, Error>,
) -> Outcome {
    let (mut random, mut model) = (
        Random(D as u64),
        Model {
            cells: HashMap::new(),
            size,
            side,
        },
    );
    let mut field = SparseField::with_capacity(gpu, Grid::new(size), capacity)?;
    for round in 0..70 {
        // A cluster, at one of a few places, so that orders meet each other and earlier ones.
        let (centre, count) = (
            size.map(|len| random.bits() as usize % 3 * len / 2),
            random.bits() % 60,
        );
        let orders = Vec::from_iter((0..count).map(|_| {
            let mut near = |axis: usize| {
                (centre[axis] + random.bits() as usize % 9)
                    .saturating_sub(4)
                    .min(size[axis] - 1)
            };
            Order {
                at: std::array::from_fn(|axis| if axis < D { near(axis) as i32 } else { 0 }),
                value: random.bits() % 9,
            }
        }));
        let operation = if round < OPERATIONS {
            round
        } else {
            random.bits() % OPERATIONS
        };
        let seen = apply(gpu, operation, &gpu.upload(&orders)?, &mut field)?;
        assert_eq!(
            seen,
            model.apply(operation, &orders),
            "round {round}, operation {operation}"
        );
        if round % 9 == 4 {
            (field[[1; D]], *model.entry([1; D])) = (round, round);
        }
        let found = field.to_vec()?;
        assert_eq!(
            (found.len(), field.usage()?.cells),
            (model.cells.len(), model.cells.len()),
            "operation {operation}"
        );
        assert_eq!(
            HashMap::from_iter(found),
            model.cells,
            "round {round}, operation {operation}"
        );
    }
    Ok(())
}

#[test]
fn random_operations_on_paged_cells_follow_a_hash_map() {
    each_backend(|gpu| follows_a_hash_map::<2, Paged>(gpu, ([1001, 700], 1, 40), apply));
}

#[test]
fn random_operations_on_bitmasked_cells_follow_a_hash_map() {
    each_backend(|gpu| follows_a_hash_map::<3, Bitmasked>(gpu, ([21, 9, 17], 1, 0), apply));
}

#[test]
fn random_operations_on_whole_blocks_follow_a_hash_map() {
    each_backend(|gpu| follows_a_hash_map::<1, PagedBlocks>(gpu, ([5000], 256, 10), apply));
}

#[kernel]
fn sow(count: usize, blocks: usize, field: &mut PagedField<f32, 2>) {
    for i in 0..count {
        let block = i % blocks;
        field[[block % 64 * 16 + i / blocks % 2, block / 64 * 16]] += 1.0;
    }
}

#[kernel]
fn weed(below: f32, field: &mut PagedField<f32, 2>, dense: &mut Field<f32, 2>) {
    for c in field.cells() {
        dense[c] += field[c];
        if field[c] < below {
            field.deactivate(c);
        }
    }
}

#[test]
fn a_pool_serves_its_last_block_to_a_crowd_and_then_says_what_it_lacks() {
    each_backend(|gpu| {
        let grid = Grid::new([1024, 256]);
        let (mut field, mut dense) = (
            PagedField::with_capacity(gpu, grid, 300)?,
            Field::new(gpu, grid)?,
        );
        sow(gpu, 12_000, 300, &mut field)?;
        assert!(
            field
                .to_vec()?
                .iter()
                .map(|(_, value)| *value)
                .eq([20.0; 600])
        );

        let full = sow(gpu, 1000, 500, &mut field)
            .and_then(|()| gpu.sync())
            .unwrap_err();
        assert!(
            matches!(&full, Error::Full { needed: 500, capacity: 300, file, .. } if file.ends_with("sparse.rs")),
            "{full}"
        );
        let again =
            weed(gpu, 0.0, &mut field, &mut Field::new(gpu, grid)?).and_then(|()| gpu.sync());
        assert!(
            matches!(again, Err(Error::Full { needed: 500, .. })),
            "{again:?}"
        );

        field.grow_to(0)?;
        assert_eq!((field.usage()?.capacity, field[[16, 0]]), (500, 21.0));
        sow(gpu, 1000, 500, &mut field)?;
        weed(gpu, 0.5, &mut field, &mut dense)?;
        let usage = field.usage()?;
        assert_eq!(
            (usage.cells, usage.blocks, usage.rebuilds, dense[[17, 0]]),
            (1000, 500, 0, 22.0)
        );
        weed(gpu, 5.0, &mut field, &mut dense)?;
        let usage = field.usage()?;
        assert_eq!((usage.cells, usage.blocks), (600, 300));
        assert_eq!(
            usage.rebuilds,
            u32::from(gpu.backend() != vitric::Backend::Cpu)
        );
        Ok(())
    });
    let visiting = weed::KERNEL.tasks().iter().find(|task| {
        task.bindings()
            .iter()
            .any(|binding| binding.name() == "dense")
    });
    assert!(
        visiting
            .unwrap()
            .bindings()
            .iter()
            .all(|binding| !binding.name().starts_with("old")),
        "its own cells need no copy"
    );
}

#[test]
fn the_host_grows_a_pool_and_a_write_outside_panics() {
    each_backend(|gpu| {
        let mut field = PagedField::with_capacity(gpu, Grid::new([60, 16]), 0)?;
        (0..3).for_each(|block| field[[block * 16, 3]] = 2.0);
        sow(gpu, 3, 3, &mut field)?;
        assert_eq!(
            (
                field.usage()?.cells,
                field.cells().map(|c| field[c]).sum::<f32>()
            ),
            (6, 9.0)
        );
        field.grow_to(100)?;
        assert_panics(
            sow(gpu, 5, 5, &mut field),
            gpu,
            "axis 0 has 60 cells but the index is 64",
        );
        field.clear();
        assert_eq!((field.to_vec()?, field.usage()?.capacity), (vec![], 4));
        Ok(())
    });
}

#[kernel]
fn collatz_parents(from: &List<u32>, to: &mut List<u32>) -> usize {
    to.clear();
    for &number in from.as_slice() {
        to.push(2 * number);
        if number % 6 == 4 && number > 4 {
            to.push((number - 1) / 3);
        }
    }
    to[0] += 0;
    to.len()
}

#[test]
fn a_list_takes_pushes_and_says_what_it_lacks() {
    each_backend(|gpu| {
        let (mut from, mut to, mut overflows) = (
            List::with_capacity(gpu, 0)?,
            List::with_capacity(gpu, 2)?,
            0,
        );
        from.push(1);
        for _ in 0..12 {
            if let Err(error) = collatz_parents(gpu, &from, &mut to) {
                let Error::Full {
                    needed, capacity, ..
                } = error
                else {
                    return Err(error);
                };
                to.grow_to(needed)?;
                assert_eq!((to.to_vec()?.len(), to.capacity()), (capacity, needed));
                assert_eq!(collatz_parents(gpu, &from, &mut to)?, needed);
                overflows += 1;
            }
            std::mem::swap(&mut from, &mut to);
        }
        let mut found = from.to_vec()?;
        found.sort_unstable();
        assert_eq!(
            (found, overflows > 3),
            (vec![17, 96, 104, 106, 113, 640, 672, 680, 682, 4096], true)
        );
        Ok(())
    });
}
