//! The entry points of a fragment shader. Its `main` is the runtime's, which calls them in this order:
//!
//! ```text
//! begin                        accumulator = identity
//! add_totals, for some units   accumulator += that unit's share, from the last pass
//! iterate, for some iterations
//! end                          did the driver cut a loop short?
//! put_totals                   store_buffer[reduction] = (its word in the state, accumulator)
//! ```

use super::Assembler;
use super::totals::Accumulator;
use crate::ir::{Block, Reduction, Space};
use crate::lower::bits;
use crate::lower::fragment::{self, Drawing, Role};

impl Assembler<'_> {
    /// Gives the code of one iteration, and adds the other entry points to `drawing`.
    pub fn drawn(&mut self, body: Block, reductions: &[Reduction], drawing: &mut Drawing) -> Block {
        self.define_store_buffer(drawing);
        self.copy_helpers(&[&body]);
        let accumulators = self.accumulators_for(reductions);
        let iteration = self.collect(|code| {
            code.forget_stores();
            code.translate(body);
        });
        let begin = self.collect(|code| {
            code.start_sections(drawing);
            code.clear(&accumulators);
        });
        drawing.entry_points.push(("begin", begin));
        if let Some(section) = drawing.section(&Role::Totals) {
            let add = self.collect(|code| code.add_totals(section, &accumulators));
            let put = self.collect(|code| code.put_totals(section, &accumulators, &drawing.totals));
            drawing
                .entry_points
                .extend([("add_totals", add), ("put_totals", put)]);
        }
        if drawing.is_long {
            let end = self.collect(Self::detect_loop_limit);
            drawing.entry_points.push(("end", end));
        }
        iteration
    }

    fn add_totals(&mut self, section: usize, accumulators: &[Accumulator]) {
        for (record, &Accumulator { var, op, scalar }) in (0..).zip(accumulators) {
            let share = self.read_words(scalar, |code, half| {
                code.word(Space::StoreBuffer(section), 4 * record + 1 + half)
            });
            self.accumulate(var, op, share);
        }
    }

    /// The section comes first in the store buffer. A total that no later task reads has no word in the state.
    fn put_totals(&mut self, section: usize, accumulators: &[Accumulator], slots: &[Option<u32>]) {
        for ((record, accumulator), slot) in (0u32..).zip(accumulators).zip(slots) {
            let total = self.get(accumulator.var);
            let values = &mut self.program.values;
            let head = slot.map_or(0, |word| word << 2 | accumulator.words());
            let mut words = vec![values.word(head)];
            words.extend(bits::words_of(values, total));
            let words = fragment::record(values, &words);
            let place = self.word(Space::StoreBuffer(section), record);
            self.set(place, words);
        }
    }
}
