//! Runs instructions in order. `memory` has those that touch a place, and `parallel` the loops that have no order.

use super::code::{self, Code, For, Input, Instruction, Manner, Polynomial, Register};
use super::datum::{self, Datum};
use super::memory::Memory;
use super::shadow::Clock;
use super::{Ending, Fault, FaultKind, Inputs, Line, Outcome, Panic, Settings};
use crate::diagnostic::Span;
use crate::ir::{Label, Stream};
use crate::types::Scalar;

pub struct Machine<'a> {
    pub code: &'a Code,
    pub inputs: &'a Inputs,
    pub settings: Settings,
    pub registers: Vec<Datum>,
    /// One for each of the code's regions.
    pub memories: Vec<Memory>,
    pub clock: Clock,
    pub outcome: Outcome,
    /// The number of `for` loops that are running, and of those among them that are or will be parallel.
    loops: u32,
    unordered_loops: u32,
    batch: usize,
}

/// How control leaves an instruction.
#[derive(Clone, Copy)]
pub enum Exit {
    Next,
    Break(Label),
    Continue(Label),
    Return,
}

/// `Err` ends the run.
pub type Flow<T = ()> = Result<T, Box<Ending>>;

impl Code {
    pub fn run(&self, inputs: &Inputs, settings: Settings) -> Outcome {
        let outcome = Outcome {
            ending: Ending::Returned(Vec::new()),
            buffers: Vec::new(),
            lines: Vec::new(),
            race: None,
            took_arbitrary_path: false,
            made_arbitrary_check: false,
            ran_groups: false,
            steps: 0,
        };
        let memories = self
            .regions
            .iter()
            .enumerate()
            .map(|(number, region)| Memory::new(region, inputs.buffers.get(number)));
        let mut machine = Machine {
            code: self,
            inputs,
            settings,
            registers: vec![Datum::UNDEFINED; self.is_read.len()],
            memories: memories.collect(),
            clock: Clock::default(),
            outcome,
            loops: 0,
            unordered_loops: 0,
            batch: 0,
        };
        if let Err(ending) = machine
            .block(&self.prologue)
            .and_then(|_| machine.block(&self.body))
        {
            machine.outcome.ending = *ending;
        }
        let buffers = machine.memories.into_iter().take(inputs.buffers.len());
        Outcome {
            buffers: buffers.map(|memory| memory.data).collect(),
            ..machine.outcome
        }
    }
}

pub fn fault(kind: FaultKind, span: Span, text: String) -> Box<Ending> {
    Ending::Faulted(Fault { kind, span, text }).into()
}

