//! Has Khronos's reference compiler read every shader of these tests, in each form that a driver may be given.
//!
//! The macros' `__verify` feature records the shaders beside this binary while it is built.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Output};
use std::{fs, io};

use vitric::{Backend, kernel};

use crate::harness::{cannot_run, record};

/// Starting the validator takes as long as many shaders, and a command line has its limits.
const BATCH: usize = 500;

/// What llvmpipe does not get.
const REMEDIES: &str = "#define SETTLE_NEGATIONS\n#define RS_ROUND_INTEGERS\n#define RS_SCALE_DIVISORS\n\
    #define RS_FENCE_MEMORY\n#define RS_STRICT_MATHS\n";

/// Each distinct shader of a kind, as the compiler wrote it, and a kernel that has it.
fn recorded(kind: &str) -> io::Result<BTreeMap<String, String>> {
    Ok(record(kind)?
        .into_iter()
        .map(|(kernel, glsl)| (glsl, kernel))
        .collect())
}

/// A task's text as the runtime completes it: as a store buffer, and if it has a target as a draw of that.
fn fragment_forms(glsl: &str) -> Vec<String> {
    const COMMON: &str = include_str!("../../runtime/src/backend/gl/fragment/glsl/common.glsl");
    const BEFORE: &str = include_str!("../../runtime/src/backend/gl/fragment/glsl/task.glsl");
    const AFTER: &str = include_str!("../../runtime/src/backend/gl/fragment/glsl/main.glsl");
    let store_buffer = if glsl.contains("rs_end") {
        "LOOP_LIMIT,RS_SAVED 0u"
    } else {
        "RS_MANY"
    };
    let target = "RS_TARGET 0,RS_SPAN 1u,RS_TEXEL_GRAINS 4u,RS_ELEMENT_GRAINS 3u,RS_ELEMENTS 2u";
    let second = if glsl.contains("rs_own(") {
        target
    } else {
        store_buffer
    };
    let form = |(version, defines): (&str, &str)| {
        let defines = defines.split(',').chain([
            "RS_FRAGMENT",
            "RS_DIGITS 3",
            "RS_PREDICATED",
            "RS_PRINTS",
            "RS_STREAMING",
        ]);
        let defines = defines.chain(glsl.contains("rs_add_totals").then_some("RS_TOTALS"));
        let defines: String = defines.map(|name| format!("#define {name}\n")).collect();
        format!("#version {version}\n{defines}{REMEDIES}{COMMON}{BEFORE}{glsl}{AFTER}")
    };
    [("300 es", store_buffer), ("330 core", second)]
        .map(form)
        .into()
}

/// The complete shaders that devices make of `glsl`.
fn forms(glsl: &str) -> Vec<String> {
    let mut forms = vec![("430 core", glsl.to_owned())];
    if !uses_double(glsl) {
        forms.push(("310 es", glsl.to_owned()));
    }
    if glsl.contains("FLOAT_ATOMICS") {
        // Only desktop drivers get this. glslang knows the same `atomicAdd` under another name, and from 450 on.
        let renamed = glsl.replace("GL_NV_shader_atomic_float", "GL_EXT_shader_atomic_float");
        forms.push(("450 core", format!("#define FLOAT_ATOMICS\n{renamed}")));
    }
    if glsl.contains("SUBGROUPS") {
        forms.push(("430 core", format!("#define SUBGROUPS\n{glsl}")));
    }
    for name in ["LOOP_LIMIT", "POOLED"]
        .into_iter()
        .filter(|name| glsl.contains(name))
    {
        forms.extend(
            forms
                .clone()
                .into_iter()
                .map(|(version, text)| (version, format!("#define {name}\n{text}"))),
        );
    }
    // They change only a few functions, so they can join a form of the others.
    forms
        .last_mut()
        .expect("there is a plain form")
        .1
        .insert_str(0, REMEDIES);
    forms
        .into_iter()
        .map(|(version, text)| format!("#version {version}\n{text}"))
        .collect()
}

fn uses_double(glsl: &str) -> bool {
    let code = glsl.lines().filter_map(|line| line.split("//").next());
    let mut words = code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.any(|word| word == "double" || word.ends_with("packDouble2x32"))
}

fn validate(folder: &Path, files: &[String]) -> io::Result<Output> {
    Command::new("glslangValidator")
        .current_dir(folder)
        .args(files)
        .output()
}

/// The validator's log, less the names of the files that it has nothing to say about.
fn complaints(verdict: &Output) -> String {
    let log = String::from_utf8_lossy(&verdict.stdout);
    let lines = Vec::from_iter(log.lines().filter(|line| !line.is_empty()));
    let files = lines.chunk_by(|_, next| !next.ends_with(".comp") && !next.ends_with(".frag"));
    files
        .filter(|said| said.len() > 1)
        .map(|said| said.join("\n") + "\n")
        .collect()
}

