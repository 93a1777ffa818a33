//! The bodies that stand in the way of new ones.

use glam::{DVec3, Vec3A};

use super::World;
use crate::bodies::{Body, Fixture, State};
use crate::geometry::{Bounds, Occupant};
use crate::portable::Quat;
use crate::slots::SlotSet;

/// A step costs about as much for each awake body as looking at this many does.
const LOOKS_PER_BODY: usize = 16;
/// The radius that a plane is given, although it has no end.
const PLANE_RADIUS: f32 = 1e7;

/// What decides whether two bodies collide.
#[derive(Clone, Copy)]
pub(crate) struct Collides {
    group: u32,
    mask: u32,
    is_solved: bool,
}

impl Collides {
    /// `None` if the body collides with nothing.
    pub fn of(body: &Body) -> Option<Self> {
        let Body { group, mask, kind, sensor, .. } = *body;
        (group != 0 && mask != 0 && !sensor).then_some(Self {
            group,
            mask,
            is_solved: kind.is_solved(),
        })
    }

    pub fn with(&self, other: &Self) -> bool {
        self.group & other.mask != 0
            && other.group & self.mask != 0
            && (self.is_solved || other.is_solved)
    }
}

/// A body's slot, the place of its mass centre, and its rotation.
pub(super) type Sighting = (u32, DVec3, Quat);

impl World {
    /// The bodies that reach into any of these boxes, and perhaps others. Sensors are left out.
    pub(crate) fn occupants(&mut self, zones: &[Bounds]) -> Vec<(Occupant, Collides)> {
        let found = self.near_on_device(zones).unwrap_or_else(|| self.near_on_host(zones));
        let occupant = |(slot, centre, rotation): Sighting| {
            let Fixture { ref shape, center_of_mass, group, mask, kind, sensor, .. } =
                self.bodies.fixtures[slot as usize];
            let (position, is_solid) =
                (centre - (rotation * center_of_mass).as_dvec3(), kind.is_solved());
            let occupant = Occupant { shape: shape.clone(), position, rotation, is_solid };
            (!sensor).then_some((occupant, Collides { group, mask, is_solved: is_solid }))
        };
        found.into_iter().filter_map(occupant).collect()
    }

    fn near_on_host(&mut self, zones: &[Bounds]) -> Vec<Sighting> {
        let is_resident = self.resident().is_some();
        let Self { bodies, broad_phase, pool, .. } = self;
        // Where most bodies move, bringing the index up to date costs more than looking at them all.
        if is_resident || zones.len() * bodies.alive.len() <= LOOKS_PER_BODY * bodies.awake.len() {
            return self
                .bodies
                .alive
                .iter()
                .filter_map(|slot| self.sighting(slot, zones))
                .collect();
        }
        let (index, mut slots) = (broad_phase.get_mut(), SlotSet::default());
        if !index.is_current(bodies) {
            index.catch_up(bodies, pool.get_mut());
        }
        for zone in zones {
            let note = |slot| {
                slots.insert(slot);
                1.0
            };
            index.sweep(|_| true, zone, Vec3A::ZERO, note);
        }
        slots.iter().filter_map(|slot| self.sighting(slot, zones)).collect()
    }

    /// The body as the host has it, if the ball around it may reach into a zone. The twin of
    /// `list_nearby` in wgsl/resident/nearby.wgsl.
    #[inline]
    pub(super) fn sighting(&self, slot: u32, zones: &[Bounds]) -> Option<Sighting> {
        let State { position, radius, ref dynamics, .. } = self.bodies.states[slot as usize];
        let bounds = Bounds::around(position, Vec3A::splat(radius), Vec3A::splat(radius));
        (radius >= PLANE_RADIUS || zones.iter().any(|zone| zone.overlaps(&bounds))).then_some((
            slot,
            position,
            dynamics.rotation,
        ))
    }

    /// Runs `look`, which reads no pose but those of the bodies that were added since the last step.
    pub(crate) fn with_newcomers<T>(&mut self, look: impl FnOnce(&Self) -> T) -> T {
        self.with_current(&[], |world| look(world))
    }
}
