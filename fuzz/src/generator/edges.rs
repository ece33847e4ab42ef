//! Writes accesses whose guards sit on the edge of a buffer, or one off, for the prover to keep or drop their checks.
//!
//! A panic hides all else that a launch does, so a kernel holds several probes and an argument selects one.

use fastrand::Rng;

use super::Generator;
use super::sizes::Volume;
use crate::Choose;
use crate::tree::Node;
use crate::types::Ty;

const PROBES: usize = 6;

// In these templates `E` is the index that a probe is about, `L` the length, `W` an argument and `Z` zero. `~` adds a
// small number, `?` is any comparison, `C` is a condition and `K` a small literal. `N` is `L~` that never wraps.

const INDICES: &[&str] = &[
    "E", "E", "E", "E", "(E + W)", "(2 * E)", "(E / 2)", "(E % 4)", "(E & 3)", "(E >> 1)",
    "E.max(W)", "(E * W)",
];

const CONDITIONS: &[&str] = &[
    "E~ ? L~",
    "E~ ? L~",
    "L~ ? E~",
    "L~ ? E~",
    "E~ ? Z~",
    "E~ ? W && W~ ? L",
    "E <= L && E~ != L",
    "E~ ? K && K ? L",
    "(Z~..L~).contains(&E)",
    "(Z..=L~).contains(&(E~))",
];

const GUARDS: &[&str] = &[
    "if C {\n@}",
    "if C {\n@}",
    "if !(C) {\n@}",
    "if C { t += 1; } else {\n@}",
    "if C && C {\n@}",
    "if C || C {\n@}",
    "if C || C { t += 1; } else {\n@}",
    "'guard: {\nif C { break 'guard; }\n@}",
    "if C { t += 1; }\n@",
    "match E { 0..=2 if K ? L => {\n@} _ => t += 1 }",
];

/// Each binds `j`, which becomes the index.
const BINDERS: &[&str] = &[
    "for j in Z~..N {\n@}",
    "for j in Z..=N {\n@}",
    "for j in (W..N).rev() {\n@}",
    "for j in (Z~..N).step_by(2) {\n@}",
    "for j in Z..W {\n@}",
    "for j in Z..W {\nif j~ ? L { continue; }\n@}",
    "for j in Z..W {\n@if j~ ? L { break; }\n}",
    "for j in Z..W.min(L~) {\n@}",
    "let j = E.min(L~);\n@",
    "let j = E % (L~).max(1);\n@",
    "let j = if C { E } else { Z };\n@",
    "let j = if C { K } else { K };\nif K ? L {\n@}",
];

/// Each changes the index `V` after it was tested, or while a loop reads it.
const DRIFTS: &[&str] = &[
    "if V~ ? L {\nM\n@}",
    "for r in 0..3 {\nif V~ ? L {\n@}\nM\n}",
    "for r in 0..3 {\nM\nif V~ ? L {\n@}\n}",
    "if V < L {\nfor r in 0..2 {\n@M\n}\n}",
    "while V~ < L && r < 9 {\n@r += 1;\nM\n}",
    "for r in 0..2 {\nfor _ in 0..2 {\nt = t * 3 + V as u32;\n}\nM\n}\nif C {\n@}",
];

/// A variable's start, the part of it that is the index, and a way to add one to that part.
const VARIABLES: &[[&str; 3]] = &[
    ["E", "v", "v += 1;"],
    ["E", "v", "{ let to = &mut v; *to += 1; }"],
    ["(Z, E)", "v.1", "v.1 += 1;"],
    ["(Z, E)", "v.1", "v = (v.1, v.1 + 1);"],
    ["[Z, E]", "v[1]", "v[(r + 1) % 2] += 1;"],
    ["[(Z, E); 2]", "v[0].1", "v[r % 2] = (Z, v[0].1 + 1);"],
];

const CHANGES: &[&str] = &[
    "M",
    "if r == 0 { M }",
    "if t % 2 == 0 { t += 1; } else { M }",
    "for _ in 0..w % 3 { M }",
    "for q in 0..2 { if q == w % 2 { M } }",
    "loop { M break; }",
];

