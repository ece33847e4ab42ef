//! Calls. A helper stays a function where it can, and is inlined where the passes have to see into it.

use super::patterns::dereference;
use super::places::{Loc, behind_references};
use super::{Builder, Flow, Frame, UNIT, Val};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{BinaryOp, Calling, Expr, ExprKind, ImplRole, TypeKind};
use crate::frontend::builtins::{Core, Meaning};
use crate::frontend::typeck::{Callee, Consumer, Def, Origin};
use crate::hash::HashMap;
use crate::ir::{Block, Function, Kind, Level, Op};
use crate::types::{Scalar, Ty};

/// Up to this many expressions, a helper that may compute an index or an update is inlined for the race check to see.
const SMALL_HELPER: usize = 64;

#[derive(Clone, Copy)]
pub struct Helper {
    function: usize,
    has_for: bool,
}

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
        let (mut vals, compares) = (
            Vec::new(),
            matches!(call.kind, ExprKind::Binary(op, ..) if op.is_comparison()),
        );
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
            Callee::Consumer(Consumer::Extreme { greatest, by_key }) => {
                self.extreme_by(call, greatest, by_key, vals, span)
            }
            Callee::Consumer(consumer) => self.consume(consumer, vals, &ty, span),
            Callee::Option(method) => self.option_method(method, vals, &ty, span),
            Callee::Def(def) => self.call_def(&def, vals, span),
        }
    }

    pub fn call_def(&mut self, def: &Def, vals: Vec<Val>, span: Span) -> Flow {
        let ty = self.world.signature(def, span)?.result.clone();
        let has_body = def
            .function()
            .is_some_and(|it| matches!(it.body.kind, ExprKind::Block { tail: Some(_), .. }));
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
            Origin::Marked(_) => match self.helper(def, span)? {
                // Outside a parallel loop, its loops become tasks.
                Some(helper)
                    if (self.sequential && self.level != Some(Level::Groups))
                        || !helper.has_for =>
                {
                    Ok(self.call_function(helper.function, vals, span)?)
                }
                _ => self.inline(def, vals, span),
            },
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
            Callee::Def(def) => match def.function().map(|it| &it.params[0].1.kind) {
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
        let callers = self.frames.last().map_or(Vec::new(), |it| {
            it.callers.iter().chain([&it.def]).cloned().collect()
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
        let sequential = self.sequential;
        self.sequential |= matches!(def.unit.origin, Origin::BuiltIn { .. });
        let val = evaluate(self);
        self.sequential = sequential;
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
    fn takes_only_values(&mut self, def: &Def, span: Span) -> Result<bool> {
        let signature = self.world.signature(def, span)?;
        let written = def.function().into_iter().flat_map(|it| &it.params);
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

    /// The helper as a function of the program, unless it is to be inlined everywhere.
    fn helper(&mut self, def: &Def, span: Span) -> Result<Option<Helper>> {
        if !self.helpers.contains_key(def) {
            let signature = self.world.signature(def, span)?;
            let inlines = |ty: &Ty| matches!(ty.without_refs(), Ty::Struct(it) if it.definition.derives.inlines);
            let is_inlined = calling(def) != Calling::Plain
                || signature
                    .params
                    .iter()
                    .chain([&signature.result])
                    .any(inlines);
            let helper = if !is_inlined && self.takes_only_values(def, span)? {
                self.build_function(def, span)?
            } else {
                None
            };
            self.helpers.insert(def.clone(), helper);
        }
        Ok(self.helpers[def])
    }

    fn build_function(&mut self, def: &Def, span: Span) -> Result<Option<Helper>> {
        let signature = self.world.signature(def, span)?;
        let params = Vec::from_iter(
            signature
                .params
                .iter()
                .map(|ty| self.values().bind(ty.without_refs().clone())),
        );
        let mut arguments = Vec::new();
        for ((param, ty), (pattern, _)) in params
            .iter()
            .zip(&signature.params)
            .zip(def.function().iter().flat_map(|it| &it.params))
        {
            self.values()
                .set_name(*param, pattern.name().unwrap_or("param"));
            arguments.push(if let Ty::Ref(_) = ty {
                Val::Data(*param).borrowed()
            } else {
                Val::Data(*param)
            });
        }

        let before = self.counts;
        let body = self.function_body(def, arguments, span)?;

        let is_expression = body
            .split_last()
            .is_none_or(|(_, before_return)| super::control::only_checks(before_return));
        let is_small = self.counts.expressions - before.expressions <= SMALL_HELPER;
        let may_be_index = !signature.result.scalars().into_iter().any(Scalar::is_float);
        let merges = |ty: &Ty| {
            (params.len() == 2 || matches!(ty, Ty::Struct(_) | Ty::Tuple(_)))
                && *ty == signature.result
        };
        let may_be_update = def
            .block()
            .is_some_and(|block| !matches!(block.role, ImplRole::Inherent))
            || (params.len() > 1 && signature.params.iter().map(Ty::without_refs).any(merges));
        if (is_expression && is_small && (may_be_index || may_be_update))
            || self.counts.for_tasks > before.for_tasks
        {
            return Ok(None);
        }
        let has_for = self
            .program
            .reaches(&body, |kind| matches!(kind, Kind::For(_)));
        let result = Some(signature.result.clone()).filter(Ty::is_data);
        self.program.functions.push(Function {
            captures: Vec::new(),
            name: def.item().name.text.clone(),
            params,
            result,
            body,
        });
        Ok(Some(Helper {
            function: self.program.functions.len() - 1,
            has_for,
        }))
    }

    pub fn function_body(&mut self, def: &Def, arguments: Vec<Val>, span: Span) -> Result<Block> {
        let waiting = std::mem::take(&mut self.afterwards);
        let outer = (self.function_frame, self.sequential, self.level);
        (self.function_frame, self.sequential, self.level) = (Some(self.frames.len()), true, None);
        let built = self.collect(|builder| {
            builder
                .inline(def, arguments, span)
                .and_then(|it| builder.finish(def, it))
        });
        (self.function_frame, self.sequential, self.level) = outer;
        self.afterwards = waiting;
        built.map(|(body, _)| body)
    }

    fn call_function(&mut self, function: usize, arguments: Vec<Val>, span: Span) -> Result<Val> {
        let arguments = arguments
            .into_iter()
            .map(|it| self.data(it, span))
            .collect::<Result<_>>()?;
        let result = self.program.functions[function].result.clone();
        let result = result.map(|ty| self.program.values.bind(ty));
        self.emit(
            Kind::Call {
                result,
                function,
                arguments,
            },
            span,
        );
        Ok(result.map_or(UNIT, Val::Data))
    }

    fn apply(&mut self, op: Op, arguments: Vec<Val>, ty: Ty, span: Span) -> Result<Val> {
        let operands = arguments
            .into_iter()
            .map(|it| self.data(it, span))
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

fn calling(def: &Def) -> Calling {
    def.function().map_or(Calling::Plain, |it| it.calling)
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
