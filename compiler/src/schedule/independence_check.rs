//! Checks an `#[independent]` while the loop runs, in the variant of a kernel that a device can ask for.
//!
//! ```text
//! for i { a[p[i]] = v }   =>   clear records
//!                              for i { record that i writes a[p[i]]; a[p[i]] = v }
//!                              for each record { check that it was not written, or had one iteration alone }
//! ```
//!
//! For each scalar that the loop could write, scratch records the first and the last iteration to touch it, and one
//! that wrote it. The records are made by atomic maxima, so they are right in whatever order the iterations run.
//! Iterations may share a scalar that all of them load, or that all update atomically with one operation.
//!
//! A loop over threads runs too often to examine all records after it, so each access is checked by `thread_marks`.

use super::thread_marks::{Class, Iteration, Marks};
use crate::analysis::effects::{Effect, Effects, effect};
use crate::analysis::invariance::Invariance;
use crate::analysis::uses::{PartsRead, Uses};
use crate::diagnostic::Span;
use crate::ir::{
    self, Block, Combine, For, Kind, Level, Message, Op, Place, Program, Root, Statement, Step,
    Value, scratch,
};
use crate::types::Ty;

/// The parts of a record. All start at zero and only grow, so the first is kept inverted, and the writer counts from 1.
const FIRST: u32 = 0;
const LAST: u32 = 1;
const WRITER: u32 = 2;
/// A bit for each class of access, and two for a store. Only where there are atomic updates.
const CLASSES: u32 = 3;

const NOTE: &str = "checks that the loop is as independent as it is marked";

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Store,
    Load,
    Update(Combine),
}

/// A buffer or variable in which iterations may collide.
struct Watched {
    root: Root,
    name: String,
    /// How many scalars it has, and how many of them an element.
    len: Value,
    per_element: u32,
    /// Those in which the loop touches it, by their class. The first is `Store` in any case.
    ways: Vec<Way>,
}

/// Returns the statements that have to follow the loop.
pub fn watch(program: &mut Program, repeat: &mut For, span: Span, before: &mut Block) -> Block {
    let iteration = Iteration::of(program, repeat, 0);
    let mut after = Vec::new();
    for watched in vouched_for(program, repeat) {
        if repeat.level() == Some(Level::Threads) {
            watched.check_threads(program, &mut repeat.body, iteration, span, before);
            continue;
        }
        let records = Records::allocate(program, watched, span, before);
        before.push(records.clear(program));
        records.fill(program, &mut repeat.body, iteration.number);
        after.push(records.examine(program));
    }
    after
}

fn way_of(kind: &Kind) -> Option<(&Place, Way)> {
    match effect(kind)? {
        Effect::Load(place) => Some((place, Way::Load)),
        Effect::Store(place) => Some((place, Way::Store)),
        Effect::Atomic { place, op, .. } => Some((place, Way::Update(op))),
        _ => None,
    }
}

/// The memory that the loop reaches at indices that vary, and in ways that do not all commute.
fn vouched_for(program: &mut Program, repeat: &For) -> Vec<Watched> {
    let iteration = Effects::of_iteration(program, repeat);
    let invariance = Invariance::of(&program.values, repeat);
    let mut accesses = Vec::new();
    ir::visit(&repeat.body, &mut |statement| {
        accesses.extend(way_of(&statement.kind))
    });
    let mut found = Vec::<Watched>::new();
    for &(place @ &Place { root, .. }, _) in &accesses {
        let touch = iteration.touch(root);
        // A directory's words are shared by design, and so are the tables that the loop has for its threads.
        if !touch.changes()
            || touch.creates
            || (program.is_directory(root) && !touch.stores)
            || invariance.holds_for(&program.values, place)
            || found.iter().any(|known| known.root == root)
        {
            continue;
        }
        let mut ways = vec![Way::Store];
        for (_, way) in accesses.iter().filter(|(other, _)| other.root == root) {
            if !ways.contains(way) {
                ways.push(*way);
            }
        }
        if touch.stores || ways.len() > 2 {
            found.push(Watched::new(program, root, ways));
        }
    }
    found
}

impl Watched {
    fn new(program: &mut Program, root: Root, ways: Vec<Way>) -> Watched {
        let whole = program.root_type(root);
        let (elements, element) = match whole {
            Ty::Slice(_) | Ty::Array(..) => (scratch::extent(program, root, &whole), whole.part(0)),
            _ => (program.values.usize(1), whole),
        };
        let per_element = size(&element);
        Watched {
            root,
            name: program.describe(&root.into()),
            len: program.apply(Op::Mul, elements, per_element),
            per_element,
            ways,
        }
    }

    fn class(&self, way: Way) -> Class {
        let position = self.ways.iter().position(|known| *known == way);
        Class(position.expect("all ways are listed") as u32)
    }

    /// Puts what `note` pushes before each access, for every scalar of it. A load counts with the parts that are used.
    fn before_accesses(
        &self,
        program: &mut Program,
        body: &mut Block,
        note: impl Fn(&mut Program, Value, Way, Span, &mut Block),
    ) {
        let uses = Uses::of(program, body);
        let mut parts_read = PartsRead::default();
        ir::rewrite(body, &mut |statement, block| {
            let access = way_of(&statement.kind).filter(|(place, _)| place.root == self.root);
            if let Some((place, way)) = access {
                let parts = match statement.kind {
                    Kind::Load(value, _) => uses.parts_read(program, value, &mut parts_read),
                    _ => vec![Vec::new()],
                };
                for part in parts {
                    let path = [&place.path[..], &part].concat();
                    for scalar in scalar_numbers(program, &Place { path, ..*place }) {
                        note(program, scalar, way, statement.span, block);
                    }
                }
            }
            block.push(statement);
        });
    }

