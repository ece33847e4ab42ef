//! What `lower` adds to a shader makes way for what the kernel itself needs.

use super::Shader;
use crate::ir::Space;
use crate::target::{SHARED_MEMORY_WORDS, SHARED_WORDS};
use crate::testing::Stages;

fn shaders(stages: &Stages) -> &[Shader] {
    &stages.compiled().compute.lowered.shaders
}

fn most_shared_words(stages: &Stages) -> u32 {
    let vars = &stages.compiled().compute.program.vars;
    let size = |space: &Space| match *space {
        Space::Shared(var) => vars[var].ty.words(),
        _ => 0,
    };
    shaders(stages)
        .iter()
        .map(|shader| shader.storage.keys().map(size).sum())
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
