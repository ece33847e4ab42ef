//! Solves Poisson's equation by multigrid, and shows how fast it converges. The kernel is in `problem.rs`.

#[path = "../common/cli.rs"]
#[expect(dead_code, reason = "no option is a float")]
mod cli;
#[path = "../common/plot.rs"]
mod plot;
mod problem;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use ndarray_npy::WritableElement;
use vitric::Device;
use vitric::grid::Real;

use problem::{Problem, cycle};

/// Solves Poisson's equation for u = cos(3πx) cos(3πy) by multigrid, and shows how the residual and the error fall
#[derive(Parser)]
struct Options {
    /// Cells along a side of the finest grid; the table of errors halves that down to 16
    #[arg(long, default_value_t = 512, value_parser = clap::value_parser!(u16).range(16..=8192))]
    size: u16,
    /// Multigrid cycles on each grid
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=100))]
    cycles: u32,
    /// Compute in f32, also on a device that has f64
    #[arg(long)]
    single: bool,
    /// Where to save a PNG of the solution
    #[arg(short, long, default_value = "poisson.png")]
    out: PathBuf,
    /// Where to save it for NumPy, indexed by [x, y]
    #[arg(long, default_value = "poisson.npy")]
    npy: PathBuf,
}

fn main() -> ExitCode {
    cli::exit_code(run(Options::parse()))
}

fn run(options: Options) -> Result<()> {
    ensure!(
        options.out != options.npy,
        "--out and --npy name the same file"
    );
    let (picture, array) = (
        cli::Output::check(&options.out)?,
        cli::Output::check(&options.npy)?,
    );
    let gpu = cli::open_device()?;
    let (png, npy) = match gpu.limits().has_f64() && !options.single {
        true => study::<f64>(&gpu, &options, cycle)?,
        false => study::<f32>(&gpu, &options, cycle)?,
    };
    picture.save(&png)?;
    array.save(&npy)
}

/// An instance of the kernel.
type Cycle<T> = fn(&Device, &mut Problem<T>) -> Result<f32, vitric::Error>;

/// Prints both tables, and returns the finest solution as a PNG and as an array.
fn study<T>(gpu: &Device, options: &Options, cycle: Cycle<T>) -> Result<(Vec<u8>, Vec<u8>)>
where
    T: Real + WritableElement,
{
    let size = usize::from(options.size);
    let mut finest = Problem::new(gpu, size)?;
    println!(
        "{size} x {size} cells in {}\n\ncycle  residual",
        std::any::type_name::<T>()
    );
    for number in 1..=options.cycles {
        println!("{number:5}  {:.2e}", cycle(gpu, &mut finest)?);
    }

    println!("\n size  largest error  order");
    let mut finer = (size, finest.largest_error()?);
    println!("{size:5}  {:.2e}", finer.1);
    for side in (1..)
        .map(|halvings| size >> halvings)
        .take_while(|side| *side >= 16)
    {
        let mut problem = Problem::new(gpu, side)?;
        for _ in 0..options.cycles {
            cycle(gpu, &mut problem)?;
        }
        let error = problem.largest_error()?;
        let order = (error / finer.1).log(finer.0 as f64 / side as f64);
        println!("{side:5}  {:<13}  {order:.2}", format!("{error:.2e}"));
        finer = (side, error);
    }
    Ok((
        plot::png(&finest.u, colorous::RED_BLUE)?,
        plot::npy(&finest.u)?,
    ))
}
