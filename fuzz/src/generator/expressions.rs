//! Expressions of a given type, and the places that they read.

use super::Generator;
use super::features::Feature::{Branches, Calls, Compounds, Matches, Stencils, WideUsize};
use super::operations::{self, Operation};
use super::scope::{Access, Place};
use crate::Choose;
use crate::tree::Node;
use crate::types::Ty;

impl Generator {
    pub fn expression(&mut self, ty: &Ty, depth: u32) -> Node {
        let goes_on = if self.features.is_plain {
            25 + 15 * depth
        } else {
            85
        };
        let Some(depth) = depth.checked_sub(1).filter(|_| self.rng.percent(goes_on)) else {
            return self.leaf(ty, 0);
        };
        let is_option = matches!(ty, Ty::Option(_));
        let found = match self.rng.u32(..24) {
            _ if self.fuel > 0 && self.rng.percent(self.effects) => {
                Some(self.with_effects(ty, depth))
            }
            _ if self.chance(Stencils, 30)
                && let Some(taps) = self.stencil(ty) =>
            {
                Some(taps)
            }
            0..2 if self.features.has(Branches) => {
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
            9 if !self.features.has(Matches) => None,
            9 if *ty == Ty::Bool => Some(self.matches(depth)),
            9 if depth > 0 => {
                let choice = self.choice(1, |this| this.expression(ty, depth - 1));
                Some(Node::value(ty, "(@)", [choice]))
            }
            10 if self.fuel > 0 => self.consumer(ty),
            19..22 if self.fuel > 0 && self.features.is_plain => self.consumer(ty),
            11 if self.features.has(Compounds) => Some(self.option_method(ty, depth)),
            18 if depth > 0 && self.features.has(Calls) => Some(self.generic_call(ty, depth - 1)),
            12..15 if is_option && self.fuel > 0 => self.consumer(ty),
            12..18 if is_option => self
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
        let table = match () {
            () if self.is_risky() => &operations::PARTIAL,
            () if *ty == Ty::Usize && self.chance(WideUsize, 70) => &operations::WIDE,
            () if self.features.is_plain && self.rng.percent(75) => &operations::PLAIN,
            () => &operations::TOTAL,
        };
        // Each line about vectors gives many operations, which would crowd out the others.
        let vectors = ty != ty.scalar() || self.chance(Compounds, 20);
        // An operand of another type is mostly one that buffers hold, and not a literal.
        let likely = self.scalar();
        let is_in_use = |operand: &Ty| {
            let scalar = operand.scalar();
            match self.features.is_plain {
                true => [ty.scalar(), &likely, &Ty::Bool].contains(&scalar),
                false => scalar == ty.scalar() || self.scalars.contains(scalar),
            }
        };
        let fits = |operation: &&Operation| {
            operation.result == *ty
                && (vectors || operation.operands[0] == *operation.operands[0].scalar())
                && (operation.is_exact_on_nan || !self.traits.has_nan)
                && operation.operands.iter().all(is_in_use)
        };
        let operation = self.rng.choice(Vec::from_iter(table.iter().filter(fits)))?;
        let operands = operation.operands.iter();
        let operands = Vec::from_iter(operands.map(|operand| self.expression(operand, depth)));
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
        let fits = |place: &Place| place.is_readable() && place.as_slice().is_some();
        let place = self
            .place(|place| fits(place) && place.element().optional() == *ty)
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
        if *ty == Ty::Usize && self.rng.percent(15) {
            if self.chance(WideUsize, 70) {
                return Node::value(ty, "(u32::MAX as usize)", []);
            } else if let Some(slice) = self.place(Place::is_indexed) {
                return Node::value(ty, slice.len(), []);
            }
        }
        let fits = |place: &Place| place.is_readable() && place.ty.contains(ty);
        let unread = self.unread.clone();
        let place = match self.place(|place| fits(place) && unread.contains(&place.root)) {
            Some(place) if self.rng.percent(70) => Some(place),
            _ if self.features.is_plain && self.rng.percent(75) => self
                .place(|place| fits(place) && place.is_in_memory())
                .or_else(|| self.place(fits)),
            _ => self.place(fits).filter(|_| self.rng.percent(85)),
        };
        let Some(place) = place else {
            return Node::value(ty, ty.literal(&mut self.rng), []);
        };
        self.unread.retain(|name| *name != place.root);
        Node::value(ty, "@", [self.path(&place, ty, depth)])
    }

    /// The place, or a part of it that has type `wanted`, with its indices.
    pub fn path(&mut self, place: &Place, wanted: &Ty, depth: u32) -> Node {
        let index = place.is_indexed().then(|| self.index_into(place, depth));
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
                    Node::frame("@[@]", [path, self.index(&len.to_string(), true, depth)])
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
}
