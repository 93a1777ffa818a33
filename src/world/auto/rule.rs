//! Which backend suits so many awake bodies on a machine.
//!
//! The numbers are estimates, from the bytes that a step moves and a GPU's fixed cost of about a
//! millisecond. Where they are in doubt they favour the CPU, whose speed is measured.

use serde::{Deserialize, Serialize};

use crate::settings::Backend;
use crate::stats::AdapterInfo;

/// With this many awake bodies for each core, the CPU takes as long as `gpu` does on a discrete card.
const BODIES_PER_CORE: usize = 1250;
/// Fewer cores still beat a GPU's fixed cost on a small scene, and more wait on memory.
const COUNTED_CORES: [usize; 2] = [4, 32];
/// From this many times the bodies, collision on the CPU would keep the GPU waiting for most of a step.
const RESIDENT_FACTOR: usize = 10;
/// An integrated GPU shares the CPU's memory, so it gains only on a CPU with few cores, and only
/// from this many times the bodies.
const INTEGRATED_FACTOR: usize = 4;

pub(super) const FEWEST_FOR_A_GPU: usize = BODIES_PER_CORE * COUNTED_CORES[0];

/// The backends that `auto` chooses from, by how much of a step is on the GPU. Snapshots store a
/// variant by its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Tier {
    Cpu,
    Gpu,
    Resident,
}

impl Tier {
    pub fn of(backend: Backend) -> Self {
        match backend {
            Backend::Gpu => Self::Gpu,
            Backend::GpuResident => Self::Resident,
            _ => Self::Cpu,
        }
    }

    pub fn backend(self) -> Backend {
        match self {
            Self::Cpu => Backend::Cpu,
            Self::Gpu => Backend::Gpu,
            Self::Resident => Backend::GpuResident,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AdapterKind {
    Discrete,
    /// Any other hardware, a virtual GPU included.
    Integrated,
    /// One that runs shaders on the CPU, or none at all.
    Software,
}

impl AdapterKind {
    pub fn of(adapter: &AdapterInfo) -> Self {
        match (adapter.hardware, adapter.discrete) {
            (true, true) => Self::Discrete,
            (true, false) => Self::Integrated,
            (false, _) => Self::Software,
        }
    }
}

/// The awake bodies from which each GPU backend is taken, if it ever is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Thresholds {
    pub gpu: Option<usize>,
    pub resident: Option<usize>,
}

impl Thresholds {
    /// `is_asked_for` says that the settings want the GPU whatever the scene's size.
    pub fn new(cores: usize, adapter: AdapterKind, is_asked_for: bool) -> Self {
        let [fewest, most] = COUNTED_CORES;
        let even = BODIES_PER_CORE * cores.clamp(fewest, most);
        let gpu = match adapter {
            AdapterKind::Discrete => Some(even),
            AdapterKind::Integrated if cores <= fewest || is_asked_for => {
                Some(even * INTEGRATED_FACTOR)
            }
            _ => None,
        };
        let resident = gpu.map(|bodies| bodies * RESIDENT_FACTOR);
        Self { gpu: if is_asked_for { Some(0) } else { gpu }, resident }
    }

    /// The tier for a world that is now on `present`. It leaves a tier only below half of its
    /// threshold, so that a scene near one does not move to and fro.
    pub fn choose(self, awake: usize, present: Tier) -> Tier {
        let reaches = |tier: Tier, threshold: Option<usize>| {
            threshold.is_some_and(|it| awake >= if present >= tier { it / 2 } else { it })
        };
        if reaches(Tier::Resident, self.resident) {
            Tier::Resident
        } else if reaches(Tier::Gpu, self.gpu) {
            Tier::Gpu
        } else {
            Tier::Cpu
        }
    }

    /// Why a world is on `tier`, for the report.
    pub fn explain(self, tier: Tier) -> String {
        let (name, threshold) = match tier {
            Tier::Resident => ("gpu-resident", self.resident),
            _ => ("a GPU", self.gpu),
        };
        match threshold {
            Some(bodies) => {
                format!("on this machine, auto takes {name} from {bodies} awake bodies up")
            }
            None => "auto found no GPU that is faster than this CPU".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::AdapterKind::{Discrete, Integrated, Software};
    use super::Tier::{Cpu, Gpu, Resident};
    use super::*;

    #[test]
    fn the_choice_follows_awake_bodies_cores_and_the_kind_of_adapter() {
        for (awake, cores, adapter, tier) in [
            (10, 16, Discrete, Cpu),
            (19_999, 16, Discrete, Cpu),
            (20_000, 16, Discrete, Gpu),
            (200_000, 16, Discrete, Resident),
            (4_999, 1, Discrete, Cpu),
            (5_000, 1, Discrete, Gpu),
            (20_000, 64, Discrete, Cpu),
            (40_000, 128, Discrete, Gpu),
            (19_999, 4, Integrated, Cpu),
            (20_000, 4, Integrated, Gpu),
            (1_000_000, 8, Integrated, Cpu),
            (usize::MAX, 1, Software, Cpu),
        ] {
            let chosen = Thresholds::new(cores, adapter, false).choose(awake, Cpu);
            assert_eq!(chosen, tier, "{awake} bodies, {cores} cores, {adapter:?}");
        }
    }

    #[test]
    fn a_tier_is_left_below_half_of_its_threshold() {
        let thresholds = Thresholds::new(16, Discrete, false);
        let mut tier = Cpu;
        let tiers =
            [15_000, 20_000, 10_000, 200_000, 100_000, 99_999, 9_999, 250_000, 0].map(|awake| {
                tier = thresholds.choose(awake, tier);
                tier
            });
        assert_eq!(tiers, [Cpu, Gpu, Gpu, Resident, Resident, Gpu, Cpu, Resident, Cpu]);
    }

    #[test]
    fn a_gpu_that_is_asked_for_is_taken_for_any_scene() {
        for (adapter, vast) in [(Discrete, Resident), (Integrated, Resident), (Software, Gpu)] {
            let thresholds = Thresholds::new(16, adapter, true);
            assert_eq!([0, 1_000_000].map(|awake| thresholds.choose(awake, Cpu)), [Gpu, vast]);
        }
    }
}
