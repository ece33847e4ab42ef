//! Explicit groups, with shared memory and loops over threads.

use vitric::{Error, fetch_add, kernel};

use crate::compare::{assert_returns, assert_writes_as_cpu};
use crate::harness::{Random, each_backend};

fn numbers(len: usize) -> Vec<u32> {
    let mut random = Random(len as u64);
    (0..len).map(|_| random.bits() % 1000).collect()
}

#[kernel]
fn running_totals(a: &[u32], out: &mut [u32]) {
    #[groups]
    for group in 0..a.len().div_ceil(300) {
        let (mut sums, mut own) = ([0; 300], [0; 300]);
        #[threads]
        for t in 0..300 {
            if group * 300 + t < a.len() {
                sums[t] = a[group * 300 + t];
            }
        }
        let mut reach = 1;
        while reach < 300 {
            #[threads]
            for t in 0..300 {
                own[t] = if t >= reach { sums[t - reach] } else { 0 };
            }
            #[threads]
            for t in 0..300 {
                sums[t] += own[t];
            }
            reach *= 2;
        }
        #[threads]
        for t in 0..300 {
            if group * 300 + t >= a.len() {
                continue;
            }
            out[group * 300 + t] = sums[t] + sums[299];
        }
    }
}

#[test]
fn threads_meet_between_their_loops() {
    for len in [1, 299, 300, 5000] {
        assert_writes_as_cpu(running_totals, running_totals::cpu, &numbers(len), len);
    }
    let listing = running_totals::KERNEL.to_string();
    assert!(
        listing.contains("`sums` lives in shared memory")
            && listing.contains("`own` lives in registers"),
        "{listing}"
    );
}

#[kernel]
fn statistics(a: &[u32]) -> (u32, u32, [u32; 10]) {
    let (mut spread, mut turns, mut digits) = (0, 0u32, [0; 10]);
    #[groups]
    for row in a.chunks(200) {
        let (mut least, mut seen) = (u32::MAX, [0u32; 10]);
        #[threads]
        for &x in row {
            least = least.min(x);
            seen[x as usize % 10] += 1;
            spread += x;
        }
        spread += row.iter().map(|x| x - least).sum::<u32>() + fetch_add(&mut turns, 1);
        #[threads]
        for digit in 0..10 {
            digits[digit] += seen[digit] * least;
        }
    }
    (spread, turns, digits)
}

#[test]
fn reductions_atomics_and_their_old_values_work_within_and_across_groups() {
    let inputs = [0, 7, 200, 40_001].map(numbers);
    assert_returns(
        statistics,
        &inputs.each_ref().map(|a| (&a[..], statistics::cpu(a))),
    );
}

#[kernel]
fn turn_over(a: &[u32], out: &mut [u32]) {
    let side = a.len().isqrt();
    #[groups]
    for down in 0..side / 16 {
        #[groups]
        for across in 0..side / 16 {
            let (mut tile, mut kept) = ([[0; 17]; 16], [[0; 16]; 16]);
            #[threads]
            for y in 0..16 {
                #[threads]
                for x in 0..16 {
                    kept[y][x] = a[(down * 16 + y) * side + across * 16 + x];
                    tile[y][x] = kept[y][x];
                }
            }
            #[threads]
            for y in 0..16 {
                #[threads]
                for x in 0..16 {
                    out[(across * 16 + y) * side + down * 16 + x] = tile[x][y] + 1000 * kept[y][x];
                }
            }
        }
    }
}

#[test]
fn nests_of_groups_and_of_threads_are_merged() {
    assert_writes_as_cpu(turn_over, turn_over::cpu, &numbers(48 * 48), 48 * 48);
    assert!(
        turn_over::KERNEL
            .to_string()
            .contains("`kept` lives in registers")
    );
}

#[kernel]
fn through_a_buffer(a: &[u32], out: &mut [u32]) {
    #[groups]
    for (a, out) in a.chunks_exact(150).zip(out.chunks_exact_mut(300)) {
        let mut rounds = [0; 150];
        #[threads]
        for t in 0..150 {
            out[t] = 999 / a[t];
            rounds[t] = 3;
        }
        #[threads]
        for t in 0..150 {
            out[150 + t] = out[149 - t];
        }
        while rounds[0] != 0 {
            out[0] += 1;
            rounds[0] -= 1;
        }
    }
}

#[test]
fn a_buffer_carries_values_between_threads_and_a_panic_stops_no_group() {
    let a = Vec::from_iter(numbers(1500).into_iter().map(|x| x + 1));
    assert_writes_as_cpu(through_a_buffer, through_a_buffer::cpu, &a, 3000);
    each_backend(|gpu| {
        through_a_buffer(gpu, &gpu.zeros(150)?, &mut gpu.zeros(300)?)?;
        assert!(
            matches!(gpu.sync(), Err(Error::Panic { message, .. }) if message == "attempt to divide by zero")
        );
        Ok(())
    });
}

#[kernel]
fn running(a: &[u32], out: &mut [[u32; 3]]) {
    #[groups]
    for (a, out) in a.chunks_exact(300).zip(out.chunks_exact_mut(301)) {
        let (mut total, mut peak, mut halves) = (7, -1, 0.5);
        #[threads]
        for t in 0..300 {
            let before = total;
            total += a[t];
            if a[t] % 5 == 0 {
                continue;
            }
            peak = peak.max(a[t] as i32);
            halves -= a[t] as f32 / 2.0;
            out[t] = [before, peak as u32, (-2.0 * halves) as u32];
        }
        out[300] = [total, peak as u32, (-2.0 * halves) as u32];
    }
}

#[test]
fn a_thread_sees_the_totals_that_earlier_threads_left() {
    assert_writes_as_cpu(running, running::cpu, &numbers(900), 903);
    assert!(running::KERNEL.to_string().contains("scan (max) of `peak`"));
}

#[test]
fn running_totals_of_narrow_integers_wrap() {
    #[kernel]
    fn narrow_totals(a: &[u32], out: &mut [[i32; 3]]) {
        #[groups]
        for (a, out) in a.chunks_exact(300).zip(out.chunks_exact_mut(300)) {
            let mut sum = 9u8;
            let mut flips = -1i8;
            let mut least = i16::MAX;
            #[threads]
            for t in 0..300 {
                sum = sum.wrapping_add(a[t] as u8);
                flips ^= a[t] as i8;
                least = least.min(a[t] as i16 - 50);
                out[t] = [sum as i32, flips as i32, least as i32];
            }
        }
    }
    assert_writes_as_cpu(narrow_totals, narrow_totals::cpu, &numbers(600), 600);
}

#[kernel]
fn repeat_each(a: &[u32], out: &mut [u64]) {
    #[groups]
    #[independent]
    for (group, a) in a.chunks(700).enumerate() {
        let (mut len, mut hash) = (group * 1400, 1u64 << 40);
        #[threads]
        #[independent]
        for &x in a {
            hash ^= u64::from(x) << 27;
            for _ in 0..x % 3 {
                out[len] = hash;
                len += 1;
            }
        }
    }
}

#[test]
fn a_running_count_places_the_output_of_any_number_of_threads() {
    for len in [2, 128, 129, 1500] {
        assert_writes_as_cpu(repeat_each, repeat_each::cpu, &numbers(len), 3000);
    }
    each_backend(|gpu| {
        repeat_each(gpu, &gpu.upload(&[1; 200])?, &mut gpu.zeros(199)?)?;
        assert!(
            matches!(gpu.sync(), Err(Error::Panic { message, .. }) if message.ends_with("the index is 199"))
        );
        Ok(())
    });
}
