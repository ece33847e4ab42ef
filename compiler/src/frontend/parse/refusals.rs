//! The Rust that is outside the subset, each with what to write instead.

use super::span_of;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::Name;

pub fn refuse(span: impl Into<Span>, what: &str, help: &str) -> Diagnostic {
    Diagnostic::new(span, format!("a kernel cannot use {what}"), help)
}

/// The error for a type of std or glam that has no place in a kernel.
pub fn unsupported_type(name: &Name) -> Option<Diagnostic> {
    let help = match name.text.as_str() {
        "i128" | "isize" => "use `i64` or `i32`",
        "u128" => "use `u64`",
        "char" => "use `u32`, or `u8` with literals such as `b'a'`",
        "str" | "String" => "keep text on the host, and pass numbers",
        "Vec" => {
            "a `Vec` cannot grow here; make it at its full length, with `vec![x; n]`, `to_vec` or `collect`"
        }
        "Box" | "Rc" | "Arc" => {
            "a GPU has no heap; hold the value itself, or an index into a slice"
        }
        "Buffer" | "View" => "take `&[T]` or `&mut [T]`; callers pass the buffer",
        "Result" | "Ok" | "Err" => "use an `Option`, or a #[device] enum",
        "Vec3A" => "use `Vec3`, which takes 12 bytes on both sides",
        "Mat3A" => "use `Mat3`",
        _ => return None,
    };
    Some(refuse(name.span, &format!("`{}`", name.text), help))
}

/// Refuses the language's own names. Any other may be a marked item of the user's, which is not known yet.
pub fn check_prelude_name(name: &Name, is_type: bool) -> Result<()> {
    match name.text.as_str() {
        "Ok" | "Err" => unsupported_type(name).map_or(Ok(()), Err),
        "Vec3A" | "Mat3A" | "Buffer" | "View" | "Rc" | "Arc" => Ok(()),
        _ => unsupported_type(name)
            .filter(|_| is_type)
            .map_or(Ok(()), Err),
    }
}

pub fn macro_call(call: &syn::Macro) -> Diagnostic {
    let name = call
        .path
        .segments
        .last()
        .map(|segment| segment.ident.to_string())
        .unwrap_or_default();
    let help = match name.as_str() {
        "vec" => "write `vec![x; n]`, or use an array",
        "dbg" | "format" | "write" | "writeln" => "use `println!`",
        _ => {
            "#[kernel] runs before other macros expand; write the code out, or call a #[device] function"
        }
    };
    refuse(
        span_of(&call.path).to(call.bang_token.span),
        &format!("`{name}!` here"),
        help,
    )
}

pub fn expr(expr: &syn::Expr) -> Diagnostic {
    use syn::Expr;
    match expr {
        Expr::Unsafe(block) => refuse(
            block.unsafe_token.span,
            "`unsafe`",
            "index the slice; needless checks are removed",
        ),
        Expr::RawAddr(_) => refuse(span_of(expr), "raw pointers", "use a reference"),
        Expr::Async(_) | Expr::Await(_) => refuse(
            span_of(expr),
            "`async`",
            "wait on the host, between kernels",
        ),
        Expr::Lit(_) => refuse(
            span_of(expr),
            "text",
            "keep text on the host, and pass numbers",
        ),
        _ => refuse(
            span_of(expr),
            "this kind of expression",
            "compute the value on the host, and pass it in",
        ),
    }
}

pub fn ty(ty: &syn::Type) -> Diagnostic {
    let span = span_of(ty);
    match ty {
        syn::Type::TraitObject(_) => refuse(
            span,
            "trait objects",
            "use a generic parameter, or an enum and `match`",
        ),
        syn::Type::ImplTrait(_) => refuse(span, "`impl Trait` here", "name the type"),
        syn::Type::Ptr(_) => refuse(span, "raw pointers", "use a reference or a slice"),
        _ => refuse(
            span,
            "this type",
            "use scalars, glam's vectors and matrices, arrays, tuples or #[device] structs",
        ),
    }
}
