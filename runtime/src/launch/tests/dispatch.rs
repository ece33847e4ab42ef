//! Tasks get their arguments and buffers, and run in order.

use super::kernels::{REVERSE, broken, count_indirectly, defines, greedy, reverse, sum};
use super::{Outcome, each_gl_backend};
use crate::buffer::argument;
use crate::launch::launch;
use crate::{Backend, Device, Error};

#[test]
fn tasks_see_values_and_views() {
    each_gl_backend(|gpu| {
        let x = gpu.upload(&[1, 2, 3, 4, 5])?;
        let mut y = gpu.zeros(6)?;
        reverse(gpu, 10, x.slice(1..4)?, y.slice_mut(2..5)?)?;
        assert_eq!(y.to_vec()?, [0, 0, 14, 13, 12, 0]);
        assert_eq!(sum::<u32>(gpu, x.slice(2..)?)?, 12);
        assert_eq!(sum::<u32>(gpu, &gpu.zeros(0)?)?, 0);
        Ok(())
    });
}

#[test]
fn tasks_writes_and_copies_keep_their_order() {
    each_gl_backend(|gpu| {
        let len = 1 << 18;
        let mut x = gpu.upload(&Vec::from_iter(0..len))?;
        let mut y = gpu.zeros(len as usize)?;
        reverse(gpu, 1, &x, &mut y)?;
        x.set(0, 99)?;
        reverse(gpu, 1, &y, &mut x)?;
        x.resize(len as usize + 1)?;
        assert_eq!(x.to_vec()?, Vec::from_iter((2..len + 2).chain([0])));
        Ok(())
    });
}

#[test]
fn a_new_buffer_is_bound_even_if_it_has_a_deleted_one_s_name() {
    each_gl_backend(|gpu| {
        let mut y = gpu.zeros(1)?;
        for value in 1..20 {
            reverse(gpu, 0, &gpu.upload(&[value])?, &mut y)?;
            assert_eq!(y.get(0)?, value);
        }
        Ok(())
    });
}

#[test]
fn devices_on_one_thread_keep_their_own_programs_and_bindings() {
    each_gl_backend(|first| {
        each_gl_backend(|second| {
            let (x, y) = (first.upload(&[1, 2])?, second.upload(&[30, 40])?);
            for _ in 0..3 {
                assert_eq!((sum(first, &x)?, sum(second, &y)?), (3u32, 70u32));
            }
            Ok(())
        });
        Ok(())
    });
}

#[test]
fn group_counts_can_come_from_the_device() {
    each_gl_backend(|gpu| {
        for [across, down] in [[3, 2], [0, 1], [1, 1]] {
            let mut x = gpu.upload(&[across, down, 0])?;
            count_indirectly(gpu, &mut x)?;
            assert_eq!(x.get(2)?, across * down * 128);
        }
        Ok(())
    });
}

#[test]
fn shaders_are_told_of_features_and_quirks() {
    each_gl_backend(|gpu| {
        let (float_atomics, loop_limit) = defines(gpu)?;
        assert_eq!(float_atomics, gpu.limits().has_float_atomics());
        assert!(!float_atomics || gpu.backend() == Backend::Gl43);
        assert_eq!(
            loop_limit,
            gpu.to_string().to_lowercase().contains("llvmpipe")
        );
        Ok(())
    });
}

#[test]
fn a_rejected_shader_gives_its_rust_line_and_the_log() {
    each_gl_backend(|gpu| {
        for _ in 0..2 {
            let message = broken(gpu).unwrap_err().to_string();
            assert!(message.starts_with(
                "the driver rejected the shader for kernel `broken` at src/sample.rs:42:\n"
            ));
            assert!(message.contains("undeclared_name"), "{message}");
        }
        assert_eq!(sum::<u32>(gpu, &gpu.upload(&[1, 2])?)?, 3);
        Ok(())
    });
}

#[test]
fn too_many_blocks_share_a_pool_and_only_the_view_is_copied_back() {
    each_gl_backend(|gpu| {
        let mut x = gpu.upload(&[5, 6, 7, 8])?;
        greedy(gpu, x.slice_mut(1..3)?, &gpu.upload(&[9])?)?;
        assert_eq!(x.to_vec()?, [5, 1, 7, 8]);
        Ok(())
    });
}

#[test]
fn buffers_that_do_not_fit_one_pool_are_refused_before_any_task_runs() {
    each_gl_backend(|gpu| {
        let max_bytes = gpu.limits().block_bytes().unwrap();
        let mut x = gpu.zeros(1)?;
        let largest = gpu.zeros(max_bytes / 4)?;
        let bytes = max_bytes + 4;
        let file = "src/sample.rs".to_owned();
        let available = gpu.limits().storage_blocks().unwrap();
        let refusal = Error::TooManyBlocks {
            kernel: "greedy",
            file,
            line: 13,
            needed: 1001,
            available,
            bytes,
            max_bytes,
        };
        assert_eq!(greedy(gpu, &mut x, &largest), Err(refusal));
        assert_eq!(x.get(0)?, 0);
        Ok(())
    });
}

#[test]
fn a_buffer_of_another_device_is_refused_by_name() {
    let test = |gpu: &Device| -> Outcome {
        let own = gpu.clone().upload(&[1u32])?;
        let foreign = Device::open(gpu.backend())?.upload(&[2u32])?;
        let outcome = launch::<()>(
            gpu,
            &REVERSE,
            &[&0u32],
            &[argument(&own), argument(&foreign)],
        );
        assert_eq!(
            outcome,
            Err(Error::ForeignBuffer {
                kernel: "reverse",
                parameter: "y"
            })
        );
        Ok(())
    };
    each_gl_backend(test);
    test(&Device::open(Backend::Cpu).unwrap()).unwrap();
}

#[test]
fn a_kernel_prints_all_that_is_known_of_it() {
    let listing = REVERSE.to_string();
    let head = "kernel `reverse` at src/sample.rs:1
  needs compute shaders, groups of 128 invocations and 2 storage blocks

task 0: parallel, src/sample.rs:10-12
  line 11: a plain store
  binding 0: `x`, read, [u32] with a stride of 4 bytes
  binding 1: `y`, written, [u32] with a stride of 4 bytes

    #version 430 core
    layout(local_size_x = 128) in;
";
    assert!(listing.starts_with(head), "{listing}");
    assert!(
        REVERSE.tasks()[0]
            .glsl(Backend::Es31)
            .unwrap()
            .starts_with("#version 310 es\nlayout(")
    );
    assert_eq!(REVERSE.tasks()[0].glsl(Backend::Cpu), None);
}
