//! Unknown types, and what is learnt about them.

use std::rc::Rc;

use super::{Def, Parameter, invalid};
use crate::diagnostic::{Result, Span};
use crate::types::{Scalar, Ty};

/// What an unknown type may turn out to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Any,
    Scalar,
    Integer,
    Float,
}

impl Class {
    fn admits(self, ty: &Ty) -> bool {
        match self {
            Class::Any => true,
            Class::Scalar => ty.as_scalar().is_some(),
            Class::Integer => ty.as_scalar().is_some_and(Scalar::is_integer),
            Class::Float => ty.as_scalar().is_some_and(Scalar::is_float),
        }
    }

    fn meet(self, other: Class) -> Option<Class> {
        match (self, other) {
            (Class::Any, class) | (class, Class::Any) => Some(class),
            (Class::Scalar, class) | (class, Class::Scalar) => Some(class),
            _ => (self == other).then_some(self),
        }
    }
}

#[derive(Default)]
pub struct Unknowns {
    slots: Vec<Slot>,
    /// What each slot that was changed held before.
    trail: Vec<(usize, Slot)>,
}

#[derive(Clone)]
struct Slot {
    class: Class,
    solution: Option<Ty>,
    span: Span,
    /// The generic parameter that it stands for, and the marked traits that bound it.
    parameter: Option<(Parameter, Rc<[Def]>)>,
}

/// A state to go back to.
#[derive(Clone, Copy)]
pub struct Mark(usize, usize);

impl Unknowns {
    pub fn fresh(&mut self, class: Class, span: Span) -> Ty {
        self.slots.push(Slot {
            class,
            solution: None,
            span,
            parameter: None,
        });
        Ty::Infer(self.slots.len() as u32 - 1)
    }

    /// A generic parameter. It is its argument in all but which methods it has, and it stays itself as it flows.
    pub fn parameter(
        &mut self,
        argument: Ty,
        which: Parameter,
        traits: Vec<Def>,
        span: Span,
    ) -> Ty {
        self.slots.push(Slot {
            class: Class::Any,
            solution: Some(argument),
            span,
            parameter: Some((which, traits.into())),
        });
        Ty::Infer(self.slots.len() as u32 - 1)
    }

    /// The traits of the generic parameter that the type is, or refers to.
    pub fn traits(&self, ty: &Ty) -> Option<Rc<[Def]>> {
        match (self.slot_of_parameter(ty), self.shallow(ty)) {
            (Some((_, traits)), _) => Some(traits.clone()),
            (_, Ty::Ref(target)) => self.traits(&target),
            _ => None,
        }
    }

    /// The generic parameter that the type is.
    pub fn parameter_of(&self, ty: &Ty) -> Option<Parameter> {
        self.slot_of_parameter(ty).map(|(which, _)| which.clone())
    }

    fn slot_of_parameter(&self, ty: &Ty) -> Option<&(Parameter, Rc<[Def]>)> {
        let Ty::Infer(index) = ty else {
            return None;
        };
        let slot = &self.slots[*index as usize];
        let own = slot.parameter.as_ref();
        own.or_else(|| self.slot_of_parameter(slot.solution.as_ref()?))
    }

    /// What is behind any references, unresolved, so that a parameter stays one.
    pub fn referent(&self, ty: &Ty) -> Ty {
        if let Ty::Ref(target) = self.shallow(ty) {
            self.referent(&target)
        } else {
            ty.clone()
        }
    }

    pub fn mark(&self) -> Mark {
        Mark(self.slots.len(), self.trail.len())
    }

    pub fn undo(&mut self, Mark(slots, changes): Mark) {
        self.trail
            .drain(changes..)
            .rev()
            .for_each(|(index, before)| self.slots[index] = before);
        self.slots.truncate(slots);
    }

    fn change(&mut self, index: u32) -> &mut Slot {
        self.trail
            .push((index as usize, self.slots[index as usize].clone()));
        &mut self.slots[index as usize]
    }

    /// Resolves the outermost layer.
    pub fn shallow(&self, ty: &Ty) -> Ty {
        let mut ty = ty;
        while let Ty::Infer(index) = ty {
            let Some(solution) = &self.slots[*index as usize].solution else {
                break;
            };
            ty = solution;
        }
        match ty {
            Ty::Unsized(element, len) => match self.shallow(len) {
                Ty::Const(len) => Ty::Array(element.clone(), len as u32),
                _ => ty.clone(),
            },
            _ => ty.clone(),
        }
    }

    /// Resolves the outermost layer that is not a reference. A `Vec` refers to its slice.
    pub fn peeled(&self, ty: &Ty) -> Ty {
        match self.shallow(ty) {
            Ty::Ref(target) => self.peeled(&target),
            Ty::Vec(element) => Ty::Slice(element),
            ty => ty,
        }
    }

