//! An item and a kernel of every kind. What is written here raises no lint, so any that is raised is Vitric's.

use core::iter::Sum;

use self::shapes::{Area, Square};
use crate::runtime::glam::{Vec2, Vec3, Vec3Swizzles, vec2};
use crate::runtime::grid::{Field, Grid};
use crate::runtime::{Device, Error, OnDevice, device, fetch_add, kernel};

const GRAVITY: f32 = 2.0;

/// A marked constant.
#[device]
pub const SIDES: usize = 4;

/// A marked alias.
#[device]
pub type Mass = f32;

/// A struct for buffers.
#[device(pod)]
#[derive(Debug)]
pub struct Ball {
    /// Its place.
    pub at: Vec2,
    /// Its mass.
    pub mass: Mass,
}

/// A generic one.
#[device(pod)]
#[derive(Debug)]
pub struct Pair<T>(pub T, pub T);

/// An enum with fields.
#[device]
#[derive(Clone, Copy, Debug)]
pub enum Push {
    /// Nothing.
    None,
    /// To the right.
    Right(f32),
    /// Any way.
    By {
        /// How far.
        step: Vec2,
    },
}

/// A struct of slices.
#[device]
#[derive(Debug)]
pub struct Picked<'a> {
    /// What there is.
    pub values: &'a [i32],
    /// Which of them count.
    pub picks: &'a [u32],
}

#[device]
struct Target<'a> {
    from: Picked<'a>,
    to: &'a mut [i32],
}

/// A trait that no kernel needs.
#[device]
pub trait Unused {
    /// Its method.
    fn nothing(self);
}

/// A module with a trait and its `impl`.
#[device]
pub mod shapes {
    /// What has an area.
    pub trait Area {
        /// That area.
        fn area(&self) -> u32;
    }

    /// A square with this side.
    #[device(pod)]
    #[derive(Debug)]
    pub struct Square(pub u32);

    impl Area for Square {
        fn area(&self) -> u32 {
            self.0 * self.0
        }
    }
}

/// A helper with a private constant.
#[device]
#[must_use]
pub fn weight(ball: Ball) -> f32 {
    ball.mass * GRAVITY
}

/// Loops over indices, and has no result.
#[kernel]
pub fn push(how: Push, balls: &mut [Ball]) {
    for i in 0..balls.len() {
        balls[i].at += match how {
            Push::None => Vec2::ZERO,
            Push::Right(x) => vec2(x, 0.0),
            Push::By { step } => step,
        };
    }
}

/// Has a result, and calls another kernel.
#[kernel(precise, require(fragment))]
pub fn push_and_weigh(balls: &mut [Ball]) -> (f32, Vec2) {
    push(Push::Right(1.0), balls);
    (balls.iter().map(|ball| weight(*ball)).sum(), balls[0].at + Vec3::Z.xy())
}

/// Is generic.
#[kernel(instances((u32, 1), (f32, 2)))]
pub fn sum_of_firsts<T: Copy + Sum, const N: usize>(rows: &[[Pair<T>; N]]) -> T {
    rows.iter().map(|row| row[0].0).sum()
}

/// Has the host compare floats.
#[kernel]
pub fn divide(by: f32, values: &mut [f32]) {
    if by != 0.0 {
        for value in values {
            *value /= by;
        }
    }
}

/// Has groups, and calls a trait's method.
#[kernel]
pub fn largest_total(squares: &[Square]) -> u32 {
    let mut largest = 0;
    #[groups]
    for row in squares.chunks(SIDES) {
        let mut total = 0;
        #[threads]
        for square in row {
            total += square.area();
        }
        largest = total.max(largest);
    }
    largest
}

/// Takes a struct of slices.
#[kernel]
pub fn total(picked: &Picked<'_>) -> i32 {
    picked.picks.iter().map(|pick| picked.values[*pick as usize]).sum()
}

#[kernel]
fn keep_positive(Target { from, to }: Target<'_>) -> usize {
    let mut count = 0;
    for &value in from.values {
        if value > 0 {
            to[fetch_add(&mut count, 1)] = value;
        }
    }
    count
}

/// Takes fields.
#[kernel]
pub fn difference(from: &Field<i32, 1>, to: &mut Field<i32, 1>) {
    for cell in from.cells() {
        to[cell] = from[cell + [1]] - from[cell];
    }
}

/// Has the host loop, return early, check and print.
#[kernel]
pub fn halve_until(limit: u32, counts: &mut [u32]) -> Option<u32> {
    assert!(limit > 0, "no count is below {limit}");
    let mut rounds = 0;
    loop {
        let mut halves = vec![0; counts.len()];
        for i in 0..counts.len() {
            halves[i] = counts[i] / 2;
        }
        counts.copy_from_slice(&halves);
        rounds += 1;
        if counts.iter().all(|count| *count < limit) {
            return Some(rounds);
        } else if rounds == 8 {
            println!("giving up");
            return None;
        }
    }
}

/// Runs them all.
///
/// # Errors
///
/// If the device fails.
///
/// # Panics
///
/// If a result is wrong.
pub fn check(gpu: &Device) -> Result<(), Error> {
    #[kernel]
    const fn in_a_function(x: u32) -> u32 {
        x + 1
    }
    assert_eq!(in_a_function(gpu, 1)?, 2);

    let mut balls = gpu.upload(&[Ball { at: Vec2::ZERO, mass: 1.5 }; 2])?;
    push(gpu, Push::By { step: Vec2::Y }, &mut balls)?;
    assert_eq!(push_and_weigh::start(gpu, &mut balls)?.wait()?, (6.0, Vec2::ONE));
    assert_eq!(sum_of_firsts(gpu, &gpu.upload(&[[Pair(1u32, 2)], [Pair(3, 4)]])?)?, 4);
    divide(gpu, 2.0, &mut gpu.zeros(1)?)?;
    assert_eq!(largest_total(gpu, &gpu.upload(&[1, 1, 1, 1, 2, 3].map(Square))?)?, 13);

    let (values, picks, mut kept) = (gpu.upload(&[-1, 5, -2])?, gpu.upload(&[1, 1, 0])?, gpu.zeros(1)?);
    let picked = OnDevice::<Picked<'_>> { values: &values, picks: &picks };
    assert_eq!(total(gpu, &picked)?, 9);
    assert_eq!(keep_positive(gpu, OnDevice::<Target<'_>> { from: picked, to: &mut kept })?, 1);
    assert_eq!(kept.to_vec()?, [5]);

    let (mut from, mut to) = (Field::new(gpu, Grid::new([3]))?, Field::new(gpu, Grid::new([3]))?);
    from.write(0, &[1, 4, 9])?;
    difference(gpu, &from, &mut to)?;
    assert_eq!(to.to_vec()?, [3, 5, 0]);
    assert_eq!(halve_until(gpu, 3, &mut gpu.upload(&[9, 2])?)?, Some(2));
    Ok(())
}
