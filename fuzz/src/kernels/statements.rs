//! Declarations, assignments, branches, jumps and the loops that run in order.

use super::Generator;
use super::scope::{Access, Place};
use crate::Choose;
use crate::tree::Node;
use crate::types::Ty;

const LOOP_DEPTH: u32 = 3;

impl Generator {
    /// One statement or more, in the current scope.
    pub fn statements(&mut self, most: u32, depth: u32) -> Node {
        let count = self.rng.u32(1..=most).min(self.fuel.max(1));
        Node::list((0..count).map(|_| self.statement(depth)).collect(), "")
    }

    fn block(&mut self, depth: u32) -> Node {
        self.scoped(|this| this.statements(3, depth))
    }

    pub fn statement(&mut self, depth: u32) -> Node {
        self.fuel = self.fuel.saturating_sub(1);
        let inner = depth.saturating_sub(1);
        let nests = depth > 0 && self.fuel > 0;
        let loops = nests && self.scope.loop_depth < LOOP_DEPTH;
        let found = match self.rng.u32(..20) {
            _ if loops && !self.scope.sequential && self.rng.percent(30) => Some(self.parallel_loop(inner)),
            0..3 => Some(self.declaration(2)),
            3..5 if nests => Some(self.branch(inner)),
            5 if loops => Some(self.counted_loop(inner)),
            6 if loops => Some(self.open_loop(inner)),
            7 if nests => self.borrow(inner),
            8..10 if !self.scope.jumps.is_empty() && (depth < 3 || self.rng.percent(30)) => {
                Some(Node::statement("if @ { @; }", [self.expression(&Ty::Bool, 2), self.jump(1)]))
            }
            10 => self.call(None, 1).map(|call| Node::statement("@;", [call])),
            11..15 => self.update(),
            _ => None,
        };
        found.or_else(|| self.assignment()).or_else(|| self.update()).unwrap_or_else(|| self.declaration(2))
    }

    pub fn declaration(&mut self, depth: u32) -> Node {
        let ty = Ty::random(&mut self.rng, 2);
        let value = self.expression(&ty, depth);
        let shadowed = self.place(|it| it.root.starts_with('v')).filter(|_| self.rng.percent(15));
        let name = shadowed.map_or_else(|| self.name("v"), |place| place.root);
        if ty == *ty.scalar() && !ty.parts().is_empty() && self.rng.percent(25) {
            let names = Vec::from_iter(ty.parts().iter().map(|(_, part)| self.bind(None, part)));
            return Node::statement(format!("let {} = @;", ty.assemble(&names)), [value]);
        }
        Node::statement(format!("let {} = @;", self.bind(Some(name), &ty)), [value])
    }

    /// Declares a variable, and gives its pattern.
    pub fn bind(&mut self, name: Option<String>, ty: &Ty) -> String {
        let name = name.unwrap_or_else(|| self.name("v"));
        let (access, prefix) = if self.rng.percent(80) { (Access::Write, "mut ") } else { (Access::Read, "") };
        self.scope.hide(&name);
        self.scope.places.push(Place::variable(&name, ty, access));
        format!("{prefix}{name}")
    }

    pub fn assignment(&mut self) -> Option<Node> {
        let in_buffer = self.rng.bool();
        let place = self.place(|it| it.is_writable() && (!in_buffer || it.text.contains('[')));
        let place = place.or_else(|| self.place(Place::is_writable))?;
        let ty = self.some_part(&place.ty);
        let operators: &[_] = match ty.scalar() {
            Ty::I32 | Ty::U32 if ty == *ty.scalar() => &["=", "=", "+=", "-=", "*=", "^=", "|=", "<<=", ">>="],
            Ty::I32 | Ty::U32 => &["=", "+=", "-=", "*="],
            Ty::Usize | Ty::F32 => &["=", "+="],
            Ty::Bool => &["=", "&=", "|=", "^="],
            _ => &["="],
        };
        let operator = self.rng.pick(operators);
        let depth = self.rng.u32(..2);
        let target = self.path(&place, &ty, depth);
        let value = self.scoped(|this| match operator {
            "=" => this.expression(&ty, 3),
            _ => {
                // On a vector, the operator is a call that borrows its left side first.
                if ty != *ty.scalar() {
                    this.scope.hide(&place.root);
                }
                this.term(&ty)
            }
        });
        Some(Node::statement(format!("@ {operator} @;"), [target, value]))
    }

    /// A value that can be added up many times over, without rounding or outgrowing a `usize`.
    pub fn term(&mut self, ty: &Ty) -> Node {
        let text = match ty {
            Ty::F32 => "@.clamp(-8.0, 8.0)".into(),
            Ty::Usize => "(@ % 16)".into(),
            _ if *ty.scalar() == Ty::F32 => format!("@.clamp({ty}::NEG_ONE, {ty}::splat(8.0))"),
            _ => "@".into(),
        };
        Node::value(ty, text, [self.expression(ty, 2)])
    }

