use super::{over_rows, says};
use crate::testing::Stages;

/// A kernel over fields of this size, which the oracle runs as on a GPU and as on a software renderer.
fn over_cells(body: &str, size: &[usize]) -> Stages {
    let axes = size.len();
    let stages = Stages::of(&format!(
        "use vitric::grid::Field;
        fn k(a: &Field<f32, {axes}>, b: &mut Field<f32, {axes}>) -> f32 {{
            let mut sum = 0.0;
            for c in a.cells() {{ {body} }}
            sum
        }}"
    ));
    for is_software in [false, true] {
        let arguments = stages.arguments(is_software.into()).grids(size, &[]);
        stages.assert_sound_on(&arguments.software(is_software));
    }
    stages
}

#[test]
fn the_interior_is_split_off_in_any_number_of_dimensions() {
    for (body, size) in [
        ("b[c] = a[c + [2]] + a[c + [-1]];", &[37][..]),
        ("b[c] = a[c + [1, -2]]; sum += b[c];", &[7, 14]),
        ("b[c] = a[c + [1, 0, -1]] + a[c + [0, 1, 0]];", &[4, 11, 4]),
    ] {
        let stages = over_cells(body, size);
        assert!(
            says(&stages, "split_interiors", "each invocation there takes"),
            "{body}"
        );
    }
}

#[test]
fn iterations_that_jump_do_not_share_an_invocation() {
    let stages = over_cells("if a[c + [0, 1]] > 0.0 { continue; } b[c] = 1.0;", &[5, 11]);
    assert!(stages.acts("split_interiors"));
    assert!(!says(
        &stages,
        "split_interiors",
        "each invocation there takes"
    ));
}

#[test]
fn without_a_neighbour_whose_offset_the_host_can_bound_there_is_no_interior() {
    for body in ["b[c] = a[c];", "b[c] = a[c + [a[c] as i32]];"] {
        assert!(!over_cells(body, &[9]).acts("split_interiors"), "{body}");
    }
}

#[test]
fn a_stencil_is_coarsened_if_its_body_is_straight() {
    let stencil = |store: &str| {
        let body = format!(
            "for y in 1..h - 1 {{ for x in 1..w - 1 {{
                let i = y * w + x;
                let s = a[i - 1] + a[i + 1] + a[i - w] + a[i + w];
                {store}
            }} }}"
        );
        over_rows(&body, [21, 20]).0.acts("coarsen_stencils")
    };
    assert!(stencil("b[i] = s;"));
    assert!(!stencil("if s > 3 { b[i] = s; }"));
}
