//! Turns places into word addresses. Buffers hold the host's bytes, so offsets are running sums and std430's
//! alignment rules never come into it.

use std::collections::BTreeMap;

use super::state::State;
use crate::ir::{self, Block, Combine, Kind, Op, Place, Program, Root, Space, Statement, Step, Value, Values};
use crate::types::{Scalar, Ty};

/// How a task uses a storage block.
#[derive(Clone, Copy)]
pub struct Storage {
    pub read: bool,
    pub written: bool,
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

pub fn words(space: Space, address: Value) -> Place {
    Place { root: Root::Words(space), path: vec![Step::Index(address)] }
}

/// Rewrites every access to memory that outlives the task. Stores become one for each scalar.
pub fn address(program: &mut Program, state: &State, body: &mut Block) -> BTreeMap<Space, Storage> {
    let mut blocks = BTreeMap::new();
    ir::rewrite(body, &mut |Statement { kind, span }, block| {
        let Some((space, address)) = kind.place().and_then(|place| locate(program, state, place)) else {
            if !matches!(kind, Kind::Declare(var) if state.vars.contains_key(&var)) {
                block.push(kind.at(span));
            }
            return;
        };
        let storage = blocks.entry(space).or_insert_with(|| Storage {
            read: false,
            written: false,
            word: plain_word(program, space),
        });
        storage.read |= !matches!(kind, Kind::Store(..));
        storage.written |= !matches!(kind, Kind::Load(..));
        match kind {
            Kind::Load(value, _) => block.push(Kind::Load(value, words(space, address)).at(span)),
            Kind::Store(_, value) => {
                for (scalar, offset) in program.values.scalars(value).into_iter().zip(0..) {
                    block.push(Kind::Store(words(space, advance(program, address, offset)), scalar).at(span));
                }
            }
            Kind::Atomic { op, value, previous, .. } => {
                storage.word = match (storage.word, op) {
                    (Word::Float | Word::AtomicFloat, Combine::Add) => Word::AtomicFloat,
                    (Word::Int, _) => Word::Int,
                    _ => Word::Uint,
                };
                block.push(Kind::Atomic { place: words(space, address), op, value, previous }.at(span));
            }
            _ => unreachable!("no other statement has a place"),
        }
    });
    blocks
}

fn plain_word(program: &Program, space: Space) -> Word {
    let Space::Buffer(buffer) = space else { return Word::Uint };
    let scalars = program.buffers[buffer].element.scalars();
    let all = |kind| scalars.iter().all(|scalar| *scalar == kind);
    if all(Scalar::F32) {
        Word::Float
    } else if all(Scalar::I32) {
        Word::Int
    } else {
        Word::Uint
    }
}

/// `None` for a variable of the task's own.
fn locate(program: &mut Program, state: &State, place: &Place) -> Option<(Space, Value)> {
    let mut ty = program.root_type(place.root);
    let values = &mut program.values;
    let (space, mut address, mut offset) = match place.root {
        Root::Var(var) if place.indices().next().is_some() => {
            (Space::State, hidden_zero(values), *state.vars.get(&var)?)
        }
        Root::Var(var) => (Space::State, values.usize(0), *state.vars.get(&var)?),
        Root::Buffer(buffer) => (Space::Buffer(buffer), values.usize(0), 0),
        Root::Words(space) => return Some((space, place.indices().next()?)),
    };
    for step in &place.path {
        let part = step.within(&ty);
        match *step {
            Step::Part(index) => offset += ty.offset(index),
            Step::Index(mut index) => {
                if let (Root::Buffer(buffer), Ty::Slice(_)) = (place.root, &ty) {
                    let start = values.op(Op::Offset(buffer), Ty::USIZE, &[]);
                    values.set_name(start, &format!("{}_start", program.buffers[buffer].name));
                    index = values.binary(Op::Add, start, index);
                }
                let stride = values.usize(part.words());
                let distance = values.binary(Op::Mul, index, stride);
                address = values.binary(Op::Add, address, distance);
            }
        }
        ty = part;
    }
    Some((space, advance(program, address, offset)))
}

/// NVIDIA's compiler takes a block to end at its highest literal index, and rejects a higher one that unrolling a loop
/// makes constant. A uniform in the address keeps it from becoming so.
fn hidden_zero(values: &mut Values) -> Value {
    let (id, top_bit) = (values.op(Op::KernelId, Ty::U32, &[]), values.constant(Scalar::U32, 31));
    let zero = values.binary(Op::Shr, id, top_bit);
    let zero = values.cast(zero, Scalar::Usize);
    values.set_name(zero, "zero");
    zero
}

/// Adds a constant, merged with one that the address already ends in.
fn advance(program: &mut Program, address: Value, words: u32) -> Value {
    let values = &mut program.values;
    let (base, before) = match values[address].operands[..] {
        [base, last] if values[address].op == Op::Add => {
            values.bits(last).map_or((address, 0), |before| (base, before))
        }
        _ => (address, 0),
    };
    let total = values.usize(before.wrapping_add(words));
    values.binary(Op::Add, base, total)
}
