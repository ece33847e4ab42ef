//! Values that are passed to a kernel or returned from it, as 32-bit words.

use glam::{
    BVec2, BVec3, BVec4, BVec4A, IVec2, IVec3, IVec4, Mat2, Mat3, Mat4, Quat, UVec2, UVec3, UVec4,
    Vec2, Vec3, Vec4,
};

use super::Held;

/// What a kernel can take and return: a scalar, a glam type, a `#[device]` struct or enum, a field or a list, or an
/// array, tuple or `Option` of these.
///
/// It is a bound for generic code. Only `#[device]` may implement it, as its hidden items can change in any release.
// A value travels as one or two words for each scalar, in order, and matrices by column.
#[diagnostic::on_unimplemented(
    message = "kernels cannot use the type `{Self}`",
    label = "not a type that kernels know",
    note = "if it is a struct of your own, mark it #[device]"
)]
pub trait Value: Sized {
    #[doc(hidden)]
    const WORDS: usize;
    /// Whether the host's bytes are exactly those scalars', with nothing between.
    #[doc(hidden)]
    const DENSE: bool;

    #[doc(hidden)]
    fn pack(&self, words: &mut Packer);
    #[doc(hidden)]
    fn unpack(words: &mut Unpacker<'_>) -> Self;

    /// For a dense type, tells each run of scalars in order, with its size in bytes.
    #[doc(hidden)]
    #[inline]
    fn lanes(see: &mut impl FnMut(Lanes, usize)) {
        see(Lanes::Other, size_of::<Self>());
    }

    /// Lists the buffers that it holds, in order.
    #[doc(hidden)]
    #[inline]
    fn list_held<'a>(&'a self, _held: &mut Vec<&'a dyn Held>) {}

    /// Forgets what the host had of those that a launch has changed.
    #[doc(hidden)]
    #[inline]
    fn settle(&mut self) {}
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    Singles,
    /// The `f32`s of one vector.
    Vector,
    Double,
    Other,
}

/// The part of [`Value`] that works through `dyn`.
pub trait Pack {
    fn pack_into(&self, words: &mut Packer);

    fn list_held_into<'a>(&'a self, _held: &mut Vec<&'a dyn Held>) {}
}

impl<T: Value> Pack for T {
    fn pack_into(&self, words: &mut Packer) {
        self.pack(words);
    }

    fn list_held_into<'a>(&'a self, held: &mut Vec<&'a dyn Held>) {
        self.list_held(held);
    }
}

/// Collects the words of a kernel's arguments.
#[derive(Debug, Default)]
pub struct Packer {
    words: Vec<u32>,
    has_wide_usize: bool,
}

impl Packer {
    /// Returns the words of `values`, or `None` if a `usize` among them does not fit one.
    pub(super) fn pack(&mut self, values: &[&dyn Pack]) -> Option<&[u32]> {
        self.words.clear();
        self.has_wide_usize = false;
        for value in values {
            value.pack_into(self);
        }
        (!self.has_wide_usize).then_some(&self.words)
    }
}

/// Hands out the words of a kernel's result.
#[derive(Debug)]
pub struct Unpacker<'a>(std::slice::Iter<'a, u32>);

impl<'a> Unpacker<'a> {
    pub(super) fn new(words: &'a [u32]) -> Self {
        Self(words.iter())
    }
}

impl Packer {
    /// Packs an enum: its variant's index, and that variant's fields between zeros for those of the others.
    pub fn variant(&mut self, index: u32, before: &[usize], after: &[usize], fields: &[&dyn Pack]) {
        self.words.push(index);
        self.words
            .extend(std::iter::repeat_n(0, before.iter().sum()));
        fields.iter().for_each(|field| field.pack_into(self));
        self.words
            .extend(std::iter::repeat_n(0, after.iter().sum()));
    }
}

impl Unpacker<'_> {
    /// Unpacks one variant's fields, and passes over those of the others, which have so many words each.
    pub fn variant<T>(
        &mut self,
        before: &[usize],
        after: &[usize],
        fields: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.0.by_ref().take(before.iter().sum()).for_each(drop);
        let variant = fields(self);
        self.0.by_ref().take(after.iter().sum()).for_each(drop);
        variant
    }
}

