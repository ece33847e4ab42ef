//! Devices with lowered limits.

use vitric::{Backend, Device, Error, Limits, kernel};

use crate::compare::assert_same;
use crate::harness::{
    Outcome, alone, each_compute_backend, each_fragment_backend, each_gl_backend, each_of,
};

fn least(like: &Device) -> Result<Device, Error> {
    Device::options()
        .backend(like.backend())
        .guarantees_only(true)
        .open()
}

/// Blocks, the MiB in each, invocations, groups on the axes, shared KiB, and a texture's side, or zeros.
fn numbers(limits: &Limits) -> (u32, usize, u32, [u32; 3], u32, u32) {
    (
        limits.storage_blocks().unwrap_or(0),
        limits.block_bytes().unwrap_or(0) >> 20,
        limits.group_size().unwrap_or(0),
        limits.groups().unwrap_or_default(),
        limits.shared_bytes().unwrap_or(0) >> 10,
        limits.texture_side().unwrap_or(0),
    )
}

#[test]
fn the_guarantees_are_those_of_each_specification() {
    each_gl_backend(|gpu| {
        let right = match gpu.backend() {
            Backend::Gl43 => (8, 16, 1024, [65_535; 3], 32, 0),
            Backend::Es31 => (4, 128, 128, [65_535; 3], 16, 0),
            Backend::Gl33 => (0, 0, 0, [0; 3], 0, 1024),
            _ => (0, 0, 0, [0; 3], 0, 2048),
        };
        let least = least(gpu)?;
        assert_eq!(numbers(least.limits()), right);
        assert_eq!(least.limits().extensions(), [""; 0]);
        assert_eq!(
            least.limits().has_float_atomics(),
            gpu.backend() == Backend::Gl33
        );
        assert_eq!(least.limits().has_f64(), gpu.limits().has_f64());
        Ok(())
    });
}

#[test]
fn each_limit_is_lowered_alone_and_stays_between_the_least_and_the_drivers() {
    each_gl_backend(|gpu| {
        let (options, computes) = (
            Device::options().backend(gpu.backend()),
            gpu.limits().group_size().is_some(),
        );
        let all = |most| options.clone().storage_blocks(most).texture_side(most);
        let (whole, floor) = (options.clone().open()?, all(0).open()?);
        assert_eq!(all(u32::MAX).open()?.limits(), whole.limits());
        let mut right = numbers(whole.limits());
        let lowest = if computes {
            (4, right.1, right.2, right.3, right.4, 0)
        } else {
            (0, 0, 0, [0; 3], 0, 1024)
        };
        assert_eq!(
            (numbers(floor.limits()), floor.limits().extensions()),
            (lowest, whole.limits().extensions())
        );

        right.5 = right.5.min(2048);
        let some = options.texture_side(4095).extensions(false).open()?;
        assert_eq!(
            (numbers(some.limits()), some.limits().extensions()),
            (right, &[""; 0][..])
        );
        Ok(())
    });
}

#[test]
#[ignore = "another test runs it, in a process of its own"]
fn print_the_limits() -> Outcome {
    println!("{}", Device::new()?.limits());
    Ok(())
}

#[test]
fn the_environment_asks_for_the_guarantees() {
    each_of(&[Backend::Es31], |gpu| {
        let mut tests = alone("small_devices::print_the_limits");
        let output = tests
            .envs([("VITRIC_BACKEND", "es31"), ("VITRIC_GUARANTEES_ONLY", "1")])
            .output()
            .unwrap();
        assert!(
            String::from_utf8_lossy(&output.stdout).contains(&least(gpu)?.limits().to_string()),
            "{output:?}"
        );
        Ok(())
    });
}

#[kernel]
fn mark_ends(x: &mut [u32]) {
    x[0] = 1;
    x[x.len() - 1] = 2;
}

#[test]
fn a_buffer_ends_at_the_lowered_texture() {
    each_fragment_backend(|gpu| {
        let (gpu, len) = (
            &Device::options()
                .backend(gpu.backend())
                .texture_side(1024)
                .open()?,
            4 << 20,
        );
        assert!(
            matches!(gpu.zeros::<u32>(len + 1), Err(Error::TooLarge { max_len, .. }) if max_len == len)
        );
        let mut x = gpu.zeros(len)?;
        mark_ends(gpu, &mut x)?;
        assert_eq!([x.get(0)?, x.get(len - 2)?, x.get(len - 1)?], [1, 0, 2]);
        Ok(())
    });
}

#[kernel]
fn add_five(a: &[u32], b: &[u32], c: &[u32], d: &[u32], sums: &mut [u32]) {
    for i in 0..sums.len() {
        sums[i] += a[i] + b[i] + c[i] + d[i];
    }
}

#[kernel]
fn add_one(a: &[u32], sums: &mut [u32]) {
    for i in 0..sums.len() {
        sums[i] += a[i];
    }
}

#[test]
fn what_four_blocks_cannot_hold_is_refused_by_name() {
    each_compute_backend(|gpu| {
        let options = Device::options()
            .backend(gpu.backend())
            .guarantees_only(true);
        let gpu = &options.storage_blocks(4).block_bytes(1024).open()?;
        let (ones, mut sums) = (gpu.upload(&[1; 768])?, gpu.zeros(768)?);
        let few = ones.slice(..50)?;
        add_five(gpu, few, few, few, few, sums.slice_mut(..50)?)?;
        add_one(gpu, ones.slice(200..300)?, sums.slice_mut(..100)?)?;

        let error = add_five(gpu, &ones, &ones, &ones, &ones, &mut sums).unwrap_err();
        assert!(
            matches!(
                error,
                Error::TooManyBlocks {
                    kernel: "add_five",
                    available: 4,
                    ..
                }
            ),
            "{error:?}"
        );
        let error = add_one(gpu, &ones, &mut sums).unwrap_err();
        assert!(
            matches!(
                error,
                Error::CannotBind {
                    kernel: "add_one",
                    ..
                }
            ),
            "{error:?}"
        );
        assert_same(
            &sums.to_vec()?,
            &[&[5; 50][..], &[1; 50], &[0; 668]].concat(),
        );
        Ok(())
    });
}
