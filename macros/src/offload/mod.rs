//! Decides what runs where: which loops are parallel and at what price, and what falls to the host.

mod accesses;
mod collapse;
mod elections;
mod groups;
mod judge;
mod placement;
mod promises;
mod races;
mod separation;
mod shadows;
mod tasks;
mod tickets;
mod updates;
mod uses;

pub use placement::Placement;
pub use races::as_reductions;
pub use races::parallelise;
pub use shadows::{allocate, extent};
pub use tasks::{Plan, Task, plan};
