//! Settings that a context may have for each draw buffer or viewport.
//!
//! The plain calls read the first one's, and set them all. So those that differ from the first are noted here, and put
//! back after it. glow lacks most of the functions for that.

use std::cell::RefCell;
use std::ffi::CString;

use glow::HasContext;

use super::Values;
use crate::backend::gl::context::current_function;
use crate::backend::gl::driver::state::Part;

/// Each kind of setting has its functions here if the context has that kind.
pub(super) struct Indexed {
    get: Option<unsafe extern "system" fn(u32, u32, *mut i32)>,
    blend_switches: Option<Switches>,
    set_mask: Option<unsafe extern "system" fn(u32, u8, u8, u8, u8)>,
    set_equation: Option<unsafe extern "system" fn(u32, u32, u32)>,
    set_function: Option<unsafe extern "system" fn(u32, u32, u32, u32, u32)>,
    scissor_switches: Option<Switches>,
    viewports: Option<Viewports>,
    /// With the index. A viewport's values are the bits of floats.
    found: RefCell<Vec<(Part, u32, Values)>>,
}

struct Switches {
    is_on: unsafe extern "system" fn(u32, u32) -> u8,
    enable: unsafe extern "system" fn(u32, u32),
    disable: unsafe extern "system" fn(u32, u32),
}

struct Viewports {
    get: unsafe extern "system" fn(u32, u32, *mut f32),
    set: unsafe extern "system" fn(u32, *const f32),
}

/// # Safety
///
/// As for [`current_function`].
unsafe fn find<F>(name: &str, suffix: Option<&str>) -> Option<F> {
    // SAFETY: the caller vouches for it.
    unsafe { current_function(&CString::new([name, suffix?].concat()).ok()?) }
}

impl Switches {
    fn new(suffix: Option<&str>) -> Option<Self> {
        // SAFETY: the types are those of the specification.
        unsafe {
            Some(Self {
                is_on: find("glIsEnabledi", suffix)?,
                enable: find("glEnablei", suffix)?,
                disable: find("glDisablei", suffix)?,
            })
        }
    }
}

