//! Indices: made of the counters in scope, looked up in a buffer, or any expression brought into range.

use super::Generator;
use super::features::Feature;
use super::scope::{Axis, Extent, Place};
use super::sizes::{Size, Volume};
use crate::Choose;
use crate::tree::Node;
use crate::types::Ty;

impl Generator {
    /// An index into a place that takes one.
    pub fn index_into(&mut self, place: &Place, depth: u32) -> Node {
        if place.extent == Extent::Wild {
            return self.wild_index(&place.root);
        }
        let regular = if self.features.is_plain { 94 } else { 50 };
        let text = match self.rng.u32(..100) {
            0..6 => self.looked_up(place),
            0..70 if place.root == "TABLE" => self.looked_up(place),
            chance if chance < regular => self.regular(place),
            _ => None,
        };
        match text {
            Some(text) => Node::value(&Ty::Usize, text, []),
            // Past the end of an iteration's own elements lie those of the next.
            None => self.index(&place.len(), place.is_whole_slice(), depth),
        }
    }

    /// Any expression, brought below `len`. It may fail to be only if it `is_checked`.
    pub fn index(&mut self, len: &str, is_checked: bool, depth: u32) -> Node {
        // An index may itself read an element, so most have to be plain for that to end.
        let plain =
            self.place(|place| place.is_readable() && place.ty == Ty::Usize && !place.is_indexed());
        let index = match plain {
            _ if depth > 0 || self.rng.percent(15) => self.expression(&Ty::Usize, depth.max(1)),
            Some(place) if self.rng.percent(75) => Node::value(&Ty::Usize, place.text, []),
            _ => Node::value(&Ty::Usize, Ty::Usize.literal(&mut self.rng), []),
        };
        let text = match self.rng.u32(..4) {
            _ if is_checked && self.is_risky() => self.rng.pick(&["@", "@ + 1", "@ * 2"]).into(),
            0 => format!("@.min({len} - 1)"),
            _ => format!("@ % {len}"),
        };
        Node::frame(format!("({text})"), [index])
    }

    /// An index from a buffer. It is in range, though no compiler can know.
    pub fn looked_up(&mut self, place: &Place) -> Option<String> {
        if !self.scope.in_kernel {
            return None;
        }
        let at = self.affine();
        Some(match place.extent {
            Extent::Long if self.rng.bool() => format!("(order[{at}] as usize)"),
            Extent::Long | Extent::Short => format!("(keys[{at}] as usize)"),
            _ => format!("(order[{at}] as usize % {})", place.len()),
        })
    }

    /// An index of counters and sizes.
    pub fn regular(&mut self, place: &Place) -> Option<String> {
        let within = |axis: &&Axis| axis.within.as_ref() == Some(&place.root);
        let along = self.scope.axes.iter().rfind(within);
        match (&place.extent, along.map(|axis| axis.text.clone())) {
            (Extent::Long, _) => Some(self.affine()),
            (Extent::Exactly(sizes), _) => {
                let mut digits = Vec::new();
                for size in sizes {
                    let fits = |axis: &&Axis| axis.bound.is_at_most(size);
                    let axis = self.scope.axes.iter().rfind(fits).cloned();
                    digits.push(match axis {
                        Some(axis) => (self.digit(&axis, 15), size.clone()),
                        None => (self.end_of(&size.to_string())?, size.clone()),
                    });
                }
                Some(mixed_radix(&digits))
            }
            (_, Some(counter)) if self.rng.percent(85) => Some(counter),
            _ => self.end_of(&place.len()),
        }
    }

    /// The first or the last of so many, or now and then neither.
    fn end_of(&mut self, len: &str) -> Option<String> {
        match self.rng.u32(..5) {
            0..2 => Some("0usize".into()),
            2 => Some(format!("({len} - 1)")),
            _ => None,
        }
    }

    /// An index that every long buffer has.
    pub fn affine(&mut self) -> String {
        let axes = self.some_axes();
        self.affine_in(&axes, 10)
    }

    /// The axes that one access runs along, from the slowest.
    fn some_axes(&mut self) -> Vec<Axis> {
        let mut axes = self.scope.axes.clone();
        let wanted = self.rng.pick(&[1, 1, 2, 2, 2, 2, 2, 2, 2, 3]);
        while axes.len() > wanted {
            // The innermost stays more often than the others.
            let last = axes.len() - 1;
            let end = if self.rng.percent(80) { last } else { last + 1 };
            axes.remove(self.rng.usize(..end));
        }
        if self.rng.percent(30) {
            axes.reverse();
        }
        axes
    }

