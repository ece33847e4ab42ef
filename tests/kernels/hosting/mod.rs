//! Vitric inside a program that has an OpenGL context of its own.

mod keeping;
pub mod lax;
mod program;
mod sharing;
mod state;

use vitric::kernel;

#[kernel]
fn ramp(step: f32, x: &mut [f32]) {
    for (i, x) in x.iter_mut().enumerate() {
        *x = step * i as f32;
    }
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(outcome: Result<T, vitric::Error>, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.to_string().contains(words), "{error}");
}
