//! What is drawn besides bodies: cords and springs, and the overlays.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3, Quat, Vec3};

use super::camera::Camera;
use super::models::{Detail, Models, Round};
use super::moment::Moment;
use super::options::{ColorBy, Look, Overlay};
use super::palette::{self, Colour};
use super::stage::{Batches, Instance, Layer, Pattern};
use crate::failure::Failure;
use crate::{Axis, BodyHandle, BodyKind, JointKind, JointRef};

/// The radius of a cord, as a share of the mean body's. It is never thinner than a pixel.
const CORD: f64 = 0.025;
/// The radii of the overlays' lines and dots, in pixels.
const LINE: f64 = 0.8;
const DOT: f64 = 2.5;
const ARC_SEGMENTS: u32 = 16;

pub struct Marks<'a> {
    pub batches: &'a mut Batches,
    pub camera: &'a Camera,
    pub moment: Moment<'a>,
    /// The radius of the mean body, by which marks are sized.
    pub size: f64,
}

impl Marks<'_> {
    /// Springs, ropes and rods, and an arm from each body to an anchor that lies clear of it.
    pub fn cords(&mut self, models: &mut Models) {
        let (moment, world) = (self.moment, self.moment.simulation.world());
        for ends in world.springs() {
            self.cord(ends.map(|(body, point)| self.carried(body, point)));
        }
        for joint in world.joints() {
            let Some(anchors) = frames(moment, joint).map(|it| it.map(|(point, _)| point)) else {
                continue;
            };
            if matches!(joint.kind(), JointKind::Distance | JointKind::Rope) {
                self.cord(anchors);
            }
            for (body, anchor) in joint.bodies().into_iter().zip(anchors) {
                let Some(body) = body.and_then(|body| world.body(body).ok()) else { continue };
                let pose =
                    (body.precise_position().into(), Quat::from_array(body.rotation()).as_dquat());
                let (origin, turn) = moment.carry(Some(body.handle()), pose);
                let local = (turn.normalize().inverse() * (anchor - origin)).as_vec3();
                if local.abs().cmpgt(1.1 * models.reach(body.shape())).any() {
                    self.cord([origin, anchor]);
                }
            }
        }
    }

    pub fn overlays(&mut self, look: &Look) -> Result<(), Failure> {
        let simulation = self.moment.simulation;
        let graph = look.color_by == ColorBy::Graph;
        let shows = |overlay| look.show.contains(&overlay);
        if graph || shows(Overlay::Contacts) {
            for contact in simulation.world().contacts()? {
                let point = self.carried(Some(contact.bodies[1]), contact.point.into());
                if graph {
                    let bodies = contact.bodies.map(Some);
                    self.edge(bodies, point, contact.graph_colour);
                }
                if shows(Overlay::Contacts) {
                    let tip = point + 0.6 * self.size * Vec3::from(contact.normal).as_dvec3();
                    self.dot(point, palette::CONTACT);
                    self.line([point, tip], palette::CONTACT);
                }
            }
        }
        for joint in simulation.world().joints() {
            let Some([first, second]) = frames(self.moment, joint) else { continue };
            if graph {
                self.edge(joint.bodies(), second.0, joint.graph_colour());
            }
            if shows(Overlay::Joints) {
                self.line([first.0, second.0], palette::UNCOLOURED);
                for (axis, colour) in DVec3::AXES.into_iter().zip(palette::AXES) {
                    self.line([second.0, second.0 + 0.6 * self.size * (second.1 * axis)], colour);
                }
            }
            if shows(Overlay::Limits) {
                self.limits(joint, first, second.1);
            }
        }
        Ok(())
    }

    /// A row of the constraint graph: from where it acts to each body that it moves.
    fn edge(&mut self, bodies: [Option<BodyHandle>; 2], point: DVec3, colour: Option<u32>) {
        let (colour, world) = (palette::of_graph_colour(colour), self.moment.simulation.world());
        self.dot(point, colour);
        for body in bodies.into_iter().filter_map(|body| world.body(body?).ok()) {
            if body.kind() != BodyKind::Static {
                let origin = self.carried(Some(body.handle()), body.precise_position().into());
                self.line([point, origin], colour);
            }
        }
    }

    /// The range of each limited coordinate in the first frame, and a needle for each angle.
    fn limits(&mut self, joint: JointRef, (origin, turn): (DVec3, DQuat), second: DQuat) {
        let size = self.size;
        let place = |local: DVec3| origin + turn * local;
        for (axis, along) in [Axis::X, Axis::Y, Axis::Z].into_iter().zip(DVec3::AXES) {
            let Some(limits) = joint.limits_on(axis) else { continue };
            let ends = limits.map(|limit| place(f64::from(limit) * along));
            self.line(ends, palette::LIMIT);
            ends.into_iter().for_each(|end| self.dot(end, palette::LIMIT));
        }
        let needle = |marks: &mut Self, arm: DVec3| {
            marks.line([origin, origin + size * (second * arm)], palette::UNCOLOURED);
        };
        for (axis, about) in [Axis::Twist, Axis::SwingY, Axis::SwingZ].into_iter().zip(DVec3::AXES)
        {
            let Some([low, high]) = joint.limits_on(axis).map(|it| it.map(f64::from)) else {
                continue;
            };
            let arm = if axis == Axis::Twist { DVec3::Y } else { DVec3::X };
            self.fan(origin, |share| {
                let angle = low + share * (high - low).min(TAU);
                place(size * (DQuat::from_axis_angle(about, angle) * arm))
            });
            needle(self, arm);
        }
        if let Some(angle) = joint.cone() {
            let rim = size * (DQuat::from_rotation_z(angle.into()) * DVec3::X);
            self.fan(origin, |share| place(DQuat::from_rotation_x(TAU * share) * rim));
            needle(self, DVec3::X);
        }
    }

    /// A curve from share 0 to 1, with spokes to its ends and its middle.
    fn fan(&mut self, hub: DVec3, curve: impl Fn(f64) -> DVec3) {
        for segment in 0..ARC_SEGMENTS {
            let ends = [segment, segment + 1].map(|at| f64::from(at) / f64::from(ARC_SEGMENTS));
            self.line(ends.map(&curve), palette::LIMIT);
        }
        for share in [0.0, 0.5, 1.0] {
            self.line([hub, curve(share)], palette::LIMIT);
        }
    }

    /// Where a body's point is at the moment, given where it is at the step's end.
    fn carried(&self, body: Option<BodyHandle>, point: DVec3) -> DVec3 {
        self.moment.carry(body, (point, DQuat::IDENTITY)).0
    }

    fn cord(&mut self, ends: [DVec3; 2]) {
        let radius = (CORD * self.size).max(0.5 * self.camera.pixel_at(ends[0]));
        self.rod(Layer::Solid, ends, radius, palette::CORD);
    }

    fn line(&mut self, ends: [DVec3; 2], colour: Colour) {
        self.rod(Layer::Overlay, ends, LINE * self.camera.pixel_at(ends[0]), colour);
    }

    fn rod(&mut self, layer: Layer, [start, end]: [DVec3; 2], radius: f64, colour: Colour) {
        let Some(direction) = (end - start).try_normalize() else { return };
        let instance = Instance {
            rotation: DQuat::from_rotation_arc(DVec3::Y, direction).as_quat().into(),
            scale: DVec3::new(radius, start.distance(end) / 2.0, radius).as_vec3(),
            ..self.ball(start.midpoint(end), radius, colour)
        };
        self.batches.add(Round::Tube.model(Detail::Coarse), layer, instance);
    }

    fn dot(&mut self, point: DVec3, colour: Colour) {
        let instance = self.ball(point, DOT * self.camera.pixel_at(point), colour);
        self.batches.add(Round::Sphere.model(Detail::Coarse), Layer::Overlay, instance);
    }

    fn ball(&self, middle: DVec3, radius: f64, colour: Colour) -> Instance {
        Instance {
            position: (middle - self.camera.eye()).as_vec3(),
            rotation: Quat::IDENTITY.into(),
            scale: Vec3::splat(radius as f32),
            colour,
            pattern: Pattern::Plain as u32,
        }
    }
}

fn frames(moment: Moment, joint: JointRef) -> Option<[(DVec3, DQuat); 2]> {
    let frames = joint.world_frames()?;
    let frames = frames.map(|(point, turn)| (point.into(), Quat::from_array(turn).as_dquat()));
    Some([0, 1].map(|side| moment.carry(joint.bodies()[side], frames[side])))
}
