//! What the tests that are shared with `tests/kernels` expect of its harness.

#[path = "../../../../tests/kernels/splitmix.rs"]
mod splitmix;

use vitric::{Device, Error};

pub use self::each_backend as each_gl_backend;
pub use self::splitmix::Random;
use crate::{Outcome, element};

/// Runs `test` on WebGL2, unless it needs `f64`.
pub fn each_backend(test: impl Fn(&Device) -> Outcome) {
    thread_local!(static GPU: Device = Device::from_canvas(&element("canvas")).unwrap());
    match GPU.with(|gpu| test(gpu).and_then(|()| gpu.sync())) {
        Ok(()) | Err(Error::MissingFeature { feature: "f64", .. }) => {}
        Err(error) => panic!("{error}"),
    }
}
