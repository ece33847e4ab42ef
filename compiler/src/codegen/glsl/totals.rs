//! How the groups' shares of a reduction come together: in the serial task after the loop, or in the last group to end.

use super::Writer;
use super::entry::tree_name;
use super::memory::{from_words, to_words};
use super::operations::{combined, identity};
use super::text::Text;
use super::threads::LANE;
use super::types::scalar_name;
use crate::lower::{ENDED_GROUPS_WORD, FINISHING_GROUPS, Word};
use crate::target::GROUP_SIZE;

/// Partial results that an invocation loads at once. A group's worth of them divides every `max_groups`.
const GATHERED_AT_ONCE: u32 = 8;

impl Writer<'_> {
    /// Leaves the group's share of each reduction in the state buffer.
    pub fn hand_in(&mut self) {
        let mut shares = Vec::new();
        for (index, (op, scalar, name)) in self.accumulator_list().into_iter().enumerate() {
            self.line(format!("{name} = {}({name});", tree_name(op, scalar)));
            for (bits, half) in to_words(scalar, Text::atom(&name)).into_iter().zip(0..) {
                shares.push((
                    format!("state[{}u + gl_WorkGroupID.x]", self.partials(index, half)),
                    bits,
                ));
            }
        }
        if self.shader.finish.is_none() {
            return shares
                .iter()
                .for_each(|(word, bits)| self.line(format!("if ({LANE} == 0u) {word} = {bits};")));
        }

        // Atomics carry the shares from group to group, so that the other words of the state buffer can stay cached.
        let (counter, last) = (
            format!("state[{ENDED_GROUPS_WORD}u]"),
            self.namer.local("is_last"),
        );
        self.line(format!("bool {last} = gl_NumWorkGroups.x == 1u;"));
        for (word, bits) in shares {
            self.line(format!(
                "if (!{last} && {LANE} == 0u) atomicExchange({word}, {bits});"
            ));
        }
        self.line(format!(
            "if (!{last} && gl_NumWorkGroups.x <= {FINISHING_GROUPS}u) {{"
        ));
        self.line(format!("    if ({LANE} == 0u) {{ memoryBarrierBuffer(); rs_ended = atomicAdd({counter}, 1u); }}"));
        self.line("    barrier();");
        self.line(format!("    {last} = rs_ended + 1u == gl_NumWorkGroups.x;"));
        self.line(format!("    if ({last}) {{"));
        self.body.indent += 2;
        self.line("memoryBarrierBuffer();");
        self.line(format!("if ({LANE} == 0u) atomicExchange({counter}, 0u);"));
        self.clear_accumulators();
        self.gather(Text::atom("gl_NumWorkGroups.x"), |word| {
            format!("atomicOr({word}, 0u)")
        });
        self.body.indent -= 2;
        self.line("    }");
        self.line("}");
        self.line(format!("if ({last} && {LANE} == 0u) rs_finish();"));
    }

    /// Combines the shares of so many groups.
    pub fn gather(&mut self, groups: Text, read: impl Fn(String) -> String) {
        let [end, first, k, group] =
            ["groups", "first", "k", "group"].map(|name| self.namer.local(name));
        let (accumulators, round) = (self.accumulator_list(), GROUP_SIZE * GATHERED_AT_ONCE);
        self.line(format!("uint {end} = {groups};"));
        self.line(format!(
            "for (uint {first} = 0u; {first} < {end}; {first} += {round}u) {{"
        ));
        self.line(format!(
            "    for (uint {k} = 0u; {k} < {round}u; {k} += {GROUP_SIZE}u) {{"
        ));
        self.body.indent += 2;
        self.line(format!("uint {group} = {first} + {k} + {LANE};"));
        for (index, (op, scalar, name)) in accumulators.iter().enumerate() {
            // Read even past the end, where it is ignored, so that no load has to wait for a branch.
            let partial = self.namer.local("partial");
            let word = |half| {
                Text::atom(read(format!(
                    "state[{}u + {group}]",
                    self.partials(index, half)
                )))
            };
            let loaded = from_words(Word::Uint, *scalar, word);
            let counted = Text::conditional(
                Text::atom(format!("{group} < {end}")),
                Text::atom(&partial),
                identity(*op, *scalar),
            );
            self.line(format!("{} {partial} = {loaded};", scalar_name(*scalar)));
            self.line(format!(
                "{name} = {};",
                combined(*op, *scalar, Text::atom(name), counted)
            ));
        }
        self.body.indent -= 2;
        self.line("    }");
        self.line("}");
        for (op, scalar, name) in accumulators {
            self.line(format!("{name} = {}({name});", tree_name(op, scalar)));
        }
    }

    pub fn clear_accumulators(&mut self) {
        for (op, scalar, name) in self.accumulator_list() {
            self.line(format!("{name} = {};", identity(op, scalar)));
        }
    }

    fn partials(&mut self, reduction: usize, half: u32) -> u32 {
        self.needs.state = true;
        let before = self.shader.reductions[..reduction]
            .iter()
            .map(|it| self.program.values[it.total].ty.words());
        self.shader.partials + (before.sum::<u32>() + half) * self.shader.max_groups
    }
}
