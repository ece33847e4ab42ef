//! Conjugate gradients as one kernel. The host drives its `while`, and each loop inside that is a parallel task.

use vitric::{device, kernel};

/// A square matrix in compressed sparse rows.
#[device]
pub struct Csr<'a> {
    /// Where each row starts in the other two, and where the last one ends.
    pub starts: &'a [u32],
    pub columns: &'a [u32],
    pub values: &'a [f32],
}

#[device]
pub struct Report {
    pub converged: bool,
    pub iterations: u32,
    /// The length of `b - a x`, relative to that of `b`.
    pub residual: f32,
}

/// Solves `a x = b`, where `a` is symmetric and positive definite.
///
/// It stops after `max_iterations`, or once its running estimate of the residual is down to `tolerance`.
#[kernel]
pub fn conjugate_gradients(
    a: &Csr<'_>,
    b: &[f32],
    x: &mut [f32],
    tolerance: f32,
    max_iterations: u32,
) -> Report {
    x.fill(0.0);
    let mut residual = b.to_vec();
    let mut direction = b.to_vec();
    let mut product = vec![0.0; b.len()];

    let initial = dot(b, b);
    let enough = tolerance * tolerance * initial;
    let mut remaining = initial;
    let mut iterations = 0;
    while iterations < max_iterations && remaining > enough {
        spmv(a, &direction, &mut product);
        let step = remaining / dot(&direction, &product);
        for i in 0..x.len() {
            x[i] += step * direction[i];
            residual[i] -= step * product[i];
        }
        let before = remaining;
        remaining = dot(&residual, &residual);
        for i in 0..x.len() {
            direction[i] = residual[i] + remaining / before * direction[i];
        }
        iterations += 1;
    }

    // Rounding lets the estimate fall below the true residual.
    spmv(a, x, &mut product);
    let missed: f32 = b
        .iter()
        .zip(&product)
        .map(|(b, ax)| (b - ax) * (b - ax))
        .sum();
    let residual = if initial > 0.0 {
        (missed / initial).sqrt()
    } else {
        0.0
    };
    Report {
        converged: remaining <= enough,
        iterations,
        residual,
    }
}

#[device]
fn dot(x: &[f32], y: &[f32]) -> f32 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

/// Sets `y` to `a x`.
#[device]
pub fn spmv(a: &Csr<'_>, x: &[f32], y: &mut [f32]) {
    for (row, y) in y.iter_mut().enumerate() {
        let entries = a.starts[row] as usize..a.starts[row + 1] as usize;
        *y = entries
            .map(|k| a.values[k] * x[a.columns[k] as usize])
            .sum();
    }
}
