//! Keeps a frame in memory from one round to the next. Its first word is the place, and the others count only if that is
//! not zero.

use super::Frame;
use crate::diagnostic::Span;
use crate::ir::builder::{at, in_order, only_if, words};
use crate::ir::{Block, Kind, Op, Place, Program, Space, Step, Value, Var};
use crate::lower::bits::words_of;
use crate::types::Ty;

/// Code with a larger frame is not made resumable. A group's frames then fit the smallest storage block beside the
/// longest log, and copying one in and out leaves laps for other work on llvmpipe.
pub const MOST_WORDS: u32 = 20_000;

/// An array with more words is copied by a loop.
const LISTED_WORDS: u32 = 4;

/// Where a frame lies.
#[derive(Clone, Copy)]
pub struct Spill {
    pub space: Space,
    pub start: Value,
    pub span: Span,
}

#[derive(Clone, Copy)]
enum Direction {
    Save,
    Restore,
}

impl Frame {
    /// All but the place in the code itself.
    pub fn rest(&self) -> impl Iterator<Item = Var> {
        self.inner_places.iter().chain(&self.kept).copied()
    }

    pub fn words(&self, program: &Program) -> u32 {
        let sizes = self.rest().map(|var| program.vars[var.0].ty.words());
        sizes.fold(1, u32::saturating_add)
    }

    /// The laps that restoring and saving it take together.
    pub fn laps(&self, program: &Program) -> u32 {
        let each = self.rest().map(|var| laps(&program.vars[var.0].ty));
        each.fold(0, u32::saturating_add).saturating_mul(2)
    }

    /// Sets all places to zero.
    pub fn clear(&self, program: &mut Program, span: Span) -> Block {
        let zero = program.values.word(0);
        let places = self.inner_places.iter().chain([&self.place]);
        places
            .map(|place| Kind::Store((*place).into(), zero).at(span))
            .collect()
    }

    pub fn restore(&self, program: &mut Program, spill: Spill) -> Block {
        self.copy(program, spill, Direction::Restore)
    }

    pub fn save(&self, program: &mut Program, spill: Spill) -> Block {
        self.copy(program, spill, Direction::Save)
    }

    pub fn has_paused(&self, program: &mut Program, span: Span, code: &mut Block) -> Value {
        let place = program.load(self.place.into(), span, code);
        let zero = program.values.word(0);
        program.values.test(Op::Lt, zero, place)
    }

    fn copy(&self, program: &mut Program, spill: Spill, direction: Direction) -> Block {
        let mut code = copy(program, self.place.into(), spill, direction);
        let mut rest = Vec::new();
        let mut offset = 1;
        for var in self.rest() {
            let own = spill.after(program, offset);
            rest.extend(copy(program, var.into(), own, direction));
            offset += program.vars[var.0].ty.words();
        }
        let has_paused = self.has_paused(program, spill.span, &mut code);
        code.push(only_if(has_paused, rest, spill.span));
        code
    }
}

impl Spill {
    fn after(self, program: &mut Program, offset: u32) -> Spill {
        Spill {
            start: program.apply(Op::Add, self.start, offset),
            ..self
        }
    }
}

fn copy(program: &mut Program, place: Place, spill: Spill, direction: Direction) -> Block {
    let Spill { space, start, span } = spill;
    let ty = program.type_of(&place);
    let mut code = Vec::new();
    match (&ty, direction) {
        _ if ty.words() == 0 => {}
        (Ty::Array(element, len), _) if ty.words() > LISTED_WORDS => {
            code.push(in_order(program, *len, span, |program, index| {
                let start = program.affine(index, element.words(), start);
                copy(
                    program,
                    at(&place, index),
                    Spill { start, ..spill },
                    direction,
                )
            }));
        }
        _ if ty.words() > LISTED_WORDS => {
            for part in 0..ty.arity() {
                let own = spill.after(program, ty.offset(part));
                code.extend(copy(program, place.then(Step::Part(part)), own, direction));
            }
        }
        (_, Direction::Restore) => {
            let value = program.values.bind(ty);
            code.push(Kind::Load(value, words(space, start)).at(span));
            code.push(Kind::Store(place, value).at(span));
        }
        (_, Direction::Save) => {
            let value = program.load(place, span, &mut code);
            for (bits, offset) in words_of(&mut program.values, value).into_iter().zip(0..) {
                let address = program.apply(Op::Add, start, offset);
                code.push(Kind::Store(words(space, address), bits).at(span));
            }
        }
    }
    code
}

fn laps(ty: &Ty) -> u32 {
    match ty {
        _ if ty.words() <= LISTED_WORDS => 0,
        Ty::Array(element, len) => (len + 1).saturating_mul(1 + laps(element)),
        _ => ty.parts().map(|part| laps(&part)).sum(),
    }
}
