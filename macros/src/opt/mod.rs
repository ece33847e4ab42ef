//! Passes that rewrite the IR and keep its meaning.

mod branches;
mod checks;
mod clamps;
mod columns;
mod exits;
mod extremes;
mod fields;
mod forwarding;
mod grid;
mod loads;
mod loops;
mod nests;
mod ranges;
mod scratch;
mod tables;
mod unroll;
mod variables;
mod versions;

pub use branches::join_stores;
pub use checks::thin_checks;
pub use clamps::simplify_indices;
pub use columns::deal_columns;
pub use exits::shorten_jumps;
pub use extremes::name_extremes;
pub use fields::split_fields;
pub use forwarding::forward_stores;
pub use grid::Grid;
pub use loads::hoist_loads;
pub use loops::{in_step, note, rewrite_plain_loops, rewrite_with_rest, size};
pub use nests::sink_checks;
pub use scratch::drop_scratch;
pub use tables::stage_tables;
pub use unroll::unroll;
pub use versions::split_versions;
