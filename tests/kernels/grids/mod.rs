//! Fields on grids.

mod boundaries;
mod host;
mod loops;
mod multigrid;
mod running_out;
mod sparse;

use vitric::grid::{Field, Grid, Site};
use vitric::{Device, Element, Error};

use crate::harness::Random;

/// A field of small whole numbers, with which sums are exact in any order.
fn noise<const D: usize, A: Site>(
    gpu: &Device,
    grid: Grid<D>,
    seed: u64,
) -> Result<Field<f32, D, A>, Error> {
    let mut random = Random(seed);
    Field::from_fn(gpu, grid, |_| (random.bits() % 64) as f32)
}

/// Asserts that `kernel` changes a copy of the field as `cpu` changes another, and that this shows.
#[track_caller]
fn assert_as_cpu<T: Element + std::fmt::Debug, const D: usize, A: Site>(
    field: &Field<T, D, A>,
    kernel: impl FnOnce(&mut Field<T, D, A>) -> Result<(), Error>,
    cpu: impl FnOnce(&mut Field<T, D, A>),
) -> Result<Field<T, D, A>, Error> {
    let (mut found, mut right) = (field.try_clone()?, field.try_clone()?);
    kernel(&mut found)?;
    cpu(&mut right);
    crate::compare::assert_same(&found.to_vec()?, &right.to_vec()?);
    assert_ne!(
        format!("{:?}", right.to_vec()?),
        format!("{:?}", field.to_vec()?),
        "a kernel that did nothing would pass"
    );
    Ok(found)
}

#[track_caller]
fn assert_panics(outcome: Result<(), Error>, gpu: &Device, words: &str) {
    match outcome.and_then(|()| gpu.sync()) {
        Err(Error::Panic { message, file, .. }) => {
            assert!(message.contains(words), "{message}");
            assert!(file.contains("tests/kernels/grids"), "{file}");
        }
        other => panic!("expected a panic about {words:?}, and got {other:?}"),
    }
}
