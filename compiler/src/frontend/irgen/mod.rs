//! Typed syntax to IR, in Rust's order of evaluation and with each of Rust's checks spelt out.
//!
//! GLSL has no references, slices or iterators, so this stage evaluates those away: they exist only as [`Val`]s,
//! and a helper that takes one is inlined.

mod adaptors;
mod arguments;
mod calls;
mod casts;
mod closures;
mod comparisons;
mod constants;
mod consumers;
mod control;
mod directories;
mod enums;
mod expr;
mod extremes;
mod functions;
mod intrinsics;
mod iterators;
mod library;
mod loops;
mod messages;
mod operators;
mod patterns;
mod places;
mod scratch;
mod searches;
mod slices;
mod storage;
mod surplus;
mod unrolling;
mod usize;
mod variables;
mod wide;

use std::rc::Rc;

use super::ast::{Expr, ExprId, LocalId, Path, Target};
use super::typeck::{Body, Def, Named, World};
use crate::analysis::effects::Effects;
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::hash::{HashMap, HashSet};
use crate::ir::{Block, Kind, Label, Level, Message, Program, Value, Values};
use crate::types::Ty;

use self::closures::Captured;
use self::control::Exit;
use self::iterators::Iter;
use self::places::Loc;
use self::storage::Storages;
use self::wide::{Exact, Wide};

/// What an expression comes to.
#[derive(Clone)]
enum Val {
    Data(Value),
    Wide(Wide),
    Ref(Rc<Loc>),
    /// A tuple that is empty, or a tuple, struct or array that holds more than data.
    Tuple(Vec<Val>),
    Iter(Rc<Iter>),
    Vec(Rc<Loc>),
    Closure(Rc<Captured>),
    Function(Def),
}

const UNIT: Val = Val::Tuple(Vec::new());

impl Val {
    fn borrowed(self) -> Val {
        Val::Ref(Loc::Temp(self).into())
    }
}

/// Why an expression has no value.
enum Stop {
    Jumped,
    Error(Diagnostic),
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Stop {
        Stop::Error(error)
    }
}

type Flow<T = Val> = Result<T, Stop>;

struct Builder<'a> {
    world: &'a mut World,
    program: Program,
    /// The block being written.
    block: Block,
    /// The bodies being evaluated, the innermost last.
    frames: Vec<Frame>,
    /// For a helper, and which of its arguments are wide.
    helpers: HashMap<(Def, Vec<bool>), Option<functions::Helper>>,
    functions_with_for: HashSet<usize>,
    constants: HashMap<Def, Val>,
    /// For a buffer, the function that gives what lies beyond a field's walls.
    beyond: HashMap<(usize, Def), usize>,
    storages: &'a mut Storages,
    context: Context,
    afterwards: Vec<directories::Afterwards>,
    /// The left operand of the binary operator that is evaluated next.
    evaluated: Option<(ExprId, Val)>,
    counts: Counts,
}

/// What surrounds the code being written.
#[derive(Clone, Copy, Default)]
struct Context {
    /// The position among `frames` of the body that is being built as a function.
    function_frame: Option<usize>,
    /// Whether a `for` here is a sequential one.
    sequential: bool,
    /// The innermost parallel loop, and its level.
    parallel_loop: Option<Label>,
    level: Option<Level>,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    nesting: usize,
    expressions: usize,
    /// What only a task can do, and no function: reading a uniform, allocating and printing.
    for_tasks: usize,
    /// Indexings of a value, which only their checks keep in range.
    guarded_reads: usize,
}

#[derive(Clone)]
struct Frame {
    def: Def,
    /// The bodies whose calls led here. Those that only run a closure are not among them.
    callers: Vec<Def>,
    types: Rc<Body>,
    locals: HashMap<LocalId, Loc>,
    /// Where `break` (by its target) and `return` (by `None`) lead.
    exits: HashMap<Option<Target>, Exit>,
    /// For a built-in or under `#[track_caller]`, the user's call, which its panics point at.
    caller: Option<Span>,
    /// Whether it is a helper that takes nothing but values.
    computes_only: bool,
}

pub fn kernel(world: &mut World, def: &Def) -> Result<Program> {
    let mut storages = Storages::default();
    loop {
        let program = attempt(world, def, &mut storages)?;
        if !storages.learn() {
            return Ok(program);
        }
    }
}

