//! Sizes past which the compiler refuses, rather than exhausting rustc's stack or the user's patience.

/// Expressions within expressions. Brackets may nest half as deep.
pub const NESTING: usize = 200;

/// Punctuation in one expression, outside its brackets.
pub const OPERATORS_IN_A_ROW: usize = 800;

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