    /// `twist` is the percentage of digits that are not simply their counter.
    pub fn affine_in(&mut self, axes: &[Axis], twist: u32) -> String {
        if let Some(unnamed) = axes.iter().rfind(|axis| !axis.bound.has_name()) {
            return self.digit(unnamed, twist);
        }
        let digits = Vec::from_iter(
            axes.iter()
                .map(|axis| (self.digit(axis, twist), axis.bound.clone())),
        );
        let index = mixed_radix(&digits);
        let reach = axes.iter().map(|axis| axis.bound.volume);
        self.needs
            .reach
            .push(reach.fold(Volume::ONE, |all, one| all * one));
        match self.rng.percent(twist) {
            _ if axes.is_empty() => format!("{}usize", self.rng.u32(..4)),
            true => format!("({index} + {})", self.rng.u32(..4)),
            false => index,
        }
    }

    /// A function of the counter that stays below its bound.
    fn digit(&mut self, axis: &Axis, twist: u32) -> String {
        let Axis { text, bound, .. } = axis;
        match self.rng.u32(..7) {
            _ if !self.rng.percent(twist) => text.clone(),
            _ if axis.has_margin => format!("({text} {} 1)", self.rng.pick(&["+", "-"])),
            0 => format!("({text} / {})", self.rng.u32(2..4)),
            1 | 2 => format!("{text}.saturating_sub({})", self.rng.u32(1..3)),
            _ if !bound.has_name() => text.clone(),
            3 => format!("({bound} - 1 - {text})"),
            4 => format!("(({text} + 1) % {bound})"),
            5 => {
                let other = self.rng.pick(&self.scope.axes).text;
                format!("({text} + {other}).min({bound} - 1)")
            }
            _ => format!("({text} + {}).min({bound} - 1)", self.rng.u32(1..3)),
        }
    }

    /// Loads from neighbouring elements of one buffer, combined.
    pub fn stencil(&mut self, ty: &Ty) -> Option<Node> {
        let fits = |place: &Place| place.is_readable() && place.extent == Extent::Long;
        let place = self.place(|place| fits(place) && place.ty == *ty)?;
        let combine = match ty {
            _ if ty.wraps() => "(@ + @)",
            _ if ty.is_float() => "@.max(@)",
            _ => return None,
        };
        let axes = Vec::from_iter(self.scope.axes.iter().take(2).cloned());
        let taps = (0..self.rng.pick(&[2, 3, 5, 5, 9]))
            .map(|_| Node::value(ty, place.text.replace('@', &self.affine_in(&axes, 60)), []));
        taps.reduce(|all, tap| Node::value(ty, combine, [all, tap]))
    }

    /// A statement that visits neighbours of a counter, by way of a `usize` that wraps below zero.
    pub fn neighbours(&mut self, depth: u32) -> Option<Node> {
        let axis = self.rng.choice(&self.scope.axes)?.clone();
        if self.scope.is_outer()
            || self.scope.trusted_axes.is_some()
            || !axis.bound.has_name()
            || !self.features.has(Feature::Branches)
        {
            return None;
        }
        let (name, Axis { text, bound, .. }) = (self.name("j"), &axis);
        let head = match self.rng.u32(..5) {
            0 => format!("for {name} in [{text}.wrapping_sub(1), {text} + 1] {{"),
            1 => format!("{{\nlet {name} = {text}.wrapping_sub(1);"),
            2 => format!("{{\nlet {name} = ({text} as i32 - 1) as usize;"),
            3 => format!("{{\nlet ({name}, _) = ({text}.wrapping_sub(2), {text});"),
            _ => format!("if let Some({name}) = {text}.checked_sub(1) {{"),
        };
        self.scoped(|this| {
            this.repeat(Volume::constant(2));
            this.scope.axes.push(Axis::new(&name, bound));
            let text = format!("{head}\nif {name} < {bound} {{\n@}}\n}}");
            Some(Node::statement(text, [this.statements(2, depth)]))
        })
    }
}

/// The number with these digits, each with its radix.
fn mixed_radix(digits: &[(String, Size)]) -> String {
    let Some(((first, _), rest)) = digits.split_first() else {
        return "0usize".into();
    };
    let append = |all, (digit, radix): &(String, Size)| format!("({all} * {radix} + {digit})");
    rest.iter().fold(first.clone(), append)
}
