//! State that a plain question and answer cannot put back: deleted objects, and settings that differ by index.

use std::ffi::{CStr, c_void};

use glow::HasContext;
use glutin::config::GetGlConfig;
use glutin::context::{ContextAttributesBuilder, GlProfile};
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use vitric::{Backend, Device};

use super::program::{Program, each_program};
use super::{assert_says, ramp};
use crate::harness::{Outcome, alone, assert_passes, cannot_run, draws_fragments, each_of};

/// Puts a program to use that draws a red of 51 on a row of one pixel.
fn use_painter(program: &Program) -> glow::Program {
    program.start_row(1);
    program.use_shaders(
        "void main() { gl_Position = vec4(0.0, 0.0, 0.0, 1.0); gl_PointSize = 1.0; }",
        "out vec4 colour; void main() { colour = vec4(0.2); }",
    );
    in_use(program).unwrap()
}

fn in_use(program: &Program) -> Option<glow::Program> {
    // SAFETY: the context is current.
    unsafe { program.gl.get_parameter_program(glow::CURRENT_PROGRAM) }
}

#[test]
fn a_deleted_program_stays_in_use_and_goes_when_it_is_replaced() {
    each_program(|program, gpu| {
        let (gl, painter) = (&program.gl, use_painter(program));
        // SAFETY: the context is current.
        unsafe { gl.delete_program(painter) };
        let mut x = gpu.zeros(2)?;
        for step in [1.0, 2.0] {
            ramp(gpu, step, &mut x)?;
            assert_eq!(x.to_vec()?, [0.0, step]);
        }
        assert_eq!((in_use(program), program.draw_row()), (Some(painter), [51]));
        // SAFETY: the context is current.
        unsafe { gl.use_program(None) };
        // Mesa holds on to it for the compute stage, until that has had another program.
        ramp(gpu, 3.0, &mut x)?;
        // SAFETY: likewise.
        assert!(!unsafe { gl.is_program(painter) });
        Ok(())
    });
}

/// Whatever `spoil` does to the program in use, a launch is refused with these words until it is out of use.
fn assert_refused(
    program: &Program,
    gpu: &Device,
    spoil: impl Fn(glow::Program),
    words: &str,
) -> Outcome {
    let mut x = gpu.upload(&[7.0; 2])?;
    // It is refused both before and after its shaders are linked.
    for step in [1.0, 2.0] {
        let (painter, before) = (use_painter(program), x.to_vec()?);
        spoil(painter);
        assert_says(ramp(gpu, step, &mut x), words);
        assert_eq!(in_use(program), Some(painter));
        // SAFETY: the context is current.
        unsafe { program.gl.use_program(None) };
        assert_eq!(x.to_vec()?, before);
        ramp(gpu, step, &mut x)?;
        assert_eq!(x.to_vec()?, [0.0, step]);
    }
    Ok(())
}

#[test]
fn a_program_whose_last_link_failed_is_not_replaced() {
    each_program(|program, gpu| {
        let gl = &program.gl;
        // SAFETY: the context is current.
        let spoil = |painter| unsafe {
            let stage = if program.is_desktop() {
                glow::VERTEX_SHADER
            } else {
                glow::COMPUTE_SHADER
            };
            // A second `main` does not link, and nor does a compute shader beside others.
            let shader = gl.create_shader(stage).unwrap();
            gl.shader_source(shader, "#version 330\nvoid main() {}");
            gl.compile_shader(shader);
            gl.attach_shader(painter, shader);
            gl.link_program(painter);
            assert!(!gl.get_program_link_status(painter));
        };
        assert_refused(program, gpu, spoil, "its last link failed")
    });
}

#[test]
#[ignore = "another test runs it, in a process of its own"]
fn on_a_context_of_just_es_3_0() -> Outcome {
    let program = &Program::like(&Device::open(Backend::Es30)?, GlProfile::Core);
    let (gl, gpu) = (&program.gl, &program.adopt(Device::options())?);
    assert_eq!((gl.version().major, gl.version().minor), (3, 0));
    // SAFETY: the context is current.
    assert_refused(
        program,
        gpu,
        |painter| unsafe { gl.delete_program(painter) },
        "has been deleted",
    )?;

    let texture = program.texture(
        glow::TEXTURE_2D,
        [2, 2],
        (glow::RGBA8, glow::RGBA),
        &[1; 16],
    );
    let mut frame = gpu.zeros::<[u8; 4]>(4)?;
    let mut copy = |size| {
        frame.copy_from_gl_texture(
            glow::TEXTURE_2D,
            texture,
            size,
            glow::RGBA,
            glow::UNSIGNED_BYTE,
        )
    };
    assert_says(copy([4, 1]), "does not have 4 by 1 pixels");
    assert_says(copy([1, 4]), "does not have 1 by 4 pixels");
    copy([2, 2])?;
    assert_eq!(frame.to_vec()?, [[1; 4]; 4]);
    Ok(())
}

