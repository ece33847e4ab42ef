//! A shader's `main`: which iterations an invocation takes, and the tree that combines a group's reductions.

use std::collections::BTreeSet;

use super::Writer;
use super::memory::{from_words, to_words, uniform};
use super::operations::combined;
use super::scans::scan;
use super::text::Text;
use super::threads::LANE;
use super::types::scalar_name;
use crate::ir::{Combine, Message, Reduction, Value};
use crate::lower::{TWO_WORD, Word, Work};
use crate::target::GROUP_SIZE;
use crate::types::Scalar;

const LOOP_LIMIT: &str = "this driver (llvmpipe) ends loops after 65,535 iterations in one invocation, and this code \
    needs more; spread the work over a parallel loop, or run it on a GPU or on Cpu";

impl Writer<'_> {
    pub fn group_size(&self) -> u32 {
        if matches!(self.shader.work, Work::Serial { .. }) && self.shader.reductions.is_empty() {
            1
        } else {
            GROUP_SIZE
        }
    }

    /// The accumulators, the task's own code, and `main`.
    pub fn entry_points(&mut self) -> Vec<String> {
        let shader = self.shader;
        let mut sections = Vec::new();
        for (part, name) in shader
            .around
            .iter()
            .zip(["rs_before", "rs_after"])
            .filter(|(part, _)| !part.is_empty())
        {
            self.begin(part, &[]);
            sections.push(self.function(name, &[], part));
        }
        if let Some(finish) = &shader.finish {
            self.begin(finish, &[]);
            sections.push(self.function("rs_finish", &[], finish));
            sections.push("shared uint rs_ended;\n".into());
        }
        self.begin(&shader.body, &[]);
        match &shader.work {
            Work::Serial { groups } => {
                sections.push(self.function("run", &[], &shader.body));
                self.begin_main(*groups);
                self.serial_main(*groups);
            }
            Work::Groups { counter, count } => {
                sections.push(self.function("iterate", &[*counter], &shader.body));
                sections.push("shared uint rs_groups;\n".into());
                self.begin_main(*count);
                self.groups_main(*count);
                self.end_main();
            }
            Work::Parallel {
                counter,
                count,
                per_invocation,
                together,
            } => {
                sections.push(self.function("iterate", &[*counter], &shader.body));
                let mut all_at_once = None;
                if let Some(together) = together {
                    let name =
                        all_at_once.insert(self.namer.global(&format!("iterate_{per_invocation}")));
                    self.begin(together, &[]);
                    sections.push(self.function(name, &[*counter], together));
                }
                self.begin_main(*count);
                self.parallel_main(*count, *per_invocation, all_at_once);
                self.end_main();
            }
        }
        sections.push(format!(
            "void main() {{\n{}}}\n",
            std::mem::take(&mut self.body.text)
        ));
        [self.reduction_support(), sections].concat()
    }

    fn begin_main(&mut self, extent: Value) {
        self.begin(&[], &[extent]);
        self.clear_accumulators();
        if !self.shader.around[0].is_empty() {
            self.line("rs_before();");
        }
    }

    fn groups_main(&mut self, count: Value) {
        let (count, group) = (self.expr(count), self.namer.local("group"));
        self.line("// A panic elsewhere can change the count at any time, and the whole group has to agree on it.");
        self.line(format!("if ({LANE} == 0u) rs_groups = {count};"));
        self.line("memoryBarrierShared(); barrier();");
        if self.shader.strides {
            self.line(format!("for (uint {group} = gl_WorkGroupID.x; {group} < rs_groups; {group} += gl_NumWorkGroups.x) iterate({group});"));
        } else {
            self.line(format!(
                "uint {group} = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;"
            ));
            self.line(format!("if ({group} < rs_groups) iterate({group});"));
        }
    }

    fn parallel_main(&mut self, count: Value, per_invocation: u32, all_at_once: Option<String>) {
        let (count, size) = (self.expr(count), GROUP_SIZE * per_invocation);
        let [end, tile, first, k] =
            ["count", "tile", "first", "k"].map(|name| self.namer.local(name));
        self.line(format!("uint {end} = {count};"));
        // Comparing tiles, and not iterations, keeps every number within 32 bits.
        if !self.shader.strides {
            self.line(format!(
                "uint {tile} = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;"
            ));
            self.line(format!("if ({tile} < rs_div_ceil({end}, {size}u)) {{"));
        } else {
            let within = format!("{tile} < rs_div_ceil({end}, {size}u)");
            self.line(format!(
                "for (uint {tile} = gl_WorkGroupID.x; {within}; {tile} += gl_NumWorkGroups.x) {{"
            ));
        }
        self.body.indent += 1;
        self.line(format!(
            "uint {first} = {tile} * {size}u + gl_LocalInvocationIndex;"
        ));
        let each = format!(
            "for (uint {k} = 0u; {k} < {size}u; {k} += {GROUP_SIZE}u) if ({first} + {k} < {end}) iterate({first} + {k});"
        );
        match all_at_once {
            Some(name) => {
                self.line(format!("if ({tile} < {end} / {size}u) {name}({first});"));
                self.line(format!("else {each}"));
            }
            None if per_invocation > 1 => self.line(each),
            None => self.line(format!("if ({first} < {end}) iterate({first});")),
        }
        self.body.indent -= 1;
        self.line("}");
    }

    fn end_main(&mut self) {
        if !self.shader.around[1].is_empty() {
            self.line("rs_after();");
        }
        self.hand_in();
        self.detect_loop_limit();
    }

    fn serial_main(&mut self, groups: Value) {
        if self.shader.reductions.is_empty() {
            self.line("run();");
        } else {
            let groups = self.expr(groups);
            self.gather(groups, |word| word);
            self.line(format!("if ({LANE} == 0u) run();"));
        }
        self.detect_loop_limit();
    }

    pub fn accumulator_list(&self) -> Vec<(Combine, Scalar, String)> {
        let named = |it: &Reduction| {
            (
                it.op,
                self.scalar_of(it.total),
                self.accumulators[&it.total].0.clone(),
            )
        };
        self.shader.reductions.iter().map(named).collect()
    }

    fn reduction_support(&self) -> Vec<String> {
        let accumulators = Vec::from_iter(
            self.accumulators
                .iter()
                .map(|(total, (name, op))| (*op, self.scalar_of(*total), name.clone())),
        );
        let kinds = BTreeSet::from_iter(accumulators.iter().map(|(op, scalar, _)| (*op, *scalar)));
        let declare =
            |(_, scalar, name): &(_, _, String)| format!("{} {name};\n", scalar_name(*scalar));
        let words = kinds
            .union(&self.needs.scans)
            .map(|(_, scalar)| scalar.width().div_ceil(32))
            .max();
        let shared = words.map(|words| format!("shared uint lanes[{}];\n", words * GROUP_SIZE));
        let globals = shared
            .into_iter()
            .chain(accumulators.iter().map(declare))
            .collect();
        let scans = self
            .needs
            .scans
            .iter()
            .map(|&(op, scalar)| scan(op, scalar));
        [globals]
            .into_iter()
            .chain(kinds.into_iter().map(|(op, scalar)| tree(op, scalar)))
            .chain(scans)
            .collect()
    }

    pub fn detect_loop_limit(&mut self) {
        if !self.needs.loops {
            return;
        }
        let (laps, report) = (
            self.namer.local("laps"),
            self.panic(&Message::new(LOOP_LIMIT), self.shader.span),
        );
        self.body.text += &format!(
            "#ifdef LOOP_LIMIT
    // Once llvmpipe has run out of iterations, it ends every loop after one.
    uint {laps} = 0u;
    while ({laps} < {}) {laps}++;
    if ({laps} < 2u) {report}
#endif
",
            uniform(TWO_WORD)
        );
    }
}

