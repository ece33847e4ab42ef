//! What kernels can call. It is written in the subset, so the host and the GPU run one definition.

#[doc(hidden)]
pub(crate) mod atomics;
pub mod grid;
pub mod linalg;
pub mod random;
pub mod slices;
