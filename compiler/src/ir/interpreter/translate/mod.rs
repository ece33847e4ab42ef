//! Translates statements to [`Code`].
//!
//! It does not ask `analysis` what they do, so that a fault there cannot hide from the oracle.

mod accesses;
mod loops;

use super::Kernel;
use super::code::{self, Block, Code, Instruction, Manner, Region, Register, Storage};
use super::expressions::{Expressions, width};
use crate::diagnostic::Span;
use crate::hash::{HashMap, HashSet};
use crate::ir::{
    Barrier, Combine, Form, Kind, Message, Poly, Program, Root, Statement, Task, Value, Var,
};

struct Translator<'a> {
    kernel: Kernel<'a>,
    program: &'a Program,
    expressions: Expressions<'a>,
    code: Code,
    regions: HashMap<Var, usize>,
    /// For each function that is called, its number in the code and the first register of its result.
    functions: HashMap<usize, (usize, Register)>,
    /// That register for the function being translated.
    result: Option<Register>,
    reductions: HashMap<Value, Combine>,
    /// The old values of atomics that decide more than whether a sum overflows.
    used_old_values: HashSet<Value>,
    /// The parallel loops around here, the outermost first.
    nest: Vec<Enclosing>,
}

struct Enclosing {
    counter: Value,
    manner: Manner,
    written: HashSet<Root>,
    declared: HashSet<Var>,
}

impl Code {
    pub fn of(kernel: Kernel) -> Code {
        let mut translator = Translator::new(kernel);
        translator.code.has_barriers = kernel.invocation.is_some();
        let Some(plan) = kernel.plan else {
            translator.find_old_values([kernel.program.body.as_slice()]);
            let body = translator.block(&kernel.program.body);
            return translator.finish(body);
        };
        let blocks = plan.tasks.iter().map(Task::body).chain([&plan.host]);
        translator.find_old_values(blocks.map(Vec::as_slice));
        for (number, task) in plan.tasks.iter().enumerate() {
            let task = match task {
                Task::Parallel(nest, span) => code::Task {
                    body: translator.scoped(|translator| translator.for_loop(nest, *span)),
                    predicate: plan.predicates.get(&number).map(|predicate| {
                        (
                            translator.region(predicate.phase),
                            predicate.open_until as u64,
                        )
                    }),
                },
                // Its own statements look at the phase.
                Task::Serial(body, _) => code::Task {
                    body: translator.block(body),
                    predicate: None,
                },
            };
            translator.code.tasks.push(task);
        }
        let body = translator.block(&plan.host);
        translator.finish(body)
    }

    pub(super) fn of_constant(program: &Program, block: &[Statement], result: Value) -> Code {
        let mut translator = Translator::new(Kernel {
            program,
            form: Form::Sequential,
            plan: None,
            invocation: None,
        });
        let body = translator.scoped(|translator| {
            block
                .iter()
                .for_each(|statement| translator.statement(statement));
            translator.leave(Some(result));
        });
        translator.finish(body)
    }
}

impl<'a> Translator<'a> {
    fn new(kernel: Kernel<'a>) -> Self {
        let regions = kernel.program.buffers.iter().map(|buffer| Region {
            name: buffer.name.clone(),
            scalars: buffer.element.scalars(),
            width: width(&buffer.element),
            storage: if buffer.is_scratch {
                Storage::Scratch
            } else {
                Storage::Argument
            },
        });
        Translator {
            kernel,
            program: kernel.program,
            expressions: Expressions::new(kernel.program),
            code: Code {
                regions: regions.collect(),
                ..Code::default()
            },
            regions: HashMap::default(),
            functions: HashMap::default(),
            result: None,
            reductions: HashMap::default(),
            used_old_values: HashSet::default(),
            nest: Vec::new(),
        }
    }

    fn finish(self, body: Block) -> Code {
        Code {
            is_read: self.expressions.is_read,
            prologue: self.expressions.prologue,
            body,
            ..self.code
        }
    }

    fn emit(&mut self, instruction: Instruction) {
        self.expressions.block.push(instruction);
    }

    fn scoped(&mut self, write: impl FnOnce(&mut Self)) -> Block {
        let outer = self.expressions.enter();
        write(self);
        self.expressions.leave(outer)
    }

    fn block(&mut self, block: &[Statement]) -> Block {
        self.scoped(|translator| {
            block
                .iter()
                .for_each(|statement| translator.statement(statement))
        })
    }

