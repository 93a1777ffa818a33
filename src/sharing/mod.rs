//! What a world keeps for the application that embeds it: the bodies as slices, and as buffers on the
//! application's device. Users reach these through [`embed`](crate::embed).

#[cfg(feature = "gpu")]
mod buffers;
#[cfg(feature = "gpu")]
mod feeds;
#[cfg(feature = "gpu")]
mod impacts;
mod layout;
#[cfg(feature = "gpu")]
mod masses;
mod mirror;
#[cfg(feature = "gpu")]
mod pushes;
#[cfg(feature = "gpu")]
mod shared_device;

#[cfg(feature = "gpu")]
pub use buffers::Buffers;
#[cfg(feature = "gpu")]
pub(crate) use impacts::{ImpactOutlet, ImpactRecord, MOST_WAITING};
#[cfg(feature = "gpu")]
pub use impacts::{Impacts, ImpactsTo};
pub use layout::{BodyInfo, Pose, Velocity};
pub use mirror::Mirror;
#[cfg(feature = "gpu")]
pub(crate) use shared_device::SharedDevice;
