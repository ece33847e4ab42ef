//! Just enough raw OpenGL, on a headless EGL context, to run the tuned shaders.

use anyhow::{Context, Error, Result, ensure};
use glow::{Buffer, HasContext, Program};
use glutin::api::egl::context::PossiblyCurrentContext;
use glutin::api::egl::device::Device;
use glutin::api::egl::display::Display;
use glutin::config::{Api, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{ContextApi, ContextAttributesBuilder, Version};
use glutin::display::GlDisplay;
use vitric::bytemuck::{cast_slice, cast_slice_mut};

/// A GL 4.3 context that is current on the thread that opened it, and cannot leave it. Its objects end with it.
pub struct Gl {
    gl: glow::Context,
    _context: PossiblyCurrentContext,
}

impl Gl {
    /// Opens the EGL device whose renderer `description` names. The thread must open no other context.
    pub fn open(description: &str) -> Result<Self> {
        Device::query_devices()?
            .filter_map(|device| Self::on(&device).ok())
            .find(|gl| description.contains(&gl.renderer()))
            .with_context(|| format!("no GL 4.3 context opens on {description}"))
    }

    fn on(device: &Device) -> Result<Self> {
        let template =
            ConfigTemplateBuilder::new().with_api(Api::OPENGL).with_surface_type(ConfigSurfaceTypes::empty());
        let attributes = ContextAttributesBuilder::new().with_context_api(ContextApi::OpenGl(Some(Version::new(4, 3))));
        // SAFETY: no native display or window handle is passed, and the functions are loaded from a current context.
        unsafe {
            let display = Display::with_device(device, None)?;
            let config = display.find_configs(template.build())?.next().context("no EGL config")?;
            let context = display.create_context(&config, &attributes.build(None))?.make_current_surfaceless()?;
            let gl = glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name));
            Ok(Self { gl, _context: context })
        }
    }

    fn renderer(&self) -> String {
        // SAFETY: the context is current.
        unsafe { self.gl.get_parameter_string(glow::RENDERER) }
    }

    pub fn program(&self, source: &str) -> Result<Program> {
        let gl = &self.gl;
        // SAFETY: the context is current, and both objects are its own.
        unsafe {
            let shader = gl.create_shader(glow::COMPUTE_SHADER).map_err(Error::msg)?;
            gl.shader_source(shader, source);
            gl.compile_shader(shader);
            ensure!(gl.get_shader_compile_status(shader), gl.get_shader_info_log(shader));
            let program = gl.create_program().map_err(Error::msg)?;
            gl.attach_shader(program, shader);
            gl.link_program(program);
            ensure!(gl.get_program_link_status(program), gl.get_program_info_log(program));
            Ok(program)
        }
    }

    pub fn upload(&self, values: &[f32]) -> Result<Buffer> {
        self.buffer(values, glow::STATIC_DRAW)
    }

    /// A buffer to read through, because a driver may move one that the host reads out of video memory.
    pub fn staging(&self, len: usize) -> Result<Buffer> {
        self.buffer(&vec![0.0; len], glow::STREAM_READ)
    }

    fn buffer(&self, values: &[f32], usage: u32) -> Result<Buffer> {
        // SAFETY: the context is current, and the size comes from the slice.
        let buffer = unsafe {
            let buffer = self.gl.create_buffer().map_err(Error::msg)?;
            self.gl.bind_buffer(glow::COPY_WRITE_BUFFER, Some(buffer));
            self.gl.buffer_data_u8_slice(glow::COPY_WRITE_BUFFER, cast_slice(values), usage);
            buffer
        };
        self.finish().map(|()| buffer)
    }

    pub fn read(&self, buffer: Buffer, staging: Buffer, len: usize) -> Vec<f32> {
        let mut values = vec![0.0; len];
        let bytes: &mut [u8] = cast_slice_mut(&mut values);
        let (from, to) = (glow::COPY_READ_BUFFER, glow::COPY_WRITE_BUFFER);
        // SAFETY: the context is current, GL checks the ranges of its buffers, and the host's size is the slice's.
        unsafe {
            self.gl.memory_barrier(glow::BUFFER_UPDATE_BARRIER_BIT);
            self.gl.bind_buffer(from, Some(buffer));
            self.gl.bind_buffer(to, Some(staging));
            self.gl.copy_buffer_sub_data(from, to, 0, 0, bytes.len() as i32);
            self.gl.get_buffer_sub_data(to, 0, bytes);
        }
        values
    }

    pub fn bind(&self, program: Program, buffers: &[Buffer]) {
        // SAFETY: the context is current, and GL checks the names.
        unsafe {
            self.gl.use_program(Some(program));
            for (binding, &buffer) in (0..).zip(buffers) {
                self.gl.bind_buffer_base(glow::SHADER_STORAGE_BUFFER, binding, Some(buffer));
            }
        }
    }

    /// # Safety
    ///
    /// On this grid of groups, the bound program must stay within the bound buffers.
    pub unsafe fn dispatch(&self, [columns, rows]: [u32; 2]) {
        // SAFETY: the context is current, and the caller vouches for the shader's accesses.
        unsafe {
            self.gl.dispatch_compute(columns, rows, 1);
            self.gl.memory_barrier(glow::SHADER_STORAGE_BARRIER_BIT);
        }
    }

    /// Waits for all queued work, and reports any GL error since the last wait.
    pub fn finish(&self) -> Result<()> {
        // SAFETY: the context is current.
        let error = unsafe {
            self.gl.finish();
            self.gl.get_error()
        };
        ensure!(error == glow::NO_ERROR, "GL error {error:#x}");
        Ok(())
    }
}
