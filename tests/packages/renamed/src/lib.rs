//! The same in edition 2021, with Vitric under another name.

#![forbid(unsafe_code, unused, nonstandard_style, deprecated, future_incompatible, rust_2018_idioms, missing_docs)]
#![forbid(unreachable_pub, unused_qualifications, missing_debug_implementations, unnameable_types)]
#![forbid(clippy::all, clippy::pedantic, clippy::nursery)]
#![deny(warnings)]

use gpu as runtime;

#[path = "../../kinds.rs"]
pub mod kinds;
