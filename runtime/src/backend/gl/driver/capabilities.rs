//! What a context can do, and its driver's quirks, read once.

use glow::HasContext;

use super::quirks::Quirks;
use super::resets::{self, ResetStatus};
use crate::backend::gl::context::{self, Api, Shaders};

// From `GL_KHR_shader_subgroup`, which every compute stage has if the driver does.
const SUBGROUP_SUPPORTED_FEATURES: u32 = 0x9534;
const SUBGROUP_ARITHMETIC: u32 = 0x4;
/// From `WEBGL_debug_renderer_info`. As the plain renderer, a browser may give its own name.
const UNMASKED_RENDERER: u32 = 0x9246;
/// Parts of the names of software renderers: Mesa's two, Google's, Apple's and Microsoft's.
const SOFTWARE: [&str; 5] = [
    "llvmpipe",
    "softpipe",
    "swiftshader",
    "software renderer",
    "basic render driver",
];

#[derive(Debug)]
pub(crate) struct Capabilities {
    pub(crate) api: Api,
    pub(crate) renderer: String,
    pub(crate) is_software: bool,
    /// The size of the largest buffer that a shader sees whole. It is a multiple of 4 and fits glow's `i32` sizes.
    pub(crate) block_bytes: usize,
    pub(crate) storage_blocks: u32,
    pub(crate) group_size: u32,
    pub(crate) groups: [u32; 3],
    pub(crate) shared_bytes: u32,
    /// The largest power of two that a texture, and a viewport, can be wide and high.
    pub(crate) texture_side: u32,
    /// Whether the driver adds floats to what is there: by an atomic operation, or for fragments by blending.
    pub(crate) float_atomics: bool,
    pub(crate) f64: bool,
    /// Whether compute shaders have the arithmetic of `GL_KHR_shader_subgroup`.
    pub(crate) subgroups: bool,
    /// Whether `glBufferStorage` is there, which says outright in which memory a buffer belongs.
    pub(crate) immutable_storage: bool,
    pub(crate) timer_queries: bool,
    /// State that Vitric has no use for, and that a program may have set: that of the compatibility profile, of
    /// `ARB_clip_control` and of `ARB_query_buffer_object`.
    pub(super) is_legacy: bool,
    pub(super) clip_control: bool,
    pub(super) query_buffers: bool,
    pub(super) reset_status: Option<ResetStatus>,
    pub(crate) quirks: Quirks,
}

impl Capabilities {
    /// Whether they were read for compute shaders.
    pub(crate) fn computes(&self) -> bool {
        self.group_size > 0
    }

    /// Those that it has beyond its back end's version.
    pub(crate) fn extensions(&self) -> Vec<&'static str> {
        let is_embedded = self.api == Api::Embedded;
        let all = [
            ("GL_ARB_buffer_storage", self.immutable_storage),
            (
                "GL_EXT_color_buffer_float",
                self.float_atomics && is_embedded,
            ),
            (
                "GL_EXT_disjoint_timer_query",
                self.timer_queries && is_embedded,
            ),
            ("GL_EXT_float_blend", self.float_atomics && is_embedded),
            ("GL_KHR_shader_subgroup", self.subgroups),
            (
                "GL_NV_shader_atomic_float",
                self.float_atomics && self.computes(),
            ),
        ];
        all.into_iter()
            .filter_map(|(name, is_used)| is_used.then_some(name))
            .collect()
    }

    /// # Safety
    ///
    /// The context that `gl` was loaded from must be current.
    pub(super) unsafe fn read(
        gl: &glow::Context,
        api: Api,
        shaders: Shaders,
    ) -> Result<Self, String> {
        let version = (gl.version().major, gl.version().minor);
        let is_desktop = api == Api::Desktop;
        // An EGL without `KHR_create_context` ignores the version that was asked for.
        api.check(shaders, gl.version())?;
        // WebGL's names have no prefix.
        let has = |name: &str| {
            [name, &name[3..]]
                .iter()
                .any(|spelling| gl.supported_extensions().contains(*spelling))
        };

        // SAFETY: the context is current, its version has all these parameters, and each has as many values as are read.
        unsafe {
            let count = |parameter| gl.get_parameter_i32(parameter) as u32;
            let is_masked = has("GL_WEBGL_debug_renderer_info");
            let renderer = context::string(
                gl,
                if is_masked {
                    UNMASKED_RENDERER
                } else {
                    glow::RENDERER
                },
            );
            let is_named = |name| renderer.to_ascii_lowercase().contains(name);
            let mut viewport = [0; 2];
            gl.get_parameter_i32_slice(glow::MAX_VIEWPORT_DIMS, &mut viewport);
            let side = viewport
                .iter()
                .fold(count(glow::MAX_TEXTURE_SIZE), |least, side| {
                    least.min(*side as u32)
                });
            let is_software = SOFTWARE.into_iter().any(is_named);
            let vendor = context::string(gl, glow::VENDOR);
            let reset_status = resets::find(gl, api);
            let mut quirks = Quirks::of(&vendor, &renderer, is_software);
            // A software renderer has no watchdog.
            quirks.kills_silently |=
                reset_status.is_none() && !is_software && !cfg!(target_family = "wasm");
            let drawing = Self {
                api,
                is_software,
                block_bytes: 0,
                storage_blocks: 0,
                group_size: 0,
                groups: [0; 3],
                shared_bytes: 0,
                texture_side: 1 << side.max(1).ilog2(),
                float_atomics: is_desktop
                    || (has("GL_EXT_color_buffer_float") && has("GL_EXT_float_blend")),
                f64: false,
                subgroups: false,
                immutable_storage: false,
                timer_queries: is_desktop || has("GL_EXT_disjoint_timer_query"),
                is_legacy: is_desktop
                    && count(glow::CONTEXT_PROFILE_MASK) & glow::CONTEXT_COMPATIBILITY_PROFILE_BIT
                        != 0,
                clip_control: is_desktop && (version >= (4, 5) || has("GL_ARB_clip_control")),
                query_buffers: is_desktop
                    && (version >= (4, 4) || has("GL_ARB_query_buffer_object")),
                reset_status,
                quirks,
                renderer,
            };
            if shaders == Shaders::Fragment {
                return Ok(drawing);
            }
            // As unsigned, in case a size of 2 GiB or more has passed through an `int` in the driver.
            let block_bytes = gl.get_parameter_i64(glow::MAX_SHADER_STORAGE_BLOCK_SIZE) as u64;
            Ok(Self {
                block_bytes: block_bytes.min(i32::MAX as u64) as usize & !3,
                storage_blocks: count(glow::MAX_COMPUTE_SHADER_STORAGE_BLOCKS)
                    .min(count(glow::MAX_SHADER_STORAGE_BUFFER_BINDINGS)),
                group_size: count(glow::MAX_COMPUTE_WORK_GROUP_INVOCATIONS),
                groups: [0, 1, 2].map(|axis| {
                    gl.get_parameter_indexed_i32(glow::MAX_COMPUTE_WORK_GROUP_COUNT, axis) as u32
                }),
                shared_bytes: count(glow::MAX_COMPUTE_SHARED_MEMORY_SIZE),
                float_atomics: is_desktop && has("GL_NV_shader_atomic_float"),
                f64: is_desktop,
                subgroups: has("GL_KHR_shader_subgroup")
                    && count(SUBGROUP_SUPPORTED_FEATURES) & SUBGROUP_ARITHMETIC != 0,
                immutable_storage: is_desktop
                    && (version >= (4, 4) || has("GL_ARB_buffer_storage")),
                ..drawing
            })
        }
    }
}
