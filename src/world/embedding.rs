//! The bodies as slices, for the application that embeds the world.

use super::World;
use crate::bodies::Bodies;
use crate::sharing::Mirror;

pub(super) fn started<'a>(mirror: &'a mut Option<Box<Mirror>>, bodies: &Bodies) -> &'a mut Mirror {
    mirror.get_or_insert_with(|| Box::new(Mirror::new(bodies)))
}

impl World {
    /// Every body's pose, velocity and description, as slices by slot.
    ///
    /// The first call makes them, and steps and edits keep them current from then on.
    pub fn mirror(&mut self) -> &Mirror {
        self.catch_up_mirror();
        let mirror = started(&mut self.mirror, &self.bodies);
        mirror.is_read = true;
        mirror
    }

    /// The bodies laid out for drawing, without `&mut`, as during a [`Step`](crate::Step), once
    /// [`mirror`](Self::mirror) has been called.
    pub fn mirrored(&self) -> Option<&Mirror> {
        self.mirror.as_deref().filter(|mirror| !mirror.is_behind)
    }

    /// Gives the mirror the steps of `gpu-resident` that it missed while nothing read it.
    pub(super) fn catch_up_mirror(&mut self) {
        if self.mirror.as_ref().is_some_and(|mirror| mirror.is_behind) {
            // If the device is lost, the next step says so.
            let fetched = self.resident().and_then(|resident| resident.fetch_previous().ok());
            let previous: Vec<_> = fetched.into_iter().flatten().collect();
            self.reflect(|mirror, bodies| mirror.catch_up(bodies, &previous));
        }
    }

    /// Tells the mirror of a change, if there is one.
    pub(super) fn reflect(&mut self, change: impl FnOnce(&mut Mirror, &Bodies)) {
        if let Some(mirror) = &mut self.mirror {
            change(mirror, &self.bodies);
        }
    }
}
