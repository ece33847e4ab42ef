//! WebGL2 contexts: that of a page's canvas, or of one that nobody sees.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use wasm_bindgen::prelude::*;
use web_sys::js_sys::Object;
use web_sys::{
    EventTarget, HtmlCanvasElement, OffscreenCanvas, WebGl2RenderingContext, WebglLoseContext,
};

use super::Api;
use crate::Error;

pub(super) const HOW_TO_GET_A_DRIVER: &str =
    "see whether the browser's hardware acceleration is off";
const LOSS: &str = "webglcontextlost";

thread_local! {
    /// The contexts that have a device, with its `was_lost`. A second would change their state behind its back.
    static TAKEN: RefCell<Vec<(WebGl2RenderingContext, Rc<Cell<bool>>)>> = const { RefCell::new(Vec::new()) };
}

pub(super) fn adapters() -> Result<&'static [Adapter], String> {
    Ok(&[Adapter])
}

/// The browser, which chooses the GPU itself.
pub(super) struct Adapter;

impl Adapter {
    pub(super) fn name(&self) -> &str {
        "the browser"
    }

    /// Only a context can tell.
    pub(super) fn is_software(&self) -> bool {
        false
    }

    pub(super) fn has_driver(&self) -> bool {
        true
    }
}

/// One of the context's strings, or an empty one if it is lost.
///
/// # Safety
///
/// It asks for nothing here, where a context is always current.
pub(crate) unsafe fn string(gl: &glow::Context, name: u32) -> String {
    // SAFETY: the browser checks the name.
    unsafe { glow::HasContext::get_parameter_string(gl, name) }
}

fn no_canvas(_: JsValue) -> String {
    "there is no way to make a canvas here".to_owned()
}

/// There is nothing to put back.
#[must_use]
pub(crate) struct Entered;

pub(crate) struct Context {
    pub(crate) webgl: WebGl2RenderingContext,
    canvas: EventTarget,
    /// Whether the canvas is Vitric's own, which the page cannot reach.
    pub(crate) is_hidden: bool,
    /// A context that the page has had restored works again, but none of its objects do.
    was_lost: Rc<Cell<bool>>,
    on_loss: Closure<dyn Fn()>,
}

impl Context {
    pub(super) fn open(
        _: &Adapter,
        api: Api,
        version: (u8, u8),
    ) -> Result<(Self, glow::Context, Entered), String> {
        if (api, version) != (Api::Embedded, (3, 0)) {
            return Err(api.refusal(version, "WebGL2 is OpenGL ES 3.0, and nothing more"));
        }
        // A worker has no document, and some browsers have no WebGL on an `OffscreenCanvas`.
        let (mut context, functions) = match web_sys::window().and_then(|window| window.document())
        {
            Some(document) => Self::on(
                document
                    .create_element("canvas")
                    .map_err(no_canvas)?
                    .unchecked_ref(),
            ),
            None => OffscreenCanvas::new(1, 1)
                .map_err(no_canvas)
                .and_then(|canvas| Self::new(&canvas, canvas.get_context("webgl2"))),
        }?;
        context.is_hidden = true;
        Ok((context, functions, Entered))
    }

    pub(crate) fn on(canvas: &HtmlCanvasElement) -> Result<(Self, glow::Context), String> {
        Self::new(canvas, canvas.get_context("webgl2"))
    }

    fn new(
        canvas: &EventTarget,
        answer: Result<Option<Object>, JsValue>,
    ) -> Result<(Self, glow::Context), String> {
        let Ok(Some(webgl)) =
            answer.map(|context| context.map(Object::unchecked_into::<WebGl2RenderingContext>))
        else {
            return Err(
                "WebGL2 is missing or turned off, or the canvas has a context of another kind"
                    .to_owned(),
            );
        };
        // glow would panic.
        if webgl.is_context_lost() {
            return Err("the canvas has lost its context".to_owned());
        }
        if TAKEN.with_borrow(|taken| {
            taken
                .iter()
                .any(|(context, was_lost)| *context == webgl && !was_lost.get())
        }) {
            return Err(
                "the canvas has a device already; clone that, or drop it and its buffers"
                    .to_owned(),
            );
        }
        let was_lost = Rc::new(Cell::new(false));
        let on_loss = Closure::<dyn Fn()>::new({
            let was_lost = was_lost.clone();
            move || was_lost.set(true)
        });
        canvas
            .add_event_listener_with_callback(LOSS, on_loss.as_ref().unchecked_ref())
            .map_err(no_canvas)?;
        TAKEN.with_borrow_mut(|taken| taken.push((webgl.clone(), was_lost.clone())));
        let functions = glow::Context::from_webgl2_context(webgl.clone());
        Ok((
            Self {
                webgl,
                canvas: canvas.clone(),
                is_hidden: false,
                was_lost,
                on_loss,
            },
            functions,
        ))
    }

    /// WebGL's calls name their context. Once that is lost they do nothing, and read zeros.
    pub(crate) fn enter(&self) -> Result<Entered, Error> {
        if self.was_lost.get() || self.webgl.is_context_lost() {
            Err(Error::context_lost())
        } else {
            Ok(Entered)
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let _ = self
            .canvas
            .remove_event_listener_with_callback(LOSS, self.on_loss.as_ref().unchecked_ref());
        TAKEN.with_borrow_mut(|taken| taken.retain(|(_, flag)| !Rc::ptr_eq(flag, &self.was_lost)));
        // A browser allows few contexts, and takes the oldest away if the garbage collector has not freed any.
        if self.is_hidden
            && let Ok(Some(extension)) = self.webgl.get_extension("WEBGL_lose_context")
        {
            extension
                .unchecked_into::<WebglLoseContext>()
                .lose_context();
        }
    }
}
