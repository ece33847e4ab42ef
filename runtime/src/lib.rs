//! Ordinary Rust functions as GPU kernels, compiled to GLSL while `cargo build` runs.
//!
//! Mark a function with [`#[kernel]`](macro@kernel), open a [`Device`], put data in [`Buffer`]s and call the function.
//! On every [`Backend`] it computes what the Rust computes on the CPU, or gives an [`Error`].
//!
//! ```
//! let gpu = vitric::Device::new()?;
//! let mut squares = gpu.upload(&[0, 1, 4, 0])?;
//! squares.set(3, 9)?;
//! assert_eq!(squares.slice(2..)?.to_vec()?, [4, 9]);
//! # Ok::<(), vitric::Error>(())
//! ```

// Each layer calls only those below it:
//
//     buffer, device, kernel, launch  ->  backend (compute | cpu)  ->  gl  ->  context
mod backend;
mod buffer;
#[doc(hidden)]
mod confirm;
mod context;
mod device;
mod error;
mod gl;
mod kernel;
mod launch;
mod padding;
#[doc(hidden)]
mod tables;

pub use vitric_macros::{device, kernel};
pub use {bytemuck, glam};

pub use crate::backend::Backend;
pub use crate::buffer::{Buffer, View};
pub use crate::device::{Device, Limits};
pub use crate::error::Error;
pub use crate::kernel::{Access, Binding, Kernel, Task};

/// What generated code calls. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use vitric_macros::compile;

    pub use crate::__vitric_unmarked as unmarked;
    pub use crate::buffer::{Argument, argument, host_slice, host_slice_mut};
    pub use crate::confirm::{
        Constant, Constants, Unit, dense_argument, has_type, is_dense, is_function, is_glam, is_pod, unbuilt,
    };
    pub use crate::kernel::{binding, kernel, task};
    pub use crate::launch::{Halt, Launch, Pack, Packer, Unpacker, Value, launch, run_on_host};
    pub use crate::padding::check_no_padding;
    pub use crate::tables::{BindingTable, GROUP_SIZE, KernelTable, PANIC_WORDS, PanicSite, Source, TaskTable};
}
