//! The forms that a program goes through, and what may stand in each.

use super::{Kind, Op, Root};

/// How far the pipeline has brought a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// It means what it does when run in order. A loop's `parallel` is only a request.
    Sequential,
    /// The iterations of a parallel loop may run in any order, and at once.
    Parallel,
    /// Fields are reached by plain indices, and narrow scalars perhaps by their words.
    Indexed,
    /// It is a host program and tasks.
    Split,
    /// A task is the code of one invocation.
    Lowered,
}

impl Form {
    pub fn admits(self, kind: &Kind) -> bool {
        let is_addressed = kind
            .place()
            .is_some_and(|place| matches!(place.root, Root::Words(_)));
        match kind {
            _ if is_addressed && self < Form::Indexed => false,
            Kind::Let(_)
            | Kind::Declare(_)
            | Kind::Load(..)
            | Kind::Store(..)
            | Kind::Atomic { .. }
            | Kind::Call { .. }
            | Kind::Check(..)
            | Kind::Print(..)
            | Kind::If(..)
            | Kind::Loop(..)
            | Kind::For(_)
            | Kind::Block(..)
            | Kind::Break(_)
            | Kind::Continue(_)
            | Kind::Return(_) => true,
            Kind::Allocate(..) | Kind::Require(..) => self < Form::Lowered,
            Kind::Reduce(..) => self >= Form::Parallel,
            Kind::Launch(_) | Kind::Fetch(_) => self == Form::Split,
            Kind::Barrier(_)
            | Kind::Strided(..)
            | Kind::CompareExchange { .. }
            | Kind::Subgroup(..) => self == Form::Lowered,
        }
    }

    pub fn admits_op(self, op: &Op) -> bool {
        match op {
            Op::Point { .. } => self < Form::Indexed,
            Op::Read(..) | Op::Position(_) | Op::Has(_) | Op::FromWords => self == Form::Lowered,
            _ => true,
        }
    }
}
