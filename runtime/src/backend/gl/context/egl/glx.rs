//! The program's GLX contexts. A thread can have one of those current or one of EGL's, and neither displaces the other.
//!
//! If one of EGL's is current, libglvnd answers `glXMakeCurrent` with the X error `BadAccess` (`CommonMakeCurrent` in
//! its `libglx.c`), at which Xlib ends the process. Nothing tells Vitric that such a call is coming, and no other thread
//! can release a context. So wherever the program could make that call, no context of Vitric's is left current.

use std::ffi::{CStr, c_char, c_int, c_ulong, c_void};
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use libloading::os::unix::{Library, RTLD_LAZY};

type Handle = *mut c_void;
type Drawable = c_ulong;

/// Whether the program has loaded GLX, or has an X server for which it could.
pub(super) fn is_within_reach() -> bool {
    // Reading the variable allocates, which a launch must not.
    static HAS_SERVER: AtomicBool = AtomicBool::new(false);
    if !HAS_SERVER.load(Ordering::Relaxed)
        && std::env::var_os("DISPLAY").is_some_and(|name| !name.is_empty())
    {
        HAS_SERVER.store(true, Ordering::Relaxed);
    }
    HAS_SERVER.load(Ordering::Relaxed) || Glx::in_use().is_some()
}

/// How often the process has loaded a library, if the system counts that.
fn loads() -> Option<usize> {
    #[cfg(all(target_os = "linux", any(target_env = "gnu", target_env = "musl")))]
    {
        unsafe extern "C" fn note(
            library: *mut libc::dl_phdr_info,
            _: usize,
            count: *mut c_void,
        ) -> c_int {
            // SAFETY: the system describes a library, and passes on the address from below.
            unsafe { *count.cast() = Some((*library).dlpi_adds as usize) };
            // The first has the count for all.
            1
        }
        let mut count: Option<usize> = None;
        // SAFETY: the count outlives the call.
        unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut count).cast()) };
        count
    }
    #[cfg(not(all(target_os = "linux", any(target_env = "gnu", target_env = "musl"))))]
    None
}

pub(super) struct Glx {
    context: unsafe extern "C" fn() -> Handle,
    display: unsafe extern "C" fn() -> Handle,
    draw: unsafe extern "C" fn() -> Drawable,
    read: unsafe extern "C" fn() -> Drawable,
    make_current: unsafe extern "C" fn(Handle, Drawable, Drawable, Handle) -> c_int,
    function: unsafe extern "C" fn(*const c_char) -> *const c_void,
    _library: Library,
}

impl Glx {
    /// GLX, if the program has loaded it by now.
    pub(super) fn in_use() -> Option<&'static Self> {
        static FOUND: OnceLock<Glx> = OnceLock::new();
        // Asking for a library that is not loaded searches the disk, so it is done again only after some other load.
        static MISSED_AT: AtomicUsize = AtomicUsize::new(0);
        FOUND.get().or_else(|| {
            let loads = loads();
            if loads == Some(MISSED_AT.load(Ordering::Relaxed)) {
                return None;
            }
            let Some(glx) = Self::find() else {
                MISSED_AT.store(loads.unwrap_or(0), Ordering::Relaxed);
                return None;
            };
            Some(FOUND.get_or_init(|| glx))
        })
    }

    fn find() -> Option<Self> {
        // SAFETY: nothing new is loaded, and the types are those of GLX 1.3.
        unsafe {
            let open = |name| Library::open(Some(name), RTLD_LAZY | libc::RTLD_NOLOAD);
            // The second is for systems without glvnd.
            let library = open("libGLX.so.0").or_else(|_| open("libGL.so.1")).ok()?;
            Some(Self {
                context: *library.get(b"glXGetCurrentContext\0").ok()?,
                display: *library.get(b"glXGetCurrentDisplay\0").ok()?,
                draw: *library.get(b"glXGetCurrentDrawable\0").ok()?,
                read: *library.get(b"glXGetCurrentReadDrawable\0").ok()?,
                make_current: *library.get(b"glXMakeContextCurrent\0").ok()?,
                function: *library.get(b"glXGetProcAddressARB\0").ok()?,
                _library: library,
            })
        }
    }

    pub(super) fn function(&self, name: &CStr) -> *const c_void {
        // SAFETY: the name ends in a zero.
        unsafe { (self.function)(name.as_ptr()) }
    }

    pub(super) fn current_context(&self) -> Option<Handle> {
        // SAFETY: it may be called at any time.
        Some(unsafe { (self.context)() }).filter(|context| !context.is_null())
    }
}

