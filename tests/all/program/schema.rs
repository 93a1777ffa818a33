//! The schema takes the scenes that the reader takes, and not their misspellings.

use rockfall::scene::{Scale, Scene, built_ins};
use serde_json::{Value, json};

use crate::program::folder::Folder;
use crate::scene::kit::json_of;

/// A validator for the keywords that give a document its shape.
fn fits(value: &Value, schema: &Value, root: &Value) -> bool {
    let Some(keywords) = schema.as_object() else { return schema != false };
    let list = |rule: &Value| rule.as_array().cloned().unwrap_or_else(|| vec![rule.clone()]);
    keywords.iter().all(|(keyword, rule)| match (keyword.as_str(), value) {
        ("$ref", _) => fits(value, root.pointer(&rule.as_str().unwrap()[1..]).unwrap(), root),
        ("anyOf" | "oneOf", _) => list(rule).iter().any(|it| fits(value, it, root)),
        ("allOf", _) => list(rule).iter().all(|it| fits(value, it, root)),
        ("const" | "enum", _) => list(rule).contains(value),
        ("type", _) => list(rule).iter().any(|kind| match value {
            Value::Null => kind == "null",
            Value::Bool(_) => kind == "boolean",
            Value::Number(number) => kind == "number" || kind == "integer" && !number.is_f64(),
            Value::String(_) => kind == "string",
            Value::Array(_) => kind == "array",
            Value::Object(_) => kind == "object",
        }),
        ("items", Value::Array(items)) => items.iter().all(|item| fits(item, rule, root)),
        ("minItems", Value::Array(items)) => Some(items.len() as u64) >= rule.as_u64(),
        ("required", Value::Object(keys)) => {
            list(rule).iter().all(|key| keys.contains_key(key.as_str().unwrap()))
        }
        ("properties", Value::Object(keys)) => {
            keys.iter().all(|(key, it)| fits(it, &rule[key], root))
        }
        ("additionalProperties", Value::Object(keys)) => keys
            .iter()
            .all(|(key, it)| !schema["properties"][key].is_null() || fits(it, rule, root)),
        _ => true,
    })
}

#[test]
fn the_schema_and_the_reader_agree() {
    let schema: Value = serde_json::from_str(&Folder::new().text("schema")).unwrap();
    for scene in built_ins() {
        let file = json_of(&Scene::built_in(scene.name, Scale::Count(3)).unwrap());
        assert!(fits(&file, &schema, &schema), "{}", scene.name);
    }
    let ball = |key: &str, value| json!({"bodies": [{"shape": {"sphere": 1}, key: value}]});
    let change = |set| json!({"bodies": [{"shape": {"sphere": 1}}], "timeline": [{"time": 0, "edit": 0, "set": set}]});
    for (file, is_sound) in [
        (ball("friction", json!("infinite")), true),
        (ball("color", json!([0, 0.5, 1])), true),
        (
            json!({"$schema": "./scene.schema.json", "bodies": [], "settings": {"substeps": null}}),
            true,
        ),
        (change(json!({"type": "static", "shape": {"sphere": 2}})), true),
        (change(json!({"mas": 1})), false),
        (ball("fricton", json!(1)), false),
        (ball("type", json!("fixed")), false),
        (ball("position", json!([0, 1])), false),
        (ball("shape", json!({"cube": 1})), false),
        (json!({"bodies": [], "settings": {"dt": 1}}), false),
        (json!({"bodies": [], "tracks": [{"joints": 0}]}), false),
        (json!({}), false),
    ] {
        let is_read = Scene::from_json(&file.to_string()).is_ok();
        assert_eq!([fits(&file, &schema, &schema), is_read], [is_sound; 2], "{file}");
    }
}
