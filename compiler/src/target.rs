//! What the compiler assumes of every GPU.

/// The most that OpenGL ES 3.1 guarantees. One size for all devices makes a reduction's order the same on all.
pub const GROUP_SIZE: u32 = 128;

/// The most groups along an axis that every driver allows.
pub const GROUPS_ON_AXIS: u32 = 65_535;

/// A group's shared memory in OpenGL ES 3.1: 16 KiB.
pub const SHARED_MEMORY_WORDS: u32 = 4096;

/// What of that a group's variables and copies may take. The rest is the least that `lower` needs for all that it adds.
pub const SHARED_WORDS: u32 = SHARED_MEMORY_WORDS - 2 * GROUP_SIZE - 4;

/// Scalars that the host hands to one task. Compute shaders have room for 1,024 and fragment shaders for 896, and the rest is
/// for the runtime's own: 8 for pieces and rounds, and those of a pass.
pub const UNIFORM_WORDS: u32 = 512;

/// The storage blocks that OpenGL 4.3 guarantees a shader.
pub const STORAGE_BLOCKS: usize = 8;

/// An array that repeats one element is written out up to this length, and beyond that filled by a loop.
pub const LISTED_REPEATS: u32 = 32;

/// How deeply a shader's control flow may nest, as `ir::nesting` counts it.
///
/// Mesa's llvmpipe keeps the masks of 80 branches and of 80 loops (`LP_MAX_TGSI_NESTING`). It ignores the conditions of
/// deeper ones, and says nothing. The rest of the 80 is for what the IR does not show: a loop with an exit that the
/// driver unrolls adds up to 32 branches, an expression up to [`NESTED_CHOICES`], and the built-in functions a few.
pub const NESTING: Nesting = Nesting {
    branches: 36,
    loops: 64,
};

/// The `?:`, `&&` and `||` within each other in one expression. A driver makes a branch of each.
pub const NESTED_CHOICES: u32 = 8;

/// What browsers accept. They all check shaders with ANGLE's translator.
pub mod webgl {
    /// The levels of one expression. A syntax tree may have 256, of which control flow within [`super::NESTING`] takes
    /// up to 203, and the last operation and its statement a few.
    pub const EXPRESSION_DEPTH: u32 = 40;

    /// Structs within structs, whether or not arrays lie between them.
    pub const STRUCT_DEPTH: u32 = 4;

    /// Some versions refuse a variable that exceeds this in the layout `std140`, and others one that reaches it unpadded.
    pub const VARIABLE_BYTES: u64 = 64 << 10;

    /// For the arrays and structs of one shader. All variables together may have 16 MiB.
    pub const ALL_VARIABLES_BYTES: u64 = 12 << 20;

    pub const PARAMETERS: usize = 255;

    /// A chain of calls may have 255, of which the entry point and the built-in functions take some.
    pub const CALL_DEPTH: u32 = 240;
}

/// Levels of control flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Nesting {
    pub branches: u32,
    pub loops: u32,
}

impl Nesting {
    pub const NONE: Nesting = Nesting::branches(0);
    pub const LOOP: Nesting = Nesting {
        branches: 0,
        loops: 1,
    };

    pub const fn branches(branches: u32) -> Nesting {
        Nesting { branches, loops: 0 }
    }

    /// What is left of this room inside `taken`, if that fits.
    pub fn less(self, taken: Nesting) -> Option<Nesting> {
        Some(Nesting {
            branches: self.branches.checked_sub(taken.branches)?,
            loops: self.loops.checked_sub(taken.loops)?,
        })
    }

    pub fn max(self, other: Nesting) -> Nesting {
        Nesting {
            branches: self.branches.max(other.branches),
            loops: self.loops.max(other.loops),
        }
    }
}

impl std::ops::Add for Nesting {
    type Output = Nesting;

    fn add(self, inner: Nesting) -> Nesting {
        Nesting {
            branches: self.branches + inner.branches,
            loops: self.loops + inner.loops,
        }
    }
}
