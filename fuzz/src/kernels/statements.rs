//! Declarations, assignments, branches, jumps and the loops that run in order.

use super::Generator;
use super::scope::{Access, Place};
use crate::Choose;
use crate::tree::{Node, Role};
use crate::types::Ty;

const LOOP_DEPTH: u32 = 3;

impl Generator {
    /// One statement or more, in the current scope.
    pub fn statements(&mut self, most: u32, depth: u32) -> Node {
        let count = self.rng.u32(1..=most).min(self.fuel.max(1));
        let outer = self.scope.roots();
        let mut statements = Vec::from_iter((0..count).map(|_| self.statement(depth)));
        let declared = Vec::from_iter(
            self.scope
                .places
                .iter()
                .filter(|it| !outer.contains(&it.root))
                .cloned(),
        );
        statements.push(self.witnesses(&declared));
        Node::list(statements, "")
    }

    fn block(&mut self, depth: u32) -> Node {
        self.scoped(|this| this.statements(3, depth))
    }

    pub fn statement(&mut self, depth: u32) -> Node {
        self.fuel = self.fuel.saturating_sub(1);
        let inner = depth.saturating_sub(1);
        let nests = depth > 0 && self.fuel > 0;
        let loops = nests && self.scope.loop_depth < LOOP_DEPTH;
        let found = match self.rng.u32(..26) {
            _ if loops && !self.scope.sequential && self.tasks > 0 && self.rng.percent(35) => {
                Some(self.parallel_loop(inner))
            }
            _ if loops && self.scope.loop_depth > 0 && self.rng.percent(12) => {
                Some(self.counted_loop(inner))
            }
            0..3 => Some(self.declaration(2)),
            3..5 if nests => Some(self.branch(inner)),
            5 if loops => Some(self.counted_loop(inner)),
            6 if loops => Some(self.open_loop(inner)),
            7 if nests => self.borrow(inner),
            8..10 if depth < 3 || self.rng.percent(30) => self.conditional_jump(),
            10 | 20 => self.kept_call(),
            11..15 => self.update(),
            15..17 if nests => Some(Node::statement(
                "@",
                [self.choice(2, |this| this.statements(2, inner))],
            )),
            17 if loops => Some(self.chain_loop(inner)),
            18 if nests => Some(self.local_closure(inner)),
            19 if !self.scope.jumps.is_empty() && depth < 3 => Some(self.let_else()),
            _ => None,
        };
        found
            .or_else(|| self.assignment())
            .or_else(|| self.update())
            .unwrap_or_else(|| self.declaration(2))
    }

    fn kept_call(&mut self) -> Option<Node> {
        let call = self.call(None, 1)?;
        let Role::Value(ty) = call.role.clone() else {
            return None;
        };
        Some(Node::statement(
            format!("let {} = @;", self.bind(None, &ty)),
            [call],
        ))
    }

    pub fn declaration(&mut self, depth: u32) -> Node {
        let ty = self.ty(2);
        let value = self.expression(&ty, depth);
        let shadowed = self
            .place(|it| it.root.starts_with('v'))
            .filter(|_| self.rng.percent(15));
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
        let (access, prefix) = if self.rng.percent(80) {
            (Access::Write, "mut ")
        } else {
            (Access::Read, "")
        };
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
            _ if ty.wraps() => &["=", "=", "+=", "-=", "*=", "^=", "|=", "<<=", ">>="],
            Ty::I32 | Ty::U32 => &["=", "+=", "-=", "*="],
            Ty::Usize | Ty::F32 | Ty::F64 => &["=", "+="],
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
        Node::value(ty, ty.summable("@"), [self.expression(ty, 2)])
    }

    fn branch(&mut self, depth: u32) -> Node {
        let (condition, then) = (self.expression(&Ty::Bool, 2), self.block(depth));
        match self.rng.u32(..5) {
            0..2 => Node::statement("if @ {\n@}", [condition, then]),
            2 => Node::statement(
                "if @ {\n@} else @",
                [condition, then, Node::frame("{ @ }", [self.branch(depth)])],
            ),
            _ => Node::statement(
                "if @ {\n@} else {\n@}",
                [condition, then, self.block(depth)],
            ),
        }
    }

    fn borrow(&mut self, depth: u32) -> Option<Node> {
        let place = self.place(Place::is_writable)?;
        let (ty, name) = (self.some_part(&place.ty), self.name("r"));
        let target = self.path(&place, &ty, 1);
        self.scoped(|this| {
            this.scope.hide(&place.root);
            let text = this
                .lending_pattern(&ty)
                .map(|pattern| format!("if let {pattern} = &mut @ {{\n@}}"));
            let text = text.unwrap_or_else(|| {
                this.scope
                    .places
                    .push(Place::reference(&name, &ty, Access::Write));
                format!("{{\nlet {name} = &mut @;\n@}}")
            });
            Some(Node::statement(text, [target, this.statements(3, depth)]))
        })
    }

