//! Methods of slices, arrays and `Option`, as generic functions whose first parameter is the receiver.

fn contains<T: PartialEq>(slice: &[T], wanted: &T) -> bool {
    slice.iter().any(|element| *element == *wanted)
}

/// `==`
fn eq<T: PartialEq>(slice: &[T], other: &[T]) -> bool {
    slice.len() == other.len() && slice.iter().zip(other).all(|(a, b)| *a == *b)
}

fn ne<T: PartialEq>(slice: &[T], other: &[T]) -> bool {
    !eq(slice, other)
}

fn starts_with<T: PartialEq>(slice: &[T], start: &[T]) -> bool {
    start.len() <= slice.len() && eq(&slice[..start.len()], start)
}

fn ends_with<T: PartialEq>(slice: &[T], end: &[T]) -> bool {
    end.len() <= slice.len() && eq(&slice[slice.len() - end.len()..], end)
}

fn as_slice<T>(slice: &[T]) -> &[T] {
    slice
}

fn as_mut_slice<T>(slice: &mut [T]) -> &mut [T] {
    slice
}

fn reverse<T>(slice: &mut [T]) {
    // The two halves never meet.
    #[independent]
    for i in 0..slice.len() / 2 {
        slice.swap(i, slice.len() - 1 - i);
    }
}

/// It tests the elements that std's does, which decides the result for a slice that is not partitioned.
fn partition_point<T>(slice: &[T], mut is_before: impl FnMut(&T) -> bool) -> usize {
    let (mut first, mut left) = (0, slice.len());
    while left > 1 {
        let half = left / 2;
        if is_before(&slice[first + half]) {
            first += half;
        }
        left -= half;
    }
    first + (left == 1 && is_before(&slice[first])) as usize
}

// Sorting is by insertion, which is stable, and suits only the short arrays of one iteration.

fn sort_by<T: Copy, const N: usize>(array: &mut [T; N], mut compare: impl FnMut(&T, &T) -> Ordering) {
    #[serial]
    for next in 1..N {
        let (moved, mut at) = (array[next], next);
        while at > 0 && compare(&moved, &array[at - 1]).is_lt() {
            array[at] = array[at - 1];
            at -= 1;
        }
        array[at] = moved;
    }
}

fn sort_by_key<T: Copy, K: Ord, const N: usize>(array: &mut [T; N], mut key: impl FnMut(&T) -> K) {
    sort_by(array, |a, b| if key(a) < key(b) { Ordering::Less } else { Ordering::Greater });
}

fn sort<T: Copy + Ord, const N: usize>(array: &mut [T; N]) {
    sort_by_key(array, |element| *element);
}

fn sort_unstable<T: Copy + Ord, const N: usize>(array: &mut [T; N]) {
    sort(array);
}

fn take<T: Copy>(option: &mut Option<T>) -> Option<T> {
    let taken = *option;
    *option = None;
    taken
}
