//! The choice of a statement, and the simple ones: declarations, assignments, branches and jumps.

use super::Generator;
use super::features::Feature::{self, *};
use super::loops::LOOP_DEPTH;
use super::scope::{Access, Extent, Place};
use super::sizes::Size;
use crate::Choose;
use crate::tree::{Node, Role};
use crate::types::Ty;

/// A kind of statement: how likely it is, what it takes, and what writes it if the scope allows.
type Kind<Write> = (u32, Option<Feature>, Write);

type Flat = fn(&mut Generator) -> Option<Node>;
type Nested = fn(&mut Generator, u32) -> Option<Node>;

const FLAT: &[Kind<Flat>] = &[
    (7, None, |this| Some(this.declaration(2))),
    (6, None, Generator::assignment),
    (4, None, Generator::update),
    (2, Some(Jumps), Generator::conditional_jump),
    (1, Some(Matches), Generator::let_else),
    (2, Some(Calls), Generator::kept_call),
    (2, Some(Tables), |this| {
        let len = this.small_size();
        Some(this.local_table(len))
    }),
    (3, Some(Prints), Generator::print),
    (2, Some(Asserts), Generator::assertion),
    (4, Some(OldValues), Generator::own_old_value),
    (4, Some(Lists), Generator::push),
    (4, Some(Lists), Generator::list_use),
    (4, Some(LongBodies), Generator::long_body),
];

/// These hold statements, down to the depth that they are given.
const NESTED: &[Kind<Nested>] = &[
    (4, None, Generator::any_loop),
    (3, Some(Branches), |this, depth| Some(this.branch(depth))),
    (1, Some(Branches), Generator::neighbours),
    (1, Some(Rounds), |this, depth| {
        (this.scope.loop_depth < LOOP_DEPTH).then(|| this.open_loop(depth, false))
    }),
    (2, Some(Matches), |this, depth| {
        let choice = this.choice(2, |this| this.statements(2, depth));
        Some(Node::statement("@", [choice]))
    }),
    (1, Some(Calls), Generator::borrow),
    (1, Some(Calls), |this, depth| {
        Some(this.local_closure(depth))
    }),
];

/// A kernel that has one of these features is about it, so a loop's body gets another chance of each.
const SPECIAL: &[(Feature, Flat)] = &[
    (Edges, Generator::probes),
    (Wild, Generator::wild_access),
    (Lists, Generator::push),
    (OldValues, Generator::push),
    (LongBodies, Generator::long_body),
];

impl Generator {
    /// One statement or more, in the current scope.
    pub fn statements(&mut self, most: u32, depth: u32) -> Node {
        let count = self.rng.u32(1..=most).min(self.fuel.max(1));
        let outer = self.scope.roots();
        let mut statements = Vec::from_iter((0..count).map(|_| self.statement(depth)));
        let mut declared = self.scope.places.clone();
        declared.retain(|place| !outer.contains(&place.root));
        statements.push(self.witnesses(&declared));
        Node::list(statements, "")
    }

    fn block(&mut self, depth: u32) -> Node {
        self.scoped(|this| {
            let statements = this.statements(3, depth);
            let write = this.scope.witness.is_none().then(|| this.write()).flatten();
            Node::list([statements].into_iter().chain(write).collect(), "")
        })
    }

    pub fn statement(&mut self, depth: u32) -> Node {
        let nests = depth > 0 && self.fuel > 0;
        self.fuel = self.fuel.saturating_sub(1);
        let attempt = |_| match nests
            && self
                .rng
                .percent(if self.features.is_plain { 30 } else { 45 })
        {
            true => self.kind(NESTED)(self, depth - 1),
            false => self.kind(FLAT)(self),
        };
        (0..3)
            .find_map(attempt)
            .unwrap_or_else(|| self.declaration(2))
    }

    fn kind<Write: Copy>(&mut self, kinds: &[Kind<Write>]) -> Write {
        let mut choices = Vec::new();
        for (weight, feature, write) in kinds {
            if feature.is_none_or(|feature| self.features.has(feature)) {
                choices.extend((0..*weight).map(|_| *write));
            }
        }
        self.rng.pick(&choices)
    }

    pub fn special_statement(&mut self) -> Vec<Node> {
        let write =
            |(feature, write): &(Feature, Flat)| self.chance(*feature, 75).then(|| write(self))?;
        SPECIAL.iter().filter_map(write).collect()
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
            .place(|place| place.root.starts_with('v'))
            .filter(|_| !self.features.is_plain && self.rng.percent(15));
        let name = shadowed.map_or_else(|| self.name("v"), |place| place.root);
        if ty == *ty.scalar() && !ty.parts().is_empty() && self.rng.percent(25) {
            let names = Vec::from_iter(ty.parts().iter().map(|(_, part)| self.bind(None, part)));
            return Node::statement(format!("let {} = @;", ty.assemble(&names)), [value]);
        }
        Node::statement(format!("let {} = @;", self.bind(Some(name), &ty)), [value])
    }

    /// A variable for the next loop to update.
    pub fn accumulator(&mut self) -> Node {
        let (name, ty) = (self.name("v"), self.scalar());
        let start = self.expression(&ty, 0);
        self.scope
            .places
            .push(Place::variable(&name, &ty, Access::Write));
        self.unread.push(name.clone());
        Node::statement(format!("let mut {name} = @;"), [start])
    }

