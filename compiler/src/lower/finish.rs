//! Saves the dispatch that finishes a loop's reductions.
//!
//! ```text
//! launch loop; launch rest   =>   launch loop; if groups == 0 || groups > 2048 { launch rest }
//! ```
//!
//! The groups count themselves off as they end, and the last one gathers their shares and runs the serial task's code.
//! None waits for another. That is sound if the host knows the count and has only checks between the two tasks, and the
//! serial one touches nothing that the loop writes, since other groups' writes may not have arrived. It stands back
//! unless the two together fit one shader's storage blocks and uniforms.

use super::TWO_WORD;
use super::shape::Shape;
use super::state::State;
use crate::analysis::effects::Effects;
use crate::hash::HashSet;
use crate::ir::builder::only_if;
use crate::ir::{self, Block, For, Kind, Op, Plan, Program, Root, Statement, Task};
use crate::target::UNIFORM_WORDS;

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
        let (Task::Parallel(parallel, _), Task::Serial(serial, _), Some(shape)) =
            (&plan.tasks[task], &plan.tasks[task + 1], &shapes[task])
        else {
            return block.push(statement);
        };
        let is_direct = [task, task + 2]
            .iter()
            .all(|task| !state.dispatches.contains_key(task));
        let has_checks_between = position + 1 < block.len();
        if !is_direct
            || shape.reductions.is_empty()
            || !can_follow(program, parallel, serial, has_checks_between)
        {
            return block.push(statement);
        }
        block[position..].rotate_left(1);
        let is_empty = program.apply(Op::Eq, shape.grid[0], 0);
        let is_long = program.apply(Op::Lt, FINISHING_GROUPS, shape.grid[0]);
        let is_needed = program.values.binary(Op::Or, is_empty, is_long);
        let span = statement.span;
        block.push(only_if(is_needed, vec![statement], span));
        finishing.insert(task);
    });
    finishing
}

/// If the statement launches a task, and only checks separate it from the launch of the one before: that task, and
/// where the block launches it.
fn launched_before(statement: &Statement, block: &Block) -> Option<(usize, usize)> {
    let position = block.iter().rposition(|earlier| !earlier.kind.is_check())?;
    match (&block[position].kind, &statement.kind) {
        (&Kind::Launch(task), &Kind::Launch(next)) if next == task + 1 => Some((task, position)),
        _ => None,
    }
}

fn can_follow(program: &Program, parallel: &For, serial: &Block, has_checks_between: bool) -> bool {
    let first = Effects::of_iteration(program, parallel);
    let second = Effects::of(program, serial);
    // The checks in between have to come first now, which shows only if the loop can panic or print.
    let keeps_order = !has_checks_between || !(first.panics || first.prints);
    let is_apart = |root: Root| match root {
        Root::Buffer(_) => !first.uses(root),
        _ => !first.changes(root),
    };
    let [bound, more] = [&first, &second].map(|task| {
        task.touches()
            .filter(|(root, _)| matches!(root, Root::Buffer(_)))
            .count()
    });
    keeps_order
        && !second.prints
        && is_short(serial)
        && second.touches().all(|(root, _)| is_apart(root))
        && (more == 0 || bound + more <= MOST_BUFFERS)
        && uniform_words(program, parallel, serial) + (bound + more) as u32 <= UNIFORM_WORDS
}

fn is_short(serial: &Block) -> bool {
    let mut statements = 0;
    ir::visit(serial, &mut |_| statements += 1);
    statements <= MOST_STATEMENTS
        && !ir::any(serial, |kind| {
            kind.is_loop() || matches!(kind, Kind::Call { .. })
        })
}

/// The most that both need if the shader does all arithmetic itself, the start of each buffer aside.
fn uniform_words(program: &Program, parallel: &For, serial: &Block) -> u32 {
    let mut operands = vec![parallel.count];
    let mut own = HashSet::from_iter([parallel.counter]);
    for body in [&parallel.body, serial] {
        ir::visit(body, &mut |Statement { kind, .. }| {
            operands.extend(kind.operands());
            own.extend(kind.bound());
        });
    }
    let values = &program.values;
    let used = values.reachable(operands, |_| false).into_iter();
    used.filter(|value| {
        values[*value].operands.is_empty() && !values.is_constant(*value) && !own.contains(value)
    })
    .map(|input| values[input].ty.words())
    .fold(TWO_WORD + 1, u32::saturating_add)
}
