//! Typed syntax to IR, in Rust's order of evaluation and with each of Rust's checks spelt out.
//!
//! GLSL has no references, slices or iterators, so this stage evaluates those away: they exist only as [`Val`]s,
//! and a helper that takes one is inlined.

mod calls;
mod closures;
mod control;
mod enums;
mod expr;
mod iterators;
mod loops;
mod operators;
mod patterns;
mod places;
mod slices;
mod usize;

use std::collections::HashMap;
use std::rc::Rc;

use crate::ast::{Closure, Expr, LocalId, Path, Target, TypeKind};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::ir::{self, Block, Kind, Op, Panic, Place, Program, Root, Value, Values};
use crate::typeck::{Body, Def, Named, World};
use crate::types::{Scalar, Ty};

use self::control::Exit;
use self::iterators::Iter;
use self::places::Loc;
use self::usize::Wide;

/// What an expression comes to.
#[derive(Clone)]
enum Val {
    Data(Value),
    Wide(Wide),
    Ref(Rc<Loc>),
    /// A tuple that is empty, or holds more than data.
    Tuple(Vec<Val>),
    Iter(Rc<Iter>),
    /// With what it has moved. It is only ever called in the body that it stands in, where what it borrows is at hand.
    Closure(Rc<Closure>, Rc<[(LocalId, Loc)]>),
}

const UNIT: Val = Val::Tuple(Vec::new());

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
    helpers: HashMap<Def, Option<calls::Helper>>,
    constants: HashMap<Def, Value>,
    /// The position among `frames` of the body that is being built as a function.
    function_frame: Option<usize>,
    loop_depth: u32,
    /// Whether a `for` here is a sequential one.
    sequential: bool,
    counts: Counts,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    nesting: usize,
    expressions: usize,
    plain_constants: usize,
    /// Indexings of a value, which only their checks keep in range.
    guarded_reads: usize,
}

struct Frame {
    def: Def,
    types: Rc<Body>,
    locals: HashMap<LocalId, Loc>,
    /// Where `break` (by its target) and `return` (by `None`) lead.
    exits: HashMap<Option<Target>, Exit>,
    /// For a built-in, the user's call, which its panics point at.
    caller: Option<Span>,
    /// Whether it is a helper that takes nothing but values.
    computes_only: bool,
}

pub fn kernel(world: &mut World, def: &Def) -> Result<Program> {
    let mut builder = Builder {
        world,
        program: Program::new(),
        block: Vec::new(),
        frames: Vec::new(),
        helpers: HashMap::new(),
        constants: HashMap::new(),
        function_frame: None,
        loop_depth: 0,
        sequential: false,
        counts: Counts::default(),
    };
    let (body, _) = builder.collect(|builder| {
        let arguments = builder.kernel_arguments(def)?;
        let result = builder.inline(def, arguments, def.item().name.span)?;
        builder.finish(def, result)
    })?;
    builder.program.body = body;
    Ok(builder.program)
}

