//! The state of the context that Vitric's calls depend on. All changes go through here, which skips redundant ones and
//! notes what an adopted context has to get back.

use std::cell::Cell;

use glow::HasContext;

use super::{Blend, Gl, Object, Unit};
use crate::Error;
use crate::backend::gl::context::Api;

/// The least that a uniform block takes.
pub(crate) const UNIFORM_BLOCK_BYTES: usize = 16;

/// A piece of a context's state.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    #[cfg_attr(target_family = "wasm", expect(dead_code))]
    Program,
    Buffer(u32),
    /// By its target and its index.
    Point(u32, u32),
    ActiveUnit,
    /// By its unit, which is the active one, and its kind.
    Texture(u32, u32),
    /// Likewise.
    Sampler(u32),
    Framebuffers,
    VertexArray,
    Viewport,
    BlendEquation,
    BlendFunction,
    ColourMask,
    DepthWrites,
    DepthRange,
    PolygonMode,
    Switch(u32),
    PixelStorage(u32),
}

/// Where a buffer can be bound.
#[derive(Clone, Copy)]
#[repr(u32)]
pub(super) enum Target {
    CopyRead = glow::COPY_READ_BUFFER,
    CopyWrite = glow::COPY_WRITE_BUFFER,
    Indirect = glow::DISPATCH_INDIRECT_BUFFER,
    Pack = glow::PIXEL_PACK_BUFFER,
    Unpack = glow::PIXEL_UNPACK_BUFFER,
    Query = glow::QUERY_BUFFER,
}

impl Target {
    #[inline]
    fn index(self) -> usize {
        match self {
            Self::CopyRead => 0,
            Self::CopyWrite => 1,
            Self::Indirect => 2,
            Self::Pack => 3,
            Self::Unpack => 4,
            Self::Query => 5,
        }
    }
}

/// A setting's value, unless somebody else may have changed it.
struct Known<T>(Cell<Option<T>>);

impl<T> Default for Known<T> {
    fn default() -> Self {
        Self(Cell::new(None))
    }
}

impl<T: Copy + PartialEq> Known<T> {
    /// Whether GL has to be told.
    #[inline]
    fn becomes(&self, value: T) -> bool {
        self.0.replace(Some(value)) != Some(value)
    }

    fn forget(&self) {
        self.0.set(None);
    }

    fn forget_if(&self, value: T) {
        self.0.update(|known| known.filter(|known| *known != value));
    }
}

#[derive(Default)]
pub(super) struct State {
    program: Known<glow::Program>,
    buffers: [Known<Option<glow::Buffer>>; 6],
    storage: Box<[Known<glow::Buffer>]>,
    uniform_block: Known<glow::Buffer>,
    counter: Known<glow::Buffer>,
    framebuffer: Known<glow::Framebuffer>,
    textures: [Known<Option<glow::Texture>>; Unit::COUNT],
    blend: Known<Blend>,
    channel: Known<Option<u32>>,
    /// Whether the settings that no pass changes have been made.
    is_ready_to_draw: Cell<bool>,
    pub(super) vertex_array: Cell<Option<glow::VertexArray>>,
}

impl State {
    pub(super) fn new(storage_points: u32) -> Self {
        Self {
            storage: (0..storage_points).map(|_| Known::default()).collect(),
            ..Self::default()
        }
    }

    pub(super) fn forget(&self) {
        self.program.forget();
        self.buffers.iter().for_each(Known::forget);
        self.storage.iter().for_each(Known::forget);
        self.uniform_block.forget();
        self.counter.forget();
        self.framebuffer.forget();
        self.textures.iter().for_each(Known::forget);
        self.blend.forget();
        self.channel.forget();
        self.is_ready_to_draw.set(false);
    }

    /// Deleting an object unbinds it, and GL may give its name to the next one.
    pub(super) fn note_deletion(&self, object: Object) {
        match object {
            Object::Buffer(name) => {
                self.buffers
                    .iter()
                    .for_each(|slot| slot.forget_if(Some(name)));
                self.storage.iter().for_each(|slot| slot.forget_if(name));
                self.uniform_block.forget_if(name);
                self.counter.forget_if(name);
            }
            Object::Texture(name) => self
                .textures
                .iter()
                .for_each(|slot| slot.forget_if(Some(name))),
            Object::Framebuffer(name) => self.framebuffer.forget_if(name),
            Object::Program(name) => self.program.forget_if(name),
            Object::VertexArray(_) | Object::Fence(_) | Object::Query(_) => {}
        }
    }
}

