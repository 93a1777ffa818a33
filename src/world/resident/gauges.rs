//! Lets the device say when a body may break, so that a quiet step fetches nothing.

use crate::error::Result;
use crate::resident::{Gauge, Resident};
use crate::world::World;

impl World {
    /// Whether the glue must be looked at before the coming step.
    pub(in crate::world) fn may_break(&mut self) -> bool {
        let Some(resident) = self.resident().filter(|it| it.is_occupied()) else { return true };
        if resident.may_have_strained_glue() {
            return true;
        }
        // The device has not seen the bodies that were edited since.
        let edited = resident.edits.touched.iter().filter(|&it| self.bodies.alive.contains(it));
        let (edited, gauges): (Vec<_>, Vec<_>) = (edited.collect(), self.gauges().collect());
        if edited.is_empty() {
            return false;
        }
        let (slots, dt) =
            (Vec::from_iter(gauges.iter().map(|it| it.slot)), self.settings.dt as f32);
        edited.iter().any(|slot| slots.binary_search(slot).is_ok())
            || self.with_current(&slots, |world| {
                let state = |slot: u32| &world.bodies.states[slot as usize];
                gauges.iter().any(|gauge| {
                    edited.iter().any(|&it| {
                        gauge.may_be_struck(state(gauge.slot), &state(it).impelled(dt), dt)
                    })
                })
            })
    }

    pub(in crate::world) fn send_gauges(&mut self) -> Result<()> {
        if self.resident().is_none() {
            return Ok(());
        }
        let gauges = self.gauges().map(|it| {
            Gauge::new(it.slot, [it.burden[0], it.burden[1], it.slack, it.speed, it.impulse])
        });
        let gauges = gauges.collect();
        self.resident_mut().map_or(Ok(()), |resident| Resident::send_gauges(resident, gauges))
    }
}
