//! Cuts the body of one function or loop into segments.

use super::Flattener;
use super::jumps::{Exit, Jumps};
use super::segments::Segments;
use crate::diagnostic::Span;
use crate::ir::nesting::Extent;
use crate::ir::{Block, Kind, Label, Statement, Value};
use crate::target::Nesting;

/// The branches that nest in one segment at most. The rest of the room is for the loops and callers around it.
const SEGMENT_BRANCHES: u32 = 16;

/// The test whether a segment runs.
const GUARD: Nesting = Nesting::branches(1);

pub struct Region<'a, 'b> {
    flattener: &'a mut Flattener<'b>,
    room: Nesting,
    segments: Segments,
    /// The branches that the next statement of the last segment will lie in.
    level: u32,
}

impl<'a, 'b> Region<'a, 'b> {
    pub fn flatten(
        flattener: &'a mut Flattener<'b>,
        body: Block,
        room: Nesting,
        end: Exit,
        span: Span,
    ) -> Result<Block, Span> {
        let mut region = Region {
            flattener,
            room,
            segments: Segments::new(),
            level: 0,
        };
        region.add_all(body)?;
        let program = &mut *region.flattener.program;
        Ok(Jumps::resolve(program, region.segments, end, span))
    }

    fn add_all(&mut self, block: Block) -> Result<(), Span> {
        block
            .into_iter()
            .try_for_each(|statement| self.add(statement))
    }

    fn add(&mut self, statement: Statement) -> Result<(), Span> {
        let span = statement.span;
        if let Ok(extent) = self
            .flattener
            .gauge
            .statement(&statement, self.segment_room())
        {
            self.push(statement, extent);
            return Ok(());
        }
        match statement.kind {
            Kind::If(condition, then, otherwise) => {
                self.open_branches(condition, [then, otherwise], span)
            }
            Kind::Block(label, body) => self.add_scope(body, label),
            _ => self.add_whole(statement),
        }
    }

    fn segment_room(&self) -> Nesting {
        Nesting {
            branches: self.room.branches.saturating_sub(1).min(SEGMENT_BRANCHES),
            ..self.room
        }
    }

    /// Appends a statement to the last segment, or to a new one if that is full.
    fn push(&mut self, statement: Statement, extent: Extent) {
        let own = extent.deepest.branches.max(extent.after);
        if self.level > 0 && self.level + own > self.segment_room().branches {
            self.cut();
        }
        self.level += extent.after;
        self.segments.push(self.flattener.program, statement);
    }

    fn cut(&mut self) {
        self.segments.cut();
        self.level = 0;
    }

    /// Adds a block whose definitions end with it, and has jumps to `end` lead to what comes next.
    fn add_scope(&mut self, block: Block, end: Label) -> Result<(), Span> {
        let scope = self.segments.enter_scope();
        self.add_all(block)?;
        self.segments.leave_scope(scope);
        self.cut();
        self.segments.mark(end);
        Ok(())
    }

    /// One leg stays in the `if`, and ends in a jump past the other, which follows. So a chain of `else if` stays one.
    fn open_branches(
        &mut self,
        condition: Value,
        mut legs: [Block; 2],
        span: Span,
    ) -> Result<(), Span> {
        let leg_room = self.segment_room().less(Nesting::branches(1)).ok_or(span)?;
        let join = self.flattener.program.new_label();
        let jump = |label| Kind::Break(label).at(span);
        let mut is_short = |leg: &mut Block| {
            if !leg.last().is_some_and(|last| last.kind.is_jump()) {
                leg.push(jump(join));
            }
            self.flattener.gauge.block(leg, leg_room).is_ok()
        };
        let are_short = legs.each_mut().map(&mut is_short);
        let [then, otherwise] = legs;
        let (head, rest) = match are_short {
            [true, _] => (Kind::If(condition, then, Vec::new()), otherwise),
            [_, true] => (Kind::If(condition, Vec::new(), otherwise), then),
            _ => {
                let second = self.flattener.program.new_label();
                self.add(Kind::If(condition, Vec::new(), vec![jump(second)]).at(span))?;
                self.add_scope(then, second)?;
                return self.add_scope(without_last_jump(otherwise, join), join);
            }
        };
        self.add(head.at(span))?;
        self.add_scope(without_last_jump(rest, join), join)
    }

    /// A loop or a call, which gets all the room that there is.
    fn add_whole(&mut self, mut statement: Statement) -> Result<(), Span> {
        let span = statement.span;
        if self.level > 0 {
            self.cut();
        }
        let guard = if self.segments.is_first() {
            Nesting::NONE
        } else {
            GUARD
        };
        let room = self.room.less(guard).ok_or(span)?;
        if let Some(label) = statement.kind.label() {
            let inner = room.less(Nesting::LOOP).ok_or(span)?;
            self.flattener.fit(
                statement.kind.blocks_mut().remove(0),
                inner,
                Exit::Continue(label),
            )?;
        }
        match (
            self.flattener.gauge.statement(&statement, room),
            &mut statement.kind,
        ) {
            (Ok(extent), _) => self.push(statement, extent),
            (Err(_), Kind::Call { function, .. }) => {
                *function = self.flattener.predicated(*function, self.room, span)?;
                self.segments
                    .push_predicated(self.flattener.program, statement);
            }
            (Err(span), _) => return Err(span),
        }
        Ok(())
    }
}

fn without_last_jump(mut block: Block, to: Label) -> Block {
    block.pop_if(|last| matches!(last.kind, Kind::Break(label) if label == to));
    block
}
