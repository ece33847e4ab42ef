//! The structs that generated kernels use. `Ty::parts` lists their fields again.
#![allow(missing_docs, reason = "the fields mean nothing")]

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

#[device]
#[derive(Clone, Copy, Debug)]
pub struct Pair(pub bool, pub usize);

#[device]
#[derive(Clone, Copy, Debug)]
pub struct Body {
    pub at: Vec2,
    pub pair: Pair,
    pub age: u32,
}
