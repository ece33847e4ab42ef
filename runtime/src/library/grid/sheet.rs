//! How a field's elements lie in its buffer, and what a point beyond the walls holds.
//!
//! No ghost is stored, so none is ever stale. A point outside is mirrored or wrapped until it is inside, and each wall
//! that it crosses may add a multiple of its own value there.

pub(super) use self::marked::*;

#[crate::device]
mod marked {
    use std::array::from_fn;

    use crate::grid::Element;
    use crate::grid::intrinsics::{add_scaled, reflected, unchecked, unrolled, zeroed};

    /// How far a wall's table goes on past each of its ends, for the points beyond a corner.
    pub const MARGIN: i32 = 8;

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Wall {
        Mirror,
        Symmetry,
        Periodic,
        Constant,
        Dirichlet,
        /// Its table holds the change over one cell.
        Neumann,
    }

    /// The points of one level and one component, and after them a table of values for each wall.
    #[derive(Clone, Copy)]
    pub struct Sheet<const D: usize> {
        pub start: i32,
        pub cells: [i32; D],
        pub is_staggered: [bool; D],
        pub walls: [[Wall; 2]; D],
    }

    /// A point on its way inside, and what has become of the value that it will find.
    #[derive(Clone, Copy)]
    struct Trail<const D: usize> {
        at: [i32; D],
        sign: f32,
        flips: [bool; D],
        /// Whether the value is taken as it is, with no arithmetic.
        is_copy: bool,
    }

    /// The next element that counts for a trail.
    struct Term<const D: usize> {
        index: i32,
        weight: f32,
        is_last: bool,
        rest: Trail<D>,
    }

    impl<const D: usize> Sheet<D> {
        #[inline(always)]
        pub fn points(self, axis: usize) -> i32 {
            self.cells[axis] + self.is_staggered[axis] as i32
        }

        #[inline(always)]
        pub fn index(self, at: [i32; D]) -> i32 {
            let within = |index: i32, axis: usize| {
                index.wrapping_mul(self.points(axis)).wrapping_add(at[axis])
            };
            unrolled(D).rev().fold(0, within).wrapping_add(self.start)
        }

        /// The coordinates at which the stored element counts. On a Dirichlet wall the wall's value does.
        #[inline(always)]
        pub fn inside(self, axis: usize) -> (i32, i32) {
            let [low, high] = self.walls[axis]
                .map(|wall| (self.is_staggered[axis] && wall == Wall::Dirichlet) as i32);
            (low, self.points(axis) - high)
        }

        #[inline(always)]
        pub fn holds(self, axis: usize, at: i32) -> bool {
            let (first, end) = self.inside(axis);
            first <= at && at < end
        }

        #[inline(always)]
        pub fn wrapped(self, axis: usize, at: i32) -> i32 {
            let wraps =
                self.walls[axis][0] == Wall::Periodic && (at < 0 || at >= self.points(axis));
            if wraps {
                at.rem_euclid(self.cells[axis].max(1))
            } else {
                at
            }
        }

        /// Whether a chessboard's colours clash across the walls, and whether they are mirrored.
        #[inline(always)]
        pub fn colours(self, axis: usize) -> (bool, bool) {
            let [low, high] = self.walls[axis];
            let continues = low == Wall::Periodic || (low == Wall::Constant && high == low);
            (
                low == Wall::Periodic && self.cells[axis] & 1 == 1,
                !continues,
            )
        }

        /// The entries of a table along one of its wall's axes.
        #[inline(always)]
        pub fn entries(self, axis: usize) -> i32 {
            self.points(axis) + 2 * MARGIN
        }

        /// Where the table of a wall starts, and its length.
        #[inline(always)]
        pub fn table(self, across: usize, is_high: bool) -> (i32, i32) {
            let len = |across: usize| {
                unrolled(D).fold(1, |len, axis| {
                    len * if axis == across {
                        1
                    } else {
                        self.entries(axis)
                    }
                })
            };
            let points = unrolled(D).fold(1, |points, axis| points * self.points(axis));
            let before = unrolled(D).fold(0, |before, axis| {
                before + if axis < across { 2 * len(axis) } else { 0 }
            });
            (
                self.start + points + before + if is_high { len(across) } else { 0 },
                len(across),
            )
        }

