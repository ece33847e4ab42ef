//! Fuses neighbouring parallel loops, so that they share one dispatch and one trip through memory.
//!
//! Two loops are fused if `merging` finds that it costs nothing, and what lies between them can get out of the way:
//! before the first loop or behind the second. The first panic has to stay the first, so nothing that can fail passes
//! anything else that can.
//!
//! What only the arguments can tell is left to the host: that two counts are equal, and that the checks behind a loop
//! that can fail will pass. It launches the fused loop if so, and otherwise the loops as they were. A run of loops
//! has one such choice, however long it is.

use std::slice::from_ref;

use super::merging::{self, Costs, Merged};
use crate::analysis::effects::Effects;
use crate::analysis::footprint::Footprint;
use crate::analysis::placement::Placement;
use crate::analysis::prover::Facts;
use crate::ir::{self, Block, Kind, Op, Program, Statement, Value};

/// A run is tested anew with each loop that joins it.
const LONGEST_RUN: usize = 12;

pub fn fuse_loops(program: &mut Program) {
    let mut loops = 0;
    ir::visit(&program.body, &mut |statement| {
        loops += usize::from(statement.kind.is_parallel())
    });
    if loops > 1 {
        let (placement, mut body) = (Placement::of(program), std::mem::take(&mut program.body));
        Fuser { program, placement }.block(&mut body, &mut Facts::default());
        program.body = body;
    }
}

struct Fuser<'a> {
    program: &'a mut Program,
    placement: Placement,
}

/// Loops that have been fused, and what lay between them.
struct Run {
    before: Block,
    fused: Statement,
    /// What the host has to find true to launch `fused`.
    conditions: Vec<Value>,
    /// What it runs otherwise: the loops, and the checks that could not move.
    apart: Block,
    behind: Block,
    costs: Option<Costs>,
    loops: usize,
}

/// Where the statements between a run and the next loop go.
#[derive(Default)]
struct Clearing {
    before: Block,
    checks: Block,
    behind: Block,
}

