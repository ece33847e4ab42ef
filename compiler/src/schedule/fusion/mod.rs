//! Fuses neighbouring parallel loops, so that they share one dispatch and one trip through memory.
//!
//! ```text
//! for i in 0..n { a[i] += 1 }        =>   if n == m { for i in 0..n { a[i] += 1; b[i] = a[i] } }
//! for i in 0..m { b[i] = a[i] }           else { the two loops }
//! ```
//!
//! Sound if the fused loop's iterations are independent as they stand, which `costs` asks the dependence test, and what
//! lies `between` the loops can get out of the way. The first panic has to stay the first, so nothing that can fail
//! passes anything else that can.
//!
//! What only the arguments can tell is left to the host: that two counts are equal, and that the checks behind a loop
//! that can fail will pass. It launches the fused loop if so, and otherwise the loops as they were. A run of loops
//! has one such choice, however long it is.

mod between;
mod costs;
mod merging;

use self::between::Between;
use self::costs::Costs;
use self::merging::{Counts, Merged};
use crate::analysis::placement::Placement;
use crate::analysis::prover::Facts;
use crate::ir::{self, Block, Kind, Op, Program, Statement, Value, Values};

/// A run is tested anew with each loop that joins it.
const LONGEST_RUN: usize = 12;

pub fn fuse_loops(program: &mut Program) {
    let mut loops = 0;
    ir::visit(&program.body, &mut |statement| {
        loops += usize::from(statement.kind.is_parallel())
    });
    if loops > 1 {
        let placement = Placement::of(program);
        program
            .with_body(|program, body| Fuser { program, placement }.block(body, Facts::default()));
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
    /// Of `fused`, once a second loop has come up.
    costs: Option<Costs>,
    loops: usize,
}

/// What a run comes to with one more loop.
struct Extension {
    between: Between,
    fused: Statement,
    conditions: Vec<Value>,
    costs: Costs,
}

impl Fuser<'_> {
    fn block(&mut self, block: &mut Block, mut facts: Facts) {
        let mut open: Option<Run> = None;
        for mut statement in std::mem::take(block) {
            if let Some(run) = &mut open {
                if between::can_move(self.program, &statement) {
                    run.behind.push(statement);
                    continue;
                } else if let Some(extension) = self.extension(run, &statement, facts.clone()) {
                    run.extend(statement, extension);
                    continue;
                }
            }
            self.close(open.take(), block, &mut facts);
            if statement.kind.is_parallel() {
                open = Some(Run::of(statement));
                continue;
            }
            for index in 0..statement.kind.blocks().len() {
                let mut inside = facts.clone();
                inside.enter(&self.program.values, &statement.kind, index);
                self.block(statement.kind.blocks_mut()[index], inside);
            }
            facts.pass(&self.program.values, &statement.kind);
            block.push(statement);
        }
        self.close(open, block, &mut facts);
    }

    /// `None` unless `next` is a loop that can join the run. `facts` are those before the run.
    fn extension(
        &mut self,
        run: &mut Run,
        next: &Statement,
        mut facts: Facts,
    ) -> Option<Extension> {
        let loops = [run.fused.kind.as_for()?, next.kind.as_for()?];
        let is_candidate = |repeat| costs::is_candidate(self.program, repeat);
        if run.loops == LONGEST_RUN || !loops.into_iter().all(is_candidate) {
            return None;
        }
        if run.costs.is_none() {
            run.costs = Costs::of(self.program, loops[0], &facts);
        }
        let first = run.costs.as_ref()?;
        let between = Between::sort(self.program, &mut self.placement, run, first.can_fail, next)?;

        learn(
            &self.program.values,
            &mut facts,
            run.before.iter().chain(&between.before),
        );
        let mut past_checks = facts.clone();
        learn(&self.program.values, &mut past_checks, &between.checks);
        let second = Costs::of(self.program, loops[1], &past_checks)?;
        let Merged { fused, counts } =
            merging::merge(self.program, [(&run.fused, first), (next, &second)])?;

        let mut conditions = run.conditions.clone();
        conditions.extend(between.checks.iter().filter_map(condition_of));
        for counts in counts {
            self.equate(counts, &mut conditions, facts.clone())?;
        }
        // This leaves the very facts that `parallelise` will have.
        self.assume(&conditions, &mut facts);
        let costs = Costs::of(self.program, fused.kind.as_for()?, &facts)?;
        costs.are_within(first, &second).then_some(Extension {
            between,
            fused,
            conditions,
            costs,
        })
    }

    /// Proves two counts equal, or makes that a condition.
    fn equate(
        &mut self,
        counts: Counts,
        conditions: &mut Vec<Value>,
        mut facts: Facts,
    ) -> Option<()> {
        self.assume(conditions, &mut facts);
        let values = &mut self.program.values;
        let [a, b] = counts.pair;
        let bounds = [values.test(Op::Le, a, b), values.test(Op::Le, b, a)];
        if bounds.iter().all(|bound| facts.proves(values, *bound)) {
            return Some(());
        }
        let equal = values.test(Op::Eq, a, b);
        let unequal = values.unary(Op::Not, equal);
        let is_worth_asking = counts.may_be_equal
            && !facts.proves(values, unequal)
            && !self.placement.is_on_device(values, equal);
        is_worth_asking.then(|| conditions.push(equal))
    }

    fn assume(&mut self, conditions: &[Value], facts: &mut Facts) {
        let all = self.program.values.all(conditions.iter().copied());
        facts.assume(&self.program.values, all, true);
    }

    fn close(&mut self, run: Option<Run>, block: &mut Block, facts: &mut Facts) {
        if let Some(run) = run {
            let code = run.into_code(&mut self.program.values);
            learn(&self.program.values, facts, &code);
            block.extend(code);
        }
    }
}

