//! The one typed, structured representation that every pass works on.
//!
//! Expressions are pure, cannot fail and live in an arena ([`Values`]), so they can be shared, compared, and
//! evaluated anywhere: on the host, or again in another task. Everything with an effect or an order is a
//! [`Statement`] in a tree: memory access, checks, calls and control flow.

pub mod builder;
mod copy;
mod evaluate;
mod fold;
mod form;
pub mod interpreter;
pub mod loops;
mod math;
mod message;
pub mod nesting;
mod op;
mod operands;
mod plan;
mod point;
mod poly;
mod predication;
mod primitives;
mod print;
pub mod scratch;
mod sites;
mod statements;
pub mod updates;
pub mod usize_totals;
mod values;
mod verify;
mod walk;

use crate::diagnostic::Span;
use crate::types::{Scalar, Ty};

pub use copy::Copier;
pub use evaluate::evaluate;
pub use form::Form;
pub use math::Math;
pub use message::{Message, MessageKind, escaped};
pub use op::{Op, Space};
pub use plan::{Plan, Task};
pub use point::{Along, Landing, Point, counts_in};
pub use poly::Poly;
pub use predication::{Phase, Predicate, Predication};
pub use primitives::{Barrier, Collective, Feature, Position, Stride};
pub use sites::{Site, Sites};
pub use values::{Substitution, Value, Values};
pub use verify::{verify_kernel, verify_shader};
pub use walk::{any, edit, retain, rewrite, visit};

#[derive(Clone)]
pub struct Program {
    pub values: Values,
    pub vars: Vec<Variable>,
    pub buffers: Vec<Buffer>,
    /// Each comes after those that it calls.
    pub functions: Vec<Function>,
    pub body: Block,
    /// Whether each float operation has to be rounded by itself.
    pub precise: bool,
    /// Whether it is the variant that looks for a false `#[independent]`.
    pub checks_promises: bool,
    pub predication: Predication,
    /// The scratch that holds the last iteration to store to each element of something.
    pub last_writers: Vec<Root>,
    labels: u32,
}

/// A slice among the kernel's arguments, or after those, scratch that the kernel allocates.
#[derive(Clone)]
pub struct Buffer {
    pub name: String,
    pub element: Ty,
    pub is_scratch: bool,
    /// Whether it is reached through [`Point`]s.
    pub is_field: bool,
    /// Whether it is a sparse field's, whose atomic operations are written as such and need no dependence test.
    pub is_directory: bool,
    /// For scratch that holds a directory as it was when a loop began, that directory.
    pub snapshot_of: Option<usize>,
    /// For the elements of a paged field that the kernel may fill, its directory.
    pub paged_by: Option<usize>,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Ty,
    /// Whether a group's invocations have it in common. Only after `lower`.
    pub is_shared: bool,
    /// Whether all functions of a shader can reach it, and no statement declares it. A `bool` starts as false.
    /// Only after `lower`.
    pub is_global: bool,
}

/// A helper that takes and returns values, and touches no memory but its own variables. Only the `beyond` of a
/// [`Point`] loads from a buffer, and that is copied, never called.
#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub params: Vec<Value>,
    /// The variables of its callers that it uses. Only after `lower`, whose own functions may have any effect.
    pub captures: Vec<Var>,
    pub result: Option<Ty>,
    pub body: Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub root: Root,
    pub path: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Root {
    Var(Var),
    Buffer(usize),
    /// Raw words, indexed once, and read or written as the type of the value. An atomic update of a narrow scalar
    /// indexes them by the byte. Only after `lower`.
    Words(Space),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Part(u32),
    /// Already checked against the length.
    Index(Value),
}

pub type Block = Vec<Statement>;

#[derive(Clone)]
pub struct Statement {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone)]
pub enum Kind {
    /// The author named this value here. It has no effect; it keeps the GLSL in the author's order.
    Let(Value),
    /// Starts a variable's life, with no value.
    Declare(Var),
    Load(Value, Place),
    Store(Place, Value),
    /// Updates a scalar that other iterations update too, and gives what it held before.
    Atomic {
        place: Place,
        op: Combine,
        value: Value,
        previous: Value,
    },
    /// Adds a scalar, the second value, to the reduction of an enclosing loop that has the first as its total.
    Reduce(Value, Value),
    Call {
        result: Option<Value>,
        function: usize,
        arguments: Vec<Value>,
    },
    /// Panics unless the value is true.
    Check(Value, Message),
    /// Panics unless all polynomials of some alternative are at least zero, in exact arithmetic on the host.
    Require(Vec<Vec<Poly>>, Message),
    Print(Stream, Message),
    /// Gives a scratch buffer so many elements, which have no values yet.
    Allocate(usize, Value),
    If(Value, Block, Block),
    Loop(Label, Block),
    For(For),
    /// Runs once; `Break` leaves it.
    Block(Label, Block),
    Break(Label),
    Continue(Label),
    /// Ends a function, the kernel, or (after `offload`) one iteration of a parallel loop. After `lower`, a function that
    /// has panicked returns no value, whatever its type.
    Return(Option<Value>),
    /// Only after `lower`, as are the next three.
    Barrier(Barrier),
    /// A loop in order, whose counter goes by steps for as long as it is below `count`.
    Strided(For, Stride),
    /// Stores `value` in a word if that holds `expected`, atomically, and gives what it held before.
    CompareExchange {
        place: Place,
        expected: Value,
        value: Value,
        previous: Value,
    },
    Subgroup(Value, Collective),
    /// The host queues a task. Only after `offload`.
    Launch(usize),
    /// The host waits for values that tasks computed. Only after `offload`.
    Fetch(Vec<Value>),
}

