//! Has Vitric from the workspace, and uses the items of two crates that each call it something else.

#![forbid(unsafe_code, unused, clippy::all, clippy::pedantic, clippy::nursery)]
#![deny(warnings)]

use from_workspace::glam::{Mat2, Vec2};
use from_workspace::grid::{Grid, List, PagedField};
use from_workspace::linalg::svd2;
use from_workspace::random::Rng;
use from_workspace::slices::scan;
use from_workspace::{Device, Error, kernel};
use renamed::kinds::{Ball, Push, push, weight};

#[kernel]
fn weigh_twice(balls: &mut [Ball]) -> f32 {
    push(Push::None, balls);
    let same = |ball: Ball| plain::kinds::Ball { at: ball.at, mass: ball.mass };
    balls.iter().map(|ball| weight(*ball) + plain::kinds::weight(same(*ball))).sum()
}

#[kernel]
fn library(stretch: Mat2, counts: &[u32], starts: &mut [u32]) -> (f32, u32, u32) {
    (svd2(stretch).values.x, Rng::new(1, 2).u32(), scan(counts, starts, 0, |a, b| a + b))
}

#[kernel]
fn list_active(field: &PagedField<u32, 2>, found: &mut List<u32>) {
    for cell in field.cells() {
        found.push(field[cell]);
    }
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    plain::kinds::check(&gpu)?;
    renamed::kinds::check(&gpu)?;
    assert!((weigh_twice(&gpu, &mut gpu.upload(&[Ball { at: Vec2::ZERO, mass: 1.5 }])?)? - 6.0).abs() < 1e-5);

    let stretch = Mat2::from_diagonal(Vec2::new(2.0, 3.0));
    let (largest, random, total) = library(&gpu, stretch, &gpu.upload(&[1, 2])?, &mut gpu.zeros(2)?)?;
    assert!((largest - 3.0).abs() < 1e-5);
    assert_eq!((random, total), (Rng::new(1, 2).u32(), 3));

    let (mut field, mut found) =
        (PagedField::with_capacity(&gpu, Grid::new([999; 2]), 1)?, List::with_capacity(&gpu, 1)?);
    field[[500, 7]] = 9;
    list_active(&gpu, &field, &mut found)?;
    assert_eq!(found.to_vec()?, [9]);
    println!("every kind of kernel ran on {gpu}");
    Ok(())
}
