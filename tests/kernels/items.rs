//! Kernels find the functions, consts and types they name, wherever and however those are defined.
#![allow(clippy::needless_range_loop, reason = "kernels loop over indices")]

use vitric::glam::{Vec2, vec2};
use vitric::{device, kernel};

use crate::compare::{assert_returns, assert_updates, assert_writes};

mod physics {
    use vitric::device;
    use vitric::glam::Vec2;

    #[device]
    pub type Real = f32;

    #[device]
    pub const GRAVITY: Vec2 = Vec2::new(0.0, -2.0 * STEP);

    #[device]
    const STEP: Real = 0.5;

    #[device(pod)]
    #[derive(Debug)]
    pub struct Ball {
        pub at: Vec2,
        pub speed: Vec2,
    }

    #[device]
    pub fn advance(ball: Ball) -> Ball {
        Ball {
            at: ball.at + scale(ball.speed),
            speed: ball.speed + GRAVITY,
        }
    }

    #[device]
    fn scale(speed: Vec2) -> Vec2 {
        speed * STEP
    }

    pub mod energy {
        #[vitric::device]
        pub(crate) fn kinetic(ball: &super::Ball) -> super::Real {
            super::STEP * ball.speed.length_squared()
        }
    }
}

/// Has the same private names as `physics`, with other meanings.
mod counting {
    use vitric::device;

    const STEP: i32 = 3;

    #[device]
    fn scale(n: i32) -> i32 {
        n * STEP
    }

    #[device]
    pub fn advance(n: i32) -> i32 {
        scale(n) + 1
    }
}

mod prelude {
    pub use super::counting::advance as count_on;
    pub use super::physics::*;
}

const THROWN: physics::Ball = physics::Ball {
    at: Vec2::ZERO,
    speed: vec2(2.0, 4.0),
};

#[test]
fn paths_reach_items_of_other_modules_and_their_private_helpers() {
    #[kernel]
    fn fly(balls: &mut [physics::Ball]) {
        for i in 0..balls.len() {
            balls[i] = self::physics::advance(balls[i]);
            let energy: physics::Real = crate::items::physics::energy::kinetic(&balls[i]);
            balls[i].at += physics::GRAVITY * energy;
        }
    }
    assert_updates(
        fly,
        &[THROWN],
        &[physics::Ball {
            at: vec2(1.0, -4.5),
            speed: vec2(2.0, 3.0),
        }],
    );
}

#[test]
fn items_of_the_same_name_stay_apart() {
    #[device]
    fn scale(n: i32) -> i32 {
        -n
    }
    #[kernel]
    fn mix(balls: &[physics::Ball]) -> (Vec2, i32, i32) {
        let at = physics::advance(balls[0]).at;
        let scale = scale(at.y as i32);
        (at, counting::advance(scale), scale)
    }
    assert_returns(mix, &[(&[THROWN], (vec2(1.0, 2.0), -5, -2))]);
}

#[test]
fn renamed_re_exported_and_glob_imported_items_are_the_same_items() {
    use physics::{Ball as Particle, advance as step};
    use prelude::*;

    #[kernel]
    fn fly(balls: &[Particle]) -> (Vec2, Real, i32) {
        let ball: Ball = advance(step(Particle {
            at: GRAVITY,
            speed: balls[0].speed,
        }));
        (
            ball.at,
            energy::kinetic(&ball),
            count_on(prelude::count_on(1)),
        )
    }
    assert_returns(fly, &[(&[THROWN], (vec2(2.0, 2.5), 4.0, 13))]);
}

#[kernel]
fn defined_first(a: &[Cell], o: &mut [u32]) {
    for i in 0..a.len() {
        o[i] = defined_second(a[i]);
    }
}

#[device]
fn defined_second(cell: Cell) -> u32 {
    cell.0.0 * DEFINED_LAST + cell.1
}

#[device(pod)]
struct Cell(Row, u32);

#[device(pod)]
struct Row(u32);

#[device]
const DEFINED_LAST: u32 = 10;

#[test]
fn items_may_be_defined_after_their_use() {
    assert_writes(
        defined_first,
        &[Cell(Row(4), 2), Cell(Row(1), 7)],
        &[42, 17],
    );
}

#[test]
fn a_device_module_marks_all_that_it_holds() {
    #[device]
    mod shapes {
        use vitric::glam::Vec2;

        pub const UNIT: Circle = Circle {
            centre: Vec2::ZERO,
            radius: 1.0,
        };

        pub struct Circle {
            pub centre: Vec2,
            pub radius: f32,
        }

        pub fn contains(circle: &Circle, point: Vec2) -> bool {
            (point - circle.centre).length_squared() <= square(circle.radius)
        }

        fn square(x: f32) -> f32 {
            x * x
        }
    }
    #[kernel]
    fn inside(points: &[Vec2], o: &mut [[u32; 2]]) {
        for i in 0..points.len() {
            let wide = shapes::Circle {
                centre: Vec2::X,
                radius: 3.0,
            };
            o[i] = [
                shapes::contains(&shapes::UNIT, points[i]) as u32,
                shapes::contains(&wide, points[i]) as u32,
            ];
        }
    }
    assert_writes(
        inside,
        &[vec2(0.5, 0.5), vec2(3.0, 2.0), vec2(-3.0, 0.0)],
        &[[1, 1], [0, 1], [0, 0]],
    );
}

