//! The built-in constants and methods agree with std's and glam's, on the device and where the host evaluates them.
//!
//! `examples/web/checks/src/builtins.rs` runs the modules for scalars in a browser, with a `test!` of its own.

macro_rules! test {
    ($function:item) => {
        #[test]
        $function
    };
}

#[macro_use]
mod agree;

mod bounds;
mod conversions;
mod doubles;
mod floats;
mod inputs;
mod integers;
mod literals;
mod matrices;
mod panics;
mod precise;
mod quats;
mod vectors;
mod webgl_limits;

#[cfg(target_os = "linux")]
use crate::hosting::lax::each_lax_driver as lax;

#[cfg(not(target_os = "linux"))]
fn lax(_: impl Fn(&vitric::Device) -> crate::harness::Outcome) {
    crate::harness::cannot_run("the lax driver needs EGL");
}
