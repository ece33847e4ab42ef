//! A context that belongs to the program: noting each setting before Vitric changes it, and putting all back.

mod indexed;
mod program;

use std::borrow::Borrow;
use std::cell::RefCell;
use std::num::NonZeroU32;

use glow::{
    HasContext, NativeBuffer, NativeFramebuffer, NativeProgram, NativeSampler, NativeTexture,
    NativeVertexArray,
};

use self::indexed::Indexed;
use self::program::Holder;
use super::state::{Part, depth_range, set_depth_range};
use super::{Gl, Object, Owner};
use crate::Error;
use crate::backend::gl::context::{self, Api, Identity, Shaders};

/// What GL answers for a [`Part`].
type Values = [i32; 4];

/// What a context guard does for an adopted context. It is a trait so that only programs that adopt one link the code.
pub(super) trait Keeper {
    fn check_current(&self) -> Result<(), Error>;

    /// # Safety
    ///
    /// The context must be current, and have this part.
    unsafe fn keep(&self, gl: &glow::Context, part: Part);

    /// Notes the program in use, or refuses to have it replaced if that could not be undone.
    fn keep_program(&self, context: &Gl) -> Result<(), Error>;

    /// # Safety
    ///
    /// The context must be current.
    unsafe fn restore(&self, gl: &glow::Context);

    /// The program may have bound an object of Vitric's. Binding its name again would fail, or make a new one.
    fn note_deletion(&self, object: Object);
}

struct Adopted {
    /// `None` if the platform cannot tell, so that there is only the program's word.
    identity: Option<Identity>,
    /// What has changed under this guard, as it was before.
    found: RefCell<Vec<(Part, Values)>>,
    indexed: Indexed,
    holder: Option<Holder>,
}

impl Gl {
    /// # Safety
    ///
    /// As for [`Device::adopt`](crate::Device::adopt).
    pub(crate) unsafe fn adopt(
        functions: Box<dyn Borrow<glow::Context>>,
        api: Api,
        shaders: Shaders,
    ) -> Result<Self, String> {
        let gl = (*functions).borrow();
        let adopted = Adopted {
            identity: context::current_identity(),
            found: RefCell::default(),
            indexed: Indexed::new(gl),
            holder: Holder::new(gl),
        };
        // SAFETY: the caller vouches that the context is current.
        unsafe { Self::new(Owner::Adopted(Box::new(adopted)), functions, api, shaders) }
    }

    pub(crate) fn is_adopted(&self) -> bool {
        matches!(self.owner, Owner::Adopted(_))
    }
}

impl Adopted {
    fn has_kept(&self, part: Part) -> bool {
        self.found.borrow().iter().any(|(kept, _)| *kept == part)
    }
}

impl Keeper for Adopted {
    fn check_current(&self) -> Result<(), Error> {
        match self.identity {
            Some(identity) if context::current_identity() != Some(identity) => Err(Error::sharing(
                "the context that this device adopted is not current on this thread",
            )),
            _ => Ok(()),
        }
    }

    unsafe fn keep(&self, gl: &glow::Context, part: Part) {
        if !self.has_kept(part) {
            // SAFETY: the caller vouches for it.
            unsafe {
                let values = read(gl, part);
                self.found.borrow_mut().push((part, values));
                self.indexed.keep(gl, part, values);
            }
        }
    }

    fn keep_program(&self, context: &Gl) -> Result<(), Error> {
        if self.has_kept(Part::Program) {
            return Ok(());
        }
        let gl = context.current()?;
        // SAFETY: the context is current.
        let name = unsafe { gl.get_parameter_i32(glow::CURRENT_PROGRAM) };
        if let Some(program) = NonZeroU32::new(name.cast_unsigned()).map(NativeProgram) {
            self.secure(context, gl, program)?;
        }
        self.found
            .borrow_mut()
            .push((Part::Program, [name, 0, 0, 0]));
        Ok(())
    }

    unsafe fn restore(&self, gl: &glow::Context) {
        // Last first, since setting one part can change another that was kept before it.
        for (part, values) in self.found.borrow_mut().drain(..).rev() {
            // SAFETY: the caller vouches for the context, from which the values come.
            unsafe { write(gl, part, values) };
        }
        // SAFETY: the caller vouches for it.
        unsafe {
            self.indexed.restore();
            self.holder.iter().for_each(|holder| holder.let_go());
        }
    }

