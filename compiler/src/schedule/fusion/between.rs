//! Gets the statements between a run of fused loops and the next loop out of their way.

use std::slice::from_ref;

use super::{Run, condition_of};
use crate::analysis::effects::Effects;
use crate::analysis::footprint::Footprint;
use crate::analysis::placement::Placement;
use crate::ir::{self, Block, Kind, Program, Statement};

/// Where those statements go.
#[derive(Default)]
pub struct Between {
    pub before: Block,
    /// The checks that cannot pass the run. The host launches the fused loop only if it finds that they will hold.
    pub checks: Block,
    pub behind: Block,
}

/// Whether a run may go on past the statement at all.
pub fn can_move(program: &Program, statement: &Statement) -> bool {
    if program.reaches(from_ref(statement), Kind::is_loop) {
        return false;
    }
    let effects = Effects::of_statement(program, statement);
    !effects.escapes && !effects.prints
}

impl Between {
    /// Sorts what lies behind the run. `None` if something can go neither before it nor behind `next`.
    pub fn sort(
        program: &Program,
        placement: &mut Placement,
        run: &Run,
        loops_can_fail: bool,
        next: &Statement,
    ) -> Option<Between> {
        let has_checks = run.apart.iter().any(|statement| statement.kind.is_check());
        let run_can_fail = loops_can_fail || has_checks;
        let loops = Footprint::of(program, &run.apart);
        let mut behind = Footprint::default();
        let mut sorted = Between::default();
        for statement in &run.behind {
            let own = Footprint::of(program, from_ref(statement));
            let is_free = loops.commutes_with(&own) && behind.commutes_with(&own);
            // An index cannot pass the check that vouches for it.
            let is_held_back = (has_checks || !sorted.checks.is_empty()) && has_index(statement);
            let is_for_host = |ok| !placement.is_on_device(&program.values, ok);
            if is_free && run_can_fail && condition_of(statement).is_some_and(is_for_host) {
                sorted.checks.push(statement.clone());
            } else if own.effects.can_fail() && (run_can_fail || !is_free) {
                return None;
            } else if is_free && !is_held_back {
                sorted.before.push(statement.clone());
            } else {
                behind.add(program, from_ref(statement));
                sorted.behind.push(statement.clone());
            }
        }
        let next = Footprint::of(program, from_ref(next));
        behind.commutes_with(&next).then_some(sorted)
    }
}

fn has_index(statement: &Statement) -> bool {
    ir::any(from_ref(statement), |kind| {
        kind.place()
            .is_some_and(|place| place.first_index().is_some())
    })
}
