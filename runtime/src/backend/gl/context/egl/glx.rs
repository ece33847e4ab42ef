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
        FOUND
            .get()
            .or_else(|| Self::find().map(|glx| FOUND.get_or_init(|| glx)))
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
    use std::ffi::c_char;

    use super::*;
    use crate::backend::gl::context::tests::open;
    use crate::backend::gl::context::{Api, Identity, current_identity};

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

    #[test]
    #[ignore = "it needs an X server and a process of its own, which `.ci/platforms glx` gives it"]
    fn contexts_of_glx_and_ours_take_turns() {
        let theirs = foreign();
        let all_of =
            |binding: &Binding| (binding.context, binding.display, binding.draw, binding.read);
        let (early, identity) = open(Api::Desktop).unwrap();
        drop(early.enter().unwrap());
        // Xlib would end the process here if ours were still current.
        theirs.restore();
        assert_eq!(
            current_identity(),
            Some(Identity::Glx(theirs.context.addr()))
        );

        for (ours, identity) in [(early, identity), open(Api::Embedded).unwrap()] {
            let entered = ours.enter().unwrap();
            assert_eq!(current_identity(), identity);
            assert!(Binding::current().is_none());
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
