//! Kinematic bodies that are told where to be, and are given the velocities that this takes.

use glam::Vec3;

use super::{Edit, World};
use crate::bodies::{BodyHandle, BodyKind, Goal};
use crate::error::Result;

impl World {
    /// Takes note of an edit that sets a goal, and says whether it was one. An edit of a pose or a
    /// velocity ends the goal, and the motion that came from it.
    pub(super) fn note_goal(&mut self, slot: u32, edit: Edit) -> bool {
        let (bodies, step) = (&mut self.bodies, self.clock.steps);
        let (position, rotation) = match edit {
            Edit::MoveTo(position) => (Some(position), None),
            Edit::TurnTo(rotation) => (None, Some(rotation)),
            Edit::Position(_)
            | Edit::Rotation(_)
            | Edit::Velocity(_)
            | Edit::AngularVelocity(_) => {
                if let Some(goal) = bodies.goals.remove(&slot) {
                    let dynamics = &mut bodies.states[slot as usize].dynamics;
                    dynamics.linear = Vec3::ZERO;
                    dynamics.angular = goal.rotation.map_or(dynamics.angular, |_| Vec3::ZERO);
                }
                return false;
            }
            _ => return false,
        };
        let goal = bodies.goals.entry(slot).or_default();
        let (position, rotation) = (position.or(goal.position), rotation.or(goal.rotation));
        *goal = Goal { position, rotation, step };
        true
    }

    /// Sets the velocities that the goals take in the coming step, and stops the bodies that have
    /// reached theirs. Doing so twice is doing so once.
    pub(super) fn steer(&mut self) -> Result<()> {
        if self.bodies.goals.is_empty() {
            return Ok(());
        }
        let (mut goals, now) = (std::mem::take(&mut self.bodies.goals), self.clock.steps);
        let steered = self.with_current(&Vec::from_iter(goals.keys().copied()), |world| {
            let (bodies, mut edits) = (&world.bodies, Vec::new());
            for (&slot, goal) in &goals {
                let (state, body) = (&bodies.states[slot as usize], bodies.handle(slot));
                let spin = state.dynamics.angular;
                let [linear, angular] = match goal.step == now {
                    true => {
                        goal.velocities(state, &bodies.fixtures[slot as usize], world.settings.dt)
                    }
                    false => [Vec3::ZERO, goal.rotation.map_or(spin, |_| Vec3::ZERO)],
                };
                // This also sends `gpu-resident` the pose that the host has reckoned.
                if linear != Vec3::ZERO || bodies.driven.contains(slot) {
                    edits.push((body, Edit::Velocity(linear.into())));
                }
                edits.extend(
                    (angular != spin).then(|| (body, Edit::AngularVelocity(angular.into()))),
                );
            }
            world.apply_all(edits.iter())
        });
        goals.retain(|_, goal| goal.step == now);
        self.bodies.goals = goals;
        steered
    }

    /// Moves the host's copies of the bodies with goals as the device has just moved its own, so that
    /// the next step can steer them without a fetch. It must run where no pose is fetched.
    #[cfg(feature = "gpu")]
    pub(super) fn reckon_goals(&mut self) {
        let bodies = &mut self.bodies;
        for &slot in bodies.goals.keys() {
            bodies.states[slot as usize].drive(self.settings.dt);
            bodies.states.hold(slot);
        }
    }

    /// Has a kinematic body go from one pose to another in the coming step. If it is not at the
    /// first, it is put there at once. A body of another kind is left alone.
    pub(crate) fn lead(&mut self, handle: BodyHandle, [from, to]: [Goal; 2]) -> Result<()> {
        let slot = self.bodies.slot(handle)?;
        if self.bodies.kind(slot) != BodyKind::Kinematic {
            return Ok(());
        }
        let is_there = self.with_current(&[slot], |Self { bodies, settings, .. }| {
            let index = slot as usize;
            from.is_reached(&bodies.states[index], &bodies.fixtures[index], settings.dt)
        });
        let jumps = [from.rotation.map(Edit::Rotation), from.position.map(Edit::Position)];
        let moves = [to.rotation.map(Edit::TurnTo), to.position.map(Edit::MoveTo)];
        let edits = jumps.into_iter().filter(|_| !is_there).chain(moves).flatten();
        self.edit_each(&Vec::from_iter(edits.map(|edit| (handle, edit))), |_, error| error)
    }

    /// The bodies that have a goal for the coming step, or had one for the last.
    pub(crate) fn goals(&self) -> impl Iterator<Item = (BodyHandle, Goal)> {
        self.bodies.goals.iter().map(|(&slot, &goal)| (self.bodies.handle(slot), goal))
    }

    /// Takes a goal from a snapshot.
    pub(super) fn restore_goal(&mut self, slot: u32, goal: Goal) -> Result<()> {
        let kind = self.bodies.alive.contains(slot).then(|| self.bodies.kind(slot));
        let kind = kind.unwrap_or(BodyKind::Static);
        Edit::MoveTo(goal.position.unwrap_or_default()).validate(kind)?;
        goal.rotation.map(|rotation| Edit::TurnTo(rotation).validate(kind)).transpose()?;
        self.bodies.goals.insert(slot, goal);
        Ok(())
    }
}
