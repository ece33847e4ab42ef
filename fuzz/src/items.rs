//! The marked items that generated kernels use. `Ty` lists their fields and variants again.

use vitric::device;
use vitric::glam::{IVec3, Vec2};

#[device(pod)]
#[derive(Debug)]
pub struct Cell {
    pub id: i32,
    pub mass: f32,
    pub at: IVec3,
    pub marks: [u32; 2],
}

/// Three bytes, so that elements straddle words.
#[device(pod)]
#[derive(Debug)]
pub struct Pixel {
    pub r: u8,
    pub g: i8,
    pub b: u8,
}

#[device(pod)]
#[derive(Debug)]
pub struct Sample {
    pub level: i16,
    pub pixel: Pixel,
    pub tag: u8,
}

#[device(pod)]
#[derive(Debug)]
pub struct Record {
    pub key: u64,
    pub counts: [u16; 2],
    pub id: i32,
    pub total: i64,
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair(pub bool, pub usize);

#[device]
#[derive(Clone, Copy, Debug)]
pub struct Body {
    pub at: Vec2,
    pub pair: Pair,
    pub age: u32,
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Dot,
    Line(i32),
    Disc(f32, Option<u32>),
    Grid { side: i32, pair: Pair },
}

/// A number that depends on all of a shape.
#[device]
pub fn digest(shape: Shape) -> u32 {
    match shape {
        Shape::Dot => 1,
        Shape::Line(length) => length as u32 ^ 2,
        Shape::Disc(radius, holes) => {
            (radius * 2.0) as i32 as u32 ^ holes.unwrap_or(77).rotate_left(8)
        }
        Shape::Grid { side, pair } => {
            side as u32 ^ (pair.1 as u32).rotate_left(8) ^ ((pair.0 as u32) << 30)
        }
    }
}

#[device]
pub fn twice<T>(start: T, mut step: impl FnMut(T) -> T) -> T {
    let once = step(start);
    step(once)
}

#[device]
pub fn fold_array<T: Copy, A, const N: usize>(
    items: [T; N],
    mut all: A,
    mut step: impl FnMut(A, T) -> A,
) -> A {
    #[serial]
    for item in items {
        all = step(all, item);
    }
    all
}

#[device]
pub mod generic {
    pub struct Both<T>(pub T, pub T);

    impl<T> Both<T> {
        pub fn map<U, F: FnMut(T) -> U>(self, mut change: F) -> Both<U> {
            Both(change(self.0), change(self.1))
        }

        pub fn pick(self, first: bool) -> T {
            if first { self.0 } else { self.1 }
        }
    }
}
