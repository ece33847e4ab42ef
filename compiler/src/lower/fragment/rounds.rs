//! Lets an iteration take several rounds: if it has more records than a store buffer holds, has to see them applied, or
//! runs out of fuel.
//!
//! ```text
//! loop { x[..] = a; .. }    =>    restore; loop { if room == 0 { pause }; x[..] = a; room -= 1; .. }; save
//! ```
//!
//! A round ends at a barrier, or at the head of a loop that writes if the iteration has its quota of records by then.
//! `resume` does the rest, and the frame is a section of the store buffer.

use super::survey::{records, section_of};
use super::{Drawing, Role, Section};
use crate::ir::{self, Kind, Program, Space, Statement};
use crate::lower::resume::spill::Spill;
use crate::lower::resume::{Pauses, Toll, make_resumable, pay};
use crate::lower::{Shader, SpillSize};
use crate::types::Ty;

/// With more records, an iteration takes rounds. Every four of them cost one more run of it.
const MOST_RECORDS: u32 = 128;
/// A serial task's rounds cost more in draws than in work, so they are longer.
const PARALLEL_QUOTA: u32 = 16;
const SERIAL_QUOTA: u32 = 48;

/// If the body's records need rounds, returns how many of them end one.
pub fn quota(program: &Program, body: &[Statement], is_parallel: bool) -> Option<u32> {
    let overflows = records(program, body) > MOST_RECORDS && ir::any(body, may_fill_round);
    let quota = if is_parallel {
        PARALLEL_QUOTA
    } else {
        SERIAL_QUOTA
    };
    (overflows || ir::any(body, is_barrier)).then_some(quota)
}

fn may_fill_round(kind: &Kind) -> bool {
    let writes = |inner: &Kind| section_of(inner).is_some();
    kind.is_loop() && ir::any(kind.blocks()[0], writes)
}

fn is_barrier(kind: &Kind) -> bool {
    matches!(kind, Kind::Barrier(_))
}

/// Has the shader pause where the quota demands and where `pauses` say, and gives it a section for its frame.
pub fn split(
    program: &mut Program,
    shader: &mut Shader,
    drawing: &mut Drawing,
    quota: Option<u32>,
    mut pauses: Pauses,
) -> SpillSize {
    let body = &mut shader.body;
    let span = shader.span;
    let mut code = Vec::new();
    if let Some(quota) = quota {
        let budget = program.new_global("room", Ty::U32);
        let [free, one, quota] = [0, 1, quota].map(|number| program.values.word(number));
        code.push(Kind::Store(budget.into(), quota).at(span));
        ir::rewrite(body, &mut |statement, block| {
            let Statement { kind, span } = &statement;
            if let Some(label) = kind.label().filter(|_| may_fill_round(kind)) {
                let tolls = pauses.tolls.entry(label).or_default();
                tolls.push(Toll {
                    budget,
                    price: free,
                });
            } else if section_of(kind).is_some() {
                pay(program, Toll { budget, price: one }, *span, block);
            }
            block.push(statement);
        });
    }
    let frame = make_resumable(program, body, &pauses);
    let spill = Spill {
        space: Space::StoreBuffer(drawing.sections.len()),
        start: program.values.usize(0),
        span,
    };
    code.extend(frame.clear(program, span));
    code.extend(frame.restore(program, spill));
    body.splice(..0, code);
    body.extend(frame.save(program, spill));

    let words = frame.words(program);
    drawing.sections.push(Section {
        role: Role::Saved,
        first: 0,
        records: words.div_ceil(4),
        target: None,
    });
    SpillSize {
        words,
        laps: frame.laps(program),
    }
}