impl Indexed {
    /// For the current context.
    pub(super) fn new(gl: &glow::Context) -> Self {
        let version = (gl.version().major, gl.version().minor);
        // What the names of the functions end in, by the first version that has them or else by extension.
        let suffix = |first: Option<(u32, u32)>, extensions: &[(&str, &'static str)]| {
            let is_core = first.is_some_and(|first| version >= first);
            let offered = extensions
                .iter()
                .find(|(name, _)| gl.supported_extensions().contains(*name));
            is_core.then_some("").or(offered.map(|(_, suffix)| *suffix))
        };
        let [draw_buffers, blending, viewports] = if gl.version().is_embedded {
            let draw_buffers = suffix(
                Some((3, 2)),
                &[
                    ("GL_OES_draw_buffers_indexed", "OES"),
                    ("GL_EXT_draw_buffers_indexed", "EXT"),
                ],
            );
            let viewports = suffix(
                None,
                &[
                    ("GL_OES_viewport_array", "OES"),
                    ("GL_NV_viewport_array", "NV"),
                ],
            );
            [draw_buffers, draw_buffers, viewports]
        } else {
            [
                Some(""),
                suffix(Some((4, 0)), &[("GL_ARB_draw_buffers_blend", "ARB")]),
                suffix(Some((4, 1)), &[("GL_ARB_viewport_array", "")]),
            ]
        };
        // SAFETY: the types are those of the specification.
        unsafe {
            Self {
                get: current_function(c"glGetIntegeri_v"),
                blend_switches: Switches::new(draw_buffers),
                set_mask: find("glColorMaski", draw_buffers),
                set_equation: find("glBlendEquationSeparatei", blending),
                set_function: find("glBlendFuncSeparatei", blending),
                scissor_switches: Switches::new(viewports),
                viewports: find("glGetFloati_v", viewports)
                    .zip(find("glViewportIndexedfv", viewports))
                    .map(|(get, set)| Viewports { get, set }),
                found: RefCell::default(),
            }
        }
    }

    fn switches(&self, switch: u32) -> Option<&Switches> {
        match switch {
            glow::BLEND => self.blend_switches.as_ref(),
            glow::SCISSOR_TEST => self.scissor_switches.as_ref(),
            _ => None,
        }
    }

    /// Notes where `part` differs from `first`, which is what the plain call has read.
    ///
    /// # Safety
    ///
    /// The context must be current.
    pub(super) unsafe fn keep(&self, gl: &glow::Context, part: Part, first: Values) {
        let (is_indexed, count) = match part {
            Part::Switch(glow::BLEND) => (self.blend_switches.is_some(), glow::MAX_DRAW_BUFFERS),
            Part::ColourMask => (self.set_mask.is_some(), glow::MAX_DRAW_BUFFERS),
            Part::BlendEquation => (self.set_equation.is_some(), glow::MAX_DRAW_BUFFERS),
            Part::BlendFunction => (self.set_function.is_some(), glow::MAX_DRAW_BUFFERS),
            Part::Switch(glow::SCISSOR_TEST) => {
                (self.scissor_switches.is_some(), glow::MAX_VIEWPORTS)
            }
            Part::Viewport => (self.viewports.is_some(), glow::MAX_VIEWPORTS),
            _ => return,
        };
        if !is_indexed {
            return;
        }
        // The plain call has rounded even the first viewport.
        let first = match part {
            Part::Viewport => bytemuck::cast(first.map(|number| number as f32)),
            _ => first,
        };
        // SAFETY: the caller vouches for the context, which has so many of this part.
        unsafe {
            for index in 0..gl.get_parameter_i32(count).cast_unsigned() {
                let values = self.read(part, index).filter(|values| *values != first);
                self.found
                    .borrow_mut()
                    .extend(values.map(|values| (part, index, values)));
            }
        }
    }

    /// # Safety
    ///
    /// The context must be current, and have this part at this index.
    unsafe fn read(&self, part: Part, index: u32) -> Option<Values> {
        let mut values = [0; 4];
        // SAFETY: the caller vouches for it. A parameter with several values, four at most, stands alone.
        unsafe {
            match part {
                Part::Switch(switch) => {
                    values[0] = (self.switches(switch)?.is_on)(switch, index).into()
                }
                Part::Viewport => (self.viewports.as_ref()?.get)(
                    glow::VIEWPORT,
                    index,
                    values.as_mut_ptr().cast(),
                ),
                _ => {
                    for (position, parameter) in super::parameters(part).enumerate() {
                        self.get?(parameter, index, values[position..].as_mut_ptr());
                    }
                }
            }
        }
        Some(values)
    }

    /// # Safety
    ///
    /// The context must be current.
    pub(super) unsafe fn restore(&self) {
        for (part, index, values) in self.found.borrow_mut().drain(..) {
            // SAFETY: the caller vouches for the context, from which the values come.
            unsafe { self.write(part, index, values) };
        }
    }

    /// # Safety
    ///
    /// As for [`read`](Self::read).
    unsafe fn write(&self, part: Part, index: u32, values: Values) -> Option<()> {
        let [a, b, c, d] = values.map(i32::cast_unsigned);
        // SAFETY: the caller vouches for it, and a viewport has four values.
        unsafe {
            match part {
                Part::Switch(switch) if a == 0 => (self.switches(switch)?.disable)(switch, index),
                Part::Switch(switch) => (self.switches(switch)?.enable)(switch, index),
                Part::ColourMask => self.set_mask?(index, a as u8, b as u8, c as u8, d as u8),
                Part::BlendEquation => self.set_equation?(index, a, b),
                Part::BlendFunction => self.set_function?(index, a, b, c, d),
                Part::Viewport => (self.viewports.as_ref()?.set)(index, values.as_ptr().cast()),
                _ => {}
            }
        }
        Some(())
    }
}
