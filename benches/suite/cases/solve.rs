//! The `solve` example's conjugate gradients, whose `while` ends on a value from the device. Times are of one round.

#[path = "../../../examples/solve/solver.rs"]
mod solver;

use anyhow::{Result, ensure};
use vitric::OnDevice;

use self::solver::{Csr, conjugate_gradients, spmv};
use crate::bench::{Bench, Case, Times};
use crate::random;

const KERNEL: Option<&vitric::Kernel> = Some(conjugate_gradients::KERNEL);

pub const CASES: &[Case] = &[
    Case {
        name: "solve",
        kernel: KERNEL,
        peer: "copy",
        target: None,
        run: |bench| run(bench, bench.size(1024, 48)),
    },
    Case {
        name: "solve-small",
        kernel: KERNEL,
        peer: "copy",
        target: None,
        run: |bench| run(bench, bench.size(128, 9)),
    },
];

const TOLERANCE: f32 = 1e-5;
/// The vectors that a round reads or writes: two for the product, six for the step and three for the direction.
const VECTORS_MOVED: usize = 11;

/// Poisson's equation on a grid of `side` by `side` points.
fn run(bench: &Bench, side: u32) -> Result<Times> {
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for (y, x) in (0..side).flat_map(|y| (0..side).map(move |x| (y, x))) {
        let near = [
            (x, y.wrapping_sub(1)),
            (x.wrapping_sub(1), y),
            (x, y),
            (x + 1, y),
            (x, y + 1),
        ];
        for point in near.into_iter().filter(|&(x, y)| x < side && y < side) {
            columns.push(point.1 * side + point.0);
            values.push(if point == (x, y) { 4.0 } else { -1.0 });
        }
        starts.push(columns.len() as u32);
    }
    let (rows, entries) = (starts.len() - 1, columns.len());
    let times = |x: &[f32]| {
        let mut product = vec![0.0; rows];
        spmv(
            &Csr {
                starts: &starts,
                columns: &columns,
                values: &values,
            },
            x,
            &mut product,
        );
        product
    };
    let right = times(&random::whole_floats(rows, 1));

    let gpu = &bench.gpu;
    let (starts, columns, values) = (
        gpu.upload(&starts)?,
        gpu.upload(&columns)?,
        gpu.upload(&values)?,
    );
    let a = OnDevice::<Csr> {
        starts: &starts,
        columns: &columns,
        values: &values,
    };
    let (b, mut x, mut rounds) = (gpu.upload(&right)?, gpu.zeros(rows)?, 0);
    let solve = || {
        conjugate_gradients(gpu, &a, &b, &mut x, TOLERANCE, 20_000)
            .map(|report| rounds = report.iterations)
    };
    let vitric = bench.time(solve)? / f64::from(rounds);

    let length = |vector: &mut dyn Iterator<Item = f32>| {
        vector
            .map(|entry| f64::from(entry).powi(2))
            .sum::<f64>()
            .sqrt()
    };
    let missed = length(
        &mut times(&x.to_vec()?)
            .iter()
            .zip(&right)
            .map(|(found, right)| found - right),
    );
    let residual = missed / length(&mut right.iter().copied());
    // The solver stops on its running estimate, which rounding lets fall below the true residual.
    ensure!(
        residual <= 2.0 * f64::from(TOLERANCE),
        "the residual is {residual:.1e} after {rounds} rounds"
    );

    let bytes = (2 * entries + (1 + VECTORS_MOVED) * rows) * size_of::<f32>();
    Ok(Times {
        size: format!("{side}^2, {rounds} rounds"),
        vitric,
        peer: bench.copy(bytes)?,
    })
}
