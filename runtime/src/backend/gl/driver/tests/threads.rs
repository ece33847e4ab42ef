//! Devices that work at the same time, each on a thread of its own.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::{BACKENDS, square};
use crate::backend::any::on_gl::context;
use crate::launch::tests::each_of;
use crate::{Backend, Device, Error};

fn churn(backend: Backend, seed: u32) -> Result<(), Error> {
    for round in 0..10 {
        let gpu = Device::open(backend)?;
        let mut x = gpu.zeros(300)?;
        let mut y = gpu.zeros(300)?;
        for step in 0..100 {
            x.set(step, seed + round)?;
            square(&gpu, &x, &mut y)?;
        }
        assert_eq!(y.get(99)?, (seed + round).pow(2));
    }
    Ok(())
}

/// Where llvmpipe's contexts race, this crashes every time under `MALLOC_PERTURB_=85`.
#[test]
fn threads_draw_and_compute_side_by_side() {
    thread::scope(|scope| {
        for seed in 0..8 {
            scope.spawn(move || {
                each_of(&[BACKENDS[seed % 4]], |gpu| {
                    churn(gpu.backend(), seed as u32)
                })
            });
        }
    });
}

#[test]
fn a_device_that_waits_to_print_holds_up_no_other() {
    each_of(&[Backend::Es30], |gpu| {
        let engine = gpu.enter()?;
        let gl = context(&engine).expect("it is on OpenGL");
        let (done, news) = mpsc::channel();
        gl.without_driver_lock(|| {
            thread::spawn(move || {
                done.send(Device::open(Backend::Es30).and_then(|other| other.upload(&[7])?.get(0)))
            });
            assert_eq!(news.recv_timeout(Duration::from_secs(120)), Ok(Ok(7)));
        });
        Ok(())
    });
}
