//! The code at each kind of point: what pauses there, and what leads back in.

use std::ops::RangeInclusive;

use super::{Resumer, Toll, pay};
use crate::diagnostic::Span;
use crate::ir::builder::only_if;
use crate::ir::{Block, Kind, Label, Op, Statement, Value, Var};
use crate::types::Ty;

impl Resumer<'_> {
    /// The code for a statement that can pause. It starts with `place` at zero, or at one of its own points.
    pub(super) fn enter(
        &mut self,
        Statement { mut kind, span }: Statement,
        in_step: bool,
    ) -> Block {
        let mut code = Vec::new();
        match &mut kind {
            Kind::Barrier(_) => {
                let point = self.new_point();
                let is_running = self.runs_or_is_at(None, span, &mut code);
                self.pause_if(is_running, point, span, &mut code);
                return code;
            }
            Kind::Call { function, .. } => {
                let inner = self.places[function];
                code.push(kind.at(span));
                let point = self.new_point();
                let has_paused = self.is_set(inner, span, &mut code);
                self.pause_if(has_paused, point, span, &mut code);
                return code;
            }
            Kind::If(condition, then, otherwise) => {
                self.block(then, in_step);
                let last = self.program.values.word(self.points);
                self.block(otherwise, in_step);
                let place = self.program.load(self.place.into(), span, &mut code);
                let is_running = self.runs_or_is_at(None, span, &mut code);
                let values = &mut self.program.values;
                let is_in_then = values.test(Op::Le, place, last);
                *condition = values.select(is_running, *condition, is_in_then);
            }
            Kind::Loop(label, body) => {
                let pauses_inside = self.can_pause(body);
                if let Some(tolls) = self.pauses.tolls.get(label) {
                    let point = self.new_point();
                    let place = self.program.load(self.place.into(), span, &mut code);
                    let is_elsewhere = self.differs(place, point);
                    self.pause_if(is_elsewhere, place, span, &mut code);
                    body.splice(..0, self.head(*label, tolls, point, in_step, span));
                }
                if pauses_inside {
                    self.block(body, in_step);
                    let has_paused = self.is_set(self.place, span, body);
                    body.push(only_if(
                        has_paused,
                        vec![Kind::Break(*label).at(span)],
                        span,
                    ));
                }
            }
            Kind::Block(_, body) => self.block(body, in_step),
            _ => unreachable!("no other statement can pause"),
        }
        code.push(kind.at(span));
        code
    }

    fn head(
        &mut self,
        label: Label,
        tolls: &[Toll],
        point: Value,
        in_step: bool,
        span: Span,
    ) -> Block {
        let mut head = Vec::new();
        let mut is_due = self.program.values.bool(false);
        for toll in tolls {
            let budget = self.program.load(toll.budget.into(), span, &mut head);
            let values = &mut self.program.values;
            let zero = values.word(0);
            let is_spent = values.test(Op::Eq, budget, zero);
            is_due = values.binary(Op::Or, is_due, is_spent);
        }
        if in_step {
            is_due = self.any_in_group(is_due, span, &mut head);
        }
        let pause = [Kind::Store(self.place.into(), point), Kind::Break(label)];
        head.push(only_if(
            is_due,
            pause.map(|kind| kind.at(span)).into(),
            span,
        ));
        for toll in tolls {
            pay(self.program, *toll, span, &mut head);
        }
        head
    }

    /// An invocation that has come this far pauses if another has not.
    pub(super) fn vote(&mut self, span: Span) -> Block {
        let mut code = Vec::new();
        let point = self.new_point();
        let place = self.program.load(self.place.into(), span, &mut code);
        let has_paused = self.is_set(self.place, span, &mut code);
        let is_elsewhere = self.differs(place, point);
        let values = &mut self.program.values;
        let is_behind = values.binary(Op::And, has_paused, is_elsewhere);
        let own = values.select(is_behind, place, point);
        let is_any_behind = self.any_in_group(is_behind, span, &mut code);
        self.pause_if(is_any_behind, own, span, &mut code);
        code
    }

    fn any_in_group(&mut self, condition: Value, span: Span, code: &mut Block) -> Value {
        let result = self.program.values.bind(Ty::BOOL);
        let call = Kind::Call {
            result: Some(result),
            function: self.pauses.vote.expect("only groups run in step"),
            arguments: vec![condition],
        };
        code.push(call.at(span));
        result
    }

    fn new_point(&mut self) -> Value {
        self.points += 1;
        self.program.values.word(self.points)
    }

    /// Sets `place` to the point if the condition holds, and else to zero.
    fn pause_if(&mut self, condition: Value, point: Value, span: Span, code: &mut Block) {
        let zero = self.program.values.word(0);
        let place = self.program.values.select(condition, point, zero);
        code.push(Kind::Store(self.place.into(), place).at(span));
    }

    fn differs(&mut self, left: Value, right: Value) -> Value {
        let are_equal = self.program.values.test(Op::Eq, left, right);
        self.program.values.unary(Op::Not, are_equal)
    }

    fn is_set(&mut self, place: Var, span: Span, code: &mut Block) -> Value {
        let place = self.program.load(place.into(), span, code);
        let zero = self.program.values.word(0);
        self.differs(place, zero)
    }

    pub(super) fn runs_or_is_at(
        &mut self,
        points: Option<RangeInclusive<u32>>,
        span: Span,
        code: &mut Block,
    ) -> Value {
        let place = self.program.load(self.place.into(), span, code);
        let values = &mut self.program.values;
        let zero = values.word(0);
        let is_running = values.test(Op::Eq, place, zero);
        let Some(points) = points else {
            return is_running;
        };
        let [first, last] = [*points.start(), *points.end()].map(|point| values.word(point));
        let bounds = [(first, place), (place, last)].map(|(a, b)| values.test(Op::Le, a, b));
        let is_within = values.all(bounds);
        values.binary(Op::Or, is_running, is_within)
    }
}
