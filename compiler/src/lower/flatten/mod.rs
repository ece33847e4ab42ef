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
//! A loop that stands under a condition still takes one level. So does a call, unless there is no room for that. It then
//! goes to a version of the callee that takes the condition as an argument, and runs none of its segments if that is false.

mod jumps;
mod region;
mod segments;
#[cfg(test)]
mod tests;

use crate::diagnostic::{Diagnostic, Result, Span};
use crate::hash::HashMap;
use crate::ir::nesting::Gauge;
use crate::ir::{self, Block, Function, Kind, Program};
use crate::target::{NESTING, Nesting};
use crate::types::Ty;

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
    /// The copy that stands for each function that had to change. It lies after its callees, which may be new.
    replaced: HashMap<usize, usize>,
    /// What each copy was before it was flattened.
    sources: HashMap<usize, Function>,
    /// The versions that take a condition, by the function and the room that they fit into.
    predicated: HashMap<(usize, Nesting), usize>,
}

/// Fits `entry` into `room`, with the functions that it calls.
pub fn flatten(program: &mut Program, entry: &mut Block, room: Nesting) -> Result<()> {
    let mut flattener = Flattener {
        program,
        gauge: Gauge::default(),
        replaced: HashMap::default(),
        sources: HashMap::default(),
        predicated: HashMap::default(),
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
            let function = &self.program.functions[index];
            let is_stale = |kind: &Kind| matches!(kind, Kind::Call { function, .. } if self.replaced.contains_key(function));
            if ir::any(&function.body, is_stale)
                || self
                    .gauge
                    .note(index, &function.body, FUNCTION_ROOM)
                    .is_err()
            {
                let mut source = function.clone();
                self.redirect_calls(&mut source.body);
                let copy = self.add_fitted(source.clone(), FUNCTION_ROOM)?;
                self.replaced.insert(index, copy);
                self.sources.insert(copy, source);
            }
        }
        self.redirect_calls(entry);
        self.fit(entry, room, Exit::Return)
    }

    fn redirect_calls(&self, body: &mut Block) {
        if self.replaced.is_empty() {
            return;
        }
        ir::rewrite(body, &mut |mut statement, block| {
            if let Kind::Call { function, .. } = &mut statement.kind {
                *function = self.replaced.get(function).copied().unwrap_or(*function);
            }
            block.push(statement);
        });
    }

    fn add_fitted(&mut self, mut function: Function, room: Nesting) -> Result<usize, Span> {
        self.fit(&mut function.body, room, Exit::Return)?;
        let index = self.program.functions.len();
        self.gauge.note(index, &function.body, room)?;
        self.program.functions.push(function);
        Ok(index)
    }

    /// A version of the function that fits `room`, and does nothing unless a further argument is true.
    fn predicated(&mut self, index: usize, room: Nesting, span: Span) -> Result<usize, Span> {
        if let Some(&known) = self.predicated.get(&(index, room)) {
            return Ok(known);
        }
        let mut function = self
            .sources
            .get(&index)
            .unwrap_or(&self.program.functions[index])
            .clone();
        let is_called = self.program.values.bind(Ty::BOOL);
        self.program.values.set_name(is_called, "is_called");
        function.name += "_if";
        function.params.push(is_called);
        let leave = vec![Kind::Return(None).at(span)];
        function
            .body
            .insert(0, Kind::If(is_called, Vec::new(), leave).at(span));
        let version = self.add_fitted(function, room)?;
        self.predicated.insert((index, room), version);
        Ok(version)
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
