//! Turns every access to memory that outlives a task into accesses to 32-bit words.
//!
//! ```text
//! store balls[i].at = v   =>   words[4 * (start + i)] = v.x; words[4 * (start + i) + 1] = v.y
//! store bytes[i] = b      =>   atomic words[i / 4] &= !mask | bits; atomic words[i / 4] |= bits
//! ```
//!
//! A narrow scalar shares its word with those of other iterations, so a store changes only its own bits, atomically.

use std::collections::BTreeMap;

use super::address::Address;
use super::state::State;
use crate::analysis::effects;
use crate::diagnostic::Span;
use crate::hash::HashMap;
use crate::ir::builder::{store_bits, update_word, words};
use crate::ir::{
    self, Block, Combine, Kind, Op, Place, Program, Space, Statement, Substitution, Value, Values,
};
use crate::types::{Scalar, Ty};

/// How a task uses a storage block.
#[derive(Clone, Copy)]
pub struct Storage {
    pub read: bool,
    pub written: bool,
    /// Whether a barrier stands between one invocation's store and another's access.
    pub coherent: bool,
    pub word: Word,
}

/// The type that a block's words are declared with. Other scalars are stored by their bits.
#[derive(Clone, Copy, PartialEq)]
pub enum Word {
    Uint,
    Int,
    Float,
    /// `float` where the driver adds floats atomically, and `uint`, for compare-and-swap, where it does not.
    AtomicFloat,
}

pub fn address(program: &mut Program, state: &State, body: &mut Block) -> BTreeMap<Space, Storage> {
    let mut blocks = BTreeMap::new();
    let mut unpacked = Substitution::default();
    ir::rewrite(body, &mut |Statement { mut kind, span }, block| {
        if !unpacked.is_empty() {
            kind.map_operands(&mut |value| program.values.substitute(value, &mut unpacked));
        }
        let Some(at) = kind
            .place()
            .and_then(|place| Address::of(program, state, place))
        else {
            if !matches!(kind, Kind::Declare(var) if state.vars.contains_key(&var) || program.vars[var.0].is_shared)
            {
                block.push(kind.at(span));
            }
            return;
        };
        let start = block.len();
        let word = plain_word(program, at.space);
        let mut access = Access {
            values: &mut program.values,
            block,
            span,
        };
        match kind {
            Kind::Load(value, _) => {
                unpacked.extend(access.load(at, value).map(|whole| (value, whole)))
            }
            Kind::Store(_, value) => access.store(at, value),
            Kind::Atomic {
                op,
                value,
                previous,
                ..
            } => access.update(at, op, value, previous),
            _ => unreachable!("no other statement has a place"),
        }
        let storage = blocks.entry(at.space).or_insert(Storage {
            read: false,
            written: false,
            coherent: false,
            word,
        });
        block[start..]
            .iter()
            .for_each(|statement| storage.note(&statement.kind));
    });
    blocks
}

impl Storage {
    fn note(&mut self, access: &Kind) {
        self.read |= effects::read(access).is_some();
        self.written |= effects::written(access).is_some();
        if let Kind::Atomic { op, .. } = access {
            self.word = match (self.word, op) {
                (Word::Float | Word::AtomicFloat, Combine::Add) => Word::AtomicFloat,
                (Word::Int, _) => Word::Int,
                _ => Word::Uint,
            };
        }
    }
}

/// Writes the statements that one access comes to.
struct Access<'a> {
    values: &'a mut Values,
    block: &'a mut Block,
    span: Span,
}

