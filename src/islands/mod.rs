//! From rows to the solver's schedule: colours, islands, their effort, and sleep.

mod colouring;
mod effort;
mod jacobi;
mod linked;
mod partition;
mod schedule;
mod sleep;

use glam::Vec3;

pub(crate) use colouring::Colouring;
pub(crate) use effort::{Effort, brace, substep_cap, substeps_needed, take_vitals};
pub(crate) use jacobi::{JacobiRow, Sum};
use partition::Partition;
pub(crate) use schedule::{Family, Group, Part, Schedule};

use crate::articulation::Trees;
use crate::bodies::Bodies;
use crate::collision::Contacts;
use crate::crew::Crew;
use crate::joints::Joints;
use crate::settings::Settings;
use crate::slots::{NONE, indices};
use crate::stats::OverTolerance;
use crate::tuning::{FEWEST_SUBSTEPS, REST_TIME};

/// Which small islands one thread or workgroup may take through a whole step.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Packing {
    /// Every sweep can then be watched from outside.
    None,
    WithoutTrees,
    All,
}

#[derive(Default)]
pub(crate) struct Islands {
    pub schedule: Schedule,
    /// Bodies that may bounce in the coming step. `plan` empties it.
    pub bouncing: Vec<u32>,
    partition: Partition,
    /// Whether an awake body or row has come or gone since the partition was made.
    outdated: bool,
    stack: Vec<u32>,
}

impl Islands {
    pub fn count(&self) -> usize {
        self.partition.islands.len()
    }

    /// The lowest slot of the island that `body` was last put in, unless it has left that.
    pub fn first_member(&self, body: u32) -> Option<u32> {
        let Partition { islands, members, island_of, .. } = &self.partition;
        let island = islands.get(*island_of.get(body as usize)? as usize)?;
        let members = &members[indices(&island.members)];
        members.binary_search(&body).ok().map(|_| members[0])
    }

    /// Records that an awake body or row has come or gone.
    pub fn invalidate(&mut self) {
        self.outdated = true;
    }

    /// Wakes the island of `body`, if it sleeps.
    pub fn wake(
        &mut self,
        body: u32,
        bodies: &mut Bodies,
        contacts: &mut Contacts,
        joints: &mut Joints,
    ) {
        self.outdated |= sleep::wake(body, &mut self.stack, bodies, contacts, joints);
    }

    /// Wakes `body` and all that it touches or is joined to, and restarts their wait for sleep.
    pub fn disturb(
        &mut self,
        body: u32,
        bodies: &mut Bodies,
        contacts: &mut Contacts,
        joints: &mut Joints,
    ) {
        self.wake(body, bodies, contacts, joints);
        for index in 0..joints.on_body(body).len() {
            for other in joints.element(joints.on_body(body)[index]).bodies() {
                self.wake(other, bodies, contacts, joints);
                bodies.states[other as usize].vitals.rest = 0;
            }
        }
        bodies.states[body as usize].vitals.rest = 0;
        let mut pairs = contacts.pairs_of(body);
        while let Some((pair, other)) = pairs.next(contacts) {
            contacts.active_pairs.insert(pair);
            if contacts.pairs[pair as usize].row != NONE {
                self.wake(other, bodies, contacts, joints);
                bodies.states[other as usize].vitals.rest = 0;
            }
        }
    }

