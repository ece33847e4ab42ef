//! Singular value and polar decompositions of 2 x 2 and 3 x 3 matrices, for kernels and for the host.
//!
//! ```
//! use vitric::glam::{Mat2, Vec2};
//! use vitric::linalg::svd2;
//!
//! #[vitric::kernel]
//! fn greatest_stretch(deformations: &[Mat2]) -> f32 {
//!     deformations.iter().map(|m| svd2(*m).values.x).fold(0.0, f32::max)
//! }
//!
//! let gpu = vitric::Device::new()?;
//! let deformations = gpu.upload(&[Mat2::IDENTITY, Mat2::from_scale_angle(Vec2::new(0.5, 3.0), 1.0)])?;
//! assert!((greatest_stretch(&gpu, &deformations)? - 3.0).abs() < 1e-5);
//! # Ok::<(), vitric::Error>(())
//! ```
//!
//! The orthogonal factors are always rotations, as elasticity wants them. If a matrix mirrors, its smallest singular
//! value is negative instead.
//!
//! A matrix may have any rank and any scale at which its singular values are finite. Errors are relative to the
//! largest singular value. Where several factors are right, as for repeated values, back ends may choose differently.
//! NaN and infinity give unspecified values, and no panic.

// Items are marked one by one, so that a kernel's build carries only those that it uses.
mod scale;
mod three;
mod two;

// Imports by name would also be listed in the documentation, for the sake of the hidden macros of the same names.
pub use self::three::*;
pub use self::two::*;
