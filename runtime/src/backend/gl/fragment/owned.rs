//! Decides for one launch whether a buffer's elements tell which iteration stores to them.

use std::ops::Range;

/// With more elements between those that are stored to, points are cheaper than a draw over all.
const MOST_SPARSENESS: i128 = 16;

/// How to get from an element to the digits of its iteration.
#[derive(Debug, PartialEq)]
pub(super) struct Inverse {
    /// Those that any iteration owns.
    pub(super) elements: Range<usize>,
    pub(super) is_in_order: bool,
    /// As `rs_find_owner` takes them.
    pub(super) numbers: [[u32; 4]; 4],
}

impl Inverse {
    /// For the index `base + strides . digits + (0..span)`, modulo 2^32. `radices` are those of all digits but the
    /// last.
    pub(super) fn of(
        count: u32,
        radices: &[u32],
        [base, strides @ ..]: [u32; 4],
        span: u32,
    ) -> Option<Self> {
        let mut extents = [1; 3];
        let digits = radices.len() + 1;
        extents[..radices.len()].copy_from_slice(radices);
        let product = extents
            .iter()
            .try_fold(1, |all: u32, extent| all.checked_mul(*extent))
            .filter(|product| *product > 0)?;
        extents[radices.len()] = count.div_ceil(product);

        let strides = strides.map(|stride| i128::from(stride.cast_signed()));
        let mut order = [0, 1, 2];
        // A sorting network, by the size of the stride.
        for right in [1, 2, 1] {
            if right < digits && strides[order[right - 1]].abs() > strides[order[right]].abs() {
                order.swap(right - 1, right);
            }
        }
        let mut first = i128::from(base.cast_signed());
        let mut reach = i128::from(span);
        let [mut steps, mut places, mut descends] = [[0; 4]; 3];
        for (place, digit) in order.into_iter().enumerate() {
            let last = i128::from(extents[digit].checked_sub(1)?);
            let step = if last == 0 {
                reach
            } else {
                strides[digit].abs()
            };
            if step < reach {
                return None;
            }
            (steps[place], places[digit], descends[digit]) =
                (step as u32, place as u32, (strides[digit] < 0).into());
            first += (strides[digit] * last).min(0);
            reach += step * last;
        }
        // Within these bounds, no index that wraps around can come to lie in a buffer.
        let fits = [first, reach, first + reach]
            .iter()
            .all(|bound| i32::try_from(*bound).is_ok());
        let [x, y, z] = extents;
        steps[3] = first as u32;
        (fits && reach <= MOST_SPARSENESS * i128::from(count) * i128::from(span)).then(|| Self {
            elements: first.max(0) as usize..(first + reach).max(0) as usize,
            is_in_order: order == [0, 1, 2] && steps[0] == 1 && descends == [0; 4],
            numbers: [[x, y, z, count], steps, places, descends],
        })
    }
}

pub(super) fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[cfg(test)]
mod tests {
    use super::Inverse;

    fn elements(
        count: u32,
        radices: &[u32],
        index: [i32; 4],
        span: u32,
    ) -> Option<(usize, usize, bool)> {
        let found = Inverse::of(count, radices, index.map(i32::cast_unsigned), span)?;
        Some((found.elements.start, found.elements.end, found.is_in_order))
    }

    #[test]
    fn strides_that_nest_can_be_inverted() {
        assert_eq!(elements(10, &[], [3, 1, 0, 0], 1), Some((3, 13, true)));
        assert_eq!(elements(10, &[], [-1, 1, 0, 0], 1), Some((0, 9, true)));
        assert_eq!(elements(10, &[], [9, -1, 0, 0], 1), Some((0, 10, false)));
        assert_eq!(elements(10, &[], [0, 3, 0, 0], 2), Some((0, 29, false)));
        assert_eq!(elements(12, &[4], [7, 1, 6, 0], 1), Some((7, 23, true)));
        assert_eq!(elements(12, &[4], [0, 3, 1, 0], 1), Some((0, 12, false)));
    }

    #[test]
    fn others_cannot() {
        assert_eq!(elements(12, &[4], [0, 1, 3, 0], 1), None, "rows overlap");
        assert_eq!(
            elements(10, &[], [0, 0, 0, 0], 1),
            None,
            "all store to one element"
        );
        assert_eq!(
            elements(10, &[0], [0, 1, 1, 0], 1),
            None,
            "the iterations divide by zero"
        );
        assert_eq!(elements(10, &[], [0, 1000, 0, 0], 1), None, "too sparse");
        assert_eq!(
            elements(1 << 30, &[], [0, 4, 0, 0], 4),
            None,
            "it wraps around"
        );
    }
}
