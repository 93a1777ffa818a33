//! The library's error type.

use crate::handles::{BodyHandle, FieldHandle, ForceHandle, JointHandle};
use crate::kinds::ErrorKind;

/// The result of a call that can be refused.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was refused. A call that fails leaves every pose and velocity as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value is out of range, or an input is malformed.
    #[error("{place}: {problem}")]
    #[non_exhaustive]
    Invalid {
        /// The key or argument, with the file and the path to it where there is one.
        place: String,
        /// What is wrong, and the cure.
        problem: String,
    },
    /// The handle's body was removed, or never was in this world.
    #[error("{0} is not in the world: it was removed, or the handle is from another world")]
    StaleHandle(BodyHandle),
    /// The handle's joint was removed, broke, or went with one of its bodies.
    #[error("{0} is not in the world: it broke or was removed, alone or with what it joined")]
    StaleJoint(JointHandle),
    /// The handle's force element was removed, alone or with one of its bodies.
    #[error("{0} is not in the world: it was removed, alone or with one of its bodies")]
    StaleForce(ForceHandle),
    /// The handle's field was removed.
    #[error("{0} is not in the world: it was removed, or the handle is from another world")]
    StaleField(FieldHandle),
    /// The scene needs more memory than [`Settings::memory_limit_mb`](crate::Settings) allows.
    #[error(
        "{cause} would pass the memory limit of {limit_mb} MB; {cure}, or raise the setting memory_limit_mb"
    )]
    #[non_exhaustive]
    MemoryLimit {
        /// What needs the memory, and where.
        cause: String,
        /// How to need less.
        cure: &'static str,
        /// The limit in force.
        limit_mb: u32,
    },
    /// The scene does not fit in the adapter's buffers.
    #[error(
        "the scene needs room for {needed} {what}, but {adapter} holds at most {limit}; use a smaller scene, another adapter or the cpu backend"
    )]
    #[non_exhaustive]
    AdapterLimit {
        /// What there are too many of.
        what: &'static str,
        /// How many the scene needs.
        needed: u64,
        /// How many fit.
        limit: u64,
        /// The adapter's name.
        adapter: String,
    },
    /// The scene asks for something that its backend lacks.
    #[error("the gpu-resident backend has no {what}; use gpu or cpu")]
    #[non_exhaustive]
    Unsupported {
        /// What it lacks, and what asks for that.
        what: String,
        /// The body that `what` names, if it names one.
        body: Option<BodyHandle>,
    },
    /// A body has no mass, and nor has anything that reduced joints hold it to.
    #[error(
        "{body} has no mass, {}; give it a mass, or join it to a body that has one by a reduced joint",
        if *.links > 1 { format!("nor has any of the {links} links of its tree") } else { "nor any link that has".into() }
    )]
    #[non_exhaustive]
    Massless {
        /// The body.
        body: BodyHandle,
        /// The bodies in its tree, itself included.
        links: usize,
    },
    /// No adapter fits the settings.
    #[error("{0}")]
    NoDevice(String),
    /// The device was lost or ran out of memory. The world can be saved, or go on with
    /// [`World::set_backend`](crate::World::set_backend).
    #[error(
        "the GPU failed ({0}); the world holds its last state, which the cpu backend can continue"
    )]
    DeviceLost(String),
    /// A step would have made a body's state infinite or NaN, and was undone.
    #[error(
        "{body} became non-finite in step {step}; lower its speed or the force on it, or remove it"
    )]
    #[non_exhaustive]
    NonFinite {
        /// The body that caused it.
        body: BodyHandle,
        /// The number of the step, counted from 1.
        step: u64,
    },
    /// The exact backend could not keep its promises, and the step was undone.
    #[error("the exact backend gave up at {time} s, on {problem}")]
    #[non_exhaustive]
    GaveUp {
        /// The simulated time that it reached.
        time: f64,
        /// The scene indices of the bodies involved.
        bodies: Vec<u64>,
        /// The bodies involved, by name, and what went wrong.
        problem: String,
    },
    /// A file could not be read or written.
    #[error("{path}: {source}")]
    #[non_exhaustive]
    Io {
        /// The file.
        path: String,
        /// The system's reason.
        source: std::io::Error,
    },
}

impl Error {
    /// What sort of error it is, as the report's `error.kind` gives it.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Invalid { .. } | Self::Unsupported { .. } | Self::Massless { .. } => {
                ErrorKind::InvalidInput
            }
            Self::StaleHandle(_)
            | Self::StaleJoint(_)
            | Self::StaleForce(_)
            | Self::StaleField(_) => ErrorKind::StaleHandle,
            Self::MemoryLimit { .. } => ErrorKind::MemoryLimit,
            Self::AdapterLimit { .. } => ErrorKind::AdapterLimit,
            Self::NoDevice(_) => ErrorKind::NoDevice,
            Self::DeviceLost(_) => ErrorKind::DeviceLost,
            Self::NonFinite { .. } => ErrorKind::NonFinite,
            Self::GaveUp { .. } => ErrorKind::GaveUp,
            Self::Io { .. } => ErrorKind::Io,
        }
    }

    /// Puts the place of an invalid value under the key `outer`.
    pub(crate) fn within(self, outer: &str) -> Self {
        match self {
            Self::Invalid { place, problem } => Self::invalid(format!("{outer}.{place}"), problem),
            other => other,
        }
    }

    pub(crate) fn invalid(place: impl Into<String>, problem: impl Into<String>) -> Self {
        Self::Invalid { place: place.into(), problem: problem.into() }
    }
}

/// Refuses `value` unless it lies in `low..=high`, which NaN never does.
pub(crate) fn check_range<T>(place: &str, value: T, low: T, high: T) -> Result<()>
where
    T: PartialOrd + std::fmt::Debug,
{
    if value >= low && value <= high {
        return Ok(());
    }
    Err(Error::invalid(
        place,
        format!("{value:?} is out of range; use a value from {low:?} to {high:?}"),
    ))
}

/// Refuses a vector with an infinite or NaN component.
pub(crate) fn check_finite(place: &str, values: &[f32]) -> Result<()> {
    if values.iter().all(|value| value.is_finite()) {
        return Ok(());
    }
    Err(Error::invalid(place, format!("{values:?} is not finite; use numbers within ±3e38")))
}
