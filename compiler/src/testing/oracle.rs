//! Runs a kernel after each pass, and names the first pass that changes what it does.
//!
//! The reference is the IR that `irgen` wrote, run in order. Every later stage that differs from the one before it runs
//! with its parallel iterations shuffled. It must have no race, and leave the same buffers, result, lines and panic, but
//! for what `docs/exceptions.md` allows:
//!
//! - Floats may differ by as much as regrouping their sums and products can explain. In a `precise` kernel whose
//!   iterations share no float they may not differ at all.
//! - A shuffled run is not held to what depends on an atomic's old value. So such a kernel also runs with its iterations
//!   in order, where it must agree exactly, until a pass maps the iterations of that loop anew.
//! - Any failing iteration may be the one that is reported, and buffers are unspecified after a panic.
//! - The host may refuse arguments that do not show that iterations stay apart, and a loop may panic where old values
//!   would have them meet.
//! - A kernel may go on past a full list or pool before it fails. The stage that first does so is then the reference.

use std::{fmt, ptr};

use super::{Arguments, Branch, Stage, Stages};
use crate::ir::interpreter::{Ending, FaultKind, Inputs, Line, Outcome, Settings, all_agree};
use crate::ir::{Combine, For, Form, Kind, MessageKind, Program, Task};
use crate::types::Scalar;

/// How many seeds [`Stages::assert_sound`] tries, and how many calls that return are enough.
const SEEDS: u64 = 64;
const ENOUGH_CALLS: usize = 8;

/// A stage may take so many times the reference's steps, and some more. A tile does much for a small input.
const SLOWDOWN: u64 = 64;
const EXTRA_STEPS: u64 = 8_000_000;

/// What a call came to, if no pass changed that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// With whether the last stage for compute shaders ran a loop over groups, which tells that a tuned version was taken.
    Returns { ran_groups: bool },
    /// It panics, as written and after every pass.
    Panics,
    /// The arguments break an `#[independent]`, or the kernel refused them. The stages before that agreed.
    Unfit,
    /// The kernel as written needs more steps than the arguments allow.
    TooLong,
}

/// A pass that changed what a kernel does.
#[derive(Debug)]
pub struct Unsound {
    /// As [`Stages::after`] takes it.
    pub pass: String,
    /// What is different after it.
    pub difference: String,
}

impl fmt::Display for Unsound {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "after `{}`, {}", self.pass, self.difference)
    }
}

/// Compiles a source, and asserts that no pass changes what it does on seeded arguments.
#[track_caller]
pub fn assert_sound(source: &str) -> Stages {
    let stages = Stages::of(source);
    stages.assert_sound();
    stages
}

impl Stages {
    /// Checks the kernel on seeded arguments. Panics unless some of those let it return.
    #[track_caller]
    pub fn assert_sound(&self) {
        self.compiled();
        let calls = (0..SEEDS).map(|seed| self.assert_agrees(&self.arguments(seed)));
        let returned = calls
            .filter(|verdict| matches!(verdict, Verdict::Returns { .. }))
            .take(ENOUGH_CALLS)
            .count();
        assert!(
            returned > 0,
            "no seeded arguments let the kernel return; use `assert_sound_on`"
        );
    }

    /// Checks one call, whose arguments keep every `#[independent]`. It must return or panic.
    #[track_caller]
    pub fn assert_sound_on(&self, arguments: &Arguments) -> Verdict {
        self.compiled();
        let mut arguments = arguments.clone();
        arguments.keep_promises = true;
        let verdict = self.assert_agrees(&arguments);
        assert!(
            !matches!(verdict, Verdict::Unfit | Verdict::TooLong),
            "the call is {verdict:?}: {arguments}"
        );
        verdict
    }

    #[track_caller]
    fn assert_agrees(&self, arguments: &Arguments) -> Verdict {
        match self.check(arguments) {
            Ok(verdict) => verdict,
            Err(unsound) => {
                let stage = self.after(&unsound.pass);
                let before = self
                    .previous(stage)
                    .map(Stage::to_string)
                    .unwrap_or_default();
                panic!("{unsound}\nwith {arguments}\n\nbefore:\n{before}\nafter:\n{stage}")
            }
        }
    }

