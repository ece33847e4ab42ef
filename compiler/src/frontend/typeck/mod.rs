//! Gives every expression its type, as rustc does.
//!
//! rustc checks the same code, so this stage need not find faults in it: it only has to agree with rustc on valid
//! Rust. Items are read and checked on demand, once each, and generic ones once for each list of arguments.

mod body;
mod calls;
mod claims;
mod constants;
mod control;
mod defs;
mod expr;
mod impls;
mod indexing;
mod infer;
mod items;
mod members;
mod operators;
mod parameters;
mod paths;
mod patterns;
mod receivers;
mod samples;
mod std_methods;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use proc_macro2::TokenStream;

use super::ast::{self, ExprId, ImplRole, LocalId, PathId};
use super::{builtins, parse};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::hash::{HashMap, HashSet};
use crate::types::{Definition, Ty};

pub use calls::{Callee, Intrinsic};
pub use claims::{Claim, Fact};
pub use defs::{Def, Origin};
pub use parameters::Parameter;
pub use paths::{FreeFunction, Named};
pub use receivers::Step;
pub use std_methods::{Adaptor, Consumer, OptionMethod, SliceMethod};

/// Identifies a marked item in every crate.
pub type UnitId = u64;

/// A marked item, as its macro delivered it.
#[derive(Clone)]
pub struct Source {
    /// `None` if it has an error, which was reported at its definition.
    pub tokens: Option<TokenStream>,
    /// For each import, the marked item that it names: a unit, and an index among its items.
    pub imports: Vec<Option<(UnitId, usize)>>,
}

/// Everything that one marked item can reach.
#[derive(Default)]
pub struct World {
    sources: HashMap<UnitId, Source>,
    units: HashMap<UnitId, Def>,
    built_ins: HashMap<(Ty, String), Option<Def>>,
    /// The types of std and glam that the library defines in the subset.
    prelude: HashMap<&'static str, Def>,
    /// Every member of a loaded `impl` or trait by its name, and the units that have such blocks.
    members: HashMap<String, Vec<Def>>,
    with_impls: Vec<Def>,
    definitions: HashMap<Def, Rc<Definition>>,
    /// Those of the structs and aliases that are not generic.
    types: HashMap<Def, Ty>,
    signatures: HashMap<Def, Rc<Signature>>,
    bodies: HashMap<Def, Rc<Body>>,
    /// What was taken for granted about each unmarked import, for rustc to confirm.
    pub assumptions: Vec<(UnitId, usize, Assumption)>,
    pub claims: Vec<Claim>,
    /// Their units and keys, and whether each denies the claim that has its key.
    claimed: HashSet<(UnitId, u64, bool)>,
    depth: usize,
}

#[derive(Clone, PartialEq)]
pub enum Assumption {
    /// A type of glam or std.
    Type(String),
    Function(FreeFunction),
    /// A scalar constant. One that is only cast may have any scalar type.
    Constant(Option<Ty>),
}

pub struct Signature {
    pub params: Vec<Ty>,
    pub result: Ty,
}

/// The types in a function's body or a constant's value.
#[derive(Default)]
pub struct Body {
    pub exprs: HashMap<ExprId, Ty>,
    pub locals: HashMap<LocalId, Ty>,
    /// The type of each `for` loop's items.
    pub items: HashMap<ExprId, Ty>,
    pub callees: HashMap<ExprId, Callee>,
    pub paths: HashMap<PathId, Named>,
}

impl World {
    pub fn new(sources: HashMap<UnitId, Source>) -> World {
        World {
            sources,
            ..World::default()
        }
    }

    pub fn loaded(&self, id: UnitId) -> Option<&Def> {
        self.units.get(&id)
    }

    /// For each of a unit's imports, the marked item that it names.
    pub fn imports_of(&self, id: UnitId) -> &[Option<(UnitId, usize)>] {
        self.sources.get(&id).map_or(&[], |source| &source.imports)
    }

