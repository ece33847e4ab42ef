//! Writes the nests of loops that the tuning passes look for, with other types, operators and guards each time.

use fastrand::Rng;

use crate::Choose;
use crate::tree::Node;

// The sizes are `h`, `w` and `d`. In these templates `T` is the elements' type, `F` mixes two elements, `R` adds one to
// a total in any order, `O` does so in an order that may matter, and `G` may skip round `k`.

const NESTS: &[&str] = &[
    "for y in 0..h { for c in 0..w { let mut s = b[c]; for k in 0..d { G s = O(s, F(a[y * d + k], b[k * w + c])); } x[y * w + c] = s; } }",
    "for y in 0..h { for c in 0..w { for k in 0..d { x[y * w + c] = O(x[y * w + c], F(a[y * d + k], b[c * d + k])); } } }",
    "for i in 0..h * w { let mut s = a[i]; for k in 0..d { G s = O(s, F(a[i], b[k])); } x[i] = s; total += u32::from(s > b[0]); }",
    "for y in 0..h { let mut s = b[y]; for k in 0..d { G s = R(s, F(a[y * d + k], b[k])); } x[y] = s; }",
    "for y in 0..h { let s = a[y * d..][..d].iter().fold(b[0], |s, v| R(s, *v)); for k in 0..d { x[y * d + k] = R(s, a[y * d + k]); } }",
    "for y in 0..h { for k in y * d / 2..y * d { G x[y] = R(x[y], a[k]); total += 1; } }",
    "for c in 0..w { x[c] = (0..d).map(|k| F(a[k * w + c], b[c])).fold(x[c], |s, v| R(s, v)); }",
    "for y in 0..h { for c in 0..w { x[c * h + y] = F(a[y * w + c], b[c * h + y]); } }",
    "for c in 0..w { for y in 0..h { x[c * h + h - 1 - y] = F(a[y * w + c], b[y * w + c + 1]); } }",
    "for k in 0..h * w { G let bins = &mut x[..d.min(w)]; let at = a[k] as u8 as usize % w; bins[at] = R(bins[at], b[k]); }",
    "let mut bins = [a[0]; 9]; for k in 0..h * d { bins[k % 9] = R(bins[k % 9], F(a[k], b[k])); } for k in 0..9 { x[k] = bins[k]; }",
    "for i in 0..h * w { x[i] = F(a[i], b[i]); } for i in 0..h * w { x[i] = O(x[i], a[i + 1]); total += u32::from(x[i] > b[i]); }",
    "let mixed: Vec<T> = (0..d).map(|k| F(a[k], b[k])).collect(); for k in 0..d { x[k] = O(mixed[k], x[k]); }",
    "for i in 0..h * w { for k in 0..3 { x[3 * i + k] = F(a[3 * i + 2 - k], b[i]); } }",
    "for y in 0..h { let row = &a[y / 2 * w..][..w]; for c in 0..w { x[y * w + c] = F(row[c / 2], b[y * w + (c + 1).min(w - 1)]); } }",
    "for y in 0..h { let up = y * d / 64 % h * w; for c in 0..w { x[y * w + c] = F(a[up + c], b[c]); } }",
    "for y in 0..h { for c in 0..w { let mut s = b[c]; for k in 0..9 { s = O(s, a[(y + k).min(h - 1) * w + c]); } x[y * w + c] = s; } }",
    "for i in 0..h * w { x[i] = F(LINE[a[i] as u8 as usize % 64], b[i]); }",
    "while total < 40 { total += 3; for k in 0..w { x[k] = R(x[k], b[k]); total += u32::from(x[k] > a[k]); } }",
    "#[groups] for y in 0..h { let (mut all, mut s) = ([b[y]; 150], a[y]); #[threads] for k in 0..d.min(150) { G all[k] = a[y * d + k]; s = R(s, b[k]); } \
     #[threads] for c in 0..w { x[y * w + c] = O(s, F(all[c], all[149 - c])); } }",
    "for y in 1..h { for c in 1..4 * w { let i = y * 4 * w + c; x[i] = O(F(a[i - 1], a[i + 1]), F(a[i - 4 * w], a[i])); } }",
    "for k in 0..h * w { G let at = a[k] as u8 as usize % w; for c in 0..3 { x[at + c] = R(x[at + c], F(b[k], a[c])); } }",
    "let mut marks = vec![0u8; h * w]; for i in 0..h * w { if a[i] > b[i] { marks[i] = 1; } else { marks[i] = i as u8; } } \
     for i in 0..h * w { total += u32::from(marks[h * w - 1 - i]); }",
    "#[groups] for y in 0..h { let mut s = b[y]; #[threads] for k in 0..d.min(300) { G s = R(s, a[y * d + k]); x[y * d + k] = F(s, b[k]); } \
     total += u32::from(s > b[0]); }",
    "#[groups] for y in 0..h { #[threads] for c in 0..w { let mut s = [b[c]; 2]; for k in 0..2 { for j in 0..3 { s[k] = O(s[k], a[c + j + k]); } } \
     x[y * w + c] = F(s[0], s[1]); } }",
];

