//! What paths and written types mean, and the types of items.

use std::rc::Rc;

use super::{Assumption, Def, Origin, Signature, Unit, UnitId, World, invalid};
use crate::ast::{self, ItemKind, Name, Path, PathRoot, TypeKind};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::types::{Struct, Ty, Variant};
use crate::{library, limits, parse};

/// What a path stands for.
pub enum Named {
    /// A function or a constant.
    Def(Def),
    Type(Ty),
    /// A variant of an enum, or of an `Option` of some type, by its index.
    Variant(Option<Ty>, u32),
    /// `T::from`.
    From(Ty),
    Function(FreeFunction),
    /// An unmarked constant. Only rustc knows its type and value.
    Plain(UnitId, usize),
}

/// The unmarked functions that are understood.
#[derive(Clone, PartialEq)]
pub enum FreeFunction {
    /// `vec2`, `mat3` and the like.
    Constructor(Ty),
    Min,
    Max,
    Swap,
}

fn free_function(name: &str) -> Option<FreeFunction> {
    Some(match name {
        "min" => FreeFunction::Min,
        "max" => FreeFunction::Max,
        "swap" => FreeFunction::Swap,
        _ if name.contains(char::is_uppercase) => return None,
        _ => {
            let capitals = if name.starts_with(['v', 'm']) { 1 } else { 2 };
            let (start, rest) = name.split_at_checked(capitals)?;
            FreeFunction::Constructor(Ty::glam(&(start.to_uppercase() + rest))?)
        }
    })
}

impl World {
    pub fn marked(&mut self, id: UnitId, used_at: Span) -> Result<Def> {
        if let Some(def) = self.units.get(&id) {
            return Ok(def.clone());
        }
        let tokens = self.sources.get(&id).and_then(|source| source.tokens.clone());
        let tokens = tokens.ok_or_else(|| Diagnostic::reported_elsewhere(used_at, "this item has an error"))?;
        let def =
            Def { unit: Rc::new(Unit { ast: parse::checked_unit(tokens)?, origin: Origin::Marked(id) }), index: 0 };
        Ok(self.units.entry(id).or_insert(def).clone())
    }

    /// A method, associated function or associated constant.
    pub fn member(&mut self, owner: &Ty, name: &Name) -> Result<Def> {
        if let Some(def) = self.inherent(owner, &name.text, name.span)? {
            return Ok(def);
        }
        let key = (owner.clone(), name.text.clone());
        if !self.built_ins.contains_key(&key) {
            let def = library::find(owner, &name.text).map(|found| {
                let tokens = found.source.parse().map_err(|error| invalid(name.span, error))?;
                let origin = Origin::BuiltIn { owner: owner.clone(), meaning: found.meaning };
                Ok(Def { unit: Rc::new(Unit { ast: parse::checked_unit(tokens)?, origin }), index: 0 })
            });
            self.built_ins.insert(key.clone(), def.transpose()?);
        }
        self.built_ins[&key].clone().ok_or_else(|| no_member(owner, name))
    }

    pub fn resolve(&mut self, within: &Def, path: &Path) -> Result<Named> {
        let root = match (path.root, &within.unit.origin) {
            (PathRoot::Scalar(scalar), _) => Named::Type(Ty::Scalar(scalar)),
            (PathRoot::OptionVariant(variant), _) => Named::Variant(None, variant),
            (PathRoot::Item(index), _) => self.named(within.sibling(index))?,
            (PathRoot::SelfType, Origin::BuiltIn { owner, .. }) => Named::Type(owner.clone()),
            (PathRoot::SelfType, Origin::Marked(_)) => {
                match path.member.as_ref().and_then(|it| within.neighbour(&it.text)) {
                    Some(neighbour) => return self.named(neighbour),
                    None => Named::Type(self.owner(within, path.span)?),
                }
            }
            (PathRoot::Import(index), Origin::BuiltIn { owner, .. }) => {
                let name = &within.unit.ast.imports[index].name.text;
                Named::Type(library::type_named(name, owner).ok_or_else(|| invalid(path.span, name))?)
            }
            (PathRoot::Import(index), &Origin::Marked(id)) => match self.sources[&id].imports.get(index) {
                Some(&Some((unit, item))) => {
                    self.marked(unit, path.span).and_then(|it| self.named(it.sibling(item)))?
                }
                _ => self.unmarked(id, index, &within.unit.ast.imports[index])?,
            },
        };
        match (root, &path.member) {
            (Named::Type(ty), Some(member)) if member.text == "from" && !matches!(ty, Ty::Struct(_)) => {
                Ok(Named::From(ty))
            }
            (Named::Type(ty), Some(member)) => match ty.variants().iter().position(|it| it.name == member.text) {
                Some(variant) => Ok(Named::Variant(Some(ty), variant as u32)),
                None => self.member(&ty, member).map(Named::Def),
            },
            (root, _) => Ok(root),
        }
    }

