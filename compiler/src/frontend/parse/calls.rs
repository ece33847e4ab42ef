//! Calls and closures.

use quote::{format_ident, quote};
use syn::parse_quote_spanned;

use super::keys::key_of;
use super::names::Role;
use super::refusals::refuse;
use super::{Parser, name, span_of};
use crate::diagnostic::{Result, Span};
use crate::frontend::ast::{Closure, Expr, ExprId, ExprKind, Key};

impl Parser {
    pub(super) fn call(&mut self, call: &syn::ExprCall) -> Result<(ExprKind, Span)> {
        let end = call.paren_token.span.join();
        match self.item_path(&call.func) {
            Some(path) => {
                let callee = self.path(&path.qself, &path.path, Role::Callee)?;
                let span = callee.span.to(end);
                Ok((
                    ExprKind::Call(
                        callee,
                        call.args
                            .iter()
                            .map(|argument| self.argument(argument))
                            .collect::<Result<_>>()?,
                    ),
                    span,
                ))
            }
            None => {
                let closure = self.boxed(&call.func)?;
                let span = closure.span.to(end);
                Ok((ExprKind::Invoke(closure, self.list(&call.args)?), span))
            }
        }
    }

    /// An argument may also name a function.
    fn argument(&mut self, argument: &syn::Expr) -> Result<Expr> {
        match self.item_path(argument).filter(|path| !is_constant(path)) {
            Some(found) => {
                let is_variant = found
                    .path
                    .segments
                    .last()
                    .is_some_and(|last| name(&last.ident).text.starts_with(char::is_uppercase));
                let path = self.path(
                    &found.qself,
                    &found.path,
                    if is_variant {
                        Role::Value
                    } else {
                        Role::Callee
                    },
                )?;
                Ok(Expr {
                    id: ExprId(self.next_id()),
                    span: path.span,
                    kind: ExprKind::Path(path),
                })
            }
            None => self.expr(argument),
        }
    }

    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall) -> Result<(ExprKind, Span)> {
        if let Some((test, range)) = range_test(call) {
            let site = self.next_id();
            self.range_tests.push((site, name(&call.method), range));
            return self.expr(&test).map(|test| (test.kind, span_of(call)));
        }
        let receiver = self.expr(&call.receiver)?;
        let method = name(&call.method);
        let span = receiver.span.to(call.paren_token.span.join());
        if let (
            Some(syn::Expr::Lit(syn::ExprLit {
                lit: syn::Lit::Str(message),
                ..
            })),
            "expect",
        ) = (call.args.first(), &*method.text)
        {
            return Ok((
                ExprKind::Expect(receiver.into(), message.value(), method.span),
                span,
            ));
        }
        let mut arguments = vec![receiver];
        let mut key = None;
        for (position, argument) in call.args.iter().enumerate() {
            let is_last = position + 1 == call.args.len();
            let closure = match (self.item_path(argument), closure_arity(&method.text)) {
                // A function that is passed by name is a closure that calls it.
                (Some(function), Some(arity)) if is_last && !is_constant(function) => {
                    let at = span_of(function).first;
                    let params = Vec::from_iter(
                        (0..arity).map(|position| format_ident!("argument_{position}", span = at)),
                    );
                    Some(parse_quote_spanned!(at=> |#(#params),*| #function(#(#params),*)))
                }
                _ => None,
            };
            let argument = closure.as_ref().unwrap_or(argument);
            arguments.push(self.argument(argument)?);
            if let Some((closure, reversed)) = ["min_by", "max_by"]
                .contains(&&*method.text)
                .then(|| key_of(argument))
                .flatten()
            {
                key = Some(Box::new(Key {
                    closure: self.expr(&closure)?,
                    reversed,
                }));
            }
        }
        let types =
            self.generic_arguments(call.turbofish.iter().flat_map(|turbofish| &turbofish.args))?;
        Ok((
            ExprKind::Method {
                name: method,
                arguments,
                types,
                key,
            },
            span,
        ))
    }

    pub(super) fn closure(
        &mut self,
        closure: &syn::ExprClosure,
        id: ExprId,
    ) -> Result<(ExprKind, Span)> {
        let start = closure
            .capture
            .map_or_else(|| span_of(&closure.inputs_begin), |token| token.span.into());
        if closure.asyncness.is_some() {
            return Err(refuse(
                start,
                "`async`",
                "wait on the host, between kernels",
            ));
        }
        let outer = (
            std::mem::take(&mut self.targets),
            self.closure.replace(id),
            self.locals_used.len(),
        );
        let parts = self.scoped(|parser| {
            let params = closure
                .inputs
                .iter()
                .map(|input| parser.typed_pattern(input))
                .collect::<Result<_>>()?;
            let result = if let syn::ReturnType::Type(_, ty) = &closure.output {
                Some(parser.ty(ty)?)
            } else {
                None
            };
            Ok((params, result, parser.expr(&closure.body)?))
        });
        (self.targets, self.closure) = (outer.0, outer.1);
        let (params, result, body): (_, _, Expr) = parts?;
        let mut captured = Vec::from_iter(
            self.locals_used[outer.2..]
                .iter()
                .copied()
                .filter(|local| local.0 < id.0),
        );
        captured.sort_by_key(|local| local.0);
        captured.dedup();
        let span = start.to(body.span);
        let moves = closure.capture.is_some();
        Ok((
            ExprKind::Closure(
                Closure {
                    id,
                    params,
                    result,
                    body,
                    captured,
                    moves,
                }
                .into(),
            ),
            span,
        ))
    }

    /// The path that an expression is, unless it names a local.
    fn item_path<'a>(&self, expr: &'a syn::Expr) -> Option<&'a syn::ExprPath> {
        match expr {
            syn::Expr::Group(syn::ExprGroup { expr, .. })
            | syn::Expr::Paren(syn::ExprParen { expr, .. }) => self.item_path(expr),
            syn::Expr::Path(path)
                if path
                    .path
                    .get_ident()
                    .is_none_or(|ident| self.scopes.local(ident).is_none()) =>
            {
                Some(path)
            }
            _ => None,
        }
    }
}

