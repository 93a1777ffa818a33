//! How `Backend::Auto` chooses a backend, changes it as the scene changes, and outlives a GPU.
//!
//! The choice rests on counts alone and is made at fixed steps, so a run repeats to the bit.

mod rule;
#[cfg(all(test, feature = "gpu"))]
mod tests;

use serde::{Deserialize, Serialize};

use self::rule::{AdapterKind, FEWEST_FOR_A_GPU, Thresholds, Tier};
use super::World;
use super::backend::Engine;
use crate::error::{Error, Result};
use crate::settings::{Backend, Settings};

/// The steps from one choice to the next. A change moves the whole world, so it must be rare.
const REVIEW_STEPS: u64 = 64;

/// What `auto` remembers.
#[derive(Default)]
pub(super) struct Auto {
    /// Known once a GPU has been looked for, which takes too long to do for a small scene.
    thresholds: Option<Thresholds>,
    /// The highest tier that is left, once one has failed or has refused the scene.
    ceiling: Option<Tier>,
}

/// What a snapshot needs to go on as the unbroken run does. It is part of the format.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedChoice {
    tier: Tier,
    ceiling: Option<Tier>,
}

fn asks_for_gpu(settings: &Settings) -> bool {
    settings.require_hardware || settings.adapter.is_some()
}

impl World {
    fn is_auto(&self) -> bool {
        self.settings.backend == Backend::Auto
    }

    fn tier(&self) -> Option<Tier> {
        self.backend().map(|info| Tier::of(info.backend))
    }

    fn awake_bodies(&self) -> usize {
        if self.resident().is_some() { self.counts().awake } else { self.bodies.awake.len() }
    }

    /// Finds this machine's thresholds, unless they are known or so few bodies could reach none.
    fn look_for_gpu(&mut self, awake: usize, settings: &Settings) {
        #[cfg(all(test, feature = "gpu"))]
        {
            self.auto.thresholds = tests::PRETENDED.get().or(self.auto.thresholds);
        }
        let could_pay =
            awake >= FEWEST_FOR_A_GPU || self.tier() > Some(Tier::Cpu) || asks_for_gpu(settings);
        if self.auto.thresholds.is_some() || !could_pay {
            return;
        }
        // The machine's cores count and the `threads` setting does not, since that changes no result.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let kind =
            self.find_adapter(settings).map_or(AdapterKind::Software, |it| AdapterKind::of(&it));
        self.auto.thresholds = Some(Thresholds::new(cores, kind, asks_for_gpu(settings)));
    }

    fn wanted_tier(&mut self, awake: usize, settings: &Settings) -> Tier {
        self.look_for_gpu(awake, settings);
        let present = self.tier().unwrap_or(Tier::Cpu);
        let tier = self.auto.thresholds.map_or(Tier::Cpu, |it| it.choose(awake, present));
        tier.min(self.auto.ceiling.unwrap_or(tier))
    }

    fn reason_for(&self, tier: Tier, settings: &Settings) -> String {
        match (tier, self.auto.thresholds) {
            (Tier::Cpu, _) if self.auto.ceiling == Some(tier) => {
                "auto left the GPU, which failed or could not hold the scene".into()
            }
            (Tier::Gpu, _) if self.auto.ceiling == Some(tier) => {
                "auto left gpu-resident, which refused the scene".into()
            }
            (Tier::Gpu, _) if settings.require_hardware => "hardware is required".into(),
            (Tier::Gpu, _) if settings.adapter.is_some() => "an adapter was named".into(),
            (_, Some(thresholds)) => thresholds.explain(tier),
            (_, None) => {
                format!("auto takes no GPU for fewer than {FEWEST_FOR_A_GPU} awake bodies")
            }
        }
    }

    /// Opens the backend that suits the bodies that are awake now.
    pub(super) fn open_auto(&mut self, settings: &Settings) -> Result<Engine> {
        let tier = self.wanted_tier(self.awake_bodies(), settings);
        self.open_tier(tier, settings)
    }

    /// Opens `tier`, or the highest below it that will open.
    fn open_tier(&mut self, mut tier: Tier, settings: &Settings) -> Result<Engine> {
        loop {
            match self.open_engine(tier.backend(), settings, self.reason_for(tier, settings)) {
                Err(error) => tier = self.give_up(tier, error, settings)?,
                opened => return opened,
            }
        }
    }

