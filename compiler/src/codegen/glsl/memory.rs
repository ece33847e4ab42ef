//! Typed access to the words of storage blocks and uniforms.

use super::Writer;
use super::literals::literal;
use super::operations::{from_halves, halves, wrapped};
use super::text::Text;
use super::types::scalar_name;
use crate::ir::{Place, Root, Space, Value};
use crate::lower::Word;
use crate::types::{LANES, Scalar, Ty};

/// Ends the name of each buffer until the shader is complete, which tells it from a field or a local of that name.
pub const MARK: char = '\0';

/// A word's position: a number, plus an expression unless it is fixed.
struct Address(Option<Text>, u32);

impl Writer<'_> {
    pub fn read(&mut self, space: Space, address: Value, ty: &Ty) -> Text {
        if let Some(drawing) = self.drawing.filter(|_| space != Space::Uniforms) {
            return self.fetch(drawing, space, address, ty);
        }
        let address = match self.program.values.fixed(address) {
            Some(word) => Address(None, word),
            None if ty.words() > 1 || space == Space::Uniforms => {
                Address(Some(self.stable(address)), 0)
            }
            None => Address(Some(self.expr(address)), 0),
        };
        self.unpack(space, &address, ty)
    }

    fn unpack(&mut self, space: Space, Address(base, offset): &Address, ty: &Ty) -> Text {
        if let Ty::Scalar(scalar) = ty {
            let word = self.word_type(space);
            return from_words(word, *scalar, |index| {
                self.word(space, &Address(base.clone(), offset + index))
            });
        }
        let part = |index| {
            self.unpack(
                space,
                &Address(base.clone(), offset + ty.offset(index)),
                &ty.part(index),
            )
        };
        let parts = Vec::from_iter((0..ty.arity()).map(part));
        self.construct(ty, parts)
    }

    /// The two sides of an assignment.
    pub fn store(&mut self, space: Space, address: Value, value: Value) -> (Text, Text) {
        let address = Address(Some(self.expr(address)), 0);
        (
            self.word(space, &address),
            to_word(
                self.word_type(space),
                self.scalar_of(value),
                self.expr(value),
            ),
        )
    }

    fn word(&mut self, space: Space, Address(base, offset): &Address) -> Text {
        self.needs.state |= space == Space::State;
        self.needs.earlier_panic |= space == Space::EarlierPanic;
        let index = match base.clone() {
            None if space == Space::EarlierPanic => return Text::atom("rs_earlier_panic"),
            None if space == Space::Uniforms => return uniform(*offset),
            None => literal(Scalar::U32, (*offset).into()),
            Some(base) if *offset == 0 => base,
            Some(base) => Text::infix(base, "+", literal(Scalar::U32, (*offset).into())),
        };
        let by_four = |operator| Text::infix(index.clone(), operator, Text::atom("4u"));
        let block = Text::atom(&self.blocks[&space]);
        match space {
            Space::Uniforms => block.indexed(by_four("/")).indexed(by_four("%")),
            _ => block.indexed(index),
        }
    }

    pub fn word_type(&self, space: Space) -> Word {
        self.shader
            .storage
            .get(&space)
            .map_or(Word::Uint, |storage| storage.word)
    }

    pub fn scalar_of(&self, value: Value) -> Scalar {
        self.program.values[value]
            .ty
            .as_scalar()
            .expect("memory is written and combined by the scalar")
    }

    /// A call of one of GLSL's atomic functions.
    pub fn atomic(&mut self, function: &str, place: &Place, operands: &[Value]) -> Text {
        let (Root::Words(space), Some(address)) = (place.root, place.indices().next()) else {
            unreachable!("what iterations share has been lowered to words");
        };
        let word = self.word_type(space);
        let scalar = self.scalar_of(operands[0]);
        let address = Address(Some(self.expr(address)), 0);
        let mut arguments = vec![self.word(space, &address)];
        arguments.extend(
            operands
                .iter()
                .map(|operand| to_word(word, scalar, self.expr(*operand))),
        );
        from_word(word, scalar, Text::call(function, arguments))
    }
}

/// The finished shader, and the position in it of each `[` that follows a buffer's name.
pub fn without_marks(marked: &str) -> (String, Vec<u32>) {
    let mut glsl = String::with_capacity(marked.len());
    let mut subscripts = Vec::new();
    for piece in marked.split(MARK) {
        subscripts.extend(piece.starts_with('[').then_some(glsl.len() as u32));
        glsl += piece;
    }
    (glsl, subscripts)
}

pub fn uniform(word: u32) -> Text {
    Text::atom(format!("args[{}].{}", word / 4, LANES[word as usize % 4]))
}

/// A scalar from the one or two words that `bits` gives.
pub fn from_words(word: Word, scalar: Scalar, mut bits: impl FnMut(u32) -> Text) -> Text {
    if scalar.is_wide() {
        from_halves(scalar, [0, 1].map(bits))
    } else {
        from_word(word, scalar, bits(0))
    }
}

/// The `uint`s that a scalar is stored as.
pub fn to_words(scalar: Scalar, value: Text) -> Vec<Text> {
    match scalar.is_wide() {
        true => ["x", "y"]
            .map(|half| halves(scalar, value.clone()).field(half))
            .into(),
        false => vec![to_word(Word::Uint, scalar, value)],
    }
}

fn from_word(word: Word, scalar: Scalar, bits: Text) -> Text {
    let value = match (word, scalar.promoted()) {
        (Word::AtomicFloat, Scalar::F32) => Text::call("to_float", [bits]),
        (Word::Uint, Scalar::F32) => Text::call("uintBitsToFloat", [bits]),
        (Word::Uint, Scalar::I32 | Scalar::Bool) => Text::call(scalar_name(scalar), [bits]),
        _ => bits,
    };
    wrapped(scalar, value)
}

fn to_word(word: Word, scalar: Scalar, value: Text) -> Text {
    match (word, scalar.promoted()) {
        (Word::AtomicFloat, Scalar::F32) => Text::call("from_float", [value]),
        (Word::Uint, Scalar::F32) => Text::call("rs_to_bits", [value]),
        (Word::Uint, Scalar::I32 | Scalar::Bool) => Text::call("uint", [value]),
        _ => value,
    }
}