impl<T: Value> Value for Option<T> {
    const WORDS: usize = 1 + T::WORDS;
    const DENSE: bool = false;

    fn pack(&self, words: &mut Packer) {
        match self {
            None => words.variant(0, &[], &[T::WORDS], &[]),
            Some(value) => words.variant(1, &[], &[], &[value]),
        }
    }

    fn unpack(words: &mut Unpacker<'_>) -> Self {
        if u32::unpack(words) == 0 {
            words.variant(&[], &[T::WORDS], |_| None)
        } else {
            Some(T::unpack(words))
        }
    }
}

impl Value for u32 {
    const WORDS: usize = 1;
    const DENSE: bool = true;

    #[inline]
    fn pack(&self, words: &mut Packer) {
        words.words.push(*self);
    }

    #[inline]
    fn unpack(words: &mut Unpacker<'_>) -> Self {
        *words
            .0
            .next()
            .expect("a kernel finishes with all the words of its result")
    }
}

impl Value for usize {
    const WORDS: usize = 1;
    const DENSE: bool = false;

    #[inline]
    fn pack(&self, words: &mut Packer) {
        words.has_wide_usize |= u32::try_from(*self).is_err();
        (*self as u32).pack(words);
    }

    #[inline]
    fn unpack(words: &mut Unpacker<'_>) -> Self {
        u32::unpack(words) as usize
    }
}

impl<T: Value, const N: usize> Value for [T; N] {
    const WORDS: usize = N * T::WORDS;
    const DENSE: bool = T::DENSE;

    fn pack(&self, words: &mut Packer) {
        self.iter().for_each(|element| element.pack(words));
    }

    fn unpack(words: &mut Unpacker<'_>) -> Self {
        std::array::from_fn(|_| T::unpack(words))
    }

    #[inline]
    fn lanes(see: &mut impl FnMut(Lanes, usize)) {
        (0..N).for_each(|_| T::lanes(see));
    }

    fn list_held<'a>(&'a self, held: &mut Vec<&'a dyn Held>) {
        self.iter().for_each(|element| element.list_held(held));
    }

    fn settle(&mut self) {
        self.iter_mut().for_each(T::settle);
    }
}

/// Implements `Value` for types that convert to and from another `Value`.
macro_rules! converted {
    ($dense:literal, $lanes:ident, $($ty:ty as $via:ty: $into:expr, $from:expr;)*) => {$(
        impl Value for $ty {
            const WORDS: usize = <$via>::WORDS;
            const DENSE: bool = $dense;

            #[inline]
            fn pack(&self, words: &mut Packer) {
                <$via as Value>::pack(&$into(*self), words);
            }

            #[inline]
            fn unpack(words: &mut Unpacker<'_>) -> Self {
                $from(<$via>::unpack(words))
            }

            #[inline]
            fn lanes(see: &mut impl FnMut(Lanes, usize)) {
                see(Lanes::$lanes, size_of::<Self>());
            }
        }
    )*};
}

converted! { true, Other,
    i8 as u32: |number| number as u32, |word| word as i8;
    u8 as u32: u32::from, |word| word as u8;
    i16 as u32: |number| number as u32, |word| word as i16;
    u16 as u32: u32::from, |word| word as u16;
    u64 as [u32; 2]: |number| [number as u32, (number >> 32) as u32], |[low, high]: [u32; 2]| u64::from(high) << 32 | u64::from(low);
    i64 as u64: i64::cast_unsigned, u64::cast_signed;
    i32 as u32: i32::cast_unsigned, u32::cast_signed;
    IVec2 as [i32; 2]: Into::into, Self::from;
    IVec3 as [i32; 3]: Into::into, Self::from;
    IVec4 as [i32; 4]: Into::into, Self::from;
    UVec2 as [u32; 2]: Into::into, Self::from;
    UVec3 as [u32; 3]: Into::into, Self::from;
    UVec4 as [u32; 4]: Into::into, Self::from;
}