    fn named(&mut self, def: Def) -> Result<Named> {
        match def.item().kind {
            ItemKind::Function(_) | ItemKind::Const { .. } => Ok(Named::Def(def)),
            _ => self.defined_type(&def).map(Named::Type),
        }
    }

    fn unmarked(&mut self, id: UnitId, index: usize, import: &ast::Import) -> Result<Named> {
        let name = &import.name;
        if let Some(ty) = Ty::glam(&name.text).filter(|_| import.is_type) {
            self.assume(id, index, Assumption::GlamType(name.text.clone()));
            return Ok(Named::Type(ty));
        }
        if let Some(function) = free_function(&name.text).filter(|_| import.called) {
            self.assume(id, index, Assumption::Function(function.clone()));
            return Ok(Named::Function(function));
        }
        if import.is_type || import.called {
            let message = format!("`{}` is not marked #[device]", name.text);
            let foreign =
                ["std", "core", "glam"].iter().any(|root| import.path.to_string().split(' ').any(|it| it == *root));
            let help = if foreign {
                "write a #[device] item that does the same"
            } else {
                "put #[device] on its definition, so kernels can see it"
            };
            let unmarked = Diagnostic::new(name.span, message, help);
            return Err(parse::unsupported_type(name).unwrap_or(unmarked));
        }
        Ok(Named::Plain(id, index))
    }

    pub(super) fn assume(&mut self, id: UnitId, index: usize, assumption: Assumption) {
        let entry = (id, index, assumption);
        if !self.assumptions.contains(&entry) {
            self.assumptions.push(entry);
        }
    }

    /// `infer` supplies the type of each `_`.
    pub(super) fn written_type(&mut self, within: &Def, ty: &ast::Type, infer: &mut dyn FnMut() -> Ty) -> Result<Ty> {
        let mut inner = |world: &mut World, ty| world.written_type(within, ty, infer);
        let resolved = match &ty.kind {
            TypeKind::Infer => infer(),
            TypeKind::Ref { target, .. } => Ty::Ref(inner(self, target)?.into()),
            TypeKind::Option(payload) => Ty::Option(inner(self, payload)?.into()),
            TypeKind::Slice(element) => Ty::Slice(inner(self, element)?.into()),
            TypeKind::Array(element, len) => Ty::Array(inner(self, element)?.into(), self.length(within, len)?),
            TypeKind::Tuple(parts) => Ty::Tuple(parts.iter().map(|part| inner(self, part)).collect::<Result<_>>()?),
            TypeKind::Path(path) => self.type_at(within, path)?,
        };
        check_size(&resolved, ty.span)?;
        Ok(resolved)
    }

    pub(super) fn type_at(&mut self, within: &Def, path: &Path) -> Result<Ty> {
        match self.resolve(within, path)? {
            Named::Type(ty) => Ok(ty),
            _ => Err(invalid(path.span, "this is not a type")),
        }
    }

    pub(super) fn complete_type(&mut self, within: &Def, ty: &ast::Type) -> Result<Ty> {
        self.written_type(within, ty, &mut Ty::unit)
    }

    /// The type that a struct or alias defines, or that a constant has.
    pub fn defined_type(&mut self, def: &Def) -> Result<Ty> {
        if let Some(ty) = self.types.get(def) {
            return Ok(ty.clone());
        }
        let name = &def.item().name;
        let ty = self.nested(name.span, |world| match &def.item().kind {
            ItemKind::Alias(ty) | ItemKind::Const { ty, .. } => world.complete_type(def, ty),
            ItemKind::Function(_) => Err(super::expr::as_value(name.span)),
            ItemKind::Struct { fields, derives_eq } => {
                let fields = fields.iter().map(|(name, ty)| Ok((name.clone(), world.field_type(def, ty)?)));
                let fields = fields.collect::<Result<_>>()?;
                Ok(world.new_type(def, fields, Vec::new(), *derives_eq))
            }
            ItemKind::Enum { variants, derives_eq } => world.enumeration(def, variants, *derives_eq),
        })?;
        check_size(&ty, name.span)?;
        Ok(self.types.entry(def.clone()).or_insert(ty).clone())
    }

