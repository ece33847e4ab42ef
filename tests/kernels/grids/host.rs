//! Fields on the host: when their elements move, and in what order they lie.

use ndarray::{Array3, array};
use vitric::grid::{Axis, Boundary, FaceField, Field, Grid, Side};
use vitric::{Backend, Device, Error, kernel};

use super::noise;
use crate::harness::{each_backend, each_gl_backend, options};

#[kernel]
fn advance(fields: &mut (Field<f32, 2>, Field<f32, 2>, Field<f32, 2>)) {
    for c in fields.0.cells() {
        fields.1[c] += fields.0[c - Axis::X];
    }
}

#[test]
fn elements_move_only_when_the_other_side_has_changed_them() {
    each_gl_backend(|gpu| {
        let new = || Field::new(gpu, Grid::new([40, 25]));
        let mut fields = (new()?, new()?, new()?);
        let moves = |fields: &(Field<f32, 2>, Field<f32, 2>, Field<f32, 2>)| {
            // Each whole copy is 4,000 bytes and a little more.
            [&fields.0, &fields.1, &fields.2].map(|field| {
                (
                    field.transfers().uploaded / 4000,
                    field.transfers().downloaded / 4000,
                )
            })
        };
        advance(gpu, &mut fields)?;
        assert_eq!(moves(&fields), [(0, 0); 3]);

        (fields.0[[3, 4]], fields.0[[39, 0]], fields.2[[0, 0]]) = (1.0, 2.0, 3.0);
        advance(gpu, &mut fields)?;
        advance(gpu, &mut fields)?;
        assert_eq!(moves(&fields), [(1, 0), (0, 0), (0, 0)]);

        advance::cpu(&mut fields);
        assert_eq!((fields.0[[3, 4]], fields.1[[4, 4]]), (1.0, 3.0));
        assert_eq!(moves(&fields), [(1, 0), (0, 1), (0, 0)]);

        fields.0.set_boundary(Side::Left, Boundary::Periodic)?;
        advance(gpu, &mut fields)?;
        let (before, mut pair) = (fields.1.transfers().downloaded, [0.0; 2]);
        fields.1.read(4 * 40 + 3, &mut pair)?;
        assert_eq!(
            (pair, fields.1.transfers().downloaded - before),
            ([0.0, 4.0], 8)
        );
        assert_eq!((fields.1[[0, 0]], fields.1.as_slice()?[0]), (2.0, 2.0));
        assert_eq!(moves(&fields), [(1, 0), (1, 2), (0, 0)]);
        Ok(())
    });
}

#[test]
fn a_ghost_follows_every_change() {
    each_backend(|gpu| {
        let grid = Grid::new([2, 1]);
        let mut fields = (
            Field::from_fn(gpu, grid, |_| 5.0)?,
            Field::new(gpu, grid)?,
            Field::new(gpu, grid)?,
        );
        let (left, right) = (grid.cell([-1, 0]), grid.cell([2, 0]));
        fields.1.set_boundaries(Boundary::Dirichlet(1.0))?;
        let (a, b) = (&fields.1[left], &fields.1[right]);
        assert_eq!((*a, *b), (2.0, 2.0));
        fields.1[[0, 0]] = 3.0;
        assert_eq!(fields.1[left], -1.0);
        advance(gpu, &mut fields)?;
        assert_eq!(fields.1[left], -6.0);
        fields.1.write(0, &[0.5])?;
        assert_eq!(fields.1[left], 1.5);
        fields.1.set_boundary(Side::Left, Boundary::Mirror)?;
        assert_eq!(fields.1[left], 0.5);
        Ok(())
    });
}

