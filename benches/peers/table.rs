//! Prints the engines' times beside their errors.

use crate::goal::Goal;
use crate::judge::Measure;
use crate::{Course, Name, Score, WARM_UP_STEPS};

impl Score {
    fn total(&self) -> f64 {
        self.blocks.iter().sum()
    }

    fn error(&self, measure: Measure) -> f64 {
        match measure {
            Measure::Drift => self.drift,
            Measure::Overlap => self.penetration[0].into(),
            Measure::Gap => self.worst_gap,
        }
    }

    /// This engine's time over another's, with the standard error of that ratio. Both took the
    /// same steps in each round, so the error leaves out the scene's own changes of pace.
    fn ratio_to(&self, other: &Score) -> String {
        let ratio = self.total() / other.total();
        let rounds = self.blocks.len() as f64;
        if rounds < 2.0 || std::ptr::eq(self, other) {
            return format!("{ratio:.2}       ");
        }
        let misses = self.blocks.iter().zip(&other.blocks).map(|(a, b)| (a - ratio * b).powi(2));
        let error = (misses.sum::<f64>() * rounds / (rounds - 1.0)).sqrt() / other.total();
        format!("{ratio:.2} ± {error:.2}")
    }

    /// The standard deviation of the time per step from turn to turn.
    fn spread(&self, steps: u32, block: u32) -> f64 {
        let mean = self.total() / f64::from(steps);
        let squares =
            self.blocks.iter().zip((0..steps).step_by(block as usize)).map(|(time, first)| {
                let length = f64::from(block.min(steps - first));
                length * (time / length - mean).powi(2)
            });
        (squares.sum::<f64>() / f64::from(steps)).sqrt()
    }
}

impl Name {
    pub fn label(self) -> &'static str {
        match self {
            Self::Cpu => "rockfall cpu",
            Self::Gpu => "rockfall gpu",
            Self::Rapier => "Rapier",
            Self::Box3d => "Box3D",
        }
    }
}

/// The scores come thread count by thread count.
pub fn print(scores: &[Score], course: &Course, goal: Option<&Goal>) {
    let steps = course.steps - WARM_UP_STEPS;
    for alike in scores.chunk_by(|a, b| a.threads == b.threads) {
        println!("  {} threads", alike[0].threads);
        print_times(alike, course, goal);
        for score in alike.iter().filter(|score| !score.stages.is_empty()) {
            let stages = score
                .stages
                .iter()
                .map(|(name, time)| format!(" {name} {:.3}", time / f64::from(steps)));
            println!("  {}, ms:{}", score.name.label(), stages.collect::<String>());
        }
    }
    for score in scores.iter().filter(|score| score.threads != scores[0].threads) {
        if let Some(first) = scores.iter().find(|first| first.name == score.name) {
            let (name, gain) = (score.name.label(), first.ratio_to(score));
            println!(
                "  {name:12} gains {gain} from {} to {} threads",
                first.threads, score.threads
            );
        }
    }
    println!();
}

fn print_times(scores: &[Score], course: &Course, goal: Option<&Goal>) {
    let (steps, block) = (course.steps - WARM_UP_STEPS, course.block);
    let missed = |score: &Score| {
        score.tuning.is_some() && goal.is_some_and(|goal| score.error(course.measure) > goal.error)
    };
    let rapier = scores.iter().find(|score| score.name == Name::Rapier);
    let peers = scores.iter().filter(|score| matches!(score.name, Name::Rapier | Name::Box3d));
    // A peer that matched the error comes before one that did not.
    let faster_peer =
        peers.min_by(|a, b| missed(a).cmp(&missed(b)).then(a.total().total_cmp(&b.total())));
    println!(
        "  engine       substeps  stiffness   error, m   ms/step  spread     × Rapier × faster peer  around solver  drift, m  \
         overlap: 99%, worst   gap: end, worst"
    );
    for score in scores {
        let ratio = |other: Option<&Score>| other.map(|o| score.ratio_to(o)).unwrap_or_default();
        // As a share of the faster peer's step, which is what it caps the gain on a real GPU at.
        let around = faster_peer.filter(|_| !score.stages.is_empty()).map(|peer| {
            let stages = score.stages.iter().filter(|(name, _)| *name != "solve");
            format!("{:.1}%", 100.0 * stages.map(|(_, time)| time).sum::<f64>() / peer.total())
        });
        let (substeps, stiffness) = match score.tuning {
            Some(tuning) => (tuning.substeps.to_string(), tuning.label(course.start.settings().dt)),
            None => (format!("{:.1}", score.substeps as f64 / f64::from(steps)), "default".into()),
        };
        let error = score.error(course.measure);
        let note = if missed(score) { "  did not reach rockfall's error" } else { "" };
        println!(
            "  {:12} {substeps:>8} {stiffness:>10} {error:10.5} {:9.3} {:7.2} {:>12} {:>13} {:>14} {:9.4} {:13.4} {:6.4} {:10.4} {:6.4}{note}",
            score.name.label(),
            score.total() / f64::from(steps),
            score.spread(steps, block),
            ratio(rapier),
            ratio(faster_peer),
            around.unwrap_or_default(),
            score.drift,
            score.penetration[0],
            score.penetration[1],
            score.gap,
            score.worst_gap,
        );
    }
}