    fn note_deletion(&self, object: Object) {
        for (part, values) in self.found.borrow_mut().iter_mut() {
            if let (Part::Buffer(_) | Part::Point(..), Object::Buffer(NativeBuffer(name)))
            | (Part::Texture(..), Object::Texture(NativeTexture(name))) = (*part, object)
                && values[0].cast_unsigned() == name.get()
            {
                *values = [0; 4];
            }
        }
    }
}

/// The parameter that says what is bound to `target`.
fn binding(target: u32) -> u32 {
    match target {
        glow::DISPATCH_INDIRECT_BUFFER => glow::DISPATCH_INDIRECT_BUFFER_BINDING,
        glow::PIXEL_PACK_BUFFER => glow::PIXEL_PACK_BUFFER_BINDING,
        glow::PIXEL_UNPACK_BUFFER => glow::PIXEL_UNPACK_BUFFER_BINDING,
        glow::QUERY_BUFFER => glow::QUERY_BUFFER_BINDING,
        glow::SHADER_STORAGE_BUFFER => glow::SHADER_STORAGE_BUFFER_BINDING,
        glow::UNIFORM_BUFFER => glow::UNIFORM_BUFFER_BINDING,
        glow::ATOMIC_COUNTER_BUFFER => glow::ATOMIC_COUNTER_BUFFER_BINDING,
        glow::TEXTURE_2D => glow::TEXTURE_BINDING_2D,
        glow::TEXTURE_2D_ARRAY => glow::TEXTURE_BINDING_2D_ARRAY,
        glow::TEXTURE_RECTANGLE => glow::TEXTURE_BINDING_RECTANGLE,
        // The targets for copies are their own parameters.
        _ => target,
    }
}

/// The parameters that give the start and the size of what is bound to a point of `target`.
fn bound_range(target: u32) -> [u32; 2] {
    match target {
        glow::UNIFORM_BUFFER => [glow::UNIFORM_BUFFER_START, glow::UNIFORM_BUFFER_SIZE],
        glow::ATOMIC_COUNTER_BUFFER => [
            glow::ATOMIC_COUNTER_BUFFER_START,
            glow::ATOMIC_COUNTER_BUFFER_SIZE,
        ],
        _ => [
            glow::SHADER_STORAGE_BUFFER_START,
            glow::SHADER_STORAGE_BUFFER_SIZE,
        ],
    }
}

/// What to ask `glGet` for, where that tells a part.
fn parameters(part: Part) -> impl Iterator<Item = u32> {
    let own = match part {
        Part::Buffer(target) | Part::Texture(_, target) => Some(binding(target)),
        Part::PixelStorage(parameter) => Some(parameter),
        _ => None,
    };
    let fixed: &[u32] = match part {
        Part::Program => &[glow::CURRENT_PROGRAM],
        Part::ActiveUnit => &[glow::ACTIVE_TEXTURE],
        Part::Sampler(_) => &[glow::SAMPLER_BINDING],
        Part::Framebuffers => &[
            glow::DRAW_FRAMEBUFFER_BINDING,
            glow::READ_FRAMEBUFFER_BINDING,
        ],
        Part::VertexArray => &[glow::VERTEX_ARRAY_BINDING],
        Part::Viewport => &[glow::VIEWPORT],
        Part::BlendEquation => &[glow::BLEND_EQUATION_RGB, glow::BLEND_EQUATION_ALPHA],
        Part::BlendFunction => &[
            glow::BLEND_SRC_RGB,
            glow::BLEND_DST_RGB,
            glow::BLEND_SRC_ALPHA,
            glow::BLEND_DST_ALPHA,
        ],
        Part::ColourMask => &[glow::COLOR_WRITEMASK],
        Part::DepthWrites => &[glow::DEPTH_FUNC, glow::DEPTH_WRITEMASK],
        Part::PolygonMode => &[glow::POLYGON_MODE],
        _ => &[],
    };
    own.into_iter().chain(fixed.iter().copied())
}

