//! Long runs of checks, arms and early exits. A driver nests each in the one before, and llvmpipe ignores the conditions
//! past the 80th.
#![allow(clippy::needless_range_loop, reason = "kernels loop over indices")]

use vitric::{Error, device, kernel};

use crate::compare::{assert_writes, assert_writes_as_cpu};
use crate::harness::each_backend;

/// Calls a macro with the numbers from 0 to 119.
macro_rules! with_numbers {
    ($define:ident) => {
        $define! {
            0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39
            40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65 66 67 68 69 70 71 72 73 74 75 76
            77 78 79 80 81 82 83 84 85 86 87 88 89 90 91 92 93 94 95 96 97 98 99 100 101 102 103 104 105 106 107 108 109
            110 111 112 113 114 115 116 117 118 119
        }
    };
}

const STEPS: u32 = 120;

/// Each element is its position plus one.
fn successors(len: u32) -> Vec<u32> {
    (1..=len).collect()
}

#[test]
fn checks_in_a_row_keep_the_store_after_them_and_the_last_can_fail() {
    macro_rules! define {
        ($($step:tt)*) => {
            #[kernel]
            fn chase(links: &[u32], ends: &mut [u32]) {
                for i in 0..ends.len() {
                    let mut at = i as u32;
                    $(let _ = $step; at = links[at as usize];)*
                    ends[i] = at;
                }
            }
        };
    }
    with_numbers!(define);
    each_backend(|gpu| {
        let links = gpu.upload(&successors(200))?;
        let mut ends = gpu.zeros(81)?;
        chase(gpu, &links, &mut ends)?;
        assert_eq!(ends.to_vec()?, Vec::from_iter(STEPS..STEPS + 81));

        let mut one_more = gpu.zeros(82)?;
        let failure = chase(gpu, &links, &mut one_more).and_then(|()| one_more.to_vec());
        let Err(error @ Error::Panic { .. }) = failure else {
            panic!("{failure:?}");
        };
        assert!(
            error
                .to_string()
                .contains("the len is 200 but the index is 200"),
            "{error}"
        );
        Ok(())
    });
}

#[test]
fn every_arm_of_a_long_match_is_reached() {
    macro_rules! define {
        ($($key:tt)*) => {
            #[kernel]
            fn arms(keys: &[u32], out: &mut [[u32; 2]]) {
                for i in 0..keys.len() {
                    out[i][0] = match keys[i] - 1 { $($key => $key * 3 + 1,)* _ => 7 };
                    let mut found = 5;
                    match keys[i] - 1 { $($key => found += $key + 2,)* _ => {} }
                    out[i][1] = found;
                }
            }
        };
    }
    with_numbers!(define);
    let right = Vec::from_iter((0..STEPS).map(|key| [key * 3 + 1, key + 7]).chain([[7, 5]]));
    assert_writes(arms, &successors(STEPS + 1), &right);
}

#[test]
fn early_exits_leave_an_iteration_a_loop_and_a_helper() {
    macro_rules! define {
        ($($key:tt)*) => {
            #[device]
            fn spend(mut left: u32) -> Option<u32> {
                $(let _ = $key; left = left.checked_sub(1)?;)*
                Some(left)
            }

            #[kernel]
            fn exits(keys: &[u32], out: &mut [[u32; 3]]) {
                for i in 0..keys.len() {
                    let key = keys[i] - 1;
                    let mut passed = 0;
                    for round in 0..key % 3 + 2 {
                        $(if key + round == $key { if round == 0 { continue } break } passed += 1;)*
                    }
                    out[i] = [passed, spend(key).unwrap_or(1000), 0];
                    $(if key == $key { continue })*
                    out[i][2] = 1;
                }
            }
        };
    }
    with_numbers!(define);
    assert_writes_as_cpu(exits, exits::cpu, &successors(130), 130);
}
