//! What a path means.

use super::body::Checker;
use super::members::not_of_std;
use super::{Assumption, Def, Origin, UnitId, World, invalid};
use crate::diagnostic::{Diagnostic, Result};
use crate::frontend::ast::{Import, ItemKind, Name, Path, PathRoot, Type};
use crate::frontend::{builtins, parse};
use crate::types::Ty;

#[derive(Clone)]
pub enum Named {
    /// A function or a constant.
    Def(Def),
    Type(Ty),
    /// A variant of an enum, or of an `Option` of some type, by its index.
    Variant(Option<Ty>, u32),
    Trait(Def),
    /// A trait that is not marked.
    Foreign,
    /// `T::from`.
    From(Ty),
    /// `T::default`.
    Default(Ty),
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
    Replace,
    FromFn,
    FetchAdd,
    Exchange,
}

fn free_function(name: &str) -> Option<FreeFunction> {
    Some(match name {
        "min" => FreeFunction::Min,
        "max" => FreeFunction::Max,
        "swap" => FreeFunction::Swap,
        "replace" => FreeFunction::Replace,
        "from_fn" => FreeFunction::FromFn,
        "fetch_add" => FreeFunction::FetchAdd,
        "exchange" => FreeFunction::Exchange,
        _ if name.contains(char::is_uppercase) => return None,
        _ => {
            let capitals = if name.starts_with(['v', 'm']) { 1 } else { 2 };
            let (start, rest) = name.split_at_checked(capitals)?;
            FreeFunction::Constructor(Ty::glam(&(start.to_uppercase() + rest))?)
        }
    })
}

impl Checker<'_> {
    /// Resolves a path of the body being checked, and keeps the result for the builder.
    pub fn named(&mut self, path: &Path) -> Result<Named> {
        let named = self.resolve(path, false)?;
        self.body.paths.insert(path.id, named.clone());
        Ok(named)
    }

    /// Generic arguments that are left out are inferred, except `in_type`, where they take their defaults.
    pub fn resolve(&mut self, path: &Path, in_type: bool) -> Result<Named> {
        let qualifier = path
            .qualifier
            .as_ref()
            .map(|ty| self.written(ty))
            .transpose()?;
        let root = match path.root {
            PathRoot::Implied => {
                Named::Type(qualifier.clone().unwrap_or_else(|| self.fresh(path.span)))
            }
            _ => self.root(path, in_type)?,
        };
        let Some((name, arguments)) = &path.member else {
            return Ok(root);
        };
        match root {
            Named::Type(owner) if in_type => {
                self.associated_type(path, &owner, name).map(Named::Type)
            }
            Named::Type(owner) => {
                let outer = std::mem::replace(&mut self.site, path.id.0);
                let named = self.named_member(owner, name, arguments, path.of_std_trait);
                self.site = outer;
                named
            }
            Named::Trait(of) => {
                let owner = qualifier.unwrap_or_else(|| self.fresh(path.span));
                match self.world.trait_member(&of, &name.text) {
                    Some(_) if in_type => self.associated_type(path, &owner, name).map(Named::Type),
                    Some(member) => self
                        .of_trait(&member, &owner, &path.arguments, arguments, path.span)
                        .map(Named::Def),
                    None => Err(invalid(name.span, "the trait has no such member")),
                }
            }
            other => Ok(other),
        }
    }

    fn root(&mut self, path: &Path, in_type: bool) -> Result<Named> {
        let def = self.def.clone();
        let item = match (path.root, &def.unit.origin) {
            (PathRoot::Scalar(scalar), _) => return Ok(Named::Type(Ty::Scalar(scalar))),
            (PathRoot::OptionVariant(variant), _) => return Ok(Named::Variant(None, variant)),
            (PathRoot::Param(index), _) => {
                return def
                    .arguments
                    .get(index)
                    .cloned()
                    .map(Named::Type)
                    .ok_or_else(|| invalid(path.span, "no such parameter"));
            }
            (PathRoot::SelfType, Origin::BuiltIn { owner, .. }) => {
                return Ok(Named::Type(owner.clone()));
            }
            (PathRoot::SelfType, _) if def.declaration().is_some() && !def.arguments.is_empty() => {
                return Ok(Named::Type(def.arguments[0].clone()));
            }
            (PathRoot::SelfType | PathRoot::Implied, _) => {
                return self.owner(&def, path.span).map(Named::Type);
            }
            (PathRoot::Item(index), _) => def.sibling(index),
            (PathRoot::Import(index), origin) => match self.world.marked_at(&def, path)? {
                Some(item) => item,
                None => return self.unmarked(origin, index, &def.unit.ast.imports[index]),
            },
        };
        if let ItemKind::Trait = item.item().kind {
            return Ok(Named::Trait(item));
        }
        let item = self.instantiate(&item, Vec::new(), &path.arguments, in_type, path.span)?;
        match item.item().kind {
            ItemKind::Function(_) | ItemKind::Const { .. } => Ok(Named::Def(item)),
            _ => self.defined_type(&item).map(Named::Type),
        }
    }

    fn named_member(
        &mut self,
        owner: Ty,
        name: &Name,
        arguments: &[Type],
        of_std_trait: bool,
    ) -> Result<Named> {
        let variant = self
            .unknowns
            .shallow(&owner)
            .variants()
            .iter()
            .position(|variant| variant.name == name.text);
        Ok(match (variant, name.text.as_str()) {
            (Some(variant), _) => Named::Variant(Some(owner), variant as u32),
            (_, "from" | "default") if of_std_trait || !self.has_own(&owner, name) => {
                if name.text == "from" {
                    return Ok(Named::From(owner));
                } else if !of_std_trait {
                    self.claim_of_std(std::slice::from_ref(&owner), name, "default::Default");
                }
                Named::Default(owner)
            }
            _ => match self.member(&owner, name, arguments, None)? {
                def if of_std_trait && def.is_marked() => return Err(not_of_std(name)),
                def => Named::Def(def),
            },
        })
    }

    fn unmarked(&mut self, origin: &Origin, index: usize, import: &Import) -> Result<Named> {
        let name = &import.name;
        if let Origin::BuiltIn { owner, .. } = origin
            && let Some(ty) = builtins::type_named(&name.text, owner)
        {
            return Ok(Named::Type(ty));
        }
        let assumption = assumption(import);
        if let (
            Origin::Marked(id),
            Some(assumption @ (Assumption::Type(_) | Assumption::Function(_))),
        ) = (origin, &assumption)
        {
            self.world.assume(*id, index, assumption.clone());
        }
        match (assumption, origin) {
            (Some(Assumption::Type(_)), _) => match self.world.prelude(name)? {
                Some(def) => self.defined_type(&def).map(Named::Type),
                None => Ty::glam(&name.text)
                    .map(Named::Type)
                    .ok_or_else(|| not_marked(import)),
            },
            (Some(Assumption::Function(function)), _) => Ok(Named::Function(function)),
            (Some(Assumption::Constant(_)), Origin::Marked(id)) => Ok(Named::Plain(*id, index)),
            _ if import.is_trait && !import.is_type => Ok(Named::Foreign),
            _ => Err(parse::unsupported_type(name).unwrap_or_else(|| not_marked(import))),
        }
    }
}

