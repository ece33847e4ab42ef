//! How much one invocation may have to do, for drivers that end long work.
//!
//! Work has two measures. *Operations* stand for time, which a watchdog limits. *Laps* are passes through a loop's body,
//! which llvmpipe limits, and are counted as it does: it runs both sides of a branch under masks, and enters each loop's
//! body once more than its count. Both are estimates from above, and no result depends on them.

mod bound;
mod counters;
#[cfg(test)]
mod tests;

use std::ops::Add;

use self::bound::Magnitudes;
use crate::hash::{HashMap, HashSet};
use crate::ir::{
    self, Combine, For, Kind, Label, Math, Op, Place, Program, Root, Space, Statement, Step, Value,
    Values,
};
use crate::target::{GROUP_SIZE, LISTED_REPEATS};
use crate::types::{Scalar, Ty};

pub use self::bound::Bound;

/// A loop with up to so many laps in all counts as a part of the code around it.
const SHORT_LOOP_LAPS: u32 = 64;
/// An iteration with up to so many laps is never interrupted.
const BRIEF_LAPS: u32 = 2048;

/// In operations: a word of memory, an atomic update, a division and a function such as `sin`.
const ACCESS: f32 = 16.0;
const ATOMIC: f32 = 64.0;
const DIVISION: f32 = 8.0;
const FUNCTION: f32 = 32.0;

/// In laps: a compare-and-swap or a search for a slot that others contend for, and a scan or a tree of a group.
const RETRIES: f32 = 4.0;
const COLLECTIVE_LAPS: f32 = 32.0;

/// An amount of work that is known at build time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub laps: f32,
    pub operations: f32,
}

/// What a run of some code takes.
#[derive(Clone, Default)]
pub struct Work {
    pub laps: Bound,
    pub operations: Bound,
    /// The same with one lap for each long loop.
    pub straight: Cost,
}

pub struct Estimate {
    pub work: Work,
    /// The loops that are not short, in helpers too, each with the cost of a lap.
    pub long_loops: HashMap<Label, Cost>,
}

impl Estimate {
    pub fn of(program: &Program, body: &[Statement]) -> Estimate {
        Estimate::with_hidden_laps(program, body, &|_| 0)
    }

    /// `hidden_laps` gives those that the lowering of a statement adds.
    pub fn with_hidden_laps(
        program: &Program,
        body: &[Statement],
        hidden_laps: &dyn Fn(&Kind) -> u32,
    ) -> Estimate {
        let mut meter = Meter {
            program,
            hidden_laps,
            magnitudes: Magnitudes::new(&program.values),
            functions: HashMap::default(),
            long_loops: HashMap::default(),
            computed: HashSet::default(),
        };
        for index in program.functions_of(body) {
            let function = &program.functions[index];
            for &param in &function.params {
                meter.magnitudes.assume(param, param.into());
            }
            let work = meter.block(&function.body);
            meter.functions.insert(index, work);
        }
        Estimate {
            work: meter.block(body),
            long_loops: meter.long_loops,
        }
    }

    /// Whether it is over soon on every device, whatever the arguments.
    pub fn is_brief(&self) -> bool {
        self.work.laps.is_at_most(BRIEF_LAPS)
    }
}

impl From<Cost> for Work {
    fn from(cost: Cost) -> Work {
        Work {
            laps: cost.laps.into(),
            operations: cost.operations.into(),
            straight: cost,
        }
    }
}

impl Add for Cost {
    type Output = Cost;

    fn add(self, other: Cost) -> Cost {
        Cost {
            laps: self.laps + other.laps,
            operations: self.operations + other.operations,
        }
    }
}

impl Add for Work {
    type Output = Work;

    fn add(self, other: Work) -> Work {
        Work {
            laps: self.laps + other.laps,
            operations: self.operations + other.operations,
            straight: self.straight + other.straight,
        }
    }
}

struct Meter<'a> {
    program: &'a Program,
    hidden_laps: &'a dyn Fn(&Kind) -> u32,
    magnitudes: Magnitudes<'a>,
    /// In terms of each one's parameters.
    functions: HashMap<usize, Work>,
    long_loops: HashMap<Label, Cost>,
    /// The values in scope, which cost nothing more.
    computed: HashSet<Value>,
}

