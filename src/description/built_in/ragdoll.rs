//! A rag-doll, and Stępień's (2013) heap of them.

use std::f64::consts::FRAC_PI_2;

use glam::{DQuat, DVec3, dvec3};

use super::kit::{Kit, placed, rod};
use super::place::{grid_place, ground_under};
use crate::description::format::Parts;
use crate::portable::Turns;
use crate::{Body, BodyHandle, Joint, Shape};

pub(super) const PARTS: f64 = 11.0;
const COLUMN: u64 = 30;

/// Where a doll is, and how it moves. In its own axes it stands on the origin and faces +z.
#[derive(Clone, Copy)]
pub(super) struct Doll {
    pub(super) position: DVec3,
    pub(super) rotation: DQuat,
    pub(super) velocity: [f32; 3],
    pub(super) friction: f32,
    pub(super) reduced: bool,
}

impl Doll {
    fn point(&self, local: DVec3) -> DVec3 {
        self.position + self.rotation * local
    }

    fn add(&self, kit: &mut Kit, body: Body) -> BodyHandle {
        // Flesh flattens where it lies, and does not roll for ever as a capsule would.
        kit.add(body.velocity(self.velocity).friction(self.friction).rolling_resistance(0.01))
    }

    fn lump(&self, kit: &mut Kit, shape: Shape, height: f64) -> BodyHandle {
        self.add(kit, placed(shape, self.point(DVec3::Y * height), self.rotation))
    }

    fn limb(&self, kit: &mut Kit, [from, to]: [DVec3; 2], radius: f64) -> BodyHandle {
        self.add(kit, rod(self.point(from), self.point(to), radius))
    }

    fn join(&self, kit: &mut Kit, anchor: DVec3, axis: DVec3, joint: Joint) {
        let joint = joint.reduced(self.reduced);
        kit.join(self.point(anchor), joint.axis((self.rotation * axis.normalize()).as_vec3()));
    }

    /// Adds its bodies, the pelvis first, and its joints. It is 1.75 m tall and about 65 kg.
    pub(super) fn build(&self, kit: &mut Kit) {
        let socket = |parent, child, cone: f32, twist: f32, friction| {
            Joint::ball(parent, child).cone(cone).limits(-twist, twist).friction(friction)
        };
        let pelvis = self.lump(kit, Shape::cuboid(0.15, 0.09, 0.09), 0.99);
        let chest = self.lump(kit, Shape::cuboid(0.16, 0.19, 0.1), 1.31);
        let head = self.lump(kit, Shape::sphere(0.105), 1.645);
        self.join(kit, DVec3::Y * 1.1, DVec3::Y, socket(pelvis, chest, 0.5, 0.5, 4.0));
        self.join(kit, DVec3::Y * 1.53, DVec3::Y, socket(chest, head, 0.6, 0.9, 1.0));
        for side in [-1.0, 1.0] {
            let at = |x: f64, y| dvec3(side * x, y, 0.0);
            let [hip, knee, heel] = [at(0.09, 0.92), at(0.09, 0.49), at(0.09, 0.0)];
            let [thigh, shin] =
                [self.limb(kit, [hip, knee], 0.07), self.limb(kit, [knee, heel], 0.055)];
            self.join(kit, hip, knee - hip, socket(pelvis, thigh, 1.2, 0.4, 2.0));
            self.join(
                kit,
                knee,
                DVec3::X,
                Joint::hinge(thigh, shin).limits(0.0, 2.3).friction(1.5),
            );

            let [shoulder, elbow, hand] = [at(0.2, 1.45), at(0.41, 1.24), at(0.66, 0.99)];
            let upper = self.limb(kit, [shoulder, elbow], 0.05);
            let lower = self.limb(kit, [elbow, hand], 0.045);
            self.join(kit, shoulder, elbow - shoulder, socket(chest, upper, 1.5, 0.8, 1.0));
            let bend = (hand - elbow).cross(DVec3::Z);
            self.join(kit, elbow, bend, Joint::hinge(upper, lower).limits(0.0, 2.3).friction(0.5));
        }
    }
}

/// They start lying on their backs, each a little to the side of the one below.
pub(super) fn heap<const REDUCED: bool>(dolls: u64) -> Parts<'static> {
    const PAIR_PITCH: f64 = 10.0;
    let pairs = dolls.div_ceil(2 * COLUMN);
    let mut kit = Kit::on(ground_under(pairs, PAIR_PITCH, 40.0));
    for number in 0..dolls {
        let [x, z] = grid_place(number / (2 * COLUMN), pairs, PAIR_PITCH);
        let (level, beside) = ((number % COLUMN) as f64, (number / COLUMN % 2) as f64);
        let position = dvec3(x + 0.15 * level, 1.5 + 0.75 * level, z + 2.0 * beside);
        let rotation = DQuat::about_x(-FRAC_PI_2);
        Doll { position, rotation, velocity: [0.0; 3], friction: 0.6, reduced: REDUCED }
            .build(&mut kit);
    }
    kit.finish()
}
