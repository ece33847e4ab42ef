//! A canvas's context, which the page draws with too: handing it over, and making its state known again.

use glow::HasContext;
use web_sys::{HtmlCanvasElement, WebGl2RenderingContext as WebGl};

use super::{Blend, Gl, Texture, Unit};
use crate::Error;
use crate::context::{Api, Context, Shaders};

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

/// What changes how texels are copied, all zero at first. No alignment is coarser than a texel.
const PIXEL_STORAGE: [u32; 10] = [
    glow::PACK_ROW_LENGTH,
    glow::PACK_SKIP_PIXELS,
    glow::PACK_SKIP_ROWS,
    glow::UNPACK_IMAGE_HEIGHT,
    glow::UNPACK_ROW_LENGTH,
    glow::UNPACK_SKIP_IMAGES,
    glow::UNPACK_SKIP_PIXELS,
    glow::UNPACK_SKIP_ROWS,
    WebGl::UNPACK_FLIP_Y_WEBGL,
    WebGl::UNPACK_PREMULTIPLY_ALPHA_WEBGL,
];

impl Gl {
    /// The page may have used the context before.
    pub(crate) fn on_canvas(canvas: &HtmlCanvasElement) -> Result<Self, String> {
        let (context, functions) = Context::on(canvas)?;
        // SAFETY: a WebGL context is always current, and the functions are its own.
        let gl = unsafe { Self::new(context, functions, Api::Embedded, Shaders::Fragment) }?;
        gl.take_error().and_then(|_| gl.reset()).map_err(|error| error.to_string())?;
        Ok(gl)
    }

    pub(crate) fn webgl(&self) -> &WebGl {
        &self.context.webgl
    }

    /// Runs `borrower` with the context set to draw on its canvas, and then undoes what passes would notice.
    pub(crate) fn lend<R>(&self, borrower: impl FnOnce() -> R) -> Result<R, Error> {
        self.own()?;
        self.reset()?;
        self.webgl().viewport(0, 0, self.webgl().drawing_buffer_width(), self.webgl().drawing_buffer_height());
        self.drawing.is_lent.set(true);
        let outcome = borrower();
        self.drawing.is_lent.set(false);
        self.reset()?;
        self.prepare_to_draw().map(|()| outcome)
    }

    /// Gives all state that a pass depends on, or changes, the value that it has in a new context.
    fn reset(&self) -> Result<(), Error> {
        let gl = self.current()?;
        // SAFETY: the context is current, and no call names an object.
        unsafe {
            SWITCHES.into_iter().for_each(|switch| gl.disable(switch));
            PIXEL_STORAGE.into_iter().for_each(|parameter| gl.pixel_store_i32(parameter, 0));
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
        }
        self.bound_program.set(None);
        self.drawing.textures.iter().for_each(|texture| texture.set(None));
        self.drawing.framebuffer.set(None);
        self.drawing.blend.set(Blend::Replace);
        self.drawing.channel.set(None);
        Ok(())
    }
}

impl Texture {
    /// Binds it for a borrower.
    pub(crate) fn show(&self, unit: u32) -> Result<(), Error> {
        if unit as usize >= Unit::COUNT {
            return Err(Error::lending(format!("buffers go on texture units below {}, not on {unit}", Unit::COUNT)));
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