impl Meter<'_> {
    fn block(&mut self, block: &[Statement]) -> Work {
        let mut plain = Cost::default();
        let mut inner = Work::default();
        let mut scope = Vec::new();
        let mut operands = Vec::new();
        for (position, Statement { kind, .. }) in block.iter().enumerate() {
            plain = plain + self.statement(kind);
            operands.extend(kind.operands());
            match kind {
                Kind::Let(value) => operands.push(*value),
                Kind::Call {
                    function,
                    arguments,
                    ..
                } => inner = inner + self.call(*function, arguments),
                _ if kind.blocks().is_empty() => {}
                _ => {
                    plain = plain + self.compute(std::mem::take(&mut operands), &mut scope);
                    inner = inner + self.compound(kind, &block[..position]);
                }
            }
        }
        plain = plain + self.compute(operands, &mut scope);
        for value in &scope {
            self.computed.remove(value);
        }
        inner + plain.into()
    }

    /// Brings values into a scope.
    fn compute(&mut self, operands: Vec<Value>, scope: &mut Vec<Value>) -> Cost {
        let values = &self.program.values;
        let mut cost = Cost::default();
        for value in values.reachable(operands, |value| self.computed.contains(&value)) {
            if !values[value].operands.is_empty() && self.computed.insert(value) {
                scope.push(value);
                cost = cost + operation(values, value);
            }
        }
        cost
    }

    /// What a statement takes beside its operands and the code in it.
    fn statement(&self, kind: &Kind) -> Cost {
        let values = &self.program.values;
        let (laps, operations) = match kind {
            Kind::Load(value, place) | Kind::Store(place, value) => {
                let is_local = matches!(place.root, Root::Var(_));
                let each = if is_local { 1.0 } else { ACCESS };
                (0.0, each * values[*value].ty.words() as f32)
            }
            Kind::Atomic { place, .. } if matches!(place.root, Root::Var(_)) => {
                (COLLECTIVE_LAPS, ATOMIC)
            }
            Kind::Atomic { .. } => (RETRIES, ATOMIC),
            Kind::For(threads) if !threads.reductions().is_empty() => (COLLECTIVE_LAPS, ATOMIC),
            Kind::Barrier(_) => (0.0, ACCESS),
            Kind::Let(_) | Kind::Declare(_) => (0.0, 0.0),
            // To a driver it is a loop.
            Kind::Block(..) => (1.0, 1.0),
            _ => (0.0, 1.0),
        };
        Cost {
            laps: laps + (self.hidden_laps)(kind) as f32,
            operations,
        }
    }

    fn call(&mut self, function: usize, arguments: &[Value]) -> Work {
        let params = &self.program.functions[function].params;
        let work = &self.functions[&function];
        let mut argument = |factor: Value| match params.iter().position(|param| *param == factor) {
            Some(position) => self.magnitudes.of(arguments[position]),
            None => factor.into(),
        };
        Work {
            laps: work.laps.substituted(&mut argument),
            operations: work.operations.substituted(&mut argument),
            straight: work.straight,
        }
    }

    fn compound(&mut self, kind: &Kind, before: &[Statement]) -> Work {
        match kind {
            Kind::For(repeat) => {
                let mut count = self.magnitudes.of(repeat.count);
                self.magnitudes.assume(repeat.counter, count.clone());
                if repeat.parallel.is_some() {
                    count = match self.program.values.fixed(repeat.count) {
                        Some(threads) => (threads.div_ceil(GROUP_SIZE) as f32).into(),
                        None => count * (GROUP_SIZE as f32).recip() + 1.0,
                    };
                }
                self.repeated(repeat.label, count, &repeat.body)
            }
            Kind::Loop(label, body) if searches_for_slot(self.program, body) => {
                self.repeated(*label, RETRIES.into(), body)
            }
            Kind::Loop(label, body) => {
                let count = counters::most_laps(&mut self.magnitudes, *label, body, before);
                self.repeated(*label, count, body)
            }
            _ => {
                let blocks = kind.blocks().into_iter();
                blocks.fold(Work::default(), |sum, block| sum + self.block(block))
            }
        }
    }

    fn repeated(&mut self, label: Label, count: Bound, body: &[Statement]) -> Work {
        let head = Cost {
            laps: 1.0,
            operations: 2.0,
        };
        let lap = self.block(body) + head.into();
        let laps = lap.laps * (count.clone() + 1.0);
        let operations = lap.operations * count;
        let straight = match laps.as_constant().zip(operations.as_constant()) {
            Some((laps, operations)) if laps <= SHORT_LOOP_LAPS as f32 => Cost { laps, operations },
            _ => *self.long_loops.entry(label).or_insert(lap.straight),
        };
        Work {
            laps,
            operations,
            straight,
        }
    }
}

