//! Format strings, as in `println!` and `panic!`.

use super::refusals::refuse;
use super::{Parser, span_of};
use crate::diagnostic::{Diagnostic, Result};
use crate::frontend::ast::Format;
use crate::ir::escaped;

impl Parser {
    /// `start` is text that comes before what the macro's arguments say.
    pub(super) fn message(&mut self, start: &str, arguments: &[syn::Expr]) -> Result<Format> {
        let mut message = Format {
            text: escaped(start),
            arguments: Vec::new(),
            compared: Vec::new(),
        };
        let [format, given @ ..] = arguments else {
            return Ok(message);
        };
        let Some(literal) = text(format) else {
            let error = refuse(
                span_of(format),
                "a format string that is not a literal",
                "write it out",
            );
            // rustc takes nothing else either, but for a macro that gives a literal.
            let reported_elsewhere = !matches!(format, syn::Expr::Macro(_) | syn::Expr::Group(_));
            return Err(Diagnostic {
                reported_elsewhere,
                ..error
            });
        };
        let invalid = || {
            Diagnostic::reported_elsewhere(
                literal.span(),
                "this format string does not fit its arguments",
            )
        };
        let mut values = Vec::from_iter(given.iter().map(|argument| match argument {
            syn::Expr::Assign(named) => (
                quote::ToTokens::to_token_stream(&named.left).to_string(),
                (*named.right).clone(),
            ),
            positional => (String::new(), positional.clone()),
        }));

        let whole = literal.value();
        let mut next = 0..;
        let mut used = Vec::new();
        let mut rest = whole.as_str();
        while let Some(at) = rest.find('{') {
            message.text += &rest[..at];
            if let Some(after) = rest[at..].strip_prefix("{{") {
                (rest, message.text) = (after, message.text + "{{");
                continue;
            }
            let (inside, after) = rest[at + 1..].split_once('}').ok_or_else(invalid)?;
            let (name, style) = inside.split_once(':').unwrap_or((inside, ""));
            if style.contains(['$', '*']) {
                return Err(refuse(
                    literal.span(),
                    "a width or precision from an argument",
                    "write the number into the format string, as in `{:8.3}`",
                ));
            }
            let named = values.iter().position(|(known, _)| known == name.trim());
            let index = match (name.trim(), name.trim().parse::<usize>(), named) {
                ("", ..) => next.next().unwrap_or_default(),
                (_, Ok(index), _) | (_, _, Some(index)) => index,
                (name, ..) => {
                    let mut variable: syn::Ident =
                        syn::parse::Parser::parse_str(syn::ext::IdentExt::parse_any, name)
                            .map_err(|_| invalid())?;
                    variable.set_span(literal.span());
                    values.push((name.into(), syn::parse_quote!(#variable)));
                    values.len() - 1
                }
            };
            used.push(index);
            (rest, message.text) = (after, format!("{}{{{index}:{style}}}", message.text));
        }
        message.text += rest;
        if (0..values.len()).any(|index| !used.contains(&index))
            || used.iter().any(|index| *index >= values.len())
        {
            return Err(invalid());
        }
        message.arguments = values
            .iter()
            .map(|(_, value)| self.expr(value))
            .collect::<Result<_>>()?;
        Ok(message)
    }
}

fn text(expr: &syn::Expr) -> Option<&syn::LitStr> {
    match expr {
        syn::Expr::Lit(syn::ExprLit {
            lit: syn::Lit::Str(text),
            ..
        }) => Some(text),
        syn::Expr::Group(group) => text(&group.expr),
        _ => None,
    }
}
