//! A joint: how its keys come to frames and rules, and what it remembers from step to step.

use std::f64::consts::TAU;

use glam::{DMat3, DQuat, DVec3};
use serde_json::Value;

use super::Model;
use super::gauge::{DISTANCE, Gauge, SWING_Y, SWING_Z, TWIST};
use super::spec::{self, AXES, Freedom, JointSpec, Keys};
use crate::Result;
use crate::exact::rows::Row;
use crate::exact::state::{Pose, State};
use crate::exact::tolerances::TOUCH;

/// The keys of a joint that are rules of its main coordinate.
const MAIN_KEYS: [&str; 8] =
    ["limits", "motor", "spring", "friction", "damping", "armature", "coordinate", "speed"];
/// The keys that say where the frames are, and so are used only once.
const PLACING_KEYS: [&str; 5] = ["anchor", "anchors", "axis", "second_axis", "frames"];

#[derive(Clone, Debug, Default)]
pub struct Joint {
    /// As the file and its edits have left them, with the main coordinate's under `axes`.
    keys: Keys,
    pub spec: JointSpec,
    pub bodies: [usize; 2],
    /// The two joints of a gear.
    pub geared: Option<[usize; 2]>,
    /// From the mass centres.
    pub(super) frames: [Pose; 2],
    pub freedoms: [Freedom; 7],
    pub main_axis: usize,
    /// Each coordinate as the step began, which tells the turn that an angle is in.
    pub(super) near: [f64; 7],
    /// Whether the motor to a speed on each coordinate has run into a limit.
    pub stalled: [bool; 7],
    /// The acceleration that a unit force gives each coordinate, and then each spin.
    pub responses: [f64; 10],
    /// When assembly began, and the value and the rate that each lock and stop had then.
    pub assembly: Option<(f64, Vec<[f64; 2]>)>,
}

fn main_axis(kind: &str) -> usize {
    match kind {
        "slider" | "general" => 0,
        "universal" => SWING_Y,
        "distance" | "rope" => DISTANCE,
        _ => TWIST,
    }
}

/// The coordinates that a kind of joint locks.
fn locks(kind: &str) -> &'static [usize] {
    match kind {
        "ball" => &[0, 1, 2],
        "hinge" => &[0, 1, 2, 4, 5],
        "slider" => &[1, 2, 3, 4, 5],
        "universal" => &[0, 1, 2, 3],
        "fixed" => &[0, 1, 2, 3, 4, 5],
        "planar" => &[0, 4, 5],
        "screw" => &[1, 2, 4, 5],
        _ => &[],
    }
}

/// `keys`, with those of `changes` in their place.
fn merged(mut keys: Keys, changes: &Keys) -> Keys {
    let kind = changes.get("type").or(keys.get("type")).and_then(Value::as_str).unwrap_or("");
    let main = AXES[main_axis(kind)];
    let mut axes = keys.remove("axes").unwrap_or_else(|| Keys::new().into());
    if changes.contains_key("ratio") {
        keys.remove("phase");
    }
    for (key, value) in changes {
        match (&key[..], value) {
            ("axes", Value::Object(new)) => {
                new.iter().for_each(|(axis, given)| merge_axis(&mut axes[axis], given))
            }
            (rule, _) if MAIN_KEYS.contains(&rule) => axes[main][rule] = value.clone(),
            _ => drop(keys.insert(key.clone(), value.clone())),
        }
    }
    keys.insert("axes".into(), axes);
    keys
}

/// The keys of an axis replace its rules, unless they are only a coordinate and a speed.
fn merge_axis(rules: &mut Value, given: &Value) {
    let asked = || given.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    if asked().count() == 0 || asked().any(|(key, _)| key != "coordinate" && key != "speed") {
        *rules = given.clone();
    } else {
        asked().for_each(|(key, value)| rules[key] = value.clone());
    }
}

