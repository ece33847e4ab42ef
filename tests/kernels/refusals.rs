//! The kernels of these tests that the fragment back ends refuse. Any other refusal fails its test.

use std::collections::BTreeSet;

use crate::harness::record;

/// What they need, and their names.
const REFUSED: &[(&str, &str)] = &[
    (
        "the old value of an atomic operation",
        "collatz_parents counting_sort expand last_of_each list_sums push_all push_to_both sorted take_numbers",
    ),
    (
        "atomic operations that change a sparse field",
        "apply count_in_place sow step stride substep touch weed",
    ),
    ("f64", "cosines cycle doubles from_buffer solve"),
    (
        "work groups",
        "below by_groups chained drain evens_first furthest in_groups narrow_totals permute_rows repeat_each running running_peaks running_totals sort sorted statistics \
         substep sums_by_key through_a_buffer turn_over",
    ),
];

fn listed() -> impl Iterator<Item = (&'static str, &'static str)> {
    REFUSED.iter().flat_map(|(needs, kernels)| {
        kernels
            .split_whitespace()
            .map(move |kernel| (kernel, *needs))
    })
}

/// Vitric's own kernels, which are built elsewhere, scan and sort in groups.
pub fn is_listed(kernel: &str, file: &str, needs: &str) -> bool {
    listed().any(|entry| entry == (kernel, needs))
        || (needs == "work groups" && file.contains("slices"))
}

#[test]
fn the_list_is_exactly_what_the_compiler_refused() -> std::io::Result<()> {
    let refused = record("refusal")?;
    let refused = BTreeSet::from_iter(
        refused
            .iter()
            .map(|(kernel, needs)| (kernel.as_str(), needs.as_str())),
    );
    assert_eq!(refused, listed().collect());
    Ok(())
}
