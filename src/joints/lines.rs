//! The lines that a description's rules come to. Stops come last, so that they have the last word.

use std::f32::consts::TAU;

use bytemuck::Zeroable;
use glam::{DQuat, DVec3, Vec3};

use super::coordinates::angles;
use super::frame::unit;
use super::tie::{UNBOUNDED, closed_range};
use super::{Assembly, Axis, Force, ForceKind, Joint, JointKind, Line, Motor};

pub(super) const OPEN: [f32; 2] = [-UNBOUNDED, UNBOUNDED];

impl Line {
    /// A line that measures nothing and has no rule yet.
    pub(super) fn blank(flags: u32) -> Self {
        Self { flags, range: OPEN, bounds: OPEN, ..Self::zeroed() }
    }

    fn on(axis: Axis) -> Self {
        match axis as usize {
            index @ 0..3 => Self { linear: Vec3::AXES[index], ..Self::blank(Self::LINEAR) },
            index @ 3..6 => Self { angular: Vec3::AXES[index - 3], ..Self::blank(0) },
            _ => Self { linear: Vec3::ONE, ..Self::blank(Self::LINEAR | Self::RADIAL) },
        }
    }

    fn spinning(axis: usize) -> Self {
        Self { angular: Vec3::AXES[axis], ..Self::blank(Self::SPIN) }
    }

    fn with(self, flags: u32) -> Self {
        Self { flags: self.flags | flags, ..self }
    }

    pub(super) fn stop(self, range: [f32; 2]) -> Self {
        Self { range, ..self.with(Self::STOP) }
    }

    fn spring(self, range: [f32; 2], stiffness: f32, damping: f32) -> Self {
        Self { range, stiffness, damping, ..self.with(Self::SPRING) }
    }

    fn friction(self, friction: f32) -> Self {
        Self { bounds: [-friction, friction], ..self.with(Self::MOTOR) }
    }

    /// A motor never aims past the limits, where it would fight them without bound.
    fn motor(self, motor: &Motor, [low, high]: [f32; 2]) -> Self {
        let most = motor.max_force.unwrap_or(UNBOUNDED);
        let line = Self { speed: motor.velocity.unwrap_or(0.0), bounds: [-most, most], ..self };
        let goal = motor.position.unwrap_or(0.0);
        if motor.has_gains() {
            line.spring([goal; 2], motor.stiffness.unwrap_or(0.0), motor.damping.unwrap_or(0.0))
        } else if motor.position.is_some() {
            let damping = motor.max_speed.unwrap_or(UNBOUNDED);
            Self { range: [goal.clamp(low, high); 2], damping, ..line.with(Self::SERVO) }
        } else {
            Self { range: [low, high], ..line.with(Self::MOTOR) }
        }
    }
}

impl Joint {
    /// The range that a motor can take a coordinate through: on a screw, within both limits.
    pub(super) fn reach(&self, axis: Axis) -> [f32; 2] {
        let ([low, high], lead) = (self.range(axis), self.terms.pitch.unwrap_or(0.0) / TAU);
        let [first, second] = match axis {
            Axis::X if lead != 0.0 => self.range(Axis::Twist).map(|end| end * lead),
            Axis::Twist if lead != 0.0 => self.range(Axis::X).map(|end| end / lead),
            _ => OPEN,
        };
        [first.min(second).clamp(low, high), first.max(second).clamp(low, high)]
    }

    /// The angular motor's rotation, brought within the cone and the limits.
    pub(super) fn goal_rotation(&self) -> Option<DQuat> {
        let asked = angles(unit(self.terms.angular_motor.as_ref()?.rotation?), false, DVec3::ZERO);
        let [twist, y, z] = [0, 1, 2].map(|index| {
            let [low, high] = self.range(Axis::ALL[3 + index]).map(f64::from);
            asked[index].clamp(low, high)
        });
        let swing = DVec3::new(0.0, y, z).clamp_length_max(self.terms.cone.map_or(4.0, f64::from));
        Some(DQuat::from_scaled_axis(swing) * DQuat::from_rotation_x(twist))
    }

