//! [`Error`]: everything that can go wrong.

mod constructors;
mod wording;

use std::io;
use std::path::PathBuf;

use crate::{Adapter, Backend};

/// Why a call failed. The device stays usable after all but [`DeviceLost`](Self::DeviceLost).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// A kernel panicked. If it has no result, this comes from the next call that waits for the device.
    #[non_exhaustive]
    Panic {
        /// The kernel's name.
        kernel: &'static str,
        /// What Rust says for this panic.
        message: String,
        /// The Rust file that holds the failing code.
        file: String,
        /// The line in that file, from 1.
        line: u32,
        /// The column in that line, from 1.
        column: u32,
    },
    /// A kernel needed more blocks than a paged field has, or more room than a list. It is delivered as a panic is.
    #[non_exhaustive]
    Full {
        /// The kernel's name.
        kernel: &'static str,
        /// The blocks or elements that were needed, at least to the end of the loop that ran out.
        needed: usize,
        /// Those that there was room for.
        capacity: usize,
        /// The Rust file that holds a write to it, or the read at which the kernel stopped.
        file: String,
        /// The line in that file, from 1.
        line: u32,
    },
    /// A back end did not open.
    #[non_exhaustive]
    Unavailable {
        /// The one that was tried.
        backend: Backend,
        /// What stood in its way.
        reason: String,
    },
    /// `VITRIC_BACKEND` names no back end.
    #[non_exhaustive]
    UnknownBackend {
        /// The variable's value.
        name: String,
    },
    /// `VITRIC_ADAPTER` names no adapter.
    #[non_exhaustive]
    UnknownAdapter {
        /// The variable's value.
        name: String,
        /// The adapters that there are.
        choices: Vec<Adapter>,
    },
    /// A buffer would be larger than the device allows.
    #[non_exhaustive]
    TooLarge {
        /// The number of elements asked for.
        len: usize,
        /// The most elements of this size that a buffer can have.
        max_len: usize,
        /// An element's size in bytes.
        element_size: usize,
    },
    /// The device or the host has no room for an allocation.
    #[non_exhaustive]
    OutOfMemory {
        /// The size asked for.
        bytes: usize,
    },
    /// An index lies outside a buffer or view.
    #[non_exhaustive]
    IndexOutOfBounds {
        /// The index asked for.
        index: usize,
        /// The length of the buffer or view.
        len: usize,
    },
    /// A range is reversed, or reaches outside a buffer or view.
    #[non_exhaustive]
    RangeOutOfBounds {
        /// The first index asked for.
        start: usize,
        /// The index after the last one, or `usize::MAX` if that overflows.
        end: usize,
        /// The length of the buffer or view.
        len: usize,
    },
    /// A field cannot be made on this grid, or have this boundary or shape.
    #[non_exhaustive]
    InvalidGrid {
        /// What is wrong.
        message: String,
    },
    /// A kernel was given a buffer that another device made.
    #[non_exhaustive]
    ForeignBuffer {
        /// The kernel's name.
        kernel: &'static str,
        /// The parameter that got the buffer.
        parameter: &'static str,
    },
    /// A task binds more buffers than the device can, and the kernel's buffers are too large to be copied into one.
    #[non_exhaustive]
    TooManyBlocks {
        /// The kernel's name.
        kernel: &'static str,
        /// The Rust file that holds the task.
        file: String,
        /// The line on which the task starts.
        line: u32,
        /// The storage blocks that the task needs.
        needed: u32,
        /// The storage blocks that the device has.
        available: u32,
        /// The bytes that the buffers take together.
        bytes: usize,
        /// The bytes that one block holds.
        max_bytes: usize,
    },
    /// A task cannot reach all of the buffers that are split over several storage blocks. No task of the kernel has
    /// run, unless one of those buffers is the kernel's own scratch.
    #[non_exhaustive]
    CannotBind {
        /// The kernel's name.
        kernel: &'static str,
        /// The Rust file that holds the task.
        file: String,
        /// The line on which the task starts.
        line: u32,
        /// The parameters that got those buffers, and the names of such scratch.
        parameters: Box<[&'static str]>,
        /// The bytes that they hold together.
        bytes: usize,
        /// The most bytes that the task has room for. Fewer do not fit either if they leave blocks partly unused.
        max_bytes: usize,
        /// What sets that limit.
        reason: String,
    },
    /// A task needs something that the device lacks. No task of the kernel has run.
    #[non_exhaustive]
    MissingFeature {
        /// The kernel's name.
        kernel: &'static str,
        /// The Rust file that holds the task.
        file: String,
        /// The line on which the task starts.
        line: u32,
        /// What it needs, such as `f64`.
        feature: &'static str,
    },
    /// The driver did not compile or link a task's shader.
    #[non_exhaustive]
    ShaderRejected {
        /// The kernel's name.
        kernel: &'static str,
        /// The Rust file that holds the task.
        file: String,
        /// The line on which the task starts.
        line: u32,
        /// What the driver said.
        log: String,
    },
    /// A [strict](crate::DeviceOptions::strict) device would have had to compile a shader.
    #[non_exhaustive]
    NotBundled {
        /// The kernel's name, or `None` for the shader that writes and resizes buffers on a fragment back end.
        kernel: Option<&'static str>,
        /// Why there was no binary for it.
        reason: String,
    },
    /// The driver cannot save programs, so no [`Bundle`](crate::Bundle) can be made for it.
    #[non_exhaustive]
    NoBinaryFormat {
        /// What the driver calls itself.
        driver: String,
    },
    /// Some bytes are not a [`Bundle`](crate::Bundle) that can be used.
    #[non_exhaustive]
    InvalidBundle {
        /// Their file, if they have one.
        path: Option<PathBuf>,
        /// What is wrong with them.
        reason: String,
    },
    /// A file could not be read or written.
    #[non_exhaustive]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// The kind of the system's error.
        kind: io::ErrorKind,
        /// What failed, and what the system said.
        message: String,
    },
    /// The browser or the driver has taken the context away, or the driver has failed in the middle of queued work. The
    /// contents of all buffers are gone, and every later call gives this error: open another device.
    #[non_exhaustive]
    DeviceLost {
        /// What happened.
        reason: String,
    },
    /// A context, a GL buffer or a texture cannot be shared with the program in the way that was asked for.
    #[non_exhaustive]
    Sharing {
        /// What is wrong.
        message: String,
    },
    /// The driver failed in some other way.
    #[non_exhaustive]
    Driver {
        /// What failed, and in the middle of what.
        message: String,
    },
}

impl Error {
    /// Whether a kernel's own code raised it, so that it waits for the next call that waits.
    pub(crate) fn is_from_kernel(&self) -> bool {
        matches!(self, Self::Panic { .. } | Self::Full { .. })
    }
}

impl std::error::Error for Error {}
