//! [`Recipe`]: a program's text, and whom to name if it cannot be had.

use crate::backend::gl::driver::proof;
use crate::tables::KernelTable;
use crate::{Error, Task};

pub(crate) struct Recipe {
    /// Each shader, with GL's number for its stage.
    pub(super) stages: Vec<(u32, String)>,
    pub(super) origin: Origin,
}

#[derive(Clone)]
pub(crate) enum Origin {
    Task(&'static KernelTable, &'static Task),
    /// One of a back end's own shaders, and the kernel that needs it, unless a buffer does.
    Shared(String, Option<&'static KernelTable>),
}

impl Recipe {
    pub(crate) fn compute(source: String, origin: Origin) -> Self {
        Self {
            stages: vec![(glow::COMPUTE_SHADER, source)],
            origin,
        }
    }

    /// The same program, which also proves that it has ended.
    pub(super) fn proving(&self) -> Self {
        let mut stages = Vec::new();
        for (stage, source) in &self.stages {
            stages.push((*stage, proof::proving(*stage, source)));
        }
        Self {
            stages,
            origin: self.origin.clone(),
        }
    }

    pub(crate) fn drawing([vertex, fragment]: [String; 2], origin: Origin) -> Self {
        Self {
            stages: vec![
                (glow::VERTEX_SHADER, vertex),
                (glow::FRAGMENT_SHADER, fragment),
            ],
            origin,
        }
    }
}

impl Origin {
    pub(super) fn rejected(&self, log: &str) -> Error {
        match self {
            Self::Task(kernel, task) => task.rejected(kernel, log),
            Self::Shared(shader, _) => {
                Error::driver(format!("it rejected the shader {shader}: {log}"))
            }
        }
    }

    pub(super) fn not_bundled(&self, reason: String) -> Error {
        let kernel = match *self {
            Self::Task(kernel, _) => Some(kernel),
            Self::Shared(_, kernel) => kernel,
        };
        Error::NotBundled {
            kernel: kernel.map(|kernel| kernel.name),
            reason,
        }
    }
}
