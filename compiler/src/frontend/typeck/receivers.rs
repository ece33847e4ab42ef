//! The types that rustc tries for a method's receiver, before it comes to the one that the method takes.
//!
//! It dereferences the receiver as far as it can, and tries each type on the way as it is, borrowed, and mutably
//! borrowed. The first that any method takes decides, even if that is a trait's and a later one the type's own.

use super::body::Checker;
use super::claims::Fact;
use super::infer::Class;
use super::{Callee, Consumer, Def};
use crate::frontend::ast::{Expr, ExprKind, Name, Pattern, PatternKind, Type, TypeKind};
use crate::types::Ty;

/// How a method takes `self`, in the order in which rustc tries them on a value.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Receiver {
    Value,
    Shared,
    Mutable,
}

impl Receiver {
    pub fn of(method: &Def) -> Receiver {
        match method
            .function()
            .and_then(|function| function.params.first())
            .map(|(_, ty)| &ty.kind)
        {
            Some(TypeKind::Ref { mutable: true, .. }) => Receiver::Mutable,
            Some(TypeKind::Ref { .. }) => Receiver::Shared,
            _ => Receiver::Value,
        }
    }

    /// Whether rustc may try it before the other. A reference is tried as it is, and our types do not show its kind.
    pub fn may_precede(self, other: Receiver, on_reference: bool) -> bool {
        self < other || (on_reference && self != other && self != Receiver::Value)
    }

    fn references(self) -> &'static [bool] {
        match self {
            Receiver::Value => &[],
            Receiver::Shared => &[false],
            Receiver::Mutable => &[true],
        }
    }
}

/// Which types a method takes as its receiver.
#[derive(Clone, Copy, PartialEq)]
pub enum Taking {
    /// The type that has it, in this way.
    Own(Receiver),
    /// The slice that an array or a `Vec` comes to.
    Slice(Receiver),
    /// Also references to the type, to which std gives the method with the same meaning.
    AnyReference(Receiver),
    Clone,
    IntoIter,
    /// An iterator, or a mutable reference to one.
    Iterator(Receiver),
}

/// One of the types that rustc tries.
#[derive(Clone, Hash, PartialEq, Eq)]
pub struct Step {
    /// For each reference from the outermost on, whether it is mutable.
    pub references: Vec<bool>,
    /// Whether they lead to the slice that the receiver comes to.
    pub is_slice: bool,
}

impl Taking {
    /// For a method that `std_method` or `container_method` has found.
    pub fn of_std(callee: &Callee, owner: &Ty, name: &str) -> Taking {
        let changes =
            name.ends_with("_mut") || matches!(callee, Callee::Slice(method) if method.writes());
        let way = match callee {
            Callee::Def(def) => Receiver::of(def),
            _ if changes => Receiver::Mutable,
            _ => Receiver::Shared,
        };
        match (owner, name) {
            (_, "eq" | "ne") => Taking::AnyReference(way),
            (_, "clone") => Taking::Clone,
            (Ty::Iter(_), "any" | "all" | "find" | "position") => {
                Taking::Iterator(Receiver::Mutable)
            }
            (Ty::Iter(_), _) => Taking::Iterator(Receiver::Value),
            (_, "into_iter") => Taking::IntoIter,
            (Ty::Option(_), "is_some" | "is_none" | "as_ref" | "take")
            | (Ty::Array(..) | Ty::Vec(_), "as_slice" | "as_mut_slice")
            | (Ty::Vec(_), "len" | "is_empty")
            | (Ty::Slice(_), _) => Taking::Own(way),
            (Ty::Array(..), "map") | (Ty::Option(_) | Ty::Scalar(_), _) => {
                Taking::Own(Receiver::Value)
            }
            _ => Taking::Slice(way),
        }
    }

