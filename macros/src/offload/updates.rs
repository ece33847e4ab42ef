//! Updates: stores such as `s += x` or `m = x.max(m)`, whose order among iterations does not matter.
//!
//! One that several iterations make to the same place becomes a reduction if that place never changes, and an
//! atomic operation otherwise.

use super::shadows;
use super::uses::{Uses, guards_overflow};
use crate::diagnostic::Span;
use crate::hash::HashMap;
use crate::ir::{
    self, Block, Combine, For, Kind, Message, Op, Place, Program, Reduction, Root, Statement, Step, Value,
};
use crate::types::Ty;

#[derive(Clone)]
pub struct Update {
    pub op: Combine,
    /// The load of what the place held.
    pub old: Value,
    /// Whether it is a `fetch_add` or an `exchange`, whose old value the iteration goes on to use.
    pub is_ticket: bool,
    /// What is combined with it, each with whether it is subtracted.
    pub terms: Vec<(Value, bool)>,
}

/// The updates of a loop, each under the value that it stores.
pub fn find(program: &Program, uses: &Uses, body: &[Statement]) -> HashMap<Value, Update> {
    let mut updates = HashMap::default();
    find_in(program, uses, body, &mut updates);
    updates
}

fn find_in(program: &Program, uses: &Uses, block: &[Statement], updates: &mut HashMap<Value, Update>) {
    // The loads of this block that no store has outdated.
    let mut fresh = HashMap::<Root, Vec<(Value, &Place)>>::default();
    for statement in block {
        match &statement.kind {
            Kind::Load(value, place) => fresh.entry(place.root).or_default().push((*value, place)),
            Kind::Store(place, value) => {
                let is_old = |it| fresh.get(&place.root).is_some_and(|loads| loads.contains(&(it, place)));
                let update = match (&program.values[*value].op, &program.values[*value].operands[..]) {
                    (op @ (Op::FetchAdd | Op::Exchange), &[old, argument]) if is_old(old) => {
                        let op = if *op == Op::FetchAdd { Combine::Add } else { Combine::Exchange };
                        Some(Update { op, old, is_ticket: true, terms: vec![(argument, false)] })
                    }
                    _ => combine_of(program, *value).and_then(|op| peel(program, uses, *value, op, &is_old)),
                };
                updates.extend(update.map(|update| (*value, update)));
            }
            other => other.blocks().into_iter().for_each(|inner| find_in(program, uses, inner, updates)),
        }
        ir::visit(std::slice::from_ref(statement), &mut |inner| {
            if let Kind::Store(place, _) = &inner.kind {
                fresh.entry(place.root).or_default().retain(|(_, loaded)| !loaded.may_overlap(place));
            }
        });
    }
}

pub fn combine_of(program: &Program, value: Value) -> Option<Combine> {
    let node = &program.values[value];
    let is_matrix = |it: &Value| matches!(program.values[*it].ty, Ty::Matrix(_));
    Some(match node.op {
        Op::Add => Combine::Add,
        Op::Sub if node.ty != Ty::USIZE => Combine::Add,
        Op::Mul if !node.operands.iter().any(is_matrix) => Combine::Mul,
        Op::Min => Combine::Min,
        Op::Max => Combine::Max,
        Op::And => Combine::And,
        Op::Or => Combine::Or,
        Op::Xor => Combine::Xor,
        _ => return None,
    })
}

/// Follows a chain of one operation down to the old value. Nothing else may see a step of it.
fn peel(program: &Program, uses: &Uses, value: Value, op: Combine, is_old: &impl Fn(Value) -> bool) -> Option<Update> {
    if uses.count(value) != 1 {
        return None;
    } else if is_old(value) {
        return Some(Update { op, old: value, is_ticket: false, terms: Vec::new() });
    }
    let node = &program.values[value];
    let (&[left, right], true) = (&node.operands[..], combine_of(program, value) == Some(op)) else { return None };
    let subtracts = node.op == Op::Sub;
    [(left, right), (right, left)].into_iter().take(if subtracts { 1 } else { 2 }).find_map(|(chain, term)| {
        let mut update = peel(program, uses, chain, op, is_old).filter(|_| program.values[chain].ty == node.ty)?;
        update.terms.push((term, subtracts));
        Some(update)
    })
}

