//! The hidden window without which WGL makes no context. All contexts share it, and none draws on it.
//!
//! It has a thread of its own, for good: a window ends with its thread, and one that takes no messages holds up every
//! program that broadcasts one.

use std::ffi::{CStr, c_char};
use std::sync::mpsc;
use std::{mem, ptr, thread};

use windows_sys::Win32::Foundation::{GetLastError, HWND, LPARAM, LRESULT, WPARAM};
use windows_sys::Win32::Graphics::Gdi::{GetDC, HDC};
use windows_sys::Win32::Graphics::OpenGL::{
    ChoosePixelFormat, PFD_DRAW_TO_WINDOW, PFD_SUPPORT_OPENGL, PIXELFORMATDESCRIPTOR,
    SetPixelFormat,
};
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
};
use windows_sys::Win32::System::Threading::GetCurrentThreadId;
use windows_sys::Win32::UI::WindowsAndMessaging::{
    CS_OWNDC, CreateWindowExW, DefWindowProcW, DispatchMessageW, GetMessageW, MSG,
    PostThreadMessageW, RegisterClassW, WM_APP, WM_CLOSE, WNDCLASSW, WS_CLIPCHILDREN,
    WS_CLIPSIBLINGS, WS_POPUP,
};

use super::library::{Handle, Wgl};

/// A message to the thread, with a context in `wParam`.
const DELETE_CONTEXT: u32 = WM_APP;

pub(super) struct Window {
    pub(super) wgl: &'static Wgl,
    pub(super) surface: HDC,
    /// `wglCreateContextAttribsARB`.
    pub(super) create_context: unsafe extern "system" fn(HDC, Handle, *const i32) -> Handle,
    pub(super) offers_embedded: bool,
    thread: u32,
}

// SAFETY: the window is never destroyed, and its own device context is good on every thread for as long.
unsafe impl Send for Window {}
// SAFETY: likewise.
unsafe impl Sync for Window {}

impl Window {
    pub(super) fn open() -> Result<Self, String> {
        let wgl = Wgl::get().ok_or("opengl32.dll could not be loaded")?;
        let (sender, receiver) = mpsc::channel();
        let run = move || {
            let window = create_surface().and_then(|surface| Self::meet_driver(wgl, surface));
            let is_open = window.is_ok();
            if sender.send(window).is_ok() && is_open {
                take_messages(wgl);
            }
        };
        let spawned = thread::Builder::new()
            .name("vitric window".to_owned())
            .spawn(run);
        spawned.map_err(|error| format!("no thread could be started ({error})"))?;
        receiver.recv().map_err(|_| "its window's thread ended")?
    }

    /// Only a context of the old kind, when it is current, can say how to make one of the new kind.
    fn meet_driver(wgl: &'static Wgl, surface: HDC) -> Result<Self, String> {
        type ListExtensions = unsafe extern "system" fn(HDC) -> *const c_char;
        // SAFETY: the surface has a pixel format, nothing else is current on this thread, the types are those of
        // wglext.h, and the list is null or a string.
        unsafe {
            let old = (wgl.create_context)(surface);
            if old.is_null() {
                return Err(failure("it made no context"));
            }
            // If this fails, no extension is found.
            (wgl.make_current)(surface, old);
            let create_context = wgl.extension(c"wglCreateContextAttribsARB");
            let list = wgl
                .extension::<ListExtensions>(c"wglGetExtensionsStringARB")
                .map(|list| list(surface));
            let offers_embedded = list.filter(|list| !list.is_null()).is_some_and(|list| {
                CStr::from_ptr(list)
                    .to_string_lossy()
                    .split(' ')
                    .any(|extension| extension == "WGL_EXT_create_context_es2_profile")
            });
            (wgl.make_current)(ptr::null_mut(), ptr::null_mut());
            (wgl.delete_context)(old);
            let create_context = create_context
                .ok_or("its OpenGL is older than 3.0, as is that of Windows itself")?;
            Ok(Self {
                wgl,
                surface,
                create_context,
                offers_embedded,
                thread: GetCurrentThreadId(),
            })
        }
    }

    /// Has the window's thread delete a context, and does not wait for it.
    ///
    /// # Safety
    ///
    /// The context must be alive, and not be used again.
    pub(super) unsafe fn delete_later(&self, context: Handle) {
        // SAFETY: the thread never ends, and the caller vouches for the rest.
        unsafe { PostThreadMessageW(self.thread, DELETE_CONTEXT, context.expose_provenance(), 0) };
    }
}

fn create_surface() -> Result<HDC, String> {
    static IN_THIS_MODULE: u16 = 0;
    // A program may hold several copies of Vitric.
    let name: Vec<u16> = format!("Vitric {:p}\0", &IN_THIS_MODULE)
        .encode_utf16()
        .collect();
    let format = PIXELFORMATDESCRIPTOR {
        nSize: mem::size_of::<PIXELFORMATDESCRIPTOR>() as u16,
        nVersion: 1,
        dwFlags: PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL,
        cColorBits: 24,
        ..Default::default()
    };
    // SAFETY: the name ends in a zero, the structures outlive the calls, and each handle is checked before it is used.
    unsafe {
        // If this code is in a DLL, that must not be unloaded from under the thread.
        let mut module = ptr::null_mut();
        let pin = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
        let class = |module| WNDCLASSW {
            style: CS_OWNDC,
            lpfnWndProc: Some(on_message),
            hInstance: module,
            lpszClassName: name.as_ptr(),
            ..Default::default()
        };
        if GetModuleHandleExW(pin, &IN_THIS_MODULE, &mut module) == 0
            || RegisterClassW(&class(module)) == 0
        {
            return Err(failure("no window class could be registered"));
        }
        let style = WS_POPUP | WS_CLIPCHILDREN | WS_CLIPSIBLINGS;
        let none = ptr::null_mut();
        let window = CreateWindowExW(
            0,
            name.as_ptr(),
            name.as_ptr(),
            style,
            0,
            0,
            1,
            1,
            none,
            none,
            module,
            none,
        );
        if window.is_null() {
            return Err(failure("no window could be made"));
        }
        let surface = GetDC(window);
        if surface.is_null()
            || SetPixelFormat(surface, ChoosePixelFormat(surface, &format), &format) == 0
        {
            return Err(failure("it has no pixel format for OpenGL"));
        }
        Ok(surface)
    }
}

fn take_messages(wgl: &Wgl) -> ! {
    let mut message = MSG::default();
    loop {
        // SAFETY: the message is this thread's, and `delete_later` has vouched for any context in it.
        unsafe {
            GetMessageW(&mut message, ptr::null_mut(), 0, 0);
            if message.hwnd.is_null() && message.message == DELETE_CONTEXT {
                (wgl.delete_context)(ptr::with_exposed_provenance_mut(message.wParam));
            } else {
                DispatchMessageW(&message);
            }
        }
    }
}

/// Ignores a request to close, such as `taskkill` sends to each of a program's windows.
unsafe extern "system" fn on_message(
    window: HWND,
    message: u32,
    first: WPARAM,
    second: LPARAM,
) -> LRESULT {
    if message == WM_CLOSE {
        0
    } else {
        // SAFETY: the message is passed on as it came.
        unsafe { DefWindowProcW(window, message, first, second) }
    }
}

/// Adds the code that the last call has left. Windows has no words for those of WGL.
pub(super) fn failure(what: &str) -> String {
    // SAFETY: it may be called at any time.
    match unsafe { GetLastError() } {
        0 => what.to_owned(),
        code => format!("{what}, with error {code:#x}"),
    }
}
