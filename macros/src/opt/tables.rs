//! Has each group copy into shared memory the small tables that its iterations look data up in.
//!
//! Uniforms serve one address at a time, so a table passed by value is slow when each invocation has its own index.
//! In a buffer, a narrow entry has to be cut out of its word. In shared memory every entry has words of its own.
//!
//! Condition: the body has no loop, jump or reduction, and the index depends on what it loads. The table is an array
//! that the host knows, or the start of a narrow buffer that the loop reads several times and never writes.

use std::collections::{BTreeMap, HashMap};

use super::loops::{note, rewrite_plain_loops};
use super::ranges::Ranges;
use crate::diagnostic::Span;
use crate::ir::{self, Block, For, Kind, Level, Op, Place, Program, Root, Statement, Step, Substitution, Value, Var};
use crate::lower::GROUP_SIZE;
use crate::offload::Placement;
use crate::tune::threads;
use crate::types::Ty;

/// A shorter table spreads over too few addresses to be slow.
const FEWEST_ENTRIES: u32 = 32;
/// For all tables together. More would leave room for fewer groups at a time.
const MOST_WORDS: u32 = 1024;
/// Look-ups in an iteration from which a buffer is worth copying.
const FEWEST_LOADS: usize = 4;
/// Iterations that share one copy.
const SHARE: u32 = 4 * GROUP_SIZE;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Array(Value),
    Buffer(usize),
}

pub fn stage_tables(program: &mut Program) {
    let mut placement = Placement::of(program);
    rewrite_plain_loops(program, |program, mut it, span, block| {
        let tables = tables(program, &mut placement, &it);
        if !tables.is_empty() {
            stage(program, &mut it, &tables, span);
        }
        block.push(Kind::For(it).at(span));
    });
}

/// Each with the type of its copy.
fn tables(program: &mut Program, placement: &mut Placement, it: &For) -> BTreeMap<Source, Ty> {
    let gathers = it.parallel.as_ref().is_some_and(|it| !it.reductions.is_empty() || !it.copies.is_empty());
    if gathers || program.reaches(&it.body, Kind::is_loop) || it.body.iter().any(|it| it.kind.escapes()) {
        return BTreeMap::new();
    }
    let (mut roots, mut indices) = (Vec::new(), BTreeMap::<usize, Vec<Option<Value>>>::new());
    ir::visit(&it.body, &mut |Statement { kind, .. }| {
        roots.extend(kind.operands());
        if let Some(place @ Place { root: Root::Buffer(buffer) | Root::Words(ir::Space::Buffer(buffer)), .. }) =
            kind.place()
        {
            let is_look_up = matches!((kind, place.root), (Kind::Load(..), Root::Buffer(_)));
            indices.entry(*buffer).or_default().push(place.indices().next().filter(|_| is_look_up));
        }
    });
    let mut found = BTreeMap::new();
    let is_data = |index: Value| placement.sources(&program.values, [index]).iter().any(|source| *source != it.counter);
    indices.retain(|_, all| all.len() >= FEWEST_LOADS && all.iter().all(|index| index.is_some_and(is_data)));
    for value in program.values.reachable(roots, |_| false) {
        if let (Op::Index, &[array, index]) = (&program.values[value].op, &program.values[value].operands[..])
            && program.values[array].ty.arity() >= FEWEST_ENTRIES
            && placement.sources(&program.values, [array]).is_empty()
            && is_data(index)
        {
            found.insert(Source::Array(array), program.values[array].ty.clone());
        }
    }
    let mut ranges = Ranges::new(&mut program.values, placement, HashMap::new());
    for (buffer, indices) in indices {
        let element = &program.buffers[buffer].element;
        let is_narrow = program.buffers[buffer].stride() < 4 * element.words();
        let last = indices.into_iter().try_fold(0, |last, index| Some(ranges.greatest(index?)?.max(last)));
        if let Some(last) = last.filter(|last| is_narrow && (FEWEST_ENTRIES - 1..MOST_WORDS).contains(last)) {
            found.insert(Source::Buffer(buffer), Ty::Array(element.clone().into(), last + 1));
        }
    }
    let mut room = MOST_WORDS;
    found.retain(|_, ty| room.checked_sub(ty.words()).map(|left| room = left).is_some());
    found
}

