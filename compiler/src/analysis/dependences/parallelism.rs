//! What it takes to run a loop's iterations at once, given the edges that it carries.
//!
//! | An edge | Is resolved by |
//! |---|---|
//! | Between updates with one operation | A reduction or atomics, unless the requirements remove it anyway |
//! | Between stores of one invariant value | Nothing |
//! | Between old values of a `fetch_add` that may repeat | A check while the loop runs |
//! | That arguments can remove | A requirement, which the host checks |
//! | Between other stores | Letting the last writer win |
//!
//! Any other edge keeps the loop in order.

use std::collections::BTreeSet;

use super::accesses::{Access, Mode};
use super::collisions::Collisions;
use super::condition::Condition;
use super::{Danger, Dependence, Dependences, Edge, Guards, Requirement};
use crate::hash::HashMap;
use crate::ir::updates::Update;
use crate::ir::{Combine, Place, Value};
use crate::types::{Scalar, Ty};

/// Wavefronts that slant more than this are too many and too short.
const MOST_SKEW: u32 = 16;

/// What may be done about edges that the arguments cannot remove.
#[derive(Clone, Copy)]
pub struct Rules {
    /// Whether the author or the scheduler vouches that the iterations have elements of their own.
    pub is_trusted: bool,
    pub inspect: Inspect,
}

/// Where stores that may meet get an inspector loop, which finds their last writer.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Inspect {
    Nowhere,
    /// Where no arguments keep them apart.
    Unavoidable,
    /// Also where the indices come from data or are clamped, and so may be apart although the arguments do not show it.
    Irregular,
    /// Also where the arguments could keep them apart. That is for loops that need inspectors in any case.
    Everywhere,
}

impl Rules {
    /// For a loop that an optimisation would like to be parallel.
    pub const STRICT: Rules = Rules {
        is_trusted: false,
        inspect: Inspect::Nowhere,
    };

    /// For an outermost loop without a mark.
    pub const UNMARKED: Rules = Rules {
        is_trusted: false,
        inspect: Inspect::Irregular,
    };
}

/// How a loop can run in parallel. Accesses are named by their positions in `Dependences::accesses`.
#[derive(Default)]
pub struct Parallelism {
    /// The updates that several iterations may make to one place.
    pub shared: BTreeSet<usize>,
    /// The accesses that only the author's word keeps apart from those of other iterations.
    vouched: BTreeSet<usize>,
    /// The stores that may meet, all with one value.
    pub alike: BTreeSet<usize>,
    /// The stores that may meet with different values.
    pub contested: BTreeSet<usize>,
    /// If any stores are contested, the condition on the arguments under which none of them meet.
    pub uncontested_if: Option<Condition>,
    /// Each with an access that needs it.
    pub requirements: Vec<(Requirement, usize)>,
    pub guards: Guards,
}

/// Why a loop cannot run in parallel.
pub enum Obstacle {
    /// Nothing resolves this edge.
    Edge(Edge),
    /// A GPU has no atomic form of this update.
    NoAtomic(usize),
}

