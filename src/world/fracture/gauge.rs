//! The cheap tests that say when a body's glue is worth a look. wgsl/resident/gauges.wgsl has their
//! twins, which err towards a look.

use crate::bodies::State;
use crate::tuning::{BLOW_FORESIGHT, LOAD_CHANGE, SLOWEST_BLOW};
use crate::world::World;

#[derive(Clone, Copy)]
pub(in crate::world) struct Gauge {
    pub slot: u32,
    /// The two sums of [`World::burden`] when the stresses were last found.
    pub burden: [f32; 2],
    /// How far either may change before they must be found again.
    pub slack: f32,
    /// The least speed and the least impulse that count as a blow.
    pub speed: f32,
    pub impulse: f32,
}

impl Gauge {
    /// Whether the spheres around its body and another may meet within a step, and hard enough.
    pub fn may_be_struck(&self, own: &State, other: &State, dt: f32) -> bool {
        let [a, b] = [&own.dynamics, &other.dynamics];
        let turning = a.angular.length() * own.reach + b.angular.length() * other.reach;
        let (velocity, apart) = (b.linear - a.linear, (other.position - own.position).as_vec3());
        let speed = velocity.length() + turning;
        speed > self.speed
            && 2.0 * speed > self.impulse * (a.inverse_mass + b.inverse_mass)
            && apart.length() < own.radius + other.radius + BLOW_FORESIGHT * dt * velocity.length()
    }
}

impl World {
    /// One for each body that can break, by ascending slot.
    pub(in crate::world) fn gauges(&self) -> impl Iterator<Item = Gauge> {
        self.glue.pieces.iter().map(|(&slot, pieces)| {
            let [total, spread, usage] = self.bodies.rare_keys(slot).judged.unwrap_or_default();
            let (weakest, dt) = (pieces.weakest_area * self.strength_of(slot), self.settings.dt);
            let slack = ((1.0 - usage) * weakest as f32).max(LOAD_CHANGE * total);
            Gauge {
                slot,
                burden: [total, spread],
                slack: slack.clamp(1e-30, 1e30),
                speed: (SLOWEST_BLOW * pieces.width / dt) as f32,
                impulse: (weakest * dt).min(1e30) as f32,
            }
        })
    }
}
