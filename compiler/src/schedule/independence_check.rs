//! Checks an `#[independent]` while the loop runs, in the variant of a kernel that a device can ask for.
//!
//! For each scalar that the loop could write, scratch notes the first and the last iteration to touch it, and one
//! that wrote it. If it was written and those two differ, the promise was false.

use std::collections::BTreeMap;

use crate::analysis::effects::Effects;
use crate::analysis::invariance::Invariance;
use crate::analysis::uses::{PartsRead, Uses};
use crate::diagnostic::Span;
use crate::ir::scratch;
use crate::ir::{
    self, Block, Combine, For, Kind, Message, Op, Place, Program, Root, Statement, Step, Value,
};
use crate::types::{Scalar, Ty};

/// The parts of a note. All start at zero and only grow, so the first is kept inverted, and the writer counts from 1.
const FIRST: u32 = 0;
const LAST: u32 = 1;
const WRITER: u32 = 2;

const NOTE: &str = "checks that the loop is as independent as it is marked";

/// Returns the statements that have to follow the loop.
pub fn watch(program: &mut Program, it: &mut For, span: Span, before: &mut Block) -> Block {
    let iteration = Effects::of_iteration(program, it);
    let invariance = Invariance::of(&program.values, it);
    let (mut notes, mut after) = (BTreeMap::new(), Vec::new());
    ir::visit(&it.body.clone(), &mut |Statement { kind, .. }| {
        if let Some(Place { root, .. }) = kind.place().filter(|place| {
            place
                .indices()
                .any(|it| invariance.varies(&program.values, it))
        }) && iteration.touch(*root).stores
        {
            notes
                .entry(*root)
                .or_insert_with(|| open(program, *root, span, before, &mut after));
        }
    });

    let (uses, mut known) = (Uses::of(program, &it.body), PartsRead::default());
    let (number, one) = (
        program.values.cast(it.counter, Scalar::U32),
        program.values.word(1),
    );
    let marks = [
        (FIRST, program.values.unary(Op::Not, number)),
        (LAST, number),
        (WRITER, program.values.binary(Op::Add, number, one)),
    ];
    ir::rewrite(&mut it.body, &mut |statement, block| {
        let (touched, marks) = match &statement.kind {
            Kind::Load(value, place) if notes.contains_key(&place.root) => {
                let parts = uses.parts_read(program, *value, &mut known).into_iter();
                (
                    parts
                        .map(|part| Place {
                            root: place.root,
                            path: [&place.path[..], &part].concat(),
                        })
                        .collect(),
                    &marks[..2],
                )
            }
            Kind::Store(place, _) if notes.contains_key(&place.root) => {
                (vec![place.clone()], &marks[..])
            }
            _ => (Vec::new(), &marks[..]),
        };
        for place in touched {
            for scalar in scalars(program, &place) {
                for &(part, value) in marks {
                    let place = scratch::element(notes[&place.root], scalar).then(Step::Part(part));
                    let previous = program.values.bind(Ty::U32);
                    block.push(
                        Kind::Atomic {
                            place,
                            op: Combine::Max,
                            value,
                            previous,
                        }
                        .at(statement.span),
                    );
                }
            }
        }
        block.push(statement);
    });
    after
}

/// Makes the notes on one buffer or variable, with the loops that clear and examine them.
fn open(
    program: &mut Program,
    root: Root,
    span: Span,
    before: &mut Block,
    after: &mut Block,
) -> Root {
    let (whole, name) = (
        program.root_type(root),
        program.describe(&Place {
            root,
            path: Vec::new(),
        }),
    );
    let (elements, each) = match whole {
        Ty::Slice(_) | Ty::Array(..) => {
            (scratch::extent(program, root, &whole), size(&whole.part(0)))
        }
        _ => (program.values.usize(1), size(&whole)),
    };
    let (each, ty) = (program.values.usize(each), Ty::Array(Ty::U32.into(), 3));
    let len = program.values.binary(Op::Mul, elements, each);
    let notes = scratch::allocate(
        program,
        &format!("touches_of_{name}"),
        ty.clone(),
        len,
        span,
        before,
    );
    let zero = program.values.word(0);
    let blank = program.values.op(Op::Repeat, ty.clone(), &[zero]);
    before.push(scratch::each(program, len, (span, NOTE), |_, at| {
        vec![Kind::Store(scratch::element(notes, at), blank)]
    }));

    after.push(scratch::each(program, len, (span, NOTE), |program, at| {
        let values = &mut program.values;
        let (note, one) = (values.bind(ty), values.word(1));
        let [first, last, writer] = [FIRST, LAST, WRITER].map(|part| values.part(note, part));
        let (first, unwritten, writer) = (values.unary(Op::Not, first), values.test(Op::Eq, writer, zero), values.binary(Op::Sub, writer, one));
        let (alone, wrote_first) = (values.test(Op::Eq, first, last), values.test(Op::Eq, writer, first));
        let shown = [writer, values.binary(Op::Div, at, each), values.select(wrote_first, last, first)];
        let text = format!("this loop is not #[independent]: iteration {{}} writes `{name}[{{}}]`, which iteration {{}} uses too (counting from 0)");
        vec![Kind::Load(note, scratch::element(notes, at)), Kind::Check(values.binary(Op::Or, unwritten, alone), Message::with(&text, &shown))]
    }));
    notes
}

fn size(ty: &Ty) -> u32 {
    ty.scalars().len() as u32
}

/// The numbers of a place's scalars among all those of its root.
fn scalars(program: &mut Program, place: &Place) -> Vec<Value> {
    let (mut ty, mut first) = (program.root_type(place.root), program.values.usize(0));
    let values = &mut program.values;
    for step in &place.path {
        let skipped = match *step {
            Step::Part(index) => values.usize(
                ty.parts()
                    .take(index as usize)
                    .map(|part| size(&part))
                    .sum(),
            ),
            Step::Index(index) => {
                let stride = values.usize(size(&ty.part(0)));
                values.binary(Op::Mul, index, stride)
            }
        };
        (first, ty) = (values.binary(Op::Add, first, skipped), step.within(&ty));
    }
    let offsets = Vec::from_iter((0..size(&ty)).map(|offset| values.usize(offset)));
    offsets
        .into_iter()
        .map(|offset| values.binary(Op::Add, first, offset))
        .collect()
}
