//! `vitric::linalg` on every back end, against computations in `f64`.

use std::array::from_fn;

use vitric::glam::{Mat2, Mat3, Vec2, Vec3};
use vitric::linalg::{Svd2, polar3, svd2};
use vitric::{Device, Error, kernel};

use crate::harness::{Random, each_backend};

/// The error allowed in an element, relative to the largest singular value or, in a rotation, to 1.
const BOUND: f64 = 16.0 * f32::EPSILON as f64;

/// `u`, the singular values as a diagonal, `v`, and the polar decomposition's rotation and stretch.
type Factors<const N: usize> = [Matrix<N>; 5];

#[kernel]
fn decompose2(matrices: &[Mat2], factors: &mut [[Mat2; 5]]) {
    for i in 0..matrices.len() {
        let (Svd2 { u, values, v }, polar) =
            (svd2(matrices[i]), vitric::linalg::polar2(matrices[i]));
        factors[i] = [
            u,
            Mat2::from_diagonal(values),
            v,
            polar.rotation,
            polar.stretch,
        ];
    }
}

#[kernel]
fn decompose3(matrices: &[Mat3], factors: &mut [[Mat3; 5]]) {
    for i in 0..matrices.len() {
        let (svd, polar) = (vitric::linalg::svd3(matrices[i]), polar3(matrices[i]));
        factors[i] = [
            svd.u,
            Mat3::from_diagonal(svd.values),
            svd.v,
            polar.rotation,
            polar.stretch,
        ];
    }
}

fn factors2(gpu: &Device, matrices: &[[[f32; 2]; 2]]) -> Result<Vec<Factors<2>>, Error> {
    let mut factors = gpu.zeros(matrices.len())?;
    decompose2(
        gpu,
        &gpu.upload(&Vec::from_iter(
            matrices.iter().map(Mat2::from_cols_array_2d),
        ))?,
        &mut factors,
    )?;
    Ok(factors
        .to_vec()?
        .iter()
        .map(|five| five.map(|m| widened(m.to_cols_array_2d())))
        .collect())
}

fn factors3(gpu: &Device, matrices: &[[[f32; 3]; 3]]) -> Result<Vec<Factors<3>>, Error> {
    let mut factors = gpu.zeros(matrices.len())?;
    decompose3(
        gpu,
        &gpu.upload(&Vec::from_iter(
            matrices.iter().map(Mat3::from_cols_array_2d),
        ))?,
        &mut factors,
    )?;
    Ok(factors
        .to_vec()?
        .iter()
        .map(|five| five.map(|m| widened(m.to_cols_array_2d())))
        .collect())
}

/// Column by column.
type Matrix<const N: usize> = [[f64; N]; N];

fn widened<const N: usize>(m: [[f32; N]; N]) -> Matrix<N> {
    m.map(|column| column.map(f64::from))
}

fn diagonal<const N: usize>(values: [f64; N]) -> Matrix<N> {
    from_fn(|c| from_fn(|r| if r == c { values[c] } else { 0.0 }))
}

fn transposed<const N: usize>(m: Matrix<N>) -> Matrix<N> {
    from_fn(|c| from_fn(|r| m[r][c]))
}

fn product<const N: usize>(a: Matrix<N>, b: Matrix<N>) -> Matrix<N> {
    from_fn(|c| from_fn(|r| (0..N).map(|k| a[k][r] * b[c][k]).sum()))
}

fn determinant<const N: usize>(m: Matrix<N>) -> f64 {
    let at = |c: usize, r: usize| {
        if c < N && r < N {
            m[c][r]
        } else {
            f64::from(c == r)
        }
    };
    (0..3)
        .map(|c| {
            at(c, 0)
                * (at((c + 1) % 3, 1) * at((c + 2) % 3, 2)
                    - at((c + 2) % 3, 1) * at((c + 1) % 3, 2))
        })
        .sum()
}

fn planes(dimensions: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..dimensions).flat_map(|q| (0..q).map(move |p| (p, q)))
}

