//! Turns stores, atomic updates and prints into records.
//!
//! ```text
//! out[k] = v            append stores(out), [address of out[k] * 4 + 1, v]
//! atomic h[j] += x  =>  append sums(h), [j + 1, x]
//! ```
//!
//! The records of a section are applied in their order, and the sections one after another. That is sound, as `hazards`
//! has put a barrier between any two writes to one place that go to different sections.

use super::{PAYLOAD, Role, Update};
use crate::diagnostic::Span;
use crate::ir::builder::words;
use crate::ir::{
    Block, Combine, Kind, Op, Place, Program, Root, Sites, Space, Statement, Step, Value, Values,
};
use crate::lower::address::Address;
use crate::lower::bits::words_of;
use crate::lower::state::State;
use crate::types::{Scalar, Ty};

/// Returns the role of each section that the body now appends to.
pub fn write(
    program: &mut Program,
    state: &State,
    sites: &mut Sites,
    body: &mut Block,
) -> Vec<Role> {
    let mut recorder = Recorder {
        program,
        state,
        sites,
        roles: Vec::new(),
    };
    recorder.block(body);
    recorder.roles
}

/// Up to four words as a record.
pub fn record(values: &mut Values, words: &[Value]) -> Value {
    let zero = values.word(0);
    let padded = [0, 1, 2, 3].map(|at| words.get(at).copied().unwrap_or(zero));
    values.op(Op::Compose, Ty::Vector(Scalar::U32, 4), &padded)
}

/// The statement that appends up to four words to a section.
fn append(values: &mut Values, section: usize, contents: &[Value], span: Span) -> Statement {
    let record = record(values, contents);
    Kind::Store(words(Space::StoreBuffer(section), values.usize(0)), record).at(span)
}

struct Recorder<'a> {
    program: &'a mut Program,
    state: &'a State,
    sites: &'a mut Sites,
    roles: Vec<Role>,
}

/// A record of an update that is still being filled.
struct Deposit {
    update: Update,
    slot: Value,
    words: Vec<Value>,
    span: Span,
}

