//! Blocks, statements, branches, loops and jumps.

use super::attributes::loop_mark;
use super::refusals;
use super::{Enclosing, Parser, span_of};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{Arm, Expr, ExprId, ExprKind, LoopMark, Statement, Target};

impl Parser {
    pub(super) fn control(&mut self, expr: &syn::Expr, id: ExprId) -> Result<(ExprKind, Span)> {
        let until = |start: proc_macro2::Span, block: &syn::Block| {
            Span::from(start).to(block.brace_token.span.join())
        };
        Ok(match expr {
            syn::Expr::Block(block) => {
                let kind = self.enclosed(id, &block.label, false, |parser| {
                    parser.block(&block.block, block.label.is_some())
                });
                (kind, block.block.brace_token.span.join().into())
            }
            syn::Expr::Const(constant) => (
                self.block(&constant.block, false),
                until(constant.const_token.span, &constant.block),
            ),
            syn::Expr::If(branch) => {
                let (condition, then) = self.guarded(&branch.cond, &branch.then_branch);
                let condition = condition?;
                let then = Box::new(then);
                let otherwise = branch
                    .else_branch
                    .as_ref()
                    .map(|(_, otherwise)| self.boxed(otherwise))
                    .transpose()?;
                let span =
                    Span::from(branch.if_token.span).to(otherwise.as_ref().unwrap_or(&then).span);
                (ExprKind::If(condition, then, otherwise), span)
            }
            syn::Expr::Loop(repeat) => {
                let body = self.enclosed(id, &repeat.label, true, |parser| {
                    parser.plain_block(&repeat.body)
                });
                (
                    ExprKind::Loop(None, Box::new(body)),
                    until(repeat.loop_token.span, &repeat.body),
                )
            }
            syn::Expr::While(repeat) => {
                let (condition, body) = self.enclosed(id, &repeat.label, true, |parser| {
                    parser.guarded(&repeat.cond, &repeat.body)
                });
                (
                    ExprKind::Loop(Some(condition?), Box::new(body)),
                    until(repeat.while_token.span, &repeat.body),
                )
            }
            syn::Expr::ForLoop(repeat) => (
                self.for_loop(repeat, id)?,
                until(repeat.for_token.span, &repeat.body),
            ),
            syn::Expr::Break(jump) => {
                let span = Span::from(jump.break_token.span);
                (
                    ExprKind::Break(self.target(&jump.label, span)?, self.optional(&jump.expr)?),
                    span,
                )
            }
            syn::Expr::Continue(jump) => {
                let span = Span::from(jump.continue_token.span);
                (ExprKind::Continue(self.target(&jump.label, span)?), span)
            }
            syn::Expr::Return(jump) => match (self.closure, self.optional(&jump.expr)?) {
                (Some(closure), value) => (
                    ExprKind::Break(closure, value),
                    jump.return_token.span.into(),
                ),
                (None, value) => (ExprKind::Return(value), jump.return_token.span.into()),
            },
            syn::Expr::Let(binding) => {
                let value = self.boxed(&binding.expr)?;
                let span = Span::from(binding.let_token.span).to(value.span);
                (ExprKind::Let(self.refutable(&binding.pat)?, value), span)
            }
            syn::Expr::Match(choice) => {
                let subject = self.boxed(&choice.expr)?;
                let arms = choice
                    .arms
                    .iter()
                    .map(|arm| self.scoped(|parser| parser.arm(arm)))
                    .collect::<Result<Vec<_>>>()?;
                check_catch_all(&arms)?;
                (
                    ExprKind::Match(subject, arms),
                    Span::from(choice.match_token.span).to(choice.brace_token.span.join()),
                )
            }
            _ => return Err(refusals::expr(expr)),
        })
    }

    /// A condition, and the block in which the names that it binds hold.
    fn guarded(&mut self, condition: &syn::Expr, block: &syn::Block) -> (Result<Box<Expr>>, Expr) {
        self.scoped(|parser| (parser.boxed(condition), parser.plain_block(block)))
    }

    fn arm(&mut self, arm: &syn::Arm) -> Result<Arm> {
        let (pattern, guard) = match &arm.pat {
            syn::Pat::Guard(guarded) => (
                self.refutable(&guarded.pat)?,
                Some(self.expr(&guarded.guard)?),
            ),
            pattern => (self.refutable(pattern)?, None),
        };
        if guard
            .as_ref()
            .is_some_and(|guard| matches!(guard.kind, ExprKind::Let(..)))
        {
            return Err(refusals::refuse(
                pattern.span,
                "`if let` as a guard",
                "put it inside the arm",
            ));
        }
        Ok(Arm {
            pattern,
            guard,
            body: self.expr(&arm.body)?,
        })
    }

