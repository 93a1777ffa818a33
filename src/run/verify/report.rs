//! What `verify` found: what `--json` prints and the summary puts in words.

use serde::Serialize;

use super::{Miss, NUDGE, Race, Trial};
use crate::Backend;
use crate::scene::Work;

/// The most times at which errors are listed.
const MOST_SAMPLES: usize = 100;

#[derive(Serialize)]
pub struct Report {
    pub scene: String,
    pub backend: Backend,
    pub steps: usize,
    pub time: f64,
    pub within: f64,
    pub exact: ExactRun,
    pub chaos: Chaos,
    /// The scene's own, then the ladder.
    pub settings: Vec<Setting>,
    pub cheapest: Option<Setting>,
    pub over_time: Vec<Sample>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct ExactRun {
    pub wall_seconds: f64,
    #[serde(flatten)]
    pub work: Work,
}

#[derive(Serialize)]
pub struct Chaos {
    pub chaotic: bool,
    /// Errors are judged up to this time.
    pub horizon: f64,
    pub nudge: f64,
    /// How far the nudged twin had strayed when it was last followed.
    pub spread: f64,
}

#[derive(Clone, Serialize)]
pub struct Setting {
    /// `None` lets each island choose.
    pub substeps: Option<u32>,
    pub step_ms: f64,
    pub position_error: f64,
    pub rotation_error: f64,
    pub worst_body: u64,
    /// The power of the substep's length by which the error fell from the last rung.
    pub order: Option<f64>,
    pub meets: bool,
    pub failure: Option<String>,
}

#[derive(Serialize)]
pub struct Sample {
    pub time: f64,
    /// In position, for each setting.
    pub errors: Vec<Option<f64>>,
    pub spread: Option<f64>,
}

impl Report {
    pub(super) fn new(scene: &str, race: &Race, within: f64) -> Self {
        let own = &race.trials[0].simulation;
        let steps = race.trials.iter().map(|trial| trial.misses.len()).max().unwrap_or(0);
        let (dt, judged) = (own.world().settings().dt, race.horizon.unwrap_or(steps));
        let mut settings: Vec<_> =
            race.trials.iter().map(|it| Setting::new(it, judged, within)).collect();
        for rung in 2..settings.len() {
            let [coarse, fine] = [&settings[rung - 1], &settings[rung]];
            let finer =
                f64::from(fine.substeps.unwrap_or(1)) / f64::from(coarse.substeps.unwrap_or(1));
            let order = (coarse.position_error / fine.position_error).log(finer);
            settings[rung].order = Some(order).filter(|order| order.is_finite());
        }
        // A rung counts only if those above it meet the tolerance too, and not by luck alone.
        let steady = settings[1..].iter().rev().take_while(|setting| setting.meets).last();
        let cheapest = steady.or(settings.iter().find(|setting| setting.meets)).cloned();
        let sample = |step: usize| Sample {
            time: step as f64 * dt,
            errors: race.trials.iter().map(|it| Some(it.misses.get(step - 1)?.position)).collect(),
            spread: race.spreads.get(step - 1).copied(),
        };
        let count = steps.min(MOST_SAMPLES);
        Self {
            scene: scene.to_owned(),
            backend: own.world().backend().map_or(Backend::Auto, |info| info.backend),
            steps,
            time: steps as f64 * dt,
            within,
            exact: ExactRun { wall_seconds: race.spent.as_secs_f64(), work: race.reference.work() },
            chaos: Chaos {
                chaotic: race.horizon.is_some(),
                horizon: judged as f64 * dt,
                nudge: NUDGE,
                spread: race.spreads.last().copied().unwrap_or(0.0),
            },
            settings,
            cheapest,
            over_time: (1..=count).map(|number| sample(number * steps / count)).collect(),
            warnings: [&own.warnings(), race.reference.warnings()].concat(),
        }
    }
}

impl Setting {
    /// Judges the first `judged` steps of a trial.
    fn new(trial: &Trial, judged: usize, within: f64) -> Self {
        let misses = || trial.misses.iter().take(judged);
        let worst = misses().max_by(|a, b| a.position.total_cmp(&b.position));
        let Miss { position, body, .. } = worst.copied().unwrap_or_default();
        Self {
            substeps: trial.simulation.world().settings().substeps,
            step_ms: trial.spent.as_secs_f64() * 1e3 / trial.misses.len().max(1) as f64,
            position_error: position,
            rotation_error: misses().map(|miss| miss.rotation).fold(0.0, f64::max),
            worst_body: body,
            order: None,
            meets: judged > 0 && trial.failure.is_none() && position <= within,
            failure: trial.failure.clone(),
        }
    }
}
