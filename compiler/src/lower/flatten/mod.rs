//! Flattens control flow that nests more deeply than drivers allow. Code that fits is left as it is.
//!
//! The code is cut into numbered segments that follow one another. A variable says which is the next that may run, and
//! every jump and long branch becomes a store to it:
//!
//! ```text
//! if a { return }         next = 0
//! x = f()                 if a { next = 2 } else { kept = f() }
//! if b { return }    =>   if next <= 1 { if b { next = 2 } else { g(kept) } }
//! g(x)
//! ```
//!
//! All jumps within a function's or a loop's body go forward, so the segments run in their order, and a segment runs just
//! when the original would have reached its statements. A segment holds many levels, so the tests cost little.
//!
//! Each loop or call that stands under a condition still takes one level. A call that does not fit is inlined.

mod jumps;
mod region;
mod segments;
#[cfg(test)]
mod tests;

use crate::diagnostic::{Diagnostic, Result, Span};
use crate::ir::nesting::Gauge;
use crate::ir::{Block, Program};
use crate::target::{NESTING, Nesting};

use self::jumps::Exit;
use self::region::Region;

/// The room for a function. The rest is for the branches from which an entry point calls it.
pub const FUNCTION_ROOM: Nesting = Nesting {
    branches: NESTING.branches - 4,
    loops: NESTING.loops - 4,
};

struct Flattener<'a> {
    program: &'a mut Program,
    gauge: Gauge,
    /// The statements that inlining has added.
    inlined: usize,
}

/// Fits `entry` into `room`, and the functions that it calls, which have to be the shader's own.
pub fn flatten(program: &mut Program, entry: &mut Block, room: Nesting) -> Result<()> {
    let mut flattener = Flattener {
        program,
        gauge: Gauge::default(),
        inlined: 0,
    };
    flattener.shader(entry, room).map_err(|span| {
        let message = format!(
            "this lies within more loops than a shader can have: {}, or about {} if each stands under a condition or \
             after a check",
            FUNCTION_ROOM.loops,
            FUNCTION_ROOM.branches - 2
        );
        Diagnostic::new(span.first, message, "merge some of the loops, and compute their indices from one counter")
    })
}

impl Flattener<'_> {
    fn shader(&mut self, entry: &mut Block, room: Nesting) -> Result<(), Span> {
        for index in self.program.functions_of(entry) {
            let mut body = std::mem::take(&mut self.program.functions[index].body);
            if self.gauge.note(index, &body, FUNCTION_ROOM).is_err() {
                self.fit(&mut body, FUNCTION_ROOM, Exit::Return)?;
                self.gauge.note(index, &body, FUNCTION_ROOM)?;
            }
            self.program.functions[index].body = body;
        }
        self.fit(entry, room, Exit::Return)
    }

    /// `end` is the jump that reaching the end of the body is as good as.
    fn fit(&mut self, body: &mut Block, room: Nesting, end: Exit) -> Result<(), Span> {
        if let Err(span) = self.gauge.block(body, room) {
            *body = Region::flatten(self, std::mem::take(body), room, end, span)?;
            self.gauge.block(body, room)?;
        }
        Ok(())
    }
}
