//! Where a place lies. Buffers hold the host's bytes, so offsets are running sums and std430's alignment rules never
//! come into it.

use super::state::State;
use crate::ir::builder::words;
use crate::ir::{Op, Place, Program, Root, Space, Step, Value, Values};
use crate::types::{Scalar, Ty};

/// So many words into a space, and then so many bytes.
#[derive(Clone, Copy)]
pub struct Address {
    pub space: Space,
    words: Value,
    bytes: Value,
    pub offset: u32,
    /// Whether narrow scalars share words, as they do in the user's buffers.
    pub packed: bool,
}

impl Address {
    /// `None` for what is the iteration's own.
    pub fn of(program: &mut Program, state: &State, place: &Place) -> Option<Address> {
        let mut ty = program.root_type(place.root);
        let values = &mut program.values;
        let zero = values.usize(0);
        let (space, words, word) = match place.root {
            Root::Var(var) if program.vars[var.0].is_shared => (Space::Shared(var.0), zero, 0),
            Root::Var(var) if place.indices().next().is_some() => {
                (Space::State, hidden_zero(values), *state.vars.get(&var)?)
            }
            Root::Var(var) => (Space::State, zero, *state.vars.get(&var)?),
            Root::Buffer(buffer) => (Space::Buffer(buffer), zero, 0),
            Root::Words(Space::StoreBuffer(_)) => return None,
            Root::Words(space) => (space, zero, 0),
        };
        let packed = matches!(space, Space::Buffer(buffer) if !program.buffers[buffer].is_scratch);
        let mut address = Address {
            space,
            words,
            bytes: zero,
            offset: 4 * word,
            packed,
        };
        for step in &place.path {
            let part = step.within(&ty);
            match *step {
                Step::Part(index) if address.packed => address.offset += ty.byte_offset(index),
                Step::Part(index) => address.offset += 4 * ty.offset(index),
                Step::Index(mut index) => {
                    if let (Root::Buffer(buffer), Ty::Slice(_)) = (place.root, &ty) {
                        let start = values.op(Op::Offset(buffer), Ty::USIZE, &[]);
                        values.set_name(start, &format!("{}_start", program.buffers[buffer].name));
                        index = values.binary(Op::Add, start, index);
                    }
                    let size = address.size_of(&part);
                    let (sum, stride) = if size.is_multiple_of(4) {
                        (&mut address.words, size / 4)
                    } else {
                        (&mut address.bytes, size)
                    };
                    let stride = values.usize(stride);
                    let distance = values.binary(Op::Mul, index, stride);
                    *sum = values.binary(Op::Add, *sum, distance);
                }
            }
            ty = part;
        }
        Some(address)
    }

    pub fn size_of(&self, ty: &Ty) -> u32 {
        if self.packed {
            ty.bytes()
        } else {
            4 * ty.words()
        }
    }

    pub fn after(self, bytes: u32) -> Address {
        Address {
            offset: self.offset + bytes,
            ..self
        }
    }

    /// The word that holds the first byte.
    pub fn word(self, values: &mut Values) -> Place {
        let word = match values.fixed(self.bytes) {
            Some(bytes) => advance(values, self.words, bytes.wrapping_add(self.offset) / 4),
            None => {
                let bytes = advance(values, self.bytes, self.offset);
                let two = values.word(2);
                let more = values.binary(Op::Shr, bytes, two);
                values.binary(Op::Add, self.words, more)
            }
        };
        words(self.space, word)
    }

    /// The bits of that word below it.
    pub fn shift(self, values: &mut Values) -> Value {
        let bytes = advance(values, self.bytes, self.offset);
        let three = values.word(3);
        let bytes = values.cast(bytes, Scalar::U32);
        let within = values.binary(Op::And, bytes, three);
        values.binary(Op::Shl, within, three)
    }

    /// The whole address in bytes.
    pub fn byte(self, values: &mut Values) -> Value {
        let bytes = advance(values, self.bytes, self.offset);
        let four = values.usize(4);
        let whole = values.binary(Op::Mul, self.words, four);
        values.binary(Op::Add, whole, bytes)
    }
}

/// NVIDIA's compiler takes a block to end at its highest literal index, and rejects a higher one that unrolling a loop
/// makes constant. A uniform in the address keeps it from becoming so.
fn hidden_zero(values: &mut Values) -> Value {
    let id = values.op(Op::KernelId, Ty::U32, &[]);
    let top_bit = values.word(31);
    let zero = values.binary(Op::Shr, id, top_bit);
    let zero = values.cast(zero, Scalar::Usize);
    values.set_name(zero, "zero");
    zero
}

/// Adds a constant, merged with one that the sum already ends in.
fn advance(values: &mut Values, sum: Value, more: u32) -> Value {
    let (base, before) = match values[sum].operands[..] {
        [base, last] if values[sum].op == Op::Add => {
            values.fixed(last).map_or((sum, 0), |before| (base, before))
        }
        _ => (sum, 0),
    };
    let total = values.usize(before.wrapping_add(more));
    values.binary(Op::Add, base, total)
}
