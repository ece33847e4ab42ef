//! `vitric::slices`, against std's sequential answers.

use vitric::glam::{UVec2, UVec3};
use vitric::slices::{compact, scan, sort_by_key};
use vitric::{Error, device, kernel};

use crate::compare::assert_writes;
use crate::harness::{Random, each_backend, skips_long_tests};

fn numbers(len: usize) -> Vec<u32> {
    let mut random = Random(len as u64);
    (0..len).map(|_| random.bits()).collect()
}

/// One map `x * a + b` after another, which is associative but does not commute.
#[device]
fn chain(first: UVec2, then: UVec2) -> UVec2 {
    UVec2::new(
        first.x.wrapping_mul(then.x),
        first.y.wrapping_mul(then.x).wrapping_add(then.y),
    )
}

#[kernel]
fn chained(maps: &[UVec2], out: &mut [UVec2]) -> UVec2 {
    scan(maps, out, UVec2::X, chain)
}

#[test]
fn a_scan_keeps_the_order_of_its_elements() {
    if skips_long_tests() {
        return;
    }
    for len in [0, 1, 1023, 1025, 4_200_001] {
        let maps = Vec::from_iter(numbers(len).into_iter().map(|x| UVec2::new(x | 1, x >> 3)));
        let mut total = UVec2::X;
        let right = Vec::from_iter(maps.iter().map(|map| {
            let next = chain(total, *map);
            std::mem::replace(&mut total, next)
        }));
        each_backend(|gpu| {
            let mut out = gpu.zeros(len)?;
            assert_eq!(chained(gpu, &gpu.upload(&maps)?, &mut out)?, total);
            assert!(out.to_vec()? == right, "at length {len}");
            Ok(())
        });
    }
}

#[kernel]
fn furthest(points: &[UVec3], out: &mut [UVec3]) {
    scan(points, out, UVec3::ZERO, |a, b| a.max(b));
}

#[test]
fn a_scan_has_room_for_elements_of_twelve_bytes() {
    let points = Vec::from_iter(numbers(3 * 2500).chunks(3).map(UVec3::from_slice));
    let right = points.iter().scan(UVec3::ZERO, |peak, point| {
        Some(std::mem::replace(peak, peak.max(*point)))
    });
    assert_writes(furthest, &points, &Vec::from_iter(right));
}

#[kernel]
fn below(limit: u8, from: &[u8], to: &mut [u8]) -> usize {
    compact(from, to, |x| *x < limit)
}

#[test]
fn compaction_keeps_what_filter_keeps() {
    for (len, limit) in [(0, 9), (5, 0), (70_001, 100)] {
        let from = Vec::from_iter(numbers(len).into_iter().map(|x| x as u8));
        let right = Vec::from_iter(from.iter().copied().filter(|x| *x < limit));
        each_backend(|gpu| {
            let (from, mut to) = (gpu.upload(&from)?, gpu.zeros(right.len())?);
            assert_eq!(below(gpu, limit, &from, &mut to)?, right.len());
            assert!(to.to_vec()? == right, "at length {len}");
            assert_eq!(
                len > 0,
                matches!(below(gpu, 255, &from, &mut to), Err(Error::Panic { .. }))
            );
            Ok(())
        });
    }
}

#[kernel]
fn sorted(keys: &mut [u32], values: &mut [u32], bits: u32) {
    sort_by_key(keys, values, bits);
}

#[test]
fn the_sort_is_stable_and_sees_only_the_low_bits() {
    if skips_long_tests() {
        return;
    }
    for (len, bits) in [
        (0, 32),
        (1, 32),
        (300, 0),
        (10, 3),
        (1024, 3),
        (5001, 13),
        (20_001, 32),
    ] {
        let (keys, values) = (numbers(len), Vec::from_iter(0..len as u32));
        let mut order = values.clone();
        order.sort_by_key(|index| u64::from(keys[*index as usize]) % (1 << bits));
        let right = Vec::from_iter(order.iter().map(|index| keys[*index as usize]));
        each_backend(|gpu| {
            let (mut keys, mut values) = (gpu.upload(&keys)?, gpu.upload(&values)?);
            sorted(gpu, &mut keys, &mut values, bits)?;
            assert!(
                keys.to_vec()? == right && values.to_vec()? == order,
                "at length {len}"
            );
            Ok(())
        });
    }
}
