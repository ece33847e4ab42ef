//! The intrinsics behind sparse fields: a directory's words, and the work that comes before and after a parallel loop.
//! The runtime's `grid::sparse::intrinsics` says what each means.

use super::library::buffer_of;
use super::places::Loc;
use super::{Builder, Flow, UNIT, Val};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::typeck::Def;
use crate::ir::{Combine, Kind, Level, Message, MessageKind, Op, Place, Root, Step, Value};
use crate::types::{Scalar, Ty};

/// In the order of the runtime's `Change`.
const CHANGES: [Combine; 5] = [
    Combine::Add,
    Combine::And,
    Combine::Or,
    Combine::Exchange,
    Combine::Claim,
];

/// A call that waits for the end of a parallel loop.
pub struct Afterwards {
    tidy: Def,
    container: Val,
    span: Span,
}

impl Builder<'_> {
    /// `word`, `change_word`, or their watched forms.
    pub fn directory_word(&mut self, name: &str, arguments: &[Val], span: Span) -> Result<Val> {
        let buffer = buffer_of(&arguments[0]).expect("words are all of a buffer");
        self.program.buffers[buffer].is_directory |= !self.program.buffers[buffer].is_scratch;
        let place = match name.contains("watched") {
            true => self.visited(&arguments[..2], span)?,
            false => self
                .data(arguments[1].clone(), span)
                .map(|index| self.word_place(buffer, index))?,
        };
        let [_, _, change, value] = arguments else {
            return Ok(Val::Data(self.load(place, span)));
        };
        if self.context.level == Some(Level::Groups) {
            let message = "a group cannot change a sparse field between its loops over threads";
            return Err(Diagnostic::new(
                self.site(span),
                message,
                "do it in a loop marked #[threads]",
            ));
        }
        let change = self.data(change.clone(), span)?;
        let value = self.data(value.clone(), span)?;
        let variant = self.values().part(change, 0);
        let op = CHANGES[self.values().bits(variant).expect("a change is a constant") as usize];
        let previous = self.atomic(place, op, value, span);
        Ok(if name.contains("watched") {
            UNIT
        } else {
            Val::Data(previous)
        })
    }

    /// Loads the word that counts what a pool or a list needs, and checks that against the capacity.
    pub fn room(&mut self, kind: MessageKind, arguments: &[Val], span: Span) -> Result<Value> {
        let needed = self.unchecked(arguments, span)?;
        let needed = self.data(needed, span)?;
        let capacity = self.data(arguments[2].clone(), span)?;
        let fits = self.values().test(Op::Le, needed, capacity);
        self.emit(
            Kind::Check(fits, Message::full(kind, needed, capacity)),
            span,
        );
        Ok(needed)
    }

    pub fn check_room_soon(&mut self, arguments: &[Val], span: Span) -> Result<Val> {
        let [words, elements] =
            [0, 3].map(|position| buffer_of(&arguments[position]).expect("both are buffers"));
        self.program.buffers[elements].paged_by =
            Some(words).filter(|words| self.program.buffers[*words].is_directory);
        self.room(MessageKind::FullSoon, arguments, span)
            .map(|_| UNIT)
    }

    pub fn unchecked(&mut self, arguments: &[Val], span: Span) -> Result<Val> {
        let buffer = buffer_of(&arguments[0]).expect("elements are all of a buffer");
        let index = self.data(arguments[1].clone(), span)?;
        let place = self.word_place(buffer, index);
        Ok(Val::Data(self.load(place, span)))
    }

    fn word_place(&mut self, buffer: usize, index: Value) -> Place {
        Place {
            root: Root::Buffer(buffer),
            path: vec![Step::Index(self.values().cast(index, Scalar::Usize))],
        }
    }

    fn atomic(&mut self, place: Place, op: Combine, value: Value, span: Span) -> Value {
        let previous = self.program.values.bind(Ty::U32);
        self.emit(
            Kind::Atomic {
                place,
                op,
                value,
                previous,
            },
            span,
        );
        previous
    }

    /// `afterwards`, `snapshot` or `outside_parallel_loops`.
    pub fn around_loop(&mut self, name: &str, arguments: Vec<Val>, span: Span) -> Flow {
        match (name, &arguments[..]) {
            ("afterwards", [container, Val::Function(tidy)]) => {
                let is_known = |known: &Afterwards| {
                    known.tidy == *tidy && buffer_of(&known.container) == buffer_of(container)
                };
                if !self.afterwards.iter().any(is_known) {
                    self.afterwards.push(Afterwards {
                        tidy: tidy.clone(),
                        container: container.clone(),
                        span: self.site(span),
                    });
                }
                Ok(UNIT)
            }
            ("snapshot", [words, ..]) if self.context.level.is_some() => {
                Ok(Val::Vec(Loc::Temp(words.clone()).into()))
            }
            ("snapshot", [words, len, count, index]) => {
                let [len, count] = [len, count].map(|val| {
                    self.data(val.clone(), span)
                        .map(|value| self.values().cast(value, Scalar::Usize))
                });
                self.snapshot(
                    buffer_of(words).expect("words are all of a buffer"),
                    len?,
                    count?,
                    index,
                    span,
                )
            }
            _ if self.context.level.is_some() => {
                let help = "call it before or after the loop";
                Err(Diagnostic::new(
                    self.site(span),
                    "this cannot be done inside a parallel loop",
                    help,
                )
                .into())
            }
            _ => Ok(UNIT),
        }
    }

    fn snapshot(
        &mut self,
        directory: usize,
        len: Value,
        count: Value,
        index: &Val,
        span: Span,
    ) -> Flow {
        let copy = self.program.new_buffer(
            &format!("old {}", self.program.buffers[directory].name),
            Ty::U32,
            true,
        );
        self.program.buffers[copy].snapshot_of = Some(directory);
        self.emit(Kind::Allocate(copy, len), span);
        let numbers = self.positions(count);
        self.each_item(&numbers, span, |builder, _, round| {
            let number = Val::Data(builder.values().cast(round.position, Scalar::U32));
            let index = builder.apply_to(index, [number], span)?;
            let [from, to] = [directory, copy].map(|buffer| builder.word_place(buffer, index));
            let word = builder.load(from, span);
            builder.atomic(to, Combine::Exchange, word, span);
            Ok(UNIT)
        })?;
        let whole = Loc::Place(Place {
            root: Root::Buffer(copy),
            path: Vec::new(),
        });
        Ok(Val::Vec(
            Loc::Slice {
                of: whole.into(),
                start: self.values().usize(0),
                len,
            }
            .into(),
        ))
    }

    /// Makes the calls that wait, if their loop has ended.
    pub fn tidy_up(&mut self) -> Flow<()> {
        if self.context.level.is_none() {
            for Afterwards {
                tidy,
                container,
                span,
            } in std::mem::take(&mut self.afterwards)
            {
                self.call_def(&tidy, vec![container], span)?;
            }
        }
        Ok(())
    }
}