/// What an import that is not marked is taken for.
fn assumption(import: &Import) -> Option<Assumption> {
    let name = &import.name.text;
    if import.is_type {
        let is_known =
            Ty::glam(name).is_some() || builtins::TYPES.iter().any(|(known, _)| known == name);
        is_known.then(|| Assumption::Type(name.clone()))
    } else if import.called {
        free_function(name).map(Assumption::Function)
    } else {
        (!import.is_trait).then_some(Assumption::Constant(None))
    }
}

fn not_marked(import: &Import) -> Diagnostic {
    let foreign = ["std", "core", "glam"]
        .iter()
        .any(|root| import.path.to_string().split(' ').any(|word| word == *root));
    let help = if import.name.text == "size_of" {
        "write the number, or take it as a const parameter"
    } else if foreign {
        "write a #[device] item that does the same"
    } else {
        "put #[device] on its definition, so kernels can see it"
    };
    Diagnostic::new(
        import.name.span,
        format!("`{}` is not marked #[device]", import.name.text),
        help,
    )
}

impl World {
    /// The marked item that a path starts from.
    pub(super) fn marked_at(&mut self, within: &Def, path: &Path) -> Result<Option<Def>> {
        match (path.root, &within.unit.origin) {
            (PathRoot::Item(index), _) => Ok(Some(within.sibling(index))),
            (PathRoot::Import(index), Origin::Marked(id)) => match self.sources[id]
                .imports
                .get(index)
            {
                Some(&Some((unit, item))) => Ok(Some(self.marked(unit, path.span)?.sibling(item))),
                _ => Ok(None),
            },
            _ => Ok(None),
        }
    }

    pub(super) fn assume(&mut self, id: UnitId, index: usize, assumption: Assumption) {
        let entry = (id, index, assumption);
        if !self.assumptions.contains(&entry) {
            self.assumptions.push(entry);
        }
    }

    /// Generic code is checked where it is used, but only here can rustc confirm what its names mean.
    pub(super) fn assume_for_generics(&mut self, def: &Def) {
        let Origin::Marked(id) = def.unit.origin else {
            return;
        };
        for (index, import) in def.unit.ast.imports.iter().enumerate() {
            let is_unmarked = self.sources[&id]
                .imports
                .get(index)
                .is_none_or(Option::is_none);
            if let Some(assumption) =
                assumption(import).filter(|_| import.in_generic && is_unmarked)
            {
                self.assume(id, index, assumption);
            }
        }
    }
}
