//! Finds the impacts of the bodies that ask for them. The twin of wgsl/resident/impacts.wgsl.
//!
//! Before a division is solved, each row says where its bodies would meet. Afterwards, the growth of
//! its load is the impulse. The solver starts to brake a point a substep before it lands, so a blow may
//! not be over by the division's end. What it still takes is added, and the next division ignores the
//! points of a loaded row that are landing. So a blow is one impact, and nothing is kept in between.

use glam::{DVec3, Vec3};

use super::{Event, World};
use crate::bodies::{Bodies, Division, Dynamics, TICKS};
use crate::collision::Row;
use crate::settings::Settings;
use crate::tuning::{
    BLOW_FALL_STEPS, BOUNCE_FALL_STEPS, BOUNCE_SPEED, FEWEST_SUBSTEPS, LANDING_SUBSTEPS, TOUCH,
};

/// How the bodies of a row may be about to strike each other.
pub(super) struct Onset {
    row: u32,
    point: DVec3,
    speed: f32,
    sliding: Vec3,
    /// Whether any impulse in this division is a blow's. If not, one of `points` has to land.
    is_sure: bool,
    /// A bit for each point that would strike.
    points: u32,
    /// The impulse that the row passed in the earlier divisions of the step.
    earlier: f32,
    /// The seconds from the top of the step to the end of the division.
    elapsed: f32,
    /// A point that would touch within so many seconds is landing.
    landing: f32,
    /// Each body's linear and angular velocity before the division, and what gravity adds in it.
    before: [[Vec3; 3]; 2],
}

/// The speed that a unit impulse along `normal` gives a body at `arm`.
fn response(body: &Dynamics, arm: Vec3, normal: Vec3) -> f32 {
    let turn = body.rotation.inverse() * arm.cross(normal);
    body.inverse_mass + turn.dot(body.inverse_inertia() * turn)
}

impl Onset {
    /// Gives `None` if the bodies rest, slide or roll on each other.
    fn of(slot: u32, row: &Row, bodies: &Bodies, of: (Division, &Settings)) -> Option<Self> {
        let ((division, settings), normal) = (of, row.normal);
        let [a, b] = [row.body_a, row.body_b].map(|slot| &bodies.states[slot as usize].dynamics);
        let (gravity, length) =
            (Vec3::from(settings.gravity), division.seconds(settings.dt) as f32);
        let pull = gravity.dot(normal) * (a.gravity_scale - b.gravity_scale);
        let of_a = |arm: Vec3| a.linear + a.angular.cross(arm + row.offset);
        let relative = |arm: Vec3| b.linear + b.angular.cross(arm) - of_a(arm);
        // A rider seems to approach what carries it round, since it moves along chords.
        let carried = a.angular.length() * a.linear.distance(b.linear) * length;
        let (fall, is_loaded) = (gravity.length() * length, row.load > 0.0);
        let resting = match is_loaded {
            true => BOUNCE_FALL_STEPS * fall + BOUNCE_SPEED * row.width + carried,
            false => BLOW_FALL_STEPS * fall,
        };

        let fewest = settings.most_substeps().min(FEWEST_SUBSTEPS) as f32;
        let landing = LANDING_SUBSTEPS * length / fewest;

        let [mut gaps, mut speeds, mut arrivals] = [[0f32; 4]; 3];
        let mut points = 0;
        for (index, point) in row.points().iter().enumerate() {
            gaps[index] = point.separation.max(0.0);
            speeds[index] = (-normal.dot(relative(point.arm))).max(0.0);
            let square = speeds[index] * speeds[index] + 2.0 * pull * gaps[index];
            arrivals[index] = square.max(0.0).sqrt();
            let has_struck = is_loaded && gaps[index] < TOUCH * row.width + speeds[index] * landing;
            points |= u32::from(arrivals[index] > resting && !has_struck) << index;
        }
        // Another blow within the division may yet throw them together.
        let is_apart = !is_loaded && row.least_separation() > TOUCH * row.width;
        if points == 0 && is_apart {
            points = (1 << row.count()) - 1;
        }
        let striking = || (0..4).filter(move |index| points >> index & 1 != 0);
        let times = striking().map(|at| 2.0 * gaps[at] / (speeds[at] + arrivals[at]).max(1e-20));
        let time = times.reduce(f32::min)?.min(length);

        // A flat landing strikes at the middle of its points.
        let left = |at: usize| gaps[at] - speeds[at] * time;
        let nearest = striking().map(left).reduce(f32::min)?;
        let (mut arm, mut gap, mut speed, mut count) = (Vec3::ZERO, 0.0, 0f32, 0.0);
        for at in striking().filter(|&at| left(at) <= nearest + TOUCH * row.width) {
            (arm, gap) = (arm + row.points[at].arm, gap + gaps[at]);
            (speed, count) = (speed.max(arrivals[at]), count + 1.0);
        }
        let (arm, gap) = (arm / count, gap / count);
        // The point is on A's surface, and keeps up with B along that.
        let velocity = b.linear + normal * normal.dot(of_a(arm) - b.linear);
        let from_b = arm - normal * gap + velocity * time;
        let seconds = |tick: u16| settings.dt as f32 * f32::from(tick) / f32::from(TICKS);
        Some(Self {
            row: slot,
            point: bodies.states[row.body_b as usize].position + from_b.as_dvec3(),
            speed,
            sliding: relative(arm).reject_from_normalized(normal),
            is_sure: is_apart || time < length,
            points,
            earlier: row.load * seconds(division.start),
            elapsed: seconds(division.end),
            landing,
            before: [a, b].map(|it| [it.linear, it.angular, gravity * (it.gravity_scale * length)]),
        })
    }

