//! Saves the dispatch that finishes a loop's reductions. The groups count themselves off as they end, and the last one
//! gathers their shares and runs the serial task's code. None waits for another.
//!
//! Condition: the host knows the count and has only checks between the two tasks, and the serial one is short, has no
//! loop or call, and touches none of the loop's buffers nor anything that the loop writes.

use super::shape::Shape;
use super::state::State;
use crate::analysis::footprint::Footprint;
use crate::hash::HashSet;
use crate::ir::{self, Block, Kind, Op, Program, Root, Statement};
use crate::ir::{Plan, Task};

/// More groups do not all run at once, and the time that each takes to count itself off adds up to more than a dispatch.
pub const FINISHING_GROUPS: u32 = 2048;
const MOST_STATEMENTS: usize = 64;
/// With the state buffer, as many as every device has blocks for.
const MOST_BUFFERS: usize = 3;

/// Has the host launch each such serial task only when it is needed. Returns the parallel tasks that stand in for one.
pub fn plan(
    program: &mut Program,
    plan: &mut Plan,
    state: &State,
    shapes: &[Option<Shape>],
) -> HashSet<usize> {
    let mut finishing = HashSet::default();
    ir::rewrite(&mut plan.host, &mut |statement, block| {
        let Some((task, position)) = launched_before(&statement, block) else {
            return block.push(statement);
        };
        let (Task::Parallel(it, _), Task::Serial(serial, _), Some(shape)) =
            (&plan.tasks[task], &plan.tasks[task + 1], &shapes[task])
        else {
            return block.push(statement);
        };
        // The checks in between have to come first now, which shows only if the loop can panic too.
        let keeps_order = position + 1 == block.len()
            || !program.reaches(&it.body, |it| it.is_check() || it.is_print());
        let is_direct = [task, task + 2]
            .iter()
            .all(|task| !state.dispatches.contains_key(task));
        if shape.reductions.is_empty()
            || !keeps_order
            || !is_direct
            || !can_follow(program, &it.body, serial)
        {
            return block.push(statement);
        }
        block[position..].rotate_left(1);
        let (values, span) = (&mut program.values, statement.span);
        let [none, most] = [0, FINISHING_GROUPS].map(|it| values.usize(it));
        let (is_empty, is_long) = (
            values.test(Op::Eq, shape.grid[0], none),
            values.test(Op::Lt, most, shape.grid[0]),
        );
        block.push(
            Kind::If(
                values.binary(Op::Or, is_empty, is_long),
                vec![statement],
                Vec::new(),
            )
            .at(span),
        );
        finishing.insert(task);
    });
    finishing
}

/// If the statement launches a task, and only checks separate it from the launch of the one before: that task, and
/// where the block launches it.
fn launched_before(statement: &Statement, block: &Block) -> Option<(usize, usize)> {
    let position = block.iter().rposition(|it| !it.kind.is_check())?;
    match (&block[position].kind, &statement.kind) {
        (&Kind::Launch(task), &Kind::Launch(next)) if next == task + 1 => Some((task, position)),
        _ => None,
    }
}

fn can_follow(program: &Program, parallel: &Block, serial: &Block) -> bool {
    let (mut statements, [before, after]) =
        (0, [parallel, serial].map(|it| Footprint::of(program, it)));
    ir::visit(serial, &mut |_| statements += 1);
    let is_buffer = |root: &Root| matches!(root, Root::Buffer(_));
    let [bound, more] = [&before, &after].map(|it| it.roots().filter(is_buffer).count());
    statements <= MOST_STATEMENTS
        && !ir::any(serial, |kind| {
            kind.is_loop() || kind.is_print() || matches!(kind, Kind::Call { .. })
        })
        && after
            .roots()
            .all(|root| !(before.changes(root) || (is_buffer(&root) && before.touches(root))))
        && (more == 0 || bound + more <= MOST_BUFFERS)
}
