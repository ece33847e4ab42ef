//! Runs the IR of a constant, which reads no argument and no buffer, at build time.

use std::rc::Rc;

use crate::hash::HashMap;
use crate::ir::{self, Kind, Label, Op, Place, Program, Root, Statement, Step, Value};
use crate::limits;
use crate::types::{Scalar, Ty};

#[derive(Clone)]
pub enum Known {
    Bits(u64),
    Parts(Rc<[Known]>),
}

pub enum Stuck {
    TooLong,
    Panics,
    Unmarked,
    /// A built-in on vectors or matrices.
    Calls(String),
}

enum Jump {
    Break(Label),
    Continue(Label),
    Return(Option<Known>),
}

struct Interpreter<'a> {
    program: &'a Program,
    bound: HashMap<Value, Known>,
    /// The expressions that were computed since a statement last defined a value.
    computed: HashMap<Value, Known>,
    vars: HashMap<Root, Known>,
    steps: usize,
}

/// What `result` comes to after the block.
pub fn run(program: &Program, block: &[Statement], result: Value) -> Result<Known, Stuck> {
    let (bound, computed, vars) = Default::default();
    let mut interpreter = Interpreter {
        program,
        bound,
        computed,
        vars,
        steps: 0,
    };
    interpreter.block(block)?;
    interpreter.value(result)
}

impl Known {
    fn zero(ty: &Ty) -> Known {
        if let Ty::Scalar(_) = ty {
            Known::Bits(0)
        } else {
            Known::Parts(ty.parts().map(|it| Known::zero(&it)).collect())
        }
    }

    /// An index past the end belongs to a side of a condition that is not taken.
    fn part(&mut self, index: usize) -> &mut Known {
        let Known::Parts(parts) = self else {
            return self;
        };
        let index = index.min(parts.len() - 1);
        &mut Rc::make_mut(parts)[index]
    }

    fn get(&self, index: usize) -> Known {
        if let Known::Parts(parts) = self {
            parts[index.min(parts.len() - 1)].clone()
        } else {
            self.clone()
        }
    }
}

