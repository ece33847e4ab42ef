//! Turns each print into stores to a log in the state buffer, which the host then formats.
//!
//! ```text
//! print site, a, b   =>   used = atomic log[0] += 3; check used < room; log[1 + used..] = [site, a, b]
//! ```
//!
//! The atomic update gives each line words of its own, and one invocation's lines their order.

use super::Lowering;
use crate::diagnostic::Span;
use crate::ir::builder::{update_word, words};
use crate::ir::{self, Block, Combine, Kind, Message, Op, Space, Statement, Value};
use crate::limits::PRINTED_WORDS;
use crate::types::Scalar;

impl Lowering<'_> {
    /// Returns whether the task prints.
    pub(super) fn prints(&mut self, body: &mut Block) -> bool {
        let mut prints = false;
        ir::rewrite(body, &mut |Statement { kind, span }, block| {
            let Kind::Print(stream, message) = kind else {
                return block.push(kind.at(span));
            };
            prints = true;
            let site = self
                .sites
                .number(&self.program.values, &message, Some(stream), span);
            let site = self.program.values.word(site as u32);
            self.append_line(&[&[site], &message.arguments[..]].concat(), span, block);
        });
        prints
    }

    fn append_line(&mut self, line: &[Value], span: Span, block: &mut Block) {
        let values = &mut self.program.values;
        let size = values.word(line.iter().map(|value| values[*value].ty.words()).sum());
        let counter = words(Space::State, values.usize(self.state.log));
        let used = update_word(values, counter, Combine::Add, size, span, block);
        let room = values.word(PRINTED_WORDS);
        let full = format!(
            "this task prints more than {PRINTED_WORDS} values and lines, which is all that a GPU keeps"
        );
        block.push(Kind::Check(values.test(Op::Lt, used, room), Message::new(&full)).at(span));

        let start = values.cast(used, Scalar::Usize);
        let mut offset = self.state.log + 1;
        for &value in line {
            let address = self.program.apply(Op::Add, start, offset);
            block.push(Kind::Store(words(Space::State, address), value).at(span));
            offset += self.program.values[value].ty.words();
        }
    }
}
