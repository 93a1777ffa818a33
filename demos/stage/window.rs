//! Frames in a window, as fast as the display takes them.

use std::sync::Arc;
use std::time::Instant;

use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

use super::{Canvas, DEPTH, Demo, Result, Stage, adapter, instance, wgpu};

pub fn show<D: Demo>() -> Result<()> {
    let cure = "without one, use --headless FRAMES OUT.png";
    let events = EventLoop::new().map_err(|_| format!("no display could be opened; {cure}"))?;
    let mut application = Application::<D> { running: None, result: Ok(()) };
    events.run_app(&mut application)?;
    application.result
}

struct Application<D> {
    running: Option<Running<D>>,
    result: Result<()>,
}

impl<D: Demo> ApplicationHandler for Application<D> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.result = Running::open(events).map(|running| self.running = Some(running));
        if self.result.is_err() {
            events.exit();
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if let (WindowEvent::RedrawRequested, Some(running)) = (&event, &mut self.running) {
            self.result = running.frame();
        }
        if event == WindowEvent::CloseRequested || self.result.is_err() {
            self.running = None;
            events.exit();
        }
    }
}

struct Running<D> {
    demo: D,
    stage: Stage,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    /// `None` while the surface needs configuring.
    depth: Option<wgpu::TextureView>,
    window: Arc<Window>,
    last_frame: Instant,
}

impl<D: Demo> Running<D> {
    fn open(events: &ActiveEventLoop) -> Result<Self> {
        let attributes = Window::default_attributes().with_title(env!("CARGO_CRATE_NAME"));
        let (window, instance) = (Arc::new(events.create_window(attributes)?), instance());
        let surface = instance.create_surface(Arc::clone(&window))?;
        let adapter = adapter(&instance, Some(&surface))?;
        let mut configuration =
            surface.get_default_config(&adapter, 1, 1).ok_or("the adapter cannot draw here")?;
        configuration.present_mode = wgpu::PresentMode::AutoVsync;
        let stage = Stage::open(&adapter, configuration.format)?;
        let (demo, last_frame) = (D::new(&stage)?, Instant::now());
        Ok(Self { demo, stage, surface, configuration, depth: None, window, last_frame })
    }

    fn frame(&mut self) -> Result<()> {
        let Self { demo, stage, surface, configuration, window, .. } = self;
        window.request_redraw();
        let size = <[u32; 2]>::from(window.inner_size()).map(|side| side.max(1));
        let fitting = |_: &_| size == [configuration.width, configuration.height];
        let depth = self.depth.take().filter(fitting).unwrap_or_else(|| {
            [configuration.width, configuration.height] = size;
            surface.configure(&stage.device, configuration);
            stage.texture(size, DEPTH)
        });
        use wgpu::CurrentSurfaceTexture::{Suboptimal, Success};
        let (Success(frame) | Suboptimal(frame)) = surface.get_current_texture() else {
            return Ok(());
        };
        let canvas = Canvas { colour: frame.texture.create_view(&Default::default()), depth };
        let last_frame = std::mem::replace(&mut self.last_frame, Instant::now());
        demo.frame(stage, self.last_frame - last_frame, &canvas)?;
        stage.queue.present(frame);
        self.depth = Some(canvas.depth);
        Ok(())
    }
}
