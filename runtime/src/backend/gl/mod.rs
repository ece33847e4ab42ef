//! The back ends on OpenGL: one with compute shaders, and one with fragment shaders.

pub(crate) mod compute;
pub(crate) mod context;
pub(crate) mod driver;
pub(crate) mod fragment;
