//! Textures and draws, for the peers that are fragment shaders.

use anyhow::{Error, Result, ensure};
use glow::{HasContext, PixelPackData, PixelUnpackData, TEXTURE_2D};
use vitric::bytemuck::{cast_slice, cast_slice_mut};

use super::Gl;

const COVER: &str = "void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }";

/// A texture of floats, row by row, and its framebuffer.
pub struct Image {
    pub texture: glow::Texture,
    framebuffer: glow::Framebuffer,
    size: [i32; 2],
    channels: usize,
}

impl Image {
    fn format(&self) -> u32 {
        if self.channels == 4 {
            glow::RGBA
        } else {
            glow::RED
        }
    }
}

impl Gl {
    /// `floats` fill `width` texels a row, with one or four `channels`.
    pub fn image(&self, floats: &[f32], width: usize, channels: usize) -> Result<Image> {
        let (gl, size) = (
            &self.gl,
            [width, floats.len() / channels / width].map(|side| side as i32),
        );
        // SAFETY: the context is current, and the data is at least as large as the texture.
        unsafe {
            let texture = gl.create_texture().map_err(Error::msg)?;
            let image = Image {
                texture,
                framebuffer: gl.create_framebuffer().map_err(Error::msg)?,
                size,
                channels,
            };
            let (data, internal) = (
                Some(cast_slice(floats)),
                if channels == 4 {
                    glow::RGBA32F
                } else {
                    glow::R32F
                },
            );
            gl.bind_texture(TEXTURE_2D, Some(texture));
            gl.tex_storage_2d(TEXTURE_2D, 1, internal, size[0], size[1]);
            gl.tex_sub_image_2d(
                TEXTURE_2D,
                0,
                0,
                0,
                size[0],
                size[1],
                image.format(),
                glow::FLOAT,
                PixelUnpackData::Slice(data),
            );
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(image.framebuffer));
            gl.framebuffer_texture_2d(
                glow::FRAMEBUFFER,
                glow::COLOR_ATTACHMENT0,
                TEXTURE_2D,
                Some(texture),
                0,
            );
            Ok(image)
        }
    }

    pub fn pixels(&self, image: &Image) -> Result<Vec<f32>> {
        let [width, height] = image.size;
        let mut floats = vec![0.0; (width * height) as usize * image.channels];
        // SAFETY: the context is current, and the vector has room for all.
        unsafe {
            self.gl
                .bind_framebuffer(glow::FRAMEBUFFER, Some(image.framebuffer));
            let room = PixelPackData::Slice(Some(cast_slice_mut(&mut floats)));
            self.gl
                .read_pixels(0, 0, width, height, image.format(), glow::FLOAT, room);
        }
        self.finish().map(|()| floats)
    }

    /// Compiles a fragment shader, which sees its inputs as `a` and `b` and its texel as `HERE`, and uses it.
    pub fn use_fragment_shader(&self, source: &str) -> Result<()> {
        let (gl, inputs) = (
            &self.gl,
            "layout(binding = 0) uniform sampler2D a;\nlayout(binding = 1) uniform sampler2D b;",
        );
        let source = format!(
            "{inputs}\n#define HERE ivec2(gl_FragCoord.xy)\nout vec4 result;\n#line 1\n{source}"
        );
        // SAFETY: the context is current, and GL checks the names.
        unsafe {
            let program = gl.create_program().map_err(Error::msg)?;
            for (stage, source) in [
                (glow::VERTEX_SHADER, COVER),
                (glow::FRAGMENT_SHADER, &source),
            ] {
                let shader = gl.create_shader(stage).map_err(Error::msg)?;
                gl.shader_source(shader, &format!("#version 420\n{source}"));
                gl.compile_shader(shader);
                ensure!(
                    gl.get_shader_compile_status(shader),
                    gl.get_shader_info_log(shader)
                );
                gl.attach_shader(program, shader);
            }
            gl.link_program(program);
            ensure!(
                gl.get_program_link_status(program),
                gl.get_program_info_log(program)
            );
            gl.use_program(Some(program));
            gl.bind_vertex_array(Some(gl.create_vertex_array().map_err(Error::msg)?));
        }
        Ok(())
    }

    /// Draws all of `output` but a margin at its sides, and at its top and bottom.
    pub fn draw(&self, inputs: &[&Image], output: &Image, [x, y]: [i32; 2]) {
        let gl = &self.gl;
        // SAFETY: the context is current. A fetch outside a texture gives some value, and does no harm.
        unsafe {
            for (unit, input) in (glow::TEXTURE0..).zip(inputs) {
                gl.active_texture(unit);
                gl.bind_texture(TEXTURE_2D, Some(input.texture));
            }
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(output.framebuffer));
            gl.viewport(x, y, output.size[0] - 2 * x, output.size[1] - 2 * y);
            gl.draw_arrays(glow::TRIANGLES, 0, 3);
        }
    }
}
