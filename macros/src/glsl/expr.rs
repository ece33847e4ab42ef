//! Expressions. One that is used once is written in place; one that is shared or named gets a variable.

use std::fmt;

use super::Writer;
use super::types::{literal, scalar_name};
use crate::ir::{Combine, Op, Primitive, Value};
use crate::types::{Scalar, Ty};

/// A repeated element is written out up to this many times, and beyond that filled in by a loop.
const LISTED_REPEATS: u32 = 32;

/// GLSL's binary operators, from the loosest to the tightest.
const LEVELS: [&str; 10] = ["||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"];
const CONDITIONAL: usize = 0;
const PREFIX: usize = LEVELS.len() + 1;
const ATOM: usize = PREFIX + 1;

/// An expression, and how tightly it binds.
#[derive(Clone)]
pub struct Text {
    code: String,
    level: usize,
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.code)
    }
}

impl Text {
    pub fn atom(code: impl Into<String>) -> Text {
        Text { code: code.into(), level: ATOM }
    }

    pub fn call(function: &str, arguments: impl IntoIterator<Item = Text>) -> Text {
        Text::atom(format!("{function}({})", Vec::from_iter(arguments.into_iter().map(|it| it.code)).join(", ")))
    }

    pub fn prefix(operator: &str, operand: Text) -> Text {
        Text { code: format!("{operator}{}", operand.at(ATOM)), level: PREFIX }
    }

    pub fn infix(left: Text, operator: &str, right: Text) -> Text {
        let level = 1 + LEVELS.iter().position(|level| level.split(' ').any(|it| it == operator)).unwrap_or(0);
        Text { code: format!("{} {operator} {}", left.at(level), right.at(level + 1)), level }
    }

    pub fn conditional(condition: Text, then: Text, otherwise: Text) -> Text {
        Text {
            code: format!("{} ? {} : {otherwise}", condition.at(CONDITIONAL + 1), then.at(CONDITIONAL + 1)),
            level: CONDITIONAL,
        }
    }

    pub fn followed_by(self, selector: &str) -> Text {
        Text::atom(self.at(ATOM) + selector)
    }

    fn at(self, level: usize) -> String {
        if self.level >= level { self.code } else { format!("({})", self.code) }
    }
}

