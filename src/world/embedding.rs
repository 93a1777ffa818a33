//! What a world shares with the application that embeds it.

use glam::DVec3;

use super::{Edit, World};
use crate::bodies::Bodies;
use crate::error::{Error, Result};
use crate::resident::Resident;
use crate::settings::Backend;
use crate::sharing::{Buffers, Mirror, SharedDevice};

fn started<'a>(mirror: &'a mut Option<Box<Mirror>>, bodies: &Bodies) -> &'a mut Mirror {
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

    /// The bodies laid out for drawing, without `&mut`, as during a [`Step`](crate::Step), once [`mirror`](Self::mirror)
    /// has been called.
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

    /// Moves to the application's device. If that fails, the world stays where it was.
    pub(crate) fn move_to(&mut self, mut shared_device: SharedDevice) -> Result<()> {
        // A device that is being replaced may well be lost.
        _ = self.take_pushes();
        shared_device.count_in(&self.traffic);
        shared_device.coupled = self.shared_device.as_ref().is_some_and(|old| old.coupled);
        let old = self.shared_device.replace(Box::new(shared_device));
        if self.backend().is_some_and(|info| info.backend != Backend::Cpu)
            && let Err(error) = self.set_backend(self.settings.backend)
        {
            self.shared_device = old;
            return Err(error);
        }
        Ok(())
    }

    pub(crate) fn shared_device(&mut self) -> Result<(&mut SharedDevice, &mut Mirror)> {
        let problem = "it has no device of yours; make it with `new_world`, or call `attach`";
        let shared_device =
            self.shared_device.as_mut().ok_or_else(|| Error::invalid("world", problem))?;
        Ok((shared_device, started(&mut self.mirror, &self.bodies)))
    }

    /// Brings the buffers on the application's device up to date.
    pub(crate) fn publish(&mut self) -> Result<Buffers> {
        let by_kernel = self.resident().is_some_and(Resident::has_stepped);
        let (shared_device, mirror) = self.shared_device()?;
        let buffers = shared_device.publish(mirror, by_kernel)?;
        if by_kernel {
            self.send_edits()?;
            self.resident_mut().map_or(Ok(()), |resident| resident.show_in(&buffers))?;
        }
        Ok(buffers)
    }

    /// Sends for the forces of the application's shaders. Says whether any may come.
    pub(super) fn request_pushes(&mut self) -> Result<bool> {
        self.shared_device
            .as_mut()
            .map_or(Ok(false), |shared_device| shared_device.request_pushes())
    }

    /// Waits for those forces, and makes edits of them.
    pub(super) fn take_pushes(&mut self) -> Result<()> {
        let (Some(shared_device), Some(mirror)) = (&mut self.shared_device, &self.mirror) else {
            return Ok(());
        };
        let pushes = shared_device.take_pushes(mirror)?;
        let slots: Vec<_> = pushes.iter().map(|push| push.0).collect();
        self.with_current(&slots, |world| world.apply_pushes(pushes))
    }

    fn apply_pushes(&mut self, pushes: Vec<(u32, [DVec3; 2])>) -> Result<()> {
        for (slot, [force, torque]) in pushes {
            if !self.bodies.alive.contains(slot) || !self.bodies.kind(slot).is_solved() {
                continue;
            }
            let inverse_mass = f64::from(self.bodies.states[slot as usize].dynamics.inverse_mass);
            let most = DVec3::splat(f32::MAX.into());
            let scaled = |push: DVec3| (push / inverse_mass).min(most).max(-most).as_vec3().into();
            let handle = self.bodies.handle(slot);
            if force != DVec3::ZERO {
                self.edit(handle, Edit::Force(scaled(force)))?;
            }
            if torque != DVec3::ZERO {
                self.edit(handle, Edit::Torque(scaled(torque)))?;
            }
        }
        Ok(())
    }
}
