//! Generic parameters and their associated types. Each has the members of its bounds, whatever its argument has.

use std::rc::Rc;

use super::Def;
use super::body::Checker;
use crate::diagnostic::Result;
use crate::frontend::ast::{Associated, Bound, Name, PathRoot, Said, Type, TypeKind};
use crate::types::Ty;

#[derive(Clone, Hash, PartialEq, Eq)]
pub enum Parameter {
    /// By its index among the item's.
    Declared(usize),
    /// As `T::Item`.
    Associated(Rc<Parameter>, String),
}

/// The parameter that a bound of this item is about.
fn subject_index(def: &Def, root: PathRoot) -> Option<usize> {
    match root {
        PathRoot::Param(index) => Some(index),
        PathRoot::SelfType => def.declaring_trait().map(|_| 0),
        _ => None,
    }
}

/// The bound that makes a parameter a closure or gives it items.
fn bound_of(def: &Def, index: usize) -> Option<&Bound> {
    let all = def
        .bounds()
        .filter_map(|(subject, bound)| match (&subject.kind, bound) {
            (TypeKind::Path(subject), Bound::Closure(_) | Bound::Yields(_)) => {
                (subject_index(def, subject.root) == Some(index)).then_some(bound)
            }
            _ => None,
        });
    // `I: Iterator<Item = T> + ExactSizeIterator` names the items once.
    all.min_by_key(|bound| {
        matches!(
            bound,
            Bound::Yields(Type {
                kind: TypeKind::Infer,
                ..
            })
        )
    })
}

/// What these items' bounds say of an associated type, or of an operator's output.
fn said_of<'a>(sources: &'a [(Def, usize)], name: &str) -> Vec<(&'a Def, &'a Said)> {
    let mut found = Vec::new();
    for (def, index) in sources {
        // In a trait's own bounds, `Self` is the first parameter.
        let is_about_it = |associated: &&Associated| {
            let is_self =
                def.declaration().is_some() && matches!(associated.of, PathRoot::SelfType);
            associated.name == name
                && (is_self || subject_index(def, associated.of) == Some(*index))
        };
        found.extend(
            def.associated()
                .filter(is_about_it)
                .map(|associated| (def, &associated.said)),
        );
    }
    found
}

