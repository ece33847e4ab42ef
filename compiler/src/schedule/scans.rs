//! Running totals over a group's threads: `before[t] = total; total += x[t];`.
//!
//! A rehearsal of the loop finds each thread's share of the total, and the group scans those shares. The loop itself
//! then gives each thread a variable of its own, which starts where the earlier threads would have left it. That the
//! threads are otherwise independent is for the race check to show, as in any loop.

use std::collections::BTreeMap;

use super::scan_inspector::rehearse;
use crate::analysis::effects::Effects;
use crate::analysis::reductions;
use crate::analysis::uses::Uses;
use crate::diagnostic::Span;
use crate::ir::{
    self, Block, Combine, Copier, Demand, For, Kind, Level, Op, Parallel, Place, Program, Root,
    Statement, Step, Value, Var,
};
use crate::target::GROUP_SIZE;
use crate::types::Ty;

/// The shares of so many threads stay in registers. A longer loop, or one of unknown length, is cut into strips.
const MOST_THREADS: u32 = 16 * GROUP_SIZE;

/// Rewrites the loops over threads that have a running total, in the body of a loop over groups.
pub fn scan_running_totals(program: &mut Program, block: &mut Block) {
    for mut statement in std::mem::take(block) {
        match statement.kind.as_threads() {
            Some(it) => match scanned(program, it, statement.span) {
                Some(code) => block.extend(code),
                None => block.push(statement),
            },
            None => {
                statement
                    .kind
                    .blocks_mut()
                    .into_iter()
                    .for_each(|inner| scan_running_totals(program, inner));
                block.push(statement);
            }
        }
    }
}

fn scanned(program: &mut Program, it: &For, span: Span) -> Option<Block> {
    let totals = Some(running_totals(program, it))
        .filter(|all| !all.is_empty() && it.early_exit().is_none())?;
    let mut it = it.clone();
    // A thread's share is of all that it does, so loops inside run in order.
    ir::rewrite(&mut it.body, &mut |mut statement, block| {
        if let Kind::For(inner) = &mut statement.kind {
            inner.parallel = None;
        }
        block.push(statement);
    });
    let mut rehearsal = rehearse(program, &it, &totals)?;
    program.silence(&mut rehearsal);
    for (&var, op) in &totals {
        let note = format!(
            "scan ({}) of `{}`: each thread sees what the earlier ones left",
            op.name(),
            program.vars[var.0].name
        );
        it.parallel.as_mut()?.notes.push((span, note));
    }

    let scan = Scan {
        it: &it,
        rehearsal,
        totals,
        span,
    };
    let values = &mut program.values;
    if let Some(count @ 1..=MOST_THREADS) = values.fixed(it.count) {
        let first = values.usize(0);
        return Some(scan.strip(program, first, it.count, count.next_multiple_of(GROUP_SIZE)));
    }
    let (counter, size) = (values.bind(Ty::USIZE), values.usize(GROUP_SIZE));
    let (count, first) = (
        values.binary(Op::DivCeil, it.count, size),
        values.binary(Op::Mul, counter, size),
    );
    let left = values.binary(Op::Sub, it.count, first);
    let threads = values.binary(Op::Min, left, size);
    let body = scan.strip(program, first, threads, GROUP_SIZE);
    Some(vec![
        Kind::For(For {
            label: program.new_label(),
            counter,
            count,
            body,
            parallel: None,
        })
        .at(span),
    ])
}

/// The scalars from outside that the threads update and also look at, each with the operation of an update.
fn running_totals(program: &Program, it: &For) -> BTreeMap<Var, Combine> {
    let (written, mut totals, mut loads) = (
        Effects::of_iteration(program, it),
        BTreeMap::new(),
        Vec::new(),
    );
    ir::visit(&it.body, &mut |Statement { kind, .. }| match kind {
        Kind::Load(
            value,
            Place {
                root: Root::Var(var),
                ..
            },
        ) => loads.push((*var, *value)),
        Kind::Store(
            Place {
                root: root @ Root::Var(var),
                ..
            },
            value,
        ) if written.touch(*root).stores && program.vars[var.0].ty.as_scalar().is_some() => {
            totals.extend(reductions::combine_of(program, *value).map(|op| (*var, op)))
        }
        _ => {}
    });
    if !totals.is_empty() {
        let updates = reductions::find(program, &Uses::of(program, &it.body), &it.body);
        loads.retain(|(_, value)| updates.values().all(|update| update.old != *value));
        totals.retain(|var, _| loads.iter().any(|(loaded, _)| loaded == var));
    }
    totals
}

