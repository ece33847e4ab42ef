//! Buffers and views, with no kernel involved.

use std::ops::Bound;

use vitric::bytemuck::Pod;
use vitric::glam::{Mat4, Vec3};
use vitric::{Backend, Device, Error};

use crate::harness::{Outcome, Random, each_backend};

fn message<T: std::fmt::Debug>(outcome: Result<T, Error>) -> String {
    outcome.unwrap_err().to_string()
}

#[test]
fn elements_of_any_size_and_alignment_come_back() {
    fn round_trip<T: Pod + PartialEq + std::fmt::Debug>(gpu: &Device, data: [T; 3]) -> Outcome {
        let mut buffer = gpu.upload(&data)?;
        assert_eq!((buffer.len(), buffer.to_vec()?), (3, data.to_vec()));
        buffer.set(1, data[2])?;
        buffer.resize(4)?;
        assert_eq!(buffer.get(2)?, data[2]);
        assert_eq!(
            buffer.slice(1..)?.to_vec()?,
            [data[2], data[2], T::zeroed()]
        );
        assert_eq!(buffer.slice(1..3)?.start_to_vec()?.wait()?, [data[2]; 2]);
        let mut out = [T::zeroed(); 2];
        buffer.read(1, &mut out)?;
        assert_eq!(out, [data[2]; 2]);
        Ok(())
    }
    each_backend(|gpu| {
        round_trip(gpu, [(); 3])?;
        round_trip(gpu, [1u8, 2, 3])?;
        round_trip(gpu, [[1u8, 2, 3], [4, 5, 6], [7, 8, 9]])?;
        round_trip(gpu, [1.5f64, 2.5, 3.5])?;
        round_trip(gpu, [Vec3::X, Vec3::Y, Vec3::Z])?;
        round_trip(gpu, [1.0, 2.0, 3.0].map(|scale| Mat4::IDENTITY * scale))
    });
}

#[test]
fn empty_buffers_work() {
    each_backend(|gpu| {
        for mut buffer in [gpu.upload::<u32>(&[])?, gpu.zeros(0)?] {
            assert!(
                buffer.is_empty() && buffer.slice(..)?.is_empty() && buffer.to_vec()?.is_empty()
            );
            buffer.write(0, &[])?;
            buffer.read(0, &mut [])?;
            assert!(buffer.start_to_vec()?.wait()?.is_empty());
            assert_eq!(
                message(buffer.get(0)),
                "index out of bounds: the len is 0 but the index is 0"
            );
            buffer.resize(2)?;
            assert_eq!(buffer.to_vec()?, [0, 0]);
        }
        Ok(())
    });
}

#[test]
fn a_buffer_of_several_round_trips_comes_back_whole() {
    let mut random = Random(1);
    let data: Vec<u32> = (0..5_000_001).map(|_| random.bits()).collect();
    each_backend(|gpu| {
        let buffer = gpu.upload(&data)?;
        assert!(buffer.to_vec()? == data);
        assert!(buffer.slice(7..)?.to_vec()? == data[7..]);
        assert!(buffer.slice(7..)?.start_to_vec()?.wait()? == data[7..]);
        let mut middle = vec![0; data.len() - 10];
        buffer.slice(3..)?.read(4, &mut middle)?;
        assert!(middle == data[7..data.len() - 3]);
        Ok(())
    });
}

#[test]
fn writes_of_every_size_land_in_order() {
    let mut random = Random(2);
    let data: Vec<u8> = (0..(20 << 20) / 4)
        .flat_map(|_| random.bits().to_le_bytes())
        .collect();
    each_backend(|gpu| {
        let (mut buffer, mut expected) = (gpu.zeros(data.len())?, vec![0; data.len()]);
        let writes = [
            (1, data.len() - 2),
            (3, (4 << 20) + 1),
            (5, 65_537),
            (7, 65_536),
            (9, 100),
            (10, 1),
            (11, 0),
        ];
        for (offset, len) in writes {
            let part = &data[data.len() - len..];
            buffer.write(offset, part)?;
            expected[offset..][..len].copy_from_slice(part);
        }
        assert!(buffer.to_vec()? == expected);
        Ok(())
    });
}

#[test]
fn zeros_are_zero_in_memory_that_was_used_before() {
    each_backend(|gpu| {
        for len in [1, 1000, 16_385, 100_003, 1 << 20] {
            drop(gpu.upload(&vec![0xffu8; len])?);
            assert!(
                gpu.zeros::<u8>(len)?.to_vec()? == vec![0; len],
                "{len} bytes"
            );
        }
        Ok(())
    });
}

