//! A kernel, printed for people.

use std::fmt;

use super::{Drawn, Kernel};
use crate::tables::GROUP_SIZE;
use crate::{Access, Backend, Binding, Task};

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "kernel `{}` at {}:{}",
            self.name(),
            self.file(),
            self.line()
        )?;
        if self.tasks().is_empty() {
            return writeln!(f, "  has no tasks: the host computes all of it");
        }
        if !matches!(self.drawn, Drawn::Itself) {
            let blocks = self.storage_blocks();
            let plural = if blocks == 1 { "" } else { "s" };
            let f64 = if self.needs_f64() { " with f64" } else { "" };
            writeln!(
                f,
                "  needs compute shaders{f64}, groups of {GROUP_SIZE} invocations and {blocks} storage block{plural}"
            )?;
        }
        for (index, task) in self.tasks().iter().enumerate() {
            write_notes(f, index, task)?;
            write_shader(f, task)?;
        }
        match self.drawn {
            Drawn::Other(drawn) => {
                writeln!(f, "\nwith fragment shaders:")?;
                drawn
                    .tasks()
                    .iter()
                    .enumerate()
                    .try_for_each(|(index, task)| write_notes(f, index, task))
            }
            Drawn::Refused(at, feature) => {
                writeln!(
                    f,
                    "\nno fragment shaders: {}:{} needs {feature}",
                    at.file, at.line
                )
            }
            Drawn::Itself | Drawn::Absent => Ok(()),
        }
    }
}

fn write_notes(f: &mut fmt::Formatter<'_>, index: usize, task: &Task) -> fmt::Result {
    let kind = if task.is_parallel() {
        "parallel"
    } else {
        "serial"
    };
    write!(f, "\ntask {index}: {kind}, {}:", task.file())?;
    match task.lines().into_inner() {
        (first, last) if first < last => writeln!(f, "{first}-{last}")?,
        (first, _) => writeln!(f, "{first}")?,
    }
    task.notes()
        .iter()
        .try_for_each(|(line, note)| writeln!(f, "  line {line}: {note}"))
}

/// Of a fragment shader, only the part that is the task's own.
fn write_shader(f: &mut fmt::Formatter<'_>, task: &Task) -> fmt::Result {
    for (point, binding) in task.bindings().iter().enumerate() {
        write_binding(f, point, binding)?;
    }
    if task.table.uses_state {
        writeln!(
            f,
            "  binding {}: the device's state, for panics and values between tasks",
            task.bindings().len()
        )?;
    }
    writeln!(f)?;
    for line in task
        .glsl(Backend::Gl43)
        .as_deref()
        .unwrap_or(task.table.glsl)
        .lines()
    {
        writeln!(f, "{}{line}", if line.is_empty() { "" } else { "    " })?;
    }
    Ok(())
}

fn write_binding(f: &mut fmt::Formatter<'_>, point: usize, binding: &Binding) -> fmt::Result {
    let access = match binding.access() {
        Access::Read => "read",
        Access::Write => "written",
        Access::ReadWrite => "read and written",
    };
    let name = binding.name();
    let element = binding.element();
    let stride = binding.stride();
    writeln!(
        f,
        "  binding {point}: `{name}`, {access}, [{element}] with a stride of {stride} bytes"
    )?;
    for (name, ty, offset) in binding.fields() {
        writeln!(f, "    byte {offset}: {name}: {ty}")?;
    }
    Ok(())
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("Kernel");
        shown
            .field("name", &self.name())
            .field("file", &self.file())
            .field("line", &self.line());
        shown.finish_non_exhaustive()
    }
}

impl fmt::Debug for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("Task");
        shown
            .field("file", &self.file())
            .field("lines", &self.lines())
            .field("is_parallel", &self.is_parallel());
        shown
            .field("bindings", &self.bindings())
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("Binding");
        shown
            .field("name", &self.name())
            .field("element", &self.element())
            .field("access", &self.access());
        shown.finish_non_exhaustive()
    }
}