    fn check_threads(
        &self,
        program: &mut Program,
        body: &mut Block,
        iteration: Iteration,
        span: Span,
        before: &mut Block,
    ) {
        let name = &self.name;
        let table = format!("touches_of_{name}");
        let classes = self.ways.len() as u32;
        let marks = Marks::allocate(program, &table, self.len, classes, iteration, span, before);
        let text = format!(
            "this loop is not #[independent]: threads {{}} and {{}} both use `{name}[{{}}]`, and one \
             writes it (counting from 0)"
        );
        self.before_accesses(program, body, |program, scalar, way, at, block| {
            let element = program.apply(Op::Div, scalar, self.per_element);
            for meeting in marks.touch(program, scalar, self.class(way), at, block) {
                let [first, last] =
                    [Op::Min, Op::Max].map(|op| program.apply(op, iteration.number, meeting.other));
                let message = Message::with(&text, &[first, last, element]);
                block.push(Kind::Check(meeting.is_harmless, message).at(span));
            }
        });
    }
}

/// The records of one buffer or variable.
struct Records {
    watched: Watched,
    has_updates: bool,
    scratch: Root,
    ty: Ty,
    span: Span,
}

impl Records {
    fn allocate(
        program: &mut Program,
        watched: Watched,
        span: Span,
        before: &mut Block,
    ) -> Records {
        let has_updates = watched.ways.iter().any(|way| matches!(way, Way::Update(_)));
        let ty = Ty::Array(Ty::U32.into(), CLASSES + u32::from(has_updates));
        let name = format!("touches_of_{}", watched.name);
        Records {
            scratch: scratch::allocate(program, &name, ty.clone(), watched.len, span, before),
            watched,
            has_updates,
            ty,
            span,
        }
    }

    fn clear(&self, program: &mut Program) -> Statement {
        let zero = program.values.word(0);
        let blank = program.values.op(Op::Repeat, self.ty.clone(), &[zero]);
        scratch::each(program, self.watched.len, (self.span, NOTE), |_, scalar| {
            vec![Kind::Store(scratch::element(self.scratch, scalar), blank)]
        })
    }

    fn fill(&self, program: &mut Program, body: &mut Block, number: Value) {
        let one = program.values.word(1);
        let inverted = program.values.unary(Op::Not, number);
        let from_one = program.values.binary(Op::Add, number, one);
        let record = |program: &mut Program, scalar, way, span, block: &mut Block| {
            let mut marks = vec![
                (FIRST, Combine::Max, inverted),
                (LAST, Combine::Max, number),
            ];
            if way != Way::Load {
                marks.push((WRITER, Combine::Max, from_one));
            }
            if self.has_updates {
                let bits = (2 << self.watched.class(way).0) | u32::from(way == Way::Store);
                marks.push((CLASSES, Combine::Or, program.values.word(bits)));
            }
            for (part, op, mark) in marks {
                let part = scratch::element(self.scratch, scalar).then(Step::Part(part));
                program.atomic(part, op, mark, span, block);
            }
        };
        self.watched.before_accesses(program, body, record);
    }

    fn examine(&self, program: &mut Program) -> Statement {
        let Watched {
            len, per_element, ..
        } = self.watched;
        scratch::each(program, len, (self.span, NOTE), |program, scalar| {
            let record = program.values.bind(self.ty.clone());
            let element = program.apply(Op::Div, scalar, per_element);
            let load = Kind::Load(record, scratch::element(self.scratch, scalar));
            vec![load, self.check(program, record, element)]
        })
    }

    fn check(&self, program: &mut Program, record: Value, element: Value) -> Kind {
        let values = &mut program.values;
        let [zero, one] = [0, 1].map(|bits| values.word(bits));
        let [inverted, last, from_one] =
            [FIRST, LAST, WRITER].map(|part| values.part(record, part));
        let first = values.unary(Op::Not, inverted);
        let writer = values.binary(Op::Sub, from_one, one);

        let conflicts = if self.has_updates {
            // All but the lowest bit.
            let classes = values.part(record, CLASSES);
            let below = values.binary(Op::Sub, classes, one);
            values.binary(Op::And, classes, below)
        } else {
            from_one
        };
        let can_be_shared = values.test(Op::Eq, conflicts, zero);
        let is_alone = values.test(Op::Eq, first, last);
        let ok = values.binary(Op::Or, can_be_shared, is_alone);

        let first_wrote = values.test(Op::Eq, writer, first);
        let other = values.select(first_wrote, last, first);
        let name = &self.watched.name;
        let text = format!(
            "this loop is not #[independent]: iteration {{}} writes `{name}[{{}}]`, \
             which iteration {{}} uses too (counting from 0)"
        );
        Kind::Check(ok, Message::with(&text, &[writer, element, other]))
    }
}

fn size(ty: &Ty) -> u32 {
    ty.scalars().len() as u32
}

/// The numbers of a place's scalars among all those of its root.
fn scalar_numbers(program: &mut Program, place: &Place) -> Vec<Value> {
    let mut ty = program.root_type(place.root);
    let mut first = program.values.usize(0);
    for step in &place.path {
        let skipped = match *step {
            Step::Part(index) => {
                let earlier = ty.parts().take(index as usize);
                program.values.usize(earlier.map(|part| size(&part)).sum())
            }
            Step::Index(index) => program.apply(Op::Mul, index, size(&ty.part(0))),
        };
        first = program.apply(Op::Add, first, skipped);
        ty = step.within(&ty);
    }
    Vec::from_iter((0..size(&ty)).map(|offset| program.apply(Op::Add, first, offset)))
}
