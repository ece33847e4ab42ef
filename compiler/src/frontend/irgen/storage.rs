//! Which variables and `Vec`s keep the high words of their `usize`s.
//!
//! That shows only when a [wide](super::wide) value is stored, which may be after loads were written without them. So the
//! kernel is generated again, with what was learnt. Few kernels need that.
//!
//! What a parallel loop updates from within stays at 32 bits, since two halves would hide that it is a reduction.

use super::Builder;
use super::wide::{Exact, high_type, holds_usize};
use crate::diagnostic::{Result, Span};
use crate::frontend::typeck::Def;
use crate::hash::HashMap;
use crate::ir::{Kind, Label, Place, Root, Value};
use crate::types::Ty;

/// Where in the source something is declared, which is the same in each attempt.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Origin {
    within: Def,
    position: (u32, u32),
    name: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Width {
    /// Storing a wide value checks that it fits.
    Narrow,
    Wide,
}

/// A variable or `Vec` that holds a `usize`.
struct Storage {
    origin: Origin,
    high: Option<Root>,
    /// The parallel loops that it was declared in, and last read in.
    declared_in: Option<Label>,
    read_in: Option<Label>,
    is_updated: bool,
    /// Whether this attempt has dropped high words that were stored to it.
    has_lost_words: bool,
}

#[derive(Default)]
pub struct Storages {
    decided: HashMap<Origin, Width>,
    of_attempt: HashMap<Root, Storage>,
}

impl Storages {
    /// Ends an attempt, and tells whether another is needed.
    pub fn learn(&mut self) -> bool {
        let storages = std::mem::take(&mut self.of_attempt);
        let mut learnt = HashMap::default();
        for storage in storages.values().filter(|storage| storage.has_lost_words) {
            learnt.insert(storage.origin.clone(), Width::Wide);
        }
        for storage in storages.values().filter(|storage| storage.is_updated) {
            if let Some(width) = learnt.get_mut(&storage.origin) {
                *width = Width::Narrow;
            }
        }
        let has_learnt = !learnt.is_empty();
        self.decided.extend(learnt);
        has_learnt
    }
}

impl Builder<'_> {
    /// A variable for the program's own values, which [`Builder::fetch`] and [`Builder::keep`] reach.
    pub fn storage(&mut self, name: &str, ty: Ty, span: Span) -> Place {
        let place = self.declare(name, ty.clone(), span);
        self.track(place.root, name, &ty, span, |builder, name, ty| {
            builder.declare(name, ty, span).root
        });
        place
    }

    /// The same as scratch, with so many elements.
    pub fn scratch_storage(&mut self, name: &str, element: Ty, len: Value, span: Span) -> Root {
        let allocate = |builder: &mut Self, name: &str, element: Ty| {
            let buffer = builder.program.new_buffer(name, element, true);
            builder.emit(Kind::Allocate(buffer, len), span);
            Root::Buffer(buffer)
        };
        let root = allocate(self, name, element.clone());
        self.track(root, name, &element, span, allocate);
        root
    }

    fn track(
        &mut self,
        root: Root,
        name: &str,
        ty: &Ty,
        span: Span,
        create: impl FnOnce(&mut Self, &str, Ty) -> Root,
    ) {
        if !holds_usize(ty) {
            return;
        }
        let origin = Origin {
            within: self.frame().def.clone(),
            position: (span.line(), span.column()),
            name: name.into(),
        };
        let is_wide = self.storages.decided.get(&origin) == Some(&Width::Wide);
        let storage = Storage {
            origin,
            high: is_wide.then(|| create(self, &format!("{name}_high"), high_type(ty))),
            declared_in: self.context.parallel_loop,
            read_in: None,
            is_updated: false,
            has_lost_words: false,
        };
        self.storages.of_attempt.insert(root, storage);
    }

    /// Loads a place, with its high words if it has any.
    pub fn fetch(&mut self, place: Place, span: Span) -> Exact {
        let low = self.load(place.clone(), span);
        let storage = self.storages.of_attempt.get_mut(&place.root);
        let high = storage
            .filter(|_| holds_usize(&self.program.values[low].ty))
            .and_then(|storage| {
                storage.read_in = self.context.parallel_loop;
                storage.high
            });
        let high = high.map(|root| self.load(Place { root, ..place }, span));
        Exact { low, high }
    }

    /// Stores to a place, with its high words if it has any.
    pub fn keep(&mut self, place: Place, value: Exact, span: Span) -> Result<()> {
        let Storages {
            decided,
            of_attempt,
        } = &mut self.storages;
        let storage = of_attempt.get_mut(&place.root);
        if let Some(storage) = storage.filter(|_| holds_usize(&self.program.values[value.low].ty)) {
            let here = self.context.parallel_loop;
            storage.is_updated |=
                value.high.is_none() && storage.read_in == here && storage.declared_in != here;
            if let Some(root) = storage.high {
                let high = self.high(value);
                let path = place.path.clone();
                self.emit(Kind::Store(Place { root, path }, high), span);
            } else if decided.contains_key(&storage.origin) {
                self.narrow(value, span)?;
            } else {
                storage.has_lost_words |= value.high.is_some();
            }
        }
        self.emit(Kind::Store(place, value.low), span);
        Ok(())
    }
}
