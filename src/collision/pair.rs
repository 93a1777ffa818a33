//! Two bodies whose bounds overlap, and what was last learnt of the gap between them.

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3, Vec3A, Vec4};

use super::Row;
use crate::bodies::{Bodies, BodyKind, State};
use crate::geometry::{Pairing, Proximity, collide};
use crate::slots::NONE;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Pair {
    /// A and B. A is the one that is harder to move, or else the larger.
    pub bodies: [u32; 2],
    /// The slot of its row, or `NONE`.
    pub row: u32,
    /// The least separation when last measured. Minus infinity asks for a new measurement.
    pub gap: f32,
    /// The normal of that measurement, or zero if the bodies were too far apart to have one.
    pub normal: Vec3,
    /// From A's mass centre to B's at that measurement.
    pub offset: Vec3,
    /// The rotations at that measurement.
    pub rotations: [[f32; 4]; 2],
}

impl Pair {
    pub fn new(bodies: &Bodies, [first, second]: [u32; 2]) -> Self {
        let rank = |slot: u32| {
            let weight = match bodies.kind(slot) {
                BodyKind::Static | BodyKind::Kinematic => 2,
                BodyKind::Dynamic => 1,
                BodyKind::Passive => 0,
            };
            (weight, bodies.states[slot as usize].radius)
        };
        let bodies = if rank(first) >= rank(second) { [first, second] } else { [second, first] };
        Self { bodies, row: NONE, gap: f32::NEG_INFINITY, ..Zeroable::zeroed() }
    }

    /// The most that turning has moved either surface since the last measurement.
    #[inline]
    pub(super) fn turned(&self, states: [&State; 2]) -> f32 {
        let side = |index: usize| {
            let State { reach, dynamics, .. } = states[index];
            2.0 * reach * Vec4::from(dynamics.rotation).distance(self.rotations[index].into())
        };
        side(0) + side(1)
    }

    /// The contact between the two shapes as they stand, if they are within `margin`.
    pub fn collide(&self, bodies: &Bodies, margin: f32) -> Proximity {
        let [a, b] = self.bodies.map(|slot| &bodies.states[slot as usize]);
        let [fixture_a, fixture_b] = self.bodies.map(|slot| &bodies.fixtures[slot as usize]);
        let offset = (fixture_b.origin(b) - fixture_a.origin(a)).as_vec3a();
        let coincident = offset.length_squared() < (0.01 * a.width).powi(2);
        collide(&Pairing {
            a: &fixture_a.shape,
            b: &fixture_b.shape,
            rotation_a: a.dynamics.rotation,
            rotation_b: b.dynamics.rotation,
            offset,
            margin,
            fallback_normal: if coincident { self.parting_direction() } else { Vec3A::Y },
        })
    }

    /// Treats each body as displaced to a point of its own, so that any number of bodies placed
    /// at one spot push each other consistently outward.
    fn parting_direction(&self) -> Vec3A {
        let [a, b] = self.bodies.map(|slot| {
            // Roberts' R₃ sequence, which spreads consecutive slots evenly through a cube.
            let steps: [u32; 3] = [0xD1B5_4A33, 0xABC9_8389, 0x8CB9_2BA7];
            Vec3A::from(steps.map(|step| step.wrapping_mul(slot) as f32 / 2f32.powi(32)))
        });
        (b - a).normalize_or(Vec3A::Y)
    }

    pub(super) fn record(&mut self, gap: f32, normal: Vec3A, offset: Vec3A, rotations: [Quat; 2]) {
        (self.gap, self.normal, self.offset) = (gap, normal.into(), offset.into());
        self.rotations = rotations.map(Into::into);
    }

    /// A row for the pair, with no points yet.
    pub fn blank_row(&self, bodies: &Bodies) -> Row {
        let [a, b] = self.bodies.map(|slot| &bodies.fixtures[slot as usize]);
        let [width_a, width_b] = self.bodies.map(|slot| bodies.states[slot as usize].width);
        let flags = match (a.kind.is_solved(), a.kind == b.kind) {
            (false, _) => Row::ONE_WAY | Row::ANCHORED,
            (true, false) => Row::ONE_WAY,
            (true, true) => 0,
        };
        Row {
            body_a: self.bodies[0],
            body_b: self.bodies[1],
            flags,
            friction: super::surface::mixed_friction(a.friction, b.friction),
            restitution: a.restitution.max(b.restitution),
            width: width_a.min(width_b),
            ..Zeroable::zeroed()
        }
    }
}
