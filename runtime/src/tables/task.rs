//! [`Task`] and [`Binding`]: the public face of a shader's tables.

use std::ops::RangeInclusive;

use super::drawing::Drawing;
use super::{BindingTable, KernelTable, TaskTable};
use crate::Error;

/// One shader of a [`Kernel`](crate::Kernel): a parallel loop, or serial code between such loops.
pub struct Task {
    pub(crate) table: TaskTable,
}

/// Wraps a task's table.
pub const fn task(table: TaskTable) -> Task {
    Task { table }
}

impl Task {
    /// Whether it is a loop whose iterations run side by side.
    pub fn is_parallel(&self) -> bool {
        self.table.parallel
    }

    /// The Rust file that holds its code.
    pub fn file(&self) -> &'static str {
        self.table.source.file
    }

    /// The lines of its code in that file.
    pub fn lines(&self) -> RangeInclusive<u32> {
        self.table.source.line..=self.table.last_line
    }

    /// What the compiler did and why, each with its line. The wording is for people, and may change.
    pub fn notes(&self) -> &'static [(u32, &'static str)] {
        self.table.notes
    }

    /// The kernel's buffers that it uses, in the order of their binding points.
    pub fn bindings(&self) -> &'static [Binding] {
        self.table.bindings
    }

    pub(crate) fn drawing(&self) -> &'static Drawing {
        self.table.drawing.expect("only fragment tasks are drawn")
    }

    /// The error for a shader that the driver did not take.
    pub(crate) fn rejected(&self, kernel: &KernelTable, log: &str) -> Error {
        // Browsers differ in their limits, so only a refusal shows that one was too low.
        if cfg!(target_family = "wasm")
            && let Some((at, feature)) = self.table.drawing.and_then(|drawing| drawing.beyond_webgl)
        {
            return Error::MissingFeature {
                kernel: kernel.name,
                file: at.file.to_owned(),
                line: at.line,
                feature,
            };
        }
        let (file, line) = (self.file().to_owned(), self.table.source.line);
        Error::ShaderRejected {
            kernel: kernel.name,
            file,
            line,
            log: log.trim_end().to_owned(),
        }
    }

    pub(crate) fn storage_blocks(&self) -> u32 {
        if self.table.drawing.is_some() {
            0
        } else {
            self.bindings().len() as u32 + u32::from(self.table.uses_state)
        }
    }
}

/// A buffer as one [`Task`] sees it.
pub struct Binding {
    pub(crate) table: BindingTable,
}

/// Wraps a binding's table.
pub const fn binding(table: BindingTable) -> Binding {
    Binding { table }
}

impl Binding {
    /// The name of the kernel's parameter.
    pub fn name(&self) -> &'static str {
        self.table.name
    }

    /// What the task does with the buffer.
    pub fn access(&self) -> Access {
        self.table.access
    }

    /// The Rust type of an element.
    pub fn element(&self) -> &'static str {
        self.table.element
    }

    /// The bytes from one element to the next, which is an element's size on the host.
    pub fn stride(&self) -> u32 {
        self.table.stride
    }

    /// The name, Rust type and byte offset of each field of an element.
    pub fn fields(&self) -> &'static [(&'static str, &'static str, u32)] {
        self.table.fields
    }
}

/// What a [`Task`] does with a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Access {
    /// It only loads.
    Read,
    /// It only stores.
    Write,
    /// It loads and stores, or updates atomically.
    ReadWrite,
}
