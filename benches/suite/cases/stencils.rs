//! A Jacobi sweep over a `Field` with Dirichlet walls, in two and three dimensions, beside the same on flat buffers.

use anyhow::Result;
use vitric::grid::{Boundary, Field, Grid};
use vitric::{Buffer, Device, Error, device, kernel};

use crate::bench::{Bench, Case, Times};
use crate::{check, random};

/// The value on every wall.
#[device]
const WALL: f32 = 0.5;

#[kernel]
fn five_points(u: &Field<f32, 2>, v: &mut Field<f32, 2>) {
    for c in u.cells() {
        v[c] = 0.25 * (u[c - [1, 0]] + u[c + [1, 0]] + u[c - [0, 1]] + u[c + [0, 1]]);
    }
}

#[kernel]
fn seven_points(u: &Field<f32, 3>, v: &mut Field<f32, 3>) {
    for c in u.cells() {
        v[c] = u
            .grid()
            .axes()
            .map(|axis| u[c - axis] + u[c + axis])
            .sum::<f32>()
            * (1.0 / 6.0);
    }
}

#[kernel]
fn five_points_flat(side: usize, u: &[f32], v: &mut [f32]) {
    for y in 0..side {
        for x in 0..side {
            let i = y * side + x;
            v[i] = 0.25 * (neighbours(u, i, 1, x, side) + neighbours(u, i, side, y, side));
        }
    }
}

#[kernel]
fn seven_points_flat(side: usize, u: &[f32], v: &mut [f32]) {
    for z in 0..side {
        for y in 0..side {
            for x in 0..side {
                let i = (z * side + y) * side + x;
                let in_plane = neighbours(u, i, 1, x, side) + neighbours(u, i, side, y, side);
                v[i] = (in_plane + neighbours(u, i, side * side, z, side)) * (1.0 / 6.0);
            }
        }
    }
}

/// The sum of the two neighbours of `u[i]` along an axis, on which it lies `at` so many cells from the low wall.
#[device]
fn neighbours(u: &[f32], i: usize, stride: usize, at: usize, side: usize) -> f32 {
    let low = if at > 0 {
        u[i - stride]
    } else {
        2.0 * WALL - u[i]
    };
    let high = if at + 1 < side {
        u[i + stride]
    } else {
        2.0 * WALL - u[i]
    };
    low + high
}

pub const CASES: &[Case] = &[
    Case {
        name: "stencil-2d",
        kernel: Some(five_points::KERNEL),
        peer: "flat",
        target: Some(1.10),
        run: |bench| SQUARE.beside_flat(bench),
    },
    Case {
        name: "stencil-2d-copy",
        kernel: Some(five_points::KERNEL),
        peer: "copy",
        target: Some(1.5),
        run: |bench| SQUARE.beside_copy(bench),
    },
    Case {
        name: "stencil-3d",
        kernel: Some(seven_points::KERNEL),
        peer: "flat",
        target: Some(1.10),
        run: |bench| CUBE.beside_flat(bench),
    },
    Case {
        name: "stencil-3d-copy",
        kernel: Some(seven_points::KERNEL),
        peer: "copy",
        target: Some(1.5),
        run: |bench| CUBE.beside_copy(bench),
    },
];

const SQUARE: Stencil<2> = Stencil {
    side: 8192,
    small_side: 512,
    on_fields: |gpu, u, v| five_points(gpu, u, v),
    flat: |gpu, side, u, v| five_points_flat(gpu, side, u, v),
};

const CUBE: Stencil<3> = Stencil {
    side: 512,
    small_side: 64,
    on_fields: |gpu, u, v| seven_points(gpu, u, v),
    flat: |gpu, side, u, v| seven_points_flat(gpu, side, u, v),
};

type Launched = Result<(), Error>;

struct Stencil<const D: usize> {
    side: usize,
    small_side: usize,
    on_fields: fn(&Device, &Field<f32, D>, &mut Field<f32, D>) -> Launched,
    flat: fn(&Device, usize, &Buffer<f32>, &mut Buffer<f32>) -> Launched,
}

impl<const D: usize> Stencil<D> {
    fn beside_flat(&self, bench: &Bench) -> Result<Times> {
        self.beside(bench, |side, start| {
            let gpu = &bench.gpu;
            let (u, mut v) = (gpu.upload(start)?, gpu.zeros(start.len())?);
            let time = bench.time(|| (self.flat)(gpu, side, &u, &mut v))?;
            Self::check(side, start, &v.to_vec()?).map(|()| Some(time))
        })
    }

    fn beside_copy(&self, bench: &Bench) -> Result<Times> {
        self.beside(bench, |_, start| bench.copy(2 * size_of_val(start)))
    }

    fn beside(
        &self,
        bench: &Bench,
        peer: impl FnOnce(usize, &[f32]) -> Result<Option<f64>>,
    ) -> Result<Times> {
        let side = bench.size(self.side, self.small_side);
        let start = random::floats(side.pow(D as u32), 1);
        let vitric = {
            let (gpu, grid) = (&bench.gpu, Grid::new([side; D]));
            let (mut u, mut v) = (Field::new(gpu, grid)?, Field::new(gpu, grid)?);
            u.set_boundaries(Boundary::Dirichlet(WALL))?;
            u.write(0, &start)?;
            let time = bench.time(|| (self.on_fields)(gpu, &u, &mut v))?;
            Self::check(side, &start, &v.to_vec()?)?;
            time
        };
        Ok(Times {
            size: format!("{side}^{D}"),
            vitric,
            peer: peer(side, &start)?,
        })
    }

    fn check(side: usize, u: &[f32], v: &[f32]) -> Result<()> {
        check::close(v, 2.0 * f32::EPSILON, |i| {
            let strides = (0..D).map(|axis| side.pow(axis as u32));
            let sum: f64 = strides
                .map(|stride| f64::from(neighbours(u, i, stride, i / stride % side, side)))
                .sum();
            sum / (2 * D) as f64
        })
    }
}
