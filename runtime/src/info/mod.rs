//! What tells one device from another. It is plain data, which the back ends fill in and the API hands out.

mod adapter;
mod backend;
mod limits;

pub use self::adapter::Adapter;
pub use self::backend::Backend;
pub use self::limits::Limits;
