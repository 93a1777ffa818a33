//! The buffers that an application draws from.

/// A world's bodies on the device, indexed by [slot](crate::BodyHandle::slot).
///
/// The first four can be bound as storage or as vertex buffers, and copied from. Only read them.
/// They may be longer than `slots`, and the rest is empty slots.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Buffers {
    /// The latest [`Pose`](super::Pose)s: binding 0 of [`wgsl`](crate::embed::wgsl).
    pub poses: wgpu::Buffer,
    /// The poses before the last step: binding 1.
    pub previous_poses: wgpu::Buffer,
    /// A [`Velocity`](super::Velocity) each: binding 2.
    pub velocities: wgpu::Buffer,
    /// A [`BodyInfo`](super::BodyInfo) each: binding 3.
    pub bodies: wgpu::Buffer,
    /// After [`enable_forces`](crate::embed::wgpu31::enable_forces), binding 4 of
    /// [`wgsl_with_forces`](crate::embed::wgsl_with_forces).
    pub forces: Option<wgpu::Buffer>,
    /// After [`enable_masses`](crate::embed::wgpu31::enable_masses), each body's mass, volume and inertia,
    /// for [`wgsl_masses`](crate::embed::wgsl_masses).
    pub masses: Option<wgpu::Buffer>,
    /// All bodies are in slots below this: the instances to draw.
    pub slots: u32,
    /// Changes whenever a buffer is replaced, after which bind groups must be made again. Never 0.
    pub version: u64,
}
