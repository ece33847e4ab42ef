//! Opening devices, choosing among them, and keeping many at once.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::thread;

use vitric::{Adapter, Backend, Buffer, Device, Error, kernel};

use crate::harness::{
    Outcome, alone, each_backend, each_compute_backend, each_fragment_backend, each_gl_backend,
    empty_folder,
};

/// What `Device::new` gives in a new process with these environment variables: the device and a line for each back
/// end that it skipped, or the error.
fn choice_with(variables: &[(&str, &str)]) -> String {
    let output = alone("devices::print_the_choice")
        .env_remove("VITRIC_BACKEND")
        .env_remove("VITRIC_ADAPTER")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let stdout = String::from_utf8(output.stdout).unwrap();
    stdout
        .lines()
        .filter_map(|line| Some(line.split_once("choice: ")?.1))
        .collect::<Vec<_>>()
        .join("\n")
}

#[kernel]
fn sum(x: &[u32]) -> u32 {
    x.iter().sum()
}

#[test]
#[ignore = "other tests run it, in a process of its own"]
fn print_the_choice() {
    match Device::new() {
        Ok(gpu) => {
            assert_eq!(
                gpu.upload(&[3, 4]).and_then(|buffer| sum(&gpu, &buffer)),
                Ok(7)
            );
            println!("choice: {gpu}");
            gpu.skipped()
                .iter()
                .for_each(|error| println!("choice: {error}"));
        }
        Err(error) => println!("choice: {error}"),
    }
}

#[test]
fn the_environment_chooses_a_back_end() {
    each_backend(|gpu| {
        let setting = format!(" {:?}\t", gpu.backend()).to_uppercase();
        assert_eq!(
            choice_with(&[("VITRIC_BACKEND", &setting)]).lines().next(),
            Some(&*gpu.to_string())
        );
        Ok(())
    });
    assert_eq!(choice_with(&[("VITRIC_BACKEND", " ")]), choice_with(&[]));
    assert_eq!(
        choice_with(&[("VITRIC_BACKEND", "vulkan")]),
        "VITRIC_BACKEND is \"vulkan\", which names no back end; the choices are gl43, es31, gl33, es30, cpu"
    );
}

#[test]
fn adapters_are_listed_and_chosen() {
    let adapters = Device::adapters();
    each_gl_backend(|gpu| {
        let describes = |adapter: &Adapter| {
            adapter.backends().contains(&gpu.backend()) && gpu.to_string().contains(adapter.name())
        };
        assert!(adapters.iter().any(describes), "{adapters:?}");
        Ok(())
    });
    for adapter in &adapters {
        assert!(adapter.is_software() || !adapter.name().contains("llvmpipe"));
        let gpu = Device::options()
            .adapter(adapter)
            .backend(adapter.backends()[0])
            .open()
            .unwrap();
        assert!(
            gpu.to_string().contains(adapter.name()),
            "{gpu} is not on {adapter}"
        );
        for setting in [
            adapter.index().to_string(),
            adapter.name()[1..].to_uppercase(),
        ] {
            assert_eq!(
                choice_with(&[("VITRIC_ADAPTER", &setting)]).lines().next(),
                Some(&*gpu.to_string())
            );
        }
    }
    let refusal = choice_with(&[("VITRIC_ADAPTER", "99")]);
    assert!(
        refusal.starts_with("VITRIC_ADAPTER is \"99\", "),
        "{refusal}"
    );
    assert!(
        adapters
            .iter()
            .all(|adapter| refusal.contains(&adapter.to_string())),
        "{refusal}"
    );
    assert_eq!(
        choice_with(&[("VITRIC_ADAPTER", "99"), ("VITRIC_BACKEND", "cpu")]),
        "Cpu (the host)"
    );
}

