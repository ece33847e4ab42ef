//! Rewrites the updates that iterations share: as a reduction if the place never changes, and else as an atomic.
//!
//! ```text
//! for i { s = s + a[i]; h[k[i]] = h[k[i]] + 1 }   =>   for i { reduce(t, a[i]); atomic h[k[i]] += 1 }; s = s + t
//! ```
//!
//! Which updates those are, and that their order does not matter, is for `analysis::dependences` to say.

use super::builder::only_if;
use super::usize_totals::{UsizeTotal, only_once};
use super::{
    Block, Combine, Demand, For, Kind, Level, Message, Op, Place, Program, Reduction, Step, Value,
    Values, scratch,
};
use crate::diagnostic::Span;
use crate::hash::{HashMap, HashSet};
use crate::types::Ty;

#[derive(Clone)]
pub struct Update {
    pub op: Combine,
    pub stored: Value,
    /// The load of what the place held.
    pub old: Value,
    /// Whether it is a `fetch_add` or an `exchange`, whose old value the iteration goes on to use.
    pub shows_old: bool,
    /// What is combined with it, each with whether it is subtracted.
    pub terms: Vec<(Value, bool)>,
    /// Whether the terms of all iterations are to be gathered, and combined with the place after the loop.
    pub is_reduction: bool,
}

/// Rewrites the given updates of a parallel loop. Returns the statements that have to follow the loop.
pub fn share(program: &mut Program, repeat: &mut For, shared: &HashMap<Value, Update>) -> Block {
    let olds = HashSet::from_iter(shared.values().map(|update| update.old));
    let hidden = shared.values().filter(|update| !update.shows_old);
    let mut sharing = Sharing {
        gone: hidden.map(|update| update.old).collect(),
        only_terms: only_terms(&program.values, &repeat.body, shared),
        is_in_group: repeat.level() == Some(Level::Threads)
            && repeat.demand() != Some(Demand::Nothing),
        program,
        totals: HashMap::default(),
        reductions: Vec::new(),
        after: Vec::new(),
    };
    super::rewrite(
        &mut repeat.body,
        &mut |statement, block| match &statement.kind {
            Kind::Store(place, value) if shared.contains_key(value) => {
                sharing.update(place, &shared[value], statement.span, block);
            }
            Kind::Load(value, _) if olds.contains(value) => {}
            Kind::Let(value) if sharing.is_gone(*value) => {}
            kind @ Kind::Check(ok, _)
                if guards_overflow(sharing.program, kind) && sharing.is_gone(*ok) => {}
            _ => block.push(statement),
        },
    );
    if let Some(parallel) = &mut repeat.parallel {
        parallel.reductions = sharing.reductions;
    }
    sharing.after
}

/// For each `usize` that an iteration updates once at most, by one term, that term.
fn only_terms(
    values: &Values,
    body: &Block,
    shared: &HashMap<Value, Update>,
) -> HashMap<Place, Value> {
    let is_stored_once = |place: &Place| {
        only_once(
            body,
            |kind| matches!(kind, Kind::Store(to, _) if to == place),
        )
        .is_some()
    };
    let mut terms = HashMap::default();
    super::visit(body, &mut |statement| {
        if let Kind::Store(place, value) = &statement.kind
            && values[*value].ty == Ty::USIZE
            && let Some(&[(term, false)]) = shared.get(value).map(|update| &update.terms[..])
            && is_stored_once(place)
        {
            terms.insert(place.clone(), term);
        }
    });
    terms
}

struct Sharing<'a> {
    program: &'a mut Program,
    /// The old values that nothing defines any more.
    gone: HashSet<Value>,
    only_terms: HashMap<Place, Value>,
    /// Whether the loop is one over threads that the author wrote, beside which other groups run.
    is_in_group: bool,
    totals: HashMap<(Place, Combine), Vec<Value>>,
    reductions: Vec<Reduction>,
    after: Block,
}

