//! The profiler: its totals, its report, its trace and its environment variables.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use vitric::{Backend, Device, Error, Timing, kernel};

use crate::harness::{Outcome, alone, assert_passes, each_backend, empty_folder, options};

const LINE: u32 = line!() + 2;
#[kernel]
fn two_loops(x: &[f32], y: &mut [f32], z: &mut [u8]) {
    for i in 0..y.len() {
        y[i] += x[i];
    }
    for i in 0..z.len() {
        z[i] = z[i].wrapping_add(1);
    }
}

#[kernel]
fn größe(rounds: u32, x: &mut [u32]) {
    for x in x {
        for _ in 0..rounds {
            *x = (*x ^ *x >> 7).wrapping_mul(0x9e37_79b9) | 1;
        }
    }
}

fn has_clock(gpu: &Device) -> bool {
    !matches!(gpu.backend(), Backend::Es31 | Backend::Es30)
        || gpu
            .limits()
            .extensions()
            .contains(&"GL_EXT_disjoint_timer_query")
}

fn each_profiled(test: impl Fn(&Device) -> Outcome) {
    each_backend(|gpu| test(&options(gpu.backend()).profile(true).open()?));
}

#[test]
fn calls_and_bytes_are_counted_by_line_and_taken_once() {
    each_profiled(|gpu| {
        let (x, mut y, mut z) = (gpu.zeros(1000)?, gpu.zeros(1000)?, gpu.zeros(7)?);
        two_loops(gpu, &x, &mut y, &mut z)?;
        two_loops(gpu, x.slice(..20)?, y.slice_mut(5..15)?, &mut z)?;
        let profile = gpu.take_profile()?;

        let row = |timing: &Timing| {
            (
                timing
                    .task()
                    .map_or(timing.kernel().line(), |task| *task.lines().start()),
                timing.calls(),
                timing.bytes(),
            )
        };
        let mut rows = Vec::from_iter(profile.timings().iter().map(row));
        rows.sort();
        let (first, second) = (4 * (1020 + 2 * 1010), 2 * 2 * 7);
        match gpu.backend() {
            Backend::Cpu => assert_eq!(rows, [(LINE, 2, first + second)]),
            _ => assert_eq!(rows, [(LINE + 1, 2, first), (LINE + 4, 2, second)]),
        }
        let report = profile.to_string();
        assert!(
            report.starts_with(&format!("Profile of {gpu}\n")),
            "{report}"
        );
        assert!(
            rows.iter()
                .all(|(line, ..)| report.contains(&format!(", {}:{line}", file!()))),
            "{report}"
        );
        let why = if has_clock(gpu) {
            "nothing has run"
        } else {
            "this OpenGL ES device lacks GL_EXT_disjoint_timer_query"
        };
        assert_eq!(
            gpu.take_profile()?.to_string(),
            format!("Profile of {gpu}: {why}")
        );
        Ok(())
    });
}

#[test]
fn times_agree_with_the_wall_clock_and_the_longest_is_first() {
    // Here other tests' devices would keep it waiting.
    assert_passes(&mut alone("profile::compare_with_the_wall_clock"));
}

#[test]
#[ignore = "another test runs it, in a process of its own"]
fn compare_with_the_wall_clock() {
    each_profiled(|gpu| {
        let (mut x, empty, mut y, mut z) =
            (gpu.zeros(128)?, gpu.zeros(1)?, gpu.zeros(1)?, gpu.zeros(1)?);
        // Grow the work until it dwarfs the overheads. The first round also compiles the shaders.
        for round in 0.. {
            let start = Instant::now();
            two_loops(gpu, &empty, &mut y, &mut z)?;
            größe(gpu, 10_000, &mut x)?;
            let (profile, wall) = (gpu.take_profile()?, start.elapsed());
            let longest = &profile.timings()[0];
            let Some(time) = longest.time() else {
                assert!(
                    profile.to_string().contains("There are no times: this"),
                    "{profile}"
                );
                break;
            };
            assert!(time <= wall, "{wall:?}\n{profile}");
            // On a busy machine the short kernel may be held up in one round, but not in all.
            let dwarfs_all = time > Duration::from_millis(20) && time > wall * 3 / 4;
            if round > 0 && dwarfs_all && longest.kernel().name() == "größe" {
                break;
            }
            assert!(wall < Duration::from_secs(5), "{wall:?}\n{profile}");
            x.resize(2 * x.len())?;
        }
        Ok(())
    });
}

