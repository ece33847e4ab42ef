//! Buffers that are split over several storage blocks: with a lowered limit, and at their real sizes.
#![allow(clippy::needless_range_loop, reason = "kernels loop over indices")]

use std::fmt::Debug;
use std::time::Instant;

use vitric::bytemuck::{Pod, cast_slice_mut};
use vitric::glam::Vec3;
use vitric::slices::{scan, sort_by_key};
use vitric::{Device, DeviceOptions, Error, View, device, fetch_add, kernel};

use crate::compare::assert_same;
use crate::harness::{Outcome, Random, cannot_run, each_compute_backend};

const BLOCK: usize = 1024;

/// These tests set their own blocks, of which most need more than are guaranteed. `small_devices` splits within four.
fn each_device(options: DeviceOptions, test: impl Fn(&Device) -> Outcome) {
    each_compute_backend(|gpu| {
        let gpu = options
            .clone()
            .backend(gpu.backend())
            .extensions(!gpu.limits().extensions().is_empty())
            .open()?;
        test(&gpu).and_then(|()| gpu.sync())
    });
}

/// Eight blocks of 1 KiB.
fn small() -> DeviceOptions {
    Device::options().storage_blocks(8).block_bytes(BLOCK)
}

fn noise<T: Pod>(len: usize) -> Vec<T> {
    let (mut random, mut elements) = (Random(len as u64), vec![T::zeroed(); len]);
    cast_slice_mut::<T, u8>(&mut elements).fill_with(|| random.bits() as u8);
    elements
}

/// Small whole numbers, whose sums are exact in any order.
fn digits<T: From<u8>>(len: usize) -> Vec<T> {
    noise::<u8>(len)
        .into_iter()
        .map(|byte| T::from(1 + byte % 9))
        .collect()
}

/// Asserts that `kernel` does as `cpu` with views of split buffers, and leaves what lies around them alone.
fn assert_as_cpu<A: Pod, B: Pod + Debug, R: PartialEq + Debug>(
    block_bytes: usize,
    kernel: impl Fn(&Device, &View<A>, &mut View<B>) -> Result<R, Error>,
    cpu: impl Fn(&[A], &mut [B]) -> R,
    (input, before): (&[A], &[B]),
) {
    assert!(
        size_of_val(input) > block_bytes && size_of_val(before) > block_bytes,
        "both have to be split"
    );
    each_device(Device::options().block_bytes(block_bytes), |gpu| {
        // The output starts in a later part.
        let lead = block_bytes / size_of::<B>() + 3;
        let mut right = [&vec![before[1]; lead], before, &before[..2]].concat();
        let (a, mut b) = (
            gpu.upload(&[&input[..1], input].concat())?,
            gpu.upload(&right)?,
        );
        let range = lead..lead + before.len();
        assert_eq!(
            kernel(gpu, a.slice(1..)?, b.slice_mut(range.clone())?)?,
            cpu(input, &mut right[range])
        );
        assert_same(&b.to_vec()?, &right);
        Ok(())
    });
}

#[test]
fn the_host_reads_writes_and_resizes_across_seams() {
    fn against_a_vec<T: Pod + Debug>(gpu: &Device) -> Outcome {
        let (per_block, mut random) = (BLOCK / size_of::<T>(), Random(1));
        let mut right = noise::<T>(3 * per_block + 1);
        let mut buffer = gpu.upload(&right)?;
        let lens = [
            per_block,
            per_block + 1,
            5 * per_block,
            2 * per_block,
            0,
            3 * per_block - 1,
            5,
            4 * per_block + 1,
        ];
        for len in lens {
            buffer.resize(len)?;
            right.resize(len, T::zeroed());
            assert_same(&buffer.to_vec()?, &right);
            assert_same(&gpu.zeros(len)?.to_vec()?, &vec![T::zeroed(); len]);
            for _ in 0..8 {
                let [a, b] = [(); 2].map(|()| random.bits() as usize % (len + 1));
                let (range, data) = (a.min(b)..a.max(b), noise(a.abs_diff(b)));
                let earlier = buffer.slice(range.clone())?.start_to_vec()?;
                buffer.slice_mut(range.start..)?.write(0, &data)?;
                assert_same(&earlier.wait()?, &right[range.clone()]);
                right[range.clone()].copy_from_slice(&data);
                assert_same(
                    &buffer.slice(range.start / 2..)?.to_vec()?,
                    &right[range.start / 2..],
                );
            }
        }
        right.reverse();
        (0..right.len()).try_for_each(|i| buffer.set(i, right[i]))?;
        assert_same(
            &Result::<Vec<_>, _>::from_iter((0..right.len()).map(|i| buffer.get(i)))?,
            &right,
        );
        assert!(
            buffer
                .slice(right.len()..)?
                .start_to_vec()?
                .wait()?
                .is_empty()
        );
        Ok(())
    }
    each_device(small(), |gpu| {
        against_a_vec::<u8>(gpu)?;
        against_a_vec::<[u8; 3]>(gpu)?;
        against_a_vec::<[u8; 7]>(gpu)?;
        against_a_vec::<u32>(gpu)?;
        against_a_vec::<[u32; 3]>(gpu)?;
        against_a_vec::<[u64; 25]>(gpu)
    });
}

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    for i in 0..y.len() {
        y[i] += a * x[i];
    }
}