impl Writer<'_> {
    pub fn expr(&mut self, value: Value) -> Text {
        let uses = self.body.uses.entry(value).or_insert(1);
        *uses = uses.saturating_sub(1);
        let shared = *uses > 0;
        if let Some(name) = self.body.named.get(&value) {
            return Text::atom(name);
        } else if let Some((_, text)) = self.body.deferred.iter().find(|(deferred, _)| *deferred == value) {
            return text.clone();
        }
        let text = self.compute(value);
        let wants_name = self.program.values.name(value).is_some() || (shared && !self.is_free(value));
        if wants_name && !self.body.named.contains_key(&value) { self.define(value, text) } else { text }
    }

    /// Whether writing the value again costs nothing.
    fn is_free(&self, value: Value) -> bool {
        let (values, node) = (&self.program.values, &self.program.values[value]);
        let is_word = |value: Value| matches!(values[value].ty, Ty::U32 | Ty::USIZE);
        match node.op {
            _ if self.body.named.contains_key(&value) => true,
            Op::Part(_) => self.is_free(node.operands[0]),
            Op::Cast => is_word(value) && is_word(node.operands[0]) && self.is_free(node.operands[0]),
            _ => values.bits(value).is_some(),
        }
    }

    /// For an operand that is written more than once, or evaluated more than once.
    pub fn stable(&mut self, value: Value) -> Text {
        let text = self.expr(value);
        let has_name = self.body.named.contains_key(&value) || self.program.values.bits(value).is_some();
        if has_name { text } else { self.define(value, text) }
    }

    /// Gives a value a variable.
    pub fn define(&mut self, value: Value, text: Text) -> Text {
        let declaration = self.declaration(value, "t");
        self.line(format!("{declaration} = {text};"));
        Text::atom(&self.body.named[&value])
    }

    /// Brings a value's name into scope. Returns its type and that name.
    pub fn declaration(&mut self, value: Value, unnamed: &str) -> String {
        let ty = self.type_name(&self.program.values[value].ty);
        let name = self.namer.local(self.program.values.name(value).unwrap_or(unnamed));
        self.body.named.insert(value, name.clone());
        self.body.naming_order.push(value);
        format!("{ty} {name}")
    }

    /// The opposite of a condition, without a `!` where that is exact.
    pub fn negated(&mut self, condition: Value) -> Text {
        let values = &self.program.values;
        let (node, sole_use) = (&values[condition], self.body.uses.get(&condition).is_none_or(|uses| *uses <= 1));
        let opposite = match (&node.op, &node.operands[..]) {
            _ if !sole_use || self.body.named.contains_key(&condition) || values.name(condition).is_some() => None,
            (Op::Not, &[inner]) => return self.expr(inner),
            (Op::SumFits, &[a, b]) => return Text::infix(self.expr(a), ">", Text::prefix("~", self.expr(b))),
            (_, &[a, _]) if values[a].ty == Ty::F32 => None,
            (Op::Eq, _) => Some("!="),
            (Op::Lt, _) => Some(">="),
            (Op::Le, _) => Some(">"),
            _ => None,
        };
        match opposite {
            Some(operator) => Text::infix(self.expr(node.operands[0]), operator, self.expr(node.operands[1])),
            None => Text::prefix("!", self.expr(condition)),
        }
    }

    fn compute(&mut self, value: Value) -> Text {
        let values = &self.program.values;
        let (node, ty) = (&values[value], &values[value].ty);
        match (&node.op, &node.operands[..], ty) {
            (Op::Const(bits), _, &Ty::F32) if [-1f32, -0f32].map(f32::to_bits).contains(bits) => {
                Text::call("rs_hidden", [literal(Scalar::F32, *bits)])
            }
            (Op::Const(bits), _, Ty::Scalar(scalar)) => literal(*scalar, *bits),
            (Op::Read(space, _), &[address], _) => self.read(*space, address, ty),
            (Op::Not, &[operand], &Ty::BOOL) => self.negated(operand),
            (Op::Part(index), &[whole], _) => self.expr(whole).followed_by(&self.selector(&values[whole].ty, *index)),
            (Op::Index, &[whole, index], _) => {
                self.stable(whole).followed_by(&self.subscript(&values[whole].ty, index))
            }
            (Op::Repeat, &[element], _) => self.repeat(value, element),
            (Op::Compose, [first, rest @ ..], Ty::Vector(..)) if rest.iter().all(|it| it == first) => {
                self.body.uses.entry(*first).and_modify(|uses| *uses = uses.saturating_sub(rest.len()));
                let lane = self.expr(*first);
                self.construct(ty, [lane])
            }
            (Op::Count { inclusive }, &[start, end], _) => {
                let (start, end) = (self.stable(start), self.stable(end));
                let length = Text::call("uint", [Text::infix(end.clone(), "-", start.clone())]);
                let length = if *inclusive { Text::infix(length, "+", Text::atom("1u")) } else { length };
                Text::conditional(
                    Text::infix(start, if *inclusive { "<=" } else { "<" }, end),
                    length,
                    Text::atom("0u"),
                )
            }
            (Op::Min | Op::Max, &[a, b], Ty::Vector(Scalar::F32, _)) => self.lane_by_lane(ty, a, b, |a, b| {
                // glam picks by a comparison, which treats NaN differently from `f32::min`.
                let ordered = if node.op == Op::Min { [a.clone(), b.clone()] } else { [b.clone(), a.clone()] };
                Text::conditional(Text::call("rs_lt", ordered), a, b)
            }),
            (op @ (Op::And | Op::Or | Op::Xor), &[a, b], Ty::Vector(Scalar::Bool, _)) => {
                self.lane_by_lane(ty, a, b, |a, b| operation(op, Scalar::Bool, &Ty::BOOL, vec![a, b]))
            }
            (op, operands, _) => {
                let from = operands.first().and_then(|first| values[*first].ty.lane());
                // A constant has to be hidden only where it may be chosen as it is.
                let is_chosen = matches!(
                    (op, ty),
                    (Op::Select | Op::Min | Op::Max, _) | (Op::Compose, Ty::Vector(..) | Ty::Tuple(_) | Ty::Struct(_))
                );
                let operands = Vec::from_iter(operands.iter().map(|it| match (values.bits(*it), &values[*it].ty) {
                    (Some(bits), &Ty::F32) if !is_chosen => literal(Scalar::F32, bits),
                    _ => self.expr(*it),
                }));
                match op {
                    Op::Compose => self.construct(ty, operands),
                    Op::Primitive(primitive) => self.primitive(primitive, operands),
                    _ => operation(op, from.unwrap_or(Scalar::U32), ty, operands),
                }
            }
        }
    }

    /// Drivers reject an index that they can work out to be past the end, even behind the check that it fails.
    pub fn subscript(&mut self, whole: &Ty, index: Value) -> String {
        let last = whole.arity() - 1;
        match self.program.values.bits(index) {
            Some(fixed) => format!("[{}]", fixed.min(last)),
            None => format!("[min({}, {last}u)]", self.expr(index)),
        }
    }

    fn lane_by_lane(&mut self, ty: &Ty, a: Value, b: Value, each: impl Fn(Text, Text) -> Text) -> Text {
        let operands = [self.stable(a), self.stable(b)];
        let lanes = Vec::from_iter((0..ty.arity()).map(|lane| {
            let [a, b] = operands.clone().map(|operand| operand.followed_by(&self.selector(ty, lane)));
            each(a, b)
        }));
        self.construct(ty, lanes)
    }

    fn repeat(&mut self, array: Value, element: Value) -> Text {
        let (ty, element) = (&self.program.values[array].ty, self.stable(element));
        if ty.arity() <= LISTED_REPEATS {
            return self.construct(ty, vec![element; ty.arity() as usize]);
        }
        self.needs.loops = true;
        let (declaration, k) = (self.declaration(array, "filled"), self.namer.local("k"));
        let name = self.body.named[&array].clone();
        self.line(format!("{declaration};"));
        self.line(format!("for (int {k} = 0; {k} < {}; {k}++) {name}[{k}] = {element};", ty.arity()));
        Text::atom(name)
    }

    fn primitive(&mut self, primitive: &Primitive, arguments: Vec<Text>) -> Text {
        let (mut code, template) = (String::new(), primitive.glsl);
        let is_separator = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
        for piece in template.split_inclusive(is_separator) {
            let (word, separator) = piece.split_at(piece.find(is_separator).unwrap_or(piece.len()));
            let stands_alone = code.trim_end().ends_with(['(', ',']) && matches!(separator, ")" | ",");
            code += &match primitive.params.iter().position(|param| param == word) {
                Some(position) => arguments[position].clone().at(if stands_alone { CONDITIONAL } else { ATOM }),
                None if word == "Self" => self.type_name(&primitive.owner),
                None => word.into(),
            };
            code += separator;
        }
        Text::atom(code)
    }
}