struct Scan<'a> {
    it: &'a For,
    rehearsal: Block,
    totals: BTreeMap<Var, Combine>,
    span: Span,
}

impl Scan<'_> {
    /// The code for `count` threads from `first` on. `room` is a multiple of the group's size that holds them.
    fn strip(&self, program: &mut Program, first: Value, count: Value, room: u32) -> Block {
        let [rehearsing, scanning, running] = [(); 3].map(|()| program.values.bind(Ty::USIZE));
        let mut copiers = [rehearsing, running].map(|thread| {
            let number = program.values.binary(Op::Add, first, thread);
            program.values.copy_name(self.it.counter, number);
            Copier::with([(self.it.counter, number)])
        });
        let [
            mut before,
            mut clear,
            mut hand_in,
            mut scan,
            mut after,
            mut start,
        ] = [(); 6].map(|()| Vec::new());
        for (&var, &op) in &self.totals {
            let ir::Variable { name, ty, .. } = program.vars[var.0].clone();
            let (all, scalar) = (
                Ty::Array(ty.clone().into(), room),
                ty.as_scalar().expect("a total is a scalar"),
            );
            let shares = program.new_var(&format!("_{name}_shares"), all.clone());
            let [carry, own_share, own] = [(); 3].map(|()| program.new_var(&name, ty.clone()));
            let share = |thread| Place::from(shares).then(Step::Index(thread));
            for (copier, own) in copiers.iter_mut().zip([own_share, own]) {
                copier.places.insert(var, own.into());
            }

            let values = &mut program.values;
            let [initial, total] = [(); 2].map(|()| values.bind(ty.clone()));
            let [found, value, previous, earlier] = [(); 4].map(|()| values.bind(ty.clone()));
            let identity = values.constant(scalar, op.identity(scalar));
            before.extend([
                Kind::Declare(shares),
                Kind::Store(shares.into(), values.op(Op::Repeat, all, &[identity])),
            ]);
            before.extend([
                Kind::Load(initial, var.into()),
                Kind::Declare(carry),
                Kind::Store(carry.into(), initial),
            ]);
            clear.extend([
                Kind::Declare(own_share),
                Kind::Store(own_share.into(), identity),
            ]);
            hand_in.extend([
                Kind::Load(found, own_share.into()),
                Kind::Store(share(rehearsing), found),
            ]);
            let draw = Kind::Atomic {
                place: carry.into(),
                op,
                value,
                previous,
            };
            scan.extend([
                Kind::Load(value, share(scanning)),
                draw,
                Kind::Store(share(scanning), previous),
            ]);
            after.extend([
                Kind::Load(total, carry.into()),
                Kind::Store(var.into(), total),
            ]);
            start.extend([
                Kind::Load(earlier, share(running)),
                Kind::Declare(own),
                Kind::Store(own.into(), earlier),
            ]);
        }

        let [rehearsal, body] = [(0, &self.rehearsal), (1, &self.it.body)]
            .map(|(index, body)| copiers[index].round(program, self.it.label, body, self.span));
        let [before, clear, hand_in, scan, after, start] =
            [before, clear, hand_in, scan, after, start]
                .map(|it| Vec::from_iter(it.into_iter().map(|it| it.at(self.span))));
        let (plain, room) = (
            Parallel::new(Level::Threads, Demand::Proof),
            program.values.usize(room),
        );
        let [rehearsal, scan, run] = [
            (
                rehearsing,
                count,
                [clear, rehearsal, hand_in].concat(),
                Some(plain.clone()),
            ),
            (
                scanning,
                room,
                scan,
                Some(Parallel {
                    scans: true,
                    ..plain
                }),
            ),
            (
                running,
                count,
                [start, body].concat(),
                self.it.parallel.clone(),
            ),
        ]
        .map(|(counter, count, body, parallel)| {
            Kind::For(For {
                label: program.new_label(),
                counter,
                count,
                body,
                parallel,
            })
            .at(self.span)
        });
        [before, vec![rehearsal, scan], after, vec![run]].concat()
    }
}
