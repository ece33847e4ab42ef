//! A canvas's context, which the page draws with too: handing it over, in a known state.

use glow::HasContext;
use web_sys::{HtmlCanvasElement, WebGl2RenderingContext as WebGl};

use super::{Gl, Owner, Texture, Unit};
use crate::Error;
use crate::backend::gl::context::{Api, Context, Shaders};

/// All that `enable` takes, and that is off at first.
const SWITCHES: [u32; 9] = [
    glow::BLEND,
    glow::CULL_FACE,
    glow::DEPTH_TEST,
    glow::POLYGON_OFFSET_FILL,
    glow::RASTERIZER_DISCARD,
    glow::SAMPLE_ALPHA_TO_COVERAGE,
    glow::SAMPLE_COVERAGE,
    glow::SCISSOR_TEST,
    glow::STENCIL_TEST,
];

impl Gl {
    /// The page may have used the context before.
    pub(crate) fn on_canvas(canvas: &HtmlCanvasElement) -> Result<Self, String> {
        let (context, functions) = Context::on(canvas)?;
        // SAFETY: a WebGL context is always current, and the functions are its own.
        unsafe {
            Self::new(
                Owner::Own(context),
                Box::new(functions),
                Api::Embedded,
                Shaders::Fragment,
            )
        }
    }

    pub(crate) fn webgl(&self) -> &WebGl {
        let Owner::Own(context) = &self.owner;
        &context.webgl
    }

    /// A page can get the context from its canvas at any time, and change any setting.
    pub(super) fn expect_any_state(&self) {
        let Owner::Own(context) = &self.owner;
        if !context.is_hidden {
            self.state.forget();
        }
    }

    /// The page's own calls would otherwise change Vitric's vertex array, or draw on a buffer.
    pub(super) fn unbind_for_the_page(&self) {
        let Owner::Own(context) = &self.owner;
        if !context.is_hidden {
            context.webgl.bind_vertex_array(None);
            context.webgl.bind_framebuffer(glow::FRAMEBUFFER, None);
        }
    }

    /// Runs `borrower` with the context set to draw on its canvas. It may change any setting.
    pub(crate) fn lend<R>(&self, borrower: impl FnOnce() -> R) -> Result<R, Error> {
        let _guard = self.guard()?;
        self.reset()?;
        self.webgl().viewport(
            0,
            0,
            self.webgl().drawing_buffer_width(),
            self.webgl().drawing_buffer_height(),
        );
        self.is_lent.set(true);
        let outcome = borrower();
        self.is_lent.set(false);
        // WebGL checks the textures of all units that a program names, and of either kind.
        self.reset().map(|()| outcome)
    }

    /// Gives all state that a pass depends on, or changes, the value that it has in a new context.
    fn reset(&self) -> Result<(), Error> {
        let gl = self.current()?;
        // SAFETY: the context is current, and no call names an object.
        unsafe {
            SWITCHES.into_iter().for_each(|switch| gl.disable(switch));
            self.reset_pixel_storage(gl);
            for unit in (0..Unit::COUNT as u32).rev() {
                gl.active_texture(glow::TEXTURE0 + unit);
                gl.bind_texture(glow::TEXTURE_2D, None);
                gl.bind_texture(glow::TEXTURE_2D_ARRAY, None);
                gl.bind_sampler(unit, None);
            }
            gl.bind_buffer(glow::PIXEL_PACK_BUFFER, None);
            gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
            gl.bind_framebuffer(glow::FRAMEBUFFER, None);
            gl.bind_vertex_array(None);
            gl.use_program(None);
            gl.blend_equation(glow::FUNC_ADD);
            gl.blend_func(glow::ONE, glow::ZERO);
            gl.color_mask(true, true, true, true);
            gl.depth_func(glow::LESS);
        }
        self.state.forget();
        Ok(())
    }
}

impl Texture {
    /// Binds it for a borrower.
    pub(crate) fn show(&self, unit: u32) -> Result<(), Error> {
        if unit as usize >= Unit::COUNT {
            return Err(Error::sharing(format!(
                "buffers go on texture units below {}, not on {unit}",
                Unit::COUNT
            )));
        }
        let gl = self.gl.current()?;
        // SAFETY: the context is current, and has the unit.
        unsafe {
            gl.active_texture(glow::TEXTURE0 + unit);
            gl.bind_texture(self.kind(), Some(self.name));
        }
        Ok(())
    }
}
