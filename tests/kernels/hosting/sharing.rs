//! Drawing from a device's buffers, and filling them from the program's.

use std::num::NonZeroU32;

use glow::{HasContext, RGBA, RGBA8, TEXTURE_2D, UNSIGNED_BYTE};
use vitric::{Backend, Device, kernel};

use super::program::each_program;
use super::{assert_says, ramp};
use crate::harness::{draws_fragments, each_backend};

const PLACE: &str = "gl_Position = vec4((float(gl_VertexID) + 0.5) / 4.0 - 1.0, 0.0, 0.0, 1.0); gl_PointSize = 1.0;";
const SHADE: &str = "in float red; out vec4 colour; void main() { colour = vec4(red / 255.0); }";
const NOTHING: NonZeroU32 = NonZeroU32::new(9999).unwrap();

#[test]
fn a_renderer_draws_what_kernels_have_written() {
    each_program(|program, gpu| {
        program.start_row(8);
        let vertex = format!(
            "layout(location = 0) in float x; out float red; void main() {{ red = x; {PLACE} }}"
        );
        program.use_shaders(&vertex, SHADE);
        let mut x = gpu.zeros(11)?;
        let name = x.gl_buffer()?.name();
        for step in [3, 20, 1] {
            ramp(gpu, step as f32, &mut x)?;
            let vertices = x.slice(3..)?.gl_buffer()?;
            assert_eq!(
                (vertices.name(), vertices.offset(), vertices.size()),
                (name, 12, 32)
            );
            // SAFETY: the context is current.
            unsafe {
                program.gl.bind_buffer(glow::ARRAY_BUFFER, Some(name));
                program.gl.enable_vertex_attrib_array(0);
                program.gl.vertex_attrib_pointer_f32(
                    0,
                    1,
                    glow::FLOAT,
                    false,
                    0,
                    vertices.offset() as i32,
                );
            }
            assert_eq!(
                program.draw_row::<8>(),
                [3, 4, 5, 6, 7, 8, 9, 10].map(|i| step * i)
            );
        }
        Ok(())
    });
}

#[test]
fn a_fragment_back_end_hands_out_its_texture() {
    each_program(|program, gpu| {
        let mut x = gpu.zeros(32)?;
        if !draws_fragments(gpu) {
            assert_says(x.gl_texture(), "`gl_buffer` serves");
            return Ok(());
        }
        program.start_row(8);
        let fetch = "int w = textureSize(x, 0).x; uvec4 bits = texelFetch(x, ivec2(gl_VertexID % w, gl_VertexID / w), 0);";
        let main = format!("void main() {{ {fetch} red = uintBitsToFloat(bits.y); {PLACE} }}");
        program.use_shaders(
            &format!("uniform highp usampler2D x; out float red; {main}"),
            SHADE,
        );
        for step in [2, 5, 3] {
            ramp(gpu, step as f32, &mut x)?;
            // SAFETY: the context is current.
            unsafe { program.gl.bind_texture(TEXTURE_2D, Some(x.gl_texture()?)) };
            assert_eq!(
                program.draw_row::<8>(),
                [1, 5, 9, 13, 17, 21, 25, 29].map(|i| step * i)
            );
        }
        Ok(())
    });
}

#[test]
fn a_programs_buffer_is_copied_to_any_range_of_bytes() {
    each_program(|program, _| {
        let gpu = program.adopt(Device::options().block_bytes(512))?;
        let bytes = Vec::from_iter((0..1000).map(|i| (i % 251) as u8));
        let source = program.buffer(glow::ARRAY_BUFFER, &bytes);
        for (range, offset) in [
            (0..1000, 0),
            (0..0, 1000),
            (5..6, 9),
            (3..16, 1),
            (16..35, 2),
            (31..999, 7),
        ] {
            let (mut buffer, mut expected) = (gpu.upload(&[255u8; 1001])?, [255; 1001]);
            buffer
                .slice_mut(range.clone())?
                .copy_from_gl_buffer(source, offset)?;
            expected[range.clone()].copy_from_slice(&bytes[offset..][..range.len()]);
            assert_eq!(buffer.to_vec()?, expected, "{range:?}");
        }
        Ok(())
    });
}

#[kernel]
fn total_green(frame: &[[u8; 4]]) -> u32 {
    frame.iter().map(|pixel| pixel[1] as u32).sum()
}

#[test]
fn a_cameras_frame_reaches_a_kernel() {
    each_program(|program, gpu| {
        let pixels = Vec::from_iter((0..7 * 5).map(|i| [i, 2 * i, 255 - i, 9]));
        for target in [TEXTURE_2D, glow::TEXTURE_RECTANGLE]
            .into_iter()
            .take(1 + usize::from(program.is_desktop()))
        {
            let camera = program.texture(target, [7, 5], (RGBA8, RGBA), pixels.as_flattened());
            let mut frame = gpu.zeros(7 * 5)?;
            frame.copy_from_gl_texture(target, camera, [7, 5], RGBA, UNSIGNED_BYTE)?;
            assert_eq!(
                (total_green(gpu, &frame)?, frame.to_vec()?),
                (35 * 34, pixels.clone())
            );
            frame.slice_mut(1..7)?.copy_from_gl_texture(
                target,
                camera,
                [3, 2],
                RGBA,
                UNSIGNED_BYTE,
            )?;
            assert_eq!(
                frame.slice(..8)?.to_vec()?,
                [0, 0, 1, 2, 7, 8, 9, 7].map(|i| pixels[i])
            );
        }
        // Rows of an odd length, which ES need not offer.
        let bytes = Vec::from_iter(0..15u8);
        let (grey, mut frame) = (
            program.texture(TEXTURE_2D, [5, 3], (glow::R8, glow::RED), &bytes),
            gpu.zeros::<u8>(15)?,
        );
        match frame.copy_from_gl_texture(TEXTURE_2D, grey, [5, 3], glow::RED, UNSIGNED_BYTE) {
            Ok(()) => assert_eq!(frame.to_vec()?, bytes),
            refused => assert_says(
                refused,
                if program.is_desktop() {
                    "no error"
                } else {
                    "; it offers 0x"
                },
            ),
        }
        Ok(())
    });
}

