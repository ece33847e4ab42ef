//! The kernel of the `shallow_water` example.

#[path = "../../examples/shallow_water/water.rs"]
mod water;

use vitric::glam::Vec3;
use vitric::grid::Grid;
use vitric::{Backend, Device};

use crate::harness::{Outcome, each_backend, skips_long_tests};
use water::{Water, basin, flow, hump};

// One test, so that each device compiles the shaders once.
#[test]
fn it_flows_as_on_the_host_and_as_published() {
    if skips_long_tests() {
        return;
    }
    each_backend(|gpu| {
        a_stream_across_the_sides_of_oblong_cells_agrees_with_cpu(gpu)?;
        match gpu.backend() {
            Backend::Gl43 | Backend::Es31 => a_fallen_hump_has_the_published_volume_and_depths(gpu),
            _ => Ok(()),
        }
    });
}

/// The figures are those of Basilisk's test suite. Steps that end on each eighth of the time give all their digits.
fn a_fallen_hump_has_the_published_volume_and_depths(gpu: &Device) -> Outcome {
    let mut water = Water::new(gpu, basin(128), hump)?;
    for _ in 0..8 {
        flow(gpu, &mut water, 2.5 / 8.0)?;
    }
    let depths = Vec::from_iter(water.q.to_vec()?.iter().map(|q| f64::from(q.z)));
    let volume = depths.iter().sum::<f64>() / depths.len() as f64;
    let [least, greatest] =
        [f64::min, f64::max].map(|pick| depths.iter().copied().reduce(pick).unwrap());
    for (found, right) in [(volume, 0.115708), (least, 0.070174), (greatest, 0.168381)] {
        assert!((found - right).abs() < 2e-6, "{found} is not {right}");
    }
    Ok(())
}

fn a_stream_across_the_sides_of_oblong_cells_agrees_with_cpu(gpu: &Device) -> Outcome {
    let grid = Grid::new([13, 9]).spanning([-0.1, -0.2], [0.3, 0.15]);
    let start = |at| hump(at) + Vec3::new(0.03, -0.02, 0.0);
    let (mut found, mut right) = (Water::new(gpu, grid, start)?, Water::new(gpu, grid, start)?);
    let steps = flow(gpu, &mut found, 0.15)?;
    assert_eq!(steps, flow::cpu(&mut right, 0.15));
    assert!(steps > 10, "{steps}");
    for c in grid.cells() {
        assert!(
            found.q[c].abs_diff_eq(right.q[c], 1e-5),
            "{:?}: {} {}",
            c.index(),
            found.q[c],
            right.q[c]
        );
    }
    assert!(
        found.q[[12, 4]].z > 0.11,
        "no wave has come around the left side"
    );
    Ok(())
}
