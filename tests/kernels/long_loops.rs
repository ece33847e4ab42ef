//! Loops that are too long for one dispatch, and so pause and go on in rounds.

use std::time::Duration;

use vitric::{Device, Error, device, kernel};

use crate::compare::assert_same;
use crate::harness::{Outcome, Random, alone, each_gl_backend, options};

/// Runs `test` on each GL back end, with a watchdog if nothing else would end its loops.
fn each_limited(test: impl Fn(&Device) -> Outcome) {
    each_gl_backend(|gpu| match gpu.limits().loop_iterations() {
        Some(_) => test(gpu),
        None => test(&hasty(gpu, 5000)?),
    });
}

fn hasty(gpu: &Device, microseconds: u64) -> Result<Device, Error> {
    let limit = Duration::from_micros(microseconds);
    options(gpu.backend()).watchdog(limit).open()
}

#[device]
fn churn(mut x: u32, rounds: u32) -> u32 {
    let mut round = 0;
    while round < rounds {
        x = x.wrapping_mul(1_664_525).wrapping_add(round);
        round += 1;
    }
    x
}

#[test]
fn a_serial_loop_takes_a_million_rounds() {
    #[kernel]
    fn walk(steps: usize, x: &mut [u32]) -> (u64, f32, bool) {
        let (mut hash, mut level, mut is_odd) = (1u64, 0.0, false);
        #[serial]
        for step in 0..steps {
            hash = hash.wrapping_mul(0x1_0000_01b3) ^ u64::from(x[step % 7]);
            level = if level > 99.0 { 0.0 } else { level + 0.25 };
            is_odd ^= hash & 8 != 0;
            if step % 100_000 == 0 {
                x[step % 7] = hash as u32;
            }
        }
        (hash, level, is_odd)
    }
    each_limited(|gpu| {
        let mut right = [3, 1, 4, 1, 5, 9, 2];
        let mut x = gpu.upload(&right)?;
        assert_eq!(
            walk(gpu, 1_000_000, &mut x)?,
            walk::cpu(1_000_000, &mut right)
        );
        assert_eq!(x.to_vec()?, right);
        Ok(())
    });
}

#[test]
fn attention_takes_512_keys_of_64_features() {
    #[kernel]
    fn attend(queries: &[[f32; 64]], keys: &[[f32; 64]], out: &mut [[f32; 64]]) {
        for (query, out) in queries.iter().zip(out) {
            let mut sum = [0.0f32; 64];
            let (mut top, mut total) = (f32::MIN, 0.0);
            for key in keys {
                let mut score = 0.0;
                for d in 0..64 {
                    score += query[d] * key[d];
                }
                let scale = (top - top.max(score)).exp();
                top = top.max(score);
                let weight = (score - top).exp();
                total = total * scale + weight;
                for d in 0..64 {
                    sum[d] = sum[d] * scale + weight * key[d];
                }
            }
            for d in 0..64 {
                out[d] = sum[d] / total;
            }
        }
    }
    let mut random = Random(3);
    let keys = Vec::from_iter((0..512).map(|_| [(); 64].map(|()| random.between(-0.5, 0.5))));
    let mut right = [[0.0; 64]; 5];
    attend::cpu(&keys[..5], &keys, &mut right);
    each_limited(|gpu| {
        let keys = gpu.upload(&keys)?;
        let mut out = gpu.zeros(5)?;
        attend(gpu, keys.slice(..5)?, &keys, &mut out)?;
        for (found, right) in out
            .to_vec()?
            .as_flattened()
            .iter()
            .zip(right.as_flattened())
        {
            assert!((found - right).abs() < 1e-5, "{found} is not {right}");
        }
        Ok(())
    });
}

/// Neighbours spend their laps in different loops, which llvmpipe counts together.
#[kernel]
fn uneven(lengths: &[u32], bins: &mut [u32], out: &mut [u32]) -> u32 {
    let mut total = 0;
    for i in 0..lengths[0] as usize {
        let mut seen = [0u32; 40];
        let mut x = i as u32;
        for turn in 0..8 {
            if i % 8 == turn {
                x = churn(x, lengths[i]);
            }
            seen[x as usize % 40] += 1;
            x ^= x >> 3;
        }
        bins[x as usize % 16] += 1;
        out[i] = x ^ seen[x as usize % 40] ^ seen[3];
        total ^= x;
    }
    total
}

fn check_uneven(gpu: &Device, longest: u32) -> Outcome {
    let lengths = &mut [5; 700];
    lengths[0] = 699;
    lengths[136..144].fill(longest);
    lengths[650] = 4 * longest;
    let mut right = (vec![0; 16], vec![0; lengths.len()]);
    let total = uneven::cpu(lengths, &mut right.0, &mut right.1);
    let (mut bins, mut out) = (gpu.zeros(16)?, gpu.zeros(lengths.len())?);
    assert_eq!(
        uneven(gpu, &gpu.upload(lengths)?, &mut bins, &mut out)?,
        total
    );
    assert_same(&bins.to_vec()?, &right.0);
    assert_same(&out.to_vec()?, &right.1);
    Ok(())
}

#[test]
fn uneven_iterations_pause_in_a_helper_with_their_arrays_and_totals() {
    each_limited(|gpu| {
        check_uneven(gpu, 20_000)?;
        // So little time also cuts the groups into pieces.
        check_uneven(&hasty(gpu, 100)?, 300)
    });
}

