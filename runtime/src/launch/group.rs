//! Structs that hold slices, as the arguments of kernels.

use super::Pack;
use crate::buffer::Argument;

/// A `#[device]` struct that holds slices, with a [`View`](crate::View) in the place of each. It is what a caller
/// passes for such a struct, and it is `Copy` unless it holds a `&mut`.
///
/// ```
/// use vitric::{OnDevice, device, kernel};
///
/// #[device]
/// struct Weighted<'a> { values: &'a [f32], weights: &'a [f32], scale: f32 }
///
/// #[kernel]
/// fn total(data: Weighted<'_>) -> f32 {
///     data.values.iter().zip(data.weights).map(|(x, w)| x * w * data.scale).sum()
/// }
///
/// let gpu = vitric::Device::new()?;
/// let (values, weights) = (gpu.upload(&[1.0, 2.0])?, gpu.upload(&[3.0, 4.0])?);
/// assert_eq!(total(&gpu, OnDevice::<Weighted> { values: &values, weights: &weights, scale: 2.0 })?, 22.0);
/// # Ok::<(), vitric::Error>(())
/// ```
pub type OnDevice<T> = <T as Group>::OnDevice;

#[diagnostic::on_unimplemented(message = "`{Self}` is not a #[device] struct that holds slices")]
pub trait Group {
    type OnDevice;
}

/// What [`OnDevice`] names. It packs the fields that are values.
pub trait Twin: Pack {
    type Host;

    fn list<'a>(&'a self, buffers: &mut Vec<Argument<'a>>);
    fn on_host(self) -> Self::Host;
}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot take this struct by reference, as it holds a `&mut` slice or a value that is not `Copy`",
    note = "take it by value"
)]
pub trait Shared: Copy {}

#[diagnostic::do_not_recommend]
impl<T: Copy> Shared for T {}