#[test]
fn one_kernel_takes_views_in_any_parts() {
    let (x, len) = (digits::<f32>(1536), 1536);
    each_device(small().profile(true), |gpu| {
        let (mut right, mut y, x_there) = (x.clone(), gpu.upload(&x)?, gpu.upload(&x)?);
        // Whole parts, inside one, over a seam, up to the end, and nothing.
        let cases = [
            (0, 256, 256),
            (300, 1100, 100),
            (255, 0, 2),
            (0, 511, 2),
            (512, 768, 768),
            (len, len, 0),
        ];
        for (from, to, count) in cases.repeat(2) {
            saxpy(
                gpu,
                2.0,
                x_there.slice(from..from + count)?,
                y.slice_mut(to..to + count)?,
            )?;
            saxpy::cpu(2.0, &x[from..from + count], &mut right[to..to + count]);
            assert_same(&y.to_vec()?, &right);
        }
        Ok(())
    });
}

#[device(pod)]
#[derive(Debug)]
struct Body {
    id: u64,
    at: Vec3,
    x: [i16; 2],
}

#[test]
fn structs_and_wide_scalars_are_loaded_and_stored() {
    // The buffers are named like a field, and like a parameter of the shader's own functions.
    #[kernel]
    fn shift(a: &[Vec3], x: &mut [Body]) -> u64 {
        let mut total = 0;
        for i in 0..x.len() {
            let from = a[a[i].x as usize * 20];
            x[i].at = from + a[a.len() - 1 - i];
            x[i].id = x[i].id.rotate_left(7) ^ 5;
            x[i].x[i % 2] = from.y as i16;
            total ^= x[i].id;
        }
        total
    }
    let points = Vec::from_iter(digits::<f32>(600).chunks(3).map(Vec3::from_slice));
    assert_as_cpu(BLOCK, shift, shift::cpu, (&points, &noise(100)));
}

#[test]
fn bytes_are_loaded_and_stored_in_runs_and_alone() {
    #[kernel]
    fn smear(a: &[u8], pixels: &mut [[u8; 3]]) {
        for i in 0..pixels.len() {
            pixels[i] = [a[i], a[i + 1], a[2 * i] ^ pixels[i][2]];
        }
        for i in 0..pixels.len() / 2 {
            pixels[2 * i][1] = a[i];
        }
    }
    assert_as_cpu(BLOCK, smear, smear::cpu, (&noise(1401), &noise(700)));
}

#[device(pod)]
#[derive(Debug)]
struct Tally {
    count: u64,
    least: i32,
    most: u32,
    bits: u32,
    narrow: [u16; 2],
}

#[test]
fn atomics_reach_every_part() {
    #[kernel]
    fn tally(a: &[u32], bins: &mut [Tally]) {
        for &word in a {
            let bin = &mut bins[word as usize % bins.len()];
            bin.count = bin.count.wrapping_add(u64::from(word));
            bin.least = bin.least.min(word as i32);
            bin.most = bin.most.max(word);
            bin.bits ^= word;
            bin.narrow[1] = bin.narrow[1].wrapping_add(word as u16);
        }
    }
    #[kernel]
    fn deposit(a: &[u32], sums: &mut [f32]) {
        for &word in a {
            sums[word as usize % sums.len()] += 0.5;
        }
    }
    assert_as_cpu(BLOCK, tally, tally::cpu, (&noise(500), &noise(100)));
    assert_as_cpu(BLOCK, deposit, deposit::cpu, (&noise(500), &digits(300)));
    // Enough for each group to update a copy of its own.
    assert_as_cpu(BLOCK, deposit, deposit::cpu, (&noise(2500), &digits(260)));
}

