//! Whatever state the program has set, kernels give the right answers and leave it as it was.

use glow::HasContext;
use glutin::context::GlProfile;
use glutin::prelude::*;
use vitric::{Backend, Device, DeviceOptions, kernel};

use super::program::{Program, each_program};
use super::{assert_says, ramp};
use crate::harness::{Outcome, each_gl_backend};

/// A map, a scatter, a blend, a reduction, and a loop whose length only the device knows.
#[kernel]
fn shuffle(x: &mut [f32], picks: &[u32], bins: &mut [f32], out: &mut [u32]) -> u32 {
    let mut count = 0;
    for i in 0..picks.len() {
        x[i] += 1.0;
        count += picks[i] % 2;
    }
    for i in 0..picks.len() {
        bins[picks[i] as usize % 3] += x[i];
    }
    for i in 0..count {
        out[picks[i as usize] as usize] = i;
    }
    count
}

/// Makes every kind of call, and has `look` follow each.
fn exercise(program: &Program, options: DeviceOptions, look: impl Fn()) -> Outcome {
    fn after<T>(look: &impl Fn(), outcome: Result<T, vitric::Error>) -> T {
        look();
        outcome.unwrap()
    }
    let look = &look;
    let gpu = &after(look, program.adopt(options.profile(true)));
    let (picks, mut x) = (
        Vec::from_iter((0..20_000).map(|i| i * 7 % 500)),
        vec![0.0; 20_000],
    );
    let (mut bins, mut out) = ([0.0; 3], [0; 500]);
    let count = shuffle::cpu(&mut x, &picks, &mut bins, &mut out);

    let (mut x, picks) = (
        after(look, gpu.zeros(20_000)),
        after(look, gpu.upload(&picks)),
    );
    let (mut sums, mut places) = (gpu.zeros(3)?, gpu.zeros(499)?);
    after(look, places.resize(500));
    after(look, places.set(1, 0));
    assert_eq!(
        after(look, shuffle(gpu, &mut x, &picks, &mut sums, &mut places)),
        count
    );
    let pending = after(look, places.start_to_vec());
    assert_eq!(
        (after(look, sums.to_vec()), after(look, pending.wait())),
        (bins.into(), out.into())
    );

    let name = after(look, places.gl_buffer()).name();
    let mut copy = gpu.zeros::<u32>(498)?;
    after(look, copy.copy_from_gl_buffer(name, 4));
    assert_eq!(copy.to_vec()?, out[1..499]);
    assert!(!after(look, gpu.take_profile()).timings().is_empty());
    Ok(())
}

const SWITCHES: [u32; 5] = [
    glow::BLEND,
    glow::CULL_FACE,
    glow::DITHER,
    glow::RASTERIZER_DISCARD,
    glow::SCISSOR_TEST,
];
const DESKTOP_SWITCHES: [u32; 4] = [
    glow::COLOR_LOGIC_OP,
    glow::POLYGON_SMOOTH,
    glow::CLIP_DISTANCE0,
    glow::CLIP_DISTANCE7,
];
const ALPHA_TEST: u32 = 0x0BC0;
/// Targets with several binding points, and the parameters of a point.
const INDEXED: [[u32; 4]; 3] = [
    [
        glow::SHADER_STORAGE_BUFFER,
        glow::SHADER_STORAGE_BUFFER_BINDING,
        glow::SHADER_STORAGE_BUFFER_START,
        glow::SHADER_STORAGE_BUFFER_SIZE,
    ],
    [
        glow::UNIFORM_BUFFER,
        glow::UNIFORM_BUFFER_BINDING,
        glow::UNIFORM_BUFFER_START,
        glow::UNIFORM_BUFFER_SIZE,
    ],
    [
        glow::ATOMIC_COUNTER_BUFFER,
        glow::ATOMIC_COUNTER_BUFFER_BINDING,
        glow::ATOMIC_COUNTER_BUFFER_START,
        glow::ATOMIC_COUNTER_BUFFER_SIZE,
    ],
];

