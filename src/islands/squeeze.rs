//! The top speed of what a kinematic body squeezes. The twin of wgsl/resident/squeeze.wgsl.
//!
//! Nothing bounds the force of a kinematic body. Grains that it presses in a line buckle like a knee,
//! which at an angle φ goes out at its speed over tan φ. The stiffer the contacts, the smaller the
//! angle at which they make it go, so more substeps would shoot the grains ever faster. Real ones
//! would be crushed. So in such an island, rows speed no loose body up past what is there already.

use glam::Vec3;

use super::partition::Partition;
use crate::bodies::Bodies;
use crate::joints::Joints;
use crate::settings::Settings;
use crate::tuning::{FEWEST_SUBSTEPS, PUSH_SPEED, SQUEEZED_SPEED};

#[derive(Default)]
pub(crate) struct Squeezes {
    /// Bodies that a kinematic one presses on in their coming division, with its speed there. Each
    /// leaves the list when it is scheduled.
    pub pressed: Vec<(u32, f32)>,
    /// The pressed bodies that are being scheduled, by island.
    due: Vec<(u32, f32)>,
    /// The bodies that have a top speed.
    limited: Vec<u32>,
}

impl Squeezes {
    /// Sets the top speeds of the awake islands, once their efforts are chosen.
    pub(super) fn limit(
        &mut self,
        partition: &Partition,
        bodies: &mut Bodies,
        joints: &Joints,
        settings: &Settings,
    ) {
        self.due.clear();
        self.pressed.retain(|&(body, speed)| {
            if bodies.awake.contains(body) {
                self.due.push((partition.island_of[body as usize], speed));
            }
            bodies.waiting.contains(body)
        });
        self.due.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        self.due.dedup_by_key(|it| it.0);
        let gravity = Vec3::from(settings.gravity).length();
        for &(island, speed) in &self.due {
            let island = &partition.islands[island as usize];
            if island.effort.substeps <= FEWEST_SUBSTEPS {
                continue;
            }
            let members = partition.members_of(island);
            let speeds = members.iter().map(|&it| bodies.states[it as usize].dynamics.speed());
            let most = speeds.fold(SQUEEZED_SPEED * speed, f32::max);
            for &body in members.iter().filter(|&&body| joints.on_body(body).is_empty()) {
                let state = &mut bodies.states[body as usize];
                let push = (PUSH_SPEED * state.width).max((gravity * state.width).sqrt());
                state.dynamics.top_speed = most.max(push);
                bodies.changed.insert(body);
                self.limited.push(body);
            }
        }
    }

    /// A top speed lasts for one division. A device forgets it by itself.
    pub fn release(&mut self, bodies: &mut Bodies) {
        for body in self.limited.drain(..) {
            bodies.states[body as usize].dynamics.top_speed = 0.0;
        }
    }
}