#[test]
fn old_values_last_writers_and_counts_from_the_device_use_split_scratch() {
    #[kernel]
    fn last_of_each(a: &[u32], out: &mut [i32]) -> usize {
        let (mut odd, mut count) = (vec![0; a.len()], 0);
        let mut visits = vec![0i32; out.len()];
        for &word in a {
            if word % 2 == 1 {
                odd[fetch_add(&mut count, 1)] = word;
            }
        }
        for i in 0..a.len() {
            out[a[i] as usize % out.len()] = i as i32;
        }
        for i in 0..count {
            visits[odd[i] as usize % out.len()] -= 1000;
        }
        for i in 0..out.len() {
            out[i] += visits[i];
        }
        count
    }
    assert_as_cpu(
        BLOCK,
        last_of_each,
        last_of_each::cpu,
        (&noise(700), &digits(400)),
    );
}

#[test]
fn tiles_are_filled_from_several_parts() {
    #[kernel]
    fn product(both: &[f32], c: &mut [f32]) {
        let n = both.len() / 80;
        let (a, b) = both.split_at(n * 40);
        for i in 0..n {
            for j in 0..n {
                for k in 0..40 {
                    c[i * n + j] += a[i * 40 + k] * b[k * n + j];
                }
            }
        }
    }
    #[kernel]
    fn transpose(a: &[u32], out: &mut [u32]) {
        let height = a.len() / 45;
        for y in 0..height {
            for x in 0..45 {
                out[x * height + y] = a[y * 45 + x];
            }
        }
    }
    assert_as_cpu(
        16 * BLOCK,
        product,
        product::cpu,
        (&digits(80 * 70), &digits(70 * 70)),
    );
    assert_as_cpu(
        16 * BLOCK,
        transpose,
        transpose::cpu,
        (&noise(45 * 131), &noise(45 * 131)),
    );
}

#[kernel]
fn sums_by_key(a: &[u32], out: &mut [u32]) -> u32 {
    let mut keys: Vec<u32> = a.iter().map(|word| word % 256).collect();
    let mut values = a.to_vec();
    sort_by_key(&mut keys, &mut values, 8);
    scan(&values, out, 0, |a, b| a ^ b)
}

#[test]
fn sort_and_scan_work_on_split_buffers() {
    assert_as_cpu(
        16 * BLOCK,
        sums_by_key,
        sums_by_key::cpu,
        (&noise(5000), &noise(5000)),
    );
}

#[kernel]
fn combine(a: &[u32], b: &[u32], c: &[u32], d: &[u32], out: &mut [u32]) {
    for i in 0..out.len() {
        out[i] = a[i] ^ b[i] ^ c[i] ^ d[i];
    }
}

#[test]
fn views_of_split_buffers_are_pooled_if_they_fit_one_block() {
    let words = noise::<u32>(700);
    each_device(small().storage_blocks(4), |gpu| {
        let (from, mut to, mut right) = (gpu.upload(&words)?, gpu.upload(&words)?, words.clone());
        let [a, b, c, d] = [0, 240, 500, 600].map(|start| from.slice(start..start + 40));
        combine(gpu, a?, b?, c?, d?, to.slice_mut(490..530)?)?;
        combine::cpu(
            &words,
            &words[240..],
            &words[500..],
            &words[600..],
            &mut right[490..530],
        );
        let refusal = combine(gpu, &from, &from, &from, &from, &mut to).unwrap_err();
        assert!(
            refusal
                .to_string()
                .contains("too large to share one (14000 bytes, where 1024 fit)"),
            "{refusal}"
        );
        assert_same(&to.to_vec()?, &right);
        Ok(())
    });
}

#[test]
fn a_panic_comes_with_a_read_of_several_parts() {
    each_device(small(), |gpu| {
        let (x, mut y) = (gpu.zeros(599)?, gpu.zeros(600)?);
        saxpy(gpu, 1.0, &x, &mut y)?;
        assert!(matches!(y.start_to_vec()?.wait(), Err(Error::Panic { .. })));
        saxpy(gpu, 1.0, &x, &mut y)?;
        assert!(matches!(y.to_vec(), Err(Error::Panic { .. })));
        Ok(())
    });
}

