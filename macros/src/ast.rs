//! The subset's syntax, with locals and labels resolved. Whatever is not here was refused by `parse`.

use proc_macro2::TokenStream;

use crate::diagnostic::Span;
use crate::types::Scalar;

/// One marked item, or the members of a marked module. They come first, before the items declared inside them.
pub struct Unit {
    pub items: Vec<Item>,
    pub impls: Vec<Impl>,
    /// The names that it takes from outside. Only rustc knows what they mean: see `expand::gather`.
    pub imports: Vec<Import>,
}

pub struct Import {
    /// As it would stand after `use`.
    pub path: TokenStream,
    /// The last segment.
    pub name: Name,
    /// Whether it stands somewhere as a callee, or as a type.
    pub called: bool,
    pub is_type: bool,
}

#[derive(Clone)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

pub struct Item {
    pub name: Name,
    pub kind: ItemKind,
    /// The `impl` that it stands in.
    pub within: Option<usize>,
}

pub struct Impl {
    pub owner: Type,
    pub is_operator: bool,
}

pub enum ItemKind {
    Function(Function),
    Const { ty: Type, value: Expr },
    Struct { fields: Vec<(String, Type)>, derives_eq: bool },
    Alias(Type),
}

pub struct Function {
    /// `self`, where there is one, is the first.
    pub params: Vec<(Pattern, Type)>,
    pub result: Type,
    pub body: Expr,
}

#[derive(Clone)]
pub struct Path {
    pub root: PathRoot,
    /// The `new` of `Vec2::new`.
    pub member: Option<Name>,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum PathRoot {
    Item(usize),
    Import(usize),
    Scalar(Scalar),
    SelfType,
}

pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

pub enum TypeKind {
    Path(Path),
    Array(Box<Type>, Box<Expr>),
    Slice(Box<Type>),
    Tuple(Vec<Type>),
    Ref { mutable: bool, target: Box<Type> },
    Infer,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LocalId(pub u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ExprId(pub u32);

/// A loop or a labelled block, known by its expression.
pub type Target = ExprId;

pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
}

pub enum PatternKind {
    Wild,
    Bind {
        local: LocalId,
        name: String,
        mutable: bool,
        by_ref: bool,
    },
    Deref(Box<Pattern>),
    /// A tuple, array or tuple struct. `rest` is where its `..` stands.
    Positional {
        path: Option<Path>,
        parts: Vec<Pattern>,
        rest: Option<usize>,
    },
    Struct {
        path: Path,
        fields: Vec<(Name, Pattern)>,
    },
}

impl Pattern {
    /// The name, if the pattern is no more than one.
    pub fn name(&self) -> Option<&str> {
        if let PatternKind::Bind { name, .. } = &self.kind { Some(name) } else { None }
    }
}

/// The index of the part that the pattern at `position` matches, in a value of `arity` parts.
pub fn matched_part(position: usize, patterns: usize, rest: Option<usize>, arity: u32) -> Option<u32> {
    let skipped = (arity as usize).checked_sub(patterns)?;
    Some((position + if rest.is_some_and(|rest| position >= rest) { skipped } else { 0 }) as u32)
}

pub struct Expr {
    pub id: ExprId,
    pub kind: ExprKind,
    pub span: Span,
}

pub enum ExprKind {
    Bool(bool),
    Int(u64, Option<Scalar>),
    /// `true` if it has the suffix `f32`.
    Float(f32, bool),
    Local(LocalId),
    Path(Path),
    /// The `_` of a destructuring assignment.
    Discard,
    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Repeat(Box<Expr>, Box<Expr>),
    Struct {
        path: Path,
        fields: Vec<(Name, Expr)>,
        base: Option<Box<Expr>>,
    },
    Range {
        start: Option<Box<Expr>>,
        end: Option<Box<Expr>>,
        inclusive: bool,
    },
    Field(Box<Expr>, Name),
    Index(Box<Expr>, Box<Expr>),
    Borrow {
        mutable: bool,
        place: Box<Expr>,
    },
    Deref(Box<Expr>),
    Neg(Box<Expr>),
    Not(Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Assign(Option<BinaryOp>, Box<Expr>, Box<Expr>),
    Cast(Box<Expr>, Type),
    Call(Path, Vec<Expr>),
    /// The receiver is the first argument.
    Method(Name, Vec<Expr>),
    Assert(Box<Expr>, String),
    Block {
        statements: Vec<Statement>,
        tail: Option<Box<Expr>>,
        labelled: bool,
    },
    If(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    /// `loop`, or `while` if it has a condition.
    Loop(Option<Box<Expr>>, Box<Expr>),
    For {
        mark: Option<LoopMark>,
        pattern: Pattern,
        items: Box<Expr>,
        body: Box<Expr>,
    },
    Break(Target, Option<Box<Expr>>),
    Continue(Target),
    Return(Option<Box<Expr>>),
}

pub enum Statement {
    Let { pattern: Pattern, ty: Option<Type>, value: Option<Expr> },
    Expr(Expr),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoopMark {
    Serial,
    Independent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    And,
    Or,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Eq | Ne | Lt | Le | Gt | Ge)
    }

    /// The name of the method in `std::ops`.
    pub fn method(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn is_shift(self) -> bool {
        matches!(self, BinaryOp::Shl | BinaryOp::Shr)
    }
}
