use crate::testing::Stages;

fn shader(source: &str) -> String {
    Stages::of(source).shaders()[0].into()
}

#[test]
fn the_author_keeps_names_that_the_generated_code_would_take() {
    let glsl = shader(
        "fn iterate(mut x: u32) -> u32 { while x > 9 { x /= 2; } x }
        fn k(shares: &[u32]) -> u32 { let mut total = 0; for &x in shares { total += iterate(x); } total }",
    );
    assert!(
        glsl.contains("uint iterate(uint x") && glsl.contains("{ uint shares[]; }"),
        "{glsl}"
    );
}

#[test]
fn a_shader_holds_only_the_functions_that_it_calls() {
    let glsl = shader("fn k(a: &mut [u32]) { for x in a { *x += 1; } }");
    let heads = glsl
        .lines()
        .filter(|line| !line.starts_with(' ') && line.ends_with('{'));
    let names = Vec::from_iter(heads.filter_map(|head| head.split([' ', '(']).nth(1)));
    assert_eq!(names, ["rs_div_ceil", "iterate", "iterate_8", "main"]);
}

#[test]
fn a_check_is_one_line_that_tells_its_source() {
    let glsl = shader("fn k(a: &mut [u32]) {\nfor x in a { *x = 100 / *x; } }");
    assert!(
        glsl.contains("{ panic(0u, 0u, 0u); return; } // line 2\n"),
        "{glsl}"
    );
}