/// Every `for` counts from 0 up to `count`; the author's variable is computed from the counter.
#[derive(Clone)]
pub struct For {
    pub label: Label,
    pub counter: Value,
    pub count: Value,
    pub body: Block,
    pub parallel: Option<Parallel>,
}

#[derive(Clone)]
pub struct Parallel {
    pub level: Level,
    pub demand: Demand,
    pub reductions: Vec<Reduction>,
    /// What was done to the loop and why, for `Kernel`'s `Display`.
    pub notes: Vec<(Span, String)>,
    /// What each group updates in a copy of its own, and the elements that the copy has room for.
    pub copies: Vec<(Root, u32)>,
    /// Whether its threads fill the group, and make each `Atomic` together and in their order, on a variable of which
    /// every invocation has a copy.
    pub scans: bool,
}

/// What a parallel loop's iterations are dealt to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Invocations,
    /// All invocations of a group run the body in step, and share out the loops over threads in it.
    Groups,
    Threads,
}

impl Parallel {
    pub fn new(level: Level, demand: Demand) -> Parallel {
        Parallel {
            level,
            demand,
            reductions: Vec::new(),
            notes: Vec::new(),
            copies: Vec::new(),
            scans: false,
        }
    }
}

/// What becomes of an outermost loop whose iterations are not provably independent.
#[derive(Clone, Copy, PartialEq)]
pub enum Demand {
    /// It is an error.
    Proof,
    /// It runs in parallel on the author's word.
    Trust,
    /// It runs in order: it belongs to a helper that only computes a value, which is as good inside a loop as out.
    Nothing,
}

#[derive(Clone, Copy)]
pub struct Reduction {
    pub op: Combine,
    /// Bound by the loop: what all its iterations come to.
    pub total: Value,
}

/// An operation whose operands may be taken in any order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Combine {
    Add,
    Mul,
    Min,
    Max,
    And,
    Or,
    Xor,
    /// Only for `exchange`.
    Exchange,
    /// Stores the value in a word that holds zero. Only for the directories of sparse fields.
    Claim,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Buffer {
    /// The bytes from one element to the next. Scratch has no layout to match, so its scalars share no words.
    pub fn stride(&self) -> u32 {
        if self.is_scratch {
            4 * self.element.words()
        } else {
            self.element.bytes()
        }
    }
}

impl Combine {
    /// Whether two such updates leave the same value in either order.
    pub fn commutes(self) -> bool {
        !matches!(self, Combine::Exchange | Combine::Claim)
    }

    pub fn op(self) -> Op {
        [
            Op::Add,
            Op::Mul,
            Op::Min,
            Op::Max,
            Op::And,
            Op::Or,
            Op::Xor,
            Op::Exchange,
            Op::Exchange,
        ][self as usize]
            .clone()
    }

    /// The bits of what changes nothing when it is combined with any value.
    pub fn identity(self, scalar: Scalar) -> u64 {
        match (self, scalar.is_float()) {
            (Combine::Add, true) => scalar.round(-0.0),
            (Combine::Mul, true) => scalar.round(1.0),
            (_, true) => scalar.round(f64::NAN),
            (Combine::Add | Combine::Or | Combine::Xor | Combine::Exchange | Combine::Claim, _) => {
                0
            }
            (Combine::Mul, _) => 1,
            (Combine::And, _) if scalar == Scalar::Bool => 1,
            (Combine::And, _) => scalar.wrap(-1),
            (Combine::Min, _) => scalar.wrap(scalar.range().1),
            (Combine::Max, _) => scalar.wrap(scalar.range().0),
        }
    }

    pub fn name(self) -> &'static str {
        [
            "add", "mul", "min", "max", "and", "or", "xor", "exchange", "claim",
        ][self as usize]
    }
}

impl Kind {
    pub fn at(self, span: Span) -> Statement {
        Statement { kind: self, span }
    }
}

impl From<Var> for Place {
    fn from(var: Var) -> Place {
        Root::Var(var).into()
    }
}

