//! The fields of a world or a scene, by index.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Field, FieldKind};
use crate::error::{Error, Result};

/// The most fields at once, with spent blasts and others that are turned off.
pub(crate) const MOST_FIELDS: usize = 10_000;
/// Each body looks at every field that acts in every step, which bounds a thread's work on a GPU.
const MOST_STEADY: usize = 256;

/// Fields are numbered as they are added, and no index is used twice.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct FieldList {
    fields: BTreeMap<u32, Field>,
    count: u32,
}

fn is_steady(field: &Field) -> bool {
    field.is_enabled() && field.kind() != FieldKind::Blast
}

impl FieldList {
    /// The index that the next one takes.
    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn get(&self, index: u32) -> Option<&Field> {
        self.fields.get(&index)
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &Field)> {
        self.fields.iter().map(|(&index, field)| (index, field))
    }

    pub fn named(&self, name: &str) -> Option<u32> {
        self.iter().find(|(_, field)| field.name.as_deref() == Some(name)).map(|(index, _)| index)
    }

    /// Checks the field, and gives it this index: that of one which it replaces, or the next.
    pub fn put(&mut self, index: u32, field: Field) -> Result<Option<Field>> {
        field.validate()?;
        if let Some(other) = field.name.as_deref().and_then(|name| self.named(name))
            && other != index
        {
            return Err(Error::invalid("name", format!("field {other} has it too; rename one")));
        }
        let steady = || self.iter().filter(|&(other, it)| other != index && is_steady(it)).count();
        if is_steady(&field) && steady() >= MOST_STEADY {
            let problem =
                format!("at most {MOST_STEADY} fields act at once, blasts aside; turn some off");
            return Err(Error::invalid("enabled", problem));
        }
        if index == self.count && (self.fields.len() >= MOST_FIELDS || index == u32::MAX) {
            let problem = format!("a world holds at most {MOST_FIELDS} fields; remove spent ones");
            return Err(Error::invalid("type", problem));
        }
        self.count += u32::from(index == self.count);
        Ok(self.fields.insert(index, field))
    }

    pub fn remove(&mut self, index: u32) -> Option<Field> {
        self.fields.remove(&index)
    }

    /// Turns off the blasts, which have just acted.
    pub fn spend_blasts(&mut self) {
        let blasts = self.fields.values_mut().filter(|field| field.kind() == FieldKind::Blast);
        blasts.for_each(|blast| blast.enabled = Some(false));
    }

    /// The list, checked as if each field were being added.
    pub fn checked(self) -> Result<Self> {
        let mut list = Self::default();
        for (index, field) in self.fields {
            list.count = index;
            list.put(index, field)?;
        }
        Ok(Self { count: list.count.max(self.count), ..list })
    }
}
