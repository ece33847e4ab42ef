//! Feeds the compiler kernels whose tokens are mutated. Valid Rust or not, none may make it panic or write a shader
//! that glslang refuses.
//!
//! `VITRIC_MUTANTS=100000 cargo test -p vitric-compiler mutation` makes a longer run.

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;
use std::process::Command;
use std::{env, fs, thread};

use fastrand::Rng;
use proc_macro2::{Spacing, TokenStream, TokenTree};
use quote::quote;

use crate::expand;
use crate::frontend::parse;

const MUTANTS: u64 = 800;

/// That of rustc's own thread.
const STACK_BYTES: usize = 8 << 20;

const SHADERS_IN_A_CALL: usize = 200;

const KERNELS: &[&str] = &[
    "fn k(a: f32, x: &[f32], y: &mut [f32]) -> f32 {
        let mut top = f32::MIN;
        for (y, &x) in y.iter_mut().zip(x).rev() { *y += a * x; top = top.max(x.abs()); }
        if top > 1.0 { y.fill(0.5); }
        top + x.iter().map(|v| v * 2.0).sum::<f32>()
    }",
    "fn k(width: usize, image: &[u32], bins: &mut [u32], out: &mut [i32]) {
        const SHIFT: u32 = 2 + 1;
        for row in 0..image.len() / width { for column in 0..width {
            let pixel = image[row * width + column];
            bins[(pixel >> SHIFT) as usize % 16] += 1;
            out[row * width + column] = -(pixel as i32) / 3;
        } }
    }",
    "fn k(codes: &[i32], out: &mut [u32]) {
        enum Shape { Dot, Line(i32), Grid { side: u32, on: bool } }
        fn decode(code: i32) -> Option<Shape> {
            let side = (code as u32).checked_sub(4)?;
            Some(match code { 0 | 5 => Shape::Dot, n @ 6..=9 if n != 7 => Shape::Line(n), _ => Shape::Grid { side, on: true } })
        }
        for i in 0..codes.len() {
            let Some(shape) = decode(codes[i]) else { continue };
            out[i] = if let Shape::Grid { side, on: true } = shape { side } else { 0 };
        }
    }",
    "fn k(dt: f32, at: &mut [Vec2], turn: Mat2) -> (bool, Vec3) {
        struct Ball { at: Vec2, hits: [u32; 2] }
        fn bounce(ball: &mut Ball, limit: f32) { if ball.at.x > limit { ball.at = -ball.at.yx(); ball.hits[1] += 1; } }
        let mut any = false;
        for place in at.iter_mut() {
            let mut ball = Ball { at: turn * *place + Vec2::splat(dt), hits: [0; 2] };
            bounce(&mut ball, 2.0);
            let Ball { at, hits: [_, hits] } = ball;
            (*place, any) = (at.normalize(), any | (hits > 0));
        }
        (any, vec3(dt, 0.0, 1.0))
    }",
    "fn k(rounds: u32, a: &mut [i32], b: &mut [i32]) -> u32 {
        fn step(from: &[i32], to: &mut [i32]) { for (w, to) in from.windows(3).zip(&mut to[1..]) { *to = w[0] - w[2]; } }
        let mut done = 0;
        #[serial]
        'all: for _ in 0..rounds {
            step(a, b);
            while b[0] < 9 { b[0] += 2; if b[1] == 0 { break 'all; } }
            a[..2].copy_from_slice(&b[2..4]);
            done += 1;
        }
        assert!(done <= rounds, \"too many\");
        done
    }",
    "fn k(seed: u64, bytes: &mut [u8], wide: &[i64]) -> Option<usize> {
        type Pair = (u16, f64);
        let mix = |bits: u64, by: u32| (bits ^ seed).wrapping_mul(0x9e37_79b9) >> by;
        for chunk in bytes.chunks_exact_mut(2) {
            let (low, scale): Pair = (chunk[0] as u16 * 3, 0.5);
            let mut stack = [1u8, 2, 3];
            stack.swap(0, low as usize % 3);
            chunk[1] = loop { if scale < 1.0 { break mix(low as u64, 7) as u8 + stack[0]; } };
        }
        wide.iter().position(|&n| matches!(n, ..0 | 7))
    }",
    "fn k(keys: &[u32], out: &mut [[u16; 2]]) -> Option<u32> {
        fn apply<T: Copy, const N: usize>(items: [T; N], change: impl Fn(T) -> T) -> T { change(items[N - 1]) }
        let mut counts = vec![0u32; out.len()];
        let doubled: Vec<u32> = keys.iter().map(|key| apply([1, *key], |k| k * 2)).collect();
        for i in 0..keys.len() { out[doubled[i] as usize] = [i as u16, 1]; counts[i % 4] += 1; }
        assert_eq!(counts[0], 1, \"{} keys\", keys.len());
        counts.iter().copied().max_by(|a, b| a.cmp(b))
    }",
];