/// `(a..b).contains(&x)` as comparisons, which also serve for floats.
fn range_test(call: &syn::ExprMethodCall) -> Option<(syn::Expr, &'static str)> {
    let syn::Expr::Paren(receiver) = &*call.receiver else {
        return None;
    };
    let (syn::Expr::Range(range), true) = (&*receiver.expr, call.method == "contains") else {
        return None;
    };
    let start = range.start.as_ref()?;
    let end = range.end.as_ref()?;
    let item = call.args.first()?;
    let (below, kind) = match range.limits {
        syn::RangeLimits::Closed(_) => (quote!(<=), "..="),
        syn::RangeLimits::HalfOpen(_) => (quote!(<), ".."),
    };
    let test = parse_quote_spanned!(call.method.span()=> {
        let start = #start;
        let end = #end;
        let item = *(#item);
        start <= item && item #below end
    });
    Some((test, kind))
}

/// How many arguments the closure takes that std's method of this name ends with.
fn closure_arity(method: &str) -> Option<usize> {
    match method {
        "unwrap_or_else" | "then" => Some(0),
        "map" | "map_or" | "find" | "min_by_key" | "max_by_key" | "filter" | "for_each" | "any"
        | "all" | "filter_map" | "partition_point" | "sort_by_key" | "position" | "and_then"
        | "is_some_and" | "is_none_or" => Some(1),
        "fold" | "reduce" | "min_by" | "max_by" | "sort_by" => Some(2),
        _ => None,
    }
}

fn is_constant(path: &syn::ExprPath) -> bool {
    path.path
        .segments
        .last()
        .is_some_and(|last| !last.ident.to_string().contains(char::is_lowercase))
}
