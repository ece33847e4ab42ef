//! What loops run over, other than slices: ranges up to sizes, triangles, odd short ranges and the cells of a grid.

use super::Generator;
use super::features::Feature;
use super::iterators::Chain;
use super::scope::{Access, Axis, Extent, Place};
use super::signature::FIELDS;
use super::sizes::{Size, Volume};
use crate::Choose;
use crate::tree::Node;
use crate::types::Ty;

impl Generator {
    /// The sizes for the loops of a nest, from the outermost.
    pub fn new_plan(&mut self) -> Vec<Size> {
        let mut sizes = Vec::from(Size::arguments());
        self.rng.shuffle(&mut sizes);
        sizes.truncate(self.rng.pick(&[1, 2, 2, 2, 3, 3]));
        match self.rng.u32(..10) {
            0 | 1 if sizes.len() < 3 => sizes.push(self.small_size()),
            2 if sizes.len() > 1 => {
                let flat = Size::product(&sizes[..2]);
                sizes.splice(..2, [flat]);
            }
            _ => {}
        }
        sizes
    }

    pub fn small_size(&mut self) -> Size {
        Size::constant(self.rng.pick(&[2, 3, 3, 3, 4, 4, 6, 9, 17]))
    }

    /// The size for a loop that starts here.
    pub fn next_size(&mut self) -> Size {
        let outer = self
            .rng
            .choice(&self.scope.axes)
            .map(|axis| axis.bound.clone());
        match outer.filter(Size::has_name) {
            Some(size) if self.chance(Feature::Triangles, 35) => size,
            _ if !self.scope.plan.is_empty() && self.rng.percent(92) => self.scope.plan.remove(0),
            _ if self.scope.in_kernel && self.scope.loop_depth < 3 && self.rng.percent(50) => {
                self.rng.pick(&Size::arguments())
            }
            _ => self.small_size(),
        }
    }

    pub fn range(&mut self) -> Chain {
        let slice =
            self.place(|place| place.is_indexed() && !matches!(place.extent, Extent::Exactly(_)));
        // A loop over a long buffer inside another would leave room for none but the smallest sizes.
        let slice =
            slice.filter(|place| self.scope.loop_depth == 0 || place.bound() != Size::long());
        let odd = if self.features.is_plain { 2 } else { 35 };
        let chain = match slice {
            Some(slice)
                if self
                    .rng
                    .percent(if slice.extent == Extent::Long { 12 } else { 45 }) =>
            {
                let name = self.name("j");
                let axis = Axis {
                    within: Some(slice.root.clone()),
                    ..Axis::new(&name, &slice.bound())
                };
                let code = Node::text(format!("(0..{})", slice.len()));
                Chain::counting(code, &name, &Ty::Usize, slice.bound().volume).along(axis)
            }
            _ if self.rng.percent(odd) => self.odd_range(),
            _ => {
                let size = self.next_size();
                self.range_to(&size)
            }
        };
        match self.rng.u32(..if self.features.is_plain { 30 } else { 8 }) {
            _ if self.scope.trusted_axes.is_some() => chain,
            0 => chain.then(".rev()", []),
            1 => chain.then(".step_by(2)", []),
            2 => chain.then(".rev().step_by(3)", []),
            _ => chain,
        }
    }

    /// Some stretch of `0..size`.
    pub fn range_to(&mut self, size: &Size) -> Chain {
        let name = self.name("j");
        let mut axis = Axis::new(&name, size);
        let mut ty = Ty::Usize;
        let mut ends = Vec::new();
        let outer = self.scope.axes.iter().rfind(|outer| outer.bound == *size);
        let text = match (outer.map(|outer| outer.text.clone()), self.rng.u32(..24)) {
            // Under a promise, an inner counter must visibly take the same values in every iteration.
            _ if self.scope.trusted_axes.is_some() => format!("0..{size}"),
            (Some(outer), _) if self.chance(Feature::Triangles, 80) => {
                let text = self.rng.pick(&["0..C", "0..C + 1", "C..S", "C + 1..S"]);
                text.replace('C', &outer).replace('S', &size.to_string())
            }
            (_, 0..12) if self.scope.positive.contains(size) => format!("0..{size} - 1"),
            (_, 0..10) if self.features.has(Feature::Stencils) => {
                axis.has_margin = true;
                format!("1..{size}.saturating_sub(1)")
            }
            (_, 0) => format!("1..{size}"),
            (_, 1) => {
                ends.push(self.expression(&Ty::Usize, 2));
                self.rng
                    .pick(&["0..@.min(S)", "@ % 3..S"])
                    .replace('S', &size.to_string())
            }
            (_, 2) if self.scope.in_kernel => {
                format!("0..(keys[{}] as usize).min({size})", self.affine())
            }
            (_, 3 | 4) => {
                ty = self.rng.pick(&[Ty::U32, Ty::I32]);
                axis.text = format!("({name} as usize)");
                format!("0..{size} as {ty}")
            }
            _ => format!("0..{size}"),
        };
        Chain::counting(
            Node::frame(format!("({text})"), ends),
            &name,
            &ty,
            size.volume,
        )
        .along(axis)
    }

    /// A range of any integer with computed ends, which may lie below zero or at the end of the type.
    fn odd_range(&mut self) -> Chain {
        let (name, mut ty) = (self.name("j"), self.integer());
        let axis = Axis::new(format!("({name} as usize)"), &Size::constant(6));
        let (text, count, axis) = match self.rng.u32(..7) {
            0 => (format!("(0..{}{ty})", self.rng.u32(..6)), 6, Some(axis)),
            1 => ("(@ % 3..=@ % 5)".into(), 7, None),
            2 if ty != Ty::Usize => (format!("(@.max({ty}::MAX - 3)..={ty}::MAX)"), 4, None),
            3 if self.scope.loop_depth == 0 => {
                ty = Ty::I32;
                ("(-3..@ % 200)".into(), 100, None)
            }
            _ => ("(0..@ % 6)".into(), 6, Some(axis)),
        };
        let ends = Vec::from_iter(text.matches('@').map(|_| self.expression(&ty, 1)));
        let mut chain =
            Chain::counting(Node::frame(text, ends), &name, &ty, Volume::constant(count));
        chain.axes.extend(axis);
        chain
    }

    /// The cells of the fields. An iteration has its own of one, and reads neighbours in the other.
    pub fn cells(&mut self) -> Chain {
        let (cell, ty) = (self.name("e"), self.cell_type());
        let mut fields = FIELDS;
        self.rng.shuffle(&mut fields);
        let [written, read] = fields;
        let at = |field: &str, offset: &str, access| Place {
            text: format!("{field}[{cell}{offset}]"),
            ..Place::variable(field, &ty, access)
        };
        let mut places = vec![at(written, "", Access::Write)];
        for _ in 0..self.rng.u32(1..4) {
            let offset = [(); 2].map(|()| self.rng.pick(&[-2, -1, -1, 0, 0, 0, 1, 1]));
            places.push(at(read, &format!(" + {offset:?}"), Access::Read));
        }
        let code = Node::text(format!("{written}.grid().cells()"));
        Chain::new(
            code,
            &cell,
            places,
            Size::product(&Size::arguments()[..2]).volume,
        )
    }
}
