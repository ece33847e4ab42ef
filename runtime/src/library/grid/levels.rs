//! From one level of a field to the next.
//!
//! All levels fill one box. So where a side has an odd number of cells, the coarse ones are a little less than twice
//! as long, and overlap up to three fine ones.

pub use self::marked::*;

#[crate::device]
mod marked {
    use std::array::from_fn;

    use crate::grid::intrinsics::{add_scaled, empty_sum, unrolled};
    use crate::grid::{Element, Field, Grid};

    /// Sets each cell of the level `coarse` to the mean over it of the next finer level. `T` has to consist of floats.
    ///
    /// ```
    /// use vitric::grid::{Field, Grid, restrict};
    ///
    /// let grid = Grid::new([4]);
    /// let mut field = Field::with_levels(&vitric::Device::new()?, grid)?;
    /// field.write(0, &[1.0, 3.0, 5.0, 9.0f32])?;
    /// restrict(&mut field, grid.level(1));
    /// assert_eq!(field[grid.level(1).cell([1])], 7.0);
    /// # Ok::<(), vitric::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If the field lacks either level. [`Field::with_levels`] makes one that has them all.
    #[track_caller]
    pub fn restrict<T: Element, const D: usize>(field: &mut Field<T, D>, coarse: Grid<D>) {
        let size = coarse.size();
        let fine = coarse.finer().size();
        if unrolled(D).all(|axis| fine[axis].is_multiple_of(2)) {
            for cell in coarse.cells() {
                let child = |corner: usize| {
                    cell.first_child() + from_fn::<i32, D, _>(|axis| corner as i32 >> axis & 1)
                };
                let add = |sum: T, corner: usize| {
                    add_scaled(sum, field[child(corner)], 1.0 / (1 << D) as f32)
                };
                field[cell] = unrolled(1 << D).fold(empty_sum(), add);
            }
            return;
        }
        for cell in coarse.cells() {
            let mut sum = empty_sum();
            for tap in 0..unrolled(D).fold(1, |taps: i32, _| 3 * taps) {
                let offset: [i32; D] =
                    from_fn(|axis| unrolled(axis).fold(tap, |rest, _| rest / 3) % 3 - 1);
                let share =
                    |axis: usize| overlap(cell.index()[axis], offset[axis], size[axis], fine[axis]);
                let weight = unrolled(D).fold(1.0, |weight: f32, axis| weight * share(axis));
                if weight > 0.0 {
                    sum = add_scaled(sum, field[cell.first_child() + offset], weight);
                }
            }
            field[cell] = sum;
        }
    }

    /// The share of a coarse cell that lies in the fine one at an offset from its first child.
    fn overlap(index: i32, offset: i32, coarse: usize, fine: usize) -> f32 {
        let lag = (2 * coarse - fine) as i32;
        let parts = match offset {
            -1 => lag * index,
            0 => coarse as i32,
            _ => coarse as i32 - lag * (index + 1),
        };
        parts as f32 / fine as f32
    }

    /// Sets each cell of the next finer level than `coarse` to what linear interpolation gives at its centre. `T` has
    /// to consist of floats.
    ///
    /// # Panics
    ///
    /// If the field lacks either level.
    #[track_caller]
    pub fn prolong<T: Element, const D: usize>(field: &mut Field<T, D>, coarse: Grid<D>) {
        let fine = coarse.finer();
        for cell in fine.cells() {
            // From the parent's centre to its own, in coarse cells.
            let distance: [f32; D] = from_fn(|axis| {
                let index = cell.home[axis];
                let len = fine.size()[axis];
                (index % 2) as f32 * 0.5 - 0.25
                    + (index as f32 + 0.5) * ((len % 2) as f32 * 0.5 / len as f32)
            });
            let mut sum = empty_sum();
            for corner in 0..1 << D {
                let is_far = |axis: usize| corner >> axis & 1 == 1;
                let towards = |axis: usize| if distance[axis] < 0.0 { -1 } else { 1 };
                let share = |axis: usize| {
                    if is_far(axis) {
                        distance[axis].abs()
                    } else {
                        1.0 - distance[axis].abs()
                    }
                };
                let offset: [i32; D] = from_fn(|axis| if is_far(axis) { towards(axis) } else { 0 });
                let weight = unrolled(D).fold(1.0, |weight: f32, axis| weight * share(axis));
                sum = add_scaled(sum, field[cell.parent() + offset], weight);
            }
            field[cell] = sum;
        }
    }
}
