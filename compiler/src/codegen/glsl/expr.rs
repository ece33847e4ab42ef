//! Expressions. One that is used once is written in place; one that is shared or named gets a variable.

use super::literals::literal;
use super::memory::from_words;
use super::operations::operation;
use super::text::Text;
use super::types::Selection;
use super::{Writer, math};
use crate::ir::{Op, Position, Value};
use crate::lower::Word;
use crate::target::{LISTED_REPEATS, NESTED_CHOICES};
use crate::types::{LANES, Scalar, Ty};

impl Writer<'_> {
    pub fn expr(&mut self, value: Value) -> Text {
        let uses = self.body.uses.entry(value).or_insert(1);
        *uses = uses.saturating_sub(1);
        let is_shared = *uses > 0;
        if let Some(name) = self.body.named.get(&value) {
            return Text::atom(name);
        }
        if let Some(deferred) = self
            .body
            .deferred
            .iter()
            .find(|deferred| deferred.value == value)
        {
            self.body.choices = self.body.choices.max(deferred.choices);
            return deferred.text.clone();
        }

        let beside = std::mem::take(&mut self.body.choices);
        let mut text = self.compute(value);
        if self.program.precise {
            text = self.rounded(value, text);
        }
        let node = &self.program.values[value];
        self.body.choices += u32::from(matches!(
            (&node.op, &node.ty),
            (Op::Select, _) | (Op::And | Op::Or, &Ty::BOOL)
        ));
        self.body.most_choices = self.body.most_choices.max(self.body.choices);
        let wants_name = self.program.values.name(value).is_some()
            || (is_shared && !self.is_free(value))
            || self.has_most_choices()
            || text.is_deepest();
        if wants_name && !self.body.named.contains_key(&value) {
            text = self.define(value, text);
            self.body.choices = 0;
        }
        self.body.choices = self.body.choices.max(beside);
        text
    }

    /// A driver makes a branch of each choice, so an expression that has so many may not be part of another.
    pub fn has_most_choices(&self) -> bool {
        self.body.choices >= NESTED_CHOICES
    }

    fn rounded(&self, value: Value, text: Text) -> Text {
        let node = &self.program.values[value];
        let rounds = matches!(node.op, Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Math(_));
        match (&node.ty, node.ty.lane().filter(|_| rounds)) {
            (Ty::Matrix(_), Some(_)) => Text::call("rs_rounded_matrix", [text]),
            (_, Some(Scalar::F32)) => Text::call("rs_rounded", [text]),
            (_, Some(Scalar::F64)) => Text::call("rs_rounded_f64", [text]),
            _ => text,
        }
    }

    /// Whether writing the value again costs nothing.
    fn is_free(&self, value: Value) -> bool {
        let values = &self.program.values;
        let node = &self.program.values[value];
        let is_word = |value: Value| matches!(values[value].ty, Ty::U32 | Ty::USIZE);
        match node.op {
            _ if self.body.named.contains_key(&value) => true,
            Op::Part(_) => self.is_free(node.operands[0]),
            Op::Cast => {
                is_word(value) && is_word(node.operands[0]) && self.is_free(node.operands[0])
            }
            Op::Const(_) | Op::Position(_) => true,
            Op::Add | Op::Eq | Op::Lt => {
                matches!(values[node.operands[0]].op, Op::Position(_))
                    && values.is_constant(node.operands[1])
            }
            _ => false,
        }
    }

    /// For an operand that is written more than once, or evaluated more than once.
    pub fn stable(&mut self, value: Value) -> Text {
        let text = self.expr(value);
        let is_simple = matches!(
            self.program.values[value].op,
            Op::Const(_) | Op::Position(_)
        );
        let has_name = is_simple || self.body.named.contains_key(&value);
        if has_name {
            text
        } else {
            self.define(value, text)
        }
    }

    /// Gives a value a variable.
    pub fn define(&mut self, value: Value, text: Text) -> Text {
        let declaration = self.declaration(value, "t");
        self.line(format!("{declaration} = {text};"));
        Text::atom(&self.body.named[&value])
    }

    /// Brings a value's name into scope. Returns its type and that name.
    pub fn declaration(&mut self, value: Value, unnamed: &str) -> String {
        let ty = self.declared_type(&self.program.values[value].ty);
        let name = self
            .namer
            .local(self.program.values.name(value).unwrap_or(unnamed));
        self.body.named.insert(value, name.clone());
        self.body.naming_order.push(value);
        format!("{ty} {name}")
    }

    /// The opposite of a condition, without a `!` where that is exact.
    pub fn negated(&mut self, condition: Value) -> Text {
        let values = &self.program.values;
        let node = &values[condition];
        let sole_use = self.body.uses.get(&condition).is_none_or(|uses| *uses <= 1);
        let opposite = match (&node.op, &node.operands[..]) {
            _ if !sole_use
                || self.body.named.contains_key(&condition)
                || values.name(condition).is_some() =>
            {
                None
            }
            (Op::Not, &[inner]) => return self.expr(inner),
            (Op::SumFits, &[a, b]) => {
                return Text::infix(self.expr(a), ">", Text::prefix("~", self.expr(b)));
            }
            (_, &[a, _])
                if values[a]
                    .ty
                    .lane()
                    .is_some_and(|scalar| scalar.is_float() || scalar.is_wide()) =>
            {
                None
            }
            (Op::Eq, _) => Some("!="),
            (Op::Lt, _) => Some(">="),
            (Op::Le, _) => Some(">"),
            _ => None,
        };
        match opposite {
            Some(operator) => Text::infix(
                self.expr(node.operands[0]),
                operator,
                self.expr(node.operands[1]),
            ),
            None => Text::prefix("!", self.expr(condition)),
        }
    }

    fn compute(&mut self, value: Value) -> Text {
        let values = &self.program.values;
        let node = &values[value];
        let ty = &values[value].ty;
        match (&node.op, &node.operands[..], ty) {
            (Op::Const(bits), _, &Ty::Scalar(float @ (Scalar::F32 | Scalar::F64)))
                if [-1.0, -0.0]
                    .map(|number| float.round(number))
                    .contains(bits) =>
            {
                Text::call(
                    if float.is_wide() {
                        "rs_hidden_f64"
                    } else {
                        "rs_hidden"
                    },
                    [literal(float, *bits)],
                )
            }
            (Op::Const(bits), _, Ty::Scalar(scalar)) => literal(*scalar, *bits),
            (Op::Read(space, _), &[address], _) => self.read(*space, address, ty),
            (Op::Position(position), ..) => built_in(*position),
            (Op::FromWords, words, Ty::Scalar(scalar)) => {
                from_words(Word::Uint, *scalar, |half| self.expr(words[half as usize]))
            }
            (Op::Not, &[operand], &Ty::BOOL) => self.negated(operand),
            (Op::Part(index), &[whole], _) => {
                let of = &values[whole].ty;
                let whole = match self.is_inlined(of, *index) {
                    true => self.stable(whole),
                    false => self.expr(whole),
                };
                self.part(whole, of, *index)
            }
            (Op::Index, &[whole, index], _) => {
                let array = self.stable(whole);
                self.subscript(array, &values[whole].ty, index)
            }
            (Op::Div, &[a, b], _) if self.needs_scaling(b) => self.scaled_quotient(ty, a, b),
            (Op::Repeat, &[element], _) => self.repeat(value, element),
            (Op::Compose, [first, rest @ ..], Ty::Vector(..))
                if rest.iter().all(|lane| lane == first) =>
            {
                self.body
                    .uses
                    .entry(*first)
                    .and_modify(|uses| *uses = uses.saturating_sub(rest.len()));
                let lane = self.expr(*first);
                self.construct(ty, [lane])
            }
            (Op::Count { inclusive }, &[start, end], _) => {
                let start = self.stable(start);
                let end = self.stable(end);
                let length = Text::call("uint", [Text::infix(end.clone(), "-", start.clone())]);
                let length = if *inclusive {
                    Text::infix(length, "+", Text::atom("1u"))
                } else {
                    length
                };
                Text::conditional(
                    Text::infix(start, if *inclusive { "<=" } else { "<" }, end),
                    length,
                    Text::atom("0u"),
                )
            }
            (Op::Min | Op::Max, &[a, b], Ty::Vector(Scalar::F32, _)) => {
                self.lane_by_lane(ty, a, b, |a, b| {
                    // glam picks by a comparison, which treats NaN differently from `f32::min`.
                    let ordered = if node.op == Op::Min {
                        [a.clone(), b.clone()]
                    } else {
                        [b.clone(), a.clone()]
                    };
                    Text::conditional(Text::call("rs_lt", ordered), a, b)
                })
            }
            (op @ (Op::And | Op::Or | Op::Xor), &[a, b], Ty::Vector(Scalar::Bool, _)) => self
                .lane_by_lane(ty, a, b, |a, b| {
                    operation(op, Scalar::Bool, Scalar::Bool, vec![a, b])
                }),
            (op, operands, _) => {
                let from = operands.first().and_then(|first| values[*first].ty.lane());
                let from = from.unwrap_or(Scalar::U32);
                // A constant has to be hidden only where it may be chosen as it is.
                let is_chosen = matches!(
                    (op, ty),
                    (Op::Select | Op::Min | Op::Max, _)
                        | (Op::Compose, Ty::Vector(..) | Ty::Tuple(_) | Ty::Struct(_))
                );
                let operands = Vec::from_iter(operands.iter().map(|operand| match is_chosen {
                    true => self.expr(*operand),
                    false => self.operand(*operand),
                }));
                match op {
                    Op::Compose => self.construct(ty, operands),
                    Op::Math(function) => math::call(*function, from, ty.arity(), operands),
                    _ => operation(op, from, ty.lane().unwrap_or(Scalar::U32), operands),
                }
            }
        }
    }

    /// For an operand of arithmetic, where no constant has to be hidden.
    pub fn operand(&mut self, value: Value) -> Text {
        let values = &self.program.values;
        match (values.bits(value), &values[value].ty) {
            (Some(bits), &Ty::Scalar(float)) if float.is_float() => literal(float, bits),
            _ => self.expr(value),
        }
    }

    /// Drivers reject an index that they can work out to be past the end, even behind the check that it fails.
    pub fn subscript(&mut self, whole: Text, ty: &Ty, index: Value) -> Text {
        let last = ty.arity() - 1;
        let within = |index| Text::call("min", [index, literal(Scalar::U32, last.into())]);
        let index = match self.program.values.fixed(index) {
            Some(fixed) => Text::atom(fixed.min(last).to_string()),
            // An inlined struct is assigned field by field, and no assignment may change the index of the next.
            None if self.inlines_structs => within(self.stable(index)),
            None => within(self.expr(index)),
        };
        self.element_at(whole, ty, index)
    }

    pub fn part(&mut self, whole: Text, ty: &Ty, index: u32) -> Text {
        let part = self.select(Selection::Whole(whole), ty, index);
        self.selected(part, &ty.part(index))
    }

    fn lane_by_lane(
        &mut self,
        ty: &Ty,
        a: Value,
        b: Value,
        each: impl Fn(Text, Text) -> Text,
    ) -> Text {
        let operands = [self.stable(a), self.stable(b)];
        let lanes = Vec::from_iter((0..ty.arity()).map(|lane| {
            let [a, b] = operands.clone().map(|operand| self.part(operand, ty, lane));
            each(a, b)
        }));
        self.construct(ty, lanes)
    }

    fn repeat(&mut self, array: Value, element: Value) -> Text {
        let ty = &self.program.values[array].ty;
        let element = self.stable(element);
        if ty.arity() <= LISTED_REPEATS {
            return self.construct(ty, vec![element; ty.arity() as usize]);
        }
        let declaration = self.declaration(array, "filled");
        let k = self.namer.local("k");
        let name = self.body.named[&array].clone();
        let each = self.element_at(Text::atom(&name), ty, Text::atom(&k));
        self.line(format!("{declaration};"));
        self.line(format!(
            "for (int {k} = 0; {k} < {}; {k}++) {each} = {element};",
            ty.arity()
        ));
        Text::atom(name)
    }
}

fn built_in(position: Position) -> Text {
    Text::atom(match position {
        Position::Invocation => "gl_LocalInvocationIndex".into(),
        Position::Group(axis) => format!("gl_WorkGroupID.{}", LANES[usize::from(axis)]),
        Position::Groups(axis) => format!("gl_NumWorkGroups.{}", LANES[usize::from(axis)]),
        Position::Subgroup => "gl_SubgroupID".into(),
        Position::Subgroups => "gl_NumSubgroups".into(),
    })
}
