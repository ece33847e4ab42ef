//! Tokens to [`crate::frontend::ast`]. Refuses every construct outside the subset, and says what to write instead.

mod attributes;
mod calls;
mod control;
mod depth;
mod expr;
mod format;
mod generics;
mod impls;
mod item;
mod keys;
mod macros;
mod module;
mod names;
mod options;
mod pattern;
mod refusals;
mod regions;
mod ty;

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit::Visit;

use super::ast::{Generics, Header, Impl, Import, Item, LocalId, Name, Region, Target, Unit};
use crate::diagnostic::{Diagnostic, Result, Span};

pub use attributes::{has_option, is_intrinsic, loop_mark};
pub use depth::too_deep;
pub use item::{derives, identifier};
pub use module::{ends_in, is_always_there, is_member};
pub use options::{instances, with_options};
pub use refusals::unsupported_type;

/// Reads an item from a user's tokens.
pub fn item(tokens: TokenStream) -> Result<syn::Item> {
    depth::check_tokens(tokens.clone())?;
    depth::walkable(syntax(tokens)?, |height, item| height.visit_item(item))
}

fn syntax(tokens: TokenStream) -> Result<syn::Item> {
    syn::parse2(tokens)
        .map_err(|error| Diagnostic::reported_elsewhere(error.span(), error.to_string()))
}

/// Converts a marked item. The same item always gives the same imports, in the same order.
pub fn unit(item: &syn::Item) -> Result<Unit, Vec<Diagnostic>> {
    let mut parser = Parser::default();
    if let syn::Item::Mod(syn::ItemMod {
        content: Some((_, items)),
        ..
    }) = item
    {
        parser.module(items);
    } else {
        parser.declare_items([item]);
        parser.define_items([item], 0);
        parser.check_attributes(item);
    }
    let options = parser.options(item);
    let options = parser.recover(options).unwrap_or_default();
    match parser.items.into_iter().collect() {
        Some(items) if parser.errors.is_empty() => {
            let Parser {
                members,
                impls,
                regions,
                range_tests,
                imports,
                ..
            } = parser;
            Ok(Unit {
                items,
                members: members.max(1),
                impls,
                regions,
                range_tests,
                imports,
                options,
            })
        }
        _ => Err(parser.errors),
    }
}

/// Reads and converts an item of Vitric's own, or one that its attribute has read before.
pub fn checked_unit(tokens: TokenStream) -> Result<Unit> {
    unit(&syntax(tokens)?).map_err(|mut errors| errors.swap_remove(0))
}

#[derive(Default)]
struct Parser {
    items: Vec<Option<Item>>,
    /// How many of them are members of a module, which `self::` reaches too.
    members: usize,
    impls: Vec<Impl>,
    regions: Vec<Region>,
    range_tests: Vec<(u32, Name, &'static str)>,
    imports: Vec<Import>,
    scopes: names::Scopes,
    /// Those of the item being read, and how many parameters the `impl` or trait around it has.
    generics: Generics,
    inherited: usize,
    header: Header,
    /// Whether an `impl Trait` here is a parameter of its own.
    in_parameter: bool,
    /// The enclosing loops and labelled blocks, innermost last.
    targets: Vec<Enclosing>,
    /// The closure being read, and every mention of a local so far, which shows what closures capture.
    closure: Option<Target>,
    locals_used: Vec<LocalId>,
    /// Whether the pattern being read may fail to match, and the last id before its outermost `|`.
    may_fail: bool,
    alternatives_from: Option<u32>,
    ids: u32,
    /// The expressions around the one being read, and apart from those the operators that have it in their left operand.
    depth: usize,
    operators: usize,
    errors: Vec<Diagnostic>,
}

struct Enclosing {
    target: Target,
    label: Option<syn::Ident>,
    is_loop: bool,
}

impl Parser {
    fn next_id(&mut self) -> u32 {
        self.ids += 1;
        self.ids
    }

    /// Keeps an error, so that the statements and items after it are still read.
    fn recover<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.errors.push(error)).ok()
    }
}

/// Walks all the node's tokens, so it is for errors and small nodes only.
pub fn span_of(node: &impl quote::ToTokens) -> Span {
    let mut tokens = node.to_token_stream().into_iter().map(|token| token.span());
    let first = tokens.next().unwrap_or_else(|| node.span());
    Span {
        first,
        last: tokens.last().unwrap_or(first),
    }
}

fn name(ident: &syn::Ident) -> Name {
    Name {
        text: ident.unraw().to_string(),
        span: ident.span().into(),
    }
}

fn member_name(member: &syn::Member) -> Name {
    match member {
        syn::Member::Named(ident) => name(ident),
        syn::Member::Unnamed(index) => Name {
            text: index.index.to_string(),
            span: index.span.into(),
        },
    }
}

/// Reads text of the compiler's own. `proc_macro2` would first read it all twice, to be sure that rustc can.
pub fn tokens(text: &str) -> std::result::Result<proc_macro2::TokenStream, String> {
    match proc_macro::is_available() {
        true => text
            .parse::<proc_macro::TokenStream>()
            .map(Into::into)
            .map_err(|error| error.to_string()),
        false => text
            .parse()
            .map_err(|error: proc_macro2::LexError| error.to_string()),
    }
}
