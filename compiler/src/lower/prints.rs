//! Printing. A task appends each line's site and values to a log in the state buffer, which the host then formats.

use super::Lowering;
use crate::ir::builder::words;
use crate::ir::{self, Block, Combine, Kind, Message, Op, Space, Statement};
use crate::limits;
use crate::types::{Scalar, Ty};

impl Lowering<'_> {
    /// The log starts with the number of words after it. Returns whether the task prints.
    pub(super) fn prints(&mut self, body: &mut Block) -> bool {
        let (prints, values) = (ir::any(body, Kind::is_print), &mut self.program.values);
        ir::rewrite(body, &mut |Statement { kind, span }, block| {
            let Kind::Print(stream, message) = kind else {
                return block.push(kind.at(span));
            };
            let site = self.sites.number(values, &message, Some(stream), span);
            let line = [vec![values.word(site as u32)], message.arguments].concat();
            let size = line.iter().map(|value| values[*value].ty.words()).sum();
            let (used, value, room) = (
                values.bind(Ty::U32),
                values.word(size),
                values.word(limits::PRINTED_WORDS),
            );
            let place = words(Space::State, values.usize(self.state.log));
            let full = Message::new(&format!(
                "this task prints more than {} values and lines, which is all that a GPU keeps",
                limits::PRINTED_WORDS
            ));
            let mut steps = vec![
                Kind::Atomic {
                    place,
                    op: Combine::Add,
                    value,
                    previous: used,
                },
                Kind::Check(values.test(Op::Lt, used, room), full),
            ];
            let (start, mut next) = (values.cast(used, Scalar::Usize), self.state.log + 1);
            for value in line {
                let offset = values.usize(next);
                steps.push(Kind::Store(
                    words(Space::State, values.binary(Op::Add, start, offset)),
                    value,
                ));
                next += values[value].ty.words();
            }
            block.extend(steps.into_iter().map(|kind| kind.at(span)));
        });
        prints
    }
}
