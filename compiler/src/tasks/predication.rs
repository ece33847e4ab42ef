//! What a predicate adds to the serial tasks and the host's checks within its block.

use std::slice::from_ref;

use crate::ir::{self, Block, Kind, Op, Phase, Predicate, Program, Statement};
use crate::types::Ty;

fn is_exit(predicate: &Predicate, kind: &Kind) -> bool {
    matches!(kind, Kind::Store(place, _) if *place == predicate.phase.into())
}

pub fn may_close(predicate: &Predicate, block: &[Statement]) -> bool {
    ir::any(block, |kind| is_exit(predicate, kind))
}

/// The task stops at an exit, and does nothing after one. That it was reached also means that `Ending` is over.
pub fn guard_task(program: &mut Program, predicate: &Predicate, body: &mut Block) {
    let (values, span) = (&mut program.values, predicate.span);
    let [running, ended] = [Phase::Running, Phase::Ended].map(|it| values.word(it as u32));
    let phase = values.bind(Ty::U32);
    values.set_name(phase, "phase");
    let is_over = values.test(Op::Lt, running, phase);
    let skip = Kind::If(
        is_over,
        vec![Kind::Store(predicate.phase.into(), ended).at(span)],
        Vec::new(),
    );
    body.splice(
        ..0,
        [
            Kind::Load(phase, predicate.phase.into()).at(span),
            skip.at(span),
        ],
    );
    ir::rewrite(body, &mut |statement, block| {
        let stop =
            is_exit(predicate, &statement.kind).then(|| Kind::Return(None).at(statement.span));
        block.extend([statement].into_iter().chain(stop));
    });
}

/// A check that fails on the host counts only if the device has got that far.
pub fn guard_checks(predicate: &Predicate, statement: &Statement) -> Block {
    let (loads, leave) = predicate.wait.split_at(predicate.wait.len() - 1);
    let fetch =
        Kind::Fetch(loads.iter().flat_map(|it| it.kind.bound()).collect()).at(predicate.span);
    let mut guarded = from_ref(statement).to_vec();
    ir::rewrite(&mut guarded, &mut |statement, block| match statement.kind {
        Kind::Check(ok, _) => {
            let span = statement.span;
            block.push(
                Kind::If(
                    ok,
                    Vec::new(),
                    vec![fetch.clone(), leave[0].clone(), statement],
                )
                .at(span),
            );
        }
        _ => block.push(statement),
    });
    guarded
}
