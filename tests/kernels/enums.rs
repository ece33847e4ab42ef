//! `match`, enums, `Option`, methods and operators of the user's own, and the macros that panic.

use vitric::{Error, device, kernel};

use crate::compare::{assert_returns, assert_writes, assert_writes_as_cpu};
use crate::harness::each_backend;

#[device]
mod geometry {
    use std::ops::{Add, AddAssign, Mul, Neg};

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Shape {
        Point,
        Square(f32),
        Cube(f32),
        Box { width: f32, height: f32 },
    }

    impl Shape {
        pub const UNIT: Self = Self::Square(1.0);

        pub fn decode(code: i32) -> Option<Self> {
            Some(match code {
                0 => Self::Point,
                side @ 1..=9 => Shape::Square(side as f32),
                10 | 20 => Shape::Cube(2.0),
                n if n > 100 => Shape::Box {
                    height: 2.0,
                    width: (n - 100) as f32,
                },
                _ => return None,
            })
        }

        pub fn area(&self) -> f32 {
            match *self {
                Self::Point => 0.0,
                Self::Square(side) | Self::Cube(side) => side * side,
                Self::Box { width, height } => width * height,
            }
        }

        pub fn grow(&mut self) {
            if let Self::Square(side) = self {
                *side += 1.0;
            }
        }
    }

    #[device(pod)]
    #[derive(Debug, PartialEq)]
    pub struct Complex {
        pub re: f32,
        pub im: f32,
    }

    impl Add for Complex {
        type Output = Self;

        fn add(self, other: Self) -> Self::Output {
            Self {
                re: self.re + other.re,
                im: self.im + other.im,
            }
        }
    }

    impl AddAssign for Complex {
        fn add_assign(&mut self, other: Self) {
            self.re += other.re;
            self.im += other.im;
        }
    }

    impl Mul for Complex {
        type Output = Complex;

        fn mul(self, z: Complex) -> Complex {
            Complex {
                re: self.re * z.re - self.im * z.im,
                im: self.re * z.im + self.im * z.re,
            }
        }
    }

    impl Mul<Complex> for f32 {
        type Output = Complex;

        fn mul(self, z: Complex) -> Complex {
            Complex {
                re: self * z.re,
                im: self * z.im,
            }
        }
    }

    impl Neg for Complex {
        type Output = Complex;

        fn neg(self) -> Complex {
            -1.0 * self
        }
    }

    impl std::fmt::Display for Complex {
        fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            write!(f, "{}{:+}i", self.re, self.im)
        }
    }
}

use geometry::{Complex, Shape};

#[test]
fn an_enum_s_methods_match_on_its_variants() {
    #[kernel]
    fn areas(codes: &[i32], o: &mut [f32]) {
        for i in 0..codes.len() {
            let Some(mut shape) = Shape::decode(codes[i]) else {
                o[i] = -1.0;
                continue;
            };
            let is_unit = shape == Shape::UNIT;
            shape.grow();
            o[i] = shape.area()
                + if is_unit || matches!(shape, Shape::Box { width, .. } if width > 4.0) {
                    0.5
                } else {
                    0.0
                };
        }
    }
    assert_writes(
        areas,
        &[0, 1, 3, 20, 50, 103, 105, -4],
        &[0.0, 4.5, 16.0, 4.0, -1.0, 6.0, 10.5, -1.0],
    );
}

#[test]
fn enums_and_options_are_arguments_and_results() {
    #[kernel]
    fn larger(shape: Shape, fallback: Option<Shape>, codes: &[i32]) -> (Option<Shape>, Shape) {
        (
            Shape::decode(codes[0])
                .filter(|other| other.area() > shape.area())
                .or(fallback),
            shape,
        )
    }
    each_backend(|gpu| {
        let (codes, tall) = (
            gpu.upload(&[103, 2])?,
            Shape::Box {
                width: 3.0,
                height: 2.0,
            },
        );
        assert_eq!(
            larger(gpu, Shape::Cube(2.0), None, &codes)?,
            (Some(tall), Shape::Cube(2.0))
        );
        assert_eq!(larger(gpu, tall, None, codes.slice(1..)?)?, (None, tall));
        assert_eq!(
            larger(gpu, tall, Some(Shape::Point), &codes)?,
            (Some(Shape::Point), tall)
        );
        Ok(())
    });
}

#[test]
fn operators_of_a_struct_work_and_reduce() {
    #[kernel]
    #[allow(clippy::assign_op_pattern, reason = "both spellings have to reduce")]
    fn total(z: &[Complex]) -> Complex {
        let mut sum = Complex { re: 0.0, im: 0.0 };
        for &z in z {
            sum += z * z;
            sum = sum + 2.0 * -z;
        }
        sum
    }
    let z = [Complex { re: 1.0, im: 2.0 }, Complex { re: 0.0, im: 1.0 }];
    assert_returns(total, &[(&z, Complex { re: -6.0, im: -2.0 })]);
    assert_eq!(z[0].to_string(), "1+2i");
}

