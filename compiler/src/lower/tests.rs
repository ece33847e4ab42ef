use super::Shader;
use crate::target::{SHARED_MEMORY_WORDS, SHARED_WORDS};
use crate::testing::Stages;

fn shaders(stages: &Stages) -> &[Shader] {
    &stages.compiled().compute.lowered.shaders
}

fn most_shared_words(stages: &Stages) -> u32 {
    let program = &stages.compiled().compute.program;
    shaders(stages)
        .iter()
        .map(|shader| shader.shared_words(program))
        .max()
        .unwrap()
}

fn has_note(stages: &Stages, words: &str) -> bool {
    shaders(stages)
        .iter()
        .flat_map(|shader| &shader.notes)
        .any(|(_, note)| note.contains(words))
}

/// A group that shares so many words, and then runs `rest`.
fn with_tile(words: u32, before: &str, rest: &str, after: &str) -> Stages {
    Stages::of(&format!(
        "fn k(x: &[u32], next: &mut [u32], out: &mut [u64]) {{
            {before}
            #[groups]
            for x in x.chunks_exact({words}) {{
                let mut tile = [0u32; {words}];
                #[threads]
                for t in 0..{words} {{ tile[{words} - 1 - t] = x[t]; }}
                {rest}
            }}
            {after}
        }}"
    ))
}

#[test]
fn any_number_of_reductions_fit_beside_the_largest_tile() {
    let each = |line: fn(usize) -> String| String::from_iter((0..40).map(line));
    let stages = with_tile(
        SHARED_WORDS,
        &each(|n| format!("let mut s{n} = 0u64;")),
        &each(|n| format!("s{n} += tile[{n}] as u64;")),
        &each(|n| format!("out[{n}] = s{n};")),
    );
    assert!((SHARED_WORDS + 256..=SHARED_MEMORY_WORDS).contains(&most_shared_words(&stages)));
}

#[test]
fn broadcasts_take_turns_in_one_word_beside_the_largest_tile() {
    let draws =
        "let old = vitric::fetch_add(&mut next[0], 1); sum += tile[old as usize] as u64;".repeat(5);
    let spare = |words| {
        most_shared_words(&with_tile(
            words,
            "let mut sum = 0u64;",
            &draws,
            "out[0] = sum;",
        )) - words
    };
    assert_eq!(spare(100) - spare(SHARED_WORDS), 4);
}

#[test]
fn a_group_that_itself_shares_too_much_is_refused() {
    let errors = with_tile(SHARED_WORDS + 1, "", "", "").errors();
    assert!(errors[0].contains("shares 3837 scalars"), "{errors:?}");
}

#[test]
fn a_transpose_with_a_histogram_fits() {
    let stages = Stages::of(
        "fn k(h: usize, w: usize, a: &[u32], turned: &mut [u32], bins: &mut [u32]) {
            for r in 0..h { for c in 0..w { let v = a[r * w + c]; turned[c * h + r] = v; bins[v as usize] += 1; } }
        }",
    );
    assert!(most_shared_words(&stages) <= SHARED_MEMORY_WORDS);
    assert!(!has_note(&stages, "not optimised"));
}

#[test]
fn the_last_group_finishes_only_if_both_tasks_fit_the_uniforms() {
    let finishes = |len: u32| {
        let stages = Stages::of(&format!(
            "fn k(p: [u32; {len}], q: [u32; {len}], x: &[u32], out: &mut [u32]) {{
                let mut sum = 0;
                for &x in x {{ sum += p[x as usize % {len}]; }}
                out[0] = q[sum as usize % {len}];
            }}"
        ));
        assert!(!has_note(&stages, "not optimised"));
        has_note(&stages, "the last group to end")
    };
    assert!(finishes(200));
    assert!(!finishes(300));
}

#[test]
fn loops_that_fit_the_uniforms_by_themselves_compile() {
    let stages = Stages::of(
        "fn k(p: [u32; 300], q: [u32; 300], x: &mut [u32]) {
            for x in x.iter_mut() { *x = p[*x as usize % 300]; }
            for x in x.iter_mut() { *x = q[*x as usize % 300]; }
        }",
    );
    assert_eq!(shaders(&stages).len(), 2);
}

