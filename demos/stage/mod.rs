//! The part of a demo that any wgpu application has already: a device, and a loop of frames that
//! go to a window or to a picture.

mod headless;
mod painter;
mod window;

use std::process::ExitCode;
use std::time::Duration;

use rockfall::embed::wgpu31::{self, wgpu};
use rockfall::{Backend, Settings};

#[cfg(test)]
pub use headless::film;
pub use painter::Painter;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

pub trait Demo: Sized {
    fn new(stage: &Stage) -> Result<Self>;
    fn frame(&mut self, stage: &Stage, elapsed: Duration, canvas: &Canvas) -> Result<()>;
}

pub struct Stage {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    format: wgpu::TextureFormat,
}

/// What a frame is drawn on.
pub struct Canvas {
    colour: wgpu::TextureView,
    depth: wgpu::TextureView,
}

impl Stage {
    fn open(adapter: &wgpu::Adapter, format: wgpu::TextureFormat) -> Result<Self> {
        let required_limits = wgpu31::required_limits().or_better_values_from(&adapter.limits());
        let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
        Ok(Self { device, queue, format })
    }

    /// Solves on the device, unless that is a software one, which the `cpu` backend outruns.
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        let is_software = self.device.adapter_info().device_type == wgpu::DeviceType::Cpu;
        settings.backend = if is_software { Backend::Cpu } else { Backend::Gpu };
        // There is a frame to meet, so a deep heap may overlap more than the tolerance.
        settings.max_substeps = Some(8);
        settings
    }

    fn texture(&self, [width, height]: [u32; 2], format: wgpu::TextureFormat) -> wgpu::TextureView {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        texture.create_view(&Default::default())
    }
}

fn instance() -> wgpu::Instance {
    wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
}

fn adapter(instance: &wgpu::Instance, surface: Option<&wgpu::Surface>) -> Result<wgpu::Adapter> {
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        compatible_surface: surface,
        ..Default::default()
    };
    let cure = "install your GPU's driver, or lavapipe: `apt install mesa-vulkan-drivers`";
    Ok(pollster::block_on(instance.request_adapter(&options))
        .map_err(|_| format!("no GPU adapter was found; {cure}"))?)
}

/// Opens a window, or with `--headless FRAMES OUT.png` saves the last of that many frames.
pub fn run<D: Demo>() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let frames = arguments.get(1).and_then(|frames| frames.to_str()?.parse().ok());
    let result = match (&arguments[..], frames) {
        ([], _) => window::show::<D>(),
        ([flag, _, path], Some(frames)) if flag == "--headless" => {
            headless::film::<D>(frames).and_then(|(_, pixels)| headless::save(&pixels, path))
        }
        _ => Err("give no arguments for a window, or --headless FRAMES OUT.png".into()),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
