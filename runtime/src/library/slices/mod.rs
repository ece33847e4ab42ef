//! Scan, compaction and sort of whole slices, for kernels and for the host.
//!
//! ```
//! use vitric::slices::{compact, sort_by_key};
//!
//! /// Puts the indices of the hits first, the nearest at the front, and counts them.
//! #[vitric::kernel]
//! fn hits(distances: &[u32], order: &mut [u32]) -> usize {
//!     let mut keys = distances.to_vec();
//!     let mut all: Vec<u32> = (0..keys.len() as u32).collect();
//!     sort_by_key(&mut keys, &mut all, 32);
//!     compact(&all, order, |index| distances[*index as usize] < 100)
//! }
//!
//! let gpu = vitric::Device::new()?;
//! let mut order = gpu.zeros(4)?;
//! assert_eq!(hits(&gpu, &gpu.upload(&[70, 500, 9, 70])?, &mut order)?, 3);
//! assert_eq!(order.to_vec()?, [2, 0, 3, 0]);
//! # Ok::<(), vitric::Error>(())
//! ```
//!
//! They hold parallel loops of their own, so a kernel calls them outside its parallel loops.

mod scan;
mod sort;
mod tile;

pub use self::scan::*;
pub use self::sort::*;
