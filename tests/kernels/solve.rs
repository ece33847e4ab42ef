//! The examples' conjugate gradients, on every back end.

#[path = "../../examples/solve/poisson.rs"]
mod poisson;
#[path = "../../examples/solve/solver.rs"]
mod solver;

use std::f32::consts::PI;

use crate::harness::{Random, each_backend};
use poisson::Matrix;

fn length(vector: impl IntoIterator<Item = f32>) -> f32 {
    vector
        .into_iter()
        .map(|entry| f64::from(entry).powi(2))
        .sum::<f64>()
        .sqrt() as f32
}

fn relative_distance(found: &[f32], right: &[f32]) -> f32 {
    assert_eq!(found.len(), right.len());
    length(found.iter().zip(right).map(|(found, right)| found - right))
        / length(right.iter().copied())
}

#[test]
fn a_small_system_takes_an_iteration_for_each_eigenvalue() {
    // By symmetry there are three unknowns: a corner, the middle of a side and the centre.
    let right = [11.0, 14.0, 11.0, 14.0, 18.0, 14.0, 11.0, 14.0, 11.0];
    each_backend(|gpu| {
        let (x, report) = Matrix::poisson(3).solve(gpu, &[16.0; 9], 1e-5, 100)?;
        assert_eq!((report.converged, report.iterations), (true, 3));
        assert!(relative_distance(&x, &right) < 1e-6, "{x:?}");
        Ok(())
    });
}

#[test]
fn a_known_solution_is_found_as_fast_as_theory_says() {
    const SIDE: u32 = 40;
    const TOLERANCE: f32 = 1e-6;
    let (matrix, mut random) = (Matrix::poisson(SIDE), Random(5));
    let right = Vec::from_iter((0..SIDE * SIDE).map(|_| random.between(-1.0, 1.0)));
    let b = matrix.times(&right);
    let root_of_condition = 1.0 / (0.5 * PI / (SIDE + 1) as f32).tan();
    let most_iterations = 0.5 * root_of_condition * (2.0 * root_of_condition / TOLERANCE).ln();
    each_backend(|gpu| {
        let (x, report) = matrix.solve(gpu, &b, TOLERANCE, most_iterations as u32)?;
        assert!(
            report.converged && report.residual < 2.0 * TOLERANCE,
            "{}",
            report.residual
        );
        assert!(relative_distance(&x, &right) < root_of_condition.powi(2) * report.residual);
        Ok(())
    });
}

#[test]
fn giving_up_reports_the_true_residual() {
    let (matrix, b) = (Matrix::poisson(20), [1.0; 400]);
    each_backend(|gpu| {
        let (x, report) = matrix.solve(gpu, &b, 1e-6, 5)?;
        assert_eq!((report.converged, report.iterations), (false, 5));
        assert!((report.residual / relative_distance(&matrix.times(&x), &b) - 1.0).abs() < 1e-4);
        Ok(())
    });
}

#[test]
fn a_zero_right_side_takes_no_iteration() {
    each_backend(|gpu| {
        let (x, report) = Matrix::poisson(2).solve(gpu, &[0.0; 4], 1e-6, 100)?;
        assert_eq!(
            (x, report.converged, report.iterations, report.residual),
            (vec![0.0; 4], true, 0, 0.0)
        );
        Ok(())
    });
}
