//! The built-in constants and methods agree with std's and glam's, on the device and where the host evaluates them.

use std::fmt::Debug;

use vitric::bytemuck::{Pod, cast_slice};

use bounds::Bound;

/// Defines a test that evaluates expressions on each input, and holds each to its bound around the CPU's value.
///
/// The inputs go through a buffer, and some also go in as arguments, which makes the expressions the host's work.
macro_rules! agree {
    (
        $name:ident, $inputs:expr, |$pattern:tt: $input:tt| -> $row:tt
        { $($bound:expr => [$($value:expr),+ $(,)?],)+ }
    ) => {
        #[test]
        fn $name() {
            #[vitric::kernel]
            fn from_buffer(inputs: &[$input], rows: &mut [$row]) {
                for index in 0..inputs.len() {
                    let $pattern = inputs[index];
                    rows[index] = [$($($value),+),+];
                }
            }

            #[vitric::kernel]
            fn from_argument(input: $input, rows: &mut [$row]) {
                let $pattern = input;
                rows[0] = [$($($value),+),+];
            }

            let columns = [$($((stringify!($value), $bound)),+),+];
            let inputs: Vec<$input> = $inputs.into_iter().collect();
            assert!(inputs.len() >= 16, "too few inputs are left");
            let mut expected = vec![<$row as vitric::bytemuck::Zeroable>::zeroed(); inputs.len()];
            from_buffer::cpu(&inputs, &mut expected);
            crate::harness::each_backend(|gpu| {
                let mut rows = gpu.zeros::<$row>(inputs.len())?;
                let buffer = gpu.upload(&inputs)?;
                from_buffer(gpu, &buffer, &mut rows)?;
                for (index, row) in rows.to_vec()?.iter().enumerate() {
                    crate::builtins::assert_row(&columns, &inputs[index], row, &expected[index]);
                }
                let mut row = gpu.zeros::<$row>(1)?;
                for index in (0..inputs.len()).step_by(inputs.len() / 16) {
                    from_argument(gpu, inputs[index], &mut row)?;
                    crate::builtins::assert_row(&columns, &inputs[index], &row.to_vec()?[0], &expected[index]);
                }
                Ok(())
            });
        }
    };
}

mod bounds;
mod floats;
mod inputs;
mod integers;
mod matrices;
mod panics;
mod vectors;

fn assert_row<T: Pod + Debug>(columns: &[(&str, Bound)], input: &dyn Debug, row: &[T], expected: &[T]) {
    for (((code, bound), got), want) in columns.iter().zip(row).zip(expected) {
        let agrees = lanes(got).iter().zip(lanes(want)).all(|(&got, &want)| bound.allows(got, want));
        assert!(agrees, "`{code}` of {input:?} is {got:?}, not {want:?} ({bound:?})");
    }
}

fn lanes<T: Pod>(value: &T) -> &[u32] {
    cast_slice(std::slice::from_ref(value))
}
