//! Puts a barrier into a group's code wherever one invocation could otherwise overtake another's access to memory.
//!
//! ```text
//! threads t { a[t] = x }; threads t { y = a[127 - t] }   =>   threads t { .. }; barrier; threads t { .. }
//! ```
//!
//! Sound because any two statements without a barrier between them commute in all memory that invocations share.

use crate::analysis::effects::Effects;
use crate::hash::HashSet;
use crate::ir::{self, Barrier, Block, Kind, Program, Root, Statement, Value, Var};

struct Placer<'a> {
    program: &'a Program,
    invocation: Value,
    /// The variables that are declared in the group's code, which are private unless they are shared.
    declared: HashSet<Var>,
    coherent: HashSet<Root>,
}

/// With `repeats`, a group runs the body again and again. Returns the memory outside the group through which its
/// invocations talk to each other.
pub fn place(
    program: &Program,
    body: &mut Block,
    invocation: Value,
    repeats: bool,
) -> HashSet<Root> {
    let mut placer = Placer {
        program,
        invocation,
        declared: HashSet::default(),
        coherent: HashSet::default(),
    };
    ir::visit(body, &mut |statement| {
        if let Kind::Declare(var) = statement.kind {
            placer.declared.insert(var);
        }
    });
    let mut pending = if repeats {
        placer.on_common_memory(body)
    } else {
        Effects::default()
    };
    pending.retain(|root| placer.is_shared(root));
    placer.block(body, pending);
    placer.coherent
}

impl Placer<'_> {
    /// `pending` is what may have been done since the last barrier.
    fn block(&mut self, block: &mut Block, mut pending: Effects) {
        for mut statement in std::mem::take(block) {
            let own = self.on_common_memory(std::slice::from_ref(&statement));
            // A loop whose rounds commute with each other needs no barrier inside.
            if self.is_indivisible(&statement.kind)
                || (statement.kind.is_loop() && own.memory_commutes_with(&own))
            {
                if !pending.memory_commutes_with(&own) {
                    let barrier = self.barrier_after(std::mem::take(&mut pending));
                    block.push(Kind::Barrier(barrier).at(statement.span));
                }
            } else {
                // A loop's body comes after itself, and a jump may leave it at any point.
                if statement.kind.is_loop() {
                    pending.add(&own);
                }
                for inner in statement.kind.blocks_mut() {
                    self.block(inner, pending.clone());
                }
            }
            pending.add(&own);
            block.push(statement);
        }
    }

    /// Whether no barrier can stand inside the statement.
    fn is_indivisible(&self, kind: &Kind) -> bool {
        match kind {
            Kind::If(condition, ..) => self.program.values.depends_on(*condition, self.invocation),
            _ => kind.as_threads().is_some() || kind.blocks().is_empty(),
        }
    }

    /// Whatever a barrier is for, it completes all that is pending.
    fn barrier_after(&mut self, pending: Effects) -> Barrier {
        let changed = pending.touches().filter(|(_, touch)| touch.changes());
        let outside = Vec::from_iter(
            changed
                .map(|(root, _)| root)
                .filter(|root| !self.is_shared(*root)),
        );
        let barrier = if outside.is_empty() {
            Barrier::Shared
        } else {
            Barrier::Buffers
        };
        self.coherent.extend(outside);
        barrier
    }

    fn on_common_memory(&self, statements: &[Statement]) -> Effects {
        let mut effects = Effects::of_accesses(self.program, statements);
        effects.retain(|root| {
            self.is_shared(root) || !matches!(root, Root::Var(var) if self.declared.contains(&var))
        });
        effects
    }

    fn is_shared(&self, root: Root) -> bool {
        matches!(root, Root::Var(var) if self.program.vars[var.0].is_shared)
    }
}

#[cfg(test)]
mod tests {
    use crate::ir::{Barrier, Kind};
    use crate::testing::Stages;

    /// The barriers in a group that has these two loops over threads. The oracle finds any that is missing.
    fn between(first: &str, second: &str) -> Vec<Barrier> {
        let stages = Stages::of(&format!(
            "fn k(a: &[u32], b: &mut [u32], c: &mut [u32]) {{
                #[groups] for g in 0..2 {{
                    let mut tile = [0u32; 64];
                    #[threads] for t in 0..64 {{ {first} }}
                    #[threads] for t in 0..64 {{ {second} }}
                }}
            }}"
        ));
        stages.assert_sound_on(
            &stages
                .arguments(0)
                .len("a", 128)
                .len("b", 128)
                .len("c", 128),
        );
        let statements = stages.after("place_barriers").statements().into_iter();
        let barriers = statements.filter_map(|statement| match statement.kind {
            Kind::Barrier(barrier) => Some(barrier),
            _ => None,
        });
        barriers.collect()
    }

    #[test]
    fn threads_that_read_what_others_wrote_wait_for_that_kind_of_memory() {
        // The first is for the zeros.
        assert_eq!(
            between("tile[t] = a[t];", "b[g * 64 + t] = tile[63 - t];"),
            [Barrier::Shared; 2]
        );
        assert_eq!(
            between(
                "b[g * 64 + t] = a[t];",
                "c[g * 64 + t] = b[g * 64 + 63 - t];"
            ),
            [Barrier::Buffers]
        );
    }

    #[test]
    fn registers_and_updates_that_commute_need_no_barrier() {
        assert_eq!(between("tile[t] = a[t];", "b[g * 64 + t] = tile[t];"), []);
        assert_eq!(
            between("b[a[t] as usize] += 1;", "b[a[63 - t] as usize] += 2;"),
            []
        );
    }
}
