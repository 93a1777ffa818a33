//! Why a run, a picture or an export did not end well.

use std::fmt::Display;

use serde::Serialize;

use crate::kinds::ErrorKind;

/// Why a run, a picture or an export did not end well. It is a report's `error`.
///
/// The message names an option by its flag in the program, so `look_at` is `--look-at`.
#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// What sort of failure it is.
    pub kind: ErrorKind,
    /// The cause, and the cure where there is one.
    pub message: String,
}

impl Failure {
    /// An option is out of range, or does not fit the others.
    pub fn arguments(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::InvalidArguments, message: message.into() }
    }

    /// `flag` names a body that the scene does not have, as `error` says.
    pub(crate) fn no_body(flag: &str, error: crate::Error) -> Self {
        match error {
            crate::Error::Invalid { problem, .. } => Self::arguments(format!("{flag}: {problem}")),
            other => other.into(),
        }
    }

    /// A file is malformed at `place`.
    pub fn input(place: impl Display, problem: impl Display) -> Self {
        Self { kind: ErrorKind::InvalidInput, message: format!("{place}: {problem}") }
    }

    /// A file or a stream could not be read or written.
    pub fn io(place: impl Display, error: &std::io::Error) -> Self {
        Self { kind: ErrorKind::Io, message: format!("{place}: {error}") }
    }

    /// The command did its work, and the result is not the one that was asked for.
    pub fn expectation(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Expectation, message: message.into() }
    }

    /// The wall time that was allowed ran out.
    pub fn timeout(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Timeout, message: message.into() }
    }

    /// The work was asked to stop.
    pub fn interrupted(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Interrupted, message: message.into() }
    }
}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        Self { kind: error.kind(), message: error.to_string() }
    }
}
