//! The page, as a visitor sees it, in a frame.

use wasm_bindgen::JsCast;
use web_sys::{
    CanvasRenderingContext2d, Document, Element, HtmlCanvasElement, HtmlIFrameElement,
    MutationObserver, MutationObserverInit,
};

use crate::{Outcome, callback, element, event, next_turn, saboteur};

async fn visit() -> Document {
    let frame: HtmlIFrameElement = element("iframe");
    frame.set_src("page/");
    web_sys::window()
        .unwrap()
        .document()
        .unwrap()
        .body()
        .unwrap()
        .append_child(&frame)
        .unwrap();
    event(&frame, "load").await;
    frame.content_document().unwrap()
}

fn part(page: &Document, id: &str) -> Element {
    page.get_element_by_id(id).unwrap()
}

fn text(page: &Document, id: &str) -> String {
    part(page, id).text_content().unwrap()
}

async fn notice(page: &Document) -> String {
    while text(page, "notice").is_empty() {
        next_turn().await;
    }
    text(page, "notice")
}

/// The status changes in the turn in which a picture is drawn, and only so long can a canvas be copied.
async fn next_picture(page: &Document) -> CanvasRenderingContext2d {
    let changes = MutationObserverInit::new();
    changes.set_child_list(true);
    callback(&|wake| {
        let observer = MutationObserver::new(wake).unwrap();
        for id in ["status", "notice"] {
            observer
                .observe_with_options(&part(page, id), &changes)
                .unwrap();
        }
    })
    .await;
    assert_eq!(text(page, "notice"), "");
    let copy: CanvasRenderingContext2d = element::<HtmlCanvasElement>("canvas")
        .get_context("2d")
        .unwrap()
        .unwrap()
        .unchecked_into();
    let canvas = part(page, "canvas").unchecked_into();
    copy.draw_image_with_html_canvas_element_and_dw_and_dh(&canvas, 0.0, 0.0, 100.0, 100.0)
        .unwrap();
    copy
}

pub async fn runs_until_its_context_is_lost() -> Outcome {
    let page = visit().await;
    let pixels = next_picture(&page)
        .await
        .get_image_data(0.0, 0.0, 100.0, 100.0)
        .unwrap()
        .data();
    let colours = [(40, 85), (50, 53), (60, 21), (10, 10)]
        .map(|(x, y)| pixels.as_chunks::<4>().0[100 * y + x]);
    let [water, jelly, snow, air] =
        colours.map(|[red, green, blue, _]| [red, green, blue].map(|level| level > 128));
    assert!(
        water[2] && !water[0] && jelly[0] && !jelly[1] && snow == [true; 3] && air == [false; 3],
        "{colours:?}"
    );
    assert!(text(&page, "rust").contains("pub fn substep(particles: &mut [Particle]"));
    assert!(text(&page, "glsl").starts_with("#version 300 es"));

    saboteur(part(&page, "canvas").unchecked_ref()).lose_context();
    assert!(notice(&page).await.contains("taken the GPU away"));
    Ok(())
}

pub async fn says_that_webgl2_is_missing() -> Outcome {
    let page = visit().await;
    assert!(notice(&page).await.contains("needs WebGL2"));
    assert!(text(&page, "rust").contains("pub fn substep"));
    Ok(())
}
