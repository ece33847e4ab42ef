//! Has each group copy into shared memory the arrays, passed by value or constant, that it looks data up in.
//!
//! ```text
//! parallel for i { b[i] = table[a[i]] }
//!   =>   groups { threads t { copy[t] = table[t] }; threads i { b[i] = copy[a[i]] } }
//! ```
//!
//! Uniforms serve one address at a time, so such a table is slow when each invocation has its own index. One in a
//! buffer is not, and gains nothing from a copy.
//!
//! Sound because the array is a value that the host knows, and the body has no jump. It pays if the index depends on a
//! load, and the body has no loop or reduction.

use crate::analysis::placement::Placement;
use crate::diagnostic::Span;
use crate::hash::HashMap;
use crate::ir::builder::{at, only_if, threads};
use crate::ir::loops::{note, rewrite_plain_loops};
use crate::ir::{
    self, Block, For, Kind, Level, Op, Place, Program, Statement, Substitution, Value, Values,
};
use crate::target::GROUP_SIZE;
use crate::types::Ty;

/// A shorter table spreads over too few addresses to be slow.
const FEWEST_ENTRIES: u32 = 32;
/// For all tables together. More would leave room for fewer groups at a time.
const MOST_WORDS: u32 = 1024;
/// Iterations that share one copy.
const SHARE: u32 = 4 * GROUP_SIZE;

/// The copy of each table.
type Copies = HashMap<Value, Place>;

pub fn stage_tables(program: &mut Program) {
    let placement = Placement::of(program);
    rewrite_plain_loops(program, |program, mut repeat, span, block| {
        if is_simple(program, &repeat) {
            let tables = tables(&program.values, &placement, &repeat);
            if !tables.is_empty() {
                stage(program, &mut repeat, &tables, span);
            }
        }
        block.push(Kind::For(repeat).at(span));
    });
}

fn is_simple(program: &Program, repeat: &For) -> bool {
    let is_privatised = (repeat.parallel.iter()).any(|parallel| !parallel.privatised.is_empty());
    repeat.reductions().is_empty()
        && !is_privatised
        && !program.reaches(&repeat.body, Kind::is_loop)
        && !repeat.body.iter().any(|statement| statement.kind.escapes())
}

/// The array and the index, if the value is an element of an array.
fn look_up(values: &Values, value: Value) -> Option<[Value; 2]> {
    match (&values[value].op, &values[value].operands[..]) {
        (Op::Index, &[array, index]) => Some([array, index]),
        _ => None,
    }
}

fn tables(values: &Values, placement: &Placement, repeat: &For) -> Vec<Value> {
    let operands = ir::operands(&repeat.body);
    let is_data = |index: Value| {
        let sources = placement.sources(values, [index]);
        sources.iter().any(|source| *source != repeat.counter)
    };
    let mut found = Vec::new();
    let mut words = 0;
    for value in values.reachable(operands, |_| false) {
        if let Some([array, index]) = look_up(values, value)
            && !found.contains(&array)
            && values[array].ty.arity() >= FEWEST_ENTRIES
            && words + values[array].ty.words() <= MOST_WORDS
            && placement.sources(values, [array]).is_empty()
            && is_data(index)
        {
            found.push(array);
            words += values[array].ty.words();
        }
    }
    found
}

/// Makes the loop one over groups, each of which copies the tables and then runs its share of the iterations.
fn stage(program: &mut Program, repeat: &mut For, tables: &[Value], span: Span) {
    let mut body = Vec::new();
    let mut copies = Copies::default();
    for &table in tables {
        let name = program.values.name(table).unwrap_or("table").to_owned();
        copies.insert(table, copy_of(program, table, &name, span, &mut body));
        let text = format!("each group looks up in a copy of `{name}`");
        note(repeat, span, text);
    }
    let group = program.values.bind(Ty::USIZE);
    program.values.set_name(group, "group");
    body.push(threads(program, SHARE, span, |program, thread| {
        let first = program.apply(Op::Mul, group, SHARE);
        let number = program.apply(Op::Add, first, thread);
        let left = program.apply(Op::Sub, repeat.count, first);
        program.values.copy_name(repeat.counter, number);
        let mut iteration = std::mem::take(&mut repeat.body);
        let renamed = Substitution::from_iter([(repeat.counter, number)]);
        redirect(program, &mut iteration, &copies, renamed);
        vec![only_if(
            program.apply(Op::Lt, thread, left),
            iteration,
            span,
        )]
    }));
    repeat.counter = group;
    repeat.count = program.apply(Op::DivCeil, repeat.count, SHARE);
    repeat.body = body;
    if let Some(parallel) = &mut repeat.parallel {
        parallel.level = Level::Groups;
    }
}

fn copy_of(
    program: &mut Program,
    table: Value,
    name: &str,
    span: Span,
    block: &mut Block,
) -> Place {
    let ty = program.values[table].ty.clone();
    let copy = program.declare(&format!("{name}_copy"), ty.clone(), span, block);
    block.push(threads(program, ty.arity(), span, |program, thread| {
        let entry = program.values.op(Op::Index, ty.part(0), &[table, thread]);
        vec![Kind::Store(at(&copy, thread), entry).at(span)]
    }));
    copy
}

/// Turns each look-up in a table into a load from its copy, right before the first statement that needs it.
fn redirect(program: &mut Program, block: &mut Block, copies: &Copies, mut replaced: Substitution) {
    for Statement { mut kind, span } in std::mem::take(block) {
        let needed = match kind {
            Kind::Let(value) => vec![value],
            _ => kind.operands(),
        };
        let is_replaced = |value| replaced.contains_key(&value);
        for value in program.values.reachable(needed, is_replaced) {
            if let Some([table, index]) = look_up(&program.values, value)
                && let Some(copy) = copies.get(&table)
                && !replaced.contains_key(&value)
            {
                // An expression may be worked out before the check or the branch that guards it.
                let index = program.values.substitute(index, &mut replaced);
                let last = program.values[table].ty.arity() - 1;
                let index = program.apply(Op::Min, index, last);
                replaced.insert(value, program.load(at(copy, index), span, block));
            }
        }
        kind.map_operands(&mut |value| program.values.substitute(value, &mut replaced));
        for inner in kind.blocks_mut() {
            redirect(program, inner, copies, replaced.clone());
        }
        block.push(kind.at(span));
    }
}
