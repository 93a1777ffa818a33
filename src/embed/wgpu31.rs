//! A world on the application's own wgpu 31 device.
//!
//! The world sets no handler on the device. It catches its own errors in error scopes, and
//! returns them.
//!
//! ```no_run
//! use rockfall::embed::wgpu31::{self, wgpu};
//!
//! # fn run(device: &wgpu::Device, queue: &wgpu::Queue) -> rockfall::Result<()> {
//! let mut world = wgpu31::new_world(device, queue, rockfall::Settings::default())?;
//! let mut bound = 0;
//! loop {
//!     world.step()?;
//!     let buffers = wgpu31::buffers(&mut world)?;
//!     if std::mem::replace(&mut bound, buffers.version) != buffers.version {
//!         // Make the bind groups again.
//!     }
//!     // Draw `buffers.slots` instances.
//! }
//! # }
//! ```

pub use wgpu;

pub use crate::sharing::{Buffers, Impacts, ImpactsTo};

use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::sharing::SharedDevice;
use crate::solver::Gpu;
use crate::world::World;

/// The starts of the names of the limits that the solver depends on.
const BINDING_LIMITS: [&str; 5] = [
    "max_compute_",
    "max_storage_buffers_per_",
    "max_bind_groups",
    "max_dynamic_uniform_",
    "min_uniform_",
];

/// Limits that are enough for a world, and within WebGPU's defaults. No feature is needed.
///
/// The device's `max_storage_buffer_binding_size` and `max_buffer_size` bound the scene's size.
pub fn required_limits() -> wgpu::Limits {
    wgpu::Limits { max_storage_buffers_per_shader_stage: 8, ..wgpu::Limits::downlevel_defaults() }
}

fn shared_device(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<SharedDevice> {
    let mut short = Vec::new();
    required_limits().check_limits_with_fail_fn(&device.limits(), false, |name, needed, given| {
        if BINDING_LIMITS.iter().any(|start| name.starts_with(start)) {
            short.push(format!("{name} is {given} where {needed} is needed"));
        }
    });
    if short.is_empty() {
        return Ok(SharedDevice::new(Gpu::borrowed(device, queue)));
    }
    let problem = format!("{}; request it with `required_limits()` or better", short.join(", "));
    Err(Error::invalid("device", problem))
}

/// An empty world that keeps its [`buffers`] on this device, whichever backend solves it.
///
/// The GPU backends run there too, in place of any adapter that the settings name.
pub fn new_world(device: &wgpu::Device, queue: &wgpu::Queue, settings: Settings) -> Result<World> {
    World::open(settings, Some(shared_device(device, queue)?))
}

/// Moves a world to this device: one from a scene or a snapshot, or one whose device was lost.
pub fn attach(world: &mut World, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<()> {
    world.move_to(shared_device(device, queue)?)
}

/// Brings the buffers up to date with all steps and edits, for whatever is submitted next.
///
/// It sends only what changed since the last call, and does not wait. Nothing else changes the
/// bodies in the buffers, so they can be drawn while a [`Step`](crate::Step) is under way.
pub fn buffers(world: &mut World) -> Result<Buffers> {
    world.publish()
}

/// Gives the world's [`Buffers`] one for forces. From then on, each step starts by reading it back
/// and clearing it.
pub fn enable_forces(world: &mut World) -> Result<()> {
    world.shared_device()?.0.coupled = true;
    Ok(())
}

/// Adds [`Buffers::masses`], from the next call of [`buffers`] on.
pub fn enable_masses(world: &mut World) -> Result<()> {
    world.shared_device()?.0.weighed = true;
    Ok(())
}

/// Gives a buffer with each body's [load](crate::BodyRef::load) as an `f32`, by slot, for whatever is
/// submitted next. It can be bound as storage or as a vertex buffer.
///
/// Every call fills it anew. On `gpu-resident` kernels do that, with no wait. On `gpu` it waits for a
/// copy of all contacts. A later call may give another buffer, which then compares unequal.
pub fn loads(world: &mut World) -> Result<wgpu::Buffer> {
    world.publish_loads()
}

/// From now on, keeps the impacts that bodies [ask for](crate::Body::impact_threshold) until
/// [`impacts`] takes them.
pub fn enable_impacts(world: &mut World, to: ImpactsTo) -> Result<()> {
    world.send_impacts_to(to)
}

/// Gives a buffer with the impacts of all steps since the last call, in no fixed order, for whatever
/// is submitted next. So each impact comes once. It does not wait.
pub fn impacts(world: &mut World) -> Result<Impacts> {
    world.publish_impacts()
}
