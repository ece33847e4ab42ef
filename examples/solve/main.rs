//! Solves Poisson's equation by conjugate gradients, for an answer that is known. The kernel is in `solver.rs`.

#[path = "../common/cli.rs"]
#[expect(dead_code, reason = "this example writes no file")]
mod cli;
mod poisson;
mod solver;

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use vitric::random::Rng;

use poisson::Matrix;
use solver::Report;

/// Solves Poisson's equation on a square grid by conjugate gradients, and compares with the known answer
#[derive(Parser)]
struct Options {
    /// Unknowns along a side of the grid
    #[arg(long, default_value_t = 256, value_parser = clap::value_parser!(u32).range(1..=4096))]
    side: u32,
    /// The relative residual to stop at
    #[arg(long, default_value_t = 1e-6, value_parser = cli::number_in(1e-9..=0.1))]
    tolerance: f32,
    /// Give up after this many iterations
    #[arg(long, default_value_t = 20_000)]
    max_iterations: u32,
}

fn main() -> ExitCode {
    cli::exit_code(run(Options::parse()))
}

fn run(
    Options {
        side,
        tolerance,
        max_iterations,
    }: Options,
) -> Result<()> {
    let gpu = cli::open_device()?;
    let matrix = Matrix::poisson(side);
    let mut rng = Rng::new(0, 0);
    let answer = Vec::from_iter((0..side * side).map(|_| rng.f32()));

    let (
        x,
        Report {
            converged,
            iterations,
            residual,
        },
    ) = matrix
        .solve(&gpu, &matrix.times(&answer), tolerance, max_iterations)
        .with_context(|| format!("cannot solve for {side} x {side} unknowns"))?;
    ensure!(
        converged,
        "the residual is still {residual:.1e} after {iterations} iterations; raise --max-iterations"
    );

    let error = x
        .iter()
        .zip(&answer)
        .map(|(x, answer)| (x - answer).abs())
        .fold(0.0, f32::max);
    println!(
        "{} unknowns in {iterations} iterations: residual {residual:.1e}, largest error {error:.1e}",
        x.len()
    );
    Ok(())
}
