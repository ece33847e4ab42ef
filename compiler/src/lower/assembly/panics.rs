//! Turns checks into code that records the first panic for the host.
//!
//! ```text
//! check ok, message(a, b)   =>   if !ok { panic(site, a, b); return }
//! x = helper()              =>   x = helper(); if panicked { return }
//! ```
//!
//! A `return` ends only the iteration or the thread, so the invocation still meets the others at every barrier.

use super::Assembler;
use crate::ir::{Combine, Feature, Kind, Message, Op, Space, Value, Var};
use crate::lower::{KERNEL_ID_WORD, TWO_WORD, bits, fragment};
use crate::types::Ty;

const LOOP_LIMIT: &str = "this driver (llvmpipe) ends loops after 65,535 iterations in one invocation, and this code \
    needs more; spread the work over a parallel loop, or run it on a GPU or on Cpu";

/// The words of a message that the function `panic` takes. The check itself records any more.
const PASSED_WORDS: usize = 2;
/// They follow the site and the kernel.
const FIRST_MESSAGE_WORD: u32 = 2;

/// Where a panic is recorded.
#[derive(Clone, Copy)]
pub enum Record {
    /// At the start of the state buffer, which the first invocation to fail claims.
    State,
    /// In this section of a fragment's store buffer.
    Section(usize),
}

impl Assembler<'_> {
    pub(super) fn check(&mut self, ok: Value, message: &Message) {
        let values = &mut self.program.values;
        let site = self.sites.number(values, message, None, self.span);
        let mut arguments = vec![values.word(site as u32)];
        for argument in &message.arguments {
            arguments.extend(bits::words_of(values, *argument));
        }
        arguments.resize(arguments.len().max(1 + PASSED_WORDS), values.word(0));
        let more = arguments.split_off(1 + PASSED_WORDS);
        let failed = values.unary(Op::Not, ok);

        let function = self.panic.unwrap_or_else(|| self.define_panic());
        let report = self.collect(|code| {
            let is_first = (!more.is_empty()).then(|| code.program.values.bind(Ty::BOOL));
            code.emit(Kind::Call {
                result: is_first,
                function,
                arguments,
            });
            if let Some(is_first) = is_first {
                code.when(is_first, |code| {
                    code.record_words(FIRST_MESSAGE_WORD + PASSED_WORDS as u32, &more)
                });
            }
            code.emit(Kind::Return(None));
        });
        self.emit(Kind::If(failed, report, Vec::new()));
    }

    pub(super) fn return_if_panicked(&mut self) {
        let flag = self.panicked();
        let panicked = self.get(flag);
        self.when(panicked, |code| code.emit(Kind::Return(None)));
    }

    pub(super) fn panicked(&mut self) -> Var {
        let flag = self
            .panicked
            .unwrap_or_else(|| self.global("panicked", Ty::BOOL));
        *self.panicked.insert(flag)
    }

    /// The function returns whether this panic is the first.
    fn define_panic(&mut self) -> usize {
        let [site, a, b] = ["site", "a", "b"].map(|name| self.param(name, Ty::U32));
        let [no, yes] = [false, true].map(|truth| self.program.values.bool(truth));
        let [zero, one] = [0, 1].map(|bits| self.program.values.word(bits));
        let claim = self.program.values.binary(Op::Add, site, one);
        let kernel = self.uniform(KERNEL_ID_WORD);
        let function = self.function("panic", &[site, a, b], |code| {
            match code.record {
                Record::State => {
                    if let Some(flag) = code.panicked {
                        code.set(flag, yes);
                    }
                    let first = code.word(Space::State, 0);
                    let earlier = code.compare_exchange(first, zero, claim);
                    let is_first = code.program.values.test(Op::Eq, earlier, zero);
                    code.unless(is_first, |code| code.emit(Kind::Return(Some(no))));
                    code.record_words(1, &[kernel, a, b]);
                }
                Record::Section(_) => {
                    let flag = code.panicked();
                    let panicked = code.get(flag);
                    code.when(panicked, |code| code.emit(Kind::Return(Some(no))));
                    code.record_words(0, &[claim, kernel, a, b]);
                    code.set(flag, yes);
                }
            }
            Some(yes)
        });
        *self.panic.insert(function)
    }

    /// Writes the next words of the record, of which `written` are there.
    fn record_words(&mut self, written: u32, words: &[Value]) {
        match self.record {
            Record::State => {
                for (address, bits) in (written..).zip(words) {
                    let word = self.word(Space::State, address);
                    self.set(word, *bits);
                }
            }
            Record::Section(section) => {
                for record in words.chunks(4) {
                    self.block.push(fragment::append(
                        &mut self.program.values,
                        section,
                        record,
                        self.span,
                    ));
                }
            }
        }
    }

    /// Once llvmpipe has run out of iterations, it ends every loop after one. So a loop that should take two shows it.
    pub(super) fn detect_loop_limit(&mut self) {
        let has_limit = self.has(Feature::LoopLimit);
        let hidden_two = self.uniform(TWO_WORD);
        let [zero, one, two] = [0, 1, 2].map(|bits| self.program.values.word(bits));
        self.when(has_limit, |code| {
            let laps = code.declare("laps", zero);
            // The test has to come first. Mesa would otherwise start the count at one.
            let label = code.program.new_label();
            let lap = code.collect(|code| {
                let done = code.get(laps);
                let is_over = code.program.values.test(Op::Le, hidden_two, done);
                code.when(is_over, |code| code.emit(Kind::Break(label)));
                code.accumulate(laps, Combine::Add, one);
            });
            code.emit(Kind::Loop(label, lap));
            let done = code.get(laps);
            let still_loops = code.program.values.test(Op::Le, two, done);
            code.check(still_loops, &Message::new(LOOP_LIMIT));
        });
    }
}
