//! Functions, constants, structs and aliases.

use super::attributes::{calling, has_option, is_intrinsic};
use super::names::Meaning;
use super::refusals::refuse;
use super::{Parser, name, span_of};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{
    Calling, Function, Item, ItemKind, PathRoot, Pattern, Type, TypeKind, Variant,
};
use crate::types::Derives;

impl Parser {
    /// Items are visible in their whole block, so all are declared before any is read. Returns the first's index.
    pub(super) fn declare_items<'a>(
        &mut self,
        items: impl IntoIterator<Item = &'a syn::Item>,
    ) -> usize {
        let first = self.items.len();
        for item in items {
            if let syn::Item::Use(import) = item {
                let declared = self.declare_use(Vec::new(), &import.tree);
                self.recover(declared);
                continue;
            }
            if let Some(ident) = identifier(item) {
                self.scopes
                    .declare(name(ident).text, Meaning::Item(self.items.len()));
            }
            self.items.push(None);
        }
        first
    }

    pub(super) fn define_items<'a>(
        &mut self,
        items: impl IntoIterator<Item = &'a syn::Item>,
        first: usize,
    ) {
        for (item, index) in items
            .into_iter()
            .filter(|item| !matches!(item, syn::Item::Use(_)))
            .zip(first..)
        {
            let outer = (std::mem::take(&mut self.targets), self.closure.take());
            let item = self
                .with_generics(0, |parser| parser.item(item, index))
                .map(|((ident, kind), generics)| Item {
                    name: name(ident),
                    kind,
                    generics,
                    within: None,
                    is_required: false,
                });
            self.items[index] = self.recover(item);
            (self.targets, self.closure) = outer;
        }
    }

    fn item<'a>(
        &mut self,
        item: &'a syn::Item,
        position: usize,
    ) -> Result<(&'a syn::Ident, ItemKind)> {
        Ok(match item {
            syn::Item::Fn(function) => (
                &function.sig.ident,
                ItemKind::Function(self.function(
                    &function.sig,
                    Some(&function.block),
                    calling(&function.attrs),
                )?),
            ),
            syn::Item::Const(constant) => (
                &constant.ident,
                ItemKind::Const {
                    ty: self.ty(&constant.ty)?,
                    value: self.expr(&constant.expr)?,
                },
            ),
            syn::Item::Type(alias) => {
                self.declare_generics(&alias.generics)?;
                (
                    &alias.ident,
                    ItemKind::Alias(if is_intrinsic(&alias.attrs) {
                        self.intrinsic_type(alias)
                    } else {
                        self.ty(&alias.ty)?
                    }),
                )
            }
            syn::Item::Struct(record) => {
                self.declare_generics(&record.generics)?;
                (
                    &record.ident,
                    ItemKind::Struct {
                        fields: self.fields(&record.fields)?,
                        derives: derived(&record.attrs),
                    },
                )
            }
            syn::Item::Enum(choice) => {
                self.declare_generics(&choice.generics)?;
                let variants = choice
                    .variants
                    .iter()
                    .map(|variant| self.variant(variant))
                    .collect::<Result<_>>()?;
                (
                    &choice.ident,
                    ItemKind::Enum {
                        variants,
                        derives: derived(&choice.attrs),
                    },
                )
            }
            syn::Item::Trait(declared) => self
                .trait_block(declared, position)
                .map(|()| (&declared.ident, ItemKind::Trait))?,
            _ => return Err(refuse_item(item)),
        })
    }

    /// `Elements<T>` is a slice that owns its buffer. The others are for the host alone.
    fn intrinsic_type(&mut self, alias: &syn::ItemType) -> Type {
        let span = alias.ident.span().into();
        let kind = match alias.ident == "Elements" {
            true => TypeKind::Slice(self.plain_type(PathRoot::Param(0), span).into()),
            false => TypeKind::Tuple(Vec::new()),
        };
        Type { kind, span }
    }

    fn fields(&mut self, fields: &syn::Fields) -> Result<Vec<(String, Type)>> {
        let named = fields.iter().zip(fields.members());
        named
            .map(|(field, member)| Ok((super::member_name(&member).text, self.ty(&field.ty)?)))
            .collect()
    }

    fn variant(&mut self, variant: &syn::Variant) -> Result<Variant> {
        let discriminant = variant
            .discriminant
            .as_ref()
            .map(|(_, value)| self.expr(value))
            .transpose()?;
        let is_default = variant
            .attrs
            .iter()
            .any(|attribute| attribute.path().is_ident("default"));
        Ok(Variant {
            name: name(&variant.ident).text,
            fields: self.fields(&variant.fields)?,
            discriminant,
            is_default,
        })
    }

    pub(super) fn function(
        &mut self,
        signature: &syn::Signature,
        block: Option<&syn::Block>,
        calling: Calling,
    ) -> Result<Function> {
        self.declare_generics(&signature.generics)?;
        if let Some(token) = signature.asyncness {
            return Err(refuse(
                token.span,
                "`async`",
                "remove it: a kernel without a result only queues work",
            ));
        }
        if let syn::Safety::Unsafe(token) = signature.safety {
            return Err(refuse(
                token.span,
                "`unsafe`",
                "remove it: every access in a kernel is checked",
            ));
        }
        check_no_placeholder(signature)?;
        self.in_parameter = true;
        let params = signature
            .inputs
            .iter()
            .map(|input| self.parameter(input))
            .collect::<Result<_>>();
        self.in_parameter = false;
        let params = params?;
        let result = match &signature.output {
            syn::ReturnType::Type(_, ty) => self.ty(ty)?,
            syn::ReturnType::Default => Type {
                kind: TypeKind::Tuple(Vec::new()),
                span: signature.ident.span().into(),
            },
        };
        let body = match block.filter(|_| calling != Calling::Intrinsic) {
            Some(block) => self.plain_block(block),
            None => self.nothing(&signature.ident),
        };
        Ok(Function {
            params,
            result,
            body,
            calling,
        })
    }

    fn parameter(&mut self, input: &syn::FnArg) -> Result<(Pattern, Type)> {
        let receiver = match input {
            syn::FnArg::Receiver(receiver) => receiver,
            syn::FnArg::Typed(typed) => {
                return Ok((self.pattern(&typed.pat)?, self.ty(&typed.ty)?));
            }
        };
        let span = Span::from(receiver.self_token.span);
        let owner = self.plain_type(PathRoot::SelfType, span);
        let ty = match &receiver.kind {
            syn::ReceiverKind::Reference(_, _, mutable) => Type {
                kind: TypeKind::Ref {
                    mutable: mutable.is_some(),
                    target: Box::new(owner),
                },
                span,
            },
            syn::ReceiverKind::Typed(_, ty) => self.ty(ty)?,
            _ => owner,
        };
        Ok((
            self.bind(
                &receiver.self_token.into(),
                receiver.mutability.is_some(),
                false,
            ),
            ty,
        ))
    }
}

