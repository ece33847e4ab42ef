//! Evaluates expressions, and sends each kind to the file that knows it.

use super::wide::Exact;
use super::{Builder, Flow, UNIT, Val, not_data};
use crate::diagnostic::{Diagnostic, Span};
use crate::frontend::ast::{BinaryOp, Expr, ExprKind, Name, Path, Target};
use crate::frontend::parse;
use crate::frontend::typeck::Named;
use crate::ir::{Op, Step, Value};
use crate::limits;
use crate::types::{Scalar, Ty};

impl Builder<'_> {
    pub fn expr(&mut self, expr: &Expr) -> Flow {
        if let Some((_, val)) = self.evaluated.take_if(|(id, _)| *id == expr.id) {
            return Ok(val);
        }
        if let ExprKind::Binary(_, left, _) = &expr.kind
            && let ExprKind::Binary(..) = left.kind
        {
            self.all_but_last_link(expr)?;
        }
        self.node(expr)
    }

    /// Evaluates `a + b` of `a + b - c` in a loop, and leaves it for the last link to find.
    fn all_but_last_link(&mut self, last: &Expr) -> Flow<()> {
        let links = last.chain();
        // A mask evaluates its left side itself, as it may need only the low bits.
        let is_mask = |builder: &mut Self, (link, op, _): &(&Expr, BinaryOp, _)| {
            *op == BinaryOp::BitAnd && builder.type_of(link) == Ty::USIZE
        };
        let masked = links
            .windows(2)
            .rposition(|pair| is_mask(self, &pair[1]) && !is_mask(self, &pair[0]));
        for (link, ..) in &links[masked.map_or(0, |left| left + 1)..links.len() - 1] {
            let mut val = self.node(link)?;
            if let Val::Data(value) = &mut val {
                *value = self.keep_shallow(*value, "so_far", link.span);
            }
            self.evaluated = Some((link.id, val));
        }
        Ok(())
    }

    fn node(&mut self, expr: &Expr) -> Flow {
        self.counts.expressions += 1;
        if self.counts.expressions + self.program.values.len() > limits::EXPANDED_SIZE {
            let kernel = self
                .frames
                .first()
                .map_or(expr.span, |frame| frame.def.item().name.span);
            let help = "a helper that takes a slice or a `&mut` is copied into each call; pass values, or use a loop";
            return Err(Diagnostic::new(
                kernel,
                "this kernel is too large once its helpers are inlined",
                help,
            )
            .into());
        }
        if self.counts.nesting >= limits::NESTING_THROUGH_CALLS {
            return Err(parse::too_deep(self.site(expr.span)).into());
        }
        self.counts.nesting += 1;
        let val = match expr.kind {
            ExprKind::Block { .. } | ExprKind::If(..) | ExprKind::Match(..) => self.control(expr),
            ExprKind::Loop(..) | ExprKind::For { .. } => self.control(expr),
            ExprKind::Break(..)
            | ExprKind::Continue(_)
            | ExprKind::Return(_)
            | ExprKind::Panic(_) => self.jump(expr),
            ExprKind::Index(..) => self.operation(expr),
            _ if self.frame().types.callees.contains_key(&expr.id) => self.call(expr),
            _ => self.operation(expr),
        };
        self.counts.nesting -= 1;
        val.and_then(|val| self.tidy_up().map(|()| val))
    }

    pub fn value(&mut self, expr: &Expr) -> Flow<Value> {
        let val = self.expr(expr)?;
        Ok(self.data(val, expr.span)?)
    }

    pub fn exact_value(&mut self, expr: &Expr) -> Flow<Exact> {
        let val = self.expr(expr)?;
        Ok(self.exact(val, expr.span)?)
    }

    fn operation(&mut self, expr: &Expr) -> Flow {
        let ty = self.type_of(expr);
        let span = expr.span;
        Ok(match &expr.kind {
            ExprKind::Bool(truth) => Val::Data(self.values().bool(*truth)),
            ExprKind::Float((single, _), _) if ty == Ty::F32 => {
                Val::Data(self.values().constant(Scalar::F32, single.to_bits().into()))
            }
            ExprKind::Float((_, double), _) => {
                Val::Data(self.values().constant(Scalar::F64, double.to_bits()))
            }
            ExprKind::Int(number, _) if ty == Ty::USIZE => self.usize_literal(*number),
            ExprKind::Int(number, _) => Val::Data(
                self.values()
                    .number(ty.lane().unwrap_or(Scalar::I32), *number),
            ),
            ExprKind::Path(path) => self.path(path, ty)?,
            ExprKind::Tuple(parts) => Val::Tuple(
                parts
                    .iter()
                    .map(|part| self.expr(part))
                    .collect::<Flow<_>>()?,
            ),
            ExprKind::Array(_) | ExprKind::Repeat(..) if !ty.is_data() => {
                return Err(not_data(span).into());
            }
            ExprKind::Array(elements) => {
                let elements = elements
                    .iter()
                    .map(|element| self.exact_value(element))
                    .collect::<Flow<Vec<_>>>()?;
                self.compose(Op::Compose, ty, &elements).into()
            }
            ExprKind::Repeat(element, _) => {
                let element = self.exact_value(element)?;
                self.compose(Op::Repeat, ty, &[element]).into()
            }
            ExprKind::Struct { path, fields, base } => {
                self.structure(ty, path, fields, base.as_deref())?
            }
            ExprKind::Range {
                start,
                end,
                inclusive,
            } => self.range(start.as_deref(), end.as_deref(), *inclusive, span)?,
            ExprKind::Local(_) | ExprKind::Field(..) | ExprKind::Index(..) | ExprKind::Deref(_) => {
                self.loc(expr).and_then(|loc| Ok(self.read(loc, span)?))?
            }
            ExprKind::Borrow { mutable, place } => self
                .loc(place)
                .and_then(|loc| Ok(self.borrow(loc, *mutable, span)?))?,
            ExprKind::Neg(operand) => self
                .value(operand)
                .map(|operand| Val::Data(self.values().unary(Op::Neg, operand)))?,
            ExprKind::Not(operand) => self
                .expr(operand)
                .and_then(|operand| Ok(self.not(operand, span)?))?,
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right, expr)?,
            ExprKind::Assign(None, target, value) => {
                self.expr(value).and_then(|val| self.assign(target, val))?
            }
            ExprKind::Assign(Some(op), target, value) => self.update(*op, target, value, span)?,
            ExprKind::Cast(value, _) => self.cast_expr(value, &ty, span)?,
            ExprKind::Let(pattern, value) => {
                let source = self.loc(value)?;
                let ty = self.type_of(value);
                Val::Data(self.matches(pattern, source, &ty, value.span)?)
            }
            ExprKind::Closure(closure) => self.closure(closure, span)?,
            ExprKind::Invoke(closure, arguments) => {
                let closure = self.expr(closure)?;
                let arguments = arguments
                    .iter()
                    .map(|argument| self.expr(argument))
                    .collect::<Flow<_>>()?;
                self.invoke(&closure, arguments, span)?
            }
            ExprKind::Expect(option, message, at) => self
                .expr(option)
                .and_then(|val| self.unwrap(val, message, *at))?,
            ExprKind::Try(option, closure) => self.try_option(option, *closure, span)?,
            ExprKind::Print(stream, format) => self.print(*stream, format, span)?,
            ExprKind::Vec(element, len) => self.repeated(element, len, &ty, span)?,
            ExprKind::DebugAssertions => {
                self.counts.for_tasks += 1;
                Val::Data(self.values().op(Op::DebugAssertions, ty, &[]))
            }
            _ => return Err(Diagnostic::reported_elsewhere(span, "this is not a value").into()),
        })
    }

    fn update(&mut self, op: BinaryOp, target: &Expr, value: &Expr, span: Span) -> Flow {
        // Between primitives Rust evaluates the right side first. Otherwise the operator is a method of the left.
        let (loc, right) = if self
            .type_of(target)
            .as_scalar()
            .and(self.type_of(value).as_scalar())
            .is_some()
        {
            let right = self.expr(value)?;
            (self.loc(target)?, right)
        } else {
            (self.loc(target)?, self.expr(value)?)
        };
        let left = self.read(loc.clone(), target.span)?;
        let result = self.arithmetic(op, left, right, span)?;
        self.write(loc, result, target.span)?;
        Ok(UNIT)
    }

    fn structure(
        &mut self,
        ty: Ty,
        path: &Path,
        fields: &[(Name, Expr)],
        base: Option<&Expr>,
    ) -> Flow {
        let variant = if let Named::Variant(_, variant) = self.resolve(path) {
            Some(variant)
        } else {
            None
        };
        let known = ty.fields_of(variant);
        let mut given = Vec::new();
        for (name, value) in fields {
            let val = self.expr(value)?;
            given.push((
                &name.text,
                if ty.is_data() {
                    self.exact(val, value.span)?.into()
                } else {
                    val
                },
            ));
        }
        let base = base.map(|base| self.loc(base)).transpose()?;
        let mut in_order = Vec::new();
        for (name, index) in &known {
            in_order.push(
                match (given.iter().find(|(field, _)| *field == name), &base) {
                    (Some((_, val)), _) => val.clone(),
                    (_, Some(base)) => {
                        let kept = self.project(base.clone(), Step::Part(*index));
                        self.read(kept, path.span)?
                    }
                    _ => unreachable!("the type checker found every field"),
                },
            );
        }
        Ok(self.construct_in_order(ty, variant, in_order, path.span)?)
    }

    fn try_option(&mut self, option: &Expr, closure: Option<Target>, span: Span) -> Flow {
        let (is_some, payload) = self
            .expr(option)
            .and_then(|option| Ok(self.open(option, span)?))?;
        let def = self.frame().def.clone();
        let types = self.frame().types.clone();
        let result = match closure.map(|closure| &types.exprs[&closure]) {
            Some(Ty::Closure(parts)) => parts[parts.len() - 1].clone(),
            _ => self.world.signature(&def, span)?.result.clone(),
        };
        self.branch(
            is_some,
            span,
            |_| Ok(payload),
            |builder| {
                builder
                    .none(&result, span)
                    .and_then(|none| builder.leave(closure, none, span))
            },
        )
    }

    fn path(&mut self, path: &Path, ty: Ty) -> Flow {
        let within = self.frame().def.clone();
        Ok(Val::Data(match self.resolve(path) {
            Named::Def(def) => {
                let def = self.world.select(&def, path.span)?;
                return if def.function().is_some() {
                    Ok(Val::Function(def))
                } else {
                    self.constant(&def, path.span)
                };
            }
            Named::Type(Ty::Const(number)) => self
                .values()
                .number(ty.lane().unwrap_or(Scalar::Usize), number),
            Named::Plain(unit, import) => {
                self.counts.for_tasks += 1;
                let value = self.values().op(
                    Op::Plain {
                        unit,
                        import,
                        high: false,
                    },
                    ty.clone(),
                    &[],
                );
                self.values()
                    .set_name(value, &within.unit.ast.imports[import].name.text);
                if ty == Ty::USIZE {
                    let high = self.values().op(
                        Op::Plain {
                            unit,
                            import,
                            high: true,
                        },
                        Ty::U32,
                        &[],
                    );
                    return Ok(self.halves(value, high));
                }
                value
            }
            Named::Variant(_, variant) => {
                return Ok(self.construct_in_order(ty, Some(variant), Vec::new(), path.span)?);
            }
            _ => self.construct(ty, None, &[]).low,
        }))
    }
}
