//! Unknown types, and what is learnt about them.

use super::invalid;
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
}

struct Slot {
    class: Class,
    solution: Option<Ty>,
    span: Span,
}

impl Unknowns {
    pub fn fresh(&mut self, class: Class, span: Span) -> Ty {
        self.slots.push(Slot { class, solution: None, span });
        Ty::Infer(self.slots.len() as u32 - 1)
    }

    /// Resolves the outermost layer.
    pub fn shallow(&self, ty: &Ty) -> Ty {
        let mut ty = ty;
        while let Ty::Infer(index) = ty {
            let Some(solution) = &self.slots[*index as usize].solution else { break };
            ty = solution;
        }
        ty.clone()
    }

    /// Resolves the outermost layer that is not a reference.
    pub fn peeled(&self, ty: &Ty) -> Ty {
        match self.shallow(ty) {
            Ty::Ref(target) => self.peeled(&target),
            ty => ty,
        }
    }

    pub fn deep(&self, ty: &Ty) -> Ty {
        self.shallow(ty).map_inner(|inner| self.deep(inner))
    }

    /// `None` if the outermost layer is known.
    pub fn class(&self, ty: &Ty) -> Option<Class> {
        if let Ty::Infer(index) = self.shallow(ty) { Some(self.slots[index as usize].class) } else { None }
    }

    /// Every type that is still unknown, with where it arose.
    pub fn open(&self) -> Vec<(Ty, Span)> {
        let open = self.slots.iter().zip(0..).filter(|(slot, _)| slot.solution.is_none());
        open.map(|(slot, index)| (Ty::Infer(index), slot.span)).collect()
    }

    /// Whether `ty` is, or may yet become, the complete type `known`. Only its outer layers may be unknown.
    pub fn could_be(&self, ty: &Ty, known: &Ty) -> bool {
        match (self.shallow(ty), known) {
            (Ty::Infer(index), _) => self.slots[index as usize].class.admits(known),
            (Ty::Ref(target), Ty::Ref(known)) => self.could_be(&target, known),
            (ty, _) => self.deep(&ty) == *known,
        }
    }

    pub fn unify(&mut self, found: &Ty, expected: &Ty, span: Span) -> Result<()> {
        if self.merge(found, expected) {
            return Ok(());
        }
        Err(invalid(span, format!("expected `{}`, found `{}`", self.deep(expected), self.deep(found))))
    }

    /// Unifies, allowing for reborrowing, dereferencing, and an array that stands for a slice.
    pub fn coerce(&mut self, found: &Ty, expected: &Ty, span: Span) -> Result<()> {
        let (Ty::Ref(_), Ty::Ref(wanted)) = (self.shallow(found), self.shallow(expected)) else {
            return self.unify(found, expected, span);
        };
        match (self.peeled(found), self.shallow(&wanted)) {
            (Ty::Array(element, _), Ty::Slice(wanted)) => self.unify(&element, &wanted, span),
            (_, Ty::Ref(_) | Ty::Infer(_)) => self.unify(found, expected, span),
            (target, wanted) => self.unify(&target, &wanted, span),
        }
    }

    fn merge(&mut self, left: &Ty, right: &Ty) -> bool {
        match (self.shallow(left), self.shallow(right)) {
            (Ty::Infer(left), Ty::Infer(right)) if left != right => {
                // The older one stays, which keeps chains short and the first place for errors.
                let (older, newer) = (left.min(right) as usize, left.max(right) as usize);
                let Some(class) = self.slots[older].class.meet(self.slots[newer].class) else { return false };
                if self.slots[older].class == Class::Any {
                    self.slots[older].span = self.slots[newer].span;
                }
                self.slots[older].class = class;
                self.slots[newer].solution = Some(Ty::Infer(older as u32));
                true
            }
            (Ty::Infer(_), Ty::Infer(_)) => true,
            (Ty::Infer(index), known) | (known, Ty::Infer(index)) => {
                let fits = self.slots[index as usize].class.admits(&known) && !self.occurs(index, &known);
                self.slots[index as usize].solution = fits.then_some(known);
                fits
            }
            (Ty::Array(left, n), Ty::Array(right, m)) => n == m && self.merge(&left, &right),
            (Ty::Slice(left), Ty::Slice(right))
            | (Ty::Ref(left), Ty::Ref(right))
            | (Ty::Option(left), Ty::Option(right))
            | (Ty::Iter(left), Ty::Iter(right)) => self.merge(&left, &right),
            (Ty::Tuple(left), Ty::Tuple(right)) | (Ty::Closure(left), Ty::Closure(right)) => {
                left.len() == right.len() && left.iter().zip(right.iter()).all(|(left, right)| self.merge(left, right))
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
