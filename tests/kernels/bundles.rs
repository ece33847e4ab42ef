//! Warming, bundles and their files, the cache folder and strict mode.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use vitric::grid::{Field, Grid};
use vitric::slices::sort_by_key;
use vitric::{Backend, Bundle, Device, DeviceOptions, Error, Kernel, kernel};

use crate::harness::{
    Outcome, alone, cannot_run, draws_fragments, each_compute_backend, each_gl_backend, each_of,
    empty_folder, skips_long_tests,
};

#[kernel]
fn spread(first: usize, step: i32, x: &[u32], y: &mut [u32]) {
    #[independent]
    for i in 0..x.len() {
        y[(first as i32 + step * i as i32) as usize] = x[i];
    }
}

#[kernel]
fn strided(step: usize, x: &[u32], y: &mut [u32]) {
    for i in 0..x.len() {
        y[step * i] = 100 / x[i];
    }
}

/// It has more buffers than four blocks, and each kind of update.
#[kernel]
fn tally(x: &[u32], counts: &mut [u32], sums: &mut [f32], peaks: &mut [i32], products: &mut [u32]) {
    for i in 0..x.len() {
        let bin = x[i] as usize % 2;
        counts[bin] += 1;
        sums[bin] += x[i] as f32;
        peaks[bin] = peaks[bin].max(x[i] as i32);
        products[bin] *= x[i];
    }
}

#[kernel]
fn halvings(x: &[u32], out: &mut [u8]) {
    for i in 0..x.len() {
        let (mut left, mut steps) = (x[i], 0u8);
        while left > 1 {
            (left, steps) = (left / 2, steps + 1);
        }
        out[i] = steps;
        if left == 0 {
            println!("{i} is zero");
        }
    }
}

#[kernel]
fn total(x: &[u32]) -> u32 {
    x.iter().sum()
}

#[kernel]
fn fill(field: &mut Field<u32, 2>) {
    for c in field.cells() {
        field[c] = 7;
    }
}

#[kernel]
fn sort(keys: &mut [u32], values: &mut [u32]) {
    sort_by_key(keys, values, 4);
}

const MIX: [&Kernel; 6] = [
    spread::KERNEL,
    strided::KERNEL,
    tally::KERNEL,
    halvings::KERNEL,
    total::KERNEL,
    fill::KERNEL,
];

fn run_mix(gpu: &Device) -> Outcome {
    let x = gpu.upload(&[5, 2, 25, 4])?;
    for (first, step) in [(0, 1), (3, -1)] {
        let (mut y, mut expected) = (gpu.zeros(4)?, [0; 4]);
        spread(gpu, first, step, &x, &mut y)?;
        spread::cpu(first, step, &[5, 2, 25, 4], &mut expected);
        assert_eq!(y.to_vec()?, expected);
    }
    // Fragment shaders draw these in order, out of order, and as points.
    for step in [1, 2, 100] {
        let mut y = gpu.zeros(400)?;
        strided(gpu, step, &x, &mut y)?;
        assert_eq!(
            Vec::from_iter(y.to_vec()?.into_iter().step_by(step).take(4)),
            [20, 50, 4, 25]
        );
    }
    let panic = strided(gpu, 1, &gpu.zeros(1)?, &mut gpu.zeros(1)?).and_then(|()| gpu.sync());
    assert!(matches!(panic, Err(Error::Panic { .. })), "{panic:?}");

    let (mut counts, mut sums, mut peaks, mut products) = (
        gpu.zeros(2)?,
        gpu.zeros(2)?,
        gpu.zeros(2)?,
        gpu.upload(&[1, 1])?,
    );
    tally(gpu, &x, &mut counts, &mut sums, &mut peaks, &mut products)?;
    assert_eq!(
        (counts.to_vec()?, sums.to_vec()?),
        (vec![2, 2], vec![6.0, 30.0])
    );
    assert_eq!(
        (peaks.to_vec()?, products.to_vec()?),
        (vec![4, 25], vec![8, 125])
    );

    let mut steps = gpu.zeros(4)?;
    halvings(gpu, &x, &mut steps)?;
    steps.resize(5)?;
    steps.set(4, 9)?;
    assert_eq!(
        (steps.to_vec()?, total(gpu, &x)?),
        (vec![2, 1, 4, 2, 9], 36)
    );

    let mut field = Field::new(gpu, Grid::new([5, 3]))?;
    fill(gpu, &mut field)?;
    assert_eq!(field[[4, 2]], 7);
    Ok(())
}

