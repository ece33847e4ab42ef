//! The program's side: a headless context from glutin.

use std::rc::Rc;

use glow::HasContext;
use glutin::api::egl;
use glutin::config::{Api, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{ContextApi, ContextAttributesBuilder, GlProfile, Version};
use glutin::prelude::*;
use vitric::{Backend, Device, DeviceOptions, Error};

use crate::harness::{Outcome, each_gl_backend};

pub struct Program {
    pub gl: Rc<glow::Context>,
    pub backend: Backend,
    pub context: egl::context::PossiblyCurrentContext,
}

/// Runs `test` for each GL back end, with a device on a new context that is current.
pub fn each_program(test: impl Fn(&Program, &Device) -> Outcome) {
    each_gl_backend(|like| {
        let program = Program::like(like, GlProfile::Core);
        test(&program, &program.adopt(Device::options())?)?;
        // SAFETY: the context is current.
        assert_eq!(unsafe { program.gl.get_error() }, glow::NO_ERROR);
        Ok(())
    });
}

impl Program {
    /// On the renderer of that device, for its back end.
    pub fn like(device: &Device, profile: GlProfile) -> Self {
        let all = egl::device::Device::query_devices()
            .unwrap()
            .filter_map(|adapter| Self::on(&adapter, device.backend(), profile));
        // SAFETY: each is current when it has just been made.
        let renderer = |program: &Self| unsafe { program.gl.get_parameter_string(glow::RENDERER) };
        { all }
            .find(|program| device.to_string().contains(&renderer(program)))
            .expect("glutin finds what Vitric does")
    }

    fn on(device: &egl::device::Device, backend: Backend, profile: GlProfile) -> Option<Self> {
        let version = |major, minor| Some(Version::new(major, minor));
        let desktop = ContextAttributesBuilder::new().with_profile(profile);
        let embedded = ContextAttributesBuilder::new();
        let (api, attributes) = match backend {
            Backend::Gl43 => (
                Api::OPENGL,
                desktop.with_context_api(ContextApi::OpenGl(version(4, 3))),
            ),
            Backend::Gl33 => (
                Api::OPENGL,
                desktop.with_context_api(ContextApi::OpenGl(version(3, 3))),
            ),
            Backend::Es31 => (
                Api::GLES3,
                embedded.with_context_api(ContextApi::Gles(version(3, 1))),
            ),
            _ => (
                Api::GLES3,
                embedded.with_context_api(ContextApi::Gles(version(3, 0))),
            ),
        };
        let template = ConfigTemplateBuilder::new()
            .with_api(api)
            .with_surface_type(ConfigSurfaceTypes::empty());
        // SAFETY: no native handle is passed, and the functions are loaded from a current context.
        unsafe {
            let display = egl::display::Display::with_device(device, None).ok()?;
            let config = display.find_configs(template.build()).ok()?.next()?;
            let context = display
                .create_context(&config, &attributes.build(None))
                .ok()?;
            let context = context.make_current_surfaceless().ok()?;
            let gl =
                glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name));
            Some(Self {
                gl: gl.into(),
                backend,
                context,
            })
        }
    }

    pub fn adopt(&self, options: DeviceOptions) -> Result<Device, Error> {
        // SAFETY: the context is current, and tests drop the program last.
        unsafe { options.backend(self.backend).adopt(self.gl.clone()) }
    }

    pub fn is_desktop(&self) -> bool {
        !self.gl.version().is_embedded
    }

    /// Links a vertex and a fragment shader, and puts them to use.
    pub fn use_shaders(&self, vertex: &str, fragment: &str) {
        let (gl, version) = (
            &self.gl,
            if self.is_desktop() {
                "330 core"
            } else {
                "300 es"
            },
        );
        // SAFETY: the context is current.
        unsafe {
            let program = gl.create_program().unwrap();
            for (stage, source) in [
                (glow::VERTEX_SHADER, vertex),
                (glow::FRAGMENT_SHADER, fragment),
            ] {
                let shader = gl.create_shader(stage).unwrap();
                gl.shader_source(
                    shader,
                    &format!("#version {version}\nprecision highp float;\n{source}"),
                );
                gl.compile_shader(shader);
                assert!(
                    gl.get_shader_compile_status(shader),
                    "{}",
                    gl.get_shader_info_log(shader)
                );
                gl.attach_shader(program, shader);
            }
            gl.link_program(program);
            gl.use_program(Some(program));
        }
    }

    /// Binds a new texture of bytes, with one to four channels.
    pub fn texture(
        &self,
        target: u32,
        [width, height]: [i32; 2],
        (inner, format): (u32, u32),
        bytes: &[u8],
    ) -> glow::Texture {
        let (gl, data) = (&self.gl, glow::PixelUnpackData::Slice(Some(bytes)));
        // SAFETY: the context is current, and tests pass bytes for all pixels.
        unsafe {
            let texture = gl.create_texture().unwrap();
            gl.bind_texture(target, Some(texture));
            gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
            gl.tex_image_2d(
                target,
                0,
                inner as i32,
                width,
                height,
                0,
                format,
                glow::UNSIGNED_BYTE,
                data,
            );
            texture
        }
    }

    /// Binds a new buffer.
    pub fn buffer(&self, target: u32, bytes: &[u8]) -> glow::Buffer {
        // SAFETY: the context is current.
        unsafe {
            let buffer = self.gl.create_buffer().unwrap();
            self.gl.bind_buffer(target, Some(buffer));
            self.gl
                .buffer_data_u8_slice(target, bytes, glow::STATIC_DRAW);
            buffer
        }
    }

    /// Binds a row of black pixels to draw on, and a vertex array.
    pub fn start_row(&self, width: i32) {
        let row = self.texture(
            glow::TEXTURE_2D,
            [width, 1],
            (glow::RGBA8, glow::RGBA),
            &vec![0; 4 * width as usize],
        );
        // SAFETY: the context is current.
        unsafe {
            self.gl
                .bind_framebuffer(glow::FRAMEBUFFER, self.gl.create_framebuffer().ok());
            self.gl.framebuffer_texture_2d(
                glow::FRAMEBUFFER,
                glow::COLOR_ATTACHMENT0,
                glow::TEXTURE_2D,
                Some(row),
                0,
            );
            self.gl.bind_texture(glow::TEXTURE_2D, None);
            self.gl.viewport(0, 0, width, 1);
            self.gl
                .bind_vertex_array(self.gl.create_vertex_array().ok());
        }
    }

    /// Draws a point on each pixel of the row, and returns their reds.
    pub fn draw_row<const WIDTH: usize>(&self) -> [u8; WIDTH] {
        let mut row = [[0; 4]; WIDTH];
        // SAFETY: the context is current, and there is room for the row.
        unsafe {
            self.gl.draw_arrays(glow::POINTS, 0, WIDTH as i32);
            let out = glow::PixelPackData::Slice(Some(row.as_flattened_mut()));
            self.gl
                .read_pixels(0, 0, WIDTH as i32, 1, glow::RGBA, glow::UNSIGNED_BYTE, out);
        }
        row.map(|[red, ..]| red)
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // EGL frees a context only once it is no longer current.
        let _ = self.context.make_not_current_in_place();
    }
}
