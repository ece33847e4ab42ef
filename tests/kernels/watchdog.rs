//! Work that a lowered limit on time cuts into pieces. The runtime's own tests count those pieces and their flushes.

use std::time::Duration;

use vitric::{Device, kernel};

use crate::harness::{Outcome, Random, each_gl_backend, options};

/// Runs `test` with a device as it is, and one that may take only 100 µs at a time.
fn each_pair(test: impl Fn(&Device, &Device) -> Outcome) {
    each_gl_backend(|gpu| {
        let limit = Duration::from_micros(100);
        let hasty = options(gpu.backend()).watchdog(limit).open()?;
        assert_eq!(hasty.limits().watchdog(), Some(limit));
        test(gpu, &hasty)
    });
}

#[test]
fn a_float_sum_keeps_its_bits_however_it_is_cut() {
    #[kernel]
    fn scale_and_sum(x: &[f32], y: &mut [f32]) -> f32 {
        let mut sum = 0.0;
        for i in 0..y.len() {
            y[i] = 2.0 * x[i];
            sum += x[i];
        }
        sum
    }
    let mut random = Random(1);
    let x = Vec::from_iter((0..50_001).map(|_| random.between(-1.0, 1.0)));
    let doubled = Vec::from_iter(x.iter().map(|x| 2.0 * x));
    each_pair(|gpu, hasty| {
        let mut sums = Vec::new();
        for device in [gpu, hasty] {
            let mut y = device.zeros(x.len())?;
            sums.push(scale_and_sum(device, &device.upload(&x)?, &mut y)?.to_bits());
            assert!(y.to_vec()? == doubled);
        }
        assert_eq!(sums[0], sums[1]);
        Ok(())
    });
}

#[test]
fn a_histogram_with_a_count_from_the_device_is_cut() {
    #[kernel]
    fn count(keys: &[u32], bins: &mut [u32]) {
        for i in 0..keys[0] as usize {
            bins[keys[i] as usize % 16] += 1;
        }
    }
    let mut random = Random(2);
    let mut keys = Vec::from_iter((0..30_000).map(|_| random.bits()));
    keys[0] = 29_001;
    let mut expected = [0; 16];
    count::cpu(&keys, &mut expected);
    each_pair(|_, hasty| {
        let mut bins = hasty.zeros(16)?;
        count(hasty, &hasty.upload(&keys)?, &mut bins)?;
        assert_eq!(bins.to_vec()?, expected);
        Ok(())
    });
}
