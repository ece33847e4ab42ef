//! Totals of what one group holds in shared memory.
//!
//! A tile has a row for each thread. Its last column is padding, which keeps the threads in different banks.

use crate::device;

#[device]
pub(super) const THREADS: usize = 128;
/// Rows are added up in bands of this many.
#[device]
const BAND: usize = 16;
#[device]
const BANDS: usize = THREADS / BAND;

/// `carry`, combined with all elements.
#[device]
pub(super) fn add_up_tile<T: Copy, const PADDED: usize>(
    tile: &[[T; PADDED]; THREADS],
    carry: T,
    combine: impl Fn(T, T) -> T,
) -> T {
    add_up_bands(tile, &mut [carry; THREADS], &mut [carry; BANDS], carry, combine)
}

/// Replaces each element by `carry` combined with all before it, and returns what they all come to.
#[device]
#[allow(clippy::needless_range_loop)]
pub(super) fn scan_tile<T: Copy, const PADDED: usize>(
    tile: &mut [[T; PADDED]; THREADS],
    carry: T,
    combine: impl Fn(T, T) -> T,
) -> T {
    let (mut rows, mut bands) = ([carry; THREADS], [carry; BANDS]);
    let total = add_up_bands(tile, &mut rows, &mut bands, carry, &combine);
    #[threads]
    for t in 0..THREADS {
        let mut sum = carry;
        for band in 0..BANDS - 1 {
            if band < t / BAND {
                sum = combine(sum, bands[band]);
            }
        }
        if !t.is_multiple_of(BAND) {
            sum = combine(sum, rows[t.max(1) - 1]);
        }
        for column in 0..PADDED - 1 {
            (tile[t][column], sum) = (sum, combine(sum, tile[t][column]));
        }
    }
    total
}

/// Leaves in `rows` the total of each row and those before it in its band, and in `bands` the total of each band.
#[device]
#[allow(clippy::needless_range_loop)]
fn add_up_bands<T: Copy, const PADDED: usize>(
    tile: &[[T; PADDED]; THREADS],
    rows: &mut [T; THREADS],
    bands: &mut [T; BANDS],
    carry: T,
    combine: impl Fn(T, T) -> T,
) -> T {
    #[threads]
    for t in 0..THREADS {
        rows[t] = (1..PADDED - 1).fold(tile[t][0], |sum, column| combine(sum, tile[t][column]));
    }
    #[threads]
    for band in 0..BANDS {
        let mut sum = rows[band * BAND];
        for row in 1..BAND {
            sum = combine(sum, rows[band * BAND + row]);
            rows[band * BAND + row] = sum;
        }
        bands[band] = sum;
    }
    bands.iter().fold(carry, |sum, band| combine(sum, *band))
}
