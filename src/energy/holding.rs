//! The energy of one body, between bounds that allow for how the solver steps.

use glam::Vec3;

use crate::articulation::Link;
use crate::bodies::{Bodies, Horizon};
use crate::settings::Settings;
use crate::slots::NONE;
use crate::tuning::{FEWEST_SUBSTEPS, RECOVERY_STEPS, SKIN};

/// In joules, but for the weight.
pub(super) struct Holding {
    pub kinetic: f64,
    potential: f64,
    /// A velocity is half a substep behind its pose, so the sum of the two may be off by this.
    doubt: f64,
    /// What closing an overlap or a gap of a few skins could give it.
    pub unrest: f64,
    pub weight: f64,
}

/// The longest that the body's substeps can be, in seconds.
pub(super) fn lag(body: u32, bodies: &Bodies, settings: &Settings) -> f32 {
    let level = bodies.own_level(body, Horizon::of_step(settings)).min(settings.finest_level());
    let fewest = (FEWEST_SUBSTEPS << level).min(settings.most_substeps());
    settings.dt as f32 / settings.substeps.unwrap_or(fewest) as f32
}

impl Holding {
    pub fn of(body: u32, bodies: &Bodies, settings: &Settings) -> Self {
        let state = &bodies.states[body as usize];
        let dynamics = &state.dynamics;
        let gravity = (Vec3::from(settings.gravity) * dynamics.gravity_scale).as_dvec3();
        let has_mass = !bodies.is_massless(body);
        let mass = if has_mass { f64::from(dynamics.inverse_mass).recip() } else { 0.0 };
        let velocity = dynamics.linear.as_dvec3();
        let mut kinetic = 0.5 * mass * velocity.length_squared();
        if has_mass && dynamics.angular != Vec3::ZERO {
            let spin = (dynamics.rotation.conjugate() * dynamics.angular).as_dvec3();
            kinetic += 0.5 * spin.dot(dynamics.inverse_inertia().as_dmat3().inverse() * spin);
        }
        let potential = -mass * gravity.dot(state.position);
        let sinking = mass * gravity.dot(velocity).abs();
        let rounding = f64::from(f32::EPSILON) * kinetic + f64::EPSILON * potential.abs();
        let closing = f64::from(4.0 * SKIN * state.radius / RECOVERY_STEPS) / settings.dt;
        Self {
            kinetic,
            potential,
            doubt: 0.5 * f64::from(lag(body, bodies, settings)) * sinking + 4.0 * rounding,
            unrest: 0.5 * mass * closing * closing,
            weight: mass * gravity.length(),
        }
    }

    pub fn least(&self) -> f64 {
        self.kinetic + self.potential - self.doubt
    }

    pub fn most(&self) -> f64 {
        self.kinetic + self.potential + self.doubt
    }
}

/// Each link whose joint has an armature, with the most energy that this can hold.
pub(super) fn armatures(links: &[Link], bodies: &Bodies) -> impl Iterator<Item = (u32, f64)> {
    let mut first = 0;
    links.iter().enumerate().filter_map(move |(place, link)| {
        first = if link.parent == NONE { place } else { first };
        let armature = Some(link.armature.max_element()).filter(|&it| it > 0.0)?;
        let own = &bodies.states[link.body as usize];
        let (mut linear, mut angular) = (own.dynamics.linear, own.dynamics.angular);
        if link.parent != NONE {
            let parent = &bodies.states[links[first + link.parent as usize].body as usize];
            let apart = (own.position - parent.position).as_vec3();
            linear -= parent.dynamics.linear + parent.dynamics.angular.cross(apart);
            angular -= parent.dynamics.angular;
        }
        let speeds = if link.turning == Vec3::ZERO { linear } else { angular };
        Some((link.body, 0.5 * f64::from(armature) * speeds.as_dvec3().length_squared()))
    })
}
