//! Values in the messages of panics, and printing.

use vitric::glam::Vec2;
use vitric::{Backend, Device, Error, device, kernel};

use crate::harness::{alone, each_backend, each_compute_backend, each_gl_backend};

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Hit {
    Miss,
    At { distance: f32, side: Side },
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Side(i8, Option<[u64; 2]>);

#[kernel]
fn complain(a: &[f32]) {
    for (i, &x) in a.iter().enumerate() {
        let hit = if x == 3.0 {
            Hit::At {
                distance: x,
                side: Side(-1, Some([1 << 40, 2])),
            }
        } else {
            Hit::Miss
        };
        assert!(
            x != 1.0,
            "{{{x:>6.2}}} at {i}, {} and {0:?} {name:#x}",
            Vec2::splat(x),
            name = a.len()
        );
        assert_ne!(x as u8, 2);
        assert_eq!(hit, Hit::Miss, "ray {i}");
        debug_assert!(x != 4.0);
        if x == 5.0 {
            unreachable!("{:?}", (x as i64 - 9, x > 0.0));
        }
    }
}

#[test]
fn a_panic_says_what_rust_would() {
    let message =
        |gpu: &Device, x| match complain(gpu, &gpu.upload(&[0.0, x])?).and_then(|()| gpu.sync()) {
            Err(Error::Panic { message, line, .. }) => Ok(Some((message, line))),
            other => other.map(|()| None),
        };
    let host = Device::open(Backend::Cpu).unwrap();
    assert_eq!(
        message(&host, 1.0).unwrap().unwrap().0,
        "{  1.00} at 1, [1, 1] and Vec2(1.0, 1.0) 0x2"
    );
    each_gl_backend(|gpu| {
        for x in [0.0, 1.0, 2.0, 3.0, 4.0, 5.0] {
            assert_eq!(message(gpu, x)?, message(&host, x)?);
        }
        Ok(())
    });
}

#[device]
fn traced(x: u32) -> u32 {
    println!("> traced {x:03}");
    x
}

#[kernel]
fn talk(a: &[u32]) {
    println!("> {} items", a.len());
    for (i, &x) in a.iter().enumerate() {
        if x > 1 && traced(x) > 2 {
            eprintln!("> {i}: {:?}", Some(x as f32 / 2.0));
        }
    }
    println!("> first {}", a[0]);
    assert!(a[0] == 0);
}

/// Prints only when the test below runs it.
#[test]
fn talker() {
    if std::env::var_os("TALK").is_some() {
        let gpu = Device::new().unwrap();
        assert!(
            talk(&gpu, &gpu.upload(&[1, 2, 3]).unwrap())
                .and_then(|()| gpu.sync())
                .is_err()
        );
    }
}

#[test]
fn printed_lines_arrive_also_before_a_panic() {
    each_backend(|gpu| {
        let mut test = alone("messages::talker");
        let output = test
            .arg("--quiet")
            .env("TALK", "1")
            .env("VITRIC_BACKEND", format!("{:?}", gpu.backend()))
            .output()
            .unwrap();
        let lines = |bytes: &[u8]| {
            Vec::from_iter(
                String::from_utf8_lossy(bytes)
                    .lines()
                    .filter_map(|line| Some(line.strip_prefix("> ")?.to_owned())),
            )
        };
        let mut printed = lines(&output.stdout);
        printed[1..3].sort();
        assert_eq!(printed, ["3 items", "traced 002", "traced 003", "first 1"]);
        assert_eq!(lines(&output.stderr), ["2: Some(1.5)"]);
        assert!(output.status.success());
        Ok(())
    });
}

#[kernel]
fn flood(n: u32) {
    for _ in 0..n {
        print!("");
    }
}

#[test]
fn printing_too_much_is_an_error_and_not_a_silent_loss() {
    each_compute_backend(|gpu| {
        flood(gpu, 1 << 20).and_then(|()| gpu.sync())?;
        let error = flood(gpu, (1 << 20) + 1)
            .and_then(|()| gpu.sync())
            .unwrap_err();
        assert!(error.to_string().contains("prints more than"), "{error}");
        Ok(())
    });
}
