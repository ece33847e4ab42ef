//! Running totals, and compaction by them. One pass adds up long spans, and a second scans each from its start.

use super::tile::{RUN, THREADS, TILE, add_up_tile, fetch, fill, scan_tile};
use crate::device;

/// Writes to each element of `to` what all earlier elements of `from` come to, and returns what they all come to.
///
/// `combine` must be associative, and `identity` must change nothing. The order of the elements is kept, and they are
/// grouped in the same way on every back end. In a kernel, `T` may have up to 12 bytes.
///
/// ```
/// let mut starts = [0; 3];
/// assert_eq!(vitric::slices::scan(&[2, 5, 1], &mut starts, 0, |a, b| a + b), 8);
/// assert_eq!(starts, [0, 2, 7]);
/// ```
///
/// # Panics
///
/// If `to` is shorter than `from`.
#[device]
pub fn scan<T: Copy>(from: &[T], to: &mut [T], identity: T, combine: impl Fn(T, T) -> T) -> T {
    assert!(
        from.len() <= to.len(),
        "a scan of {} elements has room for {}",
        from.len(),
        to.len()
    );
    scan_with(
        from.len(),
        identity,
        combine,
        |i| from[i],
        |i, before| to[i] = before,
    )
}

/// Copies the elements that pass a test to the start of `to`, in their order, and returns their number.
///
/// `keep` is called more than once for an element.
///
/// ```
/// let mut odd = [0; 3];
/// let len = vitric::slices::compact(&[7, 4, 9], &mut odd, |n| n % 2 == 1);
/// assert_eq!(odd[..len], [7, 9]);
/// ```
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
    scan_with(
        from.len(),
        0,
        |a, b| a + b,
        |i| u32::from(keep(&from[i])),
        place,
    ) as usize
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
    // The spans are enough to fill a large GPU, and their totals fit one tile.
    let tiles = len.div_ceil(TILE * TILE).max(1);
    let size = tiles * TILE;
    let spans = len.div_ceil(tiles * TILE);
    // The last element becomes the total.
    let mut sums = vec![identity; spans + 1];
    let clamped = |i: usize| element(i.min(len.max(1) - 1));

    // Each tile is fetched while the one before is worked on. This pass goes backwards through a span, which leaves in
    // the cache what the next reads first.
    #[groups]
    for (span, sum) in sums[..spans].iter_mut().enumerate() {
        let mut carry = identity;
        let mut next = [identity; TILE];
        let mut tile = [[identity; RUN + 1]; THREADS];
        let start = |number: usize| span * size + number * TILE;
        fetch(&mut next, |t| clamped(start(tiles - 1) + t));
        for number in (0..tiles).rev() {
            fill(
                &mut tile,
                &next,
                len.saturating_sub(start(number)),
                identity,
            );
            fetch(&mut next, |t| clamped(start(number.max(1) - 1) + t));
            carry = combine(add_up_tile(&mut tile, identity, &combine), carry);
        }
        *sum = carry;
    }
    // A group's first tile holds the totals of the spans before its own.
    #[groups]
    #[independent]
    for span in 0..spans {
        let mut carry = identity;
        let mut next = [identity; TILE];
        let mut tile = [[identity; RUN + 1]; THREADS];
        let start = |number: usize| span * size + number * TILE;
        fetch(&mut next, |t| sums[t.min(spans - 1)]);
        for round in 0..tiles + 1 {
            let first = start(round.max(1) - 1);
            let own = if round == 0 {
                0
            } else {
                len.saturating_sub(first)
            };
            fill(
                &mut tile,
                &next,
                if round == 0 { span } else { own },
                identity,
            );
            fetch(&mut next, |t| clamped(start(round.min(tiles - 1)) + t));
            carry = scan_tile(&mut tile, carry, identity, &combine);
            #[threads]
            #[independent]
            for t in 0..TILE {
                if t < own {
                    take(first + t, tile[t / RUN][t % RUN]);
                }
            }
        }
        if span + 1 == spans {
            sums[span + 1] = carry;
        }
    }
    sums[spans]
}