/// An operation on operands made of `from`.
fn operation(op: &Op, from: Scalar, result: &Ty, operands: Vec<Text>) -> Text {
    use Scalar::{Bool, F32, I32};
    let (function, operator) = (|name| (Some(name), ""), |symbol| (None, symbol));
    let (name, symbol) = match (op, from) {
        (Op::Cast, _) => match (from, result.lane().unwrap_or(from)) {
            (F32, I32) => function("rs_to_int"),
            (F32, _) => function("rs_to_uint"),
            (I32, F32) => function("rs_to_float"),
            (from, to) if scalar_name(from) == scalar_name(to) => operator(""),
            (_, to) => function(scalar_name(to)),
        },
        (Op::Eq, F32) => function("rs_eq"),
        (Op::Lt, F32) => function("rs_lt"),
        (Op::Le, F32) => function("rs_le"),
        (Op::Min, F32) => function("rs_min"),
        (Op::Max, F32) => function("rs_max"),
        (Op::Rem, F32) => function("rs_fmod"),
        (Op::Div, I32) => function("rs_div"),
        (Op::Rem, I32) => function("rs_rem"),
        (Op::Not, Bool) => function("not"),
        (Op::Min, _) => function("min"),
        (Op::Max, _) => function("max"),
        (Op::ProductFits, _) => function("rs_mul_fits"),
        (Op::DivCeil, _) => function("rs_div_ceil"),
        (Op::And, Bool) => operator("&&"),
        (Op::Or, Bool) => operator("||"),
        (Op::Xor, Bool) => operator("!="),
        (Op::Add, _) => operator("+"),
        (Op::Sub | Op::Neg, _) => operator("-"),
        (Op::Mul, _) => operator("*"),
        (Op::Div, _) => operator("/"),
        (Op::Rem, _) => operator("%"),
        (Op::Not, _) => operator("~"),
        (Op::And, _) => operator("&"),
        (Op::Or, _) => operator("|"),
        (Op::Xor, _) => operator("^"),
        (Op::Shl, _) => operator("<<"),
        (Op::Shr, _) => operator(">>"),
        (Op::Eq, _) => operator("=="),
        (Op::Lt, _) => operator("<"),
        (Op::Le | Op::SumFits, _) => operator("<="),
        (Op::Select, _) => operator("?"),
        _ => unreachable!("{op:?} has no place in a shader"),
    };
    let mut operands = operands.into_iter();
    if let Some(name) = name {
        return Text::call(name, operands);
    }
    match (operands.next(), operands.next(), operands.next()) {
        (Some(condition), Some(then), Some(otherwise)) => Text::conditional(condition, then, otherwise),
        (Some(a), Some(b), _) if *op == Op::SumFits => Text::infix(a, symbol, Text::prefix("~", b)),
        (Some(a), Some(b), _) => Text::infix(a, symbol, b),
        (Some(a), ..) if symbol.is_empty() => a,
        (Some(a), ..) => Text::prefix(symbol, a),
        _ => unreachable!("{op:?} has operands"),
    }
}

pub fn combined(op: Combine, scalar: Scalar, a: &str, b: Text) -> Text {
    let operands = vec![Text::atom(a), b];
    match (op, scalar) {
        (Combine::Add, Scalar::Usize) => Text::call("rs_add_or_max", operands),
        (Combine::Mul, Scalar::Usize) => Text::call("rs_saturating_mul_uint", operands),
        _ => operation(&op.op(), scalar, &Ty::Scalar(scalar), operands),
    }
}

/// What changes nothing when it is combined with any value.
pub fn identity(op: Combine, scalar: Scalar) -> Text {
    let (least, greatest) = scalar.range();
    let bits = match (op, scalar) {
        (Combine::Add, Scalar::F32) => (-0f32).to_bits(),
        (Combine::Mul, Scalar::F32) => 1f32.to_bits(),
        (_, Scalar::F32) => f32::NAN.to_bits(),
        (Combine::Add | Combine::Or | Combine::Xor, _) => 0,
        (Combine::Mul, _) => 1,
        (Combine::And, _) => u32::MAX,
        (Combine::Min, _) => greatest as u32,
        (Combine::Max, _) => least as u32,
    };
    literal(scalar, bits)
}
