//! What the compiler assumes of every GPU.

/// The most that OpenGL ES 3.1 guarantees. One size for all devices makes a reduction's order the same on all.
pub const GROUP_SIZE: u32 = 128;

/// The most groups along an axis that every driver allows.
pub const GROUPS_ON_AXIS: u32 = 65_535;

/// Words that a group may share: the 16 KiB of OpenGL ES 3.1, less what reductions take.
pub const SHARED_WORDS: u32 = 4096 - 256 - 4;

/// Scalars that the host hands to one task: what every compute driver guarantees.
pub const UNIFORM_WORDS: u32 = 512;

/// The storage blocks that OpenGL 4.3 guarantees a shader.
pub const STORAGE_BLOCKS: usize = 8;
