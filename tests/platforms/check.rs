//! Runs a few kernels on each back end of each adapter, and compares them with `Cpu`. `.ci/platforms` runs it where the
//! whole suite would take too long. Its arguments are the back ends that must open; with none, none may. With
//! `bundles` among them, each has to have a binary format too.

#[path = "../../examples/common/mpm.rs"]
mod mpm;
#[path = "../../examples/mpm88/water.rs"]
mod water;

use std::cell::Cell;
use std::{env, fs, process};

use vitric::{Backend, Buffer, Bundle, Device, DeviceOptions, Error, kernel};

use water::{Water, falling_block};

#[kernel]
fn map(x: &[i32], y: &mut [i32]) {
    for i in 0..x.len() {
        y[i] = x[i] % 7 + x[i].wrapping_mul(x[i]);
    }
}

#[kernel]
fn reduce(x: &[i32]) -> i32 {
    x.iter().sum()
}

#[kernel]
fn scatter(x: &[i32], bins: &mut [f32]) {
    for i in 0..x.len() {
        bins[(x[i] & 15) as usize] += 1.0;
    }
}

#[kernel]
fn divide(x: &mut [i32], by: i32) {
    for i in 0..x.len() {
        x[i] /= by;
    }
}

/// What must be the same to the bit.
#[derive(Debug, PartialEq)]
struct Answers {
    mapped: Vec<i32>,
    sum: i32,
    bins: Vec<f32>,
    panic: String,
}

fn answers(gpu: &Device) -> Result<Answers, Error> {
    let mut random = fastrand::Rng::with_seed(8);
    let mut x = gpu.upload(&[(); 5000].map(|()| random.i32(-100_000..100_000)))?;
    let (mut mapped, mut bins) = (gpu.zeros(x.len())?, gpu.zeros(16)?);
    map(gpu, &x, &mut mapped)?;
    scatter(gpu, &x, &mut bins)?;
    let (mapped, sum, bins) = (mapped.to_vec()?, reduce(gpu, &x)?, bins.to_vec()?);
    match divide(gpu, &mut x, 0).and_then(|()| gpu.sync()) {
        Err(Error::Panic { message, .. }) => Ok(Answers {
            mapped,
            sum,
            bins,
            panic: message,
        }),
        other => panic!("dividing by zero gave {other:?}"),
    }
}

fn after_a_substep(gpu: &Device) -> Result<Vec<mpm::Particle>, Error> {
    let mut water = Water::new(gpu, &falling_block(1024))?;
    water.advance(gpu, 1)?;
    water.particles.to_vec()
}

/// Fills a cache folder and a bundle, and runs a kernel from each with compiling forbidden.
fn check_binaries(options: DeviceOptions) -> Result<(), Error> {
    let run = |options: DeviceOptions| {
        let gpu = options.open()?;
        assert_eq!(reduce(&gpu, &gpu.upload(&[3, 4])?)?, 7);
        assert_eq!(gpu.programs().cache_error(), None);
        Ok::<_, Error>(gpu)
    };
    let folder = env::temp_dir().join(format!("vitric-platforms-{}", process::id()));
    let file = folder.join("kernels.bundle");
    // SAFETY: only devices write to the folder, and the bundle comes from one.
    let loading = unsafe {
        let cached = options.clone().cache(&folder);
        run(cached.clone())?.bundle()?.add_to(&file)?;
        [cached, options.bundle(Bundle::load(&file)?)]
    };
    for options in loading {
        assert!(run(options.strict(true))?.programs().loaded() > 0);
    }
    fs::remove_dir_all(folder).expect("the folder is this program's");
    Ok(())
}

/// Leaves a device to be dropped as the thread ends.
fn leave_behind() -> Result<(), Error> {
    thread_local!(static LAST: Cell<Option<Buffer<u32>>> = const { Cell::new(None) });
    LAST.set(Some(Device::new()?.upload(&[7])?));
    Ok(())
}

fn main() -> Result<(), Error> {
    let host = Device::open(Backend::Cpu)?;
    let (expected, expected_particles) = (answers(&host)?, after_a_substep(&host)?);

    let mut required: Vec<_> = env::args().skip(1).collect();
    let needs_bundles = required.extract_if(.., |word| word == "bundles").count() > 0;
    let mut checked = Vec::new();
    for adapter in Device::adapters() {
        for &backend in adapter.backends() {
            let options = Device::options().adapter(&adapter).backend(backend);
            let gpu = options.clone().open()?;
            assert!(answers(&gpu)? == expected, "{gpu} differs from the host");
            for (found, expected) in after_a_substep(&gpu)?.iter().zip(&expected_particles) {
                assert!(
                    found.at.abs_diff_eq(expected.at, 1e-6)
                        && found.velocity.abs_diff_eq(expected.velocity, 1e-3)
                );
            }
            println!("{gpu} agrees with the host");
            if gpu.programs().has_binary_format() {
                check_binaries(options)?;
                println!("{gpu} runs from a bundle and from a cache folder");
            } else {
                assert!(!needs_bundles, "{gpu} has no binary format");
            }
            checked.push(format!("{backend:?}").to_lowercase());
        }
    }

    let best = Device::new()?;
    println!("the best device is {best}");
    best.skipped().iter().for_each(|error| println!("{error}"));
    assert!(
        required.iter().all(|backend| checked.contains(backend)),
        "of {required:?}, only {checked:?} opened"
    );
    assert_eq!(best.backend() == Backend::Cpu, required.is_empty());
    std::thread::spawn(leave_behind)
        .join()
        .expect("the thread does not panic")?;
    leave_behind()
}
