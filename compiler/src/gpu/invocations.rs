//! How the passes that coarsen threads lay out their invocations, so that memory serves them at full speed.

use crate::ir::builder::Size;
use crate::ir::{Op, Program, Value};
use crate::target::GROUP_SIZE;

/// Rows of at least `WIDE` iterations get idle invocations at their ends, so that each `ALIGNMENT` neighbours store to
/// whole lines of memory.
pub const WIDE: u32 = 256;
pub const ALIGNMENT: u32 = 32;
/// Groups that start together work in so many far-apart stretches. In plain order, a loop over two large buffers is up
/// to 20% slower on an H100, depending on where they lie.
const STRETCHES: u32 = 8;

/// Reorders the numbers below `count`, a group's worth at a time, so that each next group is in the next stretch.
pub fn spread(program: &mut Program, number: Value, count: Value) -> Value {
    let [group, thread] = program.div_rem(number, GROUP_SIZE);
    let stretch = program.apply(Op::Rem, group, STRETCHES);
    let step = program.apply(Op::Div, group, STRETCHES);
    let steps = program.apply(Op::Div, count, GROUP_SIZE * STRETCHES);
    let moved = program.affine(stretch, steps, step);
    // The groups that are too few for a further step in every stretch stay where they are.
    let is_moved = program.apply(Op::Lt, step, steps);
    let group = program.values.select(is_moved, moved, group);
    program.affine(group, GROUP_SIZE, thread)
}

/// The least multiple of `step` that is not below the number.
pub fn round_up(program: &mut Program, number: Value, step: impl Size) -> Value {
    let steps = program.apply(Op::DivCeil, number, step);
    program.apply(Op::Mul, steps, step)
}

/// Whether `start <= number < end`.
pub fn is_within(program: &mut Program, number: Value, start: Value, end: Value) -> Value {
    let has_begun = program.apply(Op::Le, start, number);
    let goes_on = program.apply(Op::Lt, number, end);
    program.apply(Op::And, has_begun, goes_on)
}
