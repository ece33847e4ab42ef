//! Runs a test on the back ends that this run selects.
//!
//! Most of a test's time goes to the driver's compiler, so a plain run is a quick one. A test takes `Cpu` and the first of
//! its GL back ends that opens, llvmpipe does not optimise, and the longest tests are left out. `VITRIC_TEST_ON=all` runs
//! everything on every back end, and `VITRIC_TEST_ON=gl43,es31-least,cpu` on these three.

#[path = "splitmix.rs"]
mod splitmix;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;
use std::time::Duration;

use vitric::{Backend, Device, DeviceOptions, Error};

pub use self::splitmix::Random;
use crate::refusals::is_listed;

pub type Outcome = Result<(), Error>;

const ALL: [Backend; 5] = [
    Backend::Gl43,
    Backend::Es31,
    Backend::Gl33,
    Backend::Es30,
    Backend::Cpu,
];

fn is_quick_run() -> bool {
    std::env::var_os("VITRIC_TEST_ON").is_none()
}

/// For a test that takes some ten seconds or more on one back end.
pub fn skips_long_tests() -> bool {
    static ANNOUNCED: Once = Once::new();
    if is_quick_run() {
        ANNOUNCED.call_once(|| announce("the longest tests, which VITRIC_TEST_ON=all runs"));
    }
    is_quick_run()
}

/// Has llvmpipe compile narrow shaders and not optimise them, which is several times as quick. The loader calls it.
#[cfg(target_os = "linux")]
#[used]
// SAFETY: this section holds pointers to functions that need no argument, as this is.
#[unsafe(link_section = ".init_array")]
static COMPILE_QUICKLY: extern "C" fn() = {
    extern "C" fn compile_quickly() {
        for (name, value) in [("GALLIVM_PERF", "nopt"), ("LP_NATIVE_VECTOR_WIDTH", "128")] {
            if is_quick_run() && std::env::var_os(name).is_none() {
                // SAFETY: before `main` there is no other thread that could read the environment.
                unsafe { std::env::set_var(name, value) };
            }
        }
    }
    compile_quickly
};

/// Runs `test` on each selected GL back end and on `Cpu`.
pub fn each_backend(test: impl Fn(&Device) -> Outcome) {
    each_of(&ALL, test);
}

/// For tests that are all about what the fragment back ends refuse.
pub fn each_backend_but_fragment(test: impl Fn(&Device) -> Outcome) {
    each_of(&[Backend::Gl43, Backend::Es31, Backend::Cpu], test);
}

/// Runs `test` on each selected GL back end.
pub fn each_gl_backend(test: impl Fn(&Device) -> Outcome) {
    each_of(&ALL[..4], test);
}

/// For what concerns storage blocks and groups.
pub fn each_compute_backend(test: impl Fn(&Device) -> Outcome) {
    each_of(&[Backend::Gl43, Backend::Es31], test);
}

pub fn each_fragment_backend(test: impl Fn(&Device) -> Outcome) {
    each_of(&[Backend::Gl33, Backend::Es30], test);
}

pub fn draws_fragments(device: &Device) -> bool {
    matches!(device.backend(), Backend::Gl33 | Backend::Es30)
}

/// The back ends that may run, and for each whether it has its guarantees only.
fn selection() -> Vec<(Backend, bool)> {
    let Some(names) = std::env::var("VITRIC_TEST_ON")
        .ok()
        .filter(|names| names != "all")
    else {
        return ALL.map(|backend| (backend, false)).into();
    };
    let mut selected = Vec::new();
    for name in names.split(',').map(str::trim) {
        let (plain, is_least) = name
            .strip_suffix("-least")
            .map_or((name, false), |plain| (plain, true));
        let backend = ALL
            .into_iter()
            .find(|known| format!("{known:?}").eq_ignore_ascii_case(plain));
        let backend = backend
            .unwrap_or_else(|| panic!("VITRIC_TEST_ON has {name:?}, which is none of {ALL:?}"));
        assert!(
            selected.iter().all(|(known, _)| *known != backend),
            "VITRIC_TEST_ON has {backend:?} twice"
        );
        selected.push((backend, is_least));
    }
    selected
}

/// How this run opens `backend`. A test that needs a device of its own starts from these.
pub fn options(backend: Backend) -> DeviceOptions {
    let mut options = Device::options().backend(backend);
    if let Ok(limit) = std::env::var("VITRIC_TEST_WATCHDOG") {
        let milliseconds = limit
            .parse()
            .expect("VITRIC_TEST_WATCHDOG is in milliseconds");
        options = options.watchdog(Duration::from_millis(milliseconds));
    }
    if selection().contains(&(backend, true)) {
        options.guarantees_only(true)
    } else {
        options
    }
}

/// Runs `test` on those that are selected. One that does not open is announced, or fails the test under `CI=true`.
pub fn each_of(backends: &[Backend], test: impl Fn(&Device) -> Outcome) {
    static ANNOUNCED: [Once; 5] = [const { Once::new() }; 5];

    let mut has_run = false;
    for (backend, _) in selection() {
        if !backends.contains(&backend) || (is_quick_run() && has_run && backend != Backend::Cpu) {
            continue;
        }
        match options(backend).open() {
            Ok(gpu) => {
                run(&gpu, &test);
                has_run = true;
            }
            Err(error) => ANNOUNCED[backend as usize]
                .call_once(|| cannot_run(&format!("{error}; kernels still run on Cpu"))),
        }
    }
}

/// Each kernel and text of one kind, from what the macros' `__verify` feature wrote beside this binary as it was built.
pub fn record(kind: &str) -> std::io::Result<Vec<(String, String)>> {
    let record = std::fs::read_to_string(std::env::current_exe()?.with_extension("shaders"))?;
    let entries = record
        .split_terminator('\0')
        .filter_map(|part| part.strip_prefix(kind)?.trim_start().split_once('\n'));
    Ok(entries
        .map(|(kernel, text)| (kernel.to_owned(), text.to_owned()))
        .collect())
}

/// Runs one test of this binary, ignored or not, in a process of its own.
pub fn alone(test: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([test, "--exact", "--include-ignored", "--nocapture"]);
    command
}

pub fn assert_passes(alone: &mut Command) {
    let output = alone.output().unwrap();
    assert!(
        String::from_utf8_lossy(&output.stdout).contains(" 1 passed"),
        "{output:?}"
    );
}

/// A folder for one test's files. A run on other back ends, which may go on at the same time, gets another.
pub fn empty_folder(name: &str) -> PathBuf {
    let run = std::env::var("VITRIC_TEST_ON").unwrap_or_default();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(format!("kernels-{run}"))
        .join(name);
    _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

/// Says that part of a test is skipped, or fails it under `CI=true`.
pub fn cannot_run(why: &str) {
    assert!(!std::env::var("CI").is_ok_and(|ci| ci == "true"), "{why}");
    announce(why);
}

/// Writes past the test runner's capture, so that a passing run shows it.
fn announce(skipped: &str) {
    let _ = writeln!(std::io::stderr(), "skipped: {skipped}");
}

fn run(device: &Device, test: impl Fn(&Device) -> Outcome) {
    println!("on {device}");
    match test(device).and_then(|()| device.sync()) {
        Ok(()) => {}
        Err(Error::MissingFeature {
            kernel,
            file,
            feature,
            ..
        }) if draws_fragments(device) && is_listed(kernel, &file, feature) => {
            println!("`{kernel}` is refused, as listed");
        }
        Err(error) => panic!("on {device}: {error}"),
    }
}
