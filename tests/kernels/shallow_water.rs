//! The kernel of the `shallow_water` example.

#[path = "../../examples/shallow_water/water.rs"]
mod water;

use vitric::glam::Vec3;
use vitric::grid::Grid;

use crate::harness::{each_backend, each_gl_backend};
use water::{Water, basin, flow, hump};

/// The figures are those of Basilisk's test suite. Steps that end on each eighth of the time give all their digits.
#[test]
fn a_fallen_hump_has_the_published_volume_and_depths() {
    each_gl_backend(|gpu| {
        let mut water = Water::new(gpu, basin(128), hump)?;
        for _ in 0..8 {
            flow(gpu, &mut water, 2.5 / 8.0)?;
        }
        let depths = Vec::from_iter(water.q.to_vec()?.iter().map(|q| f64::from(q.z)));
        let volume = depths.iter().sum::<f64>() / depths.len() as f64;
        let [least, greatest] = [f64::min, f64::max].map(|pick| depths.iter().copied().reduce(pick).unwrap());
        for (found, right) in [(volume, 0.115708), (least, 0.070174), (greatest, 0.168381)] {
            assert!((found - right).abs() < 2e-6, "{found} is not {right}");
        }
        Ok(())
    });
}

#[test]
fn a_stream_across_the_sides_of_oblong_cells_agrees_with_cpu() {
    let grid = Grid::new([13, 9]).spanning([-0.1, -0.2], [0.3, 0.15]);
    let start = |at| hump(at) + Vec3::new(0.03, -0.02, 0.0);
    each_backend(|gpu| {
        let (mut found, mut right) = (Water::new(gpu, grid, start)?, Water::new(gpu, grid, start)?);
        let steps = flow(gpu, &mut found, 0.15)?;
        assert_eq!(steps, flow::cpu(&mut right, 0.15));
        assert!(steps > 10, "{steps}");
        for c in grid.cells() {
            assert!(found.q[c].abs_diff_eq(right.q[c], 1e-5), "{:?}: {} {}", c.index(), found.q[c], right.q[c]);
        }
        assert!(found.q[[12, 4]].z > 0.11, "no wave has come around the left side");
        Ok(())
    });
}
