//! The passes, in their order. `irgen` comes before them, and `tasks::split`, `lower` and `codegen` come after.

use crate::diagnostic::Diagnostic;
use crate::ir::{Form, Program};
use crate::lower::fragment;
use crate::{gpu, schedule, simplify, tasks};

pub enum Pass {
    /// It always runs.
    Rewrite(fn(&mut Program)),
    /// It leaves the program in a later form.
    Advance(fn(&mut Program), Form),
    /// The same, unless it finds that the kernel cannot be compiled.
    Check(fn(&mut Program) -> Result<(), Vec<Diagnostic>>, Form),
    /// It only makes the kernel faster.
    Tune(fn(&mut Program)),
}

pub type Passes = &'static [(&'static str, Pass)];

/// Gives each pass the name of its function.
macro_rules! passes {
    ($($kind:ident($folder:ident::$pass:ident $(, $form:expr)?),)*) => {
        &[$((stringify!($pass), Pass::$kind($folder::$pass $(, $form)?))),*]
    };
}

/// For both kinds of shader.
pub const SHARED: Passes = passes![
    Rewrite(schedule::defer_room_checks),
    Tune(simplify::drop_snapshots),
    Rewrite(simplify::split_fields),
    Rewrite(simplify::hoist_loads),
    Rewrite(simplify::thin_checks),
    Rewrite(simplify::drop_dead_loads),
    Rewrite(simplify::name_extremes),
    Tune(schedule::sink_checks),
    Tune(schedule::fuse_loops),
    Check(schedule::parallelise, Form::Parallel),
    Rewrite(simplify::expand_chunks),
    Rewrite(schedule::note_reaches),
    Tune(simplify::forward_stores),
    Tune(simplify::drop_scratch),
];

/// Those that follow for compute shaders.
pub const COMPUTE: Passes = passes![
    Tune(gpu::split_interiors),
    Advance(simplify::expand_points, Form::Indexed),
    Tune(gpu::version_checks),
    Tune(gpu::privatise_or_collapse),
    Tune(simplify::unroll),
    Tune(simplify::promote_elements),
    Tune(gpu::form_groups),
    Rewrite(simplify::shorten_jumps),
    Tune(gpu::join_stores),
    // From here on a buffer may be reached by its words, which hides that two places are the same.
    Tune(gpu::coarsen_narrow_stores),
    Tune(gpu::merge_neighbours),
    Tune(gpu::coarsen_stencils),
    Tune(simplify::simplify_indices),
    Tune(gpu::stage_tables),
    Tune(tasks::batch_rounds),
];

/// Those that follow for fragment shaders.
pub const FRAGMENT: Passes = passes![
    Advance(simplify::expand_points, Form::Indexed),
    Rewrite(schedule::gather_usize_sums),
    Tune(simplify::promote_elements),
    Tune(fragment::drop_last_writer_search),
    Rewrite(simplify::shorten_jumps),
];
