//! Patterns, and all that tests them: `match`, `if let`, `let else` and `matches!`.

use super::Generator;
use super::scope::{Access, Place};
use crate::Choose;
use crate::tree::{AT, Node, filled};
use crate::types::Ty;

impl Generator {
    /// A pattern that may fail. The names that it binds enter the scope.
    pub fn pattern(&mut self, ty: &Ty, depth: u32) -> String {
        let parts = |this: &mut Self, types: Vec<Ty>| {
            Vec::from_iter(types.iter().map(|ty| match this.rng.u32(..5) {
                0 => "_".into(),
                1..3 if depth > 0 => this.pattern(ty, depth - 1),
                _ => this.bind(None, ty),
            }))
        };
        match ty {
            Ty::Bool => self.rng.bool().to_string(),
            _ if ty.is_integer() && self.rng.percent(25) => {
                format!("{} {AT} ({})", self.bind(None, ty), self.numbers(ty))
            }
            _ if ty.is_integer() => format!("({})", self.numbers(ty)),
            Ty::Shape | Ty::Option(_) => {
                let (text, types) = self.rng.pick(&ty.variants());
                filled(text, parts(self, types))
            }
            Ty::Tuple(_) | Ty::Array(..) | Ty::Struct(_) => ty.assemble(&parts(
                self,
                ty.parts().into_iter().map(|(_, part)| part).collect(),
            )),
            _ => "_".into(),
        }
    }

    /// Literals and ranges, which may overlap.
    fn numbers(&mut self, ty: &Ty) -> String {
        let count = self.rng.pick(&[1, 1, 2, 3]);
        let alternative = |_| {
            let low = self.rng.i32(if ty.is_signed() { -3 } else { 0 }..6);
            let high = low + self.rng.i32(1..4);
            match self.rng.u32(..8) {
                0 => format!("{low}..={high}"),
                1 => format!("{low}..{high}"),
                2 => format!("{high}.."),
                3 => format!("..={low}"),
                4 if *ty != Ty::Usize => format!("{ty}::{}", self.rng.pick(&["MIN", "MAX"])),
                _ => low.to_string(),
            }
        };
        Vec::from_iter((0..count).map(alternative)).join(" | ")
    }

    /// A value to test. It is a copy unless `in_place`, so that guards may change what it came from.
    fn scrutinee(&mut self, in_place: bool, depth: u32) -> (Ty, Node) {
        let has_variants = |place: &Place| place.is_readable() && !place.ty.variants().is_empty();
        let ty = match (self.rng.u32(..6), self.place(has_variants)) {
            (0..2, Some(place)) => place.ty,
            (0, _) => Ty::Shape,
            (1, _) => self.ty(0).optional(),
            (2, _) => self.ty(1),
            (3, _) => Ty::Tuple(vec![self.integer(), self.scalar()]),
            _ => self.integer(),
        };
        let text = match in_place {
            _ if ty.is_integer() && self.rng.bool() => "(@ % 7)",
            true => "@",
            false => "({ @ })",
        };
        let value = self.expression(&ty, depth);
        (ty, Node::frame(text, [value]))
    }

    /// A pattern and perhaps its guard, which may not change what the pattern binds.
    fn guarded(&mut self, ty: &Ty, in_place: bool) -> Node {
        let outer = self.scope.roots();
        let pattern = match ty {
            // Only a whole arm may bind names in alternatives.
            Ty::Shape if self.rng.percent(25) => {
                format!(
                    "Shape::Line({0}) | Shape::Grid {{ side: {0}, .. }}",
                    self.bind(None, &Ty::I32)
                )
            }
            _ => self.pattern(ty, 1),
        };
        if self.rng.percent(65) {
            return Node::text(pattern);
        }
        let guard = self.scoped(|this| {
            this.scope.freeze(|root| in_place || !outer.contains(root));
            this.scope.closures.retain(|closure| !closure.mutates);
            this.expression(&Ty::Bool, 2)
        });
        Node::frame(pattern + " if @", [guard])
    }

    /// A `match` or an `if let`, with what `arm` writes in each branch.
    pub fn choice(&mut self, depth: u32, arm: impl Fn(&mut Self) -> Node) -> Node {
        let in_place = self.rng.bool();
        let (ty, value) = self.scrutinee(in_place, depth);
        if self.rng.percent(30) {
            let (pattern, then) = self.scoped(|this| (this.pattern(&ty, 1), arm(this)));
            let text = format!("if let {pattern} = @ {{\n@}} else {{\n@}}");
            return Node::frame(text, [value, then, self.scoped(&arm)]);
        }
        let count = self.rng.u32(1..4);
        let write = |this: &mut Self| {
            Node::statement("@ => {\n@}", [this.guarded(&ty, in_place), arm(this)])
        };
        let arms = Node::list((0..count).map(|_| self.scoped(write)).collect(), "");
        Node::frame(
            "match @ {\n@_ => {\n@}\n}",
            [value, arms, self.scoped(&arm)],
        )
    }

    pub fn matches(&mut self, depth: u32) -> Node {
        let (ty, value) = self.scrutinee(true, depth);
        Node::value(
            &Ty::Bool,
            "matches!(@, @)",
            [value, self.scoped(|this| this.guarded(&ty, true))],
        )
    }

    pub fn let_else(&mut self) -> Option<Node> {
        if self.scope.jumps.is_empty() || self.scope.loop_depth == 0 {
            return None;
        }
        let ((ty, value), jump) = (self.scrutinee(true, 1), self.jump(1));
        let text = format!("let {} = (@) else {{ @; }};", self.pattern(&ty, 1));
        Some(Node::statement(text, [value, jump]))
    }

    /// The pattern that lends a part of an enum to be changed, if `ty` is one.
    pub fn lending_pattern(&mut self, ty: &Ty) -> Option<String> {
        let (text, types) = self.rng.choice(Vec::from_iter(
            ty.variants()
                .into_iter()
                .filter(|(_, types)| !types.is_empty()),
        ))?;
        let names = Vec::from_iter(types.iter().map(|_| self.name("r")));
        self.scope.places.extend(
            names
                .iter()
                .zip(&types)
                .map(|(name, ty)| Place::reference(name, ty, Access::Write)),
        );
        Some(filled(text, names))
    }
}
