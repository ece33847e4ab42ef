//! Passes that make the IR simpler and keep its meaning. They may run between any two others.

mod checks;
mod chunks;
mod convexity;
mod dead_loads;
mod extremes;
mod fields;
mod forwarding;
mod hoisting;
mod indices;
mod jumps;
mod points;
mod promotion;
mod scratch;
mod snapshots;
#[cfg(test)]
mod tests;
mod unroll;
mod variables;

pub use self::checks::thin_checks;
pub use self::chunks::expand_chunks;
pub use self::dead_loads::drop_dead_loads;
pub use self::extremes::name_extremes;
pub use self::fields::split_fields;
pub use self::forwarding::forward_stores;
pub use self::hoisting::hoist_loads;
pub use self::indices::simplify_indices;
pub use self::jumps::shorten_jumps;
pub use self::points::expand_points;
pub use self::promotion::promote_elements;
pub use self::scratch::drop_scratch;
pub use self::snapshots::drop_snapshots;
pub use self::unroll::unroll;
