//! Stands between Vitric and the driver on a thread: it counts calls and objects, and makes one call fail.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CStr, c_void};

use super::killer::Killer;

/// No function that Vitric calls has more arguments, or one that is a float. On the 64-bit targets that this is built
/// for, the caller clears the stack, so passing on too many does no harm.
type Function = unsafe extern "C" fn(
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
    usize,
) -> usize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    /// The call is skipped, and sets the flag.
    OutOfMemory,
    /// So are all later ones.
    LostContext,
    /// The call is skipped, which leaves a shader without text or a program unlinked.
    FailedLink,
}

impl Fault {
    pub(crate) fn can_strike(self, function: &str) -> bool {
        match self {
            Self::OutOfMemory => function != "glGetError" && !function.starts_with("glDelete"),
            Self::LostContext => true,
            // NVIDIA links a shader that has its text, though it was never compiled.
            Self::FailedLink => ["glShaderSource", "glLinkProgram"].contains(&function),
        }
    }
}

#[derive(Default)]
pub(crate) struct Spy {
    driver: HashMap<usize, Function>,
    /// The functions that have been called, if that is being noted.
    pub(crate) log: Option<Vec<&'static str>>,
    /// With the position in the log of the call that it strikes.
    fault: Option<(usize, Fault)>,
    flag: u32,
    pub(super) killer: Killer,
    /// What the driver is to call its renderer.
    pub(super) renderer: Option<std::ffi::CString>,
    pub(crate) objects: isize,
    /// Dispatches and draws: all, those that are known to be done, and the most that have lain between.
    commands: usize,
    done: usize,
    pub(crate) longest_queue: usize,
    /// The commands before each.
    fences: HashMap<usize, usize>,
}

thread_local!(static SPY: RefCell<Option<Spy>> = const { RefCell::new(None) });

/// Watches the contexts that this thread opens from now on.
pub(crate) fn start() {
    SPY.set(Some(Spy::default()));
}

pub(crate) fn stop() {
    SPY.set(None);
}

pub(crate) fn with<R>(look: impl FnOnce(&mut Spy) -> R) -> R {
    SPY.with_borrow_mut(|spy| look(spy.as_mut().expect("the spy has started")))
}

/// A function that is not listed below is not loaded either, so no call goes unseen.
pub(crate) fn intercept(name: &CStr, address: *const c_void) -> *const c_void {
    let is_watching = SPY.try_with(|spy| spy.borrow().is_some()) == Ok(true);
    if address.is_null() || !is_watching {
        return address;
    }
    let Some(index) = NAMES
        .iter()
        .position(|known| known.as_bytes() == name.to_bytes())
    else {
        return std::ptr::null();
    };
    with(|spy| {
        // SAFETY: see `Function`.
        spy.driver.insert(index, unsafe {
            std::mem::transmute::<*const c_void, Function>(address)
        });
    });
    STAND_INS[index] as *const c_void
}

impl Spy {
    /// Starts a log, and the count of objects.
    pub(crate) fn begin(&mut self, fault: Option<(usize, Fault)>) {
        (self.log, self.fault, self.flag, self.objects) = (Some(Vec::new()), fault, 0, 0);
    }

    /// What a call answers in the driver's place, if it is not to get there.
    fn answer(&mut self, name: &'static str) -> Option<usize> {
        let position = self.log.as_mut().map(|log| {
            log.push(name);
            log.len() - 1
        });
        let fault = self
            .fault
            .filter(|(at, _)| Some(*at) == position)
            .map(|(_, fault)| fault);
        match fault {
            Some(Fault::OutOfMemory) => self.flag = glow::OUT_OF_MEMORY,
            Some(Fault::LostContext) => self.flag = glow::CONTEXT_LOST,
            _ => {}
        }
        match (name, self.flag) {
            ("glGetError", glow::OUT_OF_MEMORY) => Some(std::mem::take(&mut self.flag) as usize),
            ("glGetError", glow::CONTEXT_LOST) => Some(glow::CONTEXT_LOST as usize),
            (_, glow::CONTEXT_LOST) => Some(0),
            _ => fault.map(|_| 0),
        }
    }