    fn branch(&mut self, depth: u32) -> Node {
        let (condition, then) = (self.expression(&Ty::Bool, 2), self.block(depth));
        match self.rng.u32(..5) {
            0..2 => Node::statement("if @ {\n@}", [condition, then]),
            2 => Node::statement("if @ {\n@} else @", [condition, then, Node::frame("{ @ }", [self.branch(depth)])]),
            _ => Node::statement("if @ {\n@} else {\n@}", [condition, then, self.block(depth)]),
        }
    }

    fn borrow(&mut self, depth: u32) -> Option<Node> {
        let place = self.place(Place::is_writable)?;
        let (ty, name) = (self.some_part(&place.ty), self.name("r"));
        let target = self.path(&place, &ty, 1);
        let body = self.scoped(|this| {
            this.scope.hide(&place.root);
            this.scope.places.push(Place { text: format!("(*{name})"), ..Place::variable(&name, &ty, Access::Write) });
            this.statements(3, depth)
        });
        Some(Node::statement(format!("{{\nlet {name} = &mut @;\n@}}"), [target, body]))
    }

    pub fn jump(&mut self, depth: u32) -> Node {
        let last = self.scope.jumps.len() - 1;
        match self.scope.jumps[self.rng.usize(..=last).max(self.rng.usize(..=last))].clone() {
            (jump, Some(ty)) => Node::frame(format!("{jump} @"), [self.expression(&ty, depth)]),
            (jump, None) => Node::text(jump),
        }
    }

    /// The body of a loop whose counter it may read but not change.
    fn loop_body(&mut self, label: &str, counter: Place, result: Option<&Ty>, depth: u32) -> Node {
        self.scoped(|this| {
            this.scope.loop_depth += 1;
            this.scope.places.push(counter);
            this.scope.jumps.extend([(format!("continue {label}"), None), (format!("break {label}"), result.cloned())]);
            this.statements(3, depth)
        })
    }

    fn counted_loop(&mut self, depth: u32) -> Node {
        let (label, counter, ty) =
            (self.name("'l"), self.name("j"), self.rng.pick(&[Ty::Usize, Ty::Usize, Ty::I32, Ty::U32]));
        let range = match self.rng.u32(..5) {
            0 => Node::text(format!("0..{}{ty}", self.rng.u32(..6))),
            1 => Node::frame("@ % 3..=@ % 5", [self.expression(&ty, 1), self.expression(&ty, 1)]),
            2 if ty != Ty::Usize => Node::frame(format!("@.max({ty}::MAX - 3)..={ty}::MAX"), [self.expression(&ty, 1)]),
            _ => Node::frame("0..@ % 6", [self.expression(&ty, 1)]),
        };
        let adapter = self.rng.pick(&["", "", "", ".rev()", ".step_by(2)", ".rev().step_by(3)"]);
        let body = self.loop_body(&label, Place::variable(&counter, &ty, Access::Read), None, depth);
        let mark = if self.scope.sequential { "" } else { "#[serial]\n" };
        Node::statement(format!("{mark}{label}: for {counter} in (@){adapter} {{\n@}}"), [range, body])
    }

    fn open_loop(&mut self, depth: u32) -> Node {
        let (label, counter, rounds) = (self.name("'l"), self.name("w"), self.rng.u32(1..5));
        let condition = self.expression(&Ty::Bool, 2);
        let body = self.loop_body(&label, Place::variable(&counter, &Ty::U32, Access::Read), None, depth);
        let head = match self.rng.u32(..3) {
            0 => format!("while {counter} < {rounds} && @ {{"),
            1 => format!("while (@ || {counter} == 0) && {counter} < {rounds} {{"),
            _ => format!("loop {{\nif {counter} >= {rounds} || @ {{ break; }}"),
        };
        Node::statement(format!("let mut {counter} = 0u32;\n{label}: {head}\n{counter} += 1;\n@}}"), [condition, body])
    }

    pub fn loop_with_value(&mut self, ty: &Ty, depth: u32) -> Node {
        let (label, counter) = (self.name("'l"), self.name("w"));
        let last = self.expression(ty, depth);
        let body = self.loop_body(&label, Place::variable(&counter, &Ty::U32, Access::Read), Some(ty), depth);
        let head = format!("let mut {counter} = 0u32;\n{label}: loop {{\n{counter} += 1;");
        Node::value(ty, format!("({{\n{head}\nif {counter} > 2 {{ break @; }}\n@}} }})"), [last, body])
    }
}