impl Builder<'_> {
    fn kernel_arguments(&mut self, def: &Def) -> Result<Vec<Val>> {
        let signature = self.world.signature(def, def.item().name.span)?;
        let params = def.function().map_or(&[][..], |function| &function.params);
        let mut words = 0;
        let mut arguments = Vec::new();
        for (index, ((pattern, written), ty)) in params.iter().zip(&signature.params).enumerate() {
            arguments.push(match (ty, ty.without_refs()) {
                (Ty::Ref(_), Ty::Slice(element)) => {
                    check_element(element, written.span)?;
                    let name = pattern.name().map_or_else(|| format!("argument{index}"), String::from);
                    Val::Ref(self.buffer(name, element).into())
                }
                (_, value) if value.is_data() && !matches!(written.kind, TypeKind::Ref { mutable: true, .. }) => {
                    words += value.words();
                    let argument = self.values().op(Op::Argument(words - value.words()), value.clone(), &[]);
                    if ty == value { Val::Data(argument) } else { Val::Ref(Loc::Temp(Val::Data(argument)).into()) }
                }
                _ => {
                    let help = "a kernel takes values, `&[T]` and `&mut [T]`; return what it should hand back";
                    return Err(Diagnostic::new(
                        written.span,
                        format!("a kernel cannot take a reference to `{}` like this", ty.without_refs()),
                        help,
                    ));
                }
            });
        }
        match def.function() {
            Some(function) if !signature.result.is_data() && !signature.result.is_unit() => {
                Err(Diagnostic::new(function.result.span, "a kernel cannot return this type", "return values"))
            }
            _ => Ok(arguments),
        }
    }

    fn buffer(&mut self, name: String, element: &Ty) -> Loc {
        let buffer = self.program.buffers.len();
        let len = self.values().op(Op::Len(buffer), Ty::USIZE, &[]);
        self.values().set_name(len, &format!("{name}_len"));
        self.program.buffers.push(ir::Buffer { name, element: element.clone() });
        let whole = Loc::Place(Place { root: Root::Buffer(buffer), path: Vec::new() });
        Loc::Slice { of: whole.into(), start: self.values().usize(0), len }
    }

    /// Ends a kernel or a function.
    fn finish(&mut self, def: &Def, result: Val) -> Flow<()> {
        let span = def.function().map_or(def.item().name.span, |it| it.body.span.last.into());
        if let Some(result) = self.data_unless_unit(result, span)? {
            self.emit(Kind::Return(Some(result)), span);
        }
        Ok(())
    }

    fn values(&mut self) -> &mut Values {
        &mut self.program.values
    }

    fn ty(&self, value: Value) -> Ty {
        self.program.values[value].ty.clone()
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("expressions are evaluated inside a body")
    }

    fn type_of(&mut self, expr: &Expr) -> Ty {
        self.frame().types.exprs.get(&expr.id).cloned().unwrap_or_else(Ty::unit)
    }

    fn resolve(&mut self, path: &Path) -> Result<Named> {
        let within = self.frame().def.clone();
        self.world.resolve(&within, path)
    }

    /// Where the user's code is, when `span` may lie in a built-in.
    fn site(&self, span: Span) -> Span {
        self.frames.last().and_then(|frame| frame.caller).unwrap_or(span)
    }

    fn emit(&mut self, kind: Kind, span: Span) {
        self.block.push(kind.at(self.site(span)));
    }

    fn check(&mut self, ok: Value, panic: Panic, span: Span) {
        if self.values().bits(ok) != Some(1) {
            self.emit(Kind::Check(ok, panic), span);
        }
    }

    /// Writes into a block of its own. The result is `None` if control does not reach that block's end.
    fn collect<T>(&mut self, write: impl FnOnce(&mut Self) -> Flow<T>) -> Result<(Block, Option<T>)> {
        let outer = std::mem::take(&mut self.block);
        let result = write(self);
        let block = std::mem::replace(&mut self.block, outer);
        match result {
            Ok(result) => Ok((block, Some(result))),
            Err(Stop::Jumped) => Ok((block, None)),
            Err(Stop::Error(error)) => Err(error),
        }
    }

    /// The run-time value, behind any references.
    fn data(&mut self, val: Val, span: Span) -> Result<Value> {
        match self.dereferenced(val, span)? {
            Val::Data(value) => Ok(value),
            Val::Wide(wide) => self.narrow(wide, span),
            Val::Tuple(parts) if !parts.is_empty() => {
                let parts = parts.into_iter().map(|part| self.data(part, span)).collect::<Result<Vec<_>>>()?;
                let ty = Ty::Tuple(parts.iter().map(|part| self.ty(*part)).collect());
                Ok(self.values().op(Op::Compose, ty, &parts))
            }
            _ => Err(not_data(span)),
        }
    }

    fn data_unless_unit(&mut self, val: Val, span: Span) -> Result<Option<Value>> {
        match val {
            Val::Tuple(parts) if parts.is_empty() => Ok(None),
            val if holds_reference(&val) => Err(not_data(span)),
            val => self.data(val, span).map(Some),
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
    Diagnostic::new(span, message, "choose or store an index or a value; swap buffers on the host")
}

fn check_element(element: &Ty, span: Span) -> Result<()> {
    fn lacks_layout(ty: &Ty) -> bool {
        match ty {
            Ty::Array(element, _) => lacks_layout(element),
            _ => matches!(ty, Ty::Tuple(_)) || !ty.variants().is_empty() || ty.parts().any(|part| lacks_layout(&part)),
        }
    }
    // Only `repr(packed)` lets a scalar straddle two words. Two elements show the stride too.
    let is_aligned = |element: &Ty| {
        let mut sizes = element.scalars().repeat(2).into_iter().map(|scalar| scalar.width() / 8);
        sizes.try_fold(0, |at, size| (at % size.min(4) == 0).then_some(at + size)).is_some()
    };
    let help = match element.scalars().into_iter().find_map(Scalar::unfit_for_buffers) {
        Some(help) => help,
        None if element.words() == 0 || lacks_layout(element) => "use a #[device(pod)] struct or an array",
        None if !is_aligned(element) => "put its widest fields first, and fill its size up to a multiple of theirs",
        None => return Ok(()),
    };
    Err(Diagnostic::new(span, format!("a buffer cannot hold `{element}`"), help))
}
