//! What points beyond the walls hold.

use vitric::glam::Vec2;
use vitric::grid::{Axis, Boundary, FaceField, Field, Grid, Side, VertexField};
use vitric::{Error, device, kernel};

use super::{assert_as_cpu, assert_panics, noise};
use crate::harness::{Random, each_backend};

const SIDES: [Side; 6] = [
    Side::Left,
    Side::Right,
    Side::Bottom,
    Side::Top,
    Side::Back,
    Side::Front,
];

/// The field, and `reach` points around it.
#[kernel(instances((f32, 1), (f32, 2), (f32, 3), (u8, 2), (Water, 2)))]
fn pad<T: vitric::Element, const D: usize>(
    field: &Field<T, D>,
    reach: i32,
    padded: &mut Field<T, D>,
) {
    for c in padded.cells() {
        padded[c] = field[field.grid().cell(c.index()) - [reach; D]];
    }
}

fn padded<T: vitric::Element, const D: usize>(
    gpu: &vitric::Device,
    field: &Field<T, D>,
    reach: usize,
) -> Result<Field<T, D>, Error> {
    Field::new(
        gpu,
        Grid::new(field.grid().size().map(|cells| cells + 2 * reach)),
    )
}

#[test]
fn each_kind_holds_far_beyond_a_short_row() {
    let rows: [(Boundary<f32, 1>, Boundary<f32, 1>, [f32; 13]); 6] = [
        (
            Boundary::Mirror,
            Boundary::Symmetry,
            [2., 4., 4., 2., 1., 1., 2., 4., 4., 2., 1., 1., 2.],
        ),
        (
            Boundary::Periodic,
            Boundary::Periodic,
            [2., 4., 1., 2., 4., 1., 2., 4., 1., 2., 4., 1., 2.],
        ),
        (
            Boundary::Constant(7.0),
            Boundary::Mirror,
            [7., 7., 7., 7., 7., 1., 2., 4., 4., 2., 1., 7., 7.],
        ),
        (
            Boundary::Dirichlet(0.0),
            Boundary::Dirichlet(5.0),
            [-8., -6., -4., -2., -1., 1., 2., 4., 6., 8., 9., 11., 12.],
        ),
        (
            Boundary::Neumann(2.0),
            Boundary::Mirror,
            [11., 11., 9., 5., 2., 1., 2., 4., 4., 2., 1., 2., 5.],
        ),
        (
            Boundary::Periodic,
            Boundary::Constant(0.0),
            [0., 0., 4., 2., 1., 1., 2., 4., 0., 0., 0., 0., 0.],
        ),
    ];
    each_backend(|gpu| {
        for (left, right, values) in rows.clone() {
            let mut row = Field::new(gpu, Grid::new([3]).with_cell_size([0.5]))?;
            row.write(0, &[1.0, 2.0, 4.0])?;
            row.set_boundary(Side::Left, left)?;
            row.set_boundary(Side::Right, right)?;
            let mut out = padded(gpu, &row, 5)?;
            pad(gpu, &row, 5, &mut out)?;
            assert_eq!(out.to_vec()?, values);
        }
        Ok(())
    });
}

#[device]
fn slope([x, y, z]: [f32; 3]) -> f32 {
    1.0 + x - 2.0 * y + 4.0 * z
}

#[test]
fn a_linear_function_goes_on_past_edges_and_corners() {
    each_backend(|gpu| {
        let grid = Grid::new([4, 3, 5])
            .with_origin([1.0, -2.0, 0.0])
            .with_cell_size([0.5, 0.25, 1.0]);
        let mut field = Field::from_fn(gpu, grid, slope)?;
        field.set_boundaries(Boundary::dirichlet_of(slope))?;
        field.set_boundary(Side::Left, Boundary::Neumann(-1.0))?;
        field.set_boundary(Side::Top, Boundary::neumann_of(|_| -2.0))?;
        let mut out = padded(gpu, &field, 4)?;
        pad(gpu, &field, 4, &mut out)?;
        for c in out.cells() {
            assert_eq!(
                out[c],
                slope(grid.position(grid.cell(c.index()) - [4; 3])),
                "at {:?}",
                c.index()
            );
        }
        Ok(())
    });
}

#[device(pod)]
#[derive(Debug, PartialEq)]
struct Water {
    depth: f32,
    flow: Vec2,
}