impl Run {
    fn of(first: Statement) -> Run {
        Run {
            before: Vec::new(),
            apart: vec![first.clone()],
            fused: first,
            conditions: Vec::new(),
            behind: Vec::new(),
            costs: None,
            loops: 1,
        }
    }

    fn extend(&mut self, next: Statement, extension: Extension) {
        let Extension {
            between,
            mut fused,
            conditions,
            costs,
        } = extension;
        if let Kind::For(repeat) = &mut fused.kind
            && let Some(parallel) = &mut repeat.parallel
        {
            let mut note = String::from("this loop is fused with the one before it");
            if conditions.len() > self.conditions.len() {
                note += ", if the host finds that the sizes allow it";
            }
            parallel.notes.push((next.span, note));
        }
        if conditions.is_empty() {
            self.apart = vec![fused.clone()];
        } else {
            self.apart.extend(between.checks.into_iter().chain([next]));
        }
        self.before.extend(between.before);
        self.behind = between.behind;
        self.fused = fused;
        self.conditions = conditions;
        self.costs = Some(costs);
        self.loops += 1;
    }

    fn into_code(self, values: &mut Values) -> Block {
        let mut code = self.before;
        if self.conditions.is_empty() {
            code.push(self.fused);
        } else {
            // The dependence test of later loops may count on these, and it learns nothing from inside an `if`.
            let teaches =
                |check: &&Statement| condition_of(check).is_some_and(|ok| values[ok].op != Op::Or);
            let again = Vec::from_iter(self.apart.iter().filter(teaches).cloned());
            let span = self.fused.span;
            code.push(Kind::If(values.all(self.conditions), vec![self.fused], self.apart).at(span));
            code.extend(again);
        }
        code.extend(self.behind);
        code
    }
}

fn condition_of(check: &Statement) -> Option<Value> {
    match check.kind {
        Kind::Check(ok, _) => Some(ok),
        _ => None,
    }
}

fn learn<'a>(values: &Values, facts: &mut Facts, passed: impl IntoIterator<Item = &'a Statement>) {
    for statement in passed {
        facts.pass(values, &statement.kind);
    }
}
