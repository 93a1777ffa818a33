//! Prints the engines' times beside their errors.

use crate::{Name, Score};

impl Score {
    fn total(&self) -> f64 {
        self.blocks.iter().sum()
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

/// `steps` were timed, in turns of `block`.
pub fn print(scores: &[Score], steps: u32, block: u32) {
    let rapier = scores.iter().find(|score| score.name == Name::Rapier);
    let peers = scores.iter().filter(|score| matches!(score.name, Name::Rapier | Name::Box3d));
    let faster_peer = peers.min_by(|a, b| a.total().total_cmp(&b.total()));
    println!(
        "  {:12} {:>9} {:>7} {:>12} {:>13} {:>14} {:>9} {:>15} {:>8} {:>13}",
        "engine",
        "ms/step",
        "spread",
        "× Rapier",
        "× faster peer",
        "outside solver",
        "drift, m",
        "penetration, m",
        "gap, m",
        "worst gap, m"
    );
    for score in scores {
        let name = match score.name {
            Name::Cpu => "rockfall cpu",
            Name::Gpu => "rockfall gpu",
            Name::Rapier => "Rapier",
            Name::Box3d => "Box3D",
        };
        let ratio = |other: Option<&Score>| other.map(|o| score.ratio_to(o)).unwrap_or_default();
        let around = score.around_solver.map(|time| format!("{:.2}", time / f64::from(steps)));
        println!(
            "  {name:12} {:9.2} {:7.2} {:>12} {:>13} {:>14} {:9.4} {:15.4} {:8.4} {:13.4}",
            score.total() / f64::from(steps),
            score.spread(steps, block),
            ratio(rapier),
            ratio(faster_peer),
            around.unwrap_or_default(),
            score.drift,
            score.penetration,
            score.gap,
            score.worst_gap,
        );
    }
    println!();
}