#[test]
fn a_group_leaves_a_store_to_its_first_invocation_and_keeps_its_own_variables() {
    let stages = with_tile(
        64,
        "",
        "let mut last = tile[0]; last += tile[63]; out[0] += last as u64;",
        "",
    );
    let glsl = stages.shaders()[0];
    let iterate = &glsl[glsl.find("void iterate").unwrap()..glsl.find("void main").unwrap()];
    let (every, first) = iterate
        .rsplit_once("if (gl_LocalInvocationIndex == 0u)")
        .unwrap();
    assert!(
        every.contains("last = ") && !first.contains("last = "),
        "{glsl}"
    );
}

#[test]
fn the_last_group_does_not_finish_with_a_buffer_that_the_loop_writes() {
    let finishes = |rest: &str| {
        let stages = Stages::of(&format!(
            "fn k(x: &mut [u32], out: &mut [u32]) {{ let mut sum = 0; for x in x.iter_mut() {{ sum += *x; *x = 0; }} {rest} }}"
        ));
        has_note(&stages, "the last group to end")
    };
    assert!(finishes("out[0] = sum;"));
    assert!(!finishes("x[0] = sum;"));
}

#[test]
fn only_a_light_iteration_shares_its_invocation() {
    let shares = |body: &str| {
        let stages = Stages::of(&format!(
            "fn k(a: &mut [u32]) {{ for x in a {{ {body} }} }}"
        ));
        has_note(&stages, "each invocation takes 8")
    };
    assert!(shares("*x += 1;"));
    assert!(!shares("while *x > 9 { *x /= 3; }"));
}

#[test]
fn the_host_computes_what_depends_on_the_arguments_alone() {
    let stages = Stages::of("fn k(w: f32, a: &mut [f32]) { for x in a { *x *= w.sin() + 1.0; } }");
    assert!(!stages.shaders()[0].contains("sin"));
    let stages = Stages::of("fn k(w: f32, a: &mut [f32]) { for x in a { *x = (*x * w).sin(); } }");
    assert!(stages.shaders()[0].contains("sin"));
}

#[test]
fn a_narrow_store_is_atomic_unless_it_fills_its_word() {
    let is_atomic = |store: &str| {
        let stages = Stages::of(&format!("fn k(i: usize, a: &mut [[u8; 4]]) {{ {store} }}"));
        stages.shaders()[0].contains("atomicAnd")
    };
    assert!(is_atomic("a[i][1] = 7;"));
    assert!(!is_atomic("a[i] = [1, 2, 3, 4];"));
}

#[test]
fn the_driver_is_asked_to_unroll_only_a_small_nest_of_fixed_loops() {
    let unrolls = |rounds: u32| {
        let nest = format!(
            "#[threads] for t in 0..64 {{ for r in 0..{rounds} {{ for c in 0..{rounds} {{ tile[t] ^= x[(r * c + t) % 64]; }} }} }}"
        );
        shaders(&with_tile(64, "", &nest, ""))
            .iter()
            .any(|shader| shader.unrolls)
    };
    assert!(unrolls(20));
    assert!(!unrolls(200));
}

#[test]
fn every_loop_looks_for_an_earlier_panic_and_needs_no_block_for_that() {
    let written = |body: &str| {
        let stages = Stages::of(&format!(
            "fn k(a: &mut [u32]) {{ for x in a {{ {body} }} }}"
        ));
        let shader = &stages.compiled().compute.shaders[0];
        (shader.glsl.contains("rs_earlier_panic"), shader.uses_state)
    };
    assert_eq!(written("*x += 1;"), (true, false));
    assert_eq!(written("*x = 9 / *x;"), (true, true));
    // The host looks before it starts a task that prints.
    assert_eq!(written(r#"println!("{}", *x);"#), (false, true));
}

#[test]
fn a_value_takes_words_of_the_state_only_if_it_leaves_its_task() {
    let slots = |body: &str| {
        let stages = Stages::of(&format!(
            "fn k(a: &mut [u32], b: &mut [u32]) {{ let first = a[0]; a[0] = 0; {body} }}"
        ));
        stages.compiled().compute.lowered.slots.len()
    };
    assert_eq!(slots("a[1] = first;"), 0);
    assert_eq!(slots("for x in b { *x += first; }"), 1);
}
