//! Times what comes before mpm99's first substep is done, with a bundle and without, each time in a new process whose
//! driver has nothing cached. In the same way it times the first call of a loop with 6 and with 60 reductions.

#[allow(dead_code, reason = "only the first substep is run")]
#[path = "../examples/mpm99/materials.rs"]
mod materials;
#[path = "../examples/common/mpm.rs"]
mod mpm;
#[path = "startup/reductions.rs"]
mod reductions;

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Result, ensure};
use vitric::bytemuck::Zeroable;
use vitric::{Bundle, Device};

use materials::{substep, three_blocks};
use mpm::{Node, SIDE};

const RUNS: usize = 5;
/// For ten times the reductions.
const GROWTH_TARGET: f64 = 12.0;
/// How a run gets its programs: each at its first use, all by `warm`, or in either way from a bundle, in strict mode.
const WAYS: [&str; 4] = ["serial", "warmed", "bundle", "bundle-warmed"];
const COLUMNS: [&str; 6] = ["open", "read", "upload", "warm", "substep", "all but open"];

fn main() -> Result<()> {
    match &Vec::from_iter(env::args())[1..] {
        [flag, way, _] if flag == "--child" && reductions::WAYS.contains(&way.as_str()) => {
            reductions::run(way)
        }
        [flag, way, file] if flag == "--child" => run(way, file.as_ref()),
        _ => {
            let folder = env::temp_dir().join(format!("vitric-startup-{}", std::process::id()));
            fs::create_dir(&folder)?;
            let outcome = compare(&folder);
            fs::remove_dir_all(&folder)?;
            outcome
        }
    }
}

fn compare(folder: &Path) -> Result<()> {
    let (gpu, file) = (Device::new()?, folder.join("mpm99.bundle"));
    gpu.warm(&[substep::KERNEL])?;
    let bundle = gpu.bundle()?;
    bundle.save(&file)?;
    println!(
        "Median milliseconds on {gpu}; {} programs in {} bytes\n",
        bundle.len(),
        bundle.to_bytes().len()
    );
    println!(
        "{:14}{}",
        "",
        COLUMNS.map(|name| format!("{name:>14}")).concat()
    );
    for way in WAYS {
        let medians = medians(way, &file, folder)?.into_iter();
        let row = String::from_iter(medians.map(|median| format!("{median:14.2}")));
        println!("{way:14}{row}");
    }

    let [few, many] = reductions::WAYS.map(|way| medians(way, &file, folder));
    let [few, many] = [few?[0], many?[0]];
    let ratio = many / few;
    let verdict = if ratio <= GROWTH_TARGET {
        "met"
    } else {
        "MISSED"
    };
    println!(
        "\nFirst call with 6 reductions: {few:.0} ms; with 60: {many:.0} ms; ratio {ratio:.1}; target {GROWTH_TARGET} {verdict}"
    );
    Ok(())
}

/// The median of each number that the runs print.
fn medians(way: &str, file: &Path, folder: &Path) -> Result<Vec<f64>> {
    let runs = (0..RUNS).map(|run| spawn(way, file, &folder.join(format!("{way}-{run}"))));
    let mut runs = runs.collect::<Result<Vec<_>>>()?;
    Ok(Vec::from_iter((0..runs[0].len()).map(|column| {
        runs.sort_by(|a, b| a[column].total_cmp(&b[column]));
        runs[RUNS / 2][column]
    })))
}

/// Mesa has no binary format with its cache off, so it gets an empty one.
fn spawn(way: &str, file: &Path, empty_cache: &Path) -> Result<Vec<f64>> {
    let mut child = Command::new(env::current_exe()?);
    child
        .args(["--child", way])
        .arg(file)
        .env_remove("VITRIC_CACHE");
    let output = child
        .env("__GL_SHADER_DISK_CACHE", "0")
        .env("MESA_SHADER_CACHE_DIR", empty_cache)
        .output()?;
    ensure!(
        output.status.success(),
        "{way}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?
        .split_whitespace()
        .map(str::parse)
        .collect::<Result<_, _>>()?)
}

/// Prints a number for each of the [`COLUMNS`].
fn run(way: &str, file: &Path) -> Result<()> {
    let (mut expected, mut expected_matter) = three_blocks(3000);
    let mut last = Instant::now();
    let mut lap = || {
        1e3 * std::mem::replace(&mut last, Instant::now())
            .elapsed()
            .as_secs_f64()
    };

    let bundle = if way.starts_with("bundle") {
        Bundle::load(file)?
    } else {
        Bundle::new()
    };
    let read = lap();
    // SAFETY: the parent process has just made the file, in a folder of its own.
    let gpu = unsafe { Device::options().bundle(bundle) }
        .strict(way.starts_with("bundle"))
        .open()?;
    let open = lap();
    let (mut particles, mut matter) = (gpu.upload(&expected)?, gpu.upload(&expected_matter)?);
    let mut grid = gpu.zeros(SIDE * SIDE)?;
    let upload = lap();
    if way.ends_with("warmed") {
        gpu.warm(&[substep::KERNEL])?;
    }
    let warm = lap();
    substep(&gpu, &mut particles, &mut matter, &mut grid)?;
    gpu.sync()?;
    let first = lap();

    // The substep gives each particle a speed of 0.005.
    substep::cpu(
        &mut expected,
        &mut expected_matter,
        &mut vec![Node::zeroed(); SIDE * SIDE],
    );
    for (found, expected) in particles.to_vec()?.iter().zip(expected) {
        let is_right = found.at.abs_diff_eq(expected.at, 1e-6)
            && found.velocity.abs_diff_eq(expected.velocity, 1e-5);
        ensure!(
            is_right,
            "the particle at {} moves at {}, not {}",
            found.at,
            found.velocity,
            expected.velocity
        );
    }
    println!(
        "{open} {read} {upload} {warm} {first} {}",
        read + upload + warm + first
    );
    Ok(())
}
