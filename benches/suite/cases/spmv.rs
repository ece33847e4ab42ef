//! A sparse matrix, in compressed rows of uneven length, times a vector.

use anyhow::Result;
use vitric::kernel;

use crate::bench::{Bench, Case, Times};
use crate::{check, random};

#[kernel]
fn spmv(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: &mut [f32]) {
    for row in 0..y.len() {
        let mut sum = 0.0;
        for k in starts[row] as usize..starts[row + 1] as usize {
            sum += values[k] * x[columns[k] as usize];
        }
        y[row] = sum;
    }
}

pub const CASES: &[Case] = &[Case {
    name: "spmv",
    kernel: Some(spmv::KERNEL),
    peer: "copy",
    target: None,
    run,
}];

/// How far from the diagonal an entry may lie.
const BAND: u32 = 1024;

fn run(bench: &Bench) -> Result<Times> {
    let rows: u32 = bench.size(1 << 21, 10_001);
    let mut random = fastrand::Rng::with_seed(1);
    let (mut starts, mut columns) = (vec![0], Vec::new());
    for row in 0..rows {
        let (start, band) = (
            columns.len(),
            row.saturating_sub(BAND)..rows.min(row + BAND),
        );
        columns.extend((0..random.u32(1..32)).map(|_| random.u32(band.clone())));
        columns[start..].sort_unstable();
        starts.push(columns.len() as u32);
    }
    let (rows, entries) = (rows as usize, columns.len());
    let (values, x) = (
        random::whole_floats(entries, 2),
        random::whole_floats(rows, 3),
    );
    let mut product = vec![0.0; rows];
    spmv::cpu(&starts, &columns, &values, &x, &mut product);

    let gpu = &bench.gpu;
    let (starts, columns, values) = (
        gpu.upload(&starts)?,
        gpu.upload(&columns)?,
        gpu.upload(&values)?,
    );
    let (x, mut y) = (gpu.upload(&x)?, gpu.zeros(rows)?);
    let vitric = bench.time(|| spmv(gpu, &starts, &columns, &values, &x, &mut y))?;
    check::equal(&y.to_vec()?, |row| product[row])?;
    let bytes = (2 * entries + 3 * rows) * size_of::<f32>();
    Ok(Times {
        size: format!("{rows} rows of 1-31"),
        vitric,
        peer: bench.copy(bytes)?,
    })
}
