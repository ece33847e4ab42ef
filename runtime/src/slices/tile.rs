//! The scan of what one group holds in shared memory.

use crate::device;

#[device]
pub(super) const THREADS: usize = 128;

/// Replaces each element by `carry` combined with all before it, and returns what they all come to.
///
/// Each thread has a row. The last column is padding, which keeps the threads in different banks.
#[device]
#[allow(clippy::needless_range_loop)]
pub(super) fn scan_tile<T: Copy, const PADDED: usize>(
    tile: &mut [[T; PADDED]; THREADS],
    carry: T,
    combine: impl Fn(T, T) -> T,
) -> T {
    let (mut rows, mut bands) = ([carry; THREADS], [carry; 8]);
    #[threads]
    for t in 0..THREADS {
        rows[t] = tile[t][0];
        for column in 1..PADDED - 1 {
            rows[t] = combine(rows[t], tile[t][column]);
        }
    }
    #[threads]
    for band in 0..8 {
        let mut sum = rows[band * 16];
        for row in 1..16 {
            sum = combine(sum, rows[band * 16 + row]);
            rows[band * 16 + row] = sum;
        }
        bands[band] = sum;
    }
    #[threads]
    for t in 0..THREADS {
        let mut sum = carry;
        for band in 0..7 {
            if band < t / 16 {
                sum = combine(sum, bands[band]);
            }
        }
        if t % 16 != 0 {
            sum = combine(sum, rows[t - 1]);
        }
        for column in 0..PADDED - 1 {
            (tile[t][column], sum) = (sum, combine(sum, tile[t][column]));
        }
    }
    bands.iter().fold(carry, |sum, band| combine(sum, *band))
}