    fn statement(&mut self, statement: &Statement) {
        let values = &self.program.values;
        let span = statement.span;
        let instruction = match &statement.kind {
            Kind::Let(_) => return,
            Kind::Declare(var) => {
                if let Some(enclosing) = self.nest.last_mut() {
                    enclosing.declared.insert(*var);
                }
                Instruction::Declare(self.region(*var))
            }
            Kind::Load(value, place) => return self.load(*value, place, span),
            Kind::Store(place, value) => Instruction::Store(
                self.access(place, true, span),
                self.expressions.value(*value),
            ),
            Kind::Atomic {
                place,
                op,
                value,
                previous,
            } => self.atomic(place, *op, *value, *previous, span),
            Kind::Reduce(total, value) => Instruction::Reduce {
                total: self.expressions.defined(*total),
                op: self.reductions[total].op(),
                scalar: values[*total].ty.scalars()[0],
                value: self.expressions.scalar(*value),
            },
            Kind::Call {
                result,
                function,
                arguments,
            } => {
                let returned = self.call(*function, arguments);
                let Some(result) = *result else { return };
                Instruction::Copy(
                    self.expressions.defined(result),
                    (returned..returned + width(&values[result].ty)).collect(),
                )
            }
            Kind::Check(ok, message) => {
                Instruction::Check(self.expressions.scalar(*ok), self.message(message, span))
            }
            Kind::Require(alternatives, message) => {
                let mut polynomial = |poly: &Poly| {
                    poly.terms()
                        .map(|(atoms, coefficient)| (self.expressions.typed(&atoms), coefficient))
                        .collect()
                };
                let alternatives = alternatives
                    .iter()
                    .map(|all| all.iter().map(&mut polynomial).collect())
                    .collect();
                Instruction::Require(alternatives, self.message(message, span))
            }
            Kind::Print(stream, message) => {
                Instruction::Print(*stream, self.message(message, span))
            }
            Kind::Allocate(buffer, len) => Instruction::Allocate {
                region: *buffer,
                len: self.expressions.scalar(*len),
                result: self.expressions.scratch_len(*buffer),
                span,
            },
            Kind::If(condition, then, otherwise) => match self.divides_group(*condition) {
                Some(invocation) => return self.for_each_invocation(invocation, statement),
                None => Instruction::If(
                    self.expressions.scalar(*condition),
                    [self.block(otherwise), self.block(then)],
                    span,
                ),
            },
            Kind::Loop(label, body) => Instruction::Loop(*label, self.block(body)),
            Kind::For(nest) => return self.for_loop(nest, span),
            Kind::Block(label, body) => Instruction::Block(*label, self.block(body)),
            Kind::Break(label) => Instruction::Break(*label),
            Kind::Continue(label) => Instruction::Continue(*label),
            Kind::Return(value) => return self.leave(*value),
            Kind::Barrier(Barrier::Fence) => return,
            Kind::Barrier(barrier) => Instruction::Barrier(*barrier == Barrier::Buffers),
            Kind::Strided(..) | Kind::CompareExchange { .. } | Kind::Subgroup(..) => {
                unreachable!("only lowered shaders have these")
            }
            Kind::Launch(task) => Instruction::Launch(*task),
            // Host and device have their registers in common, so only the variables that the host watches need a load.
            Kind::Fetch(fetched) => {
                for (var, seen) in self
                    .program
                    .predication
                    .watched
                    .iter()
                    .filter(|(_, seen)| fetched.contains(seen))
                {
                    self.load(*seen, &(*var).into(), span);
                }
                return;
            }
        };
        self.emit(instruction);
    }

    fn leave(&mut self, value: Option<Value>) {
        let instruction = match (value, self.result) {
            (None, _) => Instruction::Return,
            (Some(value), None) => Instruction::Finish(self.expressions.typed(&[value])),
            (Some(value), Some(result)) => {
                let copy = Instruction::Copy(result, self.expressions.value(value));
                self.emit(copy);
                Instruction::Return
            }
        };
        self.emit(instruction);
    }

    fn message(&mut self, message: &Message, span: Span) -> Box<code::Message> {
        let arguments = self.expressions.typed(&message.arguments);
        code::Message {
            kind: message.kind,
            format: message.format.clone(),
            arguments,
            span,
        }
        .into()
    }

    /// Gives the first register of the result.
    fn call(&mut self, function: usize, arguments: &[Value]) -> Register {
        let definition = &self.program.functions[function];
        if !self.functions.contains_key(&function) {
            let result = self
                .expressions
                .fresh(definition.result.as_ref().map_or(0, width));
            let caller = (self.result.replace(result), std::mem::take(&mut self.nest));
            let body = self.block(&definition.body);
            (self.result, self.nest) = caller;
            self.functions
                .insert(function, (self.code.functions.len(), result));
            self.code.functions.push(body);
        }
        let arguments = Vec::from_iter(
            arguments
                .iter()
                .map(|argument| self.expressions.value(*argument)),
        );
        for (param, argument) in definition.params.iter().zip(arguments) {
            let copy = Instruction::Copy(self.expressions.defined(*param), argument);
            self.emit(copy);
        }
        let (number, result) = self.functions[&function];
        self.emit(Instruction::Call(number));
        result
    }
}
