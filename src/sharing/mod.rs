//! What a world keeps for the application that embeds it: the bodies as slices, and as buffers on the
//! application's device. Users reach these through [`embed`](crate::embed).

#[cfg(feature = "gpu")]
mod buffers;
mod layout;
mod mirror;
#[cfg(feature = "gpu")]
mod pushes;
#[cfg(feature = "gpu")]
mod shared_device;

#[cfg(feature = "gpu")]
pub use buffers::Buffers;
pub use layout::{BodyInfo, Pose, Velocity};
pub use mirror::Mirror;
#[cfg(feature = "gpu")]
pub(crate) use shared_device::SharedDevice;
