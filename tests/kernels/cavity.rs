//! The kernels of the `cavity` example.

#[path = "../../examples/cavity/flow.rs"]
mod flow;
#[path = "../../examples/cavity/steady.rs"]
mod steady;

use vitric::grid::Axis;
use vitric::{Backend, Device};

use crate::harness::{Outcome, each_backend, skips_long_tests};
use flow::{Cavity, step};

/// At Re 100, from Ghia, Ghia and Shin (1982): u by height on the vertical centre line, and v along the horizontal one.
const U: [(f32, f32); 7] = [
    (0.0625, -0.04192),
    (0.1719, -0.10150),
    (0.2813, -0.15662),
    (0.4531, -0.21090),
    (0.6172, -0.13641),
    (0.8516, 0.23151),
    (0.9531, 0.68717),
];
const V: [(f32, f32); 5] = [
    (0.0938, 0.12317),
    (0.2344, 0.17527),
    (0.5, 0.05454),
    (0.8047, -0.24533),
    (0.9453, -0.10313),
];

/// One test, since a software renderer takes longer to compile a step than to run them all.
#[test]
fn the_flow_agrees_with_cpu_and_settles_as_published() {
    if skips_long_tests() {
        return;
    }
    each_backend(|gpu| {
        steps_agree_with_cpu(gpu)?;
        if gpu.backend() == Backend::Gl43 {
            the_steady_flow_is_as_published(gpu);
            a_flow_that_diverges_is_an_error(gpu)?;
        }
        Ok(())
    });
}

fn steps_agree_with_cpu(gpu: &Device) -> Outcome {
    let (mut found, mut right) = (Cavity::new(gpu, 100.0, 11)?, Cavity::new(gpu, 100.0, 11)?);
    for _ in 0..3 {
        step(gpu, &mut found)?;
        step::cpu(&mut right);
    }
    assert!(
        right.velocity.sample(Axis::X, [0.5, 0.5]) < -0.05,
        "nothing flows back under the lid"
    );
    let all = |state: &Cavity| {
        Ok::<_, vitric::Error>([state.velocity.to_vec()?, state.pressure.to_vec()?].concat())
    };
    for (found, right) in all(&found)?.into_iter().zip(all(&right)?) {
        assert!((found - right).abs() < 1e-5, "{found} is not {right}");
    }
    Ok(())
}

fn the_steady_flow_is_as_published(gpu: &Device) {
    let u = steady::solve(gpu, 100.0, 33).unwrap().velocity;
    let vertical = U.map(|(y, right)| (u.sample(Axis::X, [0.5, y]), right));
    let horizontal = V.map(|(x, right)| (u.sample(Axis::Y, [x, 0.5]), right));
    for (found, right) in vertical.into_iter().chain(horizontal) {
        assert!((found - right).abs() < 0.01, "{found} is not {right}");
    }
    for c in u.cells() {
        let divergence =
            |axis| (u[c.high_face(axis)] - u[c.low_face(axis)]) / u.grid().spacing(axis);
        let divergence: f32 = u.grid().axes().map(divergence).sum();
        assert!(
            divergence.abs() < 1e-4,
            "the divergence is {divergence} in cell {:?}",
            c.index()
        );
    }
}

fn a_flow_that_diverges_is_an_error(gpu: &Device) -> Outcome {
    let mut cavity = Cavity::new(gpu, 1.0, 8)?;
    cavity.pressure[[3, 3]] = f32::NAN;
    let error = steady::settle(gpu, &mut cavity).unwrap_err().to_string();
    assert!(error.contains("diverged"), "{error}");
    Ok(())
}
