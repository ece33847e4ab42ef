//! That the lax driver is lax, and that Vitric gives it only what the specifications define.

use std::io::{ErrorKind, Write};
use std::process::{Command, Stdio};

use vitric::{Backend, Device, Error, kernel};

use super::{SOURCES, each_lax_driver, on_lax_driver};
use crate::harness::{
    Outcome, cannot_run, each_compute_backend, each_fragment_backend, each_gl_backend, each_of,
};

fn unknown_driver() -> vitric::DeviceOptions {
    Device::options().guarantees_only(true)
}

#[kernel]
fn convert_and_divide(n: &[u32], x: &mut [[f32; 2]]) {
    for i in 0..n.len() {
        x[i] = [n[i] as f32, x[i][0] / x[i][1]];
    }
}

#[test]
fn without_the_remedies_the_results_are_wrong() {
    each_gl_backend(|like| {
        let gives = |right: [f32; 2]| {
            move |gpu: &Device| {
                let mut x = gpu.upload(&[[2f32.powi(127); 2]])?;
                convert_and_divide(gpu, &gpu.upload(&[16_777_219])?, &mut x)?;
                assert_eq!(x.get(0)?, right);
                Ok(())
            }
        };
        on_lax_driver(like, unknown_driver(), gives([16_777_220.0, 1.0]))?;
        // Vitric knows it by its name, and does without the remedies there.
        if like.to_string().contains("llvmpipe") {
            let trusting = Device::options().guarantees_only(false);
            on_lax_driver(like, trusting, gives([16_777_218.0, 0.0]))?;
        }
        Ok(())
    });
}

#[test]
fn a_denormal_divisor_gives_the_quotient_or_counts_as_zero() {
    each_lax_driver(|gpu| {
        let tiny = f32::MIN_POSITIVE;
        let pairs = [
            [1.0, 2.0],
            [tiny, 1024.0],
            [-tiny, 8_388_608.0],
            [0.0, 64.0],
        ];
        let pairs = pairs.map(|[a, shrinks]| [a, tiny / shrinks]);
        let mut x = gpu.upload(&pairs)?;
        convert_and_divide(gpu, &gpu.upload(&[0; 4])?, &mut x)?;
        let found = Vec::from_iter(x.to_vec()?.iter().map(|[_, quotient]| quotient.to_string()));
        let exact = pairs.map(|[a, b]| (a / b).to_string());
        let flushed = pairs.map(|[a, _]| (a / 0.0).to_string());
        assert!(found == exact || found == flushed, "{found:?}");
        Ok(())
    });
}

/// Its records fill every layer of the store buffer.
#[kernel]
fn survey(keys: &[u32], counts: &mut [u32], rows: &mut [[u32; 7]]) -> (u32, u32, f32) {
    let (mut sum, mut most, mut halves) = (0, 0, 0.0);
    for &key in keys {
        counts[key as usize % 5] += 1;
        rows[key as usize] = [key, 1, 2, 3, key + 4, 5, key + 6];
        sum += key;
        most = most.max(key);
        halves += 0.5;
    }
    (sum, most, halves)
}

fn surveys(gpu: &Device) -> Outcome {
    let keys = Vec::from_iter((0..1000).map(|k| k * 7 % 1000));
    let (mut right_counts, mut right_rows) = (vec![0; 5], vec![[0; 7]; 1000]);
    let right = survey::cpu(&keys, &mut right_counts, &mut right_rows);
    let (mut counts, mut rows) = (gpu.zeros(5)?, gpu.zeros(1000)?);
    assert_eq!(
        survey(gpu, &gpu.upload(&keys)?, &mut counts, &mut rows)?,
        right
    );
    assert_eq!(
        (counts.to_vec()?, rows.to_vec()?),
        (right_counts, right_rows)
    );
    match survey(gpu, &gpu.upload(&[3, 1234])?, &mut counts, &mut rows) {
        Err(Error::Panic { message, .. }) => assert!(message.ends_with("is 1234"), "{message}"),
        other => panic!("{other:?}"),
    }
    Ok(())
}

/// The shaders that the lax driver got last, as a driver sees them after its preprocessor, with no white space.
fn preprocessed(stage: &str) -> Option<Vec<String>> {
    let preprocess = |source: String| {
        let started = Command::new("glslangValidator")
            .args(["--stdin", "-S", stage, "-E"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn();
        if started
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::NotFound)
        {
            cannot_run("glslangValidator is not installed");
            return None;
        }
        let mut validator = started.unwrap();
        validator
            .stdin
            .take()
            .unwrap()
            .write_all(source.as_bytes())
            .unwrap();
        let output = validator.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
        Some(
            String::from_utf8(output.stdout)
                .unwrap()
                .split_whitespace()
                .collect(),
        )
    };
    SOURCES.take().into_iter().map(preprocess).collect()
}

#[test]
fn a_store_buffer_is_drawn_with_256_bits_a_pixel() {
    each_fragment_backend(|like| on_lax_driver(like, unknown_driver(), surveys));
}

#[test]
fn glsl_330_gets_no_precision_for_samplers() {
    each_of(&[Backend::Gl33], |like| {
        on_lax_driver(like, unknown_driver(), |gpu| {
            gpu.upload(&[1u8; 3])?.resize(99)
        })?;
        for shader in preprocessed("frag").unwrap_or_default() {
            assert!(!shader.contains("precision"), "{shader}");
        }
        Ok(())
    });
}

#[test]
fn a_fragment_shader_that_computes_with_floats_calls_isnan() {
    each_of(&[Backend::Es30], |like| {
        on_lax_driver(like, unknown_driver(), surveys)?;
        let Some(mut shaders) = preprocessed("frag") else {
            return Ok(());
        };
        shaders.retain(|shader| shader.contains("voiditerate(") || shader.contains("rs_merged("));
        assert!(shaders.len() > 1);
        for shader in shaders {
            // ANGLE drops a function that nothing calls.
            let (before, main) = shader.split_once("voidrs_main()").unwrap();
            assert!(before.contains("rs_fragment(){if(isnan("), "{shader}");
            assert!(main.contains("rs_fragment()"), "{shader}");
        }
        Ok(())
    });
}

#[kernel]
fn total(x: &[u32]) -> u32 {
    x.iter().sum()
}

#[test]
fn every_barrier_has_a_fence_and_the_last_group_a_coherent_state() {
    each_compute_backend(|like| {
        on_lax_driver(like, unknown_driver(), |gpu| {
            assert_eq!(total(gpu, &gpu.upload(&vec![3; 50_000])?)?, 150_000);
            Ok(())
        })?;
        let Some(shaders) = preprocessed("comp") else {
            return Ok(());
        };
        // The barrier after which a group counts itself out has no memory to order.
        let all = shaders.concat().replace("rs_main();barrier();", "");
        let barriers = all.matches("barrier();").count() - all.matches("rs_barrier();").count();
        assert!(barriers > 0, "{all}");
        assert_eq!(
            all.matches("memoryBarrierShared();barrier();").count(),
            barriers
        );
        let gathers = shaders
            .iter()
            .find(|shader| shader.contains("memoryBarrierBuffer();"));
        let (declarations, _) = gathers.unwrap().split_once("{uintstate[];}").unwrap();
        assert!(
            declarations
                .rsplit(';')
                .next()
                .unwrap()
                .contains("coherent"),
            "{declarations}"
        );
        Ok(())
    });
}