/// What could keep a fragment from its texel, or change it on the way.
const SWITCHES: [u32; 4] = [
    glow::CULL_FACE,
    glow::DITHER,
    glow::RASTERIZER_DISCARD,
    glow::SCISSOR_TEST,
];
const DESKTOP_SWITCHES: [u32; 2] = [glow::COLOR_LOGIC_OP, glow::POLYGON_SMOOTH];
/// `ALPHA_TEST`, `POINT_SMOOTH` and `POLYGON_STIPPLE`, of the compatibility profile.
const LEGACY_SWITCHES: [u32; 3] = [0x0BC0, 0x0B10, 0x0B42];
/// All that desktop OpenGL guarantees.
const CLIP_DISTANCES: u32 = 8;

/// What changes how texels are copied, unless it is zero.
const PIXEL_STORAGE: [u32; 6] = [
    glow::PACK_ROW_LENGTH,
    glow::PACK_SKIP_PIXELS,
    glow::PACK_SKIP_ROWS,
    glow::UNPACK_ROW_LENGTH,
    glow::UNPACK_SKIP_PIXELS,
    glow::UNPACK_SKIP_ROWS,
];
const DESKTOP_PIXEL_STORAGE: [u32; 2] = [glow::PACK_SWAP_BYTES, glow::UNPACK_SWAP_BYTES];
/// `UNPACK_FLIP_Y_WEBGL` and `UNPACK_PREMULTIPLY_ALPHA_WEBGL`.
const WEB_PIXEL_STORAGE: [u32; 2] = [0x9240, 0x9241];

// Whoever has `gl`, the functions, has it from `current`. That is why the calls below are sound.
impl Gl {
    #[inline]
    pub(super) fn use_program(&self, gl: &glow::Context, name: glow::Program) -> Result<(), Error> {
        if self.state.program.becomes(name) {
            self.keep_program()
                .inspect_err(|_| self.state.program.forget())?;
            // SAFETY: the context is current.
            unsafe { gl.use_program(Some(name)) };
        }
        Ok(())
    }

    #[inline]
    pub(super) fn bind_buffer(
        &self,
        gl: &glow::Context,
        target: Target,
        name: Option<glow::Buffer>,
    ) {
        if self.state.buffers[target.index()].becomes(name) {
            self.keep(Part::Buffer(target as u32));
            // SAFETY: the context is current.
            unsafe { gl.bind_buffer(target as u32, name) };
        }
    }

    #[inline]
    pub(super) fn bind_storage(&self, gl: &glow::Context, point: usize, name: glow::Buffer) {
        if self.state.storage[point].becomes(name) {
            self.keep(Part::Buffer(glow::SHADER_STORAGE_BUFFER));
            self.keep(Part::Point(glow::SHADER_STORAGE_BUFFER, point as u32));
            // SAFETY: the context is current.
            unsafe { gl.bind_buffer_base(glow::SHADER_STORAGE_BUFFER, point as u32, Some(name)) };
        }
    }

    /// Binds the start of a buffer as the only uniform block.
    #[inline]
    pub(super) fn bind_uniform_block(&self, gl: &glow::Context, name: glow::Buffer) {
        if self.state.uniform_block.becomes(name) {
            self.bind_start(gl, glow::UNIFORM_BUFFER, name, UNIFORM_BLOCK_BYTES);
        }
    }

    /// Binds the first word of a buffer as the only atomic counter.
    pub(super) fn bind_counter(&self, gl: &glow::Context, name: glow::Buffer) {
        if self.state.counter.becomes(name) {
            self.bind_start(gl, glow::ATOMIC_COUNTER_BUFFER, name, size_of::<u32>());
        }
    }

    /// Binds the first bytes of a buffer to the first point of a target.
    fn bind_start(&self, gl: &glow::Context, target: u32, name: glow::Buffer, bytes: usize) {
        self.keep(Part::Buffer(target));
        self.keep(Part::Point(target, 0));
        // SAFETY: the context is current.
        unsafe { gl.bind_buffer_range(target, 0, Some(name), 0, bytes as i32) };
    }

