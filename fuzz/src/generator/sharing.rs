//! Gives each place from outside a loop one way to be used in it, so that its iterations cannot race.
//!
//! A loop that runs in order is treated alike, but keeps some places as they are. So its rounds are often independent,
//! as passes like them, and often all but that.

use super::Generator;
use super::features::Feature;
use super::iterators::Chain;
use super::loops::Schedule;
use super::scope::{Access, Axis, Extent, Level, Place};
use super::sizes::{Size, Volume};
use crate::Choose;
use crate::types::Ty;

/// What a loop's way of sharing needs around it.
#[derive(Default)]
pub struct Surroundings {
    pub before: String,
    pub after: String,
    /// The running totals, which each thread updates first, and may read from then on.
    pub totals: Vec<Place>,
}

/// The loop whose iterations share the places.
struct Sharers<'a> {
    schedule: Schedule,
    /// It differs between any two iterations.
    axis: Option<&'a Axis>,
    is_trusted: bool,
}

impl Generator {
    pub fn share_all(
        &mut self,
        schedule: Schedule,
        chain: &Chain,
        is_trusted: bool,
    ) -> Surroundings {
        let mut around = Surroundings::default();
        let mut sharers = Sharers {
            schedule,
            axis: chain.axes.first(),
            is_trusted,
        };
        let is_plain_task =
            schedule == Schedule::Parallel && self.scope.is_kernel_body() && !is_trusted;
        let whole = self
            .place(|place| {
                place.is_writable() && matches!(place.extent, Extent::Long | Extent::Short)
            })
            .filter(|place| place.is_whole_slice() && sharers.axis.is_some() && is_plain_task);
        let special = match whole {
            Some(place) if place.extent == Extent::Long && self.chance(Feature::Wild, 90) => {
                self.traits.may_conflict = true;
                self.traits.may_outgrow_usize = true;
                Some(place.at("@", Extent::Wild))
            }
            Some(place)
                if chain.places.iter().all(Place::is_frozen)
                    && self.chance(Feature::Scatters, 55) =>
            {
                // What a loop scatters where may not depend on anything else that it writes.
                sharers.axis = None;
                let part = self.rng.choice(place.parts()).filter(|_| self.rng.bool());
                Some(part.unwrap_or(place).with_access(Access::Scatter))
            }
            _ => None,
        };
        if let Some(place) = &special {
            self.scope.hide(&place.root);
        }
        let mut shared = Vec::new();
        for place in std::mem::take(&mut self.scope.places) {
            shared.extend(self.share(place, &sharers, &mut around));
        }
        self.scope.places = shared.into_iter().chain(special).collect();
        if is_plain_task && self.chance(Feature::OldValues, 15) {
            self.compaction(&mut around);
        }
        around
    }

    /// What the loop may do with a place, or with each of its parts.
    fn share(&mut self, place: Place, sharers: &Sharers, around: &mut Surroundings) -> Vec<Place> {
        let is_in_order = sharers.schedule == Schedule::InOrder;
        if !place.is_writable()
            || (is_in_order && (place.extent == Extent::Wild || self.rng.percent(20)))
        {
            return vec![place];
        }
        let own = if place.extent == Extent::Short {
            10
        } else {
            82
        };
        if let Some(axis) = sharers.axis
            && self.rng.percent(own)
            && let Some(own) = self.own_part(&place, axis, sharers, around)
        {
            return vec![own];
        }

        let operator = self.operator(&place);
        let is_variable = !place.is_in_memory();
        let is_threads = sharers.schedule == Schedule::Threads;
        if !is_in_order
            && matches!(place.ty, Ty::U32 | Ty::I32 | Ty::Usize)
            && self.scope.is_kernel_body()
            && self.scope.trusted_axes.is_none()
            && self.chance(Feature::OldValues, 55)
        {
            return vec![self.old_values(place, around)];
        }
        match operator {
            _ if self.rng.percent(if is_in_order { 8 } else { 18 }) => {}
            Some(operator)
                if is_threads
                    && is_variable
                    && place.ty.parts().is_empty()
                    && self.rng.percent(25) =>
            {
                around
                    .totals
                    .push(place.with_access(Access::Update(operator)));
                return Vec::new();
            }
            Some(operator) if place.ty.parts().is_empty() || self.rng.bool() => {
                let is_cheap = place.is_indexed() || !self.scope.is_outer();
                if is_cheap || self.afford_reduction(&place.ty) {
                    return vec![place.with_access(Access::Update(operator))];
                }
            }
            _ if !place.ty.parts().is_empty() => {
                let parts = place.parts().into_iter();
                return parts
                    .flat_map(|part| self.share(part, sharers, around))
                    .collect();
            }
            _ => {}
        }
        vec![place.with_access(Access::Read)]
    }