    /// The impulse of the blow, if the solved row shows that there was one.
    fn impulse(&self, row: &Row, bodies: &Bodies) -> Option<f32> {
        let [a, b] = [row.body_a, row.body_b].map(|slot| &bodies.states[slot as usize].dynamics);
        let approach = |arm: Vec3| {
            let of_a = a.linear + a.angular.cross(arm + row.offset);
            row.normal.dot(of_a - b.linear - b.angular.cross(arm)).max(0.0)
        };
        let (mut landed, mut sum) = (0u32, Vec3::ZERO);
        for (at, point) in row.points().iter().enumerate() {
            if point.separation < TOUCH * row.width + approach(point.arm) * self.landing {
                (landed, sum) = (landed | 1 << at, sum + point.arm);
            }
        }
        let impulse = row.load * self.elapsed - self.earlier;
        // A load that only carries an earlier blow on leaves its rounding here.
        if !(self.is_sure || landed & self.points != 0) || impulse <= 1e-5 * self.earlier {
            return None;
        }
        // The remainder stops the approach at the middle of the points that are landing.
        let arm = sum / landed.count_ones().max(1) as f32;
        let sides = [(a, arm + row.offset, -row.normal), (b, arm, row.normal)];
        let mut free = sides.map(|(body, arm, way)| response(body, arm, way));
        free[0] = if row.has(Row::ONE_WAY) { 0.0 } else { free[0] };
        // A body that something holds up has given way less than a free one would, and will go on so.
        let given = [0, 1].map(|side| {
            let ((body, arm, way), [linear, angular, fall]) = (sides[side], self.before[side]);
            let gain = way.dot(body.linear - linear + (body.angular - angular).cross(arm));
            ((gain - way.dot(fall).min(0.0)) / impulse).max(0.0).min(free[side])
        });
        let least = if free[0] > 0.0 { free[0].min(free[1]) } else { free[1] };
        let response = (given[0] + given[1]).max(least);
        let remainder = (1.0 + row.restitution) * approach(arm) / response;
        Some(impulse + if landed != 0 && response > 0.0 { remainder } else { 0.0 })
    }
}

impl World {
    /// Runs before the solver, which stops the approach.
    pub(super) fn note_onsets(&mut self) {
        let Self { bodies, contacts, islands, settings, events, .. } = self;
        let asks = |body: u32| bodies.fixtures[body as usize].impact_events;
        events.onsets.clear();
        for &first in &islands.schedule.watched {
            let pair = contacts.kin[first as usize].pair;
            let (ends, its_first) = {
                let pair = &contacts.pairs[pair as usize];
                (pair.bodies, pair.row)
            };
            if first == its_first && ends.into_iter().any(asks) {
                let of = (islands.schedule.effort_of(ends[1]).division, &*settings);
                let onset = |row: u32| Onset::of(row, &contacts.rows[row as usize], bodies, of);
                events.onsets.extend(contacts.rows_of(pair).filter_map(onset));
            }
        }
    }

    /// Makes events of the onsets that came to a hard enough blow.
    pub(super) fn note_impacts(&mut self) {
        let Self { bodies, contacts, events, .. } = self;
        for onset in events.onsets.drain(..) {
            let row = &contacts.rows[onset.row as usize];
            let ends = [row.body_a, row.body_b];
            let is_wanted = |&impulse: &f32| {
                let thresholds = ends.map(|body| bodies.rare_keys(body).impact_threshold);
                thresholds.into_iter().flatten().any(|threshold| impulse >= threshold)
            };
            events.pending.extend(onset.impulse(row, bodies).filter(is_wanted).map(|impulse| {
                Event::Impact {
                    bodies: ends.map(|body| bodies.handle(body)),
                    tags: ends.map(|body| bodies.records[body as usize].tag),
                    point: onset.point.into(),
                    normal: row.normal.into(),
                    impulse,
                    speed: onset.speed,
                    sliding: onset.sliding.into(),
                }
            }));
        }
    }
}
