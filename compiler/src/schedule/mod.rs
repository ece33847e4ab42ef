//! Decides which loops run in parallel, and makes that safe.

mod collapse;
mod explanations;
mod fusion;
mod groups;
mod independence_check;
mod inspector;
mod last_writer;
mod lost_cells;
mod nests;
mod old_value_checks;
mod parallelise;
mod reach_notes;
mod room_checks;
mod scans;
mod sink_checks;
#[cfg(test)]
mod tests;
mod thread_marks;
mod usize_updates;

pub use self::fusion::fuse_loops;
pub use self::parallelise::parallelise;
pub use self::reach_notes::note_reaches;
pub use self::room_checks::defer_room_checks;
pub use self::sink_checks::sink_checks;
pub use self::usize_updates::gather_usize_sums;
