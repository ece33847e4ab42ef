//! Nothing shows of the code past a failed check, though the host and later tasks do not wait for it.
#![allow(clippy::needless_range_loop, reason = "kernels loop over indices")]

use vitric::{Backend, Device, Error, View, device, kernel};

use crate::fusion::{agreed, assert_panic};
use crate::harness::{Outcome, alone, draws_fragments, each_backend, each_gl_backend};

type Kernel = fn(&Device, usize, &View<u32>, &mut View<u32>) -> Outcome;

/// Runs a kernel on `n`, `input` and the middle four of 64 ones. Asserts that it panics as on `Cpu`, and that the other
/// ones stay.
#[track_caller]
fn assert_stops(gpu: &Device, kernel: Kernel, n: usize, input: &[u32], text: &str) {
    let outcome = agreed(gpu, |gpu| {
        let mut all = gpu.upload(&[1; 64])?;
        let input = gpu.upload(input)?;
        let call = kernel(gpu, n, &input, all.slice_mut(30..34)?);
        let outcome = call.and_then(|()| gpu.sync());
        let mut others = all.to_vec()?;
        others.drain(30..34);
        assert_eq!(others, [1; 60]);
        outcome
    });
    assert_panic(outcome, text);
}

/// A kernel as a [`Kernel`].
macro_rules! call {
    ($kernel:ident) => {
        |gpu, n, x, y| $kernel(gpu, n, x, y)
    };
}

#[test]
fn the_host_leaves_its_loops() {
    #[kernel]
    fn rounds(n: usize, x: &[u32], y: &mut [u32]) {
        assert!(x[0] > 0 && n > 0, "no rounds");
        #[serial]
        for _ in 0..n - 1 {
            y.iter_mut().for_each(|y| *y ^= 2);
        }
    }
    #[kernel]
    fn steps(n: usize, x: &[u32], y: &mut [u32]) {
        for &least in x {
            assert!(n >= least as usize, "too short");
        }
        let mut time = 0;
        while time < 100 {
            time += n;
            y.iter_mut().for_each(|y| *y ^= 2);
        }
    }
    #[device]
    fn halvings(mut n: usize) -> u32 {
        let mut count = 0u32;
        while n != 1 {
            n /= 2;
            count = count.wrapping_add(1);
        }
        count
    }
    #[kernel]
    fn by_itself(n: usize, x: &[u32], y: &mut [u32]) {
        assert!(n >= x[0] as usize, "too small");
        y[0] = halvings(n);
    }
    each_backend(|gpu| {
        assert_stops(gpu, call!(rounds), 0, &[1], "no rounds");
        assert_stops(gpu, call!(steps), 0, &[1], "too short");
        assert_stops(gpu, call!(by_itself), 0, &[1], "too small");
        Ok(())
    });
}

#[test]
fn a_size_that_has_wrapped_around_is_neither_allocated_nor_run() {
    #[kernel]
    fn allocates(n: usize, x: &[u32], y: &mut [u32]) {
        assert!(x[0] > 0 && n > 0, "nothing to keep");
        let kept = vec![[3u32; 4]; n - 1];
        y[0] = kept[x[0] as usize][0];
    }
    #[kernel]
    fn counts(n: usize, x: &[u32], y: &mut [u32]) {
        assert!(x[0] > 0 && n > 0 && n <= y.len(), "no room");
        for i in 0..n - 1 {
            y[i] = 7;
        }
    }
    each_backend(|gpu| {
        assert_stops(gpu, call!(allocates), 0, &[1], "nothing to keep");
        assert_stops(gpu, call!(counts), 0, &[1], "no room");
        // The check is also all that keeps this loop within its view.
        assert_stops(gpu, call!(counts), 20, &[1], "no room");
        Ok(())
    });
}