impl From<Root> for Place {
    fn from(root: Root) -> Place {
        Place {
            root,
            path: Vec::new(),
        }
    }
}

impl Place {
    pub fn then(&self, step: Step) -> Place {
        Place {
            root: self.root,
            path: self.path.iter().copied().chain([step]).collect(),
        }
    }

    pub fn indices(&self) -> impl Iterator<Item = Value> {
        self.path.iter().filter_map(|step| {
            if let Step::Index(index) = step {
                Some(*index)
            } else {
                None
            }
        })
    }

    /// The position of the first index in the path.
    pub fn first_index(&self) -> Option<usize> {
        self.path
            .iter()
            .position(|step| matches!(step, Step::Index(_)))
    }

    /// Whether the two differ in their indices alone.
    pub fn has_shape_of(&self, other: &Place) -> bool {
        let is_alike =
            |(a, b): (&Step, &Step)| a == b || matches!((a, b), (Step::Index(_), Step::Index(_)));
        self.root == other.root
            && self.path.len() == other.path.len()
            && self.path.iter().zip(&other.path).all(is_alike)
    }

    /// Whether the two could share a scalar, whatever their indices are.
    pub fn may_overlap(&self, other: &Place) -> bool {
        let differ =
            |(a, b): (&Step, &Step)| matches!((a, b), (Step::Part(a), Step::Part(b)) if a != b);
        self.root == other.root && !self.path.iter().zip(&other.path).any(differ)
    }
}

impl Step {
    /// The type that this step leads to.
    pub fn within(self, whole: &Ty) -> Ty {
        whole.part(if let Step::Part(index) = self {
            index
        } else {
            0
        })
    }
}

impl Program {
    pub fn new() -> Program {
        let values = Values::default();
        Program {
            values,
            vars: Vec::new(),
            buffers: Vec::new(),
            functions: Vec::new(),
            body: Vec::new(),
            precise: false,
            checks_promises: false,
            predication: Predication::default(),
            last_writers: Vec::new(),
            labels: 0,
        }
    }

    pub fn new_var(&mut self, name: &str, ty: Ty) -> Var {
        self.vars.push(Variable {
            name: name.into(),
            ty,
            is_shared: false,
            is_global: false,
        });
        Var(self.vars.len() - 1)
    }

    pub fn new_buffer(&mut self, name: &str, element: Ty, is_scratch: bool) -> usize {
        self.buffers.push(Buffer {
            name: name.into(),
            element,
            is_scratch,
            is_field: false,
            is_directory: false,
            snapshot_of: None,
            paged_by: None,
        });
        self.buffers.len() - 1
    }

    pub fn is_directory(&self, root: Root) -> bool {
        matches!(root, Root::Buffer(buffer) if self.buffers[buffer].is_directory)
    }

    pub fn has_fields(&self) -> bool {
        self.buffers.iter().any(|buffer| buffer.is_field)
    }

    pub fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels)
    }

    pub fn root_type(&self, root: Root) -> Ty {
        match root {
            Root::Var(var) => self.vars[var.0].ty.clone(),
            Root::Buffer(buffer) => Ty::Slice(self.buffers[buffer].element.clone().into()),
            Root::Words(_) => Ty::Slice(Ty::U32.into()),
        }
    }

    pub fn type_of(&self, place: &Place) -> Ty {
        place
            .path
            .iter()
            .fold(self.root_type(place.root), |ty, step| step.within(&ty))
    }

    /// Runs a pass over the kernel's body and each function's.
    pub fn for_each_body(&mut self, mut pass: impl FnMut(&mut Program, &mut Block)) {
        for index in 0..=self.functions.len() {
            let mut body = std::mem::take(self.body_mut(index));
            pass(self, &mut body);
            *self.body_mut(index) = body;
        }
    }

    fn body_mut(&mut self, index: usize) -> &mut Block {
        self.functions
            .get_mut(index)
            .map_or(&mut self.body, |function| &mut function.body)
    }

    /// The functions that a block calls, directly or not, each after those that it calls.
    pub fn functions_of(&self, block: &[Statement]) -> Vec<usize> {
        let (mut found, mut unread) = (std::collections::BTreeSet::new(), vec![block]);
        while let Some(block) = unread.pop() {
            visit(block, &mut |statement| match statement.kind {
                Kind::Call { function, .. } if found.insert(function) => {
                    unread.push(&self.functions[function].body)
                }
                _ => {}
            });
        }
        found.into_iter().collect()
    }

    /// Whether the block, or a function that it calls, has such a statement.
    pub fn reaches(&self, block: &[Statement], test: impl Fn(&Kind) -> bool + Copy) -> bool {
        any(block, test)
            || self
                .functions_of(block)
                .iter()
                .any(|&function| any(&self.functions[function].body, test))
    }
}
