//! Decides what runs where: which loops are parallel and at what price, and what falls to the host.

mod accesses;
mod ahead;
mod batches;
mod collapse;
mod elections;
mod footprint;
mod fusion;
mod gates;
mod groups;
mod judge;
mod merging;
mod placement;
mod prefixes;
mod promises;
mod races;
mod rehearsal;
mod rounds;
mod separation;
mod shadows;
mod stencils;
mod tasks;
mod tickets;
mod updates;
mod uses;

pub use batches::batch_rounds;
pub use footprint::Footprint;
pub use fusion::fuse_loops;
pub use placement::Placement;
pub use races::as_reductions;
pub use races::parallelise;
pub use shadows::{allocate, each, extent};
pub use tasks::{Plan, Task, plan};
