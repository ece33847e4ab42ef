//! Removes the checks that cannot fail, and moves before a loop those that its two ends decide.
//!
//! ```text
//! for i in 0..n { check 2 * i < len; .. }   =>   check n == 0 || 0 < len
//!                                                check n == 0 || 2 * (n - 1) < len
//!                                                for i in 0..n { .. }
//! ```
//!
//! Sound because a check that every iteration makes, and that is linear in the counter, holds throughout if it holds for
//! the first and the last. Before a parallel loop it is usually the host that then makes it.

use super::convexity::Convexity;
use crate::analysis::effects::Effects;
use crate::analysis::invariance::Invariance;
use crate::analysis::prover::Facts;
use crate::ir::loops::note;
use crate::ir::{
    Block, For, Kind, MessageKind, Op, Program, Statement, Substitution, Value, Values,
};

pub fn thin_checks(program: &mut Program) {
    program.for_each_body(|program, body| thin(program, Facts::default(), body));
}

fn thin(program: &mut Program, mut facts: Facts, block: &mut Block) {
    for mut statement in std::mem::take(block) {
        for index in 0..statement.kind.blocks().len() {
            let mut inside = facts.clone();
            inside.enter(&program.values, &statement.kind, index);
            thin(program, inside, statement.kind.blocks_mut()[index]);
        }
        let hoisted = match &mut statement.kind {
            Kind::For(repeat) => hoist(program, facts.clone(), repeat),
            _ => Vec::new(),
        };
        for statement in hoisted.into_iter().chain([statement]) {
            if !is_needless(&program.values, &mut facts, &statement.kind) {
                facts.pass(&program.values, &statement.kind);
                block.push(statement);
            }
        }
    }
}

fn is_needless(values: &Values, facts: &mut Facts, kind: &Kind) -> bool {
    let is_name = |statement: &Statement| matches!(statement.kind, Kind::Let(_));
    match kind {
        Kind::Check(ok, _) => facts.proves(values, *ok),
        Kind::If(_, then, otherwise) => then.iter().chain(otherwise).all(is_name),
        _ => false,
    }
}

/// Returns the checks to make before the loop. `facts` are those before it.
fn hoist(program: &mut Program, mut facts: Facts, repeat: &mut For) -> Block {
    let iteration = Effects::of_iteration(program, repeat);
    // A check that failed before the loop would lose the lines of the iterations before the one that fails.
    if iteration.escapes || iteration.prints {
        return Vec::new();
    }
    let values = &mut program.values;
    facts.enter_loop(values, repeat);
    let mut ends = Ends::of(values, repeat);
    let invariance = Invariance::of(values, repeat);
    let mut hoisted = Vec::new();
    let mut is_always_reached = true;
    for statement in std::mem::take(&mut repeat.body) {
        is_always_reached &= !statement.kind.escapes();
        let mut convexity = Convexity {
            values,
            facts: &mut facts,
            counter: repeat.counter,
            invariance: &invariance,
        };
        match &statement.kind {
            Kind::Check(ok, panic) if is_always_reached && convexity.ends_decide(*ok, panic) => {
                hoisted.extend(ends.checks(values, &mut facts, &statement));
                if panic.kind == MessageKind::Bounds {
                    note(
                        repeat,
                        statement.span,
                        "bounds are checked once, before the loop".into(),
                    );
                }
            }
            _ => repeat.body.push(statement),
        }
    }
    hoisted
}

/// A loop's first and last iteration.
struct Ends {
    is_empty: Value,
    counters: [Substitution; 2],
}

impl Ends {
    fn of(values: &mut Values, repeat: &For) -> Ends {
        let zero = values.usize(0);
        let one = values.usize(1);
        let is_empty = values.test(Op::Eq, repeat.count, zero);
        let last = values.binary(Op::Sub, repeat.count, one);
        Ends {
            is_empty,
            counters: [zero, last].map(|end| Substitution::from_iter([(repeat.counter, end)])),
        }
    }

    /// The check as each of them makes it, unless it cannot fail there.
    fn checks(&mut self, values: &mut Values, facts: &mut Facts, check: &Statement) -> Block {
        let mut checks = Vec::new();
        for counter in &mut self.counters {
            let mut kind = check.kind.clone();
            kind.map_operands(&mut |value| values.substitute(value, counter));
            if let Kind::Check(ok, _) = &mut kind
                && !facts.proves(values, *ok)
            {
                *ok = values.binary(Op::Or, self.is_empty, *ok);
                checks.push(kind.at(check.span));
            }
        }
        checks
    }
}
