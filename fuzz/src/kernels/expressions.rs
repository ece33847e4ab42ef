//! Expressions of a given type, and the places that they read.

use super::scope::{Access, Place};
use super::{Generator, PARTIAL, TOTAL};
use crate::Choose;
use crate::tree::Node;
use crate::types::Ty;

impl Generator {
    pub fn expression(&mut self, ty: &Ty, depth: u32) -> Node {
        let Some(depth) = depth.checked_sub(1).filter(|_| self.rng.percent(85)) else {
            return self.leaf(ty, 0);
        };
        let found = match self.rng.u32(..24) {
            _ if self.fuel > 0 && self.rng.percent(self.effects) => {
                Some(self.with_effects(ty, depth))
            }
            0..2 => {
                let parts = [
                    self.expression(&Ty::Bool, depth + 1),
                    self.expression(ty, depth),
                    self.expression(ty, depth),
                ];
                Some(Node::value(ty, "(if @ { @ } else { @ })", parts))
            }
            2..5 => self.call(Some(ty), depth),
            5..7 => Some(self.leaf(ty, depth)),
            7..9 => self.assembled(ty, depth),
            9 if *ty == Ty::Bool => Some(self.matches(depth)),
            9 if depth > 0 => Some(Node::value(
                ty,
                "(@)",
                [self.choice(1, |this| this.expression(ty, depth - 1))],
            )),
            10 if self.fuel > 0 => self.consumer(ty),
            11 => Some(self.option_method(ty, depth)),
            18 if depth > 0 => Some(self.generic_call(ty, depth - 1)),
            12..15 if matches!(ty, Ty::Option(_)) && self.fuel > 0 => self.consumer(ty),
            12..18 if matches!(ty, Ty::Option(_)) => self
                .element_if_any(ty)
                .or_else(|| Some(self.option_method(ty, depth))),
            _ => None,
        };
        let found = found
            .or_else(|| self.operation(ty, depth))
            .or_else(|| self.assembled(ty, depth));
        found.unwrap_or_else(|| self.leaf(ty, depth))
    }

    fn operation(&mut self, ty: &Ty, depth: u32) -> Option<Node> {
        let table = if self.is_risky() { &PARTIAL } else { &TOTAL };
        // Each line about vectors gives many operations, which would crowd out the others.
        let vectors = ty != ty.scalar() || self.rng.percent(20);
        let fitting = table.iter().filter(|it| {
            it.result == *ty && (vectors || it.operands[0] == *it.operands[0].scalar())
        });
        let is_in_use = |it: &Ty| it.scalar() == ty.scalar() || self.scalars.contains(it.scalar());
        let operation = self.rng.choice(Vec::from_iter(
            fitting.filter(|it| it.operands.iter().all(is_in_use)),
        ))?;
        let operands = Vec::from_iter(
            operation
                .operands
                .iter()
                .map(|operand| self.expression(operand, depth)),
        );
        Some(Node::value(ty, &operation.text, operands))
    }

    fn assembled(&mut self, ty: &Ty, depth: u32) -> Option<Node> {
        if let Some((text, fields)) = self
            .rng
            .choice(ty.variants())
            .filter(|(text, _)| *text != "None")
        {
            return Some(Node::value(
                ty,
                text,
                fields.iter().map(|field| self.expression(field, depth)),
            ));
        }
        if let (Ty::Array(element, len), true) = (ty, self.rng.percent(30)) {
            return Some(Node::value(
                ty,
                format!("[@; {len}]"),
                [self.expression(element, depth)],
            ));
        }
        let parts = Vec::from_iter(
            ty.parts()
                .iter()
                .map(|(_, part)| self.expression(part, depth.min(1))),
        );
        (!parts.is_empty())
            .then(|| Node::value(ty, ty.assemble(&vec!["@".into(); parts.len()]), parts))
    }

