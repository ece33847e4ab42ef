//! Runs a nest of loops at sizes on both sides of where the host chooses a tuned version.

use vitric::{Error, Kernel};

use super::differential::{self, Launch};
use super::inputs::{Element, Inputs, Window};
use super::{Devices, Report};

/// The kernel's `h`, `w` and `d`.
const SHAPES: &[[usize; 3]] = &[
    [0, 3, 3],
    [1, 1, 1],
    [3, 5, 0],
    [7, 2, 11],
    [9, 33, 37],
    [67, 70, 131],
    [2, 3, 33_001],
];

/// Each tuning pass, with words from the note that it leaves.
pub const PASSES: &[(&str, &str)] = &[
    ("sink_checks", "are made inside it"),
    ("fuse_loops", "is fused"),
    ("forward_stores", "stay in registers"),
    ("drop_scratch", "nothing reads it later"),
    ("version_checks", "checks cannot fail"),
    ("unroll", "is unrolled"),
    ("promote_elements", "stays in a register"),
    (
        "privatise_or_collapse: privatisation",
        "a copy in shared memory",
    ),
    (
        "privatise_or_collapse: collapsing",
        "neighbours update neighbours",
    ),
    ("form_groups: tiles", "and stages"),
    ("form_groups: transposes", "different axes"),
    ("form_groups: segmented", "threads share"),
    ("form_groups: split-K", "parts of the inner loop"),
    ("join_stores", "are made as one"),
    ("coarsen_narrow_stores", "owns the whole words"),
    ("merge_neighbours", "neighbouring bytes"),
    ("coarsen_stencils", "down a column"),
    ("simplify_indices", "indices are simplified"),
    ("stage_tables", "looks up in a copy"),
    ("batch_rounds", "in batches"),
    ("scan_running_totals", "what the earlier ones left"),
    ("lower: finish", "the next task's work"),
    ("lower: unrolling", "asked to unroll"),
];

/// Compares as for any kernel, and adds the passes that changed this one.
pub fn check(devices: &Devices, seed: u64, kernel: &Kernel, launch: Launch) -> Report {
    let (mut runs, listing) = (
        differential::check(devices, seed, &Vec::from_iter(0..SHAPES.len()), launch)?,
        kernel.to_string(),
    );
    runs.extend(
        PASSES
            .iter()
            .filter(|(_, words)| listing.contains(words))
            .map(|(pass, _)| pass),
    );
    Ok(runs)
}

/// The sizes, and buffers that are long enough for any nest, except now and then.
pub fn arguments<T: Element>(inputs: &mut Inputs) -> Result<([usize; 3], [Window<T>; 3]), Error> {
    let [h, w, d] = SHAPES[inputs.n];
    let enough = (4 * h * w).max(d * h.max(w)) + 9;
    let mut window = || {
        let len = if inputs.below(30) == 0 {
            enough / 2
        } else {
            enough
        };
        inputs.window(len)
    };
    Ok(([h, w, d], [window()?, window()?, window()?]))
}
