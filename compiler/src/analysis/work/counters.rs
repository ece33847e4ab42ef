//! Bounds the laps of a `while` that counts, such as `while i < n && .. { ..; i += 1 }`.
//!
//! A counter is a variable that each lap moves, always the same way, and whose test each lap has to pass.

use super::bound::{Bound, Magnitudes};
use crate::analysis::effects::written;
use crate::hash::HashMap;
use crate::ir::{self, Kind, Label, Op, Place, Root, Statement, Value, Values, Var};

/// How a store moves a variable.
#[derive(Clone, Copy, PartialEq)]
enum Move {
    Up,
    Down,
    /// To half of it, or less.
    Halved,
}

/// What one lap does with whole variables, at any depth.
struct Lap<'a> {
    values: &'a Values,
    loads: HashMap<Value, Var>,
    stores: HashMap<Var, Vec<Value>>,
    /// For a store that stands directly in a branch, the condition and its outcome there.
    guards: HashMap<(Var, Value), (Value, bool)>,
    declared: Vec<Var>,
}

/// `before` are the statements that precede the loop in its block.
pub fn most_laps(
    magnitudes: &mut Magnitudes,
    label: Label,
    body: &[Statement],
    before: &[Statement],
) -> Bound {
    let lap = Lap::of(magnitudes.values, body);
    let continues = |kind: &Kind| matches!(kind, Kind::Continue(target) if *target == label);
    let certain = (body.iter()).take_while(|own| !ir::any(std::slice::from_ref(own), continues));
    let mut tests = Vec::new();
    let mut moved = Vec::new();
    for Statement { kind, .. } in certain {
        match kind {
            Kind::If(condition, then, _) if leaves(then) => {
                tests.extend(lap.implied(*condition, false))
            }
            Kind::If(condition, _, otherwise) if leaves(otherwise) => {
                tests.extend(lap.implied(*condition, true))
            }
            Kind::Store(place, _) => moved.extend(whole_var(place)),
            _ => {}
        }
    }
    let mut least = Bound::infinite();
    for var in moved {
        for &(test, holds) in &tests {
            let laps = lap.laps(magnitudes, var, start_of(var, before), test, holds);
            least = least.tighter(laps.unwrap_or_else(Bound::infinite));
        }
    }
    least
}

/// For a branch with no `continue` of the loop in it.
fn leaves(branch: &[Statement]) -> bool {
    branch.last().is_some_and(|last| last.kind.is_jump())
}

fn whole_var(place: &Place) -> Option<Var> {
    match place.root {
        Root::Var(var) if place.path.is_empty() => Some(var),
        _ => None,
    }
}

fn start_of(var: Var, before: &[Statement]) -> Option<Value> {
    let writes = |kind: &Kind| written(kind).is_some_and(|place| place.root == Root::Var(var));
    let last = (before.iter()).rfind(|own| ir::any(std::slice::from_ref(own), writes))?;
    match last.kind {
        Kind::Store(_, start) => Some(start),
        _ => None,
    }
}

impl<'a> Lap<'a> {
    fn of(values: &'a Values, body: &[Statement]) -> Self {
        let mut lap = Lap {
            values,
            loads: HashMap::default(),
            stores: HashMap::default(),
            guards: HashMap::default(),
            declared: Vec::new(),
        };
        ir::visit(
            body,
            &mut |Statement { kind, .. }| match (kind, kind.place().and_then(whole_var)) {
                (Kind::Load(value, _), Some(var)) => _ = lap.loads.insert(*value, var),
                (Kind::Store(_, value) | Kind::Atomic { value, .. }, Some(var)) => {
                    lap.stores.entry(var).or_default().push(*value)
                }
                (Kind::Declare(var), _) => lap.declared.push(*var),
                (Kind::If(condition, then, otherwise), _) => {
                    lap.guard(then, (*condition, true));
                    lap.guard(otherwise, (*condition, false));
                }
                _ => {}
            },
        );
        lap
    }

    fn guard(&mut self, branch: &[Statement], guard: (Value, bool)) {
        for Statement { kind, .. } in branch {
            if let Kind::Store(place, value) = kind {
                (self.guards).extend(whole_var(place).map(|var| ((var, *value), guard)));
            }
        }
    }

