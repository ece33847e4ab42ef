//! Makes every `break` and `continue` concern the innermost loop or block, by way of flags.
//!
//! GLSL has no other kind. It also lets a loop that ends a kernel early run whole on the device, with the host
//! reading one flag afterwards.

use crate::ir::{self, Block, Kind, Label, Program, Statement, Var};
use crate::types::Ty;

pub fn shorten_jumps(program: &mut Program) {
    program.for_each_body(|program, body| {
        ir::rewrite(body, &mut |mut statement, block| {
            if let Kind::For(it) = &mut statement.kind
                && it.parallel.is_some()
            {
                end_iteration_by_return(&mut it.body, it.label);
            }
            block.push(statement);
        });
        ir::rewrite(body, &mut |statement, block| {
            shorten(program, statement, block)
        });
    });
}

fn end_iteration_by_return(body: &mut Block, label: Label) {
    ir::rewrite(body, &mut |statement, block| match statement.kind {
        Kind::Continue(target) if target == label => {
            block.push(Kind::Return(None).at(statement.span))
        }
        _ => block.push(statement),
    });
}

/// A jump past a loop or block, and the flag that says it was taken.
struct Relay {
    target: Label,
    continues: bool,
    flag: Var,
}

fn shorten(program: &mut Program, mut statement: Statement, block: &mut Block) {
    let (span, mut relays) = (statement.span, Vec::new());
    if let Some(label) = statement.kind.label() {
        statement
            .kind
            .blocks_mut()
            .into_iter()
            .for_each(|body| intercept(program, body, label, &mut relays));
    }
    for relay in &relays {
        let unset = Kind::Store(relay.flag.into(), program.values.bool(false));
        block.extend([Kind::Declare(relay.flag).at(span), unset.at(span)]);
    }
    block.push(statement);
    for Relay {
        target,
        continues,
        flag,
    } in relays
    {
        let (taken, span) = (program.values.bind(Ty::BOOL), span.last.into());
        let jump = if continues {
            Kind::Continue(target)
        } else {
            Kind::Break(target)
        };
        block.extend([
            Kind::Load(taken, flag.into()).at(span),
            Kind::If(taken, vec![jump.at(span)], Vec::new()).at(span),
        ]);
    }
}

fn intercept(program: &mut Program, body: &mut Block, label: Label, relays: &mut Vec<Relay>) {
    for mut statement in std::mem::take(body) {
        match statement.kind {
            Kind::Break(target) | Kind::Continue(target) if target != label => {
                let continues = matches!(statement.kind, Kind::Continue(_));
                let known = relays
                    .iter()
                    .find(|it| (it.target, it.continues) == (target, continues))
                    .map(|it| it.flag);
                let flag = known.unwrap_or_else(|| {
                    let flag =
                        program.new_var(if continues { "continuing" } else { "leaving" }, Ty::BOOL);
                    relays.push(Relay {
                        target,
                        continues,
                        flag,
                    });
                    flag
                });
                body.push(Kind::Store(flag.into(), program.values.bool(true)).at(statement.span));
                statement.kind = Kind::Break(label);
            }
            Kind::If(..) => statement
                .kind
                .blocks_mut()
                .into_iter()
                .for_each(|it| intercept(program, it, label, relays)),
            _ => {}
        }
        body.push(statement);
    }
}