    fn enumeration(&mut self, def: &Def, written: &[ast::Variant], derives_eq: bool) -> Result<Ty> {
        let (mut parts, mut variants) = (vec![("variant".into(), Ty::U32)], Vec::<Variant>::new());
        for ast::Variant { name, fields, discriminant } in written {
            let discriminant = match discriminant {
                Some(value) => self.discriminant(def, value)?,
                None => variants.last().map_or(0, |before| before.discriminant.wrapping_add(1)),
            };
            let indices = fields.iter().map(|(field, _)| field.clone()).zip(parts.len() as u32..).collect();
            variants.push(Variant { name: name.clone(), discriminant, fields: indices });
            for (field, ty) in fields {
                parts.push((format!("{name}_{field}"), self.field_type(def, ty)?));
            }
        }
        Ok(self.new_type(def, parts, variants, derives_eq))
    }

    fn new_type(&mut self, def: &Def, parts: Vec<(String, Ty)>, variants: Vec<Variant>, derives_eq: bool) -> Ty {
        let ty = Ty::Struct(Rc::new(Struct::new(def.item().name.text.clone(), parts, variants, derives_eq)));
        self.homes.insert(ty.clone(), def.clone());
        ty
    }

    fn field_type(&mut self, within: &Def, written: &ast::Type) -> Result<Ty> {
        let ty = self.complete_type(within, written)?;
        let message = format!("a #[device] struct cannot hold `{ty}`");
        ty.is_data().then_some(ty).ok_or_else(|| Diagnostic::new(written.span, message, "pass it as its own argument"))
    }

    pub fn signature(&mut self, def: &Def, used_at: Span) -> Result<Rc<Signature>> {
        if let Some(signature) = self.signatures.get(def) {
            return Ok(signature.clone());
        }
        let function = def.function().ok_or_else(|| invalid(used_at, "this is not a function"))?;
        let params = function.params.iter().map(|(_, ty)| self.complete_type(def, ty)).collect::<Result<_>>()?;
        let signature = Rc::new(Signature { params, result: self.complete_type(def, &function.result)? });
        Ok(self.signatures.entry(def.clone()).or_insert(signature).clone())
    }

    /// Guards the recursion through definitions, which in invalid Rust may be circular.
    pub(super) fn nested<T>(&mut self, span: Span, work: impl FnOnce(&mut World) -> Result<T>) -> Result<T> {
        self.depth += 1;
        let result = if self.depth > limits::NESTING { Err(parse::too_deep(span)) } else { work(self) };
        self.depth -= 1;
        result
    }
}

pub(super) fn check_size(ty: &Ty, span: Span) -> Result<()> {
    match ty {
        Ty::Array(_, 0) => Err(Diagnostic::new(span, "a kernel cannot use an array of length 0", "leave it out")),
        _ if ty.words() > limits::VALUE_WORDS => {
            let message = format!("`{ty}` holds more than the {} scalars that one value may", limits::VALUE_WORDS);
            Err(Diagnostic::new(span, message, "keep the data in a buffer, and take it as a slice"))
        }
        _ => Ok(()),
    }
}

fn no_member(owner: &Ty, name: &Name) -> Diagnostic {
    let similar = |known: &&str| known.contains(&name.text) || name.text.ends_with(&format!("_{known}"));
    let help = match (owner, library::names(owner).filter(similar).min_by_key(|known| known.len())) {
        (Ty::Slice(_) | Ty::Array(..), _) => "write it with indices, or in a `for` loop".into(),
        (Ty::Iter(_), _) => "write a `for` loop".into(),
        (Ty::Option(_), _) => "use `match`".into(),
        (Ty::Struct(_), _) => super::impls::IMPL_HELP.into(),
        (_, Some(known)) => format!("there is `{known}`; or write it as a #[device] function"),
        (_, None) => "write it as a #[device] function".into(),
    };
    Diagnostic::new(name.span, format!("a kernel cannot use `{}` of `{owner}`", name.text), help)
}