    /// Reads what the code nearby writes, which a pass must not move the one past the other.
    pub fn snapshot(&mut self) -> Option<Node> {
        let place = self.place(|place| place.is_writable() && place.is_in_memory())?;
        let value = self.path(&place, &place.ty, 0);
        let text = format!("let {} = @;", self.bind(None, &place.ty));
        Some(Node::statement(text, [value]))
    }

    /// An array that is indexed as a slice is.
    pub fn local_table(&mut self, len: Size) -> Node {
        let (name, ty) = (self.name("v"), self.scalar());
        let start = self.expression(&ty, 0);
        let text = format!("let mut {name} = [@; {len}];");
        let table = Place::slice(&name, &ty, Access::Write, Extent::Exactly(vec![len]));
        self.scope.places.push(table);
        self.unread.push(name);
        Node::statement(text, [start])
    }

    /// Declares a variable, and gives its pattern.
    pub fn bind(&mut self, name: Option<String>, ty: &Ty) -> String {
        let name = name.unwrap_or_else(|| self.name("v"));
        let (access, prefix) = match self
            .rng
            .percent(if self.features.is_plain { 45 } else { 80 })
        {
            true => (Access::Write, "mut "),
            false => (Access::Read, ""),
        };
        self.scope.hide(&name);
        self.scope.places.push(Place::variable(&name, ty, access));
        self.unread.push(name.clone());
        format!("{prefix}{name}")
    }

    fn assignment(&mut self) -> Option<Node> {
        let in_memory = self.rng.bool();
        let place = self.place(|place| place.is_writable() && (!in_memory || place.is_in_memory()));
        let place = place.or_else(|| self.place(Place::is_writable))?;
        Some(self.assignment_to(&place))
    }

    pub fn assignment_to(&mut self, place: &Place) -> Node {
        let ty = self.some_part(&place.ty);
        let is_number = ty.is_integer() || ty.is_float();
        if is_number && ty == place.ty && !place.is_indexed() && self.rng.percent(12) {
            let (term, operator) = (self.name("t"), self.rng.pick(&["min", "max"]));
            let update = self.spelling(place, &place.text, operator, &term);
            return Node::statement(
                format!("let {term} = @;\n{update}"),
                [self.expression(&ty, 2)],
            );
        }
        let operators: &[_] = match ty.scalar() {
            _ if ty.wraps() && self.features.is_plain => {
                &["=", "=", "=", "=", "+=", "+=", "-=", "^="]
            }
            _ if ty.wraps() => &["=", "=", "+=", "-=", "*=", "^=", "|=", "<<=", ">>="],
            Ty::I32 | Ty::U32 => &["=", "+=", "-=", "*="],
            Ty::F32 | Ty::F64 if self.traits.has_nan => &["="],
            Ty::Usize | Ty::F32 | Ty::F64 => &["=", "=", "+="],
            Ty::Bool => &["=", "&=", "|=", "^="],
            _ => &["="],
        };
        let operator = self.rng.pick(operators);
        let depth = self.rng.u32(..2);
        let target = self.path(place, &ty, depth);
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
        if operator == "="
            && self.features.is_plain
            && self
                .rng
                .percent(if ty.wraps() && ty.bits() < 32 { 30 } else { 6 })
        {
            let parts = [
                self.expression(&Ty::Bool, 1),
                target.clone(),
                value,
                target,
                self.expression(&ty, 1),
            ];
            return Node::statement("if @ { @ = @; } else { @ = @; }", parts);
        }
        Node::statement(format!("@ {operator} @;"), [target, value])
    }

    /// A value that can be added up many times over, without rounding or outgrowing a `usize`.
    pub fn term(&mut self, ty: &Ty) -> Node {
        let text = self.summable(ty, "@");
        Node::frame(text, [self.expression(ty, 2)])
    }

    pub fn summable(&self, ty: &Ty, value: &str) -> String {
        match ty.scalar() {
            Ty::Usize if self.features.has(WideUsize) => value.into(),
            Ty::F32 if self.traits.has_nan => value.into(),
            _ => ty.summable(value),
        }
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

    pub fn conditional_jump(&mut self) -> Option<Node> {
        let jump = (!self.scope.jumps.is_empty()).then(|| self.jump(1))?;
        let condition = self.expression(&Ty::Bool, 2);
        // A kernel that mostly returns at once would try little.
        let is_early = self.scope.is_kernel_body() && self.scope.loop_depth == 0;
        let text = if is_early {
            "if m % 4 == 1 && @ { @; }"
        } else {
            "if @ { @; }"
        };
        Some(Node::statement(text, [condition, jump]))
    }

    pub fn jump(&mut self, depth: u32) -> Node {
        let last = self.scope.jumps.len() - 1;
        match self.scope.jumps[self.rng.usize(..=last).max(self.rng.usize(..=last))].clone() {
            (jump, Some(ty)) => Node::frame(format!("{jump} @"), [self.expression(&ty, depth)]),
            (jump, None) => Node::text(jump),
        }
    }
}