pub fn identifier(item: &syn::Item) -> Option<&syn::Ident> {
    match item {
        syn::Item::Fn(item) => Some(&item.sig.ident),
        syn::Item::Const(item) => Some(&item.ident),
        syn::Item::Struct(item) => Some(&item.ident),
        syn::Item::Type(item) => Some(&item.ident),
        syn::Item::Enum(item) => Some(&item.ident),
        syn::Item::Trait(item) => Some(&item.ident),
        syn::Item::Static(item) => Some(&item.ident),
        _ => None,
    }
}

/// Whether a `#[derive]` among the attributes names this trait.
pub fn derives(attributes: &[syn::Attribute], name: &str) -> bool {
    let lists = attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("derive"))
        .filter_map(|attribute| attribute.meta.require_list().ok());
    lists
        .flat_map(|list| list.tokens.clone())
        .any(|token| token.to_string() == name)
}

fn derived(attributes: &[syn::Attribute]) -> Derives {
    let is_pod = has_option(attributes, "device", "pod");
    let inlines = is_intrinsic(attributes);
    let [eq, ord, clone, default, debug] = ["PartialEq", "PartialOrd", "Clone", "Default", "Debug"]
        .map(|name| derives(attributes, name));
    Derives {
        eq,
        ord,
        clone: clone || is_pod,
        default,
        debug,
        inlines,
    }
}

fn refuse_item(item: &syn::Item) -> crate::diagnostic::Diagnostic {
    match item {
        syn::Item::Static(item) => refuse(
            item.static_token.span,
            "a `static`",
            "use a `const`, or pass a buffer",
        ),
        syn::Item::Impl(block) => refuse(
            block.impl_token.span,
            "an `impl` on its own",
            "put it into the #[device] mod that holds its type or trait",
        ),
        syn::Item::Mod(module) => refuse(
            module.mod_token.span,
            "a module here",
            "mark an inline module, or each item in it",
        ),
        _ => refuse(
            span_of(item),
            "this kind of item",
            "#[device] marks a `fn`, `struct`, `enum`, `const`, `type`, `trait` or `mod`",
        ),
    }
}

/// A caller and the body could each take a `_` for another type.
fn check_no_placeholder(signature: &syn::Signature) -> Result<()> {
    struct Find(Result<()>);

    impl syn::visit::Visit<'_> for Find {
        fn visit_type_infer(&mut self, infer: &syn::TypeInfer) {
            self.0 = Err(Diagnostic::reported_elsewhere(
                infer.underscore_token.span,
                "a signature cannot have `_`",
            ));
        }
    }

    let mut find = Find(Ok(()));
    syn::visit::visit_signature(&mut find, signature);
    find.0
}
