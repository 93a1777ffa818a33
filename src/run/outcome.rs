//! What a command has to show, in words and as JSON.

use serde::Serialize;

use crate::export::ENGINE;
use crate::failure::Failure;
use crate::kinds::ErrorKind;

/// The version of every JSON document. New keys do not change it.
pub const FORMAT_VERSION: u32 = 1;

/// What a command has to show. One that fails midway still shows how far it came.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// The report in words. Names from the scene are in it as they were written.
    pub text: String,
    /// The report as `--json` prints it, with the keys that docs/cli.md lists.
    pub json: String,
    /// What the user should know besides. The JSON holds these too.
    pub warnings: Vec<String>,
    /// What cut the work short, or else the expectations that were not met.
    pub failure: Option<Failure>,
}

impl Outcome {
    /// Puts `version`, `status`, `error` and `engine` in front of the keys of `document`.
    ///
    /// # Panics
    ///
    /// If `document` does not serialise as a JSON object.
    pub fn new(text: String, document: &impl Serialize, failure: Option<Failure>) -> Self {
        Self { text, json: to_json(document, failure.as_ref()), warnings: Vec::new(), failure }
    }

    /// A number in the report, by a key such as `quality.max_drift`.
    pub fn number(&self, key: &str) -> Option<f64> {
        let report: serde_json::Value = serde_json::from_str(&self.json).ok()?;
        report.pointer(&format!("/{}", key.replace('.', "/")))?.as_f64()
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
    let status = error.map_or("ok", |failure| match failure.kind {
        ErrorKind::Expectation => "expectation_failed",
        ErrorKind::Timeout => "timed_out",
        ErrorKind::Interrupted => "interrupted",
        _ => "failed",
    });
    let envelope = Envelope { version: FORMAT_VERSION, status, error, engine: ENGINE, document };
    serde_json::to_string_pretty(&envelope).expect("documents are structs with string keys") + "\n"
}