#[test]
fn resizing_keeps_elements_and_boundaries() {
    each_backend(|gpu| {
        let mut u = Field::from_fn(gpu, Grid::new([2, 3]), |[x, y]| x + 10.0 * y)?;
        u.set_boundary(Side::Right, Boundary::dirichlet_of(|[x, _]| x))?;
        u.resize([3, 2])?;
        assert_eq!(
            (u.to_vec()?, u[u.grid().cell([3, 0])]),
            (vec![5.5, 6.5, 0.0, 15.5, 16.5, 0.0], 6.0)
        );
        assert!(matches!(
            u.resize([1 << 20; 2]),
            Err(Error::TooLarge { .. })
        ));
        assert_eq!(u.to_vec()?.len(), 6);

        let mut faces = FaceField::from_fn(gpu, Grid::new([1, 1]), |[x, y]| x + 10.0 * y)?;
        faces.resize([2, 1])?;
        assert_eq!(faces.to_vec()?, [5.0, 6.0, 0.0, 0.5, 0.0, 10.5, 0.0]);
        Ok(())
    });
}

#[test]
fn a_field_beyond_one_block_is_split() {
    each_gl_backend(|gpu| {
        let gpu = options(gpu.backend()).block_bytes(4096).open()?;
        let new = |seed| noise(&gpu, Grid::new([41, 37]), seed);
        let (mut found, mut right) = ((new(1)?, new(2)?, new(3)?), (new(1)?, new(2)?, new(3)?));
        let result = advance(&gpu, &mut found);
        // Two fields of two parts each leave no block for the state.
        if gpu.limits().storage_blocks() == Some(4) {
            assert!(
                matches!(
                    result,
                    Err(vitric::Error::CannotBind {
                        kernel: "advance",
                        ..
                    })
                ),
                "{result:?}"
            );
            return Ok(());
        }
        result?;
        advance::cpu(&mut right);
        assert_eq!(found.1.to_vec()?, right.1.to_vec()?);
        Ok(())
    });
}

#[test]
fn arrays_have_the_same_element_at_the_same_index() {
    each_backend(|gpu| {
        let block = Array3::from_shape_fn((2, 3, 4), |(x, y, z)| (x + 10 * y + 100 * z) as i32);
        let mut field = Field::from_array(gpu, block.view())?;
        assert_eq!((field[[1, 2, 3]], field.to_array()?), (321, block.clone()));
        assert_eq!(
            field.assign(block.t()).unwrap_err().to_string(),
            "an array of [4, 3, 2] cannot fill [2, 3, 4] points"
        );

        let faces = FaceField::from_fn(gpu, Grid::new([2, 1]), |[x, y]| x + 10.0 * y)?;
        assert_eq!(faces.to_array(Axis::Y)?, array![[0.5, 10.5], [1.5, 11.5]]);
        Ok(())
    });
}

#[test]
fn bad_grids_and_ranges_are_errors() {
    each_backend(|gpu| {
        let fault = |grid| Field::<f32, 2>::new(gpu, grid).unwrap_err().to_string();
        assert_eq!(
            fault(Grid::new([4, 0])),
            "a field needs a cell along every axis, and this grid has [4, 0]"
        );
        assert!(
            fault(Grid::new([4, 4]).spanning([0.0; 2], [1.0, -1.0]))
                .starts_with("a cell's size must be positive")
        );
        assert!(
            fault(Grid::new([4, 4]).with_origin([f32::NAN, 0.0]))
                .starts_with("an origin must be finite")
        );
        assert!(fault(Grid::new([usize::MAX; 2])).contains("is too large"));
        let mut u = noise::<2, vitric::grid::Cells>(gpu, Grid::new([2, 2]), 1)?;
        assert!(matches!(
            u.write(3, &[0.0; 2]),
            Err(Error::RangeOutOfBounds {
                start: 3,
                end: 5,
                len: 4,
                ..
            })
        ));

        let other = Device::open(Backend::Cpu)?;
        let mut mixed = (noise(gpu, u.grid(), 1)?, noise(&other, u.grid(), 1)?, u);
        assert!(matches!(
            advance(gpu, &mut mixed),
            Err(Error::ForeignBuffer {
                parameter: "fields.1",
                ..
            })
        ));
        Ok(())
    });
}
