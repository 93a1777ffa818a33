//! The table by which the device watches the bodies that can break.

use super::Resident;
use super::header::GLUE_STRAINED;
use super::upload::all;
use crate::error::Result;

/// Each body's thread looks at every gauge. With more, the host looks after every step instead.
const MOST_GAUGES: usize = 4096;

/// The words that wgsl/resident/gauges.wgsl names. The last two are the device's sums.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Gauge([u32; 8]);

impl Gauge {
    pub fn new(slot: u32, numbers: [f32; 5]) -> Self {
        let [total, spread, slack, speed, impulse] = numbers.map(f32::to_bits);
        Self([slot, total, spread, slack, speed, impulse, 0, 0])
    }
}

impl Resident {
    /// Whether the last step changed the load on a body that can break, or the next may strike one.
    pub fn may_have_strained_glue(&self) -> bool {
        let has_not_looked = self.status.steps == 0;
        has_not_looked || self.status.attention & GLUE_STRAINED != 0 || self.has_too_many_gauges()
    }

    pub fn has_too_many_gauges(&self) -> bool {
        self.gauges.len() > MOST_GAUGES
    }

    pub(super) fn has_gauges(&self) -> bool {
        !self.gauges.is_empty() && !self.has_too_many_gauges()
    }

    /// Sends them unless the device has them. They are by ascending slot, after their count.
    pub fn send_gauges(&mut self, gauges: Vec<Gauge>) -> Result<()> {
        if gauges == self.gauges {
            return Ok(());
        }
        let each = gauges.iter().flat_map(|gauge| gauge.0);
        let words: Vec<_> = [gauges.len() as u32].into_iter().chain(each).collect();
        let (watch, table) = (self.gpu.watch(), &mut self.tables.gauges);
        let grown = table.grow(&self.gpu, words.len().next_power_of_two(), 0);
        let write = |()| table.write(&self.gpu, all(words.len()), |at| words[at as usize]);
        watch.end(grown.and_then(write))?;
        self.gauges = gauges;
        Ok(())
    }
}
