//! The sum of each row of a matrix. One kernel must suit many short rows and a few long ones.

use anyhow::Result;
use vitric::kernel;

use crate::bench::{Bench, Case, Times};
use crate::{check, random};

#[kernel]
fn row_sums(width: usize, matrix: &[f32], sums: &mut [f32]) {
    for row in 0..sums.len() {
        let mut sum = 0.0;
        for column in 0..width {
            sum += matrix[row * width + column];
        }
        sums[row] = sum;
    }
}

pub const CASES: &[Case] = &[
    case("rows-tall", |bench| {
        run(bench, bench.size((1 << 22, 16), (10_001, 15)))
    }),
    case("rows-square", |bench| {
        run(bench, bench.size((8192, 8192), (301, 517)))
    }),
    case("rows-wide", |bench| {
        run(bench, bench.size((64, 1 << 20), (7, 20_001)))
    }),
];

const fn case(name: &'static str, run: fn(&Bench) -> Result<Times>) -> Case {
    Case {
        name,
        kernel: Some(row_sums::KERNEL),
        peer: "copy",
        target: Some(1.3),
        run,
    }
}

fn run(bench: &Bench, (rows, width): (usize, usize)) -> Result<Times> {
    let values = random::whole_floats(rows * width, 1);

    let gpu = &bench.gpu;
    let (matrix, mut sums) = (gpu.upload(&values)?, gpu.zeros(rows)?);
    let vitric = bench.time(|| row_sums(gpu, width, &matrix, &mut sums))?;
    check::equal(&sums.to_vec()?, |row| {
        values[row * width..][..width].iter().sum()
    })?;
    Ok(Times {
        size: format!("{rows} x {width}"),
        vitric,
        peer: bench.copy((values.len() + rows) * size_of::<f32>())?,
    })
}
