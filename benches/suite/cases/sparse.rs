//! A stencil over the active cells of a sparse field, beside the same over a dense one. Times are of one step.

use std::mem::swap;

use anyhow::{Result, ensure};
use vitric::grid::{Bitmasked, Boundary, Field, Grid, Paged, PagedField, SparseField, Storage};
use vitric::{Device, Error, kernel};

use crate::bench::{Bench, Case, Times};
use crate::{check, random};

#[kernel(instances(Paged, Bitmasked))]
fn step<S: Storage>(a: &SparseField<f32, 2, S>, b: &mut SparseField<f32, 2, S>) {
    for c in a.cells() {
        b[c] = 0.25 * (a[c - [1, 0]] + a[c + [1, 0]] + a[c - [0, 1]] + a[c + [0, 1]]);
    }
}

/// Allocates every block, and builds their list, anew.
#[kernel]
fn step_anew(a: &PagedField<f32, 2>, b: &mut PagedField<f32, 2>) {
    b.clear();
    step(a, b);
}

#[kernel]
fn step_dense(a: &Field<f32, 2>, b: &mut Field<f32, 2>) {
    for c in a.cells() {
        b[c] = 0.25 * (a[c - [1, 0]] + a[c + [1, 0]] + a[c - [0, 1]] + a[c + [0, 1]]);
    }
}

pub const CASES: &[Case] = &[
    Case {
        name: "sparse-1%",
        kernel: Some(step::<Paged>::KERNEL),
        peer: "dense",
        target: Some(0.1),
        run: |bench| Scene::clusters(bench).beside_dense(bench, step::<Paged>),
    },
    Case {
        name: "sparse-1%-cleared",
        kernel: Some(step_anew::KERNEL),
        peer: "dense",
        target: None,
        run: |bench| Scene::clusters(bench).beside_dense(bench, step_anew),
    },
    Case {
        name: "sparse-1%-bitmasked",
        kernel: Some(step::<Bitmasked>::KERNEL),
        peer: "dense",
        target: Some(0.1),
        run: |bench| Scene::clusters(bench).beside_dense(bench, step::<Bitmasked>),
    },
    Case {
        name: "sparse-full",
        kernel: Some(step::<Paged>::KERNEL),
        peer: "dense",
        target: Some(2.0),
        run: |bench| Scene::full(bench).beside_dense(bench, step::<Paged>),
    },
    Case {
        name: "sparse-wide",
        kernel: Some(step::<Paged>::KERNEL),
        peer: "narrow",
        target: Some(2.0),
        run: |bench| Scene::clusters(bench).wide_beside_narrow(bench),
    },
];

type Step<F> = fn(&Device, &F, &mut F) -> Result<(), Error>;

const RADIUS: usize = 50;
const CELLS_IN_BLOCK: usize = 16 * 16;

/// The active cells of a square, and their values.
struct Scene {
    side: usize,
    /// Along x first, with zero for an inactive cell.
    values: Vec<f32>,
    /// Indices into `values`.
    active: Vec<usize>,
}

impl Scene {
    fn full(bench: &Bench) -> Self {
        let side = bench.size(8192, 512);
        Self {
            side,
            values: random::floats(side * side, 1),
            active: (0..side * side).collect(),
        }
    }

    /// Discs that cover 1% of the square. Their places come from the R2 sequence, which keeps them apart.
    fn clusters(bench: &Bench) -> Self {
        let (side, discs) = bench.size((8192, 86), (896, 1));
        let (mut values, mut active) = (vec![0.0; side * side], Vec::new());
        let mut random = fastrand::Rng::with_seed(1);
        for disc in 1..=discs {
            let [left, bottom] = [754_878, 569_840]
                .map(|rate| disc * rate % 1_000_000 * (side - 2 * RADIUS) / 1_000_000);
            for y in 0..2 * RADIUS {
                for x in (0..2 * RADIUS).filter(|x| {
                    x.abs_diff(RADIUS).pow(2) + y.abs_diff(RADIUS).pow(2) < RADIUS.pow(2)
                }) {
                    let i = (bottom + y) * side + left + x;
                    values[i] = random.f32();
                    active.push(i);
                }
            }
        }
        Self {
            side,
            values,
            active,
        }
    }

