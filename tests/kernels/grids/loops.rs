//! The loops over a grid, and what the dependence test makes of them.

use vitric::glam::Vec2;
use vitric::grid::{Axis, Boundary, Cell, Colour, FaceField, Field, Grid, Side, VertexField};
use vitric::{Backend, Error, device, kernel};

use super::{assert_as_cpu, assert_panics, noise};
use crate::harness::{each_backend, skips_long_tests};

/// For each kind of loop, how many points it visits and the sum of their positions.
#[kernel(instances(1, 2, 3))]
fn census<const D: usize>(grid: Grid<D>, start: [usize; D], end: [usize; D]) -> [(usize, f32); 7] {
    let tally = |(count, sum): (usize, f32), position: [f32; D]| {
        (count + 1, sum + position[0] + position[D - 1])
    };
    let (mut faces, mut inner, mut coarse) = ((0, 0.0), (0, 0.0), (0, 0.0));
    for axis in grid.axes() {
        for f in grid.faces(axis) {
            faces = tally(faces, grid.position(f));
        }
        for f in grid.inner_faces(axis) {
            inner = tally(inner, grid.position(f));
        }
    }
    for level in grid.coarse_levels() {
        coarse.0 += level.cells().count();
        coarse.1 += 1.0;
    }
    [
        grid.cells().map(|c| grid.position(c)).fold((0, 0.0), tally),
        faces,
        inner,
        grid.vertices()
            .map(|v| grid.position(v))
            .fold((0, 0.0), tally),
        grid.cells_in(start, end)
            .map(|c| grid.position(c))
            .fold((0, 0.0), tally),
        grid.cells_of(Colour::Black)
            .map(|c| grid.position(c))
            .fold((0, 0.0), tally),
        coarse,
    ]
}

#[test]
fn each_loop_visits_its_points_once() {
    if skips_long_tests() {
        return;
    }
    each_backend(|gpu| {
        let found = census(gpu, Grid::new([5, 3]), [1, 1], [3, 3])?;
        assert_eq!(
            found,
            [
                (15, 60.0),
                (38, 152.0),
                (22, 88.0),
                (24, 96.0),
                (4, 16.0),
                (7, 28.0),
                (9, 3.0)
            ]
        );
        let (line, block) = (
            Grid::new([9]).with_origin([-2.0]),
            Grid::new([3, 4, 5]).with_cell_size([0.5, 1.0, 2.0]),
        );
        assert_eq!(
            census(gpu, line, [7], [2])?,
            census::<1>::cpu(line, [7], [2])
        );
        assert_eq!(
            census(gpu, block, [0, 1, 2], [3, 3, 3])?,
            census::<3>::cpu(block, [0, 1, 2], [3, 3, 3])
        );
        assert_panics(
            census(gpu, line, [0], [10]).map(drop),
            gpu,
            "a box that ends at [10] does not fit a grid of [9]",
        );
        Ok(())
    });
}

/// How many cells are `wanted`, are it a step further, have it as their parent, and share a face with it in two ways.
#[kernel]
fn matches(grid: Grid<2>, wanted: Cell<2>) -> [usize; 5] {
    let side = Some(wanted.low_face(Axis::X));
    [
        grid.cells().filter(|c| *c == wanted).count(),
        grid.cells_of(Colour::Red)
            .filter(|c| *c + [1, 1] != wanted)
            .count(),
        grid.cells().filter(|c| c.parent() == wanted).count(),
        grid.cells()
            .filter(|c| Some(c.high_face(Axis::X)) == side)
            .count(),
        grid.cells()
            .filter(|c| Some(c.high_face(Axis::Y)) == side)
            .count(),
    ]
}

#[test]
fn points_are_equal_however_they_were_reached() {
    each_backend(|gpu| {
        let grid = Grid::new([6, 4]);
        assert_eq!(matches(gpu, grid, grid.cell([3, 1]))?, [1, 11, 0, 1, 0]);
        assert_eq!(matches(gpu, grid, grid.cell([6, 4]))?, [0, 11, 0, 0, 0]);
        assert_eq!(
            matches(gpu, grid, grid.level(1).cell([1, 1]))?,
            [0, 12, 4, 0, 0]
        );
        assert_eq!(
            matches(gpu, grid, Grid::new([6, 5]).cell([3, 1]))?,
            [0, 12, 0, 0, 0]
        );
        Ok(())
    });
}

#[device]
struct Flow {
    velocity: FaceField<f32, 2>,
    pressure: Field<f32, 2>,
    vorticity: VertexField<f32, 2>,
    dyes: [Field<f32, 2>; 2],
    rate: f32,
}

#[device]
fn outflow(velocity: &FaceField<f32, 2>, c: Cell<2>) -> f32 {
    velocity
        .grid()
        .axes()
        .map(|axis| velocity[c.high_face(axis)] - velocity[c.low_face(axis)])
        .sum()
}

