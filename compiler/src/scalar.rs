//! Numbers and `bool`: their sizes, ranges and bits.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    /// 32 bits wide. Every operation that could leave that range is checked.
    Usize,
    F32,
    F64,
}

use Scalar::*;

impl Scalar {
    pub const ALL: [Scalar; 12] = [Bool, I8, U8, I16, U16, I32, U32, I64, U64, Usize, F32, F64];

    pub fn name(self) -> &'static str {
        [
            "bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "usize", "f32", "f64",
        ][self as usize]
    }

    pub fn named(name: &str) -> Option<Scalar> {
        Scalar::ALL.into_iter().find(|scalar| scalar.name() == name)
    }

    pub fn width(self) -> u32 {
        match self {
            I8 | U8 => 8,
            I16 | U16 => 16,
            Bool | I32 | U32 | Usize | F32 => 32,
            I64 | U64 | F64 => 64,
        }
    }

    pub fn is_narrow(self) -> bool {
        self.width() < 32
    }

    pub fn is_wide(self) -> bool {
        self.width() > 32
    }

    pub fn is_float(self) -> bool {
        matches!(self, F32 | F64)
    }

    pub fn is_integer(self) -> bool {
        self != Bool && !self.is_float()
    }

    /// Whether it is an integer that can be negative.
    pub fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }

    /// The integer of the same width with or without a sign.
    pub fn with_sign(self, signed: bool) -> Scalar {
        [[U8, I8], [U16, I16], [U32, I32], [U64, I64]][self.width().ilog2() as usize - 3]
            [usize::from(signed)]
    }

    /// The type that a GPU computes a narrow integer in.
    pub fn promoted(self) -> Scalar {
        if self.is_narrow() {
            U32.with_sign(self.is_signed())
        } else {
            self
        }
    }

    /// Why a buffer cannot hold it, and what to use instead.
    pub fn unfit_for_buffers(self) -> Option<&'static str> {
        match self {
            Usize => Some("`usize` has 32 bits on a GPU and 64 on the host; use `u32`"),
            Bool => Some("`bool` is not `Pod`; use `u32`"),
            _ => None,
        }
    }

    /// The least and greatest value of an integer type.
    pub fn range(self) -> (i128, i128) {
        let values = if self == Bool { 2 } else { 1 << self.width() };
        if self.is_signed() {
            (-values / 2, values / 2 - 1)
        } else {
            (0, values - 1)
        }
    }

    /// The bits of an integer, wrapped to this width.
    pub fn wrap(self, number: i128) -> u64 {
        number as u64 & (u64::MAX >> (64 - self.width()))
    }

    /// The integer that has these bits.
    pub fn integer(self, bits: u64) -> i128 {
        let bits = i128::from(bits);
        let (_, greatest) = self.range();
        if bits > greatest {
            bits - (1 << self.width())
        } else {
            bits
        }
    }

    /// The float that has these bits.
    pub fn float(self, bits: u64) -> f64 {
        if self == F32 {
            f32::from_bits(bits as u32).into()
        } else {
            f64::from_bits(bits)
        }
    }

    /// The bits of the nearest float.
    pub fn round(self, number: f64) -> u64 {
        if self == F32 {
            (number as f32).to_bits().into()
        } else {
            number.to_bits()
        }
    }
}
