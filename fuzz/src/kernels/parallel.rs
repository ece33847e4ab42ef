//! Parallel loops. Each place from outside gets one way to be used in the loop, so that iterations cannot race.

use super::Generator;
use super::scope::{Access, Place};
use crate::Choose;
use crate::tree::Node;
use crate::types::Ty;

impl Generator {
    pub fn parallel_loop(&mut self, depth: u32) -> Node {
        let (label, i) = (self.name("'l"), self.name("i"));
        let (range, ty, own_indices) = self.parallel_range();
        let adapter = self.rng.pick(&["", "", "", "", "", ".rev()", ".step_by(2)"]);
        let position = if ty == Ty::Usize { i.clone() } else { format!("({i} as usize)") };
        let mut own_indices = Vec::from_iter(own_indices.iter().map(|index| index.replace('i', &position)));
        self.scoped(|this| {
            let mut head = format!("{label}: for {i} in (@){adapter} {{\n@}}");
            let mut counters = vec![Place::variable(&i, &ty, Access::Read)];
            this.scope.jumps = vec![(format!("continue {label}"), None)];
            if own_indices.len() > 2 && this.rng.percent(20) {
                let (j, width) = (this.name("j"), this.rng.pick(&["2usize", "3usize", "(n % 4)"]));
                head = head.replace("{\n@}", &format!("{{\nfor {j} in 0..{width} {{\n@}}\n}}"));
                own_indices = vec![format!("{position} * {width} + {j}")];
                counters.push(Place::variable(&j, &Ty::Usize, Access::Read));
                this.scope.loop_depth += 1;
            }
            let outer = std::mem::take(&mut this.scope.places);
            this.scope.places = outer.into_iter().flat_map(|place| this.share(place, &own_indices)).collect();
            this.scope.places.extend(counters);
            this.scope.sequential = true;
            this.scope.loop_depth += 1;
            let mut body = vec![this.statements(4, depth.max(1))];
            body.extend(this.update());
            body.extend(this.assignment());
            Node::statement(head, [range, Node::list(body, "")])
        })
    }

    /// A range, its type, and the indices by which iteration `i` has an element of its own. A kernel's buffers
    /// mostly have `3 * n + 24` elements.
    fn parallel_range(&mut self) -> (Node, Ty, &'static [&'static str]) {
        const SPARSE: &[&str] = &["i", "i", "i + 2", "2 * i", "2 * i + 1", "3 * i + 2", "n + 7 - i"];
        let slice = self.place(Place::is_indexed);
        if !self.scope.in_kernel {
            return match slice {
                Some(slice) => (Node::text(format!("0..{}.len()", slice.root)), Ty::Usize, &["i"]),
                None => (Node::frame("0..@ % 20", [self.expression(&Ty::Usize, 1)]), Ty::Usize, &[]),
            };
        }
        match (self.rng.u32(..9), slice) {
            (0..2, Some(slice)) => (Node::text(format!("0..{}.len()", slice.root)), Ty::Usize, &["i"]),
            (2, _) => (Node::text(format!("0..{}usize", self.rng.u32(..8))), Ty::Usize, SPARSE),
            (3, _) => (Node::frame("0..@.min(n + 3)", [self.expression(&Ty::Usize, 2)]), Ty::Usize, SPARSE),
            (4, _) => (Node::frame("@ % 3..=n", [self.expression(&Ty::Usize, 1)]), Ty::Usize, SPARSE),
            (5, _) => (Node::frame("0..@ % 8", [self.expression(&Ty::U32, 2)]), Ty::U32, SPARSE),
            (6, _) if self.rng.bool() => (Node::frame("-3..@ % 200", [self.expression(&Ty::I32, 1)]), Ty::I32, &[]),
            (6, _) => (Node::text("0..n as i32"), Ty::I32, SPARSE),
            _ => (Node::text("0..n"), Ty::Usize, SPARSE),
        }
    }

    /// What the loop may do with a place from outside, or with each of its parts.
    fn share(&mut self, place: Place, own_indices: &[String]) -> Vec<Place> {
        let operators: &[_] = match place.ty.scalar() {
            Ty::I32 | Ty::U32 if place.ty == *place.ty.scalar() => &["+", "+", "-", "*", "min", "max", "&", "|", "^"],
            Ty::I32 | Ty::U32 | Ty::F32 => &["+", "+", "-", "min", "max"],
            Ty::Usize => &["+", "min", "max"],
            Ty::Bool => &["&", "|", "^"],
            _ => &[],
        };
        match self.rng.u32(..10) {
            _ if !place.is_writable() => vec![place],
            0..5 if place.is_indexed() && !own_indices.is_empty() => {
                vec![Place { text: place.text.replace('@', &self.rng.pick(own_indices)), ..place }]
            }
            8.. => vec![Place { access: Access::Read, ..place }],
            _ if place.ty.parts().is_empty() || (!operators.is_empty() && self.rng.bool()) => {
                vec![Place { access: Access::Update(self.rng.pick(operators)), ..place }]
            }
            _ => place.parts().into_iter().flat_map(|part| self.share(part, own_indices)).collect(),
        }
    }

    /// A reduction or an atomic update, in one of its spellings.
    pub fn update(&mut self) -> Option<Node> {
        let place = self.place(|it| !it.is_readable())?;
        let Access::Update(operator) = place.access else { return None };
        self.scoped(|this| {
            this.scope.places.retain(|it| it.text != place.text);
            let (mut text, mut parts, mut target) = (String::new(), Vec::new(), place.text.clone());
            if place.is_indexed() {
                let (name, depth) = (this.name("k"), this.rng.u32(..3));
                parts.push(this.index(&format!("{}.len()", place.root), depth));
                (text, target) = (format!("let {name} = @;\n"), target.replace('@', &name));
            }
            // Named first, since the term may jump, and some spellings would evaluate it after the load.
            let term = this.name("t");
            parts.push(this.term(&place.ty));
            text += &format!("let {term} = @;\n{target} ");
            text += &match (operator, this.rng.u32(..4)) {
                ("min" | "max", 0) => format!("= {term}.{operator}({target});"),
                ("min" | "max", _) => format!("= {target}.{operator}({term});"),
                (_, 0) => format!("= {target} {operator} {term};"),
                (_, 1) if operator != "-" => format!("= {term} {operator} {target};"),
                _ => format!("{operator}= {term};"),
            };
            Some(Node::statement(text, parts))
        })
    }
}
