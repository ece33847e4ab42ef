//! Written types, the types of items, and the instances of generic items.

use std::rc::Rc;

use super::body::Checker;
use super::operators::Deferred;
use super::{Def, Named, Signature, World, invalid};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{self, Bound, ItemKind, Type, TypeKind};
use crate::limits;
use crate::types::{Definition, Derives, Struct, Ty, Variant};

impl World {
    /// The type that a struct or alias defines, or that a constant has.
    pub fn defined_type(&mut self, def: &Def) -> Result<Ty> {
        let mut checker = Checker::new(self, def);
        let ty = checker.defined_type(def)?;
        checker.settle().map(|()| checker.unknowns.deep(&ty))
    }

    pub fn signature(&mut self, def: &Def, used_at: Span) -> Result<Rc<Signature>> {
        if let Some(signature) = self.signatures.get(def) {
            return Ok(signature.clone());
        }
        let mut checker = Checker::new(self, def);
        let Signature { params, result } = checker.signature(def, used_at)?;
        checker.settle()?;
        let params = params
            .iter()
            .map(|param| checker.unknowns.deep(param))
            .collect();
        let signature = Rc::new(Signature {
            params,
            result: checker.unknowns.deep(&result),
        });
        Ok(self
            .signatures
            .entry(def.clone())
            .or_insert(signature)
            .clone())
    }

    /// The kernel itself, or each instance that it names.
    pub fn instances(&mut self, kernel: &Def) -> Result<Vec<Def>> {
        let listed = &kernel.unit.ast.options.instances;
        let mut checker = Checker::new(self, kernel);
        let instance = |arguments: &Vec<Type>| {
            let def = checker.instantiate(
                kernel,
                Vec::new(),
                arguments,
                false,
                kernel.item().name.span,
            )?;
            Ok(checker.resolved(&def))
        };
        if listed.is_empty() {
            Ok(vec![kernel.clone()])
        } else {
            listed.iter().map(instance).collect()
        }
    }
}

