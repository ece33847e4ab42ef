//! Shares out a loop over threads among a group's invocations.
//!
//! ```text
//! for threads t < 300 { body }   =>   body(i); body(i + 128); if i < 44 { body(i + 256) }
//! ```
//!
//! Here `i` is the invocation's number. The body becomes a function, so that a thread can leave it early and still meet
//! the others. The threads are independent, so any invocation may run any of them.

use super::Assembler;
use crate::analysis::effects::Effects;
use crate::hash::HashSet;
use crate::ir::{
    self, Block, For, Function, Kind, Op, Position, Root, Statement, Substitution, Value, Var,
};
use crate::target::GROUP_SIZE;
use crate::types::Ty;

/// Up to this many rounds are written out, so that their loads are in flight together.
const UNROLLED_ROUNDS: u32 = 16;

/// A loop's body as a function. Its parameters are the thread, perhaps the round, and the values from outside.
struct Outlined {
    function: usize,
    takes_round: bool,
    outside: Vec<Value>,
}

impl Assembler<'_> {
    pub(super) fn threads(&mut self, threads: For) {
        let reductions = threads
            .parallel
            .map(|parallel| parallel.reductions)
            .unwrap_or_default();
        let accumulators = self.accumulators_for(&reductions);
        self.clear(&accumulators);
        let body = self.outline(threads.counter, threads.body);
        let invocation = self.position(Position::Invocation);
        match self.program.values.fixed(threads.count) {
            Some(count) if count <= UNROLLED_ROUNDS * GROUP_SIZE => {
                for round in 0..count.div_ceil(GROUP_SIZE) {
                    let left = count - round * GROUP_SIZE;
                    let has_thread = match left < GROUP_SIZE {
                        true => self.program.apply(Op::Lt, invocation, left),
                        false => self.program.values.bool(true),
                    };
                    let thread = self.program.apply(Op::Add, invocation, round * GROUP_SIZE);
                    let round = self.program.values.usize(round);
                    self.when(has_thread, |code| code.run_thread(&body, thread, round));
                }
            }
            _ => {
                self.has_loops = true;
                self.strided_as(
                    threads.label,
                    "thread",
                    invocation..threads.count,
                    GROUP_SIZE,
                    |code, thread| {
                        let round = code.program.apply(Op::Div, thread, GROUP_SIZE);
                        code.run_thread(&body, thread, round);
                    },
                );
            }
        }
        self.record_noted_panic();
        // The code that follows runs in step, so an invocation must not leave it for what one of its threads did.
        if let Some(flag) = self.panicked {
            let no = self.program.values.bool(false);
            self.set(flag, no);
        }
        if !accumulators.is_empty() {
            let reduce = self.define_trees(&accumulators);
            self.call(reduce, &[]);
            self.bind_totals(&reductions);
        }
    }

    fn run_thread(&mut self, body: &Outlined, thread: Value, round: Value) {
        let mut arguments = vec![thread];
        arguments.extend(body.takes_round.then_some(round));
        arguments.extend(&body.outside);
        self.call(body.function, &arguments);
    }

    fn outline(&mut self, thread: Value, body: Block) -> Outlined {
        let mut body = self.translated(body);
        let mut own = HashSet::from_iter([thread]);
        let mut operands = Vec::new();
        ir::visit(&body, &mut |Statement { kind, .. }| {
            own.extend(kind.bound());
            operands.extend(kind.operands());
        });
        let values = &self.program.values;
        let used = values.reachable(operands, |_| false);
        let is_outside = |value: &Value| values[*value].is_bound() && !own.contains(value);
        let outside = Vec::from_iter(used.iter().copied().filter(is_outside));
        ir::rewrite(&mut body, &mut |statement, block| match statement.kind {
            Kind::Let(value) if used.binary_search(&value).is_err() => {}
            _ => block.push(statement),
        });

        // As a constant argument, the round's number keeps the arrays that it indexes in registers.
        let quotient = self.program.apply(Op::Div, thread, GROUP_SIZE);
        let takes_round = used.binary_search(&quotient).is_ok();
        let mut params = vec![thread];
        if takes_round {
            let round = self.param("round", Ty::USIZE);
            self.program
                .values
                .substitute_in(&mut body, &mut Substitution::from_iter([(quotient, round)]));
            params.push(round);
        }
        params.extend(&outside);
        let function = self.add(Function {
            name: format!("threads_{}", self.span.line()),
            params,
            captures: self.captured_by(&body),
            result: None,
            body,
        });
        Outlined {
            function,
            takes_round,
            outside,
        }
    }

    fn captured_by(&self, body: &[Statement]) -> Vec<Var> {
        let is_local = |var: Var| {
            let variable = &self.program.vars[var.0];
            !variable.is_shared && !variable.is_global
        };
        Effects::of_scope(self.program, body)
            .touches()
            .filter_map(|(root, _)| match root {
                Root::Var(var) if is_local(var) => Some(var),
                _ => None,
            })
            .collect()
    }
}