    /// Runs one call through every stage that was reached.
    ///
    /// # Errors
    ///
    /// The first pass after which the kernel goes wrong, or does not do what it did as written.
    pub fn check(&self, arguments: &Arguments) -> Result<Verdict, Unsound> {
        self.check_among(arguments, |stage| {
            stage.has_changed
                || self
                    .previous(stage)
                    .is_some_and(|before| before.form != stage.form)
        })
    }

    /// For a long call. It runs only the first parallel stage and the last for each kind of shader, unless one is wrong.
    ///
    /// # Errors
    ///
    /// As [`Stages::check`].
    pub fn check_ends(&self, arguments: &Arguments) -> Result<Verdict, Unsound> {
        let last = |branch| self.all().iter().rfind(|stage| stage.branch == branch);
        let ends = [
            self.all().iter().find(|stage| !defers_full(stage)),
            self.first_parallel(),
            last(Branch::Compute),
            last(Branch::Fragment),
        ];
        let is_end = |stage: &Stage| ends.iter().flatten().any(|end| ptr::eq(*end, stage));
        self.check_among(arguments, is_end)
            .or_else(|unsound| self.check(arguments).and(Err(unsound)))
    }

    fn check_among(
        &self,
        arguments: &Arguments,
        is_wanted: impl Fn(&Stage) -> bool,
    ) -> Result<Verdict, Unsound> {
        let Some((written, later)) = self.all().split_first() else {
            return Ok(Verdict::Unfit);
        };
        let inputs = arguments.inputs();
        let is_exact = self.keeps_every_rounding();
        let mut reference = written
            .code()
            .run(&inputs, Settings::in_order(arguments.steps));
        if is_exact {
            reference.allow_no_rounding();
        }
        let mut verdict = match &reference.ending {
            Ending::Returned(_) => Verdict::Returns { ran_groups: false },
            Ending::Panicked(_) | Ending::Refused(_) => Verdict::Panics,
            Ending::OutOfSteps => return Ok(Verdict::TooLong),
            Ending::Faulted(fault) => {
                return Err(Unsound {
                    pass: written.name(),
                    difference: fault.to_string(),
                });
            }
        };
        let mut trial = Trial {
            stages: self,
            arguments,
            inputs,
            reference,
            is_exact,
        };
        for stage in later.iter().filter(|stage| is_wanted(stage)) {
            if trial.may_go_on() && !defers_full(stage) {
                match trial.go_on(stage) {
                    Ok(true) => continue,
                    Ok(false) => return Ok(Verdict::TooLong),
                    Err(difference) => {
                        return Err(Unsound {
                            pass: stage.name(),
                            difference,
                        });
                    }
                }
            }
            match trial.stage(stage) {
                Ok(outcome) if stage.branch == Branch::Compute && verdict != Verdict::Panics => {
                    verdict = Verdict::Returns {
                        ran_groups: outcome.ran_groups,
                    }
                }
                Ok(_) => {}
                Err(Objection::Unfit) => return Ok(Verdict::Unfit),
                Err(Objection::Differs(difference)) => {
                    return Err(Unsound {
                        pass: stage.name(),
                        difference,
                    });
                }
            }
        }
        Ok(verdict)
    }

    fn first_parallel(&self) -> Option<&Stage> {
        self.all().iter().find(|stage| stage.form >= Form::Parallel)
    }

    fn keeps_every_rounding(&self) -> bool {
        self.first_parallel().is_some_and(|stage| {
            let shares_float = |kind: &Kind| {
                matches!(kind, Kind::Reduce(_, value) | Kind::Atomic { value, .. }
     if stage.values[*value].ty.lane().is_some_and(Scalar::is_float))
            };
            stage.precise && stage.count(shares_float) == 0
        })
    }
}

struct Trial<'a> {
    stages: &'a Stages,
    arguments: &'a Arguments,
    inputs: Inputs,
    reference: Outcome,
    is_exact: bool,
}

enum Objection {
    Unfit,
    Differs(String),
}

