//! [`Backend`]: the names of the ways in which a kernel can run.

/// A way to run kernels. All give the same answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Compute shaders on OpenGL 4.3 or later.
    Gl43,
    /// Compute shaders on OpenGL ES 3.1 or later.
    Es31,
    /// Fragment shaders on OpenGL 3.3 or later. They run most kernels: see [`Kernel::fragment`](crate::Kernel::fragment).
    Gl33,
    /// Fragment shaders on OpenGL ES 3.0 or later.
    Es30,
    /// The functions as written, on the calling thread. It always opens.
    Cpu,
}

impl Backend {
    /// The values of `VITRIC_BACKEND`.
    pub(crate) const NAMES: [(&str, Self); 5] = [
        ("gl43", Self::Gl43),
        ("es31", Self::Es31),
        ("gl33", Self::Gl33),
        ("es30", Self::Es30),
        ("cpu", Self::Cpu),
    ];
}
