use super::{over_rows, says};

#[test]
fn an_all_pairs_loop_is_tiled_unless_it_differs_among_iterations() {
    let is_tiled = |row: &str| {
        let body = format!("for y in 0..h {{ let mut s = b[y]; {row} b[y] = s; }}");
        over_rows(&body, [65, 33]).1
    };
    assert!(is_tiled("for x in 0..w { s = s / 2 + a[x]; }"));
    assert!(is_tiled(
        "for x in 0..w { if x > 2 { s = s / 2 + a[x - 3]; } }"
    ));
    assert!(!is_tiled("for x in 0..y { s = s / 2 + a[x]; }"));
    assert!(!is_tiled("c[y] += 1; for x in 0..w { s = s / 2 + a[x]; }"));
    assert!(!is_tiled(
        "for x in 0..w { s = s / 2 + a[s as usize % 8]; }"
    ));
}

#[test]
fn a_buffer_that_the_loop_changes_is_staged_only_for_loads_that_every_round_makes() {
    let is_tiled = |round: &str| {
        let body =
            format!("for y in 0..h {{ let mut s = 0; for x in 0..w {{ {round} }} b[w + y] = s; }}");
        over_rows(&body, [65, 33]).1
    };
    assert!(is_tiled("s = s / 2 + b[x];"));
    assert!(!is_tiled("if s < 3 { s = s / 2 + b[x]; }"));
}

#[test]
fn a_product_is_tiled_unless_its_inner_loop_has_an_effect() {
    let product = |more: &str| {
        let body = format!(
            "for y in 0..h {{ for x in 0..h {{
                let mut s = 0;
                for k in 0..w {{ s += a[y * w + k] * a[k * h + x]; {more} }}
                b[y * h + x] = s;
            }} }}"
        );
        let (stages, _) = over_rows(&body, [18, 34]);
        says(&stages, "form_groups", "stages `a[..]`")
    };
    assert!(product(""));
    assert!(!product("c[s as usize % 4] += 1;"));
    assert!(!product("if s > 900 { break; }"));
}

#[test]
fn a_transpose_goes_through_a_tile_where_one_fits() {
    let transpose = |more: &str| {
        let body = format!(
            "for y in 0..h {{ for x in 0..w {{ let v = a[y * w + x]; b[x * h + y] = v; {more} }} }}"
        );
        over_rows(&body, [40, 34])
    };
    assert!(transpose("").1);
    // Beside the larger copy of a histogram there is no room for a tile.
    let (stages, _) = transpose("c[v as usize] += 1;");
    assert!(says(&stages, "form_groups", "pass through shared memory"));
    assert!(says(&stages, "form_groups", "up to 3584 elements"));
}

#[test]
fn only_a_load_across_the_stores_from_an_unchanged_buffer_is_transposed() {
    let is_tiled = |iteration: &str| {
        let body = format!("for y in 0..h {{ for x in 0..w {{ {iteration} }} }}");
        over_rows(&body, [33, 17]).1
    };
    assert!(is_tiled("c[x * h + y] = 1; b[x * h + y] = a[y * w + x];"));
    assert!(!is_tiled("b[y * w + x] = a[y * w + x];"));
    assert!(!is_tiled("if x > y { b[x * h + y] = a[y * w + x]; }"));
    assert!(!is_tiled("b[x * h + y] = fetch_add(&mut c[y * w + x], 1);"));
}
