//! [`Limits`]: what a device can do.

use std::fmt;
use std::time::Duration;

/// What a [`Device`](crate::Device) can do. `None` means that it has no such limit. `Display` lists them all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits {
    pub(crate) buffer_bytes: usize,
    pub(crate) block_bytes: Option<usize>,
    pub(crate) storage_blocks: Option<u32>,
    pub(crate) group_size: Option<u32>,
    pub(crate) groups: Option<[u32; 3]>,
    pub(crate) shared_bytes: Option<u32>,
    pub(crate) texture_side: Option<u32>,
    pub(crate) loop_iterations: Option<u32>,
    pub(crate) watchdog: Option<Duration>,
    pub(crate) float_atomics: bool,
    pub(crate) f64: bool,
    pub(crate) extensions: Vec<&'static str>,
}

impl Limits {
    pub(crate) const BUFFER_LEN: usize = i32::MAX as usize;

    pub(crate) const HOST: Self = Self {
        buffer_bytes: isize::MAX as usize,
        block_bytes: None,
        storage_blocks: None,
        group_size: None,
        groups: None,
        shared_bytes: None,
        texture_side: None,
        loop_iterations: None,
        watchdog: None,
        float_atomics: false,
        f64: true,
        extensions: Vec::new(),
    };

    /// The most bytes in one buffer, if there is memory for them. With compute shaders that is all storage blocks but
    /// one, and under 16 GiB. Elements whose size is not a power of two leave a little of each block unused. With
    /// fragment shaders it is the largest texture, and under 2 GiB.
    pub fn buffer_bytes(&self) -> usize {
        self.buffer_bytes
    }

    /// The most elements in one buffer, however small they are.
    pub fn buffer_len(&self) -> usize {
        Self::BUFFER_LEN
    }

    /// The most bytes in one storage block. A larger buffer is split over several, and a task needs a block for each
    /// part that it is given.
    pub fn block_bytes(&self) -> Option<usize> {
        self.block_bytes
    }

    /// The most storage blocks in one task. [`Kernel::storage_blocks`](crate::Kernel::storage_blocks) is what a kernel
    /// needs.
    pub fn storage_blocks(&self) -> Option<u32> {
        self.storage_blocks
    }

    /// The most invocations in one work group.
    pub fn group_size(&self) -> Option<u32> {
        self.group_size
    }

    /// The most work groups along each axis of one dispatch.
    pub fn groups(&self) -> Option<[u32; 3]> {
        self.groups
    }

    /// The most bytes that a work group can share.
    pub fn shared_bytes(&self) -> Option<u32> {
        self.shared_bytes
    }

    /// The greatest width and height of the textures that hold the buffers of a fragment back end.
    pub fn texture_side(&self) -> Option<u32> {
        self.texture_side
    }

    /// The most iterations that one invocation can make, over all its sequential loops. llvmpipe has such a limit.
    /// Longer loops pause, and go on in another dispatch.
    pub fn loop_iterations(&self) -> Option<u32> {
        self.loop_iterations
    }

    /// The time after which the system kills work that keeps the GPU busy. Longer work goes in pieces. No driver tells
    /// its limit, so this is the usual one of its kind, or what [`DeviceOptions::watchdog`](crate::DeviceOptions::watchdog)
    /// has set.
    pub fn watchdog(&self) -> Option<Duration> {
        self.watchdog
    }

    /// Whether the driver adds floats atomically by itself. On a GPU that does not, kernels use compare-and-swap.
    /// For fragment shaders: whether it blends floats. If not, updates of shared elements are slow gathers.
    pub fn has_float_atomics(&self) -> bool {
        self.float_atomics
    }

    /// Whether tasks can compute with `f64`. Only `Gl43` and `Cpu` can.
    pub fn has_f64(&self) -> bool {
        self.f64
    }

    /// The OpenGL extensions that the device makes use of. No kernel needs any.
    pub fn extensions(&self) -> &[&'static str] {
        &self.extensions
    }
}

impl fmt::Display for Limits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |limit: Option<u32>| limit.map(|limit| limit.to_string());
        let rows = [
            ("bytes in a buffer", Some(self.buffer_bytes.to_string())),
            ("elements in a buffer", Some(self.buffer_len().to_string())),
            (
                "bytes in a storage block",
                self.block_bytes.map(|bytes| bytes.to_string()),
            ),
            ("storage blocks in a task", show(self.storage_blocks)),
            ("invocations in a group", show(self.group_size)),
            (
                "groups in a dispatch",
                self.groups.map(|[x, y, z]| format!("{x} x {y} x {z}")),
            ),
            ("shared bytes in a group", show(self.shared_bytes)),
            ("texels on a texture's side", show(self.texture_side)),
            ("iterations in an invocation", show(self.loop_iterations)),
            (
                "time for a submission",
                self.watchdog.map(|limit| format!("{limit:?}")),
            ),
        ];
        for (name, limit) in rows {
            writeln!(f, "{name:<29}{}", limit.as_deref().unwrap_or("no limit"))?;
        }
        let answer = |has| if has { "yes" } else { "no" };
        writeln!(f, "{:<29}{}", "f64", answer(self.f64))?;
        writeln!(
            f,
            "{:<29}{}",
            "native float atomics",
            answer(self.float_atomics)
        )?;
        let extensions = if self.extensions.is_empty() {
            "none".into()
        } else {
            self.extensions.join(", ")
        };
        write!(f, "{:<29}{extensions}", "extensions in use")
    }
}
