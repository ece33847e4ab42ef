//! Draws the particles straight from the device's buffers: blobs add up to a field, whose outlines are then lit.

use std::mem::offset_of;

use vitric::glam::Vec2;
use vitric::{Error, LentContext};
use web_sys::{WebGl2RenderingContext as Gl, WebGlFramebuffer, WebGlProgram, WebGlTexture};

use crate::materials::Matter;
use crate::mpm::Particle;
use crate::program::{COVER, link};
use crate::scene::{SPOON_RADIUS, Scene};

const FIELD_SIDE: i32 = 768;
const BLOB_VERTEX: &str = concat!(
    include_str!("fetch.vert"),
    include_str!("../../../mpm99/live/blob.vert")
);

// What `fetch.vert` takes for granted.
const _: () = assert!(size_of::<Particle>() == 32 && offset_of!(Particle, at) == 16);
const _: () = assert!(size_of::<Matter>() == 32 && offset_of!(Matter, material) == 20);

pub struct Picture {
    blobs: WebGlProgram,
    surfaces: WebGlProgram,
    /// The density of each material, and the sum of the shades weighted by density.
    field: Option<WebGlTexture>,
    framebuffer: Option<WebGlFramebuffer>,
}

impl Picture {
    pub fn new(gl: &Gl) -> Result<Self, String> {
        let (field, framebuffer) = (gl.create_texture(), gl.create_framebuffer());
        gl.bind_texture(Gl::TEXTURE_2D, field.as_ref());
        gl.tex_storage_2d(Gl::TEXTURE_2D, 1, Gl::RGBA16F, FIELD_SIDE, FIELD_SIDE);
        for axis in [Gl::TEXTURE_WRAP_S, Gl::TEXTURE_WRAP_T] {
            gl.tex_parameteri(Gl::TEXTURE_2D, axis, Gl::CLAMP_TO_EDGE as i32);
        }
        gl.tex_parameteri(Gl::TEXTURE_2D, Gl::TEXTURE_MIN_FILTER, Gl::LINEAR as i32);
        gl.bind_framebuffer(Gl::FRAMEBUFFER, framebuffer.as_ref());
        gl.framebuffer_texture_2d(
            Gl::FRAMEBUFFER,
            Gl::COLOR_ATTACHMENT0,
            Gl::TEXTURE_2D,
            field.as_ref(),
            0,
        );

        let blobs = link(
            gl,
            BLOB_VERTEX,
            include_str!("../../../mpm99/live/blob.frag"),
        )?;
        gl.use_program(Some(&blobs));
        for (unit, sampler) in (0..).zip(["particles", "matter", "first_particles"]) {
            gl.uniform1i(gl.get_uniform_location(&blobs, sampler).as_ref(), unit);
        }
        gl.uniform1f(
            gl.get_uniform_location(&blobs, "field_side").as_ref(),
            FIELD_SIDE as f32,
        );
        Ok(Self {
            blobs,
            surfaces: link(gl, COVER, include_str!("../../../mpm99/live/surfaces.frag"))?,
            field,
            framebuffer,
        })
    }

    pub fn draw(
        &self,
        context: &LentContext<'_>,
        scene: &Scene,
        spoon: Option<Vec2>,
    ) -> Result<(), Error> {
        let gl = context.webgl();
        context.bind_texture(2, &scene.start)?;
        context.bind_texture(1, &scene.matter)?;
        context.bind_texture(0, &scene.particles)?;
        gl.bind_framebuffer(Gl::FRAMEBUFFER, self.framebuffer.as_ref());
        gl.viewport(0, 0, FIELD_SIDE, FIELD_SIDE);
        gl.clear(Gl::COLOR_BUFFER_BIT);
        gl.enable(Gl::BLEND);
        gl.blend_func(Gl::ONE, Gl::ONE);
        gl.use_program(Some(&self.blobs));
        gl.draw_arrays(Gl::POINTS, 0, scene.particles.len() as i32);

        gl.bind_framebuffer(Gl::FRAMEBUFFER, None);
        gl.viewport(0, 0, gl.drawing_buffer_width(), gl.drawing_buffer_height());
        gl.disable(Gl::BLEND);
        gl.bind_texture(Gl::TEXTURE_2D, self.field.as_ref());
        gl.use_program(Some(&self.surfaces));
        let Vec2 { x, y } = spoon.unwrap_or(Vec2::NEG_ONE);
        gl.uniform3f(
            gl.get_uniform_location(&self.surfaces, "spoon").as_ref(),
            x,
            y,
            SPOON_RADIUS,
        );
        gl.draw_arrays(Gl::TRIANGLES, 0, 3);
        Ok(())
    }
}