#[test]
fn the_first_panic_is_the_one_reported() {
    #[kernel]
    fn three(n: usize, x: &[u32], y: &mut [u32]) {
        assert!(x[0] > 0, "first");
        assert!(n > 0, "second");
        for y in y.iter_mut() {
            assert!(*y > x[0], "third");
        }
        assert!(n > 1, "fourth");
    }
    each_backend(|gpu| {
        assert_stops(gpu, call!(three), 0, &[0], "first");
        assert_stops(gpu, call!(three), 0, &[1], "second");
        assert_stops(gpu, call!(three), 1, &[1], "third");
        Ok(())
    });
}

#[test]
fn no_task_writes_outside_its_view() {
    #[kernel]
    fn stores(_n: usize, x: &[u32], y: &mut [u32]) {
        let start = x[0] as usize;
        for i in 0..1 {
            y[start + i] = 7;
        }
    }
    #[kernel]
    fn scatters(n: usize, x: &[u32], y: &mut [u32]) {
        assert!(x[0] == 0 && n < 2 && y.len() == 4, "no room");
        for &key in x {
            y[n + key as usize % 2] = key;
        }
    }
    #[kernel]
    fn updates(n: usize, x: &[u32], y: &mut [u32]) {
        assert!(x[0] == 0 && n < 2 && y.len() == 4, "no room");
        for &key in x {
            y[n + key as usize % 2] += 5;
        }
    }
    #[kernel]
    fn in_order(n: usize, x: &[u32], y: &mut [u32]) {
        assert!(x[0] == 0 && n < y.len(), "no room");
        y.fill(2);
        y[n] = 7;
    }
    each_backend(|gpu| {
        assert_stops(
            gpu,
            call!(stores),
            0,
            &[8],
            "the len is 4 but the index is 8",
        );
        assert_stops(gpu, call!(scatters), 9, &[0, 3], "no room");
        assert_stops(gpu, call!(updates), 9, &[0, 3], "no room");
        assert_stops(gpu, call!(in_order), 9, &[0], "no room");
        Ok(())
    });
}

/// Groups run these iterations in several pieces, and the store in the last has no check of its own.
#[test]
fn a_thread_that_has_panicked_makes_no_later_store() {
    #[kernel]
    fn segmented(n: usize, x: &[u32], y: &mut [u32]) {
        for row in 0..8 {
            assert!(x[row] == 0 && row < y.len(), "no room");
            let mut sum = 0;
            for column in 0..n {
                sum += x[row * n + column];
            }
            y[row] = sum;
        }
    }
    #[kernel]
    fn tiled(n: usize, x: &[u32], y: &mut [u32]) {
        for i in 0..64 {
            assert!(x[i] == 0 && i < y.len(), "no room");
            let mut mean = 0;
            for j in 0..n {
                mean = (mean + x[j]) / 2;
            }
            y[i] = mean;
        }
    }
    assert!(segmented::KERNEL.to_string().contains("threads share"));
    assert!(tiled::KERNEL.to_string().contains("and stages"));
    each_backend(|gpu| {
        assert_stops(gpu, call!(segmented), 8, &[0; 64], "no room");
        assert_stops(gpu, call!(tiled), 32, &[0; 64], "no room");
        Ok(())
    });
}

#[device]
fn positive(n: usize) -> usize {
    assert!(n > 0);
    n
}

#[kernel]
fn between_the_two_sides(n: usize, x: &[u32], y: &mut [u32]) {
    println!("> device {}", x[0]);
    let n = positive(n);
    assert!(x[0] > 0);
    println!("> host {n}");
    for y in y.iter_mut() {
        assert!(*y < x[0]);
    }
    println!("> device again {}", x[0]);
    println!("> host again");
}

#[kernel]
fn in_an_ordered_loop(n: usize, x: &[u32], y: &mut [u32]) {
    #[serial]
    for i in 0..n {
        println!("> round {i} of {}", x[0]);
        y[i] = 2;
    }
}

