//! What is measured over a run, in memory that does not grow with its length.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use crate::export::milliseconds;
use crate::{Event, StageTimes, StepStats, World};

#[derive(Clone, Copy, Default, Serialize)]
pub struct StepTimes {
    pub mean: f64,
    pub median: f64,
    pub p99: f64,
}

/// Milliseconds by name, in a fixed order. It serialises as an object.
#[derive(Clone)]
pub struct Stages(pub Vec<(&'static str, f64)>);

impl Default for Stages {
    fn default() -> Self {
        Self(StageTimes::default().iter().map(|(name, _)| (name, 0.0)).collect())
    }
}

impl Serialize for Stages {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

/// The GPU's work per step, and the memory that it held at the end.
#[derive(Clone, Copy, Default, Serialize)]
pub struct GpuWork {
    pub dispatches: f64,
    pub waits: f64,
    pub upload_bytes: f64,
    pub readback_bytes: f64,
    pub memory_bytes: u64,
}

/// Sums over some steps.
#[derive(Default)]
struct Sums {
    steps: u64,
    /// Step times in bins 0.2% wide: how many fell in each, and their sum.
    bins: BTreeMap<u32, (u64, f64)>,
    stages: Stages,
    gpu: GpuWork,
    kernels: BTreeMap<&'static str, f64>,
}

impl Sums {
    fn add(&mut self, stats: &StepStats, time: Duration) {
        self.steps += 1;
        let time = milliseconds(time);
        // A positive float's bits sort as it does; this keeps 9 bits of its mantissa.
        let (count, sum) = self.bins.entry((time as f32).to_bits() >> 14).or_default();
        (*count, *sum) = (*count + 1, *sum + time);
        for ((_, sum), (_, time)) in self.stages.0.iter_mut().zip(stats.stages.iter()) {
            *sum += milliseconds(time);
        }
        if let Some(gpu) = &stats.gpu {
            self.gpu.dispatches += f64::from(gpu.dispatches);
            self.gpu.waits += f64::from(gpu.waits);
            self.gpu.upload_bytes += gpu.upload_bytes as f64;
            self.gpu.readback_bytes += gpu.readback_bytes as f64;
            self.gpu.memory_bytes = gpu.memory_bytes;
            for &(kernel, time) in &gpu.kernel_times {
                *self.kernels.entry(kernel).or_default() += milliseconds(time);
            }
        }
    }

    fn mean(&self, sum: f64) -> f64 {
        sum / self.steps.max(1) as f64
    }

    fn percentile(&self, percent: u64) -> f64 {
        let rank = (self.steps * percent).div_ceil(100);
        let mut seen = 0;
        let bin = self.bins.values().find(|(count, _)| {
            seen += count;
            seen >= rank
        });
        bin.map_or(0.0, |&(count, sum)| sum / count as f64)
    }
}

/// Times and GPU work per step. The first steps make every pair and buffer, so they count only
/// in a run that has no others.
#[derive(Default)]
pub struct Timings {
    warm_up: Sums,
    steady: Sums,
}

impl Timings {
    pub const WARM_UP_STEPS: u64 = 10;

    pub fn add(&mut self, stats: &StepStats, time: Duration) {
        let warm = self.warm_up.steps == Self::WARM_UP_STEPS;
        if warm { &mut self.steady } else { &mut self.warm_up }.add(stats, time);
    }

    fn sums(&self) -> &Sums {
        if self.steady.steps > 0 { &self.steady } else { &self.warm_up }
    }

    pub fn step_ms(&self) -> StepTimes {
        let sums = self.sums();
        let mean = sums.mean(sums.bins.values().fold(0.0, |total, (_, sum)| total + sum));
        StepTimes { mean, median: sums.percentile(50), p99: sums.percentile(99) }
    }

    pub fn stages_ms(&self) -> Stages {
        let sums = self.sums();
        Stages(sums.stages.0.iter().map(|&(name, sum)| (name, sums.mean(sum))).collect())
    }

    /// Each kernel's time, the longest first; nothing unless the GPU gave timestamps.
    pub fn kernels_ms(&self) -> Option<Stages> {
        let sums = self.sums();
        let mut kernels: Vec<_> =
            sums.kernels.iter().map(|(&name, &sum)| (name, sums.mean(sum))).collect();
        kernels.sort_by(|a, b| b.1.total_cmp(&a.1));
        (!kernels.is_empty()).then_some(Stages(kernels))
    }

    pub fn gpu(&self) -> GpuWork {
        let sums = self.sums();
        GpuWork {
            dispatches: sums.mean(sums.gpu.dispatches),
            waits: sums.mean(sums.gpu.waits),
            upload_bytes: sums.mean(sums.gpu.upload_bytes),
            readback_bytes: sums.mean(sums.gpu.readback_bytes),
            memory_bytes: sums.gpu.memory_bytes,
        }
    }
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct EventTotals {
    pub contacts_began: u64,
    pub contacts_ended: u64,
    pub sensors_entered: u64,
    pub sensors_left: u64,
    pub expired: u64,
    pub escaped: u64,
    pub joints_broke: u64,
    pub pieces_broke_off: u64,
    pub impacts: u64,
}

/// Everything that the report says about the course of a run, as against its end.
pub struct Tally {
    pub first_step: u64,
    pub energy_start: f64,
    pub timings: Timings,
    pub worst_overlap: f32,
    pub worst_gap: f32,
    pub steps_over_tolerance: u64,
    pub events: EventTotals,
}

impl Tally {
    pub fn new(world: &World) -> Self {
        Self {
            first_step: world.steps(),
            energy_start: world.energy(),
            timings: Timings::default(),
            worst_overlap: 0.0,
            worst_gap: 0.0,
            steps_over_tolerance: 0,
            events: EventTotals::default(),
        }
    }

    pub fn add(&mut self, world: &World, time: Duration) {
        let stats = world.stats();
        self.timings.add(stats, time);
        self.worst_overlap = self.worst_overlap.max(stats.max_overlap);
        self.worst_gap = self.worst_gap.max(stats.max_joint_gap);
        self.steps_over_tolerance += u64::from(stats.over_tolerance.is_some());
        for event in world.events() {
            match event {
                Event::ContactBegan { .. } => self.events.contacts_began += 1,
                Event::ContactEnded { .. } => self.events.contacts_ended += 1,
                Event::OverlapBegan { .. } => self.events.sensors_entered += 1,
                Event::OverlapEnded { .. } => self.events.sensors_left += 1,
                Event::Impact { .. } => self.events.impacts += 1,
                Event::Expired { .. } => self.events.expired += 1,
                Event::Escaped { .. } => self.events.escaped += 1,
                Event::Fractured { .. } => self.events.pieces_broke_off += 1,
                Event::JointBroke { .. } => self.events.joints_broke += 1,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timings_of(microseconds: impl IntoIterator<Item = u64>) -> Timings {
        let mut timings = Timings::default();
        for time in microseconds {
            timings.add(&StepStats::default(), Duration::from_micros(time));
        }
        timings
    }

    #[test]
    fn the_first_ten_steps_count_only_when_there_are_no_more() {
        assert_eq!(timings_of([9000; 10]).step_ms().mean, 9.0);
        assert_eq!(timings_of([9000; 10].into_iter().chain([1000, 3000])).step_ms().mean, 2.0);
    }

    #[test]
    fn a_long_run_keeps_its_percentiles_in_few_bins() {
        let timings = timings_of([0; 10].into_iter().chain(1..=200_000));
        let StepTimes { mean, median, p99 } = timings.step_ms();
        for (found, expected) in [(mean, 100.0), (median, 100.0), (p99, 198.0)] {
            assert!((found / expected - 1.0).abs() < 0.002, "{found} for {expected}");
        }
        assert!(timings.steady.bins.len() < 5000);
    }
}
