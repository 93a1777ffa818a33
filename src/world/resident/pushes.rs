//! The forces of the application's shaders, which stay on the device unless the host needs the whole world.

use glam::Vec3;

use crate::error::Result;
use crate::world::{Edit, World};

impl World {
    /// Has the device add the forces of the application's shaders to the coming step.
    pub(super) fn push_on_device(&mut self) -> Result<()> {
        let (Some(shared_device), Some(mirror)) = (&self.shared_device, &self.mirror) else {
            return Ok(());
        };
        let Some((sums, slots)) = shared_device.summed_pushes(mirror) else { return Ok(()) };
        if self.is_audited() {
            self.bodies.alive.clone().iter().for_each(|body| self.audit_edit(body, false));
        }
        self.resident_mut().map_or(Ok(()), |resident| resident.take_pushes(&sums, slots))
    }

    /// Makes edits of those forces, with the very bits that the device would have used. Says whether
    /// the device holds the world, without which it does nothing.
    pub(in crate::world) fn take_pushes_from_device(&mut self) -> Result<bool> {
        let is_coupled =
            self.shared_device.as_ref().is_some_and(|it| it.coupled && !it.has_requested_pushes());
        if !is_coupled
            || !self.resident().is_some_and(|it| it.is_occupied())
            || self.send_edits().is_err()
        {
            return Ok(false);
        }
        self.push_on_device()?;
        let forces = self.forces_on_device()?;
        self.adopt_forces(forces).map(|()| true)
    }

    /// The forces on the bodies in the coming step, if shaders may have added to them.
    pub(super) fn forces_on_device(&self) -> Result<Vec<(u32, [Vec3; 2])>> {
        let is_coupled = self.shared_device.as_ref().is_some_and(|it| it.coupled);
        self.resident().filter(|_| is_coupled).map_or(Ok(Vec::new()), |it| it.fetch_forces())
    }

    pub(super) fn adopt_forces(&mut self, mut forces: Vec<(u32, [Vec3; 2])>) -> Result<()> {
        forces.retain(|&(slot, _)| {
            self.bodies.alive.contains(slot) && self.bodies.kind(slot).is_solved()
        });
        let slots: Vec<_> = forces.iter().map(|(slot, _)| *slot).collect();
        let sleepers: Vec<_> = slots.iter().map(|&slot| self.bodies.is_asleep(slot)).collect();
        self.with_current(&slots, |world| {
            forces.into_iter().zip(sleepers).try_for_each(|((slot, [force, torque]), sleeps)| {
                let dynamics = &mut world.bodies.states[slot as usize].dynamics;
                (dynamics.force, dynamics.torque) = (force, torque);
                world.push_awake(slot, [Vec3::ZERO; 2]);
                if sleeps { world.edit(world.bodies.handle(slot), Edit::Wake) } else { Ok(()) }
            })
        })
    }
}
