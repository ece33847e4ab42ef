//! Arithmetic on the floats in any element, by its bytes.

use std::ops::Range;

use bytemuck::{Pod, bytes_of, bytes_of_mut, pod_read_unaligned};

use super::Element;
use crate::launch::Lanes;

/// Calls `see` with each run of scalars in a `T`, and its bytes.
#[inline]
fn each_run<T: Element>(mut see: impl FnMut(Lanes, Range<usize>)) {
    let mut end = 0;
    T::lanes(&mut |lanes, bytes| {
        end += bytes;
        see(lanes, end - bytes..end);
    });
}

#[inline]
fn update<F: Pod>(bytes: &mut [u8], at: usize, change: impl FnOnce(F) -> F) {
    let lane = &mut bytes[at..at + size_of::<F>()];
    let changed = change(pod_read_unaligned(lane));
    lane.copy_from_slice(bytes_of(&changed));
}

pub(super) fn are_floats<T: Element>() -> bool {
    let mut all = true;
    each_run::<T>(|lanes, _| all &= lanes != Lanes::Other);
    all
}

#[inline]
pub(super) fn add_scaled<T: Element>(mut sum: T, term: T, weight: f32) -> T {
    let bytes = bytes_of_mut(&mut sum);
    let term = bytes_of(&term);
    each_run::<T>(|lanes, run| match lanes {
        Lanes::Singles | Lanes::Vector => {
            for at in run.step_by(size_of::<f32>()) {
                update(bytes, at, |sum: f32| {
                    sum + pod_read_unaligned::<f32>(&term[at..at + 4]) * weight
                });
            }
        }
        Lanes::Double => {
            update(bytes, run.start, |sum: f64| {
                sum + pod_read_unaligned::<f64>(&term[run]) * f64::from(weight)
            });
        }
        Lanes::Other => {}
    });
    sum
}

#[inline]
pub(super) fn reflected<T: Element, const D: usize>(mut value: T, axes: [bool; D]) -> T {
    let bytes = bytes_of_mut(&mut value);
    each_run::<T>(|lanes, run| {
        if lanes == Lanes::Vector && run.len() == size_of::<[f32; D]>() {
            for (at, _) in run
                .step_by(size_of::<f32>())
                .zip(axes)
                .filter(|(_, is_flipped)| *is_flipped)
            {
                update(bytes, at, |lane: f32| -lane);
            }
        }
    });
    value
}
