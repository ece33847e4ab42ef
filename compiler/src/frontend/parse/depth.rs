//! Keeps code that is far too deep away from syn, all of whose ways through a tree recurse.
//!
//! The parser holds expressions to the exact limits. These two checks come before it, and only protect the stack.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use syn::visit::{self, Visit};

use crate::diagnostic::{Diagnostic, Result, Span};
use crate::limits;

/// What either estimate may be too high by.
const SLACK: usize = 20;

/// The keywords after which syn reads an expression or a type by recursion.
const PREFIXES: &[&str] = &[
    "break", "dyn", "fn", "for", "if", "impl", "let", "match", "return", "while", "yield",
];

/// Those that end no operand, and add no level.
const FILLERS: &[&str] = &["as", "const", "else", "in", "move", "mut", "ref"];

/// The operators of several characters, the longest first.
const COMPOUND: &[&str] = &[
    "<<=", ">>=", "..=", "::", "..", "&&", "||", "==", "!=", "<=", ">=", "=>", "->", "<<", "+=",
    "-=", "*=", "/=", "%=", "&=", "|=", "^=",
];

pub fn too_deep(span: impl Into<Span>) -> Diagnostic {
    let message = "this code is nested too deeply for a kernel";
    Diagnostic::new(span, message, "name some of its parts with `let`")
}

pub fn too_long(span: impl Into<Span>) -> Diagnostic {
    let message = format!(
        "this expression has more than {} operators in a row",
        limits::OPERATORS_IN_A_ROW
    );
    Diagnostic::new(span, message, "name some of its parts with `let`")
}

/// Refuses tokens that syn could not parse without deep recursion.
pub fn check_tokens(tokens: TokenStream) -> Result<()> {
    check_group(tokens, 0, 0)
}

/// `brackets` are around these tokens, and `levels` of recursion in all.
fn check_group(tokens: TokenStream, brackets: usize, levels: usize) -> Result<()> {
    let mut open = Open::default();
    let mut symbols = String::new();
    for token in tokens {
        if let TokenTree::Punct(punct) = &token {
            symbols.push(punct.as_char());
            if punct.spacing() == Spacing::Joint {
                continue;
            }
        }
        open.symbols(&std::mem::take(&mut symbols));
        let levels = levels + open.levels();
        match &token {
            _ if levels > limits::NESTING + SLACK => return Err(too_deep(token.span())),
            TokenTree::Group(group) if brackets == limits::BRACKETS => {
                return Err(too_deep(group.span_open()));
            }
            TokenTree::Group(group) => {
                check_group(group.stream(), brackets + 1, levels + 1)?;
                open.after = if group.delimiter() == Delimiter::Brace {
                    After::Block
                } else {
                    After::Operand
                };
            }
            TokenTree::Ident(word) => open.word(&word.to_string()),
            TokenTree::Literal(_) => open.after = After::Operand,
            TokenTree::Punct(_) => {}
        }
    }
    Ok(())
}

/// What syn is in the middle of, between one pair of brackets. It reads binary and postfix operators in a loop.
#[derive(Default)]
struct Open {
    /// What ends with the next operand, as `!` does.
    unary: usize,
    /// What reaches to the end of the expression, as `return`, `=` and closures do.
    trailing: usize,
    generics: usize,
    in_parameters: bool,
    after: After,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum After {
    #[default]
    Operator,
    Operand,
    /// A name with a capital, after which `<` most likely starts generic arguments.
    TypeName,
    Block,
}

impl Open {
    fn levels(&self) -> usize {
        self.unary + self.trailing + self.generics
    }

    fn word(&mut self, word: &str) {
        // After a block comes another statement or item, or the next link of an `if`, which syn reads in a loop too.
        if self.after == After::Block {
            *self = Open::default();
        }
        let is_prefix = PREFIXES.contains(&word);
        self.trailing += usize::from(is_prefix);
        self.after = match word {
            _ if is_prefix || FILLERS.contains(&word) => After::Operator,
            _ if word.starts_with(char::is_uppercase) => After::TypeName,
            _ => After::Operand,
        };
    }

    fn symbols(&mut self, mut symbols: &str) {
        while !symbols.is_empty() {
            let compound = COMPOUND
                .iter()
                .find(|operator| symbols.starts_with(**operator));
            let (symbol, rest) = symbols.split_at(compound.map_or(1, |operator| operator.len()));
            self.symbol(symbol);
            symbols = rest;
        }
    }

    fn symbol(&mut self, symbol: &str) {
        let after = std::mem::replace(&mut self.after, After::Operator);
        match (symbol, after) {
            (";" | "=>" | "#", _) => *self = Open::default(),
            (",", _) if self.generics == 0 && !self.in_parameters => *self = Open::default(),
            ("|", _) if self.in_parameters => self.in_parameters = false,
            ("|" | "||", After::Operator) => {
                self.in_parameters = symbol == "|";
                self.trailing += 1;
            }
            ("<" | "<<", After::Operator | After::TypeName) => self.generics += symbol.len(),
            (">", _) if self.generics > 0 => {
                self.generics -= 1;
                self.after = After::Operand;
            }
            ("?", _) => self.after = After::Operand,
            ("." | "::" | "," | ":" | "'", _) => {}
            (_, After::Operator) => self.unary += symbol.len(),
            ("&&" | "||", _) => (self.unary, self.generics) = (0, 0),
            ("==" | "!=" | "<=" | ">=", _) => self.unary = 0,
            _ if symbol.ends_with('=') || symbol == "@" => self.trailing += 1,
            _ => self.unary = 0,
        }
    }
}

/// Returns a tree unless it is too tall to walk. It is then leaked, as dropping it is such a walk.
pub fn walkable<T>(tree: T, walk: impl FnOnce(&mut Height, &T)) -> Result<T> {
    let mut height = Height::default();
    walk(&mut height, &tree);
    let Some(error) = height.error else {
        return Ok(tree);
    };
    std::mem::forget(tree);
    Err(error)
}

#[derive(Default)]
pub struct Height {
    levels: usize,
    /// The last token seen on the way down.
    near: Option<proc_macro2::Span>,
    error: Option<Diagnostic>,
}

impl Visit<'_> for Height {
    fn visit_expr(&mut self, expr: &syn::Expr) {
        if self.error.is_some() {
            return;
        }
        if self.levels > limits::NESTING + limits::OPERATORS_IN_A_ROW + SLACK {
            let span = link(expr).or(self.near);
            let span = span.unwrap_or_else(proc_macro2::Span::call_site);
            let is_chain = matches!(expr, syn::Expr::Binary(_));
            self.error = Some(if is_chain {
                too_long(span)
            } else {
                too_deep(span)
            });
            return;
        }
        if self.levels > limits::NESTING {
            self.near = link(expr).or(self.near);
        }
        self.levels += 1;
        visit::visit_expr(self, expr);
        self.levels -= 1;
    }
}

/// A token of an expression that may be one link of a chain, found without a walk.
pub fn link(expr: &syn::Expr) -> Option<proc_macro2::Span> {
    Some(match expr {
        syn::Expr::Binary(binary) => super::span_of(&binary.op).first,
        syn::Expr::MethodCall(call) => call.method.span(),
        syn::Expr::Call(call) => call.paren_token.span.open(),
        syn::Expr::Index(index) => index.bracket_token.span.open(),
        syn::Expr::Field(field) => field.dot_token.span,
        syn::Expr::Cast(cast) => cast.as_token.span,
        syn::Expr::Try(attempt) => attempt.question_token.span,
        syn::Expr::If(branch) => branch.if_token.span,
        _ => return None,
    })
}
