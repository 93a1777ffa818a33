//! Questions about a world's state: overlap, energy, and its hash.

use bytemuck::bytes_of;
use glam::Vec3;

use super::World;
use crate::collision::{BroadPhase, Pair};
use crate::error::Result;
use crate::geometry::Patches;
use crate::thread_pool::ThreadPool;

impl World {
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
            (BroadPhase::tight(), ThreadPool::new(self.pool.read().threads()));
        let pairs = broad_phase
            .new_pairs(
                &self.bodies,
                &self.bodies.alive,
                BARE_PAIRS * self.pair_capacity(),
                self.settings.instruction_set,
                &mut pool,
            )
            .map_err(|crowd| self.crowded(&crowd))?;
        let mut depths = vec![0.0; pairs.len()];
        pool.chunks(&mut depths, PAIRS_PER_TASK, |first, depths| {
            let mut found = Patches::default();
            for (&pair, depth) in pairs[first..].iter().zip(depths) {
                let pair = Pair::new(&self.bodies, pair);
                if !pair.has(Pair::SENSES) && !self.keeps_apart(pair.bodies) {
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
            0.5 * kinetic
                - mass * f64::from(state.dynamics.gravity_scale) * gravity.dot(state.position)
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
