//! Every test that runs kernels, in one binary. Each runs on all back ends.

mod atomics;
mod buffers;
mod builtins;
mod compare;
mod control_flow;
mod devices;
mod enums;
mod examples;
mod expressions;
mod harness;
mod inference;
mod items;
mod iterators;
mod known_faults;
mod linalg;
mod listings;
mod offloading;
mod panics;
mod random;
mod raytrace;
mod reductions;
mod validation;
mod widths;
