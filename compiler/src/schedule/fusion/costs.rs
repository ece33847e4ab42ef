//! What it takes to run a loop in parallel. A fused loop may take no atomic or requirement that its parts did not, and
//! has to collapse as deep.

use std::collections::BTreeSet;

use crate::analysis::dependences::{Dependences, Mode, Requirement, Rules};
use crate::analysis::effects::Effects;
use crate::analysis::nests;
use crate::analysis::prover::Facts;
use crate::hash::{HashMap, HashSet};
use crate::ir::updates::{Update, guards_overflow};
use crate::ir::{self, Demand, For, Kind, Level, Program, Value};

pub struct Costs {
    /// The updates that iterations share, each known by its load, which merging leaves as it is.
    shared: BTreeSet<Value>,
    requirements: Vec<Requirement>,
    /// How many inner loops are collapsed into it.
    pub levels: usize,
    pub can_fail: bool,
}

/// Whether the dependence test alone decides about the loop, and the order of its effects cannot be seen.
pub fn is_candidate(program: &Program, repeat: &For) -> bool {
    if repeat.level() != Some(Level::Invocations) || repeat.demand() == Some(Demand::Trust) {
        return false;
    }
    let iteration = Effects::of_iteration(program, repeat);
    !iteration.escapes && !iteration.prints
}

impl Costs {
    /// `None` if the loop is not parallel, or if the order of its iterations would show: in the old value of a shared
    /// atomic, or in which is an element's last writer. Fusion changes that order.
    pub fn of(program: &Program, repeat: &For, facts: &Facts) -> Option<Costs> {
        let dependences = Dependences::of(program, repeat, facts);
        let parallelism = dependences.parallelism(Rules::UNMARKED, &[]).ok()?;
        let is_fetch =
            |access: &usize| matches!(dependences.accesses[*access].mode, Mode::Fetch(_));
        if !parallelism.contested.is_empty() || parallelism.shared.iter().any(is_fetch) {
            return None;
        }
        let updates = dependences.shared_updates(&parallelism);
        let nest = nests::perfect_nest(&program.values, repeat);
        let levels = nests::collapsible(&dependences, &parallelism, &nest);
        let requirements = parallelism.requirements.into_iter();
        let requirements = Vec::from_iter(requirements.map(|(requirement, _)| requirement));
        Some(Costs {
            shared: updates.values().map(|update| update.old).collect(),
            levels,
            can_fail: !requirements.is_empty() || can_fail_inside(program, repeat, &updates),
            requirements,
        })
    }

    pub fn are_within(&self, first: &Costs, second: &Costs) -> bool {
        let is_known = |new: &Requirement| {
            let mut known = first.requirements.iter().chain(&second.requirements);
            known.any(|old| old.condition.implies(&new.condition))
        };
        // A loop of one iteration is let off its requirements, which a reduction may keep it from.
        let is_let_off = self.requirements.is_empty() || self.shared.is_empty();
        self.shared == &first.shared | &second.shared
            && self.levels >= first.levels.max(second.levels)
            && self.requirements.iter().all(is_known)
            && is_let_off
    }
}

/// Whether a reduction overflows does not count, as that is checked after the loop.
fn can_fail_inside(program: &Program, repeat: &For, updates: &HashMap<Value, Update>) -> bool {
    let reductions = updates.values().filter(|update| update.is_reduction);
    let reduced = HashSet::from_iter(reductions.map(|update| update.old));
    let mut body = repeat.body.clone();
    ir::retain(&mut body, &mut |statement| match &statement.kind {
        kind @ Kind::Check(ok, _) if guards_overflow(program, kind) => {
            let operands = &program.values[*ok].operands;
            !operands.iter().any(|operand| reduced.contains(operand))
        }
        _ => true,
    });
    Effects::of_scope(program, &body).can_fail()
}