impl Dependences<'_> {
    /// For the loop, together with those inside it that have these counters.
    pub fn parallelism(&self, rules: Rules, inner: &[Value]) -> Result<Parallelism, Obstacle> {
        let mut found = Parallelism::default();
        let mut vouched_updates = Vec::new();
        let mut search = self.carried(inner);
        while let Some(edge) =
            search.next_among(|writes, others| self.matters(&mut found, rules, writes, others))
        {
            match edge.kind {
                Dependence::Reduction if found.removes(&edge) => {}
                Dependence::Reduction if self.is_vouched(rules, edge.accesses()) => {
                    vouched_updates.push(edge)
                }
                _ if self.stores_alike(&edge) => found.alike.extend(edge.accesses()),
                _ if found.guards.remove(self, &edge) => {}
                Dependence::Reduction if edge.is_only_by_wrapping() => found.require(edge)?,
                Dependence::Reduction => found.shared.extend(edge.accesses()),
                _ if self.may_inspect(rules, &edge) => found.contest(edge),
                _ => found.require(edge)?,
            }
        }
        let is_inspected = found
            .uncontested_if
            .as_ref()
            .is_some_and(Condition::is_never);
        if is_inspected && rules.inspect == Inspect::Irregular && !found.requirements.is_empty() {
            let inspect = Inspect::Everywhere;
            return self.parallelism(Rules { inspect, ..rules }, inner);
        }
        self.keep_plain_collisions(&vouched_updates, &mut found);
        let lacks_atomic = |access: &usize| {
            !self.is_reduction(&found, *access) && !self.has_atomic(&self.accesses[*access])
        };
        match found.shared.iter().copied().find(lacks_atomic) {
            Some(access) => Err(Obstacle::NoAtomic(access)),
            None => Ok(found),
        }
    }

    /// Whether a shared update can be gathered, and applied to its place after the loop.
    pub fn is_reduction(&self, parallelism: &Parallelism, access: usize) -> bool {
        // `#[independent]` leaves an iteration free to look at what it has updated itself.
        parallelism.shared.contains(&access)
            && matches!(self.accesses[access].mode, Mode::Update(_))
            && !self.moves(access)
            && !parallelism.vouched.contains(&access)
            && !self.is_part_of_a_product(parallelism, access)
    }

    /// Whether it multiplies a `usize` that may get other factors under another name. Without a zero among those, its
    /// own could overflow.
    fn is_part_of_a_product(&self, parallelism: &Parallelism, access: usize) -> bool {
        let Access { place, mode, .. } = &self.accesses[access];
        let is_alias = |other: &usize| {
            let other = &self.accesses[*other].place;
            other != place && other.may_overlap(place)
        };
        matches!(mode, Mode::Update(Combine::Mul))
            && self.program.type_of(place) == Ty::USIZE
            && parallelism.shared.iter().any(is_alias)
    }

    /// The shared updates that are not atomic yet, each under the value that it stores.
    pub fn shared_updates(&self, parallelism: &Parallelism) -> HashMap<Value, Update> {
        let update = |&access: &usize| {
            let update = self.accesses[access].update.clone()?;
            let is_reduction = self.is_reduction(parallelism, access);
            Some((
                update.stored,
                Update {
                    is_reduction,
                    ..update
                },
            ))
        };
        parallelism.shared.iter().filter_map(update).collect()
    }

    /// Whether a program can tell in which order iterations make this update, where the source has them in order.
    pub fn shows_order(&self, access: usize) -> bool {
        let Access { place, mode, .. } = &self.accesses[access];
        let is_float = self
            .program
            .type_of(place)
            .lane()
            .is_some_and(Scalar::is_float);
        match mode {
            Mode::Update(op) => {
                self.program.precise && is_float && matches!(op, Combine::Add | Combine::Mul)
            }
            _ => true,
        }
    }

    /// For a perfect nest of two loops: the least factor for which each edge leads to a greater `factor * row + column`.
    pub fn skew(&self) -> Option<u32> {
        let mut skew = 1;
        for edge in self.edges() {
            let is_fixed = !edge.accesses().any(|access| self.moves(access));
            let is_unseen = match edge.kind {
                Dependence::Reduction => !edge.accesses().any(|access| self.shows_order(access)),
                _ => self.stores_alike(&edge),
            };
            if is_fixed && is_unseen {
                continue;
            }
            let [Some(rows), Some(columns), ..] = edge.distances[..] else {
                return None;
            };
            if rows != 0 {
                let back = -columns * rows.signum();
                skew = skew.max(back.div_euclid(rows.abs()) + 1);
            }
        }
        u32::try_from(skew).ok().filter(|skew| *skew <= MOST_SKEW)
    }

    pub fn contested_places(&self, parallelism: &Parallelism) -> Vec<Place> {
        let contested = parallelism.contested.iter();
        contested
            .map(|access| self.accesses[*access].place.clone())
            .collect()
    }

    /// Whether an edge between these could change the outcome. Those that the author vouches for are noted in `found`.
    fn matters(
        &self,
        found: &mut Parallelism,
        rules: Rules,
        writes: &[usize],
        others: &[usize],
    ) -> bool {
        let both = || writes.iter().chain(others).copied();
        let [write, other] = [writes[0], others[0]].map(|access| &self.accesses[access]);
        if write.mode.combines_with(other.mode) {
            !matches!(write.mode, Mode::Mark(_))
                && !both().all(|access| found.shared.contains(&access))
        } else if self.is_vouched(rules, both()) {
            found.vouched.extend(both());
            false
        } else {
            let is_settled = found
                .uncontested_if
                .as_ref()
                .is_some_and(Condition::is_never)
                && write.place.has_shape_of(&other.place)
                && both().all(|access| found.contested.contains(&access));
            !is_settled
        }
    }

    /// The author vouches for indices. One place for all iterations is beyond that, and so are atomics as written.
    fn is_vouched(&self, rules: Rules, mut accesses: impl Iterator<Item = usize> + Clone) -> bool {
        let is_fetch = |access: usize| matches!(self.accesses[access].mode, Mode::Fetch(_));
        rules.is_trusted
            && !accesses.clone().all(is_fetch)
            && accesses.any(|access| self.moves(access))
    }

    fn keep_plain_collisions(&self, vouched: &[Edge], found: &mut Parallelism) {
        if vouched.is_empty() {
            return;
        }
        let collisions = Collisions::of(self);
        for edge in vouched.iter().filter(|edge| collisions.is_plain(edge)) {
            found.shared.extend(edge.accesses());
        }
        // An update that may meet an atomic one must be atomic too.
        loop {
            let before = found.shared.len();
            for edge in vouched {
                let is_atomic =
                    |access| found.shared.contains(&access) && !self.is_reduction(found, access);
                if edge.accesses().any(is_atomic) {
                    found.shared.extend(edge.accesses());
                }
            }
            if found.shared.len() == before {
                return;
            }
        }
    }

    fn stores_alike(&self, edge: &Edge) -> bool {
        let first = &self.accesses[edge.writes[0]];
        let is_alike = |access: usize| {
            let access = &self.accesses[access];
            access.mode == first.mode && access.place.has_shape_of(&first.place)
        };
        matches!(first.mode, Mode::Write(value) if self.invariance.holds(&self.program.values, value))
            && edge.accesses().all(is_alike)
    }

    fn may_inspect(&self, rules: Rules, edge: &Edge) -> bool {
        let [write, other] = [edge.writes[0], edge.others[0]].map(|access| &self.accesses[access]);
        let needed = match edge.unless {
            None => Inspect::Unavoidable,
            Some(_) if edge.accesses().any(|access| self.is_irregular(access)) => {
                Inspect::Irregular
            }
            Some(_) => Inspect::Everywhere,
        };
        rules.inspect >= needed
            && matches!((write.mode, other.mode), (Mode::Write(_), Mode::Write(_)))
            && write.place.has_shape_of(&other.place)
            && edge.accesses().any(|access| self.moves(access))
    }

    /// GLSL's atomics have 32 bits, and only some updates can be made one half at a time.
    pub(super) fn has_atomic(&self, access: &Access) -> bool {
        let (Mode::Update(op), Some(scalar)) =
            (access.mode, self.program.type_of(&access.place).lane())
        else {
            return true;
        };
        let goes_by_halves = matches!(op, Combine::Add | Combine::And | Combine::Or | Combine::Xor);
        !scalar.is_wide() || (scalar.is_integer() && goes_by_halves)
    }
}

