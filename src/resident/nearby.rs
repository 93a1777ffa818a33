//! Asks the device which bodies are near some boxes. wgsl/resident/nearby.wgsl answers.

use bytemuck::{cast_slice, pod_read_unaligned};
use glam::DVec3;

use super::Resident;
use crate::error::Result;
use crate::geometry::Bounds;
use crate::portable::Quat;

/// The words that the device writes for a body: its slot, its position and its rotation.
const RECORD: usize = 11;
/// There is room for so many even if the last answer had none.
const FEWEST_EXPECTED: usize = 64;

impl Resident {
    /// The slot, mass centre and rotation of each body that the last step left near a zone, in no order.
    /// It waits once, or twice if there are far more of them than the last time.
    pub fn fetch_nearby(&mut self, zones: &[Bounds]) -> Result<Vec<(u32, DVec3, Quat)>> {
        let watch = self.gpu.watch();
        let found = loop {
            let room = (self.last_nearby + self.last_nearby / 2).max(FEWEST_EXPECTED);
            match self.list_nearby(zones, room) {
                Ok(_) if self.last_nearby > room => {}
                listed => break listed,
            }
        };
        let sighting = |record: &[u32]| {
            let metres = |axis: usize| {
                f64::from(record[1 + axis] as i32) + f64::from(record[4 + axis]) * 0.5f64.powi(32)
            };
            let rotation = Quat::from_array(pod_read_unaligned(cast_slice(&record[7..])));
            (record[0], [0, 1, 2].map(metres).into(), rotation)
        };
        Ok(watch.end(found)?.chunks(RECORD).take(self.last_nearby).map(sighting).collect())
    }

    /// Gives the `room` records, and notes how many there would have been.
    fn list_nearby(&mut self, zones: &[Bounds], room: usize) -> Result<Vec<u32>> {
        let question = [&[zones.len() as u32, room as u32], cast_slice(zones), &[0]].concat();
        let end = question.len() + RECORD * room;
        let Self { gpu, tables, .. } = self;
        tables.nearby.grow(gpu, end.next_power_of_two(), 0)?;
        gpu.queue.write_buffer(tables.nearby.buffer(), 0, cast_slice(&question));
        self.run("list_nearby", self.plan.slots as usize, 0)?;
        let (answer, mut words) = ([question.len() - 1..end; 1], Vec::<u32>::new());
        self.tables.nearby.read(&self.gpu, answer, |_, word| words.push(*word))?;
        self.last_nearby = words.remove(0) as usize;
        Ok(words)
    }
}