fn operation(values: &Values, value: Value) -> Cost {
    let node = &values[value];
    let each = match node.op {
        // Such an array is filled by a loop that no statement shows.
        Op::Repeat if node.ty.arity() > LISTED_REPEATS => {
            return Cost {
                laps: node.ty.arity() as f32 + 1.0,
                operations: node.ty.words() as f32,
            };
        }
        Op::Read(..) | Op::Part(_) | Op::Compose => return Cost::default(),
        Op::Math(Math::Abs | Math::Floor | Math::MulAdd | Math::ToBits | Math::FromBits) => 1.0,
        Op::Math(_) => FUNCTION,
        Op::Div | Op::Rem | Op::DivCeil => DIVISION,
        _ => 1.0,
    };
    // Most GPUs have few units for doubles, and integers of 64 bits are pairs of words.
    let width = match node.ty.lane().is_some_and(Scalar::is_wide) {
        true => 16,
        false => node.ty.words(),
    };
    Cost {
        laps: 0.0,
        operations: each * width as f32,
    }
}

/// Whether this is the body of a sparse field's search for a free slot, which takes few tries unless the pool is full.
fn searches_for_slot(program: &Program, body: &[Statement]) -> bool {
    let claims = |kind: &Kind| matches!(kind, Kind::Atomic { op, .. } if *op == Combine::Claim);
    let is_foreign = |kind: &Kind| match kind.place().map(|place| place.root) {
        Some(Root::Buffer(buffer) | Root::Words(Space::Buffer(buffer))) => {
            !program.buffers[buffer].is_directory
        }
        _ => kind.is_loop(),
    };
    ir::any(body, claims) && !ir::any(body, is_foreign)
}

/// Bounds a count in terms of a task's uniforms.
pub fn magnitude(values: &Values, count: Value) -> Bound {
    let bound = Magnitudes::new(values).of(count);
    match bound.is_finite() {
        true => bound,
        false => (u32::MAX as f32).into(),
    }
}

/// Bounds the iterations of a loop without looking at its count. If each goes further into a buffer, that buffer's length
/// limits them.
pub fn most_iterations(program: &mut Program, repeat: &For) -> Bound {
    let statements = repeat.body.iter();
    let mut certain = statements.take_while(|statement| !statement.kind.escapes());
    let walk = certain.find_map(|statement| {
        let Place {
            root: Root::Buffer(buffer),
            path,
        } = statement.kind.place()?
        else {
            return None;
        };
        let &Step::Index(index) = path.first()? else {
            return None;
        };
        Some((*buffer, slope(&program.values, index, repeat.counter, 8)?))
    });
    match walk {
        Some((buffer, slope)) => {
            let len = program.values.op(Op::Len(buffer), Ty::USIZE, &[]);
            (Bound::from(len) + 1.0) * slope.recip()
        }
        None => (u32::MAX as f32).into(),
    }
}

/// By how much a value grows with the counter at least, on average.
fn slope(values: &Values, value: Value, counter: Value, depth: u32) -> Option<f32> {
    if value == counter {
        return Some(1.0);
    }
    let of = |operand| slope(values, operand, counter, depth.checked_sub(1)?);
    let constant = |operand| values.fixed(operand).map(|number| number as f32);
    let slope = match (&values[value].op, &values[value].operands[..]) {
        (Op::Cast, &[operand]) if values[value].ty.bytes() >= 4 => of(operand)?,
        (Op::Add, &[a, b]) => of(a).or_else(|| of(b))?,
        (Op::Mul, &[a, b]) => [(a, b), (b, a)]
            .into_iter()
            .find_map(|(factor, other)| Some(constant(factor)? * of(other)?))?,
        (Op::Div, &[a, b]) => of(a)? / constant(b)?,
        (Op::Shr, &[a, b]) => of(a)? / constant(b)?.exp2(),
        _ => return None,
    };
    slope.is_normal().then_some(slope)
}
