//! The matrix of Poisson's equation on a square grid that is held at zero around its edge.

use vitric::{Device, Error, OnDevice};

use super::solver::{Csr, Report, conjugate_gradients, spmv};

/// What a [`Csr`] borrows.
pub struct Matrix {
    starts: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<f32>,
}

impl Matrix {
    /// A row for each of `side * side` points: four times the point, less its neighbours.
    pub fn poisson(side: u32) -> Self {
        let mut matrix = Self {
            starts: vec![0],
            columns: Vec::new(),
            values: Vec::new(),
        };
        for point in 0..side * side {
            let (x, y) = (point % side, point / side);
            let row = [
                (y > 0).then(|| (point - side, -1.0)),
                (x > 0).then(|| (point - 1, -1.0)),
                Some((point, 4.0)),
                (x + 1 < side).then(|| (point + 1, -1.0)),
                (y + 1 < side).then(|| (point + side, -1.0)),
            ];
            for (column, value) in row.into_iter().flatten() {
                matrix.columns.push(column);
                matrix.values.push(value);
            }
            matrix.starts.push(matrix.values.len() as u32);
        }
        matrix
    }

    /// The product with `x`, on the host.
    pub fn times(&self, x: &[f32]) -> Vec<f32> {
        let mut product = vec![0.0; x.len()];
        spmv(
            &Csr {
                starts: &self.starts,
                columns: &self.columns,
                values: &self.values,
            },
            x,
            &mut product,
        );
        product
    }

    /// The `x` whose product is `b`, from the device.
    pub fn solve(
        &self,
        gpu: &Device,
        b: &[f32],
        tolerance: f32,
        limit: u32,
    ) -> Result<(Vec<f32>, Report), Error> {
        let (starts, columns, values) = (
            gpu.upload(&self.starts)?,
            gpu.upload(&self.columns)?,
            gpu.upload(&self.values)?,
        );
        let a = OnDevice::<Csr> {
            starts: &starts,
            columns: &columns,
            values: &values,
        };
        let mut x = gpu.zeros(b.len())?;
        let report = conjugate_gradients(gpu, &a, &gpu.upload(b)?, &mut x, tolerance, limit)?;
        Ok((x.to_vec()?, report))
    }
}