impl Checker<'_> {
    /// The item being checked, with each type argument standing as the parameter that it is.
    pub fn with_parameters(&mut self) -> Result<Def> {
        let def = self.def.clone();
        let mut arguments = Vec::new();
        for (index, argument) in def.arguments.iter().enumerate() {
            let mut traits = Vec::new();
            for (subject, bound) in def.bounds() {
                if let (TypeKind::Path(subject), Bound::Trait(path)) = (&subject.kind, bound)
                    && subject_index(&def, subject.root) == Some(index)
                {
                    traits.extend(self.world.marked_at(&def, path)?);
                }
            }
            let parameter = Parameter::Declared(index);
            let span = def.item().name.span;
            arguments.push(match argument {
                Ty::Const(_) => argument.clone(),
                Ty::Closure(_) | Ty::Iter(_) if bound_of(&def, index).is_some() => argument.clone(),
                _ => self
                    .unknowns
                    .parameter(argument.clone(), parameter, traits, span),
            });
        }
        // One that a bound makes a closure or an iterator stays that, and the bound shows the parameters in it.
        self.checked = def.with(arguments.clone());
        for (index, argument) in arguments.iter_mut().enumerate() {
            match (&*argument, bound_of(&def, index)) {
                (Ty::Closure(_), Some(Bound::Closure(written))) => {
                    *argument =
                        self.as_bound_says(&self.checked.clone(), written, Ok(argument.clone()))?;
                }
                (Ty::Iter(item), Some(_)) => {
                    *argument = Ty::Iter(self.yielded(index, Ty::clone(item))?.into())
                }
                _ => {}
            }
        }
        Ok(def.with(arguments))
    }

    /// The items of the parameter of this index, which were found to have this type.
    pub fn yielded(&mut self, index: usize, found: Ty) -> Result<Ty> {
        let def = self.checked.clone();
        match bound_of(&def, index) {
            Some(Bound::Yields(Type {
                kind: TypeKind::Infer,
                span,
            })) => {
                let mut traits = Vec::new();
                for (def, said) in said_of(&[(def.clone(), index)], "Item") {
                    if let Said::Has(path) = said {
                        traits.extend(self.world.marked_at(def, path)?);
                    }
                }
                let parameter =
                    Parameter::Associated(Parameter::Declared(index).into(), "Item".into());
                Ok(self.unknowns.parameter(found, parameter, traits, *span))
            }
            Some(Bound::Yields(written)) => self.as_bound_says(&def, written, Ok(found)),
            _ => Ok(found),
        }
    }

    /// Whether a trait that is not marked bounds a parameter of the item being checked.
    pub fn has_unmarked_bounds(&mut self) -> bool {
        let def = self.checked.clone();
        let mut bounds = def.bounds();
        bounds.any(|(_, bound)| matches!(bound, Bound::Trait(path) if matches!(self.world.marked_at(&def, path), Ok(None))))
    }

    /// Whether the item being checked has bounds other than std's traits.
    pub fn has_other_bounds(&self) -> bool {
        let mut bounds = self.checked.bounds();
        bounds.any(|(_, bound)| matches!(bound, Bound::Trait(_)))
    }

    /// An associated type. That of a parameter is a parameter too, unless a bound says which type it is.
    pub fn associated(&mut self, owner: &Ty, name: &Name) -> Result<Ty> {
        let found = self.look_up_type(owner, name);
        let (Some(parameter), Some(declared)) = (
            self.unknowns.parameter_of(owner),
            self.of_bounds(owner, name),
        ) else {
            return found;
        };
        let mut sources = self.bounding_items(owner);
        sources.push((declared.with([owner.clone()]), 0));
        let mut traits = Vec::new();
        for (def, said) in said_of(&sources, &name.text) {
            match said {
                Said::Is(ty) => return self.as_bound_says(def, ty, found),
                Said::Has(path) => traits.extend(self.world.marked_at(def, path)?),
            }
        }
        let argument = if self.is_sampling { Ty::F32 } else { found? };
        let parameter = Parameter::Associated(parameter.into(), name.text.clone());
        Ok(self
            .unknowns
            .parameter(argument, parameter, traits, name.span))
    }

    /// The result of an operator, which is a parameter if a bound says so. Where none tells, one of the operands is
    /// taken for it if that has the same type.
    pub fn output(&mut self, method: &str, operands: &[Ty], found: Result<Ty>) -> Result<Ty> {
        if let Some(output) = self.bound_output(method, &operands[0], &found) {
            return output;
        }
        let mut parameters = operands
            .iter()
            .filter(|operand| self.unknowns.traits(operand).is_some());
        let parameter = match &found {
            Ok(found) => parameters.find(|operand| self.has_type_of(found, operand)),
            // A made-up argument may lack an operator that its bound has.
            Err(_) => parameters.next().filter(|_| self.is_sampling),
        };
        parameter.map_or(found, |operand| Ok(self.unknowns.referent(operand)))
    }

    /// The `Output` of an operator, if one bound of its left operand gives that.
    pub fn bound_output(
        &mut self,
        method: &str,
        left: &Ty,
        found: &Result<Ty>,
    ) -> Option<Result<Ty>> {
        self.unknowns.traits(left)?;
        let sources = self.bounding_items(&self.unknowns.referent(left));
        match said_of(&sources, method)[..] {
            [(def, Said::Is(ty))] => Some(self.as_bound_says(def, ty, found.clone())),
            _ => None,
        }
    }

    /// What a method of std's gives for a generic parameter is taken to be that parameter, if it has its type.
    pub fn as_parameter(&self, result: Ty, receiver: &Ty) -> Ty {
        match self.unknowns.traits(receiver).is_some() && self.has_type_of(&result, receiver) {
            true => self.unknowns.referent(receiver),
            false => result,
        }
    }

    fn has_type_of(&self, ty: &Ty, operand: &Ty) -> bool {
        self.unknowns.deep(&self.unknowns.peeled(operand)) == self.unknowns.deep(ty)
    }

    /// The type as a bound has it, with its parameters, if that is the one that was found for their arguments.
    fn as_bound_says(&mut self, def: &Def, ty: &Type, found: Result<Ty>) -> Result<Ty> {
        match (
            self.within(def, ty.span, |checker| checker.written(ty)),
            found,
        ) {
            (Ok(written), _) if self.is_sampling => Ok(written),
            (Ok(written), Ok(found))
                if self.unknowns.deep(&found) == self.unknowns.deep(&written) =>
            {
                Ok(written)
            }
            (_, found) => found,
        }
    }

    /// The items whose bounds may speak of a parameter, each with the index that it has there.
    fn bounding_items(&mut self, ty: &Ty) -> Vec<(Def, usize)> {
        let mut items = Vec::new();
        if let Some(Parameter::Declared(index)) = self.unknowns.parameter_of(ty) {
            items.push((self.checked.clone(), index));
        }
        for of in self
            .unknowns
            .traits(ty)
            .iter()
            .flat_map(|traits| traits.iter())
        {
            for of in self.world.with_supertraits(of) {
                let is_own = self.checked.declaring_trait().as_ref() == Some(&of)
                    && items.first().is_some_and(|own| own.1 == 0);
                let item = (of.with([ty.clone()]), 0);
                if !is_own && !items.contains(&item) {
                    items.push(item);
                }
            }
        }
        items
    }

    /// Whether a type that an `impl` is written for has a type of its own where the other has a parameter.
    pub fn is_narrower(&self, written: &Ty, ty: &Ty) -> bool {
        if self.unknowns.parameter_of(ty).is_some() {
            return self.unknowns.class(written).is_none();
        }
        match (self.unknowns.shallow(written), self.unknowns.shallow(ty)) {
            (Ty::Struct(written), Ty::Struct(ty)) => {
                let mut pairs = written.arguments.iter().zip(&ty.arguments);
                pairs.any(|(written, ty)| self.is_narrower(written, ty))
            }
            _ => false,
        }
    }
}