/// Words that can take each other's place and often leave a program that still parses.
const KIN: &[&str] = &[
    "+ - * / % & | ^ << >> && || == != < <= > >= .. ..= =",
    "= += -= *= /= %= &= |= ^= <<= >>=",
    "bool u8 i8 u16 i16 u32 i32 u64 i64 usize f32 f64 Vec2 Vec3 IVec2 BVec3 Mat2 Quat Self _ () u128 char str",
    "0 1 2 3 32 255 65536 4294967295 4294967296 1u8 1i64 1usize 0.5 1e40 1f32 true 'a' \"text\" b\"ab\" None",
    "iter iter_mut rev zip map filter skip take step_by enumerate windows chunks sum fold min max count any position",
    "len abs max clamp pow sqrt unwrap get first swap fill split_at copied clone to_vec collect min_by dot x xy 0 1",
    "break continue return",
    "if while match",
    "serial independent inline cfg(any())",
];

/// Other Rust, much of it outside the subset.
const STRANGERS: &str = "mut, ref, &, &mut, *, -, !, ?, _, .., move, unsafe, async, .await, dyn, const, static, pub, \
    self, Self, crate::, ::<u32>, <T>, 'a, 'a:, as u8, as f32, as usize, as _, as *const u8, [0], [..], .0, (), [], {}, \
    [0; 0], [0; 70000], ((),1), Some, None, || 1, |it| it, k, loop {}, return, break, panic!(), vec![0; 4], \
    println!(\"{z}\");, Box::new(1), String::new(), const { 1 }, 0.., let _ =, let z;, struct S;, struct R(R);, \
    enum E {}, fn f() { f() }, const C: u32 = C;, type T = T;, impl S {}, trait T {}, mod m {}, use std::mem::*;, \
    macro_rules! m { () => {} }, #[serial], #[independent], #[cfg(any())]";

/// Each operator, word and bracket by itself.
fn words(tokens: TokenStream) -> Vec<String> {
    let mut words = Vec::<String>::new();
    let mut is_joined = false;
    for token in tokens {
        let text = token.to_string();
        match (&token, words.last_mut()) {
            (TokenTree::Group(group), _) => {
                words.push(text[..1].into());
                words.extend(self::words(group.stream()));
                words.push(text[text.len() - 1..].into());
            }
            (_, Some(last)) if is_joined => *last += &text,
            _ => words.push(text),
        }
        is_joined = matches!(token, TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint);
    }
    words
}

/// A stretch whose brackets match: a word or a group, or all from there to the end of its statement or list item.
fn piece(words: &[String], rng: &mut Rng, whole_item: bool) -> Range<usize> {
    let is_one_of =
        |at: usize, characters: &str| words[at].len() == 1 && characters.contains(&words[at]);
    let starts = (2..words.len())
        .filter(|&at| !is_one_of(at, ")]}") && (!whole_item || is_one_of(at - 1, ";,{}")));
    let Some(start) = rng.choice(Vec::from_iter(starts)) else {
        return 0..0;
    };
    let mut depth = 0;
    for at in start..words.len() {
        depth += i32::from(is_one_of(at, "([{")) - i32::from(is_one_of(at, ")]}"));
        if depth < 0 || (depth == 0 && (!whole_item || is_one_of(at, ";,}"))) {
            return start..at + usize::from(depth == 0);
        }
    }
    start..words.len()
}

