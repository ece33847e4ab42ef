//! Attributes inside an item. A macro sees them before rustc applies them, wherever they stand.

use syn::visit::{self, Visit};

use super::refusals::refuse;
use super::{Parser, ends_in, span_of};
use crate::diagnostic::Diagnostic;
use crate::frontend::ast::{Calling, LoopMark};

pub fn loop_mark(attribute: &syn::Attribute) -> Option<LoopMark> {
    match attribute.path().get_ident()?.to_string().as_str() {
        "serial" => Some(LoopMark::Serial),
        "independent" => Some(LoopMark::Independent),
        "groups" => Some(LoopMark::Groups),
        "threads" => Some(LoopMark::Threads),
        _ => None,
    }
}

/// Whether an item is one of Vitric's own that the compiler knows by its name. Only Vitric can define one, as
/// `expand::module` sees to.
pub fn is_intrinsic(attributes: &[syn::Attribute]) -> bool {
    has_option(attributes, "device", "intrinsic")
}

pub fn has_option(attributes: &[syn::Attribute], name: &str, option: &str) -> bool {
    let named = attributes
        .iter()
        .filter(|attribute| ends_in(attribute.path(), name));
    named
        .filter_map(|attribute| attribute.meta.require_list().ok())
        .any(|list| list.tokens.to_string() == option)
}

pub fn calling(attributes: &[syn::Attribute]) -> Calling {
    match attributes
        .iter()
        .any(|attribute| attribute.path().is_ident("track_caller"))
    {
        _ if is_intrinsic(attributes) => Calling::Intrinsic,
        true => Calling::Tracked,
        _ if has_option(attributes, "inline", "always") => Calling::Inlined,
        _ => Calling::Plain,
    }
}

impl Parser {
    /// Finds loop marks that are not on a `for`, and `#[cfg]`, which would take code away from the host alone.
    pub(super) fn check_attributes(&mut self, item: &syn::Item) {
        if self.errors.is_empty() {
            Checker(&mut self.errors).visit_item(item);
        }
    }
}

struct Checker<'a>(&'a mut Vec<Diagnostic>);

impl Visit<'_> for Checker<'_> {
    fn visit_expr_for_loop(&mut self, repeat: &syn::ExprForLoop) {
        repeat
            .attrs
            .iter()
            .filter(|attribute| loop_mark(attribute).is_none())
            .for_each(|attribute| self.visit_attribute(attribute));
        self.visit_pat(&repeat.pat);
        self.visit_expr(&repeat.expr);
        self.visit_block(&repeat.body);
    }

    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        if loop_mark(attribute).is_some() {
            let help = "put it on a `for`; everything else runs in order already";
            self.0.push(Diagnostic::new(
                span_of(attribute),
                "this attribute belongs on a `for` loop",
                help,
            ));
        } else if attribute.path().is_ident("cfg") || attribute.path().is_ident("cfg_attr") {
            let help = "put it on the whole item, and write one item for each case";
            self.0
                .push(refuse(span_of(attribute), "#[cfg] inside an item", help));
        }
        visit::visit_attribute(self, attribute);
    }
}
