//! Places: the typed paths into a buffer or a variable that loads and stores go by.

use super::{Space, Value, Var};
use crate::types::Ty;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub root: Root,
    pub path: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Root {
    Var(Var),
    Buffer(usize),
    /// Raw words, indexed once, and read or written as the type of the value. An atomic update of a narrow scalar
    /// indexes them by the byte. From `Form::Indexed` on.
    Words(Space),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Part(u32),
    /// Already checked against the length.
    Index(Value),
}

impl From<Var> for Place {
    fn from(var: Var) -> Place {
        Root::Var(var).into()
    }
}

impl From<Root> for Place {
    fn from(root: Root) -> Place {
        Place {
            root,
            path: Vec::new(),
        }
    }
}

impl Place {
    pub fn then(&self, step: Step) -> Place {
        Place {
            root: self.root,
            path: self.path.iter().copied().chain([step]).collect(),
        }
    }

    pub fn indices(&self) -> impl Iterator<Item = Value> {
        self.path.iter().filter_map(|step| {
            if let Step::Index(index) = step {
                Some(*index)
            } else {
                None
            }
        })
    }

    /// The position of the first index in the path.
    pub fn first_index(&self) -> Option<usize> {
        self.path
            .iter()
            .position(|step| matches!(step, Step::Index(_)))
    }

    /// Whether the two differ in their indices alone.
    pub fn has_shape_of(&self, other: &Place) -> bool {
        let is_alike =
            |(a, b): (&Step, &Step)| a == b || matches!((a, b), (Step::Index(_), Step::Index(_)));
        self.root == other.root
            && self.path.len() == other.path.len()
            && self.path.iter().zip(&other.path).all(is_alike)
    }

    /// Whether it is written as that place, or as a part of it.
    pub fn lies_in(&self, whole: &Place) -> bool {
        self.root == whole.root && self.path.starts_with(&whole.path)
    }

    /// Whether the two could share a scalar, whatever their indices are.
    pub fn may_overlap(&self, other: &Place) -> bool {
        let differ =
            |(a, b): (&Step, &Step)| matches!((a, b), (Step::Part(a), Step::Part(b)) if a != b);
        self.root == other.root && !self.path.iter().zip(&other.path).any(differ)
    }
}

impl Step {
    /// The type that this step leads to.
    pub fn within(self, whole: &Ty) -> Ty {
        whole.part(if let Step::Part(index) = self {
            index
        } else {
            0
        })
    }
}
