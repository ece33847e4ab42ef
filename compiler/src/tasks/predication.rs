//! Predicated dispatch: what a batched loop's predicate adds to the serial tasks and the host's checks in its block.
//!
//! ```text
//! task:  a; if done { phase = Ended }; b    =>   if phase > Running { phase = Ended; return }
//!                                                a; if done { phase = Ended; return }; b
//! host:  check ok                           =>   if !ok { wait; if phase > Running { break }; check ok }
//! ```
//!
//! So nothing of a round shows that comes after the loop's exit. `lower` gives parallel tasks a count of zero instead.

use crate::ir::{self, Block, Kind, Op, Phase, Predicate, Program, Statement};
use crate::types::Ty;

/// The task stops at an exit, and does nothing after one. That it was reached also means that `Ending` is over.
pub fn guard_task(program: &mut Program, predicate: &Predicate, body: &mut Block) {
    let values = &mut program.values;
    let span = predicate.span;
    let [running, ended] = [Phase::Running, Phase::Ended].map(|phase| values.word(phase as u32));
    let phase = values.bind(Ty::U32);
    values.set_name(phase, "phase");
    let is_over = values.test(Op::Lt, running, phase);
    let exit = Kind::Store(predicate.phase.into(), ended).at(span);
    let test = [
        Kind::Load(phase, predicate.phase.into()),
        Kind::If(is_over, vec![exit], Vec::new()),
    ];
    body.splice(..0, test.map(|kind| kind.at(span)));
    ir::rewrite(body, &mut |statement, block| {
        let stop = super::is_exit(predicate.phase, &statement.kind)
            .then(|| Kind::Return(None).at(statement.span));
        block.push(statement);
        block.extend(stop);
    });
}

/// A check that fails on the host counts only if the device has got that far.
pub fn guard_checks(predicate: &Predicate, statement: Statement) -> Block {
    let (leave, loads) = predicate.wait.split_last().expect("a wait ends in a test");
    let watched = loads.iter().flat_map(|load| load.kind.bound());
    let fetch = Kind::Fetch(watched.collect()).at(predicate.span);
    let mut guarded = vec![statement];
    ir::rewrite(&mut guarded, &mut |statement, block| match statement.kind {
        Kind::Check(ok, _) => {
            let span = statement.span;
            let failing = vec![fetch.clone(), leave.clone(), statement];
            block.push(Kind::If(ok, Vec::new(), failing).at(span));
        }
        _ => block.push(statement),
    });
    guarded
}
