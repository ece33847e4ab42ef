//! Sorting in little code. Each use of std's sorts or ordered maps adds about 10 kB to every program.

use std::mem;

/// A stable sort, for where speed does not matter. Only the swaps are compiled for each type.
pub(crate) fn sort_by<T>(items: &mut [T], is_less: impl Fn(&T, &T) -> bool) {
    let mut sources = merge_sort(Vec::from_iter(0..items.len()), &|a, b| {
        is_less(&items[a], &items[b])
    });
    for start in 0..items.len() {
        // Goes once round a cycle, and marks its positions as done.
        let mut position = start;
        while sources[position] != start && sources[position] != position {
            let source = mem::replace(&mut sources[position], position);
            items.swap(position, source);
            position = source;
        }
        sources[position] = position;
    }
}

fn merge_sort(mut left: Vec<usize>, is_less: &dyn Fn(usize, usize) -> bool) -> Vec<usize> {
    if left.len() < 2 {
        return left;
    }
    let mut merged = Vec::with_capacity(left.len());
    let mut right = merge_sort(left.split_off(left.len() / 2), is_less)
        .into_iter()
        .peekable();
    for next in merge_sort(left, is_less) {
        while let Some(lesser) = right.next_if(|&item| is_less(item, next)) {
            merged.push(lesser);
        }
        merged.push(next);
    }
    merged.extend(right);
    merged
}

#[test]
fn it_sorts_as_std_does() {
    for len in 0..7u32 {
        for number in 0..4u32.pow(len) {
            let mut items =
                Vec::from_iter((0..len).map(|place| (number >> (2 * place) & 3, place)));
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            sort_by(&mut items, |a, b| a.0 < b.0);
            assert_eq!(items, expected);
        }
    }
}
