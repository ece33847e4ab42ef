//! The layout of the state buffer: the panic record, then everything that outlives a task.

use std::collections::{BTreeMap, BTreeSet};

use super::shape::Shape;
use crate::analysis::placement::Placement;
use crate::hash::{HashMap, HashSet};
use crate::ir::{self, Kind, Program, Root, Value, Var};
use crate::ir::{Plan, Task};
use crate::limits;

/// The panic's site, its kernel and its arguments.
pub const PANIC_WORDS: u32 = 2 + limits::PANIC_ARGUMENT_WORDS;

/// Counts the groups of a task that have ended. It is the same in all kernels, and zero between tasks.
pub const ENDED_GROUPS_WORD: u32 = PANIC_WORDS;

pub struct State {
    pub slots: BTreeMap<Value, u32>,
    pub vars: HashMap<Var, u32>,
    /// The group counts of each task that is dispatched indirectly.
    pub dispatches: HashMap<usize, u32>,
    /// Shared by all reductions, since each is gathered before the next loop starts.
    pub partials: u32,
    pub log: u32,
    pub words: u32,
}

impl State {
    pub fn lay_out(
        program: &Program,
        plan: &Plan,
        placement: &mut Placement,
        shapes: &[Option<Shape>],
    ) -> State {
        let (mut crossing, mut shared_vars, mut indirect) =
            (Vec::new(), BTreeSet::new(), Vec::new());
        // What the host reads back comes first, right behind the panic record, which it reads too.
        ir::visit(&plan.host, &mut |statement| {
            if let Kind::Fetch(values) = &statement.kind {
                crossing.extend(values);
            }
        });
        for (index, task) in plan.tasks.iter().enumerate() {
            let (body, mut own, mut roots) = match task {
                Task::Parallel(it, _) => {
                    (&it.body, HashSet::from_iter([it.counter]), vec![it.count])
                }
                Task::Serial(body, _) => {
                    let gathered = index
                        .checked_sub(1)
                        .and_then(|before| shapes[before].as_ref());
                    (
                        body,
                        gathered
                            .iter()
                            .flat_map(|it| &it.reductions)
                            .map(|it| it.total)
                            .collect(),
                        Vec::new(),
                    )
                }
            };
            if roots
                .iter()
                .any(|count| placement.is_on_device(&program.values, *count))
            {
                indirect.push(index);
            }
            let mut declared = HashSet::default();
            ir::visit(body, &mut |statement| {
                own.extend(statement.kind.bound());
                roots.extend(statement.kind.operands());
                match (
                    &statement.kind,
                    statement.kind.place().map(|place| place.root),
                ) {
                    (Kind::Declare(var), _) => _ = declared.insert(*var),
                    (_, Some(Root::Var(var))) if !declared.contains(&var) => {
                        _ = shared_vars.insert(var)
                    }
                    _ => {}
                }
            });
            crossing.extend(
                placement
                    .sources(&program.values, roots)
                    .into_iter()
                    .filter(|it| !own.contains(it)),
            );
        }

        let mut words = ENDED_GROUPS_WORD + 1;
        let mut take = |size: u32| {
            words = words.saturating_add(size);
            words - size
        };
        let mut slots = BTreeMap::new();
        for value in crossing {
            slots
                .entry(value)
                .or_insert_with(|| take(program.values[value].ty.words()));
        }
        let dispatches = indirect.into_iter().map(|task| (task, take(3))).collect();
        let unwatched = shared_vars
            .into_iter()
            .filter(|var| !program.predication.is_watched(*var));
        let mut vars =
            HashMap::from_iter(unwatched.map(|var| (var, take(program.vars[var.0].ty.words()))));
        vars.extend(
            program
                .predication
                .watched
                .iter()
                .map(|(var, seen)| (*var, slots[seen])),
        );
        let totals = |shape: &Shape| {
            shape
                .reductions
                .iter()
                .map(|it| program.values[it.total].ty.words())
                .sum::<u32>()
        };
        let partials = take(
            shapes
                .iter()
                .flatten()
                .map(|shape| shape.max_groups * totals(shape))
                .max()
                .unwrap_or(0),
        );
        // A line that starts within the limit is kept whole.
        let prints = plan
            .tasks
            .iter()
            .any(|task| ir::any(task.body(), Kind::is_print));
        let log = take(if prints {
            2 + limits::PRINTED_WORDS + limits::PRINT_ARGUMENT_WORDS
        } else {
            0
        });
        State {
            slots,
            vars,
            dispatches,
            partials,
            log,
            words,
        }
    }
}