/// Only its last iteration fails. On the fragment back ends the first takes several rounds.
#[kernel]
fn in_a_parallel_loop(n: usize, x: &[u32], y: &mut [u32]) {
    for i in 0..n {
        if i % 1000 == 0 {
            #[serial]
            for line in 0..x[0] {
                println!("> line {i:05} {line:02}");
            }
        }
        assert!(i + 1 < n || y[0] == 0);
    }
}

/// Which iteration stores last is found by a loop before this one.
#[kernel]
fn in_a_scatter(n: usize, x: &[u32], y: &mut [u32]) {
    for i in 0..n {
        println!("> line {i}");
        y[i * x[0] as usize] = i as u32;
    }
}

/// The last group has a thread that fails.
#[kernel]
fn in_groups(n: usize, x: &[u32], y: &mut [u32]) {
    #[groups]
    for group in 0..n {
        println!("> line {group:03} before");
        let mut total = 0;
        let mut starts = [0; 200];
        #[threads]
        for t in 0..200 {
            if t % 2 == 1 {
                continue;
            }
            assert!(group + 1 < n || t != 150 || y[0] == 0);
            starts[t] = total;
            total += x[0];
        }
        while total > starts[100] {
            println!("> line {group:03} after {total}");
            total -= 30;
        }
    }
}

/// Prints only when the test below runs it.
#[test]
fn talker() -> Result<(), Error> {
    if std::env::var_os("TALK").is_none() {
        return Ok(());
    }
    let gpu = Device::new()?;
    let cases: [(Kernel, usize, u32); 7] = [
        (call!(between_the_two_sides), 0, 5),
        (call!(between_the_two_sides), 1, 0),
        (call!(between_the_two_sides), 1, 1),
        (call!(in_an_ordered_loop), 9, 0),
        (call!(in_a_parallel_loop), 9000, 40),
        (call!(in_a_scatter), 3, 2),
        (call!(between_the_two_sides), 1, 2),
    ];
    for (kernel, n, x) in cases {
        let input = gpu.upload(&[x])?;
        let mut output = gpu.upload(&[1; 4])?;
        let call = kernel(&gpu, n, &input, &mut output);
        println!("> fails: {}", call.and_then(|()| gpu.sync()).is_err());
    }
    // Kernels behind a panic that only the device knows of.
    let (input, mut output) = (gpu.upload(&[1])?, gpu.upload(&[0; 4])?);
    for (kernel, ..) in &cases[3..] {
        crate::queued::fail(&gpu, &input)?;
        kernel(&gpu, 2, &input, &mut output)?;
        println!("> fails: {}", gpu.sync().is_err());
    }
    if !draws_fragments(&gpu) {
        let call = in_groups(&gpu, 100, &gpu.upload(&[1])?, &mut gpu.upload(&[1])?);
        println!("> fails: {}", call.and_then(|()| gpu.sync()).is_err());
    }
    Ok(())
}

#[test]
fn exactly_the_lines_before_a_panic_are_printed() {
    let lines = |backend: Backend| {
        let mut test = alone("after_panics::talker");
        test.arg("--quiet").env("TALK", "1");
        let output = test.env("VITRIC_BACKEND", format!("{backend:?}")).output();
        let output = String::from_utf8(output.unwrap().stdout).unwrap();
        let lines = output.lines().filter_map(|line| line.strip_prefix("> "));
        let mut lines = Vec::from_iter(lines.map(str::to_owned));
        // Those of a parallel loop come in any order.
        let parallel = lines.split_mut(|line| !line.starts_with("line"));
        parallel.for_each(<[String]>::sort);
        lines
    };
    let right = lines(Backend::Cpu);
    assert_eq!(
        right[..4],
        ["device 5", "fails: true", "device 0", "fails: true"]
    );
    let without_groups = 2 + 2 + 3 + 6 + 361 + 4 + 5 + 4;
    assert_eq!(right.len(), without_groups + 99 * 3 + 2);
    each_gl_backend(|gpu| {
        let len = if draws_fragments(gpu) {
            without_groups
        } else {
            right.len()
        };
        assert_eq!(lines(gpu.backend()), right[..len]);
        Ok(())
    });
}