#[test]
fn every_call_of_a_long_run_is_in_the_trace_in_order() {
    each_profiled(|gpu| {
        let mut x = gpu.zeros(3)?;
        (0..1000).try_for_each(|_| größe(gpu, 1, &mut x))?;
        let (profile, mut text) = (gpu.take_profile()?, Vec::new());
        profile.write_trace(&mut text).unwrap();
        let trace: Value = serde_json::from_slice(&text).unwrap();
        if !has_clock(gpu) {
            assert_eq!(
                (profile.timings()[0].calls(), profile.timings()[0].time()),
                (1000, None)
            );
            assert_eq!(
                trace["traceEvents"].as_array().map(Vec::len),
                Some(1),
                "only the track has no time"
            );
            return Ok(());
        }
        let about = json!({ "format": "vitric-trace", "version": 1, "device": gpu.to_string(), "omittedCalls": 0 });
        assert_eq!(trace["otherData"], about);

        let (track, events) = trace["traceEvents"]
            .as_array()
            .unwrap()
            .split_first()
            .unwrap();
        assert_eq!(
            [&track["ph"], &track["name"], &track["args"]["name"]],
            ["M", "thread_name", &gpu.to_string()]
        );
        assert_eq!((events.len(), profile.timings()[0].calls()), (1000, 1000));
        let line = größe::KERNEL.line() + u32::from(gpu.backend() != Backend::Cpu);
        let (mut now, mut total) = (0, 0);
        for event in events {
            assert_eq!(
                [&event["ph"], &event["name"]],
                ["X", &format!("größe:{line}")]
            );
            assert_eq!(
                event["args"],
                json!({ "file": file!(), "line": line, "bytes": 24 })
            );
            let [start, duration] =
                ["ts", "dur"].map(|key| (1e3 * event[key].as_f64().unwrap()).round() as u64);
            assert!(start >= now, "events on one track may not overlap");
            (now, total) = (start + duration, total + duration);
        }
        assert_eq!(
            profile.timings()[0].time(),
            Some(Duration::from_nanos(total))
        );
        Ok(())
    });
}

#[test]
fn taking_a_profile_leaves_a_panic_to_the_next_wait() {
    #[kernel]
    fn poke(x: &mut [u32]) {
        x[x[0] as usize] = 1;
    }

    each_profiled(|gpu| {
        poke(gpu, &mut gpu.upload(&[9])?)?;
        assert_eq!(gpu.take_profile()?.timings()[0].calls(), 1);
        assert!(matches!(gpu.sync(), Err(Error::Panic { .. })));
        Ok(())
    });
}

#[test]
fn a_device_that_does_not_profile_says_so() {
    each_backend(|gpu| {
        let gpu = options(gpu.backend()).profile(false).open()?;
        größe(&gpu, 1, &mut gpu.zeros(1)?)?;
        let profile = gpu.take_profile()?;
        assert!(
            profile.timings().is_empty() && profile.to_string().contains("profiling is off"),
            "{profile}"
        );
        Ok(())
    });
}

/// What a new process with these environment variables writes to standard error.
fn errors_with(variables: &[(&str, &str)]) -> String {
    let output = alone("profile::run_three_devices")
        .env_remove("VITRIC_PROFILE")
        .env_remove("VITRIC_TRACE")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
#[ignore = "other tests run it, in a process of its own"]
fn run_three_devices() -> Outcome {
    for calls in [0, 1, 2] {
        let gpu = Device::new()?;
        (0..calls).try_for_each(|_| größe(&gpu, 1, &mut gpu.zeros(1)?))?;
    }
    Ok(())
}

#[test]
fn the_environment_asks_for_a_report() {
    assert_eq!(
        errors_with(&[("VITRIC_PROFILE", "1")])
            .matches("  größe, ")
            .count(),
        2
    );
    assert!(!errors_with(&[("VITRIC_PROFILE", "0"), ("VITRIC_TRACE", "")]).contains("Profile"));
}

#[test]
fn the_environment_asks_for_a_trace_of_each_device() {
    let directory = empty_folder("traces").join("missing");
    let path = directory.join("run.json");
    let run = || errors_with(&[("VITRIC_TRACE", path.to_str().unwrap())]);
    assert!(run().contains(&format!(
        "VITRIC_TRACE: {} could not be written: ",
        path.display()
    )));

    std::fs::create_dir_all(&directory).unwrap();
    assert!(!run().contains("Profile"));
    for (name, calls) in [("run.json", 1), ("run-2.json", 2)] {
        let trace: Value =
            serde_json::from_slice(&std::fs::read(directory.join(name)).unwrap()).unwrap();
        assert_eq!(trace["traceEvents"].as_array().unwrap().len(), 1 + calls);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn without_timer_queries_es_counts_calls_and_says_why() {
    each_backend(|gpu| {
        if gpu.backend() == Backend::Es31 && gpu.to_string().contains("llvmpipe") {
            let hidden = ("MESA_EXTENSION_OVERRIDE", "-GL_EXT_disjoint_timer_query");
            let report =
                errors_with(&[("VITRIC_PROFILE", "1"), ("VITRIC_BACKEND", "es31"), hidden]);
            assert!(
                report
                    .contains("no times: this OpenGL ES device lacks GL_EXT_disjoint_timer_query."),
                "{report}"
            );
        }
        Ok(())
    });
}