#[test]
fn what_cannot_be_copied_is_named_and_changes_nothing() {
    each_program(|program, gpu| {
        let (mut x, gl) = (gpu.upload(&[7u32; 4])?, &program.gl);
        let source = program.buffer(glow::ARRAY_BUFFER, &[1; 20]);
        assert_says(
            x.copy_from_gl_buffer(source, 5),
            "has 20 bytes, and not 16 from 5 on",
        );
        assert_says(x.copy_from_gl_buffer(source, usize::MAX), "has 20 bytes");
        assert_says(
            x.copy_from_gl_buffer(glow::NativeBuffer(NOTHING), 0),
            "9999 names no buffer",
        );
        // SAFETY: the context is current, and the address is not used.
        unsafe { gl.map_buffer_range(glow::ARRAY_BUFFER, 0, 4, glow::MAP_READ_BIT) };
        assert_says(x.copy_from_gl_buffer(source, 0), "is mapped");
        if !draws_fragments(gpu) {
            let own = x.gl_buffer()?.name();
            assert_says(x.copy_from_gl_buffer(own, 0), "the one to be overwritten");
        }

        let texture = program.texture(TEXTURE_2D, [2, 2], (RGBA8, RGBA), &[1; 16]);
        // SAFETY: the context is current.
        let cube = unsafe {
            gl.create_texture()
                .inspect(|texture| gl.bind_texture(glow::TEXTURE_CUBE_MAP, Some(*texture)))
                .unwrap()
        };
        for (target, texture, size, format, ty, words) in [
            (
                TEXTURE_2D,
                texture,
                [2, 1],
                RGBA,
                UNSIGNED_BYTE,
                "take 8 bytes, but the view has 16",
            ),
            (
                TEXTURE_2D,
                texture,
                [u32::MAX; 2],
                RGBA,
                glow::FLOAT,
                "but the view has 16",
            ),
            (
                TEXTURE_2D,
                texture,
                [4, 1],
                RGBA,
                UNSIGNED_BYTE,
                "has 2 by 2 pixels, not 4 by 1",
            ),
            (
                TEXTURE_2D,
                texture,
                [2, 2],
                RGBA8,
                UNSIGNED_BYTE,
                "0x8058 is no format",
            ),
            (TEXTURE_2D, texture, [2, 2], RGBA, RGBA, "0x1908 is no type"),
            (
                TEXTURE_2D,
                texture,
                [2, 2],
                glow::RGBA_INTEGER,
                UNSIGNED_BYTE,
                "does not read texture",
            ),
            (
                TEXTURE_2D,
                glow::NativeTexture(NOTHING),
                [2, 2],
                RGBA,
                UNSIGNED_BYTE,
                "9999 names no texture",
            ),
            (
                TEXTURE_2D,
                cube,
                [2, 2],
                RGBA,
                UNSIGNED_BYTE,
                "names no texture",
            ),
            (
                glow::TEXTURE_CUBE_MAP,
                cube,
                [2, 2],
                RGBA,
                UNSIGNED_BYTE,
                "must be a GL_TEXTURE_2D",
            ),
        ] {
            assert_says(
                x.copy_from_gl_texture(target, texture, size, format, ty),
                words,
            );
        }
        assert_eq!(x.to_vec()?, [7; 4]);
        Ok(())
    });
}

#[test]
fn a_split_buffer_is_handed_out_in_slices() {
    each_program(|program, _| {
        let x = program
            .adopt(Device::options().block_bytes(256))?
            .zeros::<u32>(100)?;
        if matches!(program.backend, Backend::Gl43 | Backend::Es31) {
            assert_says(
                x.slice(4..)?.gl_buffer(),
                "its first 60 elements lie in one",
            );
            let [first, second] = [x.slice(4..64)?.gl_buffer()?, x.slice(66..)?.gl_buffer()?];
            assert!(first.name() != second.name() && (first.offset(), second.offset()) == (16, 8));
        }
        Ok(())
    });
}

#[test]
fn a_device_with_its_own_context_shares_nothing() {
    each_backend(|gpu| {
        let mut x = gpu.zeros::<u32>(1)?;
        assert_says(x.gl_buffer(), "Device::adopt");
        assert_says(
            x.copy_from_gl_buffer(glow::NativeBuffer(NOTHING), 0),
            "Device::adopt",
        );
        Ok(())
    });
}