/// A context with what it draws on.
pub(crate) struct Binding {
    glx: &'static Glx,
    pub(super) context: Handle,
    display: Handle,
    draw: Drawable,
    read: Drawable,
}

impl Binding {
    pub(super) fn current() -> Option<Self> {
        let glx = Glx::in_use()?;
        let context = glx.current_context()?;
        // SAFETY: these may be called at any time.
        Some(unsafe {
            Self {
                glx,
                context,
                display: (glx.display)(),
                draw: (glx.draw)(),
                read: (glx.read)(),
            }
        })
    }

    pub(super) fn release(&self) {
        // SAFETY: the display is that of a context which this thread was using, so it is open.
        unsafe { (self.glx.make_current)(self.display, 0, 0, ptr::null_mut()) };
    }

    /// No context of EGL's may be current.
    pub(super) fn restore(&self) {
        // SAFETY: these were current together on this thread, whose own code has not run since.
        unsafe { (self.glx.make_current)(self.display, self.draw, self.read, self.context) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::gl::context::tests::open;
    use crate::backend::gl::context::{Api, Identity, current_function, current_identity};

    /// A context with two pbuffers, not yet current.
    fn foreign() -> Binding {
        const WITH_PBUFFERS: [c_int; 3] = [0x8010, 0x4, 0];
        const ONE_PIXEL: [c_int; 5] = [0x8040, 1, 0x8041, 1, 0];
        const RGBA: c_int = 0x8014;
        // SAFETY: the types are those of Xlib and GLX 1.3, the lists end in a zero, and the library is never unloaded.
        unsafe {
            let library = Box::leak(Box::new(Library::new("libGL.so.1").unwrap()));
            let open_display: unsafe extern "C" fn(*const c_char) -> Handle =
                *library.get(b"XOpenDisplay").unwrap();
            let choose: unsafe extern "C" fn(
                Handle,
                c_int,
                *const c_int,
                *mut c_int,
            ) -> *const Handle = *library.get(b"glXChooseFBConfig").unwrap();
            let pbuffer: unsafe extern "C" fn(Handle, Handle, *const c_int) -> Drawable =
                *library.get(b"glXCreatePbuffer").unwrap();
            let create: unsafe extern "C" fn(Handle, Handle, c_int, Handle, c_int) -> Handle =
                *library.get(b"glXCreateNewContext").unwrap();

            let display = open_display(ptr::null());
            assert!(!display.is_null(), "there is no X server");
            let config = *choose(display, 0, WITH_PBUFFERS.as_ptr(), &mut 0)
                .as_ref()
                .unwrap();
            let [draw, read] = [(); 2].map(|()| pbuffer(display, config, ONE_PIXEL.as_ptr()));
            let context = create(display, config, RGBA, ptr::null_mut(), 1);
            Binding {
                glx: Glx::in_use().unwrap(),
                context,
                display,
                draw,
                read,
            }
        }
    }

    fn flushes_on_release() -> bool {
        let mut behaviour = -1;
        // SAFETY: that is the function's type, and the parameter has one value.
        unsafe {
            let get: unsafe extern "system" fn(u32, *mut i32) =
                current_function(c"glGetIntegerv").unwrap();
            get(glow::CONTEXT_RELEASE_BEHAVIOR, &mut behaviour);
        }
        behaviour != 0
    }

    #[test]
    #[ignore = "it needs an X server and a process of its own, which `.ci/platforms glx` gives it"]
    fn glx_may_be_loaded_late_and_takes_turns_with_our_contexts() {
        let all_of =
            |binding: &Binding| (binding.context, binding.display, binding.draw, binding.read);
        let (early, identity) = open(Api::Desktop).unwrap();
        drop(early.enter().unwrap());
        assert!(Glx::in_use().is_none());
        let theirs = foreign();
        // Xlib would end the process here if ours were still current.
        theirs.restore();
        assert_eq!(
            current_identity(),
            Some(Identity::Glx(theirs.context.addr()))
        );
        assert!(flushes_on_release());

        for (ours, identity) in [(early, identity), open(Api::Embedded).unwrap()] {
            let entered = ours.enter().unwrap();
            assert_eq!(current_identity(), identity);
            assert!(Binding::current().is_none());
            assert!(!flushes_on_release());
            drop(entered);
            assert_eq!(
                Binding::current().as_ref().map(all_of),
                Some(all_of(&theirs))
            );
            drop(ours);
            assert_eq!(
                Binding::current().as_ref().map(all_of),
                Some(all_of(&theirs))
            );
        }
    }
}
