//! The simulation in a window. Vitric adopts the window's context, so the particles never leave the GPU.

mod canvas;
mod picture;
mod scene;

use std::rc::Rc;
use std::time::Instant;

use anyhow::{Context, Result};
use vitric::{Device, Pending};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::WindowId;

use self::canvas::Canvas;
use self::picture::Picture;
use self::scene::{Scene, Stroke};
use crate::{materials, mpm};

/// The most in a frame. A device that cannot keep up shows slow motion.
const MOST_SUBSTEPS: u32 = 25;

/// Runs until the window is closed, or has shown so many frames.
pub fn run(side: u16, substeps_a_second: u32, frames: Option<u64>) -> Result<()> {
    let mut app = App {
        side,
        substeps_a_second,
        frames,
        live: None,
        outcome: Ok(()),
    };
    EventLoop::new()
        .ok()
        .context("no window opens; on Linux it needs X or Xwayland, and DISPLAY")?
        .run_app(&mut app)?;
    app.outcome
}

struct App {
    side: u16,
    substeps_a_second: u32,
    frames: Option<u64>,
    live: Option<Live>,
    outcome: Result<()>,
}

struct Live {
    scene: Scene,
    picture: Picture,
    gpu: Device,
    /// The end of the last frame's kernels.
    last_frame: Pending<()>,
    shown_at: Instant,
    frames: u64,
    stroke: Option<Stroke>,
    /// It is dropped last, as its context has to outlive the device.
    canvas: Canvas,
}

impl Live {
    fn open(events: &ActiveEventLoop, side: u16) -> Result<Self> {
        let (canvas, gl) = Canvas::open(events, side)?;
        let gl = Rc::new(gl);
        // SAFETY: the canvas's context is current until the canvas is dropped, which is after these two.
        let (gpu, picture) = unsafe { (Device::adopt(gl.clone())?, Picture::new(gl)?) };
        eprintln!("running on {gpu}; the pointer stirs, space starts again and escape quits");
        let (scene, last_frame) = (Scene::new(&gpu)?, gpu.start_sync()?);
        Ok(Self {
            scene,
            picture,
            gpu,
            last_frame,
            shown_at: Instant::now(),
            frames: 0,
            stroke: None,
            canvas,
        })
    }

    fn frame(&mut self, substeps_a_second: u32) -> Result<()> {
        let elapsed = std::mem::replace(&mut self.shown_at, Instant::now()).elapsed();
        let substeps =
            ((elapsed * substeps_a_second).as_secs_f32().round() as u32).clamp(1, MOST_SUBSTEPS);
        self.scene.advance(&self.gpu, substeps, self.stroke)?;
        self.stroke = self.stroke.map(|last| Stroke {
            from: last.to,
            ..last
        });
        // Waiting for the frame before keeps the GPU busy, and still hears of a panic.
        std::mem::replace(&mut self.last_frame, self.gpu.start_sync()?).wait()?;
        self.picture.draw(
            &self.scene,
            self.stroke.map(|stroke| stroke.to),
            self.canvas.square(),
        )?;
        self.frames += 1;
        self.canvas.show()
    }
}

impl App {
    /// Returns whether to go on.
    fn handle(&mut self, event: WindowEvent) -> Result<bool> {
        let Some(live) = &mut self.live else {
            return Ok(true);
        };
        match event {
            WindowEvent::RedrawRequested => live.frame(self.substeps_a_second)?,
            WindowEvent::Resized(_) => live.canvas.resize(),
            WindowEvent::CursorMoved { position, .. } => {
                let to = live.canvas.place(position);
                live.stroke
                    .get_or_insert(Stroke {
                        from: to,
                        to,
                        is_pressed: false,
                    })
                    .to = to;
            }
            WindowEvent::MouseInput { state, .. } => live
                .stroke
                .iter_mut()
                .for_each(|stroke| stroke.is_pressed = state.is_pressed()),
            WindowEvent::CursorLeft { .. } => live.stroke = None,
            WindowEvent::KeyboardInput { event, .. } if event.state.is_pressed() => {
                match event.logical_key {
                    Key::Named(NamedKey::Space) => live.scene = Scene::new(&live.gpu)?,
                    Key::Named(NamedKey::Escape) => return Ok(false),
                    _ => {}
                }
            }
            WindowEvent::CloseRequested => return Ok(false),
            _ => {}
        }
        Ok(self.frames.is_none_or(|most| live.frames < most))
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.live.is_none() {
            self.outcome = Live::open(events, self.side).map(|live| self.live = Some(live));
        }
        if self.outcome.is_err() {
            events.exit();
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let goes_on = self.handle(event);
        if !matches!(goes_on, Ok(true)) {
            self.live
                .take()
                .inspect(|live| eprintln!("showed {} frames", live.frames));
            self.outcome = goes_on.map(drop);
            events.exit();
        }
    }
}
