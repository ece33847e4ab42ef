//! The subset's syntax, with locals and labels resolved. Whatever is not here was refused by `parse`.

use std::rc::Rc;

use proc_macro2::TokenStream;

use crate::diagnostic::{Diagnostic, Span};
use crate::ir::Stream;
use crate::types::{Derives, Scalar};

/// One marked item, or the members of a marked module. They come first, before the items declared inside them.
pub struct Unit {
    pub items: Vec<Item>,
    /// How many of them are not declared inside another.
    pub members: usize,
    pub impls: Vec<Impl>,
    /// Each comes before those around it.
    pub regions: Vec<Region>,
    /// Each `(a..b).contains(&x)`: an id, the method's name, and `..` or `..=`.
    pub range_tests: Vec<(u32, Name, &'static str)>,
    /// The names that it takes from outside. Only rustc knows what they mean: see `expand::gather`.
    pub imports: Vec<Import>,
    pub options: Options,
}

impl Unit {
    pub fn has_generics(&self) -> bool {
        let mut regions = self.regions.iter();
        regions.any(|region| matches!(region.opening, Opening::Generic(_)))
    }

    /// For the trait that is the item of this index, the block that holds its members.
    pub fn declaration_of(&self, item: usize) -> Option<usize> {
        let declares =
            |block: &Impl| matches!(block.role, ImplRole::Declares(index) if index == item);
        self.impls.iter().position(declares)
    }
}

/// A stretch of code in which rustc sees more than around it, by the ids of its expressions and paths.
pub struct Region {
    pub ids: std::ops::Range<u32>,
    pub opening: Opening,
}

pub enum Opening {
    /// The items of a block, each with its index unless it is a `use`.
    Block(Vec<(Option<usize>, syn::Item)>),
    Generic(Header),
}

/// The generic parameters and bounds of an item, as written.
#[derive(Clone, Default)]
pub struct Header {
    pub around: Option<Rc<Around>>,
    /// That of the `impl` or trait around it, and its own.
    pub lists: Vec<Rc<syn::Generics>>,
    /// The bounds of each parameter that is an `impl Trait`.
    pub anonymous: Vec<TokenStream>,
}

pub enum Around {
    /// For this type, and of this trait.
    Impl(Box<syn::Type>, Option<syn::Path>),
    Trait(syn::Ident),
}

/// What stands in `#[kernel(..)]`.
#[derive(Default)]
pub struct Options {
    pub precise: bool,
    /// Whether it is an error that the kernel has no fragment shaders.
    pub requires_fragment: bool,
    /// The generic arguments of each instance.
    pub instances: Vec<Vec<Type>>,
}

pub struct Import {
    /// As it would stand after `use`.
    pub path: TokenStream,
    /// The last segment.
    pub name: Name,
    /// Whether it stands somewhere as a callee, as a type, as a trait, or in generic code.
    pub called: bool,
    pub is_type: bool,
    pub is_trait: bool,
    pub in_generic: bool,
}

#[derive(Clone)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

pub struct Item {
    pub name: Name,
    pub kind: ItemKind,
    pub generics: Generics,
    /// The `impl` or trait that it stands in.
    pub within: Option<usize>,
    /// Whether it is a member of a trait that each `impl` has to give.
    pub is_required: bool,
}

/// Parameters are numbered on from those of the `impl` or trait around the item.
#[derive(Default)]
pub struct Generics {
    pub params: Vec<Param>,
    pub bounds: Vec<(Type, Bound)>,
    pub associated: Vec<Associated>,
}

/// What a bound says of a parameter's associated type. An operator's `Output` goes by the name of its method.
pub struct Associated {
    pub of: PathRoot,
    pub name: String,
    pub said: Said,
}

pub enum Said {
    Is(Type),
    /// A trait that is not std's.
    Has(Path),
}

#[derive(Default)]
pub struct Param {
    /// The type of a const parameter.
    pub constant: Option<Type>,
    pub default: Option<Type>,
}

/// The bounds that tell something about a type. rustc checks them all.
pub enum Bound {
    Closure(Type),
    Yields(Type),
    /// Any trait that is not std's.
    Trait(Path),
}

/// An `impl`, or the members of a trait, whose first parameter is then `Self`.
pub struct Impl {
    pub generics: Generics,
    pub owner: Type,
    pub role: ImplRole,
    /// Why its members are missing. A trait's `impl` may be meant for the host alone.
    pub error: Option<Diagnostic>,
}

pub enum ImplRole {
    Inherent,
    /// The trait that is the item of this index.
    Declares(usize),
    Implements(Path),
    Operator,
    /// `Clone`, `Default`, `From`, `Index` or `IndexMut`.
    Std,
}

pub enum ItemKind {
    Function(Function),
    Const {
        ty: Type,
        value: Expr,
    },
    Struct {
        fields: Vec<(String, Type)>,
        derives: Derives,
    },
    Enum {
        variants: Vec<Variant>,
        derives: Derives,
    },
    Alias(Type),
    Trait,
}

pub struct Variant {
    pub name: String,
    pub fields: Vec<(String, Type)>,
    pub discriminant: Option<Expr>,
    pub is_default: bool,
}

pub struct Function {
    /// `self`, where there is one, is the first.
    pub params: Vec<(Pattern, Type)>,
    pub result: Type,
    pub body: Expr,
    pub calling: Calling,
}

/// What a function's attributes ask of its calls.
#[derive(Clone, Copy, PartialEq)]
pub enum Calling {
    Plain,
    /// `#[inline(always)]`
    Inlined,
    /// `#[track_caller]`, which `Index` and `IndexMut` pass on to their `impl`s.
    Tracked,
    /// `#[device(intrinsic)]`: it is one of Vitric's own, whose body is for the host alone.
    Intrinsic,
}

pub struct Path {
    pub id: PathId,
    pub root: PathRoot,
    pub arguments: Vec<Type>,
    pub has_lifetime: bool,
    /// The `new` of `Vec2::new`, and its generic arguments.
    pub member: Option<(Name, Vec<Type>)>,
    /// The `T` of `<T as Trait>::member` and `<T>::member`.
    pub qualifier: Option<Box<Type>>,
    /// Whether the member is named as that of one of std's traits, as in `<T as Default>::default`.
    pub of_std_trait: bool,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PathId(pub u32);

#[derive(Clone, Copy)]
pub enum PathRoot {
    Item(usize),
    Import(usize),
    Scalar(Scalar),
    Param(usize),
    SelfType,
    /// The qualifier, or else whatever type the context asks for, as in `Default::default`.
    Implied,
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
    Vec(Box<Type>),
    Iter(Box<Type>),
    /// The parameters, then the result.
    Closure(Vec<Type>),
    /// A generic argument that is a number.
    Const(Box<Expr>),
    Tuple(Vec<Type>),
    Ref {
        mutable: bool,
        target: Box<Type>,
    },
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
        if let PatternKind::Bind { name, .. } = &self.kind {
            Some(name)
        } else {
            None
        }
    }

