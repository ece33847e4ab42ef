//! Draws the particles with the device's buffers as vertices: blobs add up to a field, whose outlines are then lit.

use std::mem::offset_of;
use std::rc::Rc;

use anyhow::{Error, Result, ensure};
use vitric::glam::Vec2;
use vitric::glow::{self, HasContext};

use super::scene::{SPOON_RADIUS, Scene};
use crate::materials::Matter;
use crate::mpm::Particle;

const FIELD_SIDE: i32 = 768;
const ATTRIBUTES: &str = "
    layout(location = 0) in vec4 motion;
    layout(location = 1) in uint material;
    layout(location = 2) in vec2 start;
";

/// It sets most of its state once, since Vitric leaves all as it finds it.
pub struct Picture {
    gl: Rc<glow::Context>,
    blobs: glow::Program,
    surfaces: glow::Program,
    /// For a texture with the density of each material, and the sum of the shades weighted by density.
    field: glow::Framebuffer,
}

impl Picture {
    /// # Safety
    ///
    /// The context must be current for as long as the picture is used.
    pub unsafe fn new(gl: Rc<glow::Context>) -> Result<Self> {
        // SAFETY: the caller vouches for the context, and no memory is passed.
        unsafe {
            let (texture, field) = (
                gl.create_texture().ok(),
                gl.create_framebuffer().map_err(Error::msg)?,
            );
            gl.bind_texture(glow::TEXTURE_2D, texture);
            let (format, none) = (glow::RGBA16F as i32, glow::PixelUnpackData::Slice(None));
            gl.tex_image_2d(
                glow::TEXTURE_2D,
                0,
                format,
                FIELD_SIDE,
                FIELD_SIDE,
                0,
                glow::RGBA,
                glow::FLOAT,
                none,
            );
            gl.tex_parameter_i32(
                glow::TEXTURE_2D,
                glow::TEXTURE_MIN_FILTER,
                glow::LINEAR as i32,
            );
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(field));
            gl.framebuffer_texture_2d(
                glow::FRAMEBUFFER,
                glow::COLOR_ATTACHMENT0,
                glow::TEXTURE_2D,
                texture,
                0,
            );
            let is_complete =
                gl.check_framebuffer_status(glow::FRAMEBUFFER) == glow::FRAMEBUFFER_COMPLETE;
            ensure!(is_complete, "the driver cannot draw to a texture of floats");

            gl.bind_vertex_array(gl.create_vertex_array().ok());
            (0..3).for_each(|attribute| gl.enable_vertex_attrib_array(attribute));
            gl.blend_func(glow::ONE, glow::ONE);
            if !gl.version().is_embedded {
                gl.enable(glow::PROGRAM_POINT_SIZE);
            }
            let surfaces = link(
                &gl,
                include_str!("cover.vert"),
                include_str!("surfaces.frag"),
            )?;
            let blobs = link(
                &gl,
                &[ATTRIBUTES, include_str!("blob.vert")].concat(),
                include_str!("blob.frag"),
            )?;
            gl.use_program(Some(blobs));
            gl.uniform_1_f32(
                gl.get_uniform_location(blobs, "field_side").as_ref(),
                FIELD_SIDE as f32,
            );
            Ok(Self {
                gl,
                blobs,
                surfaces,
                field,
            })
        }
    }

    /// Fills the square of the window that has this lower left corner and side.
    pub fn draw(
        &self,
        scene: &Scene,
        spoon: Option<Vec2>,
        (corner, side): (Vec2, f32),
    ) -> Result<()> {
        let (particles, matter, start) = (
            scene.particles.gl_buffer()?,
            scene.matter.gl_buffer()?,
            scene.start.gl_buffer()?,
        );
        let (gl, stride, at) = (
            &self.gl,
            size_of::<Particle>() as i32,
            offset_of!(Particle, at) as i32,
        );
        // SAFETY: the context is current, and each buffer has an element for every vertex.
        unsafe {
            // The velocity follows the position.
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(particles.name()));
            gl.vertex_attrib_pointer_f32(0, 4, glow::FLOAT, false, stride, at);
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(matter.name()));
            let material = offset_of!(Matter, material) as i32;
            gl.vertex_attrib_pointer_i32(
                1,
                1,
                glow::UNSIGNED_INT,
                size_of::<Matter>() as i32,
                material,
            );
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(start.name()));
            gl.vertex_attrib_pointer_f32(2, 2, glow::FLOAT, false, stride, at);

            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(self.field));
            gl.viewport(0, 0, FIELD_SIDE, FIELD_SIDE);
            gl.clear(glow::COLOR_BUFFER_BIT);
            gl.enable(glow::BLEND);
            gl.use_program(Some(self.blobs));
            gl.draw_arrays(glow::POINTS, 0, scene.particles.len() as i32);

            gl.bind_framebuffer(glow::FRAMEBUFFER, None);
            gl.viewport(corner.x as i32, corner.y as i32, side as i32, side as i32);
            gl.clear(glow::COLOR_BUFFER_BIT);
            gl.disable(glow::BLEND);
            gl.use_program(Some(self.surfaces));
            let Vec2 { x, y } = spoon.unwrap_or(Vec2::NEG_ONE);
            gl.uniform_3_f32(
                gl.get_uniform_location(self.surfaces, "spoon").as_ref(),
                x,
                y,
                SPOON_RADIUS,
            );
            gl.draw_arrays(glow::TRIANGLES, 0, 3);
        }
        Ok(())
    }
}

/// # Safety
///
/// The context must be current.
unsafe fn link(gl: &glow::Context, vertex: &str, fragment: &str) -> Result<glow::Program> {
    let version = if gl.version().is_embedded {
        "300 es"
    } else {
        "330 core"
    };
    // SAFETY: the caller vouches for it.
    unsafe {
        let (program, mut log) = (gl.create_program().map_err(Error::msg)?, String::new());
        for (stage, source) in [
            (glow::VERTEX_SHADER, vertex),
            (glow::FRAGMENT_SHADER, fragment),
        ] {
            let shader = gl.create_shader(stage).map_err(Error::msg)?;
            gl.shader_source(shader, &format!("#version {version}\n{source}"));
            gl.compile_shader(shader);
            gl.attach_shader(program, shader);
            log += &gl.get_shader_info_log(shader);
        }
        gl.link_program(program);
        ensure!(
            gl.get_program_link_status(program),
            "a shader failed: {log}{}",
            gl.get_program_info_log(program)
        );
        Ok(program)
    }
}
