//! Writing a buffer and reading it into a new `Vec` or a slice, each beside the fastest of several raw GL paths.

use anyhow::{Result, ensure};
use vitric::bytemuck::{cast_slice, cast_slice_mut};

use crate::bench::{Bench, Case, Times};
use crate::clock::Clock;
use crate::gl::{Buffer, Gl};
use crate::{check, random};

pub const CASES: &[Case] = &[
    Case {
        name: "upload",
        kernel: None,
        peer: "raw GL",
        target: Some(1.25),
        run: upload,
    },
    Case {
        name: "read-back",
        kernel: None,
        peer: "raw GL",
        target: Some(1.25),
        run: read_back,
    },
    Case {
        name: "read-into",
        kernel: None,
        peer: "raw GL",
        target: Some(1.25),
        run: read_into,
    },
];

/// The host's copying sets the pace, so the device needs no warming.
const CLOCK: Clock = Clock::QUICK;

fn upload(bench: &Bench) -> Result<Times> {
    let (words, size) = payload(bench);
    let mut buffer = bench.gpu.zeros(words.len())?;
    let vitric = CLOCK.time(|| Ok(buffer.write(0, &words)?), || Ok(bench.gpu.sync()?))?;
    check::equal(&buffer.to_vec()?, |i| words[i])?;

    let peer = bench.peer(|gl| {
        let (first, second) = (gl.zeros::<u32>(words.len())?, gl.zeros::<u32>(words.len())?);
        let direct = CLOCK.time(|| gl.write(&first, cast_slice(&words)), || gl.finish())?;
        let pipeline = gl.pipeline(&second)?;
        let pipelined = CLOCK.time(|| pipeline.write(cast_slice(&words)), || gl.finish())?;
        [first, second]
            .iter()
            .try_for_each(|buffer| check::equal(&gl.read(buffer)?, |i| words[i]))?;
        Ok(direct.min(pipelined))
    })?;
    Ok(Times { size, vitric, peer })
}

fn read_back(bench: &Bench) -> Result<Times> {
    let (words, size) = payload(bench);
    let buffer = bench.gpu.upload(&words)?;
    check::equal(&buffer.to_vec()?, |i| words[i])?;
    let vitric = CLOCK.time(|| Ok(buffer.to_vec()?), || Ok(()))?;

    let peer = bench.peer(|gl| {
        let buffer = on_device_only(gl, &words)?;
        let (staging, pipeline) = (gl.staging_for(&buffer)?, gl.pipeline(&buffer)?);
        // The direct read comes last, as it may move the buffer.
        let paths: [&dyn Fn() -> Result<Vec<u8>>; 3] = [
            &|| pipeline.read(),
            &|| Ok(gl.read_through(&staging, &buffer)),
            &|| Ok(gl.read_directly(&buffer)),
        ];
        paths.iter().try_fold(f64::INFINITY, |best, read| {
            ensure!(
                read()? == cast_slice::<u32, u8>(&words),
                "other bytes came back"
            );
            Ok(best.min(CLOCK.time(read, || gl.finish())?))
        })
    })?;
    Ok(Times { size, vitric, peer })
}

fn read_into(bench: &Bench) -> Result<Times> {
    let (words, size) = payload(bench);
    let (buffer, mut out) = (bench.gpu.upload(&words)?, vec![0; words.len()]);
    let vitric = CLOCK.time(|| Ok(buffer.read(0, &mut out)?), || Ok(()))?;
    check::equal(&out, |i| words[i])?;

    let peer = bench.peer(|gl| {
        let buffer = on_device_only(gl, &words)?;
        let (staging, pipeline) = (gl.staging_for(&buffer)?, gl.pipeline(&buffer)?);
        let mut time = |read: &dyn Fn(&mut [u8]) -> Result<()>| -> Result<f64> {
            out.fill(0);
            let time = CLOCK.time(|| read(cast_slice_mut(&mut out)), || gl.finish())?;
            check::equal(&out, |i| words[i]).map(|()| time)
        };
        let pipelined = time(&|out| {
            pipeline.read_pieces(|at, piece| out[at..][..piece.len()].copy_from_slice(piece))
        })?;
        let staged = time(&|out| {
            gl.copy(&buffer, &staging, 0..out.len());
            gl.read_into(&staging, out);
            Ok(())
        })?;
        let direct = time(&|out| {
            gl.read_into(&buffer, out);
            Ok(())
        })?;
        Ok(pipelined.min(staged).min(direct))
    })?;
    Ok(Times { size, vitric, peer })
}

/// Contents that the device has written, so that a driver cannot answer a read from its own copy of an upload.
fn on_device_only(gl: &Gl, words: &[u32]) -> Result<Buffer> {
    let buffer = gl.zeros::<u32>(words.len())?;
    gl.copy(&gl.upload(words)?, &buffer, 0..size_of_val(words));
    gl.finish().map(|()| buffer)
}

fn payload(bench: &Bench) -> (Vec<u32>, String) {
    let mebibytes = bench.size(64, 5);
    (
        random::values(mebibytes << 18, 1, |random| random.u32(..)),
        format!("{mebibytes} MiB"),
    )
}
