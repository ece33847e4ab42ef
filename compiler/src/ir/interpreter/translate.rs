//! Translates statements, and decides for each access who else could reach its place.

use super::Kernel;
use super::code::{
    self, Access, Block, Code, Input, Instruction, Manner, Region, Register, Sharing, Storage,
    Subscript, Update,
};
use super::expressions::{Expressions, start, width};
use crate::diagnostic::Span;
use crate::hash::{HashMap, HashSet};
use crate::ir::updates::guards_overflow;
use crate::ir::{
    self, Barrier, Combine, Demand, For, Form, Kind, Label, Level, Message, Place, Point, Poly,
    Program, Root, Space, Statement, Step, Task, Value, Var,
};
use crate::target::GROUP_SIZE;
use crate::types::Ty;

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

    fn find_old_values(&mut self, blocks: impl IntoIterator<Item = &'a [Statement]>) {
        let mut statements = Vec::new();
        blocks
            .into_iter()
            .for_each(|block| ir::visit(block, &mut |statement| statements.push(&statement.kind)));
        let olds = statements
            .iter()
            .filter(|kind| matches!(kind, Kind::Atomic { .. }))
            .flat_map(|kind| kind.bound());
        let mut olds = HashSet::from_iter(olds);
        if !olds.is_empty() {
            statements.retain(|kind| !guards_overflow(self.program, kind));
            let used = self
                .program
                .values
                .reachable(statements.into_iter().flat_map(Kind::operands), |_| false);
            olds.retain(|old| used.binary_search(old).is_ok());
        }
        self.used_old_values = olds;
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

    fn for_loop(&mut self, nest: &For, span: Span) {
        let mut totals = Vec::new();
        for reduction in nest
            .parallel
            .iter()
            .flat_map(|parallel| &parallel.reductions)
        {
            self.reductions.insert(reduction.total, reduction.op);
            let scalar = self.program.values[reduction.total].ty.scalars()[0];
            totals.push((
                self.expressions.defined(reduction.total),
                reduction.op.identity(scalar),
            ));
        }
        let manner = match &nest.parallel {
            None => Manner::InOrder,
            Some(_) if self.kernel.form == Form::Sequential => Manner::Candidate,
            Some(parallel) if parallel.scans => Manner::Scan,
            Some(parallel) => Manner::Parallel {
                level: parallel.level,
                is_promised: parallel.demand == Demand::Trust,
                strides: !parallel.reductions.is_empty() || !parallel.copies.is_empty(),
            },
        };
        let count = self.expressions.scalar(nest.count);
        let body = self.body(nest.counter, manner, &nest.body);
        let counter = self.expressions.defined(nest.counter);
        self.emit(Instruction::For(
            code::For {
                label: nest.label,
                counter,
                count,
                body,
                manner,
                totals,
                span,
            }
            .into(),
        ));
    }

    fn body(&mut self, counter: Value, manner: Manner, body: &[Statement]) -> Block {
        if matches!(manner, Manner::InOrder | Manner::Candidate) {
            return self.block(body);
        }
        let mut written = HashSet::default();
        ir::visit(body, &mut |statement| match &statement.kind {
            Kind::Store(place, _) | Kind::Atomic { place, .. } => {
                _ = written.insert(whole_root(place))
            }
            _ => {}
        });
        self.nest.push(Enclosing {
            counter,
            manner,
            written,
            declared: HashSet::default(),
        });
        let body = self.block(body);
        self.nest.pop();
        body
    }

    /// The invocation's number, if this is a group's own code and not all its invocations take the same branch.
    fn divides_group(&self, condition: Value) -> Option<Value> {
        let invocation = self.kernel.invocation.filter(|_| self.nest.len() == 1)?;
        self.program
            .values
            .depends_on(condition, invocation)
            .then_some(invocation)
    }

    /// All invocations of a group do the same elsewhere, so that code runs only once.
    fn for_each_invocation(&mut self, invocation: Value, statement: &Statement) {
        let manner = Manner::Parallel {
            level: Level::Threads,
            is_promised: false,
            strides: false,
        };
        let nest = code::For {
            label: Label(u32::MAX),
            counter: self.expressions.defined(invocation),
            count: self.expressions.input(Input::Constant(GROUP_SIZE.into())),
            body: self.body(invocation, manner, std::slice::from_ref(statement)),
            manner,
            totals: Vec::new(),
            span: statement.span,
        };
        self.emit(Instruction::For(nest.into()));
    }

    fn load(&mut self, value: Value, place: &Place, span: Span) {
        let result = self.expressions.defined(value);
        let load = |translator: &mut Self| {
            let access = translator.access(place, false, span);
            translator.emit(Instruction::Load(result, access));
        };
        let Some(Point {
            is_inside,
            beyond: Some((function, trip)),
            ..
        }) = Point::at(&self.program.values, place)
        else {
            return load(self);
        };
        let condition = self.expressions.scalar(is_inside);
        let inside = self.scoped(load);
        let outside = self.scoped(|translator| {
            let mut ty = translator.program.root_type(place.root).part(0);
            let first = translator.call(function, &[trip]);
            let mut found = (first..first + width(&ty)).collect();
            for &step in &place.path[1..] {
                let part = step.within(&ty);
                found = match step {
                    Step::Part(index) => {
                        code::Registers::as_ref(&found)[start(&ty, index)..][..width(&part)].into()
                    }
                    Step::Index(index) => {
                        let index = translator.expressions.scalar(index);
                        translator.expressions.index(found, width(&part), index)
                    }
                };
                ty = part;
            }
            translator.emit(Instruction::Copy(result, found));
        });
        self.emit(Instruction::If(condition, [outside, inside], span));
    }

    fn atomic(
        &mut self,
        place: &Place,
        op: Combine,
        value: Value,
        previous: Value,
        span: Span,
    ) -> Instruction {
        let old = self.expressions.defined(previous);
        if place.root == Root::Words(Space::State) {
            // A group asks whether an invocation has panicked. A run ends at the first panic, so none has.
            return Instruction::Input(old, Input::Constant(0));
        }
        let is_unordered = self
            .nest
            .last()
            .is_some_and(|enclosing| enclosing.manner != Manner::Scan);
        let shows_order =
            is_unordered && (self.used_old_values.contains(&previous) || !op.commutes());
        if shows_order {
            self.code.order_shows_in.push(self.nest[0].counter);
        }
        let scalar = self.program.values[value].ty.scalars()[0];
        let update = Update {
            op,
            scalar,
            value: self.expressions.scalar(value),
            old,
            shows_order,
        };
        Instruction::Atomic(self.access(place, is_unordered, span), update)
    }

    fn access(&mut self, place: &Place, writes: bool, span: Span) -> Access {
        let root = whole_root(place);
        let region = match root {
            Root::Var(var) => self.region(var),
            Root::Buffer(buffer) => buffer,
            Root::Words(space) => unreachable!("{space:?} exists only in lowered shaders"),
        };
        let mut access = Access {
            region,
            start: 0,
            indices: Vec::new(),
            width: 0,
            is_word: root != place.root,
            sharing: self.sharing(root),
            is_promised: self.follows_old_value(place),
            span,
        };
        if let (Root::Var(var), [group, _]) = (root, &self.nest[..])
            && writes
            && group.declared.contains(&var)
            && access.sharing == Sharing::Private
        {
            self.code.regions[region].storage = Storage::PerInvocation;
        }
        let mut ty = self.program.root_type(place.root);
        for &step in &place.path {
            let part = step.within(&ty);
            match step {
                Step::Part(index) => access.start += start(&ty, index),
                Step::Index(index) => access.indices.push(Subscript {
                    index: self.expressions.scalar(index),
                    stride: width(&part),
                    extent: (!matches!(ty, Ty::Slice(_))).then(|| ty.arity() as usize),
                }),
            }
            ty = part;
        }
        access.width = width(&ty);
        // The way beyond a field's walls loads whole elements, and drops the parts that other iterations store.
        let is_field =
            matches!(root, Root::Buffer(buffer) if self.program.buffers[buffer].is_field);
        if is_field && !writes && access.width > 1 && self.kernel.form >= Form::Indexed {
            access.sharing = Sharing::Private;
        }
        access
    }

    fn follows_old_value(&self, place: &Place) -> bool {
        let sources = || self.program.values.reachable(place.indices(), |_| false);
        !self.used_old_values.is_empty()
            && sources()
                .iter()
                .any(|source| self.used_old_values.contains(source))
    }

    fn sharing(&self, root: Root) -> Sharing {
        let Some(outermost) = self
            .nest
            .first()
            .filter(|outermost| outermost.written.contains(&root))
        else {
            return Sharing::Private;
        };
        let Root::Var(var) = root else {
            // A directory is written for loads that meet its atomic updates.
            return if self.program.is_directory(root) {
                Sharing::Private
            } else {
                Sharing::Launch
            };
        };
        let has_storage_class = self.kernel.invocation.is_some();
        match self
            .nest
            .iter()
            .rposition(|enclosing| enclosing.declared.contains(&var))
        {
            _ if self.program.vars[var.0].is_shared => Sharing::Group,
            None => Sharing::Launch,
            Some(0) if is_groups(outermost.manner) && !has_storage_class => Sharing::Group,
            Some(_) => Sharing::Private,
        }
    }

    fn region(&mut self, var: Var) -> usize {
        *self.regions.entry(var).or_insert_with(|| {
            let variable = &self.program.vars[var.0];
            self.code.regions.push(Region {
                name: variable.name.clone(),
                scalars: Vec::new(),
                width: width(&variable.ty),
                storage: Storage::Variable,
            });
            self.code.regions.len() - 1
        })
    }
}

fn is_groups(manner: Manner) -> bool {
    matches!(
        manner,
        Manner::Parallel {
            level: Level::Groups,
            ..
        }
    )
}

/// The same root, whether a buffer is reached by its elements or by its words.
fn whole_root(place: &Place) -> Root {
    match place.root {
        Root::Words(Space::Buffer(buffer)) => Root::Buffer(buffer),
        root => root,
    }
}
