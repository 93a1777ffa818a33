//! The device that draws. It is apart from the solver's, so that any backend can be seen.

use std::fmt::Display;
use std::sync::{Arc, OnceLock};

use crate::failure::Failure;
use crate::kinds::ErrorKind;

pub struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// The first error that the device reported. Without a handler, wgpu would panic instead.
    fault: Arc<OnceLock<String>>,
}

impl Gpu {
    pub fn instance() -> wgpu::Instance {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.flags = wgpu::InstanceFlags::empty();
        wgpu::Instance::new(descriptor.with_env())
    }

    /// Opens the fastest adapter, of those that can draw on `surface` if there is one.
    pub fn open(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface>,
    ) -> Result<Self, Failure> {
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::from_env()
                .unwrap_or(wgpu::PowerPreference::HighPerformance),
            compatible_surface: surface,
            ..Default::default()
        };
        let adapter =
            pollster::block_on(instance.request_adapter(&options)).map_err(|_| Self::missing())?;
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("rockfall pictures"),
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&descriptor)).map_err(Self::failure)?;
        let fault = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (fault.clone(), fault.clone());
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            on_error.get_or_init(|| error.to_string());
        }));
        device.set_device_lost_callback(move |_, message| _ = on_loss.set(message));
        Ok(Self { adapter, device, queue, fault })
    }

    /// Fails if the device ever has.
    pub fn check(&self) -> Result<(), Failure> {
        self.fault.get().map_or(Ok(()), |fault| Err(Self::failure(fault)))
    }

    pub fn missing() -> Failure {
        let message = "no adapter was found to draw with; install a Vulkan, Metal or DirectX 12 \
            driver (without a GPU, Mesa's lavapipe: `apt install mesa-vulkan-drivers`), check \
            WGPU_BACKEND, or use `run` with --out FILE.glb, which needs none";
        Failure { kind: ErrorKind::NoDevice, message: message.to_owned() }
    }

    pub fn failure(cause: impl Display) -> Failure {
        let message = format!("drawing failed: {cause}; try a lower --resolution or fewer bodies");
        Failure { kind: ErrorKind::DeviceLost, message }
    }

    pub fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.device.create_buffer(&descriptor)
    }

    pub fn texture(
        &self,
        [width, height]: [u32; 2],
        format: wgpu::TextureFormat,
        sample_count: u32,
        usage: wgpu::TextureUsages,
    ) -> wgpu::TextureView {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        texture.create_view(&Default::default())
    }
}
