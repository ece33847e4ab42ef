//! What a run leaves behind.

use std::fmt;
use std::rc::Rc;

use super::Datum;
use crate::diagnostic::Span;
use crate::ir::MessageKind;
use crate::types::Scalar;

/// All that can be seen of a run.
pub struct Outcome {
    pub ending: Ending,
    /// The scalars of each buffer among the arguments.
    pub buffers: Vec<Vec<Datum>>,
    pub lines: Vec<Line>,
    /// The first race. It does not end the run.
    pub race: Option<Fault>,
    /// Whether an arbitrary value decided a branch, a count or an address. Another correct run may then end in any way.
    pub took_arbitrary_path: bool,
    /// Whether one decided a check, so that another correct run may differ in whether it panics.
    pub made_arbitrary_check: bool,
    /// Whether a loop over groups had an iteration.
    pub ran_groups: bool,
    pub steps: u64,
}

pub enum Ending {
    /// With the scalars of the result.
    Returned(Vec<(Scalar, Datum)>),
    Panicked(Panic),
    /// The arguments do not show that a loop's iterations stay apart.
    Refused(Panic),
    Faulted(Fault),
    OutOfSteps,
}

/// A printed line, or the message of a panic.
#[derive(Clone)]
pub struct Line {
    pub format: Rc<str>,
    pub arguments: Vec<(Scalar, Datum)>,
    pub is_error: bool,
    /// The lines of one parallel loop have the same number, and no order among themselves.
    pub batch: usize,
}

pub struct Panic {
    pub kind: MessageKind,
    pub message: Line,
    pub span: Span,
    /// Whether a `for` was running, of which another iteration might as well have been the one to fail.
    pub is_in_loop: bool,
}

/// Something that no correct program does.
pub struct Fault {
    pub kind: FaultKind,
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaultKind {
    /// Two iterations, or two threads of one loop, touch one scalar in ways that do not commute.
    Race,
    /// The same where the author has promised otherwise, by `#[independent]`.
    FalsePromise,
    /// Two invocations of a group do so in different statements, with no barrier between them.
    MissingBarrier,
    /// An undefined value decides a branch, a count, an address or a check.
    Undefined,
    OutOfRange,
}

impl Outcome {
    /// Holds the result and the buffers to their very bits, unless they are arbitrary.
    pub fn allow_no_rounding(&mut self) {
        let result = match &mut self.ending {
            Ending::Returned(result) => result.as_mut_slice(),
            _ => &mut [],
        };
        let result = result.iter_mut().map(|(_, datum)| datum);
        for datum in result.chain(self.buffers.iter_mut().flatten()) {
            *datum = datum.without_rounding();
        }
    }
}

impl Line {
    pub fn agrees_with(&self, reference: &Line) -> bool {
        (&self.format, self.is_error) == (&reference.format, reference.is_error)
            && all_agree(&self.arguments, &reference.arguments)
    }
}

pub fn all_agree(scalars: &[(Scalar, Datum)], reference: &[(Scalar, Datum)]) -> bool {
    let agree = |((scalar, ours), (_, theirs)): (&(Scalar, Datum), &(Scalar, Datum))| {
        ours.agrees_with(*theirs, *scalar)
    };
    scalars.len() == reference.len() && scalars.iter().zip(reference).all(agree)
}

fn list(scalars: &[(Scalar, Datum)]) -> String {
    Vec::from_iter(scalars.iter().map(|(scalar, datum)| datum.text(*scalar))).join(", ")
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?} with ({})", self.format, list(&self.arguments))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "at line {}, {}", self.span.line(), self.text)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ending::Returned(result) => write!(f, "returns ({})", list(result)),
            Ending::Panicked(panic) | Ending::Refused(panic) => {
                write!(f, "panics at line {}: {}", panic.span.line(), panic.message)
            }
            Ending::Faulted(fault) => write!(f, "goes wrong {fault}"),
            Ending::OutOfSteps => f.write_str("does not end"),
        }
    }
}
