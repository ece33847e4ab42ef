//! For each pass, where it acts and where it must not. The oracle runs every kernel here after every pass.

mod fusion;
mod groups;
mod independence_check;
mod last_writer;
mod nests;
mod old_value_checks;
mod reach_notes;
mod room_checks;
mod updates;
mod usize_updates;

use crate::ir::Kind;
use crate::testing::Stages;

fn atomics(stages: &Stages) -> usize {
    stages
        .after("parallelise")
        .count(|kind| matches!(kind, Kind::Atomic { .. }))
}

fn parallel_loops(stages: &Stages) -> usize {
    stages.after("parallelise").count(Kind::is_parallel)
}