fn stage(program: &mut Program, it: &mut For, tables: &BTreeMap<Source, Ty>, span: Span) {
    let (mut body, mut copies) = (Vec::new(), BTreeMap::new());
    for (&source, ty) in tables {
        let name = match source {
            Source::Array(array) => program.values.name(array).unwrap_or("table").to_owned(),
            Source::Buffer(buffer) => program.buffers[buffer].name.clone(),
        };
        let copy = program.new_var(&format!("{name}_copy"), ty.clone());
        body.extend([Kind::Declare(copy).at(span), fill(program, source, copy, span)]);
        copies.insert(source, copy);
        note(it, span, format!("each group looks up in a copy of `{name}`"));
    }
    let (group, share) =
        (program.values.bind(Ty::USIZE, program.values.loop_depth(it.counter)), program.values.usize(SHARE));
    program.values.set_name(group, "group");
    body.push(threads(program, share, span, |program, thread| {
        let values = &mut program.values;
        let first = values.binary(Op::Mul, group, share);
        let (number, left) = (values.binary(Op::Add, first, thread), values.binary(Op::Sub, it.count, first));
        values.copy_name(it.counter, number);
        let mut iteration = std::mem::take(&mut it.body);
        redirect(program, &mut iteration, &copies, Substitution::from([(it.counter, number)]));
        vec![Kind::If(program.values.test(Op::Lt, thread, left), iteration, Vec::new()).at(span)]
    }));
    (it.counter, it.count, it.body) = (group, program.values.binary(Op::DivCeil, it.count, share), body);
    it.parallel.iter_mut().for_each(|parallel| parallel.level = Level::Groups);
}

fn fill(program: &mut Program, source: Source, copy: Var, span: Span) -> Statement {
    let ty = program.vars[copy.0].ty.clone();
    let count = program.values.usize(ty.arity());
    threads(program, count, span, |program, thread| {
        let (values, slot) = (&mut program.values, Place::from(copy).then(Step::Index(thread)));
        match source {
            Source::Array(array) => {
                vec![Kind::Store(slot, values.op(Op::Index, ty.part(0), &[array, thread])).at(span)]
            }
            Source::Buffer(buffer) => {
                let (entry, len) =
                    (values.bind(ty.part(0), values.loop_depth(thread)), values.op(Op::Len(buffer), Ty::USIZE, &[]));
                let load = Kind::Load(entry, Place { root: Root::Buffer(buffer), path: vec![Step::Index(thread)] });
                let both = vec![load.at(span), Kind::Store(slot, entry).at(span)];
                vec![Kind::If(values.test(Op::Lt, thread, len), both, Vec::new()).at(span)]
            }
        }
    })
}

fn redirect(program: &mut Program, block: &mut Block, copies: &BTreeMap<Source, Var>, mut replaced: Substitution) {
    for Statement { mut kind, span } in std::mem::take(block) {
        let values = &mut program.values;
        let named = if let Kind::Let(value) = kind { Some(value) } else { None };
        for value in values.reachable(kind.operands().into_iter().chain(named), |it| replaced.contains_key(&it)) {
            if let (Op::Index, &[array, index]) = (&values[value].op, &values[value].operands[..])
                && let Some(&copy) = copies.get(&Source::Array(array)).filter(|_| !replaced.contains_key(&value))
            {
                // An expression may be worked out before the check or the branch that guards it.
                let (index, last) =
                    (values.substitute(index, &mut replaced), values.usize(values[array].ty.arity() - 1));
                let (index, entry) = (
                    values.binary(Op::Min, index, last),
                    values.bind(values[value].ty.clone(), values.loop_depth(value)),
                );
                block.push(Kind::Load(entry, Place::from(copy).then(Step::Index(index))).at(span));
                replaced.insert(value, entry);
            }
        }
        kind.map_operands(&mut |value| values.substitute(value, &mut replaced));
        if let Kind::Load(_, place) = &mut kind
            && let Root::Buffer(buffer) = place.root
            && let Some(&copy) = copies.get(&Source::Buffer(buffer))
        {
            place.root = Root::Var(copy);
        }
        kind.blocks_mut().into_iter().for_each(|inner| redirect(program, inner, copies, replaced.clone()));
        block.push(kind.at(span));
    }
}
