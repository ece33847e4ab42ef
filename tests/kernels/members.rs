//! Which method or associated constant a name means, where several types and traits offer one.

use vitric::{device, kernel};

use crate::compare::assert_updates;

#[device]
mod easing {
    pub const LATE: f32 = 2.0;

    pub trait Ease {
        fn lerp(self, to: f32, time: f32) -> f32;
        fn signum(&self) -> f32;
    }

    impl Ease for f32 {
        fn lerp(self, to: f32, time: f32) -> f32 {
            self + (to - self) * time.clamp(0.0, 1.0)
        }

        fn signum(&self) -> f32 {
            7.0
        }
    }
}

#[test]
fn a_marked_trait_comes_before_glams() {
    #[kernel]
    fn ease(x: &mut [f32]) {
        use easing::Ease;
        for value in x {
            *value = value.lerp(10.0, easing::LATE);
        }
    }
    assert_updates(ease, &[1.0, 2.0], &[10.0, 10.0]);
}

#[test]
fn glams_traits_can_be_imported_in_the_body() {
    #[kernel]
    fn extend(x: &mut [f32]) {
        use vitric::glam::{self, FloatExt, Vec2Swizzles as _};
        for value in x {
            *value = glam::vec2(0.0, value.lerp(10.0, 2.0)).yx().x;
        }
    }
    assert_updates(extend, &[1.0, 2.0], &[19.0, 18.0]);
}

#[test]
fn a_value_takes_the_method_that_needs_no_borrow() {
    use easing::Ease;

    #[kernel]
    fn signs(x: &mut [f32]) {
        for i in 0..x.len() {
            x[i] = x[i].signum() * Ease::signum(&x[i]);
        }
    }
    assert_updates(signs, &[3.0, -2.0], &[7.0, -7.0]);
}

#[device]
mod shapes {
    pub trait Shape {
        const SIDES: u32 = 0;

        fn area(&self) -> u32 {
            1
        }
    }

    #[derive(Default)]
    pub struct Square(pub u32);

    impl Square {
        pub const SIDES: u32 = 4;

        #[allow(clippy::should_implement_trait)]
        pub fn default() -> Square {
            Square(5)
        }

        pub fn area(&self) -> u32 {
            self.0 * self.0
        }
    }

    impl Shape for Square {}

    pub struct Dots<T, const N: usize>(pub [T; N]);

    impl<T, const N: usize> Shape for Dots<T, N> {}
}

#[test]
fn own_members_come_before_a_traits_unless_that_is_named() {
    use shapes::{Dots, Shape, Square};

    #[kernel]
    fn measure(x: &mut [u32]) {
        let square = Square(x[0]);
        (x[0], x[1], x[2]) = (square.area(), Shape::area(&square), Dots([1u8, 2]).area());
        (x[3], x[4]) = (Square::SIDES, <Square as Shape>::SIDES);
        (x[5], x[6]) = (Square::default().0, <Square as Default>::default().0);
    }
    assert_updates(measure, &[3; 7], &[9, 1, 1, 4, 0, 5, 0]);
}

#[device]
mod bounds {
    #[derive(Clone, Copy, Debug)]
    pub struct Span {
        pub low: f32,
        pub high: f32,
    }

    impl Span {
        pub const EMPTY: Span = Span {
            low: f32::INFINITY,
            high: f32::NEG_INFINITY,
        };

        pub fn union(self, other: Span) -> Span {
            Span {
                low: self.low.min(other.low),
                high: self.high.max(other.high),
            }
        }
    }

    impl From<f32> for Span {
        fn from(point: f32) -> Span {
            Span {
                low: point,
                high: point,
            }
        }
    }

    impl std::ops::Add for Span {
        type Output = Span;

        fn add(self, other: Span) -> Span {
            Span {
                low: self.low + other.low,
                high: self.high + other.high,
            }
        }
    }
}

#[test]
fn the_only_impl_of_an_operator_types_its_right_side() {
    #[kernel]
    fn shift(x: &mut [f32]) {
        for value in x {
            *value = (bounds::Span {
                low: 0.0,
                high: 2.0,
            } + (*value).into())
            .high;
        }
    }
    assert_updates(shift, &[1.0, 5.0], &[3.0, 7.0]);
}

#[test]
fn a_method_that_merges_field_by_field_is_a_reduction() {
    use bounds::Span;

    #[kernel]
    fn extent(x: &[f32]) -> (Span, Span, Option<Span>) {
        let mut all = Span::EMPTY;
        for &value in x {
            all = all.union(value.into());
        }
        let points = || x.iter().map(|&value| Span::from(value));
        (
            all,
            points().fold(Span::EMPTY, Span::union),
            points().reduce(Span::union),
        )
    }
    let (x, right) = (
        Vec::from_iter((0..1000u16).map(|i| f32::from(i * 7 % 1000) - 3.0)),
        Span {
            low: -3.0,
            high: 996.0,
        },
    );
    crate::compare::assert_returns(extent, &[(&x, (right, right, Some(right)))]);
}

#[test]
fn a_derived_order_goes_by_discriminants_and_then_fields() {
    #[device]
    #[derive(PartialEq, PartialOrd)]
    enum Level {
        High = 5,
        Low = -1,
    }

    #[device]
    #[derive(PartialEq, PartialOrd)]
    struct Reading(Level, Option<f32>);

    #[kernel]
    fn order(x: &[[f32; 2]], y: &mut [[u32; 3]]) {
        let read = |value: f32| {
            Reading(
                if value > 2.0 { Level::High } else { Level::Low },
                (value != 0.0).then_some(-value),
            )
        };
        for i in 0..x.len() {
            let [a, b] = x[i].map(read);
            y[i] = [(a < b) as u32, (a <= b) as u32, (a > b) as u32];
        }
    }
    let x = [
        [1.0, 3.0],
        [4.0, 3.0],
        [3.0, 3.0],
        [1.0, 0.0],
        [f32::NAN, 1.0],
    ];
    crate::compare::assert_writes(
        order,
        &x,
        &[[1, 1, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]],
    );
}

#[device]
mod ring {
    use std::ops::{Index, IndexMut};

    #[derive(Clone, Copy)]
    pub struct Ring(pub [[i32; 2]; 3]);

    impl Index<i32> for Ring {
        type Output = [i32; 2];

        fn index(&self, at: i32) -> &[i32; 2] {
            &self.0[at.rem_euclid(3) as usize]
        }
    }

    /// It differs from `Index`, so that taking the wrong one shows.
    impl IndexMut<i32> for Ring {
        fn index_mut(&mut self, at: i32) -> &mut Self::Output {
            &mut self.0[(at + 1).rem_euclid(3) as usize]
        }
    }
}

#[kernel]
#[allow(clippy::toplevel_ref_arg)]
fn through_index(at: &[i32]) -> [[i32; 2]; 3] {
    let (mut ring, at) = (ring::Ring([[1, 2], [3, 4], [5, 6]]), at[0]);
    ring[at][0] += ring[at][1];
    ring[at + 1].swap(0, 1);
    let [ref mut first, _] = ring[at + 2];
    *first *= 10;
    ring[at].iter_mut().for_each(|slot| *slot += 100);
    (ring[at + 1][0], ring[at + 2][1]) = (ring[at - 1].iter().sum(), 0);
    ring.0
}

#[test]
fn a_struct_is_indexed_by_its_own_impls() {
    crate::compare::assert_returns(through_index, &[(&[-3], [[10, 0], [105, 104], [11, 5]])]);
}
