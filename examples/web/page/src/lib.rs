//! Water, jelly and snow live in a browser. The simulation is that of the example `mpm99`, from the same files.

mod dom;
mod listing;
#[path = "../../../mpm99/materials.rs"]
mod materials;
#[path = "../../../common/mpm.rs"]
mod mpm;
mod picture;
mod pointer;
mod program;
#[path = "../../../mpm99/live/scene.rs"]
mod scene;

use std::cell::Cell;
use std::rc::Rc;

use vitric::{Device, Error};
use wasm_bindgen::prelude::*;
use web_sys::{Event, HtmlCanvasElement};

use picture::Picture;
use pointer::Pointer;
use scene::Scene;

/// Twenty substeps at 60 frames a second, and no more in a frame however long it took.
const SUBSTEPS_A_MILLISECOND: f64 = 1.2;
const MOST_SUBSTEPS: u32 = 20;

#[wasm_bindgen]
pub async fn run() {
    std::panic::set_hook(Box::new(|panic| {
        dom::set_text("notice", &format!("The page has crashed: {panic}"))
    }));
    listing::show(
        materials::substep::KERNEL,
        include_str!("../../../mpm99/materials.rs"),
    );
    let Err(Notice(notice)) = animate().await;
    dom::set_text("notice", &notice);
}

async fn animate() -> Result<std::convert::Infallible, Notice> {
    let canvas: HtmlCanvasElement = dom::part("canvas");
    let gpu = Device::from_canvas(&canvas)?;
    // Kernels would run without them, but a scatter far too slowly to watch.
    if !gpu.limits().has_float_atomics() {
        let extensions = "EXT_color_buffer_float and EXT_float_blend";
        return Err(Notice(format!(
            "This page needs WebGL2's {extensions}, and this browser or GPU lacks one."
        )));
    }
    dom::set_text("device", &gpu.to_string());
    let picture = gpu
        .lend_context(|context| Ok(Picture::new(context.webgl())))?
        .map_err(Notice)?;
    let (pointer, is_paused, wants_restart) =
        (Pointer::on(&canvas), toggle("pause"), toggle("restart"));
    let mut scene = Scene::new(&gpu)?;

    let (mut before, mut frame_time) = (dom::next_frame().await, 1000.0 / 60.0);
    loop {
        let now = dom::next_frame().await;
        let elapsed = now - std::mem::replace(&mut before, now);
        frame_time += (elapsed - frame_time) * (elapsed / 500.0).min(1.0);
        if wants_restart.take() {
            scene = Scene::new(&gpu)?;
        }
        let (stroke, substeps) = (
            pointer.stroke(),
            (elapsed * SUBSTEPS_A_MILLISECOND).round() as u32,
        );
        if !is_paused.get() {
            scene.advance(&gpu, substeps.clamp(1, MOST_SUBSTEPS), stroke)?;
        }
        dom::fit(&canvas);
        gpu.lend_context(|context| picture.draw(context, &scene, stroke.map(|drag| drag.to)))?;
        dom::set_text("pause", if is_paused.get() { "Resume" } else { "Pause" });
        let (particles, rate) = (scene.particles.len(), 1000.0 / frame_time);
        dom::set_text(
            "status",
            &format!(
                "{particles} particles · {rate:.*} fps",
                usize::from(rate < 10.0)
            ),
        );
        // Keeps a slow GPU's queue short, and brings any panic of a kernel.
        gpu.start_sync()?.await?;
    }
}

/// A flag that each click on a button turns over.
fn toggle(button: &str) -> Rc<Cell<bool>> {
    let flag = Rc::new(Cell::new(false));
    let clicked = flag.clone();
    dom::listen(&dom::part(button), "click", move |_: Event| {
        clicked.set(!clicked.get())
    });
    flag
}

/// Why the animation has ended, for the visitor.
struct Notice(String);

impl From<Error> for Notice {
    fn from(error: Error) -> Self {
        Self(match error {
            Error::Unavailable { reason, .. } => format!("This page needs WebGL2, but {reason}."),
            Error::DeviceLost { .. } => {
                "The browser has taken the GPU away from this page. Reload to start again.".into()
            }
            other => format!("The simulation has stopped: {other}. Reload to start again."),
        })
    }
}