const GUARDS: &[&str] = &[
    "",
    "",
    "",
    "if k % 3 == 1 { continue; }",
    "if b[k] > a[0] { continue; }",
    "assert!(k + 1 != h * 4);",
];

/// Each type, with the bodies for `F`, `R` and `O`. Floats stay exact.
const INTEGERS: [&[&str]; 3] = [
    &[
        "p.wrapping_mul(q)",
        "p.wrapping_sub(q)",
        "if p > q { p / 2 } else { q ^ 1 }",
    ],
    &[
        "p.wrapping_add(q)",
        "p.wrapping_add(q)",
        "p.min(q)",
        "p.max(q)",
        "p ^ q",
    ],
    &["p.wrapping_add(q)", "p.rotate_left(1) ^ q", "p.min(q)"],
];
const FLOATS: [&[&str]; 3] = [
    &["p * q", "(p - q).abs()"],
    &["p + q", "p + q", "p.min(q)", "p.max(q)"],
    &["p + q", "q - p", "p.max(q)"],
];

/// A `#[kernel] fn k`, and the function that checks it. Consecutive seeds go through all the nests.
pub fn generate(seed: u64) -> Node {
    let mut rng = Rng::with_seed(seed);
    let ty = rng.pick(&["u8", "u8", "i16", "u32", "i32", "f32"]);
    let nest = NESTS[seed as usize % NESTS.len()]
        .replace("<T>", &format!("<{ty}>"))
        .replace('G', rng.pick(GUARDS));
    let nest = nest
        .replace('F', "mix")
        .replace('R', "add")
        .replace('O', "append");
    let helper = |(name, bodies): (&str, &[&str])| {
        format!(
            "#[device]\nfn {name}(p: {ty}, q: {ty}) -> {ty} {{ {} }}\n",
            rng.pick(bodies)
        )
    };
    let helpers = String::from_iter(
        ["mix", "add", "append"]
            .into_iter()
            .zip(if ty == "f32" { FLOATS } else { INTEGERS })
            .map(helper),
    );
    let line = Vec::from_iter((0..64).map(|_| format!("{}{ty}", rng.u32(..9)))).join(", ");
    let text = format!(
        "#[device]\nconst LINE: [{ty}; 64] = [{line}];\n{helpers}#[kernel]\nfn k(h: usize, w: usize, d: usize, a: &[{ty}], b: &[{ty}], x: &mut [{ty}]) -> u32 {{\n\
         let mut total = 0;\n@total\n}}\n\n\
         pub fn check(devices: &Devices) -> Report {{\n\
         tuning::check(devices, {seed}, k::KERNEL, |it| {{\n\
         let ([h, w, d], [mut a, mut b, mut x]) = tuning::arguments::<{ty}>(it)?;\n\
         let total = k(it.device, h, w, d, a.view()?, b.view()?, x.view()?)?;\n\
         it.returned(&total);\nit.read(\"x\", &x)\n}})\n}}\n"
    );
    Node::frame(text, [Node::list(vec![Node::statement(nest, [])], "")])
}
