//! A closure runs for exactly the items that std runs it for, also those that a later adaptor drops.

use vitric::{Error, device, kernel};

use crate::compare::{assert_returns, assert_writes_as_cpu};
use crate::fusion::tasks;
use crate::harness::each_backend;

/// Folds an item into a number that tells which calls were made, in which order.
#[device]
fn seen(trace: &mut u32, item: u32) -> u32 {
    *trace = trace.wrapping_mul(31).wrapping_add(item + 1);
    item
}

/// A test of statements, each of which leaves a trace in `t`. `a`, `b` and `n` take all lengths below four.
macro_rules! traces {
    ($test:ident, |$t:ident, $a:ident, $b:ident, $n:ident| $count:literal: $($statement:stmt;)*) => {
        #[test]
        fn $test() {
            #[kernel]
            #[allow(redundant_semicolons, clippy::suspicious_map)]
            fn trace(x: &[u32], out: &mut [[u32; $count]]) {
                for (case, out) in out.iter_mut().enumerate() {
                    let ($a, $b, $n) = (&x[..case % 4], &x[..case / 4 % 4], case / 16);
                    let mut next = 0;
                    $(
                        let mut $t = 0;
                        $statement;
                        out[next] = $t;
                        next += 1;
                    )*
                    assert!(next == $count);
                }
            }
            assert_writes_as_cpu(trace, trace::cpu, &[3, 5, 7], 64);
        }
    };
}

traces! {
    going_backwards_makes_the_items_beyond_the_end, |t, a, b, n| 7:
    for _ in a.iter().map(|x| seen(&mut t, *x)).take(n).rev() {};
    for _ in a.iter().map(|x| seen(&mut t, *x)).zip(b).rev() {};
    for _ in b.iter().zip(a.iter().map(|x| seen(&mut t, *x)).enumerate()).rev() {};
    for _ in a.iter().map(|x| seen(&mut t, *x)).zip(b.iter().rev()).rev() {};
    for _ in a.iter().map(|x| seen(&mut t, *x)).zip(b).zip(0..n).rev() {};
    for _ in b.iter().zip(a.iter().map(|x| seen(&mut t, *x)).take(n).rev()) {};
    _ = a.iter().map(|x| seen(&mut t, *x)).take(n).rev().zip(b).count();
}

traces! {
    zip_asks_its_first_side_once_more_where_std_does, |t, a, b, n| 9:
    for _ in a.iter().map(|x| seen(&mut t, *x)).zip(b) {};
    for _ in a.iter().map(|x| seen(&mut t, *x)).zip(b.iter().rev()) {};
    for _ in a.iter().map(|x| seen(&mut t, *x)).zip(1..=n) {};
    for _ in a.iter().map(|x| seen(&mut t, *x)).zip(b.iter().rev()).take(n) {};
    for _ in [1, 2].into_iter().map(|x| seen(&mut t, x)).zip(b) {};
    for (x, _) in a.iter().map(|x| seen(&mut t, *x)).zip(1..=n) { if x == 5 { break } };
    _ = a.iter().map(|x| seen(&mut t, *x)).zip(b.iter().rev()).count();
    _ = a.iter().map(|x| seen(&mut t, *x)).zip(b.iter().rev().skip(1)).count();
    for _ in b.iter().zip(a.iter().map(|x| seen(&mut t, *x)).zip(1..=n)) {};
}

traces! {
    each_consumer_asks_in_its_own_way, |t, a, b, n| 6:
    _ = a.iter().map(|x| seen(&mut t, *x)).zip(1..=n).any(|(x, _)| x == 5);
    _ = a.iter().map(|x| seen(&mut t, *x)).zip(1..=n).all(|(x, _)| x != 5);
    _ = a.iter().map(|x| seen(&mut t, *x)).zip(1..=n).find(|(x, _)| *x == 5);
    _ = a.iter().map(|x| seen(&mut t, *x)).zip(1..=n).map(|(x, _)| x).filter(|x| *x > 3).max();
    _ = a.iter().map(|x| seen(&mut t, *x)).zip(1..=n).reduce(|first, _| first);
    _ = a.iter().map(|x| seen(&mut t, *x)).zip(b.iter().rev()).min_by_key(|(_, y)| **y);
}

#[test]
fn a_dropped_item_panics_before_a_parallel_loop() {
    #[kernel]
    fn quotients(a: &[u32]) -> u32 {
        a.iter().map(|x| 100 / x).take(2).rev().sum()
    }
    let mut divisors = vec![1; 100_000];
    assert_returns(quotients, &[(&divisors, 200)]);
    divisors[77_777] = 0;
    each_backend(|gpu| {
        let error = quotients(gpu, &gpu.upload(&divisors)?).unwrap_err();
        assert!(
            matches!(&error, Error::Panic { message, .. } if message.contains("divide by zero")),
            "{error}"
        );
        Ok(())
    });
}

#[test]
fn a_closure_that_cannot_be_seen_costs_nothing_and_may_be_skipped() {
    #[kernel]
    fn doubled(x: &[u32], y: &mut [u32]) {
        let doubles = x.iter().map(|x| x * 2).skip(1).step_by(2).map(|x| x + 1);
        for (x, y) in doubles.take(9).rev().zip(y) {
            *y = x;
        }
    }
    assert_writes_as_cpu(doubled, doubled::cpu, &Vec::from_iter(0..40), 7);
    assert_eq!(tasks(doubled::KERNEL), "P");
}
