//! Levels, and the Poisson solver.

use vitric::grid::{Boundary, Convergence, Field, Grid, Multigrid, Real, Side, prolong, restrict};
use vitric::{Backend, Device, Error, kernel};

use super::assert_panics;
use crate::harness::{Random, each_backend, skips_long_tests};

#[kernel]
fn down_and_up(u: &mut Field<f32, 2>, levels: usize) {
    for coarse in u.grid().coarse_levels() {
        restrict(u, coarse);
    }
    for coarse in u.grid().coarse_levels().take(levels).rev() {
        prolong(u, coarse);
    }
}

#[test]
fn restriction_keeps_the_mean_and_prolongation_a_plane() {
    let plane = |[x, y]: [f32; 2]| 3.0 * x - y;
    each_backend(|gpu| {
        for size in [[16, 8], [13, 22], [1, 5]] {
            let (grid, mut random) = (Grid::new(size).spanning([0.0; 2], [1.0; 2]), Random(1));
            let mut u = Field::with_levels(gpu, grid)?;
            grid.cells().for_each(|c| u[c] = random.between(0.0, 1.0));
            down_and_up(gpu, &mut u, 0)?;
            let mean = |level: Grid<2>| {
                level.cells().map(|c| u[c]).sum::<f32>() / level.cells().count() as f32
            };
            assert!(
                grid.coarse_levels()
                    .all(|level| (mean(level) - mean(grid)).abs() < 1e-5),
                "{size:?}"
            );

            u.set_boundaries(Boundary::dirichlet_of(plane))?;
            grid.cells().for_each(|c| u[c] = plane(grid.position(c)));
            down_and_up(gpu, &mut u, grid.level_count())?;
            assert!(
                grid.cells()
                    .all(|c| (u[c] - plane(grid.position(c))).abs() < 1e-5),
                "{size:?}"
            );
        }
        let error =
            down_and_up(gpu, &mut Field::new(gpu, Grid::new([4, 4]))?, 1).and_then(|()| gpu.sync());
        assert_panics(error, gpu, "the field has no level");
        Ok(())
    });
}

#[kernel(instances((f32, 2), (f32, 3), (f64, 1)))]
fn solve<T: Real, const D: usize>(
    multigrid: &mut Multigrid<T, D>,
    u: &mut Field<T, D>,
    b: &Field<T, D>,
    tolerance: f32,
    max_cycles: u32,
) -> Convergence {
    multigrid.solve(u, b, tolerance, max_cycles)
}

/// By how much a cycle divides the residual, over four, for noise with no mean.
fn rate<const D: usize>(
    gpu: &Device,
    size: [usize; D],
    walls: &[(Side, Boundary<f32, D>)],
    solve: impl Fn(
        &Device,
        &mut Multigrid<f32, D>,
        &mut Field<f32, D>,
        &Field<f32, D>,
        f32,
        u32,
    ) -> Result<Convergence, Error>,
) -> Result<f32, Error> {
    let (grid, mut random) = (Grid::new(size), Random(7));
    let (mut u, mut b) = (
        Field::new(gpu, grid)?,
        Field::from_fn(gpu, grid, |_| random.between(-1.0, 1.0))?,
    );
    let mean = b.as_slice()?.iter().sum::<f32>() / b.len() as f32;
    b.as_mut_slice()?.iter_mut().for_each(|b| *b -= mean);
    walls
        .iter()
        .try_for_each(|(side, boundary)| u.set_boundary(*side, boundary.clone()))?;
    let mut multigrid = Multigrid::new(&u)?;
    let [first, last] = [0, 4].map(|cycles| solve(gpu, &mut multigrid, &mut u, &b, 0.0, cycles));
    Ok((first?.residual / last?.residual).powf(0.25))
}

#[test]
fn a_cycle_divides_the_residual_for_any_size_and_boundaries() {
    if skips_long_tests() {
        return;
    }
    let fixed = |side| (side, Boundary::Dirichlet(1.0));
    let (rim, ring) = (
        [Side::Left, Side::Right, Side::Bottom, Side::Top].map(fixed),
        [(Side::Left, Boundary::Periodic)],
    );
    each_backend(|gpu| {
        let planes: &[[usize; 2]] = if gpu.backend() == Backend::Cpu {
            &[[7, 6]]
        } else {
            &[[64, 64], [33, 33], [100, 57], [150, 9], [3, 2]]
        };
        for &size in planes {
            for walls in [&rim[..], &rim[..1], &ring, &[]] {
                let rate = rate(gpu, size, walls, solve)?;
                assert!(rate > 6.0, "{rate} for {size:?} and {walls:?}");
            }
        }
        let blocks: &[[usize; 3]] = if gpu.backend() == Backend::Cpu {
            &[[3, 2, 4]]
        } else {
            &[[16; 3], [17, 12, 23]]
        };
        for &size in blocks {
            let rate = rate(
                gpu,
                size,
                &[
                    (Side::Front, Boundary::Dirichlet(1.0)),
                    (Side::Top, Boundary::Periodic),
                ],
                solve,
            )?;
            assert!(rate > 6.0, "{rate} for {size:?}");
        }
        Ok(())
    });
}

#[test]
fn doubles_converge_further_and_nan_never_does() {
    each_backend(|gpu| {
        let grid = Grid::new([20]);
        if gpu.limits().has_f64() {
            let (mut u, b) = (Field::new(gpu, grid)?, Field::new(gpu, grid)?);
            u.set_boundary(Side::Left, Boundary::Dirichlet(1.0))?;
            u.set_boundary(Side::Right, Boundary::Neumann(0.1))?;
            assert!(
                solve::<f64, 1>(gpu, &mut Multigrid::new(&u)?, &mut u, &b, 1e-14, 30)?.cycles < 30
            );
            assert!((u[[19]] - 2.95).abs() < 1e-11, "{}", u[[19]]);
        }

        let grid = Grid::new([3, 3]);
        let (mut u, b) = (
            Field::new(gpu, grid)?,
            Field::from_fn(gpu, grid, |_| f32::NAN)?,
        );
        let mut multigrid = Multigrid::new(&u)?;
        let Convergence {
            cycles, residual, ..
        } = solve(gpu, &mut multigrid, &mut u, &b, 1.0, 2)?;
        assert_eq!((cycles, residual), (2, f32::INFINITY));
        u.set_boundaries(Boundary::Periodic)?;
        assert_panics(
            solve(gpu, &mut multigrid, &mut u, &b, 1.0, 2).map(drop),
            gpu,
            "made for other kinds of boundary",
        );
        Ok(())
    });
}
