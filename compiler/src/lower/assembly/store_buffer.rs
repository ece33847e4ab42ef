//! Gives each record of a fragment shader its place in the store buffer, and lets an iteration read what it has stored.
//!
//! ```text
//! append stores(x), record   =>   store_buffer[next] = record; next += 1; remember its words in stores_to_x
//! v = load x[i]              =>   v = x[i]; for (at, bits, mask) in stores_to_x { if at == i { v = v & !mask | bits } }
//! ```
//!
//! A texture gets the stores only after the pass. The list has them in the order in which they will be applied, so a
//! load gives what the texture will hold by then. No other iteration stores to what this one loads.

use std::collections::BTreeMap;

use super::Assembler;
use crate::hash::HashMap;
use crate::ir::builder::words;
use crate::ir::{Combine, Kind, Op, Place, Space, Step, Value, Var};
use crate::lower::bits;
use crate::lower::fragment::{Drawing, PAYLOAD, Role, Section};
use crate::types::{Scalar, Ty};

/// What a fragment shader has for its store buffer. A compute shader's is empty.
#[derive(Default)]
pub(super) struct StoreBuffer {
    /// For each section that takes records: the function that appends one, and where it puts the next.
    appenders: BTreeMap<usize, (usize, Var)>,
    /// For each memory that an iteration may load from after storing to it.
    lists: BTreeMap<Space, List>,
    /// The functions that load a value from such memory.
    recalls: HashMap<(Space, Ty), usize>,
}

/// An iteration's stores to one memory. Each has a word's address, its new bits and their mask.
#[derive(Clone, Copy)]
struct List {
    stores: Var,
    len: Var,
    /// The function that loads a word.
    recall: usize,
}