    /// Whether the one's unit gathers the other's.
    fn reaches(&self, from: &Def, to: &Def) -> bool {
        let (&Origin::Marked(from), Origin::Marked(to)) = (&from.unit.origin, &to.unit.origin)
        else {
            return false;
        };
        let mut found = HashSet::from_iter([from]);
        let mut unread = vec![from];
        while let Some(unit) = unread.pop() {
            let named = self
                .imports_of(unit)
                .iter()
                .flatten()
                .map(|(unit, _)| *unit);
            unread.extend(named.filter(|unit| found.insert(*unit)));
        }
        found.contains(to)
    }

    pub fn marked(&mut self, id: UnitId, used_at: Span) -> Result<Def> {
        if let Some(def) = self.units.get(&id) {
            return Ok(def.clone());
        }
        let tokens = self
            .sources
            .get(&id)
            .and_then(|source| source.tokens.clone());
        let tokens = tokens
            .ok_or_else(|| Diagnostic::reported_elsewhere(used_at, "this item has an error"))?;
        let def = self.load(tokens, Origin::Marked(id))?;
        Ok(self.units.entry(id).or_insert(def).clone())
    }

    /// Every unit that was gathered and has no error. Any may hold an `impl`.
    pub fn load_all(&mut self, span: Span) -> impl Iterator<Item = &Def> {
        if self.units.len() < self.sources.len() {
            let mut ids = Vec::from_iter(self.sources.keys().copied());
            ids.sort();
            ids.into_iter().for_each(|id| _ = self.marked(id, span));
        }
        self.units.values()
    }

    fn load(&mut self, tokens: TokenStream, origin: Origin) -> Result<Def> {
        let def = Def::first_of(parse::checked_unit(tokens)?, origin);
        for member in def
            .siblings()
            .filter(|sibling| sibling.item().within.is_some())
        {
            self.members
                .entry(member.item().name.text.clone())
                .or_default()
                .push(member);
        }
        self.with_impls
            .extend((!def.unit.ast.impls.is_empty()).then(|| def.clone()));
        Ok(def)
    }

    fn built_in(&mut self, owner: &Ty, name: &ast::Name) -> Result<Option<Def>> {
        let key = (owner.clone(), name.text.clone());
        if !self.built_ins.contains_key(&key) {
            let def = builtins::find(owner, &name.text).map(|found| {
                let tokens =
                    parse::tokens(&found.source).map_err(|error| invalid(name.span, error))?;
                self.load(
                    tokens,
                    Origin::BuiltIn {
                        owner: owner.clone(),
                        meaning: found.meaning,
                    },
                )
            });
            let def = def.transpose()?;
            self.built_ins.insert(key.clone(), def);
        }
        Ok(self.built_ins[&key].clone())
    }

    fn prelude(&mut self, name: &ast::Name) -> Result<Option<Def>> {
        let found = builtins::TYPES
            .iter()
            .find(|(known, _)| *known == name.text);
        found
            .map(|(known, source)| self.library_unit(known, source, name.span))
            .transpose()
    }

    fn library_unit(&mut self, key: &'static str, source: &str, span: Span) -> Result<Def> {
        if !self.prelude.contains_key(key) {
            let tokens = parse::tokens(&format!("mod prelude {{ {source} }}"))
                .map_err(|error| invalid(span, error))?;
            let def = self.load(tokens, Origin::Prelude)?;
            self.prelude.insert(key, def);
        }
        Ok(self.prelude[key].clone())
    }

    /// Checks every item of a unit, used or not. Generic ones have to wait for their arguments.
    pub fn check_unit(&mut self, def: &Def) -> Result<()> {
        self.check_impls(def)?;
        for def in def
            .siblings()
            .filter(|sibling| sibling.params().next().is_none())
        {
            let checked = match def.item().kind {
                ast::ItemKind::Function(_) | ast::ItemKind::Const { .. } => {
                    self.body(&def).map(drop)
                }
                ast::ItemKind::Trait => Ok(()),
                _ => self.defined_type(&def).map(drop),
            };
            if !def.block().is_some_and(|block| {
                matches!(block.role, ImplRole::Std) || self.is_foreign(&def, block)
            }) {
                checked?;
            }
        }
        self.assume_for_generics(def);
        Ok(())
    }
}

/// An error that rustc finds too, and words better.
fn invalid(span: Span, what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::reported_elsewhere(
        span,
        format!("Vitric cannot type this code: {what}; try a type annotation"),
    )
}
