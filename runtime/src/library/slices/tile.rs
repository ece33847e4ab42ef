//! Totals of what one group holds in shared memory, by any associative operation.

use crate::device;

#[device]
pub(super) const THREADS: usize = 128;
/// The neighbouring elements that a thread takes.
#[device]
pub(super) const RUN: usize = 8;
#[device]
pub(super) const TILE: usize = THREADS * RUN;
/// Rows are added up in bands of this many.
#[device]
const BAND: usize = 16;
#[device]
const BANDS: usize = THREADS / BAND;

// A tile has a row for each thread. The last column keeps the threads in different banks, and holds partial totals.

/// What all elements come to.
#[device]
pub(super) fn add_up_tile<T: Copy>(
    tile: &mut [[T; RUN + 1]; THREADS],
    identity: T,
    combine: impl Fn(T, T) -> T,
) -> T {
    let mut bands = [identity; BANDS];
    add_up_bands(tile, &mut bands, identity, &combine);
    bands.iter().fold(identity, |sum, band| combine(sum, *band))
}

/// Replaces each element by `carry` combined with all before it, and returns what they all come to.
#[device]
#[allow(clippy::needless_range_loop)]
pub(super) fn scan_tile<T: Copy>(
    tile: &mut [[T; RUN + 1]; THREADS],
    carry: T,
    identity: T,
    combine: impl Fn(T, T) -> T,
) -> T {
    let mut bands = [identity; BANDS];
    add_up_bands(tile, &mut bands, identity, &combine);
    #[threads]
    for t in 0..THREADS {
        let mut sum = carry;
        for band in 0..BANDS - 1 {
            if band < t / BAND {
                sum = combine(sum, bands[band]);
            }
        }
        sum = combine(sum, tile[t][RUN]);
        for column in 0..RUN {
            (tile[t][column], sum) = (sum, combine(sum, tile[t][column]));
        }
    }
    bands.iter().fold(carry, |sum, band| combine(sum, *band))
}

/// Leaves in each row's last column the total of the rows before it in its band, and in `bands` the total of each band.
#[device]
#[allow(clippy::needless_range_loop)]
fn add_up_bands<T: Copy>(
    tile: &mut [[T; RUN + 1]; THREADS],
    bands: &mut [T; BANDS],
    identity: T,
    combine: impl Fn(T, T) -> T,
) {
    #[threads]
    for t in 0..THREADS {
        tile[t][RUN] = (1..RUN).fold(tile[t][0], |sum, column| combine(sum, tile[t][column]));
    }
    #[threads]
    for band in 0..BANDS {
        let mut sum = identity;
        for row in 0..BAND {
            let total = &mut tile[band * BAND + row][RUN];
            (*total, sum) = (sum, combine(sum, *total));
        }
        bands[band] = sum;
    }
}

/// Neighbouring threads fetch neighbouring elements. Into registers, all their loads are in flight together.
#[device]
#[allow(clippy::needless_range_loop)]
pub(super) fn fetch<T: Copy>(registers: &mut [T; TILE], element: impl Fn(usize) -> T) {
    #[threads]
    for t in 0..TILE {
        registers[t] = element(t);
    }
}

/// Moves the first `len` elements to a tile, and fills the rest of it with `blank`.
#[device]
pub(super) fn fill<T: Copy>(
    tile: &mut [[T; RUN + 1]; THREADS],
    registers: &[T; TILE],
    len: usize,
    blank: T,
) {
    #[threads]
    for t in 0..TILE {
        tile[t / RUN][t % RUN] = if t < len { registers[t] } else { blank };
    }
}