impl Assembler<'_> {
    pub(super) fn define_store_buffer(&mut self, drawing: &Drawing) {
        let mut room = BTreeMap::<Space, u32>::new();
        for Section { role, records, .. } in &drawing.sections {
            if let Some(space) = role.space().filter(|_| drawing.remembers(role)) {
                *room.entry(space).or_default() += records * PAYLOAD as u32;
            }
        }
        for (space, room) in room {
            let list = self.define_list(space, room.max(1));
            self.store_buffer.lists.insert(space, list);
        }
        for (number, Section { role, .. }) in drawing.sections.iter().enumerate() {
            if !matches!(role, Role::Totals | Role::Saved) {
                let appender = self.define_appender(number, role, drawing.remembers(role));
                self.store_buffer.appenders.insert(number, appender);
            }
        }
    }

    /// What a fragment does before its first iteration.
    pub(super) fn start_sections(&mut self, drawing: &Drawing) {
        for (section, (_, next)) in self.store_buffer.appenders.clone() {
            let first = self.program.values.usize(drawing.sections[section].first);
            self.set(next, first);
        }
    }

    /// What each iteration does first.
    pub(super) fn forget_stores(&mut self) {
        let none = self.program.values.usize(0);
        for list in self.store_buffer.lists.clone().into_values() {
            self.set(list.len, none);
        }
    }

    pub(super) fn takes_records(&self, section: usize) -> bool {
        self.store_buffer.appenders.contains_key(&section)
    }

    pub(super) fn append(&mut self, section: usize, record: Value) {
        self.call(self.store_buffer.appenders[&section].0, &[record]);
    }

    pub(super) fn is_recalled(&self, space: Space) -> bool {
        self.store_buffer.lists.contains_key(&space)
    }

    /// Defines `value` as what lies at the address.
    pub(super) fn recall(&mut self, value: Value, space: Space, address: Value) {
        let key = (space, self.program.values[value].ty.clone());
        let known = self.store_buffer.recalls.get(&key).copied();
        let function = known.unwrap_or_else(|| {
            let name = format!("load_{}", self.name_of(space));
            let at = self.param("at", Ty::USIZE);
            self.function(&name, &[at], |code| Some(code.recalled(space, at, &key.1)))
        });
        self.store_buffer.recalls.insert(key, function);
        self.emit(Kind::Call {
            result: Some(value),
            function,
            arguments: vec![address],
        });
    }

    fn recalled(&mut self, space: Space, address: Value, ty: &Ty) -> Value {
        let Ty::Scalar(scalar) = *ty else {
            let parts = Vec::from_iter((0..ty.arity()).map(|part| {
                let address = self.program.apply(Op::Add, address, ty.offset(part));
                self.recalled(space, address, &ty.part(part))
            }));
            return self.program.values.op(Op::Compose, ty.clone(), &parts);
        };
        let halves = Vec::from_iter((0..ty.words()).map(|half| {
            let word = self.program.values.bind(Ty::U32);
            let address = self.program.apply(Op::Add, address, half);
            self.emit(Kind::Call {
                result: Some(word),
                function: self.store_buffer.lists[&space].recall,
                arguments: vec![address],
            });
            word
        }));
        bits::from_words(&mut self.program.values, scalar, &halves)
    }

    fn define_list(&mut self, space: Space, room: u32) -> List {
        let name = self.name_of(space);
        let ty = Ty::Array(Ty::Vector(Scalar::U32, 3).into(), room);
        let stores = self.global(&format!("{name}_stores"), ty);
        let len = self.global(&format!("{name}_stored"), Ty::USIZE);
        let at = self.param("at", Ty::USIZE);
        let recall = self.function(&format!("recall_{name}"), &[at], |code| {
            let before = code.read(words(space, at), Scalar::U32);
            let word = code.declare("word", before);
            let count = code.get(len);
            let all = code.range(0, count);
            code.strided("k", all, 1, |code, k| {
                let store = code.get(element(stores, k));
                let old = code.get(word);
                let values = &mut code.program.values;
                let [address, bits, mask] = [0, 1, 2].map(|lane| values.part(store, lane));
                let wanted = values.cast(at, Scalar::U32);
                let is_hit = values.test(Op::Eq, address, wanted);
                let others = values.unary(Op::Not, mask);
                let kept = values.binary(Op::And, old, others);
                let new = values.binary(Op::Or, kept, bits);
                let latest = values.select(is_hit, new, old);
                code.set(word, latest);
            });
            Some(code.get(word))
        });
        List {
            stores,
            len,
            recall,
        }
    }

    fn define_appender(&mut self, section: usize, role: &Role, remembers: bool) -> (usize, Var) {
        let name = match role {
            Role::Words(space) => format!("store_{}", self.name_of(*space)),
            Role::Update(update) => format!("{}_{}", update.op.name(), self.name_of(update.space)),
            Role::Lines => "print".into(),
            _ => "record_panic".into(),
        };
        let next = self.global(&format!("next_{name}"), Ty::USIZE);
        let record = self.param("record", Ty::Vector(Scalar::U32, 4));
        let function = self.procedure(&name, &[record], |code| {
            let place = code.count_up(next);
            code.set(words(Space::StoreBuffer(section), place), record);
            if let Some(space) = role.space().filter(|_| remembers) {
                let list = code.store_buffer.lists[&space];
                match role {
                    Role::Update(update) => code.remember_narrow(list, record, update.scalar),
                    _ => code.remember_words(list, record),
                }
            }
        });
        (function, next)
    }

    /// The record starts with the first word's address times four, plus the number of words.
    fn remember_words(&mut self, list: List, record: Value) {
        let values = &mut self.program.values;
        let [two, three, ones] = [2, 3, u32::MAX].map(|bits| values.word(bits));
        let head = values.part(record, 0);
        let first = values.binary(Op::Shr, head, two);
        let count = values.binary(Op::And, head, three);
        for word in 0..PAYLOAD as u32 {
            let values = &mut self.program.values;
            let offset = values.word(word);
            let exists = values.test(Op::Lt, offset, count);
            let address = values.binary(Op::Add, first, offset);
            let bits = values.part(record, 1 + word);
            self.when(exists, |code| code.remember(list, [address, bits, ones]));
        }
    }

    /// The record starts with the scalar's first byte, plus one.
    fn remember_narrow(&mut self, list: List, record: Value, scalar: Scalar) {
        let values = &mut self.program.values;
        let [one, two, three, ones] =
            [1, 2, 3, scalar.wrap(-1) as u32].map(|bits| values.word(bits));
        let [head, bits] = [0, 1].map(|lane| values.part(record, lane));
        let byte = values.binary(Op::Sub, head, one);
        let address = values.binary(Op::Shr, byte, two);
        let within = values.binary(Op::And, byte, three);
        let shift = values.binary(Op::Shl, within, three);
        let bits = values.binary(Op::And, bits, ones);
        let [bits, mask] = [bits, ones].map(|field| values.binary(Op::Shl, field, shift));
        self.remember(list, [address, bits, mask]);
    }

    fn remember(&mut self, list: List, store: [Value; 3]) {
        let ty = Ty::Vector(Scalar::U32, 3);
        let store = self.program.values.op(Op::Compose, ty, &store);
        let place = self.count_up(list.len);
        self.set(element(list.stores, place), store);
    }

    /// Gives what the counter held.
    fn count_up(&mut self, counter: Var) -> Value {
        let before = self.get(counter);
        let one = self.program.values.usize(1);
        self.accumulate(counter, Combine::Add, one);
        before
    }

    fn name_of(&self, space: Space) -> String {
        match space {
            Space::Buffer(buffer) => self.program.buffers[buffer].name.to_string(),
            _ => "variable".into(),
        }
    }
}

fn element(array: Var, index: Value) -> Place {
    let mut place = Place::from(array);
    place.path.push(Step::Index(index));
    place
}