#[test]
fn es_3_0_refuses_a_deleted_program_and_pixels_beyond_a_texture() {
    each_of(&[Backend::Es30], |gpu| {
        if gpu.to_string().contains("llvmpipe") {
            let mut test = alone("hosting::keeping::on_a_context_of_just_es_3_0");
            assert_passes(test.env("MESA_GLES_VERSION_OVERRIDE", "3.0"));
        } else {
            cannot_run("only Mesa can be held to OpenGL ES 3.0");
        }
        Ok(())
    });
}

#[test]
fn a_buffer_that_another_context_has_deleted_leaves_nothing_bound() {
    each_program(|program, gpu| {
        let gl = &program.gl;
        let buffer = program.buffer(glow::COPY_WRITE_BUFFER, &[0; 4]);
        let (display, config) = (program.context.display(), program.context.config());
        let attributes = ContextAttributesBuilder::new()
            .with_context_api(program.context.context_api())
            .with_sharing(&program.context);
        // SAFETY: no native handle is passed, and EGL's functions serve whichever context is current.
        unsafe {
            let other = display
                .create_context(&config, &attributes.build(None))
                .unwrap();
            let _other = other.make_current_surfaceless().unwrap();
            gl.delete_buffer(buffer);
            program.context.make_current_surfaceless().unwrap();
        }
        let mut x = gpu.upload(&[1u32, 2])?;
        x.resize(3)?;
        assert_eq!(x.gl_buffer()?.size(), 12);
        // SAFETY: the context is current.
        let bound = unsafe { gl.get_parameter_buffer(glow::COPY_WRITE_BUFFER) };
        // A back end that has no use for that target leaves it alone.
        assert!(bound.is_none() || draws_fragments(gpu) && bound == Some(buffer));
        Ok(())
    });
}

fn function(program: &Program, name: &CStr) -> *const c_void {
    let address = program.context.display().get_proc_address(name);
    assert!(!address.is_null());
    address
}

#[test]
fn settings_that_differ_among_draw_buffers_and_viewports_stay_so() {
    type Get = unsafe extern "system" fn(u32, u32, *mut i32);
    type IsEnabled = unsafe extern "system" fn(u32, u32) -> u8;
    each_program(|program, gpu| {
        let gl = &program.gl;
        let mut parameters = vec![
            glow::COLOR_WRITEMASK,
            glow::BLEND_EQUATION_RGB,
            glow::BLEND_EQUATION_ALPHA,
            glow::BLEND_SRC_RGB,
            glow::BLEND_DST_RGB,
            glow::BLEND_SRC_ALPHA,
            glow::BLEND_DST_ALPHA,
        ];
        let mut switches = vec![glow::BLEND];
        // SAFETY: the context is current, the types are those of the specification, and no parameter has over four values.
        unsafe {
            let get: Get = std::mem::transmute(function(program, c"glGetIntegeri_v"));
            let is_enabled: IsEnabled = std::mem::transmute(function(program, c"glIsEnabledi"));
            gl.enable(glow::BLEND);
            gl.disable_draw_buffer(glow::BLEND, 2);
            gl.color_mask_draw_buffer(0, false, true, false, true);
            gl.blend_equation_separate_draw_buffer(1, glow::MIN, glow::FUNC_SUBTRACT);
            gl.blend_func_separate_draw_buffer(
                3,
                glow::ZERO,
                glow::SRC_ALPHA,
                glow::DST_COLOR,
                glow::ONE,
            );
            if program.is_desktop() {
                gl.enable_draw_buffer(glow::SCISSOR_TEST, 1);
                // Mesa writes to the list, so it must not be a constant.
                let viewports = Vec::from([[0.25, 0.5, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]]);
                gl.viewport_f32_slice(0, 2, &viewports);
                parameters.push(glow::VIEWPORT);
                switches.push(glow::SCISSOR_TEST);
            }
            let survey = || {
                let mut found = Vec::new();
                for index in 0..4 {
                    for &parameter in &parameters {
                        let mut values = [0; 4];
                        get(parameter, index, values.as_mut_ptr());
                        found.extend(values);
                    }
                    found.extend(
                        switches
                            .iter()
                            .map(|&switch| i32::from(is_enabled(switch, index))),
                    );
                }
                let mut viewport = [0.0; 4];
                gl.get_parameter_f32_slice(glow::VIEWPORT, &mut viewport);
                assert_eq!(gl.get_error(), glow::NO_ERROR);
                (found, viewport)
            };
            let (before, mut x) = (survey(), gpu.zeros(2)?);
            ramp(gpu, 3.0, &mut x)?;
            assert_eq!((x.to_vec()?, survey()), (vec![0.0, 3.0], before));
        }
        Ok(())
    });
}
