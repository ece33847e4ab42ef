//! The scan, compaction and sort of `vitric::slices`.

use anyhow::{Result, ensure};
use vitric::{kernel, slices};

use crate::bench::{Bench, Case, Times};
use crate::{check, random};

#[kernel]
fn scan(x: &[u32], y: &mut [u32]) {
    slices::scan(x, y, 0, |a, b| a.wrapping_add(b));
}

#[kernel]
fn compact(x: &[u32], y: &mut [u32]) -> usize {
    slices::compact(x, y, |x| x % 2 == 0)
}

#[kernel]
fn sort(x: &[u32], keys: &mut [u32], order: &mut [u32]) {
    for i in 0..x.len() {
        (keys[i], order[i]) = (x[i], i as u32);
    }
    slices::sort_by_key(keys, order, 32);
}

pub const CASES: &[Case] = &[
    Case {
        name: "scan",
        kernel: Some(scan::KERNEL),
        peer: "copy",
        target: Some(1.3),
        run: run_scan,
    },
    Case {
        name: "compact",
        kernel: Some(compact::KERNEL),
        peer: "copy",
        target: None,
        run: run_compact,
    },
    Case {
        name: "sort",
        kernel: Some(sort::KERNEL),
        peer: "copy",
        target: None,
        run: run_sort,
    },
];

fn words(len: usize) -> Vec<u32> {
    random::values(len, 1, |random| random.u32(..))
}

fn run_scan(bench: &Bench) -> Result<Times> {
    let (gpu, x) = (&bench.gpu, words(bench.size(1 << 25, 50_001)));
    let (from, mut to) = (gpu.upload(&x)?, gpu.zeros(x.len())?);
    let vitric = bench.time(|| scan(gpu, &from, &mut to))?;
    let y = to.to_vec()?;
    check::equal(&y, |i| {
        if i == 0 {
            0
        } else {
            y[i - 1].wrapping_add(x[i - 1])
        }
    })?;
    Ok(Times {
        size: x.len().to_string(),
        vitric,
        peer: bench.copy(8 * x.len())?,
    })
}

fn run_compact(bench: &Bench) -> Result<Times> {
    let (gpu, x) = (&bench.gpu, words(bench.size(1 << 25, 50_001)));
    let even = Vec::from_iter(x.iter().copied().filter(|x| x % 2 == 0));
    let (from, mut to) = (gpu.upload(&x)?, gpu.zeros(even.len())?);
    let vitric = bench.time(|| compact(gpu, &from, &mut to))?;
    ensure!(
        compact(gpu, &from, &mut to)? == even.len(),
        "the count is wrong"
    );
    check::equal(&to.to_vec()?, |i| even[i])?;
    Ok(Times {
        size: x.len().to_string(),
        vitric,
        peer: bench.copy(4 * (x.len() + even.len()))?,
    })
}

fn run_sort(bench: &Bench) -> Result<Times> {
    let (gpu, x) = (&bench.gpu, words(bench.size(1 << 24, 5001)));
    let (from, mut keys, mut order) = (gpu.upload(&x)?, gpu.zeros(x.len())?, gpu.zeros(x.len())?);
    let vitric = bench.time(|| sort(gpu, &from, &mut keys, &mut order))?;
    let mut right = Vec::from_iter(x.iter().copied().zip(0u32..));
    right.sort_unstable();
    check::equal(&keys.to_vec()?, |i| right[i].0)?;
    check::equal(&order.to_vec()?, |i| right[i].1)?;
    Ok(Times {
        size: x.len().to_string(),
        vitric,
        peer: bench.copy(12 * x.len())?,
    })
}
