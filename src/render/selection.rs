//! The bodies that a flag lists, and those that are hidden or seen through.

use std::ops::RangeInclusive;

use super::options::Options;
use crate::failure::Failure;
use crate::scene::Simulation;
use crate::{BodyKind, BodyRef};

/// The opacity that `--see-through` gives.
const SEEN_THROUGH: f32 = 0.3;
/// In `--hide` and `--see-through`, this stands for every static body, unless it is a body's name.
const STATIC: &str = "static";

/// The scene indices that a flag names, as sorted ranges that do not overlap.
#[derive(Clone)]
pub struct Selection(Vec<RangeInclusive<u64>>);

impl Selection {
    /// That of `--bodies`, which has every body if it names none.
    #[cfg(feature = "export")]
    pub fn new(items: &[String], simulation: &Simulation) -> Result<Self, Failure> {
        if items.is_empty() {
            return Ok(Self(vec![0..=u64::MAX]));
        }
        Self::of("--bodies", items, simulation)
    }

    fn of<'a>(
        flag: &str,
        items: impl IntoIterator<Item = &'a String>,
        simulation: &Simulation,
    ) -> Result<Self, Failure> {
        let ranges = items.into_iter().map(|item| Self::range(flag, item.trim(), simulation));
        let mut ranges = ranges.collect::<Result<Vec<_>, _>>()?;
        ranges.sort_unstable_by_key(|range| *range.start());
        ranges.dedup_by(|next, kept| {
            let overlaps = next.start() <= kept.end();
            if overlaps {
                *kept = *kept.start()..=*kept.end().max(next.end());
            }
            overlaps
        });
        Ok(Self(ranges))
    }

    fn range(
        flag: &str,
        item: &str,
        simulation: &Simulation,
    ) -> Result<RangeInclusive<u64>, Failure> {
        let refuse = |problem: String| Failure::arguments(format!("{flag}: {problem}"));
        let ends = item.split_once('-').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
        match (simulation.find(item), ends) {
            (Ok(index), _) => Ok(index..=index),
            (Err(_), Some((low, high))) if low <= high => Ok(low..=high),
            (Err(_), Some(_)) => Err(refuse(format!("{item} is empty; put the lower index first"))),
            (Err(error), None) => Err(Failure::no_body(flag, error)),
        }
    }

    pub fn contains(&self, index: u64) -> bool {
        let candidate = self.0.partition_point(|range| *range.end() < index);
        self.0.get(candidate).is_some_and(|range| range.contains(&index))
    }
}

#[derive(Clone)]
struct Listed {
    selection: Selection,
    has_static: bool,
}

impl Listed {
    fn new(flag: &str, items: &[String], simulation: &Simulation) -> Result<Self, Failure> {
        let is_static = |item: &&String| item.trim() == STATIC && simulation.find(STATIC).is_err();
        let (words, others): (Vec<_>, Vec<_>) = items.iter().partition(is_static);
        let selection = Selection::of(flag, others, simulation)?;
        Ok(Self { selection, has_static: !words.is_empty() })
    }

    fn contains(&self, index: u64, body: BodyRef) -> bool {
        self.has_static && body.kind() == BodyKind::Static || self.selection.contains(index)
    }
}

/// How opaque the flags and the scene make each body.
#[derive(Clone)]
pub struct Opacities {
    hidden: Listed,
    seen_through: Listed,
}

impl Opacities {
    pub fn new(options: &Options, simulation: &Simulation) -> Result<Self, Failure> {
        Ok(Self {
            hidden: Listed::new("--hide", &options.hide, simulation)?,
            seen_through: Listed::new("--see-through", &options.see_through, simulation)?,
        })
    }

    /// From 0 for hidden to 255, if either says.
    pub fn of(&self, simulation: &Simulation, index: u64, body: BodyRef) -> Option<u8> {
        let share = if self.hidden.contains(index, body) {
            0.0
        } else if self.seen_through.contains(index, body) {
            SEEN_THROUGH
        } else {
            simulation.body_opacity(index)?
        };
        Some((255.0 * share).round() as u8)
    }
}
