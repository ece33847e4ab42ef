//! [`Def`]: an item, with arguments for its generic parameters.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::UnitId;
use crate::frontend::ast::{self, Associated, Bound, Generics, Impl, ImplRole, Param, Type};
use crate::frontend::builtins;
use crate::types::Ty;

pub struct Unit {
    pub ast: ast::Unit,
    pub origin: Origin,
}

pub enum Origin {
    Marked(UnitId),
    BuiltIn {
        owner: Ty,
        meaning: builtins::Meaning,
    },
    /// A type that the library defines, with its `impl`s.
    Prelude,
}

#[derive(Clone)]
pub struct Def {
    pub unit: Rc<Unit>,
    index: usize,
    /// Those of the `impl` or trait around it, and then its own.
    pub arguments: Rc<[Ty]>,
}

impl Def {
    pub(super) fn first_of(ast: ast::Unit, origin: Origin) -> Def {
        Def {
            unit: Rc::new(Unit { ast, origin }),
            index: 0,
            arguments: Rc::new([]),
        }
    }

    pub fn item(&self) -> &ast::Item {
        &self.unit.ast.items[self.index]
    }

    pub fn function(&self) -> Option<&ast::Function> {
        if let ast::ItemKind::Function(function) = &self.item().kind {
            Some(function)
        } else {
            None
        }
    }

    pub fn is_marked(&self) -> bool {
        matches!(self.unit.origin, Origin::Marked(_))
    }

    /// Among the items of its unit.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Its unit and its index there, if it is a marked item that others can name.
    pub fn address(&self) -> Option<(UnitId, usize)> {
        let Origin::Marked(id) = self.unit.origin else {
            return None;
        };
        (self.index < self.unit.ast.members).then_some((id, self.index))
    }

    /// The `impl` or trait that it stands in.
    pub fn block(&self) -> Option<&Impl> {
        self.item().within.map(|index| &self.unit.ast.impls[index])
    }

    pub(super) fn sibling(&self, index: usize) -> Def {
        Def {
            unit: self.unit.clone(),
            index,
            arguments: Rc::new([]),
        }
    }

    pub(super) fn siblings(&self) -> impl Iterator<Item = Def> {
        (0..self.unit.ast.items.len()).map(|index| self.sibling(index))
    }

    pub(super) fn with(&self, arguments: impl IntoIterator<Item = Ty>) -> Def {
        Def {
            arguments: arguments.into_iter().collect(),
            ..self.clone()
        }
    }

    /// The member of this name in a block of the same unit.
    pub(super) fn member_of(&self, block: usize, name: &str) -> Option<Def> {
        let is_it = |item: &ast::Item| item.within == Some(block) && item.name.text == name;
        self.unit
            .ast
            .items
            .iter()
            .position(is_it)
            .map(|index| self.sibling(index))
    }

    /// For a trait, the block that holds its members.
    pub(super) fn declaration(&self) -> Option<usize> {
        self.unit.ast.declaration_of(self.index)
    }

    /// For a member of a trait, that trait.
    pub(super) fn declaring_trait(&self) -> Option<Def> {
        if let ImplRole::Declares(index) = self.block()?.role {
            Some(self.sibling(index))
        } else {
            None
        }
    }

    fn generics(&self) -> impl Iterator<Item = &Generics> {
        self.block()
            .map(|block| &block.generics)
            .into_iter()
            .chain([&self.item().generics])
    }

    pub fn params(&self) -> impl Iterator<Item = &Param> {
        self.generics().flat_map(|generics| &generics.params)
    }

    /// How many of the parameters are those of the block around it.
    pub(super) fn inherited(&self) -> usize {
        self.block().map_or(0, |block| block.generics.params.len())
    }

    pub(super) fn bounds(&self) -> impl Iterator<Item = &(Type, Bound)> {
        self.generics().flat_map(|generics| &generics.bounds)
    }

    /// What its bounds say of associated types. A trait's bounds are those of its block.
    pub(super) fn associated(&self) -> impl Iterator<Item = &Associated> {
        let block = self
            .declaration()
            .map(|block| &self.unit.ast.impls[block].generics);
        self.generics()
            .chain(block)
            .flat_map(|generics| &generics.associated)
    }
}

impl PartialEq for Def {
    fn eq(&self, other: &Def) -> bool {
        Rc::ptr_eq(&self.unit, &other.unit)
            && self.index == other.index
            && self.arguments == other.arguments
    }
}

impl Eq for Def {}

impl Hash for Def {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (Rc::as_ptr(&self.unit), self.index, &self.arguments).hash(state);
    }
}
