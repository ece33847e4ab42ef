//! Fields that store only their active cells.
//!
//! `directory` keeps track of blocks and bits, `field` puts the elements beside it, and `host` has what kernels do not
//! run.

mod directory;
mod field;
mod host;
mod intrinsics;
mod storage;

pub use self::field::*;
pub use self::host::Usage;
pub use self::storage::*;
