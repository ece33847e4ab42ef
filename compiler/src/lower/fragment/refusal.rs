//! What fragment shaders cannot do at all.

use crate::analysis::effects::{Effect, effect};
use crate::diagnostic::Span;
use crate::ir::{self, Kind, Level, Program, Statement};

/// Why a kernel has no fragment shaders.
#[derive(Clone, Copy)]
pub struct Refusal {
    pub span: Span,
    /// What a device would have to have.
    pub needs: &'static str,
}

pub fn refusal(program: &Program) -> Option<Refusal> {
    let mut statements = Vec::new();
    ir::visit(&program.body, &mut |statement| statements.push(statement));
    let refuse = |statement: &Statement, needs| Refusal {
        span: statement.span,
        needs,
    };
    let plain = statements
        .iter()
        .find_map(|statement| Some(refuse(statement, needs(program, &statement.kind)?)));
    plain.or_else(|| {
        let atomic = with_old_value_used(program, &statements)?;
        Some(refuse(atomic, "the old value of an atomic operation"))
    })
}

fn needs(program: &Program, kind: &Kind) -> Option<&'static str> {
    match (kind, effect(kind)) {
        (Kind::For(repeat), _) => repeat
            .level()
            .filter(|level| *level != Level::Invocations)
            .map(|_| "work groups"),
        (_, Some(Effect::Atomic { place, .. })) if program.is_directory(place.root) => {
            Some("atomic operations that change a sparse field")
        }
        _ => None,
    }
}

/// Even a check for overflow is a use here, unless `gather_usize_sums` has replaced it.
fn with_old_value_used<'a>(
    program: &Program,
    statements: &[&'a Statement],
) -> Option<&'a Statement> {
    let old_value = |statement: &Statement| match effect(&statement.kind)? {
        Effect::Atomic { previous, .. } => Some(previous),
        _ => None,
    };
    let oldest = statements.iter().copied().filter_map(old_value).min()?;
    let operands = statements
        .iter()
        .flat_map(|statement| statement.kind.operands());
    let used = program.values.reachable(operands, |value| value < oldest);
    let is_used = |value| used.binary_search(&value).is_ok();
    statements
        .iter()
        .copied()
        .find(|statement| old_value(statement).is_some_and(is_used))
}