    /// An operation that all iterations can apply to the place, in any order.
    fn operator(&mut self, place: &Place) -> Option<&'static str> {
        let operators: &[_] = match place.ty.scalar() {
            Ty::F32 | Ty::F64 if self.traits.has_nan && place.ty.parts().len() > 1 => &[],
            // No atomic operation has 64 bits.
            Ty::F64 if place.is_in_memory() => &[],
            _ if place.is_in_memory() && place.ty.wraps() && place.ty.bits() == 64 => {
                &["+", "+", "-", "&", "|", "^"]
            }
            Ty::F32 | Ty::F64 if self.traits.has_nan => &["min", "max"],
            _ if place.ty.wraps() => &[
                "+", "+", "+", "+", "+", "-", "*", "min", "max", "&", "|", "^",
            ],
            Ty::I32 | Ty::U32 | Ty::F32 | Ty::F64 => &["+", "+", "+", "-", "min", "max"],
            Ty::Usize => &["+", "+", "min", "max"],
            Ty::Bool => &["&", "|", "^"],
            _ => &[],
        };
        self.rng.choice(operators).copied()
    }

    /// The elements that are the iteration's own: one, a row or a column.
    fn own_part(
        &mut self,
        place: &Place,
        axis: &Axis,
        sharers: &Sharers,
        around: &mut Surroundings,
    ) -> Option<Place> {
        let Axis { text, bound, .. } = axis;
        let counter = match bound.has_name() && self.rng.percent(6) {
            true => format!("({bound} - 1 - {text})"),
            false => text.clone(),
        };
        let place = place.clone();
        match place.extent.clone() {
            Extent::Long if sharers.is_trusted && self.rng.percent(40) => {
                let at = self.affine_in(std::slice::from_ref(axis), 0);
                Some(place.at(&format!("order[{at}] as usize"), Extent::One))
            }
            Extent::Long if bound.has_name() => {
                Some(self.own_stretch(place, &counter, bound, around))
            }
            Extent::Long => Some(place.at(text, Extent::One)),
            Extent::Exactly(mut sizes) => {
                let size = sizes.remove(sizes.iter().position(|size| bound.is_at_most(size))?);
                Some(match self.rng.percent(75) {
                    _ if sizes.is_empty() => place.at(&counter, Extent::One),
                    true => {
                        let row = Size::product(&sizes);
                        place.at(&format!("({counter} * {row} + @)"), Extent::Exactly(sizes))
                    }
                    false => place.at(&format!("(@ * {size} + {counter})"), Extent::Exactly(sizes)),
                })
            }
            Extent::Short | Extent::AtMost(_) if axis.within.as_ref() == Some(&place.root) => {
                Some(place.at(text, Extent::One))
            }
            _ => None,
        }
    }

    /// Lays a long buffer out for the nest, and gives the part of one iteration of its outermost loop.
    fn own_stretch(
        &mut self,
        place: Place,
        counter: &str,
        count: &Size,
        around: &mut Surroundings,
    ) -> Place {
        let mut sizes = self.scope.plan.clone();
        sizes.truncate(self.rng.pick(&[0, 1, 1, 1, 1, 2]));
        let row = Size::product(&sizes);
        let offset = self.offset(around);
        if !sizes.is_empty() && self.rng.percent(22) {
            self.needs.reach.push(count.volume * row.volume);
            return place.at(
                &format!("{offset}@ * {count} + {counter}"),
                Extent::Exactly(sizes),
            );
        }
        let stride = match self.rng.u32(..12) {
            _ if self.chance(Feature::Strides, 55) => {
                self.needs.rows.push(row.volume);
                Size::stride()
            }
            0 => row.padded(),
            _ => row,
        };
        self.needs.reach.push(count.volume * stride.volume);
        match sizes.is_empty() {
            true if stride.volume == Volume::ONE => {
                place.at(&format!("{offset}{counter}"), Extent::One)
            }
            true => place.at(&format!("{offset}{counter} * {stride}"), Extent::One),
            false => place.at(
                &format!("{offset}{counter} * {stride} + @"),
                Extent::Exactly(sizes),
            ),
        }
    }

    /// Mostly nothing, or else a term that is the same in all iterations, with its `+`.
    fn offset(&mut self, around: &mut Surroundings) -> String {
        if self.scope.level != Level::Outer {
            return String::new();
        }
        let start = match self.rng.u32(..3) {
            // The loop then runs off the end of the view.
            _ if self.chance(Feature::Risks, 25) => {
                "keys[0] as usize + keys.len() * (m as usize % 2)"
            }
            _ if !self.chance(Feature::Strides, 35) => return String::new(),
            0 => "keys[0] as usize",
            1 => "2usize",
            _ => {
                self.needs.offsets.push(Size::arguments()[2].volume);
                "d"
            }
        };
        let name = self.name("k");
        around.before += &format!("let {name} = {start};\n");
        format!("{name} + ")
    }
}
