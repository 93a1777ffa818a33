//! What a timeline does to fields. They need no handle table, since each keeps its index and its name.

use serde_json::Value;

use super::body::check_name;
use super::key::{FOR_GOOD, Keys};
use super::messages::{unknown, within};
use super::target::Target;
use super::timeline::Entry;
use crate::fields::FieldList;
use crate::{Error, Field, Result};

/// A field's index, and what is to be there from now on.
pub(crate) type FieldChange = (u32, Option<Field>);

impl FieldList {
    /// Adds a field of a scene, whose name must be one that a timeline can use.
    pub(crate) fn add_listed(&mut self, field: &Field) -> Result<()> {
        field.name.as_deref().map_or(Ok(()), check_name)?;
        self.put(self.count(), field.clone()).map(drop)
    }

    /// The index of a field that is there, or what is wrong with the reference.
    pub(crate) fn resolve(&self, target: &Target) -> Result<u32, String> {
        match target {
            Target::Name(name) => self.named(name).ok_or_else(|| {
                let names = self.iter().filter_map(|(_, field)| field.name.as_deref());
                format!("{} (only those there at that time count)", unknown("field", name, names))
            }),
            Target::Index(index) => (u32::try_from(*index).ok())
                .filter(|&index| self.get(index).is_some())
                .ok_or_else(|| format!("there is no field {index} at that time; name one that is")),
        }
    }

    /// Carries out an entry that acts on fields, and returns the changes. After an error the list is spoilt.
    /// Unless it `is_strict`, it skips references to fields that have gone.
    pub(crate) fn perform(&mut self, entry: &Entry, is_strict: bool) -> Result<Vec<FieldChange>> {
        if let Some(field) = &entry.add_field {
            self.add_listed(field).map_err(|error| within("add_field", error))?;
            return Ok(vec![(self.count() - 1, Some((**field).clone()))]);
        }
        let key = if entry.set.is_some() { "edit_field" } else { "remove_field" };
        let mut changes = Vec::new();
        for target in entry.edit_field.iter().chain(&entry.remove_field).flat_map(|it| &it.0) {
            let index = match self.resolve(target) {
                Ok(index) => index,
                Err(problem) if is_strict => return Err(Error::invalid(key, problem)),
                Err(_) => continue,
            };
            let old = self.remove(index);
            let new = entry.set.as_ref().zip(old).map(|(set, old)| {
                let new = amended(&old, set)?;
                self.put(index, new.clone()).map(|_| new)
            });
            changes.push((index, new.transpose().map_err(|error| within("set", error))?));
        }
        Ok(changes)
    }
}

/// The field with these keys in place of its own. `null` restores a key's default.
fn amended(field: &Field, set: &Keys) -> Result<Field> {
    set.read::<Field>()?;
    let mut keys = serde_json::to_value(field).expect("a field is plain data");
    for (key, value) in set.read::<serde_json::Map<String, Value>>()? {
        if key == "name" || key == "type" {
            return Err(Error::invalid(key, FOR_GOOD));
        }
        keys[key] = value;
    }
    Keys::of(keys).read()
}

impl Entry {
    pub(crate) fn acts_on_fields(&self) -> bool {
        self.add_field.is_some() || self.edit_field.is_some() || self.remove_field.is_some()
    }
}