#[test]
fn a_buffer_ends_at_what_a_task_can_bind() {
    each_device(small(), |gpu| {
        assert_eq!(
            (gpu.limits().block_bytes(), gpu.limits().buffer_bytes()),
            (Some(BLOCK), 7 * BLOCK)
        );
        let words = noise::<u32>(7 * BLOCK / 4);
        let mut buffer = gpu.upload(&words)?;
        assert_eq!(
            buffer.resize(1793).unwrap_err().to_string(),
            "a buffer of 1793 elements (7172 bytes) is too large: this device allows 1792 such elements (7168 bytes)"
        );
        assert_same(&buffer.to_vec()?, &words);
        assert_eq!(checksum(gpu, &buffer)?, checksum::cpu(&words));
        // Parts hold whole elements.
        assert!(matches!(
            gpu.zeros::<Vec3>(449),
            Err(Error::TooLarge { max_len: 448, .. })
        ));
        assert!(matches!(
            gpu.zeros::<[u8; 101]>(11),
            Err(Error::TooLarge { max_len: 10, .. })
        ));
        assert!(matches!(
            gpu.zeros::<[u8; 1025]>(1),
            Err(Error::TooLarge { max_len: 0, .. })
        ));
        Ok(())
    });
    each_device(small().block_bytes(0), |gpu| {
        assert_eq!(gpu.limits().block_bytes(), Some(256));
        Ok(())
    });
}

#[test]
fn what_cannot_be_bound_at_once_is_refused_by_name() {
    #[kernel]
    fn reverse(scratch_len: usize, from: &[u32], to: &mut [u32], started: &mut [u32]) {
        started[0] = 1;
        let mut between = vec![0; scratch_len];
        for i in 0..scratch_len {
            between[i] = from[i % from.len()];
        }
        for i in 0..to.len() {
            to[i] = from[from.len() - 1 - i] + between[i % scratch_len];
        }
    }
    each_device(small(), |gpu| {
        let (from, mut to, mut started) = (gpu.zeros(1024)?, gpu.zeros(1000)?, gpu.zeros(1)?);
        let refusal = reverse(gpu, 1, &from, &mut to, &mut started)
            .unwrap_err()
            .to_string();
        let cause = "cannot bind `from`, `to` at once (8096 bytes, where at most 7168 fit): \
                     the elements lie in 8 storage blocks, and 7 are left for them; call it on shorter views";
        assert!(
            refusal.starts_with("the task of kernel `reverse` at ") && refusal.ends_with(cause),
            "{refusal}"
        );
        assert_eq!(started.get(0)?, 0);

        let refusal = reverse(gpu, 800, &from, to.slice_mut(..9)?, &mut started).unwrap_err();
        let Error::CannotBind {
            parameters,
            bytes: 7296,
            max_bytes: 7168,
            ..
        } = refusal
        else {
            panic!("{refusal}")
        };
        assert_eq!(*parameters, ["from", "between"]);
        let refusal = reverse(gpu, 1793, &from, to.slice_mut(..9)?, &mut started);
        assert!(matches!(
            refusal,
            Err(Error::TooLarge { max_len: 1792, .. })
        ));
        reverse(gpu, 512, &from, to.slice_mut(..9)?, &mut started)
    });
}

#[kernel]
fn number(x: &mut [u32]) {
    for i in 0..x.len() {
        x[i] += i as u32;
    }
}

#[kernel]
fn checksum(x: &[u32]) -> u64 {
    x.iter().map(|&word| u64::from(word)).sum()
}

/// Fills a buffer of `len` words on the device, and grows it.
fn assert_holds(gpu: &Device, len: usize) -> Outcome {
    let mut buffer = gpu.zeros(len)?;
    number(gpu, &mut buffer)?;
    buffer.resize(len + 1000)?;
    assert_eq!(checksum(gpu, &buffer)?, len as u64 * (len as u64 - 1) / 2);
    let per_block = gpu.limits().block_bytes().expect("a GPU has blocks") / 4;
    for seam in (per_block..len).step_by(per_block) {
        let around = seam - 500..len.min(seam + 500);
        assert!(
            buffer
                .slice(around.clone())?
                .to_vec()?
                .into_iter()
                .eq(around.map(|i| i as u32))
        );
    }
    assert_eq!(
        buffer.slice(len - 1..len + 1)?.to_vec()?,
        [len as u32 - 1, 0]
    );
    Ok(())
}