    fn takes(
        self,
        Step {
            references,
            is_slice,
        }: &Step,
    ) -> bool {
        match self {
            Taking::Own(way) => references == way.references(),
            Taking::Slice(way) => *is_slice && references == way.references(),
            Taking::AnyReference(way) => references.starts_with(way.references()),
            Taking::Clone => matches!(references[..], [false] | [false, false, ..]),
            Taking::IntoIter => references.len() <= 1,
            Taking::Iterator(way) => {
                references.starts_with(way.references()) && !references.contains(&false)
            }
        }
    }

    fn needs_mutable(self) -> bool {
        matches!(
            self,
            Taking::Own(Receiver::Mutable) | Taking::Slice(Receiver::Mutable) | Taking::Iterator(_)
        )
    }
}

/// The steps that rustc takes from a receiver with these references, in their order.
fn steps(references: &[bool]) -> impl Iterator<Item = Step> {
    let layers = (0..=references.len()).map(|outer| (&references[outer..], false));
    layers
        .chain([(&[][..], true)])
        .flat_map(|(inner, is_slice)| {
            [Receiver::Value, Receiver::Shared, Receiver::Mutable].map(|way| Step {
                references: [way.references(), inner].concat(),
                is_slice,
            })
        })
}

/// What is known of the references in a value's type, which does not show their kind.
#[derive(Clone, Copy, PartialEq)]
pub enum Borrows {
    AllShared,
    /// It is a mutable reference, and holds no other.
    Mutable,
}