    pub fn children(&self) -> Vec<&Pattern> {
        match &self.kind {
            PatternKind::Deref(inner) => vec![inner],
            PatternKind::Both(both) => both.iter().collect(),
            PatternKind::Or(parts) | PatternKind::Positional { parts, .. } => {
                parts.iter().collect()
            }
            PatternKind::Struct { fields, .. } => {
                fields.iter().map(|(_, pattern)| pattern).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn binds(&self) -> bool {
        self.name().is_some() || self.children().into_iter().any(Pattern::binds)
    }

    pub fn has_ref_mut(&self) -> bool {
        matches!(
            self.kind,
            PatternKind::Bind {
                by_ref: true,
                mutable: true,
                ..
            }
        ) || self.children().into_iter().any(Pattern::has_ref_mut)
    }

    /// The patterns inside a struct's or tuple's, each with the index of the field that it matches.
    pub fn parts(&self, fields: &[(String, u32)]) -> Option<Vec<(&Pattern, u32)>> {
        match &self.kind {
            PatternKind::Struct { fields: named, .. } => {
                let index =
                    |name: &Name| Some(fields.iter().find(|(field, _)| *field == name.text)?.1);
                named
                    .iter()
                    .map(|(name, pattern)| Some((pattern, index(name)?)))
                    .collect()
            }
            PatternKind::Positional { parts, rest, .. } => {
                let skipped = fields.len().checked_sub(parts.len())?;
                let rest = rest.unwrap_or(parts.len());
                Some(
                    parts
                        .iter()
                        .zip(
                            fields[..rest]
                                .iter()
                                .chain(&fields[rest + skipped..])
                                .map(|field| field.1),
                        )
                        .collect(),
                )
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

impl Expr {
    /// For `a + b - c`, the expressions `a + b` and `a + b - c`, each with its operator and operands.
    pub fn chain(&self) -> Vec<(&Expr, BinaryOp, [&Expr; 2])> {
        let mut links = Vec::new();
        let mut link = self;
        while let ExprKind::Binary(op, left, right) = &link.kind {
            links.push((link, *op, [&**left, &**right]));
            link = left;
        }
        links.reverse();
        links
    }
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
    /// `vec![element; len]`
    Vec(Box<Expr>, Box<Expr>),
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
    /// The receiver is the first argument. `types` has the `f32` of `sum::<f32>()`.
    Method {
        name: Name,
        arguments: Vec<Expr>,
        types: Vec<Type>,
        key: Option<Box<Key>>,
    },
    Closure(Rc<Closure>),
    /// A call of a closure.
    Invoke(Box<Expr>, Vec<Expr>),
    /// `option.expect("text")`, with the method's place.
    Expect(Box<Expr>, String, Span),
    /// `option?`, with the closure that it leaves if it is in one.
    Try(Box<Expr>, Option<Target>),
    Panic(Format),
    Print(Stream, Format),
    /// `cfg!(debug_assertions)`
    DebugAssertions,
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
        marks: Vec<LoopMark>,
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
    pub captured: Vec<LocalId>,
    pub moves: bool,
}

/// What the closure of a `min_by` or `max_by` compares, if it does the same to both items.
pub struct Key {
    pub closure: Expr,
    pub reversed: bool,
}

pub struct Format {
    /// As for `format!`, with every argument by position.
    pub text: String,
    pub arguments: Vec<Expr>,
    /// The two sides of an `assert_eq!`, which are shown if they can be.
    pub compared: Vec<Expr>,
}

pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

pub enum Statement {
    Let {
        pattern: Pattern,
        ty: Option<Type>,
        value: Option<Box<Expr>>,
        otherwise: Option<Box<Expr>>,
    },
    Expr(Expr),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoopMark {
    Serial,
    Independent,
    Groups,
    Threads,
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