impl Parallelism {
    /// Whether the iterations meet in nothing but reductions and atomics, whatever the arguments are.
    pub fn is_unconditional(&self) -> bool {
        self.requirements.is_empty() && self.contested.is_empty() && self.guards.is_empty()
    }

    /// Whether it requires no more than that indices span under 2^32 elements, as those within a buffer do.
    pub fn suits_any_buffers(&self) -> bool {
        let mut requirements = self.requirements.iter();
        requirements.all(|(requirement, _)| requirement.danger == Danger::Wrap)
    }

    /// Whether a requirement is met wherever these are.
    pub fn ensures(&self, wanted: &Requirement) -> bool {
        let mut known = self.requirements.iter();
        known.any(|(known, _)| known.condition.implies(&wanted.condition))
    }

    fn removes(&self, edge: &Edge) -> bool {
        let unless = edge.unless.as_ref();
        unless.is_some_and(|all| all.iter().all(|requirement| self.ensures(requirement)))
    }

    fn require(&mut self, edge: Edge) -> Result<(), Obstacle> {
        let Some(requirements) = edge.unless else {
            return Err(Obstacle::Edge(edge));
        };
        for requirement in requirements {
            if !self.ensures(&requirement) {
                let access = match requirement.danger {
                    Danger::Overlap | Danger::Wrap => edge.writes[0],
                    _ => edge.others[0],
                };
                self.requirements.push((requirement, access));
            }
        }
        Ok(())
    }

    fn contest(&mut self, edge: Edge) {
        self.contested.extend(edge.accesses());
        let so_far = self.uncontested_if.take().unwrap_or_else(Condition::always);
        self.uncontested_if = Some(match edge.unless {
            Some(all) => all
                .into_iter()
                .fold(so_far, |so_far, next| so_far.and(|| next.condition)),
            None => Condition::NEVER,
        });
    }
}
