//! A radix sort that starts at the lowest digit.

use super::scan::scan;
use super::tile::{THREADS, scan_tile};
use crate::device;

#[device]
const DIGITS: usize = 16;
/// The neighbouring keys that a thread takes.
#[device]
const RUN: usize = 8;
#[device]
const TILE: usize = THREADS * RUN;

/// Sorts `keys` by their lowest `bits` bits, and moves `values` with them. Equal keys keep their order.
///
/// The time grows with `bits`, in steps of 8.
///
/// # Panics
///
/// If the slices differ in length, or `bits` is more than 32.
#[device]
pub fn sort_by_key<T: Copy>(keys: &mut [u32], values: &mut [T], bits: u32) {
    assert!(keys.len() == values.len(), "there are {} keys and {} values", keys.len(), values.len());
    assert!(bits <= 32, "a key has 32 bits, not {bits}");
    let (mut spare_keys, mut spare_values) = (keys.to_vec(), values.to_vec());
    let mask = if bits == 32 { u32::MAX } else { (1 << bits) - 1 };
    #[serial]
    for byte in 0..bits.div_ceil(8) {
        let digit = |key: u32, half: u32| ((key & mask) >> (8 * byte + 4 * half)) as usize % DIGITS;
        sort_by_digit(keys, values, &mut spare_keys, &mut spare_values, |key| digit(key, 0));
        sort_by_digit(&spare_keys, &spare_values, keys, values, |key| digit(key, 1));
    }
}

#[device]
#[allow(clippy::needless_range_loop)]
fn sort_by_digit<T: Copy>(
    keys: &[u32],
    values: &[T],
    to_keys: &mut [u32],
    to_values: &mut [T],
    digit_of: impl Fn(u32) -> usize,
) {
    let tiles = keys.len().div_ceil(TILE);
    let (mut counts, mut starts) = (vec![0u32; DIGITS * tiles], vec![0; DIGITS * tiles]);
    #[groups]
    for tile in 0..tiles {
        let mut seen = [0; DIGITS];
        #[threads]
        for t in 0..TILE {
            if tile * TILE + t < keys.len() {
                seen[digit_of(keys[tile * TILE + t])] += 1;
            }
        }
        #[threads]
        for digit in 0..DIGITS {
            counts[digit * tiles + tile] = seen[digit];
        }
    }
    scan(&counts, &mut starts, 0, |a, b| a + b);

    #[groups]
    #[independent]
    for tile in 0..tiles {
        // A count for each digit and thread, in that order, so that a scan turns them into ranks within the tile.
        let mut ranks = [[0u32; DIGITS + 1]; THREADS];
        let row = |digit: usize, t: usize| (digit * THREADS + t) / DIGITS;
        let (mut sources, mut shifts) = ([0; TILE], [0; DIGITS]);
        let (first, len) = (tile * TILE, TILE.min(keys.len() - tile * TILE));
        #[threads]
        #[independent]
        for t in 0..THREADS {
            for i in (0..RUN).map(|i| t * RUN + i).filter(|i| *i < len) {
                ranks[row(digit_of(keys[first + i]), t)][t % DIGITS] += 1;
            }
        }
        scan_tile(&mut ranks, 0, |a, b| a + b);
        #[threads]
        for digit in 0..DIGITS {
            shifts[digit] = starts[digit * tiles + tile] - ranks[row(digit, 0)][0];
        }
        #[threads]
        #[independent]
        for t in 0..THREADS {
            for i in (0..RUN).map(|i| t * RUN + i).filter(|i| *i < len) {
                let rank = &mut ranks[row(digit_of(keys[first + i]), t)][t % DIGITS];
                sources[*rank as usize] = i;
                *rank += 1;
            }
        }
        // In the order of their ranks, neighbouring threads store to neighbouring elements.
        #[threads]
        #[independent]
        for rank in 0..TILE {
            if rank < len {
                let from = first + sources[rank];
                let to = shifts[digit_of(keys[from])] as usize + rank;
                (to_keys[to], to_values[to]) = (keys[from], values[from]);
            }
        }
    }
}