converted! { true, Singles,
    Quat as [f32; 4]: Into::into, Self::from_array;
    f32 as u32: f32::to_bits, f32::from_bits;
    Mat2 as [f32; 4]: |matrix: Self| matrix.to_cols_array(), |columns| Self::from_cols_array(&columns);
    Mat3 as [f32; 9]: |matrix: Self| matrix.to_cols_array(), |columns| Self::from_cols_array(&columns);
    Mat4 as [f32; 16]: |matrix: Self| matrix.to_cols_array(), |columns| Self::from_cols_array(&columns);
}

converted! { true, Vector,
    Vec2 as [f32; 2]: Into::into, Self::from;
    Vec3 as [f32; 3]: Into::into, Self::from;
    Vec4 as [f32; 4]: Into::into, Self::from;
}

converted! { true, Double,
    f64 as u64: f64::to_bits, f64::from_bits;
}

converted! { false, Other,
    bool as u32: u32::from, |word| word != 0;
    BVec2 as [bool; 2]: Into::into, Self::from;
    BVec3 as [bool; 3]: Into::into, Self::from;
    BVec4 as [bool; 4]: Into::into, Self::from;
    BVec4A as [bool; 4]: Into::into, Self::from;
}

impl Value for () {
    const WORDS: usize = 0;
    const DENSE: bool = false;

    fn pack(&self, _: &mut Packer) {}

    fn unpack(_: &mut Unpacker<'_>) {}
}

/// Implements `Value` for the tuple of these types, and for each shorter one.
macro_rules! tuples {
    () => {};
    ($head:ident $($tail:ident)*) => {
        impl<$head: Value, $($tail: Value),*> Value for ($head, $($tail),*) {
            const WORDS: usize = $head::WORDS $(+ $tail::WORDS)*;
            // Rust may reorder a tuple's fields.
            const DENSE: bool = false;

            #[allow(non_snake_case)]
            fn pack(&self, words: &mut Packer) {
                let ($head, $($tail),*) = self;
                $head.pack(words);
                $($tail.pack(words);)*
            }

            fn unpack(words: &mut Unpacker<'_>) -> Self {
                ($head::unpack(words), $($tail::unpack(words)),*)
            }

            #[allow(non_snake_case)]
            fn list_held<'a>(&'a self, held: &mut Vec<&'a dyn Held>) {
                let ($head, $($tail),*) = self;
                $head.list_held(held);
                $($tail.list_held(held);)*
            }

            #[allow(non_snake_case)]
            fn settle(&mut self) {
                let ($head, $($tail),*) = self;
                $head.settle();
                $($tail.settle();)*
            }
        }
        tuples!($($tail)*);
    };
}

tuples!(A B C D E F G H I J K L);

#[cfg(test)]
mod tests {
    use std::fmt::Debug;

    use super::*;

    fn assert_words<T: Value + PartialEq + Debug>(value: T, words: &[u32]) {
        assert_eq!(Packer::default().pack(&[&value]), Some(words));
        assert_eq!(T::WORDS, words.len());
        assert_eq!(T::unpack(&mut Unpacker::new(words)), value);
    }

    #[test]
    fn scalars_travel_in_order() {
        assert_words((), &[]);
        assert_words(
            (true, -2, 3u32, 4usize, 1.0f32),
            &[1, 0xffff_fffe, 3, 4, 0x3f80_0000],
        );
        assert_words(
            [(IVec2::new(1, 2), false), (IVec2::new(3, 4), true)],
            &[1, 2, 0, 3, 4, 1],
        );
        assert_words((BVec4A::new(true, false, false, true),), &[1, 0, 0, 1]);
        assert_words(
            Mat2::from_cols(Vec2::new(1.0, 2.0), Vec2::new(3.0, 4.0)),
            &[1.0, 2.0, 3.0, 4.0].map(f32::to_bits),
        );
    }

    #[test]
    fn only_types_whose_bytes_are_their_words_are_dense() {
        assert_eq!(
            [
                i32::DENSE,
                f32::DENSE,
                Vec3::DENSE,
                UVec4::DENSE,
                Mat3::DENSE,
                <[Mat4; 2]>::DENSE
            ],
            [true; 6]
        );
        assert_eq!(
            [
                bool::DENSE,
                usize::DENSE,
                BVec4::DENSE,
                BVec4A::DENSE,
                <(u32,)>::DENSE
            ],
            [false; 5]
        );
    }
}
