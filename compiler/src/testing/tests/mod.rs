mod oracle;
mod suite;

use super::Stages;
use crate::ir::Kind;

#[test]
fn each_pass_can_be_looked_at() {
    let stages = Stages::of(
        "fn twice(x: f32) -> f32 { 2.0 * x }
        fn k(a: &[f32]) -> f32 { let mut sum = 0.0; for x in a { sum += twice(*x); } sum }",
    );
    let is_reduce = |kind: &Kind| matches!(kind, Kind::Reduce(..));
    assert_eq!(stages.before("parallelise").count(is_reduce), 0);
    assert_eq!(stages.after("parallelise").count(is_reduce), 1);
    assert_eq!(stages.after("fragment/split").count(is_reduce), 1);
    assert!(stages.acts("parallelise") && !stages.acts("fuse_loops"));
    assert!(stages.after("split").to_string().contains("launch 0"));
    assert!(stages.shaders()[0].contains("void main()"));
    assert!(!stages.fragment_shaders().unwrap().is_empty());
}

#[test]
fn an_error_has_its_line() {
    let stages =
        Stages::of("fn k(a: &mut [f32]) {\n for i in 1..a.len() { a[i] = a[i - 1].sin(); } }");
    assert!(
        stages.errors()[0].starts_with("line 2: "),
        "{:?}",
        stages.errors()
    );
}

#[test]
fn the_runtimes_library_is_found() {
    let sources = [
        "use vitric::grid::*;
        #[vitric::kernel] fn k(a: &Field<f32, 2>, b: &mut Field<f32, 2>) { for cell in a.cells() { b[cell] = a[cell + [1, 0]]; } }",
        "use vitric::{kernel, slices};
        #[kernel] fn k(a: &[u32], b: &mut [u32]) -> u32 { slices::scan(a, b, 0, |x, y| x + y) }",
        "#[device] mod inner { pub fn size(m: Mat2) -> f32 { vitric::linalg::polar2(m).rotation.x_axis.x } }
        #[kernel] fn k(a: &[Mat2], b: &mut [f32]) { for i in 0..a.len() { b[i] = inner::size(a[i]); } }",
    ];
    for source in sources {
        assert!(!Stages::of(source).shaders().is_empty());
    }
}
