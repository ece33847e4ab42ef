//! The cases. To add one, write a file like `transpose.rs` and name it here.

mod adopted;
mod blur;
mod cavity;
mod chain;
mod fragment;
mod frames;
mod histogram;
mod jacobi;
mod kmeans;
mod matmul;
mod mpm;
mod nbody;
mod row_sums;
mod saxpy;
mod shallow_water;
mod slices;
mod solve;
mod sparse;
mod spmv;
mod stencils;
mod sum;
mod transfers;
mod transpose;

use crate::bench::Case;

const FAMILIES: &[&[Case]] = &[
    saxpy::CASES,
    sum::CASES,
    histogram::CASES,
    jacobi::CASES,
    stencils::CASES,
    shallow_water::CASES,
    sparse::CASES,
    cavity::CASES,
    nbody::CASES,
    matmul::CASES,
    mpm::CASES,
    transpose::CASES,
    blur::CASES,
    kmeans::CASES,
    spmv::CASES,
    row_sums::CASES,
    chain::CASES,
    solve::CASES,
    frames::CASES,
    slices::CASES,
    transfers::CASES,
    adopted::CASES,
    fragment::CASES,
];

pub fn all() -> impl Iterator<Item = &'static Case> {
    FAMILIES.iter().copied().flatten()
}
