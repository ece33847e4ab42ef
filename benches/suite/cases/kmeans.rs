//! One round of k-means: each point's nearest centre, and each centre's sum and count of points.

use anyhow::Result;
use vitric::glam::Vec4;
use vitric::kernel;

use crate::bench::{Bench, Case, Times};
use crate::{check, random};

#[kernel]
fn assign(
    points: &[Vec4],
    centres: &[Vec4],
    labels: &mut [u32],
    sums: &mut [Vec4],
    counts: &mut [u32],
) {
    sums.fill(Vec4::ZERO);
    counts.fill(0);
    for i in 0..points.len() {
        let (mut nearest, mut least) = (0, f32::MAX);
        for centre in 0..centres.len() {
            let distance = points[i].distance_squared(centres[centre]);
            if distance < least {
                (nearest, least) = (centre, distance);
            }
        }
        labels[i] = nearest as u32;
        sums[nearest] += points[i];
        counts[nearest] += 1;
    }
}

pub const CASES: &[Case] = &[Case {
    name: "kmeans",
    kernel: Some(assign::KERNEL),
    peer: "copy",
    target: None,
    run,
}];

const CENTRES: usize = 16;

fn run(bench: &Bench) -> Result<Times> {
    let len = bench.size(1 << 23, 30_001);
    // With small whole coordinates, distances are exact, and so are sums in any order.
    let draw =
        |random: &mut fastrand::Rng| Vec4::from_array([(); 4].map(|()| random.i32(-8..=8) as f32));
    let (points, centres) = (
        random::values(len, 1, draw),
        random::values(CENTRES, 2, draw),
    );
    let (mut true_labels, mut true_sums, mut true_counts) =
        (vec![0; len], [Vec4::ZERO; CENTRES], [0; CENTRES]);
    assign::cpu(
        &points,
        &centres,
        &mut true_labels,
        &mut true_sums,
        &mut true_counts,
    );
    let bytes = size_of_val(&*points) + size_of_val(&*true_labels);

    let gpu = &bench.gpu;
    let (points, centres) = (gpu.upload(&points)?, gpu.upload(&centres)?);
    let (mut labels, mut sums, mut counts) =
        (gpu.zeros(len)?, gpu.zeros(CENTRES)?, gpu.zeros(CENTRES)?);
    let vitric =
        bench.time(|| assign(gpu, &points, &centres, &mut labels, &mut sums, &mut counts))?;
    check::equal(&labels.to_vec()?, |i| true_labels[i])?;
    check::equal(&sums.to_vec()?, |i| true_sums[i])?;
    check::equal(&counts.to_vec()?, |i| true_counts[i])?;
    Ok(Times {
        size: format!("{len} into {CENTRES}"),
        vitric,
        peer: bench.copy(bytes)?,
    })
}
