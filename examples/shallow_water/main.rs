//! A hump of water falls, and its waves meet across periodic sides. The kernel is in `water.rs`.

#[path = "../common/cli.rs"]
mod cli;
mod options;
#[path = "../common/plot.rs"]
mod plot;
mod water;

use std::process::ExitCode;

use clap::Parser;

use options::{Options, STAGES, report};
use water::Water;

/// Solves the shallow water equations in a periodic square, and saves the depth as a picture and as an array
#[derive(Parser)]
struct Command {
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    cli::exit_code(run(Command::parse().options))
}

fn run(options: Options) -> anyhow::Result<()> {
    let files = options.check_files()?;
    let gpu = cli::open_device()?;

    let mut water = Water::new(&gpu, water::basin(options.size.into()), water::hump)?;
    let (interval, mut steps) = (options.time / STAGES as f32, 0);
    for stage in 1..=STAGES {
        steps += water::flow(&gpu, &mut water, interval)?;
        report(stage as f32 * interval, steps, water.q.as_slice()?);
    }
    options.save(&gpu, water.q.as_slice()?, files)
}
