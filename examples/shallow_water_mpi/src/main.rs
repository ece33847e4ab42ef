//! The `shallow_water` example, with its rows divided among MPI ranks. The exchange between them is in `strip.rs`.

#[path = "../../common/cli.rs"]
mod cli;
#[path = "../../shallow_water/options.rs"]
mod options;
#[path = "../../common/plot.rs"]
mod plot;
mod strip;
#[path = "../../shallow_water/water.rs"]
mod water;

use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use clap::Parser;
use mpi::topology::SimpleCommunicator;
use mpi::traits::Communicator;

use options::{Options, STAGES, report};
use strip::{HALO, Strip};

/// Solves the shallow water equations in a periodic square, with a strip of it on each rank of `mpirun`
#[derive(Parser)]
struct Command {
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    let options = Command::parse().options;
    let universe = mpi::initialize().expect("nothing else initialises MPI");
    let world = universe.world();

    let (ranks, least) = (world.size(), HALO * world.size() as usize);
    if usize::from(options.size) < least {
        let error = anyhow!(
            "a rank needs {HALO} rows, so {ranks} of them need a --size of at least {least}"
        );
        return if world.rank() == 0 {
            cli::exit_code(Err(error))
        } else {
            ExitCode::FAILURE
        };
    }
    if cli::exit_code(run(&world, &options).with_context(|| format!("rank {}", world.rank())))
        != ExitCode::SUCCESS
    {
        // The others would wait for this one for ever.
        world.abort(1);
    }
    ExitCode::SUCCESS
}

fn run(world: &SimpleCommunicator, options: &Options) -> Result<()> {
    let files = (world.rank() == 0)
        .then(|| options.check_files())
        .transpose()?;
    let gpu = cli::open_device()?;

    let (mut strip, mut steps) = (Strip::new(&gpu, world, options.size.into())?, 0);
    for _ in 0..STAGES {
        steps += strip.flow(options.time / STAGES as f32)?;
    }
    let Some((q, files)) = strip.gather()?.zip(files) else {
        return Ok(());
    };
    report(options.time, steps, &q);
    options.save(&gpu, &q, files)
}
