//! Compares expressions on a device with the CPU's values. The browser's checks include this file too.

use std::fmt::Debug;

use vitric::bytemuck::{Pod, bytes_of};
use vitric::{Backend, Device};

use super::bounds::Bound;

/// Defines a test that evaluates expressions on each input, and holds each to its bound around the CPU's value.
///
/// The inputs go through a buffer, and some also go in as arguments, which makes the expressions the host's work.
/// An option of `#[kernel]` may follow the name. With `also lax`, the test runs on the lax driver too.
macro_rules! agree {
    (
        $name:ident $(($option:ident))? $(also $stand_in:ident)?, $inputs:expr, |$pattern:tt: $input:tt| -> $row:tt
        { $($bound:expr => [$($value:expr),+ $(,)?],)+ }
    ) => {
        test! { fn $name() {
            #[vitric::kernel $(($option))?]
            fn from_buffer(inputs: &[$input], rows: &mut [$row]) {
                for index in 0..inputs.len() {
                    let $pattern = inputs[index];
                    rows[index] = [$($($value),+),+];
                }
            }

            #[vitric::kernel $(($option))?]
            fn from_argument(input: $input, rows: &mut [$row]) {
                let $pattern = input;
                rows[0] = [$($($value),+),+];
            }

            let columns = [$($((stringify!($value), $bound)),+),+];
            let inputs: Vec<$input> = $inputs.into_iter().collect();
            assert!(inputs.len() >= 16, "too few inputs are left");
            let mut expected = vec![<$row as vitric::bytemuck::Zeroable>::zeroed(); inputs.len()];
            from_buffer::cpu(&inputs, &mut expected);
            let check = |gpu: &vitric::Device| {
                if from_buffer::KERNEL.needs_f64() && !gpu.limits().has_f64() {
                    return Ok(());
                }
                let mut rows = gpu.zeros::<$row>(inputs.len())?;
                let buffer = gpu.upload(&inputs)?;
                from_buffer(gpu, &buffer, &mut rows)?;
                let worst = crate::builtins::agree::assert_rows(&columns, &inputs, &rows.to_vec()?, &expected);
                crate::builtins::agree::report(gpu, &columns, &worst);
                let mut row = gpu.zeros::<$row>(1)?;
                for index in (0..inputs.len()).step_by((inputs.len() / 16) | 1) {
                    from_argument(gpu, inputs[index], &mut row)?;
                    crate::builtins::agree::assert_rows(&columns, &inputs[index..], &row.to_vec()?, &expected[index..]);
                }
                Ok(())
            };
            crate::harness::each_backend(check);
            $(crate::builtins::$stand_in(check);)?
        }}
    };
}

/// Holds each column to its bound, and returns the worst error in each.
pub fn assert_rows<I: Debug, T: Pod + Debug, const N: usize>(
    columns: &[(&str, Bound); N],
    inputs: &[I],
    rows: &[[T; N]],
    expected: &[[T; N]],
) -> [f64; N] {
    let mut worst = [0.0f64; N];
    for ((input, row), expected) in inputs.iter().zip(rows).zip(expected) {
        if bytes_of(row) == bytes_of(expected) {
            continue;
        }
        for ((((code, bound), got), want), worst) in
            columns.iter().zip(row).zip(expected).zip(&mut worst)
        {
            let error = bound.error(got, want);
            assert!(
                error <= bound.units(),
                "`{code}` of {input:?} is {got:?}, not {want:?} ({error} for {bound:?})"
            );
            *worst = worst.max(error);
        }
    }
    worst
}

/// The figures in docs/exceptions.md come from these lines.
pub fn report(gpu: &Device, columns: &[(&str, Bound)], worst: &[f64]) {
    for ((code, bound), worst) in columns.iter().zip(worst) {
        if bound.units() > 0.0 && gpu.backend() != Backend::Cpu {
            println!(
                "worst error {worst:5.2} of {:2} on {:?}: {code}",
                bound.units(),
                gpu.backend()
            );
        }
    }
}
