//! Turns checks into code that records the first panic for the host.
//!
//! ```text
//! check ok, message(a, b)   =>   if !ok { panic(site, a, b); return }
//! x = helper()              =>   x = helper(); if panicked { return }
//! ```
//!
//! A `return` ends only the iteration or the thread, so the invocation still meets the others at every barrier.
//!
//! A driver inlines `panic` at each check, and llvmpipe is slow to compile its atomic and stores. So where there are many
//! checks, `panic` only notes its arguments, and they are recorded before the invocation next meets another.

use super::Assembler;
use crate::hash::HashMap;
use crate::ir::{self, Block, Combine, Feature, Kind, Message, Op, Space, Statement, Value, Var};
use crate::lower::{KERNEL_ID_WORD, TWO_WORD, bits, fragment};
use crate::types::Ty;

const LOOP_LIMIT: &str = "this driver (llvmpipe) ends loops after 65,535 iterations in one invocation, and this code \
    needs more but cannot pause; use smaller local arrays or fewer levels of loops, or run it on a GPU or on Cpu";

/// The words of a message that the function `panic` takes. The check itself records any more.
const PASSED_WORDS: usize = 2;
/// They follow the site and the kernel.
const FIRST_MESSAGE_WORD: u32 = 2;

/// With more checks in a compute shader, each counted once for every call that leads to it, panics are noted.
const MOST_RECORDING_CHECKS: u32 = 64;

/// Where a panic is recorded.
#[derive(Clone, Copy)]
pub enum Record {
    /// At the start of the state buffer, which the first invocation to fail claims.
    State,
    /// In this section of a fragment's store buffer.
    Section(usize),
}

impl Assembler<'_> {
    /// Decides whether the checks of this code and its helpers note their panics.
    pub(super) fn choose_how_to_panic(&mut self, code: &[&Block], helpers: &[usize]) {
        let mut of_helpers = HashMap::default();
        let mut has_long_message = false;
        let mut count = |block: &[Statement], of_helpers: &HashMap<usize, u32>| {
            let mut checks = 0u32;
            ir::visit(block, &mut |Statement { kind, .. }| match kind {
                Kind::Check(_, message) => {
                    let words = message
                        .arguments
                        .iter()
                        .map(|argument| self.program.values[*argument].ty.words());
                    has_long_message |= words.sum::<u32>() > PASSED_WORDS as u32;
                    checks = checks.saturating_add(1);
                }
                Kind::Call { function, .. } => checks = checks.saturating_add(of_helpers[function]),
                _ => {}
            });
            checks
        };
        for &helper in helpers {
            let checks = count(&self.program.functions[helper].body, &of_helpers);
            of_helpers.insert(helper, checks);
        }
        let checks = code
            .iter()
            .map(|part| count(part, &of_helpers))
            .fold(0, u32::saturating_add);
        if of_helpers.values().any(|checks| *checks > 0) {
            self.panicked();
        }
        if checks > MOST_RECORDING_CHECKS
            && !has_long_message
            && matches!(self.record, Record::State)
        {
            self.define_note();
        }
    }

    fn define_note(&mut self) {
        let is_taken = self.global("has_noted_panic", Ty::BOOL);
        let words = ["noted_site", "noted_a", "noted_b"].map(|name| self.global(name, Ty::U32));
        let record = self.define_record("record_panic", None);
        let record = self.procedure("record_noted_panic", &[], |code| {
            let has_note = code.get(is_taken);
            code.when(has_note, |code| {
                let arguments = words.map(|word| code.get(word));
                code.call(record, &arguments);
            });
        });
        self.record_noted = Some(record);

        let params = self.panic_params();
        let yes = self.program.values.bool(true);
        self.panic = Some(self.procedure("panic", &params, |code| {
            let has_note = code.get(is_taken);
            code.unless(has_note, |code| {
                for (word, param) in words.into_iter().zip(params) {
                    code.set(word, param);
                }
            });
            for flag in code.panicked.into_iter().chain([is_taken]) {
                code.set(flag, yes);
            }
        }));
    }

    pub(super) fn record_noted_panic(&mut self) {
        if let Some(function) = self.record_noted {
            self.call(function, &[]);
        }
    }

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

        let function = self
            .panic
            .unwrap_or_else(|| self.define_record("panic", self.panicked));
        self.panic = Some(function);
        let report = self.collect(|code| {
            code.note_failed_iteration();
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

    fn panicked(&mut self) -> Var {
        let flag = self
            .panicked
            .unwrap_or_else(|| self.global("panicked", Ty::BOOL));
        *self.panicked.insert(flag)
    }

    fn panic_params(&mut self) -> [Value; 3] {
        ["site", "a", "b"].map(|name| self.param(name, Ty::U32))
    }

    /// The function raises `flag`, and returns whether this panic is the first.
    fn define_record(&mut self, name: &str, flag: Option<Var>) -> usize {
        let [site, a, b] = self.panic_params();
        let [no, yes] = [false, true].map(|truth| self.program.values.bool(truth));
        let [zero, one] = [0, 1].map(|bits| self.program.values.word(bits));
        let claim = self.program.values.binary(Op::Add, site, one);
        let kernel = self.uniform(KERNEL_ID_WORD);
        self.function(name, &[site, a, b], |code| {
            match code.record {
                Record::State => {
                    if let Some(flag) = flag {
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
        })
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
                for words in words.chunks(4) {
                    let record = fragment::record(&mut self.program.values, words);
                    self.append(section, record);
                }
            }
        }
    }

    /// Once llvmpipe has run out of iterations, it ends every loop after one. So a loop that should take two shows it.
    pub(super) fn detect_loop_limit(&mut self) {
        let function = self.procedure("detect_loop_limit", &[], Self::loop_twice);
        self.call(function, &[]);
    }

    fn loop_twice(&mut self) {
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
