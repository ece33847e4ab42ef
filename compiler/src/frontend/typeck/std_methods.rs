//! The methods of slices, iterators and `Option`. The builder knows most; the library has the others.

use super::body::Checker;
use super::infer::Class;
use super::{Callee, Intrinsic, Parameter, invalid};
use crate::diagnostic::{Result, Span};
use crate::frontend::ast::Name;
use crate::frontend::builtins;
use crate::types::Ty;

#[derive(Clone, Copy, PartialEq)]
pub enum SliceMethod {
    Len,
    IsEmpty,
    Get,
    First,
    Last,
    SplitAt,
    Swap,
    Fill,
    CopyFromSlice,
    ToVec,
    Iter,
    Windows,
    Chunks,
    ChunksExact,
}

impl SliceMethod {
    pub fn writes(self) -> bool {
        matches!(
            self,
            SliceMethod::Swap | SliceMethod::Fill | SliceMethod::CopyFromSlice
        )
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Adaptor {
    Same,
    Rev,
    StepBy,
    Skip,
    Take,
    Enumerate,
    Zip,
    Copied,
    /// `into_iter` of a `Vec`.
    Moved,
    Map,
    Filter,
    FilterMap,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Consumer {
    ForEach,
    Fold,
    Sum,
    Product,
    Count,
    Min,
    Max,
    Any,
    All,
    Position,
    Find,
    Reduce,
    Collect,
    /// `min_by` or `max_by`, or with `by_key` their `_key` forms.
    Extreme {
        greatest: bool,
        by_key: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum OptionMethod {
    IsSome,
    IsNone,
    Unwrap,
    UnwrapOr,
    UnwrapOrElse,
    Or,
    Map,
    MapOr,
    AndThen,
    Filter,
    IsSomeAnd,
    IsNoneOr,
    /// Of a `bool`.
    Then,
    ThenSome,
}

/// A method, the types of its arguments after the receiver, and its result's.
pub(super) type Typed = (Callee, Vec<Ty>, Ty);

fn reference(target: &Ty) -> Ty {
    Ty::Ref(target.clone().into())
}

fn closure(params: &[&Ty], result: &Ty) -> Ty {
    Ty::Closure(params.iter().copied().chain([result]).cloned().collect())
}

fn iterator(item: Ty) -> Ty {
    Ty::Iter(item.into())
}

fn option(payload: &Ty) -> Ty {
    Ty::Option(payload.clone().into())
}

impl Checker<'_> {
    /// `written` is the receiver's type before dereferencing.
    pub fn std_method(
        &mut self,
        written: &Ty,
        receiver: &Ty,
        name: &str,
        span: Span,
    ) -> Result<Option<Typed>> {
        Ok(match (receiver, name) {
            (Ty::Slice(_) | Ty::Array(..), "into_iter") => {
                let adaptor = if let Ty::Vec(_) = self.unknowns.shallow(written) {
                    Adaptor::Moved
                } else {
                    Adaptor::Same
                };
                Some((
                    Callee::Adaptor(adaptor),
                    Vec::new(),
                    iterator(self.item_of(written, span)?),
                ))
            }
            (Ty::Slice(element) | Ty::Array(element, _), "to_vec" | "clone")
                if name == "to_vec"
                    || matches!(
                        self.unknowns.shallow(&self.unknowns.referent(written)),
                        Ty::Vec(_)
                    ) =>
            {
                self.check_clone(element, span)?;
                Some((
                    Callee::Slice(SliceMethod::ToVec),
                    Vec::new(),
                    Ty::Vec(element.clone()),
                ))
            }
            (Ty::Array(element, len), "map") => {
                let result = self.fresh(span);
                Some((
                    Callee::Intrinsic(Intrinsic::MapArray),
                    vec![closure(&[element], &result)],
                    Ty::Array(result.into(), *len),
                ))
            }
            (Ty::Slice(element) | Ty::Array(element, _), _) => slice_method(element, name),
            (Ty::Iter(item), _) => {
                self.settle()?;
                self.adaptor(item, name, span)
                    .or_else(|| self.consumer(item, name, span))
            }
            (Ty::Option(payload), _) => self.option_method(payload, name, span),
            (&Ty::BOOL, "then" | "then_some") => {
                let payload = self.unknowns.fresh(Class::Any, span);
                let (method, param) = match name {
                    "then" => (OptionMethod::Then, closure(&[], &payload)),
                    _ => (OptionMethod::ThenSome, payload.clone()),
                };
                Some((Callee::Option(method), vec![param], option(&payload)))
            }
            _ => None,
        })
    }

    /// A method that the library has as a generic function.
    pub fn container_method(&mut self, receiver: &Ty, name: &Name) -> Result<Option<Typed>> {
        let span = name.span;
        if !matches!(receiver, Ty::Slice(_) | Ty::Array(..) | Ty::Option(_)) {
            return Ok(None);
        }
        let unit = self
            .world
            .library_unit("containers", builtins::CONTAINERS, span)?;
        let Some(def) = unit
            .siblings()
            .find(|sibling| sibling.item().name.text == name.text)
        else {
            return Ok(None);
        };
        let apply = |checker: &mut Self| {
            let def = checker.instantiate(&def, Vec::new(), &[], false, span)?;
            let signature = checker.signature(&def, span)?;
            checker
                .unknowns
                .coerce(&reference(receiver), &signature.params[0], span)?;
            Ok((
                Callee::Def(def),
                signature.params[1..].to_vec(),
                signature.result,
            ))
        };
        self.would(|checker| apply(checker).map(|_| true))
            .then(|| apply(self))
            .transpose()
    }

    pub fn item_of(&mut self, items: &Ty, span: Span) -> Result<Ty> {
        let item = match (self.known(items, span)?, self.unknowns.shallow(items)) {
            (Ty::Array(element, _) | Ty::Slice(element), Ty::Ref(_) | Ty::Slice(_)) => {
                Ok(Ty::Ref(element))
            }
            (Ty::Array(item, _) | Ty::Slice(item) | Ty::Iter(item), _) => Ok(Ty::clone(&item)),
            (other, _) => Err(invalid(
                span,
                format!("`{other}` is not a range, a slice or an array"),
            )),
        }?;
        match self.unknowns.parameter_of(items) {
            Some(Parameter::Declared(index)) => self.yielded(index, item),
            _ => Ok(item),
        }
    }

    fn adaptor(&mut self, item: &Ty, name: &str, span: Span) -> Option<Typed> {
        let mut fresh = || self.unknowns.fresh(Class::Any, span);
        let (adaptor, params, item) = match name {
            "into_iter" => (Adaptor::Same, Vec::new(), item.clone()),
            "rev" => (Adaptor::Rev, Vec::new(), item.clone()),
            "step_by" => (Adaptor::StepBy, vec![Ty::USIZE], item.clone()),
            "skip" => (Adaptor::Skip, vec![Ty::USIZE], item.clone()),
            "take" => (Adaptor::Take, vec![Ty::USIZE], item.clone()),
            "enumerate" => (
                Adaptor::Enumerate,
                Vec::new(),
                Ty::Tuple([Ty::USIZE, item.clone()].into()),
            ),
            "filter" => (
                Adaptor::Filter,
                vec![closure(&[&reference(item)], &Ty::BOOL)],
                item.clone(),
            ),
            // What the second item is shows only once the argument has been checked.
            "zip" => (
                Adaptor::Zip,
                vec![fresh()],
                Ty::Tuple([item.clone(), fresh()].into()),
            ),
            "map" => {
                let result = fresh();
                (Adaptor::Map, vec![closure(&[item], &result)], result)
            }
            "filter_map" => {
                let result = fresh();
                (
                    Adaptor::FilterMap,
                    vec![closure(&[item], &option(&result))],
                    result,
                )
            }
            "copied" | "cloned" => {
                let Ty::Ref(target) = self.unknowns.shallow(item) else {
                    return None;
                };
                (name == "copied" || self.check_clone(&target, span).is_ok())
                    .then(|| (Adaptor::Copied, Vec::new(), Ty::clone(&target)))?
            }
            _ => return None,
        };
        Some((Callee::Adaptor(adaptor), params, iterator(item)))
    }

    fn consumer(&mut self, item: &Ty, name: &str, span: Span) -> Option<Typed> {
        let number = self.unknowns.peeled(item);
        let test = closure(&[item], &Ty::BOOL);
        let is_number = number.lane().is_some() || matches!(number, Ty::Infer(_));
        let (consumer, params, result) = match name {
            "for_each" => (
                Consumer::ForEach,
                vec![closure(&[item], &Ty::unit())],
                Ty::unit(),
            ),
            "fold" => {
                let state = self.unknowns.fresh(Class::Any, span);
                (
                    Consumer::Fold,
                    vec![state.clone(), closure(&[&state, item], &state)],
                    state,
                )
            }
            "sum" if is_number => (Consumer::Sum, Vec::new(), self.unknowns.referent(item)),
            "product" if is_number && !matches!(number, Ty::Matrix(_)) => {
                (Consumer::Product, Vec::new(), self.unknowns.referent(item))
            }
            "count" => (Consumer::Count, Vec::new(), Ty::USIZE),
            "min" if is_number && number != Ty::BOOL => (Consumer::Min, Vec::new(), option(item)),
            "max" if is_number && number != Ty::BOOL => (Consumer::Max, Vec::new(), option(item)),
            "min_by" | "max_by" | "min_by_key" | "max_by_key" => {
                let by_key = name.ends_with("key");
                let borrowed = reference(item);
                let function = match by_key {
                    true => closure(&[&borrowed], &self.fresh(span)),
                    false => closure(&[&borrowed, &borrowed], &self.ordering(span)?),
                };
                (
                    Consumer::Extreme {
                        greatest: name.starts_with("max"),
                        by_key,
                    },
                    vec![function],
                    option(item),
                )
            }
            "find" => (
                Consumer::Find,
                vec![closure(&[&reference(item)], &Ty::BOOL)],
                option(item),
            ),
            "reduce" => (
                Consumer::Reduce,
                vec![closure(&[item, item], item)],
                option(item),
            ),
            "collect" => (Consumer::Collect, Vec::new(), Ty::Vec(item.clone().into())),
            "any" => (Consumer::Any, vec![test], Ty::BOOL),
            "all" => (Consumer::All, vec![test], Ty::BOOL),
            "position" => (Consumer::Position, vec![test], option(&Ty::USIZE)),
            _ => return None,
        };
        Some((Callee::Consumer(consumer), params, result))
    }

    fn ordering(&mut self, span: Span) -> Option<Ty> {
        let def = self
            .world
            .prelude(&Name {
                text: "Ordering".into(),
                span,
            })
            .ok()??;
        self.defined_type(&def).ok()
    }

    fn option_method(&mut self, payload: &Ty, name: &str, span: Span) -> Option<Typed> {
        use OptionMethod::*;
        let same = option(payload);
        let other = self.unknowns.fresh(Class::Any, span);
        let (method, params, result) = match name {
            "is_some" => (IsSome, Vec::new(), Ty::BOOL),
            "is_none" => (IsNone, Vec::new(), Ty::BOOL),
            "unwrap" => (Unwrap, Vec::new(), payload.clone()),
            "unwrap_or" => (UnwrapOr, vec![payload.clone()], payload.clone()),
            "unwrap_or_else" => (UnwrapOrElse, vec![closure(&[], payload)], payload.clone()),
            "or" => (Or, vec![same.clone()], same),
            "map" => (Map, vec![closure(&[payload], &other)], option(&other)),
            "map_or" => (
                MapOr,
                vec![other.clone(), closure(&[payload], &other)],
                other,
            ),
            "and_then" => (
                AndThen,
                vec![closure(&[payload], &option(&other))],
                option(&other),
            ),
            "filter" => (
                Filter,
                vec![closure(&[&reference(payload)], &Ty::BOOL)],
                same,
            ),
            "is_some_and" => (IsSomeAnd, vec![closure(&[payload], &Ty::BOOL)], Ty::BOOL),
            "is_none_or" => (IsNoneOr, vec![closure(&[payload], &Ty::BOOL)], Ty::BOOL),
            "as_ref" => {
                return Some((
                    Callee::Intrinsic(Intrinsic::Clone),
                    Vec::new(),
                    option(&reference(payload)),
                ));
            }
            "copied" => {
                return Some((
                    Callee::Intrinsic(Intrinsic::Clone),
                    Vec::new(),
                    option(&self.unknowns.referent(payload)),
                ));
            }
            _ => return None,
        };
        Some((Callee::Option(method), params, result))
    }
}

fn slice_method(element: &Ty, name: &str) -> Option<Typed> {
    use SliceMethod::*;
    let slice = reference(&Ty::Slice(element.clone().into()));
    let (method, params, result) = match name {
        "len" => (Len, Vec::new(), Ty::USIZE),
        "is_empty" => (IsEmpty, Vec::new(), Ty::BOOL),
        "get" => (Get, vec![Ty::USIZE], option(&reference(element))),
        "first" => (First, Vec::new(), option(&reference(element))),
        "last" => (Last, Vec::new(), option(&reference(element))),
        "split_at" | "split_at_mut" => (
            SplitAt,
            vec![Ty::USIZE],
            Ty::Tuple([slice.clone(), slice].into()),
        ),
        "swap" => (Swap, vec![Ty::USIZE; 2], Ty::unit()),
        "fill" => (Fill, vec![element.clone()], Ty::unit()),
        "copy_from_slice" => (CopyFromSlice, vec![slice], Ty::unit()),
        "iter" | "iter_mut" => (Iter, Vec::new(), iterator(reference(element))),
        "windows" => (Windows, vec![Ty::USIZE], iterator(slice)),
        "chunks" | "chunks_mut" => (Chunks, vec![Ty::USIZE], iterator(slice)),
        "chunks_exact" | "chunks_exact_mut" => (ChunksExact, vec![Ty::USIZE], iterator(slice)),
        _ => return None,
    };
    Some((Callee::Slice(method), params, result))
}
