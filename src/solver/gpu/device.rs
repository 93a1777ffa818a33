//! Finding an adapter, opening it or borrowing the application's device, and catching its errors.

use std::sync::{Arc, OnceLock};

use super::queue::Queue;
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
    let described = |(index, adapter): (usize, wgpu::Adapter)| {
        let info = describe(index, adapter.get_info(), &adapter.limits(), adapter.features());
        (adapter, info)
    };
    found.into_iter().enumerate().map(described).collect()
}

fn describe(
    index: usize,
    info: wgpu::AdapterInfo,
    limits: &wgpu::Limits,
    features: wgpu::Features,
) -> AdapterInfo {
    AdapterInfo {
        index,
        api: info.backend.to_string(),
        driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
        hardware: info.device_type != wgpu::DeviceType::Cpu,
        discrete: info.device_type == wgpu::DeviceType::DiscreteGpu,
        name: info.name,
        // Shaders index with 32 bits, and some drivers take offsets as signed.
        max_buffer_bytes: limits
            .max_storage_buffer_binding_size
            .min(limits.max_buffer_size)
            .min(i32::MAX as u64),
        timestamps: features.contains(wgpu::Features::TIMESTAMP_QUERY),
    }
}

fn choose(settings: &Settings) -> Result<(wgpu::Adapter, AdapterInfo)> {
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
    found.into_iter().find(|(_, info)| info.hardware || !settings.require_hardware).ok_or_else(|| {
        Error::NoDevice(format!(
            "no hardware GPU was found among the adapters ({list}); install the GPU's driver, or do not require hardware"
        ))
    })
}

/// The first error that a device reported. Left uncaught, it would make wgpu panic.
#[derive(Clone, Default)]
struct Fault(Arc<OnceLock<String>>);

impl Fault {
    fn record(&self, message: impl std::fmt::Display) -> Error {
        Error::DeviceLost(self.0.get_or_init(|| message.to_string()).clone())
    }

    fn check(&self) -> Result<()> {
        self.0.get().map_or(Ok(()), |message| Err(Error::DeviceLost(message.clone())))
    }
}

/// Catches the errors of this thread's calls to a borrowed device, whose handlers are its owner's.
#[must_use]
pub(crate) struct Watch(Option<([wgpu::ErrorScopeGuard; 3], Fault)>);

impl Watch {
    /// Passes on `result`, unless the device reported an error meanwhile.
    pub fn end<T>(mut self, result: Result<T>) -> Result<T> {
        self.close().and(result)
    }

    fn close(&mut self) -> Result<()> {
        let Some((scopes, fault)) = self.0.take() else { return Ok(()) };
        for scope in scopes.into_iter().rev() {
            if let Some(error) = pollster::block_on(scope.pop()) {
                fault.record(error);
            }
        }
        fault.check()
    }
}

impl Drop for Watch {
    /// Scopes must close in reverse order, also on an early return.
    fn drop(&mut self) {
        _ = self.close();
    }
}

#[derive(Clone)]
pub(crate) struct Gpu {
    pub device: wgpu::Device,
    pub queue: Queue,
    pub info: AdapterInfo,
    borrowed: bool,
    fault: Fault,
}

impl Gpu {
    /// The adapter that [`open`](Self::open) would take.
    pub fn find(settings: &Settings) -> Result<AdapterInfo> {
        Ok(choose(settings)?.1)
    }

    /// Opens the adapter that the settings name, or else the first.
    pub fn open(settings: &Settings) -> Result<Self> {
        let (adapter, info) = choose(settings)?;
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
        let fault = Fault::default();
        let (on_error, on_loss) = (fault.clone(), fault.clone());
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| _ = on_error.record(error)));
        device.set_device_lost_callback(move |reason, message| {
            on_loss.record(format!("device lost: {reason:?} {message}").trim_end());
        });
        Ok(Self { device, queue: Queue::new(queue), info, borrowed: false, fault })
    }

    /// The application's device. All calls to it must be made under a [`Watch`].
    pub fn borrowed(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            info: describe(0, device.adapter_info(), &device.limits(), device.features()),
            device: device.clone(),
            queue: Queue::new(queue.clone()),
            borrowed: true,
            fault: Fault::default(),
        }
    }

    /// Another user of a borrowed device, with the same counts and none of this one's failures.
    pub fn lend(&self) -> Self {
        Self { fault: Fault::default(), ..self.clone() }
    }

    pub fn watch(&self) -> Watch {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let push = |filter| self.device.push_error_scope(filter);
        let open = || ([Validation, Internal, OutOfMemory].map(push), self.fault.clone());
        Watch(self.borrowed.then(open))
    }

    /// Fails if the device ever has.
    pub fn check(&self) -> Result<()> {
        self.fault.check()
    }

    /// Marks the device as failed.
    pub fn fail(&self, cause: impl std::fmt::Display) -> Error {
        self.fault.record(cause)
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    pub fn allocate(&self, label: &str, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let (label, mapped_at_creation) = (Some(label), false);
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label,
            size,
            usage,
            mapped_at_creation,
        })
    }

    /// How many items of `stride` bytes a buffer can hold. Fails if that is less than `count`.
    pub fn room(&self, what: &'static str, count: usize, stride: u64) -> Result<u64> {
        let (needed, limit) = (count as u64, self.info.max_buffer_bytes / stride);
        if needed <= limit {
            return Ok(limit);
        }
        Err(Error::AdapterLimit { what, needed, limit, adapter: self.info.name.clone() })
    }
}
