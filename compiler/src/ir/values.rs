//! The arena of pure expressions. Equal expressions are one [`Value`], and operands come before their users.

use std::cell::RefCell;
use std::ops::Index;
use std::rc::Rc;

use super::{Op, Step};
use crate::hash::HashMap;
use crate::types::{Scalar, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub(super) u32);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub ty: Ty,
    pub operands: Vec<Value>,
}

#[derive(Clone)]
struct Summary {
    height: u32,
    constant: bool,
    name: Option<Rc<str>>,
}

#[derive(Clone, Default)]
pub struct Values {
    nodes: Vec<Node>,
    summaries: Vec<Summary>,
    interned: HashMap<Node, Value>,
    /// For `reachable` to note what it has seen. All are false between its calls.
    marks: RefCell<Vec<bool>>,
}

/// Values to replace. It also remembers those that were rebuilt.
pub type Substitution = HashMap<Value, Value>;

impl Index<Value> for Values {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.0 as usize]
    }
}

impl Value {
    pub fn number(self) -> u32 {
        self.0
    }
}

impl Values {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Whether such a value was ever built.
    pub fn any(&self, test: impl Fn(&Node) -> bool) -> bool {
        self.nodes.iter().any(test)
    }

    /// Builds an expression, in its simplest form.
    pub fn op(&mut self, op: Op, ty: Ty, operands: &[Value]) -> Value {
        let node = Node {
            op,
            ty,
            operands: operands.to_vec(),
        };
        self.interned
            .get(&node)
            .copied()
            .or_else(|| self.fold(&node))
            .unwrap_or_else(|| self.insert(node))
    }

    /// A value without operands, if it was ever built.
    pub fn find(&self, op: Op, ty: Ty) -> Option<Value> {
        self.interned
            .get(&Node {
                op,
                ty,
                operands: Vec::new(),
            })
            .copied()
    }

    fn insert(&mut self, node: Node) -> Value {
        let value = Value(self.nodes.len() as u32);
        let operands = || node.operands.iter().map(|operand| self.summary(*operand));
        let is_input =
            matches!(node.op, Op::Read(..)) || (node.operands.is_empty() && !node.is_literal());
        let summary = Summary {
            height: operands()
                .map(|operand| operand.height + 1)
                .max()
                .unwrap_or(0),
            constant: !is_input && operands().all(|operand| operand.constant),
            name: None,
        };
        self.summaries.push(summary);
        self.nodes.push(node.clone());
        self.interned.insert(node, value);
        value
    }

    /// A new value for a statement to define.
    pub fn bind(&mut self, ty: Ty) -> Value {
        self.insert(Node {
            op: Op::Bound(self.nodes.len() as u32),
            ty,
            operands: Vec::new(),
        })
    }

    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> Value {
        self.op(Op::Const(bits), Ty::Scalar(scalar), &[])
    }

    /// An integer, wrapped to the type's width.
    pub fn number(&mut self, scalar: Scalar, number: impl Into<i128>) -> Value {
        self.constant(scalar, scalar.wrap(number.into()))
    }

    pub fn usize(&mut self, number: u32) -> Value {
        self.number(Scalar::Usize, number)
    }

    pub fn word(&mut self, bits: u32) -> Value {
        self.number(Scalar::U32, bits)
    }

    pub fn bool(&mut self, truth: bool) -> Value {
        self.constant(Scalar::Bool, truth.into())
    }

