//! Why a command did not end well, and the status and exit status that say so.

use std::fmt::Display;

use serde::Serialize;

/// A report's `error`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Failure {
    pub kind: &'static str,
    pub message: String,
}

impl Failure {
    pub fn arguments(message: impl Into<String>) -> Self {
        Self { kind: "invalid_arguments", message: message.into() }
    }

    pub fn input(place: impl Display, problem: impl Display) -> Self {
        Self { kind: "invalid_input", message: format!("{place}: {problem}") }
    }

    pub fn io(place: impl Display, error: &std::io::Error) -> Self {
        Self { kind: "io", message: format!("{place}: {error}") }
    }

    /// The command did its work, and the result is not the one that was asked for.
    pub fn expectation(message: impl Into<String>) -> Self {
        Self { kind: "expectation", message: message.into() }
    }

    pub fn timeout(message: impl Into<String>) -> Self {
        Self { kind: "timeout", message: message.into() }
    }

    pub fn interrupted(message: impl Into<String>) -> Self {
        Self { kind: "interrupted", message: message.into() }
    }

    fn status(&self) -> &'static str {
        match self.kind {
            "expectation" => "expectation_failed",
            "timeout" => "timed_out",
            "interrupted" => "interrupted",
            _ => "failed",
        }
    }

    pub fn exit_status(&self) -> u8 {
        match self.kind {
            "expectation" => 1,
            "memory_limit" | "no_device" | "device_lost" => 3,
            "non_finite" | "gave_up" => 4,
            "timeout" => 5,
            "interrupted" => 130,
            _ => 2,
        }
    }
}

impl From<rockfall::Error> for Failure {
    fn from(error: rockfall::Error) -> Self {
        Self { kind: error.kind(), message: error.to_string() }
    }
}

/// The text of `document`, behind the keys that every command's JSON starts with.
pub fn to_json<T: Serialize>(document: &T, error: Option<&Failure>) -> String {
    #[derive(Serialize)]
    struct Envelope<'a, T> {
        version: u32,
        status: &'static str,
        error: Option<&'a Failure>,
        engine: &'static str,
        #[serde(flatten)]
        document: &'a T,
    }
    let status = error.map_or("ok", Failure::status);
    let envelope =
        Envelope { version: crate::FORMAT_VERSION, status, error, engine: crate::ENGINE, document };
    serde_json::to_string_pretty(&envelope).expect("documents are structs with string keys") + "\n"
}
