//! Answers questions about the IR, and changes no statement.
//!
//! | About | Ask |
//! |---|---|
//! | What statements do, and whether they may change places | `effects`, `footprint` |
//! | What iterations have in common | `dependences`, `reductions`, `invariance` |
//! | Memory within one iteration | `dependences::may_alias`, `fresh_loads`, `own_writes` |
//! | How accesses lie in memory | `strides`, `addresses`, and for fields `reach` |
//! | Integers | `prover` for what holds at build time, `ranges` for what the host can test |
//! | Floats | `never_nan` |
//! | Who needs a value | `uses` |
//! | The shape and size of loops | `axes`, `nests`, `cost` |
//! | How long a task may run | `work` |
//! | Where a value or variable lives | `placement` for host or device, `storage` within a group |

pub mod addresses;
pub mod axes;
pub mod cost;
pub mod dependences;
pub mod effects;
pub mod footprint;
pub mod fresh_loads;
pub mod invariance;
pub mod nests;
pub mod never_nan;
pub mod own_writes;
pub mod placement;
pub mod prover;
pub mod ranges;
pub mod reach;
pub mod reductions;
pub mod storage;
pub mod strides;
pub mod uses;
pub mod work;
