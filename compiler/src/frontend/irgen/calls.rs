//! Calls: their arguments, and the bodies that are inlined.

use super::patterns::dereference;
use super::places::{Loc, behind_references};
use super::{Builder, Context, Flow, Frame, Val};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{BinaryOp, Calling, Expr, ExprKind, TypeKind};
use crate::frontend::builtins::{Core, Meaning};
use crate::frontend::typeck::{Callee, Def, Origin};
use crate::hash::HashMap;
use crate::ir::Op;
use crate::types::Ty;

impl Builder<'_> {
    /// A call of a function or method, or an operator that has an `impl`.
    pub fn call(&mut self, call: &Expr) -> Flow {
        let (arguments, has_receiver, span): (Vec<&Expr>, _, _) = match &call.kind {
            ExprKind::Call(_, arguments) => (arguments.iter().collect(), false, call.span),
            ExprKind::Method {
                name, arguments, ..
            } => (arguments.iter().collect(), true, name.span.to(call.span)),
            ExprKind::Assign(_, target, value) => (vec![target, value], true, call.span),
            ExprKind::Binary(_, left, right) => (vec![left, right], false, call.span),
            ExprKind::Neg(operand) | ExprKind::Not(operand) => (vec![operand], false, call.span),
            _ => unreachable!("nothing else has a callee"),
        };
        let callee = match self.frame().types.callees[&call.id].clone() {
            Callee::Def(def) => Callee::Def(self.world.select(&def, span)?),
            other => other,
        };
        // A comparison borrows both its sides.
        let mut vals = Vec::new();
        let compares = matches!(call.kind, ExprKind::Binary(op, ..) if op.is_comparison());
        for (position, argument) in arguments.into_iter().enumerate() {
            let is_receiver = (position == 0 && has_receiver) || compares;
            vals.push(if is_receiver {
                self.receiver(argument, &callee)?
            } else {
                self.expr(argument)?
            });
        }
        let ty = self.type_of(call);
        match callee {
            Callee::Intrinsic(intrinsic) => self.intrinsic(intrinsic, vals, ty, span),
            Callee::Constructor(variant) => Ok(self.construct_in_order(ty, variant, vals, span)?),
            Callee::Slice(method) => self.slice_method(method, vals, &ty, span),
            Callee::Adaptor(adaptor) => Ok(self.adapt(adaptor, vals, span)?),
            Callee::Consumer(consumer) => self.consume(call, consumer, vals, span),
            Callee::Option(method) => self.option_method(method, vals, &ty, span),
            Callee::Def(def) => self.call_def(&def, vals, span),
        }
    }

    pub fn call_def(&mut self, def: &Def, vals: Vec<Val>, span: Span) -> Flow {
        let ty = self.world.signature(def, span)?.result.clone();
        let has_body = def.function().is_some_and(|function| {
            matches!(function.body.kind, ExprKind::Block { tail: Some(_), .. })
        });
        match &def.unit.origin {
            Origin::BuiltIn {
                meaning: Meaning::Rust,
                ..
            }
            | Origin::Prelude => self.inline(def, vals, span),
            Origin::BuiltIn {
                meaning: Meaning::Core(core),
                ..
            } => Ok(self.core(*core, vals, ty, span)?),
            Origin::BuiltIn { .. } if self.program.precise && has_body => {
                self.inline(def, vals, span)
            }
            Origin::BuiltIn {
                meaning: Meaning::Math(function),
                ..
            } => Ok(self.apply(Op::Math(*function), vals, ty, span)?),
            Origin::Marked(_) if calling(def) == Calling::Intrinsic => {
                self.own_intrinsic(def, vals, &ty, span)
            }
            Origin::Marked(_) => self.call_helper(def, vals, span),
        }
    }

    /// `base[index]` by an `impl`.
    pub fn indexed(&mut self, def: &Def, base: &Expr, index: &Expr, span: Span) -> Flow<Loc> {
        let arguments = vec![
            self.receiver(base, &Callee::Def(def.clone()))?,
            self.expr(index)?,
        ];
        self.call_def(def, arguments, span)
            .map(|element| dereference(Loc::Temp(element)))
    }

    /// Borrows or dereferences a method's receiver, as its signature asks.
    fn receiver(&mut self, receiver: &Expr, callee: &Callee) -> Flow {
        let loc = behind_references(self.loc(receiver)?);
        let borrow = match callee {
            Callee::Def(def) => match def.function().map(|function| &function.params[0].1.kind) {
                Some(TypeKind::Ref { mutable, .. }) => Some(*mutable),
                _ => None,
            },
            Callee::Slice(method) => Some(method.writes()),
            Callee::Adaptor(_)
                if matches!(
                    self.type_of(receiver),
                    Ty::Ref(_) | Ty::Slice(_) | Ty::Vec(_)
                ) =>
            {
                Some(false)
            }
            _ => None,
        };
        Ok(match borrow {
            Some(mutable) => self.borrow(loc, mutable, receiver.span)?,
            None => self.read(loc, receiver.span)?,
        })
    }

    pub fn in_frame(
        &mut self,
        def: &Def,
        span: Span,
        evaluate: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let blames_caller =
            !def.is_marked() || (calling(def) == Calling::Tracked && !self.frames.is_empty());
        let callers = self.frames.last().map_or(Vec::new(), |frame| {
            frame.callers.iter().chain([&frame.def]).cloned().collect()
        });
        if callers.contains(def) {
            return Err(recursive(def, self.site(span)).into());
        }
        let frame = Frame {
            def: def.clone(),
            callers,
            types: self.world.body(def)?,
            locals: HashMap::default(),
            exits: HashMap::default(),
            caller: blames_caller.then(|| self.site(span)),
            computes_only: !self.frames.is_empty()
                && def.function().is_some()
                && self.takes_only_values(def, span)?,
        };
        self.frames.push(frame);
        let is_built_in = matches!(def.unit.origin, Origin::BuiltIn { .. });
        let context = Context {
            sequential: self.context.sequential || is_built_in,
            ..self.context
        };
        let val = self.within(context, evaluate);
        self.frames.pop();
        val
    }

    pub fn inline(&mut self, def: &Def, arguments: Vec<Val>, span: Span) -> Flow {
        let signature = self.world.signature(def, span)?;
        let function = def.function().expect("it has a signature");
        self.in_frame(def, span, |builder| {
            for (((pattern, _), argument), ty) in
                function.params.iter().zip(arguments).zip(&signature.params)
            {
                builder.bind(pattern, Loc::Temp(argument), ty, pattern.span)?;
            }
            builder.leavable(None, function.body.span, |builder| {
                builder.expr(&function.body)
            })
        })
    }

    /// A shared reference to anything but an array counts as a value, since nothing can change what it points at.
    pub fn takes_only_values(&mut self, def: &Def, span: Span) -> Result<bool> {
        let signature = self.world.signature(def, span)?;
        let written = def
            .function()
            .into_iter()
            .flat_map(|function| &function.params);
        let is_value =
            |((_, written), ty): (&(_, crate::frontend::ast::Type), &Ty)| match (&written.kind, ty)
            {
                (TypeKind::Ref { mutable: false, .. }, Ty::Ref(target)) => {
                    target.is_data() && !matches!(**target, Ty::Array(..))
                }
                _ => ty.is_data(),
            };
        Ok(written.zip(&signature.params).all(is_value)
            && (signature.result.is_data() || signature.result.is_unit()))
    }

    fn apply(&mut self, op: Op, arguments: Vec<Val>, ty: Ty, span: Span) -> Result<Val> {
        let operands = arguments
            .into_iter()
            .map(|argument| self.data(argument, span))
            .collect::<Result<Vec<_>>>()?;
        Ok(Val::Data(self.values().op(op, ty, &operands)))
    }

    fn core(&mut self, core: Core, arguments: Vec<Val>, ty: Ty, span: Span) -> Result<Val> {
        let op = match core {
            Core::Compose => Op::Compose,
            Core::Min if ty == Ty::BOOL => Op::And,
            Core::Max if ty == Ty::BOOL => Op::Or,
            Core::Min => Op::Min,
            Core::Max => Op::Max,
            Core::WrappingAdd => Op::Add,
            Core::WrappingSub => Op::Sub,
            Core::WrappingMul => Op::Mul,
        };
        match (&op, arguments.as_slice()) {
            (Op::Mul, [a, b]) if ty == Ty::USIZE => {
                self.arithmetic(BinaryOp::Mul, a.clone(), b.clone(), span)
            }
            (Op::Add | Op::Sub, [a, b]) | (_, [a @ Val::Wide(_), b] | [a, b @ Val::Wide(_)])
                if ty == Ty::USIZE =>
            {
                self.wide_operation(op, a.clone(), b.clone(), span)
            }
            _ => self.apply(op, arguments, ty, span),
        }
    }
}

pub fn calling(def: &Def) -> Calling {
    def.function()
        .map_or(Calling::Plain, |function| function.calling)
}

fn recursive(def: &Def, span: Span) -> Diagnostic {
    let message = format!(
        "this call of `{}` is recursive, and a GPU has no call stack",
        def.item().name.text
    );
    Diagnostic::new(
        span,
        message,
        "write it as a loop, with an array of fixed length if it needs a stack",
    )
}