/// Rewrites the given updates of a parallel loop. Returns the statements that have to follow the loop.
pub fn share(program: &mut Program, it: &mut For, shared: &HashMap<Value, Update>) -> Block {
    let depth = program.values.loop_depth(it.counter);
    let olds: HashMap<_, _> = shared.values().map(|update| (update.old, update.is_ticket)).collect();
    let mut sharing =
        Sharing { program, depth, targets: HashMap::default(), reductions: Vec::new(), after: Vec::new() };
    ir::rewrite(&mut it.body, &mut |statement, block| {
        let program = &*sharing.program;
        let sees_old =
            |value| program.values.reachable([value], |_| false).iter().any(|it| olds.get(it) == Some(&false));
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

struct Sharing<'a> {
    program: &'a mut Program,
    depth: u32,
    targets: HashMap<(Place, Combine), Value>,
    reductions: Vec<Reduction>,
    after: Block,
}

impl Sharing<'_> {
    fn update(&mut self, place: &Place, update: &Update, span: Span, block: &mut Block) {
        if update.is_ticket {
            let (place, op, value, previous) = (place.clone(), update.op, update.terms[0].0, update.old);
            return block.push(Kind::Atomic { place, op, value, previous }.at(span));
        }
        for &(term, subtracted) in &update.terms {
            let term = if subtracted { self.program.values.unary(Op::Neg, term) } else { term };
            self.each_scalar(place, update.op, term, span, block);
        }
    }

    fn each_scalar(&mut self, place: &Place, op: Combine, value: Value, span: Span, block: &mut Block) {
        let ty = self.program.type_of(place);
        if ty.as_scalar().is_none() {
            for index in 0..ty.arity() {
                let part = self.program.values.part(value, index);
                self.each_scalar(&place.then(Step::Part(index)), op, part, span, block);
            }
        } else if place.indices().all(|index| self.program.values.loop_depth(index) < self.depth) {
            block.push(Kind::Reduce(self.reduction(place, op, span), value).at(span));
        } else {
            let previous = self.program.values.bind(ty, self.depth);
            block.push(Kind::Atomic { place: place.clone(), op, value, previous }.at(span));
            block.extend(self.overflow_check(op, previous, value).map(|check| check.at(span)));
        }
    }

    /// The reduction into a place. After the loop, its total is combined with what the place holds.
    fn reduction(&mut self, place: &Place, op: Combine, span: Span) -> Value {
        if let Some(&total) = self.targets.get(&(place.clone(), op)) {
            return total;
        }
        let (ty, name) = (self.program.type_of(place), self.program.describe(place));
        let [total, old] = [(); 2].map(|()| self.program.values.bind(ty.clone(), self.depth - 1));
        self.program.values.set_name(total, &format!("{name}_{}", op.name()));
        let new = self.program.values.binary(op.op(), old, total);

        let mut steps = vec![Kind::Load(old, place.clone())];
        if let Some(check) = self.overflow_check(op, old, total) {
            // Reductions of `usize` saturate, so the greatest value stands for an overflow.
            let greatest = self.program.values.usize(u32::MAX);
            steps.extend([
                Kind::Check(self.program.values.test(Op::Lt, total, greatest), Message::usize_overflow()),
                check,
            ]);
        }
        steps.push(Kind::Store(place.clone(), new));
        let steps = steps.into_iter().map(|kind| kind.at(span)).collect();
        match self.in_bounds(place) {
            Some(in_bounds) => self.after.push(Kind::If(in_bounds, steps, Vec::new()).at(span)),
            None => self.after.extend(steps),
        }
        self.reductions.push(Reduction { op, total });
        self.targets.insert((place.clone(), op), total);
        total
    }

    /// If no iteration made the update, nothing has checked its indices.
    fn in_bounds(&mut self, place: &Place) -> Option<Value> {
        let (mut ty, mut all) = (self.program.root_type(place.root), None);
        for step in &place.path {
            if let Step::Index(index) = *step {
                let (len, values) = (shadows::extent(self.program, place.root, &ty), &mut self.program.values);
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
        Some(Kind::Check(self.program.values.test(fits, a, b), Message::usize_overflow()))
    }
}
