//! Generics, traits, closures as arguments, and structs that hold slices.

use std::ops::{Add, Mul};

use vitric::glam::{Mat2, Quat, Vec2};
use vitric::{OnDevice, device, kernel};

use crate::compare::{assert_returns, assert_updates, assert_writes, assert_writes_as_cpu};
use crate::harness::each_backend;

#[device]
fn horner<T, const N: usize>(coefficients: [T; N], x: T) -> T
where
    T: Copy + Default + Add<Output = T> + Mul<Output = T>,
{
    let mut sum = T::default();
    for k in (0..N).rev() {
        sum = sum * x + coefficients[k];
    }
    sum
}

#[device]
mod complex {
    use std::ops::{Add, Mul};

    #[device(pod)]
    #[derive(Debug, Default, PartialEq)]
    pub struct Complex<T = f32> {
        pub re: T,
        pub im: T,
    }

    impl<T: Add<Output = T>> Add for Complex<T> {
        type Output = Self;

        fn add(self, other: Self) -> Self::Output {
            Self {
                re: self.re + other.re,
                im: self.im + other.im,
            }
        }
    }

    impl<T: Copy + Add<Output = T> + Mul<Output = T> + std::ops::Sub<Output = T>> Mul for Complex<T> {
        type Output = Self;

        fn mul(self, other: Self) -> Self {
            Self {
                re: self.re * other.re - self.im * other.im,
                im: self.re * other.im + self.im * other.re,
            }
        }
    }

    impl<T: Default> From<T> for Complex<T> {
        fn from(re: T) -> Self {
            Self {
                re,
                im: Default::default(),
            }
        }
    }

    impl<T> Complex<T> {
        pub fn map<U>(self, f: impl Fn(T) -> U) -> Complex<U> {
            Complex {
                re: f(self.re),
                im: f(self.im),
            }
        }
    }

    impl std::str::FromStr for Complex {
        type Err = String;

        fn from_str(text: &str) -> Result<Self, String> {
            Err(text.to_owned())
        }
    }
}

use complex::Complex;

#[kernel]
fn polynomials(x: &[Complex<i32>], out: &mut [Complex]) {
    for (&x, out) in x.iter().zip(out) {
        let value = horner(
            [
                Complex::from(1),
                0.into(),
                Complex {
                    re: horner([1, 2, 3], x.re),
                    im: 0,
                },
            ],
            x,
        );
        *out = value.map(|part| part as f32 * horner::<f32, 2>([0.25, 0.25], 1.0));
    }
}

#[test]
fn one_function_serves_numbers_and_generic_structs() {
    assert_writes(
        polynomials,
        &[Complex { re: 2, im: 1 }],
        &[Complex { re: 26.0, im: 34.0 }],
    );
}

#[device]
mod shapes {
    pub trait Real: Copy + std::ops::Mul<Output = Self> {
        const HALF: Self;

        /// Unlike the method of `f32` that has this name.
        fn abs(self) -> Self;

        fn halved_size(self) -> Self {
            (self * Self::HALF).abs()
        }
    }

    impl Real for f32 {
        const HALF: f32 = 0.5;

        fn abs(self) -> f32 {
            self.abs() + 100.0
        }
    }

    pub trait Shape {
        type Size: Copy;

        fn area(&self) -> Self::Size;
    }

    pub struct Square(pub u32);

    impl Shape for Square {
        type Size = u32;

        fn area(&self) -> u32 {
            self.0 * self.0
        }
    }

    pub fn both<T: Real>(generic: &[T], plain: f32) -> (T, f32) {
        let copy = generic[0];
        (copy.abs(), plain.abs())
    }

    pub fn area_of<S: Shape>(shape: &S) -> S::Size {
        shape.area()
    }
}

use shapes::{Real, Shape, Square};

#[kernel]
fn dispatch(a: &[f32]) -> (f32, f32, f32, f32, u32, u32) {
    let (generic, plain) = shapes::both(a, a[0]);
    let square = Square(-a[0] as u32);
    (
        generic,
        plain,
        a[0].halved_size(),
        <f32 as Real>::abs(a[0]),
        shapes::area_of(&square) + 1,
        square.area(),
    )
}

#[test]
fn a_generic_parameter_has_its_traits_methods_and_a_plain_number_its_own() {
    assert_returns(dispatch, &[(&[-4.0], (104.0, 4.0, 102.0, 104.0, 17, 16))]);
}

#[device]
fn for_each_index(len: usize, mut body: impl FnMut(usize)) {
    for i in 0..len {
        body(i);
    }
}

#[device]
fn twice<T, F: Fn(T) -> T>(x: T, f: F) -> T {
    f(f(x))
}

#[device]
fn adder(amount: u32) -> impl Fn(u32) -> u32 {
    move |x| x + amount
}

#[device]
fn triple(x: u32) -> u32 {
    3 * x
}

#[device]
fn total(items: impl Iterator<Item = u32>) -> u32 {
    items.sum()
}

#[kernel]
fn closures(a: &mut [u32]) {
    let mut sum = total(a.iter().map(|x| x % 2));
    for_each_index(a.len(), |i| {
        a[i] = twice(twice(a[i], triple), |x| twice(1, adder(x)));
        sum += a[i];
    });
    a[0] = twice(sum, |x| x.rotate_left(16));
}

#[test]
fn closures_and_functions_are_arguments() {
    assert_updates(closures, &[1, 2, 3], &[227, 75, 111]);
    assert_eq!(
        closures::KERNEL
            .tasks()
            .iter()
            .filter(|task| task.is_parallel())
            .count(),
        2
    );
}