    /// Bars `tier` from now on, and gives the one to go on with. Gives `error` back if none would help.
    fn give_up(&mut self, tier: Tier, error: Error, settings: &Settings) -> Result<Tier> {
        use Error::{AdapterLimit, DeviceLost, MemoryLimit, NoDevice, Unsupported};
        let cause = match (tier, &error) {
            (Tier::Resident, Unsupported { .. } | AdapterLimit { .. } | MemoryLimit { .. }) => {
                return Ok(*self.auto.ceiling.insert(Tier::Gpu));
            }
            _ if tier == Tier::Cpu || settings.require_hardware => return Err(error),
            (_, DeviceLost(cause)) => format!("the GPU failed ({cause})"),
            (_, AdapterLimit { what, needed, limit, adapter }) => {
                format!("the scene needs room for {needed} {what}, and {adapter} holds {limit}")
            }
            (_, NoDevice(_)) if !asks_for_gpu(settings) => "the GPU could not be opened".into(),
            _ => return Err(error),
        };
        let mut warning =
            format!("auto went on with cpu after step {}, since {cause}", self.steps());
        if self.resident().is_some() && matches!(error, DeviceLost(_)) {
            warning += &format!(
                "; the bodies go on from their last poses that were read, which may be up to {REVIEW_STEPS} steps old"
            );
        }
        self.warnings.push(warning);
        Ok(*self.auto.ceiling.insert(Tier::Cpu))
    }

    /// Moves a world under `auto` to a backend that `error` would not stop, or gives `error` back.
    pub(super) fn fall_back(&mut self, error: Error) -> Result<()> {
        let Some(present) = self.tier().filter(|_| self.is_auto()) else { return Err(error) };
        let settings = self.settings.clone();
        let tier = self.give_up(present, error, &settings)?;
        let engine = self.open_tier(tier, &settings)?;
        self.change_engine(engine);
        Ok(())
    }

    /// The most steps that may be queued before `auto` must choose again.
    pub(super) fn steps_to_review(&self) -> u64 {
        if self.is_auto() { REVIEW_STEPS - self.steps() % REVIEW_STEPS } else { u64::MAX }
    }

    /// Chooses the backend again, if that is due at this step.
    pub(super) fn review_backend(&mut self) -> Result<()> {
        let is_due = self.is_auto() && self.steps().is_multiple_of(REVIEW_STEPS);
        let Some(present) = self.tier().filter(|_| is_due) else { return Ok(()) };
        // Looking fetches the poses from `gpu-resident`, which bounds what is lost with the device.
        _ = (self.bodies.states.len(), self.joints.trackers.len());

        let (settings, had_looked) = (self.settings.clone(), self.auto.thresholds.is_some());
        let wanted = self.wanted_tier(self.awake_bodies(), &settings);
        if wanted == present && !had_looked && self.auto.thresholds.is_some() {
            let reason = self.reason_for(present, &settings);
            self.engine.iter_mut().for_each(|engine| engine.info.reason.clone_from(&reason));
        }
        // The host counts more memory for a pair than `gpu-resident` does.
        if wanted == present || wanted < present && self.counts().pairs > self.pair_capacity() {
            return Ok(());
        }
        if let Err(error) = self.fetch_rows() {
            return self.fall_back(error);
        }
        let engine = self.open_tier(wanted, &settings)?;
        if engine.info.backend != present.backend() {
            self.change_engine(engine);
        }
        Ok(())
    }

    pub(super) fn saved_choice(&self) -> Option<SavedChoice> {
        let tier = self.tier().filter(|_| self.is_auto())?;
        Some(SavedChoice { tier, ceiling: self.auto.ceiling })
    }

    /// Opens the backend that a restored world had, as far as this machine and its settings allow.
    pub(super) fn resume_choice(&mut self, SavedChoice { tier, ceiling }: SavedChoice) {
        if !self.is_auto() {
            return;
        }
        let settings = self.settings.clone();
        self.auto.ceiling = ceiling.filter(|&it| it > Tier::Cpu || !settings.require_hardware);
        self.look_for_gpu(self.awake_bodies(), &settings);
        let lowest = self.wanted_tier(0, &settings);
        let highest = if tier > lowest { self.wanted_tier(usize::MAX, &settings) } else { lowest };
        // If it does not open, the first step says why.
        self.engine = self.open_tier(tier.min(highest).max(lowest), &settings).ok();
    }
}