#[test]
fn symmetry_turns_vectors_round_and_other_types_take_copies() {
    each_backend(|gpu| {
        let water = |x, y| Water {
            depth: 3.0,
            flow: Vec2::new(x, y),
        };
        let mut pond = Field::from_fn(gpu, Grid::new([1, 1]), |_| water(1.0, 2.0))?;
        pond.set_boundaries(Boundary::Symmetry)?;
        pond.set_boundary(Side::Top, Boundary::Mirror)?;
        let mut out = padded(gpu, &pond, 1)?;
        pad(gpu, &pond, 1, &mut out)?;
        let rows = [-2.0, 2.0, 2.0].map(|y| [-1.0, 1.0, -1.0].map(|x| water(x, y)));
        assert_eq!(out.to_vec()?, rows.as_flattened());

        let mut image = Field::from_fn(gpu, Grid::new([2, 1]), |[x, _]| x as u8 + 1)?;
        image.set_boundary(Side::Left, Boundary::Periodic)?;
        image.set_boundary(Side::Top, Boundary::Constant(9))?;
        let mut out = padded(gpu, &image, 1)?;
        pad(gpu, &image, 1, &mut out)?;
        assert_eq!(out.to_vec()?, [2, 1, 2, 1, 2, 1, 2, 1, 9, 9, 9, 9]);
        let refused = image
            .set_boundary(Side::Top, Boundary::Dirichlet(0))
            .unwrap_err();
        assert!(
            refused
                .to_string()
                .starts_with("a Dirichlet boundary needs floats"),
            "{refused}"
        );
        assert_eq!(
            image
                .set_boundary(Side::Front, Boundary::Mirror)
                .unwrap_err()
                .to_string(),
            "a grid of 2 dimensions has no side Front"
        );
        Ok(())
    });
}

#[kernel(instances(1, 2, 3))]
fn lopsided<const D: usize>(u: &Field<f32, D>, out: &mut Field<f32, D>) {
    for c in u.cells() {
        let star: f32 = u
            .grid()
            .axes()
            .map(|axis| u[c + axis] - 2.0 * u[c.moved(axis, -2)])
            .sum();
        out[c] = star + 4.0 * u[c + [1; D]] - u[c];
    }
}

#[kernel]
fn box_sum(u: &Field<f32, 2>, radius: i32, out: &mut Field<f32, 2>) {
    for c in u.cells() {
        let mut sum = 0.0;
        for dy in -radius..=radius {
            for dx in -1..=2 {
                sum += u[c + [dx, dy]];
            }
        }
        out[c] = sum;
    }
}

fn set_at_random<const D: usize>(
    field: &mut Field<f32, D>,
    random: &mut Random,
) -> Result<(), Error> {
    SIDES[..2 * D].iter().try_for_each(|side| {
        let boundary = match random.bits() % 6 {
            0 => Boundary::Mirror,
            1 => Boundary::Periodic,
            2 => Boundary::Constant(3.0),
            3 => Boundary::dirichlet_of(|position| position.iter().sum()),
            4 => Boundary::Dirichlet(5.0),
            _ => Boundary::Neumann(2.0),
        };
        field.set_boundary(*side, boundary)
    })
}

#[test]
fn stencils_agree_with_cpu_for_any_size_and_any_mix_of_boundaries() {
    fn check<const D: usize>(
        gpu: &vitric::Device,
        sizes: &[[usize; D]],
        kernel: impl Fn(&Field<f32, D>, &mut Field<f32, D>) -> Result<(), Error>,
        cpu: impl Fn(&Field<f32, D>, &mut Field<f32, D>),
    ) -> Result<(), Error> {
        let mut random = Random(D as u64);
        for (&size, seed) in sizes.iter().cycle().zip(0..2 * sizes.len() as u64) {
            let mut u = noise(gpu, Grid::new(size), seed)?;
            set_at_random(&mut u, &mut random)?;
            assert_as_cpu(&u, |out| kernel(&u, out), |out| cpu(&u, out))?;
        }
        Ok(())
    }
    let planes = [
        [1, 1],
        [1, 9],
        [7, 1],
        [2, 3],
        [5, 5],
        [6, 13],
        [37, 29],
        [301, 21],
    ];
    each_backend(|gpu| {
        check(
            gpu,
            &[[1], [2], [5], [13], [2500]],
            |u, out| lopsided(gpu, u, out),
            lopsided::<1>::cpu,
        )?;
        check(
            gpu,
            &planes,
            |u, out| lopsided(gpu, u, out),
            lopsided::<2>::cpu,
        )?;
        check(
            gpu,
            &[[1, 2, 1], [5, 4, 6], [9, 14, 7]],
            |u, out| lopsided(gpu, u, out),
            lopsided::<3>::cpu,
        )?;
        check(
            gpu,
            &planes[..6],
            |u, out| box_sum(gpu, u, 3, out),
            |u, out| box_sum::cpu(u, 3, out),
        )
    });
}

#[kernel]
fn around_faces(velocity: &FaceField<f32, 2>, out: &mut FaceField<f32, 2>) {
    for axis in velocity.grid().axes() {
        for f in velocity.grid().faces(axis) {
            out[f] = velocity[f] + 100.0 * velocity[f + Axis::Y];
        }
    }
}