fn rotation_in<const N: usize>((p, q): (usize, usize), angle: f64) -> Matrix<N> {
    let (mut m, (sin, cos)) = (diagonal([1.0; N]), angle.sin_cos());
    (m[p][p], m[p][q], m[q][p], m[q][q]) = (cos, sin, -sin, cos);
    m
}

/// The roots of the eigenvalues of `mᵀm`, largest first. Squaring leaves half of `f64`'s digits, which is enough.
fn singular_values<const N: usize>(m: Matrix<N>) -> [f64; N] {
    let mut square = product(transposed(m), m);
    for (p, q) in planes(N).cycle().take(6 * N) {
        if square[p][q] != 0.0 {
            let turn = rotation_in(
                (p, q),
                0.5 * (2.0 * square[p][q] / (square[p][p] - square[q][q])).atan(),
            );
            square = product(transposed(turn), product(square, turn));
        }
    }
    let mut values: [f64; N] = from_fn(|i| square[i][i].abs().sqrt());
    values.sort_by(|a, b| b.total_cmp(a));
    values[N - 1] = values[N - 1].copysign(determinant(m));
    values
}

/// Matrices of every rank, with repeated and far-apart singular values, at scales from 10^-30 to 10^38.
fn hard_cases<const N: usize>() -> Vec<[[f32; N]; N]> {
    let mut random = Random(N as u64);
    let mut cases: Vec<Matrix<N>> = Vec::new();
    for _ in 0..200 {
        cases.push(from_fn(|_| from_fn(|_| f64::from(random.bits() % 3) - 1.0)));
        cases.push(from_fn(|_| from_fn(|_| random.between(-1.0, 1.0).into())));
        cases.push(from_fn(|_| {
            from_fn(|_| random.between(-1.0, 1.0).powi(15).into())
        }));
        cases.push(
            diagonal([1.0; N])
                .map(|column| column.map(|entry| entry + f64::from(random.between(-1e-6, 1e-6)))),
        );
    }
    let sizes = [1.0, -1.0, 0.9999, 0.5, 1e-3, -1e-5, 1e-9, 1e-20, 0.0];
    for _ in 0..1200 {
        let values = diagonal(from_fn(|_| sizes[random.bits() as usize % sizes.len()]));
        let mut turn = |plane| rotation_in(plane, random.between(-3.2, 3.2).into());
        cases.push(planes(N).fold(values, |m, plane| {
            product(turn(plane), product(m, turn(plane)))
        }));
    }
    let scaled = |scale: f64| {
        cases
            .iter()
            .map(move |m| m.map(|column| column.map(|entry| (entry * scale) as f32)))
    };
    [1.0, 1e-30, 1e38]
        .into_iter()
        .flat_map(scaled)
        .chain([[[0.0; N]; N]])
        .collect()
}

/// Checks all that the documentation promises of `factors`.
fn check<const N: usize>(m: Matrix<N>, right: [f64; N], factors: Factors<N>) {
    let [u, values, v, rotation, stretch] = factors;
    let assert_near = |what: &str, found: Matrix<N>, expected: Matrix<N>, bound: f64| {
        let mut pairs = found.as_flattened().iter().zip(expected.as_flattened());
        assert!(
            pairs.all(|(a, b)| (a - b).abs() <= bound),
            "{what} of {m:?}: {found:?}, not {expected:?}"
        );
    };
    for factor in [u, v, rotation] {
        assert_near(
            "a rotation's square",
            product(transposed(factor), factor),
            diagonal([1.0; N]),
            BOUND,
        );
        assert!(
            determinant(factor) > 0.0,
            "a factor of {m:?} mirrors: {factor:?}"
        );
    }
    assert!(
        (1..N).all(|i| values[i - 1][i - 1] >= values[i][i].abs()),
        "{values:?} of {m:?} are out of order"
    );

    // Drivers may flush denormals.
    let bound = BOUND * right[0] + 8.0 * f64::from(f32::MIN_POSITIVE);
    assert_near("the values", values, diagonal(right), bound);
    assert_near(
        "the SVD's product",
        product(u, product(values, transposed(v))),
        m,
        bound,
    );
    assert_near("the polar product", product(rotation, stretch), m, bound);
    assert_eq!(stretch, transposed(stretch), "the stretch of {m:?}");
    // Of the rotations that leave a symmetric stretch, the nearest leaves the greatest trace.
    let shortfall = (0..N).map(|i| right[i] - stretch[i][i]).sum::<f64>();
    assert!(
        shortfall.abs() <= N as f64 * bound,
        "{rotation:?} is not the nearest to {m:?}"
    );
}

