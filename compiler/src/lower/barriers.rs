//! Puts a barrier into a group's code wherever one invocation could otherwise overtake another's access to memory.

use crate::hash::HashSet;
use crate::ir::{self, Barrier, Block, Combine, Kind, Program, Root, Statement, Value, Var};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Touch {
    Read,
    Write,
    Update(Combine),
}

/// What has been done since the last barrier.
type Pending = HashSet<(Root, Touch)>;

struct Placer<'a> {
    program: &'a Program,
    lane: Value,
    /// The variables that are declared in the group's code, which are private unless they are shared.
    declared: HashSet<Var>,
    coherent: HashSet<Root>,
}

/// With `repeats`, a group runs the body again and again. Returns the memory outside the group through which its
/// invocations talk to each other.
pub fn place(program: &Program, body: &mut Block, lane: Value, repeats: bool) -> HashSet<Root> {
    let mut placer = Placer {
        program,
        lane,
        declared: HashSet::default(),
        coherent: HashSet::default(),
    };
    ir::visit(body, &mut |statement| {
        if let Kind::Declare(var) = statement.kind {
            placer.declared.insert(var);
        }
    });
    let mut pending = if repeats {
        placer.touches(body)
    } else {
        Pending::default()
    };
    pending.retain(|(root, _)| placer.is_shared(*root));
    placer.block(body, &mut pending);
    placer.coherent
}

impl Placer<'_> {
    fn block(&mut self, block: &mut Block, pending: &mut Pending) {
        for mut statement in std::mem::take(block) {
            let own = self.touches(std::slice::from_ref(&statement));
            let diverges = matches!(statement.kind, Kind::If(condition, ..) if self.program.values.depends_on(condition, self.lane));
            let is_whole = diverges
                || statement.kind.as_threads().is_some()
                || statement.kind.blocks().is_empty();
            // A loop whose rounds do not clash with each other needs no barrier inside.
            if is_whole || (statement.kind.is_loop() && !clash(&own, &own)) {
                if clash(pending, &own) {
                    // Whatever the barrier is for, it ends the watch over all that is pending.
                    let written = Vec::from_iter(
                        pending
                            .iter()
                            .filter(|(root, touch)| *touch != Touch::Read && !self.is_shared(*root))
                            .map(|(root, _)| *root),
                    );
                    let barrier = if written.is_empty() {
                        Barrier::Shared
                    } else {
                        Barrier::Buffers
                    };
                    block.push(Kind::Barrier(barrier).at(statement.span));
                    self.coherent.extend(written);
                    pending.clear();
                }
                pending.extend(own);
            } else {
                // A loop's body comes after itself, and a jump may leave it at any point.
                let repeats = statement.kind.is_loop();
                for inner in statement.kind.blocks_mut() {
                    self.block(
                        inner,
                        &mut if repeats {
                            &*pending | &own
                        } else {
                            pending.clone()
                        },
                    );
                }
                pending.extend(own);
            }
            block.push(statement);
        }
    }

    fn touches(&self, block: &[Statement]) -> Pending {
        let mut touches = Pending::default();
        ir::visit(block, &mut |Statement { kind, .. }| {
            let is_private = |root: &Root| {
                matches!(root, Root::Var(var) if self.declared.contains(var))
                    && !self.is_shared(*root)
            };
            let touch = match kind {
                Kind::Store(..) => Touch::Write,
                Kind::Atomic { op, .. } => Touch::Update(*op),
                _ => Touch::Read,
            };
            touches.extend(
                kind.place()
                    .map(|place| place.root)
                    .filter(|root| !is_private(root))
                    .map(|root| (root, touch)),
            );
        });
        touches
    }

    fn is_shared(&self, root: Root) -> bool {
        matches!(root, Root::Var(var) if self.program.vars[var.0].is_shared)
    }
}

fn clash(before: &Pending, now: &Pending) -> bool {
    before.iter().any(|(root, first)| {
        now.iter()
            .any(|(other, then)| other == root && (then != first || *then == Touch::Write))
    })
}
