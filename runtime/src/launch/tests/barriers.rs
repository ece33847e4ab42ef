//! Which barriers reach the driver. llvmpipe gives right answers without any, so these tests look at the calls.

use glow::{
    BUFFER_UPDATE_BARRIER_BIT as TRANSFER, COMMAND_BARRIER_BIT as COMMAND,
    SHADER_STORAGE_BARRIER_BIT as SHADER, UNIFORM_BARRIER_BIT as UNIFORM,
};

use super::kernels::{count_indirectly, greedy, poke, reverse};
use super::{each_gl_backend, with_compute};
use crate::{Device, Error};

/// The barrier bits that were issued for the call that gave `outcome`.
fn barriers<T>(gpu: &Device, outcome: Result<T, Error>) -> u32 {
    outcome.unwrap();
    with_compute(gpu, |compute| compute.gl().barriers_issued.take())
}

#[test]
fn a_task_waits_only_for_those_that_it_conflicts_with() {
    each_gl_backend(|gpu| {
        let mut a = gpu.zeros(4)?;
        let mut b = gpu.zeros(4)?;
        let mut c = gpu.zeros(4)?;
        let mut d = gpu.zeros(4)?;
        assert_eq!(barriers(gpu, reverse(gpu, 0, &a, &mut b)), 0);
        assert_eq!(
            barriers(gpu, reverse(gpu, 0, &a, &mut c)),
            0,
            "a read after a read"
        );
        assert_eq!(
            barriers(gpu, reverse(gpu, 0, &b, &mut d)),
            SHADER,
            "a read after a write"
        );
        assert_eq!(
            barriers(gpu, reverse(gpu, 0, &c, &mut a)),
            0,
            "that barrier ordered all before it"
        );
        assert_eq!(
            barriers(gpu, reverse(gpu, 0, &c, &mut b)),
            SHADER,
            "a write after a read"
        );
        assert_eq!(
            barriers(gpu, reverse(gpu, 0, &c, &mut b)),
            SHADER,
            "a write after a write"
        );
        Ok(())
    });
}

#[test]
fn a_transfer_waits_only_for_tasks_that_it_conflicts_with() {
    each_gl_backend(|gpu| {
        let mut x = gpu.zeros(4)?;
        let mut y = gpu.zeros(4)?;
        let mut other = gpu.zeros::<u32>(4)?;
        reverse(gpu, 0, &x, &mut y)?;
        assert_eq!(barriers(gpu, other.set(0, 1).and(x.to_vec())), 0);
        assert_eq!(barriers(gpu, x.set(0, 1)), TRANSFER, "a write after a read");
        assert_eq!(
            barriers(gpu, y.to_vec()),
            0,
            "that barrier ordered all before it"
        );
        assert_eq!(
            barriers(gpu, reverse(gpu, 0, &y, &mut x)),
            SHADER,
            "but only for transfers"
        );
        assert_eq!(
            barriers(gpu, x.start_to_vec()),
            TRANSFER,
            "a read after a write"
        );
        assert_eq!(barriers(gpu, reverse(gpu, 0, &y, &mut other)), 0);
        assert_eq!(barriers(gpu, other.resize(5)), TRANSFER);
        Ok(())
    });
}

#[test]
fn the_state_buffer_orders_panics_and_group_counts() {
    each_gl_backend(|gpu| {
        let mut x = gpu.zeros(4)?;
        let mut y = gpu.zeros(4)?;
        let mut z = gpu.zeros(4)?;
        assert_eq!(barriers(gpu, poke(gpu, 0, &mut x)), 0);
        assert_eq!(
            barriers(gpu, reverse(gpu, 0, &y, &mut z)),
            UNIFORM,
            "it has to see an earlier panic"
        );
        assert_eq!(
            barriers(gpu, poke(gpu, 0, &mut gpu.zeros(1)?)),
            SHADER,
            "and no later one"
        );
        assert_eq!(barriers(gpu, gpu.sync()), TRANSFER);
        assert_eq!(
            barriers(gpu, reverse(gpu, 0, &x, &mut gpu.zeros(4)?)),
            0,
            "the record is known to be clear"
        );
        assert_eq!(
            barriers(gpu, count_indirectly(gpu, &mut y)),
            SHADER | COMMAND | UNIFORM
        );
        Ok(())
    });
}

#[test]
fn the_pool_is_copied_back_behind_a_barrier() {
    each_gl_backend(|gpu| {
        assert_eq!(
            barriers(gpu, greedy(gpu, &mut gpu.zeros(1)?, &gpu.zeros(1)?)),
            TRANSFER
        );
        Ok(())
    });
}
