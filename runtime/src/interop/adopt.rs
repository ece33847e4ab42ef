//! Devices on a context that the program has made.

use std::borrow::Borrow;

use glow::HasContext;

use crate::backend::any::on_gl::open_on;
use crate::backend::gl::context::Api;
use crate::backend::gl::driver::Gl;
use crate::backend::gl::needs;
use crate::{Backend, Device, DeviceOptions, Error};

impl Device {
    /// Opens a device on the program's own OpenGL context, with the best back end that its version allows. The two can
    /// then share data: see [`View::gl_buffer`](crate::View::gl_buffer) and
    /// [`View::copy_from_gl_texture`](crate::View::copy_from_gl_texture).
    ///
    /// `gl` is a [`glow::Context`], or an `Rc` or `Arc` of one. Each call on the device leaves the context's state as
    /// it found it, but clears its error flags. `VITRIC_BACKEND` has no say; [`DeviceOptions::backend`] does.
    ///
    /// ```no_run
    /// # fn look_up(_: &str) -> *const std::ffi::c_void { unimplemented!() }
    /// // SAFETY: the window's context is current, and outlives the device.
    /// let gl = std::rc::Rc::new(unsafe { vitric::glow::Context::from_loader_function(look_up) });
    /// let gpu = unsafe { vitric::Device::adopt(gl.clone()) }?;
    /// # Ok::<(), vitric::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`] if the context is older than OpenGL 3.3 or ES 3.0, or is lost. A later call that finds
    /// another context current gives [`Error::Sharing`], and does nothing. So does a launch that could not put back the
    /// shader program in use, such as one whose last link has failed.
    ///
    /// # Safety
    ///
    /// - The context of `gl` must be current on this thread now, and must outlive the device and all its buffers.
    /// - If it does not come from EGL, GLX, WGL or CGL, Vitric cannot see when it is not current. It must then be current
    ///   in every call and drop.
    /// - The program must not delete, resize or map objects that the device has made.
    /// - No transform feedback or conditional rendering may be active during a call.
    pub unsafe fn adopt(gl: impl Borrow<glow::Context> + 'static) -> Result<Self, Error> {
        // SAFETY: the caller vouches for it.
        unsafe { Self::options().adopt(gl) }
    }
}

impl DeviceOptions {
    /// Opens the device on the program's own context, as [`Device::adopt`] does.
    ///
    /// # Errors
    ///
    /// The same, and [`Error::Unavailable`] if a back end was chosen that the context cannot run.
    ///
    /// # Safety
    ///
    /// As for [`Device::adopt`].
    pub unsafe fn adopt(self, gl: impl Borrow<glow::Context> + 'static) -> Result<Device, Error> {
        let version = gl.borrow().version();
        let mut skipped = Vec::new();
        let choices = if version.is_embedded {
            [Backend::Es31, Backend::Es30]
        } else {
            [Backend::Gl43, Backend::Gl33]
        };
        for backend in self.backend.map_or(choices.to_vec(), |chosen| vec![chosen]) {
            let unavailable = |reason| Error::Unavailable { backend, reason };
            let needs =
                needs(backend).filter(|(api, _)| (*api == Api::Embedded) == version.is_embedded);
            let [compute, fragment] = choices;
            let needs = needs.ok_or_else(|| {
                format!("the adopted context is one for {compute:?} or {fragment:?}")
            });
            match needs
                .and_then(|(api, shaders)| api.check(shaders, version).map(|()| (api, shaders)))
            {
                Ok((api, shaders)) => {
                    // SAFETY: the caller vouches for it.
                    let gl = unsafe { Gl::adopt(Box::new(gl), api, shaders) };
                    let engine = gl.and_then(|gl| open_on(gl, backend, &self.settings));
                    return Ok(Device::on(
                        backend,
                        engine.map_err(unavailable)?,
                        skipped,
                        self,
                    ));
                }
                Err(reason) => skipped.push(unavailable(reason)),
            }
        }
        Err(skipped.pop().expect("a back end was tried"))
    }
}