impl Checker<'_> {
    /// Claims that no trait has a method of this name for a type that rustc tries earlier.
    pub fn claim_no_rival(
        &mut self,
        receiver: Option<&Expr>,
        written: &Ty,
        name: &Name,
        taking: Taking,
    ) {
        let mut owner = written.clone();
        let mut depth = 0;
        while let (None, Ty::Ref(target)) = (
            self.unknowns.parameter_of(&owner),
            self.unknowns.shallow(&owner),
        ) {
            owner = Ty::clone(&target);
            depth += 1;
        }
        let kinds: &[bool] = match receiver
            .filter(|_| depth > 0)
            .and_then(|receiver| self.borrows(receiver))
        {
            Some(Borrows::AllShared) => &[false],
            Some(Borrows::Mutable) => &[true],
            None if taking.needs_mutable() => &[true],
            None => &[false, true],
        };
        let mut receivers = vec![Vec::new()];
        for _ in 0..depth {
            let longer = |outer: &Vec<bool>| {
                Vec::from_iter(kinds.iter().map(|kind| [&outer[..], &[*kind]].concat()))
            };
            receivers = receivers.iter().flat_map(longer).collect();
        }

        let shape = self.unknowns.shallow(&owner);
        let mut earlier = Vec::new();
        for references in &receivers {
            for step in steps(references).take_while(|step| !taking.takes(step)) {
                // No method can be called with a slice by value.
                let is_unsized =
                    step.references.is_empty() && (step.is_slice || matches!(shape, Ty::Slice(_)));
                if !is_unsized && !earlier.contains(&step) {
                    earlier.push(step);
                }
            }
        }
        let maker = receiver
            .filter(|_| matches!(shape, Ty::Iter(_)))
            .and_then(|receiver| self.maker(receiver));
        if !earlier.is_empty() {
            self.claim(&[owner], name, Fact::NoRival(earlier, maker), None);
        }
    }

    /// The name of std's method, or the kind of range, that an iterator comes straight from.
    fn maker(&self, iterator: &Expr) -> Option<String> {
        match &iterator.kind {
            ExprKind::Range { end: None, .. } => None,
            ExprKind::Range { inclusive, .. } => Some(if *inclusive { "..=" } else { ".." }.into()),
            ExprKind::Method { name, .. } if self.is_of_std(iterator) => Some(name.text.clone()),
            _ => None,
        }
    }

    fn is_of_std(&self, call: &Expr) -> bool {
        let callee = self.body.callees.get(&call.id);
        matches!(callee, Some(Callee::Slice(_) | Callee::Adaptor(_)))
    }

    fn borrows(&self, expr: &Expr) -> Option<Borrows> {
        let is_shared = |expr: &Expr| self.borrows(expr) == Some(Borrows::AllShared);
        let of_reference = |mutable: bool| {
            if mutable {
                Borrows::Mutable
            } else {
                Borrows::AllShared
            }
        };
        let ty = |expr: &Expr| self.body.exprs.get(&expr.id);
        match &expr.kind {
            ExprKind::Local(local) if self.borrowing.contains_key(local) => {
                Some(self.borrowing[local])
            }
            ExprKind::Borrow { mutable, place } if self.holds_no_reference(ty(place)?) => {
                Some(of_reference(*mutable))
            }
            ExprKind::Method {
                name, arguments, ..
            } if self.is_of_std(expr) => match &*name.text {
                "map" | "filter_map" => None,
                "zip" => arguments
                    .iter()
                    .all(is_shared)
                    .then_some(Borrows::AllShared),
                _ if matches!(self.body.callees[&expr.id], Callee::Slice(_)) => {
                    (!name.text.ends_with("_mut")).then_some(Borrows::AllShared)
                }
                _ => is_shared(&arguments[0]).then_some(Borrows::AllShared),
            },
            ExprKind::Range { .. } => Some(Borrows::AllShared),
            _ => None,
        }
    }

    /// What the fields of a struct or a generic parameter hold does not count, as no pattern here looks into them.
    fn holds_no_reference(&self, ty: &Ty) -> bool {
        match self.unknowns.shallow(ty) {
            _ if self.unknowns.parameter_of(ty).is_some() => true,
            Ty::Ref(_) | Ty::Iter(_) | Ty::Closure(_) => false,
            Ty::Infer(_) => self.unknowns.class(ty) != Some(Class::Any),
            Ty::Tuple(parts) => parts.iter().all(|part| self.holds_no_reference(part)),
            _ => true,
        }
    }

    /// Notes what a written type tells of the local that has it.
    pub fn note_written(&mut self, pattern: &Pattern, written: &Type, ty: &Ty) {
        if let (
            PatternKind::Bind {
                local,
                by_ref: false,
                ..
            },
            TypeKind::Ref { mutable, .. },
            Ty::Ref(target),
        ) = (&pattern.kind, &written.kind, self.unknowns.shallow(ty))
            && self.holds_no_reference(&target)
        {
            let borrows = if *mutable {
                Borrows::Mutable
            } else {
                Borrows::AllShared
            };
            self.borrowing.insert(*local, borrows);
        }
    }

    /// Notes the locals that take a value, or the items of one, if all its references are shared.
    pub fn note_source(&mut self, pattern: &Pattern, source: &Expr) {
        if self.borrows(source) == Some(Borrows::AllShared) {
            self.note_shared(pattern);
        }
    }

    /// The same for the parameters of the closure that an iterator's method takes.
    pub fn note_closure(&mut self, callee: &Callee, arguments: &[Expr]) {
        if let (Callee::Adaptor(_) | Callee::Consumer(_), [source, .., last]) = (callee, arguments)
            && let ExprKind::Closure(closure) = &last.kind
        {
            let state = usize::from(matches!(callee, Callee::Consumer(Consumer::Fold)));
            for (pattern, _) in closure.params.iter().skip(state) {
                self.note_source(pattern, source);
            }
        }
    }

    /// A struct's fields may be references of either kind.
    fn note_shared(&mut self, pattern: &Pattern) {
        match &pattern.kind {
            PatternKind::Bind {
                local,
                by_ref: false,
                ..
            } => _ = self.borrowing.insert(*local, Borrows::AllShared),
            PatternKind::Positional {
                path: None, parts, ..
            } => parts.iter().for_each(|part| self.note_shared(part)),
            _ => {}
        }
    }
}
