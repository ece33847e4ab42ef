//! Running totals, and compaction by them. One pass adds up long spans, and a second scans each from its start.

use super::tile::{THREADS, add_up_tile, scan_tile};
use crate::device;

/// The elements that a thread takes at a time.
#[device]
const RUN: usize = 8;
#[device]
const TILE: usize = THREADS * RUN;
/// Enough to fill a large GPU twice. One group scans their totals.
#[device]
const MOST_SPANS: usize = 4095;

/// Writes to each element of `to` what all earlier elements of `from` come to, and returns what they all come to.
///
/// `combine` must be associative, and `identity` must change nothing. The order of the elements is kept, and they are
/// grouped in the same way on every back end. In a kernel, `T` may have up to 12 bytes.
///
/// # Panics
///
/// If `to` is shorter than `from`.
#[device]
pub fn scan<T: Copy>(from: &[T], to: &mut [T], identity: T, combine: impl Fn(T, T) -> T) -> T {
    assert!(from.len() <= to.len(), "a scan of {} elements has room for {}", from.len(), to.len());
    scan_with(from.len(), identity, combine, |i| from[i], |i, before| to[i] = before)
}

/// Copies the elements that pass a test to the start of `to`, in their order, and returns their number.
///
/// `keep` is called more than once for an element.
///
/// # Panics
///
/// If `to` is too short for them.
#[device]
pub fn compact<T: Copy>(from: &[T], to: &mut [T], keep: impl Fn(&T) -> bool) -> usize {
    let place = |i: usize, before: u32| {
        if keep(&from[i]) {
            to[before as usize] = from[i];
        }
    };
    scan_with(from.len(), 0, |a, b| a + b, |i| u32::from(keep(&from[i])), place) as usize
}

/// Calls `take` with each index and the total before it. No two of those calls may touch the same element.
#[device]
fn scan_with<T: Copy>(
    len: usize,
    identity: T,
    combine: impl Fn(T, T) -> T,
    element: impl Fn(usize) -> T,
    mut take: impl FnMut(usize, T),
) -> T {
    let tiles_in_span = len.div_ceil(MOST_SPANS * TILE).max(1);
    let spans = len.div_ceil(tiles_in_span * TILE);
    // Loads that no branch guards are in flight together.
    let element_or_identity = |i: usize| {
        let found = element(i.min(len.max(1) - 1));
        if i < len { found } else { identity }
    };
    // The last element becomes the total.
    let mut starts = vec![identity; spans + 1];

    #[groups]
    for (span, sum) in starts[..spans].iter_mut().enumerate() {
        let (mut carry, mut tile) = (identity, [[identity; RUN + 1]; THREADS]);
        for first in (0..tiles_in_span).map(|tile| (span * tiles_in_span + tile) * TILE) {
            fill(&mut tile, |t| element_or_identity(first + t));
            carry = add_up_tile(&tile, carry, &combine);
        }
        *sum = carry;
    }
    #[groups]
    for all in starts.chunks_mut(MOST_SPANS + 1) {
        let (mut carry, mut tile) = (identity, [[identity; RUN + 1]; THREADS]);
        for starts in all.chunks_mut(TILE) {
            fill(&mut tile, |t| if t < starts.len() { starts[t] } else { identity });
            carry = scan_tile(&mut tile, carry, &combine);
            #[threads]
            for (t, start) in starts.iter_mut().enumerate() {
                *start = tile[t / RUN][t % RUN];
            }
        }
    }
    #[groups]
    #[independent]
    for (span, start) in starts[..spans].iter().enumerate() {
        let (mut carry, mut tile) = (*start, [[identity; RUN + 1]; THREADS]);
        for first in (0..tiles_in_span).map(|tile| (span * tiles_in_span + tile) * TILE) {
            fill(&mut tile, |t| element_or_identity(first + t));
            carry = scan_tile(&mut tile, carry, &combine);
            #[threads]
            #[independent]
            for t in 0..TILE {
                if first + t < len {
                    take(first + t, tile[t / RUN][t % RUN]);
                }
            }
        }
    }
    starts[spans]
}

/// Neighbouring threads fetch neighbouring elements.
#[device]
fn fill<T: Copy>(tile: &mut [[T; RUN + 1]; THREADS], element: impl Fn(usize) -> T) {
    #[threads]
    for t in 0..TILE {
        tile[t / RUN][t % RUN] = element(t);
    }
}