    /// Adds the lines of a joint that has frames. In a tree, a screw needs none for its thread.
    pub(super) fn lines(
        &self,
        assembly: Option<&Assembly>,
        in_tree: bool,
        dt: f64,
        lines: &mut Vec<Line>,
    ) {
        let terms = &self.terms;
        if let Some(motor) = &terms.angular_motor {
            lines.extend((0..3).map(|axis| Line::spinning(axis).motor(&motor.about(axis), OPEN)));
        }
        let rubs_all_ways =
            |axis| self.kind == JointKind::Ball && axis == Axis::Twist && self.locks() == 0b111;
        if let Some(friction) =
            self.freedom(Axis::Twist).friction.filter(|_| rubs_all_ways(Axis::Twist))
        {
            lines.extend((0..3).map(|axis| Line::spinning(axis).friction(friction)));
        }
        if let Some(damping) =
            self.freedom(Axis::Twist).damping.filter(|_| rubs_all_ways(Axis::Twist))
        {
            lines.extend((0..3).map(|axis| Line::spinning(axis).spring([0.0; 2], 0.0, damping)));
        }
        for &(axis, ref freedom) in &terms.freedoms {
            let line = Line::on(axis);
            lines.extend(freedom.spring.map(|spring| {
                let length = terms.length.filter(|_| axis == Axis::Distance);
                let rest = spring.rest.or(length).unwrap_or(0.0);
                line.spring([rest; 2], spring.stiffness, spring.damping)
            }));
            lines.extend(
                freedom.friction.filter(|_| !rubs_all_ways(axis)).map(|it| line.friction(it)),
            );
            let damping = freedom.damping.filter(|_| !rubs_all_ways(axis));
            lines.extend(damping.map(|damping| line.spring([0.0; 2], 0.0, damping)));
            let effort = if axis == self.kind.main_axis() { Line::EFFORT } else { 0 };
            lines.extend(
                freedom.motor.map(|motor| line.with(effort).motor(&motor, self.reach(axis))),
            );
        }
        let eased = |line: Line, index: usize| {
            let (slack, speed) = assembly.map_or((0.0, 0.0), |it| it.goal(index, dt));
            Line { range: line.range.map(|end| end + slack), speed, ..line }
        };
        if let Some(pitch) = terms.pitch.filter(|_| !in_tree) {
            let thread = Line { angular: Vec3::X * (-pitch / TAU), ..Line::on(Axis::X) };
            lines.push(eased(thread.stop([0.0; 2]), Assembly::THREAD));
        }
        if let Some(cone) = terms.cone {
            let swing = Line { angular: Vec3::new(0.0, 1.0, 1.0), ..Line::blank(Line::RADIAL) };
            lines.push(eased(swing.stop(closed_range([None, Some(cone)])), Assembly::CONE));
        }
        for axis in Axis::ALL.into_iter().filter(|&axis| self.locks() >> axis as u32 & 1 == 0) {
            let range = self.range(axis);
            lines.extend((range != OPEN).then(|| eased(Line::on(axis).stop(range), axis as usize)));
        }
    }
}

impl Force {
    /// Adds the lines of any element but a thruster.
    pub(super) fn lines(&self, lines: &mut Vec<Line>) {
        let terms = &self.terms;
        let (stiffness, damping) = (terms.stiffness.unwrap_or(0.0), terms.damping.unwrap_or(0.0));
        let spring = |axis, range, bounds| Line {
            bounds,
            ..Line::on(axis).spring(range, stiffness, damping).with(Line::EFFORT)
        };
        let rest = terms.rest_length.unwrap_or(0.0);
        match self.kind {
            ForceKind::Spring if terms.tension_only == Some(true) => {
                lines.push(spring(Axis::Distance, [-UNBOUNDED, rest], [-UNBOUNDED, 0.0]));
            }
            ForceKind::Spring => lines.push(spring(Axis::Distance, [rest; 2], OPEN)),
            ForceKind::Support => lines.push(spring(Axis::X, [0.0, UNBOUNDED], [0.0, UNBOUNDED])),
            ForceKind::Brake => {
                let drag = |axis| Line::on(axis).spring([0.0; 2], 0.0, damping);
                lines.extend([Axis::X, Axis::Y, Axis::Z].map(drag));
            }
            ForceKind::Thruster => {}
        }
    }
}