pub fn tree_name(op: Combine, scalar: Scalar) -> String {
    format!("rs_group_{}_{}", op.name(), scalar.name())
}

/// It has no loop, so that every invocation meets every barrier even where llvmpipe has stopped looping.
fn tree(op: Combine, scalar: Scalar) -> String {
    let (name, ty) = (tree_name(op, scalar), scalar_name(scalar));
    let lane = |offset| {
        Text::atom(if offset == 0 {
            "lanes[lane]".into()
        } else {
            format!("lanes[lane + {offset}u]")
        })
    };
    let at = |word| Text::atom(format!("lanes[{word}]"));
    let stores = to_words(scalar, Text::atom("value"))
        .into_iter()
        .zip(0..)
        .map(|(bits, word)| format!("{} = {bits};", lane(word * GROUP_SIZE)));
    let share = Vec::from_iter(stores).join(" ");
    let mut body = format!("    uint lane = gl_LocalInvocationIndex;\n    {share}\n");
    for half in (0..GROUP_SIZE.ilog2()).rev().map(|level| 1 << level) {
        let other = from_words(Word::Uint, scalar, |word| lane(word * GROUP_SIZE + half));
        let step = combined(op, scalar, Text::atom("value"), other);
        body += &format!("    barrier();\n    if (lane < {half}u) {{ value = {step}; {share} }}\n");
    }
    body += &format!(
        "    barrier();\n    value = {};\n",
        from_words(Word::Uint, scalar, |word| at(word * GROUP_SIZE))
    );
    // Subgroups do in one instruction what GLSL's operators do.
    let is_native = matches!(scalar, Scalar::I32 | Scalar::U32)
        || (scalar == Scalar::F32 && matches!(op, Combine::Add | Combine::Mul));
    if is_native {
        let (initial, rest) = op.name().split_at(1);
        let (reduce, bits) = (
            format!("subgroup{}{rest}", initial.to_uppercase()),
            to_words(scalar, Text::atom("value")).remove(0),
        );
        let [first, next] = ["0u", "k"]
            .map(|at| from_words(Word::Uint, scalar, |_| Text::atom(format!("lanes[{at}]"))));
        let step = combined(op, scalar, Text::atom("value"), next);
        body = format!(
            "#ifdef SUBGROUPS
    value = {reduce}(value);
    if (subgroupElect()) lanes[gl_SubgroupID] = {bits};
    barrier();
    value = {first};
    for (uint k = 1u; k < gl_NumSubgroups; k++) value = {step};
#else
{body}#endif
"
        );
    }
    format!(
        "// What the whole group comes to, always in the same order.\n{ty} {name}({ty} value) {{\n{body}    barrier();\n    return value;\n}}\n"
    )
}
