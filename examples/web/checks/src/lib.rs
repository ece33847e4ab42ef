//! Checks of Vitric and of the page in a real browser. `serve/tests/browser.rs` runs them, and reads the console.

mod builtins;
mod contexts;
mod harness;
mod kernels;
mod manual;
#[path = "../../../common/mpm.rs"]
mod mpm;
mod page;
#[path = "../../../mpm88/water.rs"]
#[expect(dead_code, reason = "the check has a scene of its own")]
mod water;

use js_sys::{Function, Promise};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{EventTarget, HtmlCanvasElement, WebGl2RenderingContext, WebglLoseContext, console};

type Outcome = Result<(), vitric::Error>;

macro_rules! check {
    ($($check:path),*) => {{$(
        $check().await.unwrap_or_else(|error| panic!("{}: {error}", stringify!($check)));
        console::log_1(&concat!("passed ", stringify!($check)).into());
    )*}};
}

#[wasm_bindgen]
pub async fn run(suite: String) {
    std::panic::set_hook(Box::new(|panic| {
        console::error_1(&panic.to_string().replace('\n', " ").into())
    }));
    match &*suite {
        "with-webgl2" => check!(
            kernels::map,
            kernels::reduction,
            kernels::scatter,
            kernels::panic,
            kernels::beyond_the_limits,
            kernels::awaiting_lets_the_page_run,
            contexts::devices_without_a_canvas,
            contexts::one_device_for_a_canvas,
            contexts::drawing_from_a_buffer,
            contexts::a_borrower_may_leave_any_state,
            contexts::misuse_of_a_loan,
            contexts::loss,
            kernels::mpm88,
            page::runs_until_its_context_is_lost
        ),
        "built-ins" => builtins::run_all(),
        "without-webgl2" => check!(contexts::without_webgl2, page::says_that_webgl2_is_missing),
        _ => panic!("there is no suite {suite:?}"),
    }
    console::log_1(&"all passed".into());
}

fn element<T: JsCast>(tag: &str) -> T {
    web_sys::window()
        .unwrap()
        .document()
        .unwrap()
        .create_element(tag)
        .unwrap()
        .unchecked_into()
}

fn webgl(canvas: &HtmlCanvasElement) -> WebGl2RenderingContext {
    canvas
        .get_context("webgl2")
        .unwrap()
        .unwrap()
        .unchecked_into()
}

fn saboteur(canvas: &HtmlCanvasElement) -> WebglLoseContext {
    webgl(canvas)
        .get_extension("WEBGL_lose_context")
        .unwrap()
        .unwrap()
        .unchecked_into()
}

/// Gives `register` a function at once, and waits for its first argument.
fn callback(register: &dyn Fn(&Function)) -> impl Future<Output = JsValue> + use<> {
    let called = JsFuture::from(Promise::new(&mut |resolve, _| register(&resolve)));
    async { called.await.unwrap() }
}

async fn event(target: &EventTarget, name: &str) -> web_sys::Event {
    callback(&|wake| target.add_event_listener_with_callback(name, wake).unwrap())
        .await
        .unchecked_into()
}

fn next_turn() -> impl Future<Output = JsValue> {
    callback(&|wake| {
        _ = web_sys::window()
            .unwrap()
            .set_timeout_with_callback(wake)
            .unwrap()
    })
}
