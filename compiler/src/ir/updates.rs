//! Rewrites the updates that iterations share: as a reduction if the place never changes, and else as an atomic.

use crate::diagnostic::Span;
use crate::hash::HashMap;
use crate::ir::usize_totals::{UsizeTotal, only_once};
use crate::ir::{
    self, Block, Combine, For, Kind, Message, Op, Place, Program, Reduction, Step, Value, Values,
    scratch,
};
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
pub fn share(program: &mut Program, it: &mut For, shared: &HashMap<Value, Update>) -> Block {
    let olds: HashMap<_, _> = shared
        .values()
        .map(|update| (update.old, update.shows_old))
        .collect();
    let only_terms = only_terms(&program.values, &it.body, shared);
    let mut sharing = Sharing {
        program,
        only_terms,
        targets: HashMap::default(),
        reductions: Vec::new(),
        after: Vec::new(),
    };
    ir::rewrite(&mut it.body, &mut |statement, block| {
        let program = &*sharing.program;
        let sees_old = |value| {
            program
                .values
                .reachable([value], |_| false)
                .iter()
                .any(|it| olds.get(it) == Some(&false))
        };
        match &statement.kind {
            Kind::Store(place, value) if shared.contains_key(value) => {
                sharing.update(place, &shared[value], statement.span, block);
            }
            Kind::Load(value, _) if olds.contains_key(value) => {}
            Kind::Let(value) if sees_old(*value) => {}
            kind @ Kind::Check(ok, _) if guards_overflow(program, kind) && sees_old(*ok) => {}
            _ => block.push(statement),
        }
    });
    if let Some(parallel) = &mut it.parallel {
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
    let mut terms = HashMap::default();
    ir::visit(body, &mut |statement| {
        if let Kind::Store(place, value) = &statement.kind
            && values[*value].ty == Ty::USIZE
            && let Some(&[(term, false)]) = shared.get(value).map(|update| &update.terms[..])
            && only_once(
                body,
                |kind| matches!(kind, Kind::Store(to, _) if to == place),
            )
            .is_some()
        {
            terms.insert(place.clone(), term);
        }
    });
    terms
}

struct Sharing<'a> {
    program: &'a mut Program,
    only_terms: HashMap<Place, Value>,
    targets: HashMap<(Place, Combine), Vec<Value>>,
    reductions: Vec<Reduction>,
    after: Block,
}

impl Sharing<'_> {
    fn update(&mut self, place: &Place, update: &Update, span: Span, block: &mut Block) {
        if update.shows_old {
            let (place, op, value, previous) =
                (place.clone(), update.op, update.terms[0].0, update.old);
            return block.push(
                Kind::Atomic {
                    place,
                    op,
                    value,
                    previous,
                }
                .at(span),
            );
        }
        for &(term, subtracted) in &update.terms {
            let term = if subtracted {
                self.program.values.unary(Op::Neg, term)
            } else {
                term
            };
            self.each_scalar(place, update, term, span, block);
        }
    }

    fn each_scalar(
        &mut self,
        place: &Place,
        update: &Update,
        value: Value,
        span: Span,
        block: &mut Block,
    ) {
        let op = update.op;
        let ty = self.program.type_of(place);
        if ty.as_scalar().is_none() {
            for index in 0..ty.arity() {
                let part = self.program.values.part(value, index);
                self.each_scalar(&place.then(Step::Part(index)), update, part, span, block);
            }
        } else if update.is_reduction {
            for total in self.reduction(place, op, span) {
                let values = &mut self.program.values;
                let term = values.op(Op::Cast, values[total].ty.clone(), &[value]);
                block.push(Kind::Reduce(total, term).at(span));
            }
        } else {
            let previous = self.program.values.bind(ty);
            block.push(
                Kind::Atomic {
                    place: place.clone(),
                    op,
                    value,
                    previous,
                }
                .at(span),
            );
            block.extend(
                self.overflow_check(op, previous, value)
                    .map(|check| check.at(span)),
            );
        }
    }

    /// The totals of the reduction into a place. After the loop, they are combined with what the place holds.
    fn reduction(&mut self, place: &Place, op: Combine, span: Span) -> Vec<Value> {
        if let Some(totals) = self.targets.get(&(place.clone(), op)) {
            return totals.clone();
        }
        let ty = self.program.type_of(place);
        let name = format!("{}_{}", self.program.describe(place), op.name());
        let values = &mut self.program.values;
        let only_term = self.only_terms.get(place).copied();
        let (totals, steps) = match UsizeTotal::of(values, &ty, op, only_term) {
            Some(form) => {
                let parts = form.parts().iter();
                let totals = Vec::from_iter(parts.map(|part| values.bind(Ty::Scalar(*part))));
                let steps = form.apply(values, &totals, place.clone());
                (totals, steps)
            }
            None => {
                let [total, old] = [(); 2].map(|()| values.bind(ty.clone()));
                let new = values.binary(op.op(), old, total);
                let steps = vec![
                    Kind::Load(old, place.clone()),
                    Kind::Store(place.clone(), new),
                ];
                (vec![total], steps)
            }
        };
        for &total in &totals {
            values.set_name(total, &name);
            self.reductions.push(Reduction { op, total });
        }
        let steps = steps.into_iter().map(|kind| kind.at(span)).collect();
        match self.in_bounds(place) {
            Some(in_bounds) => self
                .after
                .push(Kind::If(in_bounds, steps, Vec::new()).at(span)),
            None => self.after.extend(steps),
        }
        self.targets.insert((place.clone(), op), totals.clone());
        totals
    }

    /// If no iteration made the update, nothing has checked its indices.
    fn in_bounds(&mut self, place: &Place) -> Option<Value> {
        let (mut ty, mut all) = (self.program.root_type(place.root), None);
        for step in &place.path {
            if let Step::Index(index) = *step {
                let (len, values) = (
                    scratch::extent(self.program, place.root, &ty),
                    &mut self.program.values,
                );
                let within = values.test(Op::Lt, index, len);
                all = Some(all.map_or(within, |before| values.binary(Op::And, before, within)));
            }
            ty = step.within(&ty);
        }
        all
    }

    fn overflow_check(&mut self, op: Combine, a: Value, b: Value) -> Option<Kind> {
        let fits = match (op, &self.program.values[a].ty) {
            (Combine::Add, &Ty::USIZE) => Op::SumFits,
            (Combine::Mul, &Ty::USIZE) => Op::ProductFits,
            _ => return None,
        };
        Some(Kind::Check(
            self.program.values.test(fits, a, b),
            Message::usize_overflow(),
        ))
    }
}

pub fn guards_overflow(program: &Program, kind: &Kind) -> bool {
    matches!(kind, Kind::Check(ok, _) if matches!(program.values[*ok].op, Op::SumFits | Op::ProductFits))
}
