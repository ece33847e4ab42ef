//! Short ways to write the statements of an algorithm.

use super::Assembler;
use crate::ir::builder::{Size, words};
use crate::ir::{
    Barrier, Block, Collective, Combine, Feature, For, Function, Kind, Label, Op, Place, Position,
    Space, Stride, Value, Var,
};
use crate::lower::bits;
use crate::target::GROUP_SIZE;
use crate::types::{Scalar, Ty};

impl Assembler<'_> {
    pub(super) fn emit(&mut self, kind: Kind) {
        self.block.push(kind.at(self.span));
    }

    pub(super) fn collect(&mut self, write: impl FnOnce(&mut Self)) -> Block {
        let outer = std::mem::take(&mut self.block);
        write(self);
        std::mem::replace(&mut self.block, outer)
    }

    pub(super) fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        self.branch(condition, then, |_| {});
    }

    pub(super) fn unless(&mut self, condition: Value, otherwise: impl FnOnce(&mut Self)) {
        let opposite = self.program.values.unary(Op::Not, condition);
        self.when(opposite, otherwise);
    }

    pub(super) fn branch(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        match self.program.values.bits(condition) {
            Some(0) => otherwise(self),
            Some(_) => then(self),
            None => {
                let then = self.collect(then);
                let otherwise = self.collect(otherwise);
                self.emit(Kind::If(condition, then, otherwise));
            }
        }
    }

    /// Code for the group's first invocation alone.
    pub(super) fn once(&mut self, write: impl FnOnce(&mut Self)) {
        let is_first = self.is_first();
        self.when(is_first, write);
    }

    pub(super) fn strided(
        &mut self,
        name: &str,
        range: std::ops::Range<Value>,
        step: impl Size,
        body: impl FnOnce(&mut Self, Value),
    ) {
        let label = self.program.new_label();
        self.strided_as(label, name, range, step, body);
    }

    pub(super) fn strided_as(
        &mut self,
        label: Label,
        name: &str,
        range: std::ops::Range<Value>,
        step: impl Size,
        body: impl FnOnce(&mut Self, Value),
    ) {
        let counter = self.param(name, Ty::USIZE);
        let stride = Stride {
            start: range.start,
            step: step.value(&mut self.program.values),
        };
        let repeat = For {
            label,
            counter,
            count: range.end,
            body: self.collect(|code| body(code, counter)),
            parallel: None,
        };
        self.emit(Kind::Strided(repeat, stride));
    }

    pub(super) fn range(&mut self, start: impl Size, end: impl Size) -> std::ops::Range<Value> {
        start.value(&mut self.program.values)..end.value(&mut self.program.values)
    }

    /// A loop that goes on until `body` gives true.
    pub(super) fn repeat_until(&mut self, body: impl FnOnce(&mut Self) -> Value) {
        let label = self.program.new_label();
        let body = self.collect(|code| {
            let is_over = body(code);
            code.when(is_over, |code| code.emit(Kind::Break(label)));
        });
        self.emit(Kind::Loop(label, body));
    }

    /// A function that returns what `body` gives.
    pub(super) fn function(
        &mut self,
        name: &str,
        params: &[Value],
        body: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> usize {
        let mut result = None;
        let body = self.collect(|code| {
            if let Some(value) = body(code) {
                result = Some(code.program.values[value].ty.clone());
                code.emit(Kind::Return(Some(value)));
            }
        });
        self.add(Function {
            name: name.into(),
            params: params.into(),
            captures: Vec::new(),
            result,
            body,
        })
    }

    pub(super) fn procedure(
        &mut self,
        name: &str,
        params: &[Value],
        body: impl FnOnce(&mut Self),
    ) -> usize {
        self.function(name, params, |code| {
            body(code);
            None
        })
    }

    pub(super) fn call(&mut self, function: usize, arguments: &[Value]) {
        self.emit(Kind::Call {
            result: None,
            function,
            arguments: arguments.into(),
        });
    }

    /// A value for a statement or a parameter list to define.
    pub(super) fn param(&mut self, name: &str, ty: Ty) -> Value {
        let value = self.program.values.bind(ty);
        self.program.values.set_name(value, name);
        value
    }

    /// Has the value computed here, once.
    pub(super) fn named(&mut self, name: &str, value: Value) -> Value {
        self.program.values.set_name(value, name);
        self.emit(Kind::Let(value));
        value
    }

    pub(super) fn declare(&mut self, name: &str, start: Value) -> Var {
        let var = self
            .program
            .new_var(name, self.program.values[start].ty.clone());
        self.emit(Kind::Declare(var));
        self.set(var, start);
        var
    }

    pub(super) fn get(&mut self, place: impl Into<Place>) -> Value {
        self.program.load(place.into(), self.span, &mut self.block)
    }

    pub(super) fn set(&mut self, place: impl Into<Place>, value: Value) {
        self.emit(Kind::Store(place.into(), value));
    }

    pub(super) fn accumulate(&mut self, var: Var, op: Combine, value: Value) {
        let before = self.get(var);
        let after = self.program.values.binary(op.op(), before, value);
        self.set(var, after);
    }

    pub(super) fn identity(&mut self, op: Combine, scalar: Scalar) -> Value {
        self.program.values.constant(scalar, op.identity(scalar))
    }

    pub(super) fn word(&mut self, space: Space, address: impl Size) -> Place {
        words(space, address.value(&mut self.program.values))
    }

    pub(super) fn read(&mut self, word: Place, scalar: Scalar) -> Value {
        let value = self.program.values.bind(Ty::Scalar(scalar));
        self.emit(Kind::Load(value, word));
        value
    }

    /// An atomic update that every device has. Gives what the word held.
    pub(super) fn update(&mut self, place: Place, op: Combine, value: Value) -> Value {
        let previous = self
            .program
            .values
            .bind(self.program.values[value].ty.clone());
        self.emit(Kind::Atomic {
            place,
            op,
            value,
            previous,
        });
        previous
    }

    pub(super) fn compare_exchange(
        &mut self,
        place: Place,
        expected: Value,
        value: Value,
    ) -> Value {
        let previous = self
            .program
            .values
            .bind(self.program.values[value].ty.clone());
        self.emit(Kind::CompareExchange {
            place,
            expected,
            value,
            previous,
        });
        previous
    }

    /// The word in a column of the shares.
    fn share_word(&mut self, row: u32, column: Value) -> Place {
        let shares = self.shares(row + 1);
        let address = self.program.apply(Op::Add, column, row * GROUP_SIZE);
        words(shares, address)
    }

    /// A wide scalar takes two rows.
    pub(super) fn write_share(&mut self, row: u32, column: Value, value: Value) {
        for (row, bits) in (row..).zip(bits::words_of(&mut self.program.values, value)) {
            let word = self.share_word(row, column);
            self.set(word, bits);
        }
    }

    pub(super) fn read_share(&mut self, row: u32, column: Value, scalar: Scalar) -> Value {
        self.read_words(scalar, |code, half| code.share_word(row + half, column))
    }

    /// Loads a scalar whose halves, if it has two, need not lie side by side.
    pub(super) fn read_words(
        &mut self,
        scalar: Scalar,
        mut word: impl FnMut(&mut Self, u32) -> Place,
    ) -> Value {
        if !scalar.is_wide() {
            let only = word(self, 0);
            return self.read(only, scalar);
        }
        let halves = [0, 1].map(|half| {
            let place = word(self, half);
            self.read(place, Scalar::U32)
        });
        bits::from_words(&mut self.program.values, scalar, &halves)
    }

    pub(super) fn barrier(&mut self, barrier: Barrier) {
        self.emit(Kind::Barrier(barrier));
    }

    pub(super) fn subgroup(&mut self, collective: Collective) -> Value {
        let ty = match collective {
            Collective::Elect => Ty::BOOL,
            Collective::Reduce(_, value) | Collective::ExclusiveScan(_, value) => {
                self.program.values[value].ty.clone()
            }
        };
        let result = self.program.values.bind(ty);
        self.emit(Kind::Subgroup(result, collective));
        result
    }

    pub(super) fn position(&mut self, position: Position) -> Value {
        self.program
            .values
            .op(Op::Position(position), Ty::USIZE, &[])
    }

    pub(super) fn is_first(&mut self) -> Value {
        let invocation = self.position(Position::Invocation);
        self.program.apply(Op::Eq, invocation, 0)
    }

    pub(super) fn has(&mut self, feature: Feature) -> Value {
        self.program.values.op(Op::Has(feature), Ty::BOOL, &[])
    }

    /// One of the words that every shader's uniforms start with.
    pub(super) fn uniform(&mut self, word: u32) -> Value {
        let address = self.program.values.usize(word);
        self.program
            .values
            .op(Op::Read(Space::Uniforms, None), Ty::U32, &[address])
    }

    pub(super) fn scalar_of(&self, value: Value) -> Scalar {
        self.program.values[value]
            .ty
            .as_scalar()
            .expect("only scalars are combined")
    }
}
