//! Has `cargo test` compile and run the Rust in the README and in these pages.

#[doc = include_str!("../README.md")]
#[doc = include_str!("browser.md")]
#[doc = include_str!("debugging.md")]
#[doc = include_str!("embedding.md")]
#[doc = include_str!("fragment.md")]
#[doc = include_str!("grids.md")]
#[doc = include_str!("groups.md")]
#[doc = include_str!("guide.md")]
#[doc = include_str!("library.md")]
#[doc = include_str!("parallel-loops.md")]
#[doc = include_str!("platforms.md")]
#[doc = include_str!("profiling.md")]
#[doc = include_str!("small-devices.md")]
#[doc = include_str!("sparse.md")]
#[doc = include_str!("taichi.md")]
#[cfg(doctest)]
pub struct Pages;
