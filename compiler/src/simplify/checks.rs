//! Removes the checks that cannot fail, and moves before a loop those that its two ends decide.
//!
//! A check that every iteration makes, and that is linear in the counter, holds throughout if it holds for the
//! first and the last. Before a parallel loop it is usually the host that then makes it.

use crate::analysis::invariance::Invariance;
use crate::analysis::prover::{Facts, is_integer};
use crate::ir::{
    self, Block, For, Kind, MessageKind, Op, Poly, Program, Statement, Substitution, Value, Values,
};

/// Indices are shallow, and a bound keeps the search through shared operands short.
const LINEAR_DEPTH: u32 = 12;

pub fn thin_checks(program: &mut Program) {
    program.for_each_body(|program, body| thin(&mut program.values, &mut Facts::default(), body));
}

fn thin(values: &mut Values, facts: &mut Facts, block: &mut Block) {
    for mut statement in std::mem::take(block) {
        for index in 0..statement.kind.blocks().len() {
            facts.scoped(|facts| {
                facts.enter(values, &statement.kind, index);
                thin(values, facts, statement.kind.blocks_mut()[index]);
            });
        }
        let hoisted = facts.scoped(|facts| {
            facts.enter(values, &statement.kind, 0);
            if let Kind::For(it) = &mut statement.kind {
                hoist(values, facts, it)
            } else {
                Vec::new()
            }
        });
        for statement in hoisted.into_iter().chain([statement]) {
            let needless = match &statement.kind {
                Kind::Check(ok, _) => facts.proves(values, *ok),
                Kind::If(_, then, otherwise) => then
                    .iter()
                    .chain(otherwise)
                    .all(|it| matches!(it.kind, Kind::Let(_))),
                _ => false,
            };
            if !needless {
                facts.pass(values, &statement.kind);
                block.push(statement);
            }
        }
    }
}

fn hoist(values: &mut Values, facts: &mut Facts, it: &mut For) -> Block {
    // A check that failed before the loop would lose the lines of the iterations before the one that fails.
    if it.early_exit().is_some() || ir::any(&it.body, Kind::is_print) {
        return Vec::new();
    }
    let (zero, one) = (values.usize(0), values.usize(1));
    let (empty, last) = (
        values.test(Op::Eq, it.count, zero),
        values.binary(Op::Sub, it.count, one),
    );
    let mut ends = [zero, last].map(|end| Substitution::from_iter([(it.counter, end)]));

    let invariance = Invariance::of(values, it);
    let (mut hoisted, mut in_every_iteration) = (Vec::new(), true);
    for statement in std::mem::take(&mut it.body) {
        in_every_iteration &= !statement.kind.escapes();
        let mut shape = Shape {
            values,
            facts,
            counter: it.counter,
            invariance: &invariance,
        };
        let movable = matches!(&statement.kind, Kind::Check(ok, panic) if in_every_iteration
            && shape.is_convex(*ok, LINEAR_DEPTH)
            && panic.arguments.iter().all(|it| shape.degree(*it, LINEAR_DEPTH).is_some()));
        if !movable {
            it.body.push(statement);
            continue;
        }
        for end in &mut ends {
            let Statement { mut kind, span } = statement.clone();
            kind.map_operands(&mut |value| values.substitute(value, end));
            if let Kind::Check(ok, _) = &mut kind
                && !facts.proves(values, *ok)
            {
                *ok = values.binary(Op::Or, empty, *ok);
                hoisted.push(kind.at(span));
            }
        }
        if let (Some(parallel), Kind::Check(_, panic)) = (&mut it.parallel, &statement.kind)
            && panic.kind == MessageKind::Bounds
        {
            parallel.notes.push((
                statement.span,
                "bounds are checked once, before the loop".into(),
            ));
        }
    }
    hoisted
}

/// How values depend on a loop's counter.
struct Shape<'a> {
    values: &'a Values,
    facts: &'a mut Facts,
    counter: Value,
    invariance: &'a Invariance,
}

impl Shape<'_> {
    /// Whether the counters for which the condition holds form one unbroken run.
    fn is_convex(&mut self, condition: Value, depth: u32) -> bool {
        let node = &self.values[condition];
        match (&node.op, &node.operands[..], depth.checked_sub(1)) {
            _ if self.is_steady(condition) => true,
            (Op::And, &[a, b], Some(depth)) => self.is_convex(a, depth) && self.is_convex(b, depth),
            (Op::Or, &[a, b], Some(depth)) => self.is_steady(a) && self.is_convex(b, depth),
            (Op::Lt | Op::Le | Op::SumFits, &[a, b], _) => {
                self.degree(a, depth).and(self.degree(b, depth)).is_some()
            }
            (Op::ProductFits, &[a, b], _) => self
                .degree(a, depth)
                .zip(self.degree(b, depth))
                .is_some_and(|(a, b)| a + b <= 1),
            _ => false,
        }
    }

    /// 0 for a value that stays, 1 for one that is linear in the counter through every step of its computation.
    fn degree(&mut self, value: Value, depth: u32) -> Option<u32> {
        if value == self.counter || self.is_steady(value) {
            return Some(u32::from(value == self.counter));
        }
        let node = &self.values[value];
        if !is_integer(&node.ty) || !matches!(node.op, Op::Add | Op::Sub | Op::Mul | Op::Cast) {
            return None;
        }
        let depth = depth.checked_sub(1)?;
        let degrees = node
            .operands
            .iter()
            .map(|it| self.degree(*it, depth))
            .collect::<Option<Vec<_>>>()?;
        let may_wrap = self.facts.poly(self.values, value) == Poly::from(value);
        (!may_wrap && (node.op != Op::Mul || degrees.iter().sum::<u32>() <= 1)).then_some(1)
    }

    fn is_steady(&self, value: Value) -> bool {
        self.invariance.holds(self.values, value)
    }
}