#[test]
fn resizing_keeps_what_remains_and_zeroes_the_rest() {
    each_backend(|gpu| {
        let mut buffer = gpu.upload(&[1u8, 2, 3, 4, 5])?;
        buffer.resize(2)?;
        assert_eq!(buffer.to_vec()?, [1, 2]);
        buffer.resize(70_001)?;
        let mut expected = vec![1, 2];
        expected.resize(70_001, 0);
        assert!(buffer.to_vec()? == expected);
        buffer.resize(0)?;
        assert!(buffer.is_empty());
        Ok(())
    });
}

#[test]
fn views_take_any_range_and_nest() {
    each_backend(|gpu| {
        let mut buffer = gpu.upload(&[0, 1, 2, 3, 4, 5, 6, 7])?;
        let (head, tail) = (buffer.slice(..=1)?, buffer.slice(5..)?);
        assert_eq!(
            (head.to_vec()?, tail.to_vec()?),
            (vec![0, 1], vec![5, 6, 7])
        );
        assert_eq!(
            tail.slice((Bound::Excluded(0), Bound::Unbounded))?.get(1)?,
            7
        );
        assert!(buffer.slice(8..)?.is_empty());

        let middle = buffer.slice_mut(2..7)?;
        middle.slice_mut(1..4)?.write(1, &[40, 50])?;
        middle.set(0, 20)?;
        assert_eq!(middle.len(), 5);
        assert_eq!(buffer.to_vec()?, [0, 1, 20, 3, 40, 50, 6, 7]);
        Ok(())
    });
}

#[test]
fn nothing_reaches_outside_a_view() {
    each_backend(|gpu| {
        let mut buffer = gpu.upload(&[1, 2, 3, 4, 5])?;
        let view = buffer.slice_mut(1..4)?;
        assert_eq!(
            message(view.get(3)),
            "index out of bounds: the len is 3 but the index is 3"
        );
        assert_eq!(
            message(view.set(4, 0)),
            "index out of bounds: the len is 3 but the index is 4"
        );
        assert_eq!(
            message(view.write(2, &[0, 0])),
            "range out of bounds: the len is 3 but the range is 2..4"
        );
        assert_eq!(
            message(view.read(2, &mut [0, 0])),
            "range out of bounds: the len is 3 but the range is 2..4"
        );
        assert!(matches!(
            view.read(usize::MAX, &mut [0]),
            Err(Error::RangeOutOfBounds { .. })
        ));
        assert_eq!(
            message(view.slice(..4)),
            "range out of bounds: the len is 3 but the range is 0..4"
        );
        assert_eq!(
            message(view.slice(view.len()..1)),
            "range starts at 3 but ends at 1"
        );
        assert!(matches!(
            view.slice_mut(4..),
            Err(Error::RangeOutOfBounds {
                start: 4,
                len: 3,
                ..
            })
        ));
        assert!(matches!(
            view.slice(..=usize::MAX),
            Err(Error::RangeOutOfBounds { .. })
        ));
        assert!(matches!(
            view.write(usize::MAX, &[0]),
            Err(Error::RangeOutOfBounds { .. })
        ));
        assert!(matches!(
            view.get(usize::MAX),
            Err(Error::IndexOutOfBounds { .. })
        ));
        assert_eq!(buffer.to_vec()?, [1, 2, 3, 4, 5]);
        Ok(())
    });
}

#[test]
fn too_large_a_buffer_is_an_error_that_loses_nothing() {
    each_backend(|gpu| {
        let mut buffer = gpu.upload(&[1u32, 2])?;
        let most = gpu
            .limits()
            .buffer_len()
            .min(gpu.limits().buffer_bytes() / 4);
        for len in [most + 1, usize::MAX / 4 + 1, usize::MAX] {
            let expected = format!(
                "a buffer of {len} elements ({} bytes) is too large: \
                 this device allows {most} such elements ({} bytes)",
                len as u128 * 4,
                most * 4
            );
            assert_eq!(message(gpu.zeros::<u32>(len)), expected);
            assert_eq!(message(buffer.resize(len)), expected);
        }
        assert_eq!(buffer.to_vec()?, [1, 2]);
        Ok(())
    });
}

#[test]
fn a_length_is_at_most_i32_max_even_without_bytes() {
    each_backend(|gpu| {
        let most = i32::MAX as usize;
        assert_eq!(
            gpu.zeros::<()>(most)?.slice(most - 2..)?.to_vec()?,
            [(), ()]
        );
        assert!(
            matches!(gpu.zeros::<()>(most + 1), Err(Error::TooLarge { max_len, .. }) if max_len == most)
        );
        Ok(())
    });
}

#[test]
#[cfg(target_pointer_width = "64")]
fn the_host_reports_an_allocation_that_fails() -> Outcome {
    let outcome = Device::open(Backend::Cpu)?.zeros::<[u8; 1 << 30]>(1 << 30);
    assert!(matches!(outcome, Err(Error::OutOfMemory { bytes, .. }) if bytes == 1 << 60));
    Ok(())
}
