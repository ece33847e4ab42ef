//! Finds the key in a comparison such as `|a, b| a.cost.total_cmp(&b.cost)`.
//!
//! Only an order by a key is known to be a total one, so only that can be searched in parallel.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse_quote;

/// A closure that gives one item's key, and whether the order is that of the keys reversed.
pub fn key_of(comparison: &syn::Expr) -> Option<(syn::Expr, bool)> {
    let syn::Expr::Closure(closure) = comparison else {
        return None;
    };
    let [first, second] = Vec::from_iter(&closure.inputs)[..] else {
        return None;
    };
    let (method, left, right) = compared(&closure.body)?;
    let (names, others) = (
        words(first.to_token_stream()),
        words(second.to_token_stream()),
    );
    let renamed = Vec::from_iter(
        names
            .iter()
            .zip(&others)
            .filter(|(name, other)| name != other),
    );
    let is_name = |word: &String| {
        word.starts_with(|letter: char| letter.is_lowercase()) && word != "mut" && word != "ref"
    };
    if names.len() != others.len()
        || !renamed
            .iter()
            .all(|(name, other)| is_name(name) && is_name(other))
    {
        return None;
    }
    // Whether one key is the other with the second item's names for the first's, and mentions no others of them.
    let mirrors = |of_first: &syn::Expr, of_second: &syn::Expr| {
        let (key, other) = (
            words(of_first.to_token_stream()),
            words(of_second.to_token_stream()),
        );
        let expected = key.iter().enumerate().map(|(at, word)| {
            match renamed.iter().find(|(name, _)| *name == word) {
                Some((_, other)) if at == 0 || key[at - 1] != "." => *other,
                _ => word,
            }
        });
        expected.eq(&other)
            && !key
                .iter()
                .any(|word| renamed.iter().any(|(_, other)| *other == word))
    };
    let reversed = !mirrors(left, right);
    let key = if reversed {
        mirrors(right, left).then_some(right)?
    } else {
        left
    };
    Some(match method.as_str() {
        "total_cmp" => (parse_quote!(|#first| (#key).total_rank()), reversed),
        _ => (parse_quote!(|#first| (#key).clone()), reversed),
    })
}

/// The method and the two sides of `a.cmp(&b)`, `f32::total_cmp(a, b)` or `a.partial_cmp(b).unwrap()`.
fn compared(body: &syn::Expr) -> Option<(String, &syn::Expr, &syn::Expr)> {
    let (inner, unwraps) = match bare(body) {
        syn::Expr::MethodCall(call) if call.method == "unwrap" || call.method == "expect" => {
            (&*call.receiver, true)
        }
        other => (other, false),
    };
    let (method, left, right) = match inner {
        syn::Expr::MethodCall(call) => (&call.method, &*call.receiver, call.args.first()?),
        syn::Expr::Call(call) => {
            let syn::Expr::Path(function) = &*call.func else {
                return None;
            };
            crate::types::Scalar::named(&function.path.segments.first()?.ident.to_string())?;
            (
                &function.path.segments.last()?.ident,
                call.args.first()?,
                call.args.get(1)?,
            )
        }
        _ => return None,
    };
    let known: &[&str] = if unwraps {
        &["partial_cmp"]
    } else {
        &["cmp", "total_cmp"]
    };
    known
        .iter()
        .any(|name| method == name)
        .then(|| (method.to_string(), bare(left), bare(right)))
}

/// Without the brackets and the `&` around it.
fn bare(expr: &syn::Expr) -> &syn::Expr {
    match expr {
        syn::Expr::Paren(syn::ExprParen { expr, .. })
        | syn::Expr::Reference(syn::ExprReference { expr, .. }) => bare(expr),
        syn::Expr::Block(block) => match &block.block.stmts[..] {
            [syn::Stmt::Expr(only, None)] => bare(only),
            _ => expr,
        },
        _ => expr,
    }
}

fn words(tokens: TokenStream) -> Vec<String> {
    let of = |token| match token {
        TokenTree::Group(group) => [
            vec![format!("{:?}", group.delimiter())],
            words(group.stream()),
            vec![")".into()],
        ]
        .concat(),
        other => vec![other.to_string()],
    };
    tokens.into_iter().flat_map(of).collect()
}
