//! Working together with a program's own graphics code. Only these methods of the API's types know which back end
//! they need, and on any other they give an error.

#[cfg(not(target_family = "wasm"))]
mod adopt;
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod canvas;
#[cfg(not(target_family = "wasm"))]
mod sharing;

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub use self::canvas::LentContext;
#[cfg(not(target_family = "wasm"))]
pub use self::sharing::GlBuffer;
