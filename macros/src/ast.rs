//! The subset's syntax, with locals and labels resolved. Whatever is not here was refused by `parse`.

use std::rc::Rc;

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
    Enum { variants: Vec<Variant>, derives_eq: bool },
    Alias(Type),
}

pub struct Variant {
    pub name: String,
    pub fields: Vec<(String, Type)>,
    pub discriminant: Option<Expr>,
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
    /// `Some` or `None`, by its index.
    OptionVariant(u32),
}

pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

pub enum TypeKind {
    Path(Path),
    Array(Box<Type>, Box<Expr>),
    Slice(Box<Type>),
    Option(Box<Type>),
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
    /// `name @ pattern`
    Both(Box<[Pattern; 2]>),
    Or(Vec<Pattern>),
    /// A literal, a constant, or a variant without fields.
    Equal(Box<Expr>),
    Range {
        start: Option<Box<Expr>>,
        end: Option<Box<Expr>>,
        inclusive: bool,
    },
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

    pub fn children(&self) -> Vec<&Pattern> {
        match &self.kind {
            PatternKind::Deref(inner) => vec![inner],
            PatternKind::Both(both) => both.iter().collect(),
            PatternKind::Or(parts) | PatternKind::Positional { parts, .. } => parts.iter().collect(),
            PatternKind::Struct { fields, .. } => fields.iter().map(|(_, pattern)| pattern).collect(),
            _ => Vec::new(),
        }
    }

    pub fn binds(&self) -> bool {
        self.name().is_some() || self.children().into_iter().any(Pattern::binds)
    }

    /// The patterns inside a struct's or tuple's, each with the index of the field that it matches.
    pub fn parts(&self, fields: &[(String, u32)]) -> Option<Vec<(&Pattern, u32)>> {
        match &self.kind {
            PatternKind::Struct { fields: named, .. } => {
                let index = |name: &Name| Some(fields.iter().find(|(field, _)| *field == name.text)?.1);
                named.iter().map(|(name, pattern)| Some((pattern, index(name)?))).collect()
            }
            PatternKind::Positional { parts, rest, .. } => {
                let (skipped, rest) = (fields.len().checked_sub(parts.len())?, rest.unwrap_or(parts.len()));
                Some(parts.iter().zip(fields[..rest].iter().chain(&fields[rest + skipped..]).map(|it| it.1)).collect())
            }
            _ => None,
        }
    }
}

pub struct Expr {
    pub id: ExprId,
    pub kind: ExprKind,
    pub span: Span,
}

pub enum ExprKind {
    Bool(bool),
    Int(u64, Option<Scalar>),
    /// Its digits are rounded once for each type.
    Float((f32, f64), Option<Scalar>),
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
    /// The receiver is the first argument. `result` is the `f32` of `sum::<f32>()`.
    Method {
        name: Name,
        arguments: Vec<Expr>,
        result: Option<Type>,
    },
    Closure(Rc<Closure>),
    /// A call of a closure.
    Invoke(Box<Expr>, Vec<Expr>),
    /// `option.expect("text")`, with the method's place.
    Expect(Box<Expr>, String, Span),
    /// `option?`, with the closure that it leaves if it is in one.
    Try(Box<Expr>, Option<Target>),
    Assert(Box<Expr>, String),
    Panic(String),
    /// As a condition.
    Let(Pattern, Box<Expr>),
    Match(Box<Expr>, Vec<Arm>),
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

pub struct Closure {
    /// What its `return`s break out of.
    pub id: Target,
    pub params: Vec<(Pattern, Option<Type>)>,
    pub result: Option<Type>,
    pub body: Expr,
    /// What it captures with `move`.
    pub moved: Vec<LocalId>,
}

pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

pub enum Statement {
    Let { pattern: Pattern, ty: Option<Type>, value: Option<Box<Expr>>, otherwise: Option<Box<Expr>> },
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