impl Interpreter<'_> {
    fn block(&mut self, block: &[Statement]) -> Result<Option<Jump>, Stuck> {
        self.step()?;
        block
            .iter()
            .find_map(|statement| self.statement(&statement.kind).transpose())
            .transpose()
    }

    fn statement(&mut self, kind: &Kind) -> Result<Option<Jump>, Stuck> {
        match kind {
            Kind::Let(_) => {}
            Kind::Declare(var) => {
                _ = self
                    .vars
                    .insert(Root::Var(*var), Known::zero(&self.program.vars[var.0].ty))
            }
            Kind::Load(value, place) => self
                .place(place)
                .cloned()
                .map(|known| self.bind(*value, known))?,
            Kind::Store(place, value) => *self.place(place)? = self.value(*value)?,
            Kind::Check(ok, _) if self.bits(*ok)? == 1 => {}
            Kind::Call {
                result,
                function,
                arguments,
            } => {
                let function = &self.program.functions[*function];
                for (param, argument) in function.params.iter().zip(arguments) {
                    self.value(*argument)
                        .map(|known| self.bind(*param, known))?;
                }
                if let (Some(Jump::Return(Some(known))), Some(result)) =
                    (self.block(&function.body)?, result)
                {
                    self.bind(*result, known);
                }
            }
            Kind::If(condition, then, otherwise) => {
                let taken = if self.bits(*condition)? == 1 {
                    then
                } else {
                    otherwise
                };
                return self.block(taken);
            }
            Kind::Block(label, body) => return self.repeat(*label, 1, None, body),
            Kind::Loop(label, body) => return self.repeat(*label, u64::MAX, None, body),
            Kind::For(it) => {
                return self
                    .bits(it.count)
                    .and_then(|count| self.repeat(it.label, count, Some(it.counter), &it.body));
            }
            Kind::Break(label) => return Ok(Some(Jump::Break(*label))),
            Kind::Continue(label) => return Ok(Some(Jump::Continue(*label))),
            Kind::Return(value) => {
                return Ok(Some(Jump::Return(
                    value.map(|it| self.value(it)).transpose()?,
                )));
            }
            // rustc allows nothing else in a constant.
            _ => return Err(Stuck::Panics),
        }
        Ok(None)
    }

    fn repeat(
        &mut self,
        label: Label,
        count: u64,
        counter: Option<Value>,
        body: &[Statement],
    ) -> Result<Option<Jump>, Stuck> {
        for round in 0..count {
            counter
                .into_iter()
                .for_each(|counter| self.bind(counter, Known::Bits(round)));
            match self.block(body)? {
                Some(Jump::Break(target)) if target == label => break,
                Some(Jump::Continue(target)) if target == label => {}
                None => {}
                further => return Ok(further),
            }
        }
        Ok(None)
    }

    fn bind(&mut self, value: Value, known: Known) {
        self.bound.insert(value, known);
        self.computed = HashMap::default();
    }

    fn place(&mut self, place: &Place) -> Result<&mut Known, Stuck> {
        let index = |step: &Step| match *step {
            Step::Part(index) => Ok(index.into()),
            Step::Index(index) => self.bits(index),
        };
        let path = place
            .path
            .iter()
            .map(index)
            .collect::<Result<Vec<u64>, _>>()?;
        let whole = self.vars.get_mut(&place.root).ok_or(Stuck::Panics)?;
        Ok(path
            .into_iter()
            .fold(whole, |known, index| known.part(index as usize)))
    }

    fn step(&mut self) -> Result<(), Stuck> {
        self.steps += 1;
        if self.steps > limits::CONSTANT_STEPS {
            Err(Stuck::TooLong)
        } else {
            Ok(())
        }
    }

    fn bits(&mut self, value: Value) -> Result<u64, Stuck> {
        if let Known::Bits(bits) = self.value(value)? {
            Ok(bits)
        } else {
            Err(Stuck::Panics)
        }
    }

    fn value(&mut self, value: Value) -> Result<Known, Stuck> {
        let values = &self.program.values;
        if let Some(bits) = values.bits(value) {
            return Ok(Known::Bits(bits));
        } else if let Some(known) = self.bound.get(&value).or_else(|| self.computed.get(&value)) {
            return Ok(known.clone());
        }
        self.step()?;
        let node = &values[value];
        let known = match (&node.op, &node.operands[..]) {
            (Op::Compose, parts) => Known::Parts(
                parts
                    .iter()
                    .map(|it| self.value(*it))
                    .collect::<Result<_, _>>()?,
            ),
            (Op::Repeat, &[element]) => {
                Known::Parts(vec![self.value(element)?; node.ty.arity() as usize].into())
            }
            (Op::Part(index), &[whole]) => self.value(whole)?.get(*index as usize),
            (Op::Index, &[whole, index]) => self.value(whole)?.get(self.bits(index)? as usize),
            (Op::Select, &[condition, then, otherwise]) => self
                .bits(condition)
                .and_then(|it| self.value(if it == 1 { then } else { otherwise }))?,
            (_, []) => return Err(Stuck::Unmarked),
            (op, operands) => {
                let (from, to) = values[operands[0]]
                    .ty
                    .as_scalar()
                    .zip(node.ty.as_scalar())
                    .ok_or_else(|| unknown(op))?;
                let bits = operands
                    .iter()
                    .map(|it| self.bits(*it))
                    .collect::<Result<Vec<_>, _>>()?;
                Known::Bits(
                    ir::evaluate(op, from, to, &bits)
                        .or_else(|| other(op, from, to, &bits))
                        .ok_or_else(|| unknown(op))?,
                )
            }
        };
        // A table stays, or each look into it would cost its length.
        let kept = if values.is_constant(value) {
            &mut self.bound
        } else {
            &mut self.computed
        };
        kept.insert(value, known.clone());
        Ok(known)
    }
}

fn unknown(op: &Op) -> Stuck {
    Stuck::Calls(match op {
        Op::Math(function) => function.name().into(),
        _ => format!("{op:?}").to_lowercase(),
    })
}

/// What a `const fn` may do, and the IR does not fold.
fn other(op: &Op, from: Scalar, to: Scalar, bits: &[u64]) -> Option<u64> {
    let float = |index: usize| from.float(bits[index]);
    match op {
        // A division by zero belongs to a side of a condition that is not taken.
        Op::Div | Op::Rem | Op::DivCeil => Some(0),
        Op::Min => Some(to.round(float(0).min(float(1)))),
        Op::Max => Some(to.round(float(0).max(float(1)))),
        Op::Math(function) => function.evaluate(from, bits),
        _ => None,
    }
}
