//! Passes that rewrite the IR and keep its meaning.

mod checks;
mod exits;
mod extremes;
mod fields;
mod loads;

pub use checks::thin_checks;
pub use exits::shorten_jumps;
pub use extremes::name_extremes;
pub use fields::split_fields;
pub use loads::hoist_loads;
