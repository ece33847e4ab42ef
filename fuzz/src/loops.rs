//! Writes loops that read and write one buffer at small random indices, for the race check to accept or refuse.

use fastrand::Rng;

use crate::Choose;
use crate::tree::Node;
use crate::types::Ty;

/// Loops that people write and that are safe, with `W(index)` for a store and `R(index)` for a load.
const USUAL: &[&str] = &[
    "for i in 0..n { R(i) W(i) }",
    "for i in 0..n { W(2 * i) W(2 * i + 1) }",
    "for i in 0..n { R(2 * i + 1) W(2 * i) }",
    "for i in 0..n { W(i * w + h) }",
    "for i in 0..n { R(i) W(i + n) }",
    "for i in 0..n { R(n) W(i) }",
    "for i in 1..n { R(0) W(i) }",
    "for i in 0..n { W(n - 1 - i) }",
    "for i in (0..n).rev() { W(i + w) }",
    "for i in (0..n).step_by(2) { R(i + 1) W(i) }",
    "for i in 0..n { for j in 0..w { R(i * w + j) W(i * w + j) } }",
    "for i in 0..n { for j in 1..w { R(i * w + j - 1) W(i * w + j) } }",
    "for i in 0..n { for j in 0..w { W(j * n + i) } }",
    "for i in 0..n { for j in 0..w { for l in 0..h { W((i * w + j) * h + l) } } }",
    "for i in 0..n { for j in 0..w { for l in 0..3 { W(3 * (i * w + j) + l) } } }",
    "for i in 0..n { for j in 0..w { W((i + 1) * (w + 2) + j + 1) } }",
    "for i in 0..n { for j in 0..w { W(i * (w + h) + j) } }",
    "for i in 0..n { for j in 0..=i { W(i * n + j) } }",
    "for i in 0..n { for j in i * w..(i + 1) * w { W(j) } }",
    "for i in 0..n { W(i * n + i) }",
    "for i in 0..n * w { W(i % w * n + i / w) }",
    "for i in 0..n * w { W(i / w * (w + 1) + i % w) }",
    "for i in 0..n / 2 { R(i) R(n - 1 - i) W(i) W(n - 1 - i) }",
    "for i in 0..x.len() / 2 { R(i) W(x.len() - 1 - i) W(i) }",
    "for i in 0..w { R(i + w) W(i) }",
    "for i in 0..n as u32 { for j in 0..w as u32 { W((i * w as u32 + j) as usize) } }",
    "for i in 0..n as i32 { for j in 0..w as i32 { W((i * w as i32 + j) as usize) } }",
    "for i in -2..n as i32 { W((i + 2) as usize) }",
    "for i in 0..n { W(i << 1) }",
    "for i in 0..n { W((i + w) % n) }",
    "for i in 0..n { W(i ^ 1) }",
    "for i in 0..n { if i % 2 == 0 { R(i + 1) W(i) } }",
    "for i in 0..n { if i == 0 { W(n) } W(i) }",
    "for i in 0..n { for j in 0..i { R(i * n + j) W(j * n + i) } }",
];

/// Stands where an iteration of the outermost loop starts.
pub const ITERATION: &str = "/* iteration */";

/// Neither is an update, and what is stored differs between iterations, so that every meeting is a race.
const LOAD: &str = "t = t.rotate_left(5) ^ x[@];";
const STORE: &str = "let at = @; x[at] = (t ^ i as u32).rotate_left(1);";

/// Each of the usual loops, as it is listed and as code.
pub fn usual() -> impl Iterator<Item = (&'static str, Node)> {
    let expand = |text: &str, mark: &str, access: &str| {
        let mut pieces = text.split(mark);
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |text, piece| {
            let mut open = 1;
            let end = piece.find(|it| {
                open += i32::from(it == '(') - i32::from(it == ')');
                open == 0
            });
            let (index, rest) = piece.split_at(end.expect("brackets match"));
            text + &access.replace('@', index) + &rest[1..]
        })
    };
    USUAL.iter().map(move |&form| {
        let text = expand(&expand(form, "W(", STORE), "R(", LOAD);
        (
            form,
            Node::text(text.replacen('{', &format!("{{ {ITERATION} let mut t = 1u32;"), 1)),
        )
    })
}

struct Generator {
    rng: Rng,
    /// The type of all counters and index arithmetic.
    ty: Ty,
    /// The counters in scope, each with the end of its range.
    counters: Vec<(&'static str, Node)>,
    /// The last index, since accesses that are nearly alike make the close calls.
    last: Option<Node>,
}

pub fn generate(seed: u64) -> Node {
    let mut rng = Rng::with_seed(seed);
    let ty = rng.pick(&[Ty::Usize, Ty::Usize, Ty::U32, Ty::I32]);
    let mut generator = Generator {
        rng,
        ty,
        counters: Vec::new(),
        last: None,
    };
    let (range, body) = generator.repeat("i");
    Node::frame(
        format!("for i in @ {{\n{ITERATION} let mut t = 1u32;\n@}}\n"),
        [range, body],
    )
}

impl Generator {
    fn number(&self, text: impl Into<String>, operands: impl IntoIterator<Item = Node>) -> Node {
        Node::value(&self.ty, text, operands)
    }

