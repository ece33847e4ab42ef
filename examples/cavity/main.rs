//! The steady flow in a square cavity under a moving lid. The kernels are in `flow.rs`.

#[path = "../common/cli.rs"]
mod cli;
mod flow;
#[path = "../common/plot.rs"]
mod plot;
mod report;
mod steady;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use vitric::grid::Field;

/// Finds the steady flow in the unit square under a lid that moves at speed 1
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
struct Options {
    /// The Reynolds number, which is one over the viscosity
    #[arg(long, default_value_t = 1000.0, value_parser = cli::number_in(0.01..=5000.0))]
    re: f32,
    /// Cells along a side: at least √Re, and twice that for an error under 0.02
    // Beyond 2,048, the steps of a viscous flow change it by less than `f32` can hold.
    #[arg(long, default_value_t = 128, value_parser = clap::value_parser!(u16).range(8..=2048))]
    size: u16,
    /// Where to save u on the vertical centre line and v on the horizontal one
    #[arg(long)]
    csv: Option<PathBuf>,
    /// Where to save the stream function at the cells' centres, for NumPy
    #[arg(long)]
    npy: Option<PathBuf>,
    /// Where to save a PNG of the speed and the streamlines [default: cavity.png, if nothing else is saved]
    #[arg(short, long)]
    out: Option<PathBuf>,
}

fn main() -> ExitCode {
    cli::exit_code(run(Options::parse()))
}

fn run(
    Options {
        re,
        size,
        csv,
        npy,
        out,
    }: Options,
) -> Result<()> {
    let out = out.or_else(|| (csv.is_none() && npy.is_none()).then(|| "cavity.png".into()));
    let [csv, npy, out] =
        [&csv, &npy, &out].map(|path| path.as_deref().map(cli::Output::check).transpose());
    let (csv, npy, out) = (csv?, npy?, out?);
    let gpu = cli::open_device()?;

    let cavity = steady::solve(&gpu, re, size.into())?;
    let enough = (2.0 * re.sqrt()).ceil();
    if f32::from(size) < enough {
        eprintln!("warning: so few cells can be off by up to 0.08; --size {enough} is within 0.02");
    }

    let velocity = cavity.velocity.fetch()?;
    let stream = report::stream_function(&gpu, velocity)?;
    println!(
        "the main vortex carries {:.4}",
        -stream.to_vec()?.into_iter().fold(0.0, f32::min)
    );
    if let Some(csv) = csv {
        csv.save(report::centre_lines(velocity).as_bytes())?;
    }
    if let Some(npy) = npy {
        npy.save(&plot::npy(&Field::from_fn(&gpu, velocity.grid(), |at| {
            stream.sample(at)
        })?)?)?;
    }
    if let Some(out) = out {
        out.save(&plot::png(
            &report::picture(&gpu, velocity, &stream)?,
            colorous::MAGMA,
        )?)?;
    }
    Ok(())
}
