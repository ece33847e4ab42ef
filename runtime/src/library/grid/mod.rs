//! Fields on regular grids of 1 to 3 dimensions, dense or sparse, with neighbours, boundaries and multigrid.
//!
//! ```
//! use vitric::grid::{Boundary, Field, Grid, Side};
//!
//! #[vitric::kernel]
//! fn diffuse(old: &Field<f32, 2>, new: &mut Field<f32, 2>) {
//!     for c in old.cells() {
//!         new[c] = 0.25 * (old[c + [1, 0]] + old[c - [1, 0]] + old[c + [0, 1]] + old[c - [0, 1]]);
//!     }
//! }
//!
//! let gpu = vitric::Device::new()?;
//! let mut old = Field::new(&gpu, Grid::new([30, 20]))?;
//! old.set_boundary(Side::Left, Boundary::Dirichlet(100.0))?;
//! let mut new = old.try_clone()?;
//! diffuse(&gpu, &old, &mut new)?;
//! assert_eq!((new[[0, 7]], new[[1, 7]]), (50.0, 0.0));
//! # Ok::<(), vitric::Error>(())
//! ```

// What kernels run is marked #[device], so the host and the GPU share one definition of it. The compiler's part is in
// `intrinsics`. The other files are for the host alone.
mod boundary;
mod field;
mod geometry;
mod host;
mod intrinsics;
mod lanes;
mod levels;
mod list;
mod mirror;
mod multigrid;
#[cfg(feature = "ndarray")]
mod ndarray;
mod points;
mod sheet;
mod sparse;

pub use self::boundary::{Boundary, Side};
pub use self::field::*;
pub use self::geometry::*;
pub use self::levels::*;
pub use self::list::*;
pub use self::mirror::Transfers;
pub use self::multigrid::*;
pub use self::points::*;
pub use self::sparse::*;
#[doc(no_inline)]
pub use crate::Element;
