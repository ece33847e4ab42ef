//! Keeps what the compiler writes under review.
//!
//! `cargo insta review`, or `INSTA_UPDATE=always cargo test`, accepts a change.
//!
//! The snapshots hold line numbers, so a new kernel goes after the others. That shaders are valid GLSL is checked in
//! `validation.rs`.

use vitric::glam::Vec2;
use vitric::{Access, Kernel, device, kernel};

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    for i in 0..y.len() {
        y[i] += a * x[i];
    }
}

#[device(pod)]
struct Ball {
    at: Vec2,
    speed: Vec2,
}

#[device]
fn energy(ball: Ball) -> f32 {
    0.5 * ball.speed.length_squared()
}

#[kernel]
fn advance(dt: f32, balls: &mut [Ball]) -> f32 {
    let mut total = 0.0;
    for i in 0..balls.len() {
        let ball = balls[i];
        balls[i].at += ball.speed * dt;
        total += energy(ball);
    }
    total
}

#[kernel]
fn deposit(cells: &[u32], weights: &[f32], counts: &mut [u32], sums: &mut [f32]) {
    for i in 0..cells.len() {
        let cell = cells[i] as usize;
        if weights[i] > 0.0 {
            counts[cell] += 1;
            sums[cell] += weights[i];
        }
    }
}

#[kernel]
fn jacobi(width: usize, height: usize, u: &[f32], v: &mut [f32]) {
    for y in 1..height - 1 {
        for x in 1..width - 1 {
            let centre = y * width + x;
            v[centre] =
                0.25 * (u[centre - 1] + u[centre + 1] + u[centre - width] + u[centre + width]);
        }
    }
}

#[device]
fn steps_to_one(mut n: u32, limit: u32) -> u32 {
    let mut steps = 0;
    while n != 1 {
        if steps == limit {
            return 0;
        }
        n = if n & 1 == 0 { n / 2 } else { 3 * n + 1 };
        steps += 1;
    }
    steps
}

#[kernel]
fn collatz(used: &[u32], input: &mut [u32]) {
    for i in 0..used[0] as usize {
        input[i] = steps_to_one(input[i], 1000);
    }
}

const KERNELS: [&Kernel; 5] = [
    saxpy::KERNEL,
    advance::KERNEL,
    deposit::KERNEL,
    jacobi::KERNEL,
    collatz::KERNEL,
];

#[test]
fn listings_are_as_reviewed() {
    for kernel in KERNELS {
        insta::assert_snapshot!(kernel.name(), kernel.to_string().replace('\\', "/"));
    }
}

#[test]
fn bindings_tell_access_and_layout() {
    let [parallel, finishing] = advance::KERNEL.tasks() else {
        panic!("{}", advance::KERNEL)
    };
    assert!(parallel.is_parallel() && !finishing.is_parallel());
    let [balls] = parallel.bindings() else {
        panic!("{}", advance::KERNEL)
    };
    assert_eq!(
        (
            balls.name(),
            balls.access(),
            balls.element(),
            balls.stride()
        ),
        ("balls", Access::ReadWrite, "Ball", 16)
    );
}
