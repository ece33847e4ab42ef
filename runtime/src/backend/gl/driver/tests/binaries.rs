//! Which calls reach the driver when programs come from a bundle, and what their failures leave behind.

use super::spy::{self, Fault};
use super::square;
use crate::bundle::{Binary, Driver};
use crate::launch::tests::each_of;
use crate::{Backend, Bundle, Device, Error, Programs};

fn open(backend: Backend, bundle: &Bundle, strict: bool) -> Device {
    // SAFETY: the driver made these bundles, or else they hold what it refuses at a glance.
    unsafe { Device::options().backend(backend).bundle(bundle.clone()) }
        .strict(strict)
        .open()
        .unwrap()
}

fn each_bundle(test: impl Fn(Backend, Bundle)) {
    each_of(&super::BACKENDS, |gpu| {
        gpu.warm(&[square::KERNEL])?;
        let bundle = gpu.bundle()?;
        spy::start();
        test(gpu.backend(), bundle);
        spy::stop();
        Ok(())
    });
}

fn run(gpu: &Device) -> Result<(), Error> {
    let mut y = gpu.zeros(3)?;
    square(gpu, &gpu.upload(&[2, 3, 4])?, &mut y)?;
    y.to_vec().map(|found| assert_eq!(found, [4, 9, 16]))
}

fn logged<R>(fault: Option<(usize, Fault)>, work: impl FnOnce() -> R) -> (R, Vec<&'static str>) {
    spy::with(|spy| spy.begin(fault));
    (work(), spy::with(|spy| spy.log.take().unwrap_or_default()))
}

#[test]
fn warming_asks_for_no_status_before_all_links_are_under_way() {
    each_bundle(|backend, bundle| {
        let gpu = open(backend, &Bundle::new(), false);
        let (outcome, calls) = logged(None, || gpu.warm(&[square::KERNEL, square::KERNEL]));
        let early = calls
            .iter()
            .take_while(|call| !["glGetProgramiv", "glGetShaderiv"].contains(call));
        assert_eq!(
            (
                outcome,
                early.filter(|call| **call == "glLinkProgram").count()
            ),
            (Ok(()), bundle.len())
        );
    });
}

#[test]
fn only_the_right_binaries_reach_the_driver_and_strict_mode_never_compiles() {
    type Change = fn(&mut Driver, &mut Binary);
    let cases: [(Change, bool, &str); 7] = [
        (|_, _| {}, true, ""),
        (|driver, _| driver.api.push('!'), false, "another driver"),
        (|driver, _| driver.vendor.push('!'), false, "another driver"),
        (
            |driver, _| driver.renderer.push('!'),
            false,
            "another driver",
        ),
        (
            |driver, _| driver.version.push('!'),
            false,
            "another driver",
        ),
        (|_, binary| binary.format += 1, false, "refused"),
        (
            |_, binary| binary.bytes = vec![0; binary.bytes.len()].into(),
            true,
            "refused",
        ),
    ];
    each_bundle(|backend, bundle| {
        for (change, is_offered, why) in cases {
            let gpu = open(backend, &bundle.forged(change), true);
            let (outcome, calls) = logged(None, || run(&gpu));
            assert_eq!(
                (
                    calls.contains(&"glProgramBinary"),
                    calls.contains(&"glCompileShader")
                ),
                (is_offered, false)
            );
            match outcome {
                Ok(()) if why.is_empty() => continue,
                Err(Error::NotBundled {
                    kernel: Some("square"),
                    reason,
                }) if !why.is_empty() && reason.contains(why) => {}
                other => panic!("on {gpu}, {other:?} in place of {why:?}"),
            }
            let gpu = open(backend, &bundle.forged(change), false);
            assert_eq!(run(&gpu), Ok(()));
            let programs = gpu.programs();
            assert_eq!(
                (programs.loaded(), programs.refused()),
                (0, programs.compiled() * usize::from(why == "refused"))
            );
        }
    });
}

#[test]
fn a_fault_while_loading_or_fetching_leaks_nothing_and_leaves_the_kernel_linkable() {
    each_bundle(|backend, bundle| {
        for given in [&bundle, &Bundle::new()] {
            let work = |gpu: &Device| gpu.warm(&[square::KERNEL]).and_then(|()| gpu.bundle());
            let gpu = open(backend, given, false);
            let (_, calls) = logged(None, || work(&gpu));
            for name in [
                "glCreateProgram",
                "glProgramBinary",
                "glProgramParameteri",
                "glGetProgramBinary",
            ] {
                let Some(at) = calls.iter().rposition(|call| *call == name) else {
                    continue;
                };
                let gpu = open(backend, given, false);
                let (outcome, _) = logged(Some((at, Fault::OutOfMemory)), || work(&gpu));
                assert!(
                    matches!(outcome, Err(Error::Driver { .. })),
                    "{name} on {gpu}: {outcome:?}"
                );
                let Programs {
                    loaded, compiled, ..
                } = gpu.programs();
                assert_eq!(
                    spy::with(|spy| spy.objects) as usize,
                    loaded + compiled,
                    "{name} on {gpu}"
                );
                spy::with(|spy| spy.begin(None));
                assert_eq!(
                    (work(&gpu).map(|results| results.len()), run(&gpu)),
                    (Ok(bundle.len()), Ok(()))
                );
            }
        }
    });
}