#[test]
fn macro_rules_makes_kernels_with_its_grouping_and_hygiene() {
    macro_rules! scaling {
        ($name:ident, $element:ty, $factor:expr, $theirs:ident) => {
            #[kernel]
            fn $name(a: &[$element], o: &mut [$element]) {
                for i in 0..a.len() {
                    let x = a[i] * $factor;
                    let $theirs = a[i];
                    o[i] = x + $theirs;
                }
            }
        };
    }
    scaling!(scale_floats, f32, 1.0 + 0.5, y);
    scaling!(scale_ints, i32, 5 - 2, x);
    assert_writes(scale_floats, &[2.0, 4.0], &[5.0, 10.0]);
    assert_writes(scale_ints, &[1, -2], &[4, -8]);
}

#[device]
fn line(slope: f32, x: f32) -> f32 {
    slope * x + 1.0
}

#[test]
fn a_helper_may_have_the_name_of_a_std_macro() {
    #[kernel]
    fn plot(a: &[f32], o: &mut [f32]) {
        for i in 0..a.len() {
            o[i] = line(2.0, a[i]) + self::line(10.0, a[i]);
        }
    }
    assert_writes(plot, &[1.0, 2.0], &[14.0, 26.0]);
}

#[test]
fn a_helper_may_be_reached_along_many_paths() {
    macro_rules! diamond {
        ($top:ident, $left:ident, $right:ident, $bottom:ident) => {
            #[device]
            fn $top(x: u32) -> u32 {
                $left(x) + $right(x)
            }
            #[device]
            fn $left(x: u32) -> u32 {
                $bottom(x + 1)
            }
            #[device]
            fn $right(x: u32) -> u32 {
                $bottom(x * 2)
            }
        };
    }
    diamond!(first, first_left, first_right, second);
    diamond!(second, second_left, second_right, third);
    diamond!(third, third_left, third_right, last);
    #[device]
    fn last(x: u32) -> u32 {
        x
    }
    #[kernel]
    fn descend(a: &[u32]) -> u32 {
        first(a[0]) + last(a[0])
    }
    assert_returns(descend, &[(&[0], 19), (&[1], 47)]);
}

#[test]
fn consts_are_array_lengths_and_tables() {
    #[device]
    const RADIUS: usize = 1;
    #[device]
    const TAPS: usize = 2 * RADIUS + 1;
    #[device]
    const WEIGHTS: [i32; TAPS] = [1, -2, 4];
    #[device]
    type Window = [i32; TAPS];
    #[kernel]
    fn weigh(a: &[Window], o: &mut [[i32; TAPS + 1]]) {
        for i in 0..a.len() {
            let mut row = [0; TAPS + 1];
            for tap in 0..WEIGHTS.len() {
                row[tap] = a[i][tap] * WEIGHTS[tap];
                row[TAPS] += row[tap];
            }
            o[i] = row;
        }
    }
    assert_writes(
        weigh,
        &[[1, 2, 3], [-1, 0, 1]],
        &[[1, -4, 12, 9], [-1, 0, 4, 3]],
    );
}

#[test]
fn plain_scalar_consts_need_no_mark() {
    use std::f32::consts::{self, PI};

    const COUNT: usize = "two".len() - 1;
    const GAIN: f32 = 1.0 / 4.0;
    const OFFSET: i32 = -3;
    const MASK: u32 = u32::MAX << 4;
    const ENABLED: bool = COUNT > 1;
    #[device]
    fn turns(n: f32) -> f32 {
        n * std::f32::consts::TAU * GAIN
    }
    #[kernel]
    fn apply(a: &[f32], o: &mut [[f32; 5]]) {
        for i in 0..COUNT {
            if ENABLED {
                let x = a[i];
                o[i] = [
                    x * PI,
                    turns(x),
                    consts::E * x,
                    (x as i32 - OFFSET) as f32,
                    ((x as u32 * 12) & MASK) as f32,
                ];
            }
        }
    }
    let right = [
        [PI, PI / 2.0, consts::E, 4.0, 0.0],
        [2.0 * PI, PI, 2.0 * consts::E, 5.0, 16.0],
        [0.0; 5],
    ];
    assert_writes(apply, &[1.0, 2.0, 4.0], &right);
}