#[test]
fn the_reference_compiler_accepts_every_shader() -> io::Result<()> {
    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("shaders-{}", std::process::id()));
    if validate(Path::new("."), &["--version".into()])
        .is_err_and(|error| error.kind() == ErrorKind::NotFound)
    {
        cannot_run("glslangValidator is not installed");
        return Ok(());
    }

    fs::create_dir_all(&folder)?;
    let (mut shaders, mut files) = (0, Vec::new());
    for (kind, ending, forms) in [
        ("compute", "comp", forms as fn(&str) -> _),
        ("fragment", "frag", fragment_forms),
    ] {
        for (glsl, kernel) in recorded(kind)? {
            shaders += 1;
            for form in forms(&glsl) {
                let file = format!("{kernel}.{}.{ending}", files.len());
                fs::write(folder.join(&file), form)?;
                files.push(file);
            }
        }
    }
    for batch in files.chunks(BATCH) {
        let verdict = validate(&folder, batch)?;
        assert!(
            verdict.status.success(),
            "in {}:\n{}",
            folder.display(),
            complaints(&verdict)
        );
    }
    println!("{shaders} shaders in {} forms", files.len());
    fs::remove_dir_all(folder)
}

/// The numbers that follow each `start` in the text.
fn numbers_after<'a>(glsl: &'a str, start: &'a str) -> impl Iterator<Item = usize> + 'a {
    let number = |rest: &str| {
        rest.split(|letter: char| !letter.is_ascii_digit())
            .next()?
            .parse()
            .ok()
    };
    glsl.split(start)
        .skip(1)
        .map(move |rest| number(rest).expect("a size is a literal"))
}

/// The reference compiler looks at few of these.
#[test]
fn every_shader_fits_what_opengl_es_guarantees() -> io::Result<()> {
    let mut most_shared = 0;
    for (glsl, kernel) in recorded("compute")? {
        let separate = glsl
            .split_once("#ifdef POOLED")
            .and_then(|(_, rest)| rest.split_once("#else"));
        let bindings = numbers_after(separate.map_or(&glsl, |(pooled, _)| pooled), "binding = ");
        let declarations = glsl.lines().filter_map(|line| line.strip_prefix("shared "));
        let words = declarations
            .inspect(|line| assert!(!line.contains("vec") && !line.contains("double"), "{line}"));
        let shared = 4 * words
            .map(|line| numbers_after(line, "[").product::<usize>())
            .sum::<usize>();
        assert!(
            bindings.max() < Some(4) && shared <= 16 << 10,
            "`{kernel}`:\n{glsl}"
        );
        assert!(
            matches!(
                numbers_after(&glsl, "local_size_x = ").next(),
                Some(1..=128)
            ),
            "`{kernel}`:\n{glsl}"
        );
        assert!(
            matches!(
                numbers_after(&glsl, "uniform uvec4 args[").next(),
                Some(1..=128)
            ),
            "`{kernel}`:\n{glsl}"
        );
        most_shared = most_shared.max(shared);
    }
    assert!(most_shared > 16_300, "no shader comes near the limit");

    for (glsl, kernel) in recorded("fragment")? {
        let form = &fragment_forms(&glsl)[0];
        let count = |kind| {
            let uniforms = form
                .lines()
                .filter(|line| line.starts_with("uniform ") && line.contains(kind));
            uniforms
                .map(|line| numbers_after(line, "[").product::<usize>())
                .sum::<usize>()
        };
        assert!(
            (8..=224).contains(&count("vec4")) && count("sampler") <= 16,
            "`{kernel}`:\n{glsl}"
        );
    }
    Ok(())
}

/// As much as the compiler allows, beside the widest of reductions.
#[kernel]
fn statistics(x: &[u32], sums: &mut [u64]) -> u64 {
    let mut total = 0;
    #[groups]
    for (x, sum) in x.chunks_exact(3836).zip(sums) {
        let (mut tile, mut own) = ([0; 3836], 0);
        #[threads]
        for t in 0..3836 {
            tile[t] = x[t];
        }
        #[threads]
        for t in 0..3836 {
            own += u64::from(tile[3835 - t]);
        }
        *sum = own;
        total += own;
    }
    total
}

#[kernel]
fn scatter_sums(cells: &[u32], sums: &mut [f32]) {
    for i in 0..cells.len() {
        for k in 0..cells[i] as usize {
            sums[k] += 1.0;
        }
    }
}

#[test]
fn a_kernel_that_is_never_launched_is_recorded_in_all_its_forms() -> io::Result<()> {
    let shaders = recorded("compute")?;
    let own = Vec::from_iter(
        shaders
            .iter()
            .filter(|(_, kernel)| *kernel == "scatter_sums")
            .map(|(glsl, _)| forms(glsl)),
    );
    assert!(own.iter().all(|forms| forms.len() == 6));
    for task in scatter_sums::KERNEL.tasks() {
        for backend in [Backend::Gl43, Backend::Es31] {
            assert!(
                own.concat()
                    .contains(&task.glsl(backend).expect("every task has a compute shader"))
            );
        }
    }
    Ok(())
}
