//! Times the expansion of `#[kernel]` and `#[device]` as users' builds do it, and how that grows with the code.

#[path = "build_time/programs.rs"]
mod programs;
#[path = "build_time/rustc.rs"]
mod rustc;

use anyhow::Result;
use clap::Parser;

use rustc::Rustc;

const MPM99_TARGET_MS: f64 = 150.0;
/// For ten times the code.
const GROWTH_TARGET: f64 = 12.0;

/// What is measured, its size at 1x, and what writes the program for a size.
type Family = (&'static str, usize, fn(usize) -> String);

const FAMILIES: &[Family] = &[
    ("kernel, statements in a loop", 40, programs::long_loop),
    (
        "kernel, statements in a nest",
        9,
        programs::statements_in_nest,
    ),
    ("kernel, chained indices", 10, programs::chained_indices),
    ("kernel, terms of a sum", 70, programs::long_sum),
    ("kernel, checks and exits", 30, programs::many_checks),
    ("match, numbers", 50, programs::match_on_numbers),
    ("match, variants", 50, programs::match_on_variants),
    ("kernel, parallel loops", 10, programs::many_loops),
    ("module, functions", 20, programs::wide_module),
    (
        "diamonds in a module, depth",
        5,
        programs::diamonds_in_module,
    ),
    ("diamonds as items, depth", 5, programs::diamonds_as_items),
];

/// Times the expansion of Vitric's macros, in milliseconds of CPU time
#[derive(Parser)]
struct Options {
    /// Report the least of this many runs
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let rustc = Rustc::with_debug_vitric(Options::parse().runs)?;
    let start = rustc.milliseconds("empty", programs::EMPTY)?;
    let time =
        |name: &str, program: &str| rustc.milliseconds(name, program).map(|total| total - start);
    let verdict = |value: f64, target: f64| if value <= target { "met" } else { "MISSED" };

    println!(
        "CPU time of `rustc --emit=dep-info`, less the {start:.0} ms that it takes for an empty crate\n"
    );
    let mpm99 = time("mpm99", &programs::mpm99())?;
    println!(
        "mpm99: {mpm99:.0} ms; target {MPM99_TARGET_MS} ms {}\n",
        verdict(mpm99, MPM99_TARGET_MS)
    );

    println!(
        "{:<30} {:>9} {:>8} {:>8} {:>6}  target {GROWTH_TARGET}",
        "", "sizes", "1x, ms", "10x, ms", "ratio"
    );
    for (index, (name, size, program)) in FAMILIES.iter().copied().enumerate() {
        let small = time(&format!("row{index}_1x"), &program(size))?;
        let large = time(&format!("row{index}_10x"), &program(10 * size))?;
        let (sizes, ratio) = (format!("{size}, {}", 10 * size), large / small);
        println!(
            "{name:<30} {sizes:>9} {small:>8.0} {large:>8.0} {ratio:>6.1}  {}",
            verdict(ratio, GROWTH_TARGET)
        );
    }
    Ok(())
}
