//! Stores through computed indices: last writers, old values of atomics, and the check of `#[independent]`.

use vitric::{Error, exchange, fetch_add, kernel};

use crate::compare::{LENGTHS, assert_writes, assert_writes_as_cpu};
use crate::harness::{Random, each_backend, each_compute_backend, each_gl_backend, options};

fn keys(len: usize, below: u32) -> Vec<u32> {
    let mut random = Random(len as u64);
    (0..len).map(|_| random.bits() % below).collect()
}

#[kernel]
fn last_wins(keys: &[u32], out: &mut [[u32; 3]]) {
    let mut sum = 0;
    for (i, &key) in keys.iter().enumerate() {
        let i = i as u32;
        sum += key;
        if !i.is_multiple_of(7) || i == 0 {
            out[key as usize] = [i, !i, 1];
        }
        for k in 0..key % 3 {
            out[(key + k + 1) as usize % out.len()] = [k, i, 2];
        }
    }
    out[0][0] = sum;
}

#[kernel]
fn last_field_wins(keys: &[u32], out: &mut [[u8; 5]]) {
    for i in 0..keys.len() {
        out[keys[i] as usize / 5][keys[i] as usize % 5] = (i % 255) as u8 + 1;
    }
}

#[test]
fn the_last_iteration_wins_with_its_whole_value() {
    for len in LENGTHS.into_iter().skip(1).step_by(2) {
        assert_writes_as_cpu(last_wins, last_wins::cpu, &keys(len, 300), 300);
        assert_writes_as_cpu(last_field_wins, last_field_wins::cpu, &keys(len, 300), 60);
    }
}

#[kernel]
fn expand(counts: &[u32], out: &mut [u32]) -> u32 {
    let mut used = 0;
    for (i, &count) in counts.iter().enumerate() {
        let first = fetch_add(&mut used, count);
        for k in 0..count {
            out[(first + k) as usize] = i as u32;
        }
    }
    used
}

#[kernel]
fn counting_sort(keys: &[u32], starts: &[u32], order: &mut [u32]) {
    let mut filled = vec![0u32; starts.len()];
    for (i, &key) in keys.iter().enumerate() {
        let key = key as usize;
        order[(starts[key] + fetch_add(&mut filled[key], 1)) as usize] = i as u32;
    }
}

#[test]
fn old_values_own_their_places() {
    let keys = keys(5000, 4);
    let mut right = Vec::from_iter((0..5000).flat_map(|i| vec![i; keys[i as usize] as usize]));
    let starts = [0, 1, 2, 3].map(|key| keys.iter().filter(|other| **other < key).count() as u32);
    right.sort();
    each_backend(|gpu| {
        let (on_device, mut out, mut order) = (
            gpu.upload(&keys)?,
            gpu.zeros(right.len())?,
            gpu.zeros(5000)?,
        );
        assert_eq!(expand(gpu, &on_device, &mut out)? as usize, right.len());
        let mut out = out.to_vec()?;
        out.sort();
        assert_eq!(out, right);

        counting_sort(gpu, &on_device, &gpu.upload(&starts)?, &mut order)?;
        let mut order = order.to_vec()?;
        assert!(order.is_sorted_by_key(|i| keys[*i as usize]));
        order.sort();
        assert!(order.into_iter().eq(0..5000));
        Ok(())
    });
    assert!(!format!("{}{}", expand::KERNEL, counting_sort::KERNEL).contains("inspector"));
}

#[test]
fn keys_whose_ranges_overlap_panic() {
    let keys = Vec::from_iter((0..3000).map(|i| i % 3));
    each_compute_backend(|gpu| {
        let keys = gpu.upload(&keys)?;
        let mut order = gpu.zeros(3000)?;
        counting_sort(gpu, &keys, &gpu.upload(&[2000, 0, 1000])?, &mut order)?;
        assert!(order.to_vec()?.is_sorted_by_key(|i| (i + 2) % 3));

        let outcome = counting_sort(gpu, &keys, &gpu.upload(&[2000, 0, 999])?, &mut order);
        let complaint = outcome.and_then(|()| gpu.sync()).unwrap_err().to_string();
        assert!(
            complaint.contains("two iterations reach `order[999]`"),
            "{complaint}"
        );
        Ok(())
    });
}

