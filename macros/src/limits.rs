//! Sizes past which the compiler refuses, rather than exhausting rustc's stack or the user's patience.

/// Expressions within expressions. Brackets may nest half as deep.
pub const NESTING: usize = 200;

/// Punctuation in one expression, outside its brackets.
pub const OPERATORS_IN_A_ROW: usize = 800;

/// Expressions within expressions, counting on into each helper that is called.
pub const NESTING_THROUGH_CALLS: usize = 600;

/// Statements and values of one kernel, once helpers are inlined.
pub const EXPANDED_SIZE: usize = 400_000;

/// Scalars in one value.
pub const VALUE_WORDS: u32 = 16_384;

/// Scalars that the host hands to one task: what every compute driver guarantees.
pub const UNIFORM_WORDS: u32 = 512;
