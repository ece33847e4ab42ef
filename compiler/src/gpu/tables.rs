//! Has each group copy into shared memory the arrays, passed by value or constant, that it looks data up in.
//!
//! Uniforms serve one address at a time, so such a table is slow when each invocation has its own index. One in a
//! buffer is not, and gains nothing from a copy.
//!
//! Condition: the body has no loop, jump or reduction, the host knows the array, and the index depends on a load.

use crate::analysis::placement::Placement;
use crate::diagnostic::Span;
use crate::hash::HashMap;
use crate::ir::builder::threads;
use crate::ir::loops::{note, rewrite_plain_loops};
use crate::ir::{
    self, Block, For, Kind, Level, Op, Place, Program, Statement, Step, Substitution, Value, Values,
};
use crate::target::GROUP_SIZE;
use crate::types::Ty;

/// A shorter table spreads over too few addresses to be slow.
const FEWEST_ENTRIES: u32 = 32;
/// For all tables together. More would leave room for fewer groups at a time.
const MOST_WORDS: u32 = 1024;
/// Iterations that share one copy.
const SHARE: u32 = 4 * GROUP_SIZE;

pub fn stage_tables(program: &mut Program) {
    let placement = Placement::of(program);
    rewrite_plain_loops(program, |program, mut it, span, block| {
        let tables = tables(program, &placement, &it);
        if !tables.is_empty() {
            stage(program, &mut it, &tables, span);
        }
        block.push(Kind::For(it).at(span));
    });
}

fn tables(program: &Program, placement: &Placement, it: &For) -> Vec<Value> {
    let gathers = it
        .parallel
        .as_ref()
        .is_some_and(|it| !it.reductions.is_empty() || !it.copies.is_empty());
    if gathers
        || program.reaches(&it.body, Kind::is_loop)
        || it.body.iter().any(|it| it.kind.escapes())
    {
        return Vec::new();
    }
    let (values, mut roots) = (&program.values, Vec::new());
    ir::visit(&it.body, &mut |statement| {
        roots.extend(statement.kind.operands())
    });
    let (mut found, mut words) = (Vec::new(), 0);
    for value in values.reachable(roots, |_| false) {
        if let (Op::Index, &[array, index]) = (&values[value].op, &values[value].operands[..])
            && !found.contains(&array)
            && values[array].ty.arity() >= FEWEST_ENTRIES
            && words + values[array].ty.words() <= MOST_WORDS
            && placement.sources(values, [array]).is_empty()
            && placement
                .sources(values, [index])
                .iter()
                .any(|source| *source != it.counter)
        {
            found.push(array);
            words += values[array].ty.words();
        }
    }
    found
}

fn stage(program: &mut Program, it: &mut For, tables: &[Value], span: Span) {
    let (mut body, mut copies) = (Vec::new(), HashMap::default());
    for &table in tables {
        let (name, ty) = (
            program.values.name(table).unwrap_or("table").to_owned(),
            program.values[table].ty.clone(),
        );
        let (copy, len) = (
            program.new_var(&format!("{name}_copy"), ty.clone()),
            program.values.usize(ty.arity()),
        );
        let fill = threads(program, len, span, |program, thread| {
            let entry = program.values.op(Op::Index, ty.part(0), &[table, thread]);
            vec![Kind::Store(Place::from(copy).then(Step::Index(thread)), entry).at(span)]
        });
        body.extend([Kind::Declare(copy).at(span), fill]);
        copies.insert(table, copy.into());
        note(
            it,
            span,
            format!("each group looks up in a copy of `{name}`"),
        );
    }
    let (group, share) = (program.values.bind(Ty::USIZE), program.values.usize(SHARE));
    program.values.set_name(group, "group");
    body.push(threads(program, share, span, |program, thread| {
        let values = &mut program.values;
        let first = values.binary(Op::Mul, group, share);
        let (number, left) = (
            values.binary(Op::Add, first, thread),
            values.binary(Op::Sub, it.count, first),
        );
        values.copy_name(it.counter, number);
        let mut iteration = std::mem::take(&mut it.body);
        redirect(
            values,
            &mut iteration,
            &copies,
            Substitution::from_iter([(it.counter, number)]),
        );
        vec![
            Kind::If(
                program.values.test(Op::Lt, thread, left),
                iteration,
                Vec::new(),
            )
            .at(span),
        ]
    }));
    (it.counter, it.count, it.body) = (
        group,
        program.values.binary(Op::DivCeil, it.count, share),
        body,
    );
    it.parallel
        .iter_mut()
        .for_each(|parallel| parallel.level = Level::Groups);
}

fn redirect(
    values: &mut Values,
    block: &mut Block,
    copies: &HashMap<Value, Place>,
    mut replaced: Substitution,
) {
    for Statement { mut kind, span } in std::mem::take(block) {
        let named = if let Kind::Let(value) = kind {
            Some(value)
        } else {
            None
        };
        for value in values.reachable(kind.operands().into_iter().chain(named), |it| {
            replaced.contains_key(&it)
        }) {
            if let (Op::Index, &[array, index]) = (&values[value].op, &values[value].operands[..])
                && let Some(copy) = copies
                    .get(&array)
                    .filter(|_| !replaced.contains_key(&value))
            {
                // An expression may be worked out before the check or the branch that guards it.
                let (index, last) = (
                    values.substitute(index, &mut replaced),
                    values.usize(values[array].ty.arity() - 1),
                );
                let index = values.binary(Op::Min, index, last);
                let entry = values.bind(values[value].ty.clone());
                block.push(Kind::Load(entry, copy.then(Step::Index(index))).at(span));
                replaced.insert(value, entry);
            }
        }
        kind.map_operands(&mut |value| values.substitute(value, &mut replaced));
        kind.blocks_mut()
            .into_iter()
            .for_each(|inner| redirect(values, inner, copies, replaced.clone()));
        block.push(kind.at(span));
    }
}