#[test]
fn options_chain_with_their_methods_and_the_question_mark() {
    #[device]
    fn half(n: i32) -> Option<i32> {
        (n % 2 == 0).then_some(n / 2)
    }
    #[device]
    fn quarter(n: i32) -> Option<i32> {
        half(half(n)?)
    }
    #[kernel]
    fn chain(a: &[i32], o: &mut [[i32; 6]]) {
        for (&n, o) in a.iter().zip(o) {
            let (mut rest, mut halvings) = (n, 0);
            while let Some(smaller) = half(rest)
                && smaller != 0
            {
                (rest, halvings) = (smaller, halvings + 1);
            }
            *o = [
                quarter(n).unwrap_or(-1),
                half(n).and_then(half).map_or(7, |n| n + 1),
                half(n).map(|n| n * 3).unwrap_or_else(|| 60 / n),
                half(n).is_some_and(|n| n > 2) as i32 + 2 * quarter(n).is_none() as i32,
                halvings,
                match (half(n), n.signum()) {
                    (Some(0), _) => 0,
                    (Some(..0), -1) | (None, -1) => 1,
                    (Some(_), _) => 2,
                    _ => 3,
                },
            ];
        }
    }
    assert_writes_as_cpu(chain, chain::cpu, &[0, 1, 2, 6, 8, -3, -12, 40], 8);
}

#[test]
fn ranges_and_borrowed_options_test_values() {
    #[kernel]
    fn test(a: &[f32], o: &mut [u32]) {
        for (x, o) in a.iter().zip(o) {
            let shape = (0.0..1.0).contains(x).then_some(Shape::Square(*x));
            *o = shape.as_ref().is_none_or(|shape| shape.area() > 0.1) as u32
                + 2 * (0..=1).contains(&(*x as i32)) as u32;
        }
    }
    assert_writes(test, &[0.0, 0.5, 1.0, 2.0, -3.0], &[2, 3, 3, 1, 1]);
}

#[test]
fn an_enum_casts_to_its_discriminant() {
    #[device]
    #[derive(Clone, Copy)]
    enum Level {
        Low = -2,
        Middle,
        High = 40,
    }
    #[kernel]
    fn levels(a: &[u32], o: &mut [i32]) {
        for i in 0..a.len() {
            o[i] = [Level::Low, Level::Middle, Level::High][a[i] as usize] as i32;
        }
    }
    assert_writes(levels, &[2, 0, 1], &[40, -2, -1]);
}

#[test]
fn the_macros_that_panic_give_their_text_and_line() {
    const FIRST_LINE: u32 = line!() + 4;
    #[kernel]
    fn insist(a: &[u32]) {
        for &n in a {
            assert!(n != 1);
            assert_ne!(n, 2, "not two");
            let _ = if n == 3 { panic!("three") } else { n };
            let _ = (n != 4).then_some(n).unwrap();
            let _ = (n != 5).then_some(n).expect("five");
            let 0..6 = n else { unreachable!() };
        }
    }
    let texts = [
        "assertion failed: n != 1",
        "assertion `left != right` failed: not two",
        "three",
        "called `Option::unwrap()`",
    ];
    let texts = texts
        .into_iter()
        .chain(["five", "internal error: entered unreachable code"]);
    each_backend(|gpu| {
        for (text, n) in texts.clone().zip(1..) {
            insist(gpu, &gpu.upload(&[0, n, 0])?)?;
            let Err(Error::Panic { message, line, .. }) = gpu.sync() else {
                panic!("{n} did not panic")
            };
            assert!(
                message.starts_with(text) && line == FIRST_LINE + n - 1,
                "{message} at line {line}"
            );
        }
        Ok(())
    });
}

#[test]
fn checked_arithmetic_gives_none_just_where_rust_does() {
    #[kernel]
    fn check(a: &[[i32; 2]], o: &mut [[i32; 9]]) {
        for (&[p, q], o) in a.iter().zip(o) {
            let (x, y) = (p as u32, q as u32);
            let signed = |result: Option<i32>| result.unwrap_or(77);
            let unsigned = |result: Option<u32>| result.unwrap_or(77) as i32;
            *o = [
                signed(p.checked_add(q)),
                signed(p.checked_sub(q)),
                signed(p.checked_mul(q)),
                signed(p.checked_div(q)),
                unsigned(x.checked_add(y)),
                unsigned(x.checked_sub(y)),
                unsigned(x.checked_mul(y)),
                unsigned(x.checked_div(y)),
                (x as usize)
                    .checked_sub(y as usize)
                    .map_or(77, |found| found as i32),
            ];
        }
    }
    let edges = [0, 1, -1, 2, -2, 65_536, 46_341, -46_341, i32::MAX, i32::MIN];
    let pairs = Vec::from_iter(edges.iter().flat_map(|&p| edges.map(|q| [p, q])));
    assert_writes_as_cpu(check, check::cpu, &pairs, pairs.len());
}
