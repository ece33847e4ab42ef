//! Sizes past which the compiler refuses, rather than exhausting rustc's stack or the user's patience.
//!
//! `docs/language.md` lists them, and `frontend/tests/limits.rs` tries each from both sides.

/// Brackets of any kind within brackets, those of the item included.
pub const BRACKETS: usize = 100;

/// Expressions within expressions, and adaptors on one iterator. A row of binary operators is one level.
pub const NESTING: usize = 200;

/// Binary operators in a row, counting on into the brackets at its start.
pub const OPERATORS_IN_A_ROW: usize = 800;

/// Types that are each defined by way of the next.
pub const DEFINITIONS: usize = 100;

/// Expressions within expressions, counting on into each helper that is called.
pub const NESTING_THROUGH_CALLS: usize = 600;

/// Statements and values of one kernel, once helpers are inlined.
pub const EXPANDED_SIZE: usize = 400_000;

/// Operations that working out one constant may take.
pub const CONSTANT_STEPS: u64 = 16_000_000;

/// Scalars in one value.
pub const VALUE_WORDS: u32 = 16_384;

/// Scalars in a panic's message, which the runtime's record has room for, and in a printed one.
pub const PANIC_ARGUMENT_WORDS: u32 = 30;
pub const PRINT_ARGUMENT_WORDS: u32 = 1024;

/// Words that one task may print: for each line, one and those of its values.
pub const PRINTED_WORDS: u32 = 1 << 20;
