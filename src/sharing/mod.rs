//! What a world keeps for the application that embeds it: the bodies as slices, and as buffers on the
//! application's device. Users reach these through [`embed`](crate::embed).

mod buffers;
mod layout;
mod mirror;
mod pushes;
mod shared_device;

pub use buffers::Buffers;
pub use layout::{BodyInfo, Pose, Velocity};
pub use mirror::Mirror;
pub(crate) use shared_device::SharedDevice;
