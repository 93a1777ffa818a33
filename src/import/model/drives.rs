//! What drives each of a robot's joints: its actuators, a motor that holds it, or nothing.

use glam::DQuat;

use super::assembly::Workshop;
use super::{Actuator, Format, Link, Pivot};
use crate::import::Drives;
use crate::{AngularMotor, Joint, JointKind, Motor};

/// A motor that aims at a speed that it never reaches gives a steady force.
const UNREACHED: f32 = 1e4;

/// A motor, which on a ball joint holds every turn.
#[derive(Clone, Copy, Default)]
pub(super) struct Drive(Option<Motor>);

impl Drive {
    /// `turn` is that of the joint's second frame in its first.
    pub fn applied(self, joint: Joint, turn: DQuat) -> Joint {
        match (self.0, joint.kind) {
            (None, _) => joint,
            (Some(Motor { max_force, stiffness, damping, .. }), JointKind::Ball) => {
                let held = AngularMotor::rotation(turn.as_quat());
                joint.angular_motor(AngularMotor { max_force, stiffness, damping, ..held })
            }
            (motor, _) => joint.motor(motor),
        }
    }
}

/// A joint's actuators together: force − stiffness × coordinate − damping × speed.
#[derive(Clone, Copy, Default)]
struct Law {
    force: f64,
    stiffness: f64,
    damping: f64,
    /// The most that they can give.
    bound: f64,
    /// Whether the placement gave any of them a control.
    is_controlled: bool,
}

impl Law {
    fn add(&mut self, actuator: &Actuator, (control, is_given): (f64, bool), load: f64) {
        let Actuator { gear, gain, bias, controls, forces, .. } = *actuator;
        let stiffness = -bias[1] * gear * gear;
        let force = gain * control.clamp(controls[0], controls[1]) + bias[0];
        let is_steady = bias[1..] == [0.0; 2];
        self.force += gear * if is_steady { force.clamp(forces[0], forces[1]) } else { force };
        self.stiffness += stiffness;
        self.damping += match bias[2] {
            ratio if ratio > 0.0 => 2.0 * ratio * (stiffness * load).max(0.0).sqrt(),
            factor => -factor * gear * gear,
        };
        let widest = |[low, high]: [f64; 2]| low.abs().max(high.abs());
        let by_control =
            if bias == [0.0; 3] { gain.abs() * widest(controls) } else { f64::INFINITY };
        self.bound += (gear.abs() * by_control.min(widest(forces))).max(0.0);
        self.is_controlled |= is_given;
    }

    /// `posed` is a coordinate to hold, unless a control says otherwise.
    fn motor(&self, posed: Option<f64>, bound: f64) -> Option<Motor> {
        let Self { force, stiffness, damping, .. } = *self;
        let motor = if stiffness > 0.0 {
            let goal = posed.filter(|_| !self.is_controlled).unwrap_or(force / stiffness);
            Motor::position(goal as f32).gains(stiffness as f32, damping as f32)
        } else if damping > 0.0 {
            Motor::velocity((force / damping) as f32).gains(0.0, damping as f32)
        } else {
            let steady = Motor::velocity(UNREACHED.copysign(force as f32));
            return (force != 0.0).then(|| steady.max_force(force.abs().min(bound) as f32));
        };
        Some(motor.max_force(bound as f32))
    }
}

impl Workshop<'_> {
    /// One for each link.
    pub(super) fn drives(&self) -> Vec<Drive> {
        let Self { model, placement, initial, .. } = self;
        let (mut laws, loads) = (vec![Law::default(); model.links.len()], self.loads());
        for (actuator, &control) in model.actuators.iter().zip(&initial.controls) {
            if let Some(link) = actuator.link {
                laws[link].add(actuator, control, loads[link]);
            }
        }
        let mut follows = vec![false; model.links.len()];
        model.gears.iter().for_each(|gear| follows[gear.links[1]] = true);
        let drive = |index: usize, pivot: &Pivot| {
            let (law, state) = (&laws[index], &initial.states[index]);
            let bounds = [pivot.effort, law.bound].into_iter().filter(|&bound| bound > 0.0);
            let bound = bounds.fold(f64::INFINITY, f64::min);
            let is_powered = model.format == Format::Urdf && pivot.effort > 0.0;
            let holds = match placement.drives.unwrap_or_default() {
                Drives::None => return None,
                Drives::File => is_powered,
                // A root's joint to the world is no motor's: it is how the robot gets about.
                Drives::Hold => law.bound > 0.0 || !self.is_free_root(index),
            };
            if !holds || follows[index] {
                return law.motor(state.is_posed.then_some(state.coordinate), bound);
            }
            let held = Motor::position(state.coordinate as f32).max_force(bound as f32);
            Some(match placement.gains {
                Some([stiffness, damping]) => held.gains(stiffness, damping),
                None if pivot.top_speed > 0.0 => held.max_speed(pivot.top_speed.min(1e9) as f32),
                None => held,
            })
        };
        let links = model.links.iter().enumerate();
        links.map(|(index, link)| Drive(link.pivot().and_then(|it| drive(index, it)))).collect()
    }

    /// Whether its joint is one of several that hold an MJCF's body to the world, with a slider.
    fn is_free_root(&self, link: usize) -> bool {
        let links = &self.model.links;
        let row = || std::iter::successors(Some(link), |&it| links[it].parent).map(|it| &links[it]);
        let is_between = |link: &Link| link.inertia.mass == 0.0 && link.has_coordinate();
        self.model.format == Format::Mjcf
            && row().skip(1).all(is_between)
            && row().any(is_between)
            && row().filter_map(Link::pivot).any(|pivot| pivot.kind == JointKind::Slider)
    }
}
