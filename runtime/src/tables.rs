//! The tables that `#[kernel]` embeds in a program. Only generated code builds them.

use crate::drawing::{Drawing, Drawn};
use crate::kernel::{Access, Binding, Kernel, Task};
use crate::launch::{Halt, Launch};

/// Invocations in every work group: the most that OpenGL ES 3.1 guarantees.
pub const GROUP_SIZE: u32 = 128;

/// Words at the start of a device's state buffer that record its first panic: the site's index plus one (zero
/// while there is none), the kernel's [`Launch::kernel_id`], and the message's values.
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
    /// Evaluates what depends on arguments alone, drives outer control flow and dispatches the tasks.
    pub host: fn(&mut Launch<'_>) -> Result<(), Halt>,
    /// If a loop is marked `#[independent]`, the variant that checks it.
    pub checked: Option<&'static Kernel>,
    pub fragment: Drawn,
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
    pub needs_f64: bool,
    /// For a fragment shader, of which `glsl` is the middle.
    pub drawing: Option<&'static Drawing>,
    pub load: Load,
}

/// The most that a dispatch has to do, for drivers that end long work. Each measure is a sum of terms.
#[derive(Debug)]
pub struct Load {
    /// An invocation's passes through the bodies of loops. For a fragment shader, an iteration's.
    pub laps: &'static [Term],
    /// Its simple operations. Others, and accesses to memory, count as several.
    pub operations: &'static [Term],
    /// Those of an indirect dispatch.
    pub groups: &'static [Term],
}

/// A product. That of a loop with no known bound is `f32::MAX` alone.
#[derive(Debug)]
pub struct Term(pub f32, pub &'static [Factor]);

#[derive(Debug)]
pub enum Factor {
    /// A word of the task's uniforms.
    Uniform(usize),
    /// The length of one of the kernel's buffers.
    Len(usize),
}

/// The value of a measure for one dispatch.
pub(crate) fn measure(terms: &[Term], args: &[u32], len: &dyn Fn(usize) -> u32) -> f32 {
    let times = |product: f32, factor: &Factor| {
        let factor = match *factor {
            Factor::Uniform(word) => args[word],
            Factor::Len(buffer) => len(buffer),
        };
        (product * factor as f32).min(f32::MAX)
    };
    let product = |Term(coefficient, factors): &Term| factors.iter().fold(*coefficient, times);
    terms.iter().map(product).sum()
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