impl Recorder<'_> {
    fn block(&mut self, block: &mut Block) {
        // No access meets them before a barrier, so they can wait for others that go to the same element.
        let mut waiting: Vec<Deposit> = Vec::new();
        for Statement { mut kind, span } in std::mem::take(block) {
            if kind.is_jump() || !kind.blocks().is_empty() {
                waiting
                    .drain(..)
                    .for_each(|deposit| self.deposit(deposit, block));
                kind.blocks_mut()
                    .into_iter()
                    .for_each(|inner| self.block(inner));
            }
            let written = kind.place().filter(|_| !matches!(kind, Kind::Load(..)));
            match (
                written.and_then(|place| Address::of(self.program, self.state, place)),
                kind,
            ) {
                (Some(at), Kind::Store(_, value)) => self.store(at, value, span, block),
                (
                    Some(at),
                    Kind::Atomic {
                        place, op, value, ..
                    },
                ) => {
                    self.updates(&place, at, op, value, span)
                        .into_iter()
                        .for_each(|deposit| join(&mut waiting, deposit));
                }
                (_, Kind::Print(stream, message)) => {
                    let values = &mut self.program.values;
                    let site = self.sites.number(values, &message, Some(stream), span);
                    let one = values.word(1);
                    let mut line = vec![values.word(site as u32)];
                    message
                        .arguments
                        .iter()
                        .for_each(|argument| line.extend(words_of(values, *argument)));
                    line.chunks(PAYLOAD)
                        .for_each(|piece| self.append(Role::Lines, one, piece, span, block));
                }
                (_, kind) => block.push(kind.at(span)),
            }
        }
        waiting
            .into_iter()
            .for_each(|deposit| self.deposit(deposit, block));
    }

    fn store(&mut self, mut at: Address, value: Value, span: Span, block: &mut Block) {
        let mut start = at;
        let mut run = Vec::new();
        for value in self.program.values.scalars(value) {
            let ty = self.program.values[value].ty.clone();
            let words = words_of(&mut self.program.values, value);
            let next = at.after(at.size_of(&ty));
            match ty {
                Ty::Scalar(scalar) if at.size_of(&ty) < 4 => {
                    self.store_words(start, &std::mem::take(&mut run), span, block);
                    let op = Combine::Exchange;
                    let scalar = scalar.with_sign(false);
                    let update = Update {
                        space: at.space,
                        op,
                        scalar,
                        stride: 1,
                        offsets: vec![0],
                    };
                    let slot = at.byte(&mut self.program.values);
                    self.deposit(
                        Deposit {
                            update,
                            slot,
                            words,
                            span,
                        },
                        block,
                    );
                    start = next;
                }
                _ => run.extend(words),
            }
            at = next;
        }
        self.store_words(start, &run, span, block);
    }

    fn store_words(&mut self, mut at: Address, words: &[Value], span: Span, block: &mut Block) {
        for piece in words.chunks(PAYLOAD) {
            let values = &mut self.program.values;
            let word = word_of(values, at);
            let two = values.word(2);
            let count = values.word(piece.len() as u32);
            let word = values.cast(word, Scalar::U32);
            let shifted = values.binary(Op::Shl, word, two);
            let head = values.binary(Op::Or, shifted, count);
            self.append(Role::Words(at.space), head, piece, span, block);
            at = at.after(4 * piece.len() as u32);
        }
    }

    fn updates(
        &mut self,
        place: &Place,
        at: Address,
        op: Combine,
        value: Value,
        span: Span,
    ) -> Vec<Deposit> {
        let scalar = self.program.values[value].ty.lane().unwrap_or(Scalar::U32);
        let words = words_of(&mut self.program.values, value);
        let (slot, stride, offset) = self.slot(place, at, op, scalar);
        let deposit = |scalar, offset, words| {
            let update = Update {
                space: at.space,
                op,
                scalar,
                stride,
                offsets: vec![offset],
            };
            Deposit {
                update,
                slot,
                words,
                span,
            }
        };
        if !scalar.is_wide() || op == Combine::Add {
            return vec![deposit(scalar, offset, words)];
        }
        // Only a sum carries from one half to the other.
        let mut halves = vec![
            deposit(Scalar::U32, offset, vec![words[0]]),
            deposit(Scalar::U32, offset + 4, vec![words[1]]),
        ];
        if stride == 4 {
            let one = self.program.values.usize(1);
            (halves[1].slot, halves[1].update.offsets[0]) =
                (self.program.values.binary(Op::Add, slot, one), offset);
        }
        halves
    }

    /// A slot is an element where the rest of the path is fixed, and else a word or a byte. Exchanges do not commute,
    /// so all go by the word, which puts them into one section.
    fn slot(
        &mut self,
        place: &Place,
        at: Address,
        op: Combine,
        scalar: Scalar,
    ) -> (Value, u32, u32) {
        let values = &mut self.program.values;
        if let (Root::Buffer(buffer), [Step::Index(index), ..], 1) =
            (place.root, &place.path[..], place.indices().count())
            && op != Combine::Exchange
        {
            let start = values.op(Op::Offset(buffer), Ty::USIZE, &[]);
            (
                values.binary(Op::Add, start, *index),
                self.program.buffers[buffer].stride(),
                at.offset,
            )
        } else if at.size_of(&Ty::Scalar(scalar)) < 4 {
            (at.byte(values), 1, 0)
        } else {
            (word_of(values, at), 4, 0)
        }
    }

    fn deposit(
        &mut self,
        Deposit {
            update,
            slot,
            words,
            span,
        }: Deposit,
        block: &mut Block,
    ) {
        let values = &mut self.program.values;
        let slot = values.cast(slot, Scalar::U32);
        let one = values.word(1);
        let head = values.binary(Op::Add, slot, one);
        self.append(Role::Update(update), head, &words, span, block);
    }

    fn append(
        &mut self,
        role: Role,
        head: Value,
        payload: &[Value],
        span: Span,
        block: &mut Block,
    ) {
        let section = self
            .roles
            .iter()
            .position(|known| *known == role)
            .unwrap_or(self.roles.len());
        self.roles
            .extend((section == self.roles.len()).then_some(role));
        block.push(append(
            &mut self.program.values,
            section,
            &[&[head], payload].concat(),
            span,
        ));
    }
}

fn word_of(values: &mut Values, at: Address) -> Value {
    at.word(values)
        .indices()
        .next()
        .expect("words are indexed once")
}

/// Floats that are added to one element share a record, and so a point.
fn join(waiting: &mut Vec<Deposit>, new: Deposit) {
    let is_sum = |deposit: &Deposit| {
        (deposit.update.op, deposit.update.scalar) == (Combine::Add, Scalar::F32)
    };
    let has_room = |earlier: &&mut Deposit| {
        (earlier.update.space, earlier.update.stride, earlier.slot)
            == (new.update.space, new.update.stride, new.slot)
            && is_sum(earlier)
            && earlier.words.len() < PAYLOAD
            && !earlier.update.offsets.contains(&new.update.offsets[0])
    };
    match waiting.iter_mut().find(has_room).filter(|_| is_sum(&new)) {
        Some(earlier) => {
            earlier.update.offsets.extend(new.update.offsets);
            earlier.words.extend(new.words);
        }
        None => waiting.push(new),
    }
}