#[kernel]
fn list_sums(keys: &[u32], sums: &mut [i32]) {
    let (mut heads, mut next) = (vec![-1; sums.len()], vec![0; keys.len()]);
    for i in 0..keys.len() {
        next[i] = exchange(&mut heads[keys[i] as usize], i as i32);
    }
    for (sum, &head) in sums.iter_mut().zip(&heads) {
        let mut at = head;
        while at >= 0 {
            *sum += at;
            at = next[at as usize];
        }
    }
}

#[test]
fn exchanges_build_linked_lists() {
    assert_writes_as_cpu(list_sums, list_sums::cpu, &keys(4000, 50), 50);
}

#[kernel]
fn permute(order: &[u32], out: &mut [[u32; 2]]) {
    #[independent]
    for i in 0..order.len() {
        out[order[i] as usize][0] = out[i][1] + i as u32;
    }
}

#[kernel]
fn follow(order: &[u32], out: &mut [u32]) {
    #[independent]
    for i in 0..order.len() {
        out[i] = out[order[i] as usize] + 1;
    }
}

#[test]
fn the_checking_mode_names_two_iterations_that_collide() {
    assert_writes(permute, &[2, 0, 1], &[[1, 0], [2, 0], [0, 0]]);
    each_gl_backend(|plain| {
        let gpu = options(plain.backend()).check_independence(true).open()?;
        let (mut pairs, mut numbers) = (gpu.zeros(4)?, gpu.zeros(4)?);
        permute(&gpu, &gpu.upload(&[2, 0, 3, 1])?, &mut pairs)?;
        follow(&gpu, &gpu.upload(&[0, 1, 3])?, &mut numbers)?;
        assert_eq!(
            (pairs.to_vec()?, numbers.to_vec()?),
            (vec![[1, 0], [3, 0], [0, 0], [2, 0]], vec![1, 1, 1, 0])
        );

        let complaint =
            |outcome: Result<(), Error>| outcome.and_then(|()| gpu.sync()).unwrap_err().to_string();
        let writes = complaint(permute(&gpu, &gpu.upload(&[2, 0, 3, 0])?, &mut pairs));
        assert!(
            writes.contains("iteration 3 writes `out[0]`, which iteration 1 uses too"),
            "{writes}"
        );
        let reads = complaint(follow(&gpu, &gpu.upload(&[0, 2, 3])?, &mut numbers));
        assert!(
            reads.contains("iteration 2 writes `out[2]`, which iteration 1 uses too"),
            "{reads}"
        );
        Ok(())
    });
}

#[kernel]
fn permute_rows(order: &[u32], out: &mut [u32]) {
    #[groups]
    for row in out.chunks_exact_mut(200) {
        let mut moved = [0; 200];
        #[threads]
        #[independent]
        for t in 0..200 {
            moved[order[t] as usize] = row[t];
        }
        #[threads]
        for t in 0..200 {
            row[t] = moved[t];
        }
    }
}

#[test]
fn the_checking_mode_names_two_threads_that_collide() {
    each_compute_backend(|plain| {
        let gpu = options(plain.backend()).check_independence(true).open()?;
        let mut order = Vec::from_iter((0..200).rev());
        let mut right = Vec::from_iter(0..600);
        let mut out = gpu.upload(&right)?;
        permute_rows(&gpu, &gpu.upload(&order)?, &mut out)?;
        permute_rows::cpu(&order, &mut right);
        assert_eq!(out.to_vec()?, right);

        order[150] = order[7];
        let outcome = permute_rows(&gpu, &gpu.upload(&order)?, &mut out);
        let complaint = outcome.and_then(|()| gpu.sync()).unwrap_err().to_string();
        assert!(
            complaint.contains("threads 7 and 150 both use `moved[192]`"),
            "{complaint}"
        );
        Ok(())
    });
}

/// The lower half is shared, and each iteration reads back an element of the upper half that it alone adds to.
#[kernel]
fn count_and_look(keys: &[u32], out: &mut [u32]) {
    let mut counts = vec![0usize; 2 * keys.len()];
    #[independent]
    for i in 0..keys.len() {
        let own = keys.len() + i;
        counts[i / 2] += keys[i] as usize;
        counts[own] += i;
        out[own] = counts[own] as u32;
    }
    for i in 0..keys.len() {
        out[i] = (counts[i] + counts[keys.len() + i]) as u32;
    }
}

#[test]
fn an_iteration_reads_back_its_own_share_of_sums_of_usize() {
    assert_writes_as_cpu(count_and_look, count_and_look::cpu, &keys(300, 50), 600);
}