impl Checker<'_> {
    pub fn written(&mut self, ty: &Type) -> Result<Ty> {
        let resolved = match &ty.kind {
            TypeKind::Infer => self.fresh(ty.span),
            TypeKind::Ref { target, .. } => Ty::Ref(self.written(target)?.into()),
            TypeKind::Option(payload) => Ty::Option(self.written(payload)?.into()),
            TypeKind::Slice(element) => Ty::Slice(self.written(element)?.into()),
            TypeKind::Vec(element) => Ty::Vec(self.written(element)?.into()),
            TypeKind::Iter(item) => Ty::Iter(self.written(item)?.into()),
            TypeKind::Array(element, len) => self
                .written(element)
                .and_then(|element| self.array(element, len))?,
            TypeKind::Tuple(parts) => Ty::Tuple(self.all_written(parts)?.into()),
            TypeKind::Closure(parts) => Ty::Closure(self.all_written(parts)?.into()),
            TypeKind::Const(value) => self.constant_argument(value)?,
            TypeKind::Path(path) => match self.resolve(path, true)? {
                Named::Type(ty) => ty,
                Named::Def(def) if def.function().is_none() => {
                    Ty::Const(self.value_of(&def, path.span)?.into())
                }
                _ => return Err(invalid(path.span, "this is not a type")),
            },
        };
        if !self.is_sampling {
            check_size(&resolved, ty.span)?;
        }
        Ok(resolved)
    }

    pub fn all_written(&mut self, types: &[Type]) -> Result<Vec<Ty>> {
        types.iter().map(|ty| self.written(ty)).collect()
    }

    /// Gives an item its arguments: those that are `known`, then those that are `written`, then defaults or unknowns.
    pub fn instantiate(
        &mut self,
        def: &Def,
        mut known: Vec<Ty>,
        written: &[Type],
        by_default: bool,
        span: Span,
    ) -> Result<Def> {
        known.extend(self.all_written(written)?);
        known.truncate(def.params().count());
        for param in def.params().skip(known.len()) {
            known.push(match param.default.as_ref().filter(|_| by_default) {
                Some(default) => self.within(&def.with(known.clone()), span, |checker| {
                    checker.written(default)
                })?,
                None => self.fresh(span),
            });
        }
        let def = def.with(known);
        self.within(&def, span, |checker| {
            def.bounds()
                .try_for_each(|(subject, bound)| checker.impose(subject, bound, span))
        })?;
        Ok(def)
    }

    fn impose(&mut self, subject: &Type, bound: &Bound, span: Span) -> Result<()> {
        let subject = self.written(subject)?;
        match bound {
            Bound::Closure(closure) => self
                .written(closure)
                .and_then(|found| self.unknowns.unify(&subject, &found, span)),
            Bound::Yields(item) => self.written(item).and_then(|item| {
                self.defer(Deferred::Items {
                    of: subject,
                    item,
                    span,
                })
            }),
            Bound::Trait(path) => {
                let marked = self.world.marked_at(&self.def, path)?;
                self.bounded.push((subject, marked, span));
                Ok(())
            }
        }
    }

    pub fn signature(&mut self, def: &Def, used_at: Span) -> Result<Signature> {
        let function = def
            .function()
            .ok_or_else(|| invalid(used_at, "this is not a function"))?;
        self.within(def, used_at, |checker| {
            let params = function
                .params
                .iter()
                .map(|(_, ty)| checker.written(ty))
                .collect::<Result<_>>()?;
            Ok(Signature {
                params,
                result: checker.written(&function.result)?,
            })
        })
    }

    pub fn defined_type(&mut self, def: &Def) -> Result<Ty> {
        if let Some(ty) = self.world.types.get(def) {
            return Ok(ty.clone());
        }
        let name = &def.item().name;
        let ty = self.within(def, name.span, |checker| match &def.item().kind {
            ItemKind::Alias(ty) | ItemKind::Const { ty, .. } => checker.written(ty),
            ItemKind::Struct { fields, derives } => {
                let fields = fields
                    .iter()
                    .map(|(name, ty)| Ok((name.clone(), checker.written(ty)?)));
                let fields = fields.collect::<Result<_>>()?;
                Ok(checker.new_type(fields, Vec::new(), *derives))
            }
            ItemKind::Enum { variants, derives } => checker.enumeration(variants, *derives),
            ItemKind::Function(_) | ItemKind::Trait => {
                Err(invalid(name.span, "this is not a type"))
            }
        })?;
        if !self.is_sampling {
            check_size(&ty, name.span)?;
        }
        // A `_` belongs to this checker, and is no part of a valid item.
        if def.arguments.is_empty() && ty.is_data() && !self.is_sampling {
            self.world.types.insert(def.clone(), ty.clone());
        }
        Ok(ty)
    }

    fn enumeration(&mut self, written: &[ast::Variant], derives: Derives) -> Result<Ty> {
        let mut parts = vec![("variant".into(), Ty::U32)];
        let mut variants = Vec::<Variant>::new();
        for ast::Variant {
            name,
            fields,
            discriminant,
            is_default,
        } in written
        {
            let discriminant = match discriminant {
                Some(value) => self.signed(value)?,
                None => variants
                    .last()
                    .map_or(0, |before| before.discriminant.wrapping_add(1)),
            };
            let indices = fields
                .iter()
                .map(|(field, _)| field.clone())
                .zip(parts.len() as u32..)
                .collect();
            variants.push(Variant {
                name: name.clone(),
                discriminant,
                fields: indices,
                is_default: *is_default,
            });
            for (field, ty) in fields {
                parts.push((format!("{name}_{field}"), self.written(ty)?));
            }
        }
        Ok(self.new_type(parts, variants, derives))
    }

    fn new_type(
        &mut self,
        parts: Vec<(String, Ty)>,
        variants: Vec<Variant>,
        derives: Derives,
    ) -> Ty {
        let define = || {
            Rc::new(Definition {
                name: self.def.item().name.text.clone(),
                variants,
                derives,
            })
        };
        let definition = self
            .world
            .definitions
            .entry(self.def.with([]))
            .or_insert_with(define)
            .clone();
        Struct::instance(definition, self.def.arguments.to_vec(), parts)
    }
}

pub(super) fn check_size(ty: &Ty, span: Span) -> Result<()> {
    match ty {
        Ty::Array(_, 0) => Err(Diagnostic::new(
            span,
            "a kernel cannot use an array of length 0",
            "leave it out",
        )),
        _ if ty.words() > limits::VALUE_WORDS => {
            let message = format!(
                "`{ty}` holds more than the {} scalars that one value may",
                limits::VALUE_WORDS
            );
            Err(Diagnostic::new(
                span,
                message,
                "keep the data in a buffer, and take it as a slice",
            ))
        }
        _ => Ok(()),
    }
}
