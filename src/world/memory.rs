//! The memory limit.
//!
//! It is enforced by counting, before anything is allocated. A pair is counted as if it touched,
//! and each row that it needs beyond one as another pair.

use super::World;
use crate::collision::Crowd;
use crate::error::{Error, Result};
use crate::geometry::Shape;
use crate::settings::Settings;
use crate::slots;

/// The most that a body holds in all stages together, on the host and the device.
const BODY_BYTES: u64 = 1000;
/// The most that a pair holds with its row.
const PAIR_BYTES: u64 = 1000;
/// The most that a joint or a force element holds with one constraint.
const JOINT_BYTES: u64 = 3000;
/// Twice a pair's slot must fit in 32 bits.
const MOST_SLOTS: u64 = 1 << 30;

fn limit_bytes(settings: &Settings) -> u64 {
    u64::from(settings.memory_limit_mb) << 20
}

impl World {
    /// The bytes that the world holds on the host. [`GpuStats`](crate::GpuStats) has the device's.
    pub fn memory_bytes(&self) -> u64 {
        let parts = [
            self.bodies.memory_bytes(),
            self.contacts.memory_bytes(),
            self.joints.memory_bytes(),
            self.trees.memory_bytes(),
            self.fields.profiles.memory_bytes(),
            self.mechanisms.memory_bytes(),
            self.broad_phase.read().memory_bytes(),
            self.islands.memory_bytes(),
            self.engine.as_ref().map_or(0, |engine| engine.driver.memory_bytes()),
            self.mirror.as_ref().map_or(0, |mirror| mirror.memory_bytes()),
            self.audit.as_ref().map_or(0, |audit| audit.budgets.memory_bytes()),
            self.glue.memory_bytes(),
            slots::bytes(&self.scratch.outcomes),
            self.scratch.narrow_phase.memory_bytes(),
        ];
        parts.into_iter().sum::<usize>() as u64
    }

    /// The bodies that the memory limit allows.
    pub(crate) fn body_capacity(settings: &Settings) -> usize {
        (limit_bytes(settings) / BODY_BYTES).min(MOST_SLOTS) as usize
    }

    /// The joints and force elements that the memory limit allows beside `bodies`.
    pub(crate) fn joint_capacity(settings: &Settings, bodies: usize) -> usize {
        let left = limit_bytes(settings).saturating_sub(bodies as u64 * BODY_BYTES);
        (left / JOINT_BYTES).min(MOST_SLOTS) as usize
    }

    /// The pairs that the memory limit allows beside the bodies and joints.
    pub(super) fn pair_capacity(&self) -> usize {
        let held = self.bodies.alive.len() as u64 * BODY_BYTES
            + self.joints.alive.len() as u64 * JOINT_BYTES;
        (limit_bytes(&self.settings).saturating_sub(held) / PAIR_BYTES).min(MOST_SLOTS) as usize
    }

    pub(super) fn check_joint_room(&self, more: usize) -> Result<()> {
        let count = self.joints.alive.len().saturating_add(more);
        let capacity = Self::joint_capacity(&self.settings, self.bodies.alive.len());
        if count <= capacity {
            return Ok(());
        }
        Err(self.over_limit(format!("{count} joints, where {capacity} fit,"), "use fewer joints"))
    }

    pub(super) fn check_body_room(&self, more: usize) -> Result<()> {
        let (count, capacity) =
            (self.bodies.alive.len().saturating_add(more), Self::body_capacity(&self.settings));
        if count <= capacity {
            return Ok(());
        }
        Err(self.over_limit(format!("{count} bodies, where {capacity} fit,"), "use fewer bodies"))
    }

    /// There must be room for every piece of the bodies that can break, as a body and as a shape.
    pub(super) fn check_piece_room(&self, count: usize) -> Result<()> {
        let bodies = (self.bodies.alive.len() + count) as u64 * BODY_BYTES;
        if bodies + crate::fracture::Pieces::bytes_for(count) as u64 <= limit_bytes(&self.settings)
        {
            return Ok(());
        }
        Err(self.over_limit(format!("{count} pieces of fractures"), "use fewer pieces"))
    }

    /// The pairs and further rows that can still be added.
    pub(super) fn contact_room(&self) -> usize {
        let held = self.contacts.live_pairs.len() + self.contacts.further_rows;
        let shapes = self.bodies.shapes.bytes() / PAIR_BYTES as usize;
        self.pair_capacity().saturating_sub(held + shapes)
    }

    pub(super) fn check_shape_room<'a>(
        &mut self,
        shapes: impl Iterator<Item = &'a Shape> + Clone,
    ) -> Result<()> {
        let bytes = self.bodies.shapes.bytes_with(shapes) as u64;
        if bytes + self.bodies.alive.len() as u64 * BODY_BYTES <= limit_bytes(&self.settings) {
            return Ok(());
        }
        let cause = format!("{} MB of hulls and meshes", bytes.div_ceil(1 << 20));
        Err(self.over_limit(cause, "let bodies share their shapes, simplify them"))
    }

    pub(super) fn reserve_contacts(&mut self) -> Result<()> {
        let count = self.settings.reserve_contacts as usize;
        if count > self.pair_capacity() {
            return Err(
                self.over_limit(format!("room for {count} contacts"), "lower reserve_contacts")
            );
        }
        self.contacts.reserve(count, count);
        Ok(())
    }

    pub(super) fn crowded(&self, crowd: &Crowd) -> Error {
        let [x, y, z] = self.bodies.states[crowd.slot as usize].position.as_vec3().to_array();
        let cause = format!(
            "more than {} pairs of bodies are in reach of each other, most densely near ({x}, {y}, {z}), which",
            self.pair_capacity()
        );
        self.over_limit(cause, "spread those bodies out, keep them apart with group and mask")
    }

    fn over_limit(&self, cause: String, cure: &'static str) -> Error {
        Error::MemoryLimit { cause, cure, limit_mb: self.settings.memory_limit_mb }
    }
}
