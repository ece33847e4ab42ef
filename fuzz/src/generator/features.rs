//! What one kernel may use. Each draws its own set, so that some mix much of the language, and others are as plain as
//! the loops that the passes look for, with one or two things in the way.

use fastrand::Rng;

use crate::Choose;

#[derive(Clone, Copy, PartialEq)]
pub enum Feature {
    Asserts,
    Branches,
    /// Helpers, closures and references.
    Calls,
    /// Loops over chains of iterators, and their consumers.
    Chains,
    /// Vectors, tuples, arrays, structs and enums.
    Compounds,
    /// Accesses under guards that are exact, or one off.
    Edges,
    Fields,
    Groups,
    /// A true `#[independent]`.
    Independent,
    Jumps,
    Lists,
    /// A hundred statements in a row, or as many arms.
    LongBodies,
    Matches,
    /// NaN among the inputs, and only those float operations that are exact on it.
    Nan,
    OldValues,
    /// Several flat loops in a row, over one range.
    Pipelines,
    Prints,
    /// Indices and operations that may panic.
    Risks,
    /// `#[serial] for`, `while` and `loop`, also around parallel loops.
    Rounds,
    Scatters,
    Scratch,
    /// Many loads from neighbouring elements.
    Stencils,
    /// Strides and offsets from arguments, and from buffers.
    Strides,
    /// Constant and local arrays.
    Tables,
    Triangles,
    /// `usize`s up to `u32::MAX`.
    WideUsize,
    /// Reads and writes at indices that may make iterations conflict.
    Wild,
}

use Feature::*;

/// The percentage of plain kernels, and of rich ones, that have each.
const CHANCES: &[(Feature, u32, u32)] = &[
    (Asserts, 12, 20),
    (Branches, 25, 100),
    (Calls, 8, 90),
    (Chains, 35, 90),
    (Compounds, 6, 90),
    (Edges, 6, 0),
    (Fields, 3, 2),
    (Groups, 16, 10),
    (Independent, 8, 6),
    (Jumps, 8, 90),
    (Lists, 4, 4),
    (LongBodies, 3, 1),
    (Matches, 4, 90),
    (Nan, 8, 8),
    (OldValues, 18, 15),
    (Pipelines, 12, 0),
    (Prints, 8, 10),
    (Risks, 10, 25),
    (Rounds, 25, 100),
    (Scatters, 15, 40),
    (Scratch, 12, 15),
    (Stencils, 15, 5),
    (Strides, 30, 30),
    (Tables, 15, 15),
    (Triangles, 25, 30),
    (WideUsize, 4, 3),
    (Wild, 9, 0),
];

pub struct Features {
    /// Whether expressions are shallow and of one type, and values show only where they are stored.
    pub is_plain: bool,
    /// Whether, beyond that, loops hold little but the writes that they are for.
    pub is_bare: bool,
    chosen: Vec<Feature>,
}

impl Features {
    pub fn random(rng: &mut Rng) -> Features {
        let is_plain = rng.percent(75);
        let is_bare = is_plain && rng.bool();
        let mut chosen = Vec::new();
        for &(feature, plain, rich) in CHANCES {
            if rng.percent(if is_plain { plain } else { rich }) && !(is_bare && rng.percent(30)) {
                chosen.push(feature);
            }
        }
        if chosen.contains(&Wild) {
            // A conflict would make the order of old values show, or a promise false.
            chosen.retain(|feature| !matches!(feature, OldValues | Independent));
        }
        Features {
            is_plain,
            is_bare,
            chosen,
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.chosen.contains(&feature)
    }
}