    fn repeat(&mut self, counter: &'static str) -> (Node, Node) {
        let end = match self.rng.u32(..8) {
            0..5 if counter == "i" => self.number(format!("(n as {})", self.ty), []),
            0 => self.counter(),
            _ => self.size(true),
        };
        let start = if self.rng.percent(75) {
            self.number(self.ty.filled_with(0), [])
        } else {
            self.size(true)
        };
        let text = self.rng.pick(&[
            "@..@",
            "@..@",
            "@..@",
            "@..@",
            "@..=@",
            "(@..@).rev()",
            "(@..@).step_by(2)",
        ]);
        self.counters.push((counter, end.clone()));
        let body = (0..self.rng.pick(&[1, 1, 1, 2]))
            .map(|_| self.statement())
            .collect();
        self.counters.pop();
        self.last = None;
        (Node::frame(text, [start, end]), Node::list(body, ""))
    }

    fn statement(&mut self) -> Node {
        match self.rng.u32(..10) {
            0..4 if self.counters.len() < 3
                && self.rng.percent(90 / self.counters.len() as u32) =>
            {
                let counter = ["i", "j", "l"][self.counters.len()];
                let (range, body) = self.repeat(counter);
                Node::statement(format!("for {counter} in @ {{\n@}}"), [range, body])
            }
            4 => Node::statement("if @ {\n@}", [self.guard(), self.statement()]),
            5 if self.rng.bool() => Node::statement(
                "if @ {\n@} else {\n@}",
                [self.guard(), self.statement(), self.statement()],
            ),
            5 => Node::statement("if @ { continue; }\n@", [self.guard(), self.statement()]),
            6..8 => Node::statement(format!("{LOAD}\n{STORE}"), [self.index(), self.index()]),
            _ => Node::statement(STORE, [self.index()]),
        }
    }

    fn guard(&mut self) -> Node {
        let text = self.rng.pick(&[
            "@ < @",
            "@ < @",
            "@ >= @",
            "@ == @",
            "@ != @",
            "@ + 1 < @",
            "@ % 2 == @ % 2",
            "2 * @ <= @",
        ]);
        let right = if self.rng.percent(25) {
            self.counter()
        } else {
            self.size(true)
        };
        Node::frame(text, [self.counter(), right])
    }

    fn counter(&mut self) -> Node {
        let name = self
            .rng
            .choice(&self.counters)
            .map_or("1", |(name, _)| name);
        self.number(name, [])
    }

    /// A value that is the same in all iterations. Only a bounded one can end a range.
    fn size(&mut self, bounded: bool) -> Node {
        let ty = self.ty.clone();
        match self.rng.u32(..14) {
            0..4 => Node::value(&ty, ty.filled_with(self.rng.u32(1..5)), []),
            4 => {
                let text = self.rng.pick(&[
                    "(@ + @)",
                    "(@ * @)",
                    "(@ - @.min(1))",
                    "(@ / @.max(1))",
                    "@.min(@)",
                    "@.max(@)",
                ]);
                let text = if bounded && text.contains('-') {
                    "@.saturating_sub(@)"
                } else {
                    text
                };
                Node::value(&ty, text, [self.size(bounded), self.size(bounded)])
            }
            5 if !bounded && ty != Ty::Usize => Node::value(
                &ty,
                self.rng
                    .pick(&["(d as #)", "(d as #)", "(1# << 31)"])
                    .replace('#', &ty.to_string()),
                [],
            ),
            5 if !bounded => self.number("x.len()", []),
            _ => Node::value(
                &ty,
                format!("({} as {ty})", self.rng.pick(&["n", "w", "w", "h"])),
                [],
            ),
        }
    }

    fn index(&mut self) -> Node {
        let mut index = self
            .last
            .clone()
            .filter(|_| self.rng.percent(80))
            .unwrap_or_else(|| self.mixed_radix());
        self.last = Some(index.clone());
        while self.rng.percent(35) {
            index = self.disturbed(index);
        }
        Node::frame("@ as usize", [index])
    }

    /// The counters as the digits of a number, mostly with the radices that keep them apart.
    fn mixed_radix(&mut self) -> Node {
        let mut digits = self.counters.clone();
        if self.rng.percent(30) {
            self.rng.shuffle(&mut digits);
        }
        let mut index = self.number(digits[0].0, []);
        if self.rng.percent(30) {
            index = self.disturbed(index);
        }
        for (name, end) in digits.into_iter().skip(1) {
            let radix = if self.rng.percent(60) {
                end
            } else {
                self.size(false)
            };
            index = self.number("(@ * @ + @)", [index, radix, self.number(name, [])]);
        }
        index
    }

    fn disturbed(&mut self, index: Node) -> Node {
        let size = self.size(false);
        let (text, operands) = match self.rng.u32(..14) {
            0..3 => ("(@ + @)", vec![index, size]),
            3..5 => ("(@ * @)", vec![index, size]),
            5 => ("(@ - @)", vec![index, size]),
            6 => ("(@ + 20 - @)", vec![size, index]),
            7 => (
                self.rng.pick(&[
                    "(@ / @)",
                    "(@ % @)",
                    "@.min(@)",
                    "(@ ^ @)",
                    "(@ & @)",
                    "(@ >> (@ & 1))",
                    "(@ << (@ & 31))",
                ]),
                vec![index, size],
            ),
            8 => (
                self.rng.pick(&["(@ + @)", "(@ * @)", "(@ + 9 - @)"]),
                vec![index, self.counter()],
            ),
            9 => ("(if @ { @ } else { @ })", vec![self.guard(), index, size]),
            10 => ("(@ * 2 + 1)", vec![index]),
            _ => {
                let text = self
                    .rng
                    .pick(&["(@ / @ * @ + @ % @)", "(@ % @ * @ + @ / @)"]);
                let divisor = if self.rng.percent(85) {
                    size.clone()
                } else {
                    self.size(false)
                };
                (
                    text,
                    vec![index.clone(), size, self.size(false), index, divisor],
                )
            }
        };
        self.number(text, operands)
    }
}