/// Whether a check for room is left that may still move.
fn defers_full(stage: &Stage) -> bool {
    let may_wait =
        |kind: &Kind| matches!(kind, Kind::Check(_, panic) if panic.kind == MessageKind::FullSoon);
    stage.count(may_wait) > 0
}

impl Trial<'_> {
    fn may_go_on(&self) -> bool {
        matches!(&self.reference.ending, Ending::Panicked(panic) if panic.kind == MessageKind::FullSoon)
    }

    /// Takes for the reference a stage that goes on where the kernel as written found no room. It must print what that
    /// did, and fail in the end. Gives `false` if it takes too long.
    fn go_on(&mut self, stage: &Stage) -> Result<bool, String> {
        let settings = Settings::in_order(self.arguments.steps);
        let outcome = stage.code().run(&self.inputs, settings);
        match &outcome.ending {
            Ending::Panicked(_) => {}
            Ending::OutOfSteps => return Ok(false),
            ending => return Err(format!("the kernel {ending}, although it lacks room")),
        }
        let before = &self.reference.lines;
        let start = &outcome.lines[..before.len().min(outcome.lines.len())];
        if let Some(difference) = line_difference(start, before) {
            return Err(difference);
        }
        self.reference = outcome;
        Ok(true)
    }

    fn stage(&self, stage: &Stage) -> Result<Outcome, Objection> {
        let in_order = Settings::in_order(SLOWDOWN * self.reference.steps + EXTRA_STEPS);
        let mut shuffled = Settings {
            shuffle: Some(self.arguments.seed),
            old_values_vary: true,
            ..in_order
        };
        // Fragment shaders draw their points in order, and may leave it to that which store comes last.
        if stage.branch == Branch::Fragment && !stage.last_writers.is_empty() {
            shuffled = Settings {
                shuffle: None,
                last_store_wins: true,
                ..shuffled
            };
        }
        if !stage.code().order_shows_in.is_empty() && self.keeps_order(stage) {
            self.run(
                stage,
                Settings {
                    last_store_wins: shuffled.last_store_wins,
                    ..in_order
                },
            )?;
        }
        self.run(stage, shuffled)
    }

    /// Whether the loops in which order shows still count their iterations as they did when they became parallel.
    fn keeps_order(&self, stage: &Stage) -> bool {
        self.stages.first_parallel().is_some_and(|first| {
            stage
                .code()
                .order_shows_in
                .iter()
                .all(|counter| first.code().order_shows_in.contains(counter))
        })
    }

    fn run(&self, stage: &Stage, settings: Settings) -> Result<Outcome, Objection> {
        let mut outcome = stage.code().run(&self.inputs, settings);
        if self.is_exact {
            outcome.allow_no_rounding();
        }
        let has_panicked = !matches!(self.reference.ending, Ending::Returned(_));
        match (&outcome.race, &outcome.ending) {
            (Some(race), _)
                if race.kind == FaultKind::FalsePromise && !self.arguments.keep_promises =>
            {
                return Err(Objection::Unfit);
            }
            (Some(race), _) if !has_panicked => return Err(Objection::Differs(race.to_string())),
            (_, Ending::Faulted(fault)) => return Err(Objection::Differs(fault.to_string())),
            (_, Ending::Refused(_)) if !has_panicked => return Err(Objection::Unfit),
            (_, Ending::Panicked(panic)) if panic.kind == MessageKind::Collision => {
                return Err(Objection::Unfit);
            }
            _ => {}
        }
        if outcome.took_arbitrary_path || self.reference.took_arbitrary_path {
            return Ok(outcome);
        }
        difference(stage, &outcome, &self.reference).map_or(Ok(outcome), |difference| {
            Err(Objection::Differs(difference))
        })
    }
}

/// Whether a product of `usize`s that iterations share has left 32 bits. That depends on how early a zero comes.
fn product_overflows(stage: &Stage, outcome: &Outcome) -> bool {
    let multiplies = |kind: &Kind| match kind {
        Kind::Atomic { op, .. } => *op == Combine::Mul,
        Kind::For(nest) => has_product(nest),
        _ => false,
    };
    let in_task = |task: &Task| matches!(task, Task::Parallel(nest, _) if has_product(nest));
    matches!(&outcome.ending, Ending::Panicked(panic) if panic.kind == MessageKind::UsizeOverflow)
        && (stage.count(multiplies) > 0
            || stage
                .plan()
                .is_some_and(|plan| plan.tasks.iter().any(in_task)))
}

