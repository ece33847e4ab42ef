//! Functions, constants, structs and aliases.

use super::names::Meaning;
use super::refusals::{self, refuse};
use super::{Parser, name, span_of};
use crate::ast::{Function, Item, ItemKind, Path, PathRoot, Pattern, Type, TypeKind, Variant};
use crate::diagnostic::{Result, Span};

impl Parser {
    /// Items are visible in their whole block, so all are declared before any is read. Returns the first's index.
    pub(super) fn declare_items<'a>(&mut self, items: impl IntoIterator<Item = &'a syn::Item>) -> usize {
        let first = self.items.len();
        for item in items {
            if let syn::Item::Use(import) = item {
                let declared = self.declare_use(Vec::new(), &import.tree);
                self.recover(declared);
                continue;
            }
            if let Some(ident) = identifier(item) {
                self.scopes.declare(name(ident).text, Meaning::Item(self.items.len()));
            }
            self.items.push(None);
        }
        first
    }

    pub(super) fn define_items<'a>(&mut self, items: impl IntoIterator<Item = &'a syn::Item>, first: usize) {
        for (item, index) in items.into_iter().filter(|item| !matches!(item, syn::Item::Use(_))).zip(first..) {
            let outer = (std::mem::take(&mut self.targets), self.closure.take());
            let item = self.scoped(|parser| parser.item(item));
            self.items[index] = self.recover(item);
            (self.targets, self.closure) = outer;
        }
    }

    fn item(&mut self, item: &syn::Item) -> Result<Item> {
        let (ident, generics) = match item {
            syn::Item::Fn(it) => (&it.sig.ident, &it.sig.generics),
            syn::Item::Const(it) => (&it.ident, &it.generics),
            syn::Item::Struct(it) => (&it.ident, &it.generics),
            syn::Item::Type(it) => (&it.ident, &it.generics),
            syn::Item::Enum(it) => (&it.ident, &it.generics),
            _ => return Err(refuse_item(item)),
        };
        refusals::check_generics(generics)?;
        let kind = match item {
            syn::Item::Fn(function) => ItemKind::Function(self.function(&function.sig, &function.block)?),
            syn::Item::Const(it) => ItemKind::Const { ty: self.ty(&it.ty)?, value: self.expr(&it.expr)? },
            syn::Item::Type(alias) => ItemKind::Alias(self.ty(&alias.ty)?),
            syn::Item::Struct(it) => {
                ItemKind::Struct { fields: self.fields(&it.fields)?, derives_eq: derives(&it.attrs, "PartialEq") }
            }
            syn::Item::Enum(it) => {
                let variants = it.variants.iter().map(|variant| self.variant(variant)).collect::<Result<_>>()?;
                ItemKind::Enum { variants, derives_eq: derives(&it.attrs, "PartialEq") }
            }
            _ => return Err(refuse_item(item)),
        };
        Ok(Item { name: name(ident), kind, within: None })
    }

    fn fields(&mut self, fields: &syn::Fields) -> Result<Vec<(String, Type)>> {
        let named = fields.iter().zip(fields.members());
        named.map(|(field, member)| Ok((super::member_name(&member).text, self.ty(&field.ty)?))).collect()
    }

    fn variant(&mut self, variant: &syn::Variant) -> Result<Variant> {
        let discriminant = variant.discriminant.as_ref().map(|(_, value)| self.expr(value)).transpose()?;
        Ok(Variant { name: name(&variant.ident).text, fields: self.fields(&variant.fields)?, discriminant })
    }

    pub(super) fn function(&mut self, signature: &syn::Signature, block: &syn::Block) -> Result<Function> {
        refusals::check_generics(&signature.generics)?;
        if let Some(token) = signature.asyncness {
            return Err(refuse(token.span, "`async`", "remove it: a kernel without a result only queues work"));
        }
        if let syn::Safety::Unsafe(token) = signature.safety {
            return Err(refuse(token.span, "`unsafe`", "remove it: every access in a kernel is checked"));
        }
        let params = signature.inputs.iter().map(|input| self.parameter(input)).collect::<Result<_>>()?;
        let result = match &signature.output {
            syn::ReturnType::Type(_, ty) => self.ty(ty)?,
            syn::ReturnType::Default => Type { kind: TypeKind::Tuple(Vec::new()), span: signature.ident.span().into() },
        };
        Ok(Function { params, result, body: self.plain_block(block) })
    }

    fn parameter(&mut self, input: &syn::FnArg) -> Result<(Pattern, Type)> {
        let receiver = match input {
            syn::FnArg::Receiver(receiver) => receiver,
            syn::FnArg::Typed(typed) => {
                return Ok((self.pattern(&typed.pat)?, self.ty(&typed.ty)?));
            }
        };
        let span = Span::from(receiver.self_token.span);
        let owner = Type { kind: TypeKind::Path(Path { root: PathRoot::SelfType, member: None, span }), span };
        let ty = match &receiver.kind {
            syn::ReceiverKind::Reference(_, _, mutable) => {
                Type { kind: TypeKind::Ref { mutable: mutable.is_some(), target: Box::new(owner) }, span }
            }
            syn::ReceiverKind::Typed(_, ty) => self.ty(ty)?,
            _ => owner,
        };
        Ok((self.bind(&receiver.self_token.into(), receiver.mutability.is_some(), false), ty))
    }
}

pub fn identifier(item: &syn::Item) -> Option<&syn::Ident> {
    match item {
        syn::Item::Fn(it) => Some(&it.sig.ident),
        syn::Item::Const(it) => Some(&it.ident),
        syn::Item::Struct(it) => Some(&it.ident),
        syn::Item::Type(it) => Some(&it.ident),
        syn::Item::Enum(it) => Some(&it.ident),
        syn::Item::Static(it) => Some(&it.ident),
        _ => None,
    }
}

/// Whether a `#[derive]` among the attributes names this trait.
pub fn derives(attributes: &[syn::Attribute], name: &str) -> bool {
    let lists =
        attributes.iter().filter(|it| it.path().is_ident("derive")).filter_map(|it| it.meta.require_list().ok());
    lists.flat_map(|list| list.tokens.clone()).any(|token| token.to_string() == name)
}

fn refuse_item(item: &syn::Item) -> crate::diagnostic::Diagnostic {
    match item {
        syn::Item::Trait(it) => refusals::traits(it.trait_token.span.into()),
        syn::Item::Static(it) => refuse(it.static_token.span, "a `static`", "use a `const`, or pass a buffer"),
        syn::Item::Impl(it) => {
            refuse(it.impl_token.span, "an `impl` on its own", "put it and its struct into one #[device] mod")
        }
        syn::Item::Mod(it) => refuse(it.mod_token.span, "a module here", "mark an inline module, or each item in it"),
        _ => refuse(
            span_of(item),
            "this kind of item",
            "#[device] marks a `fn`, `struct`, `enum`, `const`, `type` or `mod`",
        ),
    }
}
