//! Short ways to make the errors that many places raise.

use std::io;
use std::path::Path;

use super::Error;
use crate::Limits;

impl Error {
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
