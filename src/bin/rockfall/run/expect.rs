//! `--expect`: conditions on the report, checked for sense before the run and judged after it.

use std::cmp::Ordering;
use std::str::FromStr;

use serde::Serialize;
use serde_json::{Value, json};

use super::report::Report;
use crate::failure::{self, Failure};

/// Each operator with the orderings that satisfy it; longer ones first, so that `<=` is not `<`.
const OPERATORS: [(&str, &[Ordering]); 7] = {
    use Ordering::{Equal, Greater, Less};
    [
        ("<=", &[Less, Equal]),
        (">=", &[Greater, Equal]),
        ("==", &[Equal]),
        ("!=", &[Less, Greater]),
        ("<", &[Less]),
        (">", &[Greater]),
        ("=", &[Equal]),
    ]
};

#[derive(Clone)]
pub struct Expectation {
    text: String,
    key: String,
    accepted: &'static [Ordering],
    wanted: Value,
}

#[derive(Serialize)]
pub struct Verdict {
    pub condition: String,
    pub found: Value,
    pub met: bool,
}

impl FromStr for Expectation {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let form = "use KEY, one of < <= > >= == !=, and a value, as in 'quality.max_drift<0.1'";
        let (key, rest) = text.split_at(text.find(['<', '>', '=', '!']).ok_or(form)?);
        let (operator, accepted) =
            OPERATORS.into_iter().find(|(operator, _)| rest.starts_with(operator)).ok_or(form)?;
        let (key, word) = (key.trim(), rest[operator.len()..].trim());
        if key.is_empty() || word.is_empty() || word.starts_with(['<', '>', '=']) {
            return Err(form.to_owned());
        }
        let template = template();
        let example = look_up(&template, key).ok_or_else(|| unknown_key(&template, key))?;
        let wanted = match example {
            _ if word == "null" => Value::Null,
            Value::Number(_) => match word.parse::<f64>() {
                Ok(number) if number.is_finite() => json!(number),
                _ => return Err(format!("{key} is a number; compare it with one")),
            },
            Value::Bool(_) => match word.parse::<bool>() {
                Ok(truth) => json!(truth),
                _ => return Err(format!("{key} is true or false; compare it with one of those")),
            },
            Value::Object(keys) => {
                let keys: Vec<_> = keys.keys().map(String::as_str).collect();
                return Err(format!("{key} holds several values; add one of {}", keys.join(", ")));
            }
            Value::Array(_) => serde_json::from_str::<Vec<Value>>(word)
                .map_err(|_| format!("{key} is a list; compare it with one, such as []"))?
                .into(),
            _ => json!(word.trim_matches('"')),
        };
        if operator.starts_with(['<', '>']) && !wanted.is_number() {
            return Err(format!("only numbers have an order; compare {key} by == or !="));
        }
        Ok(Self { text: text.to_owned(), key: key.to_owned(), accepted, wanted })
    }
}

impl Expectation {
    fn judge(&self, report: &Value) -> Verdict {
        let found = look_up(report, &self.key).cloned().unwrap_or_default();
        let ordering = match (found.as_f64(), self.wanted.as_f64()) {
            (Some(found), Some(wanted)) => found.partial_cmp(&wanted),
            // What this run lacks, such as the GPU's figures on the CPU, meets no condition.
            _ if found.is_null() && !self.wanted.is_null() => None,
            _ => Some(if alike(&found, &self.wanted) { Ordering::Equal } else { Ordering::Less }),
        };
        let met = ordering.is_some_and(|ordering| self.accepted.contains(&ordering));
        Verdict { condition: self.text.clone(), found, met }
    }
}

/// Equality in which 0 and 0.0 are one number.
fn alike(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| alike(a, b))
        }
        _ => a == b,
    }
}

/// Each expectation's verdict, and the failure if any is unmet.
pub fn judge(expectations: &[Expectation], report: &Report) -> (Vec<Verdict>, Option<Failure>) {
    let report = as_printed(report);
    let verdicts: Vec<_> = expectations.iter().map(|each| each.judge(&report)).collect();
    let unmet: Vec<_> = verdicts
        .iter()
        .filter(|verdict| !verdict.met)
        .map(|verdict| format!("expected {}, found {}", verdict.condition, verdict.found))
        .collect();
    (verdicts, (!unmet.is_empty()).then(|| Failure::expectation(unmet.join("; "))))
}

/// Read back from the text, so that an `f32` compares as the number that the user sees.
fn as_printed(report: &Report) -> Value {
    serde_json::from_str(&failure::to_json(report, None)).expect("the report is JSON")
}

/// A report in which every key that can be null has a value of its type.
fn template() -> Value {
    let mut report = Report {
        instruction_set: Some(""),
        over_tolerance: Some(Default::default()),
        gpu: Some(Default::default()),
        exact: Some(Default::default()),
        ..Report::default()
    };
    report.quality.max_penetration = Some(0.0);
    let settings = &mut report.settings;
    (settings.substeps, settings.tolerance, settings.threads) = (Some(0), Some(0.0), Some(0));
    settings.bounds = Some(Default::default());
    let mut template = as_printed(&report);
    template["scene"] = json!({ "source": "", "size": 0, "count": 0 });
    template["adapter"] = json!({
        "index": 0, "name": "", "api": "", "driver": "", "hardware": false,
        "max_buffer_bytes": 0, "timestamps": false,
    });
    template
}

fn look_up<'a>(report: &'a Value, key: &str) -> Option<&'a Value> {
    key.split('.').try_fold(report, |value, part| value.get(part))
}

fn unknown_key(template: &Value, key: &str) -> String {
    let mut known = Vec::new();
    collect_keys(template, "", &mut known);
    // Comparing last parts too finds `quality.max_drift` for a bare `max_drift`.
    let distance = |known: &&String| {
        let last = known.rsplit('.').next().unwrap_or_default();
        strsim::levenshtein(known, key).min(strsim::levenshtein(last, key) + 1)
    };
    let nearest = known.iter().min_by_key(distance).map_or("", String::as_str);
    format!("the report has no key {key}; the nearest is {nearest}")
}

fn collect_keys(value: &Value, prefix: &str, keys: &mut Vec<String>) {
    for (name, inner) in value.as_object().into_iter().flatten() {
        collect_keys(inner, &format!("{prefix}{name}."), keys);
        keys.push(format!("{prefix}{name}"));
    }
}