fn make_a_mess(program: &Program, profile: GlProfile) {
    let gl = &program.gl;
    program.start_row(3);
    program.use_shaders(
        "void main() { gl_Position = vec4(0.0); }",
        "out vec4 it; void main() { it = vec4(0.0); }",
    );
    // SAFETY: the context is current, and nothing is drawn or copied.
    unsafe {
        for unit in (0..16).chain([5]) {
            gl.active_texture(glow::TEXTURE0 + unit);
            gl.bind_texture(glow::TEXTURE_2D, gl.create_texture().ok());
            gl.bind_texture(glow::TEXTURE_2D_ARRAY, gl.create_texture().ok());
            gl.bind_sampler(unit, gl.create_sampler().ok());
        }
        for target in [
            glow::COPY_READ_BUFFER,
            glow::COPY_WRITE_BUFFER,
            glow::PIXEL_PACK_BUFFER,
            glow::PIXEL_UNPACK_BUFFER,
        ] {
            program.buffer(target, &[0; 4]);
        }
        if matches!(program.backend, Backend::Gl43 | Backend::Es31) {
            let storage = program.buffer(glow::DISPATCH_INDIRECT_BUFFER, &[0; 1024]);
            gl.bind_buffer_base(glow::SHADER_STORAGE_BUFFER, 0, Some(storage));
            gl.bind_buffer_range(glow::SHADER_STORAGE_BUFFER, 2, Some(storage), 256, 64);
            program.buffer(glow::SHADER_STORAGE_BUFFER, &[0; 4]);
            for [target, ..] in &INDEXED[1..] {
                gl.bind_buffer_range(*target, 0, Some(storage), 512, 32);
                program.buffer(*target, &[0; 4]);
            }
        }
        gl.bind_framebuffer(glow::READ_FRAMEBUFFER, gl.create_framebuffer().ok());
        SWITCHES.into_iter().for_each(|switch| gl.enable(switch));
        gl.cull_face(glow::FRONT_AND_BACK);
        gl.scissor(0, 0, 1, 1);
        gl.depth_func(glow::NEVER);
        gl.depth_mask(false);
        gl.depth_range_f32(0.75, 0.5);
        gl.blend_func_separate(glow::ZERO, glow::SRC_ALPHA, glow::DST_COLOR, glow::ZERO);
        gl.blend_equation_separate(glow::MIN, glow::FUNC_SUBTRACT);
        gl.color_mask(false, true, false, true);
        for parameter in [
            glow::PACK_SKIP_PIXELS,
            glow::PACK_ROW_LENGTH,
            glow::UNPACK_SKIP_ROWS,
            glow::UNPACK_ROW_LENGTH,
        ] {
            gl.pixel_store_i32(parameter, 3);
        }
        gl.pixel_store_i32(glow::PACK_ALIGNMENT, 8);
        if program.is_desktop() {
            DESKTOP_SWITCHES
                .into_iter()
                .for_each(|switch| gl.enable(switch));
            gl.polygon_mode(glow::FRONT_AND_BACK, glow::LINE);
            gl.pixel_store_i32(glow::PACK_SWAP_BYTES, 1);
            gl.pixel_store_i32(glow::UNPACK_SWAP_BYTES, 1);
            if gl
                .supported_extensions()
                .contains("GL_ARB_query_buffer_object")
            {
                program.buffer(glow::QUERY_BUFFER, &[0; 4]);
            }
        }
        if program.is_desktop() && profile == GlProfile::Compatibility {
            gl.enable(ALPHA_TEST);
            gl.polygon_mode(glow::BACK, glow::POINT);
        }
        assert_eq!(gl.get_error(), glow::NO_ERROR);
    }
}

/// The value of every parameter that the context has, found by trying all numbers.
struct Survey(Vec<u32>);

impl Survey {
    fn of(gl: &glow::Context) -> Self {
        const CHANGING: [u32; 5] = [glow::TIMESTAMP, 0x8FBB, 0x9049, 0x904A, 0x904B];
        let numbers = (0x0B00..0x0E00)
            .chain(0x2A00..0x3008)
            .chain(0x8000..0x9400)
            .filter(|number| !CHANGING.contains(number));
        // SAFETY: the context is current, and no parameter has so many values.
        Self(Vec::from_iter(numbers.filter(|&number| unsafe {
            gl.get_parameter_i32_slice(number, &mut [0; 1024]);
            gl.get_error() == glow::NO_ERROR
        })))
    }

    fn take(&self, program: &Program) -> Vec<(u32, [i64; 4])> {
        let gl = &program.gl;
        // SAFETY: as above.
        unsafe {
            assert_eq!(gl.get_error(), glow::NO_ERROR, "Vitric left an error");
            let get = |parameter| {
                let mut values = [0; 1024];
                gl.get_parameter_i32_slice(parameter, &mut values);
                (
                    parameter,
                    [0, 1, 2, 3].map(|index| i64::from(values[index])),
                )
            };
            let mut all = Vec::from_iter(self.0.iter().map(|number| get(*number)));
            let active = gl.get_parameter_i32(glow::ACTIVE_TEXTURE) as u32;
            for unit in (glow::TEXTURE0..glow::TEXTURE16).chain([active]) {
                gl.active_texture(unit);
                all.extend(
                    [
                        glow::TEXTURE_BINDING_2D,
                        glow::TEXTURE_BINDING_2D_ARRAY,
                        glow::SAMPLER_BINDING,
                    ]
                    .map(get),
                );
            }
            if matches!(program.backend, Backend::Gl43 | Backend::Es31) {
                for ([_, parameters @ ..], points) in INDEXED.into_iter().zip([8, 1, 1]) {
                    for point in 0..points {
                        let [name, start, size] = parameters
                            .map(|parameter| gl.get_parameter_indexed_i64(parameter, point));
                        all.push((parameters[0], [name, start, size, point.into()]));
                    }
                }
            }
            all
        }
    }
}

