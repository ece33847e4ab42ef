use super::literals::{is_unmistakable, literal};
use super::support::FILES;
use super::webgl::Limit;
use crate::testing::Stages;
use crate::types::Scalar;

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

#[test]
fn a_float_is_written_as_digits_only_if_no_driver_can_misread_them() {
    let text = |number: f32| literal(Scalar::F32, number.to_bits().into()).to_string();
    assert_eq!([0.1, -2.5e-20, 1e38].map(text), ["0.1", "-2.5e-20", "1e38"]);
    assert_eq!(text(f32::MAX), "uintBitsToFloat(0x7f7fffffu)");
    // Its digits lie halfway to the next float.
    assert_eq!(text(33_554_450.0), "uintBitsToFloat(0x4c000004u)");
    assert_eq!(text(1e-45), "rs_hidden_bits(0x00000001u)");
}

#[test]
fn no_driver_can_misread_a_float_of_the_support_functions() {
    let code = FILES.iter().flat_map(|file| file.lines());
    let code = code.filter(|line| !line.starts_with("//"));
    let words = code.flat_map(|line| line.split([' ', '(', ')', ',', ';']));
    let floats = words.filter(|word| word.contains(['.', 'e']) && word.parse::<f32>().is_ok());
    let floats = Vec::from_iter(floats.filter(|word| *word != "0.0"));
    assert!(floats.len() > 100);
    for digits in floats {
        assert!(is_unmistakable(digits), "{digits}");
    }
}

#[test]
fn a_divisor_is_scaled_unless_it_is_known_to_be_moderate() {
    let scales = |divisor: &str| {
        let source = format!("fn k(a: &mut [f32]) {{ for x in a {{ *x /= {divisor}; }} }}");
        shader(&source).contains("rs_div_f32")
    };
    assert!(["*x + 1.0", "1e38", "1e-38"].into_iter().all(scales));
    assert!(
        !["3.0", "x.sqrt()", "x.to_bits() as f32"]
            .into_iter()
            .any(scales)
    );
}

#[test]
fn a_long_expression_is_cut() {
    let chain = " + *x * 3".repeat(300);
    let stages = Stages::of(&format!(
        "fn k(a: &mut [u32]) {{ for x in a {{ *x = 1{chain}; }} }}"
    ));
    let lines = stages.fragment_shaders().unwrap()[0].lines();
    let most = lines.map(|line| line.matches(" + ").count()).max();
    assert!((30..=40).contains(&most.unwrap()), "{most:?}");
}

/// The limit of WebGL that a kernel exceeds and its line, after a check that `require(fragment)` reports just that.
fn excess(items: &str, body: &str) -> Option<(Limit, u32)> {
    let source = |options: &str| {
        format!("{items} #[kernel{options}] fn k(a: &mut [u32]) {{ for x in a {{\n{body}\n}} }}")
    };
    let stages = Stages::of(&source(""));
    let Some(Ok(dialect)) = &stages.compiled().fragment else {
        panic!("other fragment back ends run it")
    };
    let excess = dialect.shaders[0].beyond_webgl;
    let excess = excess.map(|excess| (excess.limit, excess.span.line()));
    let error = excess.map(|(limit, line)| {
        format!(
            "line {line}: this needs {}, which WebGL lacks\n\
            = help: {}, or take `require(fragment)` off the kernel",
            limit.needs(),
            limit.way_out()
        )
    });
    assert_eq!(
        Stages::of(&source("(require(fragment))")).errors(),
        Vec::from_iter(error)
    );
    excess
}

#[test]
fn structs_within_structs_are_inlined_only_where_they_nest_too_deeply() {
    let helper =
        "#[device] fn last<T: Copy>(n: u32, mut a: T, b: T) -> T { for _ in 0..n { a = b; } a }";
    let structs = |value: &str, path: &str| {
        let body = format!(
            "*x = last(*x, {}, {}){path};",
            value.replace('#', "1"),
            value.replace('#', "*x")
        );
        assert_eq!(excess(helper, &body), None);
        let stages = Stages::of(&format!(
            "{helper} #[kernel] fn k(a: &mut [u32]) {{ for x in a {{ {body} }} }}"
        ));
        stages.fragment_shaders().unwrap()[0].contains("struct Tuple_2 { Tuple v0;")
    };
    assert!(structs("((((#, 1), 2), 3), 4)", ".0.0.0.0"));
    assert!(!structs("(((((#, 1), 2), 3), 4), 5)", ".0.0.0.0.0"));
}

#[test]
fn arrays_that_nest_too_deeply_are_beyond_webgl() {
    let nested = |depth: usize| {
        let [open, close, index] =
            ["[", "; 2]", "[*x as usize % 2]"].map(|text| text.repeat(depth));
        excess(
            "",
            &format!(
                "let mut t = {open}0u32{close};\nt{index} = 1; *x = t{};",
                "[1]".repeat(depth)
            ),
        )
    };
    assert_eq!(nested(5), None);
    assert_eq!(nested(6), Some((Limit::StructDepth, 2)));
}

#[test]
fn a_large_variable_is_beyond_webgl() {
    let array = |element: &str, len: u32| {
        excess(
            "",
            &format!(
                "let mut t = [{element}; {len}];\nt[*x as usize] = t[1]; *x = (t[2] == t[3]) as u32;"
            ),
        )
    };
    for (element, most) in [
        ("0.0f32", 4096),
        ("(0u32, 0u64, 0u32)", 2048),
        ("[0u32; 3]", 1024),
    ] {
        assert_eq!(array(element, most), None);
        assert_eq!(array(element, most + 1), Some((Limit::VariableSize, 2)));
    }
}

#[test]
fn a_long_list_of_parameters_is_beyond_webgl() {
    let helper = |count: usize| {
        let params = String::from_iter((1..count).map(|k| format!(", p{k}: u32")));
        let items =
            format!("#[device] fn f(mut n: u32{params}) -> u32 {{ while n > p1 {{ n /= 2; }} n }}");
        excess(
            &items,
            &format!("*x = f(*x{});", ", *x / 3".repeat(count - 1)),
        )
    };
    assert_eq!(helper(255), None);
    assert_eq!(helper(256), Some((Limit::Parameters, 2)));
}