fn has_product(nest: &For) -> bool {
    let mut reductions = nest.reductions().iter();
    reductions.any(|reduction| reduction.op == Combine::Mul)
}

fn difference(stage: &Stage, outcome: &Outcome, reference: &Outcome) -> Option<String> {
    let may_fail_differently = [outcome, reference]
        .iter()
        .any(|run| run.made_arbitrary_check || product_overflows(stage, run));
    match (&outcome.ending, &reference.ending) {
        (Ending::Returned(result), Ending::Returned(expected)) if all_agree(result, expected) => {
            buffer_difference(stage, outcome, reference)
                .or_else(|| line_difference(&outcome.lines, &reference.lines))
        }
        (Ending::Panicked(_), _) | (_, Ending::Panicked(_)) if may_fail_differently => None,
        // The iterations that come first in this order may take long, where the reference never reached them.
        (Ending::Refused(_) | Ending::OutOfSteps, Ending::Panicked(_)) => None,
        (Ending::Panicked(panic), Ending::Panicked(expected))
            if expected.is_in_loop || panic.message.agrees_with(&expected.message) =>
        {
            let certain = reference
                .lines
                .partition_point(|line| line.batch < expected.message.batch);
            let printed = match certain == reference.lines.len() && !expected.is_in_loop {
                true => &outcome.lines,
                false => &outcome.lines[..certain.min(outcome.lines.len())],
            };
            line_difference(printed, &reference.lines[..certain])
        }
        (ending, expected) => Some(format!("the kernel {ending}, and as written it {expected}")),
    }
}

fn buffer_difference(program: &Program, outcome: &Outcome, reference: &Outcome) -> Option<String> {
    let mut buffers = program
        .buffers
        .iter()
        .zip(outcome.buffers.iter().zip(&reference.buffers));
    buffers.find_map(|(buffer, (found, expected))| {
        let types = buffer.element.scalars();
        let scalar = |position: usize| types[position % types.len()];
        let position = (0..found.len())
            .find(|&position| !found[position].agrees_with(expected[position], scalar(position)))?;
        let [found, expected] =
            [found, expected].map(|scalars| scalars[position].text(scalar(position)));
        Some(format!(
            "`{}[{}]` holds {found}, and as written {expected}",
            buffer.name,
            position / types.len()
        ))
    })
}

fn line_difference(lines: &[Line], reference: &[Line]) -> Option<String> {
    if lines.len() != reference.len() {
        return Some(format!(
            "{} lines are printed, and as written {}",
            lines.len(),
            reference.len()
        ));
    }
    let mut rest = lines;
    for batch in reference.chunk_by(|a, b| a.batch == b.batch) {
        let mut unmatched = Vec::from_iter(rest.split_off(..batch.len())?);
        // A line that agrees with many, as its values are arbitrary, must not take the place of one that does not.
        let vagueness = |line: &Line| {
            line.arguments
                .iter()
                .filter(|(_, datum)| datum.is_arbitrary())
                .count()
        };
        unmatched.sort_by_key(|line| vagueness(line));
        let mut batch = Vec::from_iter(batch);
        batch.sort_by_key(|line| vagueness(line));
        for expected in batch {
            let is_same = |line: &&Line| {
                line.arguments
                    .iter()
                    .zip(&expected.arguments)
                    .all(|(a, b)| a.1.bits == b.1.bits)
            };
            let agrees = |line: &&Line| line.agrees_with(expected);
            let found = unmatched
                .iter()
                .position(|line| is_same(line) && agrees(line))
                .or_else(|| unmatched.iter().position(agrees));
            match found {
                Some(position) => _ = unmatched.remove(position),
                None => return Some(format!("the line {expected} is not printed in its place")),
            }
        }
    }
    None
}