    /// The comparisons whose outcome follows from that of a condition, each with that outcome.
    fn implied(&self, condition: Value, holds: bool) -> Vec<(Value, bool)> {
        let mut known = vec![(condition, holds)];
        let mut next = 0;
        while let Some(&(condition, holds)) = known.get(next) {
            next += 1;
            let node = &self.values[condition];
            let operands = node.operands.iter();
            let found = match (&node.op, holds) {
                (Op::Not, _) => vec![(node.operands[0], !holds)],
                (Op::And, true) | (Op::Or, false) => operands.map(|own| (*own, holds)).collect(),
                _ => self.behind_flag(condition, holds).unwrap_or_default(),
            };
            for fact in found {
                if !known.contains(&fact) {
                    known.push(fact);
                }
            }
        }
        known.retain(|(test, _)| matches!(self.values[*test].op, Op::Lt | Op::Le | Op::Eq));
        known
    }

    /// A lazy `&&` or `||` goes through a variable, which one branch sets to a constant. If it holds something else, the
    /// other branch was taken.
    fn behind_flag(&self, load: Value, holds: bool) -> Option<Vec<(Value, bool)>> {
        let var = (self.loads.get(&load)).filter(|var| self.declared.contains(var))?;
        let &[a, b] = &self.stores.get(var)?[..] else {
            return None;
        };
        let is_ruled_out = |value| self.values.bits(value) == Some(u64::from(!holds));
        let (_, other) = [(a, b), (b, a)]
            .into_iter()
            .find(|(one, _)| is_ruled_out(*one))?;
        let guard = self.guards.get(&(*var, other)).copied();
        Some(guard.into_iter().chain([(other, holds)]).collect())
    }

    fn is_load(&self, value: Value, var: Var) -> bool {
        let node = &self.values[value];
        let is_widened = |from: Value| self.values[from].ty.bytes() <= node.ty.bytes();
        match node.op {
            Op::Cast => is_widened(node.operands[0]) && self.is_load(node.operands[0], var),
            _ => self.loads.get(&value) == Some(&var),
        }
    }

    /// How all stores move the variable, and whether that is by one in each lap.
    fn movement(&self, var: Var) -> Option<(Move, bool)> {
        let of = |stored: &Value| {
            let node = &self.values[*stored];
            let &[old, by] = &node.operands[..] else {
                return None;
            };
            let by = self.values.integer(by).filter(|_| self.is_load(old, var))?;
            let is_unsigned = !node.ty.as_scalar()?.is_signed();
            match (&node.op, by) {
                (Op::Add, 1..) => Some((Move::Up, by == 1)),
                (Op::Sub, 1..) => Some((Move::Down, by == 1)),
                (Op::Div, 2..) | (Op::Shr, 1..) if is_unsigned => Some((Move::Halved, false)),
                _ => None,
            }
        };
        let (first, others) = self.stores[&var].split_first()?;
        let (way, is_by_one) = of(first).filter(|_| !self.declared.contains(&var))?;
        let agrees = |other| of(other).is_some_and(|(own, _)| own == way);
        (others.iter().all(agrees)).then_some((way, is_by_one && others.is_empty()))
    }

    /// The laps that can pass the test, if that limits the variable.
    fn laps(
        &self,
        magnitudes: &mut Magnitudes,
        var: Var,
        start: Option<Value>,
        test: Value,
        holds: bool,
    ) -> Option<Bound> {
        let (way, is_by_one) = self.movement(var)?;
        let node = &self.values[test];
        let side = (node.operands.iter()).position(|operand| self.is_load(*operand, var))?;
        let limit = node.operands[1 - side];
        let scalar = self.values[limit].ty.as_scalar()?;
        let is_zero = |value: Value| self.values.integer(value) == Some(0);
        let stays_below = (side == 0) == holds;
        let is_limited = match (&node.op, way) {
            (Op::Eq, _) if holds => false,
            (Op::Eq, Move::Up) => is_by_one && start.is_some_and(is_zero),
            (Op::Eq, Move::Down) => is_by_one && is_zero(limit),
            (Op::Eq, Move::Halved) => is_zero(limit),
            (_, Move::Up) => stays_below,
            _ => !stays_below,
        };
        is_limited.then_some(())?;
        let distance = match (way, start) {
            (Move::Halved, _) => (scalar.width() as f32).into(),
            (Move::Down, start) => magnitudes.difference(limit, start?),
            (Move::Up, Some(start)) => magnitudes.difference(start, limit),
            (Move::Up, None) if scalar.is_signed() => return None,
            (Move::Up, None) => magnitudes.of(limit),
        };
        Some(distance + 1.0)
    }
}
