//! Indices that are chosen with no care for conflicts. The compiler may refuse such a loop, or have it panic for the
//! arguments with which iterations meet. If it runs, it has to be right.

use fastrand::Rng;

use super::Generator;
use super::scope::{Axis, Extent};
use super::sizes::Size;
use crate::Choose;
use crate::tree::Node;
use crate::types::Ty;

/// An index, and the type of all its arithmetic.
pub type Index = (Node, Ty);

struct Indexer<'a> {
    rng: &'a mut Rng,
    ty: Ty,
    /// The buffer.
    root: &'a str,
    /// The counters in scope, each with the end of its range.
    counters: Vec<(String, Node)>,
}

impl Generator {
    fn indexer<'a>(&'a mut self, root: &'a str) -> Indexer<'a> {
        let ty = match &self.last_wild {
            Some((_, ty)) => ty.clone(),
            None => self.rng.pick(&[Ty::Usize, Ty::Usize, Ty::U32, Ty::I32]),
        };
        let counter = |axis: &Axis| {
            let end = if axis.bound.has_name() {
                axis.bound.to_string()
            } else {
                "w".into()
            };
            (
                format!("({} as {ty})", axis.text),
                Node::value(&ty, format!("({end} as {ty})"), []),
            )
        };
        Indexer {
            counters: self.scope.axes.iter().map(counter).collect(),
            rng: &mut self.rng,
            ty,
            root,
        }
    }

    pub fn wild_index(&mut self, root: &str) -> Node {
        let reach = self
            .scope
            .axes
            .iter()
            .map(|axis| axis.bound.clone())
            .filter(Size::has_name);
        self.needs
            .reach
            .push(Size::product(&Vec::from_iter(reach)).padded().volume);
        // The last one may name counters that have gone since.
        let axes = self.scope.axes.clone();
        let is_in_scope = |word: &str| {
            !word.starts_with('j')
                || axes
                    .iter()
                    .any(|axis| words(&axis.text).any(|own| own == word))
        };
        let last = self.last_wild.clone().map(|(last, _)| last);
        let last =
            last.filter(|last| self.rng.percent(80) && words(&last.to_string()).all(is_in_scope));
        let mut indexer = self.indexer(root);
        let first = last.unwrap_or_else(|| indexer.mixed_radix());
        let mut index = first.clone();
        while indexer.rng.percent(30) {
            index = indexer.disturbed(index);
        }
        self.last_wild = Some((first, indexer.ty));
        Node::frame("(@ as usize)", [index])
    }

    /// A store to the buffer that takes such indices, often under a guard on the counters.
    pub fn wild_access(&mut self) -> Option<Node> {
        let place = self.place(|place| place.extent == Extent::Wild && place.is_writable())?;
        self.unread.push(place.root.clone());
        let store = self.assignment_to(&place);
        Some(match self.rng.u32(..6) {
            0 => Node::statement("if @ {\n@}", [self.indexer(&place.root).guard(), store]),
            1 => {
                let parts = [
                    self.indexer(&place.root).guard(),
                    store,
                    self.assignment_to(&place),
                ];
                Node::statement("if @ {\n@} else {\n@}", parts)
            }
            _ => store,
        })
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric())
}

impl Indexer<'_> {
    fn number(&self, text: impl Into<String>, operands: impl IntoIterator<Item = Node>) -> Node {
        Node::value(&self.ty, text, operands)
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
            .map_or("1", |(name, _)| name)
            .to_owned();
        self.number(name, [])
    }

    /// A value that is the same in all iterations. A `bounded` one is small and not negative.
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
                    .pick(&["((m % 9) as # - 3)", "(m as #)", "(1# << 31)"])
                    .replace('#', &ty.to_string()),
                [],
            ),
            5 if !bounded => self.number(format!("{}.len()", self.root), []),
            _ => Node::value(
                &ty,
                format!("({} as {ty})", self.rng.pick(&["d", "w", "w", "h"])),
                [],
            ),
        }
    }

    /// The counters as the digits of a number, mostly with the radices that keep them apart.
    fn mixed_radix(&mut self) -> Node {
        let mut digits = self.counters.clone();
        if self.rng.percent(30) {
            self.rng.shuffle(&mut digits);
        }
        let mut index = self.number(&digits[0].0, []);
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
