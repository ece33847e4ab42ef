//! A radix sort that starts at the lowest digit.

use super::scan::scan;
use super::tile::{RUN, THREADS, TILE, fetch, fill};
use crate::device;

/// A word holds the counts of two digits, so a thread has as many words of counts as it has keys.
#[device]
const DIGITS: usize = 2 * RUN;

/// Sorts `keys` by their lowest `bits` bits, and moves `values` with them. Equal keys keep their order.
///
/// The time grows with `bits`, in steps of 8.
///
/// ```
/// let (mut keys, mut values) = ([9, 2, 9], [0.5, 1.5, 2.5]);
/// vitric::slices::sort_by_key(&mut keys, &mut values, 8);
/// assert_eq!((keys, values), ([2, 9, 9], [1.5, 0.5, 2.5]));
/// ```
///
/// # Panics
///
/// If the slices differ in length, or `bits` is more than 32.
#[device]
pub fn sort_by_key<T: Copy>(keys: &mut [u32], values: &mut [T], bits: u32) {
    assert!(
        keys.len() == values.len(),
        "there are {} keys and {} values",
        keys.len(),
        values.len()
    );
    assert!(bits <= 32, "a key has 32 bits, not {bits}");
    if keys.is_empty() {
        return;
    }
    let mut spare_keys = keys.to_vec();
    let mut spare_values = values.to_vec();
    let mask = if bits == 32 {
        u32::MAX
    } else {
        (1 << bits) - 1
    };
    #[serial]
    for byte in 0..bits.div_ceil(8) {
        let digit = |key: u32, half: u32| ((key & mask) >> (8 * byte + 4 * half)) as usize % DIGITS;
        sort_by_digit(keys, values, &mut spare_keys, &mut spare_values, |key| {
            digit(key, 0)
        });
        sort_by_digit(&spare_keys, &spare_values, keys, values, |key| {
            digit(key, 1)
        });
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
    let mut counts = vec![0u32; DIGITS * tiles];
    let mut starts = vec![0; DIGITS * tiles];
    #[groups]
    for tile in 0..tiles {
        let mut own = [0; TILE];
        let mut seen = [0; DIGITS];
        fetch(&mut own, |t| keys[(tile * TILE + t).min(keys.len() - 1)]);
        #[threads]
        for t in 0..TILE {
            if tile * TILE + t < keys.len() {
                seen[digit_of(own[t])] += 1;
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
        let (first, last) = (tile * TILE, keys.len() - 1);
        let mut in_order = [0; TILE];
        let mut shifts = [0; DIGITS];
        let mut table = [[0; RUN + 1]; THREADS];
        fetch(&mut in_order, |t| keys[(first + t).min(last)]);
        #[threads]
        for digit in 0..DIGITS {
            shifts[digit] = starts[digit * tiles + tile];
        }
        // No key has a greater digit than the blank, so those past the end stay there.
        fill(&mut table, &in_order, keys.len() - first, u32::MAX);
        let mut own = [[0; RUN]; THREADS];
        let mut ranks = [[0; RUN]; THREADS];
        rank_keys(&mut table, &mut own, &mut ranks, &mut shifts, &digit_of);

        // In the order of their ranks, neighbouring threads store to neighbouring elements.
        let mut moved = [values[first]; TILE];
        put_in_order(&mut table, &ranks, |t, i| (t * RUN + i) as u32);
        fetch(&mut moved, |rank| {
            values[(first + table[rank / RUN][rank % RUN] as usize % TILE).min(last)]
        });
        put_in_order(&mut table, &ranks, |t, i| own[t][i]);
        #[threads]
        #[independent]
        for rank in 0..TILE {
            if first + rank <= last {
                let key = table[rank / RUN][rank % RUN];
                let to = shifts[digit_of(key)] as usize + rank;
                (to_keys[to], to_values[to]) = (key, moved[rank]);
            }
        }
    }
}

/// Moves the keys from `table` to `own`, and finds their ranks by digit. Takes from each of `shifts` the rank at which
/// its digit begins.
#[device]
#[allow(clippy::needless_range_loop)]
fn rank_keys(
    table: &mut [[u32; RUN + 1]; THREADS],
    own: &mut [[u32; RUN]; THREADS],
    ranks: &mut [[u32; RUN]; THREADS],
    shifts: &mut [u32; DIGITS],
    digit_of: impl Fn(u32) -> usize,
) {
    #[threads]
    for t in 0..THREADS {
        for i in 0..RUN {
            (own[t][i], table[t][i]) = (table[t][i], 0);
        }
    }
    // The table now has a count for each digit and thread, in that order, with the upper digits in the upper halves.
    let row = |digit: usize, t: usize| digit % RUN * (THREADS / RUN) + t / RUN;
    let half = |counts: u32, digit: usize| {
        if digit < RUN {
            counts & 0xffff
        } else {
            counts >> 16
        }
    };
    #[threads]
    #[independent]
    for t in 0..THREADS {
        for i in 0..RUN {
            let digit = digit_of(own[t][i]);
            let counts = &mut table[row(digit, t)][t % RUN];
            ranks[t][i] = half(*counts, digit);
            *counts += if digit < RUN { 1 } else { 1 << 16 };
        }
    }
    let mut total = 0;
    #[threads]
    for t in 0..THREADS {
        let counts = table[t];
        for i in 0..RUN {
            table[t][i] = total;
            total += counts[i];
        }
    }
    let before =
        |digit: usize, t: usize| half(table[row(digit, t)][t % RUN] + (total << 16), digit);
    #[threads]
    for digit in 0..DIGITS {
        // This wraps only for digits that no key has, which come after the padding of a short tile.
        shifts[digit] = shifts[digit].wrapping_sub(before(digit, 0));
    }
    #[threads]
    for t in 0..THREADS {
        for i in 0..RUN {
            ranks[t][i] += before(digit_of(own[t][i]), t);
        }
    }
}

/// Puts a word for each of a thread's keys where that key's rank says.
#[device]
#[allow(clippy::needless_range_loop)]
fn put_in_order(
    table: &mut [[u32; RUN + 1]; THREADS],
    ranks: &[[u32; RUN]; THREADS],
    word: impl Fn(usize, usize) -> u32,
) {
    #[threads]
    #[independent]
    for t in 0..THREADS {
        for i in 0..RUN {
            let rank = ranks[t][i] as usize % TILE;
            table[rank / RUN][rank % RUN] = word(t, i);
        }
    }
}
