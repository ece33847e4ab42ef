//! Printers: GLSL for the shaders, and Rust for the host program.

pub mod glsl;
pub mod rust;
