//! The cheap tests that say when a body's glue is worth a look. wgsl/resident/gauges.wgsl has their
//! twins, which err towards a look.

use crate::bodies::State;
use crate::tuning::{BLOW_FORESIGHT, LOAD_CHANGE, LOAD_JITTER, SLOWEST_BLOW};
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
    pub(super) fn change_to(&self, burden: [f32; 2]) -> f32 {
        (burden[0] - self.burden[0]).abs().max((burden[1] - self.burden[1]).abs())
    }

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
    fn weakest_force(&self, slot: u32) -> f64 {
        self.glue.pieces[&slot].weakest_area * self.strength_of(slot)
    }

    /// Notes that a body's glue holds a `burden`, which uses this share of its strength.
    pub(super) fn note_judged(&mut self, gauge: Gauge, burden: [f32; 2], usage: f64) {
        let margin = (1.0 - usage).max(0.0) as f32;
        let least = (margin * self.weakest_force(gauge.slot) as f32).max(LOAD_CHANGE * burden[0]);
        // A load that wavers, as under a body that sways, widens the slack until that holds it.
        let (change, most) = (gauge.change_to(burden), LOAD_JITTER * margin * burden[0]);
        let slack = if change <= most { (2.0 * change).min(most).max(least) } else { least };
        if let Some(keys) = self.bodies.rare.get_mut(&gauge.slot) {
            keys.judged = Some([burden[0], burden[1], slack].map(|it| it.min(1e30)));
        }
    }

    /// One for each body that can break, by ascending slot.
    pub(in crate::world) fn gauges(&self) -> impl Iterator<Item = Gauge> {
        self.glue.pieces.iter().map(|(&slot, pieces)| {
            let [total, spread, slack] = self.bodies.rare_keys(slot).judged.unwrap_or_default();
            let (weakest, dt) = (self.weakest_force(slot), self.settings.dt);
            Gauge {
                slot,
                burden: [total, spread],
                slack: slack.max(1e-30),
                speed: (SLOWEST_BLOW * pieces.width / dt) as f32,
                impulse: (weakest * dt).min(1e30) as f32,
            }
        })
    }
}