#[test]
fn any_state_gives_the_right_answers_and_stays_as_it_was() {
    each_gl_backend(|like| {
        for (profile, is_messy) in [
            (GlProfile::Core, false),
            (GlProfile::Core, true),
            (GlProfile::Compatibility, true),
        ] {
            let program = &Program::like(like, profile);
            let camera = program.texture(
                glow::TEXTURE_2D,
                [1, 3],
                (glow::RGBA8, glow::RGBA),
                &[[1; 4], [2; 4], [3; 4]].concat(),
            );
            if is_messy {
                make_a_mess(program, profile);
            }
            let survey = Survey::of(&program.gl);
            let found = survey.take(program);
            assert!(
                found.len() > 200,
                "the survey has only {} values",
                found.len()
            );
            let look = || {
                survey
                    .take(program)
                    .iter()
                    .zip(&found)
                    .for_each(|(now, was)| assert_eq!(now, was, "{:#06x}", now.0))
            };
            // With its guarantees only, a device also has its work prove that it ended.
            let is_least = profile == GlProfile::Compatibility;
            exercise(program, Device::options().guarantees_only(is_least), look)?;
            let mut frame = program.adopt(Device::options())?.zeros::<u32>(3)?;
            frame.copy_from_gl_texture(
                glow::TEXTURE_2D,
                camera,
                [1, 3],
                glow::RGBA,
                glow::UNSIGNED_BYTE,
            )?;
            assert_eq!(frame.to_vec()?, [1, 2, 3].map(|n| n * 0x0101_0101));
            look();
        }
        Ok(())
    });
}

#[test]
fn the_programs_own_mistakes_are_not_held_against_the_device() {
    each_program(|program, gpu| {
        let mut x = gpu.zeros(2)?;
        // SAFETY: the context is current, and refuses this.
        unsafe { program.gl.enable(1) };
        ramp(gpu, 3.0, &mut x)?;
        assert_eq!(x.to_vec()?, [0.0, 3.0]);
        Ok(())
    });
}

#[test]
fn a_buffer_that_the_program_has_bound_can_be_resized() {
    each_program(|program, gpu| {
        let mut x = gpu.upload(&[4, 5])?;
        let (gl, name) = (&program.gl, x.gl_buffer()?.name());
        // SAFETY: the context is current.
        unsafe { gl.bind_buffer(glow::COPY_READ_BUFFER, Some(name)) };
        x.resize(3)?;
        // SAFETY: likewise.
        assert_eq!(
            unsafe {
                (
                    gl.get_parameter_buffer(glow::COPY_READ_BUFFER),
                    gl.is_buffer(name),
                )
            },
            (None, false)
        );
        assert_eq!(x.to_vec()?, [4, 5, 0]);
        Ok(())
    });
}

#[test]
fn a_device_does_nothing_while_another_context_is_current() {
    each_program(|program, gpu| {
        let (mut x, dropped) = (gpu.upload(&[1.0, 2.0])?, gpu.zeros::<u32>(1)?);
        let name = dropped.gl_buffer()?.name();
        let other = Program::like(gpu, GlProfile::Core);
        let names = [(); 9].map(|()| other.buffer(glow::ARRAY_BUFFER, &[0; 4]));
        assert_says(ramp(gpu, 5.0, &mut x), "is not current");
        drop(dropped);
        // SAFETY: that context is current.
        assert!(
            names
                .into_iter()
                .all(|name| unsafe { other.gl.is_buffer(name) })
        );

        drop(other);
        program.context.make_current_surfaceless().unwrap();
        gpu.sync()?;
        // SAFETY: the context is current.
        assert!(!unsafe { program.gl.is_buffer(name) });
        assert_eq!(x.to_vec()?, [1.0, 2.0]);
        Ok(())
    });
}

#[test]
fn a_device_with_its_own_context_leaves_the_programs_current() {
    each_program(|program, adopted| {
        let own = Device::open(adopted.backend())?;
        let (mut x, mut y) = (own.zeros(2)?, adopted.zeros(2)?);
        ramp(&own, 1.0, &mut x)?;
        ramp(adopted, 2.0, &mut y)?;
        assert_eq!((x.to_vec()?, y.to_vec()?), (vec![0.0, 1.0], vec![0.0, 2.0]));
        drop((own, x));
        assert!(program.context.is_current());
        Ok(())
    });
}

#[test]
fn the_best_back_end_is_taken_unless_one_is_chosen() {
    each_program(|program, _| {
        let (version, gl) = (program.gl.version(), || program.gl.clone());
        let best = match (version.is_embedded, (version.major, version.minor)) {
            (true, (3, 0)) => Backend::Es30,
            (true, _) => Backend::Es31,
            (false, version) if version < (4, 3) => Backend::Gl33,
            (false, _) => Backend::Gl43,
        };
        // SAFETY: the context is current, and outlives the devices.
        unsafe {
            assert_eq!(Device::adopt(gl())?.backend(), best);
            for wrong in [
                Backend::Cpu,
                if version.is_embedded {
                    Backend::Gl43
                } else {
                    Backend::Es30
                },
            ] {
                assert_says(
                    Device::options().backend(wrong).adopt(gl()),
                    "the adopted context is one for",
                );
            }
        }
        Ok(())
    });
}