#[kernel(instances(f32, u8, i64))]
fn dot<T>(scale: T, a: &[T], b: &[T]) -> T
where
    T: Copy + Mul<Output = T> + std::iter::Sum,
{
    a.iter().zip(b).map(|(&a, &b)| scale * a * b).sum()
}

const START: u32 = 7;

#[kernel(instances((u32, 2), (i64, 3)))]
fn ramps<T: Copy + From<u32>, const N: usize>(out: &mut [[T; N]]) {
    for (i, out) in out.iter_mut().enumerate() {
        *out = std::array::from_fn(|k| T::from(START + (i * N + k) as u32));
    }
}

#[test]
fn a_kernel_has_the_instances_that_it_names() {
    each_backend(|gpu| {
        assert_eq!(
            dot(
                gpu,
                0.5,
                &gpu.upload(&[1.0f32, 2.0])?,
                &gpu.upload(&[3.0, 4.0])?
            )?,
            5.5
        );
        assert_eq!(
            dot(gpu, 2u8, &gpu.upload(&[1, 2])?, &gpu.upload(&[3, 4])?)?,
            22
        );
        assert_eq!(
            dot(
                gpu,
                -1i64,
                &gpu.upload(&[1 << 30])?,
                &gpu.upload(&[1 << 20])?
            )?,
            -1 << 50
        );
        Ok(())
    });
    assert_updates(ramps::<u32, 2>, &[[0; 2]; 2], &[[7, 8], [9, 10]]);
    assert_updates(ramps::<i64, 3>, &[[0; 3]], &[[7, 8, 9]]);
    assert_eq!(dot::cpu(1, &[2], &[3]), 6);
    assert_eq!(dot::<u8>::KERNEL.tasks()[0].bindings()[0].element(), "u8");
}

#[device]
mod sparse {
    #[derive(Clone, Copy)]
    pub struct Csr<'a, T> {
        pub starts: &'a [u32],
        pub columns: &'a [u32],
        pub values: &'a [T],
    }

    impl<'a, T: Copy> Csr<'a, T> {
        pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, T)> {
            (self.starts[row]..self.starts[row + 1])
                .map(|at| (self.columns[at as usize] as usize, self.values[at as usize]))
        }
    }

    pub struct Product<'a> {
        pub scale: f32,
        pub matrix: Csr<'a, f32>,
        pub out: &'a mut [f32],
    }

    pub struct Reader<'a> {
        pub bytes: &'a [u8],
        pub at: usize,
    }

    impl Reader<'_> {
        pub fn take(&mut self) -> u8 {
            self.at += 1;
            self.bytes[self.at - 1]
        }
    }
}

use sparse::{Csr, Product, Reader};

#[kernel]
fn multiply(x: &[f32], product: Product<'_>, offset: f32) {
    for (row, out) in product.out.iter_mut().enumerate() {
        *out = offset
            + product.scale
                * product
                    .matrix
                    .row(row)
                    .map(|(column, value)| value * x[column])
                    .sum::<f32>();
    }
}

#[kernel]
fn entries(matrix: &Csr<'_, f32>) -> f32 {
    matrix.values.iter().sum()
}

#[test]
fn structs_group_slices() {
    each_backend(|gpu| {
        let (starts, columns) = (gpu.upload(&[0, 2, 2, 3])?, gpu.upload(&[9, 0, 2, 1])?);
        let (values, x, mut out) = (
            gpu.upload(&[1.0, 2.0, 3.0])?,
            gpu.upload(&[1.0, 10.0, 100.0])?,
            gpu.zeros(3)?,
        );
        let matrix = OnDevice::<Csr<f32>> {
            starts: &starts,
            columns: columns.slice(1..)?,
            values: &values,
        };
        multiply(
            gpu,
            &x,
            OnDevice::<Product> {
                scale: 2.0,
                matrix,
                out: &mut out,
            },
            0.5,
        )?;
        assert_eq!(out.to_vec()?, [402.5, 0.5, 60.5]);
        assert_eq!(entries(gpu, &matrix)?, 6.0);
        Ok(())
    });
}

#[kernel]
fn read_pairs(bytes: &[u8], out: &mut [u16]) {
    for (i, out) in out.iter_mut().enumerate() {
        let mut reader = Reader { bytes, at: 2 * i };
        *out = u16::from(reader.take()) * 256 + u16::from(reader.take());
    }
}

#[test]
fn a_struct_with_a_slice_may_change_its_other_fields() {
    assert_writes(read_pairs, &[1, 2, 3, 4], &[258, 772]);
}

#[device]
#[derive(Clone, Copy, Debug, Default)]
enum Either<A> {
    #[default]
    Nothing,
    One(A),
}

#[device]
#[derive(Clone, Debug, Default)]
struct Settings {
    turn: Mat2,
    at: [Vec2; 2],
    choice: Either<u8>,
}

#[kernel]
fn defaults(a: &[u8]) -> (Settings, Either<u8>, f32) {
    let settings = Settings::default();
    (
        settings.clone(),
        Settings {
            choice: Either::One(a[0]),
            ..settings
        }
        .choice,
        Quat::default().w,
    )
}

#[test]
fn defaults_are_the_hosts() {
    assert_returns(defaults, &[(&[3], defaults::cpu(&[3]))]);
}

#[kernel]
fn arrays(a: &[u32], out: &mut [u32]) {
    for (&a, out) in a.iter().zip(out) {
        let mut calls = 0;
        let long: [u32; 40] =
            std::array::from_fn(|k| a * k as u32 + std::mem::replace(&mut calls, k as u32));
        *out = long.map(|x| x ^ 5)[a as usize] + [1, 2].map(triple)[1];
    }
}

#[test]
fn arrays_are_made_and_mapped_by_closures() {
    assert_writes_as_cpu(arrays, arrays::cpu, &[0, 7, 39], 3);
}
