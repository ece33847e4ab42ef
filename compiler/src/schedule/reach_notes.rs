//! Says in the kernel's listing how far a loop reaches into each field. It changes no statement.
//!
//! ```text
//! for c { b[c] = a[c + [1, 0]] + a[c - [1, 0]] }   =>   reads the field `a` at offsets -1..=1 in x, 0..=0 in y
//!                                                       writes the field `b` with no offset
//! ```

use std::collections::BTreeMap;
use std::iter::zip;

use crate::analysis::placement::Placement;
use crate::analysis::reach::{Reach, points_in, reach_of};
use crate::ir::loops::{note, rewrite_parallel_loops};
use crate::ir::{self, For, Kind, Op, Program, Value, Values};
use crate::types::LANES;

/// How a loop uses a field. Reads come first in the listing.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Use {
    writes: bool,
    buffer: usize,
}

pub fn note_reaches(program: &mut Program) {
    if !program.has_fields() {
        return;
    }
    let mut placement = Placement::of(program);
    rewrite_parallel_loops(program, |program, mut repeat, span, block| {
        for (Use { writes, buffer }, reach) in reaches(&mut program.values, &mut placement, &repeat)
        {
            let verb = if writes { "writes" } else { "reads" };
            let name = &program.buffers[buffer].name;
            let reach = describe(&program.values, reach);
            note(
                &mut repeat,
                span,
                format!("{verb} the field `{name}` {reach}"),
            );
        }
        block.push(Kind::For(repeat).at(span));
    });
}

/// `None` where some point is not near the iteration's own.
fn reaches(
    values: &mut Values,
    placement: &mut Placement,
    repeat: &For,
) -> BTreeMap<Use, Option<Reach>> {
    let counts = ir::counts_in(&repeat.body);
    let mut found = BTreeMap::new();
    for (point, is_load) in points_in(values, repeat) {
        let mut homes = point.along.iter().map(|along| along.home);
        let follows_loop = homes.any(|home| values.depends_on(home, repeat.counter));
        let own =
            reach_of(values, placement, (repeat.counter, &counts), &point).filter(|_| follows_loop);
        let key = Use {
            writes: !is_load,
            buffer: point.buffer,
        };
        let so_far = found.entry(key).or_insert_with(|| own.clone());
        *so_far = so_far
            .take()
            .zip(own)
            .map(|(so_far, own)| union(values, so_far, own));
    }
    found
}

fn union(values: &mut Values, a: Reach, b: Reach) -> Reach {
    let widest = |(a, b): ([Value; 2], [Value; 2])| {
        let low = values.binary(Op::Min, a[0], b[0]);
        let high = values.binary(Op::Max, a[1], b[1]);
        [low, high]
    };
    zip(a, b).map(widest).collect()
}

fn describe(values: &Values, reach: Option<Reach>) -> String {
    let Some(reach) = reach else {
        return "at computed points".into();
    };
    let as_numbers = |&[low, high]: &[Value; 2]| values.integer(low).zip(values.integer(high));
    match reach.iter().map(as_numbers).collect::<Option<Vec<_>>>() {
        None => "at offsets that depend on the arguments".into(),
        Some(ends) if ends.iter().all(|ends| *ends == (0, 0)) => "with no offset".into(),
        Some(ends) => {
            let along =
                zip(ends, LANES).map(|((low, high), axis)| format!("{low}..={high} in {axis}"));
            format!("at offsets {}", Vec::from_iter(along).join(", "))
        }
    }
}
