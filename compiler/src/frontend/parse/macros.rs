//! The macros of std that a kernel may use. Each is rewritten as the plain Rust that it stands for.

use quote::quote;
use syn::parse::{ParseStream, Parser as _};
use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::{Token, parse_quote_spanned};

use super::depth::walkable;
use super::{Parser, refusals, span_of};
use crate::diagnostic::{Result, Span};
use crate::frontend::ast::{Expr, ExprId, ExprKind, Format};
use crate::ir::Stream;

const UNREACHABLE: &str = "internal error: entered unreachable code";

impl Parser {
    pub(super) fn macro_call(&mut self, call: &syn::Macro) -> Result<Expr> {
        let span = span_of(&call.path).to(call.delimiter.span().join());
        let refused = || refusals::macro_call(call);
        let name = call.path.get_ident().ok_or_else(refused)?.to_string();
        let arguments = || {
            let list = call.parse_body_with(Punctuated::<syn::Expr, Token![,]>::parse_terminated);
            walkable(
                Vec::from_iter(list.map_err(|_| refused())?),
                |height, list| {
                    list.iter().for_each(|argument| height.visit_expr(argument));
                },
            )
        };
        let mut panic = |alone: &str, start: &str| {
            let arguments = arguments()?;
            self.message(if arguments.is_empty() { alone } else { start }, &arguments)
                .map(ExprKind::Panic)
        };
        let kind = match name.as_str() {
            "panic" => panic("explicit panic", "")?,
            "unreachable" => panic(UNREACHABLE, &format!("{UNREACHABLE}: "))?,
            "todo" => panic("not yet implemented", "not yet implemented: ")?,
            "unimplemented" => panic("not implemented", "not implemented: ")?,
            "assert" | "assert_eq" | "assert_ne" => {
                self.assertion(call, &name, &arguments()?, span)?
            }
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let assertion =
                    self.assertion(call, name.trim_start_matches("debug_"), &arguments()?, span)?;
                ExprKind::If(
                    self.made(ExprKind::DebugAssertions, span).into(),
                    self.made(assertion, span).into(),
                    None,
                )
            }
            "print" | "println" | "eprint" | "eprintln" => {
                let mut message = self.message("", &arguments()?)?;
                message.text.extend(name.ends_with("ln").then_some('\n'));
                ExprKind::Print(
                    if name.starts_with('e') {
                        Stream::Stderr
                    } else {
                        Stream::Stdout
                    },
                    message,
                )
            }
            "vec" => {
                let read = |input: ParseStream| {
                    Ok((input.parse()?, input.parse::<Token![;]>()?, input.parse()?))
                };
                let (element, _, len) = call.parse_body_with(read).map_err(|_| refused())?;
                ExprKind::Vec(self.boxed(&element)?, self.boxed(&len)?)
            }
            "matches" => {
                return Ok(Expr {
                    span,
                    ..self.expr(&matches(call).map_err(|_| refused())?)?
                });
            }
            _ => return Err(refused()),
        };
        Ok(self.made(kind, span))
    }

    fn made(&mut self, kind: ExprKind, span: Span) -> Expr {
        Expr {
            id: ExprId(self.next_id()),
            kind,
            span,
        }
    }

    fn assertion(
        &mut self,
        call: &syn::Macro,
        name: &str,
        arguments: &[syn::Expr],
        span: Span,
    ) -> Result<ExprKind> {
        match (name, arguments) {
            ("assert", [condition, rest @ ..]) => {
                let start = if rest.is_empty() {
                    format!("assertion failed: {}", written(call))
                } else {
                    String::new()
                };
                let condition = self.boxed(condition)?;
                let message = self.message(&start, rest)?;
                Ok(self.unless(condition, message, span))
            }
            (_, [left, right, rest @ ..]) => self.scoped(|parser| {
                let operator = if name == "assert_eq" {
                    quote!(==)
                } else {
                    quote!(!=)
                };
                let sides: [syn::Expr; 2] = [
                    parse_quote_spanned!(span.first=> vitric_left),
                    parse_quote_spanned!(span.first=> vitric_right),
                ];
                let [a, b] = &sides;
                let both = parser.statement(
                    &parse_quote_spanned!(span.first=> let (#a, #b) = (&(#left), &(#right));),
                )?;
                let start = format!(
                    "assertion `left {operator} right` failed{}",
                    if rest.is_empty() { "" } else { ": " }
                );
                let mut message = parser.message(&start, rest)?;
                message.compared = sides
                    .iter()
                    .map(|side| parser.expr(side))
                    .collect::<Result<_>>()?;
                let condition =
                    parser.boxed(&parse_quote_spanned!(span.first=> #a #operator #b))?;
                let check = parser.unless(condition, message, span);
                Ok(ExprKind::Block {
                    statements: Vec::from_iter(both),
                    tail: Some(parser.made(check, span).into()),
                    labelled: false,
                })
            }),
            _ => Err(refusals::macro_call(call)),
        }
    }

    fn unless(&mut self, condition: Box<Expr>, message: Format, span: Span) -> ExprKind {
        let nothing = self.made(ExprKind::Tuple(Vec::new()), span);
        let panic = self.made(ExprKind::Panic(message), span);
        ExprKind::If(condition, nothing.into(), Some(panic.into()))
    }
}

fn matches(call: &syn::Macro) -> syn::Result<syn::Expr> {
    let read = |input: ParseStream| {
        let value = input.parse::<syn::Expr>()?;
        let _ = input.parse::<Token![,]>()?;
        let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
        let guard = input
            .parse::<Option<Token![if]>>()?
            .map(|_| input.parse::<syn::Expr>())
            .transpose()?;
        let guard = guard.into_iter();
        let _ = input.parse::<Option<Token![,]>>()?;
        Ok(
            parse_quote_spanned!(call.bang_token.span=> match (#value) { #pattern #(if #guard)* => true, _ => false }),
        )
    };
    read.parse2(call.tokens.clone())
}

/// A macro's arguments on one line.
fn written(call: &syn::Macro) -> String {
    let text = call
        .delimiter
        .span()
        .join()
        .source_text()
        .unwrap_or_else(|| format!("({})", call.tokens));
    let inside = text
        .get(1..text.len().saturating_sub(1))
        .unwrap_or_default();
    inside
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .trim_end_matches(',')
        .into()
}
