//! Putting a mechanism together with the library's own builders.

use glam::{DQuat, DVec3};
use serde_json::Value;

use super::place::rounded;
use crate::description::format::body::BodySpec;
use crate::description::format::force::ForceSpec;
use crate::description::format::joint::JointSpec;
use crate::description::format::key::Keys;
use crate::description::format::target::Noun;
use crate::description::format::timeline::Entry;
use crate::description::format::track::Track;
use crate::description::format::{Lists, Parts};
use crate::{Body, BodyHandle, Force, Joint, Shape};

/// A scene under construction. Its handles stand for scene indices.
pub(super) struct Kit(Lists);

impl Kit {
    pub(super) fn on(ground: BodySpec) -> Self {
        Self(Lists { bodies: vec![ground], ..Lists::default() })
    }

    pub(super) fn add(&mut self, body: Body) -> BodyHandle {
        let position = tidy(body.position.into());
        self.0.bodies.push((&body.at_precise(position)).into());
        BodyHandle::from_bits(self.0.bodies.len() as u64 - 1)
    }

    /// Adds a joint at `anchor`, and gives its index.
    pub(super) fn join(&mut self, anchor: DVec3, joint: Joint) -> u64 {
        self.join_as_is(joint.anchors_precise(tidy(anchor), tidy(anchor)))
    }

    /// Adds a joint that has its frames already, and gives its index.
    pub(super) fn join_as_is(&mut self, joint: Joint) -> u64 {
        self.0.joints.push(JointSpec::of(&joint, |_, index| index));
        self.0.joints.len() as u64 - 1
    }

    pub(super) fn name_body(&mut self, body: BodyHandle, name: &str) {
        self.0.bodies[body.to_bits() as usize].name = Some(name.into());
    }

    pub(super) fn name_joint(&mut self, index: u64, name: &str) {
        self.0.joints[index as usize].name = Some(name.into());
    }

    /// Adds a force element between `anchors`, and gives its index.
    pub(super) fn attach(&mut self, anchors: [DVec3; 2], force: Force) -> u64 {
        let [first, second] = anchors.map(tidy);
        self.0.forces.push(ForceSpec::of(&force.anchors_precise(first, second), |_, index| index));
        self.0.forces.len() as u64 - 1
    }

    /// Gives joints or force elements other keys at `time`. Calls come in order of time.
    pub(super) fn schedule(&mut self, time: f64, noun: Noun, indices: &[u64], keys: Value) {
        self.0.timeline.push(Entry::amending(time, noun, indices, Keys::of(keys)));
    }

    pub(super) fn play(&mut self, track: Track) {
        self.0.tracks.push(track);
    }

    /// As the scene that was made of the file `source`.
    #[cfg(feature = "import")]
    pub(super) fn into_scene(
        self,
        source: &str,
        warnings: &[String],
    ) -> crate::description::format::Scene {
        let mut assets = crate::description::format::assets::Assets::default();
        assets.note(source, warnings);
        crate::description::format::Scene {
            source: Some(source.into()),
            settings: Default::default(),
            precise_gravity: None,
            assets,
            origin: crate::description::format::Origin::Listed(self.0),
        }
    }

    pub(super) fn finish(self) -> Parts<'static> {
        self.0.into()
    }
}

/// A joint whose handles stand for scene indices, at `anchor`.
pub(super) fn spec_at(anchor: [f64; 3], joint: Joint) -> JointSpec {
    JointSpec::of(&joint.anchors_precise(anchor, anchor), |_, index| index)
}

fn tidy(point: DVec3) -> [f64; 3] {
    point.to_array().map(|component| rounded(component, 6))
}

/// A dynamic body in this pose.
pub(super) fn placed(shape: Shape, position: DVec3, rotation: DQuat) -> Body {
    Body::dynamic(shape).at_precise(position).rotation(rotation.as_quat())
}

/// A capsule whose tips are at `from` and `to`.
pub(super) fn rod(from: DVec3, to: DVec3, radius: f64) -> Body {
    let half_height = rounded(from.distance(to) / 2.0 - radius, 6);
    let rotation = DQuat::from_rotation_arc(DVec3::Y, (to - from).normalize());
    placed(Shape::capsule(radius as f32, half_height as f32), from.midpoint(to), rotation)
}
