//! `vitric::random` on every back end: published values, exact agreement with the host, and distributions.
//!
//! Seeds are fixed, so the statistical checks give the same verdict in every run. They allow four standard errors.

use std::collections::HashSet;

use vitric::glam::{UVec2, UVec4};
use vitric::random::{Rng, philox};
use vitric::{Error, device, kernel};

use crate::harness::each_backend;

const DRAWS: usize = 40_000;

#[kernel]
fn blocks(keys: &[UVec2], counters: &mut [UVec4]) {
    for i in 0..keys.len() {
        counters[i] = philox(counters[i], keys[i]);
    }
}

/// The values are those that Philox's authors publish with Random123.
#[test]
fn philox_gives_the_known_answers() {
    let keys = [[0; 2], [u32::MAX; 2], [0xa409_3822, 0x299f_31d0]].map(UVec2::from);
    let counters = [
        [0; 4],
        [u32::MAX; 4],
        [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344],
    ]
    .map(UVec4::from);
    let answers = [
        [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8],
        [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd],
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
    ];
    each_backend(|gpu| {
        let mut words = gpu.upload(&counters)?;
        blocks(gpu, &gpu.upload(&keys)?, &mut words)?;
        assert_eq!(words.to_vec()?, answers.map(UVec4::from));
        Ok(())
    });
}

#[kernel]
fn sequence(seed: u64, stream: u64, words: &mut [u32]) {
    let mut rng = vitric::random::Rng::new(seed, stream);
    #[serial]
    for i in 0..words.len() {
        words[i] = rng.u32();
    }
}

#[test]
fn a_stream_is_philox_over_a_count() {
    let key = UVec2::new(0x89ab_cdef, 0x0123_4567);
    let right = Vec::from_iter(
        (0..5).flat_map(|block| philox(UVec4::new(block, 0, 3, 0xf000_0000), key).to_array()),
    );
    each_backend(|gpu| {
        let mut words = gpu.zeros(right.len())?;
        sequence(
            gpu,
            0x0123_4567_89ab_cdef,
            0xf000_0000_0000_0003,
            &mut words,
        )?;
        assert_eq!(words.to_vec()?, right);
        Ok(())
    });
}

#[test]
fn a_seed_repeats_itself_and_no_other() {
    each_backend(|gpu| {
        let words = |seed, stream| {
            let mut words = gpu.zeros(16)?;
            sequence(gpu, seed, stream, &mut words)?;
            words.to_vec()
        };
        assert_eq!(words(1, 0)?, words(1, 0)?);
        let mut seen = HashSet::new();
        for (seed, stream) in [
            (0, 0),
            (1, 0),
            (2, 0),
            (0, 1),
            (1, 1),
            (1 << 32, 0),
            (0, 1 << 32),
        ] {
            assert!(
                words(seed, stream)?
                    .into_iter()
                    .all(|word| seen.insert(word)),
                "seed {seed}, stream {stream}"
            );
        }
        Ok(())
    });
}

#[device(pod)]
#[derive(Debug, PartialEq)]
struct Draws {
    long: u64,
    word: u32,
    uniform: f32,
    coin: u32,
    die: u32,
    /// A bound at which taking a remainder, or a product's high half, would favour a third of the results.
    below_three_quarters: u32,
    normal: f32,
}

#[device]
fn draws(rng: &mut Rng) -> Draws {
    Draws {
        word: rng.u32(),
        long: rng.u64(),
        uniform: rng.f32(),
        coin: rng.bool() as u32,
        die: rng.below(6),
        below_three_quarters: rng.below(3 << 30),
        normal: rng.normal(),
    }
}

#[kernel]
fn draw(vary_seed: bool, out: &mut [Draws]) {
    for i in 0..out.len() {
        let mut rng = if vary_seed {
            Rng::new(i as u64, 0)
        } else {
            Rng::new(0, i as u64)
        };
        out[i] = draws(&mut rng);
    }
}

#[test]
fn the_first_draws_are_made_of_the_known_words() {
    each_backend(|gpu| {
        let mut out = gpu.zeros(1)?;
        draw(gpu, false, &mut out)?;
        let first = out.get(0)?;
        assert_eq!(
            (first.word, first.long),
            (0x6627_e8d5, 0xbc57_ac4c_e169_c58d)
        );
        assert_eq!(first.uniform, 0x9b_00db as f32 / 16_777_216.0);
        Ok(())
    });
}