/// # Safety
///
/// As for [`Keeper::keep`].
unsafe fn read(gl: &glow::Context, part: Part) -> Values {
    let mut values = [0; 4];
    match part {
        // SAFETY: the caller vouches for it.
        Part::Switch(switch) => values[0] = unsafe { gl.is_enabled(switch) }.into(),
        Part::DepthRange => {
            // SAFETY: the caller vouches for it.
            let range = unsafe { depth_range(gl) };
            values[..2].copy_from_slice(bytemuck::cast_slice(&range));
        }
        Part::Point(target, point) => {
            // SAFETY: the caller vouches for it, and each parameter has one value.
            unsafe {
                values[0] = gl.get_parameter_indexed_i32(binding(target), point);
                if values[0] != 0 {
                    let range = bound_range(target)
                        .map(|parameter| gl.get_parameter_indexed_i64(parameter, point) as i32);
                    values[1..3].copy_from_slice(&range);
                }
            }
        }
        _ => {
            for (index, parameter) in parameters(part).enumerate() {
                // SAFETY: the caller vouches for the context. A parameter with several values, four at most, stands alone.
                unsafe { gl.get_parameter_i32_slice(parameter, &mut values[index..]) };
            }
        }
    }
    values
}

/// # Safety
///
/// As for [`Keeper::restore`].
unsafe fn write(gl: &glow::Context, part: Part, values: Values) {
    let [a, b, c, d] = values.map(i32::cast_unsigned);
    let name = NonZeroU32::new(a);
    // A context that shares objects may have deleted this one. Binding its name would fail and leave Vitric's bound, or
    // make a new object.
    let buffer = || {
        name.map(NativeBuffer)
            // SAFETY: the caller vouches for the context.
            .filter(|name| unsafe { gl.is_buffer(*name) })
    };
    // SAFETY: the caller vouches for the context, and GL checks the names.
    unsafe {
        match part {
            Part::Program => {
                gl.use_program(name.map(NativeProgram).filter(|name| gl.is_program(*name)))
            }
            Part::Buffer(target) => gl.bind_buffer(target, buffer()),
            Part::Point(target, point) if c == 0 => {
                gl.bind_buffer_base(target, point, buffer());
            }
            Part::Point(target, point) => {
                gl.bind_buffer_range(target, point, buffer(), values[1], values[2]);
            }
            Part::ActiveUnit => gl.active_texture(a),
            Part::Texture(unit, kind) => {
                gl.active_texture(glow::TEXTURE0 + unit);
                gl.bind_texture(
                    kind,
                    name.map(NativeTexture).filter(|name| gl.is_texture(*name)),
                );
            }
            Part::Sampler(unit) => gl.bind_sampler(unit, name.map(NativeSampler)),
            Part::Framebuffers => {
                gl.bind_framebuffer(glow::DRAW_FRAMEBUFFER, name.map(NativeFramebuffer));
                gl.bind_framebuffer(
                    glow::READ_FRAMEBUFFER,
                    NonZeroU32::new(b).map(NativeFramebuffer),
                );
            }
            Part::VertexArray => gl.bind_vertex_array(name.map(NativeVertexArray)),
            Part::Viewport => gl.viewport(values[0], values[1], values[2], values[3]),
            Part::BlendEquation => gl.blend_equation_separate(a, b),
            Part::BlendFunction => gl.blend_func_separate(a, b, c, d),
            Part::ColourMask => gl.color_mask(a != 0, b != 0, c != 0, d != 0),
            Part::DepthWrites => {
                gl.depth_func(a);
                gl.depth_mask(b != 0);
            }
            Part::DepthRange => set_depth_range(gl, [a, b].map(f32::from_bits)),
            // Only the compatibility profile has a mode for each side.
            Part::PolygonMode if b == 0 || b == a => gl.polygon_mode(glow::FRONT_AND_BACK, a),
            Part::PolygonMode => {
                gl.polygon_mode(glow::FRONT, a);
                gl.polygon_mode(glow::BACK, b);
            }
            Part::Switch(switch) if a == 0 => gl.disable(switch),
            Part::Switch(switch) => gl.enable(switch),
            Part::PixelStorage(parameter) => gl.pixel_store_i32(parameter, values[0]),
        }
    }
}
