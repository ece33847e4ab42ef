//! A kernel's parameters.

use std::fmt;

use super::Generator;
use super::features::Feature;
use super::scope::{Access, Extent, Place};
use crate::Choose;
use crate::case::{Role, Run};
use crate::types::Ty;

/// The fields, which share one grid of `w` by `h` cells.
pub const FIELDS: [&str; 2] = ["front", "back"];

pub const LISTS: [&str; 2] = ["found", "rest"];

#[derive(Clone)]
pub struct Parameter {
    pub name: &'static str,
    /// That of the value, or of the elements.
    pub ty: Ty,
    pub source: Source,
}

/// Where a parameter's argument comes from.
#[derive(Clone)]
pub enum Source {
    /// The run's size of that name.
    Size(fn(&Run) -> usize),
    /// Any value of a scalar.
    Scalar,
    /// One of these expressions.
    Literals([String; 3]),
    Buffer {
        role: Role,
        is_written: bool,
    },
    List,
    Field,
}

impl Generator {
    /// All that the kernel may use. Those that it does not are dropped afterwards.
    pub fn parameters(&mut self) -> Vec<Parameter> {
        let mut all = Vec::new();
        let mut add = |name, ty, source| all.push(Parameter { name, ty, source });
        let buffer = |role, is_written| Source::Buffer { role, is_written };
        add("h", Ty::Usize, Source::Size(|run| run.h));
        add("w", Ty::Usize, Source::Size(|run| run.w));
        add("d", Ty::Usize, Source::Size(|run| run.d));
        add("stride", Ty::Usize, Source::Size(|run| run.stride));
        add("m", Ty::U32, Source::Scalar);
        add("scale", self.number(), Source::Scalar);
        if !self.features.is_plain {
            add("level", self.number(), Source::Scalar);
            add("flag", Ty::Bool, Source::Scalar);
        }
        if self.features.has(Feature::Compounds) {
            let ty = self.ty(2);
            let literals = [(); 3].map(|()| ty.literal(&mut self.rng));
            add("whole", ty, Source::Literals(literals));
        }

        // With few buffers in reach, more values stay on the host, and more accesses meet.
        if self.chance(Feature::Compounds, 60) {
            let pod = Ty::pod(&mut self.rng, &self.scalars);
            add("cells", pod, buffer(Role::Long, true));
        }
        for (name, role, is_written, chance) in [
            ("bins", Role::Short, true, 25),
            ("z", Role::Long, true, 10),
            ("y", Role::Long, true, 35),
            ("x", Role::Long, true, 100),
            ("b", Role::Long, false, 60),
            ("a", Role::Long, false, 95),
        ] {
            if self.rng.percent(chance) {
                add(name, self.number(), buffer(role, is_written));
            }
        }
        add("order", Ty::U32, buffer(Role::Order, false));
        add("keys", Ty::U32, buffer(Role::Keys, false));
        add("few", Ty::U32, buffer(Role::Few, false));
        add("log", Ty::U32, buffer(Role::Log, true));
        if self.features.has(Feature::Lists) {
            for name in &LISTS[..self.rng.usize(1..=2)] {
                add(name, Ty::U32, Source::List);
            }
        }
        if self.features.has(Feature::Fields) {
            for name in FIELDS {
                add(name, self.cell_type(), Source::Field);
            }
        }
        all
    }

    /// The type of the elements of both fields.
    pub fn cell_type(&self) -> Ty {
        if self.scalars.contains(&Ty::F32) {
            Ty::F32
        } else {
            Ty::U32
        }
    }
}

impl Parameter {
    /// The parameter as any statement may use it. The others serve one purpose each.
    pub(super) fn place(&self) -> Option<Place> {
        let (role, is_written) = match self.source {
            Source::Buffer { role, is_written } => (role, is_written),
            Source::List | Source::Field => return None,
            _ => return Some(Place::variable(self.name, &self.ty, Access::Read)),
        };
        let extent = match role {
            Role::Long => Extent::Long,
            Role::Short => Extent::Short,
            _ => return None,
        };
        let access = if is_written {
            Access::Write
        } else {
            Access::Read
        };
        Some(Place::slice(self.name, &self.ty, access, extent))
    }

    pub(super) fn sink(&self) -> Option<String> {
        matches!(self.source, Source::List).then(|| format!("{}.push(@);", self.name))
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Parameter { name, ty, source } = self;
        match source {
            Source::Buffer {
                is_written: true, ..
            } => write!(f, "{name}: &mut [{ty}]"),
            Source::Buffer { .. } => write!(f, "{name}: &[{ty}]"),
            Source::List => write!(f, "{name}: &mut List<{ty}>"),
            Source::Field => write!(f, "{name}: &mut Field<{ty}, 2>"),
            _ => write!(f, "{name}: {ty}"),
        }
    }
}
