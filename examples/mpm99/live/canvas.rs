//! A window with an OpenGL context, from winit and glutin.

use std::num::NonZeroU32;

use anyhow::{Context, Result, anyhow};
use glutin::config::ConfigTemplateBuilder;
use glutin::context::{ContextApi, ContextAttributesBuilder, PossiblyCurrentContext, Version};
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use glutin::surface::{Surface, SwapInterval, WindowSurface};
use glutin_winit::{DisplayBuilder, GlWindow};
use vitric::glam::Vec2;
use vitric::glow;
use winit::dpi::{LogicalSize, PhysicalPosition};
use winit::event_loop::ActiveEventLoop;
use winit::raw_window_handle::HasWindowHandle;
use winit::window::Window;

pub struct Canvas {
    context: PossiblyCurrentContext,
    surface: Surface<WindowSurface>,
    pub window: Window,
}

impl Canvas {
    /// Its context is current from then on.
    pub fn open(events: &ActiveEventLoop, side: u16) -> Result<(Self, glow::Context)> {
        let attributes = Window::default_attributes()
            .with_title("mpm99")
            .with_inner_size(LogicalSize::new(side, side));
        let (window, config) = DisplayBuilder::new()
            .with_window_attributes(Some(attributes))
            .build(events, ConfigTemplateBuilder::new(), |mut all| {
                all.next().expect("glutin offers at least one")
            })
            .map_err(|error| anyhow!("no OpenGL window opens: {error}"))?;
        let (window, display) = (window.context("no window opens")?, config.display());
        let handle = window.window_handle()?.as_raw();
        // SAFETY: the window outlives both context and surface, and the functions are loaded while the context is current.
        unsafe {
            let create = |api| {
                display.create_context(
                    &config,
                    &ContextAttributesBuilder::new()
                        .with_context_api(api)
                        .build(Some(handle)),
                )
            };
            // Those with compute shaders come first. NVIDIA gives no later version than is asked for.
            let context = create(ContextApi::OpenGl(Some(Version::new(4, 3))))
                .or_else(|_| create(ContextApi::Gles(Some(Version::new(3, 1)))))
                .or_else(|_| create(ContextApi::OpenGl(Some(Version::new(3, 3)))))
                .or_else(|_| create(ContextApi::Gles(Some(Version::new(3, 0)))))?;
            let surface = display.create_window_surface(
                &config,
                &window.build_surface_attributes(<_>::default())?,
            )?;
            let context = context.make_current(&surface)?;
            // Where this fails, frames come as fast as they can.
            let _ = surface.set_swap_interval(&context, SwapInterval::Wait(NonZeroU32::MIN));
            let gl =
                glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name));
            Ok((
                Self {
                    context,
                    surface,
                    window,
                },
                gl,
            ))
        }
    }

    /// The lower left corner and the side of the largest square in the window's middle.
    pub fn square(&self) -> (Vec2, f32) {
        let size = Vec2::from(<[f32; 2]>::from(self.window.inner_size()));
        (
            (size - size.min_element()) / 2.0,
            size.min_element().max(1.0),
        )
    }

    /// Where a pointer is, if that square is the unit square with y upwards.
    pub fn place(&self, pointer: PhysicalPosition<f64>) -> Vec2 {
        let (corner, side) = self.square();
        let Vec2 { x, y } = (Vec2::from(<[f32; 2]>::from(pointer)) - corner) / side;
        Vec2::new(x, 1.0 - y)
    }

    pub fn resize(&self) {
        self.window.resize_surface(&self.surface, &self.context);
    }

    pub fn show(&self) -> Result<()> {
        self.window.request_redraw();
        Ok(self.surface.swap_buffers(&self.context)?)
    }
}
