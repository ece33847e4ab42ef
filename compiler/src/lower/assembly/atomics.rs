//! Builds the atomic updates that devices lack out of compare-and-swap.
//!
//! ```text
//! atomic x[i] *= v   =>   found = x[i]
//!                         repeat { old = found; found = compare_exchange(x[i], old, old * v) } until found == old
//! ```
//!
//! The exchange succeeds only if nothing has changed the word since `old` was read. It compares bits, so the loop also
//! ends on NaN. A narrow scalar is replaced within its word, whose other bits stay as they were read.

use super::Assembler;
use crate::ir::builder::words;
use crate::ir::{Combine, Feature, Kind, Op, Place, Space, Value, Var};
use crate::lower::{Word, bits};
use crate::types::{Scalar, Ty};

impl Assembler<'_> {
    pub(super) fn atomic(
        &mut self,
        space: Space,
        address: Value,
        op: Combine,
        value: Value,
        previous: Value,
    ) {
        let scalar = self.scalar_of(value);
        let place = words(space, address);
        if op == Combine::Claim {
            let expected = self.program.values.constant(scalar, 0);
            return self.emit(Kind::CompareExchange {
                place,
                expected,
                value,
                previous,
            });
        }
        if is_native(op, scalar, self.storage[&space].word) {
            return self.emit(Kind::Atomic {
                place,
                op,
                value,
                previous,
            });
        }
        let key = (space, op, scalar);
        let known = self.emulated_atomics.get(&key).copied();
        let function = known.unwrap_or_else(|| self.define_atomic(space, op, scalar));
        self.emulated_atomics.insert(key, function);
        self.has_loops = true;
        self.emit(Kind::Call {
            result: Some(previous),
            function,
            arguments: vec![address, value],
        });
    }

    fn define_atomic(&mut self, space: Space, op: Combine, scalar: Scalar) -> usize {
        let target = match space {
            Space::Buffer(buffer) => &self.program.buffers[buffer].name,
            Space::Shared(var) => &self.program.vars[var].name,
            _ => "state",
        };
        let name = format!("atomic_{}_{}_{target}", op.name(), scalar.name());
        let address = self.param("at", Ty::USIZE);
        let value = self.param("value", Ty::Scalar(scalar));
        self.function(&name, &[address, value], |code| {
            let previous = code.program.new_var("previous", Ty::Scalar(scalar));
            code.emit(Kind::Declare(previous));
            let is_native = match code.storage[&space].word {
                Word::AtomicFloat => code.has(Feature::FloatAtomics),
                _ => code.program.values.bool(false),
            };
            code.branch(
                is_native,
                |code| {
                    let old = code.update(words(space, address), op, value);
                    code.set(previous, old);
                },
                |code| code.swap_until_unchanged(space, address, op, value, previous),
            );
            Some(code.get(previous))
        })
    }

    fn swap_until_unchanged(
        &mut self,
        space: Space,
        address: Value,
        op: Combine,
        value: Value,
        previous: Var,
    ) {
        let scalar = self.scalar_of(value);
        let held = match self.storage[&space].word {
            Word::Int => Scalar::I32,
            _ => Scalar::U32,
        };
        let (word, shift) = self.locate(space, address, scalar);
        let first = self.read(word.clone(), held);
        let found = self.declare("found", first);
        self.repeat_until(|code| {
            let old = code.get(found);
            let values = &mut code.program.values;
            values.set_name(old, "old");
            let lowest = values.binary(Op::Shr, old, shift);
            let before = bits::from_words(values, scalar, &[lowest]);
            let after = values.binary(op.op(), before, value);
            let new = code.replaced(old, after, shift);
            code.set(previous, before);
            let seen = code.compare_exchange(word, old, new);
            code.set(found, seen);
            code.program.values.test(Op::Eq, seen, old)
        });
    }

    /// The word that holds a scalar, and its bits below that. A narrow scalar's address counts bytes.
    fn locate(&mut self, space: Space, address: Value, scalar: Scalar) -> (Place, Value) {
        let values = &mut self.program.values;
        if !scalar.is_narrow() {
            return (words(space, address), values.word(0));
        }
        let [two, three] = [2, 3].map(|bits| values.word(bits));
        let byte = values.cast(address, Scalar::U32);
        let within = values.binary(Op::And, byte, three);
        let word = words(space, values.binary(Op::Shr, address, two));
        (word, values.binary(Op::Shl, within, three))
    }

    /// The word with the scalar put in, `shift` bits up.
    fn replaced(&mut self, word: Value, value: Value, shift: Value) -> Value {
        let scalar = self.scalar_of(value);
        let held = self.scalar_of(word);
        let values = &mut self.program.values;
        if scalar == held {
            return value;
        }
        let bits = bits::words_of(values, value)[0];
        if !scalar.is_narrow() {
            return values.cast(bits, held);
        }
        let ones = values.word(scalar.wrap(-1) as u32);
        let bits = values.binary(Op::And, bits, ones);
        let [mask, bits] = [ones, bits].map(|field| values.binary(Op::Shl, field, shift));
        let others = values.unary(Op::Not, mask);
        let kept = values.binary(Op::And, word, others);
        values.binary(Op::Or, kept, bits)
    }
}

/// Whether every device has the operation. It compares with the sign that the words are declared with.
fn is_native(op: Combine, scalar: Scalar, word: Word) -> bool {
    let has_other_sign = (scalar == Scalar::I32) != (word == Word::Int);
    match op {
        _ if scalar == Scalar::F32 || scalar.is_narrow() => false,
        Combine::Mul => false,
        Combine::Min | Combine::Max => !has_other_sign,
        _ => true,
    }
}