    fn beside_dense<S: Storage>(
        &self,
        bench: &Bench,
        step: Step<SparseField<f32, 2, S>>,
    ) -> Result<Times> {
        let (vitric, bytes) = self.time_sparse(bench, self.side, step)?;
        let size = format!(
            "{}^2, {:.1}% of bytes",
            self.side,
            100.0 * bytes as f64 / size_of_val(&*self.values) as f64
        );
        Ok(Times {
            size,
            vitric,
            peer: Some(self.time_dense(bench)?),
        })
    }

    fn wide_beside_narrow(&self, bench: &Bench) -> Result<Times> {
        let (wide, _) = self.time_sparse(bench, 4 * self.side, step::<Paged>)?;
        let (narrow, _) = self.time_sparse(bench, self.side, step::<Paged>)?;
        Ok(Times {
            size: format!("{}^2", 4 * self.side),
            vitric: wide,
            peer: Some(narrow),
        })
    }

    /// The time in a domain of this side, and the bytes of one field. A pool has room for twice the active cells.
    fn time_sparse<S: Storage>(
        &self,
        bench: &Bench,
        side: usize,
        step: Step<SparseField<f32, 2, S>>,
    ) -> Result<(f64, usize)> {
        let (gpu, at) = (&bench.gpu, |i: usize| [i % self.side, i / self.side]);
        let new = || {
            SparseField::with_capacity(
                gpu,
                Grid::new([side; 2]),
                2 * self.active.len() / CELLS_IN_BLOCK,
            )
        };
        let (mut a, mut b) = (new()?, new()?);
        self.active.iter().for_each(|i| a[at(*i)] = self.values[*i]);
        step(gpu, &a, &mut b)?;
        gpu.sync()?;
        let results = Vec::from_iter(self.active.iter().map(|i| b[at(*i)]));
        check::close(&results, f32::EPSILON, |n| self.mean_around(self.active[n]))?;

        let time = to_and_fro(bench, &mut a, &mut b, step)?;
        let (usage, cells) = (a.usage()?, self.active.len());
        ensure!(
            usage.cells == cells,
            "{} cells are active, not {cells}",
            usage.cells
        );
        Ok((time, usage.bytes))
    }

    fn time_dense(&self, bench: &Bench) -> Result<f64> {
        let (gpu, grid) = (&bench.gpu, Grid::new([self.side; 2]));
        let (mut a, mut b) = (Field::new(gpu, grid)?, Field::new(gpu, grid)?);
        a.set_boundaries(Boundary::Constant(0.0))?;
        b.set_boundaries(Boundary::Constant(0.0))?;
        a.write(0, &self.values)?;
        step_dense(gpu, &a, &mut b)?;
        check::close(&b.to_vec()?, f32::EPSILON, |i| self.mean_around(i))?;
        to_and_fro(bench, &mut a, &mut b, step_dense)
    }

    fn mean_around(&self, i: usize) -> f64 {
        let along = |stride: usize| {
            let at = i / stride % self.side;
            let low = if at > 0 { self.values[i - stride] } else { 0.0 };
            let high = if at + 1 < self.side {
                self.values[i + stride]
            } else {
                0.0
            };
            f64::from(low) + f64::from(high)
        };
        0.25 * (along(1) + along(self.side))
    }
}

fn to_and_fro<F>(bench: &Bench, a: &mut F, b: &mut F, step: Step<F>) -> Result<f64> {
    bench.time(|| step(&bench.gpu, a, b).map(|()| swap(a, b)))
}