fn check_hard_cases<const N: usize>(
    factors: impl Fn(&Device, &[[[f32; N]; N]]) -> Result<Vec<Factors<N>>, Error>,
) {
    let cases = hard_cases::<N>();
    let right = Vec::from_iter(cases.iter().map(|m| singular_values(widened(*m))));
    each_backend(|gpu| {
        for (i, factors) in factors(gpu, &cases)?.into_iter().enumerate() {
            check(widened(cases[i]), right[i], factors);
        }
        Ok(())
    });
}

#[test]
fn hard_2x2_matrices_are_decomposed() {
    check_hard_cases(factors2);
}

#[test]
fn hard_3x3_matrices_are_decomposed() {
    check_hard_cases(factors3);
}

#[test]
fn known_matrices_have_known_values() {
    let (large, small) = (45f64.sqrt(), 5f64.sqrt());
    let flat = [
        ([[3.0, 4.0], [0.0, 5.0]], [large, small]),
        ([[0.0, 1.0], [1.0, 0.0]], [1.0, -1.0]),
        ([[1.0, 2.0], [2.0, 4.0]], [5.0, 0.0]),
    ];
    let solid = [
        (
            [[3.0, 0.0, 4.0], [0.0, -4.0, 0.0], [0.0, 0.0, 5.0]],
            [large, 4.0, -small],
        ),
        (
            [[-1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, -1.0]],
            [1.0, 1.0, -1.0],
        ),
        ([[1.0; 3]; 3], [3.0, 0.0, 0.0]),
    ];
    each_backend(|gpu| {
        for (m, right) in flat {
            check(widened(m), right, factors2(gpu, &[m])?[0]);
        }
        for (m, right) in solid {
            check(widened(m), right, factors3(gpu, &[m])?[0]);
        }
        Ok(())
    });
}

#[test]
fn a_flattened_axis_keeps_its_size_and_sign() {
    each_backend(|gpu| {
        let [_, flat, ..] = factors2(
            gpu,
            &[Mat2::from_diagonal(Vec2::new(-1e-12, 1.0)).to_cols_array_2d()],
        )?[0];
        let [_, solid, ..] = factors3(
            gpu,
            &[Mat3::from_diagonal(Vec3::new(-1e-12, 1.0, 2.0)).to_cols_array_2d()],
        )?[0];
        for last in [flat[1][1], solid[2][2]] {
            assert!((last / -1e-12 - 1.0).abs() < BOUND, "{last}");
        }
        Ok(())
    });
}

#[test]
fn nan_and_infinity_do_not_panic() {
    let unusual = [f32::NAN, -f32::NAN, f32::INFINITY, f32::MIN, 1e-44];
    each_backend(|gpu| {
        factors2(gpu, &unusual.map(|entry| [[entry; 2]; 2]))?;
        factors3(gpu, &unusual.map(|entry| [[entry; 3]; 3]))?;
        Ok(())
    });
}

#[kernel]
fn volume(matrices: &[Mat3]) -> f32 {
    vitric::linalg::svd3(matrices[0]).values.element_product()
}

#[test]
fn the_sweeps_run_in_order_outside_a_parallel_loop() {
    let m = Mat3::from_cols_array(&[2.0, 1.0, 0.0, 1.0, 3.0, 1.0, 0.0, 1.0, -4.0]);
    each_backend(|gpu| {
        let found = volume(gpu, &gpu.upload(&[m])?)?;
        assert!(
            (f64::from(found) / -22.0 - 1.0).abs() < 3.0 * BOUND,
            "{found}"
        );
        Ok(())
    });
}
