//! Building the model from a scene, and doing what its timeline says.

use std::collections::VecDeque;
use std::sync::Arc;

use glam::DVec3;
use serde_json::Value;

use super::Model;
use super::body::Body;
use super::spec::{self, Entry, Keys, SceneSpec};
use super::tracks::Playing;
use crate::exact::state::{Pose, SpatialVector, State};
use crate::{Error, Result};

/// A position motor without gains closes on its goal by a factor e in this many outputs.
const SERVO_STEPS: f64 = 3.0;

/// What is still to happen.
#[derive(Clone, Debug)]
pub struct Script {
    named_shapes: Arc<Keys>,
    timeline: VecDeque<Entry>,
    tracks: Vec<Playing>,
    dt: f64,
}

/// Puts an error's place under an item of a list.
fn in_item(list: &str, index: usize) -> impl Fn(Error) -> Error {
    move |error| error.within(&format!("{list}[{index}]"))
}

/// One reference, a list of them, or none.
pub(super) fn listed(targets: &Value) -> &[Value] {
    match targets {
        Value::Null => &[],
        Value::Array(several) => several,
        one => std::slice::from_ref(one),
    }
}

impl Script {
    /// Reads a scene whose grids and mesh files have been written out. Whatever the backend lacks
    /// is refused now, even if only the timeline asks for it.
    pub fn open(scene: &Keys, dt: f64) -> Result<(Model, Self)> {
        let scene: SceneSpec = spec::read(scene)?;
        spec::refuse_others(&scene.others, &["$schema", "version", "dt", "settings"])?;
        let mut model = Model {
            bodies: vec![Body::world()],
            states: vec![State::default()],
            gravity: scene.gravity.into(),
            servo_rate: (SERVO_STEPS * dt).recip(),
            ..Model::default()
        };
        for (index, keys) in scene.bodies.iter().enumerate() {
            model.add_body(keys, &scene.shapes).map_err(in_item("bodies", index))?;
        }
        // Gears come last, since they may refer to later joints.
        let mut joints: Vec<_> = scene.joints.iter().enumerate().collect();
        joints.sort_by_key(|(_, keys)| keys.contains_key("joints"));
        for (index, keys) in joints {
            model.put_joint(index, keys).map_err(in_item("joints", index))?;
        }
        for (index, keys) in scene.forces.iter().enumerate() {
            model.put_force(index, keys).map_err(in_item("forces", index))?;
        }
        model.tidy();

        let track = |(index, keys)| Playing::new(keys, dt).map_err(in_item("tracks", index));
        let tracks = scene.tracks.iter().enumerate().map(track).collect::<Result<_>>()?;
        let mut timeline: Vec<Entry> =
            scene.timeline.iter().map(spec::read).collect::<Result<_>>()?;
        timeline.sort_by(|a, b| a.time.total_cmp(&b.time));
        let script =
            Self { named_shapes: scene.shapes.into(), timeline: timeline.into(), tracks, dt };
        script.clone().perform(&mut model.clone(), f64::INFINITY)?;
        Ok((model, script))
    }

    /// Applies the entries that are due before output step number `step`, and says if there were any.
    pub fn perform(&mut self, model: &mut Model, step: f64) -> Result<bool> {
        model.bodies.iter_mut().for_each(|body| body.push = SpatialVector::default());
        let due = self.timeline.partition_point(|entry| (entry.time / self.dt).round() <= step);
        for entry in self.timeline.drain(..due) {
            let place = format!("the timeline's entry at {} s", entry.time);
            model.apply(&entry, &self.named_shapes).map_err(|error| error.within(&place))?;
            model.tidy();
        }
        Ok(due > 0)
    }

    /// Gives the motors the targets that the tracks have from now on, and says when those next change.
    pub fn play(&self, model: &mut Model) -> f64 {
        self.tracks.iter().map(|track| track.play(model)).fold(f64::INFINITY, f64::min)
    }
}

impl Model {
    fn apply(&mut self, entry: &Entry, named_shapes: &Keys) -> Result<()> {
        spec::refuse_others(&entry.others, &["wake"])?;
        entry.add.iter().try_for_each(|keys| self.add_body(keys, named_shapes))?;
        entry.add_joint.iter().try_for_each(|keys| self.put_joint(self.joints.len(), keys))?;
        entry.add_force.iter().try_for_each(|keys| self.put_force(self.forces.len(), keys))?;
        self.gravity = entry.gravity.map_or(self.gravity, DVec3::from);
        let set = entry.set.clone().unwrap_or_default();
        for index in self.all(&entry.edit_joint, Self::joint) {
            self.put_joint(index, &set)?;
            self.set_joint_state(index, &set)?;
        }
        for index in self.all(&entry.edit_force, Self::force) {
            self.put_force(index, &set)?;
        }
        let edited = self.all(&entry.edit, Self::body);
        edited.iter().try_for_each(|&body| self.place(body, &edited, entry))?;
        edited.into_iter().for_each(|body| self.push(body, entry));
        self.all(&entry.remove_joint, Self::joint)
            .into_iter()
            .for_each(|at| self.joints[at] = None);
        self.all(&entry.remove_force, Self::force)
            .into_iter()
            .for_each(|at| self.forces[at] = None);
        for body in self.all(&entry.remove, Self::body) {
            (self.bodies[body], self.states[body].velocity) = Default::default();
        }
        Ok(())
    }

    /// Those of the targets that are still there, each once.
    pub(super) fn all(
        &self,
        targets: &Value,
        find: fn(&Self, &Value) -> Option<usize>,
    ) -> Vec<usize> {
        let mut found: Vec<_> = listed(targets).iter().filter_map(|it| find(self, it)).collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Gives one of the `edited` bodies the entry's pose, if it has one.
    fn place(&mut self, index: usize, edited: &[usize], entry: &Entry) -> Result<()> {
        let key = entry.position.map(|_| "position").or(entry.rotation.map(|_| "rotation"));
        let Some(key) = key else { return Ok(()) };
        let (body, state) = (&self.bodies[index], self.states[index]);
        let origin = body.origin(&state).pose;
        let pose = body.pose_at(Pose {
            position: entry.position.map_or(origin.position, DVec3::from),
            rotation: entry.rotation.map_or(origin.rotation, |it| spec::rotation(Some(it))),
        });
        let tree = self.tree_on(index, edited, key)?;
        self.carry(index, State { pose, ..state }, &tree);
        Ok(())
    }

    /// Gives a body the entry's velocities, impulses and forces.
    fn push(&mut self, index: usize, entry: &Entry) {
        let (body, state) = (&mut self.bodies[index], &mut self.states[index]);
        let velocity = &mut state.velocity;
        velocity.linear = entry.velocity.map_or(velocity.linear, DVec3::from);
        velocity.angular = entry.angular_velocity.map_or(velocity.angular, DVec3::from);
        let arm = entry.point.map_or(DVec3::ZERO, |at| DVec3::from(at) - state.pose.position);
        let linear = spec::vector(entry.impulse);
        let blow = SpatialVector {
            linear,
            angular: spec::vector(entry.angular_impulse) + arm.cross(linear),
        };
        if let Some(mass) = body.mass_at(state) {
            let jolt = mass.divide(blow);
            state.velocity += jolt;
            self.jolts.resize(self.jolts.len().max(index + 1), SpatialVector::default());
            self.jolts[index] += jolt;
        }
        body.push += SpatialVector {
            linear: spec::vector(entry.force),
            angular: spec::vector(entry.torque),
        };
    }
}
