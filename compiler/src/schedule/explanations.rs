//! Tells the author what the dependence test found: why a loop is refused, or how its iterations are kept apart.

use crate::analysis::dependences::{
    Danger, Dependence, Dependences, Edge, Mode, Obstacle, Parallelism,
};
use crate::diagnostic::{Diagnostic, Span};
use crate::ir::{Combine, Demand, Point, Program};
use crate::types::Ty;

pub const DEPENDENT: &str =
    "iterations of this loop depend on each other, so it cannot run in parallel";

/// The panic for arguments that fail a requirement.
pub fn panic(danger: Danger) -> &'static str {
    match danger {
        Danger::Overlap | Danger::Wrap => {
            "with these arguments, iterations of this parallel loop could touch the same element; \
             check the sizes and strides, or mark the loop #[serial]"
        }
        Danger::OddPeriod => {
            "this sweep over one colour works in place, but a periodic side has an odd number of \
             cells, so neighbours across it have the same colour; make it even, or write to a \
             second field"
        }
        Danger::Mirror => {
            "this sweep over one colour works in place, but a wall mirrors this offset onto the \
             same colour; read only the nearest neighbours, or write to a second field"
        }
    }
}

/// For a jump at `exit` that ends the loop at `whole`.
pub fn early_exit(exit: Span, whole: Span) -> Diagnostic {
    let help = "this stops the iterations after it; use a reduction such as `first = \
                first.min(i)`, or mark the loop #[serial]";
    dependent(exit, help, whole, None)
}

pub fn obstacle(
    program: &Program,
    dependences: &Dependences,
    obstacle: &Obstacle,
    whole: Span,
) -> Diagnostic {
    match obstacle {
        Obstacle::NoAtomic(access) => located(no_atomic(program, dependences, *access), whole),
        Obstacle::Edge(edge) => {
            let at = dependences.accesses[edge.others[0]].span;
            let note =
                (edge.writes != edge.others).then(|| where_written(program, dependences, edge));
            dependent(at, advice(program, dependences, edge), whole, note)
        }
    }
}

fn dependent(at: Span, help: &str, whole: Span, note: Option<String>) -> Diagnostic {
    // Only the state of a `fold` or `reduce` is read at the very place of its loop.
    if at.to_string() == whole.to_string() {
        let help = "a `fold` or `reduce` has to combine by `+`, `*`, `min`, `max`, `&`, `|` or \
                    `^`, field by field; or use `min_by` or `max_by`, or a `for` loop marked \
                    #[serial]";
        return Diagnostic::new(whole, DEPENDENT, help);
    }
    let error = Diagnostic::new(at, DEPENDENT, help);
    located(note.into_iter().fold(error, Diagnostic::note), whole)
}

/// Makes the error show both its own place and the loop.
fn located(error: Diagnostic, whole: Span) -> Diagnostic {
    if error.span.file() != whole.file() {
        let inside = format!("the access is in a helper, at {}", error.span);
        Diagnostic {
            span: whole,
            ..error
        }
        .note(inside)
    } else if (whole.line()..=whole.last_line()).contains(&error.span.line()) {
        error
    } else {
        error.note(format!("the loop is at {whole}"))
    }
}

fn where_written(program: &Program, dependences: &Dependences, edge: &Edge) -> String {
    let write = &dependences.accesses[edge.writes[0]];
    let when = match edge.distance() {
        None | Some(0) => String::new(),
        Some(1) => ", in the iteration before".into(),
        Some(-1) => ", in the next iteration".into(),
        Some(distance @ 2..) => format!(", {distance} iterations earlier"),
        Some(distance) => format!(", {} iterations later", -distance),
    };
    format!(
        "`{}` is written at {}{when}",
        program.describe(&write.place),
        write.span
    )
}

