//! What generated code uses to have rustc confirm the macro's assumptions, and to reach constants that the macro
//! cannot see.

use bytemuck::Pod;

/// What a name's macro falls back to when the name is not marked: it adds `()` to the chain, and calls the next.
#[doc(hidden)]
#[macro_export]
macro_rules! __vitric_unmarked {
    (@callee $($path:tt)*) => { $($path)* };
    ([$next:ident $($links:ident)*] $($found:tt)*) => { $next! { [$($links)*] $($found)* () } };
}

/// The module through which a handle reaches its carrier. Lints pass over it, as it comes from another crate.
#[doc(hidden)]
#[macro_export]
macro_rules! __vitric_root {
    ($of:tt $carrier:ident) => {
        pub(super) mod root {
            pub(in super::super) use $of::*;
            super::root::$carrier! {}
        }
    };
}

#[diagnostic::on_unimplemented(
    message = "a kernel takes `{Self}` for glam's type of that name, and it is another",
    note = "mark it #[device] if it is your own, or else take it from `vitric::glam`"
)]
pub trait IsGlam<T> {}

impl<T> IsGlam<T> for T {}

pub fn is_glam<Found: IsGlam<Expected>, Expected>() {}

#[diagnostic::on_unimplemented(
    message = "this function is not marked #[device]",
    note = "a kernel takes an unmarked function of this name for the one in std or glam"
)]
pub trait IsFunction<T> {}

impl<T> IsFunction<T> for T {}

// With one implementation alone, rustc would infer from it, and report a mismatch in words of its own.
impl<T> IsFunction<(T,)> for T {}

pub fn is_function<Found: IsFunction<Expected>, Expected>(_: &Found, _: &Expected) {}

#[diagnostic::on_unimplemented(
    message = "this constant has the type `{Self}`, but from how it is used, the kernel took it for `{T}`",
    note = "mark the constant #[device], so that kernels can see its type"
)]
pub trait HasType<T> {
    fn same(self) -> T;
}

impl<T> HasType<T> for T {
    fn same(self) -> T {
        self
    }
}

pub fn has_type<Expected, Found: HasType<Expected>>(constant: Found) -> Expected {
    constant.same()
}

pub const fn is_pod<T: Pod>() {}

/// Whether a struct's bytes are its fields' in order. Each field gives its offset, size and own answer.
pub const fn is_dense(size: usize, mut fields: &[(usize, usize, bool)]) -> bool {
    let mut end = 0;
    while let [(offset, bytes, dense), rest @ ..] = fields {
        if *offset != end || !*dense {
            return false;
        }
        (end, fields) = (end + *bytes, rest);
    }
    end == size
}

/// A marked item, by its identity.
pub struct Unit<const ID: u64>;

/// Names the type that is a unit's item at `INDEX`, for the generic arguments that `Key` lists. rustc infers `Type`.
pub trait Defines<Type: ?Sized, const INDEX: usize, Key> {
    type It: ?Sized;
}

/// The types by which a key lists const arguments.
pub mod constant_keys {
    macro_rules! keys {
        ($($name:ident: $scalar:ty),*) => {$(
            pub struct $name<const VALUE: $scalar>;
        )*};
    }

    keys!(Bool: bool, U8: u8, I8: i8, U16: u16, I16: i16, U32: u32, I32: i32, U64: u64, I64: i64, Usize: usize);
}

/// For code that is checked, and never runs.
pub fn any<T>() -> T {
    unreachable!()
}

/// The unmarked constants that an item names, for any kernel that it ends up in.
///
/// The orphan rule needs `Local` to be a type of the item's crate. Nobody has to name it, as rustc infers it from
/// the only implementation.
pub trait Constants<Local> {
    /// By import, the name of each type that generic code relies on.
    const TYPES: &'static [&'static str];

    fn get(import: usize) -> Constant;
}

/// A scalar of any type, which casts as that type does.
#[derive(Clone, Copy)]
pub enum Constant {
    Integer(i128),
    Float(f64),
}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot see the value of a constant of type `{Self}` unless it is marked",
    note = "mark the constant #[device]"
)]
pub trait IsScalar: Copy {
    const NAME: &'static str;

    fn constant(self) -> Constant;
}

pub const fn type_name<T: IsScalar>(_: T) -> &'static str {
    T::NAME
}

pub const fn same_text(a: &str, b: &str) -> bool {
    a.as_bytes().eq_ignore_ascii_case(b.as_bytes())
}

macro_rules! scalars {
    ($variant:ident as $wide:ty: $($scalar:ty),*) => {$(
        impl IsScalar for $scalar {
            const NAME: &'static str = stringify!($scalar);

            fn constant(self) -> Constant {
                Constant::$variant(self as $wide)
            }
        }
    )*};
}

scalars!(Integer as i128: bool, u8, i8, u16, i16, u32, i32, u64, i64, usize, isize);
scalars!(Float as f64: f32, f64);

macro_rules! casts {
    ($($method:ident: $scalar:ty),*) => {$(
        #[inline]
        pub fn $method(self) -> $scalar {
            match self {
                Constant::Integer(number) => number as $scalar,
                Constant::Float(number) => number as $scalar,
            }
        }
    )*};
}

impl Constant {
    pub fn of(scalar: impl IsScalar) -> Constant {
        scalar.constant()
    }

    casts!(as_i8: i8, as_u8: u8, as_i16: i16, as_u16: u16, as_i32: i32, as_u32: u32, as_i64: i64, as_u64: u64);
    casts!(as_usize: u64, as_f32: f32, as_f64: f64);

    pub fn as_bool(self) -> bool {
        self.as_u32() != 0
    }
}
