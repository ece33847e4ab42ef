//! Fields to and from the arrays of `ndarray`, with the same element at the same index.

use ::ndarray::{Array, ArrayView, Dim, Dimension, IntoDimension, ShapeBuilder};

use super::{Axis, Element, Faces, Field, Grid, Site, Vertices};
use crate::buffer::zeroed_vec;
use crate::{Device, Error};

impl<T: Element, const D: usize, A: Site> Field<T, D, A>
where
    Dim<[usize; D]>: Dimension,
    [usize; D]: IntoDimension<Dim = Dim<[usize; D]>>,
{
    /// A component's shape, and where it starts in the order of `to_vec`.
    fn component(&self, component: usize) -> Result<([usize; D], usize), Error> {
        let found = self.sheets().nth(component);
        let (sheet, range) = found
            .ok_or_else(|| Error::invalid_grid(format!("the grid has only {D} dimensions")))?;
        Ok((
            std::array::from_fn(|axis| sheet.points(axis) as usize),
            range.start,
        ))
    }

    fn component_to_array(&self, component: usize) -> Result<Array<T, Dim<[usize; D]>>, Error> {
        let (shape, start) = self.component(component)?;
        let mut elements = zeroed_vec(shape.iter().product())?;
        self.read(start, &mut elements)?;
        Ok(Array::from_shape_vec(shape.f(), elements).expect("the shape was made for them"))
    }

    fn assign_component(
        &mut self,
        component: usize,
        array: ArrayView<'_, T, Dim<[usize; D]>>,
    ) -> Result<(), Error> {
        let (shape, start) = self.component(component)?;
        if array.shape() != shape {
            return Err(Error::invalid_grid(format!(
                "an array of {:?} cannot fill {shape:?} points",
                array.shape()
            )));
        }
        self.write(start, &Vec::from_iter(array.t().iter().copied()))
    }
}

impl<T: Element, const D: usize> Field<T, D>
where
    Dim<[usize; D]>: Dimension,
    [usize; D]: IntoDimension<Dim = Dim<[usize; D]>>,
{
    /// Makes a field with a cell of size 1 for each element of an array, in any memory order.
    ///
    /// # Errors
    ///
    /// As for [`Field::new`].
    pub fn from_array(
        device: &Device,
        array: ArrayView<'_, T, Dim<[usize; D]>>,
    ) -> Result<Self, Error> {
        let mut field = Self::new(
            device,
            Grid::new(std::array::from_fn(|axis| array.shape()[axis])),
        )?;
        field.assign(array).map(|()| field)
    }

    /// Copies the cells into an array, so that `array[[x, y]] == field[[x, y]]`.
    ///
    /// # Errors
    ///
    /// As for [`Field::to_vec`].
    pub fn to_array(&self) -> Result<Array<T, Dim<[usize; D]>>, Error> {
        self.component_to_array(0)
    }

    /// Overwrites the cells with an array.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidGrid`] if it has another shape.
    pub fn assign(&mut self, array: ArrayView<'_, T, Dim<[usize; D]>>) -> Result<(), Error> {
        self.assign_component(0, array)
    }
}

impl<T: Element, const D: usize> Field<T, D, Vertices>
where
    Dim<[usize; D]>: Dimension,
    [usize; D]: IntoDimension<Dim = Dim<[usize; D]>>,
{
    /// Copies the vertices into an array.
    ///
    /// # Errors
    ///
    /// As for [`Field::to_vec`].
    pub fn to_array(&self) -> Result<Array<T, Dim<[usize; D]>>, Error> {
        self.component_to_array(0)
    }

    /// Overwrites the vertices with an array.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidGrid`] if it has another shape.
    pub fn assign(&mut self, array: ArrayView<'_, T, Dim<[usize; D]>>) -> Result<(), Error> {
        self.assign_component(0, array)
    }
}

impl<T: Element, const D: usize> Field<T, D, Faces>
where
    Dim<[usize; D]>: Dimension,
    [usize; D]: IntoDimension<Dim = Dim<[usize; D]>>,
{
    /// Copies the faces across an axis into an array.
    ///
    /// # Errors
    ///
    /// As for [`Field::to_vec`], and [`Error::InvalidGrid`] if there is no such axis.
    pub fn to_array(&self, axis: Axis) -> Result<Array<T, Dim<[usize; D]>>, Error> {
        self.component_to_array(axis as usize)
    }

    /// Overwrites the faces across an axis with an array.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidGrid`] if there is no such axis, or the array has another shape.
    pub fn assign(
        &mut self,
        axis: Axis,
        array: ArrayView<'_, T, Dim<[usize; D]>>,
    ) -> Result<(), Error> {
        self.assign_component(axis as usize, array)
    }
}
