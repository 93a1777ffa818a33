//! Settings by name, as the command line gives them and the file holds them.

use serde_json::{Map, Value};

use super::diagnose::reword;
use crate::description::format::messages::unknown;
use crate::{Error, Result, Settings};

impl Settings {
    /// Changes one setting by its key. The value is JSON, or a word without its quotes.
    ///
    /// A value that is out of range is refused here. Settings that contradict each other are
    /// refused only by the world, so that they can be changed in any order.
    ///
    /// ```
    /// let mut settings = rockfall::Settings::default();
    /// settings.set("solver", "jacobi")?;
    /// settings.set("gravity", "[0, 0, -9.81]")?;
    /// assert!(settings.set("substep", "8").unwrap_err().to_string().contains("\"substeps\"?"));
    /// # Ok::<(), rockfall::Error>(())
    /// ```
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let keys = by_key(self);
        if !keys.contains_key(key) {
            let problem = unknown("key", key, keys.keys().map(String::as_str));
            return Err(Error::invalid("settings", problem));
        }
        let with = |mut keys: Map<String, Value>, value: &Value| {
            keys.insert(key.into(), value.clone());
            serde_json::from_value::<Self>(keys.into())
                .map_err(|error| Error::invalid(key, reword(&error)))
        };
        let word = Value::from(value);
        // An adapter's index reads as a JSON number, but the setting is text.
        let value = match serde_json::from_str(value) {
            Ok(Value::Number(_)) if key == "adapter" => word,
            Ok(json) => json,
            Err(_) => word,
        };
        with(Map::new(), &value)?.validate()?;
        *self = with(keys, &value)?;
        Ok(())
    }
}

/// Every setting under its key.
pub(crate) fn by_key(settings: &Settings) -> Map<String, Value> {
    // By way of text, where an `f32` keeps its short form.
    let text = serde_json::to_string(settings).expect("settings are plain data");
    serde_json::from_str(&text).expect("settings are written as an object")
}