    fn conditional_jump(&mut self) -> Option<Node> {
        let jump = (!self.scope.jumps.is_empty()).then(|| self.jump(1))?;
        Some(Node::statement(
            "if @ { @; }",
            [self.expression(&Ty::Bool, 2), jump],
        ))
    }

    pub fn jump(&mut self, depth: u32) -> Node {
        let last = self.scope.jumps.len() - 1;
        match self.scope.jumps[self.rng.usize(..=last).max(self.rng.usize(..=last))].clone() {
            (jump, Some(ty)) => Node::frame(format!("{jump} @"), [self.expression(&ty, depth)]),
            (jump, None) => Node::text(jump),
        }
    }

    /// The body of a loop that binds these places.
    pub fn loop_body(
        &mut self,
        label: &str,
        bound: Vec<Place>,
        result: Option<&Ty>,
        depth: u32,
    ) -> Node {
        self.scoped(|this| {
            this.scope.loop_depth += 1;
            this.scope.places.extend(bound.clone());
            // Jumps past a loop take flags in GLSL, and would otherwise be rare.
            let leaves = this.rng.percent(40);
            let leave = leaves.then(|| {
                this.scoped(|this| {
                    this.scope
                        .jumps
                        .retain(|(jump, _)| jump.starts_with("continue") || this.rng.bool());
                    this.conditional_jump()
                })
            });
            this.scope.jumps.extend([
                (format!("continue {label}"), None),
                (format!("break {label}"), result.cloned()),
            ]);
            // The braces keep what the body declares from shadowing the names in that jump.
            let body = [
                this.witnesses(&bound),
                Node::statement("{\n@}", [this.statements(3, depth)]),
            ];
            Node::list(body.into_iter().chain(leave.flatten()).collect(), "")
        })
    }

    fn counted_loop(&mut self, depth: u32) -> Node {
        let (label, counter, ty) = (
            self.name("'l"),
            self.name("j"),
            if self.rng.percent(30) {
                Ty::Usize
            } else {
                self.integer()
            },
        );
        let range = match self.rng.u32(..5) {
            0 => Node::text(format!("0..{}{ty}", self.rng.u32(..6))),
            1 => Node::frame(
                "@ % 3..=@ % 5",
                [self.expression(&ty, 1), self.expression(&ty, 1)],
            ),
            2 if ty != Ty::Usize => Node::frame(
                format!("@.max({ty}::MAX - 3)..={ty}::MAX"),
                [self.expression(&ty, 1)],
            ),
            _ => Node::frame("0..@ % 6", [self.expression(&ty, 1)]),
        };
        let adapter = self
            .rng
            .pick(&["", "", "", ".rev()", ".step_by(2)", ".rev().step_by(3)"]);
        let body = self.loop_body(
            &label,
            vec![Place::variable(&counter, &ty, Access::Read)],
            None,
            depth,
        );
        let mark = if self.scope.sequential {
            ""
        } else {
            "#[serial]\n"
        };
        Node::statement(
            format!("{mark}{label}: for {counter} in (@){adapter} {{\n@}}"),
            [range, body],
        )
    }

    fn open_loop(&mut self, depth: u32) -> Node {
        let (label, counter, rounds) = (self.name("'l"), self.name("w"), self.rng.u32(1..5));
        let condition = self.expression(&Ty::Bool, 2);
        let body = self.loop_body(
            &label,
            vec![Place::variable(&counter, &Ty::U32, Access::Read)],
            None,
            depth,
        );
        let head = match self.rng.u32(..3) {
            0 => format!("while {counter} < {rounds} && @ {{"),
            1 if self.rng.bool() => {
                format!("while let Some(true) = ({counter} < {rounds}).then_some(@) {{")
            }
            1 => format!("while (@ || {counter} == 0) && {counter} < {rounds} {{"),
            _ => format!("loop {{\nif {counter} >= {rounds} || @ {{ break; }}"),
        };
        Node::statement(
            format!("let mut {counter} = 0u32;\n{label}: {head}\n{counter} += 1;\n@}}"),
            [condition, body],
        )
    }

    pub fn loop_with_value(&mut self, ty: &Ty, depth: u32) -> Node {
        let (label, counter) = (self.name("'l"), self.name("w"));
        let last = self.expression(ty, depth);
        let body = self.loop_body(
            &label,
            vec![Place::variable(&counter, &Ty::U32, Access::Read)],
            Some(ty),
            depth,
        );
        let head = format!("let mut {counter} = 0u32;\n{label}: loop {{\n{counter} += 1;");
        Node::value(
            ty,
            format!("({{\n{head}\nif {counter} > 2 {{ break @; }}\n@}} }})"),
            [last, body],
        )
    }
}
