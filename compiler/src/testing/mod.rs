//! Compiles a source text without rustc, for the tests of passes and for the fuzzer.
//!
//! ```text
//! let stages = Stages::of("#[kernel] fn k(a: &mut [f32]) { for x in a.iter_mut() { *x += 1.0; } }");
//! assert!(stages.acts("parallelise"));
//! assert_eq!(stages.after("parallelise").count(Kind::is_parallel), 1, "{}", stages.after("parallelise"));
//! assert!(stages.shaders()[0].contains("void main()"));
//! ```
//!
//! A source is a file of items as a user writes it: `#[kernel]` and `#[device]` items, modules and `use`s, also of
//! `vitric::{grid, linalg, random, slices}`. If it has no `#[kernel]`, its last function is taken for one, and all its
//! other items for `#[device]` ones. glam's types need no import. Nothing checks that the source is valid Rust.
//!
//! A pass goes by its name in `pipeline/passes.rs`. Before them all stands `"irgen"`, and after them `"split"`, and then
//! `"make_resumable"` if its tasks have loops, and `"place_barriers"` if it has groups. A name means the pass on the way
//! to compute shaders if there is one, and `"fragment/promote_elements"` asks for the other.
//!
//! # The oracle
//!
//! It interprets the kernel after every pass, and names the first that changes what it does or brings in a race.
//!
//! ```text
//! let stages = assert_sound(source);                      // on arguments that are drawn from the signature
//! let arguments = stages.arguments(0).value("width", 200).len("m", 800).scalars("at", [3, 1, 2]);
//! assert_eq!(stages.assert_sound_on(&arguments), Verdict::Returns { ran_groups: true });
//! let verdict: Result<Verdict, Unsound> = stages.check(&arguments);       // the same without a panic
//! ```
//!
//! `stage.code().run(&arguments.inputs(), settings)` runs one stage, and gives its buffers, result, lines and first race.

mod arguments;
mod containers;
mod names;
mod oracle;
mod rounds;
mod seeding;
mod sources;
mod stage;
mod stages;
#[cfg(test)]
mod tests;

pub use self::arguments::{Arguments, Bits, Number, Parameter};
pub use self::oracle::{Unsound, Verdict, assert_sound};
pub use self::sources::Sources;
pub use self::stage::Stage;
pub use self::stages::Stages;
pub use crate::pipeline::Branch;
pub use crate::{
    ir::MessageKind,
    ir::interpreter,
    types::{Scalar, Ty},
};

/// The front end recurses as deeply as the source nests, and has more stack for that under rustc than in a test.
#[cfg(test)]
pub fn on_rustcs_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    // rustc has 8 MiB, and needs some itself.
    const STACK: usize = 7 << 20;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK);
        thread.spawn_scoped(scope, work).unwrap().join().unwrap()
    })
}
