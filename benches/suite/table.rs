//! Prints the results, a row as soon as it is known.

use anyhow::Result;

use crate::bench::{Bench, Case, Times};

pub fn print_head(bench: &Bench) {
    println!("Milliseconds a call on {}\n", bench.gpu);
    println!(
        "{:20}{:24}{:>10}{:>10} {:6}{:>8}{:>8}",
        "case", "size", "Vitric", "peer", "", "ratio", "target"
    );
}

pub fn print_row(case: &Case, outcome: &Result<Times>) {
    print!("{:20}", case.name);
    match outcome {
        Ok(Times { size, vitric, peer }) => {
            print!("{size:24}{vitric:10.4}");
            if let Some(peer) = peer {
                let ratio = vitric / peer;
                print!("{peer:10.4} {:6}{ratio:8.2}", case.peer);
                if let Some(target) = case.target {
                    print!(
                        "{target:8.2}  {}",
                        if ratio <= target { "met" } else { "missed" }
                    );
                }
            }
            println!();
        }
        Err(error) => println!("FAILED: {error:#}"),
    }
}