impl Joint {
    /// A new joint, or with `old` an edited one. `None` if something that it joins has gone.
    pub fn new(model: &Model, changes: &Keys, old: Option<&Self>) -> Result<Option<Self>> {
        let keys = merged(old.map(|old| old.keys.clone()).unwrap_or_default(), changes);
        let spec: JointSpec = spec::read(&keys)?;
        spec::refuse_others(&spec.others, &["reduced"])?;
        let [Some(first), Some(second)] = spec.bodies.each_ref().map(|it| model.body(it)) else {
            return Ok(None);
        };
        let geared =
            match spec.joints.as_ref().map(|pair| pair.each_ref().map(|it| model.joint(it))) {
                Some([Some(first), Some(second)]) => Some([first, second]),
                Some(_) => return Ok(None),
                None => None,
            };
        let mut freedoms = AXES.map(|axis| spec.axes.get(axis).copied().unwrap_or_default());
        locks(&spec.r#type).iter().for_each(|&axis| freedoms[axis].locked = true);
        let main_axis = main_axis(&spec.r#type);
        let bodies = [first, second];
        let mut joint = Self { keys, spec, bodies, geared, freedoms, main_axis, ..Self::default() };
        let start = |axis: usize| freedoms[axis].coordinate.or(old.map(|old| old.near[axis]));
        joint.near = std::array::from_fn(|axis| start(axis).unwrap_or(0.0));
        joint.frames = joint.fixed_frames(model, old);
        joint.fill_in(model);
        Ok(Some(joint))
    }

    /// Fills in the length or the phase that it starts with, and drops the keys that are spent.
    fn fill_in(&mut self, model: &Model) {
        if self.main_axis == DISTANCE && self.spec.length.is_none() {
            self.spec.length = Some(self.coordinate(&self.gauge(&model.states), DISTANCE).value);
        }
        if self.spec.phase.is_none() {
            self.spec.phase = self.gearing(model, &model.states).map(|row| row.value);
        }
        self.keys.insert("length".into(), self.spec.length.into());
        self.keys.insert("phase".into(), self.spec.phase.into());
        self.keys.retain(|key, _| !PLACING_KEYS.contains(&&key[..]));
        let axes = self.keys["axes"].as_object_mut().into_iter().flat_map(Keys::values_mut);
        for rules in axes {
            rules["coordinate"] = Value::Null;
            rules["speed"] = Value::Null;
        }
    }

    fn fixed_frames(&self, model: &Model, old: Option<&Self>) -> [Pose; 2] {
        let (spec, poses) = (&self.spec, self.bodies.map(|body| model.states[body].pose));
        if let Some(frames) = &spec.frames {
            return [0, 1].map(|side| {
                let frame = frames[side].pose();
                Pose { position: frame.position - model.bodies[self.bodies[side]].centre, ..frame }
            });
        }
        let anchors = spec.anchor.map(|anchor| [anchor; 2]).or(spec.anchors);
        let has_axes = spec.axis.or(spec.second_axis).is_some();
        if let (Some(old), None, false) = (old, anchors, has_axes) {
            return old.frames;
        }
        let old = old.map(|old| [0, 1].map(|side| poses[side].carry(&old.frames[side])));
        let usual = old.map_or_else(|| model.origins(self.bodies), |old| old.map(|it| it.position));
        let [first, second] = match anchors {
            Some(anchors) => anchors.map(DVec3::from),
            None if self.main_axis == DISTANCE => usual,
            None => [usual[1]; 2],
        };
        let axes = old.filter(|_| !has_axes).map_or_else(|| self.axes(), |old| old[1].rotation);
        let start = self.pose_at(self.near);
        let before = axes * start.rotation.inverse();
        [
            poses[0].view(&Pose { position: first - before * start.position, rotation: before }),
            poses[1].view(&Pose { position: second, rotation: axes }),
        ]
    }

    /// The second frame's axes in world space.
    fn axes(&self) -> DQuat {
        let axis = self.spec.axis.map_or(DVec3::X, |axis| DVec3::from(axis).normalize());
        let nearest = DQuat::from_rotation_arc(DVec3::X, axis) * DVec3::Y;
        let across = self.spec.second_axis.map_or(nearest, DVec3::from);
        let across = across.reject_from(axis).normalize();
        if self.spec.r#type != "universal" {
            return DQuat::from_mat3(&DMat3::from_cols(axis, across, axis.cross(across)));
        }
        let cross = DQuat::from_mat3(&DMat3::from_cols(axis.cross(across), axis, across));
        cross * DQuat::from_rotation_z(self.near[SWING_Z])
    }

    /// The second frame in the first, at these coordinates.
    pub(super) fn pose_at(&self, coordinates: [f64; 7]) -> Pose {
        let [x, y, z, twist, swing_y, swing_z, _] = coordinates;
        let rotation = match self.is_cardan() {
            true => DQuat::from_rotation_y(swing_y) * DQuat::from_rotation_z(swing_z),
            false => swung(twist, DVec3::new(0.0, swing_y, swing_z)),
        };
        let x = self.spec.pitch.map_or(x, |pitch| pitch * twist / TAU);
        Pose { position: DVec3::new(x, y, z), rotation }
    }

    /// Whether its angles are those of a cross, and not a twist and a swing.
    pub(super) fn is_cardan(&self) -> bool {
        let [twist, y, z] = [TWIST, SWING_Y, SWING_Z].map(|axis| self.freedoms[axis].locked);
        twist && !(y && z) && self.spec.cone.is_none()
    }

    pub(super) fn is_reduced(&self) -> bool {
        self.spec.others.get("reduced").is_some_and(|reduced| *reduced == true)
    }

    pub fn has_frames(&self) -> bool {
        self.geared.is_none() && self.spec.row.is_none()
    }

    pub fn lets_bodies_collide(&self) -> bool {
        self.spec.collide.unwrap_or(!self.has_frames())
    }

    pub fn gauge<'a>(&self, states: &'a [State]) -> Gauge<'a> {
        Gauge::new(states, self.bodies, &self.frames)
    }

    pub fn coordinate(&self, gauge: &Gauge, axis: usize) -> Row {
        gauge.coordinate(axis, self.is_cardan(), self.near[axis])
    }

    /// For a gear: its second joint's coordinate, less the ratio times the first's.
    pub fn gearing(&self, model: &Model, states: &[State]) -> Option<Row> {
        let [first, second] = self.geared?.map(|joint| {
            let joint = model.joints[joint].as_ref()?;
            Some(joint.coordinate(&joint.gauge(states), joint.main_axis))
        });
        Some(second?.plus(&first?, -self.spec.ratio?))
    }

    /// The range that a coordinate is held in.
    pub fn range(&self, axis: usize) -> [f64; 2] {
        let freedom = &self.freedoms[axis];
        let length = self.spec.length.filter(|_| axis == DISTANCE);
        let is_driven = freedom.spring.is_some() || freedom.motor.is_some();
        spec::closed(match (freedom.limits, &self.spec.r#type[..]) {
            _ if freedom.locked => Some([Some(0.0); 2]),
            (limits, "rope") => {
                Some(limits.map_or([None, length], |[low, high]| [low, high.or(length)]))
            }
            (None, "distance") if !is_driven => Some([length; 2]),
            (limits, _) => limits,
        })
    }

    /// The range that a motor can take a coordinate through: on a screw, within both limits.
    pub fn reach(&self, axis: usize) -> [f64; 2] {
        let ([low, high], lead) = (self.range(axis), self.spec.pitch.unwrap_or(0.0) / TAU);
        let [first, second] = match axis {
            0 if lead != 0.0 => self.range(TWIST).map(|end| end * lead),
            TWIST if lead != 0.0 => self.range(0).map(|end| end / lead),
            _ => return [low, high],
        };
        [first.min(second).clamp(low, high), first.max(second).clamp(low, high)]
    }

    /// Takes in the poses from which a step starts.
    pub fn follow(&mut self, states: &[State]) {
        let gauge = self.gauge(states);
        for axis in 0..AXES.len() {
            let freedom = self.freedoms[axis];
            if !freedom.locked && (axis == self.main_axis || freedom != Freedom::default()) {
                let (value, [low, high]) = (self.coordinate(&gauge, axis).value, self.reach(axis));
                let speed = freedom.motor.and_then(|motor| motor.velocity).unwrap_or(0.0);
                self.stalled[axis] =
                    (if speed > 0.0 { high - value } else { value - low }) <= TOUCH;
                self.near[axis] = if value.is_finite() { value } else { self.near[axis] };
            }
        }
    }
}

/// A twist about x, and then a swing by a rotation vector.
pub fn swung(twist: f64, swing: DVec3) -> DQuat {
    DQuat::from_scaled_axis(swing) * DQuat::from_rotation_x(twist)
}
