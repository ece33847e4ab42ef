//! Follows the mouse, a pen or the first finger over the canvas.

use std::cell::Cell;
use std::rc::Rc;

use vitric::glam::Vec2;
use web_sys::{HtmlCanvasElement, PointerEvent};

use crate::dom;
use crate::scene::Stroke;

pub struct Pointer(Rc<Cell<Option<Stroke>>>);

impl Pointer {
    pub fn on(canvas: &HtmlCanvasElement) -> Self {
        let stroke = Rc::new(Cell::new(None::<Stroke>));
        for name in ["pointerdown", "pointermove", "pointerup", "pointerleave"] {
            let (stroke, area) = (stroke.clone(), canvas.clone());
            dom::listen(canvas, name, move |event: PointerEvent| {
                if event.is_primary() {
                    let to = place(&area, &event);
                    let (from, is_pressed) = (
                        stroke.get().map_or(to, |last| last.from),
                        event.buttons() != 0,
                    );
                    stroke.set((name != "pointerleave").then_some(Stroke {
                        from,
                        to,
                        is_pressed,
                    }));
                }
            });
        }
        Self(stroke)
    }

    /// Ends the stroke, if the pointer is there, and starts the next.
    pub fn stroke(&self) -> Option<Stroke> {
        self.0.replace(self.0.get().map(|last| Stroke {
            from: last.to,
            ..last
        }))
    }
}

fn place(canvas: &HtmlCanvasElement, event: &PointerEvent) -> Vec2 {
    let area = canvas.get_bounding_client_rect();
    let (x, y) = (
        f64::from(event.client_x()) - area.left(),
        area.bottom() - f64::from(event.client_y()),
    );
    Vec2::new(x as f32, y as f32) / area.width().max(1.0) as f32
}
