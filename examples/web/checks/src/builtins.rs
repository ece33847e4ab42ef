//! The tests of literals and built-ins in `tests/kernels`, run on WebGL2.
//!
//! Those of glam's types are left out. They are built from the same operations, and some take SwiftShader minutes to compile.

use js_sys::{Array, Function, Object};
use wasm_bindgen::prelude::*;
use web_sys::console;

/// There is no test runner here, so each test is an export of the module.
macro_rules! test {
    (fn $name:ident() $body:block) => {
        #[unsafe(export_name = concat!(module_path!(), "::", stringify!($name)))]
        extern "C" fn $name() $body
    };
}

#[macro_use]
#[path = "../../../../tests/kernels/builtins/agree.rs"]
mod agree;

#[path = "../../../../tests/kernels/builtins/bounds.rs"]
mod bounds;
#[path = "../../../../tests/kernels/builtins/conversions.rs"]
mod conversions;
#[path = "../../../../tests/kernels/builtins/floats.rs"]
mod floats;
#[path = "../../../../tests/kernels/builtins/inputs.rs"]
#[expect(dead_code, reason = "WebGL has no f64")]
mod inputs;
#[path = "../../../../tests/kernels/builtins/integers.rs"]
mod integers;
#[path = "../../../../tests/kernels/builtins/literals.rs"]
mod literals;
#[path = "../../../../tests/kernels/builtins/precise.rs"]
mod precise;
#[path = "../../../../tests/kernels/builtins/webgl_limits.rs"]
mod webgl_limits;

/// SwiftShader takes minutes to compile each of these, which have dozens of 64-bit products or quotients in one shader.
const TOO_SLOW: [&str; 2] = ["_64::values", "::signed_64::division"];

/// Nothing can stand between Vitric and a browser.
fn lax(_: impl Fn(&vitric::Device) -> crate::Outcome) {}

pub fn run_all() {
    let mut count = 0;
    for export in Object::entries(wasm_bindgen::exports().unchecked_ref()) {
        let export = Array::from(&export);
        let name = export.get(0).as_string().unwrap();
        if name.starts_with(module_path!()) && !TOO_SLOW.iter().any(|end| name.ends_with(end)) {
            Function::from(export.get(1)).call0(&JsValue::NULL).unwrap();
            console::log_1(&format!("passed {name}").into());
            count += 1;
        }
    }
    assert!(count > 50, "only {count} tests were exported");
}
