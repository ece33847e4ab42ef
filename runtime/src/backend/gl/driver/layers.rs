//! Drawing to the layers of a store buffer.
//!
//! The four make 512 bits a pixel, and ANGLE allows 256 on Apple's GPUs up to the A10. Where a driver does not support
//! them all at once, a pass is drawn once for each set that it does. A pass never reads its own output, so each draw
//! computes the same records.

use std::ops::Range;

use glow::{COLOR_ATTACHMENT0, FRAMEBUFFER, HasContext};

use super::Texture;

/// The draw buffers that every device has.
pub(super) const LAYERS: u32 = 4;

impl Texture {
    /// Attaches as many layers as the driver supports to the framebuffer, which is bound, and returns its status.
    pub(super) fn attach_most_layers(&mut self, gl: &glow::Context) -> u32 {
        loop {
            self.attach(gl, 0..self.layers_at_once);
            // SAFETY: whoever has the functions has made the context current.
            let status = unsafe { gl.check_framebuffer_status(FRAMEBUFFER) };
            if status != glow::FRAMEBUFFER_UNSUPPORTED || self.layers_at_once == 1 {
                return status;
            }
            self.layers_at_once /= 2;
        }
    }

    /// The sets, each for one draw, that make up so many layers.
    pub(super) fn layer_sets(&self, count: u32) -> impl Iterator<Item = Range<u32>> {
        let firsts = (0..count).step_by(self.layers_at_once as usize);
        firsts.map(move |first| first..count.min(first + self.layers_at_once))
    }

    /// Has the next draw to the framebuffer, which is bound, reach such a set.
    pub(super) fn select_layers(&self, gl: &glow::Context, layers: Range<u32>) {
        if self.layers_at_once < LAYERS {
            self.attach(gl, layers.clone());
        }
        let buffers = [0, 1, 2, 3].map(|layer| match layers.contains(&layer) {
            true => COLOR_ATTACHMENT0 + layer,
            false => glow::NONE,
        });
        // SAFETY: whoever has the functions has made the context current.
        unsafe { gl.draw_buffers(&buffers) };
    }

    /// Detaches all others.
    fn attach(&self, gl: &glow::Context, layers: Range<u32>) {
        for layer in 0..LAYERS {
            let texture = layers.contains(&layer).then_some(self.name);
            let attachment = COLOR_ATTACHMENT0 + layer;
            // SAFETY: whoever has the functions has made the context current.
            unsafe {
                gl.framebuffer_texture_layer(FRAMEBUFFER, attachment, texture, 0, layer as i32)
            };
        }
    }
}
