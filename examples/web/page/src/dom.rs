//! The few things that the page asks of the browser.

use js_sys::Promise;
use wasm_bindgen::convert::FromWasmAbi;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Document, Element, EventTarget, HtmlCanvasElement, HtmlElement, Window};

fn window() -> Window {
    web_sys::window().expect("a page has a window")
}

fn document() -> Document {
    window().document().expect("a window has a document")
}

/// The element of `index.html` with this id.
pub fn part<T: JsCast>(id: &str) -> T {
    document()
        .get_element_by_id(id)
        .expect("index.html has the id")
        .unchecked_into()
}

pub fn set_text(id: &str, text: &str) {
    part::<Element>(id).set_text_content(Some(text));
}

/// Adds an element that holds `text`, which is never read as markup.
pub fn append(parent: &Element, tag: &str, class: &str, text: &str) -> HtmlElement {
    let child = document().create_element(tag).unwrap_throw();
    child.set_class_name(class);
    child.set_text_content(Some(text));
    parent.append_child(&child).unwrap_throw();
    child.unchecked_into()
}

/// The listener lasts as long as the page.
pub fn listen<E: FromWasmAbi + 'static>(
    target: &EventTarget,
    event: &str,
    listener: impl Fn(E) + 'static,
) {
    let listener = Closure::<dyn Fn(E)>::new(listener).into_js_value();
    target
        .add_event_listener_with_callback(event, listener.unchecked_ref())
        .unwrap_throw();
}

/// Waits until it is time to draw, and returns that time in milliseconds.
pub async fn next_frame() -> f64 {
    let frame = Promise::new(&mut |resolve, _| _ = window().request_animation_frame(&resolve));
    JsFuture::from(frame)
        .await
        .unwrap_throw()
        .as_f64()
        .unwrap_throw()
}

/// Gives a square canvas a pixel for each of the screen's, up to twice those of CSS.
pub fn fit(canvas: &HtmlCanvasElement) {
    let side =
        (f64::from(canvas.client_width()) * window().device_pixel_ratio().min(2.0)).max(1.0) as u32;
    if (canvas.width(), canvas.height()) != (side, side) {
        canvas.set_width(side);
        canvas.set_height(side);
    }
}