#[kernel]
#[allow(clippy::assign_op_pattern)]
fn stir(flow: &mut Flow, weights: &[f32], totals: &mut [f32]) {
    let grid = flow.pressure.grid();
    for axis in grid.axes() {
        for f in grid.faces(axis) {
            let fall = flow.pressure[f.low_cell()] - flow.pressure[f.high_cell()];
            flow.velocity[f] = flow.velocity[f] + flow.rate * weights[axis as usize] * fall;
        }
    }
    for c in grid.cells() {
        flow.pressure[c] -= outflow(&flow.velocity, c);
    }
    for v in grid.vertices() {
        let (c, u) = (v.high_cell(), &flow.velocity);
        let [x, y] = [c.low_face(Axis::X), c.low_face(Axis::Y)];
        flow.vorticity[v] = (u[y] - u[y - Axis::X]) - (u[x] - u[x - Axis::Y]);
    }
    for (number, dye) in flow.dyes.iter_mut().enumerate() {
        for c in grid.cells() {
            dye[c] += flow.vorticity[c.low_vertex() + [1, 0]];
            totals[number] += dye[c];
        }
    }
}

#[test]
fn a_struct_of_staggered_fields_mixes_with_slices_and_values() {
    each_backend(|gpu| {
        for size in [[1, 1], [4, 3], [21, 19]] {
            let grid = Grid::new(size);
            let new = || {
                let (mut velocity, mut pressure) = (noise(gpu, grid, 1)?, noise(gpu, grid, 2)?);
                velocity.set_boundary(Side::Top, Boundary::Dirichlet(1.0))?;
                velocity.set_boundary(Side::Left, Boundary::Periodic)?;
                pressure.set_boundary(Side::Left, Boundary::Periodic)?;
                let dyes = [noise(gpu, grid, 3)?, noise(gpu, grid, 4)?];
                Ok::<_, Error>(Flow {
                    velocity,
                    pressure,
                    vorticity: Field::new(gpu, grid)?,
                    dyes,
                    rate: 2.0,
                })
            };
            let (mut found, mut right, mut totals, mut right_totals) =
                (new()?, new()?, gpu.zeros(2)?, [0.0; 2]);
            stir(gpu, &mut found, &gpu.upload(&[1.0, 3.0])?, &mut totals)?;
            stir::cpu(&mut right, &[1.0, 3.0], &mut right_totals);
            let all = |flow: &Flow| {
                [
                    flow.velocity.to_vec(),
                    flow.pressure.to_vec(),
                    flow.vorticity.to_vec(),
                    flow.dyes[1].to_vec(),
                ]
            };
            assert_eq!(
                (all(&found), totals.to_vec()?),
                (all(&right), right_totals.to_vec())
            );
        }
        Ok(())
    });
}

#[kernel(instances(1, 2, 3))]
fn gauss_seidel<const D: usize>(u: &mut Field<f32, D>) {
    for colour in Colour::both() {
        for c in u.grid().cells_of(colour) {
            u[c] = u
                .grid()
                .axes()
                .map(|axis| u[c + axis] + u[c - axis])
                .sum::<f32>()
                - u[c];
        }
    }
}

#[kernel]
fn knights(u: &mut Field<f32, 2>) {
    for c in u.grid().cells_of(Colour::Red) {
        for jump in [[1, 2], [-2, 1], [0, -3]] {
            u[c] += u[c + jump];
        }
    }
}

#[test]
fn a_sweep_over_one_colour_works_in_place() {
    each_backend(|gpu| {
        assert_as_cpu(
            &noise(gpu, Grid::new([301]), 1)?,
            |u| gauss_seidel(gpu, u),
            gauss_seidel::<1>::cpu,
        )?;
        assert_as_cpu(
            &noise(gpu, Grid::new([5, 7, 6]), 2)?,
            |u| gauss_seidel(gpu, u),
            gauss_seidel::<3>::cpu,
        )?;
        let mut u = noise(gpu, Grid::new([23, 18]), 3)?;
        u.set_boundary(Side::Left, Boundary::Dirichlet(1.0))?;
        u.set_boundary(Side::Top, Boundary::Periodic)?;
        assert_as_cpu(&u, |u| gauss_seidel(gpu, u), gauss_seidel::<2>::cpu)?;
        if gpu.backend() != Backend::Cpu {
            assert_panics(
                knights(gpu, &mut u),
                gpu,
                "a wall mirrors this offset onto the same colour",
            );
            u.set_boundary(Side::Left, Boundary::Periodic)?;
            assert_panics(
                gauss_seidel(gpu, &mut u),
                gpu,
                "a periodic side has an odd number of cells",
            );
        }
        u.set_boundary(Side::Left, Boundary::Constant(1.0))?;
        u.set_boundary(Side::Right, Boundary::Constant(2.0))?;
        assert_as_cpu(&u, |u| knights(gpu, u), knights::cpu).map(drop)
    });
}

