//! Runs code in rounds of a few laps each, as the runtime does with a resumable shader.

use crate::hash::HashMap;
use crate::ir::builder::only_if;
use crate::ir::{self, Block, Kind, Op, Plan, Program, Statement, Task};
use crate::lower::resume::{Pauses, Toll, make_resumable};
use crate::types::Ty;

/// The laps in a round.
const FUEL: u32 = 2;

/// Makes every loop of the tasks pause, but those that a group runs in step.
pub fn in_rounds(program: &mut Program, plan: &mut Plan) {
    for task in &mut plan.tasks {
        match task {
            Task::Parallel(nest, _) => innermost(program, &mut nest.body),
            // What its own statements define, other tasks may use.
            Task::Serial(body, _) => {
                for statement in std::mem::take(body) {
                    let mut own = vec![statement];
                    if !own[0].kind.blocks().is_empty() {
                        repeat(program, &mut own);
                    }
                    body.extend(own);
                }
            }
        }
    }
}

fn innermost(program: &mut Program, body: &mut Block) {
    if !ir::any(body, Kind::is_parallel) {
        return repeat(program, body);
    }
    ir::edit(body, &mut |kind| match kind {
        Kind::For(threads) if threads.parallel.is_some() => repeat(program, &mut threads.body),
        _ => {}
    });
}

fn repeat(program: &mut Program, body: &mut Block) {
    if !program.reaches(body, Kind::is_loop) {
        return;
    }
    let span = body[0].span;
    let toll = Toll {
        budget: program.new_global("fuel", Ty::U32),
        price: program.values.word(1),
    };
    let mut tolls = HashMap::default();
    let functions = program.functions_of(body).into_iter();
    for block in functions
        .map(|index| &program.functions[index].body)
        .chain([&*body])
    {
        ir::visit(block, &mut |Statement { kind, .. }| {
            let label = kind.label().filter(|_| kind.is_loop());
            tolls.extend(label.map(|label| (label, vec![toll])));
        });
    }
    let mut round = std::mem::take(body);
    let frame = make_resumable(program, &mut round, &Pauses { tolls, vote: None });

    let own = [toll.budget, frame.place].into_iter().chain(frame.rest());
    body.extend(own.map(|var| Kind::Declare(var).at(span)));
    body.extend(frame.clear(program, span));
    let label = program.new_label();
    round.insert(
        0,
        Kind::Store(toll.budget.into(), program.values.word(FUEL)).at(span),
    );
    let has_paused = frame.has_paused(program, span, &mut round);
    let has_ended = program.values.unary(Op::Not, has_paused);
    round.push(only_if(has_ended, vec![Kind::Break(label).at(span)], span));
    body.push(Kind::Loop(label, round).at(span));
}
