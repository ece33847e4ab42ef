//! Makes every `break` and `continue` concern the innermost loop or block, by way of flags.
//!
//! ```text
//! 'outer: loop { loop { .. break 'outer .. } }   =>   loop { leaving = false
//!                                                            loop { .. leaving = true; break .. }
//!                                                            if leaving { break } }
//! ```
//!
//! Nothing stands between the inner loop and the test of its flag, so the same statements run in the same order. A `continue`
//! of a parallel loop becomes a `return`, which ends one iteration.
//!
//! Shaders have no other kind of jump. It also lets a loop that ends a kernel early run whole on the device, with the host
//! reading one flag afterwards.

use crate::ir::{self, Block, Kind, Label, Program, Statement, Var};
use crate::types::Ty;

pub fn shorten_jumps(program: &mut Program) {
    program.for_each_body(|program, body| {
        ir::rewrite(body, &mut |mut statement, block| {
            if let Kind::For(nest) = &mut statement.kind
                && nest.parallel.is_some()
            {
                end_iteration_by_return(&mut nest.body, nest.label);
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
    let span = statement.span;
    let mut relays = Vec::new();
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
        let taken = program.values.bind(Ty::BOOL);
        let span = span.last.into();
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
                    .find(|relay| (relay.target, relay.continues) == (target, continues))
                    .map(|relay| relay.flag);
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
                .for_each(|inner| intercept(program, inner, label, relays)),
            _ => {}
        }
        body.push(statement);
    }
}

#[cfg(test)]
mod tests {
    use crate::ir::Kind;
    use crate::testing::{Stage, Stages, assert_sound};

    fn with_jump(jump: &str) -> Stages {
        assert_sound(&format!(
            "fn k(a: &mut [u32]) {{
                'all: for x in a {{
                    'outer: while *x % 7 != 0 {{
                        *x /= 2;
                        while *x % 3 == 1 {{ *x /= 2; if *x % 5 == 0 {{ {jump}; }} }}
                        *x /= 3;
                    }}
                    *x ^= 1;
                }}
            }}"
        ))
    }

    fn flags(stages: &Stages) -> usize {
        let declared = |stage: &Stage| stage.count(|kind| matches!(kind, Kind::Declare(_)));
        declared(stages.after("shorten_jumps")) - declared(stages.before("shorten_jumps"))
    }

    #[test]
    fn a_jump_past_a_loop_takes_a_flag() {
        assert_eq!(flags(&with_jump("break 'outer")), 1);
        assert_eq!(flags(&with_jump("continue 'outer")), 1);
    }

    #[test]
    fn a_jump_of_the_innermost_loop_stays() {
        assert!(!with_jump("break").acts("shorten_jumps"));
    }

    #[test]
    fn the_end_of_a_parallel_iteration_is_a_return() {
        let stages = with_jump("continue 'all");
        let after = stages.after("shorten_jumps");
        assert_eq!(flags(&stages), 0);
        assert_eq!(after.count(|kind| matches!(kind, Kind::Continue(_))), 0);
    }
}
