//! Marked helpers. One stays a function where it can, and is inlined where the passes have to see into it.

use super::calls::calling;
use super::control::only_checks;
use super::wide::{Exact, high_type};
use super::{Builder, Context, Flow, UNIT, Val};
use crate::diagnostic::{Result, Span};
use crate::frontend::ast::{Calling, ImplRole};
use crate::frontend::typeck::Def;
use crate::ir::{self, Block, Function, Kind, Level, Value};
use crate::types::{Scalar, Ty};

/// Up to this many expressions, a helper that may compute an index or an update is inlined for the dependence test to see.
const SMALL_HELPER: usize = 64;

#[derive(Clone, Copy)]
pub struct Helper {
    function: usize,
    has_for: bool,
    returns_pair: bool,
}

impl Builder<'_> {
    pub fn call_helper(&mut self, def: &Def, arguments: Vec<Val>, span: Span) -> Flow {
        // Outside a parallel loop, its loops become tasks.
        let keeps_loops = self.context.sequential && self.context.level != Some(Level::Groups);
        let plain = self.helper(def, vec![false; arguments.len()], span)?;
        if plain.is_none_or(|helper| helper.has_for && !keeps_loops) {
            return self.inline(def, arguments, span);
        }
        let values = arguments
            .iter()
            .map(|argument| self.exact(argument.clone(), span));
        let values = values.collect::<Result<Vec<_>>>()?;
        let are_wide = values.iter().map(|value| value.high.is_some()).collect();
        match self.helper(def, are_wide, span)? {
            Some(helper) => Ok(self.call_function(helper, &values, span)),
            None => self.inline(def, arguments, span),
        }
    }

    /// The helper as a function of the program, unless it is to be inlined everywhere.
    fn helper(&mut self, def: &Def, are_wide: Vec<bool>, span: Span) -> Result<Option<Helper>> {
        let key = (def.clone(), are_wide);
        if let Some(helper) = self.helpers.get(&key) {
            return Ok(*helper);
        }
        let signature = self.world.signature(def, span)?;
        let inlines = |ty: &Ty| matches!(ty.without_refs(), Ty::Struct(own) if own.definition.derives.inlines);
        let is_inlined = calling(def) != Calling::Plain
            || signature.params.iter().any(inlines)
            || inlines(&signature.result)
            || !self.takes_only_values(def, span)?;
        let helper = match is_inlined {
            true => None,
            false => self.build_function(def, &key.1, span)?,
        };
        self.helpers.insert(key, helper);
        Ok(helper)
    }

    fn build_function(
        &mut self,
        def: &Def,
        are_wide: &[bool],
        span: Span,
    ) -> Result<Option<Helper>> {
        let signature = self.world.signature(def, span)?;
        let written = def
            .function()
            .into_iter()
            .flat_map(|function| &function.params);
        let mut params = Vec::new();
        let mut arguments = Vec::new();
        for ((ty, is_wide), (pattern, _)) in signature.params.iter().zip(are_wide).zip(written) {
            let name = pattern.name().unwrap_or("param");
            let mut param = |name: &str, ty: Ty| {
                let param = self.values().bind(ty);
                self.values().set_name(param, name);
                params.push(param);
                param
            };
            let low = param(name, ty.without_refs().clone());
            let high =
                is_wide.then(|| param(&format!("{name}_high"), high_type(ty.without_refs())));
            let val = Val::from(Exact { low, high });
            arguments.push(if let Ty::Ref(_) = ty {
                val.borrowed()
            } else {
                val
            });
        }

        let before = self.counts;
        let mut body = self.function_body(def, arguments, span)?;
        let is_expression = body
            .split_last()
            .is_none_or(|(_, before_return)| only_checks(before_return));
        let is_small = self.counts.expressions - before.expressions <= SMALL_HELPER;
        let needs_task = self.counts.for_tasks > before.for_tasks;
        if needs_task
            || (is_expression
                && is_small
                && may_be_index_or_update(def, &signature.params, &signature.result))
        {
            return Ok(None);
        }

        let pair = self.pair_all_results(&mut body, &signature.result);
        let helper = Helper {
            function: self.program.functions.len(),
            has_for: self.has_for(&body),
            returns_pair: pair.is_some(),
        };
        if helper.has_for {
            self.functions_with_for.insert(helper.function);
        }
        self.program.functions.push(Function {
            name: def.item().name.text.clone(),
            params,
            captures: Vec::new(),
            result: pair.or(Some(signature.result.clone()).filter(Ty::is_data)),
            body,
        });
        Ok(Some(helper))
    }

    /// Whether the block has a `for`, also in a function that it calls.
    fn has_for(&self, block: &Block) -> bool {
        ir::any(block, |kind| match kind {
            Kind::Call { function, .. } => self.functions_with_for.contains(function),
            _ => matches!(kind, Kind::For(_)),
        })
    }

    /// If one `return` gives high words, all have to. Returns the type that they then have.
    fn pair_all_results(&mut self, body: &mut Block, declared: &Ty) -> Option<Ty> {
        let mut pair = None;
        ir::visit(body, &mut |statement| match statement.kind {
            Kind::Return(Some(value)) if self.ty(value) != *declared => pair = Some(self.ty(value)),
            _ => {}
        });
        let pair = pair?;
        ir::rewrite(body, &mut |mut statement, block| {
            if let Kind::Return(Some(value)) = &mut statement.kind
                && self.ty(*value) != pair
            {
                *value = self.paired((*value).into());
            }
            block.push(statement);
        });
        Some(pair)
    }

    pub fn function_body(&mut self, def: &Def, arguments: Vec<Val>, span: Span) -> Result<Block> {
        let waiting = std::mem::take(&mut self.afterwards);
        let context = Context {
            function_frame: Some(self.frames.len()),
            sequential: true,
            ..Context::default()
        };
        let built = self.within(context, |builder| {
            builder.collect(|builder| {
                let result = builder.inline(def, arguments, span)?;
                builder.finish(def, result)
            })
        });
        self.afterwards = waiting;
        built.map(|(body, _)| body)
    }

    fn call_function(&mut self, helper: Helper, arguments: &[Exact], span: Span) -> Val {
        let Helper { function, .. } = helper;
        let halves = arguments
            .iter()
            .flat_map(|argument| [Some(argument.low), argument.high]);
        let arguments: Vec<Value> = halves.flatten().collect();
        let ty = self.program.functions[function].result.clone();
        let result = ty.map(|ty| self.values().bind(ty));
        self.emit(
            Kind::Call {
                result,
                function,
                arguments,
            },
            span,
        );
        match result {
            Some(pair) if helper.returns_pair => self.unpaired(pair),
            _ => result.map_or(UNIT, Val::Data),
        }
    }
}

fn may_be_index_or_update(def: &Def, params: &[Ty], result: &Ty) -> bool {
    let merges =
        |ty: &Ty| ty == result && (params.len() == 2 || matches!(ty, Ty::Struct(_) | Ty::Tuple(_)));
    !result.scalars().into_iter().any(Scalar::is_float)
        || def
            .block()
            .is_some_and(|block| !matches!(block.role, ImplRole::Inherent))
        || (params.len() > 1 && params.iter().map(Ty::without_refs).any(merges))
}