    fn note(&mut self, name: &str, first_argument: usize, result: usize) {
        match name {
            "glDispatchCompute" | "glDispatchComputeIndirect" | "glDrawArrays" => {
                self.commands += 1
            }
            "glFinish" => self.done = self.commands,
            "glFenceSync" => _ = self.fences.insert(result, self.commands),
            "glDeleteSync" => _ = self.fences.remove(&first_argument),
            "glClientWaitSync"
                if [glow::ALREADY_SIGNALED, glow::CONDITION_SATISFIED]
                    .contains(&(result as u32)) =>
            {
                self.done = self.done.max(self.fences[&first_argument]);
            }
            _ => {}
        }
        self.longest_queue = self.longest_queue.max(self.commands - self.done);
        self.objects += isize::from(
            ["glGen", "glCreate", "glFenceSync"]
                .iter()
                .any(|prefix| name.starts_with(prefix)),
        );
        self.objects -= isize::from(name.starts_with("glDelete"));
    }
}

#[rustfmt::skip]
unsafe extern "C" fn stand_in<const INDEX: usize>(
    a: usize, b: usize, c: usize, d: usize, e: usize, f: usize, g: usize, h: usize, i: usize, j: usize,
) -> usize {
    let renderer = with(|spy| spy.renderer.as_ref().map(|name| name.as_ptr() as usize));
    if let Some(name) = renderer.filter(|_| NAMES[INDEX] == "glGetString" && a as u32 == glow::RENDERER) {
        return name;
    }
    let mut first = [a, b, c];
    with(|spy| spy.answer(NAMES[INDEX]).or_else(|| spy.killer.answer(NAMES[INDEX], &mut first)).unwrap_or_else(|| {
        let [a, b, c] = first;
        // SAFETY: the arguments are the caller's.
        let result = unsafe { spy.driver[&INDEX](a, b, c, d, e, f, g, h, i, j) };
        spy.note(NAMES[INDEX], a, result);
        result
    }))
}

macro_rules! functions {
    ($($name:ident)*) => {
        #[expect(non_camel_case_types)]
        enum Index { $($name),* }
        const NAMES: &[&str] = &[$(concat!("gl", stringify!($name))),*];
        const STAND_INS: &[Function] = &[$(stand_in::<{ Index::$name as usize }>),*];
    };
}

functions! {
    ActiveTexture AttachShader BindBuffer BindBufferBase BindBufferRange BindFramebuffer BindSampler BindTexture
    BindVertexArray BlendEquation BlendEquationSeparate BlendFunc BlendFuncSeparate BufferData BufferStorage BufferSubData
    CheckFramebufferStatus ClearBufferfv ClearBufferuiv ClientWaitSync ColorMask CompileShader CopyBufferSubData
    CreateProgram CreateShader DeleteBuffers DeleteFramebuffers DeleteProgram DeleteQueries DeleteShader DeleteSync
    DeleteTextures DeleteVertexArrays DetachShader Disable DispatchCompute DispatchComputeIndirect DrawArrays DrawBuffers
    Enable FenceSync Finish Flush FramebufferTexture2D FramebufferTextureLayer GenBuffers GenFramebuffers GenQueries
    GenTextures GenVertexArrays GetBufferParameteriv GetError GetInteger64i_v GetInteger64v GetIntegeri_v GetIntegerv
    GetProgramBinary GetProgramInfoLog GetProgramiv GetQueryObjectui64v GetQueryObjectuiv GetShaderInfoLog GetShaderiv
    GetString GetStringi GetTexLevelParameteriv GetUniformLocation IsBuffer IsEnabled IsTexture LinkProgram MapBufferRange
    MaxShaderCompilerThreadsARB MaxShaderCompilerThreadsKHR MemoryBarrier PixelStorei PolygonMode ProgramBinary
    ProgramParameteri QueryCounter ReadPixels ShaderSource TexImage2D TexImage3D TexParameteri TexSubImage2D Uniform1i
    Uniform4uiv UnmapBuffer UseProgram Viewport
    ActiveShaderProgram BlendEquationSeparatei BlendFuncSeparatei ColorMaski CopyTexSubImage2D DeleteProgramPipelines
    Disablei Enablei GenProgramPipelines GetFloati_v IsEnabledi IsProgram ViewportIndexedfv
    DepthFunc DepthMask GetFloatv GetGraphicsResetStatus GetGraphicsResetStatusARB GetGraphicsResetStatusEXT
    GetGraphicsResetStatusKHR
}
