//! Short ways to write index arithmetic and loops.

use crate::diagnostic::Span;
use crate::ir::{Block, Demand, For, Kind, Level, Op, Parallel, Place, Program, Statement, Step, Value, Values};
use crate::types::Ty;

/// The loops that are written here come after every pass that asks how deep a value lies.
const DEPTH: u32 = u32::MAX / 2;

/// A `usize`, known now or at run time.
pub trait Size: Copy {
    fn value(self, values: &mut Values) -> Value;
}

impl Size for u32 {
    fn value(self, values: &mut Values) -> Value {
        values.usize(self)
    }
}

impl Size for Value {
    fn value(self, _: &mut Values) -> Value {
        self
    }
}

impl Program {
    pub(super) fn apply(&mut self, op: Op, left: impl Size, right: impl Size) -> Value {
        let (left, right) = (left.value(&mut self.values), right.value(&mut self.values));
        if matches!(op, Op::Lt | Op::Le | Op::Eq) {
            self.values.test(op, left, right)
        } else {
            self.values.binary(op, left, right)
        }
    }

    /// `index * stride + offset`
    pub(super) fn affine(&mut self, index: impl Size, stride: impl Size, offset: impl Size) -> Value {
        let start = self.apply(Op::Mul, index, stride);
        self.apply(Op::Add, start, offset)
    }

    pub(super) fn div_rem(&mut self, number: Value, divisor: impl Size) -> [Value; 2] {
        [Op::Div, Op::Rem].map(|op| self.apply(op, number, divisor))
    }

    /// The index, or the last one below `count`, which is not zero.
    pub(super) fn clamped(&mut self, index: Value, count: Value) -> Value {
        let last = self.apply(Op::Sub, count, 1);
        self.apply(Op::Min, index, last)
    }

    /// Whether each left size is at most its right one.
    pub(super) fn all_at_most<const N: usize>(&mut self, pairs: [(impl Size, impl Size); N]) -> Value {
        let yes = self.values.bool(true);
        pairs.into_iter().fold(yes, |all, (left, right)| {
            let holds = self.apply(Op::Le, left, right);
            self.values.binary(Op::And, all, holds)
        })
    }

    pub(super) fn declare(&mut self, name: &str, ty: Ty, span: Span, block: &mut Block) -> Place {
        let var = self.new_var(name, ty);
        block.push(Kind::Declare(var).at(span));
        var.into()
    }

    pub(super) fn load(&mut self, place: Place, span: Span, block: &mut Block) -> Value {
        let value = self.values.bind(self.type_of(&place), DEPTH);
        block.push(Kind::Load(value, place).at(span));
        value
    }
}

pub fn at(array: &Place, index: Value) -> Place {
    array.then(Step::Index(index))
}

pub fn only_if(condition: Value, block: Block, span: Span) -> Statement {
    Kind::If(condition, block, Vec::new()).at(span)
}

fn each(
    program: &mut Program,
    count: impl Size,
    parallel: Option<Parallel>,
    span: Span,
    body: impl FnOnce(&mut Program, Value) -> Block,
) -> Statement {
    let (count, counter) = (count.value(&mut program.values), program.values.bind(Ty::USIZE, DEPTH));
    Kind::For(For { label: program.new_label(), counter, count, body: body(program, counter), parallel }).at(span)
}

pub fn in_order(
    program: &mut Program,
    count: impl Size,
    span: Span,
    body: impl FnOnce(&mut Program, Value) -> Block,
) -> Statement {
    each(program, count, None, span, body)
}

pub fn threads(
    program: &mut Program,
    count: impl Size,
    span: Span,
    body: impl FnOnce(&mut Program, Value) -> Block,
) -> Statement {
    each(program, count, Some(Parallel::new(Level::Threads, Demand::Nothing)), span, body)
}

/// A loop over groups that takes the place of `original`, with its reductions, copies and notes.
pub fn groups(
    program: &mut Program,
    original: &For,
    count: Value,
    (span, note): (Span, String),
    body: impl FnOnce(&mut Program, Value) -> Block,
) -> Statement {
    let mut parallel = original.parallel.clone().map(|it| Parallel { level: Level::Groups, ..it });
    parallel.iter_mut().for_each(|it| it.notes.push((span, note.clone())));
    each(program, count, parallel, span, body)
}