impl Access<'_> {
    /// Returns what stands for the value from here on, if it had to be put together.
    fn load(&mut self, at: Address, value: Value) -> Option<Value> {
        let ty = self.values[value].ty.clone();
        if at.size_of(&ty) == 4 * ty.words() {
            self.block
                .push(Kind::Load(value, at.word(self.values)).at(self.span));
            return None;
        }
        let whole = self.unpack(at, ty, &mut HashMap::default());
        self.values.copy_name(value, whole);
        Some(whole)
    }

    fn unpack(&mut self, at: Address, ty: Ty, loaded: &mut HashMap<Place, Value>) -> Value {
        let Some(scalar) = ty.as_scalar() else {
            let parts = (0..ty.arity())
                .map(|part| self.unpack(at.after(ty.byte_offset(part)), ty.part(part), loaded));
            let parts = Vec::from_iter(parts);
            return self.values.op(Op::Compose, ty, &parts);
        };
        let word = *loaded
            .entry(at.word(self.values))
            .or_insert_with_key(|place| {
                let word = self
                    .values
                    .bind(if scalar.is_narrow() { Ty::U32 } else { ty });
                self.block
                    .push(Kind::Load(word, place.clone()).at(self.span));
                word
            });
        if !scalar.is_narrow() {
            return word;
        }
        let shift = at.shift(self.values);
        let lowest = self.values.binary(Op::Shr, word, shift);
        self.values.cast(lowest, scalar)
    }

    fn store(&mut self, mut at: Address, value: Value) {
        // The words that narrow scalars go into, each with a mask of their bits, and those bits.
        let mut shared: Vec<(Place, [Value; 2])> = Vec::new();
        for value in self.values.scalars(value) {
            let ty = self.values[value].ty.clone();
            if at.size_of(&ty) < 4 {
                let word = at.word(self.values);
                let mut field = self.field(at, value);
                if let Some((_, others)) = shared.pop_if(|(last, _)| *last == word) {
                    field =
                        [0, 1].map(|half| self.values.binary(Op::Or, others[half], field[half]));
                }
                shared.push((word, field));
            } else {
                for index in 0..ty.words() {
                    let word = if ty.words() == 1 {
                        value
                    } else {
                        self.values.half(value, index)
                    };
                    self.block.push(
                        Kind::Store(at.after(4 * index).word(self.values), word).at(self.span),
                    );
                }
            }
            at = at.after(at.size_of(&ty));
        }
        shared.into_iter().for_each(|(word, [mask, bits])| {
            store_bits(self.values, word, mask, bits, self.span, self.block)
        });
    }

    /// The mask and the bits of a narrow scalar within its word.
    fn field(&mut self, at: Address, value: Value) -> [Value; 2] {
        let unsigned = self.values[value]
            .ty
            .lane()
            .map_or(Scalar::U8, |scalar| scalar.with_sign(false));
        let shift = at.shift(self.values);
        [
            self.values.number(unsigned, -1),
            self.values.cast(value, unsigned),
        ]
        .map(|bits| {
            let bits = self.values.cast(bits, Scalar::U32);
            self.values.binary(Op::Shl, bits, shift)
        })
    }

    fn update(&mut self, at: Address, op: Combine, value: Value, previous: Value) {
        let place = match self.values[value].ty.bytes() {
            8 => return self.update_halves(at, op, value),
            4 => at.word(self.values),
            _ => words(at.space, at.byte(self.values)),
        };
        self.block.push(
            Kind::Atomic {
                place,
                op,
                value,
                previous,
            }
            .at(self.span),
        );
    }

    /// Nobody reads the place meanwhile, so its halves need not change at once.
    fn update_halves(&mut self, at: Address, op: Combine, value: Value) {
        let [low, mut high] = [0, 1].map(|index| self.values.half(value, index));
        let [low_word, high_word] = [at, at.after(4)].map(|at| at.word(self.values));
        let before = update_word(self.values, low_word, op, low, self.span, self.block);
        if op == Combine::Add {
            let sum = self.values.binary(Op::Add, before, low);
            let carry = self.values.test(Op::Lt, sum, low);
            let carry = self.values.cast(carry, Scalar::U32);
            high = self.values.binary(Op::Add, high, carry);
        }
        update_word(self.values, high_word, op, high, self.span, self.block);
    }
}

fn plain_word(program: &Program, space: Space) -> Word {
    let mut element = match space {
        Space::Buffer(buffer) => &program.buffers[buffer].element,
        Space::Shared(var) => &program.vars[var].ty,
        _ => return Word::Uint,
    };
    while let Ty::Array(inner, _) = element {
        element = inner;
    }
    let scalars = element.scalars();
    let all = |kind| scalars.iter().all(|scalar| *scalar == kind);
    if all(Scalar::F32) {
        Word::Float
    } else if all(Scalar::I32) {
        Word::Int
    } else {
        Word::Uint
    }
}