fn advice(program: &Program, dependences: &Dependences, edge: &Edge) -> &'static str {
    let pair = [edge.writes[0], edge.others[0]].map(|access| &dependences.accesses[access]);
    let root = pair[0].place.root;
    let reads = matches!(edge.kind, Dependence::Flow | Dependence::Anti);
    let moves = edge.accesses().any(|access| dependences.moves(access));
    let are_points = pair
        .iter()
        .all(|access| Point::at(&program.values, &access.place).is_some());
    let are_updates = pair
        .iter()
        .all(|access| matches!(access.mode, Mode::Update(_) | Mode::Fetch(_)));
    match (reads, moves) {
        _ if program.is_directory(root) => {
            "whether this cell is active may depend on another iteration; ask, activate and \
             deactivate in separate loops, or use a second field, or mark the loop #[serial]"
        }
        (true, true) if are_points => {
            "another iteration may write this point; write to a second field, or go over one \
             colour with `cells_of` and read only the other, which diagonal neighbours are not, \
             or mark the loop #[serial]; to combine values at a computed point, write `field[p] \
             += x`, or `let e = &mut field[p]; *e = e.max(x);`"
        }
        (true, true) => {
            "another iteration may write this element; read from a second buffer, or mark the \
             loop #[serial], or #[independent] if you know that none does"
        }
        (true, false) if matches!(program.root_type(root), Ty::Struct(_)) => {
            "this sees what earlier iterations left; if each can have its own, as with an `Rng`, \
             make it inside the loop; or only update its fields (`s += x`, `m = m.max(x)`), or \
             mark the loop #[serial]"
        }
        (true, false) => {
            "this sees what earlier iterations left; only update it in the loop (`s += x`, `m = \
             m.max(x)`, `all &= c`) and read it afterwards, or mark the loop #[serial]"
        }
        _ if are_updates => {
            "updates with different operations give a result that depends on their order; use two \
             loops, or mark the loop #[serial]"
        }
        (false, true) => {
            "two iterations may write the same element in different ways; use two loops, or mark \
             the loop #[serial], or #[independent] if you know that none do"
        }
        (false, false) => {
            "several iterations may write this, and the last would have to win; declare it inside \
             the loop, use a reduction such as `m = m.max(x)`, or mark the loop #[serial]"
        }
    }
}

fn no_atomic(program: &Program, dependences: &Dependences, access: usize) -> Diagnostic {
    let access = &dependences.accesses[access];
    let (Mode::Update(op), Some(scalar)) = (access.mode, program.type_of(&access.place).lane())
    else {
        unreachable!("only an update of numbers can lack its atomic")
    };
    let message = format!(
        "iterations may update the same element, and a GPU has no atomic {} for `{}`",
        op.name(),
        scalar.name()
    );
    let in_fixed_point = if op == Combine::Add {
        " add up `i64`s,"
    } else {
        ""
    };
    let help = format!("use a type of 32 bits,{in_fixed_point} or mark the loop #[serial]");
    Diagnostic::new(access.span, message, help)
}

/// What becomes of each write, for the kernel's listing.
pub fn notes(
    program: &Program,
    dependences: &Dependences,
    parallelism: &Parallelism,
    demand: Option<Demand>,
) -> Vec<(Span, String)> {
    let mut notes = Vec::new();
    for (position, access) in dependences.accesses.iter().enumerate() {
        let place = program.describe(&access.place);
        let is_shared = parallelism.shared.contains(&position);
        let note = match access.mode {
            Mode::Read | Mode::Mark(_) => continue,
            // It was atomic before, and has been explained where it became so.
            Mode::Update(_) | Mode::Fetch(_) if access.update.is_none() => continue,
            Mode::Update(op) if dependences.is_reduction(parallelism, position) => {
                format!(
                    "tree reduction ({}) into `{place}`: all iterations update it",
                    op.name()
                )
            }
            Mode::Update(op) if is_shared => {
                format!(
                    "atomic {} on `{place}`: iterations may update the same element",
                    op.name()
                )
            }
            Mode::Fetch(op) if is_shared => {
                format!(
                    "atomic {} on `{place}`: each iteration uses its old value",
                    op.name()
                )
            }
            _ if parallelism.contested.contains(&position) => {
                format!(
                    "guarded store to `{place}`: iterations may store to the same element, and \
                     the last writer wins"
                )
            }
            _ if parallelism.alike.contains(&position) => {
                format!("plain store to `{place}`: all iterations store the same value")
            }
            _ if parallelism.guards.is_exclusive(&access.place) => {
                format!(
                    "checked store to `{place}`: it panics if old values lead two iterations to \
                     one element"
                )
            }
            _ if demand == Some(Demand::Trust) => {
                format!("plain store to `{place}`: the loop is marked #[independent]")
            }
            _ => format!("plain store to `{place}`: each iteration has its own element"),
        };
        notes.push((access.span, note));
    }
    notes
}