fn like(gpu: &Device) -> DeviceOptions {
    crate::harness::options(gpu.backend())
}

fn strictly(options: DeviceOptions, bundle: &Bundle) -> Result<Device, Error> {
    // SAFETY: every bundle here comes from a device.
    unsafe { options.bundle(Bundle::from_bytes(&bundle.to_bytes())?) }
        .strict(true)
        .open()
}

fn cached(options: DeviceOptions, folder: &Path) -> Result<Device, Error> {
    // SAFETY: the folder is the test's own, and nothing in it is given a new checksum.
    unsafe { options.cache(folder) }.open()
}

/// A name for a cache folder. The build's folders will not do, as a umask may have opened them to a group.
fn cache_folder(test: &str) -> PathBuf {
    let folder = env::temp_dir().join(format!("vitric-{test}-{}", std::process::id()));
    _ = fs::remove_dir_all(&folder);
    folder
}

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect()
}

/// Runs a kernel, and returns how many programs were loaded and compiled.
fn count(gpu: &Device) -> Result<(usize, usize), Error> {
    assert_eq!(total(gpu, &gpu.upload(&[3, 4])?)?, 7);
    Ok((gpu.programs().loaded(), gpu.programs().compiled()))
}

#[test]
fn what_is_warmed_runs_strictly_whatever_its_arguments() {
    if skips_long_tests() {
        return;
    }
    let check = |options: DeviceOptions| {
        let (gpu, mut kernels) = (options.clone().open()?, MIX.to_vec());
        kernels.extend((!draws_fragments(&gpu)).then_some(sort::KERNEL));
        gpu.warm(&kernels)?;
        let strict = strictly(options, &gpu.bundle()?)?;
        run_mix(&strict)?;
        if !draws_fragments(&gpu) {
            let mut values = strict.upload(&[0, 1, 2])?;
            sort(&strict, &mut strict.upload(&[9, 3, 5])?, &mut values)?;
            assert_eq!(values.to_vec()?, [1, 2, 0]);
        }
        assert_eq!(strict.programs().compiled(), 0);
        Ok(())
    };
    each_gl_backend(|gpu| check(like(gpu)));
    each_of(&[Backend::Es31, Backend::Es30], |gpu| {
        check(like(gpu).storage_blocks(4).check_independence(true))
    });
}

#[test]
fn a_launch_after_warming_links_nothing() {
    each_gl_backend(|gpu| {
        gpu.warm(&[total::KERNEL])?;
        let compiled = gpu.programs().compiled();
        assert!(compiled > 0);
        assert_eq!(count(gpu)?, (0, compiled));
        Ok(())
    });
}

#[test]
fn a_trial_run_bundles_split_variants_and_the_passes_that_it_did_not_take() {
    each_compute_backend(|gpu| {
        let options = like(gpu).block_bytes(1024);
        let long_total = |gpu: &Device| total(gpu, &gpu.upload(&[1; 600])?);
        let trial = options.clone().open()?;
        trial.warm(&[total::KERNEL])?;
        let refusal = long_total(&strictly(options.clone(), &trial.bundle()?)?);
        assert!(
            matches!(
                refusal,
                Err(Error::NotBundled {
                    kernel: Some("total"),
                    ..
                })
            ),
            "{refusal:?}"
        );
        long_total(&trial)?;
        assert_eq!(long_total(&strictly(options, &trial.bundle()?)?)?, 600);
        Ok(())
    });
    each_gl_backend(|gpu| {
        strided(gpu, 1, &gpu.upload(&[1, 2])?, &mut gpu.zeros(2)?)?;
        let strict = strictly(like(gpu), &gpu.bundle()?)?;
        let mut y = strict.zeros(101)?;
        strided(&strict, 100, &strict.upload(&[1, 2])?, &mut y)?;
        assert_eq!(y.get(100)?, 50);
        Ok(())
    });
}