#[test]
fn a_body_may_hold_consts_and_imports() {
    #[device]
    fn half_turn(x: f32) -> f32 {
        use std::f32::consts::PI;
        const HALF: f32 = 0.5;
        x * HALF * PI
    }
    #[kernel]
    fn local(a: &[i32]) -> (i32, i32, f32) {
        use counting::advance as count_on;
        use vitric::glam::IVec2;
        const SIZE: usize = 2;
        const BASE: i32 = 10;

        let digits = [a[0]; SIZE];
        let inner = {
            const BASE: i32 = 100;
            IVec2::splat(digits[0]).dot(IVec2::new(BASE, 1))
        };
        (inner, count_on(digits[1]) * BASE, half_turn(a[0] as f32))
    }
    assert_returns(local, &[(&[2], (202, 70, std::f32::consts::PI))]);
}

#[test]
fn a_kernel_calls_other_kernels() {
    #[kernel]
    fn double_all(o: &mut [i32]) {
        for i in 0..o.len() {
            o[i] *= 2;
        }
    }
    #[kernel]
    fn add_up(start: i32, a: &[i32]) -> i32 {
        let mut sum = start;
        for i in 0..a.len() {
            sum += a[i];
        }
        sum
    }
    #[kernel]
    fn both(o: &mut [i32]) {
        double_all(o);
        let sum = add_up(100, o);
        double_all::cpu(o);
        o[0] = add_up::cpu(sum, o);
    }
    assert_updates(both, &[1, 2, 3], &[136, 8, 12]);
    assert_updates(double_all, &[1, 2, 3], &[2, 4, 6]);
    assert_returns(|gpu, a| add_up(gpu, 1, a), &[(&[2, 3], 6)]);
}

#[test]
fn helpers_read_slices_sub_slices_and_local_arrays() {
    #[device]
    fn digits(of: &[u32]) -> u32 {
        let mut number = 0;
        for i in 0..of.len() {
            number = 10 * number + of[i];
        }
        number
    }
    #[device]
    fn without_ends(of: &[u32]) -> u32 {
        digits(&of[1..of.len() - 1])
    }
    #[kernel]
    fn read(a: &[u32], o: &mut [[u32; 6]]) {
        for i in 0..o.len() {
            let (tail, local) = (&a[i..], [9, a[i], 7]);
            o[i] = [
                digits(a),
                digits(&a[..i]),
                digits(&tail[1..=2]),
                without_ends(tail),
                digits(&local),
                digits(&local[i..]),
            ];
        }
    }
    assert_writes(
        read,
        &[1, 2, 3, 4, 5],
        &[[12345, 0, 23, 234, 917, 917], [12345, 1, 34, 34, 927, 27]],
    );
}

#[test]
fn a_helper_sorts_the_row_that_its_iteration_owns() {
    #[device]
    fn sort(row: &mut [i32]) {
        for end in 1..row.len() {
            let (value, mut at) = (row[end], end);
            while at > 0 && row[at - 1] > value {
                row[at] = row[at - 1];
                at -= 1;
            }
            row[at] = value;
        }
    }
    #[kernel]
    fn sort_rows(width: usize, o: &mut [i32]) {
        for r in 0..o.len() / width {
            sort(&mut o[r * width..(r + 1) * width]);
        }
    }
    assert_updates(
        |gpu, o| sort_rows(gpu, 3, o),
        &[3, 1, 2, 9, 8, -7, 0],
        &[1, 2, 3, -7, 8, 9, 0],
    );
}

#[test]
fn helpers_change_what_they_borrow_and_not_what_they_copy() {
    #[device]
    fn exchange(x: &mut f32, y: &mut f32) {
        let old = *x;
        *x = *y;
        *y = old + 0.5;
    }
    #[device]
    fn bounce(ball: &mut physics::Ball, mut kick: Vec2) {
        kick *= 2.0;
        exchange(&mut ball.at.x, &mut ball.speed.y);
        ball.at += kick;
    }
    #[kernel]
    fn play(balls: &mut [physics::Ball]) {
        for i in 0..balls.len() {
            let (mut kick, mut spare) = (Vec2::ONE, [10.0, 20.0]);
            bounce(&mut balls[i], kick);
            exchange(&mut kick.y, &mut spare[i]);
            balls[i].speed += kick + spare[0];
        }
    }
    let ball = |x, y| physics::Ball {
        at: vec2(6.0, 2.0),
        speed: vec2(x, y),
    };
    assert_updates(play, &[THROWN; 2], &[ball(4.5, 12.0), ball(13.0, 30.5)]);
}

#[test]
fn items_of_another_crate_bring_their_private_parts_along() {
    use elsewhere::*;
    #[kernel]
    fn read(readings: &[Reading], o: &mut [i32]) {
        for i in 0..readings.len() {
            o[i] = shifted(readings[i]);
        }
        elsewhere::negate(o);
    }
    assert_writes(
        read,
        &[Reading::new(2, 3), Reading::new(-5, 10)],
        &[-106, -50],
    );
}