impl Fuser<'_> {
    fn block(&mut self, block: &mut Block, facts: &mut Facts) {
        let mut open: Option<Run> = None;
        for mut statement in std::mem::take(block) {
            if statement.kind.is_parallel() {
                if open
                    .as_mut()
                    .and_then(|run| facts.scoped(|facts| self.join(run, &statement, facts)))
                    .is_none()
                {
                    self.close(open.replace(Run::from(statement)), block, facts);
                }
            } else if let Some(run) = open.as_mut().filter(|_| self.is_movable(&statement)) {
                run.behind.push(statement);
            } else {
                self.close(open.take(), block, facts);
                for index in 0..statement.kind.blocks().len() {
                    facts.scoped(|facts| {
                        facts.enter(&self.program.values, &statement.kind, index);
                        self.block(statement.kind.blocks_mut()[index], facts);
                    });
                }
                facts.pass(&self.program.values, &statement.kind);
                block.push(statement);
            }
        }
        self.close(open, block, facts);
    }

    fn is_movable(&self, statement: &Statement) -> bool {
        let effects = Effects::of_statement(self.program, statement);
        !effects.escapes
            && !effects.prints
            && !self.program.reaches(from_ref(statement), Kind::is_loop)
    }

    /// Adds a loop to the run, or leaves the run as it is. `facts` are those before the run.
    fn join(&mut self, run: &mut Run, next: &Statement, facts: &mut Facts) -> Option<()> {
        if run.loops == LONGEST_RUN
            || ![&run.fused, next]
                .into_iter()
                .all(|it| merging::is_plain(self.program, it))
        {
            return None;
        }
        if run.costs.is_none() {
            run.costs = merging::costs(self.program, &run.fused, facts);
        }
        let first = run.costs.as_ref()?;
        let run_can_fail = first.can_fail || run.apart.iter().any(|it| it.kind.is_check());
        let clearing = self.clear(run, run_can_fail, next)?;

        run.before
            .iter()
            .chain(&clearing.before)
            .for_each(|it| facts.pass(&self.program.values, &it.kind));
        let second = facts.scoped(|facts| {
            clearing
                .checks
                .iter()
                .for_each(|it| facts.pass(&self.program.values, &it.kind));
            merging::costs(self.program, next, facts)
        })?;
        let Merged { mut fused, counts } =
            merging::merge(self.program, [(&run.fused, first), (next, &second)])?;

        let mut conditions = run.conditions.clone();
        conditions.extend(clearing.checks.iter().filter_map(|it| match it.kind {
            Kind::Check(ok, _) => Some(ok),
            _ => None,
        }));
        for counts in counts {
            facts.scoped(|facts| {
                self.equate(counts.pair, counts.may_be_equal, &mut conditions, facts)
            })?;
        }
        // This leaves the very facts that `parallelise` will have.
        let guard = self.guard(&conditions);
        facts.enter(
            &self.program.values,
            &Kind::If(guard, Vec::new(), Vec::new()),
            0,
        );
        let costs = merging::costs(self.program, &fused, facts)
            .filter(|it| it.are_within(first, &second))?;

        merging::note(
            &mut fused,
            next.span,
            conditions.len() > run.conditions.len(),
        );
        if conditions.is_empty() {
            run.apart = vec![fused.clone()];
        } else {
            run.apart
                .extend(clearing.checks.into_iter().chain([next.clone()]));
        }
        run.before.extend(clearing.before);
        (run.fused, run.conditions, run.behind, run.costs) =
            (fused, conditions, clearing.behind, Some(costs));
        run.loops += 1;
        Some(())
    }

    fn clear(&mut self, run: &Run, run_can_fail: bool, next: &Statement) -> Option<Clearing> {
        let program = &*self.program;
        let (loops, mut behind) = (Footprint::of(program, &run.apart), Footprint::default());
        let (mut clearing, mut is_guarded) = (
            Clearing::default(),
            run.apart.iter().any(|it| it.kind.is_check()),
        );
        for statement in &run.behind {
            let own = Footprint::of(program, from_ref(statement));
            let fails = own.effects.can_fail();
            let indexes = |kind: &Kind| {
                kind.place()
                    .is_some_and(|place| place.indices().next().is_some())
            };
            let is_free = loops.commutes_with(&own) && behind.commutes_with(&own);
            match statement.kind {
                Kind::Check(ok, _)
                    if is_free
                        && run_can_fail
                        && !self.placement.is_on_device(&program.values, ok) =>
                {
                    clearing.checks.push(statement.clone());
                    is_guarded = true;
                }
                _ if fails && (run_can_fail || !is_free) => return None,
                // An index cannot pass the check that vouches for it.
                _ if is_free && !(is_guarded && ir::any(from_ref(statement), indexes)) => {
                    clearing.before.push(statement.clone());
                }
                _ => {
                    behind.add(program, from_ref(statement));
                    clearing.behind.push(statement.clone());
                }
            }
        }
        behind
            .commutes_with(&Footprint::of(program, from_ref(next)))
            .then_some(clearing)
    }

    /// Proves two counts equal, or makes that a condition.
    fn equate(
        &mut self,
        [a, b]: [Value; 2],
        ask: bool,
        conditions: &mut Vec<Value>,
        facts: &mut Facts,
    ) -> Option<()> {
        let (guard, values) = (self.guard(conditions), &mut self.program.values);
        facts.enter(values, &Kind::If(guard, Vec::new(), Vec::new()), 0);
        let (bounds, equal) = (
            [(a, b), (b, a)].map(|(a, b)| values.test(Op::Le, a, b)),
            values.test(Op::Eq, a, b),
        );
        if bounds.iter().all(|it| facts.proves(values, *it)) {
            return Some(());
        }
        let unequal = values.unary(Op::Not, equal);
        (ask && !facts.proves(values, unequal) && !self.placement.is_on_device(values, equal))
            .then(|| conditions.push(equal))
    }

    fn guard(&mut self, conditions: &[Value]) -> Value {
        let values = &mut self.program.values;
        conditions.iter().fold(values.bool(true), |all, it| {
            values.binary(Op::And, all, *it)
        })
    }

    fn close(&mut self, run: Option<Run>, block: &mut Block, facts: &mut Facts) {
        let Some(Run {
            before,
            fused,
            conditions,
            apart,
            behind,
            ..
        }) = run
        else {
            return;
        };
        let start = block.len();
        block.extend(before);
        if conditions.is_empty() {
            block.push(fused);
        } else {
            // The dependence test of later loops may count on these, and it learns nothing from inside an `if`.
            let teaches = |it: &&Statement| matches!(it.kind, Kind::Check(ok, _) if self.program.values[ok].op != Op::Or);
            let (again, span) = (
                Vec::from_iter(apart.iter().filter(teaches).cloned()),
                fused.span,
            );
            block.push(Kind::If(self.guard(&conditions), vec![fused], apart).at(span));
            block.extend(again);
        }
        block.extend(behind);
        block[start..]
            .iter()
            .for_each(|it| facts.pass(&self.program.values, &it.kind));
    }
}

impl From<Statement> for Run {
    fn from(first: Statement) -> Run {
        let (before, conditions, behind) = Default::default();
        Run {
            before,
            apart: vec![first.clone()],
            fused: first,
            conditions,
            behind,
            costs: None,
            loops: 1,
        }
    }
}
