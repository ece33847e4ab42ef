//! Turns tasks into fragment shaders, which can read any texel but write only their own.
//!
//! Every write becomes a *record* of four words, which the iteration appends to a *section* of its *store buffer*. The
//! runtime draws the store buffers, and then applies each section to its buffer. Where it can tell from a texel which
//! iterations store to it, it draws the buffer itself, and the same shader keeps the records that land there.

mod drawing;
mod hazards;
mod last_writer;
mod notes;
mod owners;
mod records;
mod refusal;
mod rounds;
mod serial;
mod survey;
mod task;
#[cfg(test)]
mod tests;

use super::state::State;
use super::{Lowered, Lowering};
use crate::analysis::placement::Placement;
use crate::ir::{self, Kind, Plan, Program, Sites, Task};

pub use self::drawing::{Drawing, PAYLOAD, Role, Section, Update};
pub use self::last_writer::drop_last_writer_search;
pub use self::owners::Owners;
pub(super) use self::records::record;
pub use self::refusal::{Refusal, refusal};

pub fn lower(
    program: &mut Program,
    mut plan: Plan,
    placement: &mut Placement,
    sites: &mut Sites,
) -> Result<(Lowered, Vec<Drawing>), Refusal> {
    // No task gathers totals here, so they cross to the next like any value.
    let no_shapes = Vec::from_iter(plan.tasks.iter().map(|_| None));
    let state = State::lay_out(program, &plan, placement, &no_shapes);
    fetch_counts(program, placement, &mut plan);
    super::fills::fill_in_helpers(program);
    let mut lowered = Vec::new();
    for task in std::mem::take(&mut plan.tasks) {
        let mut lowering = Lowering {
            program,
            plan: &plan,
            placement,
            state: &state,
            sites,
            tunes: false,
        };
        lowered.push(lowering.drawn(task)?);
    }
    let (shaders, drawings) = lowered.into_iter().unzip();
    Ok((
        Lowered {
            host: plan.host,
            shaders,
            slots: state.slots,
            state_words: state.log,
            log: state.log,
        },
        drawings,
    ))
}

/// There is no indirect draw, so the host waits for a count that the device computed.
fn fetch_counts(program: &Program, placement: &mut Placement, Plan { host, tasks, .. }: &mut Plan) {
    ir::rewrite(host, &mut |statement, block| {
        if let Kind::Launch(task) = statement.kind
            && let Task::Parallel(repeat, _) = &tasks[task]
            && placement.is_on_device(&program.values, repeat.count)
        {
            block.push(
                Kind::Fetch(placement.sources(&program.values, [repeat.count])).at(statement.span),
            );
        }
        block.push(statement);
    });
}
