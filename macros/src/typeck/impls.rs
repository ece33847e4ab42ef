//! What the `impl` blocks of a `#[device] mod` give the module's structs.

use super::body::Checker;
use super::{Callee, Def, World, invalid};
use crate::ast::{ExprId, Impl};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::types::Ty;

pub const IMPL_HELP: &str = "a kernel sees an `impl` only in the #[device] mod that holds its struct too";

impl Def {
    pub fn impl_block(&self) -> Option<&Impl> {
        self.item().within.map(|index| &self.unit.ast.impls[index])
    }

    /// The item of this name in the same `impl`.
    pub(super) fn neighbour(&self, name: &str) -> Option<Def> {
        self.impl_items(name).find(|it| it.item().within == self.item().within)
    }

    fn impl_items(&self, name: &str) -> impl Iterator<Item = Def> {
        let named =
            self.unit.ast.items.iter().enumerate().filter(move |(_, it)| it.within.is_some() && it.name.text == name);
        named.map(|(index, _)| self.sibling(index))
    }
}

impl World {
    /// The type that `Self` stands for.
    pub(super) fn owner(&mut self, def: &Def, span: Span) -> Result<Ty> {
        let block =
            def.impl_block().ok_or_else(|| Diagnostic::new(span, "a kernel cannot use `Self` here", IMPL_HELP))?;
        self.nested(span, |world| world.complete_type(def, &block.owner))
    }

    /// The items of this name in the `impl`s that stand beside the struct.
    fn beside(&self, ty: &Ty, name: &str, operators: bool) -> Vec<Def> {
        let all = self.homes.get(ty).into_iter().flat_map(|home| home.impl_items(name));
        all.filter(|def| def.impl_block().is_some_and(|block| block.is_operator == operators)).collect()
    }

    pub(super) fn inherent(&mut self, owner: &Ty, name: &str, span: Span) -> Result<Option<Def>> {
        for def in self.beside(owner, name, false) {
            if self.owner(&def, span)? == *owner {
                return Ok(Some(def));
            }
        }
        Ok(None)
    }
}

impl Checker<'_> {
    /// Finds the operator's `method` for these operands, one of which is a struct. Returns its result's type.
    pub fn overloaded(&mut self, expr: ExprId, method: &str, operands: &[Ty], span: Span) -> Result<Ty> {
        let peeled = Vec::from_iter(operands.iter().map(|ty| self.unknowns.peeled(ty)));
        let mut fitting = Vec::new();
        for def in peeled.iter().flat_map(|ty| self.world.beside(ty, method, true)).collect::<Vec<_>>() {
            let signature = self.world.signature(&def, span)?;
            // The target of an assignment is borrowed without a `&`.
            let borrows = usize::from(method.ends_with("_assign"));
            let params =
                signature.params.iter().enumerate().map(|(at, it)| if at < borrows { it.without_refs() } else { it });
            let fits = params.len() == operands.len()
                && params.zip(operands).all(|(param, it)| self.unknowns.could_be(it, param));
            if fits && !fitting.iter().any(|(known, _)| *known == def) {
                fitting.push((def, signature));
            }
        }
        match &fitting[..] {
            [(def, signature)] => {
                let mut pairs = peeled.iter().zip(&signature.params);
                pairs.try_for_each(|(operand, param)| self.unknowns.unify(operand, param.without_refs(), span))?;
                self.body.callees.insert(expr, Callee::Def(def.clone()));
                Ok(signature.result.clone())
            }
            [] => Err(Diagnostic::new(span, "a kernel cannot see this operator's definition", IMPL_HELP)),
            _ => Err(invalid(span, "several `impl`s of this operator fit")),
        }
    }
}