/// Deletes, doubles, swaps or replaces a piece.
fn rearrange(words: &mut Vec<String>, rng: &mut Rng) {
    let whole_item = rng.bool();
    let mut pieces = [(); 2].map(|()| piece(words, rng, whole_item));
    pieces.sort_by_key(|piece| piece.start);
    let [here, there] = pieces;
    let (own, other) = (words[here.clone()].to_vec(), words[there.clone()].to_vec());
    let stranger = Vec::from_iter(
        rng.choice(Vec::from_iter(STRANGERS.split(", ")))
            .map(String::from),
    );
    let (place, replacement) = match rng.u32(..8) {
        0 => (here, Vec::new()),
        1 => (there, Vec::new()),
        2 => (there, [other.clone(), other].concat()),
        3 if here.end <= there.start => {
            words.splice(there, own);
            (here, other)
        }
        4 => (there, own),
        5 => (there, stranger),
        _ => (there, [stranger, other].concat()),
    };
    words.splice(place, replacement);
}

/// Puts one of its kin in a word's place. The names that a kernel has are kin too.
fn respell(words: &mut [String], rng: &mut Rng) {
    let declarations = words
        .windows(2)
        .filter(|pair| [":", "=", "in"].contains(&pair[1].as_str()));
    let names = declarations
        .map(|pair| pair[0].clone())
        .filter(|name| name.starts_with(char::is_alphabetic));
    let kin = match KIN.get(rng.usize(..KIN.len() + 3)) {
        Some(kin) => Vec::from_iter(kin.split(' ').map(String::from)),
        None => names.collect(),
    };
    if let Some(at) = rng.choice(Vec::from_iter(
        (0..words.len()).filter(|&at| kin.contains(&words[at])),
    )) {
        words[at].clone_from(&kin[rng.usize(..kin.len())]);
    }
}

fn mutant(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut words = words(KERNELS[rng.usize(..KERNELS.len())].parse().unwrap());
    for _ in 0..[1, 1, 1, 2, 3][rng.usize(..5)] {
        if rng.bool() {
            rearrange(&mut words, &mut rng)
        } else {
            respell(&mut words, &mut rng)
        }
    }
    words.join(" ")
}

