//! Loads and stores of 8- and 16-bit scalars, which share a GPU's 32-bit words.

mod branches;
mod clusters;
mod coarsening;
mod neighbours;
mod streams;
mod windows;

pub use self::branches::join_stores;
pub use self::coarsening::coarsen_narrow_stores;
pub use self::neighbours::merge_neighbours;
