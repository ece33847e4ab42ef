//! Decides what runs where: which loops are parallel and at what price, and what falls to the host.

mod accesses;
mod collapse;
mod placement;
mod races;
mod separation;
mod tasks;
mod updates;
mod uses;

pub use races::parallelise;
pub use tasks::{Plan, Task, plan};
