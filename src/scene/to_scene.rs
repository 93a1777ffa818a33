//! Describing a simulation in mid-run as a scene that starts there.

use std::collections::VecDeque;

use super::body::BodySpec;
use super::cast::Cast;
use super::emitter::Emitter;
use super::numbers::shortened;
use super::timeline::{Entry, Target};
use super::{Bodies, Scene, Simulation};
use crate::BodyRef;

impl Simulation {
    /// The present state as a scene, whose time 0 is now and whose bodies are numbered afresh.
    ///
    /// It holds the names, colours and remaining lifetimes, the emitters and the rest of the
    /// timeline, but not the solver's state, so its run is close to this one's and not equal in
    /// every bit. For that, [`save`](Self::save) a snapshot.
    pub fn to_scene(&self) -> Scene {
        let dt = self.world.settings().dt;
        let spec_of = |body: BodyRef| {
            let mut spec = BodySpec::from(&body.to_body());
            spec.lifetime = spec.lifetime.map(|seconds| shortened(seconds, dt));
            spec
        };
        let mut indices = Vec::with_capacity(self.roster.len());
        let mut bodies = Vec::with_capacity(self.roster.len());
        for (index, member) in self.roster.members() {
            let Ok(body) = self.world.body(member.handle) else { continue };
            let mut spec = spec_of(body);
            if let Some(label) = &member.label {
                spec.name = label.name.clone();
                spec.color = label.color.map(Box::new);
            }
            indices.push(index);
            bodies.push(spec);
        }
        // Bodies added through `world_mut` since the last step come last, as the step would put them.
        let newcomers = self.world.bodies().filter(|body| self.index_of(body.handle()).is_none());
        bodies.extend(newcomers.map(spec_of));

        let (timeline, emitters) = self.script.remaining(&self.world);
        Scene {
            source: None,
            settings: self.world.settings().clone(),
            precise_gravity: None,
            timeline: self.renumber(timeline, &indices, &bodies, &emitters),
            bodies: Bodies::Listed(bodies),
            emitters,
        }
    }

    /// Makes the timeline refer to `bodies`, whose old indices are `indices`. It drops the
    /// references that a run would skip, since reading the scene would refuse them.
    fn renumber(
        &self,
        mut timeline: VecDeque<Entry>,
        indices: &[u64],
        bodies: &[BodySpec],
        emitters: &[Emitter],
    ) -> Vec<Entry> {
        let renumbered = |target: &Target| match *target {
            Target::Index(old) => match old.checked_sub(self.roster.next_index()) {
                Some(ahead) => Some(Target::Index(ahead.checked_add(indices.len() as u64)?)),
                None => Some(Target::Index(indices.binary_search(&old).ok()? as u64)),
            },
            Target::Name(_) => Some(target.clone()),
        };
        let mut cast = Cast::new(emitters, self.world.settings().dt);
        bodies.iter().for_each(|body| drop(cast.add(body)));
        timeline.retain_mut(|entry| {
            cast.advance_to(entry.time);
            entry.add.iter().for_each(|body| drop(cast.add(body)));
            let Some((_, targets)) = entry.targets() else { return true };
            let kept: Vec<Target> = (targets.iter().filter_map(renumbered))
                .filter(|target| cast.knows(target) && cast.act(entry, target).is_ok())
                .collect();
            let any_left = !kept.is_empty();
            if let Some(targets) = entry.remove.as_mut().or(entry.edit.as_mut()) {
                targets.0 = kept;
            }
            any_left
        });
        timeline.into()
    }
}
