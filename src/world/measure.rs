//! Questions about a world's state: forces, overlap, energy, and its hash.

use bytemuck::bytes_of;
use glam::{DVec3, Vec3};

use super::World;
use crate::bodies::BodyHandle;
use crate::collision::{BroadPhase, Link, Pair, Row};
use crate::error::Result;
use crate::geometry::Patches;
use crate::thread_pool::ThreadPool;

/// Two bodies that touched in the last step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// The two.
    pub bodies: [BodyHandle; 2],
    /// The force on the second, in newtons. Its normal part is the mean over the step, impacts
    /// included, and its friction is that at the step's end. A sleeping contact keeps its last.
    pub force: [f32; 3],
    /// From the first to the second. Where they touch in several places, this and the point are
    /// those of the place that carries most.
    pub normal: [f32; 3],
    /// The middle of the touching area, in world space.
    pub point: [f64; 3],
    /// The least gap, which is negative in overlap.
    pub separation: f32,
    /// The graph colour of its first row, or `None` if that is solved by Jacobi.
    pub graph_colour: Option<u32>,
}

fn force_on_b(row: &Row) -> Vec3 {
    row.normal * row.load + row.friction_force
}

impl World {
    /// Every pair that touches, ordered by body. On `gpu` this waits for a copy of all contacts.
    pub fn contacts(&mut self) -> Result<Vec<Contact>> {
        self.fetch_rows()?;
        let Self { contacts, bodies, .. } = &*self;
        let describe = |pair: u32| {
            let rows = || contacts.rows_of(pair).map(|row| &contacts.rows[row as usize]);
            let main = rows().max_by(|a, b| {
                a.load
                    .total_cmp(&b.load)
                    .then(b.least_separation().total_cmp(&a.least_separation()))
            })?;
            // Where events are given, the list agrees with them.
            let touching = match contacts.watched_rows.contains(contacts.pairs[pair as usize].row) {
                true => contacts.touching_pairs.contains(pair),
                false => rows().any(Row::is_touching),
            };
            let centre = bodies.states[main.body_b as usize].position + main.centre.as_dvec3();
            touching.then(|| Contact {
                bodies: self.handles_of(pair),
                force: rows().map(force_on_b).sum::<Vec3>().into(),
                normal: main.normal.into(),
                point: centre.into(),
                separation: rows().map(Row::least_separation).fold(f32::INFINITY, f32::min),
                graph_colour: Link::graph_colour(
                    contacts.links[contacts.pairs[pair as usize].row as usize].colour,
                ),
            })
        };
        let mut list: Vec<_> = contacts.live_pairs.iter().filter_map(describe).collect();
        list.sort_unstable_by_key(|contact| contact.bodies);
        Ok(list)
    }

    /// The sum of the contact forces on a body, as [`Contact::force`] gives them. A dynamic body
    /// feels nothing of passive ones. On `gpu`, the first call after a step waits for a copy of
    /// all contacts.
    pub fn contact_force(&mut self, handle: BodyHandle) -> Result<[f32; 3]> {
        let slot = self.bodies.slot(handle)?;
        self.fetch_rows()?;
        let (mut sum, mut pairs) = (DVec3::ZERO, self.contacts.pairs_of(slot));
        while let Some((pair, _)) = pairs.next(&self.contacts) {
            for row in self.contacts.rows_of(pair).map(|row| &self.contacts.rows[row as usize]) {
                if row.body_b == slot {
                    sum += force_on_b(row).as_dvec3();
                } else if row.has(Row::ANCHORED) || !row.has(Row::ONE_WAY) {
                    sum -= force_on_b(row).as_dvec3();
                }
            }
        }
        Ok(sum.as_vec3().into())
    }

    /// The deepest overlap of any two bodies that collide, in metres.
    pub fn max_penetration(&self) -> Result<f32> {
        Ok(self.penetrations()?.last().copied().unwrap_or(0.0))
    }

    /// The depth of each pair of bodies that collide and overlap, in metres, in ascending order.
    ///
    /// It is measured afresh from the poses and owes nothing to the solver, so it can judge poses
    /// from anywhere.
    pub fn penetrations(&self) -> Result<Vec<f32>> {
        const PAIRS_PER_TASK: usize = 1024;
        /// So many pairs without rows take the memory of one with its row.
        const BARE_PAIRS: usize = 16;
        let (mut broad_phase, mut pool) =
            (BroadPhase::tight(), ThreadPool::new(self.pool.threads()));
        let pairs = broad_phase
            .new_pairs(
                &self.bodies,
                &self.bodies.alive,
                BARE_PAIRS * self.pair_capacity(),
                &mut pool,
            )
            .map_err(|crowd| self.crowded(&crowd))?;
        let mut depths = vec![0.0; pairs.len()];
        pool.chunks(&mut depths, PAIRS_PER_TASK, |first, depths| {
            let mut found = Patches::default();
            for (&pair, depth) in pairs[first..].iter().zip(depths) {
                let pair = Pair::new(&self.bodies, pair);
                if !pair.has(Pair::SENSES) && !self.joints.keeps_apart(pair.bodies) {
                    pair.swept_pair(&self.bodies).find(&mut found);
                    let patches = found.list.iter().map(|patch| -patch.manifold.least_separation());
                    *depth = patches.fold(0.0, f32::max);
                }
            }
        });
        depths.retain(|&depth| depth > 0.0);
        depths.sort_unstable_by(f32::total_cmp);
        Ok(depths)
    }

    /// The kinetic and gravitational energy of the dynamic and passive bodies, in joules.
    pub fn energy(&self) -> f64 {
        let gravity = Vec3::from(self.settings.gravity).as_dvec3();
        let of_body = |slot: u32| {
            let (mass, inertia) = self.bodies.mass_of(slot);
            let state = &self.bodies.states[slot as usize];
            let spin =
                state.dynamics.rotation.as_dquat().inverse() * state.dynamics.angular.as_dvec3();
            let kinetic =
                mass * state.dynamics.linear.as_dvec3().length_squared() + spin.dot(inertia * spin);
            0.5 * kinetic - mass * gravity.dot(state.position)
        };
        self.bodies
            .alive
            .iter()
            .filter(|&slot| self.bodies.kind(slot).is_solved())
            .map(of_body)
            .sum::<f64>()
            + 0.0
    }

    /// A hash of every pose and velocity. Equal states give equal hashes.
    pub fn hash(&self) -> u64 {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        for state in self.bodies.alive.iter().map(|slot| &self.bodies.states[slot as usize]) {
            let dynamics = &state.dynamics;
            for part in [
                bytes_of(&state.position),
                bytes_of(&dynamics.rotation),
                bytes_of(&dynamics.linear),
                bytes_of(&dynamics.angular),
            ] {
                hasher.update(part);
            }
        }
        hasher.digest()
    }
}
