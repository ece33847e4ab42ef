//! The macros of std that a kernel may use. Each is rewritten as the plain Rust that it stands for.

use syn::parse::{ParseStream, Parser as _};
use syn::punctuated::Punctuated;
use syn::{Token, parse_quote_spanned};

use super::{Parser, refusals, span_of};
use crate::ast::{Expr, ExprId, ExprKind};
use crate::diagnostic::Result;

impl Parser {
    pub(super) fn macro_call(&mut self, call: &syn::Macro) -> Result<Expr> {
        let (span, refused) = (span_of(&call.path).to(call.delimiter.span().join()), || refusals::macro_call(call));
        let name = call.path.get_ident().ok_or_else(refused)?.to_string();
        if name == "matches" {
            return Ok(Expr { span, ..self.expr(&matches(call).map_err(|_| refused())?)? });
        }
        let arguments = call.parse_body_with(Punctuated::<syn::Expr, Token![,]>::parse_terminated);
        let arguments = Vec::from_iter(arguments.map_err(|_| refused())?);
        let (condition, plain, joint, rest) = match (name.as_str(), &arguments[..]) {
            ("panic", rest) => (None, "explicit panic".into(), None, rest),
            ("unreachable", rest) => (None, "internal error: entered unreachable code".into(), Some(": "), rest),
            ("todo", rest) => (None, "not yet implemented".into(), Some(": "), rest),
            ("unimplemented", rest) => (None, "not implemented".into(), Some(": "), rest),
            ("assert", [condition, rest @ ..]) => {
                (Some(condition.clone()), format!("assertion failed: {}", written(call)), None, rest)
            }
            ("assert_eq", [left, right, rest @ ..]) => {
                let equal = parse_quote_spanned!(span.first=> (#left) == (#right));
                (Some(equal), "assertion `left == right` failed".into(), Some(": "), rest)
            }
            ("assert_ne", [left, right, rest @ ..]) => {
                let unequal = parse_quote_spanned!(span.first=> (#left) != (#right));
                (Some(unequal), "assertion `left != right` failed".into(), Some(": "), rest)
            }
            _ => return Err(refused()),
        };
        let message = match (rest, joint) {
            ([], _) => plain,
            ([text], Some(joint)) => plain + joint + &plain_text(text).ok_or_else(refused)?,
            ([text], None) => plain_text(text).ok_or_else(refused)?,
            _ => return Err(refused()),
        };
        let kind = match condition {
            Some(condition) => ExprKind::Assert(self.boxed(&condition)?, message),
            None => ExprKind::Panic(message),
        };
        Ok(Expr { id: ExprId(self.next_id()), kind, span })
    }
}

/// A string literal with no place for a value in it.
pub fn plain_text(expr: &syn::Expr) -> Option<String> {
    let syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) = expr else { return None };
    Some(text.value()).filter(|text| !text.contains(['{', '}']))
}

fn matches(call: &syn::Macro) -> syn::Result<syn::Expr> {
    let read = |input: ParseStream| {
        let (value, _) = (input.parse::<syn::Expr>()?, input.parse::<Token![,]>()?);
        let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
        let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<syn::Expr>()).transpose()?;
        let (guard, _) = (guard.into_iter(), input.parse::<Option<Token![,]>>()?);
        Ok(parse_quote_spanned!(call.bang_token.span=> match (#value) { #pattern #(if #guard)* => true, _ => false }))
    };
    read.parse2(call.tokens.clone())
}

/// A macro's arguments on one line, without `{}`, which in a panic's message stands for a value.
fn written(call: &syn::Macro) -> String {
    let text = call.delimiter.span().join().source_text().unwrap_or_else(|| format!("({})", call.tokens));
    let inside = text.get(1..text.len().saturating_sub(1)).unwrap_or_default().replace("{}", "{ }");
    inside.split_whitespace().collect::<Vec<_>>().join(" ").trim_end_matches(',').into()
}