/// That is twice a block of llvmpipe.
#[test]
fn a_buffer_holds_256_mib() {
    each_compute_backend(|gpu| {
        if gpu.limits().buffer_bytes() > 256 << 20 {
            return assert_holds(gpu, 64 << 20);
        }
        cannot_run("this device has no room for 256 MiB");
        Ok(())
    });
}

#[kernel]
fn spread(points: &mut [Vec3]) {
    for i in 0..points.len() {
        points[i] += Vec3::new((i >> 16) as f32, (i & 0xffff) as f32, 1.0);
    }
}

#[kernel]
fn misplaced(points: &[Vec3]) -> usize {
    points
        .iter()
        .enumerate()
        .filter(|(i, at)| ((at.x as usize) << 16) + at.y as usize != *i || at.z != 1.0)
        .count()
}

#[kernel]
fn paint(pixels: &mut [[u8; 3]]) {
    for i in 0..pixels.len() {
        pixels[i] = [i as u8, (i >> 8) as u8, pixels[i][2] + (i >> 24) as u8];
    }
}

#[test]
#[ignore = "it needs a GPU with 24 GiB, and 16 GiB on the host"]
#[cfg(target_pointer_width = "64")]
fn a_buffer_holds_6_gib() {
    const BYTES: usize = 6 << 30;
    each_compute_backend(|gpu| {
        assert_holds(gpu, BYTES / 4)?;

        // Half as many, as a sort binds four buffers at once.
        let (len, run) = (BYTES / 8, BYTES / 8 / 256);
        let (mut words, mut sums) = (gpu.zeros(len)?, gpu.zeros(len)?);
        number(gpu, &mut words)?;
        sums_by_key(gpu, &words, &mut sums)?;
        for i in (0..len - 1).step_by(len / 100 - 1) {
            assert_eq!(
                sums.get(i)? ^ sums.get(i + 1)?,
                (i % run * 256 + i / run) as u32
            );
        }
        drop((words, sums));

        let mut points = gpu.zeros(BYTES / 12)?;
        spread(gpu, &mut points)?;
        assert_eq!(
            (misplaced(gpu, &points)?, points.get(BYTES / 12 - 1)?),
            (0, Vec3::new(8191.0, 65_535.0, 1.0))
        );
        drop(points);

        // Bytes have addresses of 32 bits, so these take two calls.
        let (mut pixels, most) = (gpu.zeros((BYTES - 6) / 3)?, u32::MAX as usize / 3);
        let refusal = paint(gpu, &mut pixels).unwrap_err();
        assert!(
            matches!(refusal, Error::CannotBind { bytes, max_bytes: 0xffff_ffff, .. } if bytes == BYTES - 6)
        );
        paint(gpu, pixels.slice_mut(..most)?)?;
        paint(gpu, pixels.slice_mut(most..)?)?;
        for view in pixels.start_to_vec()?.wait()?.chunks(most) {
            assert!(
                (0..view.len())
                    .rev()
                    .step_by(101)
                    .all(|i| view[i] == [i as u8, (i >> 8) as u8, (i >> 24) as u8])
            );
        }
        drop(pixels);

        for bytes in [1 << 30, BYTES] {
            let (x, mut y) = (gpu.upload(&[1.0].repeat(bytes / 4))?, gpu.zeros(bytes / 4)?);
            let mut time = |rounds| {
                let start = Instant::now();
                (0..rounds).try_for_each(|_| saxpy(gpu, 2.0, &x, &mut y))?;
                gpu.sync()
                    .map(|()| start.elapsed().as_secs_f64() / f64::from(rounds))
            };
            let seconds = time(5).and_then(|_| time(20))?;
            println!(
                "saxpy on {} GiB: {:.3} ms for each GiB",
                bytes >> 30,
                1e3 * seconds / (bytes >> 30) as f64
            );
            assert_eq!(
                [y.get(0)?, y.get(bytes / 8)?, y.get(bytes / 4 - 1)?],
                [50.0; 3]
            );
        }
        Ok(())
    });
}
