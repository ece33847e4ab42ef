//! The tables that `#[kernel]` embeds in a program. Only generated code builds them.

pub(crate) mod drawing;
mod load;
mod task;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use self::drawing::Drawing;
pub(crate) use self::load::measure;
pub use self::load::{Factor, Load, Resumable, Term};
pub use self::task::{Access, Binding, Task, binding, task};
use crate::Error;

/// Invocations in every work group: the most that OpenGL ES 3.1 guarantees.
pub const GROUP_SIZE: u32 = 128;

/// Words at the start of a device's state buffer that record its first panic: the site's index plus one (zero
/// while there is none), the kernel's id, and the message's values.
pub const PANIC_WORDS: u32 = 32;

/// A place in Rust source.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub file: &'static str,
    pub line: u32,
    pub column: u32,
}

#[derive(Debug)]
pub struct KernelTable {
    pub name: &'static str,
    pub source: Source,
    /// The names of the slices among the arguments, in order, and then those of the scratch buffers.
    pub buffers: &'static [&'static str],
    pub tasks: &'static [Task],
    pub sites: &'static [Site],
    /// Size of the state buffer that the tasks need, the panic record included. Nothing in it outlives a call.
    pub state_words: u32,
    pub id: KernelId,
}

/// One of a kernel's shaders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ShaderId {
    pub(crate) task: usize,
    pub(crate) is_resumable: bool,
}

/// Where a kernel keeps its id, which it gets at its first use.
#[derive(Debug)]
pub struct KernelId(OnceLock<u32>);

impl KernelId {
    pub const fn unassigned() -> Self {
        Self(OnceLock::new())
    }
}

impl KernelTable {
    /// A small number that no other kernel of the process has, by which devices find their programs.
    #[inline]
    pub(crate) fn id(&self) -> u32 {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        *self
            .id
            .0
            .get_or_init(|| NEXT.fetch_add(1, Ordering::Relaxed))
    }

    #[inline]
    pub(crate) fn shader(&self, id: ShaderId) -> &'static Task {
        let plain = &self.tasks[id.task];
        match plain.table.resumable {
            Some(resumable) if id.is_resumable => &resumable.task,
            _ => plain,
        }
    }

    /// The most that any of its tasks binds.
    pub(crate) fn storage_blocks(&self) -> u32 {
        self.tasks
            .iter()
            .map(Task::storage_blocks)
            .max()
            .unwrap_or(0)
    }

    /// What all its tasks together do with a buffer, if any binds it.
    pub(crate) fn access(&self, buffer: usize) -> Option<Access> {
        let bindings = self
            .tasks
            .iter()
            .flat_map(Task::bindings)
            .filter(|binding| binding.table.buffer == buffer);
        bindings
            .map(Binding::access)
            .reduce(|all, next| if all == next { all } else { Access::ReadWrite })
    }

    /// The error for a panic at `site`.
    pub(crate) fn panic(&self, site: usize, words: &[u32]) -> Error {
        let site = &self.sites[site];
        match words.first_chunk().filter(|_| site.is_full) {
            Some(counts) => Error::full(self.name, *counts, site.source.file, site.source.line),
            None => self.panic_at(site.source, (site.message)(words)),
        }
    }

    pub(crate) fn panic_at(&self, at: Source, message: String) -> Error {
        Error::Panic {
            kernel: self.name,
            message,
            file: at.file.to_owned(),
            line: at.line,
            column: at.column,
        }
    }
}

#[derive(Debug)]
pub struct TaskTable {
    pub parallel: bool,
    /// Where the task's code starts, and the line on which it ends.
    pub source: Source,
    pub last_line: u32,
    /// What the compiler did and why, each with its line.
    pub notes: &'static [(u32, &'static str)],
    /// The shader, less the `#version` line and the device's `#define`s.
    pub glsl: &'static str,
    /// The position in it of each `[` that follows a buffer's name, for when that buffer is split.
    pub subscripts: &'static [u32],
    /// The buffers, at binding points 0, 1, ...
    pub bindings: &'static [Binding],
    /// Whether the state buffer is bound, at the binding point after the last buffer's.
    pub uses_state: bool,
    /// The memory that a group shares.
    pub shared_words: u32,
    pub needs_f64: bool,
    /// For a fragment shader, of which `glsl` is the middle.
    pub drawing: Option<&'static Drawing>,
    pub load: Load,
    /// If its loops may be too long for some driver.
    pub resumable: Option<&'static Resumable>,
}

#[derive(Debug)]
pub struct BindingTable {
    pub name: &'static str,
    /// Index among the kernel's buffers.
    pub buffer: usize,
    pub access: Access,
    /// The element's Rust type, its size in bytes, and each field's name, type and byte offset.
    pub element: &'static str,
    pub stride: u32,
    pub fields: &'static [(&'static str, &'static str, u32)],
    /// Whether an element has scalars of 8 or 16 bits.
    pub has_narrow_scalars: bool,
}

/// Somewhere a kernel can panic or print.
#[derive(Debug)]
pub struct Site {
    /// Formats the message from so many words.
    pub message: fn(&[u32]) -> String,
    pub words: usize,
    pub to_stderr: bool,
    /// Whether it raises `Error::Full`, from what was needed and the capacity.
    pub is_full: bool,
    pub source: Source,
}

impl Site {
    pub(crate) fn print(&self, words: &[u32]) {
        match (self.to_stderr, (self.message)(words)) {
            (true, text) => eprint!("{text}"),
            (false, text) => print!("{text}"),
        }
    }
}