#[test]
fn a_group_pauses_with_its_shared_memory() {
    #[kernel]
    fn in_groups(rounds: u32, x: &mut [u32]) -> u32 {
        let mut total = 0;
        #[groups]
        for x in x.chunks_exact_mut(200) {
            let mut tile = [0u32; 200];
            #[threads]
            for t in 0..200 {
                tile[t] = churn(x[t], x[t]);
            }
            let mut carry = 0u32;
            for round in 0..rounds {
                let picked = tile[round as usize % 200];
                #[threads]
                for t in 0..200 {
                    tile[t] = tile[t].wrapping_mul(3) ^ picked >> 1;
                }
                carry = carry.wrapping_add(picked);
            }
            #[threads]
            for t in 0..200 {
                x[t] = tile[199 - t];
            }
            total ^= carry;
        }
        total
    }
    let mut start = Vec::from_iter((0..400).map(|i| i % 9));
    (start[7], start[150], start[399]) = (70_000, 9000, 20_000);
    let mut right = start.clone();
    let total = in_groups::cpu(3000, &mut right);
    each_limited(|gpu| {
        let mut x = gpu.upload(&start)?;
        assert_eq!(in_groups(gpu, 3000, &mut x)?, total);
        assert_same(&x.to_vec()?, &right);
        Ok(())
    });
}

#[test]
fn the_last_writer_wins_though_an_earlier_one_ends_later() {
    #[kernel]
    fn scatter(lengths: &[u32], out: &mut [u32]) {
        for i in 0..lengths.len() {
            out[lengths[i] as usize % 2] = churn(i as u32, lengths[i]);
        }
    }
    let lengths = [70_000, 3, 2, 70_001];
    each_limited(|gpu| {
        let mut out = gpu.zeros(2)?;
        scatter(gpu, &gpu.upload(&lengths)?, &mut out)?;
        assert_eq!(out.to_vec()?, [churn(2, 2), churn(3, 70_001)]);
        Ok(())
    });
}

#[test]
fn a_late_panic_ends_the_iterations_that_never_would() {
    #[kernel]
    fn search(goals: &[u32]) -> u32 {
        let mut sum = 0;
        for &goal in goals {
            let mut x = 0u32;
            while x != goal {
                x = x.wrapping_add(2);
                assert!(x != 200_000 || goal % 2 == 1, "too far");
            }
            sum += x;
        }
        sum
    }
    each_limited(|gpu| {
        let mut goals = vec![2; 300];
        let short = gpu.upload(&goals)?;
        (goals[1], goals[200]) = (400_000, 1);
        let error = search(gpu, &gpu.upload(&goals)?).unwrap_err();
        assert!(error.to_string().contains("too far"), "{error}");
        assert_eq!(search(gpu, &short)?, 600);
        Ok(())
    });
}

#[test]
fn a_loop_with_too_much_to_save_panics_on_llvmpipe() {
    #[kernel]
    fn tables(rounds: &[u32]) -> u32 {
        let mut total = 0;
        for &rounds in rounds {
            let mut a = [1u32; 10_000];
            let mut b = [2u32; 10_000];
            let mut x = 0u32;
            for round in 0..rounds {
                let at = x as usize % 10_000;
                (a[at], b[at]) = (b[at] ^ round, x);
                x = x.wrapping_mul(31) ^ a[at / 2];
            }
            total ^= x;
        }
        total
    }
    each_gl_backend(|gpu| {
        if gpu.limits().loop_iterations().is_some() {
            let mut rounds = [3; 200];
            let short = gpu.upload(&rounds)?;
            let right = tables::cpu(&rounds[..199]);
            rounds[150] = 70_000;
            let error = tables(gpu, &gpu.upload(&rounds)?).unwrap_err();
            assert!(error.to_string().contains("65,535 iterations"), "{error}");
            assert_eq!(tables(gpu, short.slice(..199)?)?, right);
        }
        Ok(())
    });
}

#[test]
#[ignore = "the next test reads what it prints"]
fn search_aloud() {
    #[kernel]
    fn search(goals: &[u32]) -> u32 {
        let mut sum = 0;
        for &goal in goals {
            let mut x = 0u32;
            while x != goal {
                x = x.wrapping_add(2);
                assert!(x != 100_000 || goal != 200_000, "too far");
            }
            if goal > 2 {
                println!("> reached {goal}");
            }
            sum += x;
        }
        sum
    }
    let mut goals = [2; 300];
    goals[0] = 400_000;
    goals[130] = 200_000;
    goals[131] = 1;
    goals[290] = 1;
    each_limited(|gpu| {
        let error = search(gpu, &gpu.upload(&goals)?).unwrap_err();
        println!("> {}", error.to_string().contains("too far"));
        Ok(())
    });
}

#[test]
fn after_a_panic_only_earlier_iterations_go_on_to_print() {
    let output = alone("long_loops::search_aloud").output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(text.contains(" 1 passed"), "{output:?}");
    let count = |line| text.matches(line).count();
    assert_eq!(count("> reached 400000"), count("> true"), "{text}");
    assert_eq!(count("> "), 2 * count("> true"), "{text}");
}

#[test]
fn a_task_with_all_its_uniforms_takes_rounds() {
    #[kernel]
    fn look_up(table: [u32; 504], x: &mut [u32]) {
        for x in x {
            *x = table[churn(*x, *x) as usize % 504];
        }
    }
    let table = std::array::from_fn(|i| 3 * i as u32);
    let mut right = [70_000, 5];
    look_up::cpu(table, &mut right);
    each_limited(|gpu| {
        let mut x = gpu.upload(&[70_000, 5])?;
        look_up(gpu, table, &mut x)?;
        assert_eq!(x.to_vec()?, right);
        Ok(())
    });
}
