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

use std::collections::BTreeMap;

use crate::analysis::effects::Effects;
use crate::analysis::invariance::Invariance;
use crate::analysis::uses::{PartsRead, Uses};
use crate::diagnostic::Span;
use crate::ir::{
    self, Block, Combine, For, Kind, Message, Op, Place, Program, Root, Statement, Step, Value,
    scratch,
};
use crate::types::{Scalar, Ty};

/// The parts of a record. All start at zero and only grow, so the first is kept inverted, and the writer counts from 1.
const FIRST: u32 = 0;
const LAST: u32 = 1;
const WRITER: u32 = 2;

const NOTE: &str = "checks that the loop is as independent as it is marked";

/// The records of one buffer or variable.
struct Records {
    watched: String,
    scratch: Root,
    len: Value,
    /// How many scalars an element has.
    per_element: u32,
    span: Span,
}

/// Returns the statements that have to follow the loop.
pub fn watch(program: &mut Program, repeat: &mut For, span: Span, before: &mut Block) -> Block {
    let mut watched = BTreeMap::new();
    let mut after = Vec::new();
    for root in vouched_for(program, repeat) {
        let records = Records::allocate(program, root, span, before);
        before.push(records.clear(program));
        after.push(records.examine(program));
        watched.insert(root, records.scratch);
    }
    record_accesses(program, repeat, &watched);
    after
}

/// The memory that the loop stores to, and reaches at indices that vary.
fn vouched_for(program: &Program, repeat: &For) -> Vec<Root> {
    let iteration = Effects::of_iteration(program, repeat);
    let invariance = Invariance::of(&program.values, repeat);
    let mut roots = Vec::new();
    ir::visit(&repeat.body, &mut |statement| {
        if let Some(place) = statement.kind.place()
            && iteration.touch(place.root).stores
            && !invariance.holds_for(&program.values, place)
            && !roots.contains(&place.root)
        {
            roots.push(place.root);
        }
    });
    roots
}

/// `watched` has the scratch for each buffer and variable.
fn record_accesses(program: &mut Program, repeat: &mut For, watched: &BTreeMap<Root, Root>) {
    let uses = Uses::of(program, &repeat.body);
    let mut parts_read = PartsRead::default();
    let number = program.values.cast(repeat.counter, Scalar::U32);
    let one = program.values.word(1);
    let of_store = [
        (FIRST, program.values.unary(Op::Not, number)),
        (LAST, number),
        (WRITER, program.values.binary(Op::Add, number, one)),
    ];
    let of_load = &of_store[..2];
    ir::rewrite(&mut repeat.body, &mut |statement, block| {
        let mut record = |program: &mut Program, place: &Place, marks: &[(u32, Value)]| {
            for scalar in scalar_numbers(program, place) {
                let record = scratch::element(watched[&place.root], scalar);
                for &(part, mark) in marks {
                    let part = record.then(Step::Part(part));
                    program.atomic(part, Combine::Max, mark, statement.span, block);
                }
            }
        };
        match &statement.kind {
            Kind::Load(value, place) if watched.contains_key(&place.root) => {
                for part in uses.parts_read(program, *value, &mut parts_read) {
                    let path = [&place.path[..], &part].concat();
                    record(program, &Place { path, ..*place }, of_load);
                }
            }
            Kind::Store(place, _) if watched.contains_key(&place.root) => {
                record(program, place, &of_store)
            }
            _ => {}
        }
        block.push(statement);
    });
}

impl Records {
    fn allocate(program: &mut Program, root: Root, span: Span, before: &mut Block) -> Records {
        let whole = program.root_type(root);
        let (elements, element) = match whole {
            Ty::Slice(_) | Ty::Array(..) => (scratch::extent(program, root, &whole), whole.part(0)),
            _ => (program.values.usize(1), whole),
        };
        let per_element = size(&element);
        let len = program.apply(Op::Mul, elements, per_element);
        let watched = program.describe(&root.into());
        let name = format!("touches_of_{watched}");
        Records {
            scratch: scratch::allocate(program, &name, record_type(), len, span, before),
            watched,
            len,
            per_element,
            span,
        }
    }

    fn clear(&self, program: &mut Program) -> Statement {
        let zero = program.values.word(0);
        let blank = program.values.op(Op::Repeat, record_type(), &[zero]);
        scratch::each(program, self.len, (self.span, NOTE), |_, scalar| {
            vec![Kind::Store(scratch::element(self.scratch, scalar), blank)]
        })
    }

    fn examine(&self, program: &mut Program) -> Statement {
        scratch::each(program, self.len, (self.span, NOTE), |program, scalar| {
            let record = program.values.bind(record_type());
            let element = program.apply(Op::Div, scalar, self.per_element);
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

        let is_unwritten = values.test(Op::Eq, from_one, zero);
        let is_alone = values.test(Op::Eq, first, last);
        let ok = values.binary(Op::Or, is_unwritten, is_alone);

        let first_wrote = values.test(Op::Eq, writer, first);
        let other = values.select(first_wrote, last, first);
        let name = &self.watched;
        let text = format!(
            "this loop is not #[independent]: iteration {{}} writes `{name}[{{}}]`, \
             which iteration {{}} uses too (counting from 0)"
        );
        Kind::Check(ok, Message::with(&text, &[writer, element, other]))
    }
}

fn record_type() -> Ty {
    Ty::Array(Ty::U32.into(), 3)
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
