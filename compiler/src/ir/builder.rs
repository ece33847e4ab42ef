//! Short ways to write index arithmetic and loops.

use super::{
    Block, Combine, Demand, For, Kind, Level, Op, Parallel, Place, Program, Root, Space, Statement,
    Step, Value, Values,
};
use crate::diagnostic::Span;
use crate::types::Ty;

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
    pub fn apply(&mut self, op: Op, left: impl Size, right: impl Size) -> Value {
        let left = left.value(&mut self.values);
        let right = right.value(&mut self.values);
        if matches!(op, Op::Lt | Op::Le | Op::Eq) {
            self.values.test(op, left, right)
        } else {
            self.values.binary(op, left, right)
        }
    }

    /// `index * stride + offset`
    pub fn affine(&mut self, index: impl Size, stride: impl Size, offset: impl Size) -> Value {
        let start = self.apply(Op::Mul, index, stride);
        self.apply(Op::Add, start, offset)
    }

    pub fn div_rem(&mut self, number: Value, divisor: impl Size) -> [Value; 2] {
        [Op::Div, Op::Rem].map(|op| self.apply(op, number, divisor))
    }

    /// The index, or the last one below `count`, which is not zero.
    pub fn clamped(&mut self, index: Value, count: Value) -> Value {
        let last = self.apply(Op::Sub, count, 1);
        self.apply(Op::Min, index, last)
    }

    /// Whether each left size is at most its right one.
    pub fn all_at_most<const N: usize>(&mut self, pairs: [(impl Size, impl Size); N]) -> Value {
        let yes = self.values.bool(true);
        pairs.into_iter().fold(yes, |all, (left, right)| {
            let holds = self.apply(Op::Le, left, right);
            self.values.binary(Op::And, all, holds)
        })
    }

    pub fn declare(&mut self, name: &str, ty: Ty, span: Span, block: &mut Block) -> Place {
        let var = self.new_var(name, ty);
        block.push(Kind::Declare(var).at(span));
        var.into()
    }

    pub fn load(&mut self, place: Place, span: Span, block: &mut Block) -> Value {
        let value = self.values.bind(self.type_of(&place));
        block.push(Kind::Load(value, place).at(span));
        value
    }

    /// Stores in one place what another holds.
    pub fn transfer(&mut self, from: Place, to: Place, span: Span, block: &mut Block) {
        let value = self.load(from, span, block);
        block.push(Kind::Store(to, value).at(span));
    }

    /// An atomic update of a scalar. Returns what it held.
    pub fn atomic(
        &mut self,
        place: Place,
        op: Combine,
        value: Value,
        span: Span,
        block: &mut Block,
    ) -> Value {
        let previous = self.values.bind(self.type_of(&place));
        let update = Kind::Atomic {
            place,
            op,
            value,
            previous,
        };
        block.push(update.at(span));
        previous
    }
}

pub fn at(array: &Place, index: Value) -> Place {
    array.then(Step::Index(index))
}

pub fn only_if(condition: Value, block: Block, span: Span) -> Statement {
    Kind::If(condition, block, Vec::new()).at(span)
}

/// A `for`, whose body is made from its counter.
pub fn counted(
    program: &mut Program,
    count: impl Size,
    parallel: Option<Parallel>,
    span: Span,
    body: impl FnOnce(&mut Program, Value) -> Block,
) -> Statement {
    let count = count.value(&mut program.values);
    let counter = program.values.bind(Ty::USIZE);
    let repeat = For {
        label: program.new_label(),
        counter,
        count,
        body: body(program, counter),
        parallel,
    };
    Kind::For(repeat).at(span)
}

pub fn in_order(
    program: &mut Program,
    count: impl Size,
    span: Span,
    body: impl FnOnce(&mut Program, Value) -> Block,
) -> Statement {
    counted(program, count, None, span, body)
}

pub fn threads(
    program: &mut Program,
    count: impl Size,
    span: Span,
    body: impl FnOnce(&mut Program, Value) -> Block,
) -> Statement {
    let parallel = Parallel::new(Level::Threads, Demand::Nothing);
    counted(program, count, Some(parallel), span, body)
}

/// A loop over groups that takes the place of `original`, with its reductions, copies and notes.
pub fn groups(
    program: &mut Program,
    original: &For,
    count: Value,
    (span, note): (Span, String),
    body: impl FnOnce(&mut Program, Value) -> Block,
) -> Statement {
    let mut parallel = original.parallel.clone();
    if let Some(parallel) = &mut parallel {
        parallel.level = Level::Groups;
        parallel.notes.push((span, note));
    }
    counted(program, count, parallel, span, body)
}

pub fn words(space: Space, address: Value) -> Place {
    Place {
        root: Root::Words(space),
        path: vec![Step::Index(address)],
    }
}

/// Stores the masked bits of a word. Other invocations may be storing to the rest of it, or the same bits to this part.
pub fn store_bits(
    values: &mut Values,
    word: Place,
    mask: Value,
    bits: Value,
    span: Span,
    block: &mut Block,
) {
    if values.fixed(mask) == Some(u32::MAX) {
        return block.push(Kind::Store(word, bits).at(span));
    }
    let others = values.unary(Op::Not, mask);
    let kept = values.binary(Op::Or, others, bits);
    update_word(values, word.clone(), Combine::And, kept, span, block);
    update_word(values, word, Combine::Or, bits, span, block);
}

/// An atomic update of a word. Returns what it held.
pub fn update_word(
    values: &mut Values,
    place: Place,
    op: Combine,
    value: Value,
    span: Span,
    block: &mut Block,
) -> Value {
    let previous = values.bind(Ty::U32);
    let update = Kind::Atomic {
        place,
        op,
        value,
        previous,
    };
    block.push(update.at(span));
    previous
}
