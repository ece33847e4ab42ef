//! Texels on their way to the host, in a pack buffer, with the fence that says when they have arrived.

use std::ops::Range;
use std::rc::Rc;

use glow::{HasContext, PIXEL_PACK_BUFFER, PixelPackData};

use super::{Gl, TEXEL, Texture};
use crate::Error;

pub(crate) struct Pixels {
    gl: Rc<Gl>,
    name: glow::Buffer,
    size: usize,
    fence: Option<glow::Fence>,
}

impl Pixels {
    /// Has the device copy these texels, one range behind the other. It does not wait.
    pub(crate) fn of(parts: &[(&Texture, Range<usize>)]) -> Result<Self, Error> {
        let (context, size) = (&parts[0].0.gl, parts.iter().map(|(_, texels)| texels.len() * TEXEL).sum());
        let (gl, bytes) = (context.current()?, i32::try_from(size).map_err(|_| Error::OutOfMemory { bytes: size })?);
        // SAFETY: the context is current.
        let name = unsafe { gl.create_buffer() }.map_err(Error::driver)?;
        let (mut pixels, mut done) = (Self { gl: context.clone(), name, size, fence: None }, 0);
        context.settle_textures(gl);
        // SAFETY: the context is current, and GL keeps its writes inside the pack buffer. Deleting that unbinds it.
        unsafe {
            gl.bind_buffer(PIXEL_PACK_BUFFER, Some(name));
            gl.buffer_data_size(PIXEL_PACK_BUFFER, bytes, glow::STREAM_READ);
            for (texture, texels) in parts {
                texture.bind_framebuffer()?;
                for ([x, y, width, height], before) in texture.shape().rectangles(texels.clone()) {
                    let at = PixelPackData::BufferOffset(((done + before) * TEXEL) as u32);
                    gl.read_pixels(x, y, width, height, glow::RGBA_INTEGER, glow::UNSIGNED_INT, at);
                }
                done += texels.len();
            }
            gl.bind_buffer(PIXEL_PACK_BUFFER, None);
            pixels.fence = Some(gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0).map_err(Error::driver)?);
            gl.flush();
        }
        context.debug_check("starting to read from the device").map(|()| pixels)
    }

    /// Whether `read` would not wait, as the copies are done or the driver has failed.
    pub(crate) fn is_ready(&self) -> bool {
        let (Some(fence), Ok(gl)) = (self.fence, self.gl.current()) else { return true };
        // SAFETY: the context is current, and the fence has not been deleted.
        unsafe { gl.client_wait_sync(fence, 0, 0) != glow::TIMEOUT_EXPIRED }
    }

    /// Waits for the copies, and shows `take` their bytes.
    pub(crate) fn read<R>(self, take: impl FnOnce(&[u8]) -> R) -> Result<R, Error> {
        let gl = self.gl.current()?;
        // SAFETY: the context is current. Dropping the buffer unbinds it.
        unsafe { gl.bind_buffer(PIXEL_PACK_BUFFER, Some(self.name)) };
        // WebGL maps nothing, and ES has no other way to read a buffer.
        if cfg!(target_family = "wasm") {
            let mut bytes =
                bytemuck::try_zeroed_vec(self.size).map_err(|()| Error::OutOfMemory { bytes: self.size })?;
            // SAFETY: the context is current, and the buffer has so many bytes.
            unsafe { gl.get_buffer_sub_data(PIXEL_PACK_BUFFER, 0, &mut bytes) };
            return self.gl.check("reading from the device").map(|()| take(&bytes));
        }
        self.gl.check_allocation(self.size, "reading from the device")?;
        // SAFETY: the context is current. Mapping waits for the copies, and the slice ends before the buffer is unmapped.
        unsafe {
            let start = gl.map_buffer_range(PIXEL_PACK_BUFFER, 0, self.size as i32, glow::MAP_READ_BIT);
            if start.is_null() {
                return Err(self.gl.failure("mapping a buffer"));
            }
            let taken = take(std::slice::from_raw_parts(start, self.size));
            gl.unmap_buffer(PIXEL_PACK_BUFFER);
            Ok(taken)
        }
    }
}

impl Drop for Pixels {
    fn drop(&mut self) {
        if let Ok(gl) = self.gl.current() {
            // SAFETY: the context is current, and nothing else owns the fence or the name.
            unsafe {
                self.fence.into_iter().for_each(|fence| gl.delete_sync(fence));
                gl.delete_buffer(self.name);
            }
        }
    }
}
