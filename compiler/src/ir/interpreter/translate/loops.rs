//! Translates loops, and notes for a parallel one what its iterations write.

use super::accesses::whole_root;
use super::{Enclosing, Translator};
use crate::diagnostic::Span;
use crate::hash::HashSet;
use crate::ir::interpreter::code::{self, Block, Input, Instruction, Manner};
use crate::ir::{self, Demand, For, Form, Kind, Label, Level, Statement, Value};
use crate::target::GROUP_SIZE;

impl Translator<'_> {
    pub(super) fn for_loop(&mut self, nest: &For, span: Span) {
        let mut totals = Vec::new();
        for reduction in nest.reductions() {
            self.reductions.insert(reduction.total, reduction.op);
            let scalar = self.program.values[reduction.total].ty.scalars()[0];
            totals.push((
                self.expressions.defined(reduction.total),
                reduction.op.identity(scalar),
            ));
        }
        let manner = match &nest.parallel {
            None => Manner::InOrder,
            Some(_) if self.kernel.form == Form::Sequential => Manner::Candidate,
            Some(parallel) if parallel.scans => Manner::Scan,
            Some(parallel) => Manner::Parallel {
                level: parallel.level,
                is_promised: parallel.demand == Demand::Trust,
                strides: !parallel.reductions.is_empty() || !parallel.privatised.is_empty(),
            },
        };
        let count = self.expressions.scalar(nest.count);
        let body = self.body(nest.counter, manner, &nest.body);
        let counter = self.expressions.defined(nest.counter);
        self.emit(Instruction::For(
            code::For {
                label: nest.label,
                counter,
                count,
                body,
                manner,
                totals,
                span,
            }
            .into(),
        ));
    }

    fn body(&mut self, counter: Value, manner: Manner, body: &[Statement]) -> Block {
        if matches!(manner, Manner::InOrder | Manner::Candidate) {
            return self.block(body);
        }
        let mut written = HashSet::default();
        ir::visit(body, &mut |statement| match &statement.kind {
            Kind::Store(place, _) | Kind::Atomic { place, .. } => {
                _ = written.insert(whole_root(place))
            }
            _ => {}
        });
        self.nest.push(Enclosing {
            counter,
            manner,
            written,
            declared: HashSet::default(),
        });
        let body = self.block(body);
        self.nest.pop();
        body
    }

    /// The invocation's number, if this is a group's own code and not all its invocations take the same branch.
    pub(super) fn divides_group(&self, condition: Value) -> Option<Value> {
        let invocation = self.kernel.invocation.filter(|_| self.nest.len() == 1)?;
        self.program
            .values
            .depends_on(condition, invocation)
            .then_some(invocation)
    }

    /// All invocations of a group do the same elsewhere, so that code runs only once.
    pub(super) fn for_each_invocation(&mut self, invocation: Value, statement: &Statement) {
        let manner = Manner::Parallel {
            level: Level::Threads,
            is_promised: false,
            strides: false,
        };
        let nest = code::For {
            label: Label(u32::MAX),
            counter: self.expressions.defined(invocation),
            count: self.expressions.input(Input::Constant(GROUP_SIZE.into())),
            body: self.body(invocation, manner, std::slice::from_ref(statement)),
            manner,
            totals: Vec::new(),
            span: statement.span,
        };
        self.emit(Instruction::For(nest.into()));
    }
}
