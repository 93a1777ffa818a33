//! Finding an adapter, opening it, and waiting for it.

use std::sync::{Arc, Mutex, PoisonError};

use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::stats::AdapterInfo;

/// Every adapter that can run the solver, fastest kind first. `WGPU_BACKEND` narrows the list.
pub fn adapters() -> Vec<AdapterInfo> {
    enumerate().into_iter().map(|(_, info)| info).collect()
}

fn enumerate() -> Vec<(wgpu::Adapter, AdapterInfo)> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    // An application's debug build should not slow the solver with validation layers unasked.
    descriptor.flags = wgpu::InstanceFlags::empty();
    let descriptor = descriptor.with_env();
    let backends = descriptor.backends;
    let mut found =
        pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));
    found.retain(|adapter| {
        adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
    });
    found.sort_by_key(|adapter| match adapter.get_info().device_type {
        wgpu::DeviceType::DiscreteGpu => 0,
        wgpu::DeviceType::IntegratedGpu => 1,
        wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => 2,
        wgpu::DeviceType::Cpu => 3,
    });
    let describe = |(index, adapter): (usize, wgpu::Adapter)| {
        let (info, limits) = (adapter.get_info(), adapter.limits());
        let info = AdapterInfo {
            index,
            api: info.backend.to_string(),
            driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
            hardware: info.device_type != wgpu::DeviceType::Cpu,
            name: info.name,
            // Shaders index with 32 bits, and some drivers take offsets as signed.
            max_buffer_bytes: limits
                .max_storage_buffer_binding_size
                .min(limits.max_buffer_size)
                .min(i32::MAX as u64),
            timestamps: adapter.features().contains(wgpu::Features::TIMESTAMP_QUERY),
        };
        (adapter, info)
    };
    found.into_iter().enumerate().map(describe).collect()
}

fn choose(settings: &Settings, hardware: bool) -> Result<(wgpu::Adapter, AdapterInfo)> {
    let mut found = enumerate();
    if found.is_empty() {
        return Err(Error::NoDevice(
            "no GPU adapter was found; install a Vulkan, Metal or DirectX 12 driver (without a GPU, \
             Mesa's lavapipe: `apt install mesa-vulkan-drivers`), check WGPU_BACKEND, or use the cpu backend"
                .into(),
        ));
    }
    let list: Vec<_> =
        found.iter().map(|(_, info)| format!("{}: {}", info.index, info.name)).collect();
    let list = list.join(", ");
    if let Some(wanted) = &settings.adapter {
        found.retain(|(_, info)| match wanted.parse::<usize>() {
            Ok(index) if index < 100 => index == info.index,
            _ => info.name.to_lowercase().contains(&wanted.to_lowercase()),
        });
        if found.is_empty() {
            return Err(Error::NoDevice(format!(
                "no adapter matches {wanted:?}; choose from {list}"
            )));
        }
    }
    found.into_iter().find(|(_, info)| info.hardware || !hardware).ok_or_else(|| {
        Error::NoDevice(format!(
            "no hardware GPU was found among the adapters ({list}); install the GPU's driver, or do not require hardware"
        ))
    })
}

pub(super) struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub info: AdapterInfo,
    /// The first error that the device reported. Without a handler, wgpu would panic instead.
    fault: Arc<Mutex<Option<String>>>,
}

impl Gpu {
    pub fn open(settings: &Settings, hardware: bool) -> Result<Self> {
        let (adapter, info) = choose(settings, hardware)?;
        let timed = settings.gpu_timestamps && info.timestamps;
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("rockfall"),
            required_features: if timed {
                wgpu::Features::TIMESTAMP_QUERY
            } else {
                wgpu::Features::empty()
            },
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&descriptor)).map_err(|error| {
                Error::NoDevice(format!(
                    "{} could not be opened ({error}); choose another adapter or the cpu backend",
                    info.name
                ))
            })?;
        let fault = Arc::new(Mutex::new(None));
        let record = |fault: Arc<Mutex<Option<String>>>| {
            move |message| {
                _ = fault.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(message)
            }
        };
        let (on_error, on_loss) = (record(fault.clone()), record(fault.clone()));
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| on_error(error.to_string())));
        device.set_device_lost_callback(move |reason, message| {
            on_loss(format!("device lost: {reason:?} {message}").trim_end().to_owned());
        });
        Ok(Self { device, queue, info, fault })
    }

    /// Fails if the device ever has.
    pub fn check(&self) -> Result<()> {
        let fault = self.fault.lock().unwrap_or_else(PoisonError::into_inner);
        fault.clone().map_or(Ok(()), |fault| Err(Error::DeviceLost(fault)))
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    /// Waits for all submitted work, and hands the first `bytes` of a mappable buffer to `take`.
    pub fn read<T>(
        &self,
        buffer: &wgpu::Buffer,
        bytes: u64,
        take: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        self.check()?;
        let (sender, receiver) = std::sync::mpsc::sync_channel(1);
        buffer.map_async(wgpu::MapMode::Read, ..bytes, move |result| _ = sender.send(result));
        let polled = self.device.poll(wgpu::PollType::wait_indefinitely());
        self.check()?;
        let lost = |error: &dyn std::fmt::Display| Error::DeviceLost(error.to_string());
        polled.map_err(|error| lost(&error))?;
        // On a lost device the submission and the poll both succeed. Only the map tells.
        receiver.try_recv().map_err(|error| lost(&error))?.map_err(|error| lost(&error))?;
        let taken = take(&buffer.get_mapped_range(..bytes).map_err(|error| lost(&error))?);
        buffer.unmap();
        Ok(taken)
    }

    /// Copies out the first `count` items of `source`, with a wait of its own.
    pub fn download<T: bytemuck::Pod>(
        &self,
        source: &wgpu::Buffer,
        count: usize,
    ) -> Result<Vec<T>> {
        let size = (count * size_of::<T>()) as u64;
        if size == 0 {
            return Ok(Vec::new());
        }
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let descriptor = wgpu::BufferDescriptor {
            label: Some("download"),
            size,
            usage,
            mapped_at_creation: false,
        };
        let copy = self.device.create_buffer(&descriptor);
        let mut encoder = self.encoder();
        encoder.copy_buffer_to_buffer(source, 0, &copy, 0, size);
        self.queue.submit([encoder.finish()]);
        self.read(&copy, size, bytemuck::pod_collect_to_vec)
    }
}