    pub(super) fn bind_framebuffer(&self, gl: &glow::Context, name: glow::Framebuffer) {
        if self.state.framebuffer.becomes(name) {
            self.keep(Part::Framebuffers);
            // SAFETY: the context is current.
            unsafe { gl.bind_framebuffer(glow::FRAMEBUFFER, Some(name)) };
        }
    }

    pub(super) fn activate_unit(&self, gl: &glow::Context, unit: usize) {
        self.keep(Part::ActiveUnit);
        // SAFETY: the context is current.
        unsafe { gl.active_texture(glow::TEXTURE0 + unit as u32) };
    }

    pub(super) fn bind_texture(
        &self,
        gl: &glow::Context,
        unit: usize,
        kind: u32,
        name: Option<glow::Texture>,
    ) {
        let is_first = self.state.textures[unit].0.get().is_none();
        if self.state.textures[unit].becomes(name) {
            self.activate_unit(gl, unit);
            self.keep(Part::Texture(unit as u32, kind));
            // SAFETY: the context is current.
            unsafe { gl.bind_texture(kind, name) };
        }
        // With a sampler that filters, a texture of integers would read as zeros.
        if is_first {
            self.keep(Part::Sampler(unit as u32));
            // SAFETY: the context is current.
            unsafe { gl.bind_sampler(unit as u32, None) };
        }
    }

    pub(super) fn set_viewport(&self, gl: &glow::Context, [x, y, width, height]: [i32; 4]) {
        self.keep(Part::Viewport);
        // SAFETY: the context is current.
        unsafe { gl.viewport(x, y, width, height) };
    }

    /// The only one that is written, if not all are.
    pub(super) fn set_channel(&self, gl: &glow::Context, channel: Option<u32>) {
        if self.state.channel.becomes(channel) {
            self.keep(Part::ColourMask);
            let [red, green, blue, alpha] =
                [0, 1, 2, 3].map(|own| channel.is_none_or(|only| only == own));
            // SAFETY: the context is current.
            unsafe { gl.color_mask(red, green, blue, alpha) };
        }
    }

    pub(super) fn set_blend(&self, gl: &glow::Context, blend: Blend) {
        if self.state.blend.becomes(blend) {
            self.switch(gl, glow::BLEND, blend != Blend::Replace);
            self.keep(Part::BlendEquation);
            self.keep(Part::BlendFunction);
            // SAFETY: the context is current.
            unsafe {
                gl.blend_equation(if blend == Blend::Max {
                    glow::MAX
                } else {
                    glow::FUNC_ADD
                });
                gl.blend_func(glow::ONE, glow::ONE);
            }
        }
    }

    fn switch(&self, gl: &glow::Context, switch: u32, is_on: bool) {
        self.keep(Part::Switch(switch));
        // SAFETY: the context is current.
        unsafe {
            if is_on {
                gl.enable(switch)
            } else {
                gl.disable(switch)
            }
        }
    }

    pub(super) fn set_pixel_storage(&self, gl: &glow::Context, parameter: u32, value: i32) {
        self.keep(Part::PixelStorage(parameter));
        // SAFETY: the context is current.
        unsafe { gl.pixel_store_i32(parameter, value) };
    }

    /// Makes GL copy texels as they are, row after row. No alignment is coarser than a texel of Vitric's.
    pub(super) fn reset_pixel_storage(&self, gl: &glow::Context) {
        let more: &[u32] = match self.capabilities.api {
            Api::Desktop => &DESKTOP_PIXEL_STORAGE,
            Api::Embedded if cfg!(target_family = "wasm") => &WEB_PIXEL_STORAGE,
            Api::Embedded => &[],
        };
        PIXEL_STORAGE
            .iter()
            .chain(more)
            .for_each(|&parameter| self.set_pixel_storage(gl, parameter, 0));
    }

    /// The way to GL's functions for whatever draws to a texture, or copies to or from one.
    #[inline]
    pub(super) fn ready_to_draw(&self) -> Result<&glow::Context, Error> {
        let gl = self.current()?;
        if !self.state.is_ready_to_draw.get() {
            self.prepare_to_draw(gl)?;
            self.state.is_ready_to_draw.set(true);
        }
        Ok(gl)
    }

