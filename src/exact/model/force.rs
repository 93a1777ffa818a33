//! Force elements: springs, thrusters, supports and brakes.

use glam::DVec3;

use super::Model;
use super::spec::{self, ForceSpec, Keys, lacks};
use crate::Result;
use crate::exact::state::{Pose, SpatialVector, State};

#[derive(Clone, Debug)]
pub struct Force {
    /// As the file and its edits have left them.
    keys: Keys,
    pub spec: ForceSpec,
    /// An element on one body has the world first.
    pub bodies: [usize; 2],
    /// From the mass centres.
    anchors: [DVec3; 2],
}

impl Force {
    /// A new element, or with `old` an edited one. `None` if one of its bodies has gone.
    pub fn new(model: &Model, changes: &Keys, old: Option<&Self>) -> Result<Option<Self>> {
        let mut keys = old.map(|old| old.keys.clone()).unwrap_or_default();
        keys.extend(changes.clone());
        let mut spec: ForceSpec = spec::read(&keys)?;
        spec::refuse_others(&spec.others, &[])?;
        if !["spring", "thruster", "support", "brake"].contains(&&spec.r#type[..]) {
            return Err(lacks("type", &format!("force element \"{}\"", spec.r#type)));
        }
        let ends = spec.bodies.clone().unwrap_or([serde_json::Value::Null, spec.body.clone()]);
        let [Some(first), Some(second)] = ends.map(|end| model.body(&end)) else { return Ok(None) };
        let (bodies, poses) =
            ([first, second], [first, second].map(|body| model.states[body].pose));
        let inward = |points: [DVec3; 2]| {
            let at = |side: usize| Pose { position: points[side], ..Pose::default() };
            [0, 1].map(|side| poses[side].view(&at(side)).position)
        };
        let placed = spec.anchor.map(|anchor| [anchor; 2]).or(spec.anchors);
        let local = spec.local_anchor.map(|anchor| [[0.0; 3], anchor]).or(spec.local_anchors);
        let anchors = match (placed, local, old) {
            (Some(placed), ..) => inward(placed.map(DVec3::from)),
            (_, Some(local), _) => {
                [0, 1].map(|side| DVec3::from(local[side]) - model.bodies[bodies[side]].centre)
            }
            (.., Some(old)) => old.anchors,
            _ => inward(model.origins(bodies)),
        };
        let span = poses[0].point(anchors[0]).distance(poses[1].point(anchors[1]));
        keys.insert("rest_length".into(), (*spec.rest_length.get_or_insert(span)).into());
        keys.retain(|key, _| !key.contains("anchor"));
        Ok(Some(Self { keys, spec, bodies, anchors }))
    }

    pub fn apply(&self, states: &[State], pushes: &mut [SpatialVector]) {
        let spec = &self.spec;
        if spec.enabled == Some(false) {
            return;
        }
        let [stiffness, damping] = [spec.stiffness, spec.damping].map(|it| it.unwrap_or(0.0));
        let ends = [0, 1].map(|side| states[self.bodies[side]].point(self.anchors[side]));
        let rotation = states[self.bodies[1]].pose.rotation;
        // A spring and damper that act along `way`, when they are pressed by `depth`.
        let sprung = |way: DVec3, depth: f64, velocity: DVec3, is_one_sided: bool| {
            let force = stiffness * depth - damping * way.dot(velocity);
            way * if is_one_sided && (depth < 0.0 || force < 0.0) { 0.0 } else { force }
        };
        let force = match &spec.r#type[..] {
            "spring" => {
                let apart = ends[1] - ends[0];
                let stretch = apart.value.length() - spec.rest_length.unwrap_or(0.0);
                let inward = -apart.value.normalize_or_zero();
                sprung(inward, stretch, apart.rate, spec.tension_only == Some(true))
            }
            "support" => {
                let up = spec.normal.map_or(DVec3::Y, |normal| DVec3::from(normal).normalize());
                sprung(up, spec.height.unwrap_or(0.0) - up.dot(ends[1].value), ends[1].rate, true)
            }
            "brake" => ends[1].rate * -damping,
            _ => rotation * spec::vector(spec.force),
        };
        for (side, linear) in [(0, -force), (1, force)] {
            let arm = ends[side].value - states[self.bodies[side]].pose.position;
            pushes[self.bodies[side]] += SpatialVector { linear, angular: arm.cross(linear) };
        }
        pushes[self.bodies[1]].angular += rotation * spec::vector(spec.torque);
    }
}
