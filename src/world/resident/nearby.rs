//! Finding the bodies near some place without fetching the poses of the others.

use super::resident_of;
use crate::bodies::BodyKind;
use crate::geometry::Bounds;
use crate::world::World;
use crate::world::occupants::Sighting;

impl World {
    /// The bodies that may reach into the zones, unless the host has every pose. If the device is lost
    /// there is no answer either, and the next step says so.
    pub(in crate::world) fn near_on_device(&mut self, zones: &[Bounds]) -> Option<Vec<Sighting>> {
        let resident =
            resident_of(&mut self.engine).filter(|_| !self.bodies.states.is_fetched())?;
        let (mut found, mut on_host) =
            (resident.fetch_nearby(zones).ok()?, resident.edits.touched.clone());
        self.with_current(&[], |world| {
            // The host's copy is what a fetch would leave, so the answer does not depend on one.
            found.retain(|&(slot, ..)| {
                let bodies = &world.bodies;
                let is_known = bodies.states.holds(slot) || bodies.kind(slot) == BodyKind::Static;
                if is_known {
                    on_host.insert(slot);
                }
                !is_known
            });
            let living = on_host.iter().filter(|&slot| world.bodies.alive.contains(slot));
            found.extend(living.filter_map(|slot| world.sighting(slot, zones)));
        });
        Some(found)
    }
}