impl Sharing<'_> {
    fn is_gone(&self, value: Value) -> bool {
        let sources = self.program.values.reachable([value], |_| false);
        sources.iter().any(|source| self.gone.contains(source))
    }

    fn update(&mut self, place: &Place, update: &Update, span: Span, block: &mut Block) {
        if update.shows_old {
            let fetch = Kind::Atomic {
                place: place.clone(),
                op: update.op,
                value: update.terms[0].0,
                previous: update.old,
            };
            return block.push(fetch.at(span));
        }
        for &(mut term, is_subtracted) in &update.terms {
            if is_subtracted {
                term = self.program.values.unary(Op::Neg, term);
            }
            self.each_scalar(place, update, term, span, block);
        }
    }

    fn each_scalar(
        &mut self,
        place: &Place,
        update: &Update,
        term: Value,
        span: Span,
        block: &mut Block,
    ) {
        let op = update.op;
        let ty = self.program.type_of(place);
        if ty.as_scalar().is_none() {
            for index in 0..ty.arity() {
                let part = self.program.values.part(term, index);
                self.each_scalar(&place.then(Step::Part(index)), update, part, span, block);
            }
        } else if update.is_reduction {
            for total in self.reduction(place, op, span) {
                let values = &mut self.program.values;
                let term = values.op(Op::Cast, values[total].ty.clone(), &[term]);
                block.push(Kind::Reduce(total, term).at(span));
            }
        } else {
            let old = self.program.atomic(place.clone(), op, term, span, block);
            let check = overflow_check(&mut self.program.values, op, old, term);
            block.extend(check.map(|check| check.at(span)));
        }
    }

    /// The totals of the reduction into a place. After the loop, they are combined with what the place holds.
    fn reduction(&mut self, place: &Place, op: Combine, span: Span) -> Vec<Value> {
        if let Some(totals) = self.totals.get(&(place.clone(), op)) {
            return totals.clone();
        }
        let name = format!("{}_{}", self.program.describe(place), op.name());
        let (totals, steps) = self.new_totals(place, op);
        for &total in &totals {
            self.program.values.set_name(total, &name);
            self.reductions.push(Reduction { op, total });
        }
        let steps = steps.into_iter().map(|kind| kind.at(span)).collect();
        // If no iteration made the update, nothing vouches for its indices: they may be out of bounds, or another group's.
        if place.first_index().is_none() {
            self.after.extend(steps);
        } else if self.is_in_group {
            let changes = any_changes(&mut self.program.values, op, &totals);
            self.after.push(only_if(changes, steps, span));
        } else {
            let in_bounds = in_bounds(self.program, place);
            self.after.push(only_if(in_bounds, steps, span));
        }
        self.totals.insert((place.clone(), op), totals.clone());
        totals
    }

    /// Also returns the statements that combine them with the place.
    fn new_totals(&mut self, place: &Place, op: Combine) -> (Vec<Value>, Vec<Kind>) {
        let ty = self.program.type_of(place);
        let values = &mut self.program.values;
        let only_term = self.only_terms.get(place).copied();
        if let Some(form) = UsizeTotal::of(values, &ty, op, only_term) {
            let parts = form.parts().iter();
            let totals = Vec::from_iter(parts.map(|part| values.bind(Ty::Scalar(*part))));
            let steps = form.apply(values, &totals, place.clone());
            return (totals, steps);
        }
        let total = values.bind(ty.clone());
        let old = values.bind(ty);
        let new = values.binary(op.op(), old, total);
        let steps = vec![
            Kind::Load(old, place.clone()),
            Kind::Store(place.clone(), new),
        ];
        (vec![total], steps)
    }
}

fn in_bounds(program: &mut Program, place: &Place) -> Value {
    let mut ty = program.root_type(place.root);
    let mut conditions = Vec::new();
    for step in &place.path {
        if let Step::Index(index) = *step {
            let len = scratch::extent(program, place.root, &ty);
            conditions.push(program.values.test(Op::Lt, index, len));
        }
        ty = step.within(&ty);
    }
    program.values.all(conditions)
}

/// Whether any of the totals is not the operation's identity.
fn any_changes(values: &mut Values, op: Combine, totals: &[Value]) -> Value {
    let mut any = values.bool(false);
    for &total in totals {
        let scalar = values[total].ty.as_scalar().expect("a total is a scalar");
        let changes = if scalar.is_float() && matches!(op, Combine::Min | Combine::Max) {
            // The identity is NaN.
            values.test(Op::Eq, total, total)
        } else {
            let identity = values.constant(scalar, op.identity(scalar));
            let is_identity = values.test(Op::Eq, total, identity);
            values.unary(Op::Not, is_identity)
        };
        any = values.binary(Op::Or, any, changes);
    }
    any
}

fn overflow_check(values: &mut Values, op: Combine, old: Value, term: Value) -> Option<Kind> {
    let fits = match (op, &values[old].ty) {
        (Combine::Add, &Ty::USIZE) => Op::SumFits,
        (Combine::Mul, &Ty::USIZE) => Op::ProductFits,
        _ => return None,
    };
    Some(Kind::Check(
        values.test(fits, old, term),
        Message::usize_overflow(),
    ))
}

/// Whether it checks that a sum or product of `usize`s fits 32 bits.
pub fn guards_overflow(program: &Program, kind: &Kind) -> bool {
    let is_fit = |ok: Value| matches!(program.values[ok].op, Op::SumFits | Op::ProductFits);
    matches!(kind, Kind::Check(ok, _) if is_fit(*ok))
}