    /// An operation whose result has its left operand's type.
    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.op(op, self[left].ty.clone(), &[left, right])
    }

    pub fn unary(&mut self, op: Op, operand: Value) -> Value {
        self.op(op, self[operand].ty.clone(), &[operand])
    }

    pub fn test(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.op(op, Ty::BOOL, &[left, right])
    }

    /// Whether all the conditions hold.
    pub fn all(&mut self, conditions: impl IntoIterator<Item = Value>) -> Value {
        let mut all = self.bool(true);
        for condition in conditions {
            all = self.binary(Op::And, all, condition);
        }
        all
    }

    pub fn cast(&mut self, value: Value, to: Scalar) -> Value {
        self.op(Op::Cast, Ty::Scalar(to), &[value])
    }

    pub fn half(&mut self, value: Value, index: u32) -> Value {
        self.op(Op::Half(index), Ty::U32, &[value])
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.op(
            Op::Select,
            self[then].ty.clone(),
            &[condition, then, otherwise],
        )
    }

    /// A part of a value. A scalar stands for every lane of the vector that it meets.
    pub fn part(&mut self, whole: Value, index: u32) -> Value {
        match self[whole].ty {
            Ty::Scalar(_) => whole,
            _ => self.op(Op::Part(index), self[whole].ty.part(index), &[whole]),
        }
    }

    /// The part at the end of a path, if that has no index.
    pub fn part_at(&mut self, whole: Value, path: &[Step]) -> Option<Value> {
        path.iter().try_fold(whole, |whole, step| match *step {
            Step::Part(index) => Some(self.part(whole, index)),
            Step::Index(_) => None,
        })
    }

    /// Every scalar of a value, in memory order.
    pub fn scalars(&mut self, value: Value) -> Vec<Value> {
        if self[value].ty.as_scalar().is_some() {
            return vec![value];
        }
        let parts: Vec<_> = (0..self[value].ty.arity())
            .map(|index| self.part(value, index))
            .collect();
        parts
            .into_iter()
            .flat_map(|part| self.scalars(part))
            .collect()
    }

    pub fn bits(&self, value: Value) -> Option<u64> {
        if let Op::Const(bits) = self[value].op {
            Some(bits)
        } else {
            None
        }
    }

    /// A constant index, count or address.
    pub fn fixed(&self, value: Value) -> Option<u32> {
        self.bits(value)?.try_into().ok()
    }

    pub fn integer(&self, value: Value) -> Option<i128> {
        let scalar = self[value].ty.as_scalar()?;
        let bits = self.bits(value)?;
        (!scalar.is_float()).then(|| scalar.integer(bits))
    }

    /// The longest path to a leaf, which bounds any recursion over the value.
    pub fn height(&self, value: Value) -> u32 {
        self.summary(value).height
    }

    /// Whether it is made of literals alone.
    pub fn is_constant(&self, value: Value) -> bool {
        self.summary(value).constant
    }

    pub fn depends_on(&self, value: Value, other: Value) -> bool {
        let sources = self.reachable([value], |source| source < other);
        sources.contains(&other)
    }

    pub fn name(&self, value: Value) -> Option<&str> {
        self.summary(value).name.as_deref()
    }

    /// The first name stays. Literals take none, as unrelated code shares them.
    pub fn set_name(&mut self, value: Value, name: &str) {
        if self.bits(value).is_none() {
            self.summaries[value.0 as usize]
                .name
                .get_or_insert_with(|| name.into());
        }
    }

    pub fn copy_name(&mut self, from: Value, to: Value) {
        if let Some(name) = self.summary(from).name.clone() {
            self.set_name(to, &name);
        }
    }

    pub fn substitute(&mut self, value: Value, replacements: &mut Substitution) -> Value {
        if let Some(&replacement) = replacements.get(&value) {
            return replacement;
        }
        let mut operands = self[value].operands.clone();
        let mut rebuilt = value;
        for operand in &mut operands {
            *operand = self.substitute(*operand, replacements);
        }
        if operands != self[value].operands {
            rebuilt = self.op(self[value].op.clone(), self[value].ty.clone(), &operands);
            self.copy_name(value, rebuilt);
        }
        replacements.insert(value, rebuilt);
        rebuilt
    }

    /// Everything that the roots are computed from, themselves included, not looking into what `stop` accepts.
    pub fn reachable(
        &self,
        roots: impl IntoIterator<Item = Value>,
        mut stop: impl FnMut(Value) -> bool,
    ) -> Vec<Value> {
        let mut unread = Vec::from_iter(roots);
        let mut found = Vec::new();
        let mut marks = self.marks.take();
        marks.resize(self.nodes.len(), false);
        let seen = marks.as_mut_slice();
        while let Some(value) = unread.pop() {
            if !seen[value.0 as usize] {
                seen[value.0 as usize] = true;
                found.push(value);
                if !stop(value) {
                    unread.extend_from_slice(&self[value].operands);
                }
            }
        }
        for value in &found {
            seen[value.0 as usize] = false;
        }
        self.marks.replace(marks);
        found.sort_unstable_by_key(|value| value.0);
        found
    }

    fn summary(&self, value: Value) -> &Summary {
        &self.summaries[value.0 as usize]
    }
}

impl Node {
    pub fn is_bound(&self) -> bool {
        matches!(self.op, Op::Bound(_))
    }

    fn is_literal(&self) -> bool {
        matches!(self.op, Op::Const(_) | Op::Compose)
    }
}