impl Machine<'_> {
    pub fn spend(&mut self, steps: usize) -> Flow {
        self.outcome.steps += steps as u64;
        if self.outcome.steps > self.settings.steps {
            return Err(Ending::OutOfSteps.into());
        }
        Ok(())
    }

    /// Copying is quicker than computing, and charged only for arrays.
    pub fn spend_on_copy(&mut self, scalars: usize) {
        self.outcome.steps += scalars as u64 / 16;
    }

    /// The bits of a scalar that decides where the run goes.
    pub fn decide(&mut self, register: Register, span: Span, what: &str) -> Flow<u64> {
        let datum = self.registers[register];
        if datum.error != 0.0 {
            if datum.is_undefined() {
                return Err(fault(
                    FaultKind::Undefined,
                    span,
                    format!("{what} is undefined"),
                ));
            }
            self.outcome.took_arbitrary_path = true;
        }
        Ok(datum.bits)
    }

    pub fn block(&mut self, block: &[Instruction]) -> Flow<Exit> {
        self.spend(block.len() + 1)?;
        let mut rest = block;
        while let [instruction, after @ ..] = rest {
            rest = after;
            // The commonest instruction is spared a call, which counts in a build without optimisation.
            if let Instruction::Apply {
                result,
                op,
                from,
                to,
                operands: [a, b],
            } = instruction
            {
                let registers = self.registers.as_mut_slice();
                registers[*result] = datum::apply(op, *from, *to, registers[*a], registers[*b]);
                continue;
            }
            match self.instruction(instruction) {
                Ok(Exit::Next) => {}
                exit => return exit,
            }
        }
        Ok(Exit::Next)
    }

    fn instruction(&mut self, instruction: &Instruction) -> Flow<Exit> {
        match instruction {
            Instruction::Apply { .. } => unreachable!("`block` runs it"),
            Instruction::Input(result, input) => {
                self.registers[*result] = self.input(*input).map_or(Datum::UNDEFINED, Datum::exact)
            }
            Instruction::Math(result, call) => {
                let operands =
                    Vec::from_iter(call.operands.iter().map(|operand| self.read(operand)));
                match datum::call(call.function, &call.from, &call.to, &operands) {
                    Some(scalars) => {
                        self.registers[*result..][..scalars.len()].copy_from_slice(&scalars)
                    }
                    None => unreachable!("`{}` takes no `{}`", call.function.name(), call.from),
                }
            }
            Instruction::Select {
                result,
                condition,
                sides,
            } => {
                let condition = self.registers[*condition];
                self.copy(*result, &sides[condition.bits as usize], condition.error);
            }
            Instruction::Index {
                result,
                table,
                width,
                index,
            } => {
                let index = self.registers[*index];
                let start = index.bits as usize * width;
                match table.get(start..start + width) {
                    Some(element) => self.copy(*result, element, index.error),
                    None => self.registers[*result..][..*width].fill(Datum::UNDEFINED),
                }
            }
            Instruction::Copy(result, source) => self.copy(*result, source, 0.0),

            Instruction::Declare(region) => self.declare(*region),
            Instruction::Allocate {
                region,
                len,
                result,
                span,
            } => {
                let elements = self.decide(*len, *span, "the length of scratch")?;
                self.allocate(*region, elements as usize)?;
                self.registers[*result] = Datum::exact(elements);
            }
            Instruction::Load(result, access) => self.load(*result, access)?,
            Instruction::Store(access, source) => self.store(access, source)?,
            Instruction::Atomic(access, update) => self.update(access, *update)?,
            Instruction::Reduce {
                total,
                op,
                scalar,
                value,
            } => {
                self.registers[*total] = datum::apply(
                    op,
                    *scalar,
                    *scalar,
                    self.registers[*total],
                    self.registers[*value],
                );
            }

            Instruction::Check(ok, message) => self.check(*ok, message)?,
            Instruction::Require(alternatives, message) => {
                if !alternatives
                    .iter()
                    .any(|all| all.iter().all(|polynomial| self.exactly(polynomial) >= 0))
                {
                    return Err(Ending::Refused(self.panic(message)).into());
                }
            }
            Instruction::Print(stream, message) => {
                self.batch += usize::from(self.unordered_loops == 0);
                let line = Line {
                    is_error: *stream == Stream::Stderr,
                    ..self.line(message)
                };
                self.outcome.lines.push(line);
            }

            Instruction::Call(function) => _ = self.block(&self.code.functions[*function])?,
            Instruction::If(condition, sides, span) => {
                let taken = self.decide(*condition, *span, "a condition")?;
                return self.block(&sides[taken as usize]);
            }
            Instruction::Loop(label, body) => loop {
                if let Some(exit) = self.round(*label, body)? {
                    return Ok(exit);
                }
            },
            Instruction::For(nest) => return self.for_loop(nest),
            Instruction::Block(label, body) => {
                return Ok(self.round(*label, body)?.unwrap_or(Exit::Next));
            }
            Instruction::Break(label) => return Ok(Exit::Break(*label)),
            Instruction::Continue(label) => return Ok(Exit::Continue(*label)),
            Instruction::Return => return Ok(Exit::Return),
            Instruction::Finish(result) => return Err(Ending::Returned(self.read(result)).into()),
            Instruction::Barrier(orders_buffers) => self.clock.barrier(*orders_buffers),
            Instruction::Launch(task) => self.launch(&self.code.tasks[*task])?,
        }
        Ok(Exit::Next)
    }

    fn input(&self, input: Input) -> Option<u64> {
        let Inputs {
            words,
            buffers,
            environment,
        } = self.inputs;
        let word = |index: u32| words.get(index as usize).copied().map(u64::from);
        Some(match input {
            Input::Constant(bits) => bits,
            Input::Argument(index, scalar) if scalar.is_wide() => {
                word(index)? | word(index + 1)? << 32
            }
            Input::Argument(index, scalar) => scalar.wrap(word(index)?.into()),
            Input::Len(buffer) => {
                (buffers.get(buffer)?.scalars.len() / self.code.regions[buffer].width) as u64
            }
            Input::Offset(buffer) => buffers.get(buffer).map_or(0, |view| view.offset.into()),
            Input::IsSoftware => environment.as_ref()?.is_software.into(),
            Input::DebugAssertions => environment.as_ref()?.has_debug_assertions.into(),
            Input::Unmarked(Scalar::Bool) => (environment.as_ref()?.unmarked & 1).into(),
            Input::Unmarked(scalar) if scalar.is_float() => {
                scalar.round(environment.as_ref()?.unmarked.into())
            }
            Input::Unmarked(_) => environment.as_ref()?.unmarked.into(),
            Input::Undefined => return None,
        })
    }

    /// `error` is that of whatever chose the source.
    fn copy(&mut self, result: Register, source: &[Register], error: f64) {
        self.spend_on_copy(source.len());
        let registers = self.registers.as_mut_slice();
        let mut position = 0;
        while position < source.len() {
            registers[result + position] = registers[source[position]];
            registers[result + position].error += error;
            position += 1;
        }
    }

    fn read(&self, scalars: &[(Scalar, Register)]) -> Vec<(Scalar, Datum)> {
        scalars
            .iter()
            .map(|(scalar, register)| (*scalar, self.registers[*register]))
            .collect()
    }

    fn exactly(&self, polynomial: &Polynomial) -> i128 {
        let factor = |(scalar, register): &(Scalar, Register)| {
            scalar.integer(self.registers[*register].bits)
        };
        let terms = polynomial.iter().map(|(factors, coefficient)| {
            factors
                .iter()
                .map(factor)
                .fold(*coefficient, i128::saturating_mul)
        });
        terms.fold(0, i128::saturating_add)
    }

    fn check(&mut self, ok: Register, message: &code::Message) -> Flow {
        let ok = self.registers[ok];
        if ok.error != 0.0 {
            if ok.is_undefined() {
                return Err(fault(
                    FaultKind::Undefined,
                    message.span,
                    "the condition of a check is undefined".into(),
                ));
            }
            self.outcome.made_arbitrary_check = true;
        }
        if ok.bits == 0 {
            return Err(Ending::Panicked(self.panic(message)).into());
        }
        Ok(())
    }

    fn line(&self, message: &code::Message) -> Line {
        Line {
            format: message.format.clone(),
            arguments: self.read(&message.arguments),
            is_error: true,
            batch: self.batch,
        }
    }

    fn panic(&mut self, message: &code::Message) -> Panic {
        self.batch += usize::from(self.unordered_loops == 0);
        Panic {
            kind: message.kind,
            message: self.line(message),
            span: message.span,
            is_in_loop: self.loops > 0,
        }
    }

    /// Runs a loop's body once. Gives how the loop is left, unless it goes on.
    fn round(&mut self, label: Label, body: &[Instruction]) -> Flow<Option<Exit>> {
        Ok(match self.block(body)? {
            Exit::Next => None,
            Exit::Continue(target) if target == label => None,
            Exit::Break(target) if target == label => Some(Exit::Next),
            further => Some(further),
        })
    }

    fn for_loop(&mut self, nest: &For) -> Flow<Exit> {
        let count = self.decide(nest.count, nest.span, "the count of a loop")?;
        let is_unordered = nest.manner != Manner::InOrder;
        self.batch += usize::from(is_unordered && self.unordered_loops == 0);
        self.loops += 1;
        self.unordered_loops += u32::from(is_unordered);
        self.clear_totals(nest);
        let mut exit = Exit::Next;
        if matches!(nest.manner, Manner::InOrder | Manner::Candidate) {
            for counter in 0..count {
                self.registers[nest.counter] = Datum::exact(counter);
                if let Some(early) = self.round(nest.label, &nest.body)? {
                    exit = early;
                    break;
                }
            }
        } else {
            self.parallel(nest, count)?;
        }
        self.loops -= 1;
        self.unordered_loops -= u32::from(is_unordered);
        Ok(exit)
    }

    pub fn clear_totals(&mut self, nest: &For) {
        for &(total, identity) in &nest.totals {
            self.registers[total] = Datum::exact(identity);
        }
    }
}