#[test]
fn draws_are_the_hosts() {
    let right = Vec::from_iter((0..DRAWS as u64).map(|stream| draws(&mut Rng::new(0, stream))));
    each_backend(|gpu| {
        let mut out = gpu.zeros(DRAWS)?;
        draw(gpu, false, &mut out)?;
        for (found, right) in out.to_vec()?.into_iter().zip(&right) {
            assert_eq!(
                Draws {
                    normal: right.normal,
                    ..found
                },
                *right
            );
            // The bounds of `ln`, `sqrt` and `cos`, and the roundings between them.
            assert!(
                (found.normal - right.normal).abs() <= 9.0 * f32::EPSILON * right.normal.abs(),
                "{found:?}"
            );
        }
        Ok(())
    });
}

#[track_caller]
fn assert_mean(all: &[Draws], of: impl Fn(&Draws) -> f64, mean: f64, variance: f64) {
    let found = all.iter().map(of).sum::<f64>() / all.len() as f64;
    assert!(
        (found - mean).abs() < 4.0 * (variance / all.len() as f64).sqrt(),
        "the mean is {found}, not {mean}"
    );
}

#[track_caller]
fn assert_share(all: &[Draws], holds: impl Fn(&Draws) -> bool, share: f64) {
    assert_mean(all, |draw| holds(draw).into(), share, share * (1.0 - share));
}

#[test]
fn draws_are_fair_over_streams_and_over_seeds() {
    each_backend(|gpu| {
        for vary_seed in [false, true] {
            let mut out = gpu.zeros(DRAWS)?;
            draw(gpu, vary_seed, &mut out)?;
            let all = &out.to_vec()?;

            assert_share(all, |draw| draw.word & 1 == 1, 0.5);
            let changes = all
                .windows(2)
                .filter(|pair| (pair[0].word ^ pair[1].word) & 1 == 1)
                .count();
            assert!(
                changes.abs_diff(DRAWS / 2) < 2 * DRAWS.isqrt(),
                "bit 0 changes {changes} times"
            );
            assert_share(all, |draw| draw.long >> 63 == 1, 0.5);
            assert_share(all, |draw| draw.coin == 1, 0.5);

            assert!(
                all.iter()
                    .all(|draw| draw.die < 6 && draw.below_three_quarters < 3 << 30)
            );
            (0..6).for_each(|face| assert_share(all, |draw| draw.die == face, 1.0 / 6.0));
            assert_share(all, |draw| draw.below_three_quarters < 1 << 30, 1.0 / 3.0);
            assert_share(
                all,
                |draw| draw.below_three_quarters.is_multiple_of(3),
                1.0 / 3.0,
            );

            assert!(all.iter().all(|draw| (0.0..1.0).contains(&draw.uniform)));
            assert_mean(all, |draw| draw.uniform.into(), 0.5, 1.0 / 12.0);
            assert_mean(
                all,
                |draw| (f64::from(draw.uniform) - 0.5).powi(2),
                1.0 / 12.0,
                1.0 / 180.0,
            );

            assert_mean(all, |draw| draw.normal.into(), 0.0, 1.0);
            assert_mean(all, |draw| f64::from(draw.normal).powi(2), 1.0, 2.0);
            assert_mean(all, |draw| f64::from(draw.normal).powi(4), 3.0, 96.0);
            assert_share(all, |draw| draw.normal.abs() < 1.0, 0.682_689);
        }
        Ok(())
    });
}

#[kernel]
fn pick(bounds: &[u32]) -> u32 {
    Rng::new(0, 0).below(bounds[0])
}

#[test]
fn bounds_may_be_anything_but_zero() {
    each_backend(|gpu| {
        assert_eq!(pick(gpu, &gpu.upload(&[1])?)?, 0);
        assert_eq!(pick(gpu, &gpu.upload(&[u32::MAX])?)?, 0x6627_e8d4);
        let error = pick(gpu, &gpu.upload(&[0])?).unwrap_err();
        assert!(
            matches!(error, Error::Panic { .. }) && error.to_string().contains("bound of zero"),
            "{error}"
        );
        Ok(())
    });
}