#[test]
fn any_gl_back_end_comes_before_the_host() {
    each_compute_backend(|_| {
        let choice = choice_with(&[]);
        assert!(
            choice.starts_with("Gl43 (") || choice.starts_with("Es31 ("),
            "{choice}"
        );
        Ok(())
    });
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_driver_the_host_is_chosen_and_says_how_to_get_one() {
    // A library that does not load stands for a missing one.
    let directory = empty_folder("no-egl");
    let directory = directory.to_str().unwrap();
    for name in ["libEGL.so.1", "libEGL.so"] {
        std::fs::write(format!("{directory}/{name}"), "").unwrap();
    }
    for variable in [
        ("LD_LIBRARY_PATH", directory),
        ("__EGL_VENDOR_LIBRARY_FILENAMES", ""),
    ] {
        let choice = choice_with(&[variable]);
        assert!(
            choice.starts_with("Cpu (the host)\nGl43 did not open: "),
            "{choice}"
        );
        assert!(
            choice.contains("\nEs31 did not open: ") && choice.contains("libegl1 libgl1-mesa-dri"),
            "{choice}"
        );
        assert!(
            choice_with(&[variable, ("VITRIC_BACKEND", "es31")]).starts_with("Es31 did not open: ")
        );
    }
}

#[test]
fn a_driver_without_compute_shaders_gets_fragment_shaders() {
    each_fragment_backend(|gpu| {
        if !gpu.to_string().contains("llvmpipe") {
            return Ok(());
        }
        let desktop = if gpu.backend() == Backend::Gl33 {
            "3.3"
        } else {
            "2.1"
        };
        let choice = choice_with(&[
            ("MESA_GL_VERSION_OVERRIDE", desktop),
            ("MESA_GLES_VERSION_OVERRIDE", "3.0"),
        ]);
        assert!(
            choice.starts_with(&format!("{gpu}\nGl43 did not open: ")),
            "{choice}"
        );
        assert!(choice.contains("\nEs31 did not open: "), "{choice}");
        Ok(())
    });
}

#[test]
fn limits_meet_the_specifications_and_can_be_listed() {
    each_compute_backend(|gpu| {
        let limits = gpu.limits();
        assert!(limits.buffer_bytes() >= 16 << 20 && limits.shared_bytes() >= Some(16 << 10));
        assert!(limits.storage_blocks() >= Some(4) && limits.group_size() >= Some(128));
        assert!(
            limits
                .groups()
                .unwrap()
                .iter()
                .all(|&count| count >= 65_535)
        );
        let row = format!(
            "storage blocks in a task     {}\n",
            limits.storage_blocks().unwrap()
        );
        assert!(limits.to_string().contains(&row), "{limits}");
        Ok(())
    });
    assert_eq!(
        Device::open(Backend::Cpu)
            .unwrap()
            .limits()
            .storage_blocks(),
        None
    );
}

#[test]
fn devices_share_a_thread_and_drop_in_any_order() {
    let buffers = RefCell::new(Vec::new());
    for _ in 0..3 {
        // Each buffer outlives every handle to its device.
        each_backend(|gpu| {
            let value = buffers.borrow().len();
            buffers
                .borrow_mut()
                .push((value as u32, gpu.upload(&[value as u32])?));
            Ok(())
        });
    }
    let mut buffers = buffers.into_inner();
    while !buffers.is_empty() {
        for (value, buffer) in &mut buffers {
            assert_eq!(buffer.get(0), Ok(*value));
            *value += 100;
            buffer.set(0, *value).unwrap();
        }
        buffers.remove(buffers.len() / 2);
    }
}

#[test]
fn many_threads_have_devices_at_once() {
    thread::scope(|scope| {
        for value in 0..8 {
            scope.spawn(move || {
                each_backend(|gpu| {
                    for _ in 0..20 {
                        assert_eq!(gpu.upload(&[value; 100])?.to_vec()?, [value; 100]);
                    }
                    Ok(())
                })
            });
        }
    });
}

#[test]
#[cfg_attr(windows, ignore = "there the driver has let go of the thread by then")]
fn buffers_work_and_drop_in_thread_local_destructors() {
    struct Kept(Vec<Buffer<u32>>);
    impl Drop for Kept {
        fn drop(&mut self) {
            self.0
                .iter()
                .for_each(|buffer| assert_eq!(buffer.get(0), Ok(7)));
        }
    }
    thread_local!(static KEPT: RefCell<Kept> = const { RefCell::new(Kept(Vec::new())) });

    let keep = |gpu: &Device| -> Outcome {
        let buffer = gpu.upload(&[7])?;
        KEPT.with_borrow_mut(|kept| kept.0.push(buffer));
        Ok(())
    };
    thread::spawn(move || each_backend(keep)).join().unwrap();
}

#[test]
fn errors_cross_threads() {
    let too_large = Device::open(Backend::Cpu).unwrap().zeros::<u8>(usize::MAX);
    let error: Box<dyn std::error::Error + Send + Sync> = too_large.unwrap_err().into();
    let error = thread::spawn(move || error.downcast::<Error>().unwrap())
        .join()
        .unwrap();
    assert!(matches!(
        *error,
        Error::TooLarge {
            len: usize::MAX,
            ..
        }
    ));
}

#[kernel]
fn clear_first(count: usize, x: &mut [u32]) {
    x[..count].fill(0);
}

#[kernel]
fn invert(x: &mut [u32]) {
    x.iter_mut().for_each(|x| *x = 1 / *x);
}

#[test]
#[ignore = "another test runs it, in a process of its own"]
fn panic_and_leave() -> Outcome {
    // One that the host foresees, one that only the device finds, and one that is delivered.
    let [a, b, c] = [(); 3].map(|()| Device::new().unwrap());
    clear_first(&a, 2, &mut a.zeros(1)?)?;
    invert(&b, &mut b.zeros(1)?)?;
    drop(b.start_sync());
    invert(&c, &mut c.zeros(1)?)?;
    assert!(c.sync().is_err());
    Ok(())
}

#[test]
fn a_panic_that_nobody_waits_for_is_printed() {
    each_backend(|gpu| {
        let output = alone("devices::panic_and_leave")
            .env("VITRIC_BACKEND", format!("{:?}", gpu.backend()))
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        let lines = Vec::from_iter(
            stderr
                .lines()
                .filter(|line| line.starts_with("vitric: no call waited")),
        );
        let [b, a] = lines[..] else {
            panic!("{output:?}")
        };
        assert!(
            output.status.success() && a.contains("`clear_first` panicked at "),
            "{output:?}"
        );
        assert!(
            b.contains("`invert` panicked") && b.ends_with("attempt to divide by zero"),
            "{b}"
        );
        Ok(())
    });
}

/// What must stay on its thread does not compile elsewhere, and all else may go.
#[test]
fn only_what_holds_no_device_is_send() {
    struct Probe<T: ?Sized>(PhantomData<T>);
    trait Otherwise {
        const IS_SEND: bool = false;
        const IS_SYNC: bool = false;
    }
    impl<T: ?Sized> Otherwise for Probe<T> {}
    impl<T: ?Sized + Send> Probe<T> {
        const IS_SEND: bool = true;
    }
    impl<T: ?Sized + Sync> Probe<T> {
        const IS_SYNC: bool = true;
    }
    macro_rules! all_are {
        ($expected:expr; $($ty:ty),*) => {
            $(assert_eq!([Probe::<$ty>::IS_SEND, Probe::<$ty>::IS_SYNC], [$expected; 2], stringify!($ty));)*
        };
    }
    use vitric::grid::{Field, Grid, List};
    use vitric::{DeviceOptions, GlBuffer, Kernel, Limits, Pending, Profile, View};
    all_are!(false; Device, Buffer<u32>, View<u32>, GlBuffer<'_>, Pending<u32>, Field<f32, 2>, List<u32>);
    all_are!(true; Error, Backend, DeviceOptions, Limits, Kernel, Profile, Grid<2>);
}