    fn for_loop(&mut self, repeat: &syn::ExprForLoop, id: ExprId) -> Result<ExprKind> {
        let mut marks = Vec::new();
        for (mark, attribute) in repeat
            .attrs
            .iter()
            .filter_map(|attribute| Some((loop_mark(attribute)?, attribute)))
        {
            marks.push(mark);
            let vouches = marks
                .iter()
                .filter(|mark| **mark == LoopMark::Independent)
                .count()
                == 1;
            if marks.len() > 1 && (marks.len() > 2 || !vouches || marks.contains(&LoopMark::Serial))
            {
                let help =
                    "keep one mark; only #[independent] can stand beside #[groups] or #[threads]";
                return Err(Diagnostic::new(
                    span_of(attribute),
                    "this loop is marked twice",
                    help,
                ));
            }
        }
        let items = self.boxed(&repeat.expr)?;
        self.scoped(|parser| {
            let pattern = parser.pattern(&repeat.pat)?;
            let body = Box::new(parser.enclosed(id, &repeat.label, true, |parser| {
                parser.plain_block(&repeat.body)
            }));
            Ok(ExprKind::For {
                marks,
                pattern,
                items,
                body,
            })
        })
    }

    fn enclosed<T>(
        &mut self,
        target: Target,
        label: &Option<syn::Label>,
        is_loop: bool,
        read: impl FnOnce(&mut Parser) -> T,
    ) -> T {
        self.targets.push(Enclosing {
            target,
            label: label.as_ref().map(|label| label.name.ident.clone()),
            is_loop,
        });
        let result = read(self);
        self.targets.pop();
        result
    }

    fn target(&self, label: &Option<syn::Lifetime>, span: Span) -> Result<Target> {
        let found = self.targets.iter().rfind(|enclosing| match label {
            Some(label) => enclosing.label.as_ref() == Some(&label.ident),
            None => enclosing.is_loop,
        });
        found
            .map(|enclosing| enclosing.target)
            .ok_or_else(|| Diagnostic::reported_elsewhere(span, "there is no such loop"))
    }

    pub(super) fn plain_block(&mut self, block: &syn::Block) -> Expr {
        Expr {
            id: ExprId(self.next_id()),
            kind: self.block(block, false),
            span: block.brace_token.span.join().into(),
        }
    }

    fn block(&mut self, block: &syn::Block, labelled: bool) -> ExprKind {
        self.scoped(|parser| {
            let items = block.stmts.iter().filter_map(|statement| {
                if let syn::Stmt::Item(item) = statement {
                    Some(item)
                } else {
                    None
                }
            });
            let start = parser.ids + 1;
            let first = parser.declare_items(items.clone());
            parser.define_items(items.clone(), first);

            let mut statements = Vec::new();
            for statement in &block.stmts {
                let statement = parser.statement(statement);
                statements.extend(parser.recover(statement).flatten());
            }
            parser.close_block(start, items, first);
            let has_tail = matches!(
                block.stmts.last(),
                Some(
                    syn::Stmt::Expr(_, None)
                        | syn::Stmt::Macro(syn::StmtMacro {
                            semi_token: None,
                            ..
                        })
                )
            );
            let tail =
                match statements.pop_if(|last| has_tail && matches!(last, Statement::Expr(_))) {
                    Some(Statement::Expr(tail)) => Some(Box::new(tail)),
                    _ => None,
                };
            ExprKind::Block {
                statements,
                tail,
                labelled,
            }
        })
    }

    pub(super) fn statement(&mut self, statement: &syn::Stmt) -> Result<Option<Statement>> {
        Ok(Some(match statement {
            syn::Stmt::Item(_) => return Ok(None),
            syn::Stmt::Expr(expr, _) => Statement::Expr(self.expr(expr)?),
            syn::Stmt::Macro(call) => Statement::Expr(self.macro_call(&call.mac)?),
            syn::Stmt::Local(local) => {
                let value = local
                    .init
                    .as_ref()
                    .map(|init| self.boxed(&init.expr))
                    .transpose();
                let otherwise = local
                    .init
                    .iter()
                    .flat_map(|init| &init.diverge)
                    .map(|(_, otherwise)| self.boxed(otherwise))
                    .next();
                // Declared even if the rest has an error, so that its uses add none.
                self.may_fail = otherwise.is_some();
                let declared = self.typed_pattern(&local.pat);
                self.may_fail = false;
                let (pattern, ty) = declared?;
                Statement::Let {
                    pattern,
                    ty,
                    value: value?,
                    otherwise: otherwise.transpose()?,
                }
            }
        }))
    }
}

/// A name that would make later arms unreachable is most likely a constant in lower case, which rustc compares with.
fn check_catch_all(arms: &[Arm]) -> Result<()> {
    let early = arms
        .iter()
        .rev()
        .skip(1)
        .find(|arm| arm.guard.is_none() && arm.pattern.name().is_some());
    let help = "move this arm to the end; if it names a constant, start that name with a capital";
    early.map_or(Ok(()), |arm| {
        Err(Diagnostic::new(
            arm.pattern.span,
            "a kernel takes this name to match anything",
            help,
        ))
    })
}