        /// The value at a point that is not inside. Drivers copy this to every read, so it has no check and few branches.
        pub fn beyond<T: Element>(elements: &[T], (sheet, at): (Self, [i32; D])) -> T {
            let mut trail = Trail {
                at,
                sign: 1.0,
                flips: [false; D],
                is_copy: true,
            };
            let mut sum = zeroed::<T>();
            loop {
                let term = sheet.next_term(trail);
                let value = reflected(unchecked(elements, term.index as u32), trail.flips);
                let new = add_scaled(sum, value, term.weight);
                sum = if term.is_last && trail.is_copy {
                    value
                } else {
                    new
                };
                if term.is_last {
                    break;
                }
                trail = term.rest;
            }
            sum
        }

        fn next_term(self, trail: Trail<D>) -> Term<D> {
            // Periodic axes come first, so that a wall's table is looked up where the point really lies.
            let is_outside: [bool; D] = from_fn(|axis| !self.holds(axis, trail.at[axis]));
            let first = |test: [bool; D], otherwise: usize| {
                unrolled(D).rev().fold(
                    otherwise,
                    |later, axis| if test[axis] { axis } else { later },
                )
            };
            let wraps = from_fn(|axis| is_outside[axis] && self.walls[axis][0] == Wall::Periodic);
            let across = first(wraps, first(is_outside, D));

            let at = pick(trail.at, across);
            let cells = pick(self.cells, across);
            let is_high = at > 0;
            let walls = [0, 1].map(|end| pick(self.walls.map(|walls| walls[end] as i32), across));
            let is =
                |wall: Wall| across < D && wall as i32 == if is_high { walls[1] } else { walls[0] };
            // Twice the wall's coordinate.
            let mirror = pick(
                self.is_staggered.map(|is_staggered| is_staggered as i32),
                across,
            ) - 1;
            let image = match is(Wall::Periodic) {
                true => at.wrapping_add(if is_high { -cells } else { cells }),
                false => mirror
                    .wrapping_add(if is_high { cells.wrapping_mul(2) } else { 0 })
                    .wrapping_sub(at),
            };
            let rest = Trail {
                at: from_fn(|axis| {
                    if axis == across {
                        image
                    } else {
                        trail.at[axis]
                    }
                }),
                sign: if is(Wall::Dirichlet) {
                    -trail.sign
                } else {
                    trail.sign
                },
                flips: from_fn(|axis| trail.flips[axis] != (axis == across && is(Wall::Symmetry))),
                is_copy: trail.is_copy && !is(Wall::Dirichlet) && !is(Wall::Neumann),
            };

            let is_last = across == D || is(Wall::Constant) || image == at;
            let weight = match is_last {
                true => 1.0,
                _ if is(Wall::Dirichlet) => 2.0,
                _ if is(Wall::Neumann) => at.wrapping_sub(image).unsigned_abs() as f32,
                _ => 0.0,
            };
            let along_wall = |index: i32, axis: usize| {
                let entry = trail.at[axis]
                    .max(-MARGIN)
                    .min(self.entries(axis) - MARGIN - 1)
                    + MARGIN;
                if axis == across {
                    index
                } else {
                    index * self.entries(axis) + entry
                }
            };
            let index = match across == D {
                true => self.index(trail.at),
                false => self.table(across, is_high).0 + unrolled(D).rev().fold(0, along_wall),
            };
            Term {
                index,
                weight: weight * trail.sign,
                is_last,
                rest,
            }
        }
    }

    /// Drivers make far more code of a computed index.
    #[inline(always)]
    fn pick<const D: usize>(all: [i32; D], axis: usize) -> i32 {
        unrolled(D).skip(1).fold(
            all[0],
            |picked, other| if other == axis { all[other] } else { picked },
        )
    }
}
