//! The program's GLX contexts. A thread can have one of those current or one of EGL's, and neither displaces the other.

use std::ffi::{c_int, c_ulong, c_void};
use std::ptr;
use std::sync::OnceLock;

use libloading::os::unix::{Library, RTLD_LAZY};

type Handle = *mut c_void;
type Drawable = c_ulong;

pub(super) struct Glx {
    context: unsafe extern "C" fn() -> Handle,
    display: unsafe extern "C" fn() -> Handle,
    draw: unsafe extern "C" fn() -> Drawable,
    read: unsafe extern "C" fn() -> Drawable,
    make_current: unsafe extern "C" fn(Handle, Drawable, Drawable, Handle) -> c_int,
    _library: Library,
}

impl Glx {
    /// GLX, if the program has loaded it by now.
    pub(super) fn in_use() -> Option<&'static Self> {
        static FOUND: OnceLock<Glx> = OnceLock::new();
        FOUND.get().or_else(|| Self::find().map(|glx| FOUND.get_or_init(|| glx)))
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
                _library: library,
            })
        }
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
        Some(unsafe { Self { glx, context, display: (glx.display)(), draw: (glx.draw)(), read: (glx.read)() } })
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
