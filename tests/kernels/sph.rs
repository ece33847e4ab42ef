//! The kernels of the `sph` example.

#[path = "../../examples/sph/fluid.rs"]
mod fluid;

use vitric::glam::Vec2;

use crate::harness::{Random, each_backend};
use fluid::{GRAVITY, Particle, REACH, STEP, drain, substep};

#[test]
fn a_crowded_drop_agrees_with_cpu_and_keeps_its_momentum() {
    let mut random = Random(5);
    let mut point = || Vec2::new(random.between(0.4, 0.6), random.between(0.4, 0.6));
    let start = Vec::from_iter((0..1500).map(|_| Particle {
        at: point(),
        velocity: Vec2::X,
    }));
    let mut right = start.clone();
    substep::cpu(&mut right);
    assert!(
        right
            .iter()
            .any(|particle| particle.velocity.distance(Vec2::X) > 0.5),
        "no pressure arose"
    );
    each_backend(|gpu| {
        let mut particles = gpu.upload(&start)?;
        substep(gpu, &mut particles)?;
        let found = particles.to_vec()?;
        for (found, right) in found.iter().zip(&right) {
            assert!(
                found.at.abs_diff_eq(right.at, 1e-6)
                    && found.velocity.abs_diff_eq(right.velocity, 1e-3),
                "{found:?} {right:?}"
            );
        }
        let mean = found.iter().map(|particle| particle.velocity).sum::<Vec2>() / 1500.0;
        assert!(mean.abs_diff_eq(Vec2::X + STEP * GRAVITY, 1e-4), "{mean}");
        Ok(())
    });
}

#[test]
fn the_drain_takes_only_its_corner() {
    let mut start = fluid::column(4);
    start[7].at = Vec2::new(1.0 - 2.0 * REACH, 2.0 * REACH);
    each_backend(|gpu| {
        let mut left = gpu.zeros(24)?;
        assert_eq!(
            (
                drain(gpu, &gpu.upload(&start)?, &mut left)?,
                left.get(7)?.at
            ),
            (23, start[8].at)
        );
        Ok(())
    });
}
