//! Says in the kernel's listing how far a loop reaches into each field.

use std::collections::BTreeMap;

use crate::analysis::placement::Placement;
use crate::analysis::reach::{Reach, points_in, reach_of};
use crate::ir::loops::{note, rewrite_parallel_loops};
use crate::ir::{self, Kind, Op, Program, Value, Values};
use crate::types::LANES;

pub fn note_reaches(program: &mut Program) {
    if !program.has_fields() {
        return;
    }
    let mut placement = Placement::of(program);
    rewrite_parallel_loops(program, |program, mut it, span, block| {
        let (values, counts) = (&mut program.values, ir::counts_in(&it.body));
        let mut uses = BTreeMap::<(bool, usize), Option<Reach>>::new();
        for (point, is_load) in points_in(values, &it) {
            let follows = point
                .along
                .iter()
                .any(|along| values.depends_on(along.home, it.counter));
            let reach =
                reach_of(values, &mut placement, (it.counter, &counts), &point).filter(|_| follows);
            let all = uses
                .entry((!is_load, point.buffer))
                .or_insert_with(|| reach.clone());
            let widest = |(a, b): ([Value; 2], [Value; 2])| {
                [
                    values.binary(Op::Min, a[0], b[0]),
                    values.binary(Op::Max, a[1], b[1]),
                ]
            };
            *all = all
                .take()
                .zip(reach)
                .map(|(all, reach)| all.into_iter().zip(reach).map(widest).collect());
        }
        for ((writes, buffer), reach) in uses {
            let (verb, name) = (
                if writes { "writes" } else { "reads" },
                &program.buffers[buffer].name,
            );
            note(
                &mut it,
                span,
                format!(
                    "{verb} the field `{name}` {}",
                    describe(&program.values, reach)
                ),
            );
        }
        block.push(Kind::For(it).at(span));
    });
}

fn describe(values: &Values, reach: Option<Reach>) -> String {
    let Some(reach) = reach else {
        return "at computed points".into();
    };
    let ends = reach
        .iter()
        .map(|&[low, high]| values.integer(low).zip(values.integer(high)));
    match ends.collect::<Option<Vec<_>>>() {
        None => "at offsets that depend on the arguments".into(),
        Some(ends) if ends.iter().all(|ends| *ends == (0, 0)) => "with no offset".into(),
        Some(ends) => {
            let along = ends
                .iter()
                .zip(LANES)
                .map(|((low, high), axis)| format!("{low}..={high} in {axis}"));
            format!("at offsets {}", Vec::from_iter(along).join(", "))
        }
    }
}
