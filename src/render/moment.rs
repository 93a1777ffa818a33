//! Where the bodies are at a step, or at a time between two steps.

use glam::{DQuat, DVec3, Quat, Vec3};

use crate::scene::Simulation;
use crate::{BodyHandle, BodyKind, BodyRef};

/// A time within this share of a step from the step's end counts as that end.
pub const SLACK: f64 = 1e-6;

#[derive(Clone, Copy)]
pub struct Motion {
    /// Of the shape's origin.
    pub position: DVec3,
    pub rotation: Quat,
    /// Of the mass centre.
    pub velocity: Vec3,
    pub spin: Vec3,
}

impl Motion {
    fn of(body: BodyRef) -> Self {
        Self {
            position: body.precise_position().into(),
            rotation: Quat::from_array(body.rotation()),
            velocity: body.velocity().into(),
            spin: body.angular_velocity().into(),
        }
    }
}

/// A body at a moment. What `body` itself tells is of the step's end.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub index: u64,
    pub body: BodyRef<'a>,
    pub motion: Motion,
}

#[cfg(feature = "export")]
impl Placed<'_> {
    /// That of the whole step. It is NaN if the device has been lost, which the next step reports.
    pub fn load(&self) -> f32 {
        self.body.load().unwrap_or(f32::NAN)
    }

    /// The velocity of the point that lies at `local` in the body's axes.
    pub fn velocity_at(&self, local: Vec3) -> Vec3 {
        let Motion { rotation, velocity, spin, .. } = self.motion;
        velocity + spin.cross(rotation * (local - Vec3::from(self.body.center_of_mass())))
    }
}

/// The bodies' motions before a step.
#[derive(Default)]
pub struct Past {
    /// The steps that the world had taken, and its time.
    when: Option<(u64, f64)>,
    /// By ascending scene index.
    motions: Vec<(u64, Motion)>,
}

impl Past {
    pub fn remember(&mut self, simulation: &Simulation) {
        self.when = Some((simulation.world().steps(), simulation.world().time()));
        self.motions.clear();
        self.motions.extend(simulation.bodies().map(|(index, body)| (index, Motion::of(body))));
    }

    fn motion(&self, index: u64) -> Option<Motion> {
        let place = self.motions.binary_search_by_key(&index, |entry| entry.0).ok()?;
        Some(self.motions[place].1)
    }
}

#[derive(Clone, Copy)]
struct Blend<'a> {
    past: &'a Past,
    /// The step's length, and the share of it that is done.
    dt: f64,
    share: f64,
}

/// A simulation at some time in its last step. It has the bodies that ended that step.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub simulation: &'a Simulation,
    pub time: f64,
    blend: Option<Blend<'a>>,
}

impl<'a> Moment<'a> {
    pub fn now(simulation: &'a Simulation) -> Self {
        Self { simulation, time: simulation.world().time(), blend: None }
    }

    /// It is the step's end, unless `past` is from just before that step.
    pub fn at(simulation: &'a Simulation, past: &'a Past, time: f64) -> Self {
        let now = Self::now(simulation);
        let before = past.when.filter(|(steps, _)| steps + 1 == simulation.world().steps());
        let Some((_, start)) = before else { return now };
        let dt = now.time - start;
        let share = ((time - start) / dt).max(0.0);
        if share > 1.0 - SLACK {
            return now;
        }
        Self { simulation, time, blend: Some(Blend { past, dt, share }) }
    }

    /// By ascending scene index.
    pub fn bodies(self) -> impl Iterator<Item = Placed<'a>> {
        self.simulation.bodies().map(move |(index, body)| self.place(index, body))
    }

    pub fn body(self, index: u64) -> Option<Placed<'a>> {
        Some(self.place(index, self.simulation.body(index)?))
    }

    /// Takes a point and axes that a body carries at the step's end back to this moment.
    pub fn carry(self, body: Option<BodyHandle>, (point, axes): (DVec3, DQuat)) -> (DVec3, DQuat) {
        let carrier = self.blend.and_then(|_| self.body(self.simulation.index_of(body?)?));
        let Some(Placed { body, motion, .. }) = carrier else { return (point, axes) };
        let end = Motion::of(body);
        let turn = (motion.rotation * end.rotation.inverse()).as_dquat().normalize();
        (motion.position + turn * (point - end.position), turn * axes)
    }

    fn place(self, index: u64, body: BodyRef<'a>) -> Placed<'a> {
        let motion = match self.blend {
            Some(blend) if body.kind() != BodyKind::Static => blend.of(index, body),
            _ => Motion::of(body),
        };
        Placed { index, body, motion }
    }
}

impl Blend<'_> {
    /// The mass centre goes straight, and the body turns about that.
    fn of(self, index: u64, body: BodyRef) -> Motion {
        let (end, arm) = (Motion::of(body), Vec3::from(body.center_of_mass()));
        let centre = |it: Motion| it.position + (it.rotation * arm).as_dvec3();
        let (dt, share) = (self.dt as f32, self.share as f32);
        let has_travelled = |start: &Motion| {
            let reach = 2.0 * dt * start.velocity.length().max(end.velocity.length());
            centre(*start).distance(centre(end)) <= f64::from(reach + body.shape().width())
        };
        let (place, motion) = match self.past.motion(index).filter(has_travelled) {
            Some(start) => {
                let motion = Motion {
                    rotation: turned(start, end, dt, share),
                    velocity: start.velocity.lerp(end.velocity, share),
                    spin: start.spin.lerp(end.spin, share),
                    ..end
                };
                (centre(start).lerp(centre(end), self.share), motion)
            }
            // It is new, or an edit has put it elsewhere. So it is traced back from the step's end.
            None => {
                let early = (share - 1.0) * dt;
                let rotation =
                    (Quat::from_scaled_axis(early * end.spin) * end.rotation).normalize();
                (centre(end) + (early * end.velocity).as_dvec3(), Motion { rotation, ..end })
            }
        };
        Motion { position: place - (motion.rotation * arm).as_dvec3(), ..motion }
    }
}

/// The shortest turn would send a fast wheel backwards, so its spin is followed and only the rest
/// is taken the short way.
fn turned(start: Motion, end: Motion, dt: f32, share: f32) -> Quat {
    let sweep = dt * start.spin.midpoint(end.spin);
    if sweep.length() < 1.0 {
        return start.rotation.slerp(end.rotation, share).normalize();
    }
    let spun = |share: f32| Quat::from_scaled_axis(share * sweep) * start.rotation;
    let rest = (end.rotation * spun(1.0).inverse()).normalize();
    (Quat::IDENTITY.slerp(rest, share) * spun(share)).normalize()
}