/// Both steps of expansion, with no other item marked. Gives the shaders, or the message of a panic.
fn compile(source: &str) -> Result<Vec<String>, String> {
    let expand = || {
        let Ok(item) = source.parse::<TokenStream>() else {
            return Vec::new();
        };
        expand::kernel(TokenStream::new(), item.clone());
        let Ok(unit) = parse::checked_unit(item.clone()) else {
            return Vec::new();
        };
        let unmarked = unit.imports.iter().map(|_| quote!(()));
        shaders_in(expand::compile(
            quote!([] (root) (1u64 k true { #item }) #(#unmarked)*),
            crate::Options::VERIFIED,
        ))
    };
    // A thread of its own also frees the source text that spans keep alive.
    let outcome = thread::scope(|scope| {
        thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, expand)
            .unwrap()
            .join()
    });
    outcome.map_err(|panic| {
        panic
            .downcast_ref::<String>()
            .cloned()
            .or(panic.downcast_ref::<&str>().map(|text| text.to_string()))
            .unwrap()
    })
}

fn shaders_in(tokens: TokenStream) -> Vec<String> {
    let within = |token| match token {
        TokenTree::Group(group) => shaders_in(group.stream()),
        TokenTree::Literal(literal) => match syn::Lit::new(literal) {
            syn::Lit::Str(text) => {
                Vec::from_iter(Some(text.value()).filter(|text| text.contains("void main()")))
            }
            _ => Vec::new(),
        },
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(within).collect()
}

/// What glslang says of those shaders that it refuses in either dialect, or `None` if it is not installed.
fn refusals(shaders: &[&String]) -> Option<Vec<(usize, String)>> {
    let folder = env::temp_dir().join(format!("vitric-mutants-{}", std::process::id()));
    fs::create_dir_all(&folder).unwrap();
    let mut validator = Command::new("glslangValidator");
    for (number, glsl) in shaders.iter().enumerate() {
        // A device without `f64` is never given a shader that needs it.
        let has_f64 = glsl
            .split(|character: char| !character.is_alphanumeric())
            .any(|word| word == "double" || word.ends_with("Double2x32"));
        for version in ["430 core"]
            .into_iter()
            .chain((!has_f64).then_some("310 es"))
        {
            let name = format!("{number}.{}.comp", &version[..3]);
            fs::write(folder.join(&name), format!("#version {version}\n{glsl}")).unwrap();
            validator.arg(name);
        }
    }
    let output = validator.current_dir(&folder).output();
    fs::remove_dir_all(folder).unwrap();
    let output = output.ok()?;

    // It prints each file's name, and then that file's errors.
    let mut refusals = Vec::new();
    let mut number = 0;
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        match line
            .strip_suffix(".comp")
            .and_then(|name| name.split_once('.')?.0.parse().ok())
        {
            Some(next) => number = next,
            None if line.starts_with("ERROR")
                && refusals.last().is_none_or(|(last, _)| *last != number) =>
            {
                refusals.push((number, line.to_owned()));
            }
            None => {}
        }
    }
    assert_eq!(output.status.success(), refusals.is_empty(), "{output:?}");
    Some(refusals)
}

#[test]
fn no_mutant_makes_the_compiler_panic_or_write_a_bad_shader() {
    for kernel in KERNELS {
        assert!(
            compile(kernel).is_ok_and(|shaders| !shaders.is_empty()),
            "this does not compile:\n{kernel}"
        );
    }
    let count = env::var("VITRIC_MUTANTS").map_or(MUTANTS, |count| {
        count.parse().expect("VITRIC_MUTANTS is a number")
    });
    // One mutant's seed for each fault, and for each shader.
    let mut faults = BTreeMap::new();
    let mut shaders = BTreeMap::new();
    let mut compiled = 0;
    for seed in 0..count {
        match compile(&mutant(seed)) {
            Ok(written) => {
                compiled += u64::from(!written.is_empty());
                shaders.extend(written.into_iter().map(|glsl| (glsl, seed)));
            }
            Err(panic) => {
                _ = faults.insert(panic.lines().next().unwrap_or_default().to_owned(), seed)
            }
        }
    }
    println!(
        "{compiled} of {count} mutants compile, to {} different shaders",
        shaders.len()
    );
    assert!(
        compiled > count / 10,
        "too few mutants reach the later stages"
    );

    for batch in Vec::from_iter(shaders.keys()).chunks(SHADERS_IN_A_CALL) {
        let Some(refusals) = refusals(batch) else {
            assert!(
                !env::var("CI").is_ok_and(|ci| ci == "true"),
                "glslangValidator is not installed"
            );
            // Written past the test runner's capture, so that a passing run shows it.
            writeln!(
                std::io::stderr(),
                "skipped: the mutants' shaders, as glslangValidator is not installed"
            )
            .unwrap();
            break;
        };
        faults.extend(
            refusals
                .into_iter()
                .map(|(number, error)| (error, shaders[batch[number]])),
        );
    }
    let report = String::from_iter(
        faults
            .iter()
            .map(|(fault, seed)| format!("\n{fault}\n    {}\n", mutant(*seed))),
    );
    assert!(faults.is_empty(), "{report}");
}
