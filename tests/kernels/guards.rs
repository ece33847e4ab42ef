//! Guards with effects, which Rust runs once for each alternative that matches.

use vitric::kernel;

use crate::compare::assert_writes_as_cpu;

#[kernel]
#[allow(clippy::blocks_in_conditions, clippy::manual_range_patterns)]
fn tries(x: &[u32], out: &mut [u32]) {
    for (x, out) in x.iter().zip(out) {
        let mut count = 0;
        *out = match (*x % 8, *x / 8) {
            (2 | 3..=5 | 1..=4, 0 | 0..=1)
                if {
                    count += 1;
                    count == 3
                } =>
            {
                10 + count
            }
            _ => count,
        };
    }
}

#[test]
fn a_guard_is_tried_for_each_alternative_that_matches() {
    let (x, mut out) = (Vec::from_iter(0..24), [0; 24]);
    tries::cpu(&x, &mut out);
    assert_eq!([0, 1, 2, 9, 10, 18].map(|i| out[i]), [0, 2, 13, 1, 2, 0]);
    assert_writes_as_cpu(tries, tries::cpu, &x, 24);
}
