//! Random arguments for a launch. The same seed gives every device the same ones.

use std::fmt::Debug;
use std::ops::Range;

use fastrand::Rng;
use vitric::bytemuck::Pod;
use vitric::{Buffer, Device, Error, View};

/// A type that buffers hold and kernels take.
pub trait Element: Pod + Debug {
    /// Mostly a small value, and often one at an edge of the type.
    fn random(rng: &mut Rng) -> Self;
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Element for $ty {
            fn random(rng: &mut Rng) -> Self {
                let half = 1u64 << (Self::BITS - 1);
                (match rng.u32(..9) {
                    0 => [0, u64::MAX, half, half - 1][rng.usize(..4)],
                    1 => (1u64 << rng.u32(..Self::BITS)).wrapping_add_signed(rng.i64(-1..2)),
                    2..4 => rng.u64(..),
                    4 => rng.i64(-9..0) as u64,
                    _ => rng.u64(..12),
                }) as Self
            }
        }
    )*};
}

integers!(u8 i8 u16 i16 u32 i32 u64 i64);

impl Element for f32 {
    fn random(rng: &mut Rng) -> f32 {
        rng.i32(-16..17) as f32 / 2.0
    }
}

impl Element for f64 {
    fn random(rng: &mut Rng) -> f64 {
        f32::random(rng).into()
    }
}

/// The source of one launch's arguments, and the record of what it left behind.
pub struct Inputs<'a> {
    /// Where the kernel runs.
    pub device: &'a Device,
    /// The size that kernels loop to.
    pub n: usize,
    pub(super) rng: Rng,
    pub(super) outputs: Vec<Output>,
}

/// A result or a buffer, as text.
pub(super) struct Output {
    pub name: &'static str,
    /// The position at which the view starts.
    pub start: usize,
    pub values: Vec<String>,
}

/// A view, with elements on either side that no kernel may change.
pub struct Window<T: Element> {
    buffer: Buffer<T>,
    inside: Range<usize>,
}

impl<T: Element> Window<T> {
    /// What the kernel gets.
    pub fn view(&mut self) -> Result<&mut View<T>, Error> {
        self.buffer.slice_mut(self.inside.clone())
    }
}

impl Inputs<'_> {
    /// A number to pass by value.
    pub fn value<T: Element>(&mut self) -> T {
        T::random(&mut self.rng)
    }

    /// One of the numbers below `end`.
    pub fn below(&mut self, end: usize) -> usize {
        self.rng.usize(..end)
    }

    /// Enough elements for what kernels take for granted, except now and then.
    pub fn plenty<T: Element>(&mut self) -> Result<Window<T>, Error> {
        let len = if self.below(80) == 0 {
            self.below(self.n + 2)
        } else {
            3 * self.n + 24
        };
        self.window(len)
    }

    /// A view of this length, at any small offset.
    pub fn window<T: Element>(&mut self, len: usize) -> Result<Window<T>, Error> {
        let [before, after] = [(); 2].map(|()| self.below(8).saturating_sub(2));
        let elements = Vec::from_iter((0..before + len + after).map(|_| self.value()));
        Ok(Window {
            buffer: self.device.upload(&elements)?,
            inside: before..before + len,
        })
    }

    /// Notes what the kernel returned.
    pub fn returned(&mut self, result: &dyn Debug) {
        self.outputs.push(Output {
            name: "result",
            start: 0,
            values: vec![show(result)],
        });
    }

    /// Notes all of a buffer that the kernel could write to.
    pub fn read<T: Element>(
        &mut self,
        name: &'static str,
        window: &Window<T>,
    ) -> Result<(), Error> {
        let values = window.buffer.to_vec()?.iter().map(|it| show(it)).collect();
        self.outputs.push(Output {
            name,
            start: window.inside.start,
            values,
        });
        Ok(())
    }
}

/// Drivers need not keep the sign of a zero.
fn show(value: &dyn Debug) -> String {
    format!("{value:?}").replace("-0.0", "0.0")
}