    pub fn deep(&self, ty: &Ty) -> Ty {
        self.shallow(ty).map_inner(|inner| self.deep(inner))
    }

    /// `None` if the outermost layer is known.
    pub fn class(&self, ty: &Ty) -> Option<Class> {
        if let Ty::Infer(index) = self.shallow(ty) {
            Some(self.slots[index as usize].class)
        } else {
            None
        }
    }

    /// Every type that is still unknown, with where it arose.
    pub fn open(&self) -> Vec<(Ty, Span)> {
        let open = self
            .slots
            .iter()
            .zip(0..)
            .filter(|(slot, _)| slot.solution.is_none());
        open.map(|(slot, index)| (Ty::Infer(index), slot.span))
            .collect()
    }

    pub fn unify(&mut self, found: &Ty, expected: &Ty, span: Span) -> Result<()> {
        if self.merge(found, expected) {
            return Ok(());
        }
        Err(invalid(
            span,
            format!(
                "expected `{}`, found `{}`",
                self.deep(expected),
                self.deep(found)
            ),
        ))
    }

    /// Unifies, allowing for reborrowing, dereferencing, and an array that stands for a slice.
    pub fn coerce(&mut self, found: &Ty, expected: &Ty, span: Span) -> Result<()> {
        let (Ty::Ref(_), Ty::Ref(wanted)) = (self.shallow(found), self.shallow(expected)) else {
            return self.unify(found, expected, span);
        };
        match (self.peeled(found), self.shallow(&wanted)) {
            (Ty::Array(element, _), Ty::Slice(wanted)) => self.unify(&element, &wanted, span),
            (_, Ty::Ref(_) | Ty::Vec(_) | Ty::Infer(_)) => self.unify(found, expected, span),
            (target, wanted) => self.unify(&target, &wanted, span),
        }
    }

    pub fn merge(&mut self, left: &Ty, right: &Ty) -> bool {
        match (self.shallow(left), self.shallow(right)) {
            (Ty::Infer(left), Ty::Infer(right)) if left != right => {
                // The older one stays, which keeps chains short and the first place for errors.
                let older = left.min(right);
                let newer = left.max(right);
                let Slot { class, span, .. } = self.slots[newer as usize];
                let Some(class) = self.slots[older as usize].class.meet(class) else {
                    return false;
                };
                let kept = self.change(older);
                (kept.span, kept.class) = (
                    if kept.class == Class::Any {
                        span
                    } else {
                        kept.span
                    },
                    class,
                );
                self.change(newer).solution = Some(Ty::Infer(older));
                true
            }
            (Ty::Infer(_), Ty::Infer(_)) => true,
            (Ty::Infer(index), known) => {
                let fits =
                    self.slots[index as usize].class.admits(&known) && !self.occurs(index, &known);
                let is_parameter = !matches!(known, Ty::Ref(_)) && self.traits(right).is_some();
                self.change(index).solution =
                    fits.then(|| if is_parameter { right.clone() } else { known });
                fits
            }
            (_, Ty::Infer(_)) => self.merge(right, left),
            (Ty::Unsized(left, n), Ty::Unsized(right, m)) => {
                self.merge(&left, &right) && self.merge(&n, &m)
            }
            (Ty::Unsized(left, n), Ty::Array(right, m))
            | (Ty::Array(right, m), Ty::Unsized(left, n)) => {
                self.merge(&left, &right) && self.merge(&n, &Ty::Const(m.into()))
            }
            (Ty::Struct(left), Ty::Struct(right))
                if Rc::ptr_eq(&left.definition, &right.definition) =>
            {
                left.arguments
                    .iter()
                    .zip(&right.arguments)
                    .all(|(left, right)| self.merge(left, right))
            }
            (Ty::Array(left, n), Ty::Array(right, m)) => n == m && self.merge(&left, &right),
            (Ty::Slice(left), Ty::Slice(right))
            | (Ty::Vec(left), Ty::Vec(right))
            | (Ty::Ref(left), Ty::Ref(right))
            | (Ty::Option(left), Ty::Option(right))
            | (Ty::Iter(left), Ty::Iter(right)) => self.merge(&left, &right),
            (Ty::Tuple(left), Ty::Tuple(right)) | (Ty::Closure(left), Ty::Closure(right)) => {
                left.len() == right.len()
                    && left
                        .iter()
                        .zip(right.iter())
                        .all(|(left, right)| self.merge(left, right))
            }
            (left, right) => left == right,
        }
    }

    fn occurs(&self, index: u32, ty: &Ty) -> bool {
        match self.shallow(ty) {
            Ty::Infer(other) => index == other,
            ty => {
                let mut found = false;
                ty.map_inner(|inner| {
                    found |= self.occurs(index, inner);
                    inner.clone()
                });
                found
            }
        }
    }
}
