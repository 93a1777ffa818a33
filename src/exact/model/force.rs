//! Force elements: springs, thrusters, supports and brakes.

use glam::DVec3;

use super::Model;
use super::keys;
use crate::ForceKind;
use crate::description::format::force::ForceSpec;
use crate::description::format::key::Key;
use crate::exact::state::{Pose, SpatialVector, State};

#[derive(Clone, Debug)]
pub struct Force {
    /// As the file and its edits have left it.
    pub spec: ForceSpec,
    /// An element on one body has the world first.
    pub bodies: [usize; 2],
    /// From the mass centres.
    anchors: [DVec3; 2],
}

/// The element that `changes` make of `old`. Anchors count only once, and so are not taken from it.
fn merged(old: &ForceSpec, changes: &ForceSpec) -> ForceSpec {
    // Every key is named, so that one which the format gains cannot be ignored here.
    ForceSpec {
        name: old.name.clone(),
        r#type: old.r#type,
        body: old.body.clone(),
        bodies: old.bodies.clone(),
        anchor: changes.anchor,
        anchors: changes.anchors,
        local_anchor: changes.local_anchor,
        local_anchors: changes.local_anchors,
        stiffness: changes.stiffness.over(&old.stiffness),
        damping: changes.damping.over(&old.damping),
        rest_length: changes.rest_length.over(&old.rest_length),
        tension_only: changes.tension_only.over(&old.tension_only),
        force: changes.force.over(&old.force),
        torque: changes.torque.over(&old.torque),
        normal: changes.normal.over(&old.normal),
        height: changes.height.over(&old.height),
        enabled: changes.enabled.over(&old.enabled),
    }
}

impl Force {
    /// A new element, or with `old` an edited one. `None` if one of its bodies has gone.
    pub fn new(model: &Model, changes: &ForceSpec, old: Option<&Self>) -> Option<Self> {
        let mut spec = merged(old.map_or(changes, |old| &old.spec), changes);
        let ends = spec.bodies.clone().unwrap_or([None, spec.body.clone()]);
        let [first, second] = ends.map(|end| model.body(end.as_ref()));
        let (first, second) = (first?, second?);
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
        spec.rest_length = Key::Given(spec.rest_length.get().unwrap_or(span));
        Some(Self { spec, bodies, anchors })
    }

    pub fn apply(&self, states: &[State], pushes: &mut [SpatialVector]) {
        let spec = &self.spec;
        if spec.enabled.get() == Some(false) {
            return;
        }
        let [stiffness, damping] =
            [spec.stiffness.get(), spec.damping.get()].map(|it| it.unwrap_or(0.0));
        let ends = [0, 1].map(|side| states[self.bodies[side]].point(self.anchors[side]));
        let rotation = states[self.bodies[1]].pose.rotation;
        // A spring and damper that act along `way`, when they are pressed by `depth`.
        let sprung = |way: DVec3, depth: f64, velocity: DVec3, is_one_sided: bool| {
            let force = stiffness * depth - damping * way.dot(velocity);
            way * if is_one_sided && (depth < 0.0 || force < 0.0) { 0.0 } else { force }
        };
        let force = match spec.r#type {
            Some(ForceKind::Spring) => {
                let apart = ends[1] - ends[0];
                let stretch = apart.value.length() - spec.rest_length.get().unwrap_or(0.0);
                let inward = -apart.value.normalize_or_zero();
                sprung(inward, stretch, apart.rate, spec.tension_only.get() == Some(true))
            }
            Some(ForceKind::Support) => {
                let up =
                    spec.normal.get().map_or(DVec3::Y, |normal| DVec3::from(normal).normalize());
                sprung(
                    up,
                    spec.height.get().unwrap_or(0.0) - up.dot(ends[1].value),
                    ends[1].rate,
                    true,
                )
            }
            Some(ForceKind::Brake) => ends[1].rate * -damping,
            Some(ForceKind::Thruster) | None => rotation * keys::vector(spec.force.get()),
        };
        for (side, linear) in [(0, -force), (1, force)] {
            let arm = ends[side].value - states[self.bodies[side]].pose.position;
            pushes[self.bodies[side]] += SpatialVector { linear, angular: arm.cross(linear) };
        }
        pushes[self.bodies[1]].angular += rotation * keys::vector(spec.torque.get());
    }
}