    #[cold]
    fn prepare_to_draw(&self, gl: &glow::Context) -> Result<(), Error> {
        SWITCHES
            .into_iter()
            .for_each(|switch| self.switch(gl, switch, false));
        self.reset_pixel_storage(gl);
        if self.capabilities.api == Api::Desktop {
            self.prepare_desktop(gl)?;
        }
        if self.capabilities.quirks.kills_silently {
            self.prepare_to_stamp(gl);
        }
        // Vertices have no attributes, but the core profile draws nothing without an array of them.
        if self.state.vertex_array.get().is_none() {
            // SAFETY: the context is current.
            let made = unsafe { gl.create_vertex_array() }
                .map_err(|_| self.failure("preparing to draw"))?;
            self.state.vertex_array.set(Some(made));
        }
        self.keep(Part::VertexArray);
        // SAFETY: the context is current.
        unsafe { gl.bind_vertex_array(self.state.vertex_array.get()) };
        self.check_for_safety("preparing to draw")
    }

    /// Lets every fragment write its depth as it is. Otherwise Vitric's framebuffers have none, and these settings no effect.
    fn prepare_to_stamp(&self, gl: &glow::Context) {
        self.switch(gl, glow::DEPTH_TEST, true);
        self.keep(Part::DepthWrites);
        // SAFETY: the context is current.
        unsafe {
            gl.depth_func(glow::ALWAYS);
            gl.depth_mask(true);
            // Many drivers clamp a fragment's own depth to this range.
            if depth_range(gl) != [0.0, 1.0] {
                self.keep(Part::DepthRange);
                set_depth_range(gl, [0.0, 1.0]);
            }
        }
    }

    fn prepare_desktop(&self, gl: &glow::Context) -> Result<(), Error> {
        // glow has no `glClipControl` with which to turn it back.
        // SAFETY: the context is current, and has the parameter where it is asked for.
        let origin = self
            .capabilities
            .clip_control
            .then(|| unsafe { gl.get_parameter_i32(glow::CLIP_ORIGIN) });
        if origin == Some(glow::UPPER_LEFT as i32) {
            return Err(Error::sharing(
                "Gl33 cannot draw while the context's clip origin is GL_UPPER_LEFT",
            ));
        }
        let legacy = LEGACY_SWITCHES
            .into_iter()
            .filter(|_| self.capabilities.is_legacy);
        let distances = (0..CLIP_DISTANCES).map(|index| glow::CLIP_DISTANCE0 + index);
        DESKTOP_SWITCHES
            .into_iter()
            .chain(legacy)
            .chain(distances)
            .for_each(|switch| self.switch(gl, switch, false));
        self.switch(gl, glow::PROGRAM_POINT_SIZE, true);
        self.keep(Part::PolygonMode);
        // SAFETY: the context is current, and is a desktop's.
        unsafe { gl.polygon_mode(glow::FRONT_AND_BACK, glow::FILL) };
        Ok(())
    }

    /// After calls without which GL would reach the wrong memory of the host. WebGL never does, and is slow to answer.
    pub(super) fn check_for_safety(&self, doing: &str) -> Result<(), Error> {
        if cfg!(target_family = "wasm") {
            Ok(())
        } else {
            self.check(doing)
        }
    }
}

/// # Safety
///
/// The context must be current.
pub(super) unsafe fn depth_range(gl: &glow::Context) -> [f32; 2] {
    let mut range = [0.0; 2];
    // SAFETY: the caller vouches for it, and the parameter has two values.
    unsafe { gl.get_parameter_f32_slice(glow::DEPTH_RANGE, &mut range) };
    range
}

/// # Safety
///
/// The context must be current.
pub(super) unsafe fn set_depth_range(gl: &glow::Context, [near, far]: [f32; 2]) {
    // SAFETY: the caller vouches for it, and each API has the function that it is given.
    unsafe {
        if gl.version().is_embedded {
            gl.depth_range_f32(near, far);
        } else {
            gl.depth_range_f64(near.into(), far.into());
        }
    }
}
