//! Everything that can go wrong, and how it is worded.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::tables::Source;
use crate::{Adapter, Backend, Limits};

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
    pub(crate) fn panic(kernel: &'static str, message: String, at: Source) -> Self {
        Self::Panic {
            kernel,
            message,
            file: at.file.to_owned(),
            line: at.line,
            column: at.column,
        }
    }

    /// Refuses a buffer of `len` elements where there is room for `max_bytes`.
    pub(crate) fn check_len(len: usize, element_size: usize, max_bytes: usize) -> Result<(), Self> {
        let max_len = max_bytes
            .checked_div(element_size)
            .unwrap_or(usize::MAX)
            .min(Limits::BUFFER_LEN);
        if len > max_len {
            Err(Self::TooLarge {
                len,
                max_len,
                element_size,
            })
        } else {
            Ok(())
        }
    }

    pub(crate) fn full(
        kernel: &'static str,
        [needed, capacity]: [u32; 2],
        file: &str,
        line: u32,
    ) -> Self {
        Self::Full {
            kernel,
            needed: needed as usize,
            capacity: capacity as usize,
            file: file.to_owned(),
            line,
        }
    }

    /// Whether a kernel's own code raised it, so that it waits for the next call that waits.
    pub(crate) fn is_from_kernel(&self) -> bool {
        matches!(self, Self::Panic { .. } | Self::Full { .. })
    }

    pub(crate) fn invalid_grid(message: String) -> Self {
        Self::InvalidGrid { message }
    }

    pub(crate) fn context_lost() -> Self {
        Self::device_lost("its context was taken away".to_owned())
    }

    pub(crate) fn device_lost(reason: String) -> Self {
        Self::DeviceLost { reason }
    }

    pub(crate) fn sharing(message: impl Into<String>) -> Self {
        Self::Sharing {
            message: message.into(),
        }
    }

    pub(crate) fn io(verb: &str, path: &Path, error: &io::Error) -> Self {
        let message = format!("cannot {verb} {}: {error}", path.display());
        Self::Io {
            path: path.to_owned(),
            kind: error.kind(),
            message,
        }
    }

    pub(crate) fn driver(message: impl Into<String>) -> Self {
        Self::Driver {
            message: message.into(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Panic {
                kernel,
                message,
                file,
                line,
                column,
            } => {
                write!(
                    f,
                    "kernel `{kernel}` panicked at {file}:{line}:{column}: {message}"
                )
            }
            Self::Full {
                kernel,
                needed,
                capacity,
                file,
                line,
            } => write!(
                f,
                "kernel `{kernel}` overfilled a pool or a list at {file}:{line}: it has room for {capacity}, and {needed} \
                 were needed; make room with `grow_to`"
            ),
            Self::Unavailable { backend, reason } => {
                write!(f, "{backend:?} did not open: {reason}")
            }
            Self::UnknownBackend { name } => {
                let choices = Backend::NAMES.map(|(name, _)| name).join(", ");
                write!(
                    f,
                    "VITRIC_BACKEND is {name:?}, which names no back end; the choices are {choices}"
                )
            }
            Self::UnknownAdapter { name, choices } if choices.is_empty() => {
                write!(
                    f,
                    "VITRIC_ADAPTER is {name:?}, but there is no adapter with a driver for OpenGL"
                )
            }
            Self::UnknownAdapter { name, choices } => write!(
                f,
                "VITRIC_ADAPTER is {name:?}, which is neither the index nor part of the name of an adapter; \
                 the choices are {}",
                choices
                    .iter()
                    .map(|adapter| format!("\"{adapter}\""))
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
            Self::TooLarge {
                len,
                max_len,
                element_size,
            } => {
                let [bytes, max_bytes] =
                    [len, max_len].map(|&len| len as u128 * *element_size as u128);
                write!(
                    f,
                    "a buffer of {len} elements ({bytes} bytes) is too large: \
                     this device allows {max_len} such elements ({max_bytes} bytes)"
                )
            }
            Self::OutOfMemory { bytes } => {
                write!(f, "out of memory: there is no room for {bytes} more bytes")
            }
            Self::IndexOutOfBounds { index, len } => {
                write!(
                    f,
                    "index out of bounds: the len is {len} but the index is {index}"
                )
            }
            Self::RangeOutOfBounds { start, end, .. } if start > end => {
                write!(f, "range starts at {start} but ends at {end}")
            }
            Self::RangeOutOfBounds { start, end, len } => {
                write!(
                    f,
                    "range out of bounds: the len is {len} but the range is {start}..{end}"
                )
            }
            Self::InvalidGrid { message } | Self::Sharing { message } => f.write_str(message),
            Self::ForeignBuffer { kernel, parameter } => write!(
                f,
                "the buffer passed to kernel `{kernel}` as `{parameter}` belongs to another device; \
                 copy it over with `to_vec` and `upload`"
            ),
            Self::TooManyBlocks {
                kernel,
                file,
                line,
                needed,
                available,
                bytes,
                max_bytes,
            } => write!(
                f,
                "the task of kernel `{kernel}` at {file}:{line} needs {needed} storage blocks, but this device has \
                 {available}, and the buffers are too large to share one ({bytes} bytes, where {max_bytes} fit); \
                 split the loop, or merge buffers into one of structs"
            ),
            Self::CannotBind {
                kernel,
                file,
                line,
                parameters,
                bytes,
                max_bytes,
                reason,
            } => write!(
                f,
                "the task of kernel `{kernel}` at {file}:{line} cannot bind `{}` at once ({bytes} bytes, where at most \
                 {max_bytes} fit): {reason}; call it on shorter views",
                parameters.join("`, `")
            ),
            Self::MissingFeature {
                kernel,
                file,
                line,
                feature,
            } => {
                write!(
                    f,
                    "the task of kernel `{kernel}` at {file}:{line} needs {feature}, which this device lacks"
                )?;
                let hint =
                    "; a float literal is an f64 unless its suffix or its use makes it an f32";
                f.write_str(if *feature == "f64" { hint } else { "" })
            }
            Self::ShaderRejected {
                kernel,
                file,
                line,
                log,
            } => {
                write!(
                    f,
                    "the driver rejected the shader for kernel `{kernel}` at {file}:{line}:\n{log}"
                )
            }
            Self::DeviceLost { reason } => {
                write!(
                    f,
                    "the device is lost, with all its buffers, as {reason}; open another"
                )
            }
            Self::NotBundled {
                kernel: Some(kernel),
                reason,
            } => {
                write!(
                    f,
                    "kernel `{kernel}` needs a shader compiled, which strict mode forbids: {reason}"
                )
            }
            Self::NotBundled {
                kernel: None,
                reason,
            } => {
                write!(
                    f,
                    "writing or resizing a buffer needs a shader compiled, which strict mode forbids: {reason}"
                )
            }
            Self::NoBinaryFormat { driver } => {
                write!(f, "the driver has no binary format for programs: {driver}")?;
                f.write_str(if driver.contains("Mesa") {
                    "; Mesa has one only while its own shader cache is on"
                } else {
                    ""
                })
            }
            Self::InvalidBundle {
                path: Some(path),
                reason,
            } => {
                write!(f, "the bundle {} cannot be used: {reason}", path.display())
            }
            Self::InvalidBundle { path: None, reason } => {
                write!(f, "the bundle cannot be used: {reason}")
            }
            Self::Io { message, .. } => f.write_str(message),
            Self::Driver { message } => write!(f, "the driver failed: {message}"),
        }
    }
}

impl std::error::Error for Error {}