    fn element_if_any(&mut self, ty: &Ty) -> Option<Node> {
        let fits = |it: &Place| it.is_readable() && (it.is_whole_slice() || it.is_array());
        let place = self
            .place(|it| fits(it) && it.element().optional() == *ty)
            .filter(|_| self.rng.bool())?;
        self.scoped(|this| {
            let mut parts = vec![this.sub_slice(&place, Access::Read, 0)];
            this.scope.lend(&place.root, Access::Read);
            let method = this.rng.pick(&["get(@)", "get(@)", "first()", "last()"]);
            parts.extend(method.contains('@').then(|| this.expression(&Ty::Usize, 1)));
            Some(Node::value(ty, format!("@.{method}.copied()"), parts))
        })
    }

    fn with_effects(&mut self, ty: &Ty, depth: u32) -> Node {
        self.scoped(|this| match this.rng.u32(..6) {
            0 => {
                let label = this.name("'l");
                this.scope
                    .jumps
                    .push((format!("break {label}"), Some(ty.clone())));
                let parts = [this.statements(2, depth + 1), this.expression(ty, depth)];
                Node::value(ty, format!("({label}: {{\n@@ }})"), parts)
            }
            1 => this.loop_with_value(ty, depth),
            2 if !this.scope.jumps.is_empty() => {
                let parts = [
                    this.expression(&Ty::Bool, depth + 1),
                    this.expression(ty, depth),
                    this.jump(depth),
                ];
                Node::value(ty, "(if @ { @ } else { @ })", parts)
            }
            _ => Node::value(
                ty,
                "({\n@@ })",
                [this.statements(2, depth), this.expression(ty, depth)],
            ),
        })
    }

    fn leaf(&mut self, ty: &Ty, depth: u32) -> Node {
        if let (Ty::Usize, true, Some(slice)) =
            (ty, self.rng.percent(10), self.place(Place::is_indexed))
        {
            return Node::value(ty, format!("{}.len()", slice.root), []);
        }
        match self
            .place(|it| it.is_readable() && it.ty.contains(ty))
            .filter(|_| self.rng.percent(85))
        {
            Some(place) => Node::value(ty, "@", [self.path(&place, ty, depth)]),
            None => Node::value(ty, ty.literal(&mut self.rng), []),
        }
    }

    /// The place, or a part of it that has type `wanted`, with its indices.
    pub fn path(&mut self, place: &Place, wanted: &Ty, depth: u32) -> Node {
        let index = place
            .is_indexed()
            .then(|| self.index(&format!("{}.len()", place.root), depth));
        let (mut path, mut ty) = (Node::frame(&place.text, index), place.ty.clone());
        while ty != *wanted {
            let parts = Vec::from_iter(
                ty.parts()
                    .into_iter()
                    .filter(|(_, part)| part.contains(wanted)),
            );
            let (selector, part) = self.rng.pick(&parts);
            path = match ty {
                Ty::Array(_, len) if self.rng.bool() => {
                    Node::frame("@[@]", [path, self.index(&len.to_string(), depth)])
                }
                _ => Node::frame(format!("@{selector}"), [path]),
            };
            ty = part;
        }
        path
    }

    /// The type or, more often than not, that of some part of it.
    pub fn some_part(&mut self, ty: &Ty) -> Ty {
        match self.rng.choice(ty.parts()) {
            Some((_, part)) if self.rng.percent(65) => self.some_part(&part),
            _ => ty.clone(),
        }
    }

    pub fn index(&mut self, len: &str, depth: u32) -> Node {
        // An index may itself read an element, so most have to be plain for that to end.
        let plain = self.place(|it| it.is_readable() && it.ty == Ty::Usize && !it.is_indexed());
        let index = match plain {
            _ if depth > 0 || self.rng.percent(15) => self.expression(&Ty::Usize, depth.max(1)),
            Some(place) if self.rng.percent(75) => Node::value(&Ty::Usize, place.text, []),
            _ => Node::value(&Ty::Usize, Ty::Usize.literal(&mut self.rng), []),
        };
        let text = match self.rng.u32(..4) {
            _ if self.is_risky() => self.rng.pick(&["@", "@ + 1", "@ * 2"]).into(),
            0 => format!("@.min({len} - 1)"),
            _ => format!("@ % {len}"),
        };
        Node::value(&Ty::Usize, format!("({text})"), [index])
    }
}