#[test]
fn strict_mode_names_the_kernel_and_the_reason() {
    each_gl_backend(|gpu| {
        let message = count(&strictly(like(gpu), &Bundle::new())?)
            .unwrap_err()
            .to_string();
        assert!(
            message.contains("`total`") && message.contains("no bundle"),
            "{message}"
        );
        gpu.warm(&[total::KERNEL])?;
        let strict = strictly(like(gpu), &gpu.bundle()?)?;
        let message = strict
            .warm(&[total::KERNEL, strided::KERNEL])
            .unwrap_err()
            .to_string();
        assert!(
            message.contains("`strided`") && message.contains("no such shader"),
            "{message}"
        );
        assert_eq!(count(&strict)?.1, 0);
        Ok(())
    });
}

#[test]
fn the_host_makes_no_bundle() -> Outcome {
    let refusal = Device::open(Backend::Cpu)?.bundle().unwrap_err();
    assert!(
        matches!(refusal, Error::NoBinaryFormat { .. }) && refusal.to_string().contains("Cpu"),
        "{refusal}"
    );
    Ok(())
}

#[test]
fn the_cache_folder_fills_itself_and_mends_damage() {
    each_gl_backend(|gpu| {
        let folder = cache_folder("cache");
        let (_, all) = count(&cached(like(gpu), &folder)?)?;
        assert_eq!(count(&cached(like(gpu).strict(true), &folder)?)?, (all, 0));
        let damages: [fn(&mut Vec<u8>); 3] = [
            Vec::clear,
            |bytes| bytes.truncate(100),
            |bytes| bytes[200] ^= 1,
        ];
        for damage in damages {
            for file in files(&folder) {
                let mut bytes = fs::read(&file).unwrap();
                damage(&mut bytes);
                fs::write(file, bytes).unwrap();
            }
            assert_eq!(count(&cached(like(gpu), &folder)?)?, (0, all));
        }
        assert_eq!(
            (count(&cached(like(gpu), &folder)?)?, files(&folder).len()),
            ((all, 0), all)
        );

        let blocked = cached(like(gpu), &files(&folder)[0].join("below a file"))?;
        assert_eq!(count(&blocked)?, (0, all));
        assert!(matches!(
            blocked.programs().cache_error(),
            Some(Error::Io { .. })
        ));

        let full = cached(like(gpu).cache_bytes(0), &folder)?;
        full.warm(&[spread::KERNEL])?;
        assert_eq!(
            (files(&folder), full.programs().cache_error()),
            (vec![], None)
        );
        fs::remove_dir(folder).unwrap();
        Ok(())
    });
}

#[test]
fn a_write_that_fails_leaves_what_was_there() {
    let folder = empty_folder("failures");
    let notes = folder.join("notes");
    fs::write(&notes, "no bundle").unwrap();
    assert!(matches!(
        Bundle::new().add_to(&notes),
        Err(Error::InvalidBundle { .. })
    ));
    for path in [folder.clone(), folder.join("no/such/folder")] {
        assert!(matches!(Bundle::new().save(&path), Err(Error::Io { .. })));
        assert!(matches!(Bundle::load(&path), Err(Error::Io { .. })));
    }
    assert_eq!(fs::read_to_string(notes).unwrap(), "no bundle");
}

fn spawn(test: &str, configure: impl FnOnce(&mut Command) -> &mut Command) -> Child {
    configure(alone(&format!("bundles::{test}")).stdout(Stdio::piped()))
        .spawn()
        .unwrap()
}

fn output(child: Child) -> String {
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "other tests run it, in a process of its own"]
fn report() -> Outcome {
    let gpu = Device::new()?;
    let outcome = count(&gpu).map_err(|error| error.to_string());
    println!("{outcome:?}\n{}\n{:?}", gpu.programs(), gpu.bundle());
    Ok(())
}

