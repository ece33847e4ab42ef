//! Which variables keep the high words of a `usize`, and how shared sums of one are taken.

use super::generated;
use crate::ir::Kind;
use crate::testing::{Stages, Verdict};
use crate::types::{Scalar, Ty};

fn variables(body: &str) -> Result<Vec<String>, String> {
    let program = generated(&format!("fn k(a: &mut [i32], n: usize) {{ {body} }}"))?;
    Ok(program.vars.into_iter().map(|var| var.name).collect())
}

#[test]
fn only_a_variable_that_gets_a_wide_value_has_high_words() {
    let names = variables(
        "let (mut i, mut j, mut k) = (n, n, n); i += 1; j = k; k = k.wrapping_sub(1); j = k;",
    );
    assert_eq!(names.unwrap(), ["i", "j", "j_high", "k", "k_high"]);
}

#[test]
fn one_that_a_parallel_loop_updates_has_none() {
    let updated = |start: &str| {
        variables(&format!(
            "let mut first = {start}; for i in 0..n {{ first = first.min(i); }}"
        ))
    };
    assert_eq!(updated("a[0] as usize").unwrap(), ["first"]);
    assert!(updated("usize::MAX").unwrap_err().contains("does not fit"));
}

#[test]
fn a_count_stays_in_32_bits_and_a_sum_does_not() {
    let terms = |update: &str| {
        let stages = Stages::of(&format!(
            "fn k(a: &[u32]) -> usize {{ let mut n = 0; for &x in a {{ {update} }} n }}"
        ));
        let stage = stages.after("parallelise");
        Vec::from_iter(
            stage
                .statements()
                .iter()
                .filter_map(|statement| match statement.kind {
                    Kind::Reduce(_, term) => Some(stage.values[term].ty.clone()),
                    _ => None,
                }),
        )
    };
    const WIDE: Ty = Ty::Scalar(Scalar::U64);
    assert_eq!(terms("if x > 3 { n += 1; }"), [Ty::USIZE]);
    assert_eq!(terms("n += (x > 3) as usize;"), [Ty::USIZE]);
    assert_eq!(terms("n += x as usize;"), [WIDE]);
    assert_eq!(terms("for _ in 0..x { n += 1; }"), [WIDE]);
}

#[test]
fn a_mask_from_a_table_of_narrow_values_hides_the_high_words() {
    let call = |table: &str, mask: &str| {
        let stages = Stages::of(&format!(
            "fn k(n: usize, level: usize) -> usize {{ let masks = {table}; (n * 4_000_000_007) & {mask} }}"
        ));
        stages.assert_sound_on(&stages.arguments(0).value("n", 9).value("level", 0))
    };
    let returns = Verdict::Returns { ran_groups: false };
    assert_eq!(call("[7usize, 255]", "masks[level + 1]"), returns);
    assert_eq!(
        call("[[7usize, 255]; 2]", "masks[level & 1][level + 1]"),
        returns
    );
    assert_eq!(
        call("[7, level.wrapping_sub(1)]", "masks[level + 1]"),
        Verdict::Panics
    );
}
