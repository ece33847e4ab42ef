//! How each error is worded.

use std::fmt;

use super::Error;
use crate::Backend;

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
            Self::UnknownAdapter { name, choices } => {
                write!(
                    f,
                    "VITRIC_ADAPTER is {name:?}, which is neither the index nor part of the name of an adapter; \
                     the choices are \"{}\"",
                    choices[0]
                )?;
                choices[1..]
                    .iter()
                    .try_for_each(|adapter| write!(f, ", \"{adapter}\""))
            }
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