#[test]
fn the_environment_sets_a_cache_that_processes_share() {
    each_of(&[Backend::Gl43, Backend::Es30], |gpu| {
        let (folder, backend) = (cache_folder("environment"), format!("{:?}", gpu.backend()));
        let start = |strict, mesa_is_off| {
            let variables = [
                ("VITRIC_BACKEND", &*backend),
                ("VITRIC_STRICT", strict),
                ("MESA_SHADER_CACHE_DISABLE", mesa_is_off),
            ];
            spawn("report", |command| {
                command.env("VITRIC_CACHE", &folder).envs(variables)
            })
        };
        assert!(output(start("1", "false")).contains("kernel `total` needs a shader compiled"));
        for child in [start("0", "false"), start("0", "false")] {
            assert!(output(child).contains("Ok(("));
        }
        let (_, all) = count(&Device::open(gpu.backend())?)?;
        assert!(all > 0 && output(start("1", "false")).contains(&format!("Ok(({all}, 0))")));

        if gpu.to_string().contains("llvmpipe") {
            let (lenient, strict) = (output(start("0", "true")), output(start("1", "true")));
            assert!(
                lenient.contains(&format!("Ok((0, {all}))")) && lenient.contains("NoBinaryFormat"),
                "{lenient}"
            );
            assert!(
                strict.contains("strict mode forbids: the driver has no binary format"),
                "{strict}"
            );
        } else {
            cannot_run("only Mesa can be made to have no binary format");
        }
        fs::remove_dir_all(&folder).unwrap();
        Ok(())
    });
}

#[cfg(unix)]
#[test]
fn a_cache_folder_that_others_can_write_is_not_used_and_the_user_is_told() {
    use std::os::unix::fs::PermissionsExt;

    each_of(&[Backend::Gl43], |gpu| {
        let folder = cache_folder("open");
        let (_, all) = count(&cached(like(gpu), &folder)?)?;
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
        let why = format!(
            "{} can be written by",
            folder.canonicalize().unwrap().display()
        );
        let refusal = count(&cached(like(gpu).strict(true), &folder)?).unwrap_err();
        assert!(refusal.to_string().contains(&why), "{refusal}");

        let mut report = alone("bundles::report");
        report
            .env("VITRIC_BACKEND", "gl43")
            .env("VITRIC_CACHE", &folder);
        let output = report.output().unwrap();
        let [out, errors] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        assert!(
            out.contains(&format!("Ok((0, {all}))")) && out.contains(&why),
            "{out}"
        );
        assert_eq!(errors.matches(&why).count(), 1, "{errors}");
        fs::remove_dir_all(folder).unwrap();
        Ok(())
    });
}

#[test]
#[ignore = "another test runs it, in processes of their own"]
fn write_often() -> Outcome {
    let Some(own) = env::var_os("BUNDLE_TO_WRITE").map(PathBuf::from) else {
        return Ok(());
    };
    let bundle = Bundle::load(&own)?;
    for round in 0..20 {
        bundle.add_to(own.with_file_name(format!("added-{round}")))?;
        bundle.save(own.with_file_name("saved"))?;
    }
    Ok(())
}

#[test]
fn processes_that_write_one_file_neither_tear_it_nor_lose_programs() {
    each_of(&[Backend::Gl43], |gpu| {
        let (folder, mut all, mut parts) = (empty_folder("processes"), Bundle::new(), Vec::new());
        for kernel in &MIX[..4] {
            let own = like(gpu).open()?;
            own.warm(&[kernel])?;
            let part = own.bundle()?;
            part.save(folder.join(kernel.name()))?;
            all.merge(part.clone());
            parts.push(part);
        }
        parts[0].save(folder.join("saved"))?;
        let start = |kernel: &&Kernel| {
            spawn("write_often", |command| {
                command.env("BUNDLE_TO_WRITE", folder.join(kernel.name()))
            })
        };
        let mut writers = Vec::from_iter(MIX[..4].iter().map(start));
        while writers
            .iter_mut()
            .any(|writer| writer.try_wait().unwrap().is_none())
        {
            assert!(parts.contains(&Bundle::load(folder.join("saved"))?));
        }
        writers.into_iter().for_each(|writer| drop(output(writer)));
        for round in 0..20 {
            assert_eq!(Bundle::load(folder.join(format!("added-{round}")))?, all);
        }
        assert!(
            files(&folder)
                .iter()
                .all(|file| file.extension().is_none_or(|ending| ending != "tmp"))
        );
        Ok(())
    });
}