    /// Sends resting islands to sleep, chooses the effort of the others, and schedules them.
    pub fn plan(
        &mut self,
        (bodies, contacts, joints): (&mut Bodies, &mut Contacts, &mut Joints),
        (colouring, trees): (&Colouring, &Trees),
        settings: &Settings,
        packing: Packing,
        crew: &mut Crew,
    ) {
        let mut changed = self.repartition(bodies, contacts, (joints, trees), colouring, crew);
        if settings.sleep {
            self.send_to_sleep(bodies, contacts, joints, settings);
            changed |= self.repartition(bodies, contacts, (joints, trees), colouring, crew);
        }
        let Partition { islands, members, island_of, .. } = &mut self.partition;
        for body in self.bouncing.drain(..).filter(|&body| bodies.awake.contains(body)) {
            islands[island_of[body as usize] as usize].bouncing = true;
        }
        for island in islands {
            let members = &members[indices(&island.members)];
            let size = members.len() as u32;
            let has_choice = settings.substeps.is_none()
                && effort::substep_cap(size, settings) > FEWEST_SUBSTEPS;
            let wishes = Partition::leaders(members, island, bodies)
                .map(|body| bodies.states[body as usize].vitals.wanted);
            let needs = effort::Needs {
                bodies: size,
                wanted: if has_choice { wishes.max().map_or(0, u32::from) } else { 0 },
                bouncing: std::mem::take(&mut island.bouncing),
                packable: !island.has_jacobi_rows
                    && (island.links == 0 || packing != Packing::WithoutTrees),
                jointed: island.has_ties,
            };
            let mut effort = Effort::new(&needs, settings);
            effort.packed &= packing != Packing::None;
            changed |= std::mem::replace(&mut island.effort, effort) != effort;
        }
        if changed {
            self.schedule.rebuild(&self.partition, contacts, (joints, trees), crew);
        }
    }

    fn repartition(
        &mut self,
        bodies: &Bodies,
        contacts: &Contacts,
        joints: (&Joints, &Trees),
        colouring: &Colouring,
        crew: &mut Crew,
    ) -> bool {
        if self.outdated {
            self.partition.rebuild(bodies, contacts, joints, colouring, crew);
        }
        std::mem::take(&mut self.outdated)
    }

    fn send_to_sleep(
        &mut self,
        bodies: &mut Bodies,
        contacts: &mut Contacts,
        joints: &mut Joints,
        settings: &Settings,
    ) {
        self.stack.extend(joints.restless(bodies));
        self.stack.drain(..).for_each(|body| bodies.states[body as usize].vitals.rest = 0);
        for driven in bodies.driven.iter() {
            let mut pairs = contacts.pairs_of(driven);
            while let Some((pair, other)) = pairs.next(contacts) {
                if contacts.pairs[pair as usize].row != NONE {
                    bodies.states[other as usize].vitals.rest = 0;
                }
            }
        }
        let steps = ((f64::from(REST_TIME) / settings.dt).round() as u32).max(2);
        for island in &self.partition.islands {
            let members = self.partition.members_of(island);
            let rests = |&body: &u32| bodies.states[body as usize].vitals.rest >= steps;
            let still = |&body: &u32| {
                let dynamics = &bodies.states[body as usize].dynamics;
                dynamics.linear == Vec3::ZERO && dynamics.angular == Vec3::ZERO
            };
            // Nothing slows an island that nothing holds, so any speed at all is real motion.
            let held = |&body: &u32| sleep::is_held(body, bodies, contacts, joints);
            if members.iter().all(rests) && (members.iter().any(held) || members.iter().all(still))
            {
                sleep::put_to_sleep(members, bodies, contacts, joints);
                self.outdated = true;
            }
        }
    }

    /// The islands that the last step left over the tolerance, with no substeps in reserve.
    /// `errors` gives each body's error, and `largest` is the largest of those.
    pub fn over_tolerance(
        &self,
        largest: f32,
        errors: impl Fn(u32) -> f32,
        bodies: &Bodies,
        settings: &Settings,
    ) -> Option<OverTolerance> {
        let tolerance = effort::tolerance(settings);
        if largest <= tolerance {
            return None;
        }
        let (mut worst, mut count) = (None::<OverTolerance>, 0);
        for island in &self.partition.islands {
            let members = self.partition.members_of(island);
            let substeps = island.effort.substeps;
            if substeps < effort::substep_cap(members.len() as u32, settings) {
                continue;
            }
            let error = Partition::leaders(members, island, bodies)
                .fold(0.0, |error, body| errors(body).max(error));
            count += usize::from(error > tolerance);
            if error > worst.map_or(tolerance, |worst| worst.error) {
                let substeps_needed = effort::substeps_needed(substeps, error, tolerance);
                let bodies = members.len();
                worst = Some(OverTolerance {
                    islands: 0,
                    bodies,
                    error,
                    tolerance,
                    substeps,
                    substeps_needed,
                });
            }
        }
        worst.map(|worst| OverTolerance { islands: count, ..worst })
    }

    pub fn memory_bytes(&self) -> usize {
        self.partition.memory_bytes() + self.schedule.memory_bytes()
    }
}
