//! Blocks, branches, loops and the jumps out of them.

use super::wide::Exact;
use super::{Builder, Flow, Stop, UNIT, Val};
use crate::diagnostic::{Result, Span};
use crate::frontend::ast::{Expr, ExprKind, Statement, Target};
use crate::ir::{self, Block, Kind, Label, Op, Value, Var};

/// The end of a construct that jumps can lead to.
#[derive(Clone)]
pub struct Exit {
    /// Where `break` leads, and where `continue` does.
    label: Label,
    again: Label,
    /// What holds the value that they carry, and its high words.
    result: Option<Var>,
    high: Option<Var>,
    taken: bool,
}

impl Builder<'_> {
    pub fn control(&mut self, expr: &Expr) -> Flow {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Block {
                statements,
                tail,
                labelled,
            } => {
                let run = |builder: &mut Self| {
                    statements
                        .iter()
                        .try_for_each(|statement| builder.statement(statement))?;
                    tail.as_ref().map_or(Ok(UNIT), |tail| builder.expr(tail))
                };
                if *labelled {
                    self.leavable(Some(expr.id), span, run)
                } else {
                    run(self)
                }
            }
            ExprKind::If(condition, then, otherwise) => {
                let condition = self.value(condition)?;
                let otherwise = |builder: &mut Self| {
                    otherwise.as_ref().map_or(Ok(UNIT), |arm| builder.expr(arm))
                };
                self.branch(condition, span, |builder| builder.expr(then), otherwise)
            }
            ExprKind::Match(subject, arms) => self.match_arms(expr.id, subject, arms),
            ExprKind::Loop(condition, body) => {
                let built = self.exitable(Some(expr.id), |builder| {
                    if let Some(condition) = condition {
                        let go_on = builder.value(condition)?;
                        builder.branch(
                            go_on,
                            condition.span,
                            |_| Ok(UNIT),
                            |builder| builder.leave(Some(expr.id), UNIT, span),
                        )?;
                    }
                    builder.expr(body)
                });
                let (exit, body, _) = built?;
                self.close(&exit, Kind::Loop(exit.label, body), span)
            }
            ExprKind::For {
                marks,
                pattern,
                items,
                body,
            } => self.for_loop(expr, marks, pattern, items, body),
            _ => self.jump(expr),
        }
    }

    fn statement(&mut self, statement: &Statement) -> Flow<()> {
        match statement {
            Statement::Expr(expr) => self.expr(expr).map(drop),
            Statement::Let {
                pattern,
                value: Some(value),
                otherwise,
                ..
            } => {
                let source = self.loc(value)?;
                let ty = self.type_of(value);
                let Some(otherwise) = otherwise else {
                    return Ok(self.bind(pattern, source, &ty, value.span)?);
                };
                let matches = self.matches(pattern, source, &ty, value.span)?;
                self.branch(
                    matches,
                    pattern.span,
                    |_| Ok(UNIT),
                    |builder| builder.expr(otherwise),
                )
                .map(drop)
            }
            Statement::Let { pattern, .. } => {
                self.declare_all(pattern);
                Ok(())
            }
        }
    }

    pub fn branch(
        &mut self,
        condition: Value,
        span: Span,
        then: impl FnOnce(&mut Self) -> Flow,
        otherwise: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        if let Some(truth) = self.values().bits(condition) {
            return if truth == 1 {
                then(self)
            } else {
                otherwise(self)
            };
        }
        let guarded_reads = self.counts.guarded_reads;
        let ((mut then, then_val), (mut otherwise, otherwise_val)) =
            (self.collect(then)?, self.collect(otherwise)?);
        let (then_val, otherwise_val) = match (then_val, otherwise_val) {
            (Some(then), Some(otherwise)) => (then, otherwise),
            (None, None) => {
                self.emit(Kind::If(condition, then, otherwise), span);
                return Err(Stop::Jumped);
            }
            // Where one side jumps away, the other simply follows the `if`.
            (None, Some(val)) => return Ok(self.guard(condition, then, otherwise, val, span)),
            (Some(val), None) => {
                let condition = self.values().unary(Op::Not, condition);
                return Ok(self.guard(condition, otherwise, then, val, span));
            }
        };
        let (Some(a), Some(b)) = (
            self.settle(&mut then, then_val, span)?,
            self.settle(&mut otherwise, otherwise_val, span)?,
        ) else {
            self.emit(Kind::If(condition, then, otherwise), span);
            return Ok(UNIT);
        };

        let is_expression = self.ty(a.low).lane().is_some()
            && guarded_reads == self.counts.guarded_reads
            && only_checks(&then)
            && only_checks(&otherwise);
        let highs = a
            .high
            .or(b.high)
            .map(|_| [a, b].map(|side| self.high(side)));
        if is_expression {
            // As an expression it stays open to reasoning. Its checks remain under their conditions.
            for block in [&mut then, &mut otherwise] {
                block.retain(|statement| !matches!(statement.kind, Kind::Let(_)));
            }
            if !then.is_empty() || !otherwise.is_empty() {
                self.emit(Kind::If(condition, then, otherwise), span);
            }
            let low = self.values().select(condition, a.low, b.low);
            let high = highs.map(|[a, b]| self.values().select(condition, a, b));
            return Ok(Exact { low, high }.into());
        }
        let mut choose = |name, [a, b]: [Value; 2]| {
            let chosen = self.declare(name, self.ty(a), span);
            then.push(Kind::Store(chosen.clone(), a).at(self.site(span)));
            otherwise.push(Kind::Store(chosen.clone(), b).at(self.site(span)));
            chosen
        };
        let low = choose("chosen", [a.low, b.low]);
        let high = highs.map(|highs| choose("chosen_high", highs));
        self.emit(Kind::If(condition, then, otherwise), span);
        let low = self.load(low, span);
        let high = high.map(|high| self.load(high, span));
        Ok(Exact { low, high }.into())
    }

    /// An `if` with no `else` and no value.
    pub fn when(
        &mut self,
        condition: Value,
        span: Span,
        then: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let then = |builder: &mut Self| then(builder).map(|()| UNIT);
        self.branch(condition, span, then, |_| Ok(UNIT)).map(drop)
    }

    fn guard(
        &mut self,
        condition: Value,
        jumping: Block,
        rest: Block,
        val: Val,
        span: Span,
    ) -> Val {
        match &jumping[..] {
            // A `panic!` under an `if` is a check like any other.
            [
                lets @ ..,
                ir::Statement {
                    kind: Kind::Check(_, panic),
                    span,
                },
            ] if lets
                .iter()
                .all(|statement| matches!(statement.kind, Kind::Let(_))) =>
            {
                let ok = self.values().unary(Op::Not, condition);
                self.check(ok, panic.clone(), *span);
            }
            _ => self.emit(Kind::If(condition, jumping, Vec::new()), span),
        }
        self.block.extend(rest);
        val
    }

    /// Turns what a block ends with into data, inside that block.
    fn settle(&mut self, block: &mut Block, val: Val, span: Span) -> Result<Option<Exact>> {
        let (rest, value) = self.collect(|builder| Ok(builder.exact_unless_unit(val, span)?))?;
        block.extend(rest);
        Ok(value.flatten())
    }

    /// A labelled block or an inlined body. It costs nothing unless a jump does leave it.
    pub fn leavable(
        &mut self,
        target: Option<Target>,
        span: Span,
        body: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let (mut exit, mut block, val) = self.exitable(target, body)?;
        if !exit.taken {
            self.block.extend(block);
            return val.ok_or(Stop::Jumped);
        }
        if let Some(val) = val.filter(|_| exit.result.is_some())
            && let Some(value) = self.settle(&mut block, val, span)?
        {
            let site = self.site(span.last.into());
            block.extend(self.carry(&mut exit, value).map(|store| store.at(site)));
        }
        self.close(&exit, Kind::Block(exit.label, block), span)
    }

    /// Collects a body that jumps may leave. The value is `None` if control does not reach its end.
    fn exitable(
        &mut self,
        target: Option<Target>,
        body: impl FnOnce(&mut Self) -> Flow,
    ) -> Result<(Exit, Block, Option<Val>)> {
        let label = self.program.new_label();
        let (exit, collected) = self.with_exit(target, [label; 2], |builder| builder.collect(body));
        collected.map(|(block, val)| (exit, block, val))
    }

    pub fn with_exit<T>(
        &mut self,
        target: Option<Target>,
        [label, again]: [Label; 2],
        body: impl FnOnce(&mut Self) -> T,
    ) -> (Exit, T) {
        self.frame().exits.insert(
            target,
            Exit {
                label,
                again,
                result: None,
                high: None,
                taken: false,
            },
        );
        let result = body(self);
        (
            self.frame()
                .exits
                .remove(&target)
                .expect("it was inserted above"),
            result,
        )
    }

    /// The stores by which a value reaches an exit.
    fn carry(&mut self, exit: &mut Exit, value: Exact) -> impl Iterator<Item = Kind> + use<> {
        let mut store = |var: &mut Option<Var>, name, value| {
            let ty = self.ty(value);
            let var = *var.get_or_insert_with(|| self.program.new_var(name, ty));
            Kind::Store(var.into(), value)
        };
        let low = store(&mut exit.result, "result", value.low);
        let high = value
            .high
            .map(|high| store(&mut exit.high, "result_high", high));
        [low].into_iter().chain(high)
    }

    fn close(&mut self, exit: &Exit, construct: Kind, span: Span) -> Flow {
        if let Some(result) = exit.result {
            self.emit(Kind::Declare(result), span);
        }
        if let Some(high) = exit.high {
            let zero = self.zero(self.program.vars[high.0].ty.clone());
            self.emit(Kind::Declare(high), span);
            self.emit(Kind::Store(high.into(), zero), span);
        }
        self.emit(construct, span);
        let mut load = |var: Var| self.load(var.into(), span.last.into());
        match exit.result.map(&mut load) {
            Some(low) => Ok(Exact {
                low,
                high: exit.high.map(load),
            }
            .into()),
            None if exit.taken => Ok(UNIT),
            None => Err(Stop::Jumped),
        }
    }

    pub fn jump(&mut self, expr: &Expr) -> Flow {
        let (target, value) = match &expr.kind {
            ExprKind::Break(target, value) => (Some(*target), value),
            ExprKind::Return(value) => (None, value),
            ExprKind::Continue(target) => {
                let label = self.frame().exits[&Some(*target)].again;
                return self.go(Kind::Continue(label), expr.span);
            }
            ExprKind::Panic(format) => return self.panic(format, expr.span),
            _ => unreachable!("only jumps come here"),
        };
        let val = value.as_ref().map_or(Ok(UNIT), |value| self.expr(value))?;
        self.leave(target, val, expr.span)
    }

    /// Ends the block with a statement that control does not come back from.
    pub fn go(&mut self, away: Kind, span: Span) -> Flow {
        self.emit(away, span);
        Err(Stop::Jumped)
    }

    pub fn leave(&mut self, target: Option<Target>, val: Val, span: Span) -> Flow {
        let value = self.exact_unless_unit(val, span)?;
        if target.is_none() && self.context.function_frame == Some(self.frames.len() - 1) {
            let value = value.map(|value| self.returned(value, span)).transpose()?;
            return self.go(Kind::Return(value), span);
        }
        let mut exit = self.frame().exits[&target].clone();
        if let Some(value) = value {
            self.carry(&mut exit, value)
                .for_each(|store| self.emit(store, span));
        }
        exit.taken = true;
        let label = exit.label;
        self.frame().exits.insert(target, exit);
        self.go(Kind::Break(label), span)
    }
}

/// Whether a block does nothing but name values and check them.
pub fn only_checks(block: &[ir::Statement]) -> bool {
    !ir::any(block, |kind| {
        !matches!(kind, Kind::Let(_) | Kind::Check(..) | Kind::If(..))
    })
}