#[test]
fn a_dirichlet_wall_pins_the_faces_on_it() {
    each_backend(|gpu| {
        let grid = Grid::new([2, 2]);
        let (mut velocity, mut out) = (
            FaceField::from_fn(gpu, grid, |_| 1.0)?,
            FaceField::new(gpu, grid)?,
        );
        velocity.set_boundaries(Boundary::Symmetry)?;
        velocity.set_boundary_of(Axis::X, Side::Top, Boundary::Dirichlet(2.0))?;
        assert_eq!(
            velocity.to_vec()?,
            [
                0., 1., 0., 0., 1., 0., /* across y */ 0., 0., 1., 1., 0., 0.
            ]
        );
        around_faces(gpu, &velocity, &mut out)?;
        assert_eq!(
            out.to_vec()?,
            [
                0., 101., 0., 0., 301., 0., /* across y */ 100., 100., 1., 1., -100., -100.
            ]
        );
        Ok(())
    });
}

#[kernel]
fn sample_all(
    cells: &Field<f32, 2>,
    faces: &FaceField<f32, 2>,
    vertices: &VertexField<f32, 2>,
    at: &[Vec2],
    out: &mut [[f32; 3]],
) {
    for i in 0..at.len() {
        out[i] = [
            cells.sample(at[i]),
            faces.sample(Axis::Y, at[i]),
            vertices.sample(at[i]),
        ];
    }
}

#[kernel]
fn zoom(whole: &Field<f32, 2>, region: &mut Field<f32, 2>) {
    whole.sample_into(region);
}

#[test]
fn samples_reproduce_a_plane_and_stop_or_wrap_at_the_walls() {
    let plane = |[x, y]: [f32; 2]| 3.0 * x - y;
    each_backend(|gpu| {
        let grid = Grid::new([8, 5]).spanning([-1.0, 0.0], [1.0, 2.5]);
        let (mut cells, mut faces) = (
            Field::from_fn(gpu, grid, plane)?,
            Field::from_fn(gpu, grid, plane)?,
        );
        cells.set_boundaries(Boundary::dirichlet_of(plane))?;
        faces.set_boundaries(Boundary::dirichlet_of(plane))?;
        let at = [
            [0.1, 1.3],
            [-1.0, 0.0],
            [0.97, 2.49],
            [7.0, 1.0],
            [-3e9, 9.0],
        ]
        .map(Vec2::from);
        let mut out = gpu.zeros(at.len())?;
        sample_all(
            gpu,
            &cells,
            &faces,
            &Field::from_fn(gpu, grid, plane)?,
            &gpu.upload(&at)?,
            &mut out,
        )?;
        for (found, right) in out.to_vec()?.into_iter().zip([-1.0, -3.0, 0.42, 2.0, -5.5]) {
            assert!(
                found.iter().all(|found| (found - right).abs() < 1e-5),
                "{found:?} for {right}"
            );
        }

        let mut region = Field::new(gpu, Grid::new([7, 3]).spanning([0.2, 0.1], [0.9, 0.4]))?;
        zoom(gpu, &cells, &mut region)?;
        assert!(
            region
                .cells()
                .all(|c| (region[c] - plane(region.grid().position(c))).abs() < 1e-5)
        );

        cells.set_boundary(Side::Left, Boundary::Periodic)?;
        assert!(
            (cells.sample([4.1, 1.3]) + 1.0).abs() < 1e-5
                && (cells.sample([1.0, 1.25]) + 1.25).abs() < 1e-5
        );
        Ok(())
    });
}

#[kernel]
fn deposit(at: &[Vec2], mass: &mut Field<u32, 2>) {
    for &position in at {
        let c = mass.grid().cell_at(position);
        mass[c] += 1;
    }
}

#[test]
fn a_write_wraps_around_a_periodic_side_and_panics_beyond_another() {
    each_backend(|gpu| {
        let mut mass = Field::new(gpu, Grid::new([3, 2]))?;
        mass.set_boundary(Side::Right, Boundary::Periodic)?;
        deposit(
            gpu,
            &gpu.upload(&[[0.5, 0.5], [-0.5, 1.5], [8.0, 1.0], [3.0, 0.0]].map(Vec2::from))?,
            &mut mass,
        )?;
        assert_eq!(mass.to_vec()?, [2, 0, 0, 0, 0, 2]);
        let outcome = deposit(gpu, &gpu.upload(&[Vec2::new(1.5, -0.5)])?, &mut mass);
        assert_panics(
            outcome,
            gpu,
            "cannot write at [1, -1], outside a grid of [3, 2] cells",
        );
        Ok(())
    });
}

#[test]
fn a_wild_index_panics_and_does_not_stall() {
    each_backend(|gpu| {
        let (row, mut out) = (
            noise(gpu, Grid::new([2]), 1)?,
            Field::new(gpu, Grid::new([1]))?,
        );
        let error = pad(gpu, &row, 1 << 30, &mut out)
            .and_then(|()| gpu.sync())
            .unwrap_err();
        assert!(
            error.to_string().contains("thousands of times as far out"),
            "{error}"
        );
        Ok(())
    });
}
