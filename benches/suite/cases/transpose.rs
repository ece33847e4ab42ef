//! The transpose of a matrix.

use anyhow::Result;
use vitric::kernel;

use crate::bench::{Bench, Case, Times};
use crate::{check, random};

#[kernel]
fn transpose(rows: usize, columns: usize, from: &[f32], to: &mut [f32]) {
    for row in 0..rows {
        for column in 0..columns {
            to[column * rows + row] = from[row * columns + column];
        }
    }
}

pub const CASES: &[Case] = &[Case {
    name: "transpose",
    kernel: Some(transpose::KERNEL),
    peer: "copy",
    target: Some(1.3),
    run,
}];

fn run(bench: &Bench) -> Result<Times> {
    let (rows, columns) = bench.size((8192, 8192), (301, 517));
    let matrix = random::floats(rows * columns, 1);

    let gpu = &bench.gpu;
    let (from, mut to) = (gpu.upload(&matrix)?, gpu.zeros(matrix.len())?);
    let vitric = bench.time(|| transpose(gpu, rows, columns, &from, &mut to))?;
    check::equal(&to.to_vec()?, |i| matrix[i % rows * columns + i / rows])?;
    Ok(Times {
        size: format!("{rows} x {columns}"),
        vitric,
        peer: bench.copy(2 * size_of_val(&*matrix))?,
    })
}
