//! Conservative advancement along a step's path, to its first change of contact.
//!
//! Bodies that are apart advance by Mirtich's bound on the plane between them. Near ones, touching
//! or not, advance as Drumwright's do, by the features that are yet to touch. The bounds here are of
//! second order and come from each body's own path, so they serve for articulated bodies too.

use super::Stepper;
use super::forces::Mode;
use super::path::Path;
use crate::exact::geometry::ContactPoint;
use crate::exact::model::{PartPair, Touch};
use crate::exact::rows::{Owner, Rows, Rule};
use crate::exact::state::State;
use crate::exact::tolerances::{NEAR, OVERHANG, RESTING, SINK, STILL, TOUCH};

/// Features are watched from this share of the smaller part's size.
const MARGIN: f64 = 0.1;
/// A step ends after so many looks at one pair, which bounds its work.
const MOST_LOOKS: usize = 2000;

/// What a look at one instant shows.
enum Sight {
    /// Nothing changes for this long.
    Clear(f64),
    /// Something has just come to touch.
    Arrived,
    /// A change has been passed.
    Beyond,
}

/// The first time up to `end` at which something has changed. `speed` bounds how fast anything moves.
fn first_time(end: f64, speed: f64, mut look: impl FnMut(f64) -> Sight) -> f64 {
    let (mut good, mut time) = (0.0, 0.0);
    for _ in 0..MOST_LOOKS {
        match look(time) {
            Sight::Clear(_) if time >= end => return end,
            Sight::Clear(safe) => (good, time) = (time, end.min(time + safe.max(1e-12 * end))),
            // The step's own start has dealt with what it could.
            _ if time == 0.0 => time = end.min(0.1 * SINK / speed),
            Sight::Arrived => return time,
            Sight::Beyond => {
                while (time - good) * speed > 0.1 * SINK && time - good > 1e-12 * time {
                    let middle = good.midpoint(time);
                    match look(middle) {
                        Sight::Clear(_) => good = middle,
                        Sight::Arrived => return middle,
                        Sight::Beyond => time = middle,
                    }
                }
                return time;
            }
        }
    }
    good
}

/// How long a gap surely stays open, given its rate and a bound on the rate of that.
fn lasts(gap: f64, rate: f64, most: f64) -> f64 {
    let root = (rate * rate + 2.0 * most * gap).sqrt();
    let time = if rate < 0.0 { 2.0 * gap / (root - rate) } else { (root + rate) / most };
    if time.is_nan() { f64::INFINITY } else { time }
}

/// What a look at a stop that the step does not hold shows.
fn watch(gap: f64, rate: f64, most: f64, arrival: f64) -> Sight {
    if gap < -SINK {
        Sight::Beyond
    } else if gap <= arrival && rate <= RESTING {
        Sight::Arrived
    } else {
        Sight::Clear(lasts(gap.max(0.5 * arrival), rate, most))
    }
}

impl Sight {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Clear(first), Self::Clear(second)) => Self::Clear(first.min(second)),
            (Self::Beyond, _) | (_, Self::Beyond) => Self::Beyond,
            _ => Self::Arrived,
        }
    }
}

/// Bounds on the motion of two bodies against each other, through a step.
struct Sweep {
    /// On the speed of any point that may touch, and on the part of that which is due to turning.
    speed: f64,
    whirl: f64,
    /// On the acceleration of the centres, and on that of a gap between features.
    thrust: f64,
    bend: f64,
}

impl Sweep {
    /// `levers` are how far from each mass centre those points lie.
    fn new(path: &Path, [a, b]: [usize; 2], levers: [f64; 2]) -> Self {
        let bounds = [path.bounds(a, b), path.bounds(b, a)];
        let sum = |of: &dyn Fn([[f64; 2]; 2], f64) -> f64| {
            (0..2).map(|it| of(bounds[it], levers[it])).sum::<f64>()
        };
        let whirl = sum(&|[[_, spin], _], lever| spin * lever);
        let ([[speed, _], [thrust, _]], spins) = (bounds[0], sum(&|[[_, spin], _], _| spin));
        let swing = sum(&|[[_, spin], [_, gain]], lever| (gain + spin * spin) * lever);
        let speed = speed + whirl;
        Self { speed, whirl, thrust, bend: thrust + swing + 2.0 * spins * speed }
    }
}

impl Stepper {
    /// How much of a path can be kept.
    pub(super) fn first_change(&mut self, path: &Path) -> f64 {
        let bounds: Vec<_> = (0..path.slopes.len()).map(|body| path.bounds(body, 0)[0]).collect();
        let travel = |body: usize, lever: f64| {
            let [speed, spin] = bounds[body];
            path.length * (speed + if spin > 0.0 { spin * lever } else { 0.0 })
        };
        let (mut end, mut states) = (path.length, self.model.states.clone());
        let cut = |end: &mut f64, time: f64, bodies: [usize; 2], blamed: &mut Vec<usize>| {
            if time < *end {
                (*end, *blamed) = (time, bodies.into());
            }
        };
        let stops = self.rows.constraints.iter().filter(|it| matches!(it.rule, Rule::Stop { .. }));
        let mut owners: Vec<_> = stops.map(|stop| stop.owner).collect();
        owners.dedup();
        for owner in owners {
            if let Owner::Joint(joint) = owner {
                let (time, bodies) = self.advance_joint(joint, path, end, &mut states);
                cut(&mut end, time, bodies, &mut self.blamed);
            }
        }
        let stops = (0..self.modes.len()).filter(|&index| {
            let constraint = &self.rows.constraints[index];
            matches!((constraint.rule, constraint.owner), (Rule::Stop { .. }, Owner::Pair(_)))
        });
        let held = stops.enumerate().filter(|&(_, index)| self.modes[index] == Mode::Held);
        let held: Vec<_> = held.map(|(touch, _)| touch).collect();
        for pair in self.model.part_pairs(travel, NEAR) {
            let own = held.partition_point(|&touch| self.touches[touch].pair.bodies < pair.bodies)
                ..held.partition_point(|&touch| self.touches[touch].pair.bodies <= pair.bodies);
            let time = self.advance_pair(pair, &held[own], path, end, &mut states);
            cut(&mut end, time, pair.bodies, &mut self.blamed);
        }
        end
    }