fn attempt(world: &mut World, def: &Def, storages: &mut Storages) -> Result<Program> {
    let mut builder = Builder {
        world,
        program: Program::new(),
        block: Vec::new(),
        frames: Vec::new(),
        helpers: HashMap::default(),
        functions_with_for: HashSet::default(),
        constants: HashMap::default(),
        beyond: HashMap::default(),
        storages,
        context: Context::default(),
        afterwards: Vec::new(),
        evaluated: None,
        counts: Counts::default(),
    };
    builder.program.precise = builder
        .world
        .load_all(def.item().name.span)
        .any(|unit| unit.unit.ast.options.precise);
    let (body, _) = builder.collect(|builder| {
        let arguments = builder.kernel_arguments(def)?;
        let result = builder.inline(def, arguments, def.item().name.span)?;
        builder.finish(def, result)
    })?;
    builder.program.body = body;
    Ok(builder.program)
}

impl Builder<'_> {
    /// Ends a kernel or a function.
    fn finish(&mut self, def: &Def, result: Val) -> Flow<()> {
        let span = def.function().map_or(def.item().name.span, |function| {
            function.body.span.last.into()
        });
        if let Some(result) = self.exact_unless_unit(result, span)? {
            let result = self.returned(result, span)?;
            self.emit(Kind::Return(Some(result)), span);
        }
        Ok(())
    }

    /// A function returns the high words too, and the kernel checks them.
    fn returned(&mut self, result: Exact, span: Span) -> Result<Value> {
        match result.high.and(self.context.function_frame) {
            Some(_) => Ok(self.paired(result)),
            None => self.narrow(result, span),
        }
    }

    /// What the block being written does, as seen from outside it.
    fn effects(&self) -> Effects {
        Effects::of_scope(&self.program, &self.block)
    }

    /// Whether nothing would show if the block being written ran twice, or never.
    fn is_unseen(&self) -> bool {
        let effects = self.effects();
        !effects.are_visible() && !effects.can_fail()
    }

    /// Writes code in another context.
    fn within<T>(&mut self, context: Context, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = write(self);
        self.context = outer;
        result
    }

    fn values(&mut self) -> &mut Values {
        &mut self.program.values
    }

    fn ty(&self, value: Value) -> Ty {
        self.program.values[value].ty.clone()
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames
            .last_mut()
            .expect("expressions are evaluated inside a body")
    }

    fn type_of(&mut self, expr: &Expr) -> Ty {
        self.frame()
            .types
            .exprs
            .get(&expr.id)
            .cloned()
            .unwrap_or_else(Ty::unit)
    }

    fn resolve(&mut self, path: &Path) -> Named {
        self.frame().types.paths[&path.id].clone()
    }

    /// Where the user's code is, when `span` may lie in a built-in.
    fn site(&self, span: Span) -> Span {
        self.frames
            .last()
            .and_then(|frame| frame.caller)
            .unwrap_or(span)
    }

    fn emit(&mut self, kind: Kind, span: Span) {
        self.block.push(kind.at(self.site(span)));
    }

    fn check(&mut self, ok: Value, panic: Message, span: Span) {
        if self.values().bits(ok) != Some(1) {
            self.emit(Kind::Check(ok, panic), span);
        }
    }

    /// Writes into a block of its own. The result is `None` if control does not reach that block's end.
    fn collect<T>(
        &mut self,
        write: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Result<(Block, Option<T>)> {
        let outer = std::mem::take(&mut self.block);
        let result = write(self);
        let block = std::mem::replace(&mut self.block, outer);
        match result {
            Ok(result) => Ok((block, Some(result))),
            Err(Stop::Jumped) => Ok((block, None)),
            Err(Stop::Error(error)) => Err(error),
        }
    }

    fn exact_unless_unit(&mut self, val: Val, span: Span) -> Result<Option<Exact>> {
        match val {
            Val::Tuple(parts) if parts.is_empty() => Ok(None),
            val if holds_reference(&val) => Err(not_data(span)),
            val => self.exact(val, span).map(Some),
        }
    }
}

fn holds_reference(val: &Val) -> bool {
    match val {
        Val::Tuple(parts) => parts.iter().any(holds_reference),
        _ => matches!(val, Val::Ref(_)),
    }
}

fn not_data(span: Span) -> Diagnostic {
    let message = "a kernel cannot choose or store a reference, a slice, an iterator or a closure while it runs";
    Diagnostic::new(
        span,
        message,
        "choose or store an index or a value; swap buffers on the host",
    )
}
