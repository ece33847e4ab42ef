//! Loops over a group's threads. Each body is a function, so that a thread can leave it early and still meet the others.

use std::collections::BTreeSet;

use super::Writer;
use super::entry::tree_name;
use super::operations::identity;
use super::scans::scan_name;
use super::text::Text;
use crate::diagnostic::Span;
use crate::hash::HashSet;
use crate::ir::{self, Combine, For, Kind, Op, Root, Statement, Value, Var};
use crate::target::GROUP_SIZE;

/// Up to this many rounds are written out, so that their loads are in flight together.
const UNROLLED_ROUNDS: u32 = 16;

pub const LANE: &str = "gl_LocalInvocationIndex";

impl Writer<'_> {
    pub fn threads(&mut self, it: &For, span: Span) {
        let reductions = it.parallel.iter().flat_map(|it| &it.reductions);
        let totals = Vec::from_iter(reductions.map(|it| {
            (
                it.op,
                self.scalar_of(it.total),
                self.accumulators[&it.total].0.clone(),
            )
        }));
        let (name, arguments, takes_round) = self.outline(it, span);
        let arguments = |round: String| {
            if takes_round {
                format!(", {round}{arguments}")
            } else {
                arguments.clone()
            }
        };
        let count = self.stable(it.count);
        self.flush_deferred();
        totals.iter().for_each(|(op, scalar, name)| {
            self.line(format!("{name} = {};", identity(*op, *scalar)))
        });
        match self
            .program
            .values
            .fixed(it.count)
            .filter(|count| *count <= UNROLLED_ROUNDS * GROUP_SIZE)
        {
            Some(count) => {
                for first in (0..count).step_by(GROUP_SIZE as usize) {
                    let guard = if count - first < GROUP_SIZE {
                        format!("if ({LANE} < {}u) ", count - first)
                    } else {
                        String::new()
                    };
                    let offset = if first == 0 {
                        String::new()
                    } else {
                        format!(" + {first}u")
                    };
                    let arguments = arguments(format!("{}u", first / GROUP_SIZE));
                    self.line(format!("{guard}{name}({LANE}{offset}{arguments});"));
                }
            }
            None => {
                let thread = self.namer.local("thread");
                let arguments = arguments(format!("{thread} / {GROUP_SIZE}u"));
                self.needs.loops = true;
                self.line(format!("for (uint {thread} = {LANE}; {thread} < {count}; {thread} += {GROUP_SIZE}u) {name}({thread}{arguments});"));
            }
        }
        if self.needs.panic_flag {
            self.line("panicked = false;");
        }
        totals.iter().for_each(|(op, scalar, name)| {
            self.line(format!("{name} = {}({name});", tree_name(*op, *scalar)))
        });
    }

    /// An update in a loop that scans.
    pub fn take_turns(&mut self, total: Var, op: Combine, value: Value) -> Text {
        let scalar = self.scalar_of(value);
        self.needs.scans.insert((op, scalar));
        self.needs.loops = true;
        Text::call(
            &scan_name(op, scalar),
            [Text::atom(&self.body.vars[&total]), self.expr(value)],
        )
    }

    /// Writes the body as a function. Returns its name, its last arguments, and whether the number of the round comes
    /// between those and the thread's. As a constant, that number keeps the arrays that it indexes in registers.
    fn outline(&mut self, it: &For, span: Span) -> (String, String, bool) {
        let (mut own, mut roots, mut declared) = (
            HashSet::from_iter([it.counter]),
            Vec::new(),
            HashSet::default(),
        );
        let (mut vars, mut written) = (BTreeSet::new(), HashSet::default());
        ir::visit(&it.body, &mut |Statement { kind, .. }| {
            own.extend(kind.bound());
            roots.extend(kind.operands());
            match (kind, kind.place().map(|place| place.root)) {
                (Kind::Declare(var), _) => _ = declared.insert(*var),
                (_, Some(Root::Var(var))) if !declared.contains(&var) => {
                    vars.insert(var);
                    written.extend((!matches!(kind, Kind::Load(..))).then_some(var));
                }
                _ => {}
            }
        });
        let values = &self.program.values;
        let mut free = values.reachable(roots, |_| false);
        let round = free
            .iter()
            .copied()
            .find(|value| match values[*value].operands[..] {
                [thread, size] => {
                    values[*value].op == Op::Div
                        && thread == it.counter
                        && values.fixed(size) == Some(GROUP_SIZE)
                }
                _ => false,
            });
        free.retain(|it| {
            values[*it].is_bound()
                && !own.contains(it)
                && *it != self.shader.lane
                && !self.accumulators.contains_key(it)
        });
        let mut arguments =
            Vec::from_iter(free.iter().map(|value| self.stable(*value).to_string()));
        arguments.extend(vars.iter().map(|var| self.body.vars[var].clone()));

        let name = self.namer.global(&format!("threads_{}", span.line()));
        let inner = self.body_for(&it.body, &[]);
        let outer = std::mem::replace(&mut self.body, inner);
        let mut params = vec![self.declaration(it.counter, "t")];
        params.extend(round.map(|round| self.declaration(round, "round")));
        params.extend(free.iter().map(|value| self.declaration(*value, "t")));
        for var in vars {
            let (ty, name) = (
                self.type_name(&self.program.vars[var.0].ty),
                outer.vars[&var].clone(),
            );
            params.push(format!(
                "{}{ty} {name}",
                if written.contains(&var) { "inout " } else { "" }
            ));
            self.body.vars.insert(var, name);
        }
        self.statements(&it.body);
        let text = std::mem::replace(&mut self.body, outer).text;
        self.needs
            .thread_functions
            .push(format!("void {name}({}) {{\n{text}}}\n", params.join(", ")));
        (
            name,
            arguments
                .iter()
                .map(|argument| format!(", {argument}"))
                .collect(),
            round.is_some(),
        )
    }
}