#[device(pod)]
#[derive(Debug)]
struct Spring {
    height: f32,
    pull: Vec2,
}

#[kernel]
fn by_member(springs: &mut Field<Spring, 2>) {
    for c in springs.cells() {
        springs[c].pull =
            Vec2::new(springs[c + Axis::X].height, springs[c - Axis::Y].height) - springs[c].height;
    }
}

#[kernel]
fn by_index(u: &mut Field<f32, 2>) {
    let [width, height] = u.grid().size();
    for y in 0..height {
        for x in 0..width {
            u[[x, y]] += (x * y) as f32;
        }
    }
    u[[width - 1, 0]] = u[u.grid().cell([-1, 1])];
}

#[kernel]
fn shift(from: &Field<f32, 2>, to: &mut Field<f32, 2>) {
    for c in from.cells() {
        to[c + [2, -1]] = from[c];
    }
}

#[test]
fn the_dependence_test_follows_members_indices_and_shifts() {
    each_backend(|gpu| {
        let grid = Grid::new([19, 21]);
        let springs = Field::from_fn(gpu, grid, |[x, y]| Spring {
            height: x * y,
            pull: Vec2::ZERO,
        })?;
        assert_as_cpu(&springs, |state| by_member(gpu, state), by_member::cpu)?;
        let mut u = noise(gpu, grid, 1)?;
        assert_as_cpu(&u, |state| by_index(gpu, state), by_index::cpu)?;
        u.set_boundaries(Boundary::Periodic)?;
        assert_eq!(
            assert_as_cpu(
                &u,
                |state| shift(gpu, &u, state),
                |state| shift::cpu(&u, state)
            )?[[1, 20]],
            u[[18, 0]]
        );

        let outcome = shift(gpu, &u, &mut Field::new(gpu, Grid::new([19, 20]))?);
        assert_panics(
            outcome,
            gpu,
            "this point is on a grid of [19, 21] cells, and the field on one of [19, 20]",
        );
        Ok(())
    });
    assert_eq!(
        shift::KERNEL.tasks().len(),
        1,
        "a shift needs no inspector loop"
    );
}

#[kernel]
fn steepest(u: &Field<f32, 2>) -> Option<Cell<2>> {
    let slope = |c: Cell<2>| (u[c + Axis::X] - u[c - Axis::X]).abs();
    u.cells().max_by(|a, b| slope(*a).total_cmp(&slope(*b)))
}

#[test]
fn a_search_returns_a_cell() {
    each_backend(|gpu| {
        let u = noise(gpu, Grid::new([17, 9]), 4)?;
        assert_eq!(
            steepest(gpu, &u)?.map(Cell::index),
            steepest::cpu(&u).map(Cell::index)
        );
        Ok(())
    });
}

#[test]
fn the_listing_shows_what_a_loop_reads_and_how_far() {
    let listing = stir::KERNEL.to_string();
    for note in [
        "reads the field `flow.pressure` at offsets -1..=0 in x, 0..=0 in y",
        "reads the field `flow.velocity` at offsets 0..=1 in x, 0..=1 in y",
        "writes the field `flow.dyes[1]` with no offset",
        "boundaries are applied on the rim alone",
    ] {
        assert!(listing.contains(note), "{note} is not in {listing}");
    }
    assert!(
        knights::KERNEL
            .to_string()
            .contains("at offsets -2..=1 in x, -3..=2 in y")
    );
}

#[kernel]
#[allow(clippy::assign_op_pattern)]
fn smooth_faces(u: &mut FaceField<f32, 2>, p: &Field<f32, 2>) {
    for axis in p.grid().axes() {
        for f in p.grid().inner_faces(axis) {
            u[f] = u[f] + p[f.low_cell()] - p[f.high_cell()];
        }
    }
    for c in p.grid().cells_of(Colour::Black) {
        let f = c.low_face(Axis::X);
        u[f] = u[f - Axis::X] + u[f + Axis::Y];
    }
}

#[test]
fn inner_faces_need_no_boundary_and_faces_take_a_sweep() {
    each_backend(|gpu| {
        let (mut u, p) = (
            noise(gpu, Grid::new([9, 14]), 1)?,
            noise(gpu, Grid::new([9, 14]), 2)?,
        );
        u.set_boundary(Side::Top, Boundary::Dirichlet(3.0))?;
        assert_as_cpu(
            &u,
            |u| smooth_faces(gpu, u, &p),
            |u| smooth_faces::cpu(u, &p),
        )
        .map(drop)
    });
    assert!(
        !smooth_faces::KERNEL.tasks()[0]
            .glsl(Backend::Gl43)
            .unwrap()
            .contains("next_term")
    );
}