const ACCESSES: &[&str] = &[
    "a[(E~) as usize]",
    "a[(E~) as usize]",
    "a[E as usize]",
    "a[E as usize]",
    "a[(L~ - E) as usize]",
    "a[..(E~) as usize].len() as u32",
    "a[(E~) as usize..].len() as u32",
    "(60 / (L~ - E)) as u32",
];

/// Writes one probe.
struct Prober<'a> {
    rng: &'a mut Rng,
    ty: Ty,
}

impl Generator {
    /// Logs what one of several probes reads from `few`, at a counter or an argument.
    pub fn probes(&mut self) -> Option<Node> {
        let counter = self.scope.axes.last()?.text.clone();
        if !self.scope.is_kernel_body() || self.scope.is_outer() || self.probes > 0 {
            return None;
        }
        self.probes = PROBES;
        self.traits.may_outgrow_usize = true;
        self.needs
            .work
            .push(self.scope.volume * Volume::constant(10));
        let probe = |number| {
            let ty = self
                .rng
                .pick(&[Ty::Usize, Ty::Usize, Ty::Usize, Ty::U32, Ty::I32]);
            Prober {
                rng: &mut self.rng,
                ty,
            }
            .probe(number)
        };
        let probes = Node::list((0..PROBES).map(probe).collect(), "");
        let read = self.name("t");
        let head = format!("let (a, i, w) = (few, {counter}, d % 7);\nlet mut t = 1u32;");
        let log = self.logged(&read);
        Some(Node::statement(
            format!("let {read} = {{\n{head}\n@t\n}};\n{log}"),
            [probes],
        ))
    }
}

impl Prober<'_> {
    fn probe(&mut self, number: usize) -> Node {
        let subject = self.rng.pick(&["i", "i", "w"]);
        let index = self.index(&format!("({subject} as {})", self.ty));
        let text = format!("if m % {PROBES} == {number} {{\n@}}");
        Node::statement(text, [self.around(&index, true)])
    }

    fn index(&mut self, subject: &str) -> String {
        let template = self.rng.pick(INDICES);
        self.fill(template, subject)
    }

    /// Something that bears on the index, with the access inside.
    fn around(&mut self, index: &str, is_outermost: bool) -> Node {
        let (template, inner_index) = match self.rng.u32(..if is_outermost { 10 } else { 5 }) {
            0..5 => (self.rng.pick(GUARDS).to_owned(), index.to_owned()),
            5..8 => (self.rng.pick(BINDERS).to_owned(), self.index("j")),
            _ => {
                let [start, part, step] = self.rng.pick(VARIABLES);
                let change = self.rng.pick(CHANGES).replace('M', step);
                let drift = self
                    .rng
                    .pick(DRIFTS)
                    .replace('M', &change)
                    .replace(['V', 'E'], part);
                (
                    format!("let (mut v, mut r) = ({start}, 0usize);\n{drift}"),
                    part.to_owned(),
                )
            }
        };
        let inner = if is_outermost && self.rng.percent(25) {
            self.around(&inner_index, false)
        } else {
            let access = self.rng.pick(ACCESSES);
            Node::statement(
                format!(
                    "t = t.rotate_left(5) ^ {};",
                    self.fill(access, &inner_index)
                ),
                [],
            )
        };
        Node::statement(self.fill(&template, index), [inner])
    }

    fn fill(&mut self, template: &str, index: &str) -> String {
        let ty = self.ty.clone();
        let meaning = |letter| match letter {
            'E' => index.to_owned(),
            'L' => format!("(a.len() as {ty})"),
            'N' => {
                let near = self.rng.pick(&["L", "L", "L + 1", "L.max(1) - 1"]);
                self.fill(near, index)
            }
            'W' => format!("(w as {ty})"),
            'Z' => ty.filled_with(0),
            'K' => ty.filled_with(self.rng.u32(1..5)),
            '~' => self
                .rng
                .pick(&["", "", "", "", " + 1", " + 1", " - 1"])
                .into(),
            '?' => self
                .rng
                .pick(&["<", "<", "<=", "<=", ">", ">=", ">=", "==", "!="])
                .into(),
            'C' => {
                let condition = self.rng.pick(CONDITIONS);
                format!("({})", self.fill(condition, index))
            }
            other => other.to_string(),
        };
        template.chars().map(meaning).collect()
    }
}