    /// The first time at which a joint meets a limit.
    fn advance_joint(
        &self,
        joint: usize,
        path: &Path,
        end: f64,
        states: &mut [State],
    ) -> (f64, [usize; 2]) {
        let bodies = self.model.joints[joint].as_ref().map_or([0; 2], |joint| joint.bodies);
        let first = self.rows.constraints.partition_point(|it| it.owner < Owner::Joint(joint));
        let [[[speed, spin_a], [thrust, gain_a]], [[_, spin_b], [_, gain_b]]] =
            [path.bounds(bodies[0], bodies[1]), path.bounds(bodies[1], bodies[0])];
        let (spin, mut rows) = (spin_a + spin_b, Rows::default());
        let time = first_time(end, speed + spin, |time| {
            bodies.into_iter().for_each(|body| states[body] = path.state(body, time));
            rows.reset(states.len());
            self.model.add_joint_rows(joint, states, self.model.time + time, &mut rows);
            // The Jacobians hold only for so much of a turn.
            let mut sight = Sight::Clear(0.2 / spin);
            for (index, constraint) in rows.constraints.iter().enumerate() {
                let row = &rows.of(index)[0];
                let lever = row.terms().iter().map(|it| it.1.angular.length()).fold(1.0, f64::max);
                let push = row.terms()[0].1.linear.length() * (thrust + 2.0 * spin * speed);
                let most = push + lever * (gain_a + gain_b + spin * spin) + 2.0 * row.bias.abs();
                sight = sight.and(match (constraint.rule, self.modes[first + index]) {
                    (Rule::Stop { .. }, Mode::Open) => {
                        watch(row.value, row.rate, most, self.arrival(bodies))
                    }
                    _ => Sight::Clear(f64::INFINITY),
                });
            }
            sight
        });
        (time, bodies)
    }

    /// The first time at which two parts gain a contact, or one of the `held` ones runs off its rim.
    fn advance_pair(
        &mut self,
        pair: PartPair,
        held: &[usize],
        path: &Path,
        end: f64,
        states: &mut [State],
    ) -> f64 {
        let (model, arrival) = (&self.model, self.arrival(pair.bodies));
        let (solids, size) = (model.solids(pair), model.smaller_size(pair));
        let small = usize::from(solids[1].size() == size);
        let (body, state) = (&model.bodies[pair.bodies[small]], &model.states[pair.bodies[small]]);
        let middle = state.pose.point(solids[small].middle - body.centre);
        let travel = path.bounds(pair.bodies[0], pair.bodies[1])[0][0] * end;
        let levers = [0, 1].map(|side| {
            let (body, solid) = (pair.bodies[side], solids[side]);
            let own = solid.middle.distance(model.bodies[body].centre) + solid.reach;
            // A half-space reaches only as far as what may touch it.
            let near = model.states[body].pose.position.distance(middle) + size + travel;
            if own.is_finite() { own } else { near }
        });
        let (sweep, margin) = (Sweep::new(path, pair.bodies, levers), MARGIN * size);
        let mut deepest = 0.0f64;
        let time = first_time(end, sweep.speed, |time| {
            pair.bodies.into_iter().for_each(|body| states[body] = path.state(body, time));
            let plane = model.look(pair, states, margin, &mut self.survey);
            let [a, b] = pair.bodies.map(|body| states[body].velocity.linear);
            let apart =
                lasts(plane.gap.max(0.0), plane.normal.dot(b - a) - sweep.whirl, sweep.thrust);
            if plane.gap > margin && held.iter().all(|&it| self.touches[it].pair != pair) {
                return Sight::Clear(apart);
            }
            let meetings: Vec<_> =
                held.iter().map(|&it| model.meet(&self.touches[it], states).0).collect();
            let has_run_off = |(contact, &touch): (&ContactPoint, &usize)| {
                contact.overhang > self.overhangs[touch] + OVERHANG
            };
            if plane.gap < -SINK || meetings.iter().zip(held).any(has_run_off) {
                return Sight::Beyond;
            }
            deepest = deepest.max(-plane.gap);
            let mut sight = Sight::Clear(0.5 * margin / sweep.speed);
            for &found in &self.survey.found {
                let (contact, row) = model.meet(&Touch::new(pair, found), states);
                let is_held = meetings.iter().any(|held| {
                    model.coincide(pair, held, &contact)
                        && (row.value <= held.gap + TOUCH || row.rate >= -STILL)
                });
                if !is_held {
                    sight = sight.and(watch(row.value, row.rate, sweep.bend, arrival));
                }
            }
            match sight {
                Sight::Clear(safe) if plane.gap > TOUCH => Sight::Clear(safe.max(apart)),
                other => other,
            }
        });
        self.work.max_overlap = self.work.max_overlap.max(deepest);
        time
    }
}
