//! Points that bodies carry, in world space, for those who draw joints and springs.

use glam::{DQuat, DVec3};

use super::World;
use crate::bodies::BodyHandle;
use crate::joints::ForceKind;
use crate::portable::Quat;

impl World {
    /// Where the two ends of each enabled [spring](crate::Force::spring) are, in world space.
    pub fn spring_ends(&self) -> impl Iterator<Item = [[f64; 3]; 2]> {
        self.springs().map(|ends| ends.map(|(_, point)| point.into()))
    }

    /// Those ends, each with the body that carries it.
    pub(crate) fn springs(&self) -> impl Iterator<Item = [(Option<BodyHandle>, DVec3); 2]> {
        self.forces().filter_map(|(_, force)| {
            let pulls = force.kind == ForceKind::Spring && force.terms.enabled != Some(false);
            let anchors = force.terms.local_anchors.filter(|_| pulls)?;
            let end = |side: usize| self.carry(force.bodies[side], anchors[side]).0;
            Some([0, 1].map(|side| (force.bodies[side], end(side))))
        })
    }

    /// Where a point of a body, or of the world, is now, and how its carrier is turned.
    pub(super) fn carry(&self, body: Option<BodyHandle>, point: [f64; 3]) -> (DVec3, DQuat) {
        let Some(body) = body.and_then(|body| self.body(body).ok()) else {
            return (point.into(), DQuat::IDENTITY);
        };
        let rotation = Quat::from_array(body.rotation()).as_dquat();
        (DVec3::from(body.precise_position()) + rotation * DVec3::from(point), rotation)
    }
}
