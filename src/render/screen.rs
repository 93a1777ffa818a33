//! Pictures in a window.

use std::sync::Arc;

use wgpu::CurrentSurfaceTexture::{Lost, Outdated, Suboptimal, Success};
use wgpu::rwh::{HasDisplayHandle, HasWindowHandle};

use super::device::Gpu;
use super::renderer::Renderer;
use super::view::View;
use crate::failure::Failure;

/// Draws a [`View`] in a window that the application opens.
pub struct Screen {
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    is_configured: bool,
    renderer: Renderer,
    /// The identity of the stage whose models the renderer holds.
    stage: Arc<()>,
}

/// What became of a frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Drawn {
    /// It is on its way to the display.
    Shown,
    /// The window takes no frame now, as when it is hidden. Try again.
    Skipped,
    /// The window's surface is gone.
    Lost,
}

impl Screen {
    /// Opens a device that can draw in `window`, which has handles of `raw-window-handle` 0.6.
    pub fn new(
        window: impl HasWindowHandle + HasDisplayHandle + Send + Sync + 'static,
    ) -> Result<Self, Failure> {
        let instance = Gpu::instance();
        let surface = instance.create_surface(window).map_err(|_| Gpu::missing())?;
        let gpu = Gpu::open(&instance, Some(&surface))?;
        let mut configuration =
            surface.get_default_config(&gpu.adapter, 1, 1).ok_or_else(Gpu::missing)?;
        let formats = surface.get_capabilities(&gpu.adapter).formats;
        let format = formats.into_iter().find(|format| format.has_srgb_suffix());
        configuration.format = format.unwrap_or(configuration.format);
        configuration.present_mode = wgpu::PresentMode::AutoVsync;
        let renderer = Renderer::new(gpu, configuration.format)?;
        Ok(Self { surface, configuration, is_configured: false, renderer, stage: Arc::default() })
    }

    /// Draws a view of the window's size, with `text` in its corner, enlarged `scale` times.
    pub fn draw(&mut self, view: &View, text: &str, scale: f32) -> Result<Drawn, Failure> {
        self.draw_with(view, text, scale, || {})
    }

    /// A [`draw`](Self::draw) that calls `before_present` once a frame is sure to be presented, as
    /// winit's `pre_present_notify` asks.
    pub fn draw_with(
        &mut self,
        view: &View,
        text: &str,
        scale: f32,
        before_present: impl FnOnce(),
    ) -> Result<Drawn, Failure> {
        let size = view.size();
        if !self.is_configured || size != [self.configuration.width, self.configuration.height] {
            [self.configuration.width, self.configuration.height] = size;
            self.surface.configure(&self.renderer.gpu.device, &self.configuration);
            self.renderer.gpu.check()?;
        }
        let current = self.surface.get_current_texture();
        self.is_configured = !matches!(current, Suboptimal(_) | Outdated);
        let frame = match current {
            Success(frame) | Suboptimal(frame) => frame,
            Lost => return Ok(Drawn::Lost),
            _ => return self.renderer.gpu.check().map(|()| Drawn::Skipped),
        };
        if !Arc::ptr_eq(&self.stage, &view.identity) {
            self.stage = view.identity.clone();
            self.renderer.forget_models();
        }
        self.renderer.set_text(text, scale);
        let picture = frame.texture.create_view(&Default::default());
        self.renderer.draw(&view.stage, &view.director.camera, &picture)?;
        before_present();
        self.renderer.gpu.queue.present(frame);
        Ok(Drawn::Shown)
    }
}
